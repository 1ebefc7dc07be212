//! How a long job of meshing says how far it is, and hears that it should stop.

use crate::error::InputError;
use std::ops::ControlFlow;

/// It is told the share that is done, many times a second and from any thread. `Break` cancels the job.
pub type Progress<'a> = &'a (dyn Fn(f64) -> ControlFlow<()> + Sync);

/// Why there is no mesh.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum MeshingError {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("meshing was cancelled")]
    Cancelled,
}
