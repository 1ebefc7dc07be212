// Moves a body's drawn surface with its nodes, then finds the surface's normals.
// Lengths are in units of the body's size, about the middle of its rest shape.

struct Embedding {
    nodes: array<u32, 10>,
    weights: array<f32, 10>,
}

// xyz: a rest position. w: 1 / size, which turns metres into these units.
@group(0) @binding(0) var<storage, read> rest: array<vec4f>;
@group(0) @binding(1) var<storage, read> embeddings: array<Embedding>;
// xyz: a displacement in metres. w: the value that colours it.
@group(0) @binding(2) var<storage, read> nodes: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> placed: array<vec4f>;

fn thread_index(id: vec3u, groups: vec3u) -> u32 {
    return id.y * groups.x * 64u + id.x;
}

@compute @workgroup_size(64)
fn place(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let point = thread_index(id, groups);
    if point >= arrayLength(&rest) {
        return;
    }
    var sum = vec4f(0.0);
    for (var k = 0; k < 10; k++) {
        sum += embeddings[point].weights[k] * nodes[embeddings[point].nodes[k]];
    }
    placed[point] = vec4f(rest[point].xyz + sum.xyz * rest[point].w, sum.w);
}

@group(0) @binding(0) var<storage, read> points: array<vec4f>;
// For each corner of each triangle: its point, and its normal.
@group(0) @binding(1) var<storage, read> corners: array<vec2u>;
// Normal n belongs to the fan of triangles fans[starts[n] .. starts[n + 1]].
@group(0) @binding(2) var<storage, read> starts: array<u32>;
@group(0) @binding(3) var<storage, read> fans: array<u32>;
// Each normal in the axes of its fan: two tangents, and the mean normal.
@group(0) @binding(4) var<storage, read> local_normals: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> normals: array<vec4f>;

fn direction(vector: vec3f) -> vec3f {
    return vector / max(length(vector), 1e-30);
}

@compute @workgroup_size(64)
fn shade(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let normal = thread_index(id, groups);
    if normal + 1u >= arrayLength(&starts) {
        return;
    }
    var sum = vec3f(0.0);
    var edge = vec3f(0.0);
    for (var k = starts[normal]; k < starts[normal + 1u]; k++) {
        let first = 3u * fans[k];
        let a = points[corners[first].x].xyz;
        edge = points[corners[first + 1u].x].xyz - a;
        sum += cross(edge, points[corners[first + 2u].x].xyz - a);
    }
    let mean = direction(sum);
    let tangent = direction(cross(mean, edge));
    normals[normal] = vec4f(mat3x3f(tangent, cross(mean, tangent), mean) * local_normals[normal].xyz, 0.0);
}
