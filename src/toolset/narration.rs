//! Tells a model that describes its calls from one that makes them, and has guided steps ready for it.

use super::{Parts, Toolset};
use crate::input::words_of_name;

/// A field of `analyze`, which such a model writes out as it does the tools' names.
const NEXT_ACTION: &str = "next_action";

impl Toolset {
    /// The same agent with guided steps, unless the user has ruled those out or they cannot work.
    pub(crate) fn stand_in(&self) -> Option<&Self> {
        self.0.stand_in.get_or_init(|| self.make_stand_in()).as_ref()
    }

    /// That agent if the conversation `has_changed_over`, or else this one.
    pub(crate) fn in_use(&self, has_changed_over: bool) -> &Self {
        has_changed_over.then(|| self.stand_in()).flatten().unwrap_or(self)
    }

    fn make_stand_in(&self) -> Option<Self> {
        let place = self.replaceable()?;
        let Parts { mut tools, mut toolkits, settings, .. } = (*self.0).clone();
        let guided = toolkits[place].stand_in()?.0()?;
        let replaced = std::mem::replace(&mut toolkits[place], guided);
        tools.retain(|tool| replaced.tools().iter().all(|gone| gone.name() != tool.name()));
        Some(Self::new(tools, toolkits, settings)).filter(|tools| tools.check_rules().is_ok())
    }

    /// Whether guided steps have taken the place of a reasoning tool of this name.
    pub(crate) fn has_replaced(&self, tool: &str) -> bool {
        self.guide().is_some_and(|guide| guide.replaced_tools.iter().any(|name| name == tool))
            && self.names().all(|name| name != tool)
    }

    /// The place of the toolkit that guided steps could take over from.
    fn replaceable(&self) -> Option<usize> {
        let place = self.0.toolkits.iter().position(|toolkit| toolkit.stand_in().is_some());
        place.filter(|_| self.guide().is_none())
    }

    /// Whether the `text` of a reply with no call describes calls, where guided steps could take over.
    pub(crate) fn is_narration(&self, text: &str) -> bool {
        let Some(place) = self.replaceable() else { return false };
        let ours =
            self.0.toolkits[place].tools().iter().map(|tool| tool.name()).chain([NEXT_ACTION]);
        let ours: Vec<_> = ours.map(words_of_name).collect();
        let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        self.is_call_as_text(text)
            || text.lines().filter_map(label_of).any(|label| ours.contains(&label))
            || words
                .filter(|word| is_no_ordinary_word(word))
                .any(|word| self.names().any(|name| name == word))
    }
}

/// The words of a heading such as `## Step 1: Think`, or of a label such as `**Think:** …`.
fn label_of(line: &str) -> Option<Vec<String>> {
    let is_heading = line.trim_start().starts_with(['#', '[']) || line.trim_end().ends_with("**");
    let is_numbering =
        |word: &str| word == "step" || word.bytes().all(|byte| byte.is_ascii_digit());
    let mut pieces = line.split(':').peekable();
    while let Some(piece) = pieces.next() {
        let words = piece.split(|letter: char| !letter.is_alphanumeric()).map(str::to_lowercase);
        let words: Vec<_> = words.filter(|word| !is_numbering(word)).collect();
        if !words.is_empty() {
            return (is_heading || pieces.peek().is_some()).then_some(words);
        }
    }
    None
}

/// As `get_order` or `getOrder`. An answer can well hold `refund` or `check-in`.
fn is_no_ordinary_word(word: &str) -> bool {
    words_of_name(word).len() > 1
}
