//! Linear algebra that knows no physics: SIMD numbers and 3 x 3 matrices, and sparse matrices of such blocks with their
//! Cholesky factors and cycles on two levels.

mod analysis;
mod cholesky;
mod conjugate;
mod cycle;
mod elementary;
mod inverse;
pub mod mat3;
mod matrix;
mod multifrontal;
mod pattern;
mod plan;
mod precision;
pub mod simd;
mod smoother;
pub mod svd;
#[cfg(test)]
mod tests;
mod tiles;
pub(crate) mod vector;

pub(crate) use analysis::nested_dissection;
pub(crate) use cholesky::Precision;
pub(crate) use inverse::{Accuracy, Inverse, Purpose};
pub(crate) use matrix::{Block, BlockMatrix, Submatrix};
pub(crate) use pattern::{Pattern, adjacency};
pub(crate) use plan::{Costs, MAX_FACTOR_ENTRIES, Middle, Plan};
