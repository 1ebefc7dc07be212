//! The function that a solve minimises: a sum of terms, under constraints.

use super::constraints::Constraint;
use super::nodes::Nodes;
use super::term::{NodeScale, Signature, Stencil, Strain, StrainScale, Term};
use crate::linalg::BlockMatrix;
use crate::linalg::vector::{max_norm, stepped};
use glam::{DMat3, DVec3};
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone)]
pub struct Objective {
    pub nodes: Arc<Nodes>,
    /// In order of node, and then of axis.
    pub constraints: Vec<Constraint>,
    terms: Vec<(Range<usize>, Arc<dyn Term>)>,
    scales: Vec<NodeScale>,
}

/// A displacement, with the objective's value and gradient there.
#[derive(Clone, Default)]
pub struct Point {
    pub u: Vec<DVec3>,
    pub energy: f64,
    /// How much of `energy` may be rounding error.
    pub noise: f64,
    /// Zero in the directions that are held exactly.
    pub gradient: Vec<DVec3>,
    /// The force of each constraint on its node.
    pub reactions: Vec<f64>,
    /// From each term that stores strain energy.
    pub strains: Vec<Strain>,
}

impl Point {
    pub fn strain_energy(&self) -> f64 {
        self.strains.iter().map(|strain| strain.energy).sum()
    }

    pub fn inverted(&self) -> usize {
        self.strains.iter().map(|strain| strain.inverted).sum()
    }
}

impl Objective {
    pub fn new(nodes: Arc<Nodes>) -> Self {
        Self { scales: vec![NodeScale::default(); nodes.count()], nodes, constraints: Vec::new(), terms: Vec::new() }
    }

    pub fn add(&mut self, nodes: Range<usize>, term: Arc<dyn Term>) {
        term.add_scales(&mut self.scales[nodes.clone()]);
        self.terms.push((nodes, term));
    }

    pub fn scales(&self) -> &[NodeScale] {
        &self.scales
    }

    /// Puts the exactly held directions of `u` on their targets, and evaluates there.
    pub fn at(&self, mut u: Vec<DVec3>) -> Point {
        self.exact_constraints().for_each(|held| u[held.node][held.axis] = held.target);
        let point = self.evaluate(&u, &u);
        Point { u, ..point }
    }

    /// All of a point but its `u`. The unilateral terms are taken at a displacement of their own.
    fn evaluate(&self, u: &[DVec3], unilateral: &[DVec3]) -> Point {
        let mut point = Point { gradient: vec![DVec3::ZERO; u.len()], ..Point::default() };
        let mut magnitude = 0.0;
        for (range, term) in &self.terms {
            let u = if term.is_unilateral() { unilateral } else { u };
            let value = term.evaluate(&u[range.clone()], &mut point.gradient[range.clone()]);
            point.energy += value.energy;
            magnitude += value.magnitude;
            point.strains.extend(value.strain);
        }
        let mut penalty = 0.0;
        let react = |held: &Constraint| {
            let entry = &mut point.gradient[held.node][held.axis];
            let displacement = u[held.node][held.axis];
            let pull = held.stiffness * (held.target - displacement);
            // The softer of the two springs that meet here measures their common force better.
            let reaction = if held.stiffness < self.scales[held.node].stiffness { pull } else { *entry };
            *entry = if held.is_exact { 0.0 } else { *entry - pull };
            penalty += held.energy(displacement);
            reaction
        };
        point.reactions = self.constraints.iter().map(react).collect();
        point.energy += penalty;
        point.noise = 32.0 * f64::EPSILON * (magnitude + penalty);
        point
    }

    /// The Hessian times `direction`, as a difference of gradients.
    pub fn curvature(&self, at: &Point, direction: &[DVec3]) -> Vec<DVec3> {
        let step = 1e-7 * self.nodes.size / max_norm(direction);
        let mut change = self.evaluate(&stepped(&at.u, step, direction), &at.u).gradient;
        change.iter_mut().zip(&at.gradient).for_each(|(after, before)| *after = (*after - *before) / step);
        // A spring may be pressed in by less than the step, so its part is taken exactly.
        self.visit_springs(&at.u, |stencil, hessian| {
            stencil.add(hessian * stencil.of(|node| direction[node]), &mut change);
        });
        self.project(&mut change);
        change
    }

    /// Adds the Hessian, in which exact constraints are stiff penalties. `filter` is that of [`Term::add_hessian`].
    pub fn add_hessian(&self, u: &[DVec3], filter: f64, with_springs: bool, matrix: &mut BlockMatrix) {
        for (range, term) in self.terms.iter().filter(|(_, term)| with_springs || !term.is_unilateral()) {
            term.add_hessian(&u[range.clone()], filter, &mut matrix.starting_at(range.start));
        }
        let mut matrix = matrix.starting_at(0);
        for held in &self.constraints {
            matrix.add_to_diagonal(held.node, DVec3::AXES[held.axis] * held.stiffness);
        }
    }

    /// It ends with the stiffness of each constraint.
    pub fn signature(&self) -> Signature {
        let mut signature = Signature::default();
        self.terms.iter().for_each(|(_, term)| term.sign(&mut signature));
        for held in &self.constraints {
            signature.require((held.node, held.axis, held.is_exact));
            signature.scale_with(held.stiffness);
        }
        signature
    }

    pub fn exact_constraints(&self) -> impl Iterator<Item = &Constraint> {
        self.constraints.iter().filter(|held| held.is_exact)
    }

    /// Zeroes the directions that are held exactly.
    pub fn project(&self, vector: &mut [DVec3]) {
        self.exact_constraints().for_each(|held| vector[held.node][held.axis] = 0.0);
    }

    pub fn is_quadratic(&self) -> bool {
        self.terms.iter().all(|(_, term)| term.is_quadratic())
    }

    /// Whether any strain energy is nonlinear.
    pub fn rotates(&self) -> bool {
        self.rotating_pieces().next().is_some()
    }

    /// The nodes of each piece whose strain energy a finite rotation leaves as it is.
    pub fn rotating_pieces(&self) -> impl Iterator<Item = &[usize]> {
        self.nodes.pieces.iter().map(Vec::as_slice).filter(|nodes| self.scales[nodes[0]].rotates)
    }

    pub fn has_springs(&self) -> bool {
        self.terms.iter().any(|(_, term)| term.is_unilateral())
    }

    pub fn has_relative_springs(&self) -> bool {
        self.terms.iter().any(|(_, term)| term.has_relative_springs())
    }

    pub fn visit_springs(&self, u: &[DVec3], mut visit: impl FnMut(&Stencil, DMat3)) {
        for (range, term) in &self.terms {
            term.visit_springs(&u[range.clone()], &mut |stencil, hessian| {
                visit(&stencil.shifted(range.start), hessian)
            });
        }
    }

    /// The slope of the unilateral terms at any multiple of `direction` from `u`.
    pub fn spring_slope(&self, u: &[DVec3], direction: &[DVec3]) -> impl Fn(f64) -> f64 + use<> {
        let of_term = |(range, term): &(Range<usize>, Arc<dyn Term>)| {
            term.slope_along(&u[range.clone()], &direction[range.clone()])
        };
        let slopes: Vec<_> = self.terms.iter().filter_map(of_term).collect();
        move |length| slopes.iter().map(|slope| slope(length)).sum()
    }

    pub fn max_step(&self, u: &[DVec3], direction: &[DVec3]) -> f64 {
        let limits = self.terms.iter().map(|(range, term)| term.max_step(&u[range.clone()], &direction[range.clone()]));
        limits.fold(f64::INFINITY, f64::min)
    }

    /// At each node, from the terms that are `unilateral`, or from the others.
    pub fn load_sizes(&self, u: &[DVec3], unilateral: bool) -> Vec<f64> {
        let mut sizes = vec![0.0; u.len()];
        for (range, term) in self.terms.iter().filter(|(_, term)| term.is_unilateral() == unilateral) {
            term.add_load_sizes(&u[range.clone()], &mut sizes[range.clone()]);
        }
        sizes
    }

    pub fn dead_loads(&self) -> Vec<DVec3> {
        let mut forces = vec![DVec3::ZERO; self.nodes.count()];
        self.terms.iter().for_each(|(range, term)| term.add_dead_loads(&mut forces[range.clone()]));
        forces
    }

    /// The least energy of any term's, and the samples of all.
    pub fn strain_scale(&self) -> StrainScale {
        let merge = |a: StrainScale, b: StrainScale| StrainScale {
            energy: a.energy.min(b.energy),
            samples: a.samples + b.samples,
        };
        let none = StrainScale { energy: f64::INFINITY, samples: 0 };
        self.terms.iter().filter_map(|(_, term)| term.strain_scale()).fold(none, merge)
    }
}
