//! Leaving out cells that are flat or repeated, and turning those that are inside out.

use super::orient::Edges;
use crate::mesh::{CellKind, Mesh};
use foldhash::fast::FixedState;
use rayon::prelude::*;
use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

/// How often flat triangles are gone through, since one may lie against another.
const MENDING_ROUNDS: usize = 4;

impl Mesh {
    pub(super) fn drop_degenerate_cells(&mut self) {
        if self.kind == CellKind::Triangle {
            self.mend_flat_triangles();
        }
        let width = self.kind.corners();
        let signs: Vec<Ordering> = self.corners.par_chunks_exact(width).map(|cell| self.sign(cell)).collect();
        let is_repeat = self.repeats_but_interfaces();
        let mut kept = 0;
        let mut flat = 0;
        let mut flipped = 0;
        for (cell, sign) in signs.into_iter().enumerate().filter(|(cell, _)| !is_repeat[*cell]) {
            if sign.is_eq() {
                flat += 1;
                continue;
            }
            self.corners.copy_within(cell * width..(cell + 1) * width, kept);
            kept += width;
            if sign.is_lt() {
                self.corners.swap(kept - 1, kept - 2);
                flipped += 1;
            }
        }
        self.corners.truncate(kept);
        self.note("Repeated elements left out", is_repeat.iter().filter(|&&is| is).count());
        self.note("Elements of zero size left out", flat);
        self.note("Inside-out elements turned", flipped);
    }

    /// The sign of the measure, which is zero if that is lost in rounding.
    fn sign(&self, cell: &[u32]) -> Ordering {
        let first = self.points[cell[0] as usize];
        let reach = cell.iter().map(|&point| self.points[point as usize].distance_squared(first)).fold(0.0, f64::max);
        let measure = self.measure(cell);
        let cube = if cell.len() == 3 { reach } else { reach * reach.sqrt() };
        if measure.abs() <= 1e-13 * cube { Ordering::Equal } else { measure.total_cmp(&0.0) }
    }

    /// Two solids that touch each have a face there, back to back. Those stay, if the surface is closed only with them.
    fn repeats_but_interfaces(&self) -> Vec<bool> {
        let all = self.repeats(false);
        if self.kind != CellKind::Triangle || !all.contains(&true) {
            return all;
        }
        let edges_without = |marks: &[bool]| {
            let kept = self.cells().zip(marks).filter(|(_, is_marked)| !**is_marked).flat_map(|(cell, _)| cell);
            Edges::of(&Mesh::new(Vec::new(), self.kind, kept.copied().collect()))
        };
        let alike = self.repeats(true);
        if !edges_without(&all).non_manifold.is_empty() && edges_without(&alike).are_balanced { alike } else { all }
    }

    /// Marks each cell with the corners of an earlier one, and if `is_wound` with a triangle's winding too.
    /// Gmsh 2.2 lists an element once for each of its groups.
    fn repeats(&self, is_wound: bool) -> Vec<bool> {
        let key = |cell: &[u32]| {
            let mut key = [0; 4];
            key[..cell.len()].copy_from_slice(cell);
            key[..cell.len()].sort_unstable();
            if is_wound {
                key[3] = (0..3).filter(|&k| cell[k] < cell[(k + 1) % 3]).count() as u32;
            }
            key
        };
        // Sorting short hashes is several times faster than a set of all the cells, which only suspects then need.
        let hash = |cell: &[u32]| std::hash::BuildHasher::hash_one(&FixedState::default(), key(cell));
        let mut hashes: Vec<u64> = self.corners.par_chunks_exact(self.kind.corners()).map(hash).collect();
        hashes.par_sort_unstable();
        let suspects: HashSet<u64, FixedState> =
            hashes.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0]).collect();
        let mut seen = HashSet::with_hasher(FixedState::default());
        self.cells()
            .map(|cell| !suspects.is_empty() && suspects.contains(&hash(cell)) && !seen.insert(key(cell)))
            .collect()
    }

    /// A triangle with one corner on its long edge seals a T-junction, and leaving it out would open the surface.
    /// Turning that edge cuts the triangle beyond it at the corner instead.
    fn mend_flat_triangles(&mut self) {
        let mut mended = 0;
        for _ in 0..MENDING_ROUNDS {
            let mut flat_by_edge = HashMap::with_hasher(FixedState::default());
            for (face, cell) in self.cells().enumerate().filter(|(_, cell)| self.sign(cell).is_eq()) {
                let length =
                    |k: &usize| self.points[cell[*k] as usize].distance(self.points[cell[(k + 1) % 3] as usize]);
                let side = (0..3).max_by(|a, b| length(a).total_cmp(&length(b))).unwrap_or_default();
                let [a, b, middle] = [0, 1, 2].map(|k| cell[(side + k) % 3]);
                flat_by_edge.extend((middle != a && middle != b).then_some(([a.min(b), a.max(b)], (face, middle))));
            }
            if flat_by_edge.is_empty() {
                break;
            }
            for (face, side) in (0..self.cell_count()).flat_map(|face| [(face, 0), (face, 1), (face, 2)]) {
                let [a, b, far] = [0, 1, 2].map(|k| self.cell(face)[(side + k) % 3]);
                if !self.sign(self.cell(face)).is_eq()
                    && let Some((flat, middle)) = flat_by_edge.remove(&[a.min(b), a.max(b)])
                {
                    self.corners[3 * face..][..3].copy_from_slice(&[a, middle, far]);
                    self.corners[3 * flat..][..3].copy_from_slice(&[middle, b, far]);
                    mended += 1;
                }
            }
        }
        self.note("Flat triangles merged with a neighbour and cut anew", mended);
    }
}
