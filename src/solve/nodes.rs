//! The nodes whose displacements are the unknowns: where they rest, and which are joined.

use crate::linalg::Plan;
use glam::DVec3;
use std::sync::Arc;

pub struct Nodes {
    pub rest: Vec<DVec3>,
    /// The nodes of each connected piece.
    pub pieces: Vec<Vec<usize>>,
    /// The length that tolerances are shares of: the diagonal of the box around the smallest body.
    pub size: f64,
    pub shortest_edge: f64,
    /// The pairs of nodes whose distances tell the shape: those that have a block, with a middle only to its ends.
    edges: Vec<[u32; 2]>,
    pub plan: Arc<Plan>,
}

impl Nodes {
    pub fn new(rest: Vec<DVec3>, pieces: Vec<Vec<usize>>, size: f64, plan: Plan) -> Self {
        let mut is_corner = vec![true; rest.len()];
        plan.middles.iter().for_each(|middle| is_corner[middle.node as usize] = false);
        let whole = plan.pattern.edges().filter(|&(a, b)| is_corner[a] && is_corner[b]);
        let halves = plan.middles.iter().flat_map(|middle| middle.ends.map(|end| [end, middle.node]));
        let edges: Vec<_> = whole.map(|(a, b)| [a as u32, b as u32]).chain(halves).collect();
        let squares = edges.iter().map(|&[a, b]| rest[a as usize].distance_squared(rest[b as usize]));
        let shortest_edge = squares.fold(f64::INFINITY, f64::min).sqrt();
        Self { rest, pieces, size, shortest_edge, edges, plan: Arc::new(plan) }
    }

    /// One after another. They have one dimension.
    pub fn join(parts: &[Arc<Self>]) -> Arc<Self> {
        if let [only] = parts {
            return only.clone();
        }
        let mut rest = Vec::new();
        let mut pieces = Vec::new();
        for part in parts {
            let shifted = |nodes: &Vec<usize>| nodes.iter().map(|node| rest.len() + node).collect::<Vec<_>>();
            pieces.extend(part.pieces.iter().map(shifted));
            rest.extend(&part.rest);
        }
        let size = parts.iter().map(|part| part.size).fold(f64::INFINITY, f64::min);
        let plans: Vec<&Plan> = parts.iter().map(|part| &*part.plan).collect();
        Arc::new(Self::new(rest, pieces, size, Plan::join(&plans)))
    }

    pub fn count(&self) -> usize {
        self.rest.len()
    }

    pub fn dimension(&self) -> usize {
        self.plan.dimension
    }

    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        self.edges.iter().map(|&[a, b]| (a as usize, b as usize))
    }

    /// How far `step` stretches or turns any edge, as a share of its length at rest or at `u`, whichever is longer.
    pub fn edge_change(&self, u: &[DVec3], step: &[DVec3]) -> f64 {
        let change = |(a, b): (usize, usize)| {
            let edge = self.rest[a] - self.rest[b];
            step[a].distance_squared(step[b]) / edge.length_squared().max((edge + u[a] - u[b]).length_squared())
        };
        self.edges().map(change).fold(0.0, f64::max).sqrt()
    }
}
