//! Takes the place of `device.rs` without the `gpu` feature. Its types have no values, so their users need no gates.

use crate::error::DeviceError;

/// A device, which this build cannot open.
#[derive(Clone, Debug, PartialEq)]
pub enum Gpu {}

/// Memory on a device.
pub enum Buffer {}

impl Gpu {
    pub fn headless() -> Result<Self, DeviceError> {
        Err("this build of Pliant lacks the `gpu` feature".into())
    }

    pub fn name(&self) -> &str {
        match *self {}
    }

    pub fn is_software(&self) -> bool {
        match *self {}
    }

    pub fn check(&self) -> Result<(), DeviceError> {
        match *self {}
    }

    pub fn attempt<T>(&self, _: impl FnOnce() -> Result<T, DeviceError>) -> Result<T, DeviceError> {
        match *self {}
    }
}
