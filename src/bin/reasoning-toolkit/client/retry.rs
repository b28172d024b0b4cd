//! Which failures may pass, and how long to wait for that.

use std::time::{Duration, SystemTime};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use reasoning_toolkit::ErrorKind;

use super::{
    failure::Failure,
    http::{HttpFailure, Response},
};

const FIRST_DELAY: Duration = Duration::from_millis(500);
const MAX_OWN_DELAY: Duration = Duration::from_secs(30);
const MAX_ASKED_DELAY: Duration = Duration::from_secs(120);

/// The retries of one request.
pub struct Retries {
    delays: ExponentialBackoff,
    allowed: u8,
}

impl Retries {
    pub fn new(allowed: u8) -> Self {
        let delays = ExponentialBuilder::new().with_jitter().with_max_times(allowed.into());
        let delays = delays.with_min_delay(FIRST_DELAY).with_max_delay(MAX_OWN_DELAY);
        Self { delays: delays.build(), allowed }
    }

    /// How long to wait after a `failure` that may pass, unless it is time to give up.
    pub fn delay(
        &mut self,
        failure: &Failure,
        response: Option<&Response>,
    ) -> Result<Duration, Failure> {
        let why = match (self.delays.next(), response.and_then(Response::asked_delay)) {
            (None, _) => format!("after {} retries", self.allowed),
            (_, Some(asked)) if asked > MAX_ASKED_DELAY => {
                format!("it asks to wait {} seconds", asked.as_secs())
            }
            (Some(own), asked) => return Ok(asked.unwrap_or(own)),
        };
        Err(Failure::Provider(format!("{failure} ({why})")))
    }
}

impl HttpFailure {
    pub fn may_pass(&self) -> bool {
        !matches!(self, Self::TooLarge | Self::NotJson(_))
    }
}

impl Response {
    /// Whether the same request may succeed, after `respond` failed with this `kind`.
    pub fn may_pass(&self, kind: ErrorKind) -> bool {
        let by_default = match kind {
            ErrorKind::RateLimited => true,
            ErrorKind::Provider => matches!(self.real_status(), 408 | 409 | 429 | 500..),
            _ => return false,
        };
        self.header("x-should-retry").and_then(|said| said.parse().ok()).unwrap_or(by_default)
    }

    /// OpenRouter sends an error that comes during generation under 200, with its status in the body.
    pub fn real_status(&self) -> u64 {
        if !self.status.is_success() {
            return self.status.as_u16().into();
        }
        let errors = [&self.body["error"], &self.body["choices"][0]["error"]];
        errors
            .iter()
            .find_map(|error| error["code"].as_u64().filter(|&code| code >= 400))
            .unwrap_or(502)
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn asked_delay(&self) -> Option<Duration> {
        let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
        let until = |text| {
            let date = httpdate::parse_http_date(text).ok()?;
            Some(date.duration_since(SystemTime::now()).unwrap_or_default())
        };
        // Gemini puts it in the body.
        let in_body = || {
            let mut details = self.body["error"]["details"].as_array()?.iter();
            seconds(details.find_map(|detail| detail["retryDelay"].as_str())?.strip_suffix('s')?)
        };
        let in_millis = self.header("retry-after-ms").and_then(seconds).map(|delay| delay / 1000);
        let in_seconds = self.header("retry-after").and_then(|text| seconds(text).or(until(text)));
        in_millis.or(in_seconds).or_else(in_body)
    }
}
