//! Linear algebra that knows no physics: SIMD numbers and 3 x 3 matrices, and sparse matrices of such blocks with their
//! Cholesky factors.

mod analysis;
mod cholesky;
mod elementary;
pub mod mat3;
mod matrix;
mod multifrontal;
mod pattern;
mod precision;
pub mod simd;
pub mod svd;
mod tiles;
pub(crate) mod vector;

pub(crate) use analysis::{Analysis, nested_dissection};
pub(crate) use cholesky::{Cholesky, Precision};
pub(crate) use matrix::{Block, BlockMatrix, Submatrix};
pub(crate) use pattern::{Pattern, adjacency};
