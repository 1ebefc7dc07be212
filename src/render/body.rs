//! A body on the GPU: its surface follows its nodes there, so drawing never reads them back.

use super::pipelines::Pipelines;
use super::{Drawn, Look, Pane, Tile, hold_color};
use crate::frame::{BodyFrame, Nodes, Skin};
use crate::gpu::Gpu;
use crate::mesh::Mesh;
use glam::DVec3;
use std::sync::Arc;
use wgpu::{Buffer, BufferUsages as Usage};

/// Faces that meet at more than this angle, in degrees, keep a sharp edge.
const CREASE: f64 = 42.0;

/// Plain colours, for one body after another.
const PALETTE: [[f32; 3]; 5] =
    [[0.36, 0.66, 0.86], [0.45, 0.78, 0.62], [0.86, 0.55, 0.68], [0.93, 0.78, 0.42], [0.66, 0.58, 0.88]];

/// What depends on the rest shape alone. Panes that show the same shape share it.
pub struct Shape {
    pub skin: Arc<Skin>,
    mesh: Arc<Mesh>,
    rest_points: Buffer,
    rest_nodes: Buffer,
    embeddings: Buffer,
    corners: Buffer,
    starts: Buffer,
    fans: Buffer,
    cells: Buffer,
    tags: Buffer,
    normal_count: usize,
    /// About the distance between neighbouring nodes.
    spacing: f64,
}

/// One body in one pane.
pub struct Figure {
    pub shape: Arc<Shape>,
    uniform: Buffer,
    points: Buffer,
    normals: Buffer,
    /// The nodes last placed, and the bind group that draws them.
    placed: Option<(Nodes, wgpu::BindGroup)>,
    /// The nodes and colour of each hold that `marks` shows.
    marked: Vec<(Arc<[u32]>, [u8; 4])>,
    marks: Buffer,
}

impl Shape {
    pub fn new(gpu: &Gpu, body: &BodyFrame) -> Self {
        let (skin, mesh) = (body.state.skin().clone(), body.state.mesh().clone());
        let (center, size) = (skin.bounds.center(), skin.bounds.diagonal());
        let upload = |points: &[DVec3]| {
            let own: Vec<_> = points.iter().map(|&point| ((point - center).extend(1.0) / size).as_vec4()).collect();
            gpu.buffer(&own, Usage::STORAGE)
        };
        let (corners, starts, fans) = smoothing_fans(&skin.points, &skin.triangles);
        let lengths = mesh.cells().map(|cell| mesh.points[cell[0] as usize].distance(mesh.points[cell[1] as usize]));
        Self {
            rest_points: upload(&skin.points),
            rest_nodes: upload(&mesh.points),
            embeddings: gpu.buffer(&skin.embeddings, Usage::STORAGE),
            corners: gpu.buffer(&corners, Usage::STORAGE),
            normal_count: starts.len() - 1,
            starts: gpu.buffer(&starts, Usage::STORAGE),
            fans: gpu.buffer(&fans, Usage::STORAGE),
            cells: gpu.buffer(&mesh.corners, Usage::STORAGE),
            tags: gpu.buffer(&tags(&skin), Usage::STORAGE),
            spacing: lengths.sum::<f64>() / mesh.cell_count() as f64,
            skin,
            mesh,
        }
    }
}

/// The colour of a body's region of this index.
pub fn region_color(index: usize) -> [u8; 3] {
    const COLORS: [[u8; 3]; 6] =
        [[240, 170, 60], [214, 110, 170], [70, 175, 130], [150, 120, 220], [225, 105, 70], [170, 170, 175]];
    COLORS[index % COLORS.len()]
}

/// Mirrors `tags` in shaders/body.wgsl.
fn tags(skin: &Skin) -> Vec<[[u8; 4]; 2]> {
    let cuts = Skin::cuts(skin.divisions);
    let of_triangle = |index: usize| {
        let region = skin.regions.get(index).and_then(|region| region.checked_sub(1));
        let color = region.map(|region| region_color(region.into())).map_or([0; 4], |[r, g, b]| [r, g, b, 255]);
        cuts[index % cuts.len()].map(|[i, j, k]| [[i, j, k, 0], color])
    };
    (0..skin.triangles.len()).flat_map(of_triangle).collect()
}

/// For each corner its point and normal; and for each normal, the triangles that it is the mean of.
pub fn smoothing_fans(points: &[DVec3], triangles: &[[u32; 3]]) -> (Vec<[u32; 2]>, Vec<u32>, Vec<u32>) {
    let normal = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|point| points[point as usize]);
        (b - a).cross(c - a).normalize_or_zero()
    };
    let normals: Vec<DVec3> = triangles.iter().map(normal).collect();
    let mut corners: Vec<[u32; 2]> = triangles.as_flattened().iter().map(|&point| [point, 0]).collect();
    let mut by_point: Vec<(u32, u32)> = (0..).zip(&corners).map(|(corner, [point, _])| (*point, corner)).collect();
    by_point.sort_unstable();
    let (mut starts, mut fans) = (vec![0u32], Vec::new());
    for around in by_point.chunk_by(|a, b| a.0 == b.0) {
        let first_here = starts.len() - 1;
        for &(_, corner) in around {
            let (own, start) = (corner / 3, fans.len());
            let is_smooth =
                |other: &u32| normals[own as usize].dot(normals[*other as usize]) > CREASE.to_radians().cos();
            // At the tip of a cone, comparing every pair would take too long, and facets look right.
            if around.len() > 64 {
                fans.push(own)
            } else {
                fans.extend(around.iter().map(|entry| entry.1 / 3).filter(is_smooth))
            }
            let mut earlier = (first_here..starts.len() - 1).take(64);
            let same = earlier.find(|&fan| fans[starts[fan] as usize..starts[fan + 1] as usize] == fans[start..]);
            corners[corner as usize][1] = same.unwrap_or(starts.len() - 1) as u32;
            if same.is_some() { fans.truncate(start) } else { starts.push(fans.len() as u32) }
        }
    }
    (corners, starts, fans)
}

impl Figure {
    pub fn new(gpu: &Gpu, shape: Arc<Shape>) -> Self {
        Self {
            uniform: gpu.blank(64, Usage::UNIFORM | Usage::COPY_DST),
            points: gpu.blank(16 * shape.skin.points.len() as u64, Usage::STORAGE),
            normals: gpu.blank(16 * shape.normal_count as u64, Usage::STORAGE),
            placed: None,
            marked: Vec::new(),
            marks: gpu.buffer::<u32>(&[], Usage::VERTEX),
            shape,
        }
    }

    /// Moves the surface to these nodes, unless it is there already.
    pub fn place(&mut self, gpu: &Gpu, pipelines: &Pipelines, nodes: &Nodes, encoder: &mut wgpu::CommandEncoder) {
        let buffer = match (nodes, self.placed.as_ref().map(|placed| &placed.0)) {
            (Nodes::Host(new), Some(Nodes::Host(old))) if Arc::ptr_eq(new, old) => return,
            (Nodes::Device(new), Some(Nodes::Device(old))) if Arc::ptr_eq(new, old) => return,
            (Nodes::Host(values), _) => gpu.buffer(values, Usage::STORAGE),
            (Nodes::Device(buffer), _) => Buffer::clone(buffer),
        };
        let shape = &*self.shape;
        let bind = |layout: &wgpu::BindGroupLayout, buffers: &[&Buffer]| {
            gpu.bind(layout, &buffers.iter().map(|buffer| buffer.as_entire_binding()).collect::<Vec<_>>())
        };
        let mut pass = encoder.begin_compute_pass(&Default::default());
        let mut run = |pipeline: &wgpu::ComputePipeline, buffers: &[&Buffer], count: usize| {
            let groups = count.div_ceil(64) as u32;
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &bind(&pipeline.get_bind_group_layout(0), buffers), &[]);
            pass.dispatch_workgroups(groups.min(32_768), groups.div_ceil(32_768), 1);
        };
        run(&pipelines.place, &[&shape.rest_points, &shape.embeddings, &buffer, &self.points], shape.skin.points.len());
        run(
            &pipelines.shade,
            &[&self.points, &shape.corners, &shape.starts, &shape.fans, &self.normals],
            shape.normal_count,
        );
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

    /// Sets how body number `index` looks in this tile.
    pub fn dress(&mut self, gpu: &Gpu, pane: &Pane, index: usize, look: &Look, tile: &Tile) {
        let (shape, camera, body, paint) = (&self.shape, &look.camera, &pane.frame.bodies[index], &pane.paints[index]);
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
            camera.staged(bounds.center()).extend(bounds.diagonal() / camera.radius).as_vec4().to_array(),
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
            let each =
                marked.iter().flat_map(|(nodes, color)| nodes.iter().map(|&node| [node, u32::from_ne_bytes(*color)]));
            self.marks = gpu.buffer(&each.collect::<Vec<_>>(), Usage::VERTEX);
            self.marked = marked;
        }
    }

    fn bind(&self, pass: &mut wgpu::RenderPass, pipeline: &wgpu::RenderPipeline) {
        pass.set_pipeline(pipeline);
        pass.set_bind_group(2, self.placed.as_ref().map(|placed| &placed.1), &[]);
    }

    /// Draws the surface's triangles with any of the pipelines that take them.
    pub fn draw_triangles(&self, pass: &mut wgpu::RenderPass, pipeline: &wgpu::RenderPipeline) {
        self.bind(pass, pipeline);
        pass.draw(0..3 * self.shape.skin.triangles.len() as u32, 0..1);
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, pipelines: &Pipelines, drawn: Drawn) {
        let mesh = &self.shape.mesh;
        match drawn {
            Drawn::Surface => self.draw_triangles(pass, &pipelines.surface),
            Drawn::Points => {
                self.bind(pass, &pipelines.nodes);
                pass.draw(0..4, 0..mesh.points.len() as u32);
            }
            Drawn::Springs => {
                let corners = mesh.kind.corners() as u32;
                self.bind(pass, &pipelines.springs);
                pass.draw(0..corners * (corners - 1), 0..mesh.cell_count() as u32);
            }
        }
    }

    pub fn draw_marks(&self, pass: &mut wgpu::RenderPass, pipelines: &Pipelines) {
        if !self.marked.is_empty() {
            self.bind(pass, &pipelines.marks);
            pass.set_vertex_buffer(0, self.marks.slice(..));
            pass.draw(0..4, 0..(self.marks.size() / 8) as u32);
        }
    }
}
