// Copies a premultiplied picture onto the viewport, pixel for pixel.

@group(0) @binding(0) var picture: texture_2d<f32>;

struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) at: vec2f,
}

@vertex
fn overlay_vertex(@builtin(vertex_index) corner: u32) -> Corner {
    let at = vec2f(f32(corner & 1u), f32(corner >> 1u));
    return Corner(vec4f(at * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0), 0.0, 1.0), at);
}

@fragment
fn overlay_fragment(in: Corner) -> @location(0) vec4f {
    return textureLoad(picture, vec2u(in.at * vec2f(textureDimensions(picture))), 0);
}
