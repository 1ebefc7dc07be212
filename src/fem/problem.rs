//! The function that a solve minimises: elastic energy + penalties - work of the loads + contact + inertia.

use super::assembly::{Totals, Viscosity};
use super::model::Model;
use super::vector::{add_scaled, dot, longest, stepped};
use crate::body::{Conditions, owners};
use crate::contact::Cushion;
use crate::material::Material;
use glam::{DMat3, DVec3};
use std::sync::Arc;

/// A penalty this many times a node's own stiffness is exact to far below the tolerance. The factor treats exact
/// holds as such penalties, which is why holding a node never changes its pattern.
pub const RIGID: f64 = 1e10;

/// In edges of the hull. Contact would flatten what lies any deeper, and might leave it inside out.
pub const MAX_PLUNGE: f64 = 0.4;

#[derive(Clone)]
pub struct Problem {
    pub model: Arc<Model>,
    pub material: Material,
    pub held: Vec<Held>,
    /// Gravity and loads.
    pub forces: Vec<DVec3>,
    pub inertia: Option<Arc<Inertia>>,
    pub touches: Touches,
}

/// The term weight / 2 |u - goal|^2 in the norm of the masses, and the damping of the same step.
pub struct Inertia {
    /// In 1 / s^2.
    pub weight: f64,
    pub goal: Vec<DVec3>,
    pub viscosity: Option<Viscosity>,
    /// False for what only steadies the search for an equilibrium.
    pub is_real: bool,
}

/// Contacts on the hull, which measure its motion from the displacements `start`.
#[derive(Clone, Default)]
pub struct Touches {
    pub cushions: Vec<Cushion>,
    pub start: Arc<[DVec3]>,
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
        let (held, inertia, touches) = Default::default();
        let mut problem = Self { model: model.clone(), material, held, forces, inertia, touches };
        let body_stiffness = problem.material.lame.mu * model.diagonal.powi(dimension as i32 - 2);
        let moves: Vec<_> = conditions.holds.iter().map(|hold| hold.target(hold.motion.pose(time))).collect();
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

    /// Shares the weight as the masses are shared, so that a body falls without straining.
    pub fn lump_weight(&mut self, gravity: DVec3) {
        let (model, weight) = (&self.model, gravity * self.material.density);
        let weight = if model.dimension() == 2 { weight.with_z(0.0) } else { weight };
        for node in 0..if model.midpoints.is_some() { self.forces.len() } else { 0 } {
            self.forces[node] += weight * (model.volumes[node] - model.consistent_volumes[node]);
        }
    }

    pub fn mass(&self, node: usize) -> f64 {
        self.material.density * self.model.volumes[node]
    }

    pub fn total_mass(&self) -> f64 {
        self.material.density * self.model.volumes.iter().sum::<f64>()
    }

    /// The weight of the inertia and the rate of the viscosity.
    pub fn step_terms(&self) -> (f64, f64) {
        self.inertia.as_ref().map_or((0.0, 0.0), |it| (it.weight, it.viscosity.as_ref().map_or(0.0, |it| it.rate)))
    }

    /// Each cushion, and how far its point has moved at `u`.
    pub fn cushioned<'a>(&'a self, u: &'a [DVec3]) -> impl Iterator<Item = (&'a Cushion, DVec3)> {
        let moved = move |vertex: usize| {
            let node = self.model.collision_mesh().nodes[vertex] as usize;
            u[node] - self.touches.start[node]
        };
        self.touches.cushions.iter().map(move |cushion| (cushion, cushion.spot.of(moved)))
    }

    /// The nodes of a cushion's point, with their shares in it.
    pub fn nodes_of(&self, cushion: &Cushion) -> impl Iterator<Item = (usize, f64)> {
        cushion.spot.shares().map(|(vertex, share)| (self.model.collision_mesh().nodes[vertex] as usize, share))
    }

    /// The cushions that are stiff at `u`, with their second derivatives.
    pub fn contact_hessians<'a>(&'a self, u: &'a [DVec3]) -> impl Iterator<Item = (&'a Cushion, DMat3)> {
        let acting = self.cushioned(u).filter(|(cushion, moved)| cushion.limit > 0.0 || cushion.pressure(*moved) > 0.0);
        acting.map(|(cushion, moved)| (cushion, cushion.hessian(moved)))
    }

    /// The multiple of `step` from `u` that takes no point more than `MAX_PLUNGE` further into what it may touch.
    pub fn room(&self, u: &[DVec3], step: &[DVec3]) -> f64 {
        let room = |(cushion, moved): (&Cushion, DVec3)| {
            let approach: f64 =
                self.nodes_of(cushion).map(|(node, share)| -share * cushion.normal().dot(step[node])).sum();
            (MAX_PLUNGE * self.model.collision_mesh().spacing - cushion.depth(moved).min(0.0))
                / approach.max(f64::MIN_POSITIVE)
        };
        self.cushioned(u).map(room).fold(f64::INFINITY, f64::min)
    }

    /// Whether it is a quadratic function of the displacement.
    pub fn is_parabolic(&self) -> bool {
        self.is_quadratic() && self.touches.cushions.is_empty()
    }

    pub fn same_masses(&self, other: &Self) -> bool {
        let same_shares = Arc::ptr_eq(&self.model, &other.model) || self.model.volumes == other.model.volumes;
        self.material.density == other.material.density && same_shares
    }

    /// Whether the two are one problem, contact and inertia aside.
    pub fn same_loads(&self, other: &Self) -> bool {
        self.same_energy(other) && self.held == other.held && self.forces == other.forces
    }

    /// Whether it has neither contact nor inertia.
    pub fn is_plain(&self) -> bool {
        self.inertia.is_none() && self.touches.cushions.is_empty()
    }

    /// About the size of the node's diagonal entries in the elastic Hessian.
    pub fn stiffness(&self, node: usize) -> f64 {
        self.modulus() * self.model.stiffness_shapes[node]
    }

    /// The same with viscosity and inertia.
    pub fn step_stiffness(&self, node: usize) -> f64 {
        let (weight, rate) = self.step_terms();
        (1.0 + rate) * self.stiffness(node) + weight * self.mass(node)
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
        self.is_plain()
            && self.held.iter().all(|held| held.target == 0.0)
            && self.forces.iter().all(|&force| force == DVec3::ZERO)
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

    /// Whether the two have the same energies in the same places, and hold the same directions.
    pub fn same_but_for_moduli(&self, other: &Self) -> bool {
        let kinds = |it: &Self| it.model.materials(&it.material).map(|material| material.model).collect::<Vec<_>>();
        let direction = |held: &Held| (held.node, held.axis, held.exact);
        kinds(self) == kinds(other)
            && self.model.same_division(&other.model)
            && self.held.iter().map(direction).eq(other.held.iter().map(direction))
    }

    /// The numbers that the Hessian is linear in. There are none with contact, inertia or a typed energy.
    pub fn moduli(&self) -> Vec<f64> {
        let materials = || self.model.materials(&self.material);
        if !self.is_plain() || materials().any(|material| material.typed().is_some()) {
            return Vec::new();
        }
        let elastic = materials().flat_map(|material| [material.lame.mu, material.lame.bulk()]);
        elastic.chain(self.held.iter().map(|held| held.stiffness)).collect()
    }

    /// Puts the exactly held directions of `u` on their targets, and evaluates there.
    pub fn at(&self, mut u: Vec<DVec3>) -> Point {
        self.held.iter().filter(|held| held.exact).for_each(|held| u[held.node][held.axis] = held.target);
        let viscosity = self.inertia.as_ref().and_then(|inertia| inertia.viscosity.as_ref());
        let (elastic, mut gradient) = self.model.gradient(&self.material, &u, viscosity);
        add_scaled(&mut gradient, -1.0, &self.forces);
        let mut penalty = elastic.viscous;
        if let Some(inertia) = &self.inertia {
            let (weight, mut sum) = (inertia.weight * self.material.density, 0.0);
            for (((entry, &u), &goal), volume) in
                gradient.iter_mut().zip(&u).zip(&inertia.goal).zip(&self.model.volumes)
            {
                let force = (u - goal) * (weight * volume);
                (*entry, sum) = (*entry + force, sum + force.dot(u - goal));
            }
            penalty += sum / 2.0;
        }
        let mut pressed = 0.0;
        for (cushion, moved) in self.cushioned(&u) {
            let (energy, force) = cushion.respond(moved);
            (penalty, pressed) = (penalty + energy, pressed + force.abs().element_sum());
            self.nodes_of(cushion).for_each(|(node, share)| gradient[node] -= force * share);
        }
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
        let strained = elastic.energy.abs() + elastic.viscous * self.step_terms().1;
        let mut magnitude = (stored * strained).sqrt() + f64::EPSILON * stored;
        if !self.is_plain() {
            // A body that has gone far has lost as many digits of its shape.
            let far = u[0].length();
            magnitude += far * (magnitude / self.model.shortest_edge + pressed);
        }
        let noise = 32.0 * f64::EPSILON * (magnitude + elastic.energy.abs() + penalty + work.abs());
        Point { energy: elastic.energy + penalty - work, noise, u, gradient, reactions, elastic }
    }

    /// The Hessian times `direction`, as a difference of gradients.
    pub fn curvature(&self, at: &Point, direction: &[DVec3]) -> Vec<DVec3> {
        let step = 1e-7 * self.model.diagonal / longest(direction);
        let nearby = stepped(&at.u, step, direction);
        let mut change = self.at(nearby.clone()).gradient;
        // A contact may be shallower than the step, so its part is taken exactly.
        for ((cushion, here), (_, there)) in self.cushioned(&at.u).zip(self.cushioned(&nearby)) {
            let error = cushion.hessian(here) * (there - here) + cushion.respond(there).1 - cushion.respond(here).1;
            self.nodes_of(cushion).for_each(|(node, share)| change[node] += error * share);
        }
        self.held.iter().filter(|held| held.exact).for_each(|held| change[held.node][held.axis] = 0.0);
        change.iter_mut().zip(&at.gradient).for_each(|(after, before)| *after = (*after - *before) / step);
        change
    }

    /// How near the minimum every node must be.
    pub fn tolerance(&self, u: &[DVec3]) -> f64 {
        (1e-3 * longest(u)).clamp(1e-12 * self.model.diagonal, 1e-5 * self.model.diagonal)
    }
}
