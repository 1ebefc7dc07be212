//! Penalty contact with friction: of a point with a collider, or between points of two bodies.

use crate::contact::ContactConstraint;
use crate::linalg::Submatrix;
use crate::solve::{Stencil, Term, Value};
use glam::{DMat3, DVec3};
use std::sync::Arc;

/// The most that one iteration takes a point into what it touches, in edges of the surface. Contact would flatten what
/// lies any deeper, and might leave it inside out.
pub const MAX_PLUNGE: f64 = 0.4;

pub struct PenaltyContact {
    pub points: Vec<PointContact>,
    /// The displacements that the constraints measure motion from.
    pub start: Arc<[DVec3]>,
}

#[derive(Clone, Copy)]
pub struct PointContact {
    /// The point that is pushed along the normal, less any other point that is solved for.
    pub stencil: Stencil,
    pub constraint: ContactConstraint,
    /// The mean edge of the finer surface.
    pub spacing: f64,
}

impl PointContact {
    #[inline]
    pub fn moved(&self, start: &[DVec3], u: &[DVec3]) -> DVec3 {
        self.stencil.of(|node| u[node] - start[node])
    }

    /// On the point that is pushed along the normal.
    pub fn force(&self, start: &[DVec3], u: &[DVec3]) -> DVec3 {
        self.constraint.respond(self.moved(start, u)).1
    }
}

impl Term for PenaltyContact {
    fn evaluate(&self, u: &[DVec3], gradient: &mut [DVec3]) -> Value {
        let mut energy = 0.0;
        let mut magnitude = 0.0;
        for point in &self.points {
            let (potential, force) = point.constraint.respond(point.moved(&self.start, u));
            energy += potential;
            for (node, weight) in point.stencil.iter() {
                gradient[node] -= force * weight;
                magnitude += force.abs().dot(u[node].abs());
            }
        }
        Value { energy, magnitude: energy + magnitude, strain: None }
    }

    /// A contact that is open adds zeros, which keep its place in the factor.
    fn add_hessian(&self, u: &[DVec3], _: f64, matrix: &mut Submatrix) {
        for point in &self.points {
            let hessian = point.constraint.hessian(point.moved(&self.start, u));
            for (column, weight) in point.stencil.iter() {
                for (row, other) in point.stencil.iter().filter(|(row, _)| *row >= column) {
                    matrix.add(row, column, hessian * (weight * other));
                }
            }
        }
    }

    fn is_quadratic(&self) -> bool {
        false
    }

    fn add_load_sizes(&self, u: &[DVec3], sizes: &mut [f64]) {
        for point in &self.points {
            let size = point.force(&self.start, u).length();
            point.stencil.iter().for_each(|(node, weight)| sizes[node] += size * weight.abs());
        }
    }

    fn max_step(&self, u: &[DVec3], direction: &[DVec3]) -> f64 {
        let allowed = |point: &PointContact| {
            let approach = -point.constraint.normal().dot(point.stencil.of(|node| direction[node]));
            let gap = -point.constraint.depth(point.moved(&self.start, u)).min(0.0);
            (gap + MAX_PLUNGE * point.spacing) / approach.max(f64::MIN_POSITIVE)
        };
        self.points.iter().map(allowed).fold(f64::INFINITY, f64::min)
    }

    fn is_unilateral(&self) -> bool {
        true
    }

    fn slope_along(&self, u: &[DVec3], direction: &[DVec3]) -> Option<Box<dyn Fn(f64) -> f64>> {
        let slope = |point: &PointContact| {
            point.constraint.slope_along(point.moved(&self.start, u), point.stencil.of(|node| direction[node]))
        };
        let slopes: Vec<_> = self.points.iter().map(slope).collect();
        Some(Box::new(move |length| slopes.iter().map(|slope| slope(length)).sum()))
    }

    fn has_relative_springs(&self) -> bool {
        self.points.iter().any(|point| point.stencil.is_relative())
    }

    fn visit_springs(&self, u: &[DVec3], visit: &mut dyn FnMut(&Stencil, DMat3)) {
        for point in &self.points {
            let moved = point.moved(&self.start, u);
            if point.constraint.is_stiff(moved) {
                visit(&point.stencil, point.constraint.hessian(moved));
            }
        }
    }
}
