//! Puts rig's responses before the turn policy.

use rig_agent::agent::{HookContext, OutcomeAction};
use rig_core::{
    completion::{CompletionResponse, FinishReason},
    effect::Outcome,
    message::AssistantContent,
};

use super::{prompt::Prompt, text};
use crate::{
    run::{Ask, Move, Next, Stop},
    tool::wording::NO_REPLY,
    trace::lock,
};

impl Prompt {
    pub fn judge_content(
        &self,
        context: &HookContext,
        content: &[AssistantContent],
        promises_call: bool,
    ) -> Result<Next, Stop> {
        self.note_thinking(content);
        let (offer, run) = (self.offer(), self.run());
        let (all_text, answer) = (text::joined(content), text::answer_in(content));
        let calls = text::count_calls(content);
        *lock(&self.calls_left) = calls;
        let made = match (calls, offer.ask) {
            (1.., Ask::Thought) => Move::Calls { remark: String::new() },
            (1.., _) => Move::Calls { remark: answer },
            (0, Ask::Thought) => {
                let called = run.toolset().tool_called_in(&all_text);
                let thought = called.map_or(&*all_text, |(start, _)| &all_text[..start]);
                run.move_of_thought(thought, called.map(|(_, tool)| tool))
            }
            (0, _) if text::is_empty(content) => Move::Nothing,
            (0, _) => run.move_of_text(&offer, &answer, promises_call),
        };
        self.judge(context, &made, &all_text)
    }

    pub fn note_thinking(&self, content: &[AssistantContent]) {
        if text::has_thinking(content) {
            self.run().with_thinking(|thinking| thinking.is_native = true);
        }
    }

    /// Fails on a response that was cut off or filtered, but for what a conversation would also save
    /// of it: a thought, or a look-up that was repeated until the cut.
    pub fn check_ending(
        &self,
        context: &HookContext,
        content: &[AssistantContent],
        ending: Option<FinishReason>,
    ) -> Result<(), &'static str> {
        match ending {
            Some(FinishReason::ContentFilter) => return Err("the model or a filter refused"),
            Some(FinishReason::Length) => {}
            _ => return Ok(()),
        }
        let mut cut_off = lock(&self.cut_off);
        if cut_off.is_none_or(|(turn, _)| turn != context.turn()) {
            let offer = self.offer();
            let saved_calls = match text::repeated_call(content) {
                _ if offer.ask == Ask::Thought => 0,
                Some(tool) if offer.waits_for(tool) => 1,
                _ => {
                    self.run().record_cut_off(&text::joined(content));
                    return Err("the response was cut off at a limit");
                }
            };
            *cut_off = Some((context.turn(), saved_calls));
        }
        Ok(())
    }

    /// rig lets no hook take a call out of a response, so such a call is refused instead.
    pub fn is_lost_to_cut(&self, context: &HookContext, position: usize) -> bool {
        lock(&self.cut_off).is_some_and(|(turn, saved)| turn == context.turn() && position >= saved)
    }

    /// Changes a response that could not go into the history: an empty one, or a thought that was
    /// cut off or has a call left in it.
    pub fn mend(&self, context: &HookContext, response: &CompletionResponse) -> OutcomeAction {
        let mut content = response.choice.clone();
        let said = text::joined(&content);
        let before_call = self.run().toolset().before_call_in(&said);
        match (self.offer().ask == Ask::Thought, response.finish_reason()) {
            // rig lets no hook replace a response that has calls.
            _ if text::count_calls(&content) > 0 => return OutcomeAction::Proceed,
            (true, reason) if before_call.is_some() || reason == Some(FinishReason::Length) => {
                // Judged as it came, since a call that is left in it is its plan.
                let _ = self.judge_content(context, &content, false);
                content = vec![AssistantContent::text(before_call.unwrap_or(&said))]
            }
            (true, _) if !said.trim().is_empty() => return OutcomeAction::Proceed,
            _ if !text::is_empty(&content) => return OutcomeAction::Proceed,
            _ => {}
        }
        if text::is_empty(&content) {
            content =
                vec![AssistantContent::text(match self.judge_content(context, &content, false) {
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
