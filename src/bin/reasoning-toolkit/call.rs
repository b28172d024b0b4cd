//! `call`: one run over JSON Lines, for programs in any language.

use std::{
    collections::HashMap,
    io::{self, BufRead, Read},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use reasoning_toolkit::{Call, Config, FailureKind, LogReader, Outcome, Reply, Run, Toolset};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json, value::RawValue};

use crate::{flags::LogFlags, log::Source, terminal};

const MAX_LINE_MEBIBYTES: u64 = 64;

#[derive(clap::Args)]
#[command(
    after_help = r#"Each line of input gets one line of output, with content, is_error, step, notes and signal.

Input:
  {"name": "think", "arguments": {"title": "Plan", "thought": "…"}}   a call to answer
  {"name": "refund", "arguments": {}, "check": true}                  may your own tool run?
  {"name": "refund", "arguments": {}, "result": "done"}               your own tool has run
  {"system_prompt": "…"}                                              where an action's id can come from
  {"user_message": "…"}                                               the user spoke
  {"answer": "…"}                                                     the model answered
  {"usage": {"input_tokens": 812, "output_tokens": 40}}               what a request cost
  {"outcome": {"setup": "toolkit", "task": "a", "score": 1}}          how the run did

Give each line about a call the key "response", with any name for the model's response in which it
came. Without it, each call counts as a response of its own. With `require` or `strict_checkpoint`,
such a line is an error.

Example:
  reasoning-toolkit call --log steps.jsonl < calls.jsonl"#
)]
pub struct Args {
    /// Name the run, and carry on with it if the log already holds it
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    #[command(flatten)]
    log: LogFlags,
}

#[derive(Deserialize)]
struct Line {
    name: Option<String>,
    arguments: Option<Box<RawValue>>,
    id: Option<Box<RawValue>>,
    response: Option<Box<RawValue>>,
    result: Option<Box<RawValue>>,
    is_error: Option<bool>,
    duration_ms: Option<f64>,
    check: Option<bool>,
    system_prompt: Option<String>,
    user_message: Option<String>,
    answer: Option<String>,
    usage: Option<Value>,
    outcome: Option<Value>,
}

#[derive(Deserialize)]
struct UsageLine {
    #[serde(alias = "prompt_tokens")]
    input_tokens: u64,
    #[serde(alias = "completion_tokens")]
    output_tokens: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OutcomeLine {
    setup: String,
    task: Value,
    trial: Option<u64>,
    /// Null for a run that could not be scored. It cannot be left out by mistake.
    score: Value,
    reason: Option<String>,
    failure: Option<String>,
    wrong_actions: Option<u64>,
}

/// A model's call may carry other keys, but a misspelt one in the host's report would falsify the log.
const REPORT_KEYS: &[&str] =
    &["name", "arguments", "id", "response", "result", "is_error", "duration_ms", "check"];

pub async fn main(args: Args, config: Config) -> Result<()> {
    let needs_response = order_depends_on_responses(&config);
    let tools = args.log.toolset(config)?;
    tools.check_for_bare_run()?;
    let run = start_run(&args, &tools)?;
    let max_bytes = MAX_LINE_MEBIBYTES << 20;
    let mut input = io::stdin().lock();
    for number in 1.. {
        let mut line = Vec::new();
        if input.by_ref().take(max_bytes).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        let is_too_long = line.len() as u64 == max_bytes && !line.ends_with(b"\n");
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        let reply = if is_too_long {
            input.skip_until(b'\n')?;
            Err(anyhow::anyhow!("the line is over {MAX_LINE_MEBIBYTES} MiB"))
        } else if line.is_empty() {
            continue;
        } else {
            answer(&run, line, needs_response).await
        };
        let output =
            reply.map_or_else(|problem| bad_line(number, &problem), |reply| output_line(&reply));
        terminal::print(&output.to_string())?;
    }
    Ok(())
}

/// These guards ask what the model has seen, and it has seen no result of the same response.
fn order_depends_on_responses(config: &Config) -> bool {
    let guards = &json!(config)["guards"];
    !guards["require"].is_null() || guards["strict_checkpoint"] == true
}

fn start_run(args: &Args, tools: &Toolset) -> Result<Run> {
    Ok(match (&args.run, &args.log.log) {
        (Some(id), Some(log)) if log.is_file() => {
            let mut events = Vec::new();
            Source::open(log)?.read(LogReader::new, |event| {
                events.extend((event.run_id() == id).then_some(event));
                Ok(())
            })?;
            tools.resume_run(id, events)
        }
        (Some(id), _) => tools.start_run_with_id(id),
        (None, _) => tools.start_run(),
    })
}

async fn answer(run: &Run, line: &[u8], needs_response: bool) -> Result<Reply> {
    let text = str::from_utf8(line).ok().filter(|text| !text.contains('\0'));
    let Some(text) = text else { bail!("the text is not UTF-8") };
    ensure!(text.starts_with('{'), "expected one JSON object on each line");
    // serde's own message would quote the input, at any length.
    let line: Line = serde_json::from_str(text).map_err(|error| {
        let cause = if error.is_data() {
            "a field has the wrong type, or comes twice"
        } else {
            "not valid JSON"
        };
        anyhow::anyhow!("{cause} (column {})", error.column())
    })?;

    match (&line.name, &line.user_message, &line.answer) {
        (Some(name), None, None) => {
            ensure!(
                !needs_response || !plain(line.response.as_deref()).is_empty(),
                "with `require` or `strict_checkpoint`, each line about a call needs `response`: any name for the model's response in which it came, such as its id or number"
            );
            return tool_call(run, name, &line, text).await;
        }
        (None, Some(text), None) => run.record_user_message(text),
        (None, None, Some(text)) => run.record_answer(text),
        (None, None, None) if let Some(prompt) = &line.system_prompt => {
            run.set_system_prompt(prompt)
        }
        (None, None, None) if line.usage.is_some() || line.outcome.is_some() => {
            measure(run, &line)?
        }
        _ => bail!(
            "expected one of `name`, `user_message`, `answer`, `system_prompt`, `usage` and `outcome`"
        ),
    }
    Ok(Reply::ok(""))
}

fn measure(run: &Run, line: &Line) -> Result<()> {
    let usage = line.usage.as_ref().map(|usage| {
        UsageLine::deserialize(usage)
            .ok()
            .context("`usage` needs `input_tokens` and `output_tokens`")
    });
    let (usage, outcome) = (usage.transpose()?, line.outcome.as_ref().map(outcome).transpose()?);
    usage.into_iter().for_each(|usage| run.record_usage(usage.input_tokens, usage.output_tokens));
    outcome.into_iter().for_each(|outcome| run.record_outcome(outcome));
    Ok(())
}

fn outcome(line: &Value) -> Result<Outcome> {
    const FORM: &str = "`outcome` takes `setup`, `task` and `score`, and if you like `trial`, `reason`, `failure` and `wrong_actions` (a count)";
    let OutcomeLine { setup, task, trial, score, reason, failure, wrong_actions } =
        OutcomeLine::deserialize(line).ok().context(FORM)?;
    let task = match task {
        Value::String(task) => task,
        Value::Number(task) => task.to_string(),
        _ => bail!("`task` must be text or a number"),
    };
    let outcome = match score {
        Value::Null => Outcome::unscored(setup, task),
        Value::Bool(solved) => Outcome::new(setup, task, solved),
        score => {
            let score = score.as_f64().context("`score` must be a number, true, false or null")?;
            Outcome::scored(setup, task, score)?
        }
    };
    let failure = failure.map(failure_kind).transpose()?;
    ensure!(
        failure.is_none() || (outcome.score().is_some() && !outcome.is_solved()),
        "`failure` is only for a run that failed, with a score under 1"
    );
    let outcome = failure.into_iter().fold(outcome, Outcome::with_failure);
    let outcome = wrong_actions.into_iter().fold(outcome, Outcome::with_wrong_actions);
    Ok(trial.into_iter().fold(outcome, Outcome::with_trial).with_reason(reason.unwrap_or_default()))
}

/// A log's reader takes any unknown kind for `other`, which would hide a misspelling here.
fn failure_kind(name: String) -> Result<FailureKind> {
    let kind = FailureKind::deserialize(json!(name)).ok().filter(|kind| kind.to_string() == name);
    kind.context(
        "`failure` must be `wrong_action`, `missing_action`, `skipped_lookup`, `wrong_answer`, \
         `call_as_text`, `cut_off`, `stuck`, `failed_check` or `other`",
    )
}

async fn tool_call(run: &Run, name: &str, line: &Line, text: &str) -> Result<Reply> {
    let (arguments, id) = (plain(line.arguments.as_deref()), plain(line.id.as_deref()));
    let response = plain(line.response.as_deref());
    let call = Call::new(name, &arguments).id(&id).in_response(&response);
    let is_check = line.check == Some(true);
    if !is_check && line.result.is_none() {
        return Ok(run.call_all([call]).await.remove(0));
    }
    let fields: HashMap<String, Option<IgnoredAny>> = serde_json::from_str(text)?;
    let is_known =
        fields.iter().all(|(key, value)| value.is_none() || REPORT_KEYS.contains(&key.as_str()));
    ensure!(is_known, "a line about your own tool takes only the keys {}", REPORT_KEYS.join(", "));

    let Some(result) = line.result.as_deref() else {
        return Ok(run.check_tool_call(call).err().unwrap_or_else(|| Reply::ok("")));
    };
    ensure!(!is_check, "`check` comes before the tool runs, and `result` after; send two lines");
    let reply = if line.is_error == Some(true) { Reply::error } else { Reply::ok };
    let duration =
        line.duration_ms.map(|millis| Duration::try_from_secs_f64(millis / 1000.0)).transpose()?;
    let result = plain(Some(result));
    let reply = run.finish_tool_call(call, reply(result.clone()), duration);
    // The host has the result already, so there is content only when a guard has added to it.
    Ok(if reply.content() == result { Reply::ok("") } else { reply })
}

/// A string's text, and any other value's JSON.
fn plain(value: Option<&RawValue>) -> String {
    let Some(json) = value.map(RawValue::get) else { return String::new() };
    serde_json::from_str(json).unwrap_or_else(|_| json.to_owned())
}

fn output_line(reply: &Reply) -> Value {
    json!({
        "content": reply.content(),
        "is_error": reply.is_error(),
        "step": reply.step(),
        "notes": reply.notes(),
        "signal": reply.signal(),
    })
}

/// The note tells the host that the mistake is its own, and not the model's.
fn bad_line(number: u64, problem: &anyhow::Error) -> Value {
    let mut line = output_line(&Reply::error(format!("Input line {number}: {problem}")));
    line["notes"] = json!([{ "kind": "bad_line", "message": problem.to_string() }]);
    line
}
