//! Linear algebra that knows no physics.

mod elementary;
pub mod mat3;
pub mod simd;
pub mod svd;
