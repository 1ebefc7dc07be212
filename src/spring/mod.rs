//! Mass-spring lattices: every point is tied to its 26 neighbours by damped springs, and stepped by Verlet's method.
//!
//! With d = xj - xi, n = d / |d| and the rest length L, the force on point i is (ks (|d| - L) + kd (vj - vi).n) n.
//! The cells of a material also resist being flattened, as `compression` says.
//! A [`Lattice`] is the shape, [`Parameters`] say what it is made of, and a [`SpringBody`] moves it on the CPU or the
//! GPU. Both get the same list of steps from `schedule` and give back the same sums.

mod backend;
mod body;
mod boundary;
mod compression;
mod cpu;
mod error;
#[cfg_attr(not(feature = "gpu"), path = "gpu/absent.rs")]
mod gpu;
mod grid;
mod hull;
mod lattice;
mod model;
mod overlap;
mod parameters;
mod points;
mod report;
mod schedule;
mod skin;
mod skin_points;
mod state;
mod step;
mod timing;
mod touch;

pub use body::SpringBody;
pub use error::Error;
pub use lattice::{Lattice, MAX_POINTS};
pub use parameters::{Constants, Parameters, Substance};
pub use timing::{Rates, slab_on_ball};

pub(crate) use state::FIELDS;
pub(crate) use step::MAX_COLLIDERS;
pub(crate) use timing::{SLAB_DT, is_worth_a_gpu, time_slab};
