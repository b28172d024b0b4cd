use futures::executor::block_on;
use reasoning_toolkit::*;
use serde_json::json;

use crate::support::*;

#[test]
fn it_has_one_parameter_and_gives_the_thought_back() {
    let thought = "  \"Two\"\nlines ";
    let arguments = json!({ "thought": thought }).to_string();
    let reply_with = |options| {
        block_on(create_think_tool(options).unwrap().call(&arguments, &CallContext::default()))
    };

    assert_eq!(reply_with(ThinkToolOptions::default()).content(), thought);
    assert_eq!(
        reply_with(ThinkToolOptions::default().reply_mode(ReplyMode::Json)).content(),
        arguments
    );

    let tool = create_think_tool(ThinkToolOptions::default()).unwrap();
    assert_eq!(tool.name(), "think");
    assert_eq!(tool.schema().get("properties").unwrap().as_object().unwrap().len(), 1);
}

#[test]
fn the_description_is_a_template_and_variables_stay_text() {
    let options = ThinkToolOptions::default()
        .description("For {{who}}:\n{{#each rules}}- {{this}}\n{{/each}}");
    assert_has(
        create_think_tool(options.clone()).unwrap_err(),
        &["description of `think`:1:", "`who`"],
    );

    let tool = create_think_tool(options.variable("who", "<{{me}}>").variable("rules", ["a", "b"]))
        .unwrap();
    assert_eq!(tool.description(), "For <{{me}}>:\n- a\n- b\n");
}

#[test]
fn presets_live_beside_the_toolkit() {
    let presets = [
        ThinkToolOptions::planning(),
        ThinkToolOptions::calculation(),
        ThinkToolOptions::decision(),
    ];
    let run = start(
        presets
            .into_iter()
            .fold(agent(), |agent, preset| agent.tool(create_think_tool(preset).unwrap())),
    );
    for name in ["plan", "calculate", "decide"] {
        call(&run, name, json!({ "thought": name }));
    }
    let events = run.events();
    assert_eq!(kinds(&events), ["step"; 3]);
    assert!(events.iter().all(|event| event.tool_name() == event.step().unwrap().thought()));
}

#[test]
fn names_follow_the_rule() {
    let named = |name: &str| create_think_tool(ThinkToolOptions::default().name(name));
    for good in ["a", "Think_2", &"x".repeat(64)] {
        assert_eq!(named(good).unwrap().name(), good);
    }
    for bad in ["", "_a", "2a", "a b", "a-b", "é", "a\n", &"x".repeat(65)] {
        assert_eq!(named(bad).unwrap_err().kind(), ErrorKind::Tool, "{bad:?}");
    }
    assert!(Toolset::builder().tool(order_tool("a-b")).build().is_ok());
    assert!(Toolset::builder().tool(order_tool("a.b")).build().is_err());
}
