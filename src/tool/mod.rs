//! Tools, their calls and replies, and toolkits.

mod call;
mod function;
mod guide;
mod in_doubt;
mod nudge;
mod part;
mod reply;
mod review;
mod roster;
mod state;
mod toolkit;
pub(crate) mod wording;

use std::sync::Arc;

use async_trait::async_trait;
use schemars::Schema;

pub use call::{Call, CallContext};
pub use function::{
    FunctionTool, ToolError, create_dynamic_tool, create_tool, create_tool_with_context,
};
pub use in_doubt::InDoubt;
pub use reply::Reply;
pub use review::Warning;
pub use toolkit::{Toolkit, ToolkitBuilder};

pub(crate) use call::OwnedCall;
#[cfg(feature = "mcp")]
pub(crate) use function::checked;
pub(crate) use function::{bad_arguments, fitted};
pub(crate) use guide::Guide;
pub(crate) use nudge::{Ending, Nudge, last_turn, now_offered};
pub(crate) use part::{CallKind, CallResult, Part, example_id, is_example_id};
pub(crate) use reply::{MAX_REFUSAL_CHARS, ReplyKind};
pub(crate) use review::Finding;
pub(crate) use roster::{Roster, check_reasoning_name, is_valid_name, to_valid_name};
pub(crate) use state::State;
pub(crate) use toolkit::{HAS_EXAMPLE_TURNS, StandIn};

/// Something that a model can call.
///
/// [`create_tool`] makes one from a closure, and [`create_dynamic_tool`] from a schema. A run checks
/// and mends an object of arguments by the [schema](Self::schema) before any tool gets it.
///
/// ```
/// use reasoning_toolkit::{CallContext, Reply, Tool, async_trait};
/// use reasoning_toolkit::schemars::{Schema, json_schema};
///
/// struct TicketNumber;
///
/// #[async_trait]
/// impl Tool for TicketNumber {
///     fn name(&self) -> &str {
///         "ticket_number"
///     }
///     fn description(&self) -> &str {
///         "Gives the number of this conversation's ticket."
///     }
///     fn schema(&self) -> Schema {
///         json_schema!({ "type": "object" })
///     }
///     async fn call(&self, _arguments: &str, context: &CallContext<'_>) -> Reply {
///         context.run_id().map_or_else(|| Reply::error("There is no ticket."), Reply::ok)
///     }
/// }
/// ```
#[async_trait]
pub trait Tool: Send + Sync + 'static {
    /// A letter, then letters, digits, `_` or `-`; at most 64 characters.
    fn name(&self) -> &str;

    /// Tells the model what the tool is for. It must not be blank.
    fn description(&self) -> &str;

    /// The JSON Schema of the arguments, which must be an object.
    fn schema(&self) -> Schema;

    /// Runs the tool. `arguments` is the text that the model sent, which may be no JSON object.
    async fn call(&self, arguments: &str, context: &CallContext<'_>) -> Reply;

    /// Whether calls are reasoning rather than action. A wrapper around one of this crate's tools
    /// should pass on both this and the tool's own reply. A result of any
    /// other tool that says so passes a checkpoint, but is no step.
    fn is_reasoning(&self) -> bool {
        false
    }

    /// Whether the tool only reads, if it says so itself, as an MCP server's can. Guided steps go by
    /// this where the [actions](crate::ToolsetBuilder::actions) are not named. No action has to
    /// wait for a tool that says `false`.
    fn read_only_hint(&self) -> Option<bool> {
        None
    }

    /// What is doubtful about the tool's own set-up. Only this crate's tools have any.
    #[doc(hidden)]
    fn warnings(&self) -> &[Warning] {
        &[]
    }
}

#[async_trait]
impl<T: Tool + ?Sized> Tool for Arc<T> {
    fn name(&self) -> &str {
        T::name(self)
    }

    fn description(&self) -> &str {
        T::description(self)
    }

    fn schema(&self) -> Schema {
        T::schema(self)
    }

    async fn call(&self, arguments: &str, context: &CallContext<'_>) -> Reply {
        T::call(self, arguments, context).await
    }

    fn is_reasoning(&self) -> bool {
        T::is_reasoning(self)
    }

    fn read_only_hint(&self) -> Option<bool> {
        T::read_only_hint(self)
    }

    fn warnings(&self) -> &[Warning] {
        T::warnings(self)
    }
}

impl std::fmt::Debug for dyn Tool {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Tool").field(&self.name()).finish()
    }
}
