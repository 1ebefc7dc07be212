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
    return vec4f(mix(vec3f(0.945, 0.953, 0.965), vec3f(0.855, 0.885, 0.925), in.height * in.height), 1.0);
}

// An instance: the columns of its transform, and its colour. A plane's w entries place and space its grid.
struct Prop {
    @location(0) x: vec4f,
    @location(1) y: vec4f,
    @location(2) z: vec4f,
    @location(3) origin: vec4f,
    @location(4) color: vec4f,
}

fn place(prop: Prop, own: vec3f) -> vec3f {
    return prop.origin.xyz + mat3x3f(prop.x.xyz, prop.y.xyz, prop.z.xyz) * own;
}

struct Plane {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) own: vec2f,
    @location(2) grid: vec2f,
    @location(3) color: vec4f,
}

@vertex
fn plane_vertex(@builtin(vertex_index) corner: u32, prop: Prop) -> Plane {
    let own = vec2f(f32(corner & 1u), f32(corner >> 1u)) * 2.0 - 1.0;
    let position = place(prop, vec3f(own.x, 0.0, own.y));
    return Plane(to_clip(position), position, own, own * prop.origin.w + vec2f(prop.x.w, prop.z.w), prop.color);
}

@fragment
fn plane_fragment(in: Plane) -> @location(0) vec4f {
    let rate = fwidth(in.grid) * stage.scale.w;
    let distances = abs(fract(in.grid + 0.5) - 0.5) / rate;
    let line = saturate(1.0 - min(distances.x, distances.y)) * (1.0 - smoothstep(0.04, 0.2, max(rate.x, rate.y)));
    let fade = 1.0 - smoothstep(0.25, 1.0, length(in.own));
    let dark = 0.085 * line + 0.24 * (1.0 - sunlight(in.position, 7.0, 20));
    let ink = vec4f(0.13, 0.18, 0.3, 1.0) * dark;
    return (ink + vec4f(in.color.rgb, 1.0) * in.color.a * (1.0 - dark)) * fade;
}

struct Solid {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec3f,
}

@vertex
fn solid_vertex(prop: Prop, @location(5) own: vec3f, @location(6) normal: vec3f) -> Solid {
    // The columns are at right angles, so this is the inverse transpose.
    let squares = vec3f(dot(prop.x.xyz, prop.x.xyz), dot(prop.y.xyz, prop.y.xyz), dot(prop.z.xyz, prop.z.xyz));
    let turned = mat3x3f(prop.x.xyz, prop.y.xyz, prop.z.xyz) * (normal / squares);
    return Solid(to_clip(place(prop, own)), place(prop, own), normalize(turned), prop.color.rgb);
}

@vertex
fn solid_shadow(prop: Prop, @location(5) own: vec3f) -> @builtin(position) vec4f {
    return stage.shadow_from_world * vec4f(place(prop, own), 1.0);
}

@fragment
fn solid_fragment(in: Solid) -> @location(0) vec4f {
    return vec4f(to_display(shaded(to_linear(in.color), in.position, normalize(in.normal))), 1.0);
}

// A probe, through which the tractions under it can be seen.
@fragment
fn glass_fragment(in: Solid) -> @location(0) vec4f {
    let normal = normalize(in.normal);
    let facing = dot(normal, to_eye(in.position));
    return vec4f(to_display(lit(to_linear(in.color), in.position, normal, 1.0)), 1.0) * select(0.0, 0.9 - 0.5 * facing, facing > 0.0);
}
