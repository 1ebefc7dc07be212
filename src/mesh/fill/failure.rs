//! Why meshing stopped, and its checks for being cancelled.

use crate::mesh::Progress;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Cancelled,
    Open,
    Crossing,
    /// Details of the surface are lost in rounding.
    Degenerate,
}

/// One stage's part of the progress.
#[derive(Clone, Copy)]
pub struct Watch<'a> {
    progress: Progress<'a>,
    /// The bits of the greatest share so far. A new attempt does not take the progress back.
    reached: &'a AtomicU64,
    from: f64,
    to: f64,
}

impl<'a> Watch<'a> {
    pub fn new(progress: Progress<'a>, reached: &'a AtomicU64) -> Self {
        Self { progress, reached, from: 0.0, to: 1.0 }
    }

    /// The stage between two shares of this one.
    pub fn stage(self, from: f64, to: f64) -> Self {
        let [from, to] = [from, to].map(|share| self.from + share * (self.to - self.from));
        Self { from, to, ..self }
    }

    pub fn at(self, share: f64) -> Result<(), Failure> {
        let bits = self.stage(share, share).from.to_bits();
        (self.progress)(f64::from_bits(self.reached.fetch_max(bits, Relaxed).max(bits)))
            .continue_value()
            .ok_or(Failure::Cancelled)
    }
}
