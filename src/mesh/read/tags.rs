//! The numbers that a file gives its nodes, elements and groups, in any order and with any gaps.

use foldhash::fast::FixedState;
use std::collections::HashMap;

const UNUSED: u32 = u32::MAX;

/// Maps each tag to its place in the file's order.
#[derive(Clone, Default)]
pub struct Tags {
    /// Tags that are not far beyond their count, as nearly all are.
    dense: Vec<u32>,
    sparse: HashMap<i64, u32, FixedState>,
    count: u32,
}

impl Tags {
    /// `what` is "node" or "element", for the message.
    pub fn push(&mut self, what: &str, tag: i64) -> Result<(), String> {
        if self.find(tag).is_some() {
            return Err(format!("{what} {tag} is listed twice"));
        }
        if (0..4 * i64::from(self.count) + 64).contains(&tag) {
            self.dense.resize(self.dense.len().max(tag as usize + 1), UNUSED);
            self.dense[tag as usize] = self.count;
        } else {
            self.sparse.insert(tag, self.count);
        }
        self.count += 1;
        Ok(())
    }

    #[inline]
    pub fn find(&self, tag: i64) -> Option<u32> {
        let dense = usize::try_from(tag).ok().and_then(|tag| self.dense.get(tag));
        dense.filter(|&&index| index != UNUSED).or_else(|| self.sparse.get(&tag)).copied()
    }

    /// The node that an element names.
    #[inline]
    pub fn node(&self, tag: i64) -> Result<u32, String> {
        self.find(tag).ok_or_else(|| format!("an element uses node {tag}, which is not listed"))
    }
}

/// The name of a group of this dimension, in a format that numbers each dimension's groups by themselves.
pub fn group_name(dimension: u8, name: impl std::fmt::Display) -> String {
    format!("{}-{name}", ["vertex", "edge", "surface", "volume"][usize::from(dimension)])
}
