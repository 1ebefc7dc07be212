//! The immutable snapshot of a world. Drawing and export see only this, and know no solver.

mod appearance;
mod boundary;
mod element;
mod field;
mod formula;
mod measurements;
mod record;
mod refine;
mod rigid;
mod skin;

pub use appearance::{Color, DIFFERENCE, Drawn};
pub use boundary::{ColumnKind, MatrixPicture, MatrixView, ProbeReading, TractionArrow};
pub use element::ElementReading;
pub use field::{Channel, Field, FieldInfo, Location, Nodes, Paint};
pub use formula::Formula;
pub use measurements::{Measurements, figure};
pub use record::Record;
pub use rigid::{ContactFrame, RigidBodyFrame, RigidForm, RigidFrame, RigidHoldFrame, RigidSkin, Sample};
pub use skin::{Embedding, Piece, Skin};

pub use crate::solve::Convergence;

use crate::contact::Placed;
use crate::mesh::{Mesh, Midpoints, Pose};
use glam::DVec3;
use std::sync::Arc;

/// A world at one time.
#[derive(Clone)]
pub struct Frame {
    pub index: usize,
    /// Seconds.
    pub time: f64,
    /// The deformable bodies.
    pub bodies: Vec<BodyFrame>,
    pub rigid: RigidFrame,
    /// The recent past of the rigid bodies, oldest first, where that was asked for.
    pub trace: Vec<Sample>,
    pub colliders: Vec<ColliderFrame>,
    /// What the world as a whole cannot honour, as sentences.
    pub notes: Vec<&'static str>,
}

/// A collider at one time.
#[derive(Clone, Debug)]
pub struct ColliderFrame {
    pub name: Option<String>,
    pub placed: Placed,
    /// Newtons, on the collider from all bodies.
    pub force: DVec3,
}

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

/// A body's shape and fields. What costs time is computed when it is asked for.
pub trait State: Send + Sync {
    /// The nodes and cells at rest.
    fn mesh(&self) -> &Arc<Mesh>;

    /// The further nodes of quadratic elements. Fields on nodes, and the skin, have them after the mesh's points.
    fn midpoints(&self) -> Option<&Midpoints> {
        None
    }

    /// The surface to draw. It is the same `Arc` for as long as the mesh and its regions are.
    fn skin(&self) -> &Arc<Skin>;

    /// The displacements of these nodes. Only a lost device makes it fail.
    fn displacements(&self, nodes: &[u32]) -> Result<Vec<DVec3>, String>;

    /// The fields that there are. The first is [`FieldInfo::DISPLACEMENT`].
    fn fields(&self) -> &'static [FieldInfo];

    /// The values of `fields()[index]`. Only a lost device makes it fail.
    fn field(&self, index: usize) -> Result<Field, String>;

    /// That field on the nodes, for a solver that knows it there better than a mean of the cells around does.
    fn recovered(&self, _index: usize) -> Option<Field> {
        None
    }

    /// The element that was nearest to `place` at rest, for a solver that has elements.
    fn element(&self, _place: DVec3) -> Option<ElementReading> {
        None
    }

    /// The nodes as the renderer takes them, coloured by `channel` if the body has it.
    fn paint(&self, channel: Option<&Channel>) -> Result<Paint, String> {
        Paint::on_host(self, channel)
    }

    /// The tractions on held and touched faces, for a solver that has them as unknowns.
    fn tractions(&self) -> Vec<TractionArrow> {
        Vec::new()
    }

    /// The system matrix, for a solver that has a dense one.
    fn matrix(&self) -> Option<MatrixView> {
        None
    }

    /// One reading for each collider, for a solver whose contact is exact.
    fn probes(&self) -> Vec<ProbeReading> {
        Vec::new()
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

impl BodyFrame {
    pub fn is_dynamic(&self) -> bool {
        self.status.stepping.is_some()
    }
}

impl Frame {
    /// A row of the history: every measurement under its full name.
    pub fn measurements(&self) -> Measurements {
        let mut row = Measurements::default();
        row.push("frame", self.index as f64);
        row.push("time", self.time);
        for body in &self.bodies {
            body.measurements.0.iter().for_each(|(name, value)| row.push(format!("{}.{name}", body.name), *value));
        }
        self.rigid.measure(&mut row, |_| true);
        for collider in &self.colliders {
            collider.name.iter().for_each(|name| row.push_vector(&format!("collider.{name}.force"), collider.force));
        }
        row
    }
}
