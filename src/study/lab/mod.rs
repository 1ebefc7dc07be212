//! Measured uniaxial curves, and fitting a material to one.

mod columns;
mod curve;
mod fit;
mod least_squares;
mod numbers;
mod table;

pub use curve::{Curve, Specimen};
pub use fit::{Estimate, MaterialFit, fit_material, unknowns};
