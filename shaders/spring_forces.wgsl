// The springs of four rows of cells, each computed once. Mirrors `src/spring/cpu/springs.rs`.
// Arrays are indexed only by constants, and no loop is used, so that everything stays in registers.

// Whether the grid has more rows than one thread takes.
const TALL = COUNTS.y > 4u;

// Adds nothing where `rest` is zero, which the compiler may not assume of a sum.
fn plus_rest(value: vec3f, rest: vec3f) -> vec3f {
    return select(value + rest, value, rest == vec3f(0.0));
}

// The force w ((|d| - L) + damping dv.n) n on `a` is d times the last component. For FINE, see `Step::fine` in
// `src/spring/step.rs`; without it, each point's `u` has had its corner's place in the row added.
fn spring(a: Point, b: Point, steps: vec3f, weight: f32) -> vec4f {
    let rest = steps * SPACING;
    let du = b.u - a.u;
    if !FINE {
        let d = plus_rest(du, vec3f(0.0, rest.y, 0.0));
        let inverse = inverseSqrt(fma(d.x, d.x, fma(d.y, d.y, fma(d.z, d.z, 1e-12))));
        let shortening = fma(dot(b.v - a.v, d) * inverse, now.damping, -length(rest));
        return vec4f(d, fma(shortening, inverse, 1.0) * weight);
    }
    let d = plus_rest(du, rest);
    let q = dot(du, plus_rest(d, rest));
    let square = length_squared(q, rest);
    let sum = fma(length(rest), inverseSqrt(square), 1.0);
    return vec4f(d, fma(dot(b.v - a.v, d) * now.damping, sum, q) * weight / (square * sum));
}

// Where all inner planes are alike, as in a box, the first stands for them and stays in the cache.
fn kind_at(a: u32, column: u32) -> u32 {
    return kinds[select(a, min(a, 1u), ALIKE && a + 1u < COUNTS.x) * PLANE + column];
}

fn kinds_at(a: u32, columns: vec4u) -> vec4u {
    return vec4u(kind_at(a, columns.x), kind_at(a, columns.y), kind_at(a, columns.z), kind_at(a, columns.w));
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

// The resistance to compression of the cell between a row and the next along b.
fn resist(low: Row, high: Row, weight: f32, on_low: ptr<function, Forces>, on_high: ptr<function, Forces>) {
    let corners = array(
        low.near.u, low.near_next.u, high.near.u, high.near_next.u, low.far.u, low.far_next.u, high.far.u, high.far_next.u,
    );
    let cell = cell_of(corners, select(vec3f(1.0, 0.0, 1.0), vec3f(0.0), FINE));
    if weight > 0.0 && cell.volume * abs(cell.volume) < cell.square * (ONSET * ONSET) {
        let p = cell_pushes(cell, weight);
        on_low[0] += -p[0] - p[1] - p[2];
        on_low[1] += -p[0] - p[1] + p[2];
        on_low[2] += p[0] - p[1] - p[2];
        on_low[3] += p[0] - p[1] + p[2];
        on_high[0] += -p[0] + p[1] - p[2];
        on_high[1] += -p[0] + p[1] + p[2];
        on_high[2] += p[0] + p[1] - p[2];
        on_high[3] += p[0] + p[1] + p[2];
    }
}

// The springs and the cell between a row and the next along b.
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
    if CELL_STIFFNESS > 0.0 {
        resist(low, high, w[1].w, on_low, on_high);
    }
}

fn corner_at(slot: u32, corner: u32) -> Point {
    let found = point(slot + corner_offset(corner));
    return Point(select(plus_rest(found.u, corner_place(corner)), found.u, FINE), found.v);
}

fn row_at(slot: u32) -> Row {
    return Row(corner_at(slot, 0u), corner_at(slot, 1u), corner_at(slot, 4u), corner_at(slot, 5u));
}

// A thread's four rows in one plane, and the forces on them.
struct Layer {
    points: array<Point, 4>,
    inverse_mass: vec4f,
    forces: array<Forces, 4>,
}

// `columns` are the rows' slots within a plane, and `below` is that of the row before them.
fn layer(a: u32, columns: vec4u, below: u32, row_kinds: vec4u, before: array<Forces, 4>) -> Layer {
    let slots = a * PLANE + columns;
    let r = array(row_at(slots.x), row_at(slots.y), row_at(slots.z), row_at(slots.w));
    let w = array(weights[row_kinds.x], weights[row_kinds.y], weights[row_kinds.z], weights[row_kinds.w]);
    var unused = Forces();
    var f0 = strip(r[0], w[0], before[0]);
    if TALL {
        bridge(row_at(a * PLANE + below), r[0], weights[kind_at(a, below)], &unused, &f0);
    }
    var f1 = strip(r[1], w[1], before[1]);
    bridge(r[0], r[1], w[0], &f0, &f1);
    var f2 = strip(r[2], w[2], before[2]);
    bridge(r[1], r[2], w[1], &f1, &f2);
    var f3 = strip(r[3], w[3], before[3]);
    bridge(r[2], r[3], w[2], &f2, &f3);
    if TALL {
        bridge(r[3], row_at(slots.w + COUNTS.z), w[3], &f3, &unused);
    }
    let inverse_mass = vec4f(w[0][0].x, w[1][0].x, w[2][0].x, w[3][0].x);
    return Layer(array(r[0].near, r[1].near, r[2].near, r[3].near), inverse_mass, array(f0, f1, f2, f3));
}
