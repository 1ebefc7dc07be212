//! Where the points and faces of a fine surface lie on its coarse copy.

use super::{Coarse, Mesh, blend, nearest_on_triangle};
use glam::DVec3;
use rayon::prelude::*;

/// A place on a triangle surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OnFace {
    pub face: u32,
    /// The weights of its corners. None is negative, and they sum to 1.
    pub weights: DVec3,
}

/// A fine surface laid on a coarse one.
#[derive(Clone, Debug)]
pub struct SurfaceEmbedding {
    /// One for each fine point.
    pub points: Vec<OnFace>,
    /// The coarse face under the centroid of each fine face.
    pub faces: Vec<u32>,
}

impl Coarse {
    /// Lays the surface that this was made from on it.
    pub fn embed(&self, fine: &Mesh) -> SurfaceEmbedding {
        let around = self.mesh.cells_around();
        // Walking from the point that it was merged into, and not searching all of space, keeps a point on its own side of a thin wall.
        let locate = |point: DVec3, start: u32| {
            let on = |face: u32| {
                let corners = self.mesh.triangle(face);
                let weights = nearest_on_triangle(corners, point);
                (blend(corners, weights).distance_squared(point), OnFace { face, weights })
            };
            let mut best = on(around[self.merged_into[start as usize] as usize][0]);
            loop {
                let near = self.mesh.cell(best.1.face as usize).iter().flat_map(|&corner| &around[corner as usize]);
                match near.map(|&face| on(face)).min_by(|a, b| a.0.total_cmp(&b.0)) {
                    Some(nearer) if nearer.0 < best.0 => best = nearer,
                    _ => return best.1,
                }
            }
        };
        let under_face =
            |face: u32| locate(blend(fine.triangle(face), DVec3::splat(1.0 / 3.0)), fine.cell(face as usize)[0]).face;
        SurfaceEmbedding {
            points: fine.points.par_iter().enumerate().map(|(index, &point)| locate(point, index as u32)).collect(),
            faces: (0..fine.cell_count() as u32).into_par_iter().map(under_face).collect(),
        }
    }
}
