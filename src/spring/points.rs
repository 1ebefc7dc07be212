//! The state of every point, in host memory.

use super::compression;
use super::grid::{Grid, SPRINGS};
use super::model::Model;
use super::skin_points::Anchor;
use crate::mesh::{outer, trace};
use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec3, Vec3};

/// The lanes of the widest SIMD vector, which fill a cache line.
pub const LINE: usize = 16;
/// Each plane has a run for each of: displacement (3), velocity (3), and the remembered side of a collider.
pub const RUNS: usize = 7;
pub const VELOCITY: usize = 3;
pub const SIDE: usize = 6;

#[repr(C, align(64))]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Line([f32; LINE]);

/// Numbers that start on a cache line.
#[derive(Clone, Default)]
pub struct Aligned(Vec<Line>);

impl Aligned {
    pub fn zeros(count: usize) -> Self {
        Self(vec![Line([0.0; LINE]); count.div_ceil(LINE)])
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.0.clone_from(&other.0);
    }
}

impl std::ops::Deref for Aligned {
    type Target = [f32];
    fn deref(&self) -> &[f32] {
        bytemuck::cast_slice(&self.0)
    }
}

impl std::ops::DerefMut for Aligned {
    fn deref_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

/// The length of one run: a plane, and zeros for vectors to read past its end. It is an odd number of cache lines,
/// so that the runs do not compete for one cache set.
pub fn stride(grid: &Grid) -> usize {
    ((grid.plane().div_ceil(LINE) + 1) | 1) * LINE
}

/// Plane after plane of [`RUNS`] runs. Slots with no point stay zero.
#[derive(Clone)]
pub struct Points {
    pub values: Aligned,
    /// One for each skin point.
    pub anchors: Vec<Anchor>,
    plane: usize,
    stride: usize,
}

/// What the springs at one point are doing.
pub struct Probe {
    /// The greatest |length / rest length - 1| among them.
    pub strain: f64,
    /// Von Mises stress times the volume of a cell, from the virial sum of f d / 2 and the compressed cells.
    pub stress: f64,
}

impl Points {
    pub fn at_rest(model: &Model) -> Self {
        let grid = model.grid();
        let stride = stride(grid);
        let anchors = vec![Anchor::default(); model.skin_mobilities.len()];
        Self { values: Aligned::zeros(grid.counts[0] * RUNS * stride), anchors, plane: grid.plane(), stride }
    }

    /// Where a slot's entry in one run is in `values`.
    pub fn index(&self, slot: usize, run: usize) -> usize {
        (slot / self.plane * RUNS + run) * self.stride + slot % self.plane
    }

    /// The three runs from `run` on.
    pub fn vector(&self, slot: usize, run: usize) -> DVec3 {
        read(&self.values, self.index(slot, run), self.stride)
    }

    pub fn set_vector(&mut self, slot: usize, run: usize, value: DVec3) {
        let index = self.index(slot, run);
        write(&mut self.values, index, self.stride, value);
    }

    /// The mean deformation gradient of the cell that starts at a slot.
    fn deformation(&self, grid: &Grid, cell: usize) -> DMat3 {
        let slopes = |corner: usize| (grid.corner(corner) / grid.spacing - 0.5) / (2.0 * grid.spacing);
        let part = |corner: usize| outer(self.vector(cell + grid.offset(corner), 0), slopes(corner));
        DMat3::IDENTITY + (0..8).map(part).sum::<DMat3>()
    }

    /// Mirrored by `probe` in `shaders/spring_probe.wgsl`.
    pub fn probe(&self, model: &Model, slot: usize) -> Probe {
        let grid = model.grid();
        let here = self.vector(slot, 0);
        let mut strain = 0f64;
        let mut virial = DMat3::ZERO;
        for (near, far) in SPRINGS.into_iter().flat_map(|(from, to)| [(from, to), (to, from)]) {
            let Some(cell) = slot.checked_sub(grid.offset(near)) else { continue };
            let weight = f64::from(model.weights_at(cell)[near | far]);
            if weight > 0.0 {
                let rest = grid.corner(far) - grid.corner(near);
                let d = rest + self.vector(cell + grid.offset(far), 0) - here;
                let stretch = (d.length_squared() / rest.length_squared()).sqrt().max(1e-3);
                strain = strain.max((stretch - 1.0).abs());
                virial += outer(d, d) * (weight * (1.0 - 1.0 / stretch) / 2.0);
            }
        }
        for cell in (0..8).filter_map(|corner| slot.checked_sub(grid.offset(corner))) {
            let stiffness = model.cell_stiffness * f64::from(model.weights_at(cell)[7]);
            if stiffness > 0.0 {
                virial += compression::stress(self.deformation(grid, cell)) * (stiffness / 8.0);
            }
        }
        let mean = trace(virial) / 3.0;
        let deviator = (virial - DMat3::IDENTITY * mean).to_cols_array();
        let von_mises = (1.5 * deviator.iter().map(|x| x * x).sum::<f64>()).sqrt();
        Probe { strain, stress: von_mises * f64::from(model.weights_at(slot)[0]) }
    }
}

/// The vector whose components are `stride` apart.
#[inline]
pub fn read(runs: &[f32], index: usize, stride: usize) -> DVec3 {
    Vec3::new(runs[index], runs[index + stride], runs[index + 2 * stride]).as_dvec3()
}

#[inline]
pub fn write(runs: &mut [f32], index: usize, stride: usize, value: DVec3) {
    (0..3).for_each(|axis| runs[index + axis * stride] = value[axis] as f32);
}
