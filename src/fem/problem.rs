//! One body under its conditions at one time.

use super::model::Model;
use super::regions::modulus;
use super::terms::{DeadLoads, Elasticity};
use crate::body::{Conditions, owners};
use crate::material::Material;
use crate::mesh::Pose;
use crate::solve::{Constraint, Objective, Strain};
use glam::DVec3;
use std::sync::Arc;

#[derive(Clone)]
pub struct Problem {
    pub model: Arc<Model>,
    pub material: Material,
    /// In order of node, and then of axis.
    pub constraints: Vec<Constraint>,
    /// For each of those, an index into the holds of the conditions.
    pub holds: Vec<usize>,
    /// For each hold of the conditions.
    pub poses: Vec<Pose>,
    /// Gravity and loads.
    pub forces: Arc<[DVec3]>,
}

/// The shear modulus times the size, in N/m.
fn body_stiffness(model: &Model, material: &Material) -> f64 {
    material.lame.mu * model.nodes.size.powi(model.dimension() as i32 - 2)
}

impl Problem {
    pub fn new(model: Arc<Model>, material: Material, conditions: &Conditions, time: f64) -> Self {
        let poses = conditions.holds.iter().map(|hold| hold.motion.pose(time)).collect();
        Self::with_poses(model, material, conditions, time, poses)
    }

    /// With its holds in these `poses`, which need not be those of their keys.
    pub fn with_poses(
        model: Arc<Model>,
        material: Material,
        conditions: &Conditions,
        time: f64,
        poses: Vec<Pose>,
    ) -> Self {
        let dimension = model.dimension();
        let rest = &model.nodes.rest;
        let weight = conditions.gravity * material.density;
        let mut forces: Vec<DVec3> = model.shares.iter().map(|share| weight * share.consistent_volume).collect();
        for load in &conditions.loads {
            let scale = load.scale(time);
            load.forces.iter().for_each(|&(node, force)| forces[node as usize] += force * scale);
        }
        if dimension == 2 {
            forces.iter_mut().for_each(|force| force.z = 0.0);
        }
        let body_stiffness = body_stiffness(&model, &material);
        let moves: Vec<_> = conditions.holds.iter().zip(&poses).map(|(hold, &pose)| hold.target(pose)).collect();
        let mut constraints = Vec::new();
        let mut holds = Vec::new();
        for (node, owners) in owners(&conditions.holds, rest.len(), time).into_iter().enumerate() {
            for (axis, hold) in (0..dimension).filter_map(|axis| Some((axis, owners[axis]? as usize))) {
                let target = moves[hold](rest[node])[axis];
                let stiffness = conditions.holds[hold].stiffness(body_stiffness);
                let own = modulus(&material) * model.shares[node].stiffness;
                constraints.push(Constraint::new(node, axis, target, stiffness, own));
                holds.push(hold);
            }
        }
        Self { model, material, constraints, holds, poses, forces: forces.into() }
    }

    /// Shares the weight as the masses are shared, so that a body falls without straining.
    pub fn lump_weight(&mut self, gravity: DVec3) {
        let weight = self.material.density * if self.model.dimension() == 2 { gravity.with_z(0.0) } else { gravity };
        for (force, share) in Arc::make_mut(&mut self.forces).iter_mut().zip(&self.model.shares) {
            *force += weight * (share.lumped_volume - share.consistent_volume);
        }
    }

    /// Adds its terms and constraints to an objective in which its nodes start at `first`. `elasticity` is its own,
    /// with any damping.
    pub fn add_to(&self, objective: &mut Objective, first: usize, elasticity: Elasticity) {
        let nodes = first..first + self.model.nodes.count();
        objective.add(nodes.clone(), Arc::new(elasticity));
        objective.add(nodes, Arc::new(DeadLoads(self.forces.clone())));
        objective
            .constraints
            .extend(self.constraints.iter().map(|held| Constraint { node: first + held.node, ..*held }));
    }

    /// Of this body alone, with no inertia and no contact.
    pub fn objective(&self) -> Objective {
        let mut objective = Objective::new(self.model.nodes.clone());
        self.add_to(&mut objective, 0, self.elasticity());
        objective
    }

    /// What a grip is a multiple of.
    pub fn body_stiffness(&self) -> f64 {
        body_stiffness(&self.model, &self.material)
    }

    pub fn elasticity(&self) -> Elasticity {
        Elasticity::new(self.model.clone(), self.material.clone())
    }

    /// Its energy is NaN where the material's is not defined.
    pub fn strain(&self, u: &[DVec3]) -> Strain {
        self.elasticity().internal_forces(u).0
    }

    pub fn mass(&self, node: usize) -> f64 {
        self.model.mass(node, self.material.density)
    }

    pub fn masses(&self) -> impl Iterator<Item = f64> {
        (0..self.model.nodes.count()).map(|node| self.mass(node))
    }

    pub fn total_mass(&self) -> f64 {
        self.masses().sum()
    }

    pub fn kinetic_energy(&self, velocity: &[DVec3]) -> f64 {
        self.model.kinetic_energy(velocity, self.material.density)
    }

    /// The centre of mass at the displacement `u`.
    pub fn center(&self, u: &[DVec3]) -> DVec3 {
        let places = self.model.nodes.rest.iter().zip(u).map(|(rest, u)| rest + u);
        places.zip(self.masses()).map(|(place, mass)| place * mass).sum::<DVec3>() / self.total_mass()
    }

    /// About the size of the node's diagonal entries in the elastic Hessian.
    pub fn stiffness(&self, node: usize) -> f64 {
        modulus(&self.material) * self.model.shares[node].stiffness
    }

    /// Whether the two store one elastic energy at any displacement.
    pub fn same_energy(&self, other: &Self) -> bool {
        self.material.same_energy(&other.material) && self.model.regions.same_energy(&other.model.regions)
    }

    /// Whether the two have one objective.
    pub fn same_objective(&self, other: &Self) -> bool {
        self.same_energy(other)
            && self.constraints == other.constraints
            && self.holds == other.holds
            && self.forces == other.forces
    }

    /// Whether the two have the same stiffness and masses.
    pub fn same_vibrations(&self, other: &Self) -> bool {
        let spring = |held: &Constraint| (held.node, held.axis, held.stiffness);
        self.same_energy(other)
            && self.masses().eq(other.masses())
            && self.constraints.iter().map(spring).eq(other.constraints.iter().map(spring))
    }

    /// Whether the rest shape is an answer.
    pub fn is_unloaded(&self) -> bool {
        self.constraints.iter().all(|held| held.target == 0.0) && self.forces.iter().all(|&force| force == DVec3::ZERO)
    }
}
