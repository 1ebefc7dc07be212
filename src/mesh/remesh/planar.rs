//! Constrained Delaunay triangulation in a plane.

use crate::mesh::Partition;
use glam::{DMat3, DVec3};
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation};

/// Two directions in a plane, and its normal. Parallel planes get the same two but for a sign, whichever way they face.
pub fn plane_axes(normal: DVec3) -> DMat3 {
    // The bias settles which axis a plane that is square to another one takes.
    let first = DVec3::AXES[(normal.abs() + DVec3::new(0.0, 0.013, 0.027)).min_position()];
    let first = first.reject_from_normalized(normal).normalize();
    DMat3::from_cols(first, normal.cross(first), normal)
}

/// The triangles of each region that the `edges` enclose, wound about `normal`, with the `inner` points as corners
/// too. `None` if edges cross or points coincide.
pub fn regions(points: &[DVec3], normal: DVec3, edges: &[[u32; 2]], inner: &[u32]) -> Option<Vec<Vec<[u32; 3]>>> {
    let mut used: Vec<u32> = edges.iter().flatten().chain(inner).copied().collect();
    used.sort_unstable();
    used.dedup();
    let to_plane = plane_axes(normal).transpose();
    let places = used.iter().map(|&point| to_plane * points[point as usize]);
    // A frame around the unit box keeps borders off the convex hull, where rounding would line them with slivers.
    let frame = [(-4.0, -3.0), (4.0, -3.0), (0.0, 5.0)];
    let places = places.map(|place| (place.x, place.y)).chain(frame);
    let places = places.map(|(x, y)| spade::mitigate_underflow(Point2::new(x, y))).collect();
    let local = edges.iter().map(|ends| ends.map(|end| used.partition_point(|&point| point < end))).collect();
    let mut is_sound = true;
    let whole = ConstrainedDelaunayTriangulation::<_>::try_bulk_load_cdt(places, local, |_| is_sound = false).ok()?;
    if !is_sound || whole.num_vertices() != used.len() + frame.len() {
        return None;
    }
    // Face 0 is the one outside the frame.
    let mut partition = Partition::new(whole.num_all_faces());
    for edge in whole.undirected_edges().filter(|edge| !edge.is_constraint_edge()).map(|edge| edge.as_directed()) {
        partition.join(edge.face().index() as u32, edge.rev().face().index() as u32);
    }
    let mut regions = vec![Vec::new(); whole.num_all_faces()];
    for face in whole.inner_faces() {
        let region = partition.root(face.index() as u32) as usize;
        if region != 0 {
            regions[region].push(face.vertices().map(|vertex| used[vertex.index()]));
        }
    }
    regions.retain(|region| !region.is_empty());
    Some(regions)
}

/// The triangles to the left of a `border`.
pub fn polygon(points: &[DVec3], normal: DVec3, border: &[[u32; 2]], inner: &[u32]) -> Option<Vec<[u32; 3]>> {
    if let ([[a, b], others @ ..], []) = (border, inner)
        && others.len() == 2
    {
        return Some(vec![[*a, *b, *others.iter().flatten().find(|&c| c != a && c != b)?]]);
    }
    let mut sorted = border.to_vec();
    sorted.sort_unstable();
    let is_inside = |region: &Vec<[u32; 3]>| {
        region.iter().flat_map(|&face| super::surface::sides(face)).any(|side| sorted.binary_search(&side).is_ok())
    };
    Some(regions(points, normal, border, inner)?.into_iter().filter(is_inside).flatten().collect())
}
