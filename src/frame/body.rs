//! A deformable body at one time, with its holds and the status of its solver.

use super::{Convergence, FieldInfo, Measurements, State};
use crate::mesh::Pose;
use glam::DVec3;
use std::sync::Arc;

/// One body at one time.
#[derive(Clone)]
pub struct BodyFrame {
    pub name: String,
    pub state: Arc<dyn State>,
    pub measurements: Measurements,
    /// The pins and handles that act now.
    pub holds: Vec<HoldFrame>,
    /// The force on each collider from this body, in newtons; empty if it meets none.
    pub collider_forces: Vec<DVec3>,
    pub status: Status,
}

impl BodyFrame {
    pub fn is_dynamic(&self) -> bool {
        self.status.stepping.is_some()
    }

    /// Whether its solver estimates the error that its mesh causes.
    pub fn has_mesh_error(&self) -> bool {
        self.state.fields().contains(&FieldInfo::MESH_ERROR)
    }

    /// That error, as a share of the elastic energy, if this is an answer. The first call works it out.
    pub fn mesh_error(&self) -> Option<f64> {
        let index = self.state.fields().iter().position(|&field| field == FieldInfo::MESH_ERROR);
        Some(self.state.field(index.filter(|_| self.status.solved)?).ok()?.iter().sum())
    }
}

/// A pin or handle, with what it does to the body.
#[derive(Clone, Debug)]
pub struct HoldFrame {
    pub id: HoldId,
    pub nodes: Arc<[u32]>,
    /// At rest.
    pub pivot: DVec3,
    pub pose: Pose,
    /// The mean position of its nodes now.
    pub center: DVec3,
    /// Newtons, on the body.
    pub force: DVec3,
    /// Newton metres, about the moved pivot.
    pub torque: DVec3,
}

/// Where a hold comes from: an entry of the body's `pin` or `handle` list, or the pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HoldId {
    Pin(usize),
    Handle(usize),
    /// The pointer, for as long as it holds a body. It is no part of the scene.
    Pointer,
}

/// How the last solve or step went.
#[derive(Clone, Debug, Default)]
pub struct Status {
    /// False for an iterate, and for a pose kept after a failure: neither is an answer.
    pub solved: bool,
    /// For an iterative solver.
    pub convergence: Option<Convergence>,
    /// For a solver that steps in time.
    pub stepping: Option<Stepping>,
    /// What the solver cannot honour, and what else the user should know, as sentences.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Stepping {
    /// The step used, in seconds.
    pub dt: f64,
    /// The longest step that is sure to be stable.
    pub limit: f64,
    pub on_gpu: bool,
}

impl Stepping {
    /// The one that is nearest to its limit, or furthest past it.
    pub fn tightest(steps: impl IntoIterator<Item = Self>) -> Option<Self> {
        steps.into_iter().max_by(|a, b| (a.dt / a.limit).total_cmp(&(b.dt / b.limit)))
    }
}
