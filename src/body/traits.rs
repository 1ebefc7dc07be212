//! What every deformable body can do, and how a driver looks into it.

use super::conditions::Conditions;
use crate::collision::Surface;
use crate::frame::{BodyFrame, Convergence};
use crate::solve::SolveError;
use std::any::Any;
use std::sync::Arc;

/// A deformable body, under any solver.
pub trait Body: Send {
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

    /// In joules, if it is known with no work. Otherwise 0.
    fn strain_energy(&self) -> f64 {
        0.0
    }

    /// Sets the clock of a dynamic body that has come to rest, and takes no step.
    fn rest_until(&mut self, _time: f64) {}

    /// Where its collision mesh is, for a body that can touch others and has its state at hand.
    fn surface(&self) -> Option<Surface> {
        None
    }

    fn frame(&self) -> BodyFrame;

    fn checkpoint(&self) -> Checkpoint;

    /// Returns to a checkpoint that this body gave.
    fn restore(&mut self, checkpoint: &Checkpoint);
}

/// A body's whole state, in a form that only its own solver reads.
#[derive(Clone)]
pub struct Checkpoint {
    pub state: Arc<dyn Any + Send + Sync>,
    /// The memory that it keeps alive.
    pub bytes: usize,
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

/// Sees nothing, and never stops a solve.
impl Observer for () {}
