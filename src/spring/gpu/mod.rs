//! The GPU back end: one dispatch a step, many steps a submission, and only sums read back.

mod fields;
mod kernels;
mod stored;
mod tied;
mod uniforms;

pub use stored::Stored;

use super::model::Model;
use super::points::Points;
use super::step::{Step, Totals};
use super::ties::Ties;
use crate::gpu::Gpu;
use fields::Fields;
use kernels::{Buffers, Kernels, STORAGE};
use std::sync::Arc;
use std::time::Instant;
use tied::Tied;

/// How long one submission should keep the queue, which drawing shares, in seconds.
const SUBMISSION: f64 = 4e-3;
/// The steps in a frame's first submission. It is short, so that the device works while the rest are encoded.
const FIRST_STEPS: usize = 6;

pub struct Engine {
    kernels: Arc<Kernels>,
    /// Steps go from one to the other. The sides of the first serve both, since only a point's own thread uses them.
    work: [Buffers; 2],
    /// Which of them holds the state.
    current: usize,
    tied: Option<Tied>,
    fields: Option<Fields>,
    pace: Pace,
}

/// Cuts steps into submissions. It never changes a result.
struct Pace {
    seconds_per_step: f64,
    began: Instant,
    steps_taken: usize,
    in_flight: [Option<wgpu::SubmissionIndex>; 2],
}

impl Engine {
    pub fn new(gpu: Gpu, model: Arc<Model>) -> Result<Self, String> {
        let kernels = Arc::new(Kernels::new(gpu, model)?);
        let work = [kernels.blank_state(), kernels.blank_state()];
        let seconds_per_step = SUBMISSION / FIRST_STEPS as f64;
        let pace = Pace { seconds_per_step, began: Instant::now(), steps_taken: 0, in_flight: [None, None] };
        Ok(Self { kernels, work, current: 0, tied: None, fields: None, pace })
    }

    pub fn gpu(&self) -> &Gpu {
        &self.kernels.gpu
    }

    pub fn begin_from_host(&mut self, points: &Points) {
        stored::upload(&self.kernels, points, &self.work[0]);
        self.restart();
    }

    pub fn begin_from_device(&mut self, stored: &Stored) -> Result<(), String> {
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
        (self.current, self.pace.began, self.pace.steps_taken) = (0, Instant::now(), 0);
    }

    /// Queues the steps, and records the forces of the last.
    pub fn run(&mut self, ties: &Arc<Ties>, steps: &[Step]) -> Result<(), String> {
        let (kernels, gpu) = (&*self.kernels, &self.kernels.gpu);
        let Some(first) = steps.first() else { return Ok(()) };
        let fields = Fields::refresh(&mut self.fields, kernels, &first.obstacles);
        let kernel = kernels.step(first.fine, !fields.is_empty());
        let tied = refresh(&mut self.tied, kernels, ties, first.obstacles.len());
        let alignment = gpu.device.limits().min_uniform_buffer_offset_alignment as usize;
        let mut encoded = uniforms::encode(steps, kernels.model.grid(), fields, !ties.ties.is_empty(), alignment);
        encoded.uniforms.resize(encoded.uniforms.len() + uniforms::WINDOW, 0);
        let uniform = kernels.gpu.buffer(&encoded.uniforms, wgpu::BufferUsages::UNIFORM);
        let script = kernels.gpu.buffer(&encoded.script, STORAGE);
        let bindings = [0, 1].map(|from| {
            let window =
                wgpu::BufferBinding { buffer: &uniform, offset: 0, size: (uniforms::WINDOW as u64).try_into().ok() };
            let (to, sides) = (&self.work[1 - from], &self.work[0].sides);
            let others = [
                &to.heads,
                &to.tails,
                sides,
                &tied.links,
                &tied.ties,
                &tied.pulls,
                &script,
                &tied.record,
                &fields.buffer,
            ];
            kernels.bind(kernel, &self.work[from], wgpu::BindingResource::Buffer(window), &others)
        });
        let ([x, y, z], mut offsets) = (kernels.tiling.tiles, &encoded.offsets[..]);
        while !offsets.is_empty() {
            let now;
            (now, offsets) = offsets.split_at(self.pace.next_steps().min(offsets.len()));
            let mut encoder = kernels.encoder();
            if offsets.is_empty() {
                encoder.clear_buffer(&tied.record, 0, None);
            }
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&kernel.pipeline);
            for &offset in now {
                pass.set_bind_group(0, &bindings[self.current], &[offset]);
                pass.dispatch_workgroups(x, y, z);
                self.current = 1 - self.current;
            }
            drop(pass);
            self.pace.submit(gpu, encoder.finish(), now.len())?;
        }
        Ok(())
    }

    /// Freezes a state that was stepped among `colliders` colliders, and measures it.
    pub fn finish(&mut self, ties: &Arc<Ties>, colliders: usize) -> Result<(Stored, Totals), String> {
        let kernels = &*self.kernels;
        let tied = refresh(&mut self.tied, kernels, ties, colliders);
        let buffers = kernels.states.take(&kernels.gpu, || kernels.blank_state())?;
        let mut encoder = kernels.encoder();
        let Buffers { heads, tails, .. } = &self.work[self.current];
        Buffers { heads: heads.clone(), tails: tails.clone(), sides: self.work[0].sides.clone() }
            .copy_to(&buffers, &mut encoder);
        if self.pace.steps_taken == 0 {
            encoder.clear_buffer(&tied.record, 0, None);
        }
        let totals = tied.measure(kernels, &buffers, encoder)?;
        if self.pace.steps_taken > 0 {
            self.pace.seconds_per_step = self.pace.began.elapsed().as_secs_f64() / self.pace.steps_taken as f64;
        }
        Ok((Stored { kernels: self.kernels.clone(), buffers }, totals))
    }
}

fn refresh<'a>(tied: &'a mut Option<Tied>, kernels: &Kernels, ties: &Arc<Ties>, colliders: usize) -> &'a Tied {
    tied.take_if(|tied| !Arc::ptr_eq(&tied.source, ties) || tied.colliders != colliders);
    tied.get_or_insert_with(|| Tied::new(kernels, ties.clone(), colliders))
}

impl Pace {
    fn next_steps(&self) -> usize {
        ((SUBMISSION / self.seconds_per_step) as usize).clamp(1, FIRST_STEPS + 2 * self.steps_taken)
    }

    /// Keeps at most two submissions in the queue: one running and one ready.
    fn submit(&mut self, gpu: &Gpu, commands: wgpu::CommandBuffer, steps: usize) -> Result<(), String> {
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
