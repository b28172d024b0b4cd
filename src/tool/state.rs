//! The host's own values in a run.

use std::{
    any::{Any, TypeId},
    collections::HashMap,
    fmt,
    sync::{Arc, Mutex},
};

use crate::trace::lock;

/// At most one value of each type.
#[derive(Default)]
pub(crate) struct State(Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>);

impl State {
    pub fn set<T: Send + Sync + 'static>(&self, value: T) {
        // Bound to a name, so that the old value is dropped after the lock.
        let _old = lock(&self.0).insert(TypeId::of::<T>(), Arc::new(value));
    }

    pub fn get<T: Send + Sync + 'static>(&self) -> Option<Arc<T>> {
        lock(&self.0).get(&TypeId::of::<T>())?.clone().downcast().ok()
    }
}

impl fmt::Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("State").finish_non_exhaustive()
    }
}
