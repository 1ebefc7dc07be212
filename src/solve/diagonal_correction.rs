//! A diagonal correction for unilateral springs, on top of a factor that has fewer of them, or none.
//!
//! Where inertia keeps the answer to a force local, a node's spring stiffness N can be allowed for at that node
//! alone. With k its own stiffness and D = k (k + N)^-1, the inverse of A + N is near D A^-1 D + (1 - D) (k + N)^-1,
//! and is exactly that if A = k. Springs can then open and close with no new factor.

use super::objective::Objective;
use crate::mesh::trace;
use glam::{DMat3, DVec3};

/// The most that a piece's stiffness is over its inertia: for a factor that is made without the springs, and for one
/// that is kept while they open and close.
const LOCAL: f64 = 100.0;
const TOLERANT: f64 = 5e3;

/// Its neighbours move with a node, which makes it seem this share as stiff.
const OWN_SHARE: f64 = 0.5;

/// Which springs the correction stands in for.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Correcting {
    /// The factor is made anew whenever they change.
    #[default]
    None,
    /// The factor has those of the time when it was made.
    Changes,
    All,
}

impl Correcting {
    /// For a time step.
    pub fn of(objective: &Objective) -> Self {
        let ratio = |piece: &Vec<usize>| {
            let scales = || piece.iter().map(|&node| objective.scales()[node]);
            scales().map(|scale| scale.diagonal()).sum::<f64>() / scales().map(|scale| scale.inertia).sum::<f64>()
        };
        match objective.nodes.pieces.iter().map(ratio).fold(0.0, f64::max) {
            // The correction would also stiffen the common motion of a spring's two ends.
            ..LOCAL if !objective.has_relative_springs() => Self::All,
            ..TOLERANT => Self::Changes,
            _ => Self::None,
        }
    }
}

#[derive(Default)]
pub struct DiagonalCorrection(Vec<Entry>);

struct Entry {
    node: usize,
    /// D
    passing: DMat3,
    /// (1 - D) (k + N)^-1
    local: DMat3,
}

impl DiagonalCorrection {
    /// For the springs at `u`. `known` has the trace of what the factor has at each node, or is empty.
    pub fn new(objective: &Objective, u: &[DVec3], known: &[f64]) -> Self {
        let mut springs: Vec<(usize, DMat3)> = Vec::new();
        objective.visit_springs(u, |stencil, hessian| {
            if stencil.is_relative() {
                return;
            }
            springs.extend(stencil.iter().map(|(node, weight)| (node, hessian * weight.abs())));
        });
        springs.sort_by_key(|(node, _)| *node);
        let of_node = |same: &[(usize, DMat3)]| {
            let node = same[0].0;
            let all = same.iter().map(|(_, hessian)| *hessian).sum::<DMat3>();
            let known = known.get(node).copied().unwrap_or(0.0);
            let own = OWN_SHARE * objective.scales()[node].diagonal() + known / 2.0;
            let missing = all * (1.0 - known / trace(all)).max(0.0);
            let passing = (DMat3::IDENTITY + missing / own).inverse();
            Entry { node, passing, local: (DMat3::IDENTITY - passing) * passing / own }
        };
        Self(springs.chunk_by(|a, b| a.0 == b.0).map(of_node).collect())
    }

    /// The answer to `force`, where `solve` applies A^-1.
    pub fn around(&self, mut force: Vec<DVec3>, solve: impl FnOnce(Vec<DVec3>) -> Vec<DVec3>) -> Vec<DVec3> {
        let local: Vec<DVec3> = self.0.iter().map(|entry| entry.local * force[entry.node]).collect();
        self.0.iter().for_each(|entry| force[entry.node] = entry.passing * force[entry.node]);
        let mut answer = solve(force);
        for (entry, local) in self.0.iter().zip(local) {
            answer[entry.node] = entry.passing * answer[entry.node] + local;
        }
        answer
    }
}

/// The trace of what the springs add to each node's block, or nothing if there are none.
pub fn spring_traces(objective: &Objective, u: &[DVec3]) -> Vec<f64> {
    let mut traces = vec![0.0; if objective.has_springs() { u.len() } else { 0 }];
    objective.visit_springs(u, |stencil, hessian| {
        stencil.iter().for_each(|(node, weight)| traces[node] += trace(hessian) * weight.abs());
    });
    traces
}
