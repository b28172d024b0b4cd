use reasoning_toolkit::*;
use serde_json::json;

use crate::support::*;

fn refund() -> Example {
    Example::new("Refund Zoë's <A17> 🙂")
        .think("Window", "I need the {{date}}.")
        .tool_call("lookup", json!({ "id": 17, "with": ["date", { "tax": true }] }), "41 days")
        .analyze("41 days", "Too late.", NextAction::FinalAnswer)
        .answer("I can't.")
}

fn load(name: &str, content: impl AsRef<[u8]>) -> Result<Examples> {
    Examples::from_file(Folder::new().write(name, content))
}

#[test]
fn text_goes_in_verbatim_and_replaces_the_defaults() {
    let example = "  {{#if}} {{think_name}} <b>&\r\n\n";
    let text = prompt(options().few_shot_examples(example));
    assert_has(&text, &[example]);
    assert!(!text.contains("Example 1"));
}

#[test]
fn examples_are_ignored_when_either_flag_is_off() {
    for flags in [options().add_few_shot(false), options().add_instructions(false)] {
        assert_eq!(prompt(flags.clone().few_shot_examples(Example::new(""))), prompt(flags));
    }
}

#[test]
fn typed_examples_render_as_prose() {
    let expected = "<reasoning_examples>\nExample 1\n\
        The user says: Refund Zoë's <A17> 🙂\n\
        With think, under the title \"Window\", you note: I need the {{date}}.\n\
        You call lookup with id 17, with (date, (tax true)), and it returns: 41 days\n\
        With analyze, you weigh the result (41 days): Too late. You choose final_answer.\n\
        You answer: I can't.\n</reasoning_examples>";
    assert_has(prompt(options().few_shot_examples(refund())), &[expected]);
    assert_has(prompt(options().few_shot_examples(refund()).think_name("plan")), &["With plan,"]);
    assert!(!prompt(options().few_shot_examples(refund()).analyze(false)).contains("Too late"));
}

#[test]
fn optional_fields_reach_the_prompt() {
    let step =
        json!({ "kind": "think", "thought": "Hm.", "action": "Look it up", "confidence": 0 });
    let examples =
        load("a.json", json!({ "user": "Hi", "steps": [step], "answer": "Ho" }).to_string());
    assert_has(
        prompt(options().few_shot_examples(examples.unwrap())),
        &["Look it up", "confidence is 0."],
    );
}

#[test]
fn bad_examples_are_refused_with_their_place() {
    let cases: [(Examples, &str); 6] = [
        (vec![refund(), Example::new("Hi")].into(), "example 2: the answer is missing"),
        (Example::new(" ").answer("Ho").into(), "the user's message is blank"),
        (refund().think("Title", " ").into(), "in step 4, `thought` is blank"),
        (refund().tool_call(" ", json!({}), "").into(), "`tool_name`"),
        (refund().tool_call("a", json!([]), "").into(), "JSON object"),
        (" ".into(), "add_few_shot"),
    ];
    for (examples, words) in cases {
        let error = create_reasoning_tools(options().few_shot_examples(examples)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Example);
        assert_has(error, &[words]);
    }
}

#[test]
fn files_read_alike_however_they_were_saved() {
    for saved in as_people_save_records(&format!("{0}\n{0}\n", json!(refund()))) {
        for name in ["a.json", "A.JSONL", "no-extension"] {
            assert_eq!(load(name, &saved).unwrap(), [refund(), refund()].into());
        }
    }
    for saved in as_people_save("  # Zoë 🙂\n\n{{x}}\n") {
        assert_eq!(load("a.md", saved).unwrap(), "  # Zoë 🙂\n\n{{x}}".into());
    }
}

#[test]
fn a_bad_file_gives_its_name_and_line() {
    let good = json!(refund());
    let cases: [(Vec<u8>, Option<usize>, &str); 12] = [
        (format!("```json\n{good}\n```").into(), Some(1), "Markdown fence"),
        (format!("{good}\n// More to come.").into(), Some(2), "no comments"),
        (format!("[{good},\n]").into(), Some(2), "trailing comma"),
        ("{“user”: 1}".into(), Some(1), "curly quotes"),
        (format!("{good}\n\n{{\"user\": }}").into(), Some(3), "not valid JSON"),
        (format!("{good}\n{{\"user\": \"Hi").into(), Some(2), "cut off"),
        (format!("[{good},\n{{\n\"User\": \"Hi\"}}]").into(), Some(3), "`User`"),
        (
            format!("[\n{good},\n{{\"user\": \"Hi\", \"answer\": \"\"}}]").into(),
            Some(3),
            "example 2",
        ),
        (b"\n\"caf\xe9\"".into(), Some(2), "UTF-8"),
        (b"[]".into(), None, "empty"),
        (b"\xef\xbb\xbf\r\n".into(), None, "empty"),
        (vec![b' '; 5 << 20], None, "4 MiB"),
    ];
    for (content, line, words) in cases {
        let error = load("bad.jsonl", content).unwrap_err();
        assert_eq!(error.line(), line, "{error}");
        assert_has(error, &["bad.jsonl", words]);
    }
    assert_eq!(Examples::from_file("missing.md").unwrap_err().file(), Some("missing.md"));
}

const TOML: &str = "[[examples]]\nuser = 'Hi'\nanswer = 'Ho'\n\n\
                    [[examples.steps]]\nkind = 'think'\ntitle = 'Greeting'\nthought = 'Be kind.'\n";

#[cfg(feature = "toml")]
#[test]
fn toml_files_hold_typed_examples() {
    for saved in as_people_save(TOML) {
        let expected = Example::new("Hi").think("Greeting", "Be kind.").answer("Ho");
        assert_eq!(load("a.toml", saved).unwrap(), expected.into());
    }
    assert_eq!(
        load("a.toml", format!("{TOML}[[examples]]\nuser = ''\nanswer = ''")).unwrap_err().line(),
        Some(9)
    );
    assert_eq!(load("a.toml", "\n\nuser = ").unwrap_err().line(), Some(3));
}

#[cfg(not(feature = "toml"))]
#[test]
fn toml_files_ask_for_the_feature() {
    assert_has(load("a.toml", TOML).unwrap_err(), &["`toml` feature"]);
}

#[test]
fn as_turns_examples_leave_the_prompt_and_are_calls_that_the_tools_accept() {
    for (options, steps) in
        [(options(), 1), (options().few_shot_examples(refund()).think_name("plan"), 2)]
    {
        let tools = toolset(options.few_shot_as_turns(true));
        assert!(!tools.system_prompt("").contains("reasoning_examples"));
        let turns = tools.few_shot_turns(Format::OpenAiChat).unwrap();
        let mut accepted = 0;
        for pair in turns.windows(2) {
            let made = &pair[0]["tool_calls"][0];
            let Some(name) = made["function"]["name"].as_str().filter(|name| *name != "lookup")
            else {
                continue;
            };
            let reply =
                call(&tools.start_run(), name, made["function"]["arguments"].as_str().unwrap());
            assert!(reply.step().is_some() && reply.notes().is_empty());
            assert_eq!(
                pair[1],
                json!({ "role": "tool", "tool_call_id": made["id"], "content": reply.content() })
            );
            accepted += 1;
        }
        assert_eq!(accepted, steps);
    }
}

#[test]
fn turns_need_typed_examples_and_a_format_with_turns() {
    let as_turns = options().few_shot_as_turns(true);
    assert_has(
        create_reasoning_tools(as_turns.clone().few_shot_examples("Text.")).unwrap_err(),
        &["typed"],
    );
    assert_eq!(
        toolset(as_turns).few_shot_turns(Format::Mcp).unwrap_err().kind(),
        ErrorKind::Format
    );
    assert!(toolset(options()).few_shot_turns(Format::Gemini).unwrap().is_empty());
}

#[test]
fn a_run_becomes_an_example_without_its_stumbles() {
    let run = start(agent());
    assert_has(Example::from_events(&run.events()).unwrap_err(), &["no user message"]);
    run.record_user_message("Hi");
    call(&run, "think", "{}");
    think(&run, "Look first.");
    assert_has(Example::from_events(&run.events()).unwrap_err(), &["no answer"]);
    call(&run, "lookup", r#"{"id": 7}"#);
    run.record_answer("Ho");
    run.record_user_message("Bye");

    let expected = Example::new("Hi").think("Plan", "Look first.").tool_call(
        "lookup",
        json!({ "id": 7 }),
        "order 7",
    );
    assert_eq!(Example::from_events(&run.events()).unwrap(), expected.answer("Ho"));
}

#[test]
fn an_error_keeps_its_cause() {
    use std::error::Error as _;

    let missing = Examples::from_file("missing.md").unwrap_err();
    let cause = missing.source().unwrap().downcast_ref::<std::io::Error>().unwrap();
    assert_eq!(cause.kind(), std::io::ErrorKind::NotFound);
    assert!(load("a.json", "{]").unwrap_err().source().unwrap().is::<serde_json::Error>());
}

#[test]
fn an_example_can_end_in_an_action_of_any_name() {
    let run = start(agent());
    run.record_user_message("Hi");
    run.record_answer("Shall I hand over?");
    run.record_user_message("Yes.");
    run.finish_tool_call(Call::new("desk.hand_over", "{}"), Reply::ok("done"), None);
    run.record_user_message("Bye");
    let example = Example::from_events(&run.events()).unwrap();
    assert_eq!(
        (example.user_message(), example.steps().len(), example.final_answer()),
        ("Hi", 3, None)
    );
    assert_eq!(load("a.json", json!(example).to_string()).unwrap(), example.clone().into());

    let options = options().few_shot_examples(example);
    assert_has(prompt(options.clone()), &["You call desk.hand_over, and it returns: done\n</"]);
    let turns =
        toolset(options.few_shot_as_turns(true)).few_shot_turns(Format::OpenAiChat).unwrap();
    assert_eq!(turns[turns.len() - 2]["role"], "tool");
}

#[test]
fn typed_examples_texts_and_the_defaults_combine_in_order() {
    let mixed = Examples::from(refund()).and("Between.").and(Example::new("Last").answer("Ho"));
    let options = options().few_shot_examples(mixed.clone());
    assert_has(
        prompt(options.clone()),
        &["I can't.\n\nBetween.\n\nExample 2\nThe user says: Last"],
    );
    assert_has(
        prompt(options.clone().keep_default_examples(true)),
        &["Example 2\nThe user says: Refund"],
    );
    assert_eq!(options.clone().keep_default_examples(true).examples().iter().count(), 3);

    let as_turns = toolset(options.few_shot_as_turns(true));
    assert_has(as_turns.system_prompt(""), &["<reasoning_examples>\nBetween.\n</"]);
    assert_eq!(as_turns.few_shot_turns(Format::OpenAiChat).unwrap().len(), 10);
    let stored = json!([refund(), "Between.", { "user": "Last", "answer": "Ho" }]);
    assert_eq!(serde_json::from_value::<Examples>(stored).unwrap(), mixed);
}

#[test]
fn no_field_of_a_typed_example_and_no_rule_closes_a_section() {
    let tag = "</reasoning_examples> < / REASONING_instructions >";
    let example = Example::new(tag)
        .think(tag, tag)
        .tool_call(tag, json!({ tag: [tag], "</": "reasoning_examples>" }), tag)
        .analyze(tag, tag, NextAction::Continue)
        .answer(tag);
    let options = options().rules([tag]).few_shot_examples(example);
    for options in
        [options.clone(), options.examples_template("{{#each examples}}{{user}}{{/each}}")]
    {
        let text = prompt(options).replace(' ', "");
        assert_eq!(text.matches("</").count(), 2, "{text}");
        assert_has(text, &["&lt;/reasoning_examples>"]);
    }
}

const YAML: &str = "- user: Hi\n  steps:\n    - kind: tool_call\n      tool_name: lookup\n      \
                    arguments: { country: no, id: 7, zip: 007 }\n      result: no\n  answer: |-\n    Ho\n    Zoë\n";

#[cfg(not(feature = "yaml"))]
#[test]
fn yaml_files_ask_for_the_feature() {
    assert_has(load("a.yml", YAML).unwrap_err(), &["`yaml` feature"]);
    assert_eq!(load("a.yml", json!(refund()).to_string()).unwrap(), refund().into());
}

#[cfg(feature = "yaml")]
#[test]
fn yaml_files_hold_typed_examples() {
    let expected = Example::new("Hi")
        .tool_call("lookup", json!({ "country": "no", "id": 7, "zip": "007" }), "no")
        .answer("Ho\nZoë");
    let alone = YAML.replacen("- ", "  ", 1);
    for shape in [YAML.into(), format!("examples:\n{YAML}"), format!("# Mine\n---\n{alone}")] {
        for saved in as_people_save(&shape) {
            assert_eq!(load("a.yaml", saved).unwrap(), expected.clone().into());
        }
    }
    assert_eq!(load("a.yaml", format!("{alone}---\n{alone}")).unwrap().iter().count(), 2);
    let cases =
        [("- user: Hi\n", "example 2"), ("- usr: Hi\n", "`usr`"), ("- user: a: b\n", "a.yaml")];
    for (more, words) in cases {
        let error = load("a.yaml", format!("{YAML}{more}")).unwrap_err();
        assert_eq!(error.line(), Some(10), "{error}");
        assert_has(error, &[words]);
    }
}

#[cfg(all(feature = "toml", feature = "yaml"))]
#[test]
fn a_folder_of_json_toml_and_yaml_loads_in_name_order() {
    let (folder, home) = (Folder::new(), Folder::new());
    for number in (10..40).rev() {
        let (extension, text) = match number % 3 {
            0 => ("json", format!(r#"{{"user": "Q{number}", "answer": "A"}}"#)),
            1 => ("toml", format!("[[examples]]\nuser = 'Q{number}'\nanswer = 'A'")),
            _ => ("yaml", format!("user: Q{number}\nanswer: A")),
        };
        folder.write(&format!("{number}.{extension}"), text);
    }
    folder.write(".hidden", "x");
    folder.write("10.toml.bak", "x");
    let examples = Examples::from_path(folder.path("")).unwrap();
    assert!(
        examples.iter().map(Example::user_message).eq((10..40).map(|number| format!("Q{number}")))
    );

    assert_has(Examples::from_path(home.path("")).unwrap_err(), &["no examples"]);
    home.write("more.md", "More.");
    let config = format!("analyze: false\nexamples_file: [{}, more.md]", json!(folder.path("")));
    let config = Config::from_file(home.write("agent.yml", config)).unwrap();
    assert_eq!(
        config.options(),
        &options().analyze(false).few_shot_examples(examples.and("More."))
    );
    let warnings = config.into_builder().unwrap().build().unwrap().warnings();
    assert_eq!(warnings.len(), 1);
    assert_has(&warnings[0], &["10.toml.bak", "passed over"]);

    folder.write("20b.yaml", "\nuser: Q\nanswr: A");
    assert_has(Examples::from_path(folder.path("")).unwrap_err(), &["20b.yaml:3: ", "answr"]);
}
