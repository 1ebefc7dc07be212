//! Multifrontal Cholesky of a matrix of vertex blocks, in nested-dissection order.
//!
//! The pattern is analysed once. Independent subtrees of the elimination tree are factorised and solved on
//! different threads, and every sum has a fixed order, so the result does not depend on how many there are.

mod analysis;
mod factor;
mod precision;
mod tiles;

pub use analysis::{Analysis, nested_dissection};
pub use factor::Factor;
pub use precision::Scalar;

/// A 3 x 3 block by columns. A 2D matrix uses its upper left 2 x 2.
pub type Block = [f64; 9];
