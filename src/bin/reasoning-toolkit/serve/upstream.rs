//! The servers behind the gateway.

use std::{collections::HashMap, str::FromStr, time::Duration};

use anyhow::{bail, ensure};
use axum::{
    body::Bytes,
    http::{HeaderMap, header::CONTENT_TYPE},
};
use futures_util::{Stream, StreamExt, TryStreamExt};
use reqwest::{Client, Response, Url, redirect};

use super::error::{ApiError, Result};

const MAX_REPLY_MEBIBYTES: usize = 128;
const REQUEST_HEADERS: &[&str] =
    &["authorization", "api-key", "openai-organization", "openai-project", "openai-beta"];
const REPLY_HEADERS: &[&str] = &["retry-after", "retry-after-ms", "x-should-retry", "x-request-id"];
const RATE_LIMIT_HEADERS: &str = "x-ratelimit-";

/// `URL` or `NAME=URL`.
#[derive(Clone)]
pub struct UpstreamFlag {
    name: Option<String>,
    url: Url,
}

impl FromStr for UpstreamFlag {
    type Err = anyhow::Error;

    fn from_str(flag: &str) -> anyhow::Result<Self> {
        let named = flag.split_once('=').filter(|(name, _)| !name.contains(':'));
        let (name, url) = named.map_or((None, flag), |(name, url)| (Some(name), url));
        ensure!(
            name.is_none_or(|name| !name.is_empty() && !name.contains('@')),
            "the name is empty or holds `@`"
        );
        let Some(mut url) =
            Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
        else {
            bail!("expected an http or https URL, such as http://127.0.0.1:8080/v1");
        };
        ensure!(
            url.username().is_empty() && url.password().is_none(),
            "the gateway holds no key; clients send their own"
        );
        let base = url.path().trim_end_matches('/').trim_end_matches("/responses");
        url.set_path(&format!("{}/responses", if url.path() == "/" { "/v1" } else { base }));
        Ok(Self { name: name.map(str::to_owned), url })
    }
}

pub struct Upstreams(HashMap<Option<String>, Upstream>);

#[derive(Clone)]
pub struct Upstream {
    client: Client,
    url: Url,
    headers: HeaderMap,
}

impl Upstreams {
    pub fn new(flags: Vec<UpstreamFlag>, timeout: Duration) -> anyhow::Result<Self> {
        let mut upstreams = HashMap::new();
        for UpstreamFlag { name, url } in flags {
            let mut client = Client::builder().timeout(timeout).redirect(redirect::Policy::none());
            // A proxy could read the caller's key in plain HTTP.
            if url.scheme() == "http" {
                client = client.no_proxy();
            }
            let upstream = Upstream { client: client.build()?, url, headers: HeaderMap::new() };
            let is_new = upstreams.insert(name, upstream).is_none();
            ensure!(is_new, "each --upstream needs a name of its own, as in NAME=URL");
        }
        Ok(Self(upstreams))
    }

    /// The upstream for `model`, and the model's name there.
    pub fn choose<'a>(&self, model: &'a str) -> Result<(&Upstream, &'a str)> {
        let named = model
            .split_once('@')
            .and_then(|(name, model)| Some((self.0.get(&Some(name.into()))?, model)));
        let only = self.0.values().next().filter(|_| self.0.len() == 1 && !model.contains('@'));
        // Some models have an `@` in their own name, so the upstream without a name takes the rest.
        named.or(self.0.get(&None).or(only).map(|upstream| (upstream, model))).ok_or_else(|| {
            let mut names: Vec<_> = self.0.keys().flatten().map(String::as_str).collect();
            names.sort_unstable();
            ApiError::invalid(
                "model",
                format!("Write the model as NAME@MODEL, with one of: {}.", names.join(", ")),
            )
        })
    }
}

impl Upstream {
    /// The upstream as one client reaches it, with that client's key and query string.
    pub fn for_client(&self, headers: &HeaderMap, query: Option<&str>) -> Self {
        let mut url = self.url.clone();
        let operators = self.url.query().unwrap_or_default().split('&');
        let name = |pair: &str| pair.split('=').next().map(decoded);
        let is_free = |pair: &&str| operators.clone().all(|taken| name(taken) != name(pair));
        let clients = query.unwrap_or_default().split('&').filter(is_free);
        let pairs: Vec<_> =
            operators.clone().chain(clients).filter(|pair| !pair.is_empty()).collect();
        if !pairs.is_empty() {
            url.set_query(Some(&pairs.join("&")));
        }
        let headers = only(headers, |name| REQUEST_HEADERS.contains(&name));
        Self { client: self.client.clone(), url, headers }
    }

    /// Fails on any status but success.
    pub async fn send(&self, body: impl Into<reqwest::Body>) -> Result<Response> {
        let request = self.client.post(self.url.clone()).header(CONTENT_TYPE, "application/json");
        let response = request.headers(self.headers.clone()).body(body).send().await?;
        match response.status() {
            status if status.is_success() => Ok(response),
            status if status.is_redirection() => Err(ApiError::bad_upstream(format!(
                "The upstream answered {status}, and the gateway follows no redirect."
            ))),
            status => Err(ApiError::from_upstream(
                status,
                reply_headers(&response),
                &whole_body(response).await.unwrap_or_default(),
            )),
        }
    }
}

pub fn reply_headers(response: &Response) -> HeaderMap {
    only(response.headers(), |name| {
        REPLY_HEADERS.contains(&name) || name.starts_with(RATE_LIMIT_HEADERS)
    })
}

pub fn only(headers: &HeaderMap, is_wanted: impl Fn(&str) -> bool) -> HeaderMap {
    let wanted = headers.iter().filter(|(name, _)| is_wanted(name.as_str()));
    wanted.map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn decoded(name: &str) -> Vec<u8> {
    percent_encoding::percent_decode_str(name).collect()
}

pub fn bounded_body(response: Response) -> impl Stream<Item = Result<Bytes>> {
    let mut total = 0;
    response.bytes_stream().map(move |chunk| {
        let chunk = chunk?;
        total += chunk.len();
        if total > MAX_REPLY_MEBIBYTES << 20 {
            return Err(ApiError::bad_upstream(format!(
                "The upstream's reply is over {MAX_REPLY_MEBIBYTES} MiB."
            )));
        }
        Ok(chunk)
    })
}

pub async fn whole_body(response: Response) -> Result<Vec<u8>> {
    bounded_body(response).map_ok(Vec::from).try_concat().await
}
