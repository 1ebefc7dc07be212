//! A body on the GPU: its surface follows its nodes there, so drawing never reads them back.

use super::colors::hold_color;
use super::pipelines::Pipelines;
use super::shape::{Detail, RestBuffers};
use super::{Look, Pane, Tile};
use crate::frame::{Drawn, Nodes};
use crate::gpu::Gpu;
use std::sync::Arc;
use wgpu::{Buffer, BufferUsages as Usage};

/// Plain colours, for one body after another.
const PALETTE: [[f32; 3]; 5] =
    [[0.36, 0.66, 0.86], [0.45, 0.78, 0.62], [0.86, 0.55, 0.68], [0.93, 0.78, 0.42], [0.66, 0.58, 0.88]];

/// One body in one pane.
pub struct BodyInstance {
    pub shape: Arc<RestBuffers>,
    uniform: Buffer,
    points: Buffer,
    normals: Buffer,
    /// The nodes last placed, and the bind group that draws them.
    placed: Option<(Nodes, wgpu::BindGroup)>,
    /// The nodes and colour of each hold that `markers` shows.
    marked: Vec<(Arc<[u32]>, [u8; 4])>,
    markers: Buffer,
}

impl BodyInstance {
    pub fn new(gpu: &Gpu, shape: Arc<RestBuffers>) -> Self {
        Self {
            uniform: gpu.blank(64, Usage::UNIFORM | Usage::COPY_DST),
            points: gpu.blank(shape.rest_points.size(), Usage::STORAGE | Usage::COPY_DST),
            normals: gpu.blank(shape.local_normals.size(), Usage::STORAGE | Usage::COPY_DST),
            placed: None,
            marked: Vec::new(),
            markers: gpu.buffer::<u32>(&[], Usage::VERTEX),
            shape,
        }
    }

    /// Moves the surface to these nodes, unless it is there already.
    pub fn place(&mut self, gpu: &Gpu, pipelines: &Pipelines, nodes: &Nodes, encoder: &mut wgpu::CommandEncoder) {
        let shape = &*self.shape;
        let buffer = match (nodes, self.placed.as_ref().map(|placed| &placed.0)) {
            _ if shape.detail == Detail::Nothing => return,
            (Nodes::Host(new), Some(Nodes::Host(old))) if Arc::ptr_eq(new, old) => return,
            (Nodes::Device(new), Some(Nodes::Device(old))) if Arc::ptr_eq(new, old) => return,
            (Nodes::Host(values), _) => match &shape.kept {
                Some(kept) => {
                    gpu.buffer(&kept.iter().map(|&node| values[node as usize]).collect::<Vec<_>>(), Usage::STORAGE)
                }
                None => gpu.buffer(values, Usage::STORAGE),
            },
            (Nodes::Device(buffer), _) => Buffer::clone(buffer),
        };
        let bind = |layout: &wgpu::BindGroupLayout, buffers: &[&Buffer]| {
            gpu.bind(layout, &buffers.iter().map(|buffer| buffer.as_entire_binding()).collect::<Vec<_>>())
        };
        if let Some([place, shade]) = &pipelines.skinning {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            let mut run = |pipeline: &wgpu::ComputePipeline, inputs: &[&Buffer], output: &Buffer| {
                let groups = (output.size() / 16).div_ceil(64) as u32;
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, &bind(&pipeline.get_bind_group_layout(0), &[inputs, &[output]].concat()), &[]);
                pass.dispatch_workgroups(groups.min(32_768), groups.div_ceil(32_768), 1);
            };
            run(place, &[&shape.rest_points, &shape.embeddings, &buffer], &self.points);
            run(
                shade,
                &[&self.points, &shape.corners, &shape.starts, &shape.fans, &shape.local_normals],
                &self.normals,
            );
        } else if let Some([points, normals]) = on_host(gpu, nodes).and_then(|nodes| shape.place_on_host(&nodes)) {
            gpu.queue.write_buffer(&self.points, 0, bytemuck::cast_slice(&points));
            gpu.queue.write_buffer(&self.normals, 0, bytemuck::cast_slice(&normals));
        }
        let buffers = [
            &self.uniform,
            &shape.corners,
            &self.points,
            &self.normals,
            &shape.rest_points,
            &buffer,
            &shape.rest_nodes,
            &shape.cells,
            &shape.tags,
        ];
        self.placed = Some((nodes.clone(), bind(&pipelines.body_layout, &buffers)));
    }

    /// Writes the uniforms and hold markers of body `index` in this tile.
    pub fn set_uniforms(&mut self, gpu: &Gpu, pane: &Pane, index: usize, look: &Look, tile: &Tile) {
        let shape = &self.shape;
        let camera = &look.camera;
        let body = &pane.frame.bodies[index];
        let paint = &pane.paints[index];
        let bounds = shape.skin.bounds;
        let point = camera.pixel_size(camera.target, tile) * look.pixels_per_point;
        let flag = |is_set: bool| f32::from(u8::from(is_set));
        let own =
            pane.colors.get(index).copied().flatten().map(|color| color.0.map(|channel| f32::from(channel) / 255.0));
        let [red, green, blue] = own.unwrap_or(PALETTE[index % PALETTE.len()]);
        let wire = flag(look.style.wireframe) * if shape.skin.planar { 0.55 } else { 0.3 };
        let mark = (0.26 * shape.spacing).clamp(1.5 * point, 6.5 * point);
        // Mirrors `Body` in shaders/body.wgsl.
        let uniform = [
            camera.in_scene(bounds.center()).extend(bounds.diagonal() / camera.radius).as_vec4().to_array(),
            [red, green, blue, flag(paint.range.is_some() && look.scales.color.is_some())],
            [
                wire,
                flag(shape.skin.planar),
                ((0.22 * shape.spacing).clamp(0.8 * point, 6.0 * point) / camera.radius) as f32,
                shape.mesh.kind.corners() as f32,
            ],
            [
                index as f32 + 1.0,
                (mark / camera.radius) as f32,
                flag(look.scales.color.is_some_and(|scale| scale.channel.field.name == "strain")),
                0.0,
            ],
        ];
        gpu.queue.write_buffer(&self.uniform, 0, bytemuck::cast_slice(&uniform));

        let marked: Vec<_> = body.holds.iter().map(|hold| (hold.nodes.clone(), hold_color(hold.id))).collect();
        // `Arc`s of one allocation compare equal without a look inside.
        if marked != self.marked {
            let number = |node: u32| match &shape.kept {
                Some(kept) => kept.binary_search(&node).ok().map(|index| index as u32),
                None => Some(node),
            };
            let each = marked.iter().flat_map(|(nodes, color)| {
                nodes.iter().filter_map(|&node| Some([number(node)?, u32::from_ne_bytes(*color)]))
            });
            self.markers = gpu.buffer(each.collect::<Vec<_>>().as_flattened(), Usage::VERTEX);
            self.marked = marked;
        }
    }

    fn bind(&self, pass: &mut wgpu::RenderPass, pipeline: &wgpu::RenderPipeline) {
        pass.set_pipeline(pipeline);
        pass.set_bind_group(2, self.placed.as_ref().map(|placed| &placed.1), &[]);
    }

    /// Draws the surface's triangles with any of the pipelines that take them.
    pub fn draw_triangles(&self, pass: &mut wgpu::RenderPass, pipeline: &wgpu::RenderPipeline) {
        if self.placed.is_some() {
            self.bind(pass, pipeline);
            pass.draw(0..3 * self.shape.skin.triangles.len() as u32, 0..1);
        }
    }

    /// A note for the user if the GPU has no room to draw the body in this way.
    pub fn size_note(&self, name: &str, drawn: Drawn) -> Option<String> {
        let needed = match drawn {
            Drawn::Surface => Detail::Surface,
            Drawn::Points => Detail::Nodes,
            Drawn::Springs => Detail::Cells,
        };
        let outcome = if self.shape.detail == Detail::Nothing { "it is not" } else { "only its surface is" };
        (self.shape.detail < needed).then(|| format!("`{name}` is too large for this GPU, so {outcome} drawn."))
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, pipelines: &Pipelines, drawn: Drawn) {
        let mesh = &self.shape.mesh;
        match drawn {
            Drawn::Points if self.shape.detail >= Detail::Nodes => {
                self.bind(pass, &pipelines.nodes);
                pass.draw(0..4, 0..mesh.points.len() as u32);
            }
            Drawn::Springs if self.shape.detail == Detail::Cells => {
                let corners = mesh.kind.corners() as u32;
                self.bind(pass, &pipelines.springs);
                pass.draw(0..corners * (corners - 1), 0..mesh.cell_count() as u32);
            }
            _ => self.draw_triangles(pass, &pipelines.surface),
        }
    }

    pub fn draw_markers(&self, pass: &mut wgpu::RenderPass, pipelines: &Pipelines) {
        if self.placed.is_some() && self.markers.size() >= 8 {
            self.bind(pass, &pipelines.markers);
            pass.set_vertex_buffer(0, self.markers.slice(..));
            pass.draw(0..4, 0..(self.markers.size() / 8) as u32);
        }
    }
}

fn on_host(gpu: &Gpu, nodes: &Nodes) -> Option<Arc<[[f32; 4]]>> {
    match nodes {
        Nodes::Host(values) => Some(values.clone()),
        Nodes::Device(buffer) => {
            gpu.fetch(gpu.device.create_command_encoder(&Default::default()), buffer).ok().map(Arc::from)
        }
    }
}
