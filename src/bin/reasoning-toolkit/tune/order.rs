//! The order of calls that a suite's expectations imply.

use std::collections::{BTreeMap, BTreeSet};

use reasoning_toolkit::Guards;

use crate::suite::Task;

type Tools<'a> = BTreeSet<&'a str>;

/// For each tool, the look-ups that come straight before it.
pub struct Order<'a>(BTreeMap<&'a str, Tools<'a>>);

impl<'a> Order<'a> {
    /// A tool requires what comes before it in every task that expects it. One that is only ever
    /// forbidden requires the same as those tasks' last calls.
    pub fn of(tasks: &[&'a Task]) -> Option<Self> {
        let (mut expected, mut forbidden) = (BTreeMap::new(), BTreeMap::new());
        for task in tasks {
            let (mut earlier, mut before_last) = (Tools::new(), Tools::new());
            for call in &task.expect.calls {
                earlier.extend(call.after().iter().map(String::as_str));
                before_last.clone_from(&earlier);
                if earlier.insert(&call.tool) {
                    narrow(&mut expected, &call.tool, &before_last);
                }
            }
            task.expect
                .never
                .iter()
                .for_each(|call| narrow(&mut forbidden, &call.tool, &before_last));
        }
        let lookups: Tools<'_> = expected.values().flatten().copied().collect();
        forbidden.retain(|tool, _| !lookups.contains(tool));
        forbidden.extend(expected);
        let all = forbidden;

        let is_implied = |lookup: &str, among: &Tools<'_>| {
            among.iter().filter_map(|other| all.get(other)).any(|theirs| theirs.contains(lookup))
        };
        let direct = all.iter().map(|(tool, lookups)| {
            (
                *tool,
                lookups
                    .iter()
                    .copied()
                    .filter(|lookup| !is_implied(lookup, lookups))
                    .collect::<Tools<'_>>(),
            )
        });
        let rules: BTreeMap<_, _> = direct.filter(|(_, lookups)| !lookups.is_empty()).collect();
        (!rules.is_empty()).then_some(Self(rules))
    }

    pub fn add_to(&self, guards: Guards) -> Guards {
        self.0
            .iter()
            .fold(guards, |guards, (tool, lookups)| guards.require(*tool, lookups.iter().copied()))
    }

    /// Those straight before an action. A thought between two look-ups can invent the second one's result.
    pub fn last_lookups(&self) -> Tools<'a> {
        let lookups: Tools<'_> = self.0.values().flatten().copied().collect();
        self.0
            .iter()
            .filter(|(tool, _)| !lookups.contains(*tool))
            .flat_map(|(_, lookups)| lookups)
            .copied()
            .collect()
    }
}

fn narrow<'a>(all: &mut BTreeMap<&'a str, Tools<'a>>, tool: &'a str, earlier: &Tools<'a>) {
    all.entry(tool).or_insert_with(|| earlier.clone()).retain(|lookup| earlier.contains(lookup));
}
