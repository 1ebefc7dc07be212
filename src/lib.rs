//! Pliant: an interactive sandbox for deformable bodies.
//!
//! A [`scene::Document`] is read into a [`scene::Scene`], a [`world::World`] sets that in motion, and each
//! [`frame::Frame`] of it is drawn by [`render`] or written by [`export`]. The solvers also work alone.

// Only the full build can tell which code is unused.
#![cfg_attr(not(all(feature = "window", feature = "mp4", feature = "twin")), allow(unused))]

#[cfg(feature = "window")]
pub mod app;
pub mod bem;
pub mod body;
pub mod cli;
pub mod collision;
pub mod contact;
pub mod export;
pub mod fem;
pub mod formula;
pub mod frame;
pub mod gpu;
pub mod linalg;
pub mod material;
pub mod mesh;
pub mod notation;
#[cfg(feature = "gpu")]
pub mod render;
pub mod rigid;
pub mod scene;
mod solve;
pub mod spring;
pub mod study;
mod sync;
pub mod world;
