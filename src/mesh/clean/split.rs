//! Polygons into triangles, and polyhedra into tetrahedra that match across their shared faces.

use crate::mesh::facets::HEXAHEDRON_FACES;
use crate::mesh::signed_volume;
use glam::DVec3;

/// The faces of a pyramid, a prism or a hexahedron, all wound one way.
fn faces(corners: usize) -> &'static [&'static [usize]] {
    match corners {
        5 => &[&[0, 3, 2, 1], &[0, 1, 4], &[1, 2, 4], &[2, 3, 4], &[3, 0, 4]],
        6 => &[&[0, 2, 1], &[3, 4, 5], &[0, 1, 4, 3], &[1, 2, 5, 4], &[2, 0, 3, 5]],
        _ => HEXAHEDRON_FACES,
    }
}

/// Joins `apex` to the faces that it is not on. A face is cut from its least corner, so both its cells cut it alike.
/// With the cell's least corner as the apex, the faces around that are cut by the same rule. Corners may repeat.
pub fn cone<T: Copy + Ord>(cell: &[T], apex: T) -> impl Iterator<Item = [T; 4]> {
    let far = faces(cell.len()).iter().filter(move |face| face.iter().all(|&corner| cell[corner] != apex));
    let fans = far.flat_map(move |face| {
        let least = (0..face.len()).min_by_key(|&k| cell[face[k]]).unwrap_or_default();
        let corner = move |k: usize| cell[face[(least + k) % face.len()]];
        (2..face.len()).map(move |k| [apex, corner(0), corner(k - 1), corner(k)])
    });
    fans.filter(|[_, a, b, c]| a != b && b != c && c != a)
}

/// The tetrahedra of a polyhedron. One so bent that its least corner does not see all of it gets a point in its middle.
/// Corners are ordered by their `ranks`.
pub fn tetrahedra(cell: &[u32], ranks: &[u32], points: &mut Vec<DVec3>) -> Vec<[u32; 4]> {
    let mut ranked = [(0, 0); 8];
    for (slot, &corner) in ranked.iter_mut().zip(cell) {
        *slot = (ranks[corner as usize], corner);
    }
    let ranked = &ranked[..cell.len()];
    let around = |apex| {
        let mut parts = Vec::with_capacity(12);
        cone(ranked, apex).for_each(|part| parts.push(part.map(|corner| corner.1)));
        parts
    };
    let mut parts = around(ranked.iter().copied().min().unwrap_or_default());
    let volume = |part: &[u32; 4], points: &[DVec3]| signed_volume(part.map(|corner| points[corner as usize]));
    let whole: f64 = parts.iter().map(|part| volume(part, points)).sum();
    if parts.iter().any(|part| volume(part, points) / whole < 1e-3) {
        points.push(cell.iter().map(|&corner| points[corner as usize]).sum::<DVec3>() / cell.len() as f64);
        parts = around((u32::MAX, points.len() as u32 - 1));
    }
    // A mirrored order of corners is a convention of some formats, and no error to report.
    if whole < 0.0 {
        for part in &mut parts {
            part.swap(2, 3);
        }
    }
    parts
}

/// Cuts a polygon, convex or not, into triangles by clipping ears.
pub fn triangulate(face: &[u32], points: &[DVec3]) -> Vec<[u32; 3]> {
    let at = |vertex: u32| points[vertex as usize] - points[face[0] as usize];
    let normal: DVec3 = face.windows(2).map(|edge| at(edge[0]).cross(at(edge[1]))).sum();
    let turn = |a, b, c| (at(b) - at(a)).cross(at(c) - at(a)).dot(normal);
    let mut ring = face.to_vec();
    let mut triangles = Vec::with_capacity(face.len() - 2);
    while ring.len() > 3 {
        let ear_at = |k: usize| [ring[k], ring[(k + 1) % ring.len()], ring[(k + 2) % ring.len()]];
        let is_ear = |&k: &usize| {
            let [a, b, c] = ear_at(k);
            let inside = |&p: &u32| turn(a, b, p) >= 0.0 && turn(b, c, p) >= 0.0 && turn(c, a, p) >= 0.0;
            turn(a, b, c) > 0.0 && !ring.iter().filter(|p| ![a, b, c].contains(p)).any(inside)
        };
        let ear = (0..ring.len()).find(is_ear).unwrap_or(0);
        triangles.push(ear_at(ear));
        ring.remove((ear + 1) % ring.len());
    }
    triangles.push([ring[0], ring[1], ring[2]]);
    triangles
}
