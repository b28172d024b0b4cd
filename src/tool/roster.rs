//! The rules that a list of tools must keep.

use std::collections::HashMap;

use super::Tool;
use crate::{
    error::{Error, ErrorKind, Result},
    input::{is_blank, shorten},
};

const MAX_NAME_CHARS: usize = 64;

/// Checks tools one by one, and remembers who owns each name.
#[derive(Default)]
pub(crate) struct Roster<'a> {
    owners: HashMap<&'a str, String>,
}

impl<'a> Roster<'a> {
    pub fn check(tool: &dyn Tool) -> Result<()> {
        let name = tool.name();
        if !is_valid_name(name) {
            return Err(bad_name(name, "letters, digits, `_` or `-`"));
        }
        let problem = if is_blank(tool.description()) {
            "needs a description"
        } else if tool.schema().get("type").is_none_or(|kind| kind != "object") {
            "must take an object as its arguments; put them in a struct with named fields"
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Tool, format!("tool `{name}` {problem}")))
    }

    pub fn claim(&mut self, name: &'a str, owner: String) -> Result<()> {
        if let Some(first) = self.owners.get(name) {
            let message = format!("two tools are named `{name}`: {first}, and {owner}; rename one");
            return Err(Error::new(ErrorKind::Tool, message));
        }
        self.owners.insert(name, owner);
        Ok(())
    }
}

/// Whether every provider takes `name`.
pub(crate) fn is_valid_name(name: &str) -> bool {
    name.len() <= MAX_NAME_CHARS
        && name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}

/// `name` as every provider takes it in a call of the history.
pub(crate) fn to_valid_name(name: &str) -> String {
    let valid =
        |letter: char| if letter.is_ascii_alphanumeric() || letter == '-' { letter } else { '_' };
    if name.is_empty() {
        "unnamed".into()
    } else {
        name.chars().map(valid).take(MAX_NAME_CHARS).collect()
    }
}

pub(crate) fn check_reasoning_name(name: &str) -> Result<()> {
    if is_valid_name(name) && !name.contains('-') {
        Ok(())
    } else {
        Err(bad_name(name, "letters, digits or `_`"))
    }
}

fn bad_name(name: &str, rest: &str) -> Error {
    let name = shorten(name, 2 * MAX_NAME_CHARS);
    let message = format!(
        "{name:?} cannot name a tool: start with an ASCII letter, go on with {rest}, \
         and use at most {MAX_NAME_CHARS} characters"
    );
    Error::new(ErrorKind::Tool, message)
}
