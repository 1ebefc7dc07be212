//! A sphere's surface of nearly equilateral triangles.

use super::{CellKind, Mesh};
use glam::DVec3;
use std::collections::HashMap;

/// A geodesic sphere about the origin: an icosahedron with each face cut into k^2, for the 20 k^2 nearest to `faces`.
/// It has a vertex at each end of the y axis.
pub fn sphere_surface(radius: f64, faces: usize) -> Mesh {
    let cuts = (faces as f64 / 20.0).sqrt().round().max(1.0) as u32;
    let mut points = Vec::new();
    let mut numbers = HashMap::new();
    let mut corners = Vec::new();
    for face in icosahedron_faces() {
        // Whole-number weights on the 12 vertices name a point alike from every face that has it.
        let mut point = |i: u32, j: u32| {
            let mut weights = [0; 12];
            for (&vertex, weight) in face.iter().zip([cuts - i - j, i, j]) {
                weights[vertex] = weight;
            }
            *numbers.entry(weights).or_insert_with(|| {
                let pull = |vertex: usize| (f64::from(weights[vertex]) / f64::from(cuts) * 2f64.atan()).sin();
                let sum: DVec3 = face.iter().map(|&vertex| icosahedron_vertex(vertex) * pull(vertex)).sum();
                points.push(sum.normalize() * radius);
                points.len() as u32 - 1
            })
        };
        for (i, j) in (0..cuts).flat_map(|i| (0..cuts - i).map(move |j| (i, j))) {
            corners.extend([point(i, j), point(i + 1, j), point(i, j + 1)]);
            if i + j + 1 < cuts {
                corners.extend([point(i + 1, j), point(i + 1, j + 1), point(i, j + 1)]);
            }
        }
    }
    Mesh::new(points, CellKind::Triangle, corners)
}

/// Ten vertices zigzag around the y axis, the even ones above the equator. Then come the top and the bottom.
fn icosahedron_vertex(index: usize) -> DVec3 {
    let up = if index.is_multiple_of(2) { 1.0 } else { -1.0 };
    let (sin, cos) = (index as f64 * std::f64::consts::TAU / 10.0).sin_cos();
    if index < 10 { DVec3::new(sin, up / 2.0, cos).normalize() } else { DVec3::Y * up }
}

fn icosahedron_faces() -> impl Iterator<Item = [usize; 3]> {
    (0..10).step_by(2).flat_map(|first| {
        let [a, b, c, d] = [0, 1, 2, 3].map(|step| (first + step) % 10);
        [[10, a, c], [a, b, c], [c, b, d], [11, d, b]]
    })
}
