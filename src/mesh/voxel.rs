//! The share of each cell of a grid that lies inside a surface.
//!
//! Rays cross the grid along each axis. A stretch of ray is inside where its winding number, the signed count of the
//! triangles behind it, is not zero, so overlapping and inside-out parts are solid. A ray whose crossings do not add
//! up to zero went through a hole and is ignored. Each cell takes the median of what the three axes say.

use super::Bounds;
use glam::{DVec2, DVec3, Vec3Swizzles};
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
        let cells_per_metre = DVec3::from(cells.map(|count| count as f64)) / bounds.size();
        let votes = [0, 1, 2].map(|axis| {
            let order = [(axis + 1) % 3, (axis + 2) % 3, axis];
            let in_cells = |point: &DVec3| DVec3::from(order.map(|k| (point[k] - bounds.low[k]) * cells_per_metre[k]));
            cast(&points.iter().map(in_cells).collect::<Vec<_>>(), triangles, order.map(|k| cells[k]))
        });
        let [nx, ny, nz] = cells;
        let fill = |cell: usize| {
            let (x, y, z) = (cell / (ny * nz), cell / nz % ny, cell % nz);
            let [a, b, c] = [votes[0][(y * nz + z) * nx + x], votes[1][(z * nx + x) * ny + y], votes[2][cell]];
            // `min` and `max` pass over an axis that abstains, whose vote is NaN.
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

/// The fills that rays along z find, for points given in cells. They are NaN where no ray could be trusted.
fn cast(points: &[DVec3], triangles: &[[u32; 3]], [nx, ny, nz]: [usize; 3]) -> Vec<f32> {
    let corners = |triangle: &[u32; 3]| triangle.map(|corner| points[corner as usize]);
    let mut slices = vec![Vec::new(); nx];
    for triangle in triangles {
        let span = Bounds::of(corners(triangle));
        (span.low.x as usize..=(span.high.x as usize).min(nx - 1)).for_each(|x| slices[x].push(triangle));
    }
    let mut fills = vec![0.0; nx * ny * nz];
    fills.par_chunks_mut(ny * nz).zip(slices).enumerate().for_each(|(x, (fills, slice))| {
        let mut rays = vec![Vec::new(); ny * RAYS * RAYS];
        slice.into_iter().for_each(|triangle| pierce(corners(triangle), x, &mut rays));
        for (column, rays) in fills.chunks_mut(nz).zip(rays.chunks_mut(RAYS * RAYS)) {
            let mut trusted = 0.0;
            for crossings in rays.iter_mut().filter(|ray| ray.iter().map(|(_, sign)| sign).sum::<i32>() == 0) {
                add_inside(crossings, column);
                trusted += 1.0;
            }
            column.iter_mut().for_each(|fill| *fill /= trusted);
        }
    });
    fills
}

/// Adds the triangle's height and facing to each ray of the slice `x` that goes through it.
fn pierce([a, b, c]: [DVec3; 3], x: usize, rays: &mut [Vec<(f64, i32)>]) {
    let span = Bounds::of([a, b, c]);
    let ray_row = |y: f64| (y * RAYS as f64) as usize;
    for row in ray_row(span.low.y)..=ray_row(span.high.y).min(rays.len() / RAYS - 1) {
        for column in 0..RAYS {
            let ray = (DVec2::new((x * RAYS + column) as f64, row as f64) + RAY_PLACE) / RAYS as f64;
            // Two triangles get exactly opposite areas for the edge between them, so no ray crosses both.
            let area = |from: DVec3, to: DVec3| (from.xy() - ray).perp_dot(to.xy() - ray);
            let areas = DVec3::new(area(b, c), area(c, a), area(a, b));
            if areas.min_element() > 0.0 || areas.max_element() < 0.0 {
                let height = areas.dot(DVec3::new(a.z, b.z, c.z)) / areas.element_sum();
                rays[row * RAYS + column].push((height, areas.x.signum() as i32));
            }
        }
    }
}

/// Adds to each cell of a column the length of one ray that is inside the solid there.
fn add_inside(crossings: &mut [(f64, i32)], column: &mut [f32]) {
    crossings.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut winding = 0;
    for pair in crossings.windows(2) {
        let (from, to) = (pair[0].0, pair[1].0);
        winding += pair[0].1;
        if winding != 0 {
            for (z, fill) in column.iter_mut().enumerate().take(to.ceil() as usize).skip(from as usize) {
                *fill += (to.min(z as f64 + 1.0) - from.max(z as f64)) as f32;
            }
        }
    }
}
