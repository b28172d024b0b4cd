//! What the requests for one answer have cost, and whether the server read all of them.

use std::time::Duration;

use rig_core::{
    completion::{CompletionRequest, Usage},
    message::{AssistantContent, Message, ToolChoice, UserContent},
};

/// No context is smaller, so a lower count is a stand-in and says nothing.
const SMALLEST_CONTEXT: u64 = 200;

#[derive(Default)]
pub struct Meter {
    pub usage: Usage,
    pub replies: usize,
    /// The time that those replies took, without failed tries and the waits after them.
    pub time: Duration,
    last_prompt: Option<(PromptSize, u64)>,
}

/// The words of a request's messages. No tokenizer makes fewer tokens of them.
pub struct PromptSize {
    words: u64,
    /// Requests that differ in this may be rendered differently. `None` beside native thinking,
    /// which templates drop as they see fit.
    frame: Option<(usize, Option<ToolChoice>)>,
}

impl PromptSize {
    pub fn of(request: &CompletionRequest) -> Self {
        let mut size =
            Self { words: 0, frame: Some((request.tools.len(), request.tool_choice.clone())) };
        request.chat_history.iter().for_each(|message| size.add(message));
        size
    }

    fn add(&mut self, message: &Message) {
        let words = |text: &str| text.split_whitespace().count() as u64;
        match message {
            Message::System { content } => self.words += words(content),
            Message::User { content } => {
                for part in content {
                    self.words += match part {
                        UserContent::Text(text) => words(text.text()),
                        UserContent::ToolResult(result) => {
                            result.content.iter().filter_map(|part| part.as_text()).map(words).sum()
                        }
                        _ => 0,
                    };
                }
            }
            Message::Assistant(said) => {
                for part in &said.content {
                    match part {
                        AssistantContent::Text(text) if !text.text().contains("think>") => {
                            self.words += words(text.text());
                        }
                        AssistantContent::ToolCall(_) => self.words += 1,
                        _ => self.frame = None,
                    }
                }
            }
        }
    }
}

impl Meter {
    pub fn add(&mut self, usage: Usage, took: Duration) {
        self.usage += usage;
        self.replies += 1;
        self.time += took;
    }

    /// Whether the `read` tokens are too few for the prompt, or for what it has gained.
    pub fn has_lost_text(&mut self, prompt: PromptSize, read: u64) -> bool {
        let last = self.last_prompt.take();
        let last = last.filter(|(last, _)| last.frame.is_some() && last.frame == prompt.frame);
        let least = last.map_or(prompt.words, |(last, last_read)| {
            last_read.saturating_add(prompt.words.saturating_sub(last.words))
        });
        self.last_prompt = Some((prompt, read));
        (SMALLEST_CONTEXT..least).contains(&read)
    }
}
