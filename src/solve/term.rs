//! One summand of what a solve minimises.

use crate::linalg::Submatrix;
use glam::{DMat3, DVec3};
use std::hash::{BuildHasher, Hash};

/// A potential on a run of nodes, which it numbers from 0. `u` has their displacements.
pub trait Term: Send + Sync {
    /// Adds its gradient. Where it is not defined, its energy is NaN.
    fn evaluate(&self, u: &[DVec3], gradient: &mut [DVec3]) -> Value;

    /// Adds its Hessian, with any negative modes scaled by 1 - `filter`.
    fn add_hessian(&self, _u: &[DVec3], _filter: f64, _matrix: &mut Submatrix) {}

    /// Says what that Hessian depends on besides `u`, so that an old factor can be judged.
    fn sign(&self, _signature: &mut Signature) {}

    /// Whether the Hessian is the same at any `u`.
    fn is_quadratic(&self) -> bool;

    /// Adds the size of the force that it applies to each node from outside. The residual must be small beside those.
    fn add_load_sizes(&self, _u: &[DVec3], _sizes: &mut [f64]) {}

    fn add_scales(&self, _scales: &mut [NodeScale]) {}

    /// For a term that stores strain energy.
    fn strain_scale(&self) -> Option<StrainScale> {
        None
    }

    /// Adds those of its forces that do not depend on `u`.
    fn add_dead_loads(&self, _forces: &mut [DVec3]) {}

    /// The greatest multiple of `direction` that one step from `u` may take.
    fn max_step(&self, _u: &[DVec3], _direction: &[DVec3]) -> f64 {
        f64::INFINITY
    }

    /// Whether it is made of one-sided springs, so that its Hessian jumps as they open and close.
    fn is_unilateral(&self) -> bool {
        false
    }

    /// For such a term, its slope at any multiple of `direction` from `u`.
    fn slope_along(&self, _u: &[DVec3], _direction: &[DVec3]) -> Option<Box<dyn Fn(f64) -> f64>> {
        None
    }

    /// Whether any of those springs lies between nodes, and not between nodes and the ground.
    fn has_relative_springs(&self) -> bool {
        false
    }

    /// Visits those springs that are stiff at `u`, each with its Hessian by the motion of its stencil.
    fn visit_springs(&self, _u: &[DVec3], _visit: &mut dyn FnMut(&Stencil, DMat3)) {}
}

pub struct Value {
    pub energy: f64,
    /// The rounding error of `energy` is about epsilon times this.
    pub magnitude: f64,
    pub strain: Option<Strain>,
}

impl Value {
    /// Of a term that stores no strain energy, and loses no digits.
    pub fn exact(energy: f64) -> Self {
        Self { energy, magnitude: energy.abs(), strain: None }
    }
}

/// How one body is strained.
#[derive(Clone, Copy, Debug, Default)]
pub struct Strain {
    pub energy: f64,
    pub volume: f64,
    /// The least ratio of a volume to that at rest.
    pub min_j: f64,
    /// How many parts of it are inside out.
    pub inverted: usize,
}

/// What the terms are to one node, in round figures.
#[derive(Clone, Copy, Debug, Default)]
pub struct NodeScale {
    pub mass: f64,
    /// Its diagonal entry in the Hessian of the strain energy, in N/m.
    pub stiffness: f64,
    /// The same for terms that tie it to a place, as inertia does.
    pub inertia: f64,
    /// Whether a finite rotation leaves its strain energy as it is. If not, that energy is quadratic.
    pub rotates: bool,
}

impl NodeScale {
    pub fn diagonal(&self) -> f64 {
        self.stiffness + self.inertia
    }
}

#[derive(Clone, Copy, Debug)]
pub struct StrainScale {
    /// What a strain of 1 would store if all were as soft as the softest part, in joules.
    pub energy: f64,
    /// At how many places the energy is evaluated.
    pub samples: usize,
}

/// What a Hessian depends on besides the displacement.
#[derive(Clone, Default)]
pub struct Signature {
    /// A hash of all that must be the same for a factor to serve.
    pub(super) structure: u64,
    pub(super) coefficients: Vec<f64>,
}

impl Signature {
    pub fn require(&mut self, same: impl Hash) {
        self.structure = foldhash::quality::FixedState::with_seed(self.structure).hash_one(same);
    }

    /// A part of the Hessian is in proportion to this.
    pub fn scale_with(&mut self, coefficient: f64) {
        self.coefficients.push(coefficient);
    }

    /// The least and the greatest factor by which a coefficient has grown since `earlier`, if nothing else differs.
    pub(super) fn growth_since(&self, earlier: &Self) -> Option<[f64; 2]> {
        if self.structure != earlier.structure || self.coefficients.len() != earlier.coefficients.len() {
            return None;
        }
        let growths = self.coefficients.iter().zip(&earlier.coefficients).map(|(now, then)| now / then);
        let range = growths.fold([f64::INFINITY, 0.0], |[least, most], growth| [least.min(growth), most.max(growth)]);
        (range[0] > 0.0 && range[1].is_finite()).then_some(range)
    }
}

/// A weighted sum of the displacements of a few nodes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stencil {
    nodes: [u32; 6],
    weights: [f64; 6],
    count: usize,
}

impl Stencil {
    /// Each node with its weight.
    pub fn iter(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.nodes[..self.count].iter().zip(&self.weights).map(|(&node, &weight)| (node as usize, weight))
    }

    #[inline]
    pub fn of(&self, value: impl Fn(usize) -> DVec3) -> DVec3 {
        self.iter().map(|(node, weight)| value(node) * weight).sum()
    }

    /// The transpose: shares `force` out among the nodes.
    #[inline]
    pub fn add(&self, force: DVec3, forces: &mut [DVec3]) {
        self.iter().for_each(|(node, weight)| forces[node] += force * weight);
    }

    /// Whether it measures the motion of some nodes against others.
    pub fn is_relative(&self) -> bool {
        self.iter().any(|(_, weight)| weight < 0.0)
    }

    pub(super) fn shifted(&self, by: usize) -> Self {
        Self { nodes: self.nodes.map(|node| node + by as u32), ..*self }
    }
}

impl FromIterator<(usize, f64)> for Stencil {
    /// # Panics
    /// With more than six nodes.
    fn from_iter<I: IntoIterator<Item = (usize, f64)>>(shares: I) -> Self {
        let mut stencil = Self::default();
        for (node, weight) in shares {
            stencil.nodes[stencil.count] = node as u32;
            stencil.weights[stencil.count] = weight;
            stencil.count += 1;
        }
        stencil
    }
}
