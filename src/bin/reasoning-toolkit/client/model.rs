//! The flags that choose a model, and the model that they give.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use reasoning_toolkit::{Conversation, Format, Run, Toolset};
use serde_json::Value;

use super::{endpoint, http::Http, provider::Provider};

/// That of a `Conversation`.
const DEFAULT_MAX_TURNS: u16 = 32;
/// Anthropic's API takes no request without a limit.
const ANTHROPIC_MAX_TOKENS: u64 = 8192;

#[derive(Clone, clap::Args)]
pub struct ModelFlags {
    /// The provider and the model, as in anthropic:claude-sonnet-4-5 or llamacpp:smol
    #[arg(long, value_name = "PROVIDER:MODEL", value_parser = parse_model)]
    model: (&'static Provider, String),
    /// The most turns that the model gets for one message; in the last it must answer
    #[arg(long, default_value_t = DEFAULT_MAX_TURNS, value_name = "N", value_parser = value_parser!(u16).range(1..))]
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
    pub(super) max_retries: u8,
}

pub struct Model {
    pub flags: ModelFlags,
    pub(super) http: Http,
    limit_key: &'static str,
    pub timeout: Duration,
}

impl ModelFlags {
    /// Those of the flags that can change what the model does.
    pub fn identity(&self) -> (String, u16, Option<u64>, Option<f64>) {
        let (provider, name) = &self.model;
        (format!("{provider}:{name}"), self.max_turns, self.max_tokens, self.temperature)
    }

    /// Reads the provider's environment variables. It sends nothing yet.
    pub fn connect(&self) -> Result<Model> {
        let ((provider, name), seconds) = (&self.model, |n: u32| Duration::from_secs(n.into()));
        let http = || {
            let (url, headers) = (endpoint::url(provider, name)?, endpoint::headers(provider)?);
            Http::new(url, headers, self.request_timeout.map(seconds))
        };
        let http = http().with_context(|| format!("cannot use {}:{name}", provider.name))?;
        Ok(Model {
            flags: self.clone(),
            http,
            limit_key: endpoint::limit_key(provider)?,
            timeout: seconds(self.timeout),
        })
    }

    /// Fails if the provider would refuse these `tools`, or answer as if there were none.
    pub fn check_takes(&self, tools: &Toolset) -> Result<()> {
        let (provider, _) = self.model;
        ensure!(
            provider.takes_tools() || tools.definitions(provider.format)?.is_empty(),
            "`{}` takes no tools; use another provider for this agent",
            provider.name
        );
        Ok(())
    }

    pub fn conversation(&self, run: &Run, system: Option<&str>) -> Conversation {
        self.conversation_in(self.model.0.format, run, system)
    }

    /// Starts from a `history` of Chat Completions messages, which `run` replays.
    pub fn conversation_after(
        &self,
        history: &[Value],
        run: &Run,
        system: Option<&str>,
    ) -> reasoning_toolkit::Result<Conversation> {
        if history.is_empty() {
            return Ok(self.conversation(run, system));
        }
        let mut chat = self.conversation_in(Format::OpenAiChat, run, system);
        chat.add_messages(history)?;
        Ok(chat.into_format(self.model.0.format)?)
    }

    fn conversation_in(&self, format: Format, run: &Run, system: Option<&str>) -> Conversation {
        let (provider, _) = self.model;
        run.conversation(format)
            .with_system(system.unwrap_or_default())
            .with_max_turns(self.max_turns.into())
            .with_prompt_cache(provider.name == "anthropic")
    }

    pub(super) fn max_tokens(&self) -> Option<u64> {
        let (provider, _) = self.model;
        self.max_tokens.or((provider.format == Format::Anthropic).then_some(ANTHROPIC_MAX_TOKENS))
    }
}

impl Model {
    /// Adds what a conversation leaves to its host: the model, and its settings.
    pub(super) fn complete(&self, mut request: Value) -> Value {
        let (provider, name) = &self.flags.model;
        let section = (provider.format == Format::Gemini).then_some("generationConfig");
        let settings = [
            // Gemini has the model in its URL.
            ("model", section.is_none().then(|| name.as_str().into())),
            (self.limit_key, self.flags.max_tokens().map(Value::from)),
            ("temperature", self.flags.temperature.map(Value::from)),
        ];
        for (key, value) in settings {
            match (section, value) {
                (Some(section), Some(value)) => request[section][key] = value,
                (None, Some(value)) => request[key] = value,
                (_, None) => {}
            }
        }
        request
    }
}

fn parse_model(text: &str) -> Result<(&'static Provider, String)> {
    let parts = text.split_once(':').filter(|(_, name)| !name.is_empty());
    let (provider, name) = parts.context("expected a provider and a model, as in ollama:qwen3")?;
    Ok((Provider::named(provider)?, name.into()))
}
