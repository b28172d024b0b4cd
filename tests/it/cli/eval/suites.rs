use super::*;

const YAML: &str = "\
tools:
  - name: refund
    description: Pays.
    parameters: { type: object, properties: { id: { type: string } } }
tasks:
  - id: first
    user: Hi
    expect: { answer: Hello }
  - id: second
    user: Refund it.
    expect:
      never:
        - { tool: refund, arguments: { id: 007 } }
";

const TOML: &str = "\
[[tools]]
name = 'refund'
description = 'Pays.'
parameters = { type = 'object', properties = { id = { type = 'string' } } }
[[tasks]]
id = 'first'
user = 'Hi'
expect = { answer = 'Hello' }
[[tasks]]
id = 'second'
user = 'Refund it.'
expect.never = [
  { tool = 'refund', arguments = { id = '007' } },
]
";

const JSON: &str = r#"{"tools": [
  {"name": "refund",
   "description": "Pays.",
   "parameters": {"type": "object", "properties": {"id": {"type": "string"}}}}],
 "tasks": [
  {"id": "first", "user": "Hi", "expect": {"answer": "Hello"}},
  {"id": "second",
   "user": "Refund it.",
   "expect": {"never": [
     {"tool": "refund", "arguments": {"id": "007"}}]}}]}
"#;

const FORMS: [(&str, &str); 3] = [("suite.json", JSON), ("suite.toml", TOML), ("suite.yaml", YAML)];

#[test]
fn a_suite_reads_alike_in_every_syntax_however_it_was_saved() {
    let (project, model) = (Project(Folder::new()), Model::playing([says("Hello")]));
    for (name, text) in FORMS {
        for saved in as_people_save(text) {
            project.0.write(name, saved);
            // The log would be refused if this suite differed from the first.
            finish(&mut project.command("eval", &model, &[name, "--log", "log"]), "").output();
        }
    }
    assert_eq!(model.requests().len(), 4);
}

#[test]
fn a_bad_suite_is_refused_with_its_file_and_line_before_any_request() {
    let (project, model) = (Project(Folder::new()), Model::playing([says("Hello")]));
    // Each replaces the last place at which its text stands.
    let mistakes = [
        ("refund", "refnud", "the nearest is `refund`"),
        ("id", "idd", "no parameter `idd`"),
        ("second", "first", "another task has this id"),
        ("arguments", "argumnets", "argumnets"),
        ("Refund it.", "\u{2003}", "blank"),
    ];
    for (name, text) in FORMS {
        for (right, wrong, words) in mistakes {
            let (before, after) = text.rsplit_once(right).unwrap();
            project.0.write(name, [before, wrong, after].concat());
            let failure = finish(&mut project.command("eval", &model, &[name]), "").failure();
            assert_has(
                failure,
                &[&format!("{name}:{}: ", before.matches('\n').count() + 1), words],
            );
        }
    }
    assert!(model.requests().is_empty());
}

#[test]
fn a_suite_that_could_not_measure_anything_is_refused() {
    let cases = [
        ("/tasks", json!([]), "no task"),
        ("/tasks/0/expect", json!({}), "could not fail"),
        ("/tasks/0/results/0", json!({ "tool": "lookup" }), "either `result` or `error`"),
        ("/tasks/0/expect/calls/0", json!({ "tool": "lookup", "times": 0 }), "under `never`"),
        ("/tasks/0/expect/never/0", json!({ "tool": "lookup", "times": 2 }), "under `calls`"),
        ("/tools/2/name", json!("lookup"), "two tools are named `lookup`"),
        ("/tools/2/name", json!("a b"), "cannot name a tool"),
    ];
    let model = Model::playing([says("Hello")]);
    for (pointer, value, words) in cases {
        let mut suite = refunds(1);
        *suite.pointer_mut(pointer).unwrap() = value;
        assert_has(Project::new(&suite).eval(&model, &[]).failure(), &["suite.json:", words]);
    }
}

#[test]
fn an_example_that_repeats_a_task_gets_a_warning() {
    let (project, model) = (Project::new(&refunds(12)), needs_to_think());
    project
        .0
        .write("mine.json", json!({ "user": "refund  order 12!", "steps": [{ "kind": "think", "thought": "Hm." }], "answer": "Done." }).to_string());
    let finished = project.eval(&model, &["--examples", "mine.json", "--dry-run"]);
    assert_eq!(
        finished.stderr,
        "warning: setup toolkit: an example repeats task \"12\", and so gives it away\n"
    );
    assert_has(finished.output(), &["24 runs"]);
    assert!(model.requests().is_empty());
}

#[test]
fn the_shipped_suites_and_their_examples_fit_each_other() {
    let (project, model) = (Project(Folder::new()), Model::playing([says("Hello")]));
    for (name, tasks) in [("returns", 30), ("helpdesk", 20), ("home", 20)] {
        let [suite, examples] = ["", "-examples"]
            .map(|end| format!("{}/suites/{name}{end}.json", env!("CARGO_MANIFEST_DIR")));
        let flags = [&suite, "--examples", &examples, "--dry-run"];
        let finished = finish(&mut project.command("eval", &model, &flags), "");
        assert_eq!(finished.stderr, "");
        assert_has(finished.output(), &[&format!("{} runs", 2 * tasks)]);
    }
}

#[test]
fn the_shipped_suites_and_their_setups_fit_each_other() {
    let (project, model) = (Project(Folder::new()), Model::playing([says("Hello")]));
    let suites = concat!(env!("CARGO_MANIFEST_DIR"), "/suites");
    for name in ["marina", "framer"] {
        let suite = format!("{suites}/{name}.json");
        let [rules, guided, control] = [&format!("{name}-rules"), "guided", "no-thought"]
            .map(|setup| format!("--setup={setup}={suites}/setups/{setup}.toml"));
        let flags = [&suite, &rules, &guided, &control, "--dry-run"];
        let finished = finish(&mut project.command("eval", &model, &flags), "");
        assert_eq!(finished.stderr, "");
        assert_has(finished.output(), &["100 runs"]);
    }
}
