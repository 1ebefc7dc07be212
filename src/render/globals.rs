//! A pane's camera and light, and the shadow maps and colour map that shading reads.

use super::pipelines::{DEPTH, Pipelines};
use super::{ColorScale, Look, Pane, target};
use crate::gpu::Gpu;
use glam::dcamera::rh::{proj::directx, view};
use glam::{DMat3, DMat4, DVec3, DVec4, UVec2};
use wgpu::BindingResource::{Sampler, TextureView};

const SHADOW_TEXELS: u32 = 1024;

/// Binds `Globals` of shaders/globals.wgsl for the pane numbered `layer`.
pub fn bind(
    gpu: &Gpu,
    pipelines: &Pipelines,
    look: &Look,
    pane: &Pane,
    layer: usize,
    clip_from_scene: DMat4,
) -> wgpu::BindGroup {
    let (camera, axes) = (&look.camera, look.camera.axes());
    // The light stays over the viewer's left shoulder.
    let light = if camera.flat {
        DVec3::new(-0.35, 0.5, 1.0)
    } else {
        DMat3::from_rotation_y(camera.angles.x) * DVec3::new(-0.4, 1.0, 0.45)
    };
    let light = light.normalize();
    // Shadows cover what is near the camera's subject; a body that has fallen far away casts none.
    let near = pane.reach.grown(camera.radius);
    let bounds = pane.boxes().fold(pane.reach, crate::mesh::Bounds::union);
    let low = bounds.low.max(near.low);
    let high = bounds.high.min(near.high);
    let middle = camera.in_scene((low + high) / 2.0);
    let radius = 0.54 * low.distance(high) / camera.radius;
    let shadow_from_scene = directx::orthographic(-radius, radius, -radius, radius, -radius, 2.0 * radius)
        * view::look_to_mat4(middle, -light, DVec3::X);

    let eye = if camera.flat { axes.z_axis.extend(0.0) } else { camera.in_scene(camera.eye()).extend(1.0) };
    let [factor, offset] = look.scales.color.map_or([0.0; 2], |scale| scale.mapping());
    let mut uniform = [clip_from_scene, shadow_from_scene].map(|matrix| matrix.as_mat4().to_cols_array()).concat();
    for vector in [
        eye,
        axes.x_axis.extend(look.style.is_dark.into()),
        axes.y_axis.extend(0.0),
        light.extend(2.0 * radius / f64::from(SHADOW_TEXELS)),
        DVec4::new(factor, offset, layer as f64, look.pixels_per_point),
    ] {
        uniform.extend(vector.as_vec4().to_array());
    }
    gpu.bind(&pipelines.globals_layout, &[gpu.buffer(&uniform, wgpu::BufferUsages::UNIFORM).as_entire_binding()])
}

/// A shadow map for each pane, and the colour map.
pub struct Maps {
    pub shadows: Vec<wgpu::TextureView>,
    pub diverges: bool,
    pub group: wgpu::BindGroup,
}

impl Maps {
    pub fn new(gpu: &Gpu, pipelines: &Pipelines, panes: usize, diverges: bool) -> Self {
        // OpenGL takes one layer for a plain texture, and a multiple of six for cubes.
        let texture = target::attachment(gpu, UVec2::splat(SHADOW_TEXELS), panes.max(2) as u32 | 1, DEPTH, 1);
        let view = |dimension, base_array_layer, array_layer_count| {
            texture.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(dimension),
                base_array_layer,
                array_layer_count,
                ..Default::default()
            })
        };
        let sampler = |compare| {
            let (mag_filter, min_filter) = (wgpu::FilterMode::Linear, wgpu::FilterMode::Linear);
            gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter,
                min_filter,
                compare,
                ..Default::default()
            })
        };
        let color = |step: u8| {
            let [red, green, blue] = ColorScale::color(diverges, f64::from(step) / 255.0);
            [red, green, blue, 255]
        };
        let colors = target::picture(gpu, UVec2::new(256, 1), &(0..=255).map(color).collect::<Vec<_>>());
        let resources = [
            TextureView(&view(wgpu::TextureViewDimension::D2Array, 0, None)),
            Sampler(&sampler(Some(wgpu::CompareFunction::LessEqual))),
            TextureView(&colors),
            Sampler(&sampler(None)),
        ];
        let shadows = (0..panes as u32).map(|layer| view(wgpu::TextureViewDimension::D2, layer, Some(1))).collect();
        Self { shadows, diverges, group: gpu.bind(&pipelines.maps_layout, &resources) }
    }
}
