//! Minimises a sum of terms over one vector for each node. It knows no term, element or body by name.
//!
//! An [`Objective`] is [`Nodes`], [`Term`]s and [`Constraint`]s. The [`Minimiser`] descends on it with a factor that
//! `reuse` keeps for as long as that pays, until `tolerance` is met. [`Continuation`] moves constraints far, in
//! stages, and [`StepControl`] cuts a span of time into steps.

mod constraints;
mod continuation;
mod descent;
mod diagonal_correction;
mod error;
mod lanczos;
mod line_search;
mod minimiser;
mod nodes;
mod objective;
mod preconditioner;
mod recall;
mod reuse;
mod rigid_modes;
pub(crate) mod rigid_motion;
mod step_control;
mod term;
pub(crate) mod tolerance;

pub use error::SolveError;
pub use minimiser::{Convergence, Method};

pub(crate) use constraints::Constraint;
pub(crate) use continuation::{Continuation, Path};
pub(crate) use error::{UNHELD, diverged};
pub(crate) use lanczos::random_force;
pub(crate) use line_search::Line;
pub(crate) use minimiser::{Minimiser, Monitor};
pub(crate) use nodes::Nodes;
pub(crate) use objective::{Objective, Point};
pub(crate) use preconditioner::Preconditioner;
pub(crate) use rigid_modes::RigidModes;
pub(crate) use step_control::{Step, StepControl, step_count};
pub(crate) use term::{NodeScale, Signature, Stencil, Strain, StrainScale, Term, Value};
pub(crate) use tolerance::Goal;
