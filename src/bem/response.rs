//! Green's functions, and states of a component as sums of them.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use glam::{DVec3, Vec3};
use std::sync::Arc;

/// Entries in one SIMD vector.
const LANES: usize = 16;

/// Three columns of A^-1 B: the unknowns of all sites, for a unit excitation along each axis.
#[derive(Clone, Debug)]
pub struct Green(Arc<[f32]>);

impl Green {
    /// Takes the sites' rows from three columns of equal length, in whole vectors.
    pub fn new(columns: &[f32], sites: usize) -> Self {
        let rows = (3 * sites).next_multiple_of(LANES);
        Self([0, 1, 2].map(|axis| &columns[axis * (columns.len() / 3)..][..rows]).concat().into())
    }

    /// The response to an excitation along `axis`. Row 3 i + a is site i along axis a.
    pub fn column(&self, axis: usize) -> &[f32] {
        let rows = self.0.len() / 3;
        &self.0[axis * rows..][..rows]
    }
}

/// A solution x = A^-1 B v of the reference problem, kept as the terms of the sum.
#[derive(Clone, Debug, Default)]
pub struct Response {
    /// The sites whose known value is not zero, ascending, with that value.
    pub known: Vec<(u32, DVec3)>,
    /// Each Green's function with the size of its excitation: those of `known`, the loads and gravity.
    pub terms: Vec<(Green, DVec3)>,
}

impl Response {
    pub fn known_at(&self, site: u32) -> DVec3 {
        self.known.binary_search_by_key(&site, |entry| entry.0).map_or(DVec3::ZERO, |found| self.known[found].1)
    }

    /// One row of x.
    pub fn unknown(&self, row: usize) -> f64 {
        let entries = |green: &Green| DVec3::from([0, 1, 2].map(|axis| f64::from(green.column(axis)[row])));
        self.terms.iter().map(|(green, size)| entries(green).dot(*size)).sum()
    }

    /// The displacement and the force of every site.
    pub fn site_values(&self, pinned: &[bool]) -> (Vec<DVec3>, Vec<DVec3>) {
        // Dividing by the largest excitation keeps the sum within the range of `f32`.
        let unit = self.terms.iter().map(|term| term.1.abs().max_element()).fold(f64::MIN_POSITIVE, f64::max);
        let mut sums = vec![[0.0; LANES]; (3 * pinned.len()).div_ceil(LANES)];
        dispatch!(Level::new(), simd => self.add_terms(simd, unit, &mut sums));
        let unknowns = sums.as_flattened().chunks_exact(3).map(|rows| Vec3::from_slice(rows).as_dvec3() * unit);
        let split = |(unknown, &pinned)| if pinned { (DVec3::ZERO, unknown) } else { (unknown, DVec3::ZERO) };
        let (mut displacements, mut forces): (Vec<_>, Vec<_>) = unknowns.zip(pinned).map(split).unzip();
        for &(site, value) in &self.known {
            (if pinned[site as usize] { &mut displacements } else { &mut forces })[site as usize] = value;
        }
        (displacements, forces)
    }

    #[inline(always)]
    fn add_terms<S: Simd>(&self, simd: S, unit: f64, sums: &mut [[f32; LANES]]) {
        for (green, size) in &self.terms {
            let size = (size / unit).as_vec3();
            let [x, y, z] = [0, 1, 2].map(|axis| green.column(axis).as_chunks::<LANES>().0);
            for (((sum, x), y), z) in sums.iter_mut().zip(x).zip(y).zip(z) {
                let mut total = f32x16::load_array_ref(simd, sum);
                total = f32x16::load_array_ref(simd, x).mul_add(size.x, total);
                total = f32x16::load_array_ref(simd, y).mul_add(size.y, total);
                f32x16::load_array_ref(simd, z).mul_add(size.z, total).store_array(sum);
            }
        }
    }
}
