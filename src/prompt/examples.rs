//! A set of few-shot examples.

use std::{fmt, sync::LazyLock};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{MapAccess, SeqAccess, Visitor, value::MapAccessDeserializer},
};

use super::Example;
use crate::{
    error::{Error, ErrorKind, Result},
    input::is_blank,
};

/// Few-shot examples: typed [`Example`]s, and plain text, which goes into the prompt verbatim.
///
/// [`few_shot_examples`](crate::ReasoningOptions::few_shot_examples) takes one of these, or a
/// string, an `Example` or a list of them. Sets combine with [`and`](Self::and) or `collect`.
///
/// ```
/// use reasoning_toolkit::{Example, Examples};
///
/// let greeting = Example::new("Hello").think("Tone", "Be brief.").answer("Hello!");
/// let examples = Examples::from(greeting).and("Asked for a refund, you first check the date.");
/// assert_eq!(examples.iter().map(Example::user_message).collect::<Vec<_>>(), ["Hello"]);
/// assert_eq!(examples.texts().count(), 1);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Examples {
    pub(crate) entries: Vec<Entry>,
    /// What a folder held beside examples.
    pub(crate) passed_over: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub content: Content,
    /// The file, with the line where that is known.
    pub source: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub(crate) enum Content {
    Text(String),
    Typed(Example),
}

impl Examples {
    /// These examples, and then `more`.
    #[must_use]
    pub fn and(mut self, more: impl Into<Self>) -> Self {
        let more = more.into();
        self.entries.extend(more.entries);
        self.passed_over.extend(more.passed_over);
        self
    }

    /// The typed examples, in order.
    pub fn iter(&self) -> impl Iterator<Item = &Example> {
        self.entries.iter().filter_map(Entry::example)
    }

    /// The plain texts, in order.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter_map(Entry::text)
    }

    /// The defaults. They call no other tool, which a model would then try to call too.
    pub(crate) fn built_in(as_turns: bool) -> &'static Self {
        static PROSE: LazyLock<Examples> =
            LazyLock::new(|| embedded(include_str!("../../fewshot/prose.json")));
        static TURNS: LazyLock<Examples> =
            LazyLock::new(|| embedded(include_str!("../../fewshot/turns.json")));
        if as_turns { &TURNS } else { &PROSE }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if self.entries.is_empty() || self.texts().any(is_blank) {
            let message = "the examples are empty; to have none, switch `add_few_shot` off";
            return Err(Error::new(ErrorKind::Example, message));
        }
        (1..).zip(self.iter()).try_for_each(|(number, example)| example.validate(number))
    }
}

impl Entry {
    pub fn example(&self) -> Option<&Example> {
        match &self.content {
            Content::Typed(example) => Some(example),
            Content::Text(_) => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Text(text) => Some(text),
            Content::Typed(_) => None,
        }
    }
}

fn embedded(json: &str) -> Examples {
    serde_json::from_str(json).expect("the tests read every embedded example")
}

/// Where the examples came from makes no difference.
impl PartialEq for Examples {
    fn eq(&self, other: &Self) -> bool {
        let [ours, theirs] =
            [self, other].map(|set| set.entries.iter().map(|entry| &entry.content));
        ours.eq(theirs)
    }
}

impl From<Content> for Examples {
    fn from(content: Content) -> Self {
        Self { entries: vec![Entry { content, source: None }], passed_over: Vec::new() }
    }
}

impl<T: Into<Examples>> FromIterator<T> for Examples {
    fn from_iter<I: IntoIterator<Item = T>>(sets: I) -> Self {
        sets.into_iter().fold(Self::default(), Self::and)
    }
}

impl From<&str> for Examples {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&String> for Examples {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<String> for Examples {
    fn from(text: String) -> Self {
        Content::Text(text).into()
    }
}

impl From<Example> for Examples {
    fn from(example: Example) -> Self {
        Content::Typed(example).into()
    }
}

impl<const N: usize> From<[Example; N]> for Examples {
    fn from(examples: [Example; N]) -> Self {
        examples.into_iter().collect()
    }
}

impl From<Vec<Example>> for Examples {
    fn from(examples: Vec<Example>) -> Self {
        examples.into_iter().collect()
    }
}

impl Serialize for Examples {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.entries.iter().map(|entry| &entry.content))
    }
}

// An untagged enum would hide what is wrong inside an example.
impl<'de> Deserialize<'de> for Examples {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct AnyForm;

        impl<'de> Visitor<'de> for AnyForm {
            type Value = Examples;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("text, or a list of examples")
            }

            fn visit_str<E>(self, text: &str) -> Result<Examples, E> {
                Ok(text.into())
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Examples, A::Error> {
                Example::deserialize(MapAccessDeserializer::new(map)).map(Examples::from)
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Examples, A::Error> {
                std::iter::from_fn(|| list.next_element::<Examples>().transpose()).collect()
            }
        }

        deserializer.deserialize_any(AnyForm)
    }
}
