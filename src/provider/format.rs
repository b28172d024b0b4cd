//! The providers' APIs, by name.

use std::{fmt, str::FromStr};

use crate::error::{Error, ErrorKind};

/// A provider's API. It parses from, and prints as, a name such as `openai-chat-strict`.
///
/// In the strict formats the provider holds the model to the schema, and takes fewer schemas.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Chat Completions, which Ollama, llama.cpp, vLLM and many others also speak.
    OpenAiChat,
    /// Chat Completions with `strict: true`.
    OpenAiChatStrict,
    /// OpenAI's Responses API.
    OpenAiResponses,
    /// The Responses API with `strict: true`.
    OpenAiResponsesStrict,
    /// Anthropic's Messages API.
    Anthropic,
    /// The Messages API with `strict: true`.
    AnthropicStrict,
    /// Gemini's `generateContent`.
    Gemini,
    /// Bedrock's Converse API.
    Bedrock,
    /// The Model Context Protocol.
    Mcp,
    /// Chat Completions, with the `reasoning_content` that DeepSeek needs in each message of the model's.
    DeepSeek,
    /// Chat Completions, with the signature that Gemini needs on calls that another model has made.
    GeminiChat,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] = &[
        Self::OpenAiChat,
        Self::OpenAiChatStrict,
        Self::OpenAiResponses,
        Self::OpenAiResponsesStrict,
        Self::Anthropic,
        Self::AnthropicStrict,
        Self::Gemini,
        Self::Bedrock,
        Self::Mcp,
        Self::DeepSeek,
        Self::GeminiChat,
    ];

    /// The format's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenAiChat => "openai-chat",
            Self::OpenAiChatStrict => "openai-chat-strict",
            Self::OpenAiResponses => "openai-responses",
            Self::OpenAiResponsesStrict => "openai-responses-strict",
            Self::Anthropic => "anthropic",
            Self::AnthropicStrict => "anthropic-strict",
            Self::Gemini => "gemini",
            Self::Bedrock => "bedrock",
            Self::Mcp => "mcp",
            Self::DeepSeek => "deepseek",
            Self::GeminiChat => "gemini-chat",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.iter().find(|format| format.name().eq_ignore_ascii_case(name));
        found.copied().ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|format| format.name()).collect();
            let message = format!("{name:?} is not a format; use one of {}", names.join(", "));
            Error::new(ErrorKind::Format, message)
        })
    }
}
