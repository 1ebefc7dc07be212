//! The terms of a body's objective, one in each file. `Problem::add_to` lists those that are always there.

mod contact;
mod elasticity;
mod inertia;
mod loads;

pub use contact::{MAX_PLUNGE, PenaltyContact, PointContact};
pub use elasticity::Elasticity;
pub use inertia::Inertia;
pub use loads::DeadLoads;
