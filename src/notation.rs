//! How some values are written in a scene file, for types that cannot tell its schema so themselves.

use schemars::JsonSchema;

pub type Vector = [f64; 3];

/// A value that may be written in two ways.
#[derive(JsonSchema)]
#[schemars(untagged, inline, description = "")]
#[expect(dead_code, reason = "only its schema is used")]
pub enum Either<A, B> {
    One(A),
    Other(B),
}
