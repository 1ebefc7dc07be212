//! What the engine tells a lane to do.

use crate::app::session::Revision;
use crate::scene::{BodySpec, Scene};
use crate::world::Pointer;
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub enum Order {
    Edit(Edit),
    Grab(String, Option<Pointer>),
    ClearRecord,
    /// Goes to the frame nearest this time, or as near as the world has been.
    Seek(f64),
    Nudge,
    Reset,
    Step,
    Settle,
    WorkAhead,
    /// Gives up an unfinished solve, until something changes.
    Rest,
}

#[derive(Clone)]
pub struct Edit {
    pub revision: Arc<Revision>,
    /// Panes of the same shapes share this, and take turns, so that the shapes are prepared once.
    pub turn: Arc<Mutex<()>>,
    pub urgency: Urgency,
    /// Whether the bodies are to be told even if nothing in the scene has changed for them.
    pub is_forced: bool,
}

/// What an order may cut short, once that has taken a while.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    Nothing,
    Solve,
    /// Precomputation too. That would start again from nothing, so a drag leaves it alone.
    Anything,
}

impl Urgency {
    pub fn of_change(old: &Scene, new: &Scene) -> Self {
        let unheld = |body: &BodySpec| BodySpec { handles: Vec::new(), ..body.clone() };
        match moves_alike(old, new) {
            true => Self::Nothing,
            false if old.bodies.iter().map(unheld).eq(new.bodies.iter().map(unheld)) => Self::Solve,
            false => Self::Anything,
        }
    }
}

impl Order {
    pub fn urgency(&self) -> Urgency {
        match self {
            Self::Edit(edit) => edit.urgency,
            Self::Grab(..) | Self::Seek(_) | Self::Reset => Urgency::Solve,
            Self::Rest => Urgency::Anything,
            _ => Urgency::Nothing,
        }
    }

    /// Whether it changes the time. Such an order ends a task, so that each frame is seen.
    pub fn moves(&self) -> bool {
        matches!(self, Self::Seek(_) | Self::Nudge | Self::Reset | Self::Step)
    }

    /// Whether this makes `earlier`, which comes just before it, pointless.
    pub fn replaces(&self, earlier: &Self) -> bool {
        match (earlier, self) {
            (Self::Edit(earlier), Self::Edit(later)) => later.is_forced || !earlier.is_forced,
            (Self::Grab(_, Some(_)), Self::Grab(_, Some(_))) | (Self::Seek(_), Self::Seek(_)) => true,
            _ => false,
        }
    }
}

/// Whether two scenes differ only in how they are shown.
pub fn moves_alike(a: &Scene, b: &Scene) -> bool {
    (&a.world, &a.colliders, &a.bodies, &a.folder, a.view.corners)
        == (&b.world, &b.colliders, &b.bodies, &b.folder, b.view.corners)
}
