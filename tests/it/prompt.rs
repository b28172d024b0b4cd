use reasoning_toolkit::*;
use serde_json::json;

use crate::support::*;

/// All the text that a model sees.
fn seen(options: ReasoningOptions) -> String {
    let tools = toolset(options);
    let definitions = tools.definitions(Format::OpenAiChat).unwrap();
    let definitions: String = definitions.iter().map(|tool| format!("\n{tool}")).collect();
    format!("{}\n{definitions}", tools.system_prompt("BASE"))
}

#[test]
fn all_sixteen_flag_combinations() {
    for bits in 0..16 {
        let [think, analyze, instructions, few_shot] = [8, 4, 2, 1].map(|bit| bits & bit != 0);
        let options = options()
            .think(think)
            .analyze(analyze)
            .add_instructions(instructions)
            .add_few_shot(few_shot);
        let flags = [
            (think, "think"),
            (analyze, "analyze"),
            (instructions, "instructions"),
            (few_shot, "few_shot"),
        ];
        let on: Vec<_> = flags.iter().filter(|(on, _)| *on).map(|(_, name)| *name).collect();
        insta::assert_snapshot!(format!("{bits:02}_{}", on.join("+")), seen(options));
    }
}

#[test]
fn a_tool_that_is_off_is_never_mentioned() {
    let cases = [
        (options().analyze(false), &["analy", "next_action", "final_answer"][..]),
        (options().think(false), &["think", "thought"]),
    ];
    for (options, words) in cases {
        for options in
            [options.clone().few_shot_as_turns(true), options.think_when(ThinkWhen::Complex)]
        {
            let turns = toolset(options.clone()).few_shot_turns(Format::OpenAiChat).unwrap();
            let text = format!("{}{}", seen(options), json!(turns)).to_lowercase();
            assert!(words.iter().all(|word| !text.contains(word)), "{text}");
        }
    }
}

#[test]
fn with_both_tools_off_only_the_rules_are_left() {
    let off = options().think(false).analyze(false).few_shot_examples("Text.");
    assert_eq!(toolset(off.clone()).system_prompt("Base."), "Base.");
    let tools = toolset(off.rules(["A rule."]));
    assert!(
        tools.system_prompt("").contains("- A rule.") && !tools.system_prompt("").contains("Text.")
    );
    for &format in Format::ALL {
        assert!(tools.definitions(format).unwrap().is_empty());
    }
}

#[test]
fn the_default_request_costs_at_most_540_tokens_as_prose_or_turns() {
    let count = |text: &str| tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len();
    for as_turns in [false, true] {
        let tools = toolset(options().few_shot_as_turns(as_turns));
        let [turns, definitions] = [Toolset::few_shot_turns, Toolset::definitions]
            .map(|part| json!(part(&tools, Format::OpenAiChat).unwrap()).to_string());
        let parts = [tools.system_prompt(""), turns, definitions];
        assert!(parts.iter().map(|part| count(part)).sum::<usize>() <= 540, "{parts:?}");
        assert_has(parts.concat(), &[if as_turns { "tool_calls" } else { "Example 1" }]);
    }
}

#[test]
fn the_prompt_follows_new_names_and_descriptions() {
    let renamed = options().think_name("ponder").analyze_name("review").think_description("Mine.");
    let text = seen(renamed.analyze_description("Also mine."));
    assert_has(
        &text,
        &["Use ponder", "With ponder", "Use review", "With review", "Mine.", "Also mine."],
    );
    assert!(!text.contains("think ") && !text.contains("analyze"), "{text}");
}

#[test]
fn thinking_can_be_kept_for_complex_tasks() {
    let text = prompt(options().think_when(ThinkWhen::Complex));
    assert_has(&text, &["several steps, comparisons or calculations"]);
    assert!(!text.contains("trivial"));
}

#[test]
fn rules_stay_text() {
    let text = prompt(options().rules(["Never say {{think_name}}.", "1 < 2 & \"so\""]));
    assert_has(text, &["rules:\n- Never say {{think_name}}.\n- 1 < 2 & \"so\"\n</"]);
}

#[test]
fn options_load_in_either_case_and_name_an_unknown_key() {
    let load = serde_json::from_value::<ReasoningOptions>;
    let expected = options().add_instructions(false).add_few_shot(false).few_shot_examples("Text.");
    let snake =
        json!({ "add_instructions": false, "add_few_shot": false, "few_shot_examples": "Text." });
    let camel =
        json!({ "addInstructions": false, "addFewShot": false, "fewShotExamples": "Text." });
    assert_eq!(load(snake).unwrap(), expected);
    assert_eq!(load(camel).unwrap(), expected);
    assert_has(load(json!({ "analyse": false })).unwrap_err(), &["`analyse`"]);
}
