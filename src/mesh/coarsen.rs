//! A coarser copy of a closed surface, by moving vertices onto their neighbours.
//!
//! Decimators for graphics leave long slivers on flat parts and may pinch the surface. A solver needs faces of even
//! size and an unchanged topology, so the cost here is edge length as well as Garland and Heckbert's quadric error.

use super::{CellKind, Mesh};
use glam::{DMat4, DVec3, DVec4};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The weight of (edge length)^4 beside the area-weighted squared distance from the original faces.
const EVENNESS: f64 = 0.002;
/// The least quality of a new face, and the least cosine by which a face may tilt. The second round is for meshes
/// that the first leaves over budget.
const ROUNDS: [(f64, f64); 2] = [(0.35, 0.7), (0.02, 0.1)];

/// A surface whose points are some of those of a finer one.
#[derive(Clone, Debug)]
pub struct Coarse {
    pub mesh: Mesh,
    /// For each coarse point, the fine point that it is.
    pub point_origins: Vec<u32>,
    /// For each coarse face, the fine face that grew into it.
    pub face_origins: Vec<u32>,
    /// For each fine point, the coarse point that it was merged into.
    pub merged_into: Vec<u32>,
}

impl Coarse {
    /// Brings a closed surface down to `budget` faces, or as near to that as its topology and shape allow.
    pub fn of(fine: &Mesh, budget: usize) -> Self {
        let mut work = Collapser::new(fine);
        for (quality, tilt) in ROUNDS {
            work.collapse_down_to(budget, quality, tilt);
        }
        let face_origins: Vec<u32> = (0..).zip(&work.faces).filter_map(|(index, face)| face.map(|_| index)).collect();
        let mut mesh =
            Mesh::new(fine.points.clone(), CellKind::Triangle, work.faces.into_iter().flatten().flatten().collect());
        let renumbered = mesh.drop_unused_points();
        let point_origins = (0..).zip(&renumbered).filter_map(|(index, kept)| kept.map(|_| index)).collect();
        let mut merged_into: Vec<u32> = renumbered.into_iter().map(Option::unwrap_or_default).collect();
        for &[from, to] in work.history.iter().rev() {
            merged_into[from as usize] = merged_into[to as usize];
        }
        Self { mesh, point_origins, face_origins, merged_into }
    }
}

/// 1 for an equilateral triangle and 0 for a flat one.
pub fn triangle_quality([a, b, c]: [DVec3; 3]) -> f64 {
    let squares = a.distance_squared(b) + b.distance_squared(c) + c.distance_squared(a);
    12f64.sqrt() * (b - a).cross(c - a).length() / squares
}

struct Collapser {
    /// About the centre, in diagonals.
    points: Vec<DVec3>,
    faces: Vec<Option<[u32; 3]>>,
    face_count: usize,
    around: Vec<Vec<u32>>,
    quadrics: Vec<DMat4>,
    /// Each move so far, from and to.
    history: Vec<[u32; 2]>,
}

impl Collapser {
    fn new(mesh: &Mesh) -> Self {
        let bounds = mesh.bounds();
        let points: Vec<DVec3> = mesh.points.iter().map(|&at| (at - bounds.center()) / bounds.diagonal()).collect();
        let faces: &[[u32; 3]] = mesh.corners.as_chunks().0;
        let mut quadrics = vec![DMat4::ZERO; points.len()];
        for face in faces {
            let [a, b, c] = face.map(|point| points[point as usize]);
            let (normal, twice_area) = (b - a).cross(c - a).normalize_and_length();
            let plane = normal.extend(-normal.dot(a));
            let [x, y, z, w] = plane.to_array().map(|entry| plane * entry * twice_area / 6.0);
            for &point in face {
                quadrics[point as usize] += DMat4::from_cols(x, y, z, w);
            }
        }
        let face_count = faces.len();
        let around = mesh.cells_around();
        Self { points, faces: faces.iter().copied().map(Some).collect(), face_count, around, quadrics, history: vec![] }
    }

    fn faces_at(&self, point: u32) -> impl Iterator<Item = [u32; 3]> {
        self.around[point as usize].iter().filter_map(|&face| self.faces[face as usize])
    }

    /// Each neighbour once: the corner after `point` in each of its faces.
    fn ring(&self, point: u32) -> impl Iterator<Item = u32> {
        self.faces_at(point).map(move |[a, b, c]| {
            if point == a {
                b
            } else if point == b {
                c
            } else {
                a
            }
        })
    }

    fn cost(&self, from: u32, to: u32) -> f64 {
        let (start, end) = (self.points[from as usize], self.points[to as usize]);
        let place = DVec4::from((end, 1.0));
        let error = place.dot((self.quadrics[from as usize] + self.quadrics[to as usize]) * place);
        error.max(0.0) + EVENNESS * start.distance_squared(end).powi(2)
    }

    fn collapse_down_to(&mut self, budget: usize, quality: f64, tilt: f64) {
        // A move that is refused may become possible later, so sweep until a sweep achieves nothing.
        let mut before = usize::MAX;
        while self.face_count > budget && self.face_count < before {
            before = self.face_count;
            // The bits of positive floats sort as the floats do.
            let entry = |work: &Self, from, to| Reverse((work.cost(from, to).to_bits(), from, to));
            let moves = (0..self.points.len() as u32).flat_map(|from| self.ring(from).map(move |to| (from, to)));
            let mut queue: BinaryHeap<_> = moves.map(|(from, to)| entry(self, from, to)).collect();
            while self.face_count > budget
                && let Some(queued @ Reverse((_, from, to))) = queue.pop()
            {
                let is_alive = |point: u32| !self.around[point as usize].is_empty();
                if is_alive(from)
                    && is_alive(to)
                    && queued == entry(self, from, to)
                    && self.keeps_topology(from, to)
                    && self.keeps_shape(from, to, quality, tilt)
                {
                    self.collapse(from, to);
                    queue.extend(self.ring(to).flat_map(|other| [entry(self, to, other), entry(self, other, to)]));
                }
            }
        }
    }

    /// The link condition: the ends of the edge share two neighbours and no more, and are not on a tetrahedron.
    fn keeps_topology(&self, from: u32, to: u32) -> bool {
        let shared = self.ring(from).filter(|&other| self.ring(to).any(|also| also == other)).count();
        shared == 2 && self.ring(from).any(|other| other == to) && self.ring(from).count() + self.ring(to).count() > 6
    }

    fn keeps_shape(&self, from: u32, to: u32, quality: f64, tilt: f64) -> bool {
        let corners = |face: [u32; 3]| face.map(|point| self.points[point as usize]);
        let normal = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a).normalize_or_zero();
        let floor = self.faces_at(from).map(|face| triangle_quality(corners(face))).fold(quality, f64::min);
        self.faces_at(from).filter(|face| !face.contains(&to)).all(|face| {
            let moved = corners(face.map(|point| if point == from { to } else { point }));
            triangle_quality(moved) >= floor && normal(moved).dot(normal(corners(face))) >= tilt
        })
    }

    fn collapse(&mut self, from: u32, to: u32) {
        for index in std::mem::take(&mut self.around[from as usize]) {
            let Some(face) = self.faces[index as usize] else { continue };
            if face.contains(&to) {
                self.faces[index as usize] = None;
                self.face_count -= 1;
                for &point in &face {
                    self.around[point as usize].retain(|&other| other != index);
                }
            } else {
                self.faces[index as usize] = Some(face.map(|point| if point == from { to } else { point }));
                self.around[to as usize].push(index);
            }
        }
        self.quadrics[to as usize] = self.quadrics[to as usize] + self.quadrics[from as usize];
        self.history.push([from, to]);
    }
}
