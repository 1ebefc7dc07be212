//! One face for the CPU and the GPU.

use super::boundary::Boundary;
use super::model::Model;
use super::points::Points;
use super::step::{Step, Totals};
use super::{cpu, gpu};
use crate::error::DeviceError;
use crate::gpu::Gpu;
use std::sync::Arc;

/// A state that no longer changes.
#[derive(Clone)]
pub enum Snapshot {
    Host(Arc<Points>),
    Device(gpu::DeviceState),
}

impl Snapshot {
    pub fn on_host(&self) -> Result<Arc<Points>, DeviceError> {
        match self {
            Self::Host(points) => Ok(points.clone()),
            Self::Device(stored) => stored.download().map(Arc::new),
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Host(points) => size_of_val(&points.values[..]) + size_of_val(&points.anchors[..]),
            Self::Device(stored) => stored.bytes(),
        }
    }
}

/// Steps in a row during which the same holds act.
pub struct Batch {
    pub boundary: Arc<Boundary>,
    pub steps: Vec<Step>,
}

pub enum Backend {
    Cpu(Box<cpu::Engine>),
    Gpu(Box<gpu::Engine>),
}

impl Backend {
    pub fn new(model: Arc<Model>, gpu: Option<Gpu>) -> Result<Self, DeviceError> {
        Ok(match gpu {
            Some(gpu) => Self::Gpu(Box::new(gpu.attempt(|| gpu::Engine::new(gpu.clone(), model))?)),
            None => Self::Cpu(Box::new(cpu::Engine::new(model))),
        })
    }

    pub fn gpu(&self) -> Option<&Gpu> {
        match self {
            Self::Cpu(_) => None,
            Self::Gpu(engine) => Some(engine.gpu()),
        }
    }

    /// Steps on from a state, and measures the result. With no batches it only measures, with `boundary` and no forces.
    /// It fails only if a device does.
    pub fn run(
        &mut self,
        from: &Snapshot,
        mut boundary: Arc<Boundary>,
        colliders: usize,
        batches: impl Iterator<Item = Batch>,
    ) -> Result<(Snapshot, Totals), DeviceError> {
        match self {
            Self::Cpu(engine) => {
                let mut points = engine.begin(&*from.on_host()?);
                for batch in batches {
                    engine.run(&mut points, &batch.boundary, &batch.steps);
                    boundary = batch.boundary;
                }
                let (points, totals) = engine.finish(points, &boundary, colliders);
                Ok((Snapshot::Host(points), totals))
            }
            Self::Gpu(engine) => engine.gpu().clone().attempt(|| {
                match from {
                    Snapshot::Host(points) => engine.begin_from_host(points),
                    Snapshot::Device(stored) => engine.begin_from_device(stored)?,
                }
                for batch in batches {
                    engine.run(&batch.boundary, &batch.steps)?;
                    boundary = batch.boundary;
                }
                let (stored, totals) = engine.finish(&boundary, colliders)?;
                Ok((Snapshot::Device(stored), totals))
            }),
        }
    }
}
