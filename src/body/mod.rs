//! What all solvers share: the [`Body`] trait, pins and handles, loads and gauges.

mod hold;
mod load;
mod offsets;
mod tangible;

pub use hold::{Axes, Firmness, Hold, Reaction, owners};
pub use load::{Load, LoadKey, LoadSize};
pub use offsets::{Offset, Offsets};
pub use tangible::{Manner, Pressing, Substep, Tangible, stable_step, step_count};

use crate::collision::Surface;
use crate::contact::Collider;
use crate::frame::{BodyFrame, Convergence, Measurements};
use glam::DVec3;
use std::any::Any;
use std::sync::Arc;

/// One simulated thing. A world drives every solver through this alone.
pub trait Body: Any + Send {
    /// Takes new pins, handles, loads, gauges and gravity. The state stays as it is until the next `advance`.
    fn set_conditions(&mut self, conditions: Arc<Conditions>);

    /// Whether it moves by inertia, and so goes on changing when its conditions do not.
    fn is_dynamic(&self) -> bool;

    /// Brings the body to `time`, in seconds: a static body to its equilibrium there, a dynamic one by steps.
    /// After a failure other than [`SolveError::Interrupted`], the body is as it was before the call.
    fn advance(&mut self, time: f64, observer: &dyn Observer) -> Result<(), SolveError>;

    /// Does a short piece of work that will make later solves quicker, and changes no result.
    /// Returns the share of such work that is done, or `None` if there is none left.
    fn work_ahead(&mut self) -> Option<f64> {
        None
    }

    /// In joules.
    fn kinetic_energy(&self) -> f64 {
        0.0
    }

    /// Sets the clock of a dynamic body that has come to rest, and takes no step.
    fn rest_until(&mut self, _time: f64) {}

    /// Where its hull is, for a body that can touch others and has its state at hand.
    fn surface(&self) -> Option<Surface> {
        None
    }

    /// For a body that can touch others.
    fn tangible(&mut self) -> Option<&mut dyn Tangible> {
        None
    }

    fn frame(&self) -> BodyFrame;

    fn checkpoint(&self) -> Checkpoint;

    /// Returns to a checkpoint that this body gave.
    fn restore(&mut self, checkpoint: &Checkpoint);
}

/// Everything that acts on a body from outside, resolved to its nodes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conditions {
    /// Metres per second squared.
    pub gravity: DVec3,
    /// Pins, then handles. Each direction of a node obeys the last that holds it.
    pub holds: Vec<Hold>,
    pub loads: Vec<Load>,
    pub gauges: Vec<Gauge>,
    pub colliders: Vec<Collider>,
}

/// A place where the body is measured and not held.
#[derive(Clone, Debug, PartialEq)]
pub struct Gauge {
    pub name: String,
    pub nodes: Arc<[u32]>,
}

impl Gauge {
    /// Adds its columns, which are means over its nodes.
    pub fn report(&self, displacement: DVec3, von_mises: f64, row: &mut Measurements) {
        row.push_vector(&format!("{}.displacement", self.name), displacement);
        row.push(format!("{}.von_mises", self.name), von_mises);
    }
}

/// A body's whole state, in a form that only its own solver reads.
#[derive(Clone)]
pub struct Checkpoint {
    pub state: Arc<dyn Any + Send + Sync>,
    /// The memory that it keeps alive.
    pub bytes: usize,
}

/// Why a body did not reach the time asked for. The texts give the cause and the cure.
#[derive(Clone, Debug, PartialEq)]
pub enum SolveError {
    /// The problem has no answer: a load acts on a motion that nothing resists.
    Unheld(String),
    /// The solver did not find the answer.
    Diverged(String),
    /// The [`Observer`] asked to stop. The body keeps its iterate, and the next `advance` goes on from there.
    Interrupted,
}

/// Lets a driver look into a long solve, and stop it.
pub trait Observer: Sync {
    /// Called after each iteration. `iterate` builds a frame of the unfinished state, should it be wanted.
    fn progress(&self, _convergence: Convergence, _iterate: &dyn Fn() -> BodyFrame) {}

    /// Called during long precomputation, with what is being done and the share of it that is finished.
    fn preparing(&self, _task: &str, _share: f64) {}

    fn wants_stop(&self) -> bool {
        false
    }
}

/// Nobody is watching.
impl Observer for () {}
