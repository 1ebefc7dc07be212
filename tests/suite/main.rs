//! All integration tests, in one binary so that they are linked once.

mod commands;
mod materials;
mod meshes;
mod rendering;
mod scenes;
mod statics;
mod support;
mod survival;
mod window;
mod contact;
mod spring;
mod voxel;
mod bem;
mod surface;
