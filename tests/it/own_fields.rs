use std::sync::Arc;

use reasoning_toolkit::{schemars::Schema, *};
use serde_json::{Value, json};

use crate::support::*;

#[derive(Debug, PartialEq, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
struct Check {
    /// The clause that applies
    policy_clause: String,
    risk: Risk,
    days: Option<u32>,
    is_faulty: Option<bool>,
}

#[derive(Debug, PartialEq, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Risk {
    Low,
    VeryHigh,
}

fn with_fields() -> ReasoningOptions {
    options().think_fields::<Check>().analyze_fields::<Check>()
}

fn check() -> Check {
    Check {
        policy_clause: "4.2".into(),
        risk: Risk::VeryHigh,
        days: Some(3),
        is_faulty: Some(true),
    }
}

fn arguments(patch: Value) -> Value {
    let mut all = json!({ "title": "T", "thought": "Hm." });
    for more in [json!(check()), patch] {
        all.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    }
    all
}

#[test]
fn they_stand_between_the_reasoning_and_the_decision_in_every_format() {
    for &format in Format::ALL {
        let text = json!(toolset(with_fields()).definitions(format).unwrap()).to_string();
        let names = [
            "thought",
            "policy_clause",
            "risk",
            "action",
            "analysis",
            "policy_clause",
            "next_action",
        ];
        names
            .iter()
            .try_fold(text.as_str(), |rest, name| Some(rest.split_once(&format!("\"{name}\":"))?.1))
            .expect(&text);
        assert_has(&text, &["The clause that applies", "very_high"]);
    }
}

#[test]
fn they_are_read_as_leniently_as_ours_and_each_slip_leaves_a_note() {
    let run = Toolset::builder()
        .toolkit(create_reasoning_tools(with_fields()).unwrap())
        .guards(Guards::off());
    let run = start(run);
    for (sent, note) in [
        (arguments(json!({})).to_string(), None),
        (arguments(json!({ "days": 3.0 })).to_string(), None),
        (
            arguments(json!({})).to_string().replace("policy_clause", "policyClause"),
            Some("key_spelling"),
        ),
        (arguments(json!({ "risk": "Very High" })).to_string(), Some("value_spelling")),
        (arguments(json!({ "policy_clause": 4.2 })).to_string(), Some("not_text")),
        (arguments(json!({ "days": "3" })).to_string(), Some("value_converted")),
        (arguments(json!({ "is_faulty": "True" })).to_string(), Some("value_converted")),
        (format!("```json\n{}\n```", arguments(json!({}))), Some("code_fence")),
    ] {
        let reply = call(&run, "think", &sent);
        assert_eq!(reply.step().unwrap().fields::<Check>().unwrap(), check(), "{sent}");
        assert_eq!(reply.notes().iter().map(Note::kind).collect::<Vec<_>>(), Vec::from_iter(note));
    }
    for (patch, words) in [
        (json!({ "risk": null }), "`risk` is missing"),
        (json!({ "policy_clause": " " }), "`policy_clause` is missing"),
        (json!({ "risk": "hunter2" }), r#"`risk` must be one of ["low","very_high"]"#),
        (json!({ "days": "hunter2" }), "`days` must be of the type integer"),
    ] {
        let reply = call(&run, "think", arguments(patch));
        assert!(
            reply.is_error() && reply.content().len() < 300 && !reply.content().contains("hunter2")
        );
        assert_has(reply.content(), &[words]);
    }
}

#[test]
fn a_schema_that_cannot_work_is_an_error() {
    let text = json!({ "type": "string" });
    for (schema, words) in [
        (json!({ "properties": { "Thought": text } }), "clashes"),
        (json!({ "properties": { "a_b": text, "aB": text } }), "clashes"),
        (json!({ "risk": text }), "under `properties`"),
        (json!({ "properties": {} }), "at least one field"),
        (json!({ "properties": { "risk": "string" } }), "needs a schema"),
        (json!({ "properties": { "risk": { "type": "text" } } }), "known `type`"),
        (json!({ "properties": { "days": { "minimum": "0" } } }), "numbers for bounds"),
        (json!({ "properties": { "risk": text }, "required": ["rsik"] }), "rsik"),
        (json!({ "properties": { "risk": text }, "required": "risk" }), "a list"),
    ] {
        let options = serde_json::from_value(json!({ "thinkFields": schema })).unwrap();
        assert_has(create_reasoning_tools(options).unwrap_err(), &["`think_fields`", words]);
    }
}

#[test]
fn a_secret_in_a_field_reaches_no_sink() {
    let (folder, seen) = (Folder::new(), Collector::default());
    let hide = |text: &str| text.replace("hunter2", "***").replace("4242", "#");
    let tools = Toolset::builder().toolkit(create_reasoning_tools(with_fields()).unwrap());
    let tools = tools
        .sink(LogFile::open(folder.path("log")).unwrap().redact(hide))
        .sink(seen.sink().redact(hide));
    let run = start(
        tools.sink(seen.sink().detail(Detail::Titles)).sink(seen.sink().detail(Detail::NoText)),
    );
    call(&run, "think", arguments(json!({ "policy_clause": "\"hunter2\"", "days": 4242 })));
    call(&run, "think", arguments(json!({ "risk": "hunter2" })));

    let events = [seen.events(), read_log(folder.path("log"))].concat();
    assert!(!json!(events).to_string().contains("hunter2"));
    let fields: Vec<Value> =
        events.iter().filter_map(Event::step).map(|step| step.fields().unwrap()).collect();
    let redacted =
        json!({ "policy_clause": "\"***\"", "risk": "very_high", "days": "#", "is_faulty": true });
    assert_eq!(fields, [redacted.clone(), json!({}), json!({}), redacted]);
}

#[test]
fn examples_show_them_and_ours_gives_way() {
    assert!(with_fields().examples().iter().next().is_none());
    let example = Example::new("Hi").think_with("T", "Hm.", check()).answer("No.");
    assert_has(
        prompt(with_fields().few_shot_examples(example.clone())),
        &["policy_clause 4.2, risk very_high"],
    );

    let tools = toolset(with_fields().few_shot_examples(example.clone()).few_shot_as_turns(true));
    let sent = &tools.few_shot_turns(Format::Anthropic).unwrap()[1]["content"][0]["input"];
    assert_eq!((sent.to_string(), tools.warnings()), (arguments(json!({})).to_string(), vec![]));

    let run = tools.start_run();
    run.record_user_message("Hi");
    call(&run, "think", sent);
    run.record_answer("No.");
    let made = Example::from_events(&run.events()).unwrap();
    assert_eq!(serde_json::from_value::<Example>(json!(made)).unwrap(), example);

    let lacking = Example::new("Hi").think("T", "Hm.").answer("No.");
    assert_has(
        &toolset(with_fields().few_shot_examples(lacking)).warnings()[0],
        &["`fields.policy_clause` is missing"],
    );
    assert_has(
        &toolset(options().few_shot_examples(example)).warnings()[0],
        &["not one of its fields"],
    );
    let no_object =
        Example::new("Hi").analyze_with("r", "a", NextAction::Continue, 7).answer("No.");
    assert_has(
        create_reasoning_tools(options().few_shot_examples(no_object)).unwrap_err(),
        &["`fields` must be"],
    );
}

#[test]
fn a_thought_that_the_host_asks_for_is_asked_to_cover_them() {
    let reasoning = create_reasoning_tools(with_fields().think_after(["lookup"])).unwrap();
    let mut chat = talk(
        &Toolset::builder().toolkit(reasoning).tool(order_tool("lookup")).build().unwrap(),
        Format::OpenAiChat,
    );
    play(&mut chat, Format::OpenAiChat, &[orders(&[("lookup", 7)]), text("Clause 4.2 applies.")]);
    assert_has(
        &chat.messages()[2],
        &["- policy_clause: The clause that applies", "- risk (low, very_high)"],
    );
    assert_eq!(json!(chat.run().steps()[0]).get("fields"), None);
}

/// Passes all on to a tool, and says that it is for reasoning.
struct Wrapper(Arc<dyn Tool>);

#[async_trait]
impl Tool for Wrapper {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn description(&self) -> &str {
        self.0.description()
    }

    fn schema(&self) -> Schema {
        self.0.schema()
    }

    async fn call(&self, arguments: &str, context: &CallContext<'_>) -> Reply {
        self.0.call(arguments, context).await
    }

    fn is_reasoning(&self) -> bool {
        true
    }
}

#[test]
fn a_wrapped_think_keeps_its_example_turns_or_warns() {
    let reasoning = create_reasoning_tools(options().few_shot_as_turns(true)).unwrap();
    let kept = Toolset::from(reasoning.map_tools(|tool| Arc::new(Wrapper(tool))).unwrap());
    assert_eq!(
        (kept.few_shot_turns(Format::OpenAiChat).unwrap().len(), kept.warnings()),
        (4, vec![])
    );
    assert_eq!(
        kept.definitions(Format::Mcp).unwrap(),
        toolset(options()).definitions(Format::Mcp).unwrap()
    );

    let rebuilt =
        Toolkit::builder("mine").tool(Wrapper(reasoning.tools()[0].clone())).build().unwrap();
    assert_has(&Toolset::from(rebuilt).warnings()[0], &["example turns", "map_tools"]);
}

#[test]
fn a_reasoning_tool_of_the_users_passes_a_checkpoint() {
    for strict in [false, true] {
        let tools = Toolset::builder()
            .tool(Wrapper(Arc::new(order_tool("ponder"))))
            .tool(order_tool("refund"));
        let run =
            start(tools.guards(Guards::default().checkpoint(["refund"]).strict_checkpoint(strict)));
        for id in [0, 7] {
            call(&run, "ponder", json!({ "id": id }));
            assert_eq!(call(&run, "refund", json!({ "id": 7 })).is_error(), id == 0);
        }
    }
}

#[test]
fn examples_with_no_thought_get_a_warning_while_the_tools_are_on() {
    let options = options().few_shot_examples(Example::new("Hi").answer("Hello."));
    assert_has(&toolset(options.clone()).warnings()[0], &["no example holds a thought"]);
    assert_eq!(
        toolset(options.think(false).analyze(false).prompt_without_tools(true)).warnings(),
        []
    );
}
