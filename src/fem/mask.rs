//! Contact on top of a factor that has less of it, or none.
//!
//! Where inertia keeps the answer to a force local, a node's contact stiffness N can be allowed for at that node
//! alone. With k its own stiffness and D = k (k + N)^-1, the inverse of A + N is near D A^-1 D + (1 - D) (k + N)^-1,
//! and is exactly that if A = k. Contacts can then come and go with no new factor.

use super::problem::Problem;
use crate::mesh::trace;
use glam::{DMat3, DVec3};

/// The most that a node's elastic stiffness is, on average, over its inertia in a step: for a factor that is made
/// without contact, and for one that is kept while contacts come and go.
const LOCAL: f64 = 100.0;
const TOLERANT: f64 = 5e3;

/// Its neighbours move with a node, which makes it seem this share as stiff.
const OWN_SHARE: f64 = 0.5;

#[derive(Default)]
pub struct Mask {
    /// Each node with D, and with (1 - D) (k + N)^-1.
    nodes: Vec<(usize, DMat3, DMat3)>,
}

/// How a factor deals with contact.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Masking {
    /// It is made anew whenever the contacts change.
    #[default]
    Never,
    /// It has the contacts of the time when it was made, and a mask adds what has come since.
    Changes,
    /// It has none.
    Always,
}

impl Masking {
    pub fn of(problem: &Problem) -> Self {
        let Some(inertia) = problem.inertia.as_ref().filter(|inertia| inertia.is_real) else { return Self::Never };
        let stiffness: f64 = (0..problem.forces.len()).map(|node| problem.step_stiffness(node)).sum();
        match stiffness / (inertia.weight * problem.total_mass()) {
            ..LOCAL => Self::Always,
            ..TOLERANT => Self::Changes,
            _ => Self::Never,
        }
    }
}

impl Mask {
    /// For the contacts at `u`. `known` has the trace of what the factor has at each node, or is empty.
    pub fn new(problem: &Problem, u: &[DVec3], known: &[f64]) -> Self {
        let mut terms: Vec<(usize, DMat3)> = Vec::new();
        for (cushion, hessian) in problem.contact_hessians(u) {
            terms.extend(problem.nodes_of(cushion).map(|(node, share)| (node, hessian * share)));
        }
        terms.sort_by_key(|term| term.0);
        let of_node = |same: &[(usize, DMat3)]| {
            let (node, contact) = (same[0].0, same.iter().map(|term| term.1).sum::<DMat3>());
            let known = known.get(node).copied().unwrap_or(0.0);
            let (own, contact) = (
                OWN_SHARE * problem.step_stiffness(node) + known / 2.0,
                contact * (1.0 - known / trace(contact)).max(0.0),
            );
            let passing = (DMat3::IDENTITY + contact / own).inverse();
            (node, passing, (DMat3::IDENTITY - passing) * passing / own)
        };
        Self { nodes: terms.chunk_by(|a, b| a.0 == b.0).map(of_node).collect() }
    }

    /// The answer to `force`, where `solve` applies A^-1.
    pub fn around(&self, mut force: Vec<DVec3>, solve: impl FnOnce(&[DVec3]) -> Vec<DVec3>) -> Vec<DVec3> {
        let local: Vec<DVec3> = self.nodes.iter().map(|&(node, _, local)| local * force[node]).collect();
        self.nodes.iter().for_each(|&(node, passing, _)| force[node] = passing * force[node]);
        let mut answer = solve(&force);
        self.nodes
            .iter()
            .zip(local)
            .for_each(|(&(node, passing, _), local)| answer[node] = passing * answer[node] + local);
        answer
    }
}
