//! Energy densities. A material is one file here and one row of the table in `models.rs`.

mod arap;
pub mod bench;
mod corotated;
mod energy;
mod lame;
mod linear;
mod log_neo_hookean;
mod models;
mod neo_hookean;
pub(crate) mod strain;
mod stvk;
pub mod typed;

use energy::BuiltIn;
pub use energy::{Energy, ForEnergy, Modes};
pub use lame::Lame;
pub use models::{Material, Model};
