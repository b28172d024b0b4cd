//! The two tagged sections of the prompt, which no text inside them may close.

use crate::input::is_blank;

#[derive(Clone, Copy)]
pub(crate) enum Section {
    Instructions,
    Examples,
}

impl Section {
    fn tag(self) -> &'static str {
        match self {
            Self::Instructions => "reasoning_instructions",
            Self::Examples => "reasoning_examples",
        }
    }

    /// `None` for a section with nothing in it.
    pub fn around(self, text: &str) -> Option<String> {
        (!is_blank(text)).then(|| format!("<{tag}>\n{text}\n</{tag}>", tag = self.tag()))
    }

    /// What a `prompt` says outside of this section.
    pub fn cut_from(self, prompt: &str) -> String {
        let (opening, closing) = (format!("<{}>", self.tag()), format!("</{}>", self.tag()));
        let outside = prompt.split(&closing).filter_map(|piece| piece.split(&opening).next());
        outside.collect::<Vec<_>>().join("\n")
    }
}

pub(crate) fn closes_a_section(text: &str) -> bool {
    text.split('<').skip(1).any(is_rest_of_closing_tag)
}

/// Writes the `<` of each tag that would close a section as `&lt;`.
pub(crate) fn escape_closing_tags(text: &str) -> String {
    let mut pieces = text.split('<');
    let mut escaped = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        escaped.extend([if is_rest_of_closing_tag(piece) { "&lt;" } else { "<" }, piece]);
    }
    escaped
}

/// A model reads a tag whatever its letter case and spaces.
fn is_rest_of_closing_tag(text: &str) -> bool {
    let Some(name) = text.trim_start().strip_prefix('/').map(str::trim_start) else { return false };
    [Section::Instructions.tag(), Section::Examples.tag()]
        .iter()
        .any(|tag| name.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag)))
}
