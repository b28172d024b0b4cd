//! What the user says in a task.

use std::fmt;

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{
        MapAccess, SeqAccess, Visitor,
        value::{MapAccessDeserializer, SeqAccessDeserializer},
    },
};

use super::expect::Expect;

/// In a file it is `{"say": …, "expect": …}`, or the text alone.
#[derive(Clone, Deserialize, Serialize)]
#[serde(remote = "Self", deny_unknown_fields)]
pub struct Message {
    pub say: String,
    /// Of what happens before the next message.
    pub expect: Option<Expect>,
}

/// It keeps the form that it was written in, which stored fingerprints hold.
#[derive(Clone, Serialize)]
#[serde(untagged)]
pub enum Messages {
    One(Box<Message>),
    Several(Vec<Message>),
}

impl Messages {
    pub fn as_slice(&self) -> &[Message] {
        match self {
            Self::One(message) => std::slice::from_ref(message),
            Self::Several(messages) => messages,
        }
    }

    pub(super) fn has_blank(&self) -> bool {
        let messages = self.as_slice();
        messages.is_empty() || messages.iter().any(|message| message.say.trim().is_empty())
    }
}

impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.expect {
            Some(_) => Self::serialize(self, serializer),
            None => self.say.serialize(serializer),
        }
    }
}

// An untagged enum would hide a misspelt key.
impl<'de> Deserialize<'de> for Message {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneMessage)
    }
}

impl<'de> Deserialize<'de> for Messages {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrSeveral)
    }
}

struct OneMessage;

impl<'de> Visitor<'de> for OneMessage {
    type Value = Message;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text, or an object with `say` and `expect`; put a number in quotes")
    }

    fn visit_str<E>(self, text: &str) -> Result<Message, E> {
        Ok(Message { say: text.into(), expect: None })
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Message, A::Error> {
        Message::deserialize(MapAccessDeserializer::new(map))
    }
}

struct OneOrSeveral;

impl<'de> Visitor<'de> for OneOrSeveral {
    type Value = Messages;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text, or a list of messages; put a number in quotes")
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Messages, E> {
        OneMessage.visit_str(text).map(Box::new).map(Messages::One)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Messages, A::Error> {
        OneMessage.visit_map(map).map(Box::new).map(Messages::One)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Messages, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(Messages::Several)
    }
}
