//! The signed distance from a surface, sampled once on a grid.

use super::{Bounds, Bvh, Mesh};
use glam::{DVec3, UVec3, Vec4};
use rayon::prelude::*;

/// About how many samples lie in the surface's box.
const SAMPLES: f64 = 100_000.0;
/// The most cells along one side of that box.
const MAX_CELLS: f64 = 256.0;
/// How many cells the grid reaches beyond it.
const MARGIN: f64 = 2.0;

/// In the frame of the surface that it was made from. Details thinner than about two cells are lost.
#[derive(Clone, Debug, PartialEq)]
pub struct DistanceField {
    /// The place of the first sample.
    pub origin: DVec3,
    pub spacing: f64,
    /// Samples along each axis.
    pub counts: UVec3,
    /// The outward direction and then the distance, negative inside. x runs fastest and z slowest.
    pub samples: Vec<[f32; 4]>,
}

impl DistanceField {
    /// Takes a surface or the boundary of a solid. Holes are spanned, and a shape with nothing a cell deep
    /// inside it, such as a bare sheet, grows by a cell all round.
    pub fn new(mesh: &Mesh) -> Self {
        let triangles = mesh.triangles();
        let tree = Bvh::new(&triangles).closed(!mesh.is_planar() && mesh.volume().is_some());
        let size = tree.bounds().size();
        let spacing = (size.element_product() / SAMPLES).cbrt().max(size.max_element() / MAX_CELLS);
        let counts = ((size / spacing).ceil() + 2.0 * MARGIN + 1.0).as_uvec3();
        let origin = tree.bounds().center() - (counts - 1).as_dvec3() * spacing / 2.0;
        let sample = |index: u32| {
            let cell = UVec3::new(index % counts.x, index / counts.x % counts.y, index / (counts.x * counts.y));
            let point = origin + cell.as_dvec3() * spacing;
            let nearest = tree.nearest(point);
            let sign = if tree.contains(point) { -1.0 } else { 1.0 };
            let [a, b, c] = triangles[nearest.face as usize];
            let is_on_face = nearest.distance < 1e-6 * spacing;
            let direction = if is_on_face { (b - a).cross(c - a) } else { (point - nearest.point) * sign };
            direction.normalize_or(DVec3::Y).extend(sign * nearest.distance).as_vec4().to_array()
        };
        let mut samples: Vec<_> = (0..counts.element_product()).into_par_iter().map(sample).collect();
        if samples.iter().all(|sample| f64::from(sample[3]) > -spacing) {
            for sample in &mut samples {
                sample[3] -= spacing as f32;
            }
        }
        Self { origin, spacing, counts, samples }
    }

    /// The box of the samples.
    pub fn bounds(&self) -> Bounds {
        Bounds { low: self.origin, high: self.origin + (self.counts - 1).as_dvec3() * self.spacing }
    }

    /// The distance, negative inside, and the outward unit normal. Both are trilinear in the samples, so continuous.
    /// Outside the grid they are measured from the place on the surface that the nearest point of the grid points to.
    pub fn distance(&self, point: DVec3) -> (f64, DVec3) {
        let last = (self.counts - 1).as_dvec3();
        let free = (point - self.origin) / self.spacing;
        let within = free.max(DVec3::ZERO).min(last);
        let cell = within.floor().min(last - 1.0);
        let share = (within - cell).as_vec3();
        let cell = cell.as_uvec3();
        let at = |x: u32, y: u32, z: u32| {
            Vec4::from(
                self.samples[(((cell.z + z) * self.counts.y + cell.y + y) * self.counts.x + cell.x + x) as usize],
            )
        };
        let row = |y: u32, z: u32| at(0, y, z).lerp(at(1, y, z), share.x);
        let layer = |z: u32| row(0, z).lerp(row(1, z), share.y);
        let blended = layer(0).lerp(layer(1), share.z).as_dvec4();
        let distance = blended.w;
        let normal = blended.truncate().normalize_or(DVec3::Y);
        if free == within {
            return (distance, normal);
        }
        let offset = normal * distance + (free - within) * self.spacing;
        (offset.length(), offset.normalize_or(normal))
    }
}
