//! The device that drawing and compute share. Without the `gpu` feature there is none to open.

#[cfg_attr(not(feature = "gpu"), path = "absent.rs")]
mod device;

#[cfg(all(target_os = "linux", feature = "gpu"))]
pub use device::name_runtime_folder;
pub use device::{Buffer, Gpu};

#[cfg(feature = "gpu")]
pub(crate) use device::{LastHolder, NO_DRIVER};
