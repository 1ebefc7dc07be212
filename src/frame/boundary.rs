//! What a boundary-element body shows besides its fields: tractions, probe readings and its matrix.

use glam::DVec3;
use std::sync::Arc;

/// The traction on one held or touched face.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TractionArrow {
    /// The centroid of the face, where it is now.
    pub position: DVec3,
    /// Pascals, on the body.
    pub traction: DVec3,
    /// At rest, in square metres.
    pub area: f64,
    /// [`ColumnKind::Pinned`] or [`ColumnKind::Swapped`].
    pub kind: ColumnKind,
}

/// How one collider presses on a body.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ProbeReading {
    /// How far contact has pushed the surface along `force`, at most, in metres.
    pub depth: f64,
    /// Newtons, on the body.
    pub force: DVec3,
    /// The mean of the touched places, weighted by their forces.
    pub center: DVec3,
    /// How many vertices or faces it pushes.
    pub touched: usize,
}

/// What is known at the element that a column of the matrix belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ColumnKind {
    /// The traction, as in the factorised matrix.
    Free,
    /// The displacement, as in the factorised matrix.
    Pinned,
    /// Not what the factorised matrix assumes: a handle or a contact has changed it by a low-rank update.
    Swapped,
}

/// A small square picture of a matrix.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MatrixPicture {
    /// Pixels along each side.
    pub size: usize,
    /// Row by row from the top: the decimal logarithm of the magnitude, from [`Self::FLOOR`] up to about 0.
    pub log_magnitudes: Vec<f32>,
    /// Rows of the matrix itself.
    pub unknowns: usize,
}

impl MatrixPicture {
    /// The value of the smallest entries, and of zeros.
    pub const FLOOR: f32 = -5.0;
}

/// The factorised matrix, and how the present conditions differ from it.
#[derive(Clone, Debug)]
pub struct MatrixView {
    /// The same `Arc` until the matrix is factorised again.
    pub picture: Arc<MatrixPicture>,
    /// One for each column of pixels: the last in the order of [`ColumnKind`] among the columns that it covers.
    pub columns: Vec<ColumnKind>,
    /// The rank of the update: how many columns of the matrix itself are swapped.
    pub swapped: usize,
}
