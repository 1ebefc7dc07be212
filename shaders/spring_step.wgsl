// One step of a lattice, with each spring computed once. Mirrors `src/spring/cpu/springs.rs` and `motion.rs`.
//
// A thread takes four rows along b at one place along c, and marches MARCH planes along a. It sums the springs of its
// cells in registers, carries the forces on the far plane to the next round, and hands those on the next place along c
// to its neighbour through workgroup memory. At the edges of a thread's rows, a march or a workgroup, springs are
// computed from both sides.

// Whether the grid has more rows than one thread takes.
const TALL = COUNTS.y > 4u;

// Mirrors `Step` in `src/spring/gpu/uniforms.rs`.
struct Step {
    // Gravity times kick.
    fall: vec3f,
    dt: f32,
    shift: vec3f,
    kick: f32,
    // ks and kd, times kick, and mu.
    law: vec3f,
    previous_dt: f32,
    world_from_own: mat3x3f,
    // See `Clearance` in `src/spring/step.rs`.
    planes: mat2x4f,
    ball: vec4f,
    stiffness: f32,
    damping: f32,
    obstacle_count: u32,
    flags: u32,
    // Where this step's entries start in `script`.
    aims: u32,
    load_scales: u32,
    obstacles: array<Obstacle, MAX_COLLIDERS>,
}

const HAS_TIES = 1u;
const FORGET_SIDES = 2u;
const RECORD = 4u;
// The entry of `sides` after the last slot's. It is set once a point has remembered a side; until then none is read.
const ANY_SIDE = COUNTS.x * PLANE;

struct Pull {
    force: vec3f,
    load: u32,
}

@group(0) @binding(4) var<uniform> now: Step;
@group(0) @binding(5) var<storage, read_write> next_heads: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> next_tails: array<vec2f>;
@group(0) @binding(7) var<storage, read_write> sides: array<u32>;
// For each slot, 1 more than the index of its tie, or 0.
@group(0) @binding(8) var<storage, read> links: array<u32>;
@group(0) @binding(9) var<storage, read> ties: array<Tie>;
@group(0) @binding(10) var<storage, read> pulls: array<Pull>;
// For each step: four entries for each hold (its target by rows, then keep and slack), and one for each load.
@group(0) @binding(11) var<storage, read> script: array<vec4f>;
// The force of each collider on each thread's points, and then the force of the holds on each tie.
@group(0) @binding(12) var<storage, read_write> record: array<vec4f>;

// Two sets, used in turn, so that a plane needs one barrier.
var<workgroup> handed: array<array<array<vec4f, 3>, WIDTH>, 2>;

// Adds nothing where `rest` is zero, which the compiler may not assume of a sum.
fn plus_rest(value: vec3f, rest: vec3f) -> vec3f {
    return select(value + rest, value, rest == vec3f(0.0));
}

// The force w ((|d| - L) + damping dv.n) n on `a` is d times the last component. |d| - L comes from
// q = |d|^2 - L^2 = du.(d + D), which keeps the digits of a small strain.
fn spring(a: Point, b: Point, steps: vec3f, weight: f32) -> vec4f {
    let rest = steps * SPACING;
    let du = b.u - a.u;
    let d = plus_rest(du, rest);
    let q = dot(du, plus_rest(d, rest));
    let square = length_squared(q, rest);
    let inverse = inverseSqrt(square);
    let sum = fma(length(rest), inverse, 1.0);
    return vec4f(d, fma(dot(b.v - a.v, d) * now.damping, sum, q) * weight / (square * sum));
}

// At least the distance that a point moved in the last step.
fn travel(velocity: vec3f) -> f32 {
    return (abs(velocity.x) + abs(velocity.y) + abs(velocity.z)) * now.previous_dt;
}

fn is_clear(position: vec3f, velocity: vec3f) -> bool {
    let heights = vec4f(position, 1.0) * now.planes;
    let from_ball = position - now.ball.xyz;
    let reach = now.ball.w + travel(velocity);
    return (min(heights.x, heights.y) >= 0.0) & (dot(from_ball, from_ball) > reach * reach);
}

// The velocity `free` after the colliders have acted on it.
fn collide(slot: u32, thread: u32, position: vec3f, velocity: vec3f, lightness: f32, stored: u32, free: vec3f) -> vec3f {
    let side = select(stored, 0u, (now.flags & FORGET_SIDES) != 0u);
    var kept = 0u;
    var next = free;
    for (var index = 0u; index < now.obstacle_count; index++) {
        let obstacle = &now.obstacles[index];
        var found = Touch(vec3f(0.0, 1.0, 0.0), -dot(vec4f(position, 1.0), obstacle.solid_from_grid[1]), false);
        if obstacle.shape != SOLID_PLANE {
            let at = vec4f(position, 1.0) * obstacle.solid_from_grid;
            let beyond = max(abs(at) - obstacle.half_size, vec3f(0.0));
            let reach = obstacle.reach + travel(velocity);
            if dot(beyond, beyond) > reach * reach && side == 0u {
                continue;
            }
            let back = (velocity - vec4f(position, 1.0) * obstacle.velocity) * now.previous_dt;
            let previous = at - vec4f(back, 0.0) * obstacle.solid_from_grid;
            found = touch(obstacle.shape, obstacle.half_size, obstacle.radius, at, previous, unpack_side(side, index));
        }
        if found.depth > 0.0 {
            if found.remember && (side >> 18u == index + 1u || kept == 0u) {
                kept = pack_side(index, found.normal);
            }
            let carried = vec4f(position, 1.0) * obstacle.velocity;
            let law = vec3f(now.law.xy * min(lightness, MAX_CONTACT_LIGHTNESS), now.law.z);
            let normal = (obstacle.solid_from_grid * found.normal).xyz;
            let change = contact_force(law, found.depth, normal, velocity - carried, carried - next);
            next += change;
            if (now.flags & RECORD) != 0u {
                record[index * THREADS + thread] += vec4f(change / (lightness * now.kick), 0.0);
            }
        }
    }
    if kept != stored {
        sides[slot] = kept;
        sides[ANY_SIDE] = 1u;
    }
    return next;
}

fn load_on(tie: u32) -> vec3f {
    var force = vec3f(0.0);
    for (var pull = ties[tie].first_pull; pull < ties[tie].end_pull; pull++) {
        force += pulls[pull].force * script[now.load_scales + pulls[pull].load].x;
    }
    return force;
}

// What the holds add to a step that would take a point from the displacement `before` to `free`.
fn hold(tie: u32, rest: vec3f, before: vec3f, free: vec3f, lightness: f32) -> vec3f {
    var targets = vec3f(0.0);
    var keeps = vec3f(0.0);
    var shares = vec3f(0.0);
    for (var axis = 0u; axis < 3u; axis++) {
        let owner = ties[tie].holds[axis];
        if owner != FREE {
            let aim = now.aims + 4u * owner;
            let along = select(vec3f(0.0), vec3f(1.0), vec3u(0u, 1u, 2u) == vec3u(axis));
            targets += along * dot(script[aim + axis], vec4f(rest, 1.0));
            keeps += along * script[aim + 3u].x;
            shares += along / (1.0 + script[aim + 3u].y / lightness);
        }
    }
    let correction = shares * (targets + keeps * (now.world_from_own * before) - now.world_from_own * free);
    if (now.flags & RECORD) != 0u {
        record[now.obstacle_count * THREADS + tie] = vec4f(correction / (lightness * now.dt * now.kick), 0.0);
    }
    return correction * now.world_from_own;
}

// Where all inner planes are alike, as in a box, the first stands for them and stays in the cache.
fn weights_at(a: u32, column: u32) -> Weights {
    return weights[kinds[select(a, min(a, 1u), ALIKE && a + 1u < COUNTS.x) * PLANE + column]];
}

// The point's remembered side, and its link.
fn marks_at(slot: u32) -> vec2u {
    return vec2u(sides[slot], links[select(0u, slot, (now.flags & HAS_TIES) != 0u)]);
}

fn put(slot: u32, u: vec3f, v: vec3f) {
    next_heads[slot] = vec4f(u, v.x);
    next_tails[slot] = v.yz;
}

// A point, with the velocity that its springs and gravity give it.
struct Moving {
    was: Point,
    free: vec3f,
    lightness: f32,
    marks: vec2u,
}

fn moving(was: Point, lightness: f32, marks: vec2u, springs: vec3f) -> Moving {
    return Moving(was, was.v + fma(springs, vec3f(lightness * now.kick * now.stiffness), now.fall), lightness, marks);
}

// Steps a point freely. Returns 1 if more may act on it, and otherwise 0.
fn advance(at: vec3u, slot: u32, p: Moving) -> u32 {
    let present = (p.lightness > 0.0) & (at.y < COUNTS.y);
    if present {
        put(slot, fma(p.free, vec3f(now.dt), p.was.u - now.shift), p.free);
    }
    return u32(present & (!is_clear(vec3f(at) * SPACING + p.was.u, p.was.v) | ((p.marks.x | p.marks.y) != 0u)));
}

// Steps a point again, with loads, contact and holds.
fn correct(at: vec3u, slot: u32, thread: u32, p: Moving) {
    let rest = vec3f(at) * SPACING;
    let link = p.marks.y;
    var v = p.free;
    if link != 0u {
        v += p.lightness * now.kick * load_on(link - 1u);
    }
    v = collide(slot, thread, rest + p.was.u, p.was.v, p.lightness, p.marks.x, v);
    var u = fma(v, vec3f(now.dt), p.was.u - now.shift);
    if link != 0u {
        let correction = hold(link - 1u, rest, p.was.u, u + now.shift, p.lightness);
        u += correction;
        v += correction / now.dt;
    }
    put(slot, u, v);
}

// Four points of one row: a slot and the next along c, in this plane and in the next.
struct Row {
    near: Point,
    near_next: Point,
    far: Point,
    far_next: Point,
}

// The forces on a row's points, in the same order.
alias Forces = array<vec3f, 4>;

// Adds a spring's force to the first sum and takes it from the second.
fn exert(pull: vec4f, on_a: ptr<function, Forces>, a: u32, on_b: ptr<function, Forces>, b: u32) {
    on_a[a] = fma(pull.www, pull.xyz, on_a[a]);
    on_b[b] = fma(-pull.www, pull.xyz, on_b[b]);
}

// The springs within a row, added to what the plane before left on its near points.
fn strip(row: Row, w: Weights, before: Forces) -> Forces {
    let along_c = spring(row.near, row.near_next, vec3f(0.0, 0.0, 1.0), w[0].y);
    let along_a = spring(row.near, row.far, vec3f(1.0, 0.0, 0.0), w[1].x);
    let rising = spring(row.near, row.far_next, vec3f(1.0, 0.0, 1.0), w[1].y);
    let falling = spring(row.near_next, row.far, vec3f(1.0, 0.0, -1.0), w[1].y);
    return Forces(
        before[2] + along_c.w * along_c.xyz + along_a.w * along_a.xyz + rising.w * rising.xyz,
        before[3] - along_c.w * along_c.xyz + falling.w * falling.xyz,
        -along_a.w * along_a.xyz - falling.w * falling.xyz,
        -rising.w * rising.xyz,
    );
}

// The springs between a row and the next along b.
fn bridge(low: Row, high: Row, w: Weights, on_low: ptr<function, Forces>, on_high: ptr<function, Forces>) {
    exert(spring(low.near, high.near, vec3f(0.0, 1.0, 0.0), w[0].z), on_low, 0u, on_high, 0u);
    exert(spring(low.near, high.near_next, vec3f(0.0, 1.0, 1.0), w[0].w), on_low, 0u, on_high, 1u);
    exert(spring(low.near_next, high.near, vec3f(0.0, 1.0, -1.0), w[0].w), on_low, 1u, on_high, 0u);
    exert(spring(low.far, high.near, vec3f(-1.0, 1.0, 0.0), w[1].z), on_low, 2u, on_high, 0u);
    exert(spring(low.far_next, high.near, vec3f(-1.0, 1.0, -1.0), w[1].w), on_low, 3u, on_high, 0u);
    exert(spring(low.far, high.near_next, vec3f(-1.0, 1.0, 1.0), w[1].w), on_low, 2u, on_high, 1u);
    exert(spring(low.near, high.far, vec3f(1.0, 1.0, 0.0), w[1].z), on_low, 0u, on_high, 2u);
    exert(spring(low.near, high.far_next, vec3f(1.0, 1.0, 1.0), w[1].w), on_low, 0u, on_high, 3u);
    exert(spring(low.near_next, high.far, vec3f(1.0, 1.0, -1.0), w[1].w), on_low, 1u, on_high, 2u);
}

fn row_at(slot: u32) -> Row {
    return Row(point(slot), point(slot + 1u), point(slot + PLANE), point(slot + PLANE + 1u));
}

@compute @workgroup_size(WIDTH)
fn main(@builtin(local_invocation_index) lane: u32, @builtin(workgroup_id) tile: vec3u) {
    let b = select(0u, 4u * tile.y, TALL);
    let c = tile.x * (WIDTH - 1u) + lane;
    let owned = c < COUNTS.z && (lane > 0u || tile.x == 0u);
    let thread = ((tile.z * TILES.y + tile.y) * TILES.x + tile.x) * WIDTH + lane;
    let first = tile.z * MARCH;
    let start = max(first, 1u) - 1u;
    let end = min(first + MARCH, COUNTS.x);
    // The last row of the grid has no springs along b, so it stands for any row that is missing.
    let rows = min(vec4u(b, b + 1u, b + 2u, b + 3u), vec4u(COUNTS.y - 1u));
    let columns = rows * COUNTS.z + min(c, COUNTS.z - 1u);
    let below = min(b - 1u, COUNTS.y - 1u) * COUNTS.z + min(c, COUNTS.z - 1u);
    let marked = sides[ANY_SIDE] != 0u || (now.flags & HAS_TIES) != 0u;

    var f0: Forces;
    var f1: Forces;
    var f2: Forces;
    var f3: Forces;
    for (var a = start; a < end; a++) {
        let slots = a * PLANE + columns;
        let r0 = row_at(slots.x);
        let r1 = row_at(slots.y);
        let r2 = row_at(slots.z);
        let r3 = row_at(slots.w);
        let w0 = weights_at(a, columns.x);
        let w1 = weights_at(a, columns.y);
        let w2 = weights_at(a, columns.z);
        let w3 = weights_at(a, columns.w);
        var marks = array<vec2u, 4>();
        if marked {
            marks = array(marks_at(slots.x), marks_at(slots.y), marks_at(slots.z), marks_at(slots.w));
        }
        var unused: Forces;
        f0 = strip(r0, w0, f0);
        if TALL {
            bridge(row_at(a * PLANE + below), r0, weights_at(a, below), &unused, &f0);
        }
        f1 = strip(r1, w1, f1);
        bridge(r0, r1, w0, &f0, &f1);
        f2 = strip(r2, w2, f2);
        bridge(r1, r2, w1, &f1, &f2);
        f3 = strip(r3, w3, f3);
        bridge(r2, r3, w2, &f2, &f3);
        if TALL {
            bridge(r3, row_at(slots.w + COUNTS.z), w3, &f3, &unused);
        }
        if a < first {
            continue;
        }
        handed[a & 1u][lane] = array(vec4f(f0[1], f3[1].x), vec4f(f1[1], f3[1].y), vec4f(f2[1], f3[1].z));
        workgroupBarrier();
        if owned {
            var got = array<vec4f, 3>();
            if lane > 0u {
                got = handed[a & 1u][lane - 1u];
            }
            let p0 = moving(r0.near, w0[0].x, marks[0], f0[0] + got[0].xyz);
            let p1 = moving(r1.near, w1[0].x, marks[1], f1[0] + got[1].xyz);
            let p2 = moving(r2.near, w2[0].x, marks[2], f2[0] + got[2].xyz);
            let p3 = moving(r3.near, w3[0].x, marks[3], f3[0] + vec3f(got[0].w, got[1].w, got[2].w));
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
