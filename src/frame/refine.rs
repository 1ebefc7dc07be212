//! Cuts a file's surface as finely as the cells that carry it, so that it shows what they hold between its vertices.

use super::skin::{Embedding, Skin, Subtriangle};
use crate::mesh::{Mesh, Midpoints, barycentric};
use foldhash::fast::FixedState;
use glam::{DVec2, DVec3, DVec4};
use std::collections::HashMap;
use std::sync::Arc;

/// Longer edges are left where cutting them would add more triangles than this.
const MAX_ADDED: usize = 150_000;

/// Triangles whose long edges have been halved. Whether an edge is halved depends on its length alone, so the
/// triangles on its two sides agree.
struct Bisection {
    longest: f64,
    points: Vec<DVec3>,
    /// For each added point, the ends of the edge that it halves.
    ends: Vec<[u32; 2]>,
    middles: HashMap<[u32; 2], u32, FixedState>,
    triangles: Vec<[u32; 3]>,
    pieces: Vec<Subtriangle>,
}

impl Bisection {
    /// None if it would add too many triangles.
    fn of(skin: &Skin, longest: f64) -> Option<Self> {
        let (ends, middles, triangles, pieces) = Default::default();
        let mut cut = Self { longest, points: skin.points.clone(), ends, middles, triangles, pieces };
        let mut waiting = Vec::new();
        for (face, &triangle) in (0..).zip(&skin.triangles) {
            waiting.push((triangle, [DVec2::X, DVec2::Y, DVec2::ZERO]));
            while let Some((triangle, places)) = waiting.pop() {
                waiting.extend(cut.halve(face, triangle, places).into_iter().flatten());
                if cut.triangles.len() > skin.triangles.len() + MAX_ADDED {
                    return None;
                }
            }
        }
        Some(cut)
    }

    /// The halves on either side of the middle of the longest edge, or none after keeping the triangle as it is.
    fn halve(&mut self, face: u32, triangle: [u32; 3], places: [DVec2; 3]) -> Option<[([u32; 3], [DVec2; 3]); 2]> {
        let corners = triangle.map(|point| self.points[point as usize]);
        let lengths = DVec3::from([0, 1, 2].map(|k| corners[k].distance(corners[(k + 1) % 3])));
        if lengths.max_element() <= self.longest {
            self.triangles.push(triangle);
            self.pieces.push(Subtriangle::new(face, places));
            return None;
        }
        let (from, to) = (lengths.max_position(), (lengths.max_position() + 1) % 3);
        let ends = [triangle[from].min(triangle[to]), triangle[from].max(triangle[to])];
        let middle = *self.middles.entry(ends).or_insert_with(|| {
            self.points.push(corners[from].midpoint(corners[to]));
            self.ends.push(ends);
            self.points.len() as u32 - 1
        });
        Some([from, to].map(|replaced| {
            let mut half = (triangle, places);
            half.0[replaced] = middle;
            half.1[replaced] = places[from].midpoint(places[to]);
            half
        }))
    }
}

impl Skin {
    /// With no edge over `longest`. `embed` gets each added point, and a node at either end of the edge that it halves.
    pub fn refined(self, longest: f64, embed: impl Fn(DVec3, [u32; 2]) -> Embedding) -> Self {
        let cut = (0..).find_map(|tries| Bisection::of(&self, longest * 1.3f64.powi(tries)));
        let Some(Bisection { points, ends, triangles, pieces, .. }) = cut.filter(|cut| !cut.ends.is_empty()) else {
            return self;
        };
        let mut embeddings = self.embeddings.clone();
        for (&point, ends) in points[self.points.len()..].iter().zip(ends) {
            embeddings.push(embed(point, ends.map(|end| embeddings[end as usize].nearest())));
        }
        let bounds = self.bounds;
        let planar = self.planar;
        Self { points, triangles, embeddings, bounds, planar, pieces, original: Some(self.into()), regions: Vec::new() }
    }

    /// Refined for the tetrahedra in whose corners its points are embedded. They are quadratic if they have
    /// `midpoints`.
    pub fn carried_by(self, solid: &Mesh, midpoints: Option<&Midpoints>) -> Self {
        let edge = |cell: &[u32]| solid.points[cell[0] as usize].distance(solid.points[cell[1] as usize]);
        let mean_edge = solid.cells().map(edge).sum::<f64>() / solid.cell_count() as f64;
        let around = solid.cells_around();
        let skin = self.refined(mean_edge / 2.0, |point, starts| locate(solid, &around, point, starts));
        match midpoints {
            Some(midpoints) => skin.quadratic(solid, midpoints),
            None => skin,
        }
    }

    fn quadratic(mut self, solid: &Mesh, midpoints: &Midpoints) -> Self {
        for (embedding, &point) in self.embeddings.iter_mut().zip(&self.points) {
            let cell = &embedding.nodes[..4];
            let straight: [f64; 4] = std::array::from_fn(|corner| embedding.weights[corner].into());
            let mut weights = Midpoints::weights(&straight);
            if let Some(curve) = midpoints.curve(cell) {
                let place = curve.place_of(point, solid, cell, straight);
                weights = Midpoints::weights(&place);
                // The curved cell may not reach a point outside it. The corners carry the rest of the way, so that the
                // point still follows a rigid motion exactly.
                let rest = barycentric(solid.corners_of(cell), point - curve.offset(&place)) - DVec4::from(place);
                weights.iter_mut().zip(rest.to_array()).for_each(|(weight, more)| *weight += more);
            }
            *embedding = Embedding::among(&midpoints.nodes(cell), &weights);
        }
        self.original = self.original.map(|original| Arc::unwrap_or_clone(original).quadratic(solid, midpoints).into());
        self
    }
}

/// The tetrahedron that holds `point`, or that reaches it with the least extrapolation. Walking there along the mesh
/// from `starts` keeps a point on its own side of a narrow gap.
fn locate(solid: &Mesh, around: &[Vec<u32>], point: DVec3, starts: [u32; 2]) -> Embedding {
    let gap = |node: &u32| solid.points[*node as usize].distance_squared(point);
    let cells_at = |node: u32| around[node as usize].iter().map(|&cell| solid.cell(cell as usize));
    let walk = |mut node: u32| loop {
        match cells_at(node).flatten().copied().min_by(|a, b| gap(a).total_cmp(&gap(b))) {
            Some(next) if gap(&next) < gap(&node) => node = next,
            _ => return node,
        }
    };
    // The sizes of the weights sum to 1 inside a tetrahedron, and to more outside it.
    let reach = |weights: DVec4| weights.abs().element_sum();
    let best_at = |nodes: &[u32]| {
        let weights = |cell: &[u32]| barycentric(std::array::from_fn(|k| solid.points[cell[k] as usize]), point);
        let places = nodes.iter().flat_map(|&node| cells_at(node)).map(|cell| (cell, weights(cell)));
        places.min_by(|a, b| reach(a.1).total_cmp(&reach(b.1)))
    };
    let [first, second] = starts.map(walk);
    let nearest = if gap(&first) <= gap(&second) { first } else { second };
    let found =
        best_at(&[nearest]).and_then(|best| if reach(best.1) < 1.0 + 1e-9 { Some(best) } else { best_at(best.0) });
    found.map_or(Embedding::on_node(nearest), |(cell, weights)| Embedding::among(cell, &weights.to_array()))
}
