//! Kelvin's kernels, integrated against shapes for every source point at once: three columns of H or G.
//!
//! With r = y - x from the source, R = |r|, h = r.n and a shear modulus of 1:
//!
//! - U = [(3 - 4 nu) I / R + r r^T / R^3] / (16 pi (1 - nu))
//! - T = -[(1 - 2 nu)(h I + n r^T - r n^T) + 3 h r r^T / R^2] / (8 pi (1 - nu) R^3)
//! - W = [h I - n r^T / (2 (1 - nu))] / (8 pi R), whose surface integral is the volume integral of U.
//!
//! What is called from the dispatched code is inlined by force and has no closures, or it would lose its
//! instruction set.

use super::Elements;
use super::component::{Component, Face, ShapeFunction};
use super::quadrature::{
    FAR, NEAR, POLAR, Rule, SEVEN_POINTS, Subtriangle, THREE_POINTS, subdivide_fan, subdivide_near,
};
use crate::mesh::blend;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8, f32x16};
use glam::{DVec3, Vec3};
use std::f32::consts::PI;

const LANES: usize = 16;
/// Offsets shorter than this share of the diagonal are taken in `f64`, since `f32` coordinates would blur them.
const RESOLVED: f64 = 1e-3;
/// Added to R^2, so that a source on a quadrature point gives no infinity.
const TINY: f32 = 1e-24;

#[derive(Clone, Copy, PartialEq)]
pub enum Kernel {
    /// U, which makes G.
    Displacement,
    /// T, which makes H. A site's own block is meaningless until the row sum is taken from it.
    Traction,
    /// W, for a uniform body force.
    Weight,
}

/// Integrates over one component.
#[derive(Debug)]
pub struct Integrator {
    poisson: f32,
    /// The sites, a coordinate at a time. Spare lanes are far away.
    tiles: Vec<[[f32; LANES]; 3]>,
}

/// A shape with its quadrature points laid out.
struct QuadraturePoints {
    centroid: Vec3,
    normal: Vec3,
    /// Squared distances from the centroid.
    near: f32,
    far: f32,
    /// Position and weight.
    three: [[f32; 4]; 3],
    seven: [[f32; 4]; 7],
}

impl QuadraturePoints {
    fn new(face: &Face, values: DVec3) -> Self {
        fn points<const N: usize, const M: usize>(rule: &Rule<M>, face: &Face, values: DVec3) -> [[f32; 4]; N] {
            std::array::from_fn(|k| {
                let place = Vec3::new(rule[0][k], rule[1][k], rule[2][k]).as_dvec3();
                let weight = f64::from(rule[3][k]) * face.area * values.dot(place);
                blend(face.corners, place).extend(weight).as_vec4().to_array()
            })
        }
        let [a, b, c] = face.corners;
        let longest = a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
        Self {
            centroid: face.centroid.as_vec3(),
            normal: face.normal.as_vec3(),
            near: (NEAR * NEAR * longest).max(RESOLVED * RESOLVED) as f32,
            far: (FAR * FAR * longest).max(RESOLVED * RESOLVED) as f32,
            three: points(&THREE_POINTS, face, values),
            seven: points(&SEVEN_POINTS, face, values),
        }
    }
}

impl Integrator {
    pub fn new(component: &Component, poisson: f64) -> Self {
        let tile = |sites: &[DVec3]| {
            [0, 1, 2].map(|axis| std::array::from_fn(|lane| sites.get(lane).map_or(100.0, |site| site[axis] as f32)))
        };
        Self { poisson: poisson as f32, tiles: component.sites.chunks(LANES).map(tile).collect() }
    }

    /// Writes `scale` times the integral of `kernel` against the sum of `shapes` into the top of three `columns` of
    /// equal length. Row 3 i + a is the equation of site i along axis a.
    pub fn integrate(
        &self,
        component: &Component,
        kernel: Kernel,
        shapes: &[ShapeFunction],
        scale: f64,
        columns: &mut [f32],
    ) {
        let job = Job { integrator: self, component, shapes, scale: scale as f32 };
        match kernel {
            Kernel::Displacement => dispatch!(Level::new(), simd => job.run(simd, Kernel::Displacement, columns)),
            Kernel::Traction => dispatch!(Level::new(), simd => job.run(simd, Kernel::Traction, columns)),
            Kernel::Weight => dispatch!(Level::new(), simd => job.run(simd, Kernel::Weight, columns)),
        }
    }
}

struct Job<'a> {
    integrator: &'a Integrator,
    component: &'a Component,
    shapes: &'a [ShapeFunction],
    scale: f32,
}

impl Job<'_> {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, kernel: Kernel, columns: &mut [f32]) {
        let stride = columns.len() / 3;
        let near = self.write_distant(simd, kernel, columns);
        let mut subtriangles = Vec::new();
        for (site, shape) in near {
            let face = &self.component.faces[shape.face as usize];
            let rule = self.subdivide(site, shape, &mut subtriangles);
            let normal = face.normal.as_vec3();
            let mut moments = Moments::new(f32x8::splat(simd, 0.0));
            for part in &subtriangles {
                let mut point = [f32x8::splat(simd, 0.0); 4];
                for (corner, weights) in part.corners.iter().zip(rule) {
                    for (coordinate, value) in point.iter_mut().zip(corner.to_array()) {
                        *coordinate = f32x8::load_array_ref(simd, weights).mul_add(value, *coordinate);
                    }
                }
                let [x, y, z, value] = point;
                moments.add(kernel, [x, y, z], value * f32x8::load_array_ref(simd, &rule[3]), normal);
            }
            for (column, entries) in moments.block(kernel, normal, self.integrator.poisson).iter().enumerate() {
                for (axis, entry) in entries.iter().enumerate() {
                    columns[column * stride + 3 * site + axis] += self.scale * entry.reduce_sum();
                }
            }
        }
    }

    /// Integrates with one source to a lane. Returns the sites and shapes that it left out for being too near.
    #[inline(always)]
    fn write_distant<S: Simd>(&self, simd: S, kernel: Kernel, columns: &mut [f32]) -> Vec<(usize, ShapeFunction)> {
        let stride = columns.len() / 3;
        let rows = 3 * self.component.sites.len();
        let sample =
            |shape: &ShapeFunction| QuadraturePoints::new(&self.component.faces[shape.face as usize], shape.values);
        let sampled: Vec<QuadraturePoints> = self.shapes.iter().map(sample).collect();
        let zero = f32x16::splat(simd, 0.0);
        let mut near = Vec::new();
        for (tile, [x, y, z]) in self.integrator.tiles.iter().enumerate() {
            let (x, y, z) =
                (f32x16::load_array_ref(simd, x), f32x16::load_array_ref(simd, y), f32x16::load_array_ref(simd, z));
            let mut total = [[zero; 3]; 3];
            for (shape, face) in self.shapes.iter().zip(&sampled) {
                let (dx, dy, dz) = (x - face.centroid.x, y - face.centroid.y, z - face.centroid.z);
                let square = dx.mul_add(dx, dy.mul_add(dy, dz * dz));
                let is_near = square.simd_lt(face.near);
                let points: &[[f32; 4]] = if square.simd_lt(face.far).any_true() { &face.seven } else { &face.three };
                let mut moments = Moments::new(zero);
                for &[px, py, pz, weight] in points {
                    let r = [f32x16::splat(simd, px) - x, f32x16::splat(simd, py) - y, f32x16::splat(simd, pz) - z];
                    moments.add(kernel, r, is_near.select(zero, f32x16::splat(simd, weight)), face.normal);
                }
                let block = moments.block(kernel, face.normal, self.integrator.poisson);
                for (sum, entry) in total.as_flattened_mut().iter_mut().zip(block.as_flattened()) {
                    *sum = entry.mul_add(self.scale, *sum);
                }
                let mut lanes = is_near.to_bitmask();
                while lanes != 0 {
                    near.push((tile * LANES + lanes.trailing_zeros() as usize, *shape));
                    lanes &= lanes - 1;
                }
            }
            for (column, [x, y, z]) in total.iter().enumerate() {
                let mut interleaved = [[0.0; 3]; LANES];
                for (lane, entries) in interleaved.iter_mut().enumerate() {
                    *entries = [x[lane], y[lane], z[lane]];
                }
                let rest = &mut columns[column * stride..][3 * LANES * tile..rows];
                match rest.first_chunk_mut::<{ 3 * LANES }>() {
                    Some(whole) => whole.copy_from_slice(interleaved.as_flattened()),
                    None => rest.copy_from_slice(&interleaved.as_flattened()[..rest.len()]),
                }
            }
        }
        near
    }

    /// Fills `subtriangles` with the parts of a shape's face as seen from `site`, and returns the rule for them.
    fn subdivide(&self, site: usize, shape: ShapeFunction, subtriangles: &mut Vec<Subtriangle>) -> &'static Rule<8> {
        let face = &self.component.faces[shape.face as usize];
        let corners = [0, 1, 2].map(|k| (face.corners[k] - self.component.sites[site]).extend(shape.values[k]));
        let turned = |first: usize| [0, 1, 2].map(|k| corners[(first + k) % 3]);
        subtriangles.clear();
        let Some(own) = face.sites.iter().position(|&other| other as usize == site) else {
            subdivide_near(corners, face.area, subtriangles);
            return &SEVEN_POINTS;
        };
        match self.component.elements {
            Elements::Linear => subdivide_fan(turned(own), face.area, subtriangles),
            Elements::Constant => {
                let centroid = DVec3::ZERO.extend(shape.values.element_sum() / 3.0);
                for [start, end, _] in [0, 1, 2].map(turned) {
                    subdivide_fan([centroid, start, end], face.area / 3.0, subtriangles);
                }
            }
        }
        &POLAR
    }
}

/// Sums of a r and b r r^T over the points of one face. Each kernel has its own a and b.
struct Moments<V> {
    first: [V; 3],
    /// The upper triangle.
    second: [[V; 3]; 3],
}

impl<V> Moments<V> {
    #[inline(always)]
    fn new(zero: V) -> Self
    where
        V: Copy,
    {
        Self { first: [zero; 3], second: [[zero; 3]; 3] }
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, kernel: Kernel, r: [V; 3], weight: V, normal: Vec3)
    where
        V: SimdFloat<S, Element = f32>,
    {
        let inverse = r[0].mul_add(r[0], r[1].mul_add(r[1], r[2].mul_add(r[2], TINY))).sqrt().recip();
        let over_distance = weight * inverse;
        let inverse_square = inverse * inverse;
        let over_cube = over_distance * inverse_square;
        let (a, b) = match kernel {
            Kernel::Displacement | Kernel::Weight => (over_distance, over_cube),
            Kernel::Traction => (over_cube, over_cube * (dot(r, normal) * inverse_square)),
        };
        for i in 0..3 {
            self.first[i] = a.mul_add(r[i], self.first[i]);
            let scaled = b * r[i];
            for (sum, &along) in self.second[i][i..].iter_mut().zip(&r[i..]) {
                *sum = scaled.mul_add(along, *sum);
            }
        }
    }

    /// The integral of the kernel, by columns.
    #[inline(always)]
    fn block<S: Simd>(&self, kernel: Kernel, normal: Vec3, poisson: f32) -> [[V; 3]; 3]
    where
        V: SimdFloat<S, Element = f32>,
    {
        let Self { first, second } = *self;
        let unit = 1.0 / (16.0 * PI * (1.0 - poisson));
        let compressibility = 1.0 - 2.0 * poisson;
        let trace = second[0][0] + second[1][1] + second[2][2];
        let diagonal = match kernel {
            Kernel::Displacement => trace * ((3.0 - 4.0 * poisson) * unit),
            Kernel::Traction => trace * (-2.0 * compressibility * unit),
            Kernel::Weight => dot(first, normal) * (1.0 / (8.0 * PI)),
        };
        let mut block = second;
        for (j, column) in block.iter_mut().enumerate() {
            for (i, entry) in column.iter_mut().enumerate() {
                let symmetric = second[i.min(j)][i.max(j)];
                *entry = match kernel {
                    Kernel::Displacement => symmetric * unit,
                    Kernel::Traction if i == j => symmetric * (-6.0 * unit),
                    Kernel::Traction => {
                        let skew = first[j].mul_sub(normal[i], first[i] * normal[j]);
                        skew.mul_add(-2.0 * compressibility * unit, symmetric * (-6.0 * unit))
                    }
                    Kernel::Weight => first[j] * (-unit * normal[i]),
                };
            }
            column[j] += diagonal;
        }
        block
    }
}

#[inline(always)]
fn dot<S: Simd, V: SimdFloat<S, Element = f32>>(a: [V; 3], b: Vec3) -> V {
    a[0].mul_add(b.x, a[1].mul_add(b.y, a[2] * b.z))
}
