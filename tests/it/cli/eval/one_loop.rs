//! What `eval` measures is what a user ships.

use reasoning_toolkit::{
    Config, ErrorKind,
    Format::{self, Anthropic, Gemini, OpenAiChat, OpenAiResponses},
    Toolset,
};

use super::*;

const SYSTEM: &str = "You are a support agent.";
const MESSAGES: [&str; 2] = ["Where is order 1?", "And now?"];
const CONFIGS: [&str; 3] = [
    "{}",
    r#"{ "few_shot_as_turns": true }"#,
    r#"{ "think": false, "analyze": false, "think_after": ["lookup"] }"#,
];

/// Answers the first message after a look-up and an empty reply, and never answers the second.
fn model(format: Format) -> Model {
    Model::new(move |_, count| {
        let line = match count {
            1 => text(""),
            2 => text("On its way."),
            _ => Line("", vec![("lookup", json!({ "id": count + 1 }))]),
        };
        let mut body = line.body(format).to_string();
        // An id of its own, so that no random one takes its place.
        body = body.replace("call_0", &format!("call_{count}"));
        Move::Raw(200, vec![], body.parse().unwrap())
    })
}

/// The README's loop. A provider's own needs are the only additions.
async fn readme_loop(tools: &Toolset, format: Format, url: &str) -> reasoning_toolkit::Result<()> {
    let client = reqwest::Client::new();
    let chat = tools.start_run().conversation(format).with_system(SYSTEM);
    let mut chat = chat.with_prompt_cache(format == Anthropic);
    for message in MESSAGES {
        chat.say(message);
        loop {
            let mut request = chat.request()?;
            if format != Gemini {
                request["model"] = "m".into();
            }
            if format == Anthropic {
                request["max_tokens"] = 8192.into();
            }
            let response = client.post(url).json(&request).send().await.unwrap();
            if chat.respond(&response.json().await.unwrap()).await?.answer().is_some() {
                break;
            }
        }
    }
    Ok(())
}

#[tokio::test]
async fn eval_sends_the_requests_of_the_readmes_loop_byte_for_byte() {
    let providers = [
        ("llamacpp:m", OpenAiChat, "LLAMACPP_API_BASE_URL", "LLAMACPP_API_KEY"),
        ("openai:m", OpenAiResponses, "OPENAI_BASE_URL", "OPENAI_API_KEY"),
        ("anthropic:m", Anthropic, "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
        ("gemini:m", Gemini, "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"),
    ];
    let lookup = Toolset::builder().tool(order_tool("lookup")).build().unwrap();
    let result = |id| json!({ "tool": "lookup", "arguments": { "id": id }, "result": format!("order {id}") });
    let project = Project::new(&json!({
        "system": SYSTEM,
        "tools": lookup.definitions(Format::Mcp).unwrap(),
        "tasks": [{ "id": 1, "user": MESSAGES, "results": (1..40).map(result).collect::<Value>(), "expect": { "calls": ["lookup"] } }],
    }));
    for config in CONFIGS {
        let builder = Config::from_file(project.0.write("c.json", config)).unwrap().into_builder();
        let tools = builder.unwrap().tool(order_tool("lookup")).build().unwrap();
        for (name, format, url, key) in providers {
            let (shipped, measured) = (model(format), model(format));
            let error = readme_loop(&tools, format, &shipped.url).await.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Stuck);

            let mut eval =
                command(&["eval", "suite.json", "--config", "c.json", "--only", "toolkit"]);
            eval.envs([(url, &*measured.url), (key, "k")]).args(["--model", name]);
            let finished = finish(eval.current_dir(project.0.path("")), "");
            assert_has(finished.stderr, &["no answer after 32 turns"]);

            assert_eq!(shipped.bodies().len(), 3 + 32, "{name} {config}");
            assert!(forbids_calls(shipped.requests().last().unwrap()));
            assert_eq!(measured.bodies().len(), shipped.bodies().len());
            for (measured, shipped) in measured.bodies().iter().zip(&shipped.bodies()) {
                assert_eq!(measured, shipped, "{name} {config}");
            }
        }
    }
}
