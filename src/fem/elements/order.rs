//! The list of the kinds of element.

use super::element::Element;
use super::linear::Linear;
use super::quadratic::Quadratic;
use crate::error::InputError;
use crate::mesh::{Mesh, Midpoints};
use std::sync::Arc;

/// The most elements that one body may have.
pub const MAX_ELEMENTS: usize = 1_000_000;

/// How the displacement varies over an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Linear,
    /// With a node in the middle of each edge too.
    Quadratic,
}

impl Order {
    /// About how many linear elements have as many nodes as one of these.
    pub fn weight(self) -> usize {
        if self == Self::Quadratic { 8 } else { 1 }
    }

    /// Refuses more elements than one body may have.
    pub fn admit(count: usize) -> Result<(), InputError> {
        if count > MAX_ELEMENTS {
            Err(format!("{count} elements, and the limit is {MAX_ELEMENTS}").into())
        } else {
            Ok(())
        }
    }

    pub(in crate::fem) fn on(self, mesh: &Mesh) -> Arc<dyn Element> {
        match self {
            Self::Linear => Arc::new(Linear),
            Self::Quadratic => Arc::new(Quadratic(Midpoints::new(mesh))),
        }
    }
}
