// The contact law and the colliders' geometry. Mirrors `src/contact/law.rs` and `src/contact/touch.rs`.

const SOLID_PLANE = 0u;
const SOLID_ROUND = 1u;
const SOLID_BOX = 2u;
const SOLID_MESH = 3u;
const SOLID_SHEET = 4u;

// Mirrors `StepCollider` in `src/spring/gpu/uniforms.rs`.
struct StepCollider {
    // The columns of these matrices are the rows of affine maps.
    solid_from_grid: mat3x4f,
    velocity: mat3x4f,
    half_size: vec3f,
    radius: f32,
    shape: u32,
    // How far from the box of `half_size` a resting point can be and still have been swept.
    reach: f32,
    // Where a mesh starts in `meshes`, and what its lengths are multiplied by.
    root: u32,
    scale: f32,
}

struct Penetration {
    normal: vec3f,
    depth: f32,
    remember: bool,
}

fn with_friction(pressing: f32, mu: f32, normal: vec3f, stick: vec3f) -> vec3f {
    let normal_force = max(pressing, 0.0);
    let along = stick - dot(stick, normal) * normal;
    let needed = length(along);
    let most = mu * normal_force;
    return normal_force * normal + select(1.0, most / needed, most < needed) * along;
}

fn box_face(half_size: vec3f, at: vec3f) -> vec3f {
    let beyond = abs(at) - half_size;
    var axis = vec3f(0.0, 0.0, 1.0);
    if beyond.x >= max(beyond.y, beyond.z) {
        axis = vec3f(1.0, 0.0, 0.0);
    } else if beyond.y >= beyond.z {
        axis = vec3f(0.0, 1.0, 0.0);
    }
    return select(axis, -axis, dot(axis, at) < 0.0);
}

// `side` is zero if none is remembered. There is contact where the depth is positive.
fn touch(shape: u32, half_size: vec3f, radius: f32, at: vec3f, previous: vec3f, side: vec3f) -> Penetration {
    let remembered = any(side != vec3f(0.0));
    if shape == SOLID_BOX {
        let normal = select(box_face(half_size, previous), round(side), remembered);
        let height = dot(normal, at);
        let top = dot(abs(normal), half_size);
        let under_face = all(abs(at - height * normal) <= half_size);
        let remember = height < top / 2.0 || any(box_face(half_size, at) != normal);
        return Penetration(normal, select(0.0, top - height, under_face), remember);
    }
    let offset = at - clamp(at, -half_size, half_size);
    let entry = select(previous - clamp(previous, -half_size, half_size), side, remembered);
    let deep = length(offset) < radius / 2.0;
    if dot(entry, offset) > 0.0 && !(deep && remembered) {
        return Penetration(normalize(offset), radius - length(offset), deep);
    }
    let normal = select(vec3f(0.0, 1.0, 0.0), normalize(entry), dot(entry, entry) > 0.0);
    let height = dot(normal, offset);
    let across = offset - height * normal;
    let half_chord_squared = radius * radius - dot(across, across);
    return Penetration(normal, select(0.0, sqrt(half_chord_squared) - height, half_chord_squared > 0.0), true);
}

// The contact with one collider of a point that has moved at `velocity` for the time `sweep`, with its normal in the
// solid's frame. Mirrors `Step::touch` in `src/spring/step.rs`.
fn touch_collider(collider: StepCollider, position: vec3f, velocity: vec3f, sweep: f32, side: vec3f, mesh_reach: vec2f)
    -> Penetration {
    let at = vec4f(position, 1.0) * collider.solid_from_grid;
    if collider.shape == SOLID_PLANE {
        return Penetration(vec3f(0.0, 1.0, 0.0), -at.y, false);
    }
    let beyond = max(abs(at) - collider.half_size, vec3f(0.0));
    let reach = collider.reach + (abs(velocity.x) + abs(velocity.y) + abs(velocity.z)) * sweep;
    if dot(beyond, beyond) > reach * reach && all(side == vec3f(0.0)) {
        return Penetration(side, 0.0, false);
    }
    let back = (velocity - vec4f(position, 1.0) * collider.velocity) * sweep;
    let previous = at - vec4f(back, 0.0) * collider.solid_from_grid;
    if HAS_MESHES && collider.shape >= SOLID_MESH {
        let scale = collider.scale;
        let is_closed = collider.shape == SOLID_MESH;
        let found = touch_mesh(collider.root, is_closed, at / scale, previous / scale, side, mesh_reach / scale);
        return Penetration(found.normal, found.depth * scale, true);
    }
    return touch(collider.shape, collider.half_size, collider.radius, at, previous, side);
}

fn pack_side(collider: u32, normal: vec3f) -> u32 {
    let digits = vec3u(round(normal * 31.0 + 32.0));
    return ((collider + 1u) << 18u) | (digits.x << 12u) | (digits.y << 6u) | digits.z;
}

fn unpack_side(side: u32, collider: u32) -> vec3f {
    if side >> 18u != collider + 1u {
        return vec3f(0.0);
    }
    return normalize(vec3f(vec3u(side >> 12u, side >> 6u, side) & vec3u(63u)) - 32.0);
}
