use reasoning_toolkit::*;
use serde_json::json;

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn the_state_of_concurrent_runs_never_mixes() {
    let tools = agent().tool(tenant_tool()).build().unwrap();
    let serve = |number| {
        let run = tools.start_run().with_state(Tenant(format!("tenant {number}")));
        tokio::spawn(async move {
            let call = json!({ "type": "tool_use", "id": "a", "name": "tenant", "input": {} });
            let mut chat = run.conversation(Format::Anthropic);
            chat.say("Hi");
            let turn = chat.respond(&json!({ "content": [call] })).await.unwrap();
            assert_eq!(turn.messages()[1]["content"][0]["content"], format!("tenant {number}"));
        })
    };
    futures::future::try_join_all((0..50).map(serve)).await.unwrap();
    assert!(tools.start_run().call("tenant", "{}").await.is_error());
}

#[tokio::test]
async fn state_is_never_logged_and_a_resumed_run_takes_it_anew() {
    let tools = agent().tool(tenant_tool()).build().unwrap();
    let run = tools.start_run_with_id("a").with_state(Tenant("SECRET".into())).with_state(7_u8);
    think(&run, "Hm.");
    assert!(!format!("{run:?}{}", json!(run.events())).contains("SECRET"));
    assert_eq!(run.state::<u8>().as_deref(), Some(&7));

    let resumed = tools.resume_run("a", run.events()).with_state(Tenant("again".into()));
    assert_eq!(resumed.call("tenant", "{}").await.content(), "again");
    assert!(resumed.state::<u8>().is_none());
}
