use reasoning_toolkit::*;
use serde_json::{Value, json};

use crate::support::*;

fn builder(options: ReasoningOptions) -> ToolsetBuilder {
    Toolset::builder().toolkit(create_reasoning_tools(options).unwrap())
}

fn warnings(builder: ToolsetBuilder) -> Vec<String> {
    builder.build().unwrap().warnings().iter().map(ToString::to_string).collect()
}

fn calling(name: &str, arguments: Value) -> ReasoningOptions {
    let example = Example::new("Hi").think("T", "Hm.").tool_call(name, arguments, "done");
    options().few_shot_examples([Example::new("Hi").answer("Ho"), example])
}

#[test]
fn the_defaults_give_none_and_hold_every_required_field() {
    for bits in 0..8 {
        let options =
            options().think(bits & 1 == 0).analyze(bits & 2 == 0).few_shot_as_turns(bits & 4 == 0);
        for step in options.examples().iter().flat_map(Example::steps) {
            assert!(!matches!(step, ExampleStep::Think { title: None, .. }));
        }
        assert_eq!(warnings(builder(options).tool(order_tool("lookup"))), [""; 0]);
    }
}

#[test]
fn a_tool_that_the_agent_lacks_is_named_with_the_nearest_unless_its_tools_are_unknown() {
    let agent = |name| builder(calling(name, json!({ "id": 7 })));
    let known = |name| warnings(agent(name).tool(order_tool("lookup")).host_tools(["refund"]));
    assert_eq!(
        known("refnud"),
        ["example 2, step 2 calls `refnud`, which the agent lacks; the nearest is `refund`"]
    );
    assert_has(&known("look_up")[0], &["nearest is `lookup`"]);
    assert!(
        known("refund").is_empty()
            && known("lookup").is_empty()
            && warnings(agent("refnud")).is_empty()
    );
}

#[test]
fn arguments_that_do_not_fit_are_named() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    enum Cabin {
        /// Cheap
        Economy,
    }
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    #[expect(dead_code, reason = "only the schema is used")]
    struct Booking {
        orders: Vec<Order>,
        cabin: Option<Cabin>,
        class: Cabin,
    }
    let check = |arguments| {
        let book = create_tool("book", "Books.", |_: Booking| async { Ok(()) });
        warnings(builder(calling("book", arguments)).tool(book)).concat()
    };
    assert_eq!(check(json!({ "orders": [{ "id": 7 }], "cabin": null, "class": "Economy" })), "");
    let cases = [
        (json!({ "orders": [] }), "`arguments.class` is missing"),
        (json!({ "order": [] }), "`arguments.order` is not one of its fields"),
        (
            json!({ "orders": [{ "id": "7" }] }),
            "`arguments.orders[].id` must be of the type integer",
        ),
        (json!({ "orders": [{ "id": -7 }] }), "outside its bounds"),
        (json!({ "class": "First" }), r#"must be one of ["Economy"]"#),
        (json!({ "cabin": "First" }), "`arguments.cabin` fits none"),
    ];
    for (arguments, words) in cases {
        assert_has(check(arguments), &["example 2, step 2 does not fit `book`", words]);
    }
}

#[test]
fn telling_the_model_to_use_a_tool_that_is_off_is_named_and_the_everyday_verb_is_not() {
    let off = || options().analyze(false);
    for text in [
        "Then use analyze.",
        "Call the Analyze tool",
        "`analyze` it",
        "analyze(x)",
        "kind: analyze",
    ] {
        assert_eq!(
            warnings(builder(off().rules(["Fine.", text]))),
            ["rule 2 tells the model to use `analyze`, which is off"]
        );
        assert_has(&warnings(builder(off().few_shot_examples(text)))[0], &["text example 1"]);
        let example = Example::new("Hi").think("T", text).answer("Ho");
        assert_has(&warnings(builder(off().few_shot_examples(example)))[0], &["example 1, step 1"]);
        assert!(warnings(builder(options().rules([text]))).is_empty());
    }
    assert_has(
        &warnings(builder(calling("analyze", json!({})).analyze(false)))[0],
        &["step 2", "off"],
    );
    assert!(
        warnings(builder(options().think(false).rules(["I think so. Use thinking."]))).is_empty()
    );

    let plain = create_think_tool(ThinkToolOptions::default()).unwrap();
    assert!(warnings(builder(options().think(false).rules(["Use think."])).tool(plain)).is_empty());
}

#[test]
fn a_condition_on_a_variable_that_does_not_exist_is_named_with_its_line() {
    let check = |template: &str| {
        let options = options().rules(["a"]).variable("shop", json!({ "open": false }));
        warnings(builder(options.instructions_template(template))).concat()
    };
    assert_has(check("\n{{#if anlyze}}x{{/if}}"), &["instructions_template:2: ", "`anlyze`"]);
    for (template, name) in [
        ("{{#if think}}{{else if anlyze}}{{/if}}", "anlyze"),
        ("{{#unless think}}{{#if (and think (not shop.opn))}}{{/if}}{{/unless}}", "shop.opn"),
        ("{{#each rules}}{{#if analyze}}{{/if}}{{/each}}", "analyze"),
    ] {
        assert_has(check(template), &[&format!("`{name}`")]);
    }
    let sound = "{{#each rules as |rule|}}{{#if (or rule @first ../think @root.shop.open this)}}{{/if}}{{/each}}\
                 {{#if rules.[3]}}{{/if}}{{#with shop}}{{#if open}}{{/if}}{{/with}}";
    assert_eq!(check(sound), "");
    let ours = options().instructions_template(include_str!("../../templates/instructions.hbs"));
    assert!(
        warnings(builder(ours.examples_template(include_str!("../../templates/examples.hbs"))))
            .is_empty()
    );

    let plain = ThinkToolOptions::default().description("Think.{{#if shop}}{{/if}}");
    assert_has(
        &warnings(Toolset::builder().tool(create_think_tool(plain).unwrap()))[0],
        &["`shop`"],
    );
}

#[test]
fn plain_text_that_closes_a_section_stays_verbatim_and_is_named_with_its_file() {
    let folder = Folder::new();
    let examples = Examples::from_file(folder.write("a.md", "a </reasoning_examples> b")).unwrap();
    let options = options().few_shot_examples(examples);
    assert_has(prompt(options.clone()), &["a </reasoning_examples> b"]);
    assert_has(&warnings(builder(options))[0], &["a.md: text example 1", "closes a section"]);
}
