//! The server's rules, in raw JSON-RPC. tests/interop drives it with the official client.

use reasoning_toolkit::*;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

use crate::support::*;

struct Client(BufReader<DuplexStream>);

impl Client {
    fn of(tools: ToolsetBuilder) -> Self {
        let (ours, theirs) = tokio::io::duplex(1 << 16);
        let (input, output) = tokio::io::split(theirs);
        tokio::spawn(mcp::serve(tools.build().unwrap(), input, output));
        Self(BufReader::new(ours))
    }

    async fn send(&mut self, line: impl ToString) -> Value {
        self.0.write_all(format!("{}\n", line.to_string()).as_bytes()).await.unwrap();
        let mut reply = String::new();
        self.0.read_line(&mut reply).await.unwrap();
        serde_json::from_str(&reply).unwrap()
    }

    async fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.send(request(name, arguments)).await["result"].take()
    }
}

/// The id comes last, as some clients write it.
pub fn request(name: &str, arguments: Value) -> Value {
    let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
    json!({ "jsonrpc": "2.0", "method": "tools/call", "params": { "name": name, "arguments": arguments, "_meta": meta }, "id": 7 })
}

#[tokio::test]
async fn guarded_calls_need_a_run_id_and_the_table_of_runs_is_bounded() {
    let mut client = Client::of(agent().guards(Guards::default().checkpoint(["refund"])));
    let mut think = async |run_id: Value| {
        let result = client
            .call("think", json!({ "title": "T", "thought": "Same.", "run_id": run_id }))
            .await;
        (result["content"][0]["text"] == "Noted.", result["isError"] == true)
    };
    let (plain, reminder, signal) = ((true, false), (false, false), (false, true));
    for expected in [plain, reminder, signal] {
        assert_eq!(think(Value::Null).await, plain);
        assert_eq!(think(json!("a")).await, expected);
    }
    for other in 0..128 {
        assert_eq!(think(json!(other)).await, plain);
    }
    assert_eq!(think(json!("a")).await, plain);
    assert_eq!(client.call("refund", json!({ "id": 1, "run_id": "b" })).await["isError"], true);
    assert_has(client.call("refund", json!({ "id": 1 })).await, &["Not run.", "needs a run_id"]);
}

#[tokio::test]
async fn a_tools_own_run_id_argument_reaches_it() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Job {
        run_id: String,
    }
    let mut client =
        Client::of(
            agent().tool(create_tool("job", "Finds a job.", |job: Job| async { Ok(job.run_id) })),
        );
    assert_eq!(client.call("job", json!({ "run_id": "mine" })).await["content"][0]["text"], "mine");
}

#[tokio::test]
async fn every_oversized_or_broken_request_gets_an_answer() {
    let mut client = Client::of(agent());
    let with_thought =
        |raw: &str| request("think", json!({ "thought": "@" })).to_string().replace("\"@\"", raw);
    let cases = [
        ("{\"jsonrpc\": \"2.0\", \"id\": 7, \"met".to_owned(), json!([null, -32700])),
        (with_thought(&format!("\"{}\"", "x".repeat(17 << 20))), json!([7, -32600])),
        (with_thought(&("[".repeat(999) + &"]".repeat(999))), json!([7, -32700])),
        (r#"{"id": 7, "method": 3}"#.to_owned(), json!([7, -32600])),
    ];
    for (line, expected) in cases {
        let reply = client.send(line).await;
        assert_eq!(json!([reply["id"], reply["error"]["code"]]), expected);
        assert_ne!(reply.get("id"), Some(&Value::Null));
        assert_eq!(
            client.call("think", json!({ "thought": "Still here." })).await["isError"],
            false
        );
    }
    assert_eq!(
        client.call("think", json!({ "thought": "x".repeat(2 << 20) })).await["isError"],
        true
    );
    assert_eq!(client.send(request("ponder", json!({}))).await["error"]["code"], -32602);
}

#[tokio::test]
async fn examples_as_turns_are_refused_rather_than_lost() {
    let served = mcp::serve(
        toolset(options().few_shot_as_turns(true)),
        tokio::io::empty(),
        tokio::io::sink(),
    );
    assert_has(served.await.unwrap_err(), &["few_shot_as_turns"]);
}

#[tokio::test]
async fn steps_count_as_in_a_row_only_under_a_limit_that_the_user_set() {
    for (guards, signals) in [(Guards::default(), 0), (Guards::default().max_in_a_row(8), 20)] {
        let (seen, run_id) = (Collector::default(), "a");
        let mut client = Client::of(agent().guards(guards).sink(seen.sink()));
        for number in 0..30 {
            client
                .call("think", json!({ "thought": format!("Step {number}"), "run_id": run_id }))
                .await;
        }
        assert_eq!(kinds(&seen.events()).iter().filter(|kind| *kind == "signal").count(), signals);
    }
}

#[tokio::test]
async fn a_name_that_is_off_and_half_a_character_are_read() {
    let seen = Collector::default();
    let line =
        request("Think", json!({ "thought": "a HALF" })).to_string().replace("HALF", r"\ud83d");
    assert_eq!(Client::of(agent().sink(seen.sink())).send(line).await["result"]["isError"], false);
    assert_eq!(seen.events()[0].step().unwrap().text(), "a \u{fffd}");
}

#[tokio::test]
async fn an_option_that_cannot_work_here_is_refused() {
    let elsewhere = || agent().host_tools(["wire"]);
    for (tools, words) in [
        (agent().host_tool::<Order>("wire", "Pays."), "`wire` is a `host_tool`"),
        (elsewhere().guards(Guards::default().require("wire", ["lookup"])), "cannot name `wire`"),
        (elsewhere().guards(Guards::default().require("refund", ["wire"])), "cannot name `wire`"),
        (elsewhere().guards(Guards::default().checkpoint(["wire"])), "cannot name `wire`"),
    ] {
        let served = mcp::serve(tools.build().unwrap(), tokio::io::empty(), tokio::io::sink());
        assert_has(served.await.unwrap_err(), &[words]);
    }
}

proptest::proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn calls_that_overlap_keep_the_order(script in crate::safety::scripts(), rules in crate::safety::rules()) {
        let (seen, runtime) = (Collector::default(), tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap());
        let slow = |name| create_tool(name, "Takes a while.", |order: Order| async move {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
            Ok(order.id)
        });
        let tools = rules.on(Toolset::builder().tool(slow("lookup")).tool(slow("refund")));
        let paid = runtime.block_on(async {
            let (mut client, mut paid) = (Client::of(tools.sink(seen.sink())), Vec::new());
            for calls in &script {
                let line = |(number, (name, id)): (usize, &(&str, u32))| {
                    let mut request = request(name, json!({ "id": id, "run_id": "a" }));
                    request["id"] = number.into();
                    request
                };
                let start = seen.events().len();
                client.send(calls.iter().enumerate().map(line).collect::<Value>()).await;
                paid.push(crate::safety::refunds_in(&seen.events()[start..]));
            }
            paid
        });
        assert_eq!(paid, rules.rightly_paid(&script));
    }
}
