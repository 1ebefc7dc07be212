//! What a user sets, and the limits on the size of the matrix.

use crate::error::InputError;
use serde::{Deserialize, Serialize};

/// The unknowns that a body gets unless `resolution` says otherwise.
const DEFAULT_UNKNOWNS: usize = 9_000;
/// The most unknowns of a body. Its matrix and its Green's functions then take 1.3 GB each.
const MAX_UNKNOWNS: usize = 18_000;
/// The smallest `resolution`.
const MIN_FACES: usize = 20;

/// How displacement and traction vary over a face.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Elements {
    /// One value for each face, as ArtDefo was published. Far too stiff in bending.
    Constant,
    /// One value for each vertex, with six more equations that balance force and moment.
    #[default]
    Linear,
}

impl Elements {
    /// A surface with more faces than this is solved on a coarser copy, unless `resolution` is given.
    pub fn default_faces(self) -> usize {
        self.faces_with(DEFAULT_UNKNOWNS)
    }

    /// The most faces that are ever solved for.
    pub fn max_faces(self) -> usize {
        self.faces_with(MAX_UNKNOWNS)
    }

    fn faces_with(self, unknowns: usize) -> usize {
        match self {
            Self::Constant => unknowns / 3,
            Self::Linear => 2 * unknowns / 3,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameters {
    /// The shear modulus, in pascals.
    pub shear: f64,
    /// Above -1, up to and including 0.5.
    pub poisson: f64,
    /// Kilograms per cubic metre.
    pub density: f64,
    pub elements: Elements,
    /// The most faces to solve for. A finer surface is coarsened; a coarser one is left as it is.
    pub resolution: Option<usize>,
}

impl Default for Parameters {
    fn default() -> Self {
        Self { shear: 1e5, poisson: 0.3, density: 1000.0, elements: Elements::Linear, resolution: None }
    }
}

impl Parameters {
    pub(super) fn check(&self) -> Result<(), InputError> {
        let Self { shear, poisson, density, .. } = *self;
        if !(shear.is_finite() && shear > 0.0) {
            Err(format!("`shear` is {shear}, and must be a positive number").into())
        } else if !(poisson > -1.0 && poisson <= 0.5) {
            Err(format!("`poisson` is {poisson}, and must be above -1 and at most 0.5").into())
        } else if !(density.is_finite() && density >= 0.0) {
            Err(format!("`density` is {density}, and must be a number that is not negative").into())
        } else if self.resolution.is_some_and(|faces| faces < MIN_FACES) {
            Err(format!("`resolution` must be at least {MIN_FACES} faces").into())
        } else {
            Ok(())
        }
    }

    /// The share of the largest matrix that a surface of so many faces takes.
    pub fn share_of_limit(&self, faces: usize) -> f64 {
        (faces.min(self.face_budget()) as f64 / self.elements.max_faces() as f64).powi(2)
    }

    pub(super) fn face_budget(&self) -> usize {
        self.resolution.unwrap_or(self.elements.default_faces()).min(self.elements.max_faces())
    }
}
