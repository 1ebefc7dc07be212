//! The share of each cell of a grid that lies inside a surface.
//!
//! Rays cross the grid along each axis. A stretch of ray is inside where its winding number, the signed count of the
//! triangles behind it, is not zero, so overlapping and inside-out parts are solid. A ray whose crossings do not add
//! up to zero went through a hole and is ignored. Each cell takes the median of what the three axes say.

use super::{Bounds, Bvh, Crossing};
use glam::{DVec2, DVec3};
use rayon::prelude::*;

/// Each cell is crossed by this number squared of rays along each axis.
const RAYS: usize = 4;
/// Where a ray lies in its square: just off the middle, which the diagonals of regular meshes go through.
const RAY_PLACE: DVec2 = DVec2::new(0.500_131, 0.499_717);

/// Equal cells that span a box.
#[derive(Clone, Debug)]
pub struct Voxels {
    pub bounds: Bounds,
    pub cells: [usize; 3],
    /// From 0 to 1 for each cell, with x slowest and z fastest.
    pub fills: Vec<f32>,
}

impl Voxels {
    /// Measures the solid inside `triangles`. `bounds` must enclose them and have some size along every axis.
    pub fn of(points: &[DVec3], triangles: &[[u32; 3]], bounds: Bounds, cells: [usize; 3]) -> Self {
        let corners = |triangle: &[u32; 3]| triangle.map(|corner| points[corner as usize]);
        Self::inside(&Bvh::new(&triangles.iter().map(corners).collect::<Vec<_>>()), bounds, cells)
    }

    /// The same for triangles that are in a tree already.
    pub fn inside(tree: &Bvh, bounds: Bounds, cells: [usize; 3]) -> Self {
        let votes = [0, 1, 2].map(|axis| cast(tree, bounds, cells, axis));
        let [nx, ny, nz] = cells;
        let fill = |cell: usize| {
            let (x, y, z) = (cell / (ny * nz), cell / nz % ny, cell % nz);
            let [a, b, c] = [votes[0][(y * nz + z) * nx + x], votes[1][(z * nx + x) * ny + y], votes[2][cell]];
            // The median of the three. `min` and `max` ignore an axis with no trusted ray, whose value is NaN.
            a.min(b).max(a.max(b).min(c)).max(0.0)
        };
        Self { bounds, cells, fills: (0..nx * ny * nz).into_par_iter().map(fill).collect() }
    }

    pub fn spacing(&self) -> DVec3 {
        self.bounds.size() / DVec3::from(self.cells.map(|count| count as f64))
    }

    pub fn volume(&self) -> f64 {
        self.fills.iter().map(|&fill| f64::from(fill)).sum::<f64>() * self.spacing().element_product()
    }
}

/// The fills that rays along `axis` find, column by column. They are NaN where no ray could be trusted.
fn cast(tree: &Bvh, bounds: Bounds, cells: [usize; 3], axis: usize) -> Vec<f32> {
    let across = [(axis + 1) % 3, (axis + 2) % 3];
    let spacing = |k: usize| bounds.size()[k] / cells[k] as f64;
    let mut fills = vec![0.0; cells.iter().product()];
    fills.par_chunks_mut(cells[axis]).enumerate().for_each(|(index, column)| {
        let corner = DVec2::new((index / cells[across[1]]) as f64, (index % cells[across[1]]) as f64);
        let mut trusted = 0.0;
        for ray in 0..RAYS * RAYS {
            let place = corner + (DVec2::new((ray / RAYS) as f64, (ray % RAYS) as f64) + RAY_PLACE) / RAYS as f64;
            let mut start = bounds.low;
            for k in 0..2 {
                start[across[k]] += place[k] * spacing(across[k]);
            }
            // From one cell before the box to one beyond it, so that faces in its walls are met.
            let step = DVec3::AXES[axis] * spacing(axis);
            let crossings = tree.crossings(start - step, start + step * (column.len() + 1) as f64);
            if 2 * crossings.iter().filter(|crossing| crossing.is_exit).count() == crossings.len() {
                add_inside(&crossings, column);
                trusted += 1.0;
            }
        }
        for fill in column.iter_mut() {
            *fill /= trusted;
        }
    });
    fills
}

/// Adds to each cell of a column the length of one ray that is inside the solid there.
fn add_inside(crossings: &[Crossing], column: &mut [f32]) {
    let mut winding = 0;
    for pair in crossings.windows(2) {
        let [from, to] = [pair[0], pair[1]].map(|crossing| crossing.share * (column.len() + 2) as f64 - 1.0);
        winding += if pair[0].is_exit { -1 } else { 1 };
        if winding != 0 {
            for (z, fill) in column.iter_mut().enumerate().take(to.ceil() as usize).skip(from as usize) {
                *fill += (to.min(z as f64 + 1.0) - from.max(z as f64)) as f32;
            }
        }
    }
}
