//! Making the surface's creases edges of the mesh, and its patches faces.
//!
//! Flips remove what is in the way. Where none helps, a point goes in at the crossing, which always leaves fewer.

use super::complex::{Cell, Complex, Indices, Wall, edges, faces};
use super::delaunay::is_positive;
use super::shape::quality;
use crate::mesh::facets::facet_key;
use crate::mesh::fill::failure::{Failure, Watch};
use crate::mesh::remesh::{Freedom, Patches, Polygon, TOLERANCE, area_vector};
use crate::mesh::{Bvh, blend, nearest_on_triangle, signed_volume};
use glam::DVec3;
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// The most cells that make room for one point.
const LARGEST_CAVITY: usize = 200;
/// The most flips and points that recovery may take, for each point that there is and besides.
const STEPS_PER_POINT: usize = 50;
const SPARE_STEPS: usize = 2000;

pub struct Recovery<'a> {
    mesh: &'a mut Complex,
    patches: &'a Patches,
    /// The faces of the patches.
    tree: &'a Bvh,
    /// Of the patches that are still to be recovered.
    borders: Vec<Vec<[u32; 2]>>,
    steps_left: usize,
    watch: Watch<'a>,
    share: f64,
}

/// Flips away the cells with all their corners in one plane, which would give a patch two layers of faces.
pub fn remove_flat_cells(mesh: &mut Complex) {
    let flat: Vec<_> = mesh.cells().filter(|&(_, cell)| is_flat(mesh.at(cell))).collect();
    let cost = |mesh: &Complex, cell: Cell| match mesh.at(cell) {
        corners if is_flat(corners) => {
            if is_positive(corners) {
                1.0
            } else {
                f64::INFINITY
            }
        }
        _ => 0.0,
    };
    for (index, cell) in flat {
        let _ = mesh.cell(index) != cell
            || edges(cell).into_iter().any(|ends| mesh.remove_edge(ends, &cost))
            || faces(cell).into_iter().any(|face| mesh.flip_face(face, &cost));
    }
}

/// Gives the mesh its walls.
pub fn recover(
    mesh: &mut Complex,
    patches: &Patches,
    tree: &Bvh,
    polygons: &[Polygon],
    watch: Watch,
) -> Result<(), Failure> {
    for (patch, Polygon { border, inner }) in (0..).zip(polygons) {
        for &point in border.iter().flatten().chain(inner) {
            let own = &mut mesh.patches[point as usize];
            own.extend((own.last() != Some(&patch)).then_some(patch));
        }
        border.iter().for_each(|&ends| mesh.lock(ends));
    }
    let steps_left = STEPS_PER_POINT * mesh.points.len() + SPARE_STEPS;
    let borders = polygons.iter().map(|polygon| polygon.border.clone()).collect();
    let mut work = Recovery { mesh, patches, tree, borders, steps_left, watch, share: 0.0 };
    for patch in 0..polygons.len() {
        work.share = 0.5 * patch as f64 / polygons.len() as f64;
        let mut next = 0;
        while let Some(&ends) = work.borders[patch].get(next) {
            match work.recover_edge(ends)? {
                Some(point) => work.split_borders(ends, point),
                None => next += 1,
            }
        }
    }
    for patch in 0..polygons.len() {
        work.share = 0.5 + 0.5 * patch as f64 / polygons.len() as f64;
        work.recover_patch(patch as u32)?;
    }
    Ok(())
}

/// Whether some corner is hardly above the face opposite, or is below it.
fn is_flat(corners: [DVec3; 4]) -> bool {
    let areas = faces([0, 1, 2, 3]).map(|face| area_vector(face.map(|k| corners[k as usize])).length_squared());
    6.0 * signed_volume(corners) <= TOLERANCE / 4.0 * areas.into_iter().fold(0.0, f64::max).sqrt()
}

/// The count of a cell's crossings, with a little for its shape to settle ties.
fn cost(mesh: &Complex, cell: Cell, crossings: impl FnOnce() -> usize) -> f64 {
    let corners = mesh.at(cell);
    if is_flat(corners) { f64::INFINITY } else { crossings() as f64 - 1e-3 * quality(corners).ln().min(0.0) }
}

/// The share of the segment at which it meets a face that has neither of its ends. The face's edges count.
fn crossing(mesh: &Complex, ends: [u32; 2], face: [u32; 3]) -> Option<f64> {
    if ends.iter().any(|end| face.contains(end)) {
        return None;
    }
    let [from, to] = mesh.at(ends);
    let [a, b, c] = mesh.at(face).map(|corner| corner - from);
    let weights = DVec3::from([b.cross(c), c.cross(a), a.cross(b)].map(|side| side.dot(to - from)));
    let (total, normal) = (weights.element_sum(), area_vector([a, b, c]));
    let share = a.dot(normal) / total;
    let is_across = total.abs() > 1e-12 * normal.length();
    (is_across && (weights / total).min_element() > -1e-7 && share > 0.0 && share < 1.0).then_some(share)
}

impl Recovery<'_> {
    fn step(&mut self) -> Result<(), Failure> {
        self.steps_left = self.steps_left.checked_sub(1).ok_or(Failure::Degenerate)?;
        if self.steps_left.is_multiple_of(256) { self.watch.at(self.share) } else { Ok(()) }
    }

    /// Makes a point of the surface that touches these patches theirs too.
    fn adopt(&mut self, point: u32, patches: &[u32]) {
        let own = &mut self.mesh.patches[point as usize];
        own.retain(|patch| !patches.contains(patch));
        own.extend_from_slice(patches);
        self.mesh.freedoms[point as usize] = Freedom::Fixed;
    }

    /// The faces that a missing edge passes through, each with the share of the edge at which it does.
    fn faces_across(&self, ends: [u32; 2]) -> Vec<([u32; 3], f64)> {
        let mut found: Vec<([u32; 3], f64)> = Vec::new();
        let mut cells = self.mesh.star(ends[0]).to_vec();
        while let Some(cell) = cells.pop() {
            for face in faces(self.mesh.cell(cell)).map(|face| facet_key::<3>(&face)) {
                if let Some(share) = crossing(self.mesh, ends, face).filter(|_| found.iter().all(|it| it.0 != face)) {
                    found.push((face, share));
                    cells.extend(self.mesh.cells_with(face).filter(|&other| other != cell));
                }
            }
        }
        found
    }

    /// Flips these faces or removes their edges, as far as the first that lowers the cost.
    fn flip_any(&mut self, faces: &[[u32; 3]], cost: &impl super::flips::Cost) -> bool {
        let mut edges: Vec<[u32; 2]> = faces.iter().flat_map(|&[a, b, c]| [[a, b], [a, c], [b, c]]).collect();
        edges.iter_mut().for_each(|ends| ends.sort_unstable());
        edges.sort_unstable();
        edges.dedup();
        faces.iter().any(|&face| self.mesh.flip_face(face, cost))
            || edges.iter().any(|&ends| self.mesh.remove_edge(ends, cost))
    }

    /// Returns the point that it had to put on the edge, if any. The two parts may then be missing still.
    fn recover_edge(&mut self, ends: [u32; 2]) -> Result<Option<u32>, Failure> {
        let crossed = |mesh: &Complex, cell: Cell| {
            cost(mesh, cell, || faces(cell).into_iter().filter_map(|face| crossing(mesh, ends, face)).count())
        };
        while !self.mesh.has(ends) {
            self.step()?;
            let mut across = self.faces_across(ends);
            let [a, b] = self.mesh.at(ends);
            let patches = self.common_patches(ends);
            let is_on_edge = |&point: &u32| {
                let at = self.mesh.points[point as usize];
                blend([a, b, b], nearest_on_triangle([a, b, b], at)).distance(at) <= TOLERANCE
            };
            if let Some(point) = across.iter().flat_map(|it| it.0).find(is_on_edge) {
                self.adopt(point, &patches);
                return Ok(Some(point));
            }
            if self.flip_any(&across.iter().map(|it| it.0).collect::<Vec<_>>(), &crossed) {
                continue;
            }
            across.sort_by(|a, b| (a.1 - 0.5).abs().total_cmp(&(b.1 - 0.5).abs()));
            let point = self.mesh.add_point(a, Freedom::Along((b - a).normalize()), patches);
            let mut fits = |&(face, share): &([u32; 3], f64)| {
                self.mesh.points[point as usize] = a.lerp(b, share);
                self.insert(point, self.mesh.cells_with(face).collect())
            };
            if !across.iter().any(&mut fits) {
                return Err(Failure::Degenerate);
            }
            return Ok(Some(point));
        }
        Ok(None)
    }

    /// Advances a front from the patch's border, over the faces that have all their corners on it.
    fn recover_patch(&mut self, patch: u32) -> Result<(), Failure> {
        let mut front = BTreeSet::from_iter(std::mem::take(&mut self.borders[patch as usize]));
        while let Some([a, b]) = front.pop_first() {
            let c = self.corner_beside(patch, [a, b])?;
            self.mesh.add_wall(Wall { corners: [a, b, c], patch });
            for [from, to] in [[b, c], [c, a]] {
                if !front.remove(&[from, to]) {
                    front.insert([to, from]);
                    self.mesh.lock([from, to]);
                }
            }
        }
        Ok(())
    }

    /// The third corner of the patch's face on the left of an edge, after clearing the way for it.
    fn corner_beside(&mut self, patch: u32, [a, b]: [u32; 2]) -> Result<u32, Failure> {
        let (patches, tree) = (self.patches, self.tree);
        let normal = patches.list[patch as usize].normal;
        let [start, end] = self.mesh.at([a, b]);
        let left = normal.cross(end - start).normalize();
        let is_on = |mesh: &Complex, point: u32| mesh.patches[point as usize].contains(&patch);
        let pierces = |mesh: &Complex, ends: [u32; 2]| {
            let [p, q] = mesh.at(ends);
            normal.dot(p - start) * normal.dot(q - start) < 0.0
                && !ends.iter().any(|&end| is_on(mesh, end))
                && tree.crossings(p, q).iter().any(|it| patches.of_face[it.face as usize] == patch)
        };
        let pierced = |mesh: &Complex, cell| {
            cost(mesh, cell, || edges(cell).into_iter().filter(|&ends| pierces(mesh, ends)).count())
        };
        loop {
            self.step()?;
            let ring = self.mesh.ring([a, b]).ok_or(Failure::Degenerate)?.points;
            let place = |point: u32| {
                let arm = self.mesh.points[point as usize] - start;
                glam::dvec2(left.dot(arm), normal.dot(arm))
            };
            // Of two faces in the patch, the lower leaves the flat cell between them outside.
            let beside = ring.iter().copied().filter(|&point| is_on(self.mesh, point) && place(point).x > 0.0);
            if let Some(corner) = beside.min_by(|&p, &q| place(p).to_angle().total_cmp(&place(q).to_angle())) {
                return Ok(corner);
            }
            let steps = (0..ring.len()).map(|k| [ring[k], ring[(k + 1) % ring.len()]]);
            let [p, q] =
                steps.into_iter().find(|&[p, q]| place(p).y <= 0.0 && place(q).y > 0.0).ok_or(Failure::Degenerate)?;
            let share = place(p).y / (place(p).y - place(q).y);
            if let Some(point) = [p, q].into_iter().find(|&it| !is_on(self.mesh, it) && place(it).y.abs() <= TOLERANCE)
            {
                self.adopt(point, &[patch]);
                continue;
            }
            let ring = self.mesh.ring([p, q]).ok_or(Failure::Degenerate)?;
            let fan: Vec<[u32; 3]> = ring.points.iter().map(|&point| [p, q, point]).collect();
            if self.mesh.remove_edge([p, q], &pierced) || self.flip_any(&fan, &pierced) {
                continue;
            }
            let [from, to] = self.mesh.at([p, q]);
            let point =
                self.mesh.add_point(from.lerp(to, share), Freedom::Across(normal), [patch].into_iter().collect());
            if self.mesh.is_locked([p, q]) {
                self.split_crossing([p, q], point)?;
            } else if !self.insert(point, ring.cells) {
                return Err(Failure::Degenerate);
            }
        }
    }

    /// Splits an edge of the surface at the point where it passes through another part of the surface.
    fn split_crossing(&mut self, ends: [u32; 2], point: u32) -> Result<(), Failure> {
        self.adopt(point, &self.common_patches(ends));
        let (old, walls) = (self.mesh.add_halves(ends, point), self.mesh.walls_on(ends));
        self.mesh.remove(&old);
        for wall in walls.unwrap_or_default() {
            self.mesh.split_wall(wall, ends, point);
            wall.corners.into_iter().for_each(|corner| self.mesh.lock([corner, point]));
        }
        self.split_borders(ends, point);
        let is_sound = self.mesh.star(point).iter().all(|&cell| is_positive(self.mesh.at(self.mesh.cell(cell))));
        is_sound.then_some(()).ok_or(Failure::Degenerate)
    }

    fn split_borders(&mut self, ends: [u32; 2], point: u32) {
        ends.into_iter().for_each(|end| self.mesh.lock([end, point]));
        for &patch in &self.mesh.patches[point as usize] {
            let border = &mut self.borders[patch as usize];
            let whole = border.iter_mut().filter(|side| facet_key::<2>(*side) == facet_key(&ends));
            let rests: Vec<_> = whole.map(|side| [point, std::mem::replace(&mut side[1], point)]).collect();
            border.extend(rests);
        }
    }

    fn common_patches(&self, ends: [u32; 2]) -> SmallVec<[u32; 4]> {
        let [first, second] = ends.map(|end| &self.mesh.patches[end as usize]);
        first.iter().copied().filter(|patch| second.contains(patch)).collect()
    }

    /// Joins a point to the boundary of a cavity. The cavity grows past the faces that the point is too near to.
    fn insert(&mut self, point: u32, seeds: Indices) -> bool {
        let found = [0.1, 1e-3, 0.0].into_iter().find_map(|least| self.cavity(point, seeds.clone(), least));
        found.map(|(old, new)| self.mesh.replace(&old, &new)).is_some()
    }

    /// The old cells and the new, in which the point is above each face by `least` times its reach to that face's
    /// corners. `None` if a point, a wall or a locked edge would go.
    fn cavity(&self, point: u32, mut old: Indices, least: f64) -> Option<(Indices, Vec<Cell>)> {
        let mesh = &*self.mesh;
        let mut new: Vec<Cell> = Vec::new();
        let mut next = 0;
        while let Some(&cell) = old.get(next).filter(|_| next < LARGEST_CAVITY) {
            next += 1;
            for face @ [a, b, c] in faces(mesh.cell(cell)) {
                let corners @ [top, base @ ..] = mesh.at([point, a, b, c]);
                let reach = base.into_iter().map(|corner| corner.distance(top)).fold(f64::INFINITY, f64::min);
                let is_clear = area_vector(base).normalize().dot(base[0] - top) > least * reach && is_positive(corners);
                let beyond = mesh.cells_with(face).find(|&other| other != cell);
                match beyond.filter(|other| old.contains(other) || !is_clear) {
                    Some(_) if mesh.wall(face).is_some() => return None,
                    Some(other) if old.contains(&other) => {
                        new.retain(|cone| facet_key::<3>(&cone[1..]) != facet_key(&face))
                    }
                    Some(other) => old.push(other),
                    None if is_clear => new.push([point, a, b, c]),
                    None => return None,
                }
            }
        }
        let is_kept = |points: &[u32]| new.iter().any(|cone| points.iter().all(|point| cone.contains(point)));
        let is_harmless = |&cell: &u32| {
            let cell = mesh.cell(cell);
            cell.iter().all(|&corner| is_kept(&[corner]))
                && edges(cell).iter().all(|ends| !mesh.is_locked(*ends) || is_kept(ends))
        };
        (next == old.len() && old.iter().all(is_harmless)).then_some((old, new))
    }
}
