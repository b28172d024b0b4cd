//! Sets a provider up from its environment variables, some of which rig does not read.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use reqwest::{Url, header::HeaderMap};
use rig_core::{
    DynModel,
    client::env,
    operation::Completion,
    providers::{
        anthropic::wire::AnthropicConfig,
        gemini::{self, GeminiConfig},
        openai::wire::{Auth, OpenAIConfig},
        registry::{ProviderConfig, ProviderRef},
    },
};

use super::http::LimitedClient;

const OPENAI_HEADERS: [(&str, &str); 2] =
    [("OPENAI_ORG_ID", "openai-organization"), ("OPENAI_PROJECT_ID", "openai-project")];

pub fn connect(model: &ProviderRef, timeout: Option<Duration>) -> Result<DynModel<Completion>> {
    let mut config = config_from_env(model.config(""))?;
    if let Some(url) = base_url_from_env(config.vendor())? {
        config = config.with_base_url(url);
    }
    ensure!(
        Url::parse(config.base_url()).is_ok_and(|url| matches!(url.scheme(), "http" | "https")),
        "its base URL must be a whole URL that starts with http:// or https://"
    );
    let (http, name) =
        (LimitedClient::new(headers_from_env(config.vendor())?, timeout)?, model.model());
    let is_anthropic = config.vendor() == "anthropic";
    Ok(match config {
        ProviderConfig::OpenAi(config) => config.connect(http).completion(name).erase(),
        // The prompt and tools get marks of their own, since every task shares them.
        ProviderConfig::Anthropic(config) if is_anthropic => {
            let mut model = config.connect(http).completion(name);
            model.wire = model.wire.with_prompt_caching();
            model.erase()
        }
        ProviderConfig::Anthropic(config) => config.connect(http).completion(name).erase(),
        ProviderConfig::Gemini(config) => config.connect(http).completion(name).erase(),
    })
}

/// What `ProviderRef::completion_model` reads, which takes no HTTP client of ours.
fn config_from_env(preset: ProviderConfig) -> Result<ProviderConfig> {
    Ok(match preset {
        ProviderConfig::OpenAi(mut local) if local.auth == Auth::OptionalBearer => {
            local.api_key = env::optional(local.dialect.api_key_env)?.unwrap_or_default().into();
            if let Some(url) = local.dialect.base_url_env.map(env::optional).transpose()?.flatten()
            {
                local.base_url = url;
            }
            ProviderConfig::OpenAi(local)
        }
        ProviderConfig::OpenAi(preset) => {
            ProviderConfig::OpenAi(OpenAIConfig::from_env_with(&preset.dialect)?)
        }
        ProviderConfig::Anthropic(preset) => {
            ProviderConfig::Anthropic(AnthropicConfig::from_env_with(&preset.dialect)?)
        }
        ProviderConfig::Gemini(_) => ProviderConfig::Gemini(GeminiConfig::from_env()?),
    })
}

fn base_url_from_env(vendor: &str) -> Result<Option<String>> {
    let read =
        |name| anyhow::Ok(env::optional(name)?.map(|url| url.trim_end_matches('/').to_owned()));
    Ok(match vendor {
        // It names the daemon, whose Chat Completions API is under /v1.
        "ollama" => read("OLLAMA_API_BASE_URL")?
            .map(|url| if url.ends_with("/v1") { url } else { url + "/v1" }),
        gemini::PROVIDER_NAME => read("GOOGLE_GEMINI_BASE_URL")?,
        _ => None,
    })
}

fn headers_from_env(vendor: &str) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (variable, header) in OPENAI_HEADERS.into_iter().filter(|_| vendor == "openai") {
        if let Some(value) = env::optional(variable)?.filter(|value| !value.is_empty()) {
            let value = value.parse().with_context(|| format!("cannot send {variable}"))?;
            headers.insert(header, value);
        }
    }
    Ok(headers)
}
