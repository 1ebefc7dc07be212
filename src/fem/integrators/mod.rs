//! The ways in which bodies go on in time: to an [`Equilibrium`], by an [`ImplicitStep`], or by [`CentralDifferences`].

mod bdf;
mod equilibrium;
mod explicit;
mod guess;
mod impact;
mod implicit;
mod load_step;
mod passivity;
mod path;
mod proximal;
mod quiet;
mod restart;

pub use equilibrium::{Equilibrium, Verdict};
pub use explicit::CentralDifferences;
pub use implicit::{ImplicitStep, Taken};
pub use restart::leave_inadmissible_pose;
