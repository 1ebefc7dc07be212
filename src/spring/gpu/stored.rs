//! A state that stays on the device, and the little of it that is read back.

use super::kernels::{Buffers, GROUP, Kernels, STORAGE, padded_slots};
use super::uniforms::columns;
use crate::error::DeviceError;
use crate::frame::{Nodes, Paint};
use crate::mesh::Bounds;
use crate::spring::points::{Points, SIDE, VELOCITY};
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3, Vec4, Vec4Swizzles};
use std::sync::Arc;

/// The most workgroups that paint one body.
const MAX_GROUPS: usize = 1024;

/// Mirrors `PaintUniforms` in `shaders/spring_paint.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct PaintUniforms {
    world_from_own: [[f32; 4]; 3],
    offset: [f32; 3],
    field: u32,
    component: u32,
    count: u32,
    padding: [u32; 2],
}

/// A field's index, and a component of it or else its norm.
pub type Coloring = (usize, Option<usize>);

#[derive(Clone)]
pub struct DeviceState {
    pub(super) kernels: Arc<Kernels>,
    pub(super) buffers: Arc<Buffers>,
}

impl DeviceState {
    pub fn bytes(&self) -> usize {
        (self.buffers.heads.size() + self.buffers.tails.size() + self.buffers.sides.size()) as usize
    }

    /// Reads everything back.
    pub fn download(&self) -> Result<Points, DeviceError> {
        let kernels = &self.kernels;
        let gpu = &kernels.gpu;
        let heads: Vec<[f32; 4]> = gpu.attempt(|| gpu.fetch(kernels.encoder(), &self.buffers.heads))?;
        let tails: Vec<[f32; 2]> = gpu.attempt(|| gpu.fetch(kernels.encoder(), &self.buffers.tails))?;
        let sides: Vec<u32> = gpu.attempt(|| gpu.fetch(kernels.encoder(), &self.buffers.sides))?;
        let mut points = Points::at_rest(&kernels.model);
        let anchors = sides[padded_slots(kernels.model.grid()) as usize..].as_chunks().0;
        for (anchor, &[x, y, z, side]) in points.anchors.iter_mut().zip(anchors) {
            *anchor = [f32::from_bits(x), f32::from_bits(y), f32::from_bits(z), side as f32];
        }
        for slot in kernels.model.lattice.slots.iter().map(|&slot| slot as usize) {
            let [x, y, z, along_a] = heads[slot];
            let [along_b, along_c] = tails[slot];
            let side = points.index(slot, SIDE);
            points.set_vector(slot, 0, Vec3::new(x, y, z).into());
            points.set_vector(slot, VELOCITY, Vec3::new(along_a, along_b, along_c).into());
            points.values[side] = sides[slot] as f32;
        }
        Ok(points)
    }

    /// In world axes and metres.
    pub fn displacements(&self, slots: &[u32]) -> Result<Vec<DVec3>, DeviceError> {
        let kernels = &self.kernels;
        let nodes = kernels.gpu.blank(16 * slots.len().max(1) as u64, STORAGE);
        let encoder = self.draw(&kernels.gpu.buffer(slots, STORAGE), &nodes, DVec3::ZERO, (0, None)).0;
        let nodes: Vec<Vec4> = kernels.gpu.fetch(encoder, &nodes)?;
        Ok(nodes[..slots.len()].iter().map(|node| node.xyz().into()).collect())
    }

    /// `offset` is added to every displacement.
    pub fn paint(&self, offset: DVec3, coloring: Option<Coloring>) -> Result<Paint, DeviceError> {
        let kernels = &self.kernels;
        let nodes = kernels.paints.take(&kernels.gpu, || kernels.gpu.blank(4 * kernels.slots.size(), STORAGE))?;
        let (encoder, extremes) = self.draw(&kernels.slots, &nodes, offset, coloring.unwrap_or_default());
        let extremes: Vec<[Vec4; 2]> = kernels.gpu.fetch(encoder, &extremes)?;
        let greatest = |side: usize| extremes.iter().fold(Vec4::MIN, |most, found| most.max(found[side])).as_dvec4();
        let high = greatest(0);
        let low = -greatest(1);
        let origin = kernels.model.grid().origin + offset;
        Ok(Paint {
            nodes: Nodes::Device(nodes),
            range: coloring.map(|_| [low.w, high.w]),
            bounds: Bounds { low: origin + low.xyz(), high: origin + high.xyz() },
        })
    }

    /// The commands that write the listed slots to `nodes`, and the buffer that gets their extremes.
    fn draw(
        &self,
        slots: &wgpu::Buffer,
        nodes: &wgpu::Buffer,
        offset: DVec3,
        (field, component): Coloring,
    ) -> (wgpu::CommandEncoder, wgpu::Buffer) {
        let kernels = &self.kernels;
        let count = slots.size() as usize / 4;
        let grid = kernels.model.grid();
        let groups = count.div_ceil(GROUP).min(MAX_GROUPS);
        let uniforms = PaintUniforms {
            world_from_own: columns(grid.world_from_own * grid.unit),
            offset: offset.as_vec3().to_array(),
            field: field as u32,
            component: component.unwrap_or(3) as u32,
            count: count as u32,
            padding: [0; 2],
        };
        let uniforms = kernels.gpu.buffer(&[uniforms], wgpu::BufferUsages::UNIFORM);
        let extremes = kernels.gpu.blank(32 * groups as u64, STORAGE);
        let bindings =
            kernels.bind(&kernels.paint, &self.buffers, uniforms.as_entire_binding(), &[slots, nodes, &extremes]);
        let mut encoder = kernels.encoder();
        kernels.paint.dispatch(&mut encoder, &bindings, [groups, 1]);
        (encoder, extremes)
    }
}

/// Queues the copy of a state to the device.
pub(super) fn upload(kernels: &Kernels, points: &Points, buffers: &Buffers) {
    let slots = 0..kernels.model.grid().slot_count();
    let velocity = |slot| points.vector(slot, VELOCITY).as_vec3();
    let heads: Vec<Vec4> =
        slots.clone().map(|slot| points.vector(slot, 0).as_vec3().extend(velocity(slot).x)).collect();
    let tails: Vec<[f32; 2]> = slots.clone().map(velocity).map(|velocity| [velocity.y, velocity.z]).collect();
    let mut sides: Vec<u32> = slots.map(|slot| points.values[points.index(slot, SIDE)] as u32).collect();
    sides.push(sides.iter().any(|&side| side != 0).into());
    sides.resize(padded_slots(kernels.model.grid()) as usize, 0);
    sides.extend(
        points.anchors.iter().flat_map(|&[x, y, z, side]| [x.to_bits(), y.to_bits(), z.to_bits(), side as u32]),
    );
    let queue = &kernels.gpu.queue;
    queue.write_buffer(&buffers.heads, 0, bytemuck::cast_slice(&heads));
    queue.write_buffer(&buffers.tails, 0, bytemuck::cast_slice(&tails));
    queue.write_buffer(&buffers.sides, 0, bytemuck::cast_slice(&sides));
}
