//! Each provider's wire form: its definitions, and how its messages are read and written.
//!
//! A form is known in its own file alone. The rest of the crate sees [`Part`](crate::tool::Part)s.

mod anthropic;
mod bedrock;
mod binary;
mod carry;
mod chat;
mod definitions;
mod edit;
mod fault;
mod few_shot;
mod fields;
mod forget;
mod format;
mod gemini;
mod lookup;
mod markup;
mod mcp;
mod mend;
mod response;
mod responses;
mod step_schema;
mod stream;
mod stream_reader;
mod wire;
mod write;

pub use format::Format;
pub use response::ModelResponse;

pub(crate) use carry::{carried_call, check_can_carry, has_attachment, system_texts};
pub(crate) use definitions::{definitions, parameters};
pub(crate) use edit::{edit_results, edit_texts, extend_last_result, split_off_results};
pub(crate) use fault::blames_request;
pub(crate) use few_shot::few_shot_messages;
pub(crate) use forget::{Sieve, drop_bound_thinking};
#[cfg(feature = "rig044")]
pub(crate) use lookup::usage_in;
pub(crate) use lookup::{
    is_message, messages_in_response, read_any_message, read_message, read_usage,
};
pub(crate) use markup::call_in_text;
pub(crate) use markup::split_thinking;
#[cfg(feature = "rig044")]
pub(crate) use markup::template_behind;
pub(crate) use response::Reading;
pub(crate) use step_schema::{breaks_sent_schema, step_alternative, step_schema};
pub(crate) use stream::VisibleText;
pub(crate) use stream_reader::StreamReader;
pub(crate) use wire::{Request, Speaker};
