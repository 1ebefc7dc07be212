//! The reference problem A x = B v of one component: its factorised matrix and its Green's functions.
//!
//! At a pinned site, v is the displacement and x the force; at a free site it is the other way round.

use super::Elements;
use super::component::{Distribution, ShapeFunction};
use super::integrals::{Integrator, Kernel};
use super::layout::Layout;
use super::lu::{Lu, Matrix};
use super::picture;
use super::product::GROUP;
use super::response::Green;
use crate::body::{Observer, SolveError};
use crate::frame::MatrixPicture;
use glam::DVec3;
use rayon::prelude::*;
use std::sync::Arc;

/// Sites in one task of the assembly.
const BLOCK: usize = 32;
/// Tasks between two polls of the [`Observer`], for each thread.
const TASKS_PER_POLL: usize = 16;
/// The most Green's functions in one solve.
const BATCH: usize = 32;
/// Floating-point operations that a thread spends in one slice of filling: some 20 ms.
const SLICE_FLOPS: usize = 2_000_000_000;

/// What a Green's function is the response to.
#[derive(Clone, Copy)]
pub enum Excitation<'a> {
    /// A unit of the known value at a site.
    Site(u32),
    /// A unit force.
    Load(&'a Distribution),
    /// A unit force on each unit of volume.
    Gravity,
}

/// The columns of H and G, with the balance equations below them.
struct Equations {
    layout: Arc<Layout>,
    integrator: Integrator,
}

impl Equations {
    /// The integrals of T, without the correction of the site's own block.
    fn write_displacement(&self, site: usize, sign: f64, columns: &mut [f32]) {
        let component = &self.layout.component;
        self.integrator.integrate(component, Kernel::Traction, &component.supports[site], sign, columns);
    }

    fn write_force(&self, distribution: &Distribution, sign: f64, columns: &mut [f32]) {
        self.integrator.integrate(
            &self.layout.component,
            Kernel::Displacement,
            &distribution.shapes,
            sign / distribution.area,
            columns,
        );
        self.write_balance(sign, distribution.center, columns);
    }

    fn write_gravity(&self, columns: &mut [f32]) {
        let component = &self.layout.component;
        let everywhere: Vec<ShapeFunction> = (0..component.faces.len() as u32).map(ShapeFunction::uniform).collect();
        self.integrator.integrate(component, Kernel::Weight, &everywhere, 1.0, columns);
        self.write_balance(component.volume, DVec3::ZERO, columns);
    }

    /// The force and moment of a force of this `size` along each axis.
    fn write_balance(&self, size: f64, center: DVec3, columns: &mut [f32]) {
        let component = &self.layout.component;
        for (column, axis) in columns.chunks_exact_mut(columns.len() / 3).zip(DVec3::AXES) {
            let entries = [axis, center.cross(axis)].map(|vector| (vector * size).as_vec3().to_array());
            let rows = &mut column[3 * component.sites.len()..component.unknowns()];
            rows.iter_mut().zip(entries.as_flattened()).for_each(|(row, &entry)| *row = entry);
        }
    }

    /// Fills the columns of A from site `first` on, and returns the sum of those sites' columns of H.
    fn write_block(&self, first: usize, stride: usize, block: &mut [f32]) -> Vec<f32> {
        let mut sums = vec![0.0; 3 * stride];
        for (site, columns) in (first..).zip(block.chunks_exact_mut(3 * stride)) {
            self.write_displacement(site, 1.0, columns);
            sums.iter_mut().zip(&*columns).for_each(|(sum, entry)| *sum += entry);
            if self.layout.pinned[site] {
                self.write_force(&self.layout.distributions[site], -1.0, columns);
            }
        }
        sums
    }

    /// The multipliers of the balance equations act along the rigid motions.
    fn write_rigid_motions(&self, stride: usize, columns: &mut [f32]) {
        for (mode, column) in columns.chunks_exact_mut(stride).take(6).enumerate() {
            let axis = DVec3::AXES[mode % 3];
            for (rows, &site) in column.chunks_exact_mut(3).zip(&self.layout.component.sites) {
                (if mode < 3 { axis } else { axis.cross(site) }).as_vec3().write_to_slice(rows);
            }
        }
    }
}

pub struct Reference {
    pub layout: Arc<Layout>,
    pub poisson: f64,
    pub picture: Arc<MatrixPicture>,
    equations: Equations,
    /// Three columns. Taking them from each site's own block makes H ignore a translation, as it must.
    row_sums: Vec<f64>,
    lu: Lu,
    greens: Vec<Option<Green>>,
}

impl Reference {
    /// Builds the matrix. [`Self::factorise`] comes next.
    pub fn assemble(layout: Arc<Layout>, poisson: f64, observer: &dyn Observer) -> Result<Self, SolveError> {
        let component = &layout.component;
        let mut matrix = Matrix::zeros(component.unknowns()).map_err(|error| {
            SolveError::Diverged(format!("there is no memory for the matrix ({error}); lower `resolution`"))
        })?;
        let sites = component.sites.len();
        let stride = matrix.stride;
        let equations = Equations { layout: layout.clone(), integrator: Integrator::new(component, poisson) };
        let (of_sites, of_multipliers) = matrix.entries_mut().split_at_mut(3 * sites * stride);
        let mut row_sums = vec![0.0; 3 * stride];
        let round = BLOCK * TASKS_PER_POLL * rayon::current_num_threads();
        for (first, entries) in (0..).step_by(round).zip(of_sites.chunks_mut(3 * round * stride)) {
            poll(observer, "Assembling the boundary-element matrix", first as f64 / sites as f64)?;
            let blocks = entries.par_chunks_mut(3 * BLOCK * stride).with_max_len(1).enumerate();
            let sums: Vec<_> =
                blocks.map(|(k, block)| equations.write_block(first + k * BLOCK, stride, block)).collect();
            for block in sums {
                row_sums.iter_mut().zip(block).for_each(|(sum, part)| *sum += f64::from(part));
            }
        }
        for (site, own) in of_sites.chunks_exact_mut(3 * stride).enumerate().filter(|(site, _)| !layout.pinned[*site]) {
            correct_own_block(site, 1.0, &row_sums, own);
        }
        if component.elements == Elements::Linear {
            equations.write_rigid_motions(stride, of_multipliers);
        }
        let picture = Arc::new(picture::of_matrix(&matrix, &layout));
        Ok(Self { layout, poisson, picture, equations, row_sums, lu: Lu::begin(matrix), greens: vec![None; sites] })
    }

    /// Finishes the factorisation. If it is interrupted, the next call goes on from there.
    pub fn factorise(&mut self, observer: &dyn Observer) -> Result<(), SolveError> {
        while !self.lu.is_done() {
            poll(observer, "Factorising the boundary-element matrix", self.lu.progress())?;
            self.lu.step();
        }
        Ok(())
    }

    /// The Green's function of a site that [`Self::require`] has been given.
    pub fn green(&self, site: u32) -> &Green {
        self.greens[site as usize].as_ref().expect("a Green's function is required before it is used")
    }

    /// Computes those Green's functions of `sites` that are not there yet.
    pub fn require(&mut self, sites: impl IntoIterator<Item = u32>, observer: &dyn Observer) -> Result<(), SolveError> {
        let mut missing: Vec<u32> = sites.into_iter().filter(|&site| self.greens[site as usize].is_none()).collect();
        missing.sort_unstable();
        missing.dedup();
        let round = self.slice();
        for (done, sites) in (0..).step_by(round).zip(missing.chunks(round)) {
            poll(observer, "Computing Green's functions", done as f64 / missing.len() as f64)?;
            self.compute(sites);
        }
        Ok(())
    }

    /// Computes one slice of the free sites' Green's functions. Returns whether there were any to compute.
    pub fn fill_some(&mut self) -> bool {
        let next: Vec<u32> = self.unfilled().take(if self.lu.is_done() { self.slice() } else { 0 }).collect();
        self.compute(&next);
        !next.is_empty()
    }

    /// The free sites that have no Green's function yet.
    pub fn unfilled(&self) -> impl Iterator<Item = u32> {
        (0..self.greens.len())
            .filter(|&site| !self.layout.pinned[site] && self.greens[site].is_none())
            .map(|site| site as u32)
    }

    /// How many Green's functions all threads compute in one slice.
    fn slice(&self) -> usize {
        let group_flops = 2 * self.layout.component.unknowns().pow(2) * GROUP;
        ((SLICE_FLOPS / group_flops).max(1) * GROUP / 3).min(BATCH * TASKS_PER_POLL) * rayon::current_num_threads()
    }

    fn compute(&mut self, sites: &[u32]) {
        let excitations: Vec<Excitation> = sites.iter().copied().map(Excitation::Site).collect();
        for (&site, green) in sites.iter().zip(self.responses(&excitations)) {
            self.greens[site as usize] = Some(green);
        }
    }

    /// The Green's function of each excitation.
    pub fn responses(&self, excitations: &[Excitation]) -> Vec<Green> {
        let stride = self.lu.stride();
        let sites = self.greens.len();
        let solve = |batch: &[Excitation]| {
            let mut sides = vec![0.0; (3 * batch.len()).next_multiple_of(GROUP) * stride];
            for (&excitation, columns) in batch.iter().zip(sides.chunks_exact_mut(3 * stride)) {
                self.write_right_side(excitation, columns);
            }
            self.lu.solve(&mut sides);
            sides.chunks_exact(3 * stride).take(batch.len()).map(|solved| Green::new(solved, sites)).collect::<Vec<_>>()
        };
        let batches = excitations.len().div_ceil(BATCH).max(1).next_multiple_of(rayon::current_num_threads());
        excitations
            .par_chunks(excitations.len().div_ceil(batches).max(1))
            .with_max_len(1)
            .flat_map_iter(solve)
            .collect()
    }

    fn write_right_side(&self, excitation: Excitation, columns: &mut [f32]) {
        match excitation {
            Excitation::Site(site) if self.layout.pinned[site as usize] => {
                self.equations.write_displacement(site as usize, -1.0, columns);
                correct_own_block(site as usize, -1.0, &self.row_sums, columns);
            }
            Excitation::Site(site) => {
                self.equations.write_force(&self.layout.distributions[site as usize], 1.0, columns)
            }
            Excitation::Load(distribution) => self.equations.write_force(distribution, 1.0, columns),
            Excitation::Gravity => self.equations.write_gravity(columns),
        }
    }
}

fn correct_own_block(site: usize, sign: f64, row_sums: &[f64], columns: &mut [f32]) {
    let stride = columns.len() / 3;
    for index in (0..9).map(|entry| entry / 3 * stride + 3 * site + entry % 3) {
        columns[index] -= (sign * row_sums[index]) as f32;
    }
}

fn poll(observer: &dyn Observer, task: &str, share: f64) -> Result<(), SolveError> {
    observer.preparing(task, share);
    if observer.wants_stop() { Err(SolveError::Interrupted) } else { Ok(()) }
}
