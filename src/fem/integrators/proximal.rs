//! The proximal point method (Rockafellar 1976), for static bodies that only contact holds.
//!
//! A weak spring ties each node of such a body to where it is. It is solved again from where that leaves it, until the
//! spring carries nothing.

use crate::fem::contacts::Contacts;
use crate::fem::problem::Problem;
use crate::fem::regions::modulus;
use crate::fem::system::System;
use crate::fem::terms::Inertia;
use crate::linalg::vector::{max_norm, stepped};
use crate::solve::{Objective, RigidModes, tolerance};
use glam::DVec3;
use std::ops::Range;
use std::sync::Arc;

/// The spring is at least this share as stiff as the body, at first.
const LEAST_STIFFNESS: f64 = 1e-3;

/// A spring that its loads would stretch by this many sizes of the body is too weak to keep that from toppling.
const WEAK: f64 = 3.0;

/// One for each static body of a system.
pub struct Proximal(pub Vec<Spring>);

pub struct Spring {
    pub body: usize,
    nodes: Range<usize>,
    /// Of the whole spring, in N/m.
    pub stiffness: f64,
    /// Of the body.
    pub size: f64,
    load: f64,
    need: Need,
    is_acting: bool,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Need {
    Never,
    /// The body has a rigid mode that contact might drive.
    WithContact,
    Always,
}

impl Proximal {
    /// Each spring lets the loads move its body by the share `fall` of its size. `objective` has no contact.
    pub fn new(system: &System, problems: &[Problem], objective: &Objective, u: &[DVec3], fall: f64) -> Self {
        let spring = |body: usize| {
            let (problem, model) = (&problems[body], &problems[body].model);
            let size = model.collision_mesh().size;
            let load = problem.forces.iter().map(|force| force.length()).sum();
            let own = modulus(&problem.material) * model.volume / (size * size);
            let stiffness = load / (fall * size) + LEAST_STIFFNESS * own;
            Spring {
                body,
                nodes: system.ranges[body].clone(),
                stiffness,
                size,
                load,
                need: Need::Never,
                is_acting: false,
            }
        };
        let statics = (0..problems.len()).filter(|&body| system.parts[body].dynamics.is_none());
        let mut springs: Vec<Spring> = statics.map(spring).collect();
        if !springs.is_empty() {
            for (node, is_loaded) in RigidModes::find(objective, u).iter(objective) {
                let need = if is_loaded { Need::Always } else { Need::WithContact };
                for spring in springs.iter_mut().filter(|spring| spring.nodes.contains(&node) && spring.need < need) {
                    spring.need = need;
                }
            }
        }
        Self(springs)
    }

    /// Adds the springs that are needed, which pull towards `center`.
    pub fn add_to(&mut self, objective: &mut Objective, problems: &[Problem], center: &[DVec3]) {
        for spring in &mut self.0 {
            spring.is_acting = spring.need >= if objective.has_springs() { Need::WithContact } else { Need::Always };
            if spring.is_acting {
                let problem = &problems[spring.body];
                let weight = spring.stiffness / problem.total_mass();
                let term = Inertia::new(problem.masses(), weight, center[spring.nodes.clone()].to_vec());
                objective.add(spring.nodes.clone(), Arc::new(term));
            }
        }
    }
}

impl Spring {
    /// From now on, though its body be held.
    pub fn engage(&mut self) {
        self.need = Need::Always;
    }

    /// Makes it too weak to hold its body in an unstable balance. Returns whether it was so already.
    pub fn weaken(&mut self) -> bool {
        let most = self.load / (WEAK * self.size);
        let was_weak = self.load == 0.0 || self.stiffness <= most;
        if !was_weak {
            self.stiffness = most / 2.0;
        }
        was_weak
    }

    pub fn is_acting(&self) -> bool {
        self.is_acting
    }

    /// The most that a node of its body has moved.
    pub fn travel(&self, from: &[DVec3], to: &[DVec3]) -> f64 {
        max_norm(&stepped(&to[self.nodes.clone()], -1.0, &from[self.nodes.clone()]))
    }

    /// Whether, stretched by `travel` at the displacements `end`, it carries at most this `share` of the loads and
    /// contacts on its body.
    pub fn is_slack(&self, objective: &Objective, contacts: &Contacts, end: &[DVec3], travel: f64, share: f64) -> bool {
        let allowed =
            || share * (self.load + contacts.pressure_on(&self.nodes, end)) + tolerance::negligible_force(objective);
        !self.is_acting || self.stiffness * travel <= allowed()
    }
}
