//! Puts rig's responses before the turn policy.

use rig_agent::agent::{HookContext, OutcomeAction};
use rig_core::{
    completion::{CompletionResponse, FinishReason},
    effect::Outcome,
    message::AssistantContent,
};

use super::{prompt::Prompt, text};
use crate::{
    run::{Next, Said, Stop},
    tool::wording::NO_REPLY,
    trace::lock,
};

impl Prompt {
    pub fn judge_content(
        &self,
        context: &HookContext,
        content: &[AssistantContent],
    ) -> Result<Next, Stop> {
        let all_text = text::joined(content);
        let answer =
            if self.is_thought_due() { all_text.clone() } else { text::answer_in(content) };
        let calls = text::count_calls(content);
        *lock(&self.calls_left) = calls;
        let said = match calls {
            0 if answer.trim().is_empty() && text::is_empty(content) => Said::Nothing,
            0 => self.run().said_in(&answer),
            _ => Said::Calls(&answer),
        };
        self.judge(context, said, &all_text)
    }

    /// Changes a response that could not go into the history: an empty one, or a thought that was
    /// cut off or has a call left in it.
    pub fn mend(&self, context: &HookContext, response: &CompletionResponse) -> OutcomeAction {
        let mut content = response.choice.clone();
        let said = text::joined(&content);
        let before_call = self.run().toolset().before_call_in(&said);
        match (self.is_thought_due(), response.finish_reason()) {
            // rig lets no hook replace a response that has calls.
            _ if text::count_calls(&content) > 0 => return OutcomeAction::Proceed,
            (_, Some(FinishReason::ContentFilter)) | (false, Some(FinishReason::Length)) => {
                return OutcomeAction::Proceed;
            }
            (true, reason) if before_call.is_some() || reason == Some(FinishReason::Length) => {
                content = vec![AssistantContent::text(before_call.unwrap_or(&said))]
            }
            (true, _) if !said.trim().is_empty() => return OutcomeAction::Proceed,
            _ if !text::is_empty(&content) => return OutcomeAction::Proceed,
            _ => {}
        }
        if text::is_empty(&content) {
            content = vec![AssistantContent::text(match self.judge_content(context, &content) {
                Ok(Next::Answer(earlier)) => earlier,
                Ok(_) => NO_REPLY.into(),
                Err(_) => return OutcomeAction::Proceed,
            })];
        }
        let mut response = response.clone();
        response.choice = content;
        OutcomeAction::replace(Ok(Outcome::Completion(response)))
    }
}
