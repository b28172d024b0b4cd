//! An agent whose answer shows as it is written, and whose thoughts do not.
//!
//! `cargo run -p streaming-example -- MODEL "question" [--guided]`, with `OPENAI_API_KEY` or `OPENAI_BASE_URL` set.

use std::{
    env,
    error::Error,
    io::{Write, stdout},
};

use futures_util::TryStreamExt;
use reasoning_toolkit::{Format, ReasoningOptions, Toolset, create_reasoning_tools};
use serde_json::Value;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let (model, question) =
        env::args().nth(1).zip(env::args().nth(2)).ok_or("give a model and a question")?;
    let options = ReasoningOptions::default().analyze(false).few_shot_as_turns(true);
    let is_guided = env::args().nth(3).is_some_and(|flag| flag == "--guided");
    let tools = Toolset::from(create_reasoning_tools(options.guided(is_guided))?);

    let client = async_openai::Client::new();
    let mut chat = tools.start_run().conversation(Format::OpenAiChat);
    chat.say(question);
    loop {
        let mut request = chat.request()?;
        (request["model"], request["stream"]) = (model.as_str().into(), true.into());
        let mut events = client.chat().create_stream_byot::<_, Value>(request).await?;
        let mut stream = chat.stream();
        while let Some(event) = events.try_next().await? {
            print!("{}", stream.push(&event)?.unwrap_or_default());
            stdout().flush()?;
        }
        if chat.respond(&stream.finish()?).await?.answer().is_some() {
            break;
        }
    }
    println!("\n({} steps)", chat.run().steps().len());
    Ok(())
}
