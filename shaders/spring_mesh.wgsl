// Mesh colliders. Mirrors `src/contact/mesh_solid.rs`, whose constants the host puts before it.

// Trees of boxes, depth first. A node is two rows: its low corner and the row after its subtree, then its high corner
// and how many triangles it has. Each of those is three rows: a corner, and the triangle's word of `Faces::ends`.
@group(0) @binding(13) var<storage, read> meshes: array<vec4u>;

// A segment this far outside a triangle, in its own coordinates, still crosses it: the two sides of an edge may round
// differently.
const SEAM = 1e-5;

struct Nearest {
    // The triangle's first row, or 0 if there is none.
    triangle: u32,
    // A bit for each corner that has a share in the place.
    corners: u32,
    // From the point to the place.
    offset: vec3f,
}

fn row_point(row: u32) -> vec3f {
    return bitcast<vec3f>(meshes[row].xyz);
}

fn unit_normal(triangle: u32) -> vec3f {
    let first = row_point(triangle);
    let normal = cross(row_point(triangle + 1u) - first, row_point(triangle + 2u) - first);
    let most = max(max(abs(normal.x), abs(normal.y)), abs(normal.z));
    return select(vec3f(0.0), normalize(normal / most), most > 0.0);
}

fn nearest_on_edge(start: vec3f, end: vec3f, start_bit: u32, end_bit: u32) -> Nearest {
    let edge = end - start;
    let share = clamp(-dot(start, edge) / dot(edge, edge), 0.0, 1.0);
    return Nearest(0u, select(0u, start_bit, share < 1.0) | select(0u, end_bit, share > 0.0), start + share * edge);
}

fn nearer(a: Nearest, b: Nearest) -> Nearest {
    if dot(b.offset, b.offset) < dot(a.offset, a.offset) {
        return b;
    }
    return a;
}

fn nearest_on_triangle(triangle: u32, normal: vec3f, at: vec3f) -> Nearest {
    let a = row_point(triangle) - at;
    let b = row_point(triangle + 1u) - at;
    let c = row_point(triangle + 2u) - at;
    if min(min(dot(cross(a, b - a), normal), dot(cross(b, c - b), normal)), dot(cross(c, a - c), normal)) >= 0.0 {
        return Nearest(triangle, 7u, dot(a, normal) * normal);
    }
    let best = nearer(nearer(nearest_on_edge(a, b, 1u, 2u), nearest_on_edge(b, c, 2u, 4u)), nearest_on_edge(c, a, 4u, 1u));
    return Nearest(triangle, best.corners, best.offset);
}

// The nearest place within `reach` on the triangles that face `way`, or on any if that is zero.
fn nearest_facing(root: u32, is_closed: bool, at: vec3f, reach: f32, way: vec3f) -> Nearest {
    var best = Nearest(0u, 0u, vec3f(0.0));
    var least = reach * reach;
    var node = root;
    while node < meshes[root].w {
        let gap = max(max(row_point(node) - at, at - row_point(node + 1u)), vec3f(0.0));
        if dot(gap, gap) >= least {
            node = meshes[node].w;
            continue;
        }
        let end = node + 2u + 3u * meshes[node + 1u].w;
        for (node += 2u; node < end; node += 3u) {
            let normal = unit_normal(node);
            let cosine = dot(normal, way);
            let faces_it = select(abs(cosine), cosine, is_closed) > FACING || all(way == vec3f(0.0));
            if faces_it && any(normal != vec3f(0.0)) {
                let found = nearest_on_triangle(node, normal, at);
                if dot(found.offset, found.offset) < least {
                    best = found;
                    least = dot(found.offset, found.offset);
                }
            }
        }
    }
    return best;
}

// The normal, towards `start`, of the first triangle that a segment goes in through, or zero.
fn entry(root: u32, is_closed: bool, start: vec3f, end: vec3f) -> vec3f {
    var way = vec3f(0.0);
    var first = 1.0;
    var node = root;
    while node < meshes[root].w {
        if any(min(start, end) > row_point(node + 1u)) || any(max(start, end) < row_point(node)) {
            node = meshes[node].w;
            continue;
        }
        let last = node + 2u + 3u * meshes[node + 1u].w;
        for (node += 2u; node < last; node += 3u) {
            let normal = unit_normal(node);
            let rise = dot(end - start, normal);
            let share = dot(row_point(node) - start, normal) / rise;
            if rise != 0.0 && !(is_closed && rise > 0.0) && share >= 0.0 && share <= first {
                let at = mix(start, end, share);
                let a = row_point(node) - at;
                let b = row_point(node + 1u) - at;
                let c = row_point(node + 2u) - at;
                let areas = normal * mat3x3f(cross(a, b - a), cross(b, c - b), cross(c, a - c));
                if min(min(areas.x, areas.y), areas.z) >= -SEAM * (areas.x + areas.y + areas.z) {
                    way = -sign(rise) * normal;
                    first = share;
                }
            }
        }
    }
    return way;
}

// The contact of a point that came from `way`. The search starts at `reach` and widens, since the tree is not ordered.
fn behind(root: u32, is_closed: bool, at: vec3f, way: vec3f, reach: f32) -> Penetration {
    let farthest = length(max(abs(row_point(root) - at), abs(row_point(root + 1u) - at)));
    var nearest = Nearest(0u, 0u, vec3f(0.0));
    for (var within = min(reach, farthest); nearest.triangle == 0u && within < 4.0 * farthest; within *= 4.0) {
        nearest = nearest_facing(root, is_closed, at, within, way);
    }
    if nearest.triangle == 0u {
        return Penetration(way, 0.0, true);
    }
    let triangle = nearest.triangle;
    let front = unit_normal(triangle);
    let from_back = dot(front, way) < 0.0;
    let normal = select(front, -front, from_back);
    let depth = dot(nearest.offset, normal);
    let extent = max(max(abs(row_point(triangle)), abs(row_point(triangle + 1u))), abs(row_point(triangle + 2u)));
    if length(nearest.offset - depth * normal) <= ROUNDING * max(max(extent.x, extent.y), extent.z) {
        return Penetration(normal, depth, true);
    }
    let ends = ((meshes[triangle].w >> (nearest.corners + select(0u, 8u, from_back))) & 1u) != 0u;
    let is_in_hollow = dot(nearest.offset, way) > 0.0 && !ends;
    return Penetration(normalize(nearest.offset), select(0.0, length(nearest.offset), is_in_hollow), true);
}

// In the mesh's own lengths. `side` is zero if none is remembered, and `reach` is the skin and depth of a `MeshReach`.
fn touch_mesh(root: u32, is_closed: bool, at: vec3f, previous: vec3f, side: vec3f, reach: vec2f) -> Penetration {
    let skin = select(reach.x, 0.0, is_closed);
    var way = side;
    var found = Penetration(side, 0.0, true);
    for (var is_new = all(side == vec3f(0.0));; is_new = true) {
        if is_new {
            way = entry(root, is_closed, previous, at);
        }
        if all(way == vec3f(0.0)) {
            let nearest = nearest_facing(root, is_closed, at, select(skin, reach.y, is_closed), way);
            if nearest.triangle == 0u {
                break;
            }
            way = unit_normal(nearest.triangle);
            way = select(way, -way, !is_closed && dot(previous - at - nearest.offset, way) < 0.0);
        }
        if !is_closed && dot(side, way) <= -FACING {
            break;
        }
        found = behind(root, is_closed, at - way * skin, way, reach.y);
        if is_new || found.depth > 0.0 {
            break;
        }
    }
    return found;
}
