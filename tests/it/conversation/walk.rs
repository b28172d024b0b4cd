//! A seeded random walk over all that a host can do with a conversation, plain and guided.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
};

use futures::executor::block_on;
use proptest::prelude::*;
use reasoning_toolkit::*;
use serde_json::{Value, json};

use super::lasting::assert_in_order;
use crate::{
    guided::{schema_in, step},
    safety::id_in,
    support::*,
};

const RULE: &str = "No refund after 30 days.";

/// No two calls of the scripted model have the same `serial`.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Numbered {
    id: u32,
    serial: usize,
}

struct Walk {
    /// Plain, and guided.
    toolsets: [Toolset; 2],
    is_guided: bool,
    format: Format,
    chat: Conversation,
    seen: Collector,
    /// The serial of each call that has run.
    ran: Arc<Mutex<Vec<usize>>>,
    /// The user's messages that no trimming has asked to drop.
    kept: Vec<String>,
    /// The request that the next one must extend.
    previous: Option<Value>,
}

impl Walk {
    fn new(is_guided: bool, format: Format) -> Self {
        let (seen, ran) = <(Collector, Arc<Mutex<Vec<_>>>)>::default();
        let toolsets = [super::voices::plain(), super::voices::guided()].map(|options| {
            let ran = ran.clone();
            let lookup = create_tool("lookup", "Reads.", move |call: Numbered| {
                ran.lock().unwrap().push(call.serial);
                async move { Ok(format!("order {} {}", call.id, "long ".repeat(30))) }
            });
            let guards = Guards::off().require("refund", [Requirement::new("lookup").same("id")]);
            Toolset::builder()
                .toolkit(create_reasoning_tools(options.rules([RULE])).unwrap())
                .tool(lookup)
                .host_tool::<Numbered>("refund", "Pays.")
                .guards(guards.checkpoint(["refund"]))
                .max_run_events(5)
                .sink(seen.sink())
                .build()
                .unwrap()
        });
        let chat = toolsets[usize::from(is_guided)].start_run().conversation(format);
        Self { toolsets, is_guided, format, chat, seen, ran, kept: Vec::new(), previous: None }
    }

    fn take(mut self, action: usize, choice: usize, serial: usize) -> Self {
        let (waiting, mut may_rewrite) = (self.chat.waiting_calls(), true);
        match action {
            0 | 1 => {
                self.kept.push(format!("Message {serial}."));
                self.chat.say(format!("Message {serial}."));
            }
            2 if waiting.is_empty() => {
                self.chat.keep_last_turns(choice + 1).unwrap();
                self.kept.drain(..self.kept.len().saturating_sub(choice + 1));
            }
            3 => self.chat.shorten_results(100),
            4 => drop(self.chat.drop_old_thoughts()),
            5 => {
                self.format = FORMATS[choice % FORMATS.len()];
                self.chat = self.chat.into_format(self.format).unwrap();
            }
            6 | 7 => {
                may_rewrite = action == 7;
                self.is_guided ^= may_rewrite;
                let tools = &self.toolsets[usize::from(self.is_guided)];
                self.chat = tools.resume_conversation(&self.chat.save()).unwrap();
            }
            _ => {
                may_rewrite = false;
                match waiting.first() {
                    Some(call) => self.decide(call, choice),
                    None => self.respond(choice, serial),
                }
            }
        }
        self.previous.take_if(|_| may_rewrite);
        self
    }

    fn decide(&mut self, call: &WaitingCall, choice: usize) {
        if choice == 0 {
            return self.chat.decline_call(call.id(), "No.").unwrap();
        }
        let Numbered { serial, .. } = serde_json::from_str(call.arguments()).unwrap();
        self.ran.lock().unwrap().push(serial);
        self.chat.finish_call(call.id(), Reply::ok("Paid.")).unwrap();
    }

    fn respond(&mut self, choice: usize, serial: usize) {
        let Ok(request) = self.chat.request() else { return self.previous = None };
        let is_cued = messages_in(&request).last().unwrap().to_string().contains(RULE);
        let (tool, arguments) =
            (["lookup", "refund"][choice % 2], json!({ "id": 1 + choice / 5, "serial": serial }));
        let (text, calls) = match (choice, schema_in(&request).is_null()) {
            (0, _) => (String::new(), None),
            (1..6, _) if is_cued => (["It is new.", "Next: refund."][choice % 2].into(), None),
            (1, true) => ("It is done.".into(), None),
            (1, false) => (step("answer", json!({ "text": "It is done." })), None),
            (_, true) => (String::new(), Some((json!("call_0"), tool, arguments))),
            (_, false) => (step(tool, arguments), None),
        };
        let taken = block_on(self.chat.respond(&response(self.format, &text, calls.as_slice())));
        assert!(taken.is_ok() || self.chat.request().unwrap() == request);
    }

    fn check_request(&mut self) {
        let Ok(request) = self.chat.request() else { return };
        assert_in_order(self.format, &request);
        let system =
            ["system", "instructions", "systemInstruction"].iter().find_map(|key| request.get(key));
        assert_has(system.unwrap_or(&request["messages"][0]), &[RULE]);
        assert_has(&request, &self.kept.iter().map(String::as_str).collect::<Vec<_>>());
        if let Some(previous) = self.previous.replace(request.clone()) {
            assert!(
                messages_in(&request).starts_with(messages_in(&previous)),
                "{previous}\n{request}"
            );
        }
    }

    /// Returns how many refunds have passed the guards.
    fn check_guards(&self) -> usize {
        let (mut looked_up, mut has_thought, mut refunds) = (HashSet::new(), false, 0);
        for event in self.seen.events() {
            match event.kind() {
                EventKind::Step(_) => has_thought = true,
                EventKind::ToolCall(call) => {
                    looked_up.extend(
                        (event.tool_name() == Some("lookup")).then(|| id_in(call.arguments())),
                    );
                    has_thought = false;
                }
                EventKind::Waiting(arguments) => {
                    assert!(has_thought && looked_up.contains(&id_in(arguments)));
                    refunds += 1;
                }
                _ => {}
            }
        }
        let ran = self.ran.lock().unwrap();
        assert_eq!(ran.iter().collect::<HashSet<_>>().len(), ran.len());
        refunds
    }
}

#[test]
fn every_request_has_the_rules_and_the_users_words_and_no_guard_is_passed() {
    let refunds = Mutex::new(0);
    let actions = prop::collection::vec((0..24_usize, 0..8_usize), 10..50);
    proptest!(seeded(96), |(actions in actions, is_guided: bool, format in prop::sample::select(&FORMATS[..]))| {
        let mut walk = Walk::new(is_guided, format);
        for (serial, (action, choice)) in [(0, 0)].into_iter().chain(actions).enumerate() {
            walk = walk.take(action, choice, serial);
            walk.check_request();
        }
        *refunds.lock().unwrap() += walk.check_guards();
    });
    assert!(refunds.into_inner().unwrap() > 20, "the walk must reach the guarded tool");
}
