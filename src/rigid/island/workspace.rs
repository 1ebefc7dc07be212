//! What an island keeps while it runs.

use super::body::IslandBody;
use crate::body::SolveError;
use crate::contact::Placed;
use crate::rigid::collide::{ContactPoint, Isometry};
use crate::rigid::contact_solver::ContactSolver;
use crate::rigid::environment::Interval;
use crate::rigid::manifold::{Manifold, ManifoldPoint};
use crate::rigid::model::Model;
use crate::rigid::solver_body::SolverBody;
use crate::rigid::stability::ContactGram;
use std::sync::Arc;

/// The working memory of an island, which is used again for the next.
pub struct Island<'a> {
    pub(super) interval: &'a Interval<'a>,
    pub(super) models: &'a [Arc<Model>],
    pub(super) time: f64,
    /// The step, if a body sets `dt`.
    pub(super) fixed_step: Option<f64>,
    pub(super) bodies: Vec<IslandBody<'a>>,
    /// These three list the bodies, then the colliders.
    pub(super) solver_bodies: Vec<SolverBody>,
    pub(super) places: Vec<Isometry>,
    pub(super) travels: Vec<Travel>,
    pub(super) colliders: Vec<Placed>,
    /// In order of their keys, which here are indices of `bodies`.
    pub(super) pairs: Vec<Manifold>,
    pub(super) constraints: ContactSolver,
    /// The pair and point of each constraint.
    pub(super) sources: Vec<(u32, u32)>,
    pub(super) grams: Vec<ContactGram>,
    pub(super) scratch: Scratch,
    pub(super) keys: Vec<(u32, u32)>,
    pub(super) spare_pairs: Vec<Manifold>,
}

/// A bound on how far any point of a body has moved since the advance began.
#[derive(Clone, Copy, Default)]
pub struct Travel {
    pub(super) done: f64,
    /// By the end of this block.
    pub(super) predicted: f64,
}

/// The index of the body at fault, and why.
pub type Fault = (usize, SolveError);

/// Buffers of the narrow phase.
#[derive(Default)]
pub struct Scratch {
    pub(super) contacts: Vec<ContactPoint>,
    pub(super) points: Vec<ManifoldPoint>,
}

impl<'a> Island<'a> {
    pub fn new(interval: &'a Interval<'a>, models: &'a [Arc<Model>]) -> Self {
        Self {
            interval,
            models,
            time: interval.start,
            fixed_step: None,
            bodies: Vec::new(),
            solver_bodies: Vec::new(),
            places: Vec::new(),
            travels: Vec::new(),
            colliders: Vec::new(),
            pairs: Vec::new(),
            constraints: ContactSolver::default(),
            sources: Vec::new(),
            grams: Vec::new(),
            scratch: Scratch::default(),
            keys: Vec::new(),
            spare_pairs: Vec::new(),
        }
    }
}

/// Where the other side of a pair is among `bodies` bodies followed by the colliders.
#[inline(always)]
pub fn other_slot(pair: &Manifold, bodies: usize) -> usize {
    pair.collider().map_or(pair.other as usize, |collider| bodies + collider)
}
