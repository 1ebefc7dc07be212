//! A tree of boxes around a surface that moves between two poses, and the features of two such that may touch.
//!
//! Each box has a bound on the normals in it. Surfaces touch only where their normals are opposed, which rules out nearly
//! all of a body's pairs with itself (Volino and Magnenat-Thalmann 1994).

use super::feature_pair::{FeaturePair, Features};
use super::mesh::CollisionMesh;
use super::pose::Pose;
use glam::{Affine3A, DVec3, Vec3A};
use rayon::prelude::*;

const LEAF_SIZE: usize = 4;

/// Two branches are searched on one thread unless each has more faces than this.
const GRAIN: usize = 512;

/// How far from opposite two unit normals may be, and their surfaces still be pressed together.
const OPPOSED: f32 = 0.2;

/// Normals within this distance of a unit vector lie in a convex cap, which holds all that are between them.
const CONVEX_CAP: f32 = 1.35;

/// Takes places to single precision, about a point near them and in a unit that suits them.
#[derive(Clone, Copy)]
pub struct Chart {
    pub origin: DVec3,
    pub per_metre: f64,
}

impl Chart {
    #[inline]
    fn of(&self, point: DVec3) -> Vec3A {
        ((point - self.origin) * self.per_metre).as_vec3a()
    }
}

/// A box that moves evenly from its first place to its second, and a ball that holds the unit normals.
#[derive(Clone, Copy, Debug)]
pub struct Volume {
    low: [Vec3A; 2],
    high: [Vec3A; 2],
    axis: Vec3A,
    spread: f32,
}

impl Volume {
    #[inline]
    fn union(self, other: Self) -> Self {
        let distance = self.axis.distance(other.axis);
        let spread = ((distance + self.spread + other.spread) / 2.0).max(self.spread).max(other.spread);
        let share = ((spread - self.spread) / distance.max(f32::MIN_POSITIVE)).min(1.0);
        let axis = self.axis + (other.axis - self.axis) * share;
        Self { axis, spread, ..self.grown(other) }
    }

    /// With its own normals, and a box that holds both.
    #[inline]
    fn grown(self, Self { low, high, .. }: Self) -> Self {
        Self {
            low: [self.low[0].min(low[0]), self.low[1].min(low[1])],
            high: [self.high[0].max(high[0]), self.high[1].max(high[1])],
            ..self
        }
    }

    /// The corners of all that it sweeps.
    #[inline]
    fn swept(&self) -> [Vec3A; 2] {
        [self.low[0].min(self.low[1]), self.high[0].max(self.high[1])]
    }

    /// A box that is on one side of another at both ends of the way is so all along it, however far the two move together.
    #[inline]
    fn meets(&self, other: &Self) -> bool {
        let reaches = |a: &Self, b: &Self| a.low[0].cmple(b.high[0]) | a.low[1].cmple(b.high[1]);
        (reaches(self, other) & reaches(other, self)).all()
            && (self.axis + other.axis).length_squared() <= (self.spread + other.spread + OPPOSED).powi(2)
    }

    /// Around its images under both maps, with any normal.
    pub fn mapped(&self, maps: &[Affine3A; 2]) -> Self {
        let [low, high] = self.swept();
        let (center, half) = (low.midpoint(high), (high - low) / 2.0);
        let [(a, p), (b, q)] = maps.map(|map| (map.transform_point3a(center), map.matrix3.abs() * half));
        Self { low: [(a - p).min(b - q); 2], high: [(a + p).max(b + q); 2], axis: Vec3A::ZERO, spread: 1.0 }
    }
}

#[derive(Debug)]
pub struct SweptTree {
    vertices: Vec<Volume>,
    /// In the mesh's `face_order`.
    faces: Vec<Volume>,
    /// The children of node k are 2k + 1 and 2k + 2, each with half of its faces.
    nodes: Vec<Volume>,
}

/// A node and the range of its faces.
#[derive(Clone, Copy, PartialEq)]
struct Branch {
    node: usize,
    start: usize,
    end: usize,
}

impl Branch {
    fn children(self) -> Option<[Self; 2]> {
        let Self { node, start, end } = self;
        let middle = start.midpoint(end);
        (end - start > LEAF_SIZE).then_some([
            Self { node: 2 * node + 1, start, end: middle },
            Self { node: 2 * node + 2, start: middle, end },
        ])
    }
}

impl SweptTree {
    /// Each box is grown by `margin`, in metres.
    pub fn new(mesh: &CollisionMesh, poses: [&Pose; 2], margin: f64, chart: Chart) -> Self {
        let margin = (margin * chart.per_metre) as f32;
        let count = mesh.rest.len() as u32;
        let [from, to] =
            poses.map(|pose| (0..count).map(|vertex| chart.of(pose.point(mesh, vertex))).collect::<Vec<_>>());
        let around = |(from, to): (&Vec3A, &Vec3A)| Volume {
            low: [from - margin, to - margin],
            high: [from + margin, to + margin],
            axis: Vec3A::ZERO,
            spread: 0.0,
        };
        let mut vertices: Vec<Volume> = from.iter().zip(&to).map(around).collect();
        let ordered = || mesh.face_order().iter().map(|&face| mesh.faces[face as usize].map(|vertex| vertex as usize));
        let normal = |points: &[Vec3A], [a, b, c]: [usize; 3]| {
            (points[b] - points[a])
                .cross(if mesh.planar { Vec3A::Z } else { points[c] - points[a] })
                .normalize_or_zero()
        };
        let normals: Vec<[Vec3A; 2]> = ordered().map(|face| [normal(&from, face), normal(&to, face)]).collect();
        let corners = if mesh.planar { 2 } else { 3 };
        for (face, [first, last]) in ordered().zip(&normals) {
            face[..corners].iter().for_each(|&vertex| vertices[vertex].axis += first + last);
        }
        vertices.iter_mut().for_each(|vertex| vertex.axis = vertex.axis.normalize_or(Vec3A::X));
        for (face, [first, last]) in ordered().zip(&normals) {
            for vertex in face {
                let Volume { axis, spread, .. } = &mut vertices[vertex];
                *spread = spread.max(axis.distance_squared(*first).max(axis.distance_squared(*last)));
            }
        }
        for vertex in &mut vertices {
            vertex.spread = Some(vertex.spread.sqrt()).filter(|&spread| spread < CONVEX_CAP).unwrap_or(2.0);
        }
        let faces: Vec<Volume> = ordered().map(|[a, b, c]| vertices[a].union(vertices[b]).union(vertices[c])).collect();
        let nodes = vec![faces[0]; 2 * faces.len().div_ceil(LEAF_SIZE).next_power_of_two() - 1];
        let mut tree = Self { vertices, faces, nodes };
        tree.enclose(tree.root());
        tree
    }

    fn root(&self) -> Branch {
        Branch { node: 0, start: 0, end: self.faces.len() }
    }

    fn enclose(&mut self, branch: Branch) -> Volume {
        self.nodes[branch.node] = match branch.children() {
            Some([left, right]) => self.enclose(left).union(self.enclose(right)),
            None => self.faces[branch.start + 1..branch.end]
                .iter()
                .fold(self.faces[branch.start], |all, &face| all.union(face)),
        };
        self.nodes[branch.node]
    }

    /// The corners of its box.
    pub fn corners(&self) -> [DVec3; 2] {
        self.nodes[0].swept().map(|corner| corner.as_dvec3())
    }

    /// Whether each vertex of this pose is in its last box, with `margin` to spare.
    pub fn covers(&self, mesh: &CollisionMesh, pose: &Pose, margin: f64, chart: Chart) -> bool {
        let margin = (margin * chart.per_metre) as f32;
        (0..).zip(&self.vertices).all(|(vertex, volume)| {
            let point = chart.of(pose.point(mesh, vertex));
            ((point - margin).cmpge(volume.low[1]) & (point + margin).cmple(volume.high[1])).all()
        })
    }
}

/// A search for the features of two surfaces that may touch. They may be one.
pub struct Overlap<'a, M> {
    pub surfaces: [u32; 2],
    pub meshes: [&'a CollisionMesh; 2],
    pub trees: [&'a SweptTree; 2],
    /// Takes a volume of the first tree to the coordinates of the second.
    pub map: M,
}

impl<M: Fn(&Volume) -> Volume + Sync> Overlap<'_, M> {
    pub fn search(&self) -> Vec<FeaturePair> {
        self.under(self.trees.map(SweptTree::root))
    }

    fn is_self(&self) -> bool {
        self.surfaces[0] == self.surfaces[1]
    }

    fn under(&self, branches: [Branch; 2]) -> Vec<FeaturePair> {
        let mut pairs = Vec::new();
        self.descend(branches, &mut pairs);
        pairs
    }

    fn descend(&self, [a, b]: [Branch; 2], pairs: &mut Vec<FeaturePair>) {
        let [first, second] = self.trees;
        let (own, other) = ((self.map)(&first.nodes[a.node]), &second.nodes[b.node]);
        if !own.meets(other) {
            return;
        }
        let is_same = self.is_self() && a == b;
        let mut visit = |parts: &[[Branch; 2]]| {
            if (a.end - a.start).min(b.end - b.start) > GRAIN {
                pairs.par_extend(parts.par_iter().flat_map_iter(|&part| self.under(part)));
            } else {
                parts.iter().for_each(|&part| self.descend(part, pairs));
            }
        };
        let width = |volume: &Volume| (volume.high[1] - volume.low[1]).element_sum();
        match (a.children(), b.children()) {
            (Some([left, right]), _) if is_same => visit(&[[left, left], [left, right], [right, right]]),
            (Some(halves), others) if others.is_none() || width(&own) > width(other) => {
                visit(&halves.map(|half| [half, b]))
            }
            (_, Some(halves)) => visit(&halves.map(|half| [a, half])),
            _ => {
                for place in a.start..a.end {
                    let own = (self.map)(&first.faces[place]);
                    for other in if is_same { place + 1 } else { b.start }..b.end {
                        if own.meets(&second.faces[other]) {
                            self.list([place, other], pairs);
                        }
                    }
                }
            }
        }
    }

    /// The features that these two faces own.
    fn list(&self, places: [usize; 2], pairs: &mut Vec<FeaturePair>) {
        let (Self { surfaces, meshes, trees, .. }, is_self) = (self, self.is_self());
        let mut found = |kind, side: usize, features| {
            pairs.push(FeaturePair { kind, surfaces: [surfaces[side], surfaces[1 - side]], features });
        };
        let faces = [0, 1].map(|side| meshes[side].face_order()[places[side]]);
        let corners = [0, 1].map(|side| meshes[side].faces[faces[side] as usize]);
        let adjacency = meshes.map(CollisionMesh::adjacency);
        let placed = |side: usize, volume: Volume| if side == 0 { (self.map)(&volume) } else { volume };
        // A 2D body has no faces for a collider's vertices, and the edges of two are their faces.
        for (side, other) in
            [(0, 1), (1, 0)].into_iter().filter(|&(side, other)| meshes[side].planar || !meshes[other].planar)
        {
            let face = placed(other, trees[other].faces[places[other]]);
            for &vertex in &corners[side][..if meshes[side].planar { 2 } else { 3 }] {
                if adjacency[side].owns(faces[side], vertex)
                    && !(is_self && corners[other].contains(&vertex))
                    && placed(side, trees[side].vertices[vertex as usize]).meets(&face)
                {
                    found(Features::VertexAndFace, side, [vertex, faces[other]]);
                }
            }
        }
        if meshes[1].planar {
            return;
        }
        // The normals of an edge are among those of either end.
        let volume = |side: usize, ends: [u32; 2]| {
            let [a, b] = ends.map(|end| trees[side].vertices[end as usize]);
            placed(side, if a.spread < b.spread { a.grown(b) } else { b.grown(a) })
        };
        for edge in adjacency[0].edges_of(faces[0]) {
            let ends = adjacency[0].edges[edge as usize].ends;
            let own = volume(0, ends);
            for other in adjacency[1].edges_of(faces[1]) {
                let others = adjacency[1].edges[other as usize].ends;
                if !(is_self && ends.iter().any(|end| others.contains(end))) && own.meets(&volume(1, others)) {
                    let features = if is_self && other < edge { [other, edge] } else { [edge, other] };
                    found(Features::Edges, 0, features);
                }
            }
        }
    }
}
