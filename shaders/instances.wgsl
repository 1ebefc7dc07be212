// What is not a body: the backdrop, planes, and solids such as arrows and colliders.

struct Backdrop {
    @builtin(position) clip: vec4f,
    @location(0) height: f32,
}

@vertex
fn backdrop_vertex(@builtin(vertex_index) corner: u32) -> Backdrop {
    let at = vec2f(f32(corner & 1u), f32(corner >> 1u));
    return Backdrop(vec4f(at * 2.0 - 1.0, 0.0, 1.0), at.y);
}

@fragment
fn backdrop_fragment(in: Backdrop) -> @location(0) vec4f {
    let low = mix(vec3f(0.945, 0.953, 0.965), vec3f(0.17, 0.195, 0.245), globals.right.w);
    let high = mix(vec3f(0.855, 0.885, 0.925), vec3f(0.085, 0.1, 0.135), globals.right.w);
    return vec4f(mix(low, high, in.height * in.height), 1.0);
}

// An instance: the columns of its transform, and its colour. A plane's w entries place and space its grid,
// and y.w says whether it has one.
// A solid's x.w is its marking: 1 for pips, 2 for a band.
struct Instance {
    @location(0) x: vec4f,
    @location(1) y: vec4f,
    @location(2) z: vec4f,
    @location(3) origin: vec4f,
    @location(4) color: vec4f,
}

fn place(instance: Instance, own: vec3f) -> vec3f {
    return instance.origin.xyz + mat3x3f(instance.x.xyz, instance.y.xyz, instance.z.xyz) * own;
}

struct Plane {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) own: vec2f,
    @location(2) grid: vec2f,
    @location(3) color: vec4f,
}

@vertex
fn plane_vertex(@builtin(vertex_index) corner: u32, instance: Instance) -> Plane {
    let own = vec2f(f32(corner & 1u), f32(corner >> 1u)) * 2.0 - 1.0;
    let position = place(instance, vec3f(own.x, 0.0, own.y));
    return Plane(to_clip(position), position, own, own * instance.origin.w + vec2f(instance.x.w, instance.z.w), instance.color);
}

@fragment
fn plane_fragment(in: Plane) -> @location(0) vec4f {
    let rate = fwidth(in.grid) * globals.scale.w;
    let distances = abs(fract(in.grid + 0.5) - 0.5) / rate;
    let line = saturate(1.0 - min(distances.x, distances.y)) * (1.0 - smoothstep(0.04, 0.2, max(rate.x, rate.y)));
    let fade = 1.0 - smoothstep(0.25, 1.0, length(in.own));
    let is_dark = globals.right.w;
    let shade = mix(0.24, 0.42, is_dark) * (1.0 - sunlight(in.position, 7.0, 20));
    let shadow = vec4f(vec3f(0.13, 0.18, 0.3) * (1.0 - is_dark), 1.0) * shade;
    let floor = vec4f(in.color.rgb * mix(1.0, 0.42, is_dark), 1.0) * in.color.a;
    let ruled = mix(floor, vec4f(mix(vec3f(0.13, 0.18, 0.3), vec3f(0.8), is_dark), 1.0), 0.1 * line);
    return (shadow + ruled * (1.0 - shade)) * fade;
}

struct Solid {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) own: vec3f,
    @location(3) @interpolate(flat) color: vec4f,
    // The first two columns of its rotation, and its marking.
    @location(4) @interpolate(flat) x: vec4f,
    @location(5) @interpolate(flat) y: vec3f,
}

@vertex
fn solid_vertex(instance: Instance, @location(5) own: vec3f, @location(6) normal: vec3f) -> Solid {
    // The columns are at right angles, so this is the inverse transpose.
    let squares = vec3f(dot(instance.x.xyz, instance.x.xyz), dot(instance.y.xyz, instance.y.xyz), dot(instance.z.xyz, instance.z.xyz));
    let turned = normalize(mat3x3f(instance.x.xyz, instance.y.xyz, instance.z.xyz) * (normal / squares));
    let position = place(instance, own);
    return Solid(to_clip(position), position, turned, own, instance.color, vec4f(normalize(instance.x.xyz), instance.x.w), normalize(instance.y.xyz));
}

// How far a point of the cube is from the edge of the nearest pip. Opposite faces add up to seven.
fn from_pip(own: vec3f) -> f32 {
    let size = abs(own);
    var across = own.xy;
    var count = select(4u, 3u, own.z > 0.0);
    if size.x >= max(size.y, size.z) {
        across = own.yz;
        count = select(5u, 2u, own.x > 0.0);
    } else if size.y >= size.z {
        across = own.zx;
        count = select(6u, 1u, own.y > 0.0);
    }
    // A bit for each place of a 3 x 3 grid.
    var patterns = array(0x010u, 0x101u, 0x111u, 0x145u, 0x155u, 0x16du);
    let cell = clamp(round(across / 0.5), vec2f(-1.0), vec2f(1.0));
    let has_pip = ((patterns[count - 1u] >> u32(3.0 * cell.y + cell.x + 4.0)) & 1u) != 0u;
    return select(1.0, length(across - 0.5 * cell) - 0.18, has_pip);
}

fn solid_color(in: Solid) -> vec3f {
    let blur = length(fwidth(in.own)) * 0.6;
    var normal = normalize(in.normal);
    var from_ink = 1.0;
    if in.x.w > 1.5 {
        from_ink = abs(in.own.x) - 0.09;
    } else if in.x.w > 0.5 {
        from_ink = from_pip(in.own);
        // Shaded as if its edges were rounded.
        normal = mat3x3f(in.x.xyz, in.y, cross(in.x.xyz, in.y)) * normalize(in.own - clamp(in.own, vec3f(-0.85), vec3f(0.85)));
    }
    let albedo = mix(vec3f(0.015, 0.02, 0.04), to_linear(in.color.rgb), saturate(from_ink / max(blur, 1e-4) + 0.5));
    return to_display(shaded(albedo, in.position, normal));
}

@vertex
fn solid_shadow(instance: Instance, @location(5) own: vec3f) -> @builtin(position) vec4f {
    return globals.shadow_from_world * vec4f(place(instance, own), 1.0);
}

@fragment
fn solid_fragment(in: Solid) -> @location(0) vec4f {
    return vec4f(solid_color(in), 1.0);
}

// The near side only, and denser towards its outline.
@fragment
fn glass_fragment(in: Solid) -> @location(0) vec4f {
    let facing = dot(normalize(in.normal), to_eye(in.position));
    return vec4f(solid_color(in), 1.0) * select(0.0, mix(0.95, in.color.a, facing), facing > 0.0);
}
