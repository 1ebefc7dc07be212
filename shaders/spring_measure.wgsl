// Sums over a lattice. Each job is shared among a row of workgroups, whose few results the host adds up.

// Mirrors `Job` in `src/spring/gpu/boundary.rs`.
struct Job {
    task: u32,
    // The hold or collider.
    index: u32,
    // The range of slots, members or records.
    first: u32,
    end: u32,
}

const WHOLE_BODY = 0u;
const COLLIDER = 1u;
const HOLD = 2u;
const GAUGE = 3u;

struct MeasureUniforms {
    world_from_own: mat3x3f,
    first_reaction: u32,
}

@group(0) @binding(4) var<uniform> uniforms: MeasureUniforms;
@group(0) @binding(5) var<storage, read> jobs: array<Job>;
@group(0) @binding(6) var<storage, read> members: array<u32>;
@group(0) @binding(7) var<storage, read> boundary_indices: array<u32>;
@group(0) @binding(8) var<storage, read> boundary_points: array<BoundaryPoint>;
@group(0) @binding(9) var<storage, read> record: array<vec4f>;
@group(0) @binding(10) var<storage, read_write> results: array<array<vec4f, 3>>;

// The force that one hold applies to a point, along the world's axes.
fn reaction(slot: u32, hold: u32) -> vec3f {
    let boundary_index = boundary_indices[slot];
    if boundary_index == 0u {
        return vec3f(0.0);
    }
    let holds = boundary_points[boundary_index - 1u].holds;
    let force = record[uniforms.first_reaction + boundary_index - 1u].xyz;
    return select(vec3f(0.0), force, vec3u(holds[0], holds[1], holds[2]) == vec3u(hold));
}

// The squared extension of the spring between two corners of the cell that starts at `slot`.
fn strained(slot: u32, start: u32, end: u32) -> f32 {
    let du = point(slot + corner_offset(end)).u - point(slot + corner_offset(start)).u;
    let longer = extension(du, corner_place(end) - corner_place(start));
    return longer * longer;
}

// The sum of k (|d| - L)^2 over the springs that a slot owns.
fn elastic(slot: u32, w: Weights) -> f32 {
    return w[0].y * strained(slot, 0u, 1u) + w[0].z * strained(slot, 0u, 2u) + w[1].x * strained(slot, 0u, 4u)
        + w[0].w * (strained(slot, 0u, 3u) + strained(slot, 1u, 2u))
        + w[1].y * (strained(slot, 0u, 5u) + strained(slot, 1u, 4u))
        + w[1].z * (strained(slot, 0u, 6u) + strained(slot, 2u, 4u))
        + w[1].w * (strained(slot, 0u, 7u) + strained(slot, 1u, 6u) + strained(slot, 2u, 5u) + strained(slot, 3u, 4u));
}

// The squared speed of a neighbour relative to the point, if a spring joins them.
fn relative_speed_squared(slot: u32, corner: u32, weight: f32) -> f32 {
    let relative = point(slot + corner_offset(corner)).v - point(slot).v;
    return select(0.0, dot(relative, relative), weight > 0.0);
}

@compute @workgroup_size(GROUP)
fn main(
    @builtin(local_invocation_index) lane: u32,
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
) {
    let job = jobs[group.y];
    var first = vec4f(0.0);
    var second = vec4f(0.0);
    var third = vec4f(0.0);
    for (var item = job.first + group.x * GROUP + lane; item < job.end; item += groups.x * GROUP) {
        if job.task == COLLIDER {
            first += record[item];
        } else if job.task == WHOLE_BODY {
            let w = weights[kinds[item]];
            let here = point(item);
            if w[0].x > 0.0 {
                first += vec4f(here.u, dot(here.v, here.v)) / w[0].x;
            }
            let fastest = max(relative_speed_squared(item, 1u, w[0].y), max(relative_speed_squared(item, 2u, w[0].z), relative_speed_squared(item, 4u, w[1].x)));
            let cell = cell_at(item);
            let energy = elastic(item, w) + w[1].w * CELL_STIFFNESS * shortfall(cell) * shortfall(cell);
            let inverted = f32(w[1].w > 0.0 && cell.volume <= 0.0);
            second = vec4f(second.xy + vec2f(energy, inverted), 0.0, max(second.w, fastest));
        } else {
            let slot = members[item];
            let moved = point(slot).u;
            first += vec4f(moved, 0.0);
            if job.task == GAUGE {
                first.w += probe(slot).stress;
            } else {
                let force = reaction(slot, job.index);
                second += vec4f(force, 0.0);
                third += vec4f(cross(uniforms.world_from_own * (rest_place(slot) + moved), force), 0.0);
            }
        }
    }
    let sums = array(
        reduce(lane, first, vec4(false)),
        reduce(lane, second, vec4(false, false, false, true)),
        reduce(lane, third, vec4(false)),
    );
    if lane == 0u {
        results[group.y * groups.x + group.x] = sums;
    }
}
