mod responses;

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
};

use futures::executor::block_on;
use proptest::test_runner::{Config as PropertyConfig, RngSeed};
use reasoning_toolkit::*;
use serde_json::{Value, json};
use tempfile::TempDir;

pub use self::responses::*;

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub struct Order {
    pub id: u32,
}

/// A tool that knows every order but number 0.
pub fn order_tool(name: &str) -> FunctionTool {
    create_tool(name, "Works on an order.", |order: Order| async move {
        if order.id == 0 { Err("no such order".into()) } else { Ok(format!("order {}", order.id)) }
    })
}

pub fn options() -> ReasoningOptions {
    ReasoningOptions::default()
}

pub fn toolset(options: ReasoningOptions) -> Toolset {
    create_reasoning_tools(options).unwrap().into()
}

pub fn prompt(options: ReasoningOptions) -> String {
    toolset(options).system_prompt("")
}

/// The default reasoning tools, with `lookup` and `refund`.
pub fn agent() -> ToolsetBuilder {
    agent_with(options())
}

pub fn agent_with(options: ReasoningOptions) -> ToolsetBuilder {
    let reasoning = create_reasoning_tools(options).unwrap();
    Toolset::builder().toolkit(reasoning).tool(order_tool("lookup")).tool(order_tool("refund"))
}

pub fn start(builder: ToolsetBuilder) -> Run {
    builder.build().unwrap().start_run()
}

pub fn call(run: &Run, name: &str, arguments: impl ToString) -> Reply {
    block_on(run.call(name, &arguments.to_string()))
}

pub fn think(run: &Run, thought: impl ToString) -> Reply {
    call(run, "think", json!({ "title": "Plan", "thought": thought.to_string() }))
}

/// What was said and done, without the tokens that it took.
pub fn without_usage(events: &[Event]) -> Vec<&Event> {
    events.iter().filter(|event| !matches!(event.kind(), EventKind::Usage(_))).collect()
}

/// Each request's input and output tokens.
pub fn tokens(events: &[Event]) -> Vec<(u64, u64)> {
    let tokens = |event: &Event| match event.kind() {
        EventKind::Usage(usage) => Some((usage.input_tokens(), usage.output_tokens())),
        _ => None,
    };
    events.iter().filter_map(tokens).collect()
}

/// The `kind` in the log format of each event but `usage`.
pub fn kinds(events: &[Event]) -> Vec<String> {
    without_usage(events)
        .iter()
        .map(|event| json!(event)["kind"].as_str().unwrap().to_owned())
        .collect()
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
pub fn assert_has(text: impl ToString, words: &[&str]) {
    let text = text.to_string();
    for word in words {
        assert!(text.contains(word), "{word:?} is not in {text:?}");
    }
}

#[derive(Clone, Default)]
pub struct Collector(Arc<Mutex<Vec<Event>>>);

impl Collector {
    pub fn sink(&self) -> impl Sink {
        let events = self.0.clone();
        move |event: &Event| events.lock().unwrap().push(event.clone())
    }

    pub fn events(&self) -> Vec<Event> {
        self.0.lock().unwrap().clone()
    }
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }
}

/// `text` in the ways that editors and shells really save it.
pub fn as_people_save(text: &str) -> Vec<Vec<u8>> {
    let windows = text.replace('\n', "\r\n");
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    vec![
        format!("\u{feff}{text}").into(),
        format!("\n \n{text}\n\n").into(),
        text.trim_end().into(),
        text.replace('\n', "\r").into(),
        utf16(&format!("\u{feff}{windows}"), u16::to_le_bytes),
        utf16(&format!("\u{feff}{windows}"), u16::to_be_bytes),
        utf16(&windows, u16::to_le_bytes),
        windows.into(),
    ]
}

/// The same for JSON Lines, which also turn up spaced out, indented, or as an array.
pub fn as_people_save_records(lines: &str) -> Vec<Vec<u8>> {
    let records = json_lines(lines);
    let indented: String = records.iter().map(|record| format!("{record:#}\n")).collect();
    let shapes = [
        lines.replace('\n', "\n\n"),
        json!(records).to_string(),
        format!("{:#}", json!(records)),
        indented,
    ];
    shapes.iter().flat_map(|shape| as_people_save(shape)).collect()
}

pub fn read_log(path: impl AsRef<std::path::Path>) -> Vec<Event> {
    LogReader::open(path).unwrap().map(Result::unwrap).collect()
}

pub struct Tenant(pub String);

/// A tool that names its run's tenant, after it has let other tasks run.
pub fn tenant_tool() -> FunctionTool {
    create_tool_with_context("tenant", "Names the tenant.", |_: serde_json::Map<_, _>, context| {
        let tenant = context.state::<Tenant>();
        async move {
            tokio::task::yield_now().await;
            Ok(tenant.ok_or("there is no tenant")?.0.clone())
        }
    })
}

pub fn seeded(cases: u32) -> PropertyConfig {
    let rng_seed = RngSeed::Fixed(7);
    PropertyConfig { cases, rng_seed, failure_persistence: None, ..PropertyConfig::default() }
}

/// No reasoning tool, and a thought after each `lookup`.
pub fn thinks_after_lookup(guards: Guards) -> Toolset {
    let options = options()
        .think(false)
        .analyze(false)
        .think_after(["lookup"])
        .rules(["No refund after 30 days."]);
    let tools = Toolset::builder().toolkit(create_reasoning_tools(options).unwrap());
    tools.tool(order_tool("lookup")).tool(order_tool("refund")).guards(guards).build().unwrap()
}
