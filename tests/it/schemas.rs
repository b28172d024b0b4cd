//! Arguments against their tool's schema, and schemas that a provider would refuse.

use reasoning_toolkit::*;
use serde_json::{Value, json};

use crate::{formats::schemas, guided::schema_in, support::*};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Payment {
    #[schemars(range(max = 100))]
    euros: u32,
    reference: Option<u128>,
}

fn pay() -> FunctionTool {
    create_tool("pay", "Pays.", |payment: Payment| async move {
        Ok(format!("{} for {:?}", payment.euros, payment.reference))
    })
}

fn echo(schema: Value) -> ToolsetBuilder {
    let tool = create_dynamic_tool("echo", "Echoes.", schema, |arguments| async { Ok(arguments) });
    Toolset::builder().tool(tool)
}

fn with_field(field: &Value) -> Value {
    json!({ "type": "object", "properties": { "x": field }, "required": ["x"] })
}

fn send(field: &Value, value: &Value) -> Reply {
    call(&start(echo(with_field(field))), "echo", json!({ "x": value }))
}

fn a_or_b() -> Value {
    json!({
        "type": "object",
        "properties": { "a": { "type": "string" }, "b": { "type": "string" } },
        "anyOf": [{ "required": ["a"] }, { "required": ["b"] }],
    })
}

/// The parameters of the tool `echo` in a guided step.
fn in_step(schema: Value, format: Format) -> Value {
    let tools = echo(schema).toolkit(create_reasoning_tools(options().guided(true)).unwrap());
    let request = talk(&tools.build().unwrap(), format).request().unwrap();
    schema_in(&request)["properties"]["step"]["anyOf"][1]["properties"]["parameters"].take()
}

#[test]
fn a_typed_tool_is_held_to_its_bounds() {
    let run = start(Toolset::builder().tool(pay()));
    assert_has(call(&run, "pay", r#"{"euros": 5000}"#).content(), &["euros", "At most 100"]);
    assert_eq!(call(&run, "pay", r#"{"euros": 100}"#).content(), "100 for None");
}

#[test]
fn a_host_tool_is_held_to_its_bounds() {
    let tools = Toolset::builder().host_tool::<Payment>("pay", "Pays.").build().unwrap();
    for (euros, waiting) in [(5000, 0), (100, 1)] {
        let mut chat = talk(&tools, Format::Anthropic);
        let line = Line("", vec![("pay", json!({ "euros": euros }))]);
        take(&mut chat, Format::Anthropic, &line).unwrap();
        assert_eq!(chat.waiting_calls().len(), waiting);
    }
    // This host runs the call with the text that it has, so that must fit as it is.
    let refusal = tools.start_run().check_tool_call(Call::new("pay", r#"{"euros": "2"}"#));
    assert_has(refusal.unwrap_err().content(), &["Bad arguments", "euros"]);
}

#[test]
fn each_keyword_takes_what_fits_and_refuses_the_rest() {
    let (text, number) = (json!({ "type": "string" }), json!({ "type": "number" }));
    let needs = |name: &str| json!({ "required": [name] });
    // A schema, a value that fits, and one that does not.
    let cases = json!([
        [{ "prefixItems": [text], "items": number }, ["a", 1], [1, 1]],
        [{ "items": [text], "additionalItems": false }, ["a"], ["a", "b"]],
        [{ "items": [text, number] }, ["a", 1, null], [1, 1]],
        [{ "enum": [1, 2] }, 1.0, 1.5],
        [{ "const": { "a": [1] } }, { "a": [1.0] }, { "a": [2] }],
        [{ "minimum": 0, "exclusiveMinimum": true }, 1, 0],
        [{ "maximum": 9, "exclusiveMaximum": false }, 9, 10],
        [{ "maximum": 9007199254740992_u64 }, 9007199254740992_u64, 9007199254740993_u64],
        [{ "multipleOf": 0.01 }, 19.99, 19.995],
        [{ "multipleOf": 2 }, 4, 9007199254740993_u64],
        [{ "pattern": "^[A-Z]\\d+$" }, "A17", "17"],
        [{ "pattern": "^(?!\\.)\\p{L}" }, "Größe", ".a"],
        [{ "uniqueItems": true }, [1, "1"], [1, 1.0]],
        [{ "contains": text, "maxContains": 1 }, [1, "a"], ["a", "b"]],
        [{ "contains": text }, [1, "a"], [1]],
        [{ "prefixItems": [text], "unevaluatedItems": false }, ["a"], ["a", 1]],
        [{ "minProperties": 1 }, { "a": 1 }, {}],
        [{ "propertyNames": { "maxLength": 1 } }, { "a": 1 }, { "ab": 1 }],
        [{ "patternProperties": { "^n": number } }, { "n1": 1 }, { "n1": [] }],
        [{ "patternProperties": { "^n": number }, "additionalProperties": false }, { "n": 1 }, { "m": 1 }],
        [{ "properties": { "a": false } }, { "b": 1 }, { "a": 1 }],
        [{ "allOf": [{ "properties": { "a": number } }], "unevaluatedProperties": false }, { "a": 1 }, { "b": 1 }],
        [{ "dependentRequired": { "a": ["b"] } }, { "b": 1 }, { "a": 1 }],
        [{ "dependencies": { "a": needs("b") } }, { "a": 1, "b": 1 }, { "a": 1 }],
        [{ "dependentSchemas": { "a": needs("b") } }, { "b": 1 }, { "a": 1 }],
        [{ "oneOf": [needs("a"), needs("b")] }, { "a": 1, "b": null }, { "a": 1, "b": 1 }],
        [{ "anyOf": [needs("a"), needs("b")] }, { "b": 1 }, { "a": null }],
        [{ "anyOf": [text], "oneOf": [{ "minLength": 2 }] }, "ab", "a"],
        [{ "not": text }, 1, "a"],
        [{ "if": needs("a"), "then": needs("b"), "else": needs("c") }, { "c": 1 }, { "a": 1, "c": 1 }],
        [{ "type": "array", "items": { "$ref": "#/properties/x" } }, [[[[]]]], [[[[1]]]]],
    ]);
    let is_misjudged =
        |case: &&Value| send(&case[0], &case[1]).is_error() || !send(&case[0], &case[2]).is_error();
    let misjudged = cases.as_array().unwrap().iter().filter(is_misjudged);
    assert_eq!(misjudged.map(|case| case[0].to_string()).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_schema_that_holds_itself_is_checked_to_the_end() {
    let own = json!({ "$ref": "#/properties/x" });
    let list = |most| json!({ "type": "array", "items": own, "maxItems": most });
    let deep = (0..50).fold(json!("leaf"), |inner, _| json!([inner]));
    assert!(send(&json!({ "anyOf": [list(1), list(2)] }), &deep).is_error());
    assert!(!send(&json!({ "allOf": [own, own] }), &json!(1)).is_error());
}

#[test]
fn the_one_reading_that_loses_nothing_is_taken_with_a_note() {
    let (whole, unit) = (json!({ "type": "integer" }), json!({ "enum": ["kg", "lb"] }));
    let cases = json!([
        [whole, "2", 2, "value_converted"],
        [whole, 2.0, 2, "value_converted"],
        [{ "type": ["number", "null"] }, "-2.50", -2.5, "value_converted"],
        [{ "type": "boolean" }, "false", false, "value_converted"],
        [{ "type": "object" }, "{\"a\": 1}", { "a": 1 }, "value_converted"],
        [{ "items": { "properties": { "n": whole } } }, [{ "n": 1 }, { "n": "2" }], [{ "n": 1 }, { "n": 2 }], "value_converted"],
        [unit, "KG", "kg", "value_spelling"],
        [{ "anyOf": [unit, { "type": "null" }] }, "Lb", "lb", "value_spelling"],
    ]);
    for case in cases.as_array().unwrap() {
        let reply = send(&case[0], &case[1]);
        assert_eq!(reply.content(), json!({ "x": case[2] }).to_string());
        assert_eq!(
            json!(reply.notes().iter().map(Note::kind).collect::<Vec<_>>()),
            json!([case[3]])
        );
    }
    let untouched = send(&json!({ "type": ["integer", "string"] }), &json!("2"));
    assert_eq!((untouched.content(), untouched.notes()), (r#"{"x":"2"}"#, &[][..]));
}

#[test]
fn a_reading_that_guesses_or_loses_is_refused() {
    let whole = json!({ "type": "integer", "maximum": 100 });
    for text in ["two", "2.5", "007", "", "2 kg", "101", "2.0000000000000000001"] {
        assert!(send(&whole, &json!(text)).is_error(), "{text}");
    }
    assert!(send(&json!({ "type": "number" }), &json!("12345678901234567890123")).is_error());
    assert!(send(&json!({ "enum": ["mW", "MW"] }), &json!("mw")).is_error());
    let either = json!({ "anyOf": [{ "enum": ["mW"] }, { "enum": ["MW"] }] });
    assert!(send(&either, &json!("mw")).is_error());
}

#[test]
fn mending_one_value_leaves_the_others_as_they_were_written() {
    let run = start(Toolset::builder().tool(pay()));
    let reply = call(&run, "pay", r#"{"reference": 123456789012345678901234567, "euros": "2"}"#);
    assert_eq!(reply.content(), "2 for Some(123456789012345678901234567)");
    assert_has(json!(run.events()), &["value_converted"]);
}

#[test]
fn a_look_up_admits_only_its_own_id_however_that_is_written() {
    let run = start(agent().guards(Guards::default().require("refund", ["lookup"])));
    call(&run, "lookup", r#"{"id": 7}"#);
    assert!(call(&run, "refund", r#"{"id": "8"}"#).is_error());
    assert_eq!(call(&run, "refund", r#"{"id": "7"}"#).content(), "order 7");
}

#[test]
fn alternatives_at_the_top_are_told_in_words_and_checked_here() {
    let tools = echo(a_or_b()).build().unwrap();
    for &format in Format::ALL.iter().filter(|&&format| format != Format::Mcp) {
        let step = (format != Format::DeepSeek).then(|| in_step(a_or_b(), format));
        for schema in schemas(&tools, format).into_iter().chain(step) {
            assert!(schema.get("anyOf").is_none(), "{format}");
            assert_has(&schema["description"], &["anyOf", "required"]);
            assert_eq!(schema["properties"], a_or_b()["properties"]);
        }
    }
    assert_eq!(schemas(&tools, Format::Mcp), [a_or_b()]);
    assert!(call(&tools.start_run(), "echo", "{}").is_error());
    assert!(!call(&tools.start_run(), "echo", r#"{"b": "x"}"#).is_error());
}

#[test]
fn the_fields_of_alternatives_at_the_top_are_offered() {
    let branch = |kind: &str, field: &str| json!({ "properties": { "kind": { "const": kind }, field: { "type": "string" } }, "required": ["kind", field] });
    let schema =
        json!({ "type": "object", "oneOf": [branch("card", "pan"), branch("bank", "iban")] });
    let offered = schemas(&echo(schema).build().unwrap(), Format::Anthropic).remove(0);
    let names: Vec<_> = offered["properties"].as_object().unwrap().keys().collect();
    assert_eq!(names, ["kind", "pan", "iban"]);
    assert_eq!(offered["required"], json!(["kind"]));
    assert_has(&offered["properties"]["kind"], &["card", "bank"]);
}

#[test]
fn gemini_gets_json_schema_for_the_one_tool_that_needs_it() {
    for field in [json!({ "type": "object" }), json!({ "type": "object", "properties": {} })] {
        let tools = echo(with_field(&field)).tool(pay()).build().unwrap();
        let listed = tools.definitions(Format::Gemini).unwrap()[0]["functionDeclarations"].take();
        assert_eq!(listed[0]["parametersJsonSchema"], with_field(&field));
        assert!(listed[0].get("parameters").is_none() && listed[1]["parameters"].is_object());
    }
}

#[test]
fn a_step_states_in_words_what_can_break_a_grammar() {
    let field = json!({ "type": "string", "pattern": "\\S", "maxLength": 5000, "minLength": 1 });
    let sent = in_step(with_field(&field), Format::OpenAiChat)["properties"]["x"].take();
    assert_eq!(sent.as_object().unwrap().len(), 3, "{sent}");
    assert_eq!(sent["minLength"], 1);
    assert_has(&sent["description"], &["pattern", "5000"]);
}

#[test]
fn a_step_takes_maps_and_recursion_in_every_format() {
    let tree = json!({ "type": "array", "items": { "$ref": "#/properties/x" } });
    for field in [json!({ "type": "object" }), tree] {
        for format in [Format::OpenAiChat, Format::OpenAiChatStrict, Format::Gemini] {
            let sent = in_step(with_field(&field), format);
            assert_eq!(sent["properties"]["x"]["type"], field["type"]);
            assert!(!sent.to_string().contains("$ref"));
        }
        let sent = in_step(with_field(&field), Format::Anthropic)["properties"]["x"].take();
        assert_eq!(sent["type"], "string");
        assert_has(&sent["description"], &["JSON"]);
    }
}

#[test]
fn the_guards_see_the_mended_value() {
    let run = start(echo(with_field(&json!({ "enum": ["EUR"] }))));
    let calls = [r#"{"x": "EUR"}"#, r#"{"x": "eur"}"#].map(|text| Call::new("echo", text));
    let replies = futures::executor::block_on(run.call_all(calls));
    assert_eq!(replies.iter().map(Reply::is_error).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn a_waiting_call_has_the_mended_value() {
    let tools = Toolset::builder().host_tool::<Payment>("pay", "Pays.").build().unwrap();
    let mut chat = talk(&tools, Format::Anthropic);
    take(&mut chat, Format::Anthropic, &Line("", vec![("pay", json!({ "euros": "2" }))])).unwrap();
    assert_eq!(chat.waiting_calls()[0].arguments(), r#"{"euros":2}"#);
    assert_has(json!(chat.run().events()), &["value_converted"]);
}
