//! Finite elements on linear or quadratic triangles (plane strain) and tetrahedra, static and dynamic.
//!
//! `model` prepares a mesh once. For each time, `problem` states the energy to minimise, `minimiser` descends to the
//! minimum, and `state` measures it. For an equilibrium, `settle` finds the contacts and `solver` carries the handles'
//! motion into the body. In motion, `implicit` adds inertia to the same problem, and `explicit` needs no solve.

mod assembly;
mod balance;
mod body;
mod chunk;
mod corners;
mod descent;
mod explicit;
mod fields;
mod free;
mod hull;
mod implicit;
mod line_search;
mod mask;
mod minimiser;
mod model;
mod motion;
mod newton;
mod nodal;
mod obstacles;
mod parameters;
mod passivity;
mod preconditioner;
mod probe;
mod problem;
mod quadratic;
mod regions;
mod restart;
mod rigid_motion;
mod settle;
mod solver;
mod sparse;
mod stability;
mod state;
#[cfg(test)]
mod tests;
mod touch;
mod vector;
mod vibration;

pub use body::FemBody;
pub use fields::FIELDS;
pub use model::{MAX_ELEMENTS, Model, Order};
pub use newton::{Iterate, NewtonWalk, Outcome};
pub use parameters::{Constants, Dynamics, Integrator};
pub use regions::{MAX_REGIONS, Region};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const UNHELD: &str = "gravity or a load moves it in a way that no pin, handle or collider resists, so it has no equilibrium. \
                      Pin each of its pieces (the linear energy needs pins that stop turning, too), or take the \
                      load away";

/// How the minimum is found. Both find the same one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// L-BFGS on a single-precision factor that is reused across iterations and frames.
    #[default]
    Lagged,
    /// A new double-precision factor at every iteration.
    Newton,
}
