//! The calls that rig is carrying from the hook to a tool, and back.
//!
//! The hook knows a call's run, and the tool must. A prompt has one `ToolContext`, which is the
//! user's, and a hook cannot add to it. But rig puts a `Dispatcher` there that names the dispatch.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock, Weak},
    time::Instant,
};

use rig_agent::{bus::Dispatcher, tool::ToolContext};
use rig_core::effect::EffectId;

use crate::{
    run::Run,
    tool::{OwnedCall, Reply},
    trace::lock,
};

/// A call that the guards have admitted, and that has no outcome yet.
pub(super) struct Dispatch {
    pub run: Run,
    pub call: OwnedCall,
    pub position: usize,
    pub started: Instant,
    /// Set when the agent is itself a tool, to the dispatcher that came with the outer call.
    pub outer: Option<Arc<Dispatcher>>,
    /// What a tool of the toolset gave, with all that rig's result cannot hold.
    pub reply: OnceLock<Reply>,
}

/// The dispatches of all of an agent's prompts. Each prompt owns its own.
#[derive(Default)]
pub(super) struct Dispatches(Mutex<HashMap<EffectId, Weak<Dispatch>>>);

pub(super) enum Caller {
    Known(Arc<Dispatch>),
    /// One of several calls that are under way inside the same outer call.
    Unclear,
    /// The tool was called directly, outside any prompt.
    None,
}

impl Dispatches {
    pub fn insert(&self, id: EffectId, dispatch: &Arc<Dispatch>) {
        let mut all = lock(&self.0);
        all.retain(|_, dispatch| dispatch.strong_count() > 0);
        all.insert(id, Arc::downgrade(dispatch));
    }

    pub fn caller(&self, context: &ToolContext) -> Caller {
        let Some(dispatcher) = context.scope::<Dispatcher>() else { return Caller::None };
        let all = lock(&self.0);
        // An inherited context shows the outer call's dispatcher, whose id means nothing here.
        let mut inside = all.values().filter_map(Weak::upgrade).filter(|dispatch| {
            dispatch.outer.as_ref().is_some_and(|outer| Arc::ptr_eq(outer, &dispatcher))
        });
        match (inside.next(), inside.next()) {
            (Some(_), Some(_)) => Caller::Unclear,
            (Some(only), None) => Caller::Known(only),
            (None, _) => {
                let own = dispatcher.parent().and_then(|id| all.get(&id)?.upgrade());
                own.map_or(Caller::None, Caller::Known)
            }
        }
    }
}
