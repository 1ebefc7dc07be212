//! The function that a static solve minimises: elastic energy + penalties - work of the loads.

use super::assembly::Totals;
use super::model::Model;
use super::vector::{add_scaled, dot, longest, stepped};
use crate::body::{Conditions, owners};
use crate::material::Material;
use glam::DVec3;
use std::sync::Arc;

/// A penalty this many times a node's own stiffness is exact to far below the tolerance. The factor treats exact
/// holds as such penalties, which is why holding a node never changes its pattern.
pub const RIGID: f64 = 1e10;

#[derive(Clone)]
pub struct Problem {
    pub model: Arc<Model>,
    pub material: Material,
    pub held: Vec<Held>,
    /// Gravity and loads.
    pub forces: Vec<DVec3>,
}

/// One held direction of one node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Held {
    pub node: usize,
    pub axis: usize,
    /// An index into the holds of the conditions.
    pub hold: usize,
    pub exact: bool,
    pub stiffness: f64,
    /// The displacement that it is held at.
    pub target: f64,
}

/// A displacement, with the function's value and gradient there.
#[derive(Clone)]
pub struct Point {
    pub u: Vec<DVec3>,
    pub energy: f64,
    /// How much of `energy` may be rounding error.
    pub noise: f64,
    /// Zero in the directions that are held exactly.
    pub gradient: Vec<DVec3>,
    /// The force of each held direction on the body.
    pub reactions: Vec<f64>,
    pub elastic: Totals,
}

impl Problem {
    pub fn new(model: Arc<Model>, material: Material, conditions: &Conditions, time: f64) -> Self {
        let mut forces: Vec<DVec3> =
            model.consistent_volumes.iter().map(|volume| conditions.gravity * volume * material.density).collect();
        for load in &conditions.loads {
            let scale = load.scale(time);
            load.forces.iter().for_each(|&(point, force)| forces[model.node_of[point as usize]] += force * scale);
        }
        let dimension = model.dimension();
        if dimension == 2 {
            forces.iter_mut().for_each(|force| force.z = 0.0);
        }
        let mut problem = Self { model: model.clone(), material, held: Vec::new(), forces };
        let body_stiffness = problem.material.lame.mu * model.diagonal.powi(dimension as i32 - 2);
        let moves: Vec<_> =
            conditions.holds.iter().map(|hold| hold.motion.pose(time).displacement(hold.motion.pivot)).collect();
        for (point, owners) in owners(&conditions.holds, model.rest.len(), time).into_iter().enumerate() {
            for (axis, hold) in (0..dimension).filter_map(|axis| Some((axis, owners[axis]? as usize))) {
                let node = model.node_of[point];
                let (asked, rigid) =
                    (conditions.holds[hold].stiffness(body_stiffness), RIGID * problem.stiffness(node));
                let target = moves[hold](model.rest[node])[axis];
                problem.held.push(Held {
                    node,
                    axis,
                    hold,
                    exact: asked >= rigid,
                    stiffness: asked.min(rigid),
                    target,
                });
            }
        }
        problem
    }

    /// About the size of the node's diagonal entries in the elastic Hessian.
    pub fn stiffness(&self, node: usize) -> f64 {
        self.modulus() * self.model.stiffness_shapes[node]
    }

    pub fn modulus(&self) -> f64 {
        super::regions::modulus(&self.material)
    }

    /// Whether every region's energy is quadratic in F.
    pub fn is_quadratic(&self) -> bool {
        self.model.materials(&self.material).all(|material| material.model.is_quadratic())
    }

    /// Whether the two store one elastic energy at any displacement.
    pub fn same_energy(&self, other: &Self) -> bool {
        self.material.same_energy(&other.material) && self.model.same_regions(&other.model)
    }

    /// Whether the rest shape is an answer.
    pub fn is_unloaded(&self) -> bool {
        self.held.iter().all(|held| held.target == 0.0) && self.forces.iter().all(|&force| force == DVec3::ZERO)
    }

    /// Whether the material's energy is defined at `u`.
    pub fn admits(&self, u: &[DVec3]) -> bool {
        self.model.gradient(&self.material, u, None).0.energy.is_finite()
    }

    /// Whether the two have one Hessian at any displacement.
    pub fn same_stiffness(&self, other: &Self) -> bool {
        let spring = |held: &Held| (held.node, held.axis, held.stiffness);
        self.same_energy(other) && self.held.iter().map(spring).eq(other.held.iter().map(spring))
    }

    /// Puts the exactly held directions of `u` on their targets, and evaluates there.
    pub fn at(&self, mut u: Vec<DVec3>) -> Point {
        self.held.iter().filter(|held| held.exact).for_each(|held| u[held.node][held.axis] = held.target);
        let (elastic, mut gradient) = self.model.gradient(&self.material, &u, None);
        add_scaled(&mut gradient, -1.0, &self.forces);
        let mut penalty = 0.0;
        let react = |held: &Held| {
            let (entry, stretch) = (&mut gradient[held.node][held.axis], u[held.node][held.axis] - held.target);
            // The softer of the two springs that meet here measures their common force better.
            let reaction = if held.stiffness < self.stiffness(held.node) { -held.stiffness * stretch } else { *entry };
            *entry = if held.exact { 0.0 } else { *entry + held.stiffness * stretch };
            penalty += held.stiffness * stretch * stretch / 2.0;
            reaction
        };
        let reactions = self.held.iter().map(react).collect();
        let work = dot(&self.forces, &u);
        // F is off by about epsilon |F|, which the stress turns into an error of the energy.
        let stiffest = self.model.materials(&self.material).map(super::regions::modulus).fold(0.0, f64::max);
        let stored = stiffest * (self.model.volume + elastic.distortion);
        let magnitude = (stored * elastic.energy.abs()).sqrt() + f64::EPSILON * stored;
        let noise = 32.0 * f64::EPSILON * (magnitude + elastic.energy.abs() + penalty + work.abs());
        Point { energy: elastic.energy + penalty - work, noise, u, gradient, reactions, elastic }
    }

    /// The Hessian times `direction`, as a difference of gradients.
    pub fn curvature(&self, at: &Point, direction: &[DVec3]) -> Vec<DVec3> {
        let step = 1e-7 * self.model.diagonal / longest(direction);
        let mut change = self.at(stepped(&at.u, step, direction)).gradient;
        change.iter_mut().zip(&at.gradient).for_each(|(after, before)| *after = (*after - *before) / step);
        change
    }

    /// Whether the gradient is no more than the rounding of `u` alone would leave.
    pub fn is_within_rounding(&self, at: &Point) -> bool {
        let mut stiffness: Vec<f64> = (0..at.u.len()).map(|node| self.stiffness(node)).collect();
        self.held.iter().filter(|held| !held.exact).for_each(|held| stiffness[held.node] += held.stiffness);
        let rounding = 8.0 * f64::EPSILON * longest(&at.u);
        at.gradient.iter().zip(stiffness).all(|(force, stiffness)| force.length() <= rounding * stiffness)
    }

    /// How near the minimum every node must be.
    pub fn tolerance(&self, u: &[DVec3]) -> f64 {
        (1e-3 * longest(u)).clamp(1e-12 * self.model.diagonal, 1e-5 * self.model.diagonal)
    }
}
