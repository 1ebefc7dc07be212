//! The nodes whose displacements are the unknowns: where they rest, and which are joined.

use crate::linalg::{Analysis, Pattern};
use glam::DVec3;
use std::sync::Arc;

pub struct Nodes {
    pub rest: Vec<DVec3>,
    /// The nodes of each connected piece.
    pub pieces: Vec<Vec<usize>>,
    /// The length that tolerances are shares of: the diagonal of the box around the smallest body.
    pub size: f64,
    pub shortest_edge: f64,
    /// Two nodes that have a block here are the ends of an *edge*.
    pub pattern: Arc<Pattern>,
    pub analysis: Arc<Analysis>,
}

impl Nodes {
    /// `order` is that of elimination.
    pub fn new(
        rest: Vec<DVec3>,
        pieces: Vec<Vec<usize>>,
        size: f64,
        pattern: Pattern,
        order: &[usize],
        dimension: usize,
    ) -> Self {
        let squares = pattern.edges().map(|(a, b)| rest[a].distance_squared(rest[b]));
        let shortest_edge = squares.fold(f64::INFINITY, f64::min).sqrt();
        let analysis = Arc::new(Analysis::new(pattern.entries(), order, dimension));
        Self { rest, pieces, size, shortest_edge, pattern: Arc::new(pattern), analysis }
    }

    /// One after another. They have one dimension.
    pub fn join(parts: &[Arc<Self>]) -> Arc<Self> {
        if let [only] = parts {
            return only.clone();
        }
        let mut rest = Vec::new();
        let mut pieces = Vec::new();
        let mut order = Vec::new();
        for part in parts {
            let shifted = |nodes: &Vec<usize>| nodes.iter().map(|node| rest.len() + node).collect::<Vec<_>>();
            pieces.extend(part.pieces.iter().map(shifted));
            order.extend(shifted(&part.analysis.order));
            rest.extend(&part.rest);
        }
        let size = parts.iter().map(|part| part.size).fold(f64::INFINITY, f64::min);
        let pattern = Pattern::block_diagonal(parts.iter().map(|part| &*part.pattern));
        Arc::new(Self::new(rest, pieces, size, pattern, &order, parts[0].dimension()))
    }

    pub fn count(&self) -> usize {
        self.rest.len()
    }

    pub fn dimension(&self) -> usize {
        self.analysis.dimension
    }

    /// How far `step` stretches or turns any edge, as a share of its length at rest or at `u`, whichever is longer.
    pub fn edge_change(&self, u: &[DVec3], step: &[DVec3]) -> f64 {
        let change = |(a, b): (usize, usize)| {
            let edge = self.rest[a] - self.rest[b];
            step[a].distance_squared(step[b]) / edge.length_squared().max((edge + u[a] - u[b]).length_squared())
        };
        self.pattern.edges().map(change).fold(0.0, f64::max).sqrt()
    }
}
