//! The immutable snapshot of a world. Drawing and export see only this, and know no solver.

mod appearance;
mod body;
mod boundary;
mod element;
mod field;
mod formula;
mod level;
mod measurements;
mod record;
mod refine;
mod rigid;
mod skin;
mod state;
mod world;

pub use appearance::{Color, Drawn};
pub use body::{BodyFrame, HoldFrame, HoldId, Status, Stepping};
pub use boundary::{ColumnKind, MatrixPicture, MatrixView, ProbeReading, TractionArrow};
pub use element::ElementReading;
pub use field::{Channel, Field, FieldInfo, Location};
pub use formula::Formula;
pub use level::MeshLevel;
pub use measurements::{Measurements, format_number, format_share};
pub use record::Record;
pub use rigid::{ContactFrame, RigidBodyFrame, RigidForm, RigidFrame, RigidHoldFrame, RigidSkin, Sample};
pub use skin::{Embedding, Skin, Subtriangle};
pub use state::{Nodes, Paint, State};
pub use world::{ColliderFrame, Frame};

pub use crate::solve::Convergence;

pub(crate) use appearance::DIFFERENCE;
