//! Decodes JSON's escapes wherever they stand, and remembers where each character came from.

use serde_json::Value;

use super::edits::Edit;

/// The lengths of `\n`, `\u00e9` and `\ud83d\ude00`.
const ESCAPE_BYTES: [usize; 3] = [2, 6, 12];

pub(super) struct Unescaped {
    pub text: String,
    /// Where each escape ends, here and in the original.
    ends: Vec<(usize, usize)>,
}

impl Unescaped {
    /// `None` if there is no escape. A backslash that starts none stays as it is.
    pub fn new(original: &str) -> Option<Self> {
        let (mut text, mut ends, mut copied) = (String::new(), Vec::new(), 0);
        for (at, _) in original.match_indices('\\') {
            if at >= copied
                && let Some((decoded, bytes)) = decode(&original[at..])
            {
                text.push_str(&original[copied..at]);
                text.push(decoded);
                copied = at + bytes;
                ends.push((text.len(), copied));
            }
        }
        (!ends.is_empty()).then(|| Self { text: text + &original[copied..], ends })
    }

    pub fn in_the_original(&self, Edit { range, replacement }: Edit) -> Edit {
        let original = self.offset(range.start)..self.offset(range.end);
        let had_escapes = original.len() != range.len();
        let replacement = if had_escapes { escape(&replacement) } else { replacement };
        Edit { range: original, replacement }
    }

    fn offset(&self, at: usize) -> usize {
        let earlier = &self.ends[..self.ends.partition_point(|&(end, _)| end <= at)];
        earlier.last().map_or(at, |&(end, original_end)| original_end + (at - end))
    }
}

fn decode(text: &str) -> Option<(char, usize)> {
    ESCAPE_BYTES.into_iter().find_map(|bytes| {
        Some((serde_json::from_str(&format!("\"{}\"", text.get(..bytes)?)).ok()?, bytes))
    })
}

/// `text` as it stands between the quotes of a JSON string.
pub(super) fn escape(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}
