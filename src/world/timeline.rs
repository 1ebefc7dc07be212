//! Checkpoints of recent frames, within a budget of memory.

use crate::body::Checkpoint;
use std::collections::VecDeque;

/// The oldest checkpoints are dropped beyond this many bytes.
const BUDGET: usize = 128 << 20;

/// A state larger than this is kept less often than every frame, in proportion.
const BYTES_PER_FRAME: usize = 1 << 20;

/// What a checkpoint is taken to cost besides its state, so that those of tiny bodies do not pile up either.
const OVERHEAD: usize = 8 << 10;

#[derive(Default)]
pub struct Timeline {
    /// Frame numbers in ascending order, each with a checkpoint of every body and their size.
    entries: VecDeque<(usize, Vec<Checkpoint>, usize)>,
    bytes: usize,
}

impl Timeline {
    pub fn clear(&mut self) {
        *self = Self::default();
    }

    /// Notes that frame `index` is solved. What was kept of it and of later frames no longer holds.
    pub fn record(&mut self, index: usize, take: impl FnOnce() -> Vec<Checkpoint>) {
        while let Some((_, _, bytes)) = self.entries.pop_back_if(|entry| entry.0 >= index) {
            self.bytes -= bytes;
        }
        if self.entries.back().is_some_and(|(last, _, bytes)| (index - last) * BYTES_PER_FRAME < *bytes) {
            return;
        }
        let checkpoints = take();
        let bytes = checkpoints.iter().map(|checkpoint| checkpoint.bytes + OVERHEAD).sum();
        self.entries.push_back((index, checkpoints, bytes));
        self.bytes += bytes;
        while self.bytes > BUDGET && self.entries.len() > 1 {
            self.bytes -= self.entries.pop_front().map_or(0, |entry| entry.2);
        }
    }

    /// The last frame kept that is not after `index`.
    pub fn latest(&self, index: usize) -> Option<(usize, &[Checkpoint])> {
        self.entries.iter().rev().find(|entry| entry.0 <= index).map(|entry| (entry.0, &entry.1[..]))
    }
}
