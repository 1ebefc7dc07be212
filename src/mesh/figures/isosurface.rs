//! The surface on which a distance function is zero, as a closed manifold of even triangles.

use crate::mesh::lattice::Lattice;
use crate::mesh::{Bounds, CellKind, Mesh};
use foldhash::fast::FixedState;
use glam::DVec3;
use rayon::prelude::*;
use std::collections::HashMap;

/// How often the points are evened out and put back on the surface.
const RELAXATIONS: usize = 4;

/// Marches the tetrahedra of a lattice. `distance` is negative inside, and `bounds` must hold all of that.
pub fn isosurface(distance: impl Fn(DVec3) -> f64 + Sync, bounds: Bounds, spacing: f64) -> Mesh {
    let lattice = Lattice::over(bounds.grown(spacing / 4.0), DVec3::splat(spacing));
    let values: Vec<f64> =
        (0..lattice.node_count()).into_par_iter().map(|node| distance(lattice.position(node))).collect();
    let is_in = |node: u32| values[node as usize] < 0.0 && lattice.is_inner(node);
    let mut mesh = Mesh::new(Vec::new(), CellKind::Triangle, Vec::new());
    let mut numbers = HashMap::with_hasher(FixedState::default());
    let inside = (0..lattice.node_count()).filter(|&node| is_in(node));
    for mut nodes in inside.flat_map(|node| lattice.tetrahedra_of(node, is_in)) {
        nodes.sort_unstable_by_key(|&node| !is_in(node));
        let [a, b, c, d] = nodes;
        let edges: &[[u32; 2]] = match nodes.iter().filter(|&&node| is_in(node)).count() {
            1 => &[[a, b], [a, c], [a, d]],
            2 => &[[a, c], [a, d], [b, d], [a, c], [b, d], [b, c]],
            3 => &[[a, d], [b, d], [c, d]],
            _ => continue,
        };
        for triangle in edges.as_chunks::<3>().0 {
            let mut corners = triangle.map(|edge| {
                *numbers.entry(edge).or_insert_with(|| {
                    let [inner, outer] = edge.map(|node| values[node as usize]);
                    let share = (inner / (inner - outer)).clamp(0.1, 0.9);
                    mesh.points.push(lattice.position(edge[0]).lerp(lattice.position(edge[1]), share));
                    mesh.points.len() as u32 - 1
                })
            });
            let [p, q, r] = corners.map(|corner| mesh.points[corner as usize]);
            if (q - p).cross(r - p).dot(p - lattice.position(triangle[0][0])) < 0.0 {
                corners.swap(1, 2);
            }
            mesh.corners.extend(corners);
        }
    }
    relax(&mut mesh, &distance, spacing);
    mesh
}

fn relax(mesh: &mut Mesh, distance: &(impl Fn(DVec3) -> f64 + Sync), spacing: f64) {
    // One step of Newton's method along the gradient, and no further than half a cell.
    let project = |point: DVec3| {
        let value = distance(point);
        let nudge = 1e-4 * spacing;
        let gradient = DVec3::from(DVec3::AXES.map(|axis| (distance(point + axis * nudge) - value) / nudge));
        point - (gradient * value / gradient.length_squared().max(0.01)).clamp_length_max(spacing / 2.0)
    };
    for _ in 0..RELAXATIONS {
        let mut sums = vec![(DVec3::ZERO, 0.0); mesh.points.len()];
        for cell in mesh.cells() {
            let center = cell.iter().map(|&point| mesh.points[point as usize]).sum::<DVec3>() / 3.0;
            for &point in cell {
                sums[point as usize] = (sums[point as usize].0 + center, sums[point as usize].1 + 1.0);
            }
        }
        mesh.points = sums.into_par_iter().map(|(sum, count)| project(sum / count)).collect();
    }
}
