//! Questions about JSON text that can be answered without parsing it.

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

/// Mends the two slips that have only one reading: raw control characters in a string, and a
/// comma before a closing bracket.
pub(crate) fn repair(json: &str) -> String {
    let mut scanner = Scanner::default();
    let mut repaired = String::with_capacity(json.len());
    for (offset, next) in json.char_indices() {
        let escaped = scanner.escaped;
        match (scanner.advance(next), next) {
            (true, '\0'..'\x20') if !escaped => {
                repaired.push_str(&format!("\\u{:04x}", u32::from(next)));
            }
            (false, ',') if json[offset + 1..].trim_start().starts_with(['}', ']']) => {}
            _ => repaired.push(next),
        }
    }
    repaired
}
