//! The surface that is drawn for a lattice.

use super::grid::HEXAHEDRON;
use crate::frame::{Embedding, Skin};
use crate::mesh::{Mesh, Voxels};
use glam::DVec3;
use std::collections::{HashMap, VecDeque};

/// A box's skin skips rows of points until it has no more triangles than this.
const MAX_TRIANGLES: usize = 150_000;

/// The faces of a full box, through its outer points.
pub fn of_box(mesh: &Mesh, cells: [usize; 3]) -> Skin {
    let triangle_count = |stride: usize| {
        let [x, y, z] = cells.map(|count| count.div_ceil(stride));
        4 * (x * y + y * z + z * x)
    };
    let stride = (1..).find(|&stride| triangle_count(stride) <= MAX_TRIANGLES).unwrap_or(1);
    let rows = cells.map(|count| {
        let kept = count.div_ceil(stride);
        (0..=kept).map(|row| row * count / kept).collect::<Vec<_>>()
    });
    let mut numbers = HashMap::new();
    let mut nodes = Vec::new();
    let mut triangles = Vec::new();
    for (axis, far) in (0..3).flat_map(|axis| [(axis, false), (axis, true)]) {
        let (across, up) = ((axis + 1) % 3, (axis + 2) % 3);
        let mut point = |i: usize, j: usize| {
            let mut at = [if far { cells[axis] } else { 0 }; 3];
            at[across] = i;
            at[up] = j;
            let node = ((at[0] * (cells[1] + 1) + at[1]) * (cells[2] + 1) + at[2]) as u32;
            *numbers.entry(node).or_insert_with(|| {
                nodes.push(node);
                nodes.len() as u32 - 1
            })
        };
        for (i, j) in rows[across].windows(2).flat_map(|i| rows[up].windows(2).map(move |j| (i, j))) {
            let [a, b, c, d] = [point(i[0], j[0]), point(i[1], j[0]), point(i[1], j[1]), point(i[0], j[1])];
            triangles.extend(if far { [[a, b, c], [a, c, d]] } else { [[a, c, b], [a, d, c]] });
        }
    }
    let points = nodes.iter().map(|&node| mesh.points[node as usize]).collect();
    let embeddings = nodes.into_iter().map(Embedding::on_node).collect();
    Skin::new(points, triangles, embeddings, mesh)
}

/// Gives the trilinear weights of any point in the cell around it or, if that was left out, in the nearest that was
/// kept. They extrapolate there, so a rigid motion is followed exactly. `corners` are the nodes of the kept cells.
pub fn embedder(voxels: &Voxels, is_kept: impl Fn(usize) -> bool, corners: Vec<u32>) -> impl Fn(DVec3) -> Embedding {
    let [nx, ny, nz] = voxels.cells;
    let place = move |cell: usize| [cell / (ny * nz), cell / nz % ny, cell % nz];
    let kept: Vec<usize> = (0..voxels.fills.len()).filter(|&cell| is_kept(cell)).collect();
    let mut hosts = vec![u32::MAX; voxels.fills.len()];
    (0..).zip(&kept).for_each(|(number, &cell)| hosts[cell] = number);
    let mut front = VecDeque::from(kept.clone());
    while let Some(cell) = front.pop_front() {
        for ((at, count), stride) in place(cell).into_iter().zip([nx, ny, nz]).zip([ny * nz, nz, 1]) {
            let beside = [(at > 0).then(|| cell - stride), (at + 1 < count).then(|| cell + stride)];
            for next in beside.into_iter().flatten() {
                if hosts[next] == u32::MAX {
                    hosts[next] = hosts[cell];
                    front.push_back(next);
                }
            }
        }
    }
    let low = voxels.bounds.low;
    let spacing = voxels.spacing();
    move |point| {
        let at = (point - low) / spacing;
        let [x, y, z] = [(at.x, nx), (at.y, ny), (at.z, nz)].map(|(at, count)| (at as usize).min(count - 1));
        let host = hosts[(x * ny + y) * nz + z] as usize;
        let within = at - DVec3::from(place(kept[host]).map(|start| start as f64));
        let weight = |corner: [usize; 3]| DVec3::select(corner.map(|step| step == 1).into(), within, 1.0 - within);
        Embedding::among(&corners[8 * host..][..8], &HEXAHEDRON.map(|corner| weight(corner).element_product()))
    }
}
