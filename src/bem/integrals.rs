//! Kelvin's kernels, integrated against shapes for every source point at once: three columns of H or G.

use super::Elements;
use super::component::Component;
use super::face::{Face, ShapeFunction};
use super::kernels::{Kelvin, Kernel, Moments};
use super::quadrature::{POLAR, Reach, Rule, SEVEN_POINTS, Subtriangle, THREE_POINTS, subdivide_fan, subdivide_near};
use crate::mesh::blend;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8, f32x16};
use glam::{DVec3, Vec3, Vec4};

const LANES: usize = 16;
/// Offsets shorter than this share of the diagonal are taken in `f64`, since `f32` coordinates would blur them.
const RESOLVED: f64 = 1e-3;

/// Integrates over one component.
#[derive(Debug)]
pub struct Integrator {
    kelvin: Kelvin<f32>,
    reach: Reach,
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
    fn new(face: &Face, shape: &ShapeFunction, Reach { near, far }: Reach) -> Self {
        fn points<const N: usize, const M: usize>(rule: &Rule<M>, face: &Face, shape: &ShapeFunction) -> [[f32; 4]; N] {
            std::array::from_fn(|k| {
                let place = Vec3::new(rule[0][k], rule[1][k], rule[2][k]).as_dvec3();
                let weight = f64::from(rule[3][k]) * face.area * shape.at(place);
                blend(face.corners, place).extend(weight).as_vec4().to_array()
            })
        }
        let [a, b, c] = face.corners;
        let longest = a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
        Self {
            centroid: face.centroid.as_vec3(),
            normal: face.normal.as_vec3(),
            near: (near * near * longest).max(RESOLVED * RESOLVED) as f32,
            far: (far * far * longest).max(RESOLVED * RESOLVED) as f32,
            three: points(&THREE_POINTS, face, shape),
            seven: points(&SEVEN_POINTS, face, shape),
        }
    }
}

impl Integrator {
    pub fn new(component: &Component, poisson: f64) -> Self {
        let tile = |sites: &[DVec3]| {
            [0, 1, 2].map(|axis| std::array::from_fn(|lane| sites.get(lane).map_or(100.0, |site| site[axis] as f32)))
        };
        let reach = if component.elements == Elements::Quadratic { Reach::FINE } else { Reach::PLAIN };
        Self {
            reach,
            kelvin: Kelvin::new(poisson, |exact| exact as f32),
            tiles: component.sites.chunks(LANES).map(tile).collect(),
        }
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
            let factor = self.factor(site, shape);
            let normal = face.normal.as_vec3().to_array();
            let mut moments = Moments::new(kernel, self.integrator.kelvin, normal, f32x8::splat(simd, 0.0));
            for part in &subtriangles {
                let mut point = [f32x8::splat(simd, 0.0); 4];
                for (corner, weights) in part.corners.iter().zip(rule) {
                    for (coordinate, value) in point.iter_mut().zip(corner.to_array()) {
                        *coordinate = f32x8::load_array_ref(simd, weights).mul_add(value, *coordinate);
                    }
                }
                let [x, y, z, mut value] = point;
                if let Some(factor) = factor {
                    value *= x.mul_add(factor.x, y.mul_add(factor.y, z.mul_add(factor.z, factor.w)));
                }
                moments.add([x, y, z], value * f32x8::load_array_ref(simd, &rule[3]));
            }
            for (column, entries) in moments.block().iter().enumerate() {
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
        let sample = |shape: &ShapeFunction| {
            QuadraturePoints::new(&self.component.faces[shape.face as usize], shape, self.integrator.reach)
        };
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
                let mut moments = Moments::new(kernel, self.integrator.kelvin, face.normal.to_array(), zero);
                for &[px, py, pz, weight] in points {
                    let r = [f32x16::splat(simd, px) - x, f32x16::splat(simd, py) - y, f32x16::splat(simd, pz) - z];
                    moments.add(r, is_near.select(zero, f32x16::splat(simd, weight)));
                }
                let block = moments.block();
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

    /// A shape's second factor as a function of the offset from `site`: its gradient, and its value there.
    fn factor(&self, site: usize, shape: ShapeFunction) -> Option<Vec4> {
        let (values, face) = (shape.factor?, &self.component.faces[shape.face as usize]);
        let gradient = blend(Face::slopes(face.corners), values);
        Some(gradient.extend(values.x + gradient.dot(self.component.sites[site] - face.corners[0])).as_vec4())
    }

    /// Fills `subtriangles` with the parts of a shape's face as seen from `site`, and returns the rule for them.
    fn subdivide(&self, site: usize, shape: ShapeFunction, subtriangles: &mut Vec<Subtriangle>) -> &'static Rule<8> {
        let face = &self.component.faces[shape.face as usize];
        let corners = [0, 1, 2].map(|k| (face.corners[k] - self.component.sites[site]).extend(shape.values[k]));
        let turned = |first: usize| [0, 1, 2].map(|k| corners[(first + k) % 3]);
        subtriangles.clear();
        let Some(own) = face.sites.iter().position(|&other| other as usize == site) else {
            subdivide_near(corners, face.area, self.integrator.reach.near, subtriangles);
            return &SEVEN_POINTS;
        };
        match self.component.elements {
            Elements::Linear | Elements::Quadratic => subdivide_fan(turned(own), face.area, subtriangles),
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
