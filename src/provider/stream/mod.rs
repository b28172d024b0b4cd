//! Puts a streamed response together, into the body that would have come without streaming.

mod anthropic;
mod assembler;
mod bedrock;
mod chat;
mod gemini;
mod responses;
mod visible;

pub(crate) use self::visible::VisibleText;
pub(super) use self::{
    anthropic::Anthropic, assembler::Assembler, bedrock::Bedrock, chat::Chat, gemini::Gemini,
    responses::Responses,
};
