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
