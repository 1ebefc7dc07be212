//! Test fields for Betti's theorem: Kelvin's solution for sources well outside the body, and the rigid motions.

use super::component::Component;
use super::face::ShapeFunction;
use super::kernels::{Kelvin, Kernel, Moments};
use crate::mesh::Bounds;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};
use glam::{DVec3, DVec4};
use std::f64::consts::PI;

const LANES: usize = 8;
/// The sources lie on a sphere of this many times the body's radius.
const DISTANCE: f64 = 2.0;
/// The rigid motions come first among the fields.
pub const RIGID: usize = 6;

pub struct DistantFields {
    kelvin: Kelvin<f64>,
    /// The sources, a coordinate at a time.
    tiles: Vec<[[f64; LANES]; 3]>,
}

/// The place and the weight of each quadrature point of a face, and its normal.
type Sampled<const POINTS: usize> = ([(DVec3, f64); POINTS], DVec3);

impl DistantFields {
    /// With about this many sources, spread along Fibonacci's spiral.
    pub fn new(component: &Component, poisson: f64, sources: usize) -> Self {
        let center = Bounds::of(component.sites.iter().copied()).center();
        let radius = DISTANCE * component.sites.iter().map(|site| site.distance(center)).fold(0.0, f64::max);
        let count = sources.max(1).next_multiple_of(LANES);
        let source = |index: usize| {
            let height = 1.0 - (2 * index + 1) as f64 / count as f64;
            let (sine, cosine) = (index as f64 * PI * (3.0 - 5f64.sqrt())).sin_cos();
            center + radius * (DVec3::new(cosine, 0.0, sine) * (1.0 - height * height).sqrt()).with_y(height)
        };
        let tile = |first: usize| [0, 1, 2].map(|axis| std::array::from_fn(|lane| source(first + lane)[axis]));
        Self { kelvin: Kelvin::new(poisson, |exact| exact), tiles: (0..count).step_by(LANES).map(tile).collect() }
    }

    pub fn count(&self) -> usize {
        RIGID + 3 * LANES * self.tiles.len()
    }

    /// Writes the displacement of each field at a place, along each axis, into three `columns`.
    pub fn values(&self, place: DVec3, columns: &mut [f64]) {
        self.sum(Kernel::Displacement, &[([(place, 1.0)], DVec3::ZERO)], columns);
    }

    /// Writes `scale` times the integral of each field's `kernel` against the sum of `shapes`, into three `columns`.
    pub fn integrate(
        &self,
        component: &Component,
        kernel: Kernel,
        shapes: &[ShapeFunction],
        scale: f64,
        columns: &mut [f64],
    ) {
        let sample = |shape: &ShapeFunction| {
            let face = &component.faces[shape.face as usize];
            (face.quadrature(shape).map(|(place, weight)| (place, weight * scale)), face.normal)
        };
        self.sum(kernel, &shapes.iter().map(sample).collect::<Vec<_>>(), columns);
    }

    fn sum<const POINTS: usize>(&self, kernel: Kernel, faces: &[Sampled<POINTS>], columns: &mut [f64]) {
        dispatch!(Level::new(), simd => self.sum_sources(simd, kernel, faces, columns));
        // The resultant and its moment. Those of a body force follow by the divergence theorem.
        let of_point = |place: DVec3, weight: f64, normal: DVec3| match kernel {
            Kernel::Displacement => place.extend(1.0) * weight,
            Kernel::Traction => DVec4::ZERO,
            Kernel::Weight => (place / 4.0).extend(1.0 / 3.0) * (weight * place.dot(normal)),
        };
        let of_face =
            |&(points, normal): &Sampled<POINTS>| points.map(|(place, weight)| of_point(place, weight, normal));
        let total: DVec4 = faces.iter().flat_map(of_face).sum();
        for (column, axis) in columns.chunks_exact_mut(self.count()).zip(DVec3::AXES) {
            column[..RIGID]
                .copy_from_slice([axis * total.w, total.truncate().cross(axis)].map(DVec3::into).as_flattened());
        }
    }

    #[inline(always)]
    fn sum_sources<S: Simd, const POINTS: usize>(
        &self,
        simd: S,
        kernel: Kernel,
        faces: &[Sampled<POINTS>],
        columns: &mut [f64],
    ) {
        let zero = f64x8::splat(simd, 0.0);
        for (tile, [x, y, z]) in self.tiles.iter().enumerate() {
            let (x, y, z) =
                (f64x8::load_array_ref(simd, x), f64x8::load_array_ref(simd, y), f64x8::load_array_ref(simd, z));
            let mut total = [[zero; 3]; 3];
            for (points, normal) in faces {
                let mut moments = Moments::new(kernel, self.kelvin, normal.to_array(), zero);
                for &(at, weight) in points {
                    let r = [f64x8::splat(simd, at.x) - x, f64x8::splat(simd, at.y) - y, f64x8::splat(simd, at.z) - z];
                    moments.add(r, f64x8::splat(simd, weight));
                }
                for (sum, &entry) in total.as_flattened_mut().iter_mut().zip(moments.block().as_flattened()) {
                    *sum += entry;
                }
            }
            for (column, entries) in columns.chunks_exact_mut(self.count()).zip(total) {
                let rows = column[RIGID + 3 * LANES * tile..].as_chunks_mut::<LANES>().0;
                for (rows, entry) in rows.iter_mut().zip(entries) {
                    entry.store_array(rows);
                }
            }
        }
    }
}
