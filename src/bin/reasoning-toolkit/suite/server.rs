//! An entry of `mcpServers`, as Claude Code, Cursor and VS Code write it.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    path::{Path, PathBuf},
    sync::{LazyLock, Mutex},
};

use anyhow::{Context, Result, bail};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::process::Command;

use crate::{client::key_variables, terminal};

const UNSUPPORTED: [(&str, &str); 3] = [
    ("url", "only a server that talks over stdio can be started afresh for each run"),
    ("headers", "only a server that talks over stdio can be started afresh for each run"),
    ("envFile", "export its variables, and name them under `env` as ${NAME}"),
];

#[derive(Deserialize, Serialize)]
#[serde(try_from = "Map<String, Value>")]
pub struct ServerSpec(Stdio);

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Stdio {
    command: String,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, Value>,
    cwd: Option<String>,
    #[serde(rename = "type")]
    transport: Option<Transport>,
    /// The names of its tools that act.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    acts: Vec<String>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Transport {
    Stdio,
}

impl TryFrom<Map<String, Value>> for ServerSpec {
    type Error = String;

    fn try_from(keys: Map<String, Value>) -> Result<Self, String> {
        if let Some((key, advice)) = UNSUPPORTED.iter().find(|(key, _)| keys.contains_key(*key)) {
            return Err(format!("an MCP server's `{key}` is not supported: {advice}"));
        }
        serde_path_to_error::deserialize(keys)
            .map(Self)
            .map_err(|error| format!("in an MCP server, {error}"))
    }
}

impl ServerSpec {
    /// It inherits every variable but the keys of model providers.
    pub fn command(&self, folder: &Path) -> Result<Command> {
        let (Stdio { command, args, env, cwd, .. }, expand) =
            (&self.0, |text: &String| expand(text, folder));
        let mut command = Command::new(expand(command)?);
        command.args(args.iter().map(expand).collect::<Result<Vec<_>>>()?);
        command.current_dir(folder.join(cwd.as_ref().map(expand).transpose()?.unwrap_or_default()));
        for key in key_variables() {
            command.env_remove(key);
        }
        for (name, value) in env {
            match value {
                Value::Null => command.env_remove(name),
                Value::String(text) => command.env(name, expand(text)?),
                other => command.env(name, other.to_string()),
            };
        }
        Ok(command)
    }

    pub fn actions(&self) -> &[String] {
        &self.0.acts
    }

    /// As it is written, so that no variable's value shows.
    pub fn program(&self) -> &str {
        &self.0.command
    }
}

fn expand(text: &str, folder: &Path) -> Result<String> {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"\$\{(?:(?<kind>env|input):)?(?<name>[A-Za-z_][\w.-]*)(?::-(?<default>[^}]*))?\}",
        )
        .expect("the tests use it")
    });
    let (mut expanded, mut end) = (String::new(), 0);
    for found in VARIABLE.captures_iter(text) {
        let (whole, name) = (found.get_match(), &found["name"]);
        let path = |path: PathBuf| path.to_string_lossy().into_owned();
        let (kind, default) = (
            found.name("kind").map(|kind| kind.as_str()),
            found.name("default").map(|default| default.as_str()),
        );
        let set = env::var(name)
            .ok()
            .filter(|value| default.is_none() || !value.is_empty())
            .or(default.map(str::to_owned));
        let value = match (kind, name) {
            (Some("input"), _) => {
                bail!("`{}` is not supported, as nobody is asked; use a variable", whole.as_str())
            }
            (Some(_), _) => set.with_context(|| format!("the variable {name} is not set"))?,
            (None, "workspaceFolder") => path(folder.into()),
            (None, "userHome") => path(env::home_dir().context("there is no home folder")?),
            // As in Claude Code. It may be meant for a shell, which gets the server's own `env`.
            (None, _) => set.unwrap_or_else(|| {
                warn_once_of(name);
                whole.as_str().into()
            }),
        };
        expanded.extend([&text[end..whole.start()], &value]);
        end = whole.end();
    }
    Ok(expanded + &text[end..])
}

fn warn_once_of(name: &str) {
    static WARNED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if WARNED.lock().is_ok_and(|mut warned| warned.insert(name.into())) {
        terminal::report(
            "warning",
            format_args!("the variable {name} is not set, so ${{{name}}} stays as it is written"),
        );
    }
}
