//! Generated shapes, centred on the origin.

use super::{CellKind, Mesh};
use glam::{DVec2, DVec3, UVec3};

/// A box of six tetrahedra to a cell. Points run with x slowest and z fastest.
pub fn cuboid(size: DVec3, cells: [u32; 3]) -> Mesh {
    // Each cell mirrors its neighbours: one cut for all would make the box bend sideways under a straight load.
    cut_cells(cells, |cell| cell.to_array().map(|k| k % 2 == 1), |unit| unit * size / 2.0)
}

/// A ball: a cube of `2 * rings` cells across, with each shell of points pushed out to a sphere.
pub fn ball(radius: f64, rings: u32) -> Mesh {
    // Mirroring the cut in each octant leaves no tetrahedron with all four corners on the surface.
    cut_cells(
        [2 * rings; 3],
        |cell| cell.to_array().map(|k| k < rings),
        |unit| {
            let shell = unit.abs().max_element();
            let even_angles = unit.map(|x| (x / shell * std::f64::consts::FRAC_PI_4).tan());
            even_angles.normalize_or_zero() * shell * radius
        },
    )
}

/// A rectangle in the plane z = 0, of two triangles to a cell. Points run with x fastest.
pub fn grid(size: DVec2, [columns, rows]: [u32; 2]) -> Mesh {
    let point = |i: u32, j: u32| (DVec2::new(i as f64 / columns as f64, j as f64 / rows as f64) - 0.5) * size;
    let points = (0..=rows).flat_map(|j| (0..=columns).map(move |i| point(i, j).extend(0.0))).collect();
    let firsts = (0..rows).flat_map(|j| (0..columns).map(move |i| j * (columns + 1) + i));
    let corners = firsts.flat_map(|a| [a, a + 1, a + columns + 2, a, a + columns + 2, a + columns + 1]).collect();
    Mesh::new(points, CellKind::Triangle, corners)
}

/// Kuhn's cut of each cell of [-1, 1]^3: one tetrahedron for each walk along the axes to the opposite corner.
fn cut_cells(cells: [u32; 3], mirror: impl Fn(UVec3) -> [bool; 3], place: impl Fn(DVec3) -> DVec3) -> Mesh {
    const WALKS: [[usize; 3]; 6] = [[0, 1, 2], [1, 2, 0], [2, 0, 1], [0, 2, 1], [2, 1, 0], [1, 0, 2]];
    let cells = UVec3::from(cells);
    let every = |count: UVec3| {
        (0..count.x).flat_map(move |i| (0..count.y).flat_map(move |j| (0..count.z).map(move |k| UVec3::new(i, j, k))))
    };
    let index = |at: UVec3| (at.x * (cells.y + 1) + at.y) * (cells.z + 1) + at.z;
    let points = every(cells + 1).map(|at| place(2.0 * at.as_dvec3() / cells.as_dvec3() - 1.0)).collect();
    let mut corners = Vec::with_capacity(24 * cells.element_product() as usize);
    for cell in every(cells) {
        let start = UVec3::from(mirror(cell).map(u32::from));
        for (number, walk) in WALKS.iter().enumerate() {
            let mut offset = start;
            let mut tetrahedron = [index(cell + offset); 4];
            for (corner, &axis) in tetrahedron[1..].iter_mut().zip(walk) {
                offset[axis] ^= 1;
                *corner = index(cell + offset);
            }
            if (number >= 3) != (start.element_sum() % 2 == 1) {
                tetrahedron.swap(2, 3);
            }
            corners.extend(tetrahedron);
        }
    }
    Mesh::new(points, CellKind::Tetrahedron, corners)
}
