//! The providers that `--model` can name.

use std::fmt;

use anyhow::{Context, Result, bail};
use reasoning_toolkit::Format::{self, Anthropic, DeepSeek, Gemini, OpenAiChat, OpenAiResponses};

pub const AZURE: &str = "azure.openai";
/// Azure also takes this in place of its key.
pub const AZURE_TOKEN: &str = "AZURE_TOKEN";
/// These two take a sign-in and a protocol of their own, and so have no row.
const SUBSCRIPTIONS: [(&str, &str); 2] =
    [("chatgpt", "CHATGPT_ACCESS_TOKEN"), ("copilot", "GITHUB_COPILOT_API_KEY")];

pub struct Provider {
    pub name: &'static str,
    pub format: Format,
    pub key_variable: &'static str,
    pub base_url: &'static str,
    /// Replaces the base URL.
    pub url_variable: Option<&'static str>,
}

const fn row(
    name: &'static str,
    format: Format,
    key_variable: &'static str,
    base_url: &'static str,
    url_variable: Option<&'static str>,
) -> Provider {
    Provider { name, format, key_variable, base_url, url_variable }
}

/// Of two rows with one name, the second is chosen as `NAME/anthropic`.
#[rustfmt::skip]
static PROVIDERS: [Provider; 27] = [
    row("openai", OpenAiResponses, "OPENAI_API_KEY", "https://api.openai.com/v1", Some("OPENAI_BASE_URL")),
    row("anthropic", Anthropic, "ANTHROPIC_API_KEY", "https://api.anthropic.com", Some("ANTHROPIC_BASE_URL")),
    row("gcp.gemini", Gemini, "GEMINI_API_KEY", "https://generativelanguage.googleapis.com", Some("GOOGLE_GEMINI_BASE_URL")),
    row("ollama", OpenAiChat, "OLLAMA_API_KEY", "http://localhost:11434", Some("OLLAMA_API_BASE_URL")),
    row("llamacpp", OpenAiChat, "LLAMACPP_API_KEY", "http://localhost:8080/v1", Some("LLAMACPP_API_BASE_URL")),
    row(AZURE, OpenAiChat, "AZURE_API_KEY", "", Some("AZURE_ENDPOINT")),
    row("cohere", OpenAiChat, "COHERE_API_KEY", "https://api.cohere.ai/compatibility/v1", None),
    row("deepseek", DeepSeek, "DEEPSEEK_API_KEY", "https://api.deepseek.com", None),
    row("doubleword", OpenAiChat, "DOUBLEWORD_API_KEY", "https://api.doubleword.ai/v1", Some("DOUBLEWORD_BASE_URL")),
    row("groq", OpenAiChat, "GROQ_API_KEY", "https://api.groq.com/openai/v1", None),
    row("huggingface", OpenAiChat, "HUGGINGFACE_API_KEY", "https://router.huggingface.co/v1", None),
    row("hyperbolic", OpenAiChat, "HYPERBOLIC_API_KEY", "https://api.hyperbolic.xyz/v1", None),
    row("minimax", OpenAiChat, "MINIMAX_API_KEY", "https://api.minimax.io/v1", Some("MINIMAX_API_BASE")),
    row("minimax", Anthropic, "MINIMAX_API_KEY", "https://api.minimax.io/anthropic", Some("MINIMAX_ANTHROPIC_API_BASE")),
    row("mira", OpenAiChat, "MIRA_API_KEY", "https://api.mira.network/v1", None),
    row("mistral", OpenAiChat, "MISTRAL_API_KEY", "https://api.mistral.ai/v1", None),
    row("moonshot", OpenAiChat, "MOONSHOT_API_KEY", "https://api.moonshot.ai/v1", Some("MOONSHOT_API_BASE")),
    row("moonshot", Anthropic, "MOONSHOT_API_KEY", "https://api.moonshot.ai/anthropic", Some("MOONSHOT_ANTHROPIC_API_BASE")),
    row("openrouter", OpenAiChat, "OPENROUTER_API_KEY", "https://openrouter.ai/api/v1", None),
    row("perplexity", OpenAiChat, "PERPLEXITY_API_KEY", "https://api.perplexity.ai", None),
    row("together", OpenAiChat, "TOGETHER_API_KEY", "https://api.together.xyz/v1", None),
    row("venice", OpenAiChat, "VENICE_API_KEY", "https://api.venice.ai/api/v1", Some("VENICE_BASE_URL")),
    row("xai", OpenAiChat, "XAI_API_KEY", "https://api.x.ai/v1", None),
    row("xiaomimimo", DeepSeek, "XIAOMI_MIMO_API_KEY", "https://api.xiaomimimo.com/v1", Some("XIAOMI_MIMO_API_BASE")),
    row("xiaomimimo", Anthropic, "XIAOMI_MIMO_API_KEY", "https://api.xiaomimimo.com/anthropic", Some("XIAOMI_MIMO_ANTHROPIC_API_BASE")),
    row("zai", OpenAiChat, "ZAI_API_KEY", "https://api.z.ai/api/paas/v4", Some("ZAI_API_BASE")),
    row("zai", Anthropic, "ZAI_API_KEY", "https://api.z.ai/api/anthropic", Some("ZAI_ANTHROPIC_API_BASE")),
];

/// Every variable that can hold a provider's key.
pub fn key_variables() -> impl Iterator<Item = &'static str> {
    let keys = PROVIDERS.iter().map(|provider| provider.key_variable);
    keys.chain(SUBSCRIPTIONS.map(|(_, key)| key)).chain([AZURE_TOKEN])
}

impl Provider {
    /// Takes `NAME` or `NAME/FAMILY`.
    pub fn named(text: &str) -> Result<&'static Self> {
        let text = if text == "gemini" { "gcp.gemini" } else { text };
        if SUBSCRIPTIONS.iter().any(|(name, _)| text.split('/').next() == Some(name)) {
            bail!(
                "`{text}` takes a sign-in of its own; use `openai` with an API key, or point \
                 `openai` or `llamacpp` at a proxy that signs in"
            );
        }
        PROVIDERS.iter().find(|row| row.name == text || row.to_string() == text).with_context(
            || {
                let mut names: Vec<_> = PROVIDERS.iter().map(|row| row.name).collect();
                names.dedup();
                format!("there is no provider {text:?}; there are {}", names.join(", "))
            },
        )
    }

    pub fn takes_tools(&self) -> bool {
        !["hyperbolic", "mira"].contains(&self.name)
    }

    pub fn needs_key(&self) -> bool {
        !self.base_url.starts_with("http://localhost")
    }
}

// Stored fingerprints hold this form.
impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let family = match self.format {
            Anthropic => "anthropic",
            Gemini => "gemini",
            _ => "openai",
        };
        write!(f, "{}/{family}", self.name)
    }
}
