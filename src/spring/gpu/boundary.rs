//! Holds, loads and gauges on the device, and the sums that measure them and the body.

use super::kernels::{Buffers, GROUP, Kernels, STORAGE};
use super::uniforms::columns;
use crate::error::DeviceError;
use crate::spring::boundary::Boundary;
use crate::spring::step::{GroupTotals, Totals};
use bytemuck::{Pod, Zeroable};
use glam::{DVec4, Vec4, Vec4Swizzles};
use std::sync::Arc;

/// Mirrors `Job` in `shaders/spring_measure.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Job {
    task: u32,
    index: u32,
    range: [u32; 2],
}

const WHOLE_BODY: u32 = 0;
const COLLIDER: u32 = 1;
const HOLD: u32 = 2;
const GAUGE: u32 = 3;

/// Mirrors `MeasureUniforms` in `shaders/spring_measure.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct MeasureUniforms {
    world_from_own: [[f32; 4]; 3],
    first_reaction: [u32; 4],
}

/// The most workgroups that share one job.
const MAX_SHARES: usize = 512;

pub struct DeviceBoundary {
    pub source: Arc<Boundary>,
    pub colliders: usize,
    pub boundary_indices: wgpu::Buffer,
    pub boundary_points: wgpu::Buffer,
    pub point_loads: wgpu::Buffer,
    pub record: wgpu::Buffer,
    members: wgpu::Buffer,
    uniforms: wgpu::Buffer,
    jobs: wgpu::Buffer,
    results: wgpu::Buffer,
    /// The workgroups of one job, and the jobs.
    extent: [usize; 2],
}

impl DeviceBoundary {
    pub fn new(kernels: &Kernels, source: Arc<Boundary>, colliders: usize) -> Self {
        let grid = kernels.model.grid();
        let threads = kernels.tiling.threads();
        let job = |task, index: usize, start: usize, count: usize| Job {
            task,
            index: index as u32,
            range: [start as u32, (start + count) as u32],
        };
        let mut jobs = vec![job(WHOLE_BODY, 0, 0, grid.slot_count())];
        jobs.extend((0..colliders).map(|index| job(COLLIDER, index, index * threads, threads)));
        let mut members = Vec::new();
        for (index, group) in source.groups.iter().enumerate() {
            jobs.push(job(if index < source.active.len() { HOLD } else { GAUGE }, index, members.len(), group.len()));
            members.extend_from_slice(group);
        }
        let mut boundary_indices =
            vec![0u32; if members.is_empty() && source.boundary_points.is_empty() { 0 } else { grid.slot_count() }];
        (1..).zip(&source.boundary_points).for_each(|(boundary_index, boundary_point)| {
            boundary_indices[boundary_point.slot as usize] = boundary_index
        });
        let uniforms = MeasureUniforms {
            world_from_own: columns(grid.world_from_own),
            first_reaction: [(colliders * threads) as u32; 4],
        };
        let extent = [grid.slot_count().div_ceil(GROUP).min(MAX_SHARES), jobs.len()];
        Self {
            boundary_indices: kernels.gpu.buffer(&boundary_indices, STORAGE),
            boundary_points: kernels.gpu.buffer(&source.boundary_points, STORAGE),
            point_loads: kernels.gpu.buffer(&source.point_loads, STORAGE),
            record: kernels.gpu.blank(16 * (colliders * threads + source.boundary_points.len()).max(1) as u64, STORAGE),
            members: kernels.gpu.buffer(&members, STORAGE),
            uniforms: kernels.gpu.buffer(&[uniforms], wgpu::BufferUsages::UNIFORM),
            jobs: kernels.gpu.buffer(&jobs, STORAGE),
            results: kernels.gpu.blank((48 * extent[0] * extent[1]) as u64, STORAGE),
            source,
            colliders,
            extent,
        }
    }

    /// Submits `encoder`, and waits for the sums over `state`.
    pub fn measure(
        &self,
        kernels: &Kernels,
        state: &Buffers,
        mut encoder: wgpu::CommandEncoder,
    ) -> Result<Totals, DeviceError> {
        let others =
            [&self.jobs, &self.members, &self.boundary_indices, &self.boundary_points, &self.record, &self.results];
        let bindings = kernels.bind(&kernels.measure, state, self.uniforms.as_entire_binding(), &others);
        kernels.measure.dispatch(&mut encoder, &bindings, self.extent);
        let results: Vec<[Vec4; 3]> = kernels.gpu.fetch(encoder, &self.results)?;
        let sum =
            |job: &[[Vec4; 3]]| [0, 1, 2].map(|part| job.iter().map(|share| share[part].as_dvec4()).sum::<DVec4>());
        let sums: Vec<_> = results.chunks(self.extent[0]).map(sum).collect();
        let (colliders, groups) = sums[1..].split_at(self.colliders);
        let group = |[moved, force, torque]: &[DVec4; 3]| GroupTotals {
            displacement: moved.xyz(),
            force: force.xyz(),
            torque: torque.xyz(),
            stress: moved.w,
        };
        Ok(Totals {
            moment: sums[0][0].xyz(),
            kinetic: sums[0][0].w,
            elastic: sums[0][1].x,
            inverted: sums[0][1].y as usize,
            relative_speed_squared: results[..self.extent[0]]
                .iter()
                .map(|share| f64::from(share[1].w))
                .fold(0.0, f64::max),
            collider_forces: colliders.iter().map(|sums| sums[0].xyz()).collect(),
            groups: groups.iter().map(group).collect(),
        })
    }
}
