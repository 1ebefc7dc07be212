//! Generated shapes, centred on the origin.

use super::{CellKind, Mesh};
use glam::{DQuat, DVec2, DVec3, UVec3};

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

/// A round rope with a loose overhand knot in it. Its flat ends face along x, `length` apart.
pub fn knotted_rope(length: f64) -> Mesh {
    const SEGMENTS: u32 = 56;
    const RADIUS: f64 = 0.42;
    const END: DVec3 = DVec3::new(-5.0, -2.7, 0.0);
    // Half of its axis: a trefoil as far as one of its loops, and then a Bézier curve that turns out to the end.
    let trefoil =
        |t: f64| DVec3::new(t.sin() + 2.0 * (2.0 * t).sin(), t.cos() - 2.0 * (2.0 * t).cos(), -(3.0 * t).sin());
    let cut = std::f64::consts::PI - 0.6;
    let controls = [trefoil(cut), trefoil(cut) + 30.0 * (trefoil(cut + 0.01) - trefoil(cut)), END.with_x(-2.5), END];
    let tail = |t: f64| {
        let [a, b, c] = [0, 1, 2].map(|k| controls[k].lerp(controls[k + 1], t));
        a.lerp(b, t).lerp(b.lerp(c, t), t)
    };
    let shares = || (0..=500).map(|k| f64::from(k) / 500.0);
    let half: Vec<DVec3> = shares().map(|t| trefoil(cut * t)).chain(shares().skip(1).map(tail)).collect();
    let axis: Vec<DVec3> =
        half.iter().rev().copied().chain(half[1..].iter().map(|p| p.with_x(-p.x).with_z(-p.z))).collect();

    // Each place has the distance along the axis, and a frame that is carried there with no twist.
    let mut places = vec![(0.0, axis[0], DQuat::IDENTITY)];
    for (index, &point) in axis.iter().enumerate().skip(1) {
        let (along, last, frame) = places[index - 1];
        let tangent = axis.get(index + 1).map_or(DVec3::X, |next| (next - last).normalize());
        places.push((along + point.distance(last), point, DQuat::from_rotation_arc(frame * DVec3::X, tangent) * frame));
    }
    let whole = places[places.len() - 1].0;
    let place = |unit: DVec3| {
        let (_, center, frame) = places[places.partition_point(|it| it.0 < whole * (unit.x + 1.0) / 2.0)];
        (center + RADIUS * (frame * unit.with_x(0.0).normalize_or_zero())) * length / (2.0 * END.x.abs())
    };
    cut_cells([SEGMENTS, 2, 2], |cell| [cell.x % 2 == 1, cell.y == 0, cell.z == 0], place)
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
