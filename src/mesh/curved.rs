//! Cells with curved edges: their volume, and keeping them the right way out.

use super::facets::facet_key;
use super::{Mesh, Midpoints};
use glam::DVec3;
use rayon::prelude::*;

/// The least that det J may be anywhere in a cell, as a share of its value with straight edges.
const LEAST_JACOBIAN: f64 = 0.2;
/// A bulge that has been halved this often goes altogether.
const HALVINGS: usize = 6;

impl Mesh {
    /// The way from the middle of an edge's chord to its own middle.
    pub fn bulge(&self, ends: [u32; 2]) -> DVec3 {
        self.curved_edges.get(&facet_key(&ends)).copied().unwrap_or_default()
    }

    /// Halves the bulges of each cell that is nearly inside out anywhere, until none is.
    pub fn limit_curvature(&mut self) {
        let mut cells = self.curved_cells();
        for round in 0.. {
            let is_poor = |&&cell: &&u32| self.jacobians(self.cell(cell as usize)).any(|ratio| ratio < LEAST_JACOBIAN);
            let poor = cells.par_iter().filter(is_poor).flat_map_iter(|&cell| edges(self.cell(cell as usize)));
            let mut poor: Vec<[u32; 2]> = poor.filter(|ends| self.curved_edges.contains_key(ends)).collect();
            if poor.is_empty() {
                break;
            }
            poor.sort_unstable();
            poor.dedup();
            for ends in poor {
                let half =
                    self.curved_edges.remove(&ends).filter(|_| round < HALVINGS).map(|bulge| (ends, bulge / 2.0));
                self.curved_edges.extend(half);
            }
            cells.retain(|&cell| edges(self.cell(cell as usize)).any(|ends| self.curved_edges.contains_key(&ends)));
        }
    }

    /// What curved edges add to the volume, or in 2D to the area.
    pub fn bulging_volume(&self) -> f64 {
        let added = |cell: u32| {
            let cell = self.cell(cell as usize);
            let (sum, count) = self.jacobians(cell).fold((0.0, 0.0), |(sum, count), ratio| (sum + ratio, count + 1.0));
            self.measure(cell) * (sum / count - 1.0)
        };
        self.curved_cells().into_iter().map(added).sum()
    }

    fn curved_cells(&self) -> Vec<u32> {
        let is_curved = |&cell: &u32| edges(self.cell(cell as usize)).any(|ends| self.curved_edges.contains_key(&ends));
        (0..if self.curved_edges.is_empty() { 0 } else { self.cell_count() as u32 }).filter(is_curved).collect()
    }

    /// The Bezier coefficients of det J, over its value with straight edges. It lies between the least and the
    /// greatest of them, and their mean is its mean (Johnen, Remacle and Geuzaine 2013).
    fn jacobians(&self, cell: &[u32]) -> impl Iterator<Item = f64> + use<> {
        let count = cell.len();
        // The derivative from corner 0 towards corner k is linear, and this is its value at corner i.
        let slope = |k: usize, i: usize| match cell.get(k).zip(cell.get(i)) {
            Some((&to, &at)) => {
                let chord = self.points[to as usize] - self.points[cell[0] as usize];
                [chord, chord + 4.0 * (self.bulge([at, to]) - self.bulge([at, cell[0]]))]
            }
            None => [DVec3::Z; 2],
        };
        let slopes = [1, 2, 3].map(|k| [0, 1, 2, 3].map(|i| slope(k, i)));
        let det = move |[i, j, k]: [usize; 3], curved: usize| {
            slopes[0][i][curved].cross(slopes[1][j][curved]).dot(slopes[2][k][curved])
        };
        let triples = (0..count).flat_map(move |i| (i..count).flat_map(move |j| (j..count).map(move |k| [i, j, k])));
        triples.map(move |[i, j, k]| {
            let orders = [[i, j, k], [i, k, j], [j, i, k], [j, k, i], [k, i, j], [k, j, i]];
            orders.into_iter().map(|order| det(order, 1)).sum::<f64>() / (6.0 * det([0; 3], 0))
        })
    }
}

/// The edges of a line, a triangle or a tetrahedron, each with its ends in ascending order.
pub(super) fn edges(corners: &[u32]) -> impl Iterator<Item = [u32; 2]> {
    Midpoints::sides(corners.len()).iter().map(|side| facet_key(&side.map(|corner| corners[corner])))
}
