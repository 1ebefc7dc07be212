//! Boundary-element elastostatics, after James and Pai's ArtDefo (1999).
//!
//! On a closed surface, displacements u and tractions p obey H u = G p. At each *site*, or collocation point (a vertex
//! for linear elements, a face for constant ones), one of the two is known.
//!
//! The pins make the *reference* conditions A x = B v, whose matrix is factorised once. Columns of A^-1 B are the
//! Green's functions. Handles and contact change what is known at a few sites, and are solved by a small capacitance
//! matrix made of those columns.
//!
//! Each connected component is solved alone, in units where its diagonal and the shear modulus are 1.

mod body;
mod capacitance;
mod collider;
mod complementarity;
mod component;
mod contact;
mod fields;
mod haptic;
mod integrals;
mod layout;
mod linearisation;
mod lu;
mod model;
mod parameters;
mod patches;
mod picture;
mod product;
mod quadrature;
mod reference;
mod report;
mod response;
mod rigid_motion;
mod solution;
mod solver;

pub use body::BemBody;
pub use haptic::HandleResponse;
pub use model::Surface;
pub use parameters::{Elements, Parameters};

pub(crate) use fields::FIELDS;
