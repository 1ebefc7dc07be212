//! Flips that lower a cost. Recovering the surface and improving shapes differ only in that cost.

use super::complex::{Cell, Cells, Complex, Ring, Wall, apex, faces};
use crate::mesh::remesh::sides;

/// The most corners around an edge that is removed.
const LARGEST_RING: usize = 10;

/// What a cell costs. It is infinite for one that may not be made.
pub trait Cost: Fn(&Complex, Cell) -> f64 {}
impl<F: Fn(&Complex, Cell) -> f64> Cost for F {}

impl Complex {
    /// What new cells must cost less than, to take the place of these.
    pub fn bar(&self, cells: &[u32], cost: &impl Cost) -> f64 {
        0.99 * cells.iter().map(|&cell| cost(self, self.cell(cell))).sum::<f64>().min(f64::MAX)
    }

    /// Turns the two cells on a face into three on the edge between their apexes.
    pub fn flip_face(&mut self, face: [u32; 3], cost: &impl Cost) -> bool {
        let mut cells = self.cells_with(face);
        let (Some(first), Some(second), None) = (cells.next(), cells.next(), self.wall(face)) else { return false };
        drop(cells);
        let [near, far] = [first, second].map(|cell| apex(self.cell(cell), face));
        let wound = faces(self.cell(first)).into_iter().find(|face| !face.contains(&near)).unwrap_or(face);
        let new = sides(wound).map(|[a, b]| [near, far, a, b]);
        let is_better = new.iter().map(|&cell| cost(self, cell)).sum::<f64>() < self.bar(&[first, second], cost);
        if is_better {
            self.replace(&[first, second], &new);
        }
        is_better
    }

    /// Removes an edge by the cheapest triangulation of its ring. One within a patch of the boundary is turned there.
    pub fn remove_edge(&mut self, [a, b]: [u32; 2], cost: &impl Cost) -> bool {
        let Some(ring) = self.ring([a, b]).filter(|_| !self.is_locked([a, b])) else { return false };
        let (first, last) = (ring.points[0], ring.points[ring.points.len() - 1]);
        let mut walls = ring.points.iter().filter_map(|&point| self.wall([a, b, point]));
        let turned = match [walls.next(), walls.next(), walls.next()] {
            [None, ..] => None,
            [Some(one), Some(other), None] if !ring.is_closed() && one.patch == other.patch => Some([one, other]),
            _ => return false,
        };
        if turned.is_some() && ring.cells.len() > 1 && self.has([first, last]) {
            return false;
        }
        let Some(new) = self.cheapest([a, b], &ring, cost) else { return false };
        self.replace(&ring.cells, &new);
        if let Some([one, other]) = turned {
            for (wall, from, to) in [(one, a, last), (other, b, first)] {
                self.remove_wall(wall.corners);
                self.add_wall(Wall { corners: super::complex::renamed(wall.corners, from, to), ..wall });
            }
        }
        true
    }

    /// Klincsek's dynamic programme. Each triangle of the ring makes a cell with each end of the edge.
    fn cheapest(&self, [a, b]: [u32; 2], Ring { cells, points }: &Ring, cost: &impl Cost) -> Option<Cells> {
        let count = Some(points.len()).filter(|count| (3..=LARGEST_RING).contains(count))?;
        let pair =
            |i: usize, j: usize, k: usize| [[a, points[i], points[j], points[k]], [b, points[k], points[j], points[i]]];
        let bar = self.bar(cells, cost);
        let mut best = [[(0.0, 0); LARGEST_RING]; LARGEST_RING];
        for (i, k) in (2..count).flat_map(|span| (0..count - span).map(move |i| (i, i + span))) {
            best[i][k] = (bar, 0);
            for j in i + 1..k {
                let add = |sum: f64, cell: Cell| (sum < best[i][k].0).then(|| sum + cost(self, cell));
                let sum = pair(i, j, k).into_iter().try_fold(best[i][j].0 + best[j][k].0, add);
                if let Some(sum) = sum.filter(|&sum| sum < best[i][k].0) {
                    best[i][k] = (sum, j);
                }
            }
        }
        if best[0][count - 1].0 >= bar {
            return None;
        }
        let mut new = Cells::new();
        let mut spans = vec![(0, count - 1)];
        while let Some((i, k)) = spans.pop() {
            let j = best[i][k].1;
            new.extend(pair(i, j, k));
            spans.extend([(i, j), (j, k)].into_iter().filter(|(from, to)| to - from > 1));
        }
        Some(new)
    }
}
