//! The GPU back end: one dispatch a step, many steps a submission, and only sums read back.

mod boundary;
mod kernels;
mod meshes;
mod stored;
mod uniforms;

pub use stored::DeviceState;

use super::model::Model;
use super::points::Points;
use super::step::{Step, Totals};
use crate::error::DeviceError;
use crate::gpu::Gpu;
use crate::spring::boundary::Boundary;
use boundary::DeviceBoundary;
use kernels::{Buffers, Kernels, STORAGE};
use meshes::Meshes;
use std::sync::Arc;
use std::time::Instant;

/// How long one submission should keep the queue, which drawing shares, in seconds.
const SUBMISSION: f64 = 4e-3;
/// The steps in a frame's first submission. It is short, so that the device works while the rest are encoded.
const FIRST_STEPS: usize = 6;

pub struct Engine {
    kernels: Arc<Kernels>,
    /// Ping-pong buffers. The `sides` of the first serve both, since only a point's own thread uses them.
    work: [Buffers; 2],
    /// Which of them holds the state.
    current: usize,
    device_boundary: Option<DeviceBoundary>,
    meshes: Option<Meshes>,
    batcher: Batcher,
}

/// Cuts steps into submissions. It never changes a result.
struct Batcher {
    seconds_per_step: f64,
    began: Instant,
    steps_taken: usize,
    in_flight: [Option<wgpu::SubmissionIndex>; 2],
}

impl Engine {
    pub fn new(gpu: Gpu, model: Arc<Model>) -> Result<Self, DeviceError> {
        let kernels = Arc::new(Kernels::new(gpu, model)?);
        let work = [kernels.blank_state(), kernels.blank_state()];
        let seconds_per_step = SUBMISSION / FIRST_STEPS as f64;
        let batcher = Batcher { seconds_per_step, began: Instant::now(), steps_taken: 0, in_flight: [None, None] };
        Ok(Self { kernels, work, current: 0, device_boundary: None, meshes: None, batcher })
    }

    pub fn gpu(&self) -> &Gpu {
        &self.kernels.gpu
    }

    pub fn begin_from_host(&mut self, points: &Points) {
        stored::upload(&self.kernels, points, &self.work[0]);
        self.restart();
    }

    pub fn begin_from_device(&mut self, stored: &DeviceState) -> Result<(), DeviceError> {
        if Arc::ptr_eq(&stored.kernels, &self.kernels) {
            let mut encoder = self.kernels.encoder();
            stored.buffers.copy_to(&self.work[0], &mut encoder);
            self.gpu().queue.submit([encoder.finish()]);
            self.restart();
        } else {
            self.begin_from_host(&stored.download()?);
        }
        Ok(())
    }

    fn restart(&mut self) {
        self.current = 0;
        self.batcher.began = Instant::now();
        self.batcher.steps_taken = 0;
    }

    /// Queues the steps, and records the forces of the last.
    pub fn run(&mut self, boundary: &Arc<Boundary>, steps: &[Step]) -> Result<(), DeviceError> {
        let (kernels, gpu) = (&*self.kernels, &self.kernels.gpu);
        let Some(first) = steps.first() else { return Ok(()) };
        let meshes = Meshes::refresh(&mut self.meshes, kernels, &first.step_colliders);
        let kernel = kernels.step(first.fine, !meshes.is_empty());
        let device_boundary = refresh(&mut self.device_boundary, kernels, boundary, first.step_colliders.len());
        let alignment = gpu.device.limits().min_uniform_buffer_offset_alignment as usize;
        let mut encoded =
            uniforms::encode(steps, kernels.model.grid(), meshes, !boundary.boundary_points.is_empty(), alignment);
        encoded.uniforms.resize(encoded.uniforms.len() + uniforms::WINDOW, 0);
        let uniform = kernels.gpu.buffer(&encoded.uniforms, wgpu::BufferUsages::UNIFORM);
        let step_data = kernels.gpu.buffer(&encoded.step_data, STORAGE);
        let bindings = [0, 1].map(|from| {
            let window =
                wgpu::BufferBinding { buffer: &uniform, offset: 0, size: (uniforms::WINDOW as u64).try_into().ok() };
            let to = &self.work[1 - from];
            let sides = &self.work[0].sides;
            let others = [
                &to.heads,
                &to.tails,
                sides,
                &device_boundary.boundary_indices,
                &device_boundary.boundary_points,
                &device_boundary.point_loads,
                &step_data,
                &device_boundary.record,
                &meshes.buffer,
            ];
            kernels.bind(kernel, &self.work[from], wgpu::BindingResource::Buffer(window), &others)
        });
        let [x, y, z] = kernels.tiling.tiles;
        let mut offsets = &encoded.offsets[..];
        while !offsets.is_empty() {
            let now;
            (now, offsets) = offsets.split_at(self.batcher.next_steps().min(offsets.len()));
            let mut encoder = kernels.encoder();
            if offsets.is_empty() {
                encoder.clear_buffer(&device_boundary.record, 0, None);
            }
            let mut pass = encoder.begin_compute_pass(&Default::default());
            for &offset in now {
                pass.set_bind_group(0, &bindings[self.current], &[offset]);
                for pipeline in &kernel.pipelines {
                    pass.set_pipeline(pipeline);
                    pass.dispatch_workgroups(x, y, z);
                }
                self.current = 1 - self.current;
            }
            drop(pass);
            self.batcher.submit(gpu, encoder.finish(), now.len())?;
        }
        Ok(())
    }

    /// Freezes a state that was stepped among `colliders` colliders, and measures it.
    pub fn finish(&mut self, boundary: &Arc<Boundary>, colliders: usize) -> Result<(DeviceState, Totals), DeviceError> {
        let kernels = &*self.kernels;
        let device_boundary = refresh(&mut self.device_boundary, kernels, boundary, colliders);
        let buffers = kernels.states.take(&kernels.gpu, || kernels.blank_state())?;
        let mut encoder = kernels.encoder();
        let Buffers { heads, tails, .. } = &self.work[self.current];
        Buffers { heads: heads.clone(), tails: tails.clone(), sides: self.work[0].sides.clone() }
            .copy_to(&buffers, &mut encoder);
        if self.batcher.steps_taken == 0 {
            encoder.clear_buffer(&device_boundary.record, 0, None);
        }
        let totals = device_boundary.measure(kernels, &buffers, encoder)?;
        if self.batcher.steps_taken > 0 {
            self.batcher.seconds_per_step =
                self.batcher.began.elapsed().as_secs_f64() / self.batcher.steps_taken as f64;
        }
        Ok((DeviceState { kernels: self.kernels.clone(), buffers }, totals))
    }
}

fn refresh<'a>(
    device_boundary: &'a mut Option<DeviceBoundary>,
    kernels: &Kernels,
    boundary: &Arc<Boundary>,
    colliders: usize,
) -> &'a DeviceBoundary {
    device_boundary.take_if(|device_boundary| {
        !Arc::ptr_eq(&device_boundary.source, boundary) || device_boundary.colliders != colliders
    });
    device_boundary.get_or_insert_with(|| DeviceBoundary::new(kernels, boundary.clone(), colliders))
}

impl Batcher {
    fn next_steps(&self) -> usize {
        ((SUBMISSION / self.seconds_per_step) as usize).clamp(1, FIRST_STEPS + 2 * self.steps_taken)
    }

    /// Keeps at most two submissions in the queue: one running and one ready.
    fn submit(&mut self, gpu: &Gpu, commands: wgpu::CommandBuffer, steps: usize) -> Result<(), DeviceError> {
        if let Some(oldest) = self.in_flight[0].take() {
            let wait = wgpu::PollType::Wait { submission_index: Some(oldest), timeout: None };
            gpu.device.poll(wait).map_err(|error| format!("the GPU did not answer: {error}"))?;
        }
        gpu.check()?;
        self.in_flight = [self.in_flight[1].take(), Some(gpu.queue.submit([commands]))];
        self.steps_taken += steps;
        Ok(())
    }
}
