// A deformable body: its surface, its rest shape, its nodes and the springs between them.

struct Body {
    // World position = xyz + w * position in the body's units.
    placement: vec4f,
    // The plain colour. w is 1 where the colour scale takes its place.
    color: vec4f,
    // x: the wireframe's strength. y: 1 for a 2D body. z: a node's radius in the world. w: corners to a cell.
    style: vec4f,
    // x: the body's number from 1. y: a mark's radius in the world. z: 1 where springs show their own strain.
    markers: vec4f,
}

@group(2) @binding(0) var<uniform> body: Body;
@group(2) @binding(1) var<storage, read> corners: array<vec2u>;
@group(2) @binding(2) var<storage, read> points: array<vec4f>;
@group(2) @binding(3) var<storage, read> normals: array<vec4f>;
@group(2) @binding(4) var<storage, read> rest_points: array<vec4f>;
@group(2) @binding(5) var<storage, read> nodes: array<vec4f>;
@group(2) @binding(6) var<storage, read> rest_nodes: array<vec4f>;
@group(2) @binding(7) var<storage, read> cells: array<u32>;
// For each corner: two of its barycentric coordinates in the face that it was cut from, and its region's colour if any.
@group(2) @binding(8) var<storage, read> tags: array<vec2u>;

fn to_world(own: vec3f) -> vec3f {
    return body.placement.xyz + body.placement.w * own;
}

fn albedo(value: f32) -> vec3f {
    return mix(to_linear(body.color.rgb), value_color(value), body.color.w);
}

struct Surface {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) @interpolate(perspective, centroid) value: f32,
    @location(3) barycentric: vec3f,
    @location(4) rest: vec3f,
    @location(5) @interpolate(flat) region: vec4f,
}

fn surface_corner(index: u32, own: vec4f) -> Surface {
    let position = to_world(own.xyz);
    let place = unpack2x16unorm(tags[index].x);
    let barycentric = vec3f(place, 1.0 - place.x - place.y);
    let region = unpack4x8unorm(tags[index].y);
    let corner = corners[index];
    return Surface(to_clip(position), position, normals[corner.y].xyz, own.w, barycentric, rest_points[corner.x].xyz, region);
}

@vertex
fn surface_vertex(@builtin(vertex_index) index: u32) -> Surface {
    return surface_corner(index, points[corners[index].x]);
}

@vertex
fn surface_shadow(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return globals.shadow_from_world * vec4f(to_world(points[corners[index].x].xyz), 1.0);
}

// 1 on a triangle's edge, fading where triangles are too small to tell apart.
fn on_edge(barycentric: vec3f) -> f32 {
    let across = dpdx(barycentric);
    let down = dpdy(barycentric);
    let rate = sqrt(across * across + down * down) * globals.scale.w;
    let distances = barycentric / max(rate, vec3f(1e-6));
    let size = 3.0 / (rate.x + rate.y + rate.z);
    let width = 0.75 + 0.6 * smoothstep(20.0, 120.0, size);
    return (1.0 - smoothstep(width - 0.75, width, min(distances.x, min(distances.y, distances.z)))) * smoothstep(1.5, 14.0, size);
}

// 1 on the stripes that mark a region. They are drawn on the rest shape, so they deform with it.
fn on_hatching(rest: vec3f) -> f32 {
    let phase = 40.0 * (rest.x + rest.y + rest.z);
    let rate = max(fwidth(phase), 1e-6);
    return saturate((min(0.16, 1.3 * rate * globals.scale.w) - abs(fract(phase) - 0.5)) / rate + 0.5) * (1.0 - smoothstep(0.3, 0.6, rate));
}

@fragment
fn surface_fragment(in: Surface, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let edge = on_edge(in.barycentric) * body.style.x;
    // A region has its own colour, or dark stripes of it where a field colours the body.
    let tint = to_linear(in.region.rgb) * (1.0 - 0.75 * body.color.w);
    var color = mix(albedo(in.value), tint, in.region.a * mix(1.0, on_hatching(in.rest), body.color.w));
    if body.style.y > 0.5 {
        // A flat body shows the legend's colours as they are, and turns red where it is inside out.
        color = select(mix(color, vec3f(0.7, 0.02, 0.02), 0.6), color, is_front);
    } else {
        color = shaded(color, in.position, normalize(in.normal) * select(-1.0, 1.0, is_front));
    }
    let line = select(vec3f(0.55, 0.6, 0.7), vec3f(0.01, 0.015, 0.03), dot(color, vec3f(0.3, 0.6, 0.1)) > 0.035);
    return vec4f(mix(to_display(color), to_display(line), edge), 1.0);
}

// One of several bodies in one place: only its near side, and that faintly but for its outline and edges.
@fragment
fn translucent_fragment(in: Surface, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let edge = on_edge(in.barycentric) * body.style.x;
    let is_flat = body.style.y > 0.5;
    let normal = normalize(in.normal);
    let grazing = 1.0 - abs(dot(normal, to_eye(in.position)));
    let color = to_linear(body.color.rgb);
    let fill = select(select(0.0, 0.36 + 0.4 * grazing * grazing, is_front), 0.3, is_flat);
    let alpha = mix(fill, 1.0, saturate(1.6 * edge) * f32(is_front || is_flat));
    return vec4f(to_display(select(lit(color, in.position, normal, 1.0), color, is_flat)), 1.0) * alpha;
}

struct Picked {
    @location(0) rest: vec4u,
    @location(1) position: vec4u,
}

@fragment
fn pick_fragment(in: Surface) -> Picked {
    return Picked(bitcast<vec4u>(vec4f(in.rest, body.markers.x)), bitcast<vec4u>(vec4f(in.position, 0.0)));
}

@vertex
fn ghost_vertex(@builtin(vertex_index) index: u32) -> Surface {
    var ghost = surface_corner(index, rest_points[corners[index].x]);
    // A little further off, so that it gives way where the body has not moved.
    ghost.clip = to_clip(ghost.position - 0.02 * to_eye(ghost.position));
    return ghost;
}

@fragment
fn ghost_fragment(in: Surface) -> @location(0) vec4f {
    let facing = abs(dot(normalize(cross(dpdx(in.position), dpdy(in.position))), to_eye(in.position)));
    let alpha = 0.2 - 0.11 * facing + 0.1 * on_edge(in.barycentric) * body.style.x;
    return vec4f(mix(vec3f(0.25, 0.32, 0.45), vec3f(0.7, 0.78, 0.92), globals.right.w) * alpha, alpha);
}

fn node_position(node: u32) -> vec3f {
    return to_world(rest_nodes[node].xyz + nodes[node].xyz * rest_nodes[node].w);
}

// A ball, drawn as a square that faces the eye.
struct Dot {
    @builtin(position) clip: vec4f,
    @location(0) offset: vec2f,
    @location(1) @interpolate(flat) position: vec3f,
    @location(2) @interpolate(flat) color: vec4f,
}

fn dot_corner(corner: u32, node: u32, radius: f32, color: vec4f) -> Dot {
    let offset = vec2f(f32(corner & 1u), f32(corner >> 1u)) * 2.0 - 1.0;
    let position = node_position(node);
    let place = position + radius * (offset.x * globals.right.xyz + offset.y * globals.up.xyz + 1.2 * to_eye(position));
    return Dot(to_clip(place), offset, position, color);
}

// The colour's w is 1 for a mark. Otherwise x is the value that colours the node.
@vertex
fn mark_vertex(@builtin(vertex_index) corner: u32, @location(0) node: u32, @location(1) color: vec4f) -> Dot {
    return dot_corner(corner, node, body.markers.y, color);
}

@vertex
fn node_vertex(@builtin(vertex_index) corner: u32, @builtin(instance_index) node: u32) -> Dot {
    return dot_corner(corner, node, body.style.z, vec4f(nodes[node].w, 0.0, 0.0, 0.0));
}

@fragment
fn dot_fragment(in: Dot) -> @location(0) vec4f {
    let reach = length(in.offset);
    let cover = saturate((1.0 - reach) / fwidth(reach) + 0.5);
    if cover < 0.1 {
        discard;
    }
    let depth = sqrt(max(1.0 - reach * reach, 0.0));
    let normal = normalize(in.offset.x * globals.right.xyz + in.offset.y * globals.up.xyz + depth * to_eye(in.position));
    let color = select(albedo(in.color.x), to_linear(in.color.rgb), in.color.w > 0.5);
    return vec4f(to_display(lit(color, in.position, normal, 1.0)), 1.0) * cover;
}

struct Spring {
    @builtin(position) clip: vec4f,
    @location(0) value: f32,
}

// A line between each two corners of a cell.
@vertex
fn spring_vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) cell: u32) -> Spring {
    let pair = index / 2u;
    let later = u32((1.0 + sqrt(8.0 * f32(pair) + 1.5)) / 2.0);
    let first = cell * u32(body.style.w);
    let a = cells[first + later];
    let b = cells[first + pair - later * (later - 1u) / 2u];
    let rest = rest_nodes[a].xyz - rest_nodes[b].xyz;
    let change = (nodes[a].xyz - nodes[b].xyz) * rest_nodes[a].w;
    // (|rest + change| - |rest|) / |rest|, without the cancellation.
    let strain = dot(change, 2.0 * rest + change) / (length(rest) * (length(rest + change) + length(rest)));
    let node = select(a, b, index % 2u == 1u);
    return Spring(to_clip(node_position(node)), mix(nodes[node].w, abs(strain), body.markers.z));
}

@fragment
fn spring_fragment(in: Spring) -> @location(0) vec4f {
    // Thin lines of a dark colour would be lost on the dark backdrop.
    return vec4f(mix(to_display(albedo(in.value)), vec3f(1.0), 0.25 * globals.right.w), 1.0);
}
