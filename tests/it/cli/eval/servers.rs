//! `mcpServers` as people paste it. The server is a shell script.

use super::*;

const SERVER: &str = r#"
echo "$1|$2|$3|$TOKEN|$PORT|$OPENAI_API_KEY|$ANTHROPIC_API_KEY|$OTHER" > seen
trap 'echo term > ended; exit' TERM
while read -r line; do
  id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
  reply() { echo "{\"jsonrpc\":\"2.0\",\"id\":$id,$1}"; }
  case $MODE$line in
    new*'"initialize"'*) reply '"error":{"code":-32601,"message":"No handshake."}' ;;
    *'"initialize"'*) reply '"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
    *server/discover*) reply '"result":{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}},"ttlMs":0,"cacheScope":"private"}' ;;
    *tools/list*) reply '"result":{"tools":[{"name":"orders.get","inputSchema":{"type":"object"}}]}' ;;
    dies_early*|dies*tools/call*) printf 'Traceback\nKeyError: 7\n' >&2; exit 1 ;;
    *'"orders.get"'*) reply '"result":{"content":[{"type":"resource_link","name":"bill","uri":"file:///7.pdf"}]}' ;;
  esac
done
[ "$MODE" != stays ] || { sleep 30 & wait; }
"#;

fn eval_with(server: Value) -> (Project, Model, Finished) {
    let task = json!({ "id": "a", "user": "Get it.", "expect": { "calls": ["orders_get"] } });
    let project = Project::new(&json!({ "servers": { "shop": server }, "tasks": [task] }));
    project.0.write("server.sh", SERVER);
    let model = Model::playing([calls("orders_get", "{}"), says("Done.")]);
    let mut command = project.command("eval", &model, &["suite.json", "--only", "none"]);
    let finished = finish(
        command.envs([
            ("SECRET", "s3"),
            ("OPENAI_API_KEY", "k1"),
            ("ANTHROPIC_API_KEY", "k2"),
            ("OTHER", "o"),
        ]),
        "",
    );
    (project, model, finished)
}

fn in_mode(mode: &str) -> Value {
    json!({ "command": "sh", "args": ["server.sh"], "env": { "MODE": mode } })
}

#[test]
fn variables_are_expanded_and_the_providers_keys_are_withheld() {
    let args = ["${workspaceFolder}/server.sh", "${SECRET}", "${UNSET:-else}", "${UNSET}"];
    let env = json!({ "TOKEN": "a ${env:SECRET}", "PORT": 80, "ANTHROPIC_API_KEY": "${ANTHROPIC_API_KEY}" });
    let (project, _, finished) =
        eval_with(json!({ "type": "stdio", "command": "sh", "args": args, "env": env }));
    assert_eq!(finished.stderr.matches("UNSET is not set").count(), 1);
    finished.output();
    assert_eq!(
        std::fs::read_to_string(project.0.path("seen")).unwrap(),
        "s3|else|${UNSET}|a s3|80||k2|o\n"
    );
}

#[test]
fn what_is_not_supported_is_named() {
    for (server, words) in [
        (json!({ "type": "http", "url": "http://127.0.0.1:9" }), "`url` is not supported"),
        (json!({ "command": "sh", "envFile": ".env" }), "`envFile` is not supported"),
        (json!({ "command": "${input:key}" }), "`${input:key}` is not supported"),
        (json!({ "command": "${env:UNSET}" }), "UNSET is not set"),
    ] {
        assert_has(eval_with(server).2.failure(), &[words]);
    }
}

#[test]
fn a_dotted_name_a_link_and_either_revision_work() {
    for mode in ["old", "new"] {
        let (project, model, finished) = eval_with(in_mode(mode));
        finished.output();
        assert_has(&model.requests()[1], &["bill file:///7.pdf"]);
        assert!(!project.0.path("ended").exists());
    }
}

#[test]
fn a_server_that_stays_gets_sigterm_and_one_that_dies_is_quoted() {
    assert!(eval_with(in_mode("stays")).0.0.path("ended").exists());
    for (mode, words) in
        [("dies", "`shop` broke down"), ("dies_early", "cannot start the MCP server `shop`")]
    {
        assert_has(
            eval_with(in_mode(mode)).2.stderr,
            &[&format!("{words}: Traceback | KeyError: 7")],
        );
    }
}

#[test]
fn a_server_s_tools_can_be_marked() {
    let server = |acts| json!({ "command": "sh", "args": ["server.sh"], "acts": [acts] });
    let (.., finished) = eval_with(server("orders_gett"));
    assert_has(finished.failure(), &["`acts`", "the nearest is `orders_get`"]);

    let task = json!({ "id": "a", "user": "Wait.", "expect": { "calls": [] } });
    let project =
        Project::new(&json!({ "servers": { "shop": server("orders_get") }, "tasks": [task] }));
    project.0.write("server.sh", SERVER);
    let model = Model::playing([calls("orders_get", "{}"), says("Done.")]);
    project.eval(&model, &["--only", "none", "--log", "log"]).output();
    assert_eq!(project.logged("outcome")[0]["wrong_actions"], 1);
}
