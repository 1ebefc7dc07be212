//! Finite elements on linear or quadratic triangles (plane strain) and tetrahedra, static and dynamic.
//!
//! A [`Model`] prepares a mesh once, with one of the `elements`. For each time, a `Problem` lists a body's `terms`.
//! A `System` puts those of several bodies into one objective, and one of the `integrators` takes it on in time.

mod body;
mod colliders;
mod contact_pressure;
mod contacts;
mod elements;
mod estimate;
mod fields;
mod forced;
mod hard;
mod history;
mod integrators;
mod model;
mod newton;
mod nodal;
mod parameters;
mod part;
mod pressure;
mod probe;
mod problem;
mod recovery;
mod regions;
mod report;
mod shape;
mod snapshot;
mod state;
mod surface;
mod system;
mod tensor;
mod terms;
#[cfg(test)]
mod tests;
mod transfer;
mod vibration;

pub use crate::solve::Method;
pub use body::FemBody;
pub use elements::{MAX_ELEMENTS, Order};
pub use estimate::MeshError;
pub use model::Model;
pub use newton::{Iterate, NewtonWalk, Outcome};
pub use parameters::{Constants, Dynamics, Integrator};
pub use regions::{MAX_REGIONS, Region};

pub(crate) use contacts::Coupling;
pub(crate) use fields::FIELDS;
pub(crate) use integrators::{Equilibrium, ImplicitStep, Taken, Verdict};
pub(crate) use parameters::falling_step;
pub(crate) use part::MOST_TRAVEL;
pub(crate) use system::System;
