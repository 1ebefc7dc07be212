// Shared by the lattice's kernels. The host puts the grid's constants before it:
// COUNTS (slots along a, b and c), SPACING, and the step kernel's tiling.

const PLANE = COUNTS.y * COUNTS.z;
const FREE = 0xffffffffu;

// A held or loaded point. Mirrors `BoundaryPoint` in `src/spring/boundary.rs`.
struct BoundaryPoint {
    slot: u32,
    holds: array<u32, 3>,
    first_load: u32,
    end_load: u32,
    offsets: array<array<f32, 3>, 3>,
}

struct Point {
    u: vec3f,
    v: vec3f,
}

// The inverse mass, then the stiffness of each class of spring.
alias Weights = array<vec4f, 2>;

// A point's six numbers lie in two buffers, so that two loads fetch them and no padding is moved.
@group(0) @binding(0) var<storage, read> heads: array<vec4f>;
@group(0) @binding(1) var<storage, read> tails: array<vec2f>;
@group(0) @binding(2) var<storage, read> kinds: array<u32>;
@group(0) @binding(3) var<storage, read> weights: array<Weights>;

fn point(slot: u32) -> Point {
    let head = heads[slot];
    return Point(head.xyz, vec3f(head.w, tails[slot]));
}

fn corner_offset(corner: u32) -> u32 {
    return (corner >> 2u) * PLANE + ((corner >> 1u) & 1u) * COUNTS.z + (corner & 1u);
}

fn corner_place(corner: u32) -> vec3f {
    return vec3f(vec3u(corner >> 2u, (corner >> 1u) & 1u, corner & 1u)) * SPACING;
}

fn rest_place(slot: u32) -> vec3f {
    return vec3f(vec3u(slot / PLANE, slot % PLANE / COUNTS.z, slot % COUNTS.z)) * SPACING;
}

// |d|^2 from q = |d|^2 - L^2, raised by a few roundings so that a spring crushed to nothing keeps a length.
fn length_squared(q: f32, rest: vec3f) -> f32 {
    return q + dot(rest, rest) * 1.000001;
}
