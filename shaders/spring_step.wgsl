// One step of a lattice, with each spring computed once. Mirrors `src/spring/cpu/springs.rs` and `motion.rs`.
//
// A workgroup takes a tile of WIDTH x ROWS cells and marches MARCH planes along a. A thread sums the 13 springs of its
// cell onto the 8 corners. It keeps the far four in registers for the next plane, and hands three of the near four to
// its neighbours through workgroup memory. Tiles overlap by a row, a column and a plane, which only feed the others.

const TILE = WIDTH * ROWS;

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
    stiffness: f32,
    damping: f32,
    obstacle_count: u32,
    flags: u32,
    // Where this step's entries start in `script`.
    aims: u32,
    load_scales: u32,
    obstacles: array<Obstacle, MAX_COLLIDERS>,
}

const HAS_SOLIDS = 1u;
const HAS_TIES = 2u;
const FORGET_SIDES = 4u;
const RECORD = 8u;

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
var<workgroup> handed: array<vec4f, 6u * TILE>;

// Adds nothing where `rest` is zero, which the compiler may not assume of a sum.
fn plus_rest(value: vec3f, rest: vec3f) -> vec3f {
    return select(value + rest, value, rest == vec3f(0.0));
}

// Adds w ((|d| - L) + damping dv.n) n to the first force and takes it from the second. |d| - L comes from
// q = |d|^2 - L^2 = du.(d + D), which keeps the digits of a small strain.
fn spring(a: Point, b: Point, steps: vec3f, weight: f32, on_a: ptr<function, vec3f>, on_b: ptr<function, vec3f>) {
    let rest = steps * SPACING;
    let du = b.u - a.u;
    let d = plus_rest(du, rest);
    let q = dot(du, plus_rest(d, rest));
    let square = length_squared(q, rest);
    let inverse = inverseSqrt(square);
    let sum = fma(length(rest), inverse, 1.0);
    let pull = fma(dot(b.v - a.v, d) * now.damping, sum, q) * weight / (square * sum);
    *on_a = fma(vec3f(pull), d, *on_a);
    *on_b = fma(vec3f(-pull), d, *on_b);
}

// The velocity `free` after the colliders have acted on it.
fn collide(slot: u32, thread: u32, position: vec3f, velocity: vec3f, lightness: f32, free: vec3f) -> vec3f {
    var stored = 0u;
    if (now.flags & (HAS_SOLIDS | FORGET_SIDES)) != 0u {
        stored = sides[slot];
    }
    let side = select(stored, 0u, (now.flags & FORGET_SIDES) != 0u);
    let travel = (abs(velocity.x) + abs(velocity.y) + abs(velocity.z)) * now.previous_dt;
    var kept = 0u;
    var next = free;
    for (var index = 0u; index < now.obstacle_count; index++) {
        let obstacle = &now.obstacles[index];
        var found = Touch(vec3f(0.0, 1.0, 0.0), -dot(vec4f(position, 1.0), obstacle.solid_from_grid[1]), false);
        if obstacle.shape != SOLID_PLANE {
            let at = vec4f(position, 1.0) * obstacle.solid_from_grid;
            let beyond = max(abs(at) - obstacle.half_size, vec3f(0.0));
            let reach = obstacle.reach + travel;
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

fn advance(slot: u32, thread: u32, rest: vec3f, was: Point, lightness: f32, springs: vec3f) {
    var force = springs * now.stiffness;
    var link = 0u;
    if (now.flags & HAS_TIES) != 0u {
        link = links[slot];
        if link != 0u {
            force += load_on(link - 1u);
        }
    }
    var v = collide(slot, thread, rest + was.u, was.v, lightness, was.v + fma(force, vec3f(lightness * now.kick), now.fall));
    var u = fma(v, vec3f(now.dt), was.u - now.shift);
    if link != 0u {
        let correction = hold(link - 1u, rest, was.u, u + now.shift, lightness);
        u += correction;
        v += correction / now.dt;
    }
    next_heads[slot] = vec4f(u, v.x);
    next_tails[slot] = v.yz;
}

@compute @workgroup_size(WIDTH, ROWS)
fn main(@builtin(local_invocation_id) local: vec3u, @builtin(workgroup_id) tile: vec3u) {
    // The last row of a thin slab has few springs. Rotating the rows spreads that row over the GPU's schedulers.
    let row = (local.y + ROTATE * (tile.x + tile.z)) % ROWS;
    let b = tile.y * (ROWS - 1u) + row;
    let c = tile.x * (WIDTH - 1u) + local.x;
    let inside = b < COUNTS.y && c < COUNTS.z;
    let owned = inside && (row > 0u || tile.y == 0u) && (local.x > 0u || tile.x == 0u);
    let lane = row * WIDTH + local.x;
    let thread = ((tile.z * TILES.y + tile.y) * TILES.x + tile.x) * TILE + lane;
    let first = tile.z * MARCH;
    let end = min(first + MARCH, COUNTS.x);

    var f4 = vec3f(0.0);
    var f5 = vec3f(0.0);
    var f6 = vec3f(0.0);
    var f7 = vec3f(0.0);
    for (var a = max(first, 1u) - 1u; a < end; a++) {
        var f0 = f4;
        var f1 = f5;
        var f2 = f6;
        var f3 = f7;
        f4 = vec3f(0.0);
        f5 = vec3f(0.0);
        f6 = vec3f(0.0);
        f7 = vec3f(0.0);
        let slot = a * PLANE + b * COUNTS.z + c;
        var p0: Point;
        var lightness = 0.0;
        if inside {
            let kind = kinds[slot];
            p0 = point(slot);
            let p1 = point(slot + 1u);
            let p4 = point(slot + PLANE);
            let p5 = point(slot + PLANE + 1u);
            let low = weights[kind][0];
            let high = weights[kind][1];
            lightness = low.x;
            if b + 1u < COUNTS.y {
                let p2 = point(slot + COUNTS.z);
                let p3 = point(slot + COUNTS.z + 1u);
                let p6 = point(slot + PLANE + COUNTS.z);
                let p7 = point(slot + PLANE + COUNTS.z + 1u);
                if a >= first {
                    spring(p0, p2, vec3f(0.0, 1.0, 0.0), low.z, &f0, &f2);
                    spring(p0, p3, vec3f(0.0, 1.0, 1.0), low.w, &f0, &f3);
                    spring(p1, p2, vec3f(0.0, 1.0, -1.0), low.w, &f1, &f2);
                }
                spring(p2, p4, vec3f(1.0, -1.0, 0.0), high.z, &f2, &f4);
                spring(p2, p5, vec3f(1.0, -1.0, 1.0), high.w, &f2, &f5);
                spring(p3, p4, vec3f(1.0, -1.0, -1.0), high.w, &f3, &f4);
                spring(p0, p6, vec3f(1.0, 1.0, 0.0), high.z, &f0, &f6);
                spring(p0, p7, vec3f(1.0, 1.0, 1.0), high.w, &f0, &f7);
                spring(p1, p6, vec3f(1.0, 1.0, -1.0), high.w, &f1, &f6);
            }
            spring(p0, p4, vec3f(1.0, 0.0, 0.0), high.x, &f0, &f4);
            spring(p0, p5, vec3f(1.0, 0.0, 1.0), high.y, &f0, &f5);
            spring(p1, p4, vec3f(1.0, 0.0, -1.0), high.y, &f1, &f4);
            spring(p0, p1, vec3f(0.0, 0.0, 1.0), low.y, &f0, &f1);
        }
        if a < first {
            continue;
        }
        let mine = (a & 1u) * 3u * TILE + lane;
        handed[mine] = vec4f(f1, 0.0);
        handed[mine + TILE] = vec4f(f2, 0.0);
        handed[mine + 2u * TILE] = vec4f(f3, 0.0);
        workgroupBarrier();
        if owned && lightness > 0.0 {
            if c > 0u {
                f0 += handed[mine - 1u].xyz;
            }
            if b > 0u {
                f0 += handed[mine + TILE - WIDTH].xyz;
                if c > 0u {
                    f0 += handed[mine + 2u * TILE - WIDTH - 1u].xyz;
                }
            }
            advance(slot, thread, vec3f(vec3u(a, b, c)) * SPACING, p0, lightness, f0);
        }
    }
}
