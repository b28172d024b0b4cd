//! The settings of the guards.

use std::{collections::BTreeMap, fmt, mem::take};

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{MapAccess, Visitor},
};

use super::Requirement;

type Rules = BTreeMap<String, Vec<Requirement>>;

/// The guards of a run against a model that is stuck, or that acts too early.
///
/// They judge by progress: a tool call that succeeds, and whose name, arguments and result together
/// are new since the user spoke. Each has two stages. First the reply tells the model to change
/// course. If it goes on, the reply carries a [`Signal`](crate::Signal) for the host. Only
/// [`offer_when_ready`](Self::offer_when_ready) changes the prompt or the list of tools.
///
/// They also load through serde, under the setters' names in snake_case or camelCase.
///
/// ```
/// use reasoning_toolkit::{Guards, ReasoningOptions, Signal, Toolset, create_reasoning_tools};
/// # futures::executor::block_on(async {
///
/// let tools = Toolset::builder()
///     .toolkit(create_reasoning_tools(ReasoningOptions::default())?)
///     .guards(Guards::default().max_steps(1))
///     .build()?;
///
/// let run = tools.start_run();
/// run.call("think", r#"{"title":"One","thought":"A first thought."}"#).await;
/// let reply = run.call("think", r#"{"title":"Two","thought":"And another."}"#).await;
/// assert_eq!(reply.signal(), Some(Signal::BudgetSpent));
/// # Ok::<(), reasoning_toolkit::Error>(()) }).unwrap();
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object of guards")]
#[must_use]
pub struct Guards {
    #[serde(alias = "maxInARow")]
    pub(crate) max_in_a_row: Option<usize>,
    #[serde(alias = "detectRepeats")]
    pub(crate) detect_repeats: bool,
    #[serde(alias = "detectFailures")]
    pub(crate) detect_failures: bool,
    #[serde(alias = "detectRepeatedCalls")]
    pub(crate) detect_repeated_calls: bool,
    #[serde(alias = "maxSteps")]
    pub(crate) max_steps: Option<usize>,
    pub(crate) checkpoint: Vec<String>,
    #[serde(alias = "strictCheckpoint")]
    pub(super) strict_checkpoint: bool,
    #[serde(deserialize_with = "read_rules")]
    pub(super) require: Rules,
    #[serde(alias = "offerWhenReady")]
    pub(super) offer_when_ready: bool,
}

impl Default for Guards {
    fn default() -> Self {
        Self {
            max_in_a_row: None,
            detect_repeats: true,
            detect_failures: true,
            detect_repeated_calls: false,
            max_steps: None,
            checkpoint: Vec::new(),
            strict_checkpoint: false,
            require: BTreeMap::new(),
            offer_when_ready: false,
        }
    }
}

impl Guards {
    /// No guards at all. Rules of order that the builder [already has](crate::ToolsetBuilder::guards) stay.
    pub fn off() -> Self {
        let unlimited = Self::default().max_in_a_row(usize::MAX).max_steps(usize::MAX);
        unlimited.detect_repeats(false).detect_failures(false)
    }

    /// How many reasoning calls, refused ones too, may come in a row. The default is 8.
    ///
    /// The next two get a reminder, and later ones a signal. Another tool's result or a user
    /// message starts the count again.
    pub fn max_in_a_row(mut self, calls: usize) -> Self {
        self.max_in_a_row = Some(calls);
        self
    }

    /// Whether to notice a thought that the model already had since the user last spoke, with no
    /// progress in between. On by default.
    ///
    /// The first repeat gets a reminder, and later ones a signal. Titles, ASCII letter case and
    /// the amount of white space make no difference.
    pub fn detect_repeats(mut self, detect: bool) -> Self {
        self.detect_repeats = detect;
        self
    }

    /// Whether to notice the same call failing with no progress in between, and refused calls in
    /// a row. On by default.
    ///
    /// The third and fourth get a reminder after the error's own text, and later ones a signal.
    pub fn detect_failures(mut self, detect: bool) -> Self {
        self.detect_failures = detect;
        self
    }

    /// The same for a call that succeeds with the same result. Off by default, as polling does that.
    pub fn detect_repeated_calls(mut self, detect: bool) -> Self {
        self.detect_repeated_calls = detect;
        self
    }

    /// A budget of steps for the whole run. The last step gets a reminder, and later reasoning
    /// calls are refused with a signal. There is none by default.
    pub fn max_steps(mut self, steps: usize) -> Self {
        self.max_steps = Some(steps);
        self
    }

    /// Refuses calls to these tools until the model has reasoned since the last tool result.
    ///
    /// It makes the model pause, and any thought will do. It replaces neither approvals nor policy
    /// code. Each name must be a tool of the toolset, or one of its
    /// [`host_tools`](crate::ToolsetBuilder::host_tools).
    pub fn checkpoint(mut self, tools: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.checkpoint.extend(tools.into_iter().map(Into::into));
        self
    }

    /// Makes each thought admit one call through the [checkpoint](Self::checkpoint). Off by default.
    ///
    /// The thought must come after the user's last message, and after the model has seen the last
    /// result. The guarded call must be the next one, as any other call uses the thought up.
    pub fn strict_checkpoint(mut self, strict: bool) -> Self {
        self.strict_checkpoint = strict;
        self
    }

    /// Lets `tool` run only once the model has seen a successful result of each of the `lookups`.
    ///
    /// It must have been [for the same arguments](Requirement). A look-up in the same response does
    /// not count, and one before the user's last message does.
    /// A look-up can require another. Each name must be a tool of the toolset, or one of its
    /// [`host_tools`](crate::ToolsetBuilder::host_tools).
    ///
    /// ```
    /// use reasoning_toolkit::{Guards, Requirement};
    ///
    /// let guards = Guards::default()
    ///     .require("refund", ["get_order"])
    ///     .require("decline", [Requirement::new("get_order").same_as("id", "order_id")])
    ///     .require("escalate", [Requirement::new("get_order").with_any_arguments()]);
    /// ```
    pub fn require(
        mut self,
        tool: impl Into<String>,
        lookups: impl IntoIterator<Item = impl Into<Requirement>>,
    ) -> Self {
        let known = self.require.entry(tool.into()).or_default();
        for lookup in lookups.into_iter().map(Into::into) {
            if !known.contains(&lookup) {
                known.push(lookup);
            }
        }
        self
    }

    /// Also leaves a tool out of requests until it has what it [requires](Self::require). Off by default.
    ///
    /// The list of tools then changes, which misses the prompt cache. In Anthropic's and Bedrock's
    /// formats it stays whole, as Claude binds its signed thinking to it. It works in a
    /// [`Conversation`](crate::Conversation) and under rig.
    pub fn offer_when_ready(mut self, hold_back: bool) -> Self {
        self.offer_when_ready = hold_back;
        self
    }

    /// Takes on `later`, and loses no guard that was asked for.
    pub(crate) fn add(&mut self, later: Self) {
        let both = Self {
            max_in_a_row: later.max_in_a_row.or(self.max_in_a_row),
            detect_repeats: later.detect_repeats,
            detect_failures: later.detect_failures,
            detect_repeated_calls: later.detect_repeated_calls || self.detect_repeated_calls,
            max_steps: later.max_steps.or(self.max_steps),
            checkpoint: [take(&mut self.checkpoint), later.checkpoint].concat(),
            strict_checkpoint: later.strict_checkpoint || self.strict_checkpoint,
            require: take(&mut self.require),
            offer_when_ready: later.offer_when_ready || self.offer_when_ready,
        };
        *self = later.require.into_iter().fold(both, |all, (tool, rules)| all.require(tool, rules));
    }

    pub(super) fn required_by(&self, tool: &str) -> &[Requirement] {
        self.require.get(tool).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn limit_in_a_row(&self) -> usize {
        self.max_in_a_row.unwrap_or(8)
    }
}

/// JSON can name a tool twice, and a plain map would keep only its last rules.
fn read_rules<'de, D: Deserializer<'de>>(rules: D) -> Result<Rules, D::Error> {
    struct AllRules;

    impl<'de> Visitor<'de> for AllRules {
        type Value = Rules;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object with a list of look-ups for each tool")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Rules, A::Error> {
            let mut rules = Rules::new();
            while let Some((tool, lookups)) = map.next_entry::<String, Vec<Requirement>>()? {
                rules.entry(tool).or_default().extend(lookups);
            }
            Ok(rules)
        }
    }

    rules.deserialize_map(AllRules)
}
