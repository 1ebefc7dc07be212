//! Boundary-element elastostatics, after James and Pai's ArtDefo (1999).
//!
//! On a closed surface, displacements u and tractions p obey H u = G p. At each *site*, or collocation point (a node,
//! or a face for constant elements), one of the two is known.
//!
//! The pins make the *reference* conditions A x = B v, whose matrix is factorised once. Columns of A^-1 B are the
//! Green's functions. Handles and contact change what is known at a few sites, and are solved by a small capacitance
//! matrix made of those columns.
//!
//! Collocation alone is too stiff in slender parts. By default, each Green's function is corrected to obey Betti's
//! reciprocal theorem.
//!
//! Each connected component is solved alone, in units where its diagonal and the shear modulus are 1.

mod body;
mod capacitance;
mod collider;
mod complementarity;
mod component;
mod contact;
mod distant;
mod element;
mod equations;
mod estimate;
mod face;
mod fields;
mod haptic;
mod integrals;
mod kernels;
mod layout;
mod linearisation;
mod lu;
mod model;
mod parameters;
mod patches;
mod picture;
mod product;
mod quadrature;
mod reciprocity;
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
