//! The view: shows the renderer's picture, and turns the pointer into camera moves, grabs and pins.

mod gesture;
mod gizmo;
mod grab;
mod pick;
mod pin;
mod raycast;
mod region;
mod stroke;
mod viewport;

pub use viewport::Viewport;
