//! Questions about JSON text that can be answered without parsing it.

use std::borrow::Cow;

/// How deeply a call's arguments may nest.
pub(crate) const MAX_DEPTH: usize = 64;

/// Follows JSON text one character at a time, and knows how deep it is and whether in a string.
#[derive(Default)]
pub(crate) struct Scanner {
    pub depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Scanner {
    /// Moves past `next`, and says whether it belongs to a string.
    pub fn advance(&mut self, next: char) -> bool {
        let was_in_string = self.in_string;
        match (was_in_string, next) {
            (true, _) if self.escaped => self.escaped = false,
            (true, '\\') => self.escaped = true,
            (_, '"') => self.in_string = !was_in_string,
            (false, '{' | '[') => self.depth += 1,
            (false, '}' | ']') => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        was_in_string || self.in_string
    }
}

pub(crate) fn nests_too_deeply(json: &str) -> bool {
    let mut scanner = Scanner::default();
    json.chars().any(|next| {
        scanner.advance(next);
        scanner.depth > MAX_DEPTH
    })
}

/// Drops the white space between tokens. Unlike a parse, this keeps numbers as they were written.
pub(crate) fn compact(json: &str) -> String {
    let mut scanner = Scanner::default();
    json.chars().filter(|&next| scanner.advance(next) || !next.is_whitespace()).collect()
}

/// Replaces each escape of half a character (a lone surrogate) with that of U+FFFD.
///
/// They are left where text was cut inside an emoji, and a strict parser refuses the whole for one.
pub(crate) fn mend_surrogates(json: &[u8]) -> Cow<'_, [u8]> {
    let unit_at = |at: usize| {
        let hex = json.get(at..at + 6)?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(hex).ok()?, 16).ok()
    };
    let (mut mended, mut at) = (Cow::Borrowed(json), 0);
    while let Some(skipped) =
        json.get(at..).and_then(|rest| rest.iter().position(|&byte| byte == b'\\'))
    {
        at += skipped;
        match (unit_at(at), unit_at(at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => at += 6,
            (Some(0xD800..0xE000), _) => mended.to_mut()[at..at + 6].copy_from_slice(br"\ufffd"),
            _ => {}
        }
        at += 2;
    }
    mended
}
