// Writes the displacement of each listed point, in world axes and metres, with the value that colours it. Each
// workgroup also gives the greatest position and value among its points, and the greatest of their negatives.

// Mirrors `PaintUniforms` in `src/spring/gpu/stored.rs`.
struct PaintUniforms {
    world_from_own: mat3x3f,
    // Added to every displacement, in metres.
    offset: vec3f,
    // 0 displacement, 1 velocity, 2 strain.
    field: u32,
    // 0, 1 or 2 for an axis, or 3 for the norm.
    component: u32,
    count: u32,
}

@group(0) @binding(4) var<uniform> uniforms: PaintUniforms;
@group(0) @binding(5) var<storage, read> slots: array<u32>;
@group(0) @binding(6) var<storage, read_write> nodes: array<vec4f>;
@group(0) @binding(7) var<storage, read_write> extremes: array<array<vec4f, 2>>;

@compute @workgroup_size(GROUP)
fn main(
    @builtin(local_invocation_index) lane: u32,
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
) {
    var high = vec4f(-3e38);
    var negated_low = high;
    for (var node = group.x * GROUP + lane; node < uniforms.count; node += groups.x * GROUP) {
        let slot = slots[node];
        let here = point(slot);
        let moved = uniforms.world_from_own * here.u + uniforms.offset;
        let vector = select(moved, uniforms.world_from_own * here.v, uniforms.field == 1u);
        var value = vec4f(vector, length(vector))[uniforms.component];
        if uniforms.field == 2u {
            value = probe(slot).strain;
        }
        nodes[node] = vec4f(moved, value);
        let entry = vec4f(uniforms.world_from_own * (rest_place(slot) + here.u), value);
        high = max(high, entry);
        negated_low = max(negated_low, -entry);
    }
    let found = array(reduce(lane, high, vec4(true)), reduce(lane, negated_low, vec4(true)));
    if lane == 0u {
        extremes[group.x] = found;
    }
}
