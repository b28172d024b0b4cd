//! Tells which reasoning tool a model meant by a name that is slightly off.

use super::Toolset;
use crate::{
    provider::call_in_text,
    tool::{Tool, to_valid_name},
    trace::Note,
};

/// What servers and chat templates put before any tool's name.
const NAMESPACES: &[&str] =
    &["functions", "function", "tools", "tool", "default_api", "api", "mcp"];
const MAX_NAME_BYTES: usize = 256;

impl Toolset {
    /// Whether `name` is one of the reasoning tools, whose calls an end user need not see.
    ///
    /// A slip such as `Think` or `functions.think` counts, unless it could mean another tool.
    pub fn is_reasoning(&self, name: &str) -> bool {
        self.reasoning_tool(name).is_some()
    }

    /// The reasoning tool that `name`, or such a slip, stands for.
    pub(crate) fn reasoning_tool(&self, name: &str) -> Option<&dyn Tool> {
        let tool = self.tool(name).or_else(|| Some(self.meant_by(name, &[])?.0));
        tool.filter(|tool| tool.is_reasoning())
    }

    /// Whether a model's `text` spells out a call to one of these tools, as in
    /// `<tool_call>{"name": "think", …`. The server failed to parse it, and it is no answer.
    ///
    /// A [`Conversation`](crate::Conversation) and rig ask this themselves.
    pub fn is_call_as_text(&self, text: &str) -> bool {
        self.tool_called_in(text).is_some()
    }

    /// Where such a call starts, and its tool.
    pub(crate) fn tool_called_in<'a>(&self, text: &'a str) -> Option<(usize, &'a str)> {
        call_in_text(text, |name| self.names().any(|known| known == name))
    }

    /// What `text` says before such a call, if it has one.
    pub(crate) fn before_call_in<'a>(&self, text: &'a str) -> Option<&'a str> {
        self.tool_called_in(text).map(|(start, _)| text[..start].trim_end())
    }

    /// The name under which a call goes back to the provider, which can refuse a slip.
    pub(crate) fn name_for_history(&self, name: &str) -> String {
        if self.names().any(|known| known == name) {
            return name.into();
        }
        self.meant_by(name, &[]).map_or_else(|| to_valid_name(name), |(tool, _)| tool.name().into())
    }

    /// The reasoning tool that a `name` of no tool stands for, with the note that says so.
    ///
    /// `others` are tools of the host's beyond those that it has named.
    pub(crate) fn meant_by(&self, name: &str, others: &[String]) -> Option<(&dyn Tool, Note)> {
        let written = core_of(name)?;
        let known = self.names().chain(others.iter().map(String::as_str));
        let mut candidates = known.filter(|known| {
            *known == name || core_of(known).is_some_and(|core| is_repetition(&written, &core))
        });
        let only = candidates.next().filter(|first| candidates.all(|other| other == *first))?;
        let tool = self.tool(only).filter(|tool| tool.is_reasoning())?;
        Some((tool, Note::new("tool_name", format!("another name was read as `{only}`"))))
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        let host_tools = self.settings().host_tools.iter().map(String::as_str);
        self.tools().iter().map(|tool| tool.name()).chain(host_tools)
    }
}

/// The name in lower case, without a namespace before it or a template's token after it.
///
/// `None` under a namespace such as `github`, whose `analyze` is some other tool.
fn core_of(name: &str) -> Option<String> {
    let name = Some(name).filter(|name| name.len() <= MAX_NAME_BYTES)?;
    let name = name.split('<').next()?.trim().to_lowercase().replace("__", ".");
    // Kimi's template numbers its calls, as in `functions.think:0`.
    let name = name
        .rsplit_once(':')
        .filter(|(_, number)| number.parse::<u32>().is_ok())
        .map_or(&*name, |(name, _)| name);
    let mut words = name.rsplit(['.', ':', '/']);
    let core = words.next().filter(|core| !core.is_empty())?;
    let is_ours = |word: &str| {
        NAMESPACES.contains(&word) || word.contains("reason") || word.contains("think")
    };
    words.all(is_ours).then(|| core.to_owned())
}

/// A stream that sends the name with each piece of a call gives `thinkthink`.
fn is_repetition(written: &str, name: &str) -> bool {
    written.trim_start_matches(name).is_empty()
}
