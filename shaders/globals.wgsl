// What every pass shares: the camera, the light and its shadow, and the colour scale.
// Positions are in units of the scene's radius, about the camera's target.

struct Globals {
    clip_from_world: mat4x4f,
    shadow_from_world: mat4x4f,
    // w is 0 for a parallel projection, where xyz is the direction to the eye.
    eye: vec4f,
    // w is 1 in the dark theme, and else 0.
    right: vec4f,
    up: vec4f,
    // xyz: towards the light. w: the width of a shadow texel.
    light: vec4f,
    // A value's place on the colour scale is x * value + y. z: the shadow map's layer. w: pixels to a point.
    scale: vec4f,
}

@group(0) @binding(0) var<uniform> globals: Globals;
@group(1) @binding(0) var shadow_map: texture_depth_2d_array;
@group(1) @binding(1) var shadow_sampler: sampler_comparison;
@group(1) @binding(2) var color_map: texture_2d<f32>;
@group(1) @binding(3) var smooth_sampler: sampler;

fn to_clip(position: vec3f) -> vec4f {
    return globals.clip_from_world * vec4f(position, 1.0);
}

fn to_linear(color: vec3f) -> vec3f {
    return pow(color, vec3f(2.2));
}

fn to_display(color: vec3f) -> vec3f {
    return pow(saturate(color), vec3f(1.0 / 2.2));
}

fn map_color(place: f32) -> vec3f {
    return to_linear(textureSampleLevel(color_map, smooth_sampler, vec2f(place, 0.5), 0.0).rgb);
}

fn value_color(value: f32) -> vec3f {
    return map_color(globals.scale.x * value + globals.scale.y);
}

// The share of the light that reaches a place, over a spiral of samples `spread` texels wide.
fn sunlight(position: vec3f, spread: f32, samples: i32) -> f32 {
    let place = (globals.shadow_from_world * vec4f(position, 1.0)).xyz;
    if max(abs(place.x), abs(place.y)) > 0.99 {
        return 1.0;
    }
    let texel = spread / f32(textureDimensions(shadow_map).x);
    var way = vec2f(1.0, 0.0);
    var sum = 0.0;
    for (var k = 0; k < samples; k++) {
        let at = place.xy * vec2f(0.5, -0.5) + 0.5 + way * texel * sqrt((f32(k) + 0.5) / f32(samples));
        sum += textureSampleCompareLevel(shadow_map, shadow_sampler, at, i32(globals.scale.z), min(place.z, 0.999));
        way = mat2x2f(-0.7374, 0.6755, -0.6755, -0.7374) * way;
    }
    return sum / f32(samples);
}

fn to_eye(position: vec3f) -> vec3f {
    return normalize(globals.eye.xyz - position * globals.eye.w);
}

// A key light with shadows, a light at the eye, and the sky. `sun` is the share of the key light that arrives.
fn lit(albedo: vec3f, position: vec3f, normal: vec3f, sun: f32) -> vec3f {
    let view = to_eye(position);
    let key = max(dot(normal, globals.light.xyz), 0.0) * sun;
    let facing = max(dot(normal, view), 0.0);
    let diffuse = 0.26 + 0.09 * normal.y + 0.27 * facing + 0.58 * key;
    let gloss = 0.16 * pow(max(dot(normal, normalize(view + globals.light.xyz)), 0.0), 48.0) * key;
    return albedo * diffuse + gloss + 0.07 * pow(1.0 - min(facing, 1.0), 4.0);
}

fn shaded(albedo: vec3f, position: vec3f, normal: vec3f) -> vec3f {
    let lifted = position + (3.5 * normal + 1.5 * globals.light.xyz) * globals.light.w;
    return lit(albedo, position, normal, sunlight(lifted, 2.5, 6));
}
