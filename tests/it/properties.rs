use proptest::{prelude::*, sample::select};
use reasoning_toolkit::{
    Format, LogReader, ThinkToolOptions, Toolset, create_reasoning_tools, create_think_tool,
};
use serde_json::{Map, Value, json};

use crate::support::*;

/// Random text made of `pieces`, which reaches far more branches than random characters do.
fn soup(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    let piece = prop_oneof![9 => select(pieces).prop_map(str::to_owned), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

const JSON: &[&str] = &[
    "{",
    "}",
    "[",
    "]",
    "\"",
    "\\",
    ":",
    ",",
    "\n",
    "```",
    "\\ud83d",
    "漢",
    "%",
    "1e999",
    "0,5",
    "null",
    " ",
    "\0",
    "{\"thought\":",
    "\"title\":",
    "\"confidence\":",
    "\"next_action\":",
    "\"final\"",
    "\"a b\"",
    "{\"messages\":[",
];
const HANDLEBARS: &[&str] = &[
    "{{",
    "}}",
    "{{#if think}}",
    "{{/if}}",
    "{{else}}",
    "{{#each rules}}",
    "{{/each}}",
    "{{this}}",
    "{{../",
    "@root",
    "(",
    ")",
    "~",
    "\\",
    "{{!",
    "é",
    "\n",
    "\"",
    "{{lookup rules ",
    "1",
    " ",
    "[",
    "]",
    "{{{{raw}}}}",
    "{{{{/raw}}}}",
];

/// Values that are valid under one of the reasoning tools' schemas, with text that is not blank.
fn valid_under(schema: &Value) -> BoxedStrategy<Value> {
    if let Some(properties) = schema["properties"].as_object() {
        let fields = properties.iter().map(|(name, property)| {
            let is_required = schema["required"].as_array().unwrap().contains(&json!(name));
            let entry = (Just(name.clone()), valid_under(property));
            if is_required { entry.prop_map(Some).boxed() } else { prop::option::of(entry).boxed() }
        });
        let extra = (select(&["Thought", "arguments", "nextAction", "x"][..]), soup(JSON));
        let is_open = schema["additionalProperties"] != false;
        return (fields.collect::<Vec<_>>(), prop::option::of(extra))
            .prop_map(move |(fields, extra)| {
                let extra =
                    extra.filter(|_| is_open).map(|(key, text)| (key.to_owned(), json!(text)));
                fields.into_iter().flatten().chain(extra).collect::<Map<_, _>>().into()
            })
            .boxed();
    }
    let kinds = schema["type"].to_string();
    let value = if let Some(choices) = schema["enum"].as_array() {
        select(choices.clone()).boxed()
    } else if kinds.contains("number") {
        let bound = |key: &str, otherwise| schema[key].as_f64().unwrap_or(otherwise);
        (bound("minimum", -200.0)..=bound("maximum", 200.0)).prop_map(Value::from).boxed()
    } else {
        soup(JSON)
            .prop_filter("blank", |text| !text.trim().is_empty())
            .prop_map(Value::from)
            .boxed()
    };
    if kinds.contains("null") || schema["nullable"] == true {
        prop_oneof![value, Just(Value::Null)].boxed()
    } else {
        value
    }
}

#[test]
fn whatever_is_valid_under_an_advertised_schema_is_accepted() {
    let plain = create_think_tool(ThinkToolOptions::planning()).unwrap();
    let tools = Toolset::builder()
        .toolkit(create_reasoning_tools(options()).unwrap())
        .tool(plain)
        .build()
        .unwrap();
    for &format in Format::ALL {
        for (tool, schema) in tools.tools().iter().zip(crate::formats::schemas(&tools, format)) {
            proptest!(seeded(48), |(arguments in valid_under(&schema))| {
                let reply = call(&tools.start_run(), tool.name(), &arguments);
                prop_assert!(!reply.is_error(), "{format}: {reply:?}");
                let step = json!(reply.step());
                for text in ["thought", "result", "analysis"] {
                    prop_assert_eq!(&step[text], &arguments[text]);
                }
            });
        }
    }
}

#[test]
fn any_arguments_give_a_step_or_a_short_refusal() {
    let tools = agent().build().unwrap();
    proptest!(seeded(4000), |(name in select(&["think", "analyze", "lookup"][..]), arguments in soup(JSON))| {
        let reply = call(&tools.start_run(), name, arguments);
        // A panic would be caught, and come back as a crash.
        prop_assert!(!reply.content().contains("crashed"));
        prop_assert!(reply.content().chars().count() < 300);
        prop_assert_ne!(reply.is_error(), reply.step().is_some());
    });
}

#[test]
fn any_bytes_in_a_file_give_records_or_errors_that_name_it() {
    let tools = toolset(options());
    let bytes = prop_oneof![
        soup(JSON).prop_map(String::into_bytes),
        prop::collection::vec(any::<u8>(), 0..32)
    ];
    proptest!(seeded(500), |(bytes in bytes)| {
        let log = LogReader::new("file", &bytes[..]).and_then(|events| events.collect::<Result<Vec<_>, _>>());
        let import = tools.import("file", &bytes[..]).and_then(|runs| runs.collect::<Result<Vec<_>, _>>());
        for error in [log.err(), import.err()].into_iter().flatten() {
            prop_assert_eq!(error.file(), Some("file"));
        }
    });
}

#[test]
fn any_template_renders_or_gives_an_error_that_names_it() {
    proptest!(seeded(2000), |(template in soup(HANDLEBARS))| {
        if let Err(error) = create_reasoning_tools(options().rules(["a"]).add_few_shot(false).instructions_template(template)) {
            prop_assert_eq!(error.file(), Some("instructions_template"));
        }
    });
}

#[test]
fn a_text_that_is_read_is_never_shortened() {
    const UNESCAPED: &[&str] = &[
        "\"", "\"}", "'", "'}", "}", "{", "{}", "]", ",", ", a: ", ":", " ", "\n", "Word", "word.",
        "\\p", "<|x|>", "```",
    ];
    let forms = [("{\"thought\":\"", "\"}"), ("{'thought': '", "'}"), ("{thought: \"", "\",}")];
    let endings = ["", " Next.", "<|call|>", "\n```", "}"];
    let (tools, read) = (toolset(options()), std::cell::Cell::new(0));
    proptest!(seeded(6000), |(text in soup(UNESCAPED), form in select(forms.to_vec()), ending in select(endings.to_vec()))| {
        let arguments = [form.0, "So ", &text, form.1, ending].concat();
        let reply = call(&tools.start_run(), "think", &arguments);
        // Text that spells out a further field is that field, as it would be in valid JSON.
        let spells_a_field = reply.notes().iter().any(|note| note.kind() == "unknown_field");
        if let Some(step) = reply.step().filter(|_| !spells_a_field && !text.replace("\\p", "").contains('\\')) {
            read.set(read.get() + 1);
            prop_assert_eq!(step.text(), format!("So {text}"), "{}", arguments);
        }
    });
    assert!(read.get() > 500, "{read:?}");
}
