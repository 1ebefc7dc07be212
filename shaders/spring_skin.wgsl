// The colliders' forces on the skin points of a voxelised lattice. Mirrors `src/spring/cpu/skin.rs`.
//
// `press` runs before each step. It leaves each point's force in `sides`, and marks the corners of its cell there, so
// that the step gathers it. After its entries for the slots,
// - `kinds` has the number of each slot's first skin point, and then five words for each: a `SkinPoint`;
// - `sides` has, from ANCHORS on, four words for each point's anchor, and then three for each one's force.

const FIRSTS = COUNTS.x * PLANE;
const SKIN = 2u * FIRSTS + 1u;
const SKIN_FORCES = ANCHORS + 4u * SKIN_POINTS;

// Mirrors `SkinPoint` in `src/spring/skin_points.rs`, with the point's mobility after it.
struct SkinPoint {
    cell: u32,
    within: vec3f,
    mobility: f32,
}

fn skin_point(index: u32) -> SkinPoint {
    let at = SKIN + 5u * index;
    let within = bitcast<vec3f>(vec3u(kinds[at + 1u], kinds[at + 2u], kinds[at + 3u]));
    return SkinPoint(kinds[at], within, bitcast<f32>(kinds[at + 4u]));
}

fn corner_weight(within: vec3f, corner: u32) -> f32 {
    let parts = select(1.0 - within, within, corner_place(corner) > vec3f(0.0));
    return parts.x * parts.y * parts.z;
}

fn stored_vector(at: u32) -> vec3f {
    return bitcast<vec3f>(vec3u(sides[at], sides[at + 1u], sides[at + 2u]));
}

fn store_vector(at: u32, value: vec3f) {
    let words = bitcast<vec3u>(value);
    sides[at] = words.x;
    sides[at + 1u] = words.y;
    sides[at + 2u] = words.z;
}

// The share of one slot in the forces on the skin points around it.
fn skin_force(slot: u32) -> vec3f {
    var force = vec3f(0.0);
    for (var corner = 0u; corner < 8u; corner++) {
        if slot >= corner_offset(corner) {
            let first = FIRSTS + slot - corner_offset(corner);
            for (var index = kinds[first]; index < kinds[first + 1u]; index++) {
                force += corner_weight(skin_point(index).within, corner) * stored_vector(SKIN_FORCES + 3u * index);
            }
        }
    }
    return force;
}

// The force on one point, times kick. Its anchor is on the first collider that it touches.
fn press_point(index: u32, thread: u32, p: Point, mobility: f32) -> vec3f {
    let anchor = ANCHORS + 4u * index;
    let side = select(sides[anchor + 3u], 0u, (flags & FORGET_SIDES) != 0u);
    let law = now.law.xy * min(now.full_mobility / mobility, 1.0);
    var held = stored_vector(anchor) * now.kick;
    var kept_pull = vec3f(0.0);
    var kept = 0u;
    var is_first = true;
    var total = vec3f(0.0);
    for (var collider = 0u; collider < collider_count; collider++) {
        let step_collider = now.step_colliders[collider];
        let found = touch_collider(step_collider, p.u, p.v, now.sweep, unpack_side(side, collider), now.mesh_reach);
        if found.depth > 0.0 {
            if found.remember && (side >> 18u == collider + 1u || kept == 0u) {
                kept = pack_side(collider, found.normal);
            }
            // Mirrors `Contact::anchored_force` in `src/contact/anchor.rs`.
            let normal = (step_collider.solid_from_grid * found.normal).xyz;
            let relative = p.v - vec4f(p.u, 1.0) * step_collider.velocity;
            let rise = dot(relative, normal);
            let sliding = ANCHOR_SHARE * (relative - rise * normal);
            let pull = held - dot(held, normal) * normal - law.x * now.sweep * sliding;
            let stick = pull - law.y * sliding;
            let force = with_friction(law.x * found.depth - law.y * rise, now.law.z, normal, stick);
            let granted = max(dot(force, stick), 0.0);
            if is_first {
                kept_pull = select(pull, pull * (granted / dot(stick, stick)), granted < dot(stick, stick));
            }
            is_first = false;
            held = vec3f(0.0);
            total += force;
            if (flags & RECORD) != 0u {
                record[collider * THREADS + thread] += vec4f(force / now.kick, 0.0);
            }
        }
    }
    store_vector(anchor, kept_pull / now.kick);
    sides[anchor + 3u] = kept;
    return total;
}

@compute @workgroup_size(WIDTH)
fn press(@builtin(local_invocation_index) lane: u32, @builtin(workgroup_id) tile: vec3u) {
    read_switches();
    let thread = ((tile.z * TILES.y + tile.y) * TILES.x + tile.x) * WIDTH + lane;
    for (var index = thread; index < SKIN_POINTS; index += THREADS) {
        let own = skin_point(index);
        var p = Point(vec3f(0.0), vec3f(0.0));
        for (var corner = 0u; corner < 8u; corner++) {
            let node = point(own.cell + corner_offset(corner));
            p.u += corner_weight(own.within, corner) * node.u;
            p.v += corner_weight(own.within, corner) * node.v;
        }
        p.u += rest_place(own.cell) + own.within * SPACING;
        let force = press_point(index, thread, p, own.mobility);
        store_vector(SKIN_FORCES + 3u * index, force);
        if any(force != vec3f(0.0)) {
            for (var corner = 0u; corner < 8u; corner++) {
                sides[own.cell + corner_offset(corner)] = 1u;
            }
            sides[ANY_SIDE] = 1u;
        }
    }
}
