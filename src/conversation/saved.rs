//! A conversation as text. `docs/conversations.md` is the specification of this form.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Conversation,
    changeover::Changeover,
    entry::Entry,
    history::{History, hash_of_history},
    version_1,
    waiting::OpenTurn,
};
use crate::{
    error::{Error, ErrorKind, Result},
    input::BYTE_ORDER_MARK,
    run::{Digest, Thinking, TurnPolicy},
    toolset::{AnswerForm, AnswerType, Toolset},
    trace::Event,
};

const VERSION: u64 = 2;

#[derive(Deserialize)]
#[serde(expecting = "a saved conversation")]
struct Header {
    conversation_version: u64,
}

#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    conversation_version: u64,
    run_id: String,
    format: String,
    system: String,
    prompt_cache: bool,
    max_turns: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    think_tag_in_prompt: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    answer: Option<AnswerType>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    prompt_hash: Option<String>,
    history_hash: String,
    entries: Cow<'a, [Entry]>,
    policy: TurnPolicy,
    thinking: Thinking,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    changeover: Option<Changeover>,
    // Its absence must not pass for a conversation in which nothing waits.
    #[serde(deserialize_with = "Option::deserialize")]
    open_turn: Option<OpenTurn>,
    events: Vec<Event>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    digest: Option<Digest>,
}

impl Conversation {
    /// All of the conversation as JSON, for [`Toolset::resume_conversation`]. Every later release
    /// will open it.
    ///
    /// Nothing in it is redacted, and whoever can change it can forge the history.
    pub fn save(&self) -> String {
        let saved = Saved {
            conversation_version: VERSION,
            run_id: self.run.id().into(),
            format: self.format.name().into(),
            system: self.system.clone(),
            prompt_cache: self.caches_prompt,
            max_turns: self.max_turns,
            think_tag_in_prompt: self.opens_in_prompt,
            prompt_hash: self.prompt_hash(),
            history_hash: hash_of_history(self.messages()),
            entries: self.history.entries().into(),
            thinking: self.run.with_thinking(|thinking| thinking.clone()),
            changeover: Some(self.changeover).filter(|now| *now != Changeover::default()),
            policy: self.policy.clone(),
            open_turn: self.open_turn.clone(),
            answer: self.answer.0.clone(),
            events: self.run.events(),
            digest: self.run.digest(),
        };
        json!(saved).to_string()
    }

    fn prompt_hash(&self) -> Option<String> {
        Some(self.frame().ok()?.hash())
    }
}

impl Toolset {
    /// Takes up a [saved](Conversation::save) conversation, with its waiting calls and all that the
    /// guards know. No tool runs, and no event goes to a sink again. A waiting call whose tool is gone,
    /// or whose arguments no longer fit, goes back to the model with the reason.
    ///
    /// Give its run any [state](crate::Run::with_state) again, through `chat.run().clone()`.
    pub fn resume_conversation(&self, saved: &str) -> Result<Conversation> {
        let text = saved.trim_start_matches(BYTE_ORDER_MARK);
        let unreadable = |error: serde_json::Error| {
            Error::new(ErrorKind::Parse, format!("this is no saved conversation: {error}"))
                .caused_by(error)
        };
        let saved: Saved<'_> = match serde_json::from_str::<Header>(text).map_err(unreadable)?.conversation_version {
            VERSION => serde_json::from_str(text),
            1 => {
                let old: Value = text.parse().map_err(unreadable)?;
                let format = old["format"].as_str().unwrap_or_default().parse()?;
                version_1::migrate(self, format, old).and_then(serde_json::from_value)
            }
            other => {
                let message = format!("the conversation was saved in version {other}; this release reads 1 to {VERSION}");
                return Err(Error::new(ErrorKind::Parse, message));
            }
        }
        .map_err(unreadable)?;
        let format = saved.format.parse()?;
        if saved.events.iter().any(|event| event.run_id() != saved.run_id) {
            return Err(Error::new(
                ErrorKind::Parse,
                "the saved conversation holds events of another run",
            ));
        }
        let run = self.resume_run(saved.run_id, saved.events);
        saved.digest.into_iter().for_each(|digest| run.restore_digest(digest));
        run.with_thinking(|thinking| *thinking = saved.thinking);
        let mut chat = Conversation {
            system: saved.system,
            caches_prompt: saved.prompt_cache,
            opens_in_prompt: saved.think_tag_in_prompt,
            answer: AnswerForm(saved.answer),
            history: History::new(format, saved.entries.into_owned()),
            policy: saved.policy,
            changeover: saved.changeover.unwrap_or_default(),
            open_turn: saved.open_turn,
            ..run.conversation(format)
        }
        .with_max_turns(saved.max_turns);
        // Signed thinking vouches for all that came before it, and our words are chosen anew.
        if saved.prompt_hash.is_some_and(|hash| Some(hash) != chat.prompt_hash())
            || saved.history_hash != hash_of_history(chat.messages())
        {
            chat.drop_native_thinking();
        }
        chat.refuse_stale_calls()?;
        chat.close_turn_if_done();
        Ok(chat)
    }
}
