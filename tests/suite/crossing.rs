//! How far the surfaces of finite-element bodies pass through each other, judged from a frame alone.

use glam::DVec3;
use pliant::frame::{BodyFrame, Frame};
use pliant::mesh::Bvh;

/// Where all its nodes are.
pub fn places(body: &BodyFrame) -> Vec<DVec3> {
    let corners = &body.state.mesh().points;
    let rest = body.state.midpoints().map_or_else(|| corners.clone(), |midpoints| midpoints.after(corners));
    let nodes: Vec<u32> = (0..rest.len() as u32).collect();
    rest.iter().zip(body.state.displacements(&nodes).unwrap()).map(|(rest, moved)| rest + moved).collect()
}

/// Through all nodes of its boundary. An edge of a 2D body repeats its end.
fn faces(body: &BodyFrame) -> Vec<[u32; 3]> {
    let of_facet = |corners: &[u32]| {
        let middle = |from: u32, to: u32| Some(body.state.midpoints()?.nodes(&[from, to])[2]);
        match *corners {
            [a, b] => middle(a, b).map_or(vec![[a, b, b]], |ab| vec![[a, ab, ab], [ab, b, b]]),
            [a, b, c] => match [middle(a, b), middle(b, c), middle(c, a)] {
                [Some(ab), Some(bc), Some(ca)] => vec![[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]],
                _ => vec![[a, b, c]],
            },
            _ => unreachable!(),
        }
    };
    body.state.mesh().boundary().iter().flat_map(|facet| of_facet(facet.corners())).collect()
}

/// The least move that would free the edge that is worst caught in a face, or 0.
pub fn crossing_depth(frame: &Frame) -> f64 {
    let (mut points, mut all) = (Vec::new(), Vec::new());
    for body in frame.bodies.iter().filter(|body| body.state.fields().iter().any(|it| it.name == "contact_pressure")) {
        all.extend(faces(body).into_iter().map(|face| face.map(|node| node as usize + points.len())));
        points.extend(places(body));
    }
    let triangle = |face: &[usize; 3]| {
        let [a, b, c] = face.map(|node| points[node]);
        let across = if face[1] == face[2] { DVec3::Z * a.distance(b) } else { DVec3::ZERO };
        [a, b - across, c + across]
    };
    let triangles: Vec<_> = all.iter().map(triangle).collect();
    if triangles.is_empty() {
        return 0.0;
    }
    let tree = Bvh::new(&triangles);
    let mut deepest = 0f64;
    for edge in all.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).filter(|[from, to]| from < to) {
        let [from, to] = edge.map(|node| points[node]);
        for crossing in tree.crossings(from, to) {
            let face = crossing.face as usize;
            if edge.iter().any(|node| all[face].contains(node)) {
                continue;
            }
            let ([a, b, c], hit) = (triangles[face], from.lerp(to, crossing.share));
            let normal = (b - a).cross(c - a).normalize();
            let ends = [from, to].map(|end| normal.dot(end - a).abs());
            let rims = [(a, b), (b, c), (c, a)].map(|(start, end)| (hit - start).reject_from(end - start).length());
            deepest = deepest.max(ends.into_iter().chain(rims).fold(f64::INFINITY, f64::min));
        }
    }
    deepest
}
