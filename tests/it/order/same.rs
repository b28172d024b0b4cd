//! Which look-up counts for which call.

use reasoning_toolkit::*;
use serde_json::{Value, json};

use crate::support::*;

/// The names of a tool's arguments, with `?` after an optional one. `None` if the host only names it.
type Takes = Option<&'static [&'static str]>;

fn shop(get_order: Takes, refund: Takes, rule: impl Into<Requirement>) -> ToolsetBuilder {
    let add = |tools: ToolsetBuilder, (name, takes): (&str, Takes)| {
        let Some(takes) = takes else { return tools.host_tools([name]) };
        let properties: Value = takes
            .iter()
            .map(|name| (name.trim_end_matches('?'), json!({ "type": "string" })))
            .collect();
        let required: Vec<_> = takes.iter().filter(|name| !name.ends_with('?')).collect();
        let schema = json!({ "type": "object", "properties": properties, "required": required });
        tools.tool(with_schema(name, schema))
    };
    let tools = Toolset::builder().guards(Guards::off().require("refund", [rule]));
    [("get_order", get_order), ("refund", refund)].into_iter().fold(tools, add)
}

fn with_schema(name: &str, schema: Value) -> impl Tool {
    create_dynamic_tool(name, "Works.", schema, |_: Value| async { Ok("done") })
}

fn look_up(run: &Run, arguments: &Value) {
    run.finish_tool_call(Call::new("get_order", &arguments.to_string()), Reply::ok("found"), None);
}

fn refusal(run: &Run, arguments: &Value) -> Option<Reply> {
    run.check_tool_call(Call::new("refund", &arguments.to_string())).err()
}

fn admits(tools: ToolsetBuilder, lookup: &Value, refund: &Value) -> bool {
    let run = start(tools);
    look_up(&run, lookup);
    refusal(&run, refund).is_none()
}

#[test]
fn a_shared_name_is_compared_whether_it_is_required_optional_or_unknown() {
    let kinds: [Takes; 3] = [Some(&["order_id"]), Some(&["order_id?"]), None];
    let [a1, b2] = ["A1", "B2"].map(|id| json!({ "order_id": id }));
    for (get_order, refund) in kinds.into_iter().flat_map(|one| kinds.map(|other| (one, other))) {
        let admitted = [&a1, &b2].map(|id| admits(shop(get_order, refund, "get_order"), &a1, id));
        assert_eq!(admitted, [true, false], "{get_order:?} {refund:?}");
    }
}

#[test]
fn leaving_out_an_optional_argument_is_no_way_around_the_rule() {
    let tools = |refund| shop(Some(&["order_id?", "email?", "shop?"]), refund, "get_order");
    let b2 = json!({ "order_id": "B2" });
    for refund in [Some(&["order_id"][..]), Some(&["order_id?"]), None] {
        for lookup in [json!({}), json!({ "email": "a@example.com" })] {
            assert!(!admits(tools(refund), &lookup, &b2), "{refund:?} {lookup}");
        }
    }
    let in_shop = json!({ "order_id": "B2", "shop": "north" });
    let tools = || tools(Some(&["order_id", "shop?"]));
    assert!(!admits(tools(), &json!({ "shop": "north" }), &in_shop));
    assert!(admits(tools(), &b2, &in_shop) && admits(tools(), &in_shop, &b2));
}

#[test]
fn tools_that_share_no_name_fail_to_build_and_either_remedy_works() {
    let (a1, lookup) = (json!({ "id": "A1" }), || Requirement::new("get_order"));
    let pairs: [(Takes, Takes); 3] = [
        (Some(&["id"]), Some(&["order_id"])),
        (Some(&["id?"]), Some(&["order_id"])),
        (Some(&["id", "locale?"]), Some(&["order_id", "locale?"])),
    ];
    for (get_order, refund) in pairs {
        assert_has(
            shop(get_order, refund, lookup()).build().unwrap_err(),
            &[
                "`get_order(id",
                "order_id)`",
                "same = {",
                "same_as",
                "same = []",
                "with_any_arguments",
            ],
        );
        let admitted = |rule: Requirement| {
            let tools = shop(get_order, refund, rule);
            ["A1", "B2"].map(|id| admits(tools.clone(), &a1, &json!({ "order_id": id })))
        };
        assert_eq!(admitted(lookup().same_as("order_id", "id")), [true, false]);
        assert_eq!(admitted(lookup().with_any_arguments()), [true, true]);
    }
}

#[test]
fn where_a_tool_is_only_named_calls_that_share_no_name_are_refused_with_the_remedies() {
    let pairs: [(Takes, Takes); 3] =
        [(None, None), (Some(&["id"]), None), (None, Some(&["order_id"]))];
    for (get_order, refund) in pairs {
        let run = start(shop(get_order, refund, "get_order"));
        look_up(&run, &json!({ "id": "A1" }));
        let refusal = refusal(&run, &json!({ "order_id": "B2" })).unwrap();
        assert_has(json!(refusal.notes()), &["same = {", "same = []"]);
        assert_has(json!(run.events().last()), &["too_early", "same = []"]);
    }
}

#[test]
fn a_look_up_without_arguments_admits_any_call() {
    for (get_order, lookup) in [(Some(&[][..]), json!({ "stray": 1 })), (None, json!({}))] {
        let tools = shop(get_order, Some(&["order_id"]), "get_order");
        assert!(admits(tools, &lookup, &json!({ "order_id": "B2" })));
    }
}

#[test]
fn arguments_that_a_schema_does_not_list_at_its_top_are_compared_too() {
    let by =
        |name: &str| json!({ "properties": { name: { "type": "string" } }, "required": [name] });
    for schema in [
        json!({ "type": "object" }),
        json!({ "type": "object", "additionalProperties": true }),
        json!({ "type": "object", "anyOf": [by("id"), by("email")] }),
    ] {
        let tools = Toolset::builder().tool(with_schema("get_order", schema.clone()));
        let tools =
            tools.tool(order_tool("refund")).guards(Guards::off().require("refund", ["get_order"]));
        let admitted =
            [7, 8].map(|id| admits(tools.clone(), &json!({ "id": 7 }), &json!({ "id": id })));
        assert_eq!(admitted, [true, false], "{schema}");
    }
}

#[test]
fn a_run_forgets_its_oldest_look_up_but_never_the_last_of_a_tool() {
    let tools = shop(None, None, "get_order").host_tools(["log_in"]);
    let guards = Guards::off().require("refund", ["get_order", "log_in"]);
    let run = start(tools.guards(guards));
    run.finish_tool_call(Call::new("log_in", "{}"), Reply::ok("in"), None);
    (0..10_000).for_each(|id| look_up(&run, &json!({ "id": id })));
    let admitted = [0, 1, 9_999].map(|id| refusal(&run, &json!({ "id": id })).is_none());
    assert_eq!(admitted, [false, true, true]);
}
