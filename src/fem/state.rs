//! All of a body that changes with time.

use super::history::ContactHistory;
use super::problem::Problem;
use crate::body::{Conditions, Hold};
use crate::frame::Convergence;
use crate::mesh::Pose;
use crate::solve::Strain;
use glam::DVec3;
use std::sync::Arc;

/// The problem last put to a body, and where that left it.
#[derive(Clone)]
pub struct State {
    pub conditions: Arc<Conditions>,
    pub time: f64,
    pub problem: Problem,
    pub u: Vec<DVec3>,
    pub strain: Strain,
    /// The force of each of the problem's constraints.
    pub reactions: Vec<f64>,
    /// How much of its system's energy may be rounding error.
    pub noise: f64,
    pub solved: bool,
    pub convergence: Convergence,
    /// The highest elastic energy since elements inverted, or 0 if none is inverted.
    pub tangled_energy: f64,
    pub contacts: ContactHistory,
    /// The identities of the bodies that a hold has forced it through, and that it has yet to part from. One may be its own.
    pub forced_through: Vec<u64>,
    /// `None` in equilibrium, and before the first step.
    pub motion: Option<Arc<Motion>>,
}

#[derive(Clone, Default)]
pub struct Motion {
    pub velocity: Vec<DVec3>,
    /// The last step, or 0 before the first.
    pub step: f64,
    /// After an implicit step, the state before it.
    pub earlier: Option<Earlier>,
    /// How many more steps are to be Euler's.
    pub euler_steps: u8,
    pub surplus: Surplus,
    pub quiet: Quiet,
    /// The speed at which it struck what it has touched ever since.
    pub impact_speed: f64,
    /// After an explicit step, the elastic and viscous gradient.
    pub internal_forces: Option<Vec<DVec3>>,
    /// How often a default explicit step has had to be halved.
    pub halvings: u32,
}

#[derive(Clone)]
pub struct Earlier {
    pub u: Vec<DVec3>,
    pub velocity: Vec<DVec3>,
}

/// What a system has gained since its energy, less the work done on it, was least.
#[derive(Clone, Copy, Default)]
pub struct Surplus {
    pub joules: f64,
    /// The most kinetic and elastic energy that it has had in that time.
    pub scale: f64,
}

/// What the motion so far says of the next implicit step.
#[derive(Clone, Copy, Default)]
pub struct Quiet {
    /// The most that Σ m v² has been, in flight about the centre of mass.
    pub peak: f64,
    /// The step that would follow it as closely as the default follows the slowest vibration.
    pub longest: f64,
}

impl State {
    /// The pose that a hold has reached. `None` for one that takes a body which has moved already.
    pub fn pose_of(&self, hold: &Hold) -> Option<Pose> {
        let is_same =
            |old: &Hold| old.is_active(self.time) && old.motion.pivot == hold.motion.pivot && old.nodes == hold.nodes;
        let same = self.conditions.holds.iter().zip(&self.problem.poses).find(|(old, _)| is_same(old));
        same.map(|(_, &pose)| pose).or_else(|| self.u.iter().all(|&u| u == DVec3::ZERO).then(Pose::default))
    }

    /// At time 0, and not yet solved.
    pub fn at_rest(problem: Problem) -> Self {
        let u = vec![DVec3::ZERO; problem.model.nodes.count()];
        Self {
            conditions: Arc::default(),
            time: 0.0,
            strain: problem.strain(&u),
            problem,
            u,
            reactions: Vec::new(),
            noise: 0.0,
            solved: false,
            convergence: Convergence::default(),
            tangled_energy: 0.0,
            contacts: ContactHistory::default(),
            forced_through: Vec::new(),
            motion: None,
        }
    }

    pub fn bytes(&self) -> usize {
        let vectors = if self.motion.is_some() { 5 } else { 2 };
        vectors * size_of_val(self.u.as_slice()) + self.contacts.bytes()
    }
}
