// One step of a lattice. Mirrors `src/spring/cpu/motion.rs`.
//
// A thread takes four rows along b at one place along c, and marches MARCH planes along a. It sums the springs of its
// cells in registers, carries the forces on the far plane to the next round, and hands those on the next place along c
// to its neighbour through workgroup memory. At the edges of a thread's rows, a march or a workgroup, springs are
// computed from both sides.

// Mirrors `Step` in `src/spring/gpu/uniforms.rs`.
struct Step {
    // Gravity times kick.
    fall: vec3f,
    dt: f32,
    shift: vec3f,
    kick: f32,
    // ks and kd times kick, or the slop and recovery of hard contact; then mu.
    law: vec3f,
    sweep: f32,
    world_from_own: mat3x3f,
    // See `CullTest` in `src/spring/step.rs`.
    planes: mat2x4f,
    ball: vec4f,
    stiffness: f32,
    damping: f32,
    full_mobility: f32,
    // Where this step's entries start in `step_data`.
    switches: u32,
    hold_targets: u32,
    load_scales: u32,
    mesh_reach: vec2f,
    step_colliders: array<StepCollider, MAX_COLLIDERS>,
}

const HAS_BOUNDARY = 1u;
const FORGET_SIDES = 2u;
const RECORD = 4u;
const HARD = 8u;
// The entry of `sides` after the last slot's. It is set once a point has remembered a side; until then none is read.
const ANY_SIDE = COUNTS.x * PLANE;

struct PointLoad {
    force: vec3f,
    load: u32,
}

@group(0) @binding(4) var<uniform> now: Step;
@group(0) @binding(5) var<storage, read_write> next_heads: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> next_tails: array<vec2f>;
@group(0) @binding(7) var<storage, read_write> sides: array<u32>;
// For each slot, 1 more than its index in `boundary_points`, or 0.
@group(0) @binding(8) var<storage, read> boundary_indices: array<u32>;
@group(0) @binding(9) var<storage, read> boundary_points: array<BoundaryPoint>;
@group(0) @binding(10) var<storage, read> point_loads: array<PointLoad>;
// For each step: four entries for each hold (its target by rows, then keep and slack), one for each load, and its switches.
@group(0) @binding(11) var<storage, read> step_data: array<vec4f>;
// The force of each collider on each thread's points, and then the force of the holds on each boundary point.
@group(0) @binding(12) var<storage, read_write> record: array<vec4f>;

// What the step branches on. They are not in `now`, since Mesa's software adapter compiles a kernel that branches on a
// uniform again at each dispatch, and keeps every copy.
var<private> collider_count: u32;
var<private> flags: u32;

fn read_switches() {
    collider_count = u32(step_data[now.switches].x);
    flags = u32(step_data[now.switches].y);
}

// Two sets, used in turn, so that a plane needs one barrier.
var<workgroup> handed: array<array<array<vec4f, 3>, WIDTH>, 2>;

// What meets the colliders: a point's place and the velocity that took it there. Hard contact looks a step ahead.
fn swept(rest: vec3f, was: Point, free: vec3f) -> Point {
    let is_hard = (flags & HARD) != 0u;
    return Point(rest + select(was.u, fma(free, vec3f(now.dt), was.u), is_hard), select(was.v, free, is_hard));
}

fn is_clear(p: Point) -> bool {
    let heights = vec4f(p.u, 1.0) * now.planes;
    let from_ball = p.u - now.ball.xyz;
    let reach = now.ball.w + (abs(p.v.x) + abs(p.v.y) + abs(p.v.z)) * now.sweep;
    return (min(heights.x, heights.y) >= 0.0) & (dot(from_ball, from_ball) > reach * reach);
}

// The velocity `free` after the colliders have acted on it.
fn collide(slot: u32, thread: u32, p: Point, inverse_mass: f32, stored: u32, free: vec3f) -> vec3f {
    let side = select(stored, 0u, (flags & FORGET_SIDES) != 0u);
    var kept = 0u;
    var next = free;
    for (var index = 0u; index < collider_count; index++) {
        let step_collider = now.step_colliders[index];
        let found = touch_collider(step_collider, p.u, p.v, now.sweep, unpack_side(side, index), now.mesh_reach);
        if found.depth > 0.0 {
            if found.remember && (side >> 18u == index + 1u || kept == 0u) {
                kept = pack_side(index, found.normal);
            }
            let carried = vec4f(p.u, 1.0) * step_collider.velocity;
            let normal = (step_collider.solid_from_grid * found.normal).xyz;
            let rise = dot(p.v - carried, normal);
            var pressing = min(inverse_mass, MAX_CONTACT_INVERSE_MASS) * (now.law.x * found.depth - now.law.y * rise);
            if (flags & HARD) != 0u {
                let before = found.depth + rise * now.dt;
                let least = min(before - now.law.x / 2.0, 0.0) + clamp(before - now.law.x, 0.0, now.law.y);
                pressing = least / now.dt + dot(carried - next, normal);
            }
            let change = with_friction(pressing, now.law.z, normal, carried - next);
            next += change;
            if (flags & RECORD) != 0u {
                record[index * THREADS + thread] += vec4f(change / (inverse_mass * now.kick), 0.0);
            }
        }
    }
    if kept != stored {
        sides[slot] = kept;
        sides[ANY_SIDE] = 1u;
    }
    return next;
}

fn load_on(boundary_point: u32) -> vec3f {
    var force = vec3f(0.0);
    for (var pull = boundary_points[boundary_point].first_load; pull < boundary_points[boundary_point].end_load; pull++) {
        force += point_loads[pull].force * step_data[now.load_scales + point_loads[pull].load].x;
    }
    return force;
}

fn is_held_exactly(boundary_point: u32) -> bool {
    for (var axis = 0u; axis < 3u; axis++) {
        let owner = boundary_points[boundary_point].holds[axis];
        if owner == FREE || step_data[now.hold_targets + 4u * owner + 3u].y != 0.0 {
            return false;
        }
    }
    return true;
}

// What the holds add to a step that would take a point from the displacement `before` to `free`.
fn hold(boundary_point: u32, rest: vec3f, before: vec3f, free: vec3f, inverse_mass: f32) -> vec3f {
    var targets = vec3f(0.0);
    var keeps = vec3f(0.0);
    var shares = vec3f(0.0);
    for (var axis = 0u; axis < 3u; axis++) {
        let owner = boundary_points[boundary_point].holds[axis];
        if owner != FREE {
            let hold_target = now.hold_targets + 4u * owner;
            let along = select(vec3f(0.0), vec3f(1.0), vec3u(0u, 1u, 2u) == vec3u(axis));
            let listed = boundary_points[boundary_point].offsets[axis];
            let offset = vec3f(listed[0], listed[1], listed[2]);
            let shape = now.world_from_own * offset * (1.0 - step_data[hold_target + 3u].x);
            targets += along * (dot(step_data[hold_target + axis], vec4f(rest + offset, 1.0)) + shape);
            keeps += along * step_data[hold_target + 3u].x;
            shares += along / (1.0 + step_data[hold_target + 3u].y / inverse_mass);
        }
    }
    let correction = shares * (targets + keeps * (now.world_from_own * before) - now.world_from_own * free);
    if (flags & RECORD) != 0u {
        record[collider_count * THREADS + boundary_point] = vec4f(correction / (inverse_mass * now.dt * now.kick), 0.0);
    }
    return correction * now.world_from_own;
}

// The point's remembered side, and its entry of `boundary_indices`.
fn marks_at(slot: u32) -> vec2u {
    return vec2u(sides[slot], boundary_indices[select(0u, slot, (flags & HAS_BOUNDARY) != 0u)]);
}

fn put(slot: u32, u: vec3f, v: vec3f) {
    next_heads[slot] = vec4f(u, v.x);
    next_tails[slot] = v.yz;
}

// A point, with the velocity that its springs and gravity give it.
struct Moving {
    was: Point,
    free: vec3f,
    inverse_mass: f32,
    marks: vec2u,
}

fn moving(was: Point, inverse_mass: f32, marks: vec2u, springs: vec3f) -> Moving {
    return Moving(was, was.v + fma(springs, vec3f(inverse_mass * now.kick * now.stiffness), now.fall), inverse_mass, marks);
}

// Steps a point freely. Returns 1 if more may act on it, and otherwise 0.
fn advance(at: vec3u, slot: u32, p: Moving) -> u32 {
    let present = (p.inverse_mass > 0.0) & (at.y < COUNTS.y);
    if present {
        put(slot, fma(p.free, vec3f(now.dt), p.was.u - now.shift), p.free);
    }
    let is_near = SKIN_POINTS == 0u && !is_clear(swept(vec3f(at) * SPACING, p.was, p.free));
    return u32(present & (is_near | ((p.marks.x | p.marks.y) != 0u)));
}

// Steps a point again, with loads, contact and holds.
fn correct(at: vec3u, slot: u32, thread: u32, p: Moving) {
    let rest = vec3f(at) * SPACING;
    let boundary_index = p.marks.y;
    var v = p.free;
    if boundary_index != 0u {
        v += p.inverse_mass * now.kick * load_on(boundary_index - 1u);
    }
    if SKIN_POINTS > 0u {
        if p.marks.x != 0u {
            v += p.inverse_mass * skin_force(slot);
            sides[slot] = 0u;
        }
    } else if (flags & HARD) == 0u || boundary_index == 0u || !is_held_exactly(boundary_index - 1u) {
        v = collide(slot, thread, swept(rest, p.was, v), p.inverse_mass, p.marks.x, v);
    }
    var u = fma(v, vec3f(now.dt), p.was.u - now.shift);
    if boundary_index != 0u {
        let correction = hold(boundary_index - 1u, rest, p.was.u, u + now.shift, p.inverse_mass);
        u += correction;
        v += correction / now.dt;
    }
    put(slot, u, v);
}

@compute @workgroup_size(WIDTH)
fn main(@builtin(local_invocation_index) lane: u32, @builtin(workgroup_id) tile: vec3u) {
    read_switches();
    let b = select(0u, 4u * tile.y, TALL);
    let c = tile.x * (WIDTH - 1u) + lane;
    let owned = c < COUNTS.z && (lane > 0u || tile.x == 0u);
    let thread = ((tile.z * TILES.y + tile.y) * TILES.x + tile.x) * WIDTH + lane;
    let first = tile.z * MARCH;
    let end = min(first + MARCH, COUNTS.x);
    // The last row of the grid has no springs along b, so it stands for any row that is missing.
    let rows = min(vec4u(b, b + 1u, b + 2u, b + 3u), vec4u(COUNTS.y - 1u));
    let columns = rows * COUNTS.z + min(c, COUNTS.z - 1u);
    let below = min(b - 1u, COUNTS.y - 1u) * COUNTS.z + min(c, COUNTS.z - 1u);
    let marked = sides[ANY_SIDE] != 0u || (flags & HAS_BOUNDARY) != 0u;

    var f = array<Forces, 4>();
    if first > 0u {
        f = layer(first - 1u, columns, below, kinds_at(first - 1u, columns), f).forces;
    }
    // Fetched a round ahead, so that the weights arrive with the points.
    var row_kinds = kinds_at(first, columns);
    for (var a = first; a < end; a++) {
        let slots = a * PLANE + columns;
        var marks = array<vec2u, 4>();
        if marked {
            marks = array(marks_at(slots.x), marks_at(slots.y), marks_at(slots.z), marks_at(slots.w));
        }
        let next_kinds = kinds_at(min(a + 1u, end - 1u), columns);
        let here = layer(a, columns, below, row_kinds, f);
        row_kinds = next_kinds;
        f = here.forces;
        handed[a & 1u][lane] = array(vec4f(f[0][1], f[3][1].x), vec4f(f[1][1], f[3][1].y), vec4f(f[2][1], f[3][1].z));
        workgroupBarrier();
        if owned {
            var got = array<vec4f, 3>();
            if lane > 0u {
                got = handed[a & 1u][lane - 1u];
            }
            let last = vec3f(got[0].w, got[1].w, got[2].w);
            let p0 = moving(here.points[0], here.inverse_mass[0], marks[0], f[0][0] + got[0].xyz);
            let p1 = moving(here.points[1], here.inverse_mass[1], marks[1], f[1][0] + got[1].xyz);
            let p2 = moving(here.points[2], here.inverse_mass[2], marks[2], f[2][0] + got[2].xyz);
            let p3 = moving(here.points[3], here.inverse_mass[3], marks[3], f[3][0] + last);
            var unfinished = advance(vec3u(a, b, c), slots.x, p0)
                | (advance(vec3u(a, b + 1u, c), slots.y, p1) << 1u)
                | (advance(vec3u(a, b + 2u, c), slots.z, p2) << 2u)
                | (advance(vec3u(a, b + 3u, c), slots.w, p3) << 3u);
            for (; unfinished != 0u; unfinished &= unfinished - 1u) {
                let row = firstTrailingBit(unfinished);
                var p = p0;
                if row == 1u {
                    p = p1;
                } else if row == 2u {
                    p = p2;
                } else if row == 3u {
                    p = p3;
                }
                correct(vec3u(a, b + row, c), slots.x + row * COUNTS.z, thread, p);
            }
        }
    }
}
