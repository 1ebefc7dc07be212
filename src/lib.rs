//! Pliant: an interactive sandbox for deformable bodies.
//!
//! A [`scene::Document`] is read into a [`scene::Scene`], a [`world::World`] sets that in motion, and each
//! [`frame::Frame`] of it is drawn by [`render`] or written by [`export`]. The solvers also work alone.
//!
//! | to | start at |
//! |---|---|
//! | read and edit a scene | [`scene::Document`] |
//! | simulate one | [`world::World`] |
//! | use one solver, with no scene | [`fem::FemBody`], [`spring::SpringBody`], [`bem::BemBody`], [`rigid::RigidSystem`] |
//! | evaluate an energy | [`material::Material`] |
//! | read a mesh | [`mesh::read::read`] |
//!
//! Units are SI, and vectors are those of `glam`. The Cargo features `window`, `gpu`, `mp4` and `twin` are on by
//! default; the solvers need none of them on the CPU.

// Only the full build can tell which code is unused.
#![cfg_attr(not(all(feature = "window", feature = "mp4", feature = "twin")), allow(unused))]

#[cfg(feature = "window")]
#[doc(hidden)]
pub mod app;
pub mod bem;
pub mod body;
#[doc(hidden)]
pub mod cli;
pub mod collision;
pub mod contact;
pub mod error;
pub mod export;
pub mod fem;
mod formula;
pub mod frame;
pub mod gpu;
pub mod linalg;
pub mod material;
pub mod mesh;
mod notation;
#[cfg(feature = "gpu")]
pub mod render;
pub mod rigid;
pub mod scene;
mod solve;
pub mod spring;
pub mod study;
mod sync;
pub mod world;
