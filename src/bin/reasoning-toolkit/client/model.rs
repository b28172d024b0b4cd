//! The flags that choose a model, and the model that they give.

use std::time::Duration;

use anyhow::{Context, Result};
use clap::value_parser;
use rig_core::{
    DynModel,
    operation::Completion,
    providers::{
        gemini,
        registry::{Format, ProviderRef, RefError},
    },
};
use serde_json::{Value, json};

use super::provider;

/// Anthropic's API takes no request without a limit.
const ANTHROPIC_MAX_TOKENS: u64 = 8192;

#[derive(clap::Args)]
pub struct ModelFlags {
    /// The provider and the model, as in anthropic:claude-sonnet-4-5 or llamacpp:smol
    #[arg(long, value_name = "PROVIDER:MODEL", value_parser = parse_model)]
    pub model: ProviderRef,
    /// The most turns that the model gets for one message
    #[arg(long, default_value_t = 16, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    max_turns: u16,
    /// The most tokens in each of the model's replies
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// The sampling temperature
    #[arg(long, value_name = "T")]
    temperature: Option<f64>,
    /// Give up on an answer after this long
    #[arg(long, default_value_t = 300, value_name = "SECONDS", value_parser = value_parser!(u32).range(1..))]
    timeout: u32,
    /// Give up on one request after this long, and send it again
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u32).range(1..))]
    request_timeout: Option<u32>,
    /// How often to repeat a request after a rate limit, a server error or a lost connection
    #[arg(long, default_value_t = 3, value_name = "N")]
    max_retries: u8,
}

/// A model and its limits. Clones share their connections.
#[derive(Clone)]
pub struct Model {
    pub(super) client: DynModel<Completion>,
    pub(super) max_turns: usize,
    pub(super) max_tokens: Option<u64>,
    pub(super) temperature: Option<f64>,
    pub timeout: Duration,
    pub(super) max_retries: u8,
    /// Only Anthropic has to be asked.
    pub(super) caches_prompt: bool,
}

impl ModelFlags {
    /// Those of the flags that can change what the model does.
    pub fn identity(&self) -> Value {
        json!([self.model.to_string(), self.max_turns, self.max_tokens, self.temperature])
    }

    /// Reads the provider's environment variables. It sends nothing yet.
    pub fn connect(&self) -> Result<Model> {
        let is_anthropic = self.model.id().and_then(|id| id.format()) == Some(Format::Anthropic);
        Ok(Model {
            client: provider::connect(
                &self.model,
                self.request_timeout.map(|seconds| Duration::from_secs(seconds.into())),
            )
            .with_context(|| format!("cannot use {}", self.model))?,
            max_turns: self.max_turns.into(),
            max_tokens: self.max_tokens.or(is_anthropic.then_some(ANTHROPIC_MAX_TOKENS)),
            temperature: self.temperature,
            timeout: Duration::from_secs(self.timeout.into()),
            max_retries: self.max_retries,
            caches_prompt: self.model.config("").vendor() == "anthropic",
        })
    }
}

/// Also takes `gemini`, which rig calls `gcp.gemini`.
fn parse_model(text: &str) -> Result<ProviderRef, RefError> {
    match text.strip_prefix("gemini:") {
        Some(model) => ProviderRef::parse(&format!("{}:{model}", gemini::PROVIDER_NAME)),
        None => ProviderRef::parse(text),
    }
}
