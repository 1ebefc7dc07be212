//! The choice of a body's solver, and of how it solves.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Solver {
    #[default]
    Fem,
    Spring,
    Bem,
    Rigid,
}

/// How the unknowns vary over an element. Finite elements are quadratic by default, and for boundary elements
/// Pliant chooses. A solver that lacks the kind takes its default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Elements {
    /// For boundary elements.
    Constant,
    Linear,
    Quadratic,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    Static,
    Dynamic,
}

/// What a deformable body touches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Meets {
    /// Colliders, other bodies and, for finite elements, the body itself.
    #[default]
    All,
    /// Colliders and other bodies.
    Others,
    Colliders,
    Nothing,
}

impl Meets {
    pub fn has_bodies(self) -> bool {
        matches!(self, Self::All | Self::Others)
    }
}
