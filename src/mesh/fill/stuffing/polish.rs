//! Moving the nodes of the worst tetrahedra to where the worst one around them is best.

use crate::mesh::fill::faces::{Neighbours, quality, tetrahedron};
use crate::mesh::{Bvh, Mesh};
use glam::DVec3;
use rayon::prelude::*;

/// The sine of 25 degrees. Tetrahedra that are better are left alone.
const GOOD: f64 = 0.4226;
const SWEEPS: usize = 3;
/// The moves that a node tries, in lengths of its shortest edge.
const STEPS: [f64; 3] = [0.2, 0.1, 0.05];

/// Nodes on the surface slide along it, and those on its box stay in that wall. Other boundary nodes stay.
pub fn polish(solid: &mut Mesh, neighbours: &Neighbours, surface: &Bvh) {
    let around = solid.cells_around();
    let is_outer = neighbours.outer_nodes(solid);
    for _ in 0..SWEEPS {
        let cells = (0..solid.cell_count() as u32).into_par_iter();
        let poor = cells.filter(|&cell| quality(tetrahedron(solid, cell)) < GOOD);
        let mut nodes: Vec<u32> = poor.flat_map_iter(|cell| solid.cell(cell as usize).iter().copied()).collect();
        nodes.sort_unstable_by_key(|&node| (is_outer[node as usize], node));
        nodes.dedup();
        for node in nodes {
            improve(solid, node as usize, &around[node as usize], is_outer[node as usize].then_some(surface));
        }
    }
}

fn improve(solid: &mut Mesh, node: usize, star: &[u32], surface: Option<&Bvh>) {
    let worst = |solid: &Mesh| star.iter().map(|&cell| quality(tetrahedron(solid, cell))).fold(1.0, f64::min);
    let mut best = (worst(solid), solid.points[node]);
    let edges = star.iter().flat_map(|&cell| tetrahedron(solid, cell)).map(|corner| corner.distance(best.1));
    let reach = edges.filter(|&length| length > 0.0).fold(f64::INFINITY, f64::min);
    if best.0 >= GOOD || surface.is_some_and(|surface| surface.nearest(best.1).distance > 1e-6 * reach) {
        return;
    }
    let walls = |surface: &Bvh, at: DVec3| {
        (at - surface.bounds().low).min(surface.bounds().high - at).cmplt(DVec3::splat(1e-6 * reach)).bitmask()
    };
    for direction in
        STEPS.into_iter().flat_map(|step| DVec3::AXES.into_iter().flat_map(move |axis| [axis * step, -axis * step]))
    {
        let free = best.1 + direction * reach;
        let place = surface.map_or(free, |surface| surface.nearest(free).point);
        solid.points[node] = place;
        if surface.is_none_or(|surface| walls(surface, best.1) & !walls(surface, place) == 0)
            && worst(solid) > best.0 + 1e-3
        {
            best = (worst(solid), place);
        }
    }
    solid.points[node] = best.1;
}
