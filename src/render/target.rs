//! Textures to draw into, and reading them back.

use super::pipelines::{COLOR, DEPTH, SAMPLES};
use crate::error::DeviceError;
use crate::gpu::Gpu;
use glam::UVec2;
use wgpu::util::DeviceExt;
use wgpu::{TextureUsages as Usage, TextureView};

fn descriptor(
    size: UVec2,
    layers: u32,
    format: wgpu::TextureFormat,
    sample_count: u32,
    usage: Usage,
) -> wgpu::TextureDescriptor<'static> {
    let size = wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: layers };
    let dimension = wgpu::TextureDimension::D2;
    wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count,
        dimension,
        format,
        usage,
        view_formats: &[],
    }
}

/// A texture to draw into. One of a single sample can also be sampled, and read if it is a colour.
pub fn attachment(gpu: &Gpu, size: UVec2, layers: u32, format: wgpu::TextureFormat, samples: u32) -> wgpu::Texture {
    let mut usage = Usage::RENDER_ATTACHMENT;
    usage.set(Usage::TEXTURE_BINDING, samples == 1);
    usage.set(Usage::COPY_SRC, samples == 1 && format != DEPTH);
    gpu.device.create_texture(&descriptor(size, layers, format, samples, usage))
}

pub fn picture(gpu: &Gpu, size: UVec2, pixels: &[[u8; 4]]) -> TextureView {
    let descriptor = descriptor(size, 1, COLOR, 1, Usage::TEXTURE_BINDING);
    let texture =
        gpu.device.create_texture_with_data(&gpu.queue, &descriptor, Default::default(), pixels.as_flattened());
    texture.create_view(&Default::default())
}

/// Starts a pass that clears these colours, each with where it resolves to, and the depth to `far`.
pub fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    colors: &[(&TextureView, Option<&TextureView>)],
    depth: &TextureView,
    far: f32,
) -> wgpu::RenderPass<'a> {
    let store = |is_kept: bool| if is_kept { wgpu::StoreOp::Store } else { wgpu::StoreOp::Discard };
    let attach = |&(view, resolve_target): &(_, Option<_>)| {
        let ops = wgpu::Operations {
            load: wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT),
            store: store(resolve_target.is_none()),
        };
        Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target, ops })
    };
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(far), store: store(colors.is_empty()) });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &colors.iter().map(attach).collect::<Vec<_>>(),
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: depth,
            depth_ops,
            stencil_ops: None,
        }),
        ..Default::default()
    })
}

/// The texture's rows, one after another.
pub fn read(gpu: &Gpu, texture: &wgpu::Texture) -> Result<Vec<u8>, DeviceError> {
    let row = texture.width() * texture.format().block_copy_size(None).unwrap_or(4);
    let stride = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let buffer = gpu.blank(
        u64::from(stride) * u64::from(texture.height()),
        wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
    );
    let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(stride), rows_per_image: None };
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
        texture.size(),
    );
    gpu.queue.submit([encoder.finish()]);
    Ok(gpu
        .read::<u8>(&buffer)?
        .chunks_exact(stride as usize)
        .map(|padded| &padded[..row as usize])
        .collect::<Vec<_>>()
        .concat())
}

/// The whole view: drawn with several samples to a pixel, and resolved to one.
pub struct Target {
    pub size: UVec2,
    pub samples: TextureView,
    pub depth: TextureView,
    pub resolved: TextureView,
}

impl Target {
    pub fn new(gpu: &Gpu, size: UVec2) -> Self {
        let view = |format, samples| attachment(gpu, size, 1, format, samples).create_view(&Default::default());
        Self { size, samples: view(COLOR, SAMPLES), depth: view(DEPTH, SAMPLES), resolved: view(COLOR, 1) }
    }
}
