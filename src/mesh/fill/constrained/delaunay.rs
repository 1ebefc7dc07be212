//! The weighted Delaunay tetrahedra of a set of points, by Bowyer and Watson's insertion.
//!
//! The points of designed parts are often on common circles and spheres. Small random weights break those ties, and
//! keep out the flat tetrahedra that four such points would make once they are rounded.

use crate::mesh::Bvh;
use crate::mesh::facets::TETRAHEDRON_FACES;
use crate::mesh::fill::failure::{Failure, Watch};
use glam::{DVec3, dvec3};
use rayon::prelude::*;

/// A tetrahedron around the unit box. Its corners become the last four points.
pub const FRAME: [DVec3; 4] =
    [dvec3(4.1, 4.2, 4.3), dvec3(4.4, -4.0, -4.1), dvec3(-4.2, -4.3, 4.0), dvec3(-4.0, 4.1, -4.4)];
/// The greatest weight, as a share of the squared distance to the nearest point. So no point is hidden.
const WEIGHT: f64 = 0.05;
const NONE: u32 = u32::MAX;

/// Whether the volume is positive, exactly.
pub fn is_positive(corners: [DVec3; 4]) -> bool {
    orientation(corners) > 0.0
}

fn orientation(corners: [DVec3; 4]) -> f64 {
    let [a, b, c, d] = corners.map(|DVec3 { x, y, z }| robust::Coord3D { x, y, z });
    -robust::orient3d(a, b, c, d)
}

struct Triangulation<'a> {
    points: &'a [DVec3],
    weights: Vec<f64>,
    cells: Vec<[u32; 4]>,
    /// The cell beyond the face opposite each corner.
    neighbours: Vec<[u32; 4]>,
    /// For each cell, the last point whose cavity took it in.
    cavities: Vec<u32>,
    free: Vec<u32>,
}

/// `points` ends with the [`FRAME`].
pub fn delaunay(points: &[DVec3], seed: u64, watch: Watch) -> Result<Vec<[u32; 4]>, Failure> {
    let count = points.len() as u32 - 4;
    let mut random = fastrand::Rng::with_seed(seed);
    let tree = Bvh::of_points(points[..count as usize].iter().copied());
    let gap =
        |&point: &DVec3| tree.nearest_among(point, 1.0, &|other| other[0] != point).map_or(0.0, |foot| foot.distance);
    let gaps: Vec<f64> = points.par_iter().map(gap).collect();
    let mut own = Triangulation {
        points,
        weights: gaps.into_iter().map(|gap| WEIGHT * gap * gap * random.f64()).collect(),
        cells: vec![[0, 1, 2, 3].map(|k| count + k)],
        neighbours: vec![[NONE; 4]],
        cavities: vec![NONE],
        free: Vec::new(),
    };
    // Rounds of random points, each four times as large as the last and each in the tree's order (Amenta et al. 2003).
    let mut order: Vec<(u32, u32)> = tree.order().map(|point| (random.u32(..).leading_zeros() / 2, point)).collect();
    order.sort_by_key(|&(round, _)| std::cmp::Reverse(round));
    let mut last = 0;
    let mut scratch = Scratch::default();
    for (done, &(_, point)) in order.iter().enumerate() {
        if done % 1024 == 0 {
            watch.at(done as f64 / order.len() as f64)?;
        }
        let cell = own.locate(point, last, &mut random).ok_or(Failure::Degenerate)?;
        last = own.insert(point, cell, &mut scratch)?;
    }
    Ok(own.cells.into_iter().filter(|cell| cell[0] != NONE).collect())
}

#[derive(Default)]
struct Scratch {
    cavity: Vec<u32>,
    /// The new cells: each one's corners, the corner that is the new point, the cell beyond, and its own side there.
    cones: Vec<([u32; 4], usize, u32, usize)>,
    /// The edges of the cavity's faces, each with the new cell's face on it, as 4 cell + side.
    seams: Vec<(u64, u32)>,
}

impl Triangulation<'_> {
    /// The corners of a cell, with one of them moved to `point`.
    fn with(&self, cell: u32, corner: usize, point: u32) -> [DVec3; 4] {
        let mut corners = self.cells[cell as usize];
        corners[corner] = point;
        corners.map(|corner| self.points[corner as usize])
    }

    fn locate(&self, point: u32, mut cell: u32, random: &mut fastrand::Rng) -> Option<u32> {
        for _ in 0..=4 * self.cells.len() {
            let first = random.usize(..4);
            match (0..4).map(|k| (first + k) % 4).find(|&side| orientation(self.with(cell, side, point)) < 0.0) {
                Some(side) => cell = Some(self.neighbours[cell as usize][side]).filter(|&next| next != NONE)?,
                None => return Some(cell),
            }
        }
        None
    }

    /// The power test: whether the point, lifted to |x|^2 - weight, is below the cell's lifted plane.
    fn conflicts(&self, cell: u32, point: u32) -> bool {
        let corners = self.cells[cell as usize];
        let [a, b, c, d] = corners.map(|corner| self.points[corner as usize] - self.points[point as usize]);
        let lift = |k: usize, arm: DVec3| {
            arm.length_squared() - self.weights[corners[k] as usize] + self.weights[point as usize]
        };
        let (ab, cd) = (a.cross(b), c.cross(d));
        lift(0, a) * b.dot(cd) - lift(1, b) * a.dot(cd) + lift(2, c) * d.dot(ab) - lift(3, d) * c.dot(ab) > 0.0
    }

    /// Returns one of the new cells. A cavity that the point cannot see all of is refused, so the cells never overlap.
    fn insert(
        &mut self,
        point: u32,
        first: u32,
        Scratch { cavity, cones, seams }: &mut Scratch,
    ) -> Result<u32, Failure> {
        cavity.clear();
        cavity.push(first);
        self.cavities[first as usize] = point;
        let mut next = 0;
        while let Some(&cell) = cavity.get(next) {
            next += 1;
            for (side, beyond) in self.neighbours[cell as usize].into_iter().enumerate() {
                let is_within = beyond != NONE && self.cavities[beyond as usize] == point;
                if is_within {
                } else if beyond != NONE && self.conflicts(beyond, point) {
                    self.cavities[beyond as usize] = point;
                    cavity.push(beyond);
                } else if is_positive(self.with(cell, side, point)) {
                    let mut corners = self.cells[cell as usize];
                    corners[side] = point;
                    let back =
                        self.neighbours.get(beyond as usize).and_then(|all| all.iter().position(|&it| it == cell));
                    cones.push((corners, side, beyond, back.unwrap_or_default()));
                } else {
                    return Err(Failure::Degenerate);
                }
            }
        }
        cavity.iter().for_each(|&cell| self.cells[cell as usize] = [NONE; 4]);
        self.free.append(cavity);
        let mut cell = first;
        for (corners, apex, beyond, back) in cones.drain(..) {
            cell = self.free.pop().unwrap_or_else(|| {
                self.cells.push(corners);
                self.neighbours.push([NONE; 4]);
                self.cavities.push(NONE);
                self.cells.len() as u32 - 1
            });
            self.cells[cell as usize] = corners;
            self.neighbours[cell as usize][apex] = beyond;
            if beyond != NONE {
                self.neighbours[beyond as usize][back] = cell;
            }
            let base = TETRAHEDRON_FACES[apex];
            seams.extend((0..3).map(|k| {
                let [a, b] = [1, 2].map(|step| corners[base[(k + step) % 3]]);
                (u64::from(a.min(b)) << 32 | u64::from(a.max(b)), 4 * cell + base[k] as u32)
            }));
        }
        seams.sort_unstable_by_key(|seam| seam.0);
        for &[(_, a), (_, b)] in seams.as_chunks().0 {
            self.neighbours[a as usize / 4][a as usize % 4] = b / 4;
            self.neighbours[b as usize / 4][b as usize % 4] = a / 4;
        }
        seams.clear();
        Ok(cell)
    }
}
