//! What a user sets, and the limits on the size of the matrix.

use crate::error::InputError;
use serde::{Deserialize, Serialize};

/// The unknowns that a body gets unless `resolution` says otherwise.
const DEFAULT_UNKNOWNS: usize = 9_000;
const QUADRATIC_UNKNOWNS: usize = 12_000;
/// The most unknowns of a body. Its matrix and its Green's functions then take 1.3 GB each.
const MAX_UNKNOWNS: usize = 18_000;
/// With `elements` left open, a surface of up to this many faces gets quadratic ones.
const QUADRATIC_FACES: usize = 1000;
/// The smallest `resolution`.
const MIN_FACES: usize = 20;

/// How displacement and traction vary over a face.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Elements {
    /// One value for each face, as ArtDefo was published. Far too stiff in bending.
    Constant,
    /// One value for each vertex, with six more equations that balance force and moment.
    Linear,
    /// A value in the middle of each edge too, and the reciprocal theorem for a few hundred smooth fields.
    Quadratic,
}

impl Elements {
    /// What a surface of so many faces gets if they are left open.
    pub fn chosen_for(faces: usize) -> Self {
        if faces <= QUADRATIC_FACES { Self::Quadratic } else { Self::Linear }
    }

    /// How many faces of linear traction make an element.
    pub(super) fn faces_each(self) -> usize {
        if self == Self::Quadratic { 4 } else { 1 }
    }

    /// A surface with more faces than this is solved on a coarser copy, unless `resolution` is given.
    pub fn default_faces(self) -> usize {
        self.faces_with(if self == Self::Quadratic { QUADRATIC_UNKNOWNS } else { DEFAULT_UNKNOWNS })
    }

    /// The most faces that are ever solved for.
    pub fn max_faces(self) -> usize {
        self.faces_with(MAX_UNKNOWNS)
    }

    fn faces_with(self, unknowns: usize) -> usize {
        match self {
            Self::Constant => unknowns / 3,
            Self::Linear => 2 * unknowns / 3,
            Self::Quadratic => unknowns / 6,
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
    /// `None` is [`Elements::chosen_for`] the faces, with the reciprocal theorem even if those are linear.
    pub elements: Option<Elements>,
    /// The most faces to solve for. A finer surface is coarsened; a coarser one is left as it is.
    pub resolution: Option<usize>,
}

impl Default for Parameters {
    fn default() -> Self {
        Self { shear: 1e5, poisson: 0.3, density: 1000.0, elements: None, resolution: None }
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
        (faces.min(self.face_budget()) as f64 / self.elements_for(faces).max_faces() as f64).powi(2)
    }

    /// The elements that a surface of so many faces is solved with.
    pub fn elements_for(&self, faces: usize) -> Elements {
        self.elements.unwrap_or(Elements::chosen_for(faces.min(self.face_budget())))
    }

    /// Whether the reciprocal theorem is imposed, which the estimate of the error counts on.
    pub fn is_reciprocal(&self) -> bool {
        matches!(self.elements, None | Some(Elements::Quadratic))
    }

    /// A surface of more faces is solved on a coarser copy.
    pub fn face_budget(&self) -> usize {
        let elements = self.elements.unwrap_or(Elements::Linear);
        self.resolution.unwrap_or(elements.default_faces()).min(elements.max_faces())
    }
}
