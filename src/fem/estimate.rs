//! How far the mesh puts the elastic energy from that of the continuum.
//!
//! The true stress is continuous within a material, and leaves free faces without traction. A cell's error is the energy
//! of what its stress lacks in these respects:
//!
//! - its difference from the nodal means, taken as linear between corners (Zienkiewicz and Zhu 1987);
//! - the traction on its free faces, which shows what no jump does in a body that is one cell thick;
//! - the work of its pressure's noise on the error of its strain. Locking near Poisson's ratio 0.5 costs that much,
//!   while the noise itself holds next to no energy.
//!
//! The stress is Mandel's, F^T P, which is Kirchhoff's turned back to the rest shape. So rotations do not show in it,
//! and a pressure stays a pressure at any strain.

use super::model::Model;
use super::recovery::{CellValues, NodalMeans};
use super::snapshot::{CELLS_PER_TASK, Snapshot};
use super::tensor::{Symmetric, deviator_squared, packed, pressure, traction, with_pressure};
use super::terms::Elasticity;
use crate::body::Conditions;
use crate::linalg::mat3::Mat3;
use crate::material::Lame;
use crate::mesh::MOST_NODES;
use glam::DVec3;
use rayon::prelude::*;
use std::collections::HashSet;
use std::sync::Arc;

/// The weights of the three parts. The last two are for linear elements, and fall as the square of the degree.
/// `tests/suite/elements/estimate.rs` holds them to far finer meshes.
const JUMPS: f64 = 0.85;
const FREE_FACES: f64 = 0.65;
const LOCKING: f64 = 0.1;

/// A face is free if one of its nodes takes less than this share of the force that the face's stress would need there.
/// Up to this share of the force on the whole face says nothing, since the stress itself is uncertain.
const UNLOADED: f64 = 0.1;

/// A strain below this share of the largest displacement over the shortest edge is taken for rounding.
const ROUNDING: f64 = 1e-11;

/// The estimated error of a static body's elastic energy, as a share of the true energy.
#[derive(Clone, Debug, PartialEq)]
pub struct MeshError {
    pub total: f64,
    /// What each cell of the mesh adds to that.
    pub of_cells: Vec<f64>,
}

/// What acts on a static body at one time.
pub(super) struct Loading {
    pub conditions: Arc<Conditions>,
    pub time: f64,
    /// Gravity and loads, on each node.
    pub forces: Arc<[DVec3]>,
}

/// Those of one cell, in joules.
#[derive(Clone, Copy, Default)]
struct Energies {
    error: f64,
    /// Of the nodal means.
    smooth: f64,
}

/// One material, once its stress is known at the corners.
struct Comparison<'a> {
    model: &'a Model,
    lame: Lame,
    means: &'a NodalMeans<6>,
    /// The size of the force that loads and contact put on each node. It is infinite at a held one, whose reaction can
    /// vanish where it is not free, as in the middle of a bent section.
    applied: &'a [f64],
}

impl Snapshot {
    /// Of an equilibrium.
    pub fn mesh_error(&self, Loading { conditions, time, forces }: &Loading) -> MeshError {
        let model = &*self.model;
        let (strain, internal) = Elasticity::new(self.model.clone(), self.material.clone()).internal_forces(&self.u);
        let gravity = conditions.gravity;
        let weight = self.material.density * if model.dimension() == 2 { gravity.with_z(0.0) } else { gravity };
        let applied = internal.iter().zip(&model.shares).map(|(force, share)| force - weight * share.consistent_volume);
        let mut applied: Vec<f64> = applied.map(DVec3::length).collect();
        for hold in conditions.holds.iter().filter(|hold| hold.is_active(*time)) {
            hold.nodes.iter().for_each(|&node| applied[node as usize] = f64::INFINITY);
        }
        let open_sides = model.open_sides();

        let mut of_cells = vec![0.0; model.mesh.cell_count()];
        let mut smooth = self.rounding_energy();
        let mut means = NodalMeans::new(model.mesh.points.len());
        for cells in self.by_material(0..of_cells.len()) {
            let values = self.cell_values(&cells, &|cell, g: &Mat3<f64>| self.mandel_stress(cell, g));
            means.next_material();
            means.add(&values, model.dimension() + 1, &[]);
            let lame = self.material_of(cells[0]).at_small_strain();
            let comparison = Comparison { model, lame, means: &means, applied: &applied };
            let each = cells.par_iter().zip(&values).with_min_len(CELLS_PER_TASK);
            let each: Vec<_> = each.map(|(&cell, own)| comparison.energies(cell, own, open_sides[cell])).collect();
            for (&cell, energies) in cells.iter().zip(each) {
                of_cells[cell] = energies.error;
                smooth += energies.smooth;
            }
        }
        // A mesh is too stiff. So the true energy is greater than the smooth one by the error where loads do the work,
        // and is the smooth one itself where holds or colliders do.
        let work: f64 = forces.iter().zip(&self.u).map(|(force, moved)| force.dot(*moved)).sum();
        let by_loads = (work / (2.0 * strain.energy)).abs().min(1.0);
        let energy = smooth + by_loads * of_cells.iter().sum::<f64>();
        of_cells.iter_mut().for_each(|error| *error /= energy.max(f64::MIN_POSITIVE));
        MeshError { total: of_cells.iter().sum(), of_cells }
    }

    fn mandel_stress(&self, cell: usize, g: &Mat3<f64>) -> Symmetric {
        let material = self.material_of(cell);
        let piola = material.evaluate(g, self.model.dimension() == 2).1;
        if material.model.is_quadratic() {
            return packed(&piola);
        }
        packed(&g.plus_identity().transpose().times_transposed(&piola.transpose()))
    }

    /// What a body that has only moved may seem to store.
    fn rounding_energy(&self) -> f64 {
        let furthest = self.u.iter().map(|moved| moved.length_squared()).fold(0.0, f64::max);
        let softest = self.model.regions.materials(&self.material).map(|it| it.lame.mu).fold(f64::INFINITY, f64::min);
        softest * self.model.volume * furthest * (ROUNDING / self.model.nodes.shortest_edge).powi(2)
    }
}

impl Comparison<'_> {
    /// Bit k of `open_sides` is whether the facet opposite corner k is on the boundary.
    fn energies(&self, cell: usize, own: &CellValues<6>, open_sides: u8) -> Energies {
        if !own.is_finite() {
            return Energies::default();
        }
        let corners = self.model.dimension() + 1;
        let smooth = [0, 1, 2, corners - 1].map(|corner| self.means.at(own.nodes[corner]));
        let gaps = [0, 1, 2, 3].map(|corner| std::array::from_fn(|k| own.at_corners[corner][k] - smooth[corner][k]));
        let [shape_gap, volume_gap] = self.densities(&gaps[..corners]).map(|density| JUMPS * density);
        let open = (0..corners).filter(|side| open_sides >> side & 1 == 1);
        let on_faces: f64 = open.map(|side| self.free_traction_density(cell, own, &smooth, side)).sum();
        let by_degree = if self.model.samples() > 1 { 0.25 } else { 1.0 };
        let of_shape = shape_gap + by_degree * FREE_FACES * on_faces;
        let of_locking = by_degree * LOCKING * (of_shape * volume_gap * self.lame.bulk() / self.lame.mu).sqrt();
        Energies {
            error: own.volume * (of_shape + volume_gap + of_locking),
            smooth: own.volume * self.densities(&smooth[..corners]).iter().sum::<f64>(),
        }
    }

    /// The means of |s|^2 / (4 mu) and p^2 / (2 K) for a stress that is linear between these corners. Over a simplex of
    /// N corners, the mean of f^2 is (the sum of the squares + the square of the sum) / (N (N + 1)).
    fn densities(&self, corners: &[Symmetric]) -> [f64; 2] {
        let sum: Symmetric = std::array::from_fn(|k| corners.iter().map(|stress| stress[k]).sum());
        let mean = |square: fn(&Symmetric) -> f64| {
            (corners.iter().map(square).sum::<f64>() + square(&sum)) / (corners.len() * (corners.len() + 1)) as f64
        };
        [mean(deviator_squared) / (4.0 * self.lame.mu), mean(|it| pressure(it).powi(2)) / (2.0 * self.lame.bulk())]
    }

    /// The mean energy density of the traction on the facet opposite corner `side`, or 0 if anything acts on it. The
    /// pressure is the smooth one, since its noise would count here as if it changed the shape.
    fn free_traction_density(&self, cell: usize, own: &CellValues<6>, smooth: &[Symmetric; 4], side: usize) -> f64 {
        let (element, shape) = (&*self.model.element, self.model.cell_shape(cell));
        let count = shape.corners - 1;
        let corner_of = |k: usize| k + usize::from(k >= side);
        let samples = element.sample_count(count);
        let mut density = 0.0;
        let mut forces = [DVec3::ZERO; MOST_NODES];
        for sample in 0..samples {
            let mut place = [0.0; 4];
            let on_facet = element.sample_place(count, sample);
            (0..count).for_each(|k| place[corner_of(k)] = on_facet[k]);
            let blend = |at: &[Symmetric; 4]| std::array::from_fn(|k| (0..4).map(|q| place[q] * at[q][k]).sum());
            let (gradients, volume) = shape.at(&place);
            let (normal, slope) = gradients[side].normalize_and_length();
            let left = traction(with_pressure(blend(&own.at_corners), pressure(&blend(smooth))), normal);
            density += (left.length_squared() - left.dot(normal).powi(2) / 2.0) / (2.0 * self.lame.mu);
            let area = count as f64 * volume * slope / samples as f64;
            let shares = element.shape_values(&on_facet[..count]);
            forces.iter_mut().zip(shares).for_each(|(force, share)| *force += left * share * area);
        }
        let nodes = element.nodes(&[0, 1, 2].map(|k| own.nodes[corner_of(k)])[..count]);
        let sizes = forces.map(DVec3::length);
        let doubt = UNLOADED * sizes.iter().sum::<f64>();
        // A node with no share of an even load says nothing either: the forces of its faces cancel.
        let shares = element.shape_integrals(count);
        let is_unloaded = |k: usize| shares[k] > 0.0 && self.applied[nodes[k] as usize] < UNLOADED * (sizes[k] - doubt);
        if (0..MOST_NODES).any(is_unloaded) { density / samples as f64 } else { 0.0 }
    }
}

impl Model {
    /// For each cell, a bit for each corner whose opposite facet is on the boundary.
    fn open_sides(&self) -> &[u8] {
        self.lookups.open_sides.get_or_init(|| {
            let mut is_outer = vec![false; self.mesh.points.len()];
            self.boundary.iter().flat_map(|facet| facet.corners()).for_each(|&point| is_outer[point as usize] = true);
            let key = |corners: &mut dyn Iterator<Item = &u32>| {
                let mut key = [(); 3].map(|()| corners.next().copied());
                key.sort_unstable();
                key
            };
            let facets: HashSet<_, foldhash::fast::FixedState> =
                self.boundary.iter().map(|facet| key(&mut facet.corners().iter())).collect();
            let is_open = |cell: &[u32], side: usize| {
                let mut others = cell[..side].iter().chain(&cell[side + 1..]);
                others.clone().all(|&point| is_outer[point as usize]) && facets.contains(&key(&mut others))
            };
            let bits = |cell: &[u32]| (0..cell.len()).map(|side| u8::from(is_open(cell, side)) << side).sum();
            self.mesh.cells().map(bits).collect()
        })
    }
}
