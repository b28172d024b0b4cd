//! A tool made from an async closure.

use std::fmt;

use async_trait::async_trait;
use futures_util::{FutureExt, future::BoxFuture};
use schemars::{JsonSchema, Schema};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{CallContext, Reply, Tool, wording::FAILED};
use crate::{
    input::{is_blank, shorten},
    schema::{Fitted, fit_arguments},
    trace::Reason,
};

/// Together with the rest of its sentence, these fit a refusal.
const MAX_PATH_BYTES: usize = 54;
const MAX_CAUSE_CHARS: usize = 105;

/// Why a tool failed. `?` and `"text".into()` both make one.
///
/// Its message goes to the model. Its chain of sources goes to the log alone.
pub type ToolError = Box<dyn std::error::Error + Send + Sync>;

/// Makes a tool from an async closure over a typed argument struct.
///
/// The struct gives the schema, with its doc comments as descriptions; for no arguments, use
/// `struct Nothing {}`. A string result goes to the model as it is, and any other as JSON.
///
/// Arguments that do not fit the schema are refused, so a bound such as
/// `#[schemars(range(max = 100))]` holds. A value with just one reading that loses nothing, such as
/// `"2"` for an integer, is mended and leaves a [note](Reply::notes). Unknown fields are passed
/// over, unless the struct has `#[serde(deny_unknown_fields)]`.
///
/// ```
/// use std::{collections::HashMap, sync::Arc};
///
/// use reasoning_toolkit::create_tool;
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Lookup {
///     /// The id on the receipt.
///     order_id: String,
/// }
///
/// let orders = Arc::new(HashMap::from([("A17".to_owned(), "shipped on Monday")]));
/// let lookup_order = create_tool("lookup_order", "Finds an order.", move |lookup: Lookup| {
///     // Each call takes its own handle on shared state.
///     let orders = orders.clone();
///     async move { Ok(*orders.get(&lookup.order_id).ok_or("no such order")?) }
/// });
/// ```
pub fn create_tool<Arguments, Output, Work>(
    name: impl Into<String>,
    description: impl Into<String>,
    function: impl Fn(Arguments) -> Work + Send + Sync + 'static,
) -> FunctionTool
where
    Arguments: DeserializeOwned + JsonSchema,
    Output: Serialize,
    Work: Future<Output = Result<Output, ToolError>> + Send + 'static,
{
    create_tool_with_context(name, description, move |arguments, _| function(arguments))
}

/// Like [`create_tool`], for a closure that also takes the [`CallContext`].
///
/// Take what you need from the context before the `async` block, which cannot borrow it.
///
/// ```
/// use reasoning_toolkit::{Toolset, create_tool_with_context};
/// # futures::executor::block_on(async {
///
/// struct Tenant(&'static str);
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Nothing {}
///
/// let shop_name = create_tool_with_context("shop_name", "Names the shop.", |_: Nothing, context| {
///     let tenant = context.state::<Tenant>();
///     async move { Ok(tenant.ok_or("there is no tenant")?.0) }
/// });
/// let tools = Toolset::builder().tool(shop_name).build()?;
///
/// let run = tools.start_run().with_state(Tenant("Kettle & Co"));
/// assert_eq!(run.call("shop_name", "{}").await.content(), "Kettle & Co");
/// # Ok::<(), reasoning_toolkit::Error>(()) }).unwrap();
/// ```
pub fn create_tool_with_context<Arguments, Output, Work>(
    name: impl Into<String>,
    description: impl Into<String>,
    function: impl Fn(Arguments, &CallContext<'_>) -> Work + Send + Sync + 'static,
) -> FunctionTool
where
    Arguments: DeserializeOwned + JsonSchema,
    Output: Serialize,
    Work: Future<Output = Result<Output, ToolError>> + Send + 'static,
{
    let start = move |arguments: &str, context: &CallContext<'_>| {
        let work = function(parse(arguments)?, context);
        Ok(async move { to_content(&work.await?) }.boxed())
    };
    FunctionTool {
        name: name.into(),
        description: description.into(),
        schema: schemars::schema_for!(Arguments),
        read_only_hint: None,
        start: Box::new(start),
    }
}

/// Makes a tool whose `schema` is known only at run time.
///
/// Arguments are checked and mended before `work` gets them, as for [`create_tool`].
///
/// ```
/// use reasoning_toolkit::{Toolset, create_dynamic_tool};
/// use serde_json::{Value, json};
/// # futures::executor::block_on(async {
///
/// let schema = json!({ "type": "object", "properties": { "cents": { "type": "integer" } }, "required": ["cents"] });
/// let pay = create_dynamic_tool("pay", "Pays.", schema, |arguments: Value| async move {
///     Ok(format!("paid {}", arguments["cents"]))
/// });
/// let run = Toolset::builder().tool(pay).build()?.start_run();
/// assert!(run.call("pay", r#"{"dollars": "lots"}"#).await.is_error());
/// assert_eq!(run.call("pay", r#"{"cents": 5}"#).await.content(), "paid 5");
/// # Ok::<(), reasoning_toolkit::Error>(()) }).unwrap();
/// ```
pub fn create_dynamic_tool<Output, Work>(
    name: impl Into<String>,
    description: impl Into<String>,
    schema: impl Into<Value>,
    work: impl Fn(Value) -> Work + Send + Sync + 'static,
) -> FunctionTool
where
    Output: Serialize,
    Work: Future<Output = Result<Output, ToolError>> + Send + 'static,
{
    // What is no object fails when the toolset is built.
    let schema = schema.into().as_object().cloned().unwrap_or_default().into();
    let start = move |arguments: &str, _: &CallContext<'_>| {
        let work = work(parse(arguments)?);
        Ok(async move { to_content(&work.await?) }.boxed())
    };
    FunctionTool {
        name: name.into(),
        description: description.into(),
        schema,
        read_only_hint: None,
        start: Box::new(start),
    }
}

/// The arguments as a tool with this `schema` must get them, or else their refusal.
pub(crate) fn fitted(schema: Schema, arguments: &str) -> Result<Fitted, Reply> {
    // Some servers send nothing at all for a call without arguments.
    let arguments = if is_blank(arguments) { "{}" } else { arguments };
    if !arguments.trim_start().starts_with('{') {
        return Err(Reply::not_an_object());
    }
    fit_arguments(schema, arguments).map_err(|problem| {
        // The model's text is quoted whole or not at all: no pattern redacts half of a secret.
        let is_short = problem.len() <= MAX_PATH_BYTES + MAX_CAUSE_CHARS;
        let cause = if is_short { &problem } else { "they do not fit" };
        parse::<Value>(arguments).err().unwrap_or_else(|| bad_arguments(cause))
    })
}

/// The same as an object.
#[cfg(feature = "mcp")]
pub(crate) fn checked(
    schema: &serde_json::Map<String, Value>,
    arguments: &str,
) -> Result<serde_json::Map<String, Value>, Reply> {
    parse(&fitted(schema.clone().into(), arguments)?.text)
}

pub(crate) fn bad_arguments(cause: &str) -> Reply {
    let message = format!("Bad arguments: {cause}. Call again with JSON that fits the schema.");
    Reply::refusal(Reason::InvalidValue, &message)
}

/// The [`Tool`] that [`create_tool`] or [`create_dynamic_tool`] makes.
pub struct FunctionTool {
    name: String,
    description: String,
    schema: Schema,
    read_only_hint: Option<bool>,
    start: Box<Start>,
}

impl FunctionTool {
    /// Says whether the tool only reads. See [`Tool::read_only_hint`].
    #[must_use]
    pub fn with_read_only_hint(self, only_reads: bool) -> Self {
        Self { read_only_hint: Some(only_reads), ..self }
    }
}

/// Parses the arguments and starts the work.
type Start = dyn Fn(&str, &CallContext<'_>) -> Result<Running, Reply> + Send + Sync;
type Running = BoxFuture<'static, Result<String, ToolError>>;

#[async_trait]
impl Tool for FunctionTool {
    fn name(&self) -> &str {
        &self.name
    }

    fn description(&self) -> &str {
        &self.description
    }

    fn schema(&self) -> Schema {
        self.schema.clone()
    }

    fn read_only_hint(&self) -> Option<bool> {
        self.read_only_hint
    }

    async fn call(&self, arguments: &str, context: &CallContext<'_>) -> Reply {
        let Fitted { text, notes } = match fitted(self.schema(), arguments) {
            Ok(fitted) => fitted,
            Err(refusal) => return refusal,
        };
        let reply = match (self.start)(&text, context) {
            Ok(running) => running.await.map_or_else(|error| failure(&error), Reply::ok),
            Err(refusal) => refusal,
        };
        Reply { notes, ..reply }
    }
}

fn parse<Arguments: DeserializeOwned>(arguments: &str) -> Result<Arguments, Reply> {
    let mut json = serde_json::Deserializer::from_str(arguments);
    let parsed = serde_path_to_error::deserialize(&mut json).map_err(|error| {
        // The model's text is quoted whole or not at all: no pattern redacts half of a secret.
        let path = error.path().iter().next().map(|_| format!(" in {}", error.path()));
        let path = path.filter(|path| path.len() <= MAX_PATH_BYTES);
        refusal(error.inner(), &path.unwrap_or_default())
    })?;
    json.end().map(|()| parsed).map_err(|error| refusal(&error, ""))
}

fn to_content(output: &impl Serialize) -> Result<String, ToolError> {
    let json = serde_json::to_string(output)?;
    Ok(serde_json::from_str(&json).unwrap_or(json))
}

fn failure(error: &ToolError) -> Reply {
    let reply = Reply::error(format!("{FAILED}{error}"));
    match error.source() {
        Some(cause) => reply.caused_by(cause),
        None => reply,
    }
}

fn refusal(error: &serde_json::Error, place: &str) -> Reply {
    if error.is_eof() {
        return Reply::cut_off();
    }
    let cause = error.to_string();
    // serde quotes the offending value, which the model has no need to read again.
    let cause = match cause.rsplit_once(", expected ") {
        Some((found, expected)) => {
            let found = found.split(['"', '`']).next().unwrap_or_default().trim_end();
            format!("{found}, expected {expected}")
        }
        None if cause.len() > MAX_CAUSE_CHARS => {
            cause.split(['"', '`', '\'', ':']).next().unwrap_or_default().trim_end().into()
        }
        None => cause,
    };
    let reason = if error.is_data() { Reason::InvalidValue } else { Reason::InvalidJson };
    let cause = shorten(&cause, MAX_CAUSE_CHARS);
    Reply::refusal(
        reason,
        &format!("Bad arguments{place}: {cause}. Call again with JSON that fits the schema."),
    )
}

impl fmt::Debug for FunctionTool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FunctionTool").field("name", &self.name).finish_non_exhaustive()
    }
}
