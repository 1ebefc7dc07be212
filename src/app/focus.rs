//! What the user has selected, and the tool in use.

use crate::frame::HoldId;

/// The selection, which the panels show and edit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Focus {
    pub pane: usize,
    pub body: usize,
    pub hold: Option<HoldId>,
    /// If set, the inspector shows this collider instead of the body.
    pub collider: Option<usize>,
}

impl Focus {
    /// Selects a body, and perhaps one of its pins or handles, in the same pane.
    pub(super) fn on_body(self, body: usize, hold: Option<HoldId>) -> Self {
        Self { pane: self.pane, body, hold, collider: None }
    }
}

/// What the left button does on a body.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Grab,
    Pin,
    Unpin,
    Probe,
    /// Paints the region of this index in the body in focus. An index past the last makes a new region.
    Region(usize),
}
