//! The contacts that one step leaves for the next.

use super::constraint::ContactState;
use std::sync::Arc;

/// Names a contact from step to step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ContactKey {
    /// A collider, or one of two bodies.
    pub owner: u32,
    pub point: u64,
}

/// It is cheap to clone.
#[derive(Clone, Default)]
pub struct ContactCache(Arc<[(ContactKey, ContactState)]>);

impl ContactCache {
    pub fn get(&self, key: ContactKey) -> Option<&ContactState> {
        self.0.binary_search_by_key(&key, |(key, _)| *key).ok().map(|index| &self.0[index].1)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &(ContactKey, ContactState)> {
        self.0.iter()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}

/// From entries in order of key.
impl FromIterator<(ContactKey, ContactState)> for ContactCache {
    fn from_iter<I: IntoIterator<Item = (ContactKey, ContactState)>>(entries: I) -> Self {
        let cache = Self(entries.into_iter().collect());
        debug_assert!(cache.0.is_sorted_by_key(|(key, _)| *key));
        cache
    }
}
