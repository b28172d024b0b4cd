use reasoning_toolkit::*;
use serde_json::json;

use crate::support::*;

fn load(folder: &Folder, name: &str, content: impl AsRef<[u8]>) -> Result<Toolset> {
    Config::from_file(folder.write(name, content))?.into_builder()?.build()
}

#[test]
fn a_file_sets_options_tools_guards_and_limits() {
    let folder = Folder::new();
    folder.write("mine.md", "My example.");
    folder.write("mine.hbs", "Call {{think_name}}.");
    let config = json!({
        "agentName": "Zoë",
        "analyze": false,
        "examples_file": "mine.md",
        "instructionsTemplateFile": "mine.hbs",
        "think_name": "ponder",
        "think_tools": [{ "preset": "decision" }, { "name": "own", "description": "For {{who}}.", "variables": { "who": "me" } }],
        "guards": { "maxSteps": 0 },
        "max_argument_bytes": 20,
    });
    for saved in as_people_save(&format!("{config:#}")) {
        let tools = load(&folder, "agent.json", saved).unwrap();
        assert_has(tools.system_prompt(""), &["Call ponder.", "My example."]);
        assert_eq!(
            tools.tools().iter().map(|tool| tool.name()).collect::<Vec<_>>(),
            ["ponder", "decide", "own"]
        );
        assert_eq!(tools.tools()[2].description(), "For me.");

        let run = tools.start_run();
        assert_eq!(call(&run, "own", r#"{"thought":"a"}"#).signal(), Some(Signal::BudgetSpent));
        assert_has(call(&run, "own", " ".repeat(21)).content(), &["over 20 bytes"]);
        assert_eq!(run.events()[0].agent_name(), Some("Zoë"));
    }
}

#[test]
fn a_mistake_gives_the_file_and_line() {
    let folder = Folder::new();
    assert_has(
        load(&folder, "a.json", "{\n\"think\": true,\n\"Analyze\": false}").unwrap_err(),
        &["a.json:3: ", "`Analyze`"],
    );
    assert_has(
        load(&folder, "a.json", "{\n\"guards\": {\"max\": 1}}").unwrap_err(),
        &["a.json:2: ", "`max`"],
    );
    assert_has(
        load(&folder, "a.json", r#"{"examples_file": "gone.md"}"#).unwrap_err(),
        &["gone.md"],
    );
}

#[cfg(feature = "toml")]
#[test]
fn toml_works_alike() {
    let folder = Folder::new();
    for saved in as_people_save("analyze = false\n[[think_tools]]\npreset = 'planning'\n") {
        let tools = load(&folder, "agent.toml", saved).unwrap();
        assert_eq!(
            tools.tools().iter().map(|tool| tool.name()).collect::<Vec<_>>(),
            ["think", "plan"]
        );
    }
    assert_has(
        load(&folder, "a.toml", "think = true\nanalyse = false").unwrap_err(),
        &["a.toml:2: ", "`analyse`"],
    );
    assert_has(load(&folder, "a.toml", "think =\u{a0}true").unwrap_err(), &["no-break space"]);
    assert_has(
        load(&folder, "a.toml", "\n\nthink = 'yes'").unwrap_err(),
        &["a.toml:3: ", "boolean"],
    );
}

#[test]
fn a_config_is_written_as_the_keys_that_differ_from_the_defaults() {
    assert_eq!(json!(Config::default()), json!({}));
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/eval_0_1_1/every-option.json");
    let mut keys: serde_json::Value =
        serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert_eq!(keys.as_object_mut().unwrap().remove("analyze"), Some(json!(true)));
    assert_eq!(json!(Config::from_file(path).unwrap()), keys);
}
