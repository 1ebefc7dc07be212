//! Why a lattice could not be made or changed.

use crate::error::{DeviceError, InputError};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    /// The same body may still work on the CPU.
    #[error(transparent)]
    Device(#[from] DeviceError),
}

impl From<Error> for String {
    fn from(error: Error) -> Self {
        error.to_string()
    }
}
