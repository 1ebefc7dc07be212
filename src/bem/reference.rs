//! The reference problem A x = B v of one component: its factorised matrix and its Green's functions.

use super::Elements;
use super::equations::{Collocation, Excitation, correct_own_block};
use super::integrals::Integrator;
use super::layout::Layout;
use super::lu::{Lu, Matrix};
use super::picture;
use super::product::GROUP;
use super::reciprocity::Reciprocity;
use super::response::Green;
use crate::body::{Observer, SolveError};
use crate::frame::MatrixPicture;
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

pub struct Reference {
    pub layout: Arc<Layout>,
    pub poisson: f64,
    pub picture: Arc<MatrixPicture>,
    integrator: Integrator,
    /// Those of H, in three columns.
    row_sums: Vec<f64>,
    lu: Lu,
    reciprocity: Option<Reciprocity>,
    is_ready: bool,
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
        let integrator = Integrator::new(component, poisson);
        let equations = Collocation { layout: &layout, integrator: &integrator };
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
        if component.elements != Elements::Constant {
            equations.write_rigid_motions(stride, of_multipliers);
        }
        let picture = Arc::new(picture::of_matrix(&matrix, &layout));
        let (lu, greens) = (Lu::begin(matrix), vec![None; sites]);
        Ok(Self { layout, poisson, picture, integrator, row_sums, lu, reciprocity: None, is_ready: false, greens })
    }

    /// Finishes the factorisation. If it is interrupted, the next call goes on from there.
    pub fn factorise(&mut self, is_reciprocal: bool, observer: &dyn Observer) -> Result<(), SolveError> {
        while !self.lu.is_done() {
            poll(observer, "Factorising the boundary-element matrix", self.lu.progress())?;
            self.lu.step();
        }
        if is_reciprocal && self.reciprocity.is_none() {
            let poll = |share| poll(observer, "Imposing the reciprocal theorem", share);
            self.reciprocity = Some(Reciprocity::new(&self.layout, self.poisson, &self.lu, poll)?);
        }
        self.is_ready = true;
        Ok(())
    }

    /// Keeps the forces of free sites to these faces, and forgets the Green's functions that this changes.
    pub fn grip(&mut self, faces: &[u32]) {
        let old = &self.layout;
        if old.gripped != faces {
            let layout = Layout::new(old.component.clone(), old.anchor.clone(), faces.into());
            for (green, (old, new)) in self.greens.iter_mut().zip(old.distributions.iter().zip(&layout.distributions)) {
                green.take_if(|_| old.shapes != new.shapes);
            }
            self.layout = Arc::new(layout);
        }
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
        let next: Vec<u32> = self.unfilled().take(if self.is_ready { self.slice() } else { 0 }).collect();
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
        let equations = Collocation { layout: &self.layout, integrator: &self.integrator };
        let solve = |batch: &[Excitation]| {
            let mut sides = vec![0.0; (3 * batch.len()).next_multiple_of(GROUP) * stride];
            for (&excitation, columns) in batch.iter().zip(sides.chunks_exact_mut(3 * stride)) {
                equations.write_right_side(excitation, &self.row_sums, columns);
            }
            self.lu.solve(&mut sides);
            if let Some(reciprocity) = &self.reciprocity {
                for (&excitation, columns) in batch.iter().zip(sides.chunks_exact_mut(3 * stride)) {
                    reciprocity.correct(&self.layout, excitation, columns);
                }
            }
            sides.chunks_exact(3 * stride).take(batch.len()).map(|solved| Green::new(solved, sites)).collect::<Vec<_>>()
        };
        let batches = excitations.len().div_ceil(BATCH).max(1).next_multiple_of(rayon::current_num_threads());
        excitations
            .par_chunks(excitations.len().div_ceil(batches).max(1))
            .with_max_len(1)
            .flat_map_iter(solve)
            .collect()
    }
}

fn poll(observer: &dyn Observer, task: &str, share: f64) -> Result<(), SolveError> {
    observer.preparing(task, share);
    if observer.wants_stop() { Err(SolveError::Interrupted) } else { Ok(()) }
}
