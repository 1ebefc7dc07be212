//! Rigid bodies on penalty contact, stepped by semi-implicit Euler.
//!
//! A [`RigidSystem`] holds all the rigid bodies of a world. Each advance sorts them into *islands* that cannot reach
//! each other before it ends. Islands run in parallel, each with a step of its own, and one that is at rest sleeps.
//! An island runs in *blocks*: it finds its contact points, then takes a few steps in which their normals and lever
//! arms stay fixed. With a `dt` from the user, every block is a single step.

mod collide;
mod constraint;
mod contact_solver;
pub mod dice;
mod environment;
mod fit;
mod hold;
mod island;
mod islands;
mod manifold;
mod model;
mod parameters;
mod polyhedron;
mod report;
mod shape;
mod solver_body;
mod stability;
mod state;
mod system;
mod touch;
#[cfg_attr(not(feature = "twin"), path = "twin/absent.rs")]
mod twin;

pub use fit::{Fit, FitError, FitRequest, fit};
pub use hold::PointHold;
pub use model::Constants;
pub use parameters::{BodyParameters, PointLoad, Reference, Surroundings};
pub use shape::Shape;
pub use system::RigidSystem;

pub(crate) use state::Wrench;
