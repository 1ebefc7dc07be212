//! Refining triangles and tetrahedra locally, by splitting edges. The mesh conforms after every split.

use super::curved::edges;
use super::facets::facet_key;
use super::{Mesh, group_entry};
use glam::DVec3;
use smallvec::SmallVec;
use std::collections::HashSet;

/// A mesh whose edges are being split. Its points keep their numbers, and so does one child of each cell.
pub struct Splitter {
    mesh: Mesh,
    around: Vec<Vec<u32>>,
    /// For each cell, the one of the first mesh that it is a part of.
    origins: Vec<u32>,
    /// For each group of elements, its cells in the first mesh.
    members: Vec<(String, Vec<bool>)>,
    /// For each group of points, whether they are all on the boundary.
    is_outer: Vec<bool>,
}

impl Mesh {
    /// Halves edges, the longest first, until none is longer than the `size` at its middle allows.
    pub fn refine(&mut self, size: impl Fn(DVec3) -> f64) {
        let mut splitter = Splitter::new(self);
        splitter.refine(size);
        *self = splitter.finish();
    }
}

impl Splitter {
    pub fn new(mesh: &Mesh) -> Self {
        let around = mesh.cells_around();
        let members =
            mesh.element_groups.iter().map(|(name, elements)| (name.clone(), mesh.parts_of(elements, &around)));
        let boundary = if mesh.groups.is_empty() { Vec::new() } else { mesh.boundary() };
        let outer: HashSet<u32> = boundary.iter().flat_map(|facet| facet.corners()).copied().collect();
        let is_outer = |points: &Vec<u32>| points.iter().all(|point| outer.contains(point));
        let mut own = Self {
            members: members.filter(|(_, cells)| cells.contains(&true)).collect(),
            is_outer: mesh.groups.values().map(is_outer).collect(),
            origins: (0..mesh.cell_count() as u32).collect(),
            mesh: mesh.clone(),
            around,
        };
        for (is_outer, name) in own.is_outer.iter_mut().zip(mesh.groups.keys()) {
            *is_outer &= own.members.iter().all(|member| member.0 != *name);
        }
        own
    }

    pub fn mesh(&self) -> &Mesh {
        &self.mesh
    }

    pub fn finish(mut self) -> Mesh {
        for (name, members) in self.members {
            let cells = self.mesh.cells().zip(&self.origins).filter(|(_, origin)| members[**origin as usize]);
            let elements = cells.flat_map(|(cell, _)| group_entry(cell)).collect();
            self.mesh.element_groups.insert(name, elements);
        }
        self.mesh
    }

    /// See [`Mesh::refine`].
    pub fn refine(&mut self, size: impl Fn(DVec3) -> f64) {
        loop {
            let is_long = |ends: &[u32; 2]| {
                let [a, b] = ends.map(|end| self.mesh.points[end as usize]);
                a.distance(b) > std::f64::consts::SQRT_2 * size(a.midpoint(b))
            };
            let long: Vec<_> = self.mesh.cells().flat_map(edges).filter(is_long).collect();
            if !self.halve(long) {
                break;
            }
        }
    }

    /// The longest go first, which keeps angles from growing. Returns whether any was split.
    pub fn halve(&mut self, mut edges: Vec<[u32; 2]>) -> bool {
        let before = self.mesh.points.len();
        self.sort_longest_first(&mut edges);
        edges.into_iter().for_each(|ends| self.split(ends, 0.5));
        self.mesh.points.len() > before
    }

    /// It leaves each edge once.
    pub(super) fn sort_longest_first(&self, edges: &mut Vec<[u32; 2]>) {
        edges.sort_by_cached_key(|&ends| std::cmp::Reverse(self.length_rank(ends)));
        edges.dedup();
    }

    /// Orders edges by length. In `f32`, those that differ by rounding are equally long.
    fn length_rank(&self, ends @ [a, b]: [u32; 2]) -> (u32, [u32; 2]) {
        ((self.mesh.points[a as usize].distance(self.mesh.points[b as usize]) as f32).to_bits(), ends)
    }

    pub(super) fn origins(&self) -> &[u32] {
        &self.origins
    }

    pub(super) fn star(&self, point: u32) -> &[u32] {
        &self.around[point as usize]
    }

    pub(super) fn move_point(&mut self, point: u32, to: DVec3) {
        self.mesh.points[point as usize] = to;
    }

    /// The place at this `share` of the way along an edge, curved or not.
    pub(super) fn place_on(&self, ends @ [a, b]: [u32; 2], share: f64) -> DVec3 {
        let chord = self.mesh.points[a as usize].lerp(self.mesh.points[b as usize], share);
        chord + 4.0 * share * (1.0 - share) * self.mesh.bulge(ends)
    }

    /// The cells on an edge.
    fn ring(&self, [a, b]: [u32; 2]) -> SmallVec<[u32; 12]> {
        self.around[a as usize].iter().copied().filter(|&cell| self.mesh.cell(cell as usize).contains(&b)).collect()
    }

    /// Splits an edge and each cell on it, at this `share` of the way. The children keep their parent's curved shape,
    /// so a curved edge stays whole if its new point would leave a child's corners inside out.
    pub fn split(&mut self, ends @ [a, b]: [u32; 2], share: f64) {
        let (ring, place) = (self.ring(ends), self.place_on(ends, share));
        let mesh = &mut self.mesh;
        let mut others: SmallVec<[u32; 24]> = ring.iter().flat_map(|&cell| mesh.cell(cell as usize)).copied().collect();
        others.retain(|point| !ends.contains(point));
        others.sort_unstable();
        others.dedup();
        let is_outer = if mesh.kind.corners() == 3 { ring.len() == 1 } else { others.len() > ring.len() };
        let point = mesh.points.len() as u32;
        let rest = 1.0 - share;
        let bulge = mesh.bulge(ends);
        mesh.points.push(place);
        let child = |cell: &[u32], end: u32| -> SmallVec<[u32; 4]> {
            cell.iter().map(|&corner| if corner == end { point } else { corner }).collect()
        };
        let is_sound = |&cell: &u32| {
            let cell = mesh.cell(cell as usize);
            [(a, rest), (b, share)]
                .iter()
                .all(|&(end, part)| mesh.measure(&child(cell, end)) > 0.02 * part * mesh.measure(cell))
        };
        if bulge != DVec3::ZERO && !ring.iter().all(is_sound) {
            mesh.points.pop();
            return;
        }
        mesh.curved_edges.remove(&facet_key(&ends));
        mesh.listing.iter_mut().for_each(|listing| listing.splits.push([point, a, b]));
        let across =
            others.iter().map(|&c| (c, rest * mesh.bulge([a, c]) + share * mesh.bulge([b, c]) - share * rest * bulge));
        let bulges: SmallVec<[_; 12]> = across.chain([(a, share * share * bulge), (b, rest * rest * bulge)]).collect();
        mesh.curved_edges.extend(
            bulges.into_iter().filter(|entry| entry.1 != DVec3::ZERO).map(|(end, bulge)| ([end, point], bulge)),
        );
        self.around.push(Vec::new());
        for cell in ring {
            let [first, second] = [b, a].map(|end| child(mesh.cell(cell as usize), end));
            let added = mesh.cell_count() as u32;
            mesh.corners[cell as usize * first.len()..][..first.len()].copy_from_slice(&first);
            mesh.corners.extend(&second);
            self.origins.push(self.origins[cell as usize]);
            self.around[b as usize].retain(|&other| other != cell);
            self.around[point as usize].push(cell);
            second.iter().for_each(|&corner| self.around[corner as usize].push(added));
        }
        for (points, &is_all_outer) in mesh.groups.values_mut().zip(&self.is_outer) {
            if (is_outer || !is_all_outer) && ends.iter().all(|end| points.binary_search(end).is_ok()) {
                points.push(point);
            }
        }
    }
}
