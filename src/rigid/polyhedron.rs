//! A surface as contact sees it: its corners, convex edges and faces, each in a tree of boxes.

use crate::mesh::{Bounds, Mesh};
use glam::DVec3;
use parry3d_f64::bounding_volume::Aabb;
use parry3d_f64::partitioning::{Bvh, BvhBuildStrategy};
use std::collections::BTreeMap;

/// Faces that meet at less than this angle, in radians, are one plane to the precision of a file of `f32`.
const FLAT: f64 = 1e-5;

#[derive(Debug)]
pub struct Polyhedron {
    pub points: Vec<DVec3>,
    pub bounds: Bounds,
    pub corners: Features<Corner>,
    pub edges: Features<ConvexEdge>,
    pub faces: Features<Face>,
}

/// A vertex that is neither inside a flat face, nor along a straight edge, nor at the bottom of a hollow.
#[derive(Debug)]
pub struct Corner {
    pub point: DVec3,
    /// The unit vectors along its edges.
    pub edge_directions: Vec<DVec3>,
}

/// A convex edge.
#[derive(Debug)]
pub struct ConvexEdge {
    pub ends: [DVec3; 2],
    /// The unit vectors at right angles to it, into its two faces.
    pub face_tangents: [DVec3; 2],
}

#[derive(Debug)]
pub struct Face {
    pub points: [DVec3; 3],
    pub normal: DVec3,
}

#[derive(Debug)]
pub struct Features<T> {
    pub all: Vec<T>,
    tree: Bvh,
}

impl<T> Features<T> {
    fn new(all: Vec<T>, points: impl Fn(&T) -> &[DVec3]) -> Self {
        let boxes: Vec<Aabb> = all.iter().map(|feature| around(points(feature), 0.0)).collect();
        Self { tree: Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes), all }
    }

    /// Those whose boxes meet `region`.
    pub fn within<'a: 'b, 'b>(&'a self, region: &'b Aabb) -> impl Iterator<Item = &'a T> + use<'a, 'b, T> {
        self.tree.intersect_aabb(region).map(|index| &self.all[index as usize])
    }
}

/// The box that holds all within `margin` of `points`.
pub fn around(points: &[DVec3], margin: f64) -> Aabb {
    let bounds = Bounds::of(points.iter().copied()).grown(margin);
    Aabb::new(bounds.low, bounds.high)
}

impl Polyhedron {
    /// Of a collider's triangles. An open surface gets a second side, which is wound the other way.
    pub fn of(surface: &Mesh, scale: f64, is_closed: bool) -> Self {
        let mut points: Vec<DVec3> = surface.points.iter().map(|&point| point * scale).collect();
        let mut triangles = surface.surface();
        if !is_closed {
            let first = points.len() as u32;
            points.extend_from_within(..);
            triangles.extend(surface.surface().into_iter().map(|[a, b, c]| [a, c, b].map(|corner| first + corner)));
        }
        Self::new(points, triangles)
    }

    pub fn new(points: Vec<DVec3>, triangles: Vec<[u32; 3]>) -> Self {
        let at = |index: u32| points[index as usize];
        let mut faces = Vec::new();
        let mut normal_left_of = BTreeMap::new();
        for &[a, b, c] in &triangles {
            let Some(normal) = (at(b) - at(a)).cross(at(c) - at(a)).try_normalize() else { continue };
            faces.push(Face { points: [a, b, c].map(at), normal });
            normal_left_of.extend([(a, b), (b, c), (c, a)].map(|edge| (edge, normal)));
        }
        let mut edges = Vec::new();
        let mut edge_directions = vec![Vec::new(); points.len()];
        let mut stands_out = vec![false; points.len()];
        for (&(from, to), &left) in &normal_left_of {
            let along = (at(to) - at(from)).normalize();
            // On a rim, or beside a triangle of no area, the edge counts as fully convex.
            let right = normal_left_of.get(&(to, from)).copied().unwrap_or(-left);
            if left.distance(right) < FLAT {
                continue;
            }
            edge_directions[from as usize].push(along);
            let is_convex = left.cross(right).dot(along) >= 0.0;
            stands_out[from as usize] |= is_convex;
            if !normal_left_of.contains_key(&(to, from)) {
                edge_directions[to as usize].push(-along);
            }
            if from < to && is_convex {
                edges.push(ConvexEdge {
                    ends: [at(from), at(to)],
                    face_tangents: [left.cross(along), along.cross(right)],
                });
            }
        }
        let is_corner = |edge_directions: &[DVec3]| {
            edge_directions.iter().any(|spoke| spoke.cross(edge_directions[0]).length() > FLAT)
        };
        let corners = points.iter().zip(edge_directions).zip(stands_out);
        let corners = corners.filter(|((_, edge_directions), stands_out)| *stands_out && is_corner(edge_directions));
        let corners = corners.map(|((&point, edge_directions), _)| Corner { point, edge_directions }).collect();
        Self {
            corners: Features::new(corners, |corner| std::slice::from_ref(&corner.point)),
            edges: Features::new(edges, |convex_edge| &convex_edge.ends),
            faces: Features::new(faces, |face| &face.points),
            bounds: Bounds::of(points.iter().copied()),
            points,
        }
    }
}
