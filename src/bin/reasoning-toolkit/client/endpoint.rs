//! A provider's URL, headers and name for a limit, from its row and its environment variables.

use std::env::{self, VarError};

use anyhow::{Context, Result, bail};
use reasoning_toolkit::Format;
use reqwest::{
    Url,
    header::{HeaderMap, HeaderValue},
};

use super::provider::{AZURE, AZURE_TOKEN, Provider};

const BAD_URL: &str = "its base URL must be a whole URL that starts with http:// or https://";
const AZURE_VERSION: &str = "AZURE_API_VERSION";
/// Versions are dates. Earlier ones refuse `max_completion_tokens`.
const AZURE_RENAMED_LIMIT: &str = "2024-09";
const BEARER: &str = "authorization";
const OPENAI_HEADERS: [(&str, &str); 2] =
    [("OPENAI_ORG_ID", "openai-organization"), ("OPENAI_PROJECT_ID", "openai-project")];

pub fn url(provider: &Provider, model: &str) -> Result<Url> {
    let base = match provider.url_variable {
        Some(name) if provider.base_url.is_empty() => required(name)?,
        name => name.map(variable).transpose()?.flatten().unwrap_or(provider.base_url.into()),
    };
    let (base, generate) = (base.trim_end_matches('/'), format!("{model}:generateContent"));
    // People give these two with and without the start of the path.
    let bare = base.trim_end_matches("/messages").trim_end_matches("/v1");
    let (base, path): (_, &[&str]) = match (provider.name, provider.format) {
        (AZURE, _) => (base, &["openai", "deployments", model, "chat", "completions"]),
        ("ollama", _) => (bare, &["v1", "chat", "completions"]),
        (_, Format::Anthropic) => (bare, &["v1", "messages"]),
        (_, Format::Gemini) => (base, &["v1beta", "models", &generate]),
        (_, Format::OpenAiResponses) => (base, &["responses"]),
        _ => (base, &["chat", "completions"]),
    };
    let url = Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.context(BAD_URL)?;
    url.path_segments_mut().ok().context(BAD_URL)?.pop_if_empty().extend(path);
    if provider.name == AZURE {
        url.query_pairs_mut().append_pair("api-version", &required(AZURE_VERSION)?);
    }
    Ok(url)
}

/// What a request calls the most tokens of a reply.
pub fn limit_key(provider: &Provider) -> Result<&'static str> {
    Ok(match (provider.name, provider.format) {
        // Its newer models refuse `max_tokens`.
        (AZURE, _) if required(AZURE_VERSION)?.as_str() >= AZURE_RENAMED_LIMIT => {
            "max_completion_tokens"
        }
        (_, Format::Gemini) => "maxOutputTokens",
        (_, Format::OpenAiResponses) => "max_output_tokens",
        _ => "max_tokens",
    })
}

pub fn headers(provider: &Provider) -> Result<HeaderMap> {
    let key = provider.key_variable;
    let (key, header) = match (provider.name, provider.format) {
        (AZURE, _) if variable(key)?.is_none() && variable(AZURE_TOKEN)?.is_some() => {
            (AZURE_TOKEN, BEARER)
        }
        (AZURE, _) => (key, "api-key"),
        (_, Format::Anthropic) => (key, "x-api-key"),
        (_, Format::Gemini) => (key, "x-goog-api-key"),
        _ => (key, BEARER),
    };
    if provider.needs_key() {
        required(key)?;
    }
    let mut headers = HeaderMap::new();
    let more = OPENAI_HEADERS.into_iter().filter(|_| provider.name == "openai");
    for (name, header) in more.chain([(key, header)]) {
        let Some(value) = variable(name)?.filter(|value| !value.is_empty()) else { continue };
        let value = if header == BEARER { format!("Bearer {value}") } else { value };
        let mut value =
            HeaderValue::try_from(value).with_context(|| format!("cannot send {name}"))?;
        value.set_sensitive(true);
        headers.insert(header, value);
    }
    if provider.format == Format::Anthropic {
        headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
    }
    Ok(headers)
}

fn variable(name: &str) -> Result<Option<String>> {
    match env::var(name) {
        // Its own message would quote the key.
        Err(VarError::NotUnicode(_)) => bail!("the variable {name} is not Unicode"),
        value => Ok(value.ok()),
    }
}

fn required(name: &str) -> Result<String> {
    variable(name)?.with_context(|| format!("the variable {name} is not set"))
}
