//! Pliant: an interactive sandbox for deformable bodies.

pub mod body;
pub mod contact;
pub mod frame;
pub mod gpu;
pub mod material;
pub mod mesh;
pub mod rigid;
pub mod spring;
