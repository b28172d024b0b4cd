#![allow(dead_code, reason = "these types exist for their schemas")]

use std::collections::HashMap;

use reasoning_toolkit::{
    schemars::{JsonSchema, Schema},
    *,
};
use serde_json::{Value, json};

use crate::support::*;

const RESTRICTED: [Format; 4] = [
    Format::OpenAiChatStrict,
    Format::OpenAiResponsesStrict,
    Format::AnthropicStrict,
    Format::Gemini,
];

/// Each tool's schema, out of its envelope.
pub fn schemas(tools: &Toolset, format: Format) -> Vec<Value> {
    let listed = tools.definitions(format).unwrap();
    let listed = listed[0]["functionDeclarations"].as_array().unwrap_or(&listed);
    let places = [
        "/function/parameters",
        "/parameters",
        "/parametersJsonSchema",
        "/input_schema",
        "/toolSpec/inputSchema/json",
        "/inputSchema",
    ];
    listed
        .iter()
        .map(|tool| {
            places.iter().find_map(|place| tool.pointer(place)).cloned().unwrap_or_default()
        })
        .collect()
}

/// Whether the first tool goes in the format's own subset of JSON Schema.
fn is_restricted(tools: &Toolset, format: Format) -> bool {
    let first = tools.definitions(format).unwrap().remove(0);
    first["strict"] == true
        || first["function"]["strict"] == true
        || first["functionDeclarations"][0]["parameters"].is_object()
}

struct WithSchema(String, Schema);

#[async_trait]
impl Tool for WithSchema {
    fn name(&self) -> &str {
        &self.0
    }
    fn description(&self) -> &str {
        "Has a schema."
    }
    fn schema(&self) -> Schema {
        self.1.clone()
    }
    async fn call(&self, arguments: &str, _: &CallContext<'_>) -> Reply {
        Reply::ok(arguments)
    }
}

fn with_schema(schema: Value) -> Toolset {
    Toolset::builder().tool(WithSchema("mine".into(), schema.try_into().unwrap())).build().unwrap()
}

/// A tool whose one argument, `field`, is a `T`.
fn taking<T: JsonSchema>() -> Toolset {
    #[derive(JsonSchema)]
    struct Arguments<T> {
        field: T,
    }
    with_schema(schemars::schema_for!(Arguments<T>).into())
}

fn field<T: JsonSchema>(format: Format) -> Value {
    schemas(&taking::<T>(), format)[0]["properties"]["field"].take()
}

#[derive(JsonSchema)]
enum Größe {
    /// Fits a pocket
    Small,
    Large,
}

#[derive(JsonSchema)]
struct Tree {
    children: Vec<Tree>,
}

#[test]
fn the_reasoning_tools_in_every_format() {
    for &format in Format::ALL {
        let tools = toolset(
            options()
                .few_shot_as_turns(true)
                .few_shot_examples(Example::new("Hi").think("T", "Hm.").answer("Ho")),
        );
        let all =
            [tools.definitions(format).unwrap(), tools.few_shot_turns(format).unwrap_or_default()]
                .concat();
        insta::assert_snapshot!(
            format.name(),
            all.iter().map(|item| format!("{item}\n")).collect::<String>()
        );
        assert_eq!(format.name().parse::<Format>().unwrap(), format);
    }
}

#[test]
fn a_model_reasons_before_it_decides_also_inside_json_macros() {
    for &format in Format::ALL {
        let request = json!({ "tools": schemas(&toolset(options()), format) });
        let order = |tool: usize| {
            request["tools"][tool]["properties"].as_object().unwrap().keys().collect::<Vec<_>>()
        };
        assert_eq!(order(0), ["title", "thought", "action", "confidence"]);
        assert_eq!(order(1), ["title", "result", "analysis", "next_action", "confidence"]);
    }
}

#[test]
fn documented_enums_are_inlined_flat_and_keep_their_docs() {
    for &format in Format::ALL {
        let expected = json!({ "type": "string", "enum": ["Large", "Small"], "description": "Small: Fits a pocket" });
        assert_eq!(field::<Größe>(format), expected, "{format}");
    }
    assert_eq!(
        field::<Option<Größe>>(Format::OpenAiChatStrict)["anyOf"][1],
        json!({ "type": "null" })
    );
    let gemini = field::<Option<Größe>>(Format::Gemini);
    assert_eq!((&gemini["type"], &gemini["nullable"]), (&json!("string"), &json!(true)));
}

#[test]
fn a_range_that_has_to_go_is_stated_in_words() {
    assert_eq!(
        field::<u8>(Format::OpenAiChatStrict),
        json!({ "type": "integer", "minimum": 0, "maximum": 255 })
    );
    assert_eq!(
        field::<u8>(Format::AnthropicStrict),
        json!({ "type": "integer", "description": "At least 0.\nAt most 255." })
    );
}

#[test]
fn tagged_enums_become_any_of_with_each_branch_closed() {
    #[derive(JsonSchema)]
    #[serde(tag = "kind")]
    enum Internal {
        Whole(Order),
        Part { share: f64 },
    }
    #[derive(JsonSchema)]
    enum External {
        None,
        Whole(Order),
        Part { share: f64 },
    }
    let internal = field::<Internal>(Format::OpenAiChatStrict);
    assert_eq!(
        internal["anyOf"][0]["properties"]["kind"],
        json!({ "type": "string", "enum": ["Whole"] })
    );
    assert_eq!(internal["anyOf"][0]["required"], json!(["kind", "id"]));
    assert_eq!(internal["anyOf"][1]["additionalProperties"], false);
    assert_eq!(field::<External>(Format::AnthropicStrict)["anyOf"].as_array().unwrap().len(), 3);
}

#[test]
fn fields_named_like_keywords_survive() {
    let text = json!({ "type": "string" });
    let properties =
        json!({ "title": text, "format": text, "$ref": text, "default": text, "minimum": text });
    let required: Vec<_> = properties.as_object().unwrap().keys().collect();
    let tools =
        with_schema(json!({ "type": "object", "properties": properties, "required": required }));
    for &format in Format::ALL {
        assert_eq!(schemas(&tools, format)[0]["properties"], properties, "{format}");
    }
}

#[test]
fn what_a_subset_cannot_express_goes_as_plain_json_schema() {
    let overlapping = json!({ "oneOf": [{ "type": "integer" }, { "type": "number" }] });
    let cases = [
        taking::<HashMap<String, u8>>(),
        taking::<Vec<Value>>(),
        taking::<(u8, String)>(),
        with_schema(
            json!({ "type": "object", "properties": { "field": overlapping }, "required": ["field"] }),
        ),
    ];
    for format in RESTRICTED {
        assert!(is_restricted(&taking::<u8>(), format));
        for tools in &cases {
            assert!(!is_restricted(tools, format));
            assert_eq!(schemas(tools, format), schemas(tools, Format::OpenAiChat));
        }
    }
}

#[test]
fn openai_strict_never_offers_a_null_that_the_tool_would_refuse() {
    let optional =
        |field| with_schema(json!({ "type": "object", "properties": { "field": field } }));
    assert!(!is_restricted(&optional(json!({ "type": "string" })), Format::OpenAiChatStrict));

    let schema =
        &schemas(&optional(json!({ "type": "integer", "default": 5 })), Format::OpenAiChatStrict)
            [0];
    assert_eq!(
        schema["properties"]["field"],
        json!({ "type": "integer", "description": "Default: 5." })
    );
    assert_eq!(schema["required"], json!(["field"]));
}

#[test]
fn recursion_keeps_its_references_where_the_provider_allows_them() {
    for format in [Format::OpenAiChat, Format::OpenAiChatStrict, Format::Mcp] {
        let schema = &schemas(&taking::<Tree>(), format)[0];
        assert_eq!(
            schema["$defs"]["Type1"]["properties"]["children"]["items"],
            json!({ "$ref": "#/$defs/Type1" })
        );
    }
    for format in [Format::AnthropicStrict, Format::Gemini] {
        assert!(!is_restricted(&taking::<Tree>(), format));
    }
}

#[test]
fn broken_and_exploding_references_are_errors() {
    let refer = |level: usize| json!({ "$ref": format!("#/$defs/{level}") });
    let doubling = |level: usize| {
        (level.to_string(), json!({ "anyOf": [refer(level + 1), refer(level + 1)] }))
    };
    let mut schema = json!({ "type": "object", "properties": { "field": refer(0) } });
    assert_has(
        with_schema(schema.clone()).definitions(Format::Mcp).unwrap_err(),
        &["not in the schema"],
    );
    schema["$defs"] =
        (0..40).map(doubling).chain([("40".into(), json!({ "type": "string" }))]).collect();
    assert_has(with_schema(schema).definitions(Format::Mcp).unwrap_err(), &["too large"]);
}

#[test]
fn anthropic_strict_counts_across_the_request() {
    let many = |count, schema: Value| {
        let tool = |number| WithSchema(format!("t{number}"), schema.clone().try_into().unwrap());
        let tools = (0..count).map(tool).fold(Toolset::builder(), ToolsetBuilder::tool);
        let listed = tools.build().unwrap().definitions(Format::AnthropicStrict).unwrap();
        (listed.len(), listed.iter().filter(|tool| tool["strict"] == true).count())
    };
    assert_eq!(many(21, json!({ "type": "object" })), (21, 20));
    let union = json!({ "type": "object", "properties": { "a": { "type": ["string", "null"] } } });
    assert_eq!(many(17, union), (17, 16));
}

#[test]
fn roles_take_turns_where_the_provider_insists() {
    let steps =
        json!([{ "kind": "answer", "text": "One moment." }, { "kind": "think", "thought": "Hm." }]);
    let example: Example =
        serde_json::from_value(json!({ "user": "Hi", "steps": steps, "answer": "Ho" })).unwrap();
    let tools = toolset(options().few_shot_as_turns(true).few_shot_examples(example));
    for format in [Format::Gemini, Format::Bedrock] {
        let turns = tools.few_shot_turns(format).unwrap();
        assert_eq!(
            turns.iter().map(|turn| turn["role"] == "user").collect::<Vec<_>>(),
            [true, false, true, false]
        );
        assert_has(&turns[1], &["One moment.", "Hm."]);
    }
}

#[test]
fn types_that_contain_each_other_stay_references() {
    let fields: serde_json::Map<_, _> = (0..6)
        .map(|kind| (format!("f{kind}"), json!({ "$ref": format!("#/$defs/{kind}") })))
        .collect();
    let object = json!({ "type": "object", "properties": fields });
    let mut schema = object.clone();
    schema["$defs"] = (0..6).map(|kind| (kind.to_string(), object.clone())).collect();
    let written = schemas(&with_schema(schema), Format::OpenAiChat).remove(0);
    assert_eq!(written["$defs"].as_object().unwrap().len(), 6);
    assert!(written.to_string().len() < 4000, "{written}");
}

#[test]
fn an_enum_of_ten_thousand_documented_variants_is_flattened() {
    let variant =
        |number| json!({ "type": "string", "const": format!("v{number}"), "description": "Doc" });
    let field = json!({ "oneOf": (0..10_000).map(variant).collect::<Value>() });
    let tools = with_schema(json!({ "type": "object", "properties": { "field": field } }));
    let field = schemas(&tools, Format::OpenAiChat).remove(0)["properties"]["field"].take();
    assert_eq!(field["enum"].as_array().unwrap().len(), 10_000);
    assert_has(&field["description"], &["v9998: Doc\\nv9999: Doc"]);
}

#[test]
fn anthropic_strict_has_no_list_of_types_beside_an_enum() {
    let (text, nothing) = (json!({ "type": "string", "enum": ["a"] }), json!({ "type": "null" }));
    let cases = [
        (json!(["string", "null"]), json!(["a", null]), json!({ "anyOf": [text, nothing] })),
        (json!(["string", "null"]), json!(["a"]), text.clone()),
        (
            json!(["string", "integer"]),
            json!([1, "a", 1.5]),
            json!({ "anyOf": [text, { "type": "integer", "enum": [1] }] }),
        ),
    ];
    for (kinds, values, expected) in cases {
        let list = json!({ "type": "array", "items": { "type": kinds, "enum": values } });
        let tools = with_schema(json!({ "type": "object", "properties": { "list": list } }));
        let schema = &schemas(&tools, Format::AnthropicStrict)[0];
        assert_eq!(schema["properties"]["list"]["items"], expected);
    }
}

#[test]
fn a_tool_that_implements_the_trait_is_held_to_its_schema() {
    let run = taking::<u8>().start_run();
    assert!(call(&run, "mine", r#"{"field": 256}"#).is_error());
    assert_eq!(call(&run, "mine", r#"{"field": "2"}"#).content(), r#"{"field": 2}"#);
}
