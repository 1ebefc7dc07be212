//! How stiff each spring is and how heavy each point, relative to one spring constant and one mass.

use super::compression;
use super::grid::{Grid, SPRINGS};
use super::lattice::Lattice;
use super::skin_points;
use crate::mesh::outer;
use glam::{DMat3, DVec3};
use std::collections::HashMap;

/// In an isotropic lattice of cubes, a diagonal spring's constant over shear modulus times cell edge.
pub const DIAGONAL_STIFFNESS: f64 = 3.0 / 7.0;
/// The greatest inverse relative mass that gets the full contact constants: that of the corner of a box. Lighter
/// points, of partly filled cells, get constants in proportion to their mass, and so do not shorten the step.
pub const MAX_CONTACT_INVERSE_MASS: f64 = 8.0;

/// For one slot: the inverse of its point's relative mass, or 0 if it has none, and then the relative stiffness of
/// its springs of each class, 1 to 7.
pub type Weights = [f32; 8];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weighting {
    /// All springs are alike, and so are all points.
    Equal,
    /// The lattice is isotropic, and each spring and point counts by the share of its cells that lies in the body.
    Material,
}

pub struct Model {
    pub lattice: Lattice,
    pub weighting: Weighting,
    /// Each slot's row of `weights`.
    pub kinds: Vec<u32>,
    pub weights: Vec<Weights>,
    /// The sum of the relative masses.
    pub mass: f64,
    /// The centre of mass at rest, in metres.
    pub center: DVec3,
    /// No vibration of the springs has a squared angular frequency above this times ks / m.
    pub top_mode: f64,
    /// The most that compressed cells add to that.
    pub cell_mode: f64,
    /// A cell's volume times its modulus against compression, over the stiffness of its body diagonals. It is 0 for
    /// equal springs.
    pub cell_stiffness: f64,
    /// Whether the cells are so far from cubes that some springs would need a negative stiffness.
    pub anisotropic: bool,
    /// For each skin point, what acts as its inverse relative mass.
    pub skin_mobilities: Vec<f32>,
    /// For each plane and after the last, the first skin point whose cell starts in it or later.
    pub skin_layers: Vec<usize>,
}

impl Model {
    pub fn new(lattice: Lattice, weighting: Weighting) -> Self {
        let grid = lattice.grid;
        let ideal = if weighting == Weighting::Equal { [1.0; 8] } else { isotropic(&grid) };
        let classes = ideal.map(|stiffness| stiffness.max(0.0));
        let offsets: [usize; 8] = std::array::from_fn(|corner| grid.offset(corner));
        let mut weights = Vec::new();
        let mut known = HashMap::new();
        let mut previous = ([f32::NAN; 8], 0);
        let kind = |slot: usize| {
            // A step back from the first slot of a row lands on the last of another, where no cell starts.
            let fills = offsets.map(|offset| slot.checked_sub(offset).map_or(0.0, |cell| lattice.fills[cell]));
            if fills != previous.0 {
                let row = weigh(fills, classes, weighting);
                let kind = known.entry(row.map(f32::to_bits)).or_insert_with(|| {
                    weights.push(row);
                    weights.len() as u32 - 1
                });
                previous = (fills, *kind);
            }
            previous.1
        };
        let kinds: Vec<u32> = (0..grid.slot_count()).map(kind).collect();
        let mut mass = 0.0;
        let mut moment = DVec3::ZERO;
        for (&slot, &point) in lattice.slots.iter().zip(&lattice.mesh().points) {
            let share = 1.0 / f64::from(weights[kinds[slot as usize] as usize][0]);
            mass += share;
            moment += share * (point - grid.origin);
        }
        let center = grid.origin + moment / mass;
        let top_mode = top_mode(&grid, classes, weighting);
        let full_cell = match weighting {
            Weighting::Equal => 0.0,
            Weighting::Material => {
                compression::MODULUS / DIAGONAL_STIFFNESS * grid.spacing.element_product().cbrt().powi(2)
            }
        };
        // Each face of a lone cell has half its mass, and its shortest edge is 1.
        let cell_mode = 4.0 * full_cell;
        let cell_stiffness = full_cell / classes[7];
        let anisotropic = ideal != classes;
        let skin_mobilities =
            skin_points::mobilities(&grid, &lattice.skin_points, |slot| weights[kinds[slot] as usize][0]);
        let first_in =
            |plane| lattice.skin_points.partition_point(|point| (point.cell as usize) < plane * grid.plane());
        let skin_layers = (0..=grid.counts[0]).map(first_in).collect();
        Self {
            lattice,
            weighting,
            kinds,
            weights,
            mass,
            center,
            top_mode,
            cell_mode,
            cell_stiffness,
            anisotropic,
            skin_mobilities,
            skin_layers,
        }
    }

    pub fn grid(&self) -> &Grid {
        &self.lattice.grid
    }

    pub fn weights_at(&self, slot: usize) -> &Weights {
        &self.weights[self.kinds[slot] as usize]
    }

    /// Whether skin points meet the colliders, in place of the lattice's own.
    pub fn has_skin_points(&self) -> bool {
        !self.skin_mobilities.is_empty()
    }

    /// The greatest inverse relative mass that a penalty acts on in full.
    pub fn max_contact_inverse_mass(&self) -> f64 {
        let most = self.skin_mobilities.iter().copied().fold(1.0, f32::max);
        MAX_CONTACT_INVERSE_MASS.min(if self.weighting == Weighting::Equal { most.into() } else { f64::INFINITY })
    }
}

/// `fills[corner]` is the fill of the cell that has this slot as that corner.
fn weigh(fills: [f32; 8], classes: [f64; 8], weighting: Weighting) -> Weights {
    std::array::from_fn(|class| {
        let around: f32 = (0..8).filter(|corner| corner & class == 0).map(|corner| fills[corner]).sum();
        let share = around / (8 >> class.count_ones()) as f32;
        match weighting {
            _ if share == 0.0 => 0.0,
            Weighting::Equal => 1.0,
            Weighting::Material if class == 0 => 1.0 / share,
            Weighting::Material => share * classes[class] as f32,
        }
    })
}

/// The stiffness of each class for which the sum of k L^2 n n n n over a cell's springs is the elasticity tensor
/// with lambda = mu, times the cell's volume. For cubes, edges get 11/3 and all diagonals 1.
fn isotropic(grid: &Grid) -> [f64; 8] {
    let volume = grid.spacing.element_product();
    let shear = volume / (DIAGONAL_STIFFNESS * volume.cbrt());
    let squared = |class: usize| grid.corner(class).length_squared();
    let pair = |class: usize| shear * squared(7 - class) / (volume * volume);
    // The body diagonals' part in each shear modulus is free to choose.
    let body = 4.0 / 7.0 * pair(3).min(pair(5)).min(pair(6));
    let inverse_squares = 1.0 / squared(1) + 1.0 / squared(2) + 1.0 / squared(4);
    std::array::from_fn(|class| match class.count_ones() {
        0 => 1.0,
        1 => shear * (4.0 / squared(class) - inverse_squares) + body * squared(class),
        2 => (pair(class) - body) * squared(class) / 2.0,
        _ => body * squared(7) / 4.0,
    })
}

/// Twice the greatest row sum of the sum of k n n^T / m over one point's springs. With equal weights the worst point
/// is an inner one, which gives 52/3 for cubes. With a material it is the corner of a lone cell.
fn top_mode(grid: &Grid, classes: [f64; 8], weighting: Weighting) -> f64 {
    let block = |&(from, to): &(usize, usize)| {
        let along = (grid.corner(to) - grid.corner(from)).normalize();
        let count = match weighting {
            Weighting::Equal => 2,
            Weighting::Material if from == 0 => 1 << to.count_ones(),
            Weighting::Material => 0,
        };
        outer(along, along) * (classes[from | to] * f64::from(count))
    };
    2.0 * (SPRINGS.iter().map(block).sum::<DMat3>().abs() * DVec3::ONE).max_element()
}
