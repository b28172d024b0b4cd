use reasoning_toolkit::*;

use crate::support::*;

fn failure(template: impl Into<Template>) -> Error {
    create_reasoning_tools(options().instructions_template(template)).unwrap_err()
}

#[test]
fn own_templates_see_the_documented_variables_unescaped() {
    let options = options()
        .rules(["<a&b>"])
        .instructions_template("{{think}} {{analyze}} {{always_think}} {{think_name}} {{analyze_name}} {{rules.[0]}}")
        .few_shot_examples(Example::new("U").think("T", "H").answer("A"))
        .examples_template(
            "{{#each examples}}{{number}}{{user}}{{#each steps}} {{kind}}{{title}}{{thought}}{{action}}{{result}}\
             {{analysis}}{{next_action}}{{confidence}}{{tool_name}}{{arguments}}{{text}} {{/each}}{{answer}}{{/each}}",
        );
    assert_has(prompt(options), &["\ntrue true true think analyze <a&b>\n", "\n1U thinkTH A\n"]);
}

#[test]
fn a_bad_template_gives_its_name_and_line() {
    assert_eq!(
        failure("Fine.\n{{thnk}}").to_string(),
        "instructions_template:2: there is no variable `thnk`"
    );

    let folder = Folder::new();
    let error = failure(
        Template::from_file(folder.write("mine.hbs", "\n\n{{#if think}}{{/each}}")).unwrap(),
    );
    assert_eq!(error.kind(), ErrorKind::Template);
    assert_has(error, &["mine.hbs:3:"]);
}

#[test]
fn template_files_read_alike_however_they_were_saved() {
    let source = "{{#if think}}\nUse {{think_name}}.\n{{/if}}\nVoilà.\n";
    for saved in as_people_save(source) {
        let template = Template::from_file(Folder::new().write("a.hbs", saved)).unwrap();
        assert_has(
            prompt(options().instructions_template(template)),
            &[">\nUse think.\nVoilà.\n</"],
        );
    }
}

#[test]
fn templates_that_would_overflow_the_stack_are_refused() {
    let nested = |depth| format!("{}x{}", "{{#if think}}".repeat(depth), "{{/if}}".repeat(depth));
    assert_has(prompt(options().instructions_template(nested(24))), &["\nx\n"]);

    assert_has(failure(nested(5000)), &["nests deeper"]);
    assert_has(
        failure(format!("{{{{#if a}}}}{}{{{{/if}}}}", "{{else if a}}".repeat(5000))),
        &["nests deeper"],
    );
    assert_has(
        failure(format!("{{{{not {}a{}}}}}", "(not ".repeat(5000), ")".repeat(5000))),
        &["nests deeper"],
    );
    assert_has(failure("{{#*inline \"a\"}}{{> b}}{{/inline}}"), &["partials"]);
    assert_has(failure("{{~> instructions_template}}"), &["partials"]);
    assert_has(failure("x".repeat(300_000)), &["256 KiB"]);
}

#[test]
fn templates_build_on_ours_and_take_the_users_variables() {
    let own = options()
        .instructions_template("{{default_instructions}}")
        .examples_template("{{default_examples}}");
    assert_eq!(prompt(own.clone()), prompt(options()));
    let own = own.variable("shop", "{{Kettle}} & Co").examples_template("{{shop}}");
    assert_has(prompt(own), &["<reasoning_examples>\n{{Kettle}} & Co\n</"]);
}

#[test]
fn templates_that_grow_too_fast_are_refused() {
    let with_rules = |depth, body: &str| {
        let loops =
            format!("{}{body}{}", "{{#each @root.rules}}".repeat(depth), "{{/each}}".repeat(depth));
        create_reasoning_tools(options().rules(["a rule"; 20]).instructions_template(loops))
    };
    assert_has(
        with_rules(3, "{{this}}").unwrap().instructions().unwrap(),
        &[&"a rule".repeat(8000)],
    );
    assert_has(with_rules(5, &"x".repeat(1000)).unwrap_err(), &["more than 8 MiB"]);
    assert_has(with_rules(12, "").unwrap_err(), &["more than 100000 passes"]);
    assert_has(failure("{{think}}".repeat(16_000)), &["more than 2000 tags"]);
}
