//! Remembering the results of one stage.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, MutexGuard};

use crate::Result;

/// Its values are cheap to clone. No thread ever waits for another's result, since in a pool that
/// steals work that could deadlock. Two that miss at once both compute, and the first one's is kept.
pub(super) struct Memo<K, V>(Mutex<HashMap<K, V>>);

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    fn entries(&self) -> MutexGuard<'_, HashMap<K, V>> {
        self.0.lock().expect("no holder panics")
    }

    pub fn get(&self, key: &K) -> Option<V> {
        self.entries().get(key).cloned()
    }

    /// Gives back the value that the key then has.
    pub fn offer(&self, key: K, value: V) -> V {
        self.entries().entry(key).or_insert(value).clone()
    }

    /// A failure is not remembered.
    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<V> {
        match self.get(&key) {
            Some(value) => Ok(value),
            None => make().map(|value| self.offer(key, value)),
        }
    }

    pub fn retain(&self, mut is_kept: impl FnMut(&K) -> bool) {
        self.entries().retain(|key, _| is_kept(key));
    }
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq + Clone, V: Clone> Clone for Memo<K, V> {
    fn clone(&self) -> Self {
        Self(self.entries().clone().into())
    }
}
