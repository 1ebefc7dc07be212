//! All integration tests, in one binary so that they are linked once.

mod bem;
mod commands;
mod contact;
mod elements;
mod filling;
mod films;
mod materials;
mod meshes;
mod readers;
mod rendering;
mod rigid;
mod scenes;
mod spring;
mod statics;
mod support;
mod surface;
mod survival;
mod sweep;
mod teaching;
mod voxel;
mod window;
mod window_solvers;
mod worlds;
