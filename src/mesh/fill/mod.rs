//! Tetrahedra for any surface: by constrained Delaunay where it is closed, or else by stuffing.

mod constrained;
mod embed;
mod faces;
mod failure;
mod options;
mod stuffing;
mod triangles;

pub use options::{Filled, InTetrahedron, Meshing, Method, SizeField};

use super::{CellKind, Mesh, MeshingError};
use crate::error::InputError;
use failure::{Failure, Watch};
use std::ops::RangeInclusive;

/// How many tetrahedra may be asked for.
pub const FILL_BUDGETS: RangeInclusive<usize> = 1..=5_000_000;

/// Fills a surface, or the boundary of a solid, with about `budget` tetrahedra.
pub fn fill(surface: &Mesh, budget: usize) -> Result<Filled, InputError> {
    Meshing::new(budget).fill(surface).map_err(|error| error.to_string().into())
}

impl Meshing<'_> {
    /// Fills a surface, or the boundary of a solid, with tetrahedra.
    pub fn fill(&self, surface: &Mesh) -> Result<Filled, MeshingError> {
        let refuse = |cause: String| Err(InputError::from(cause).into());
        if !FILL_BUDGETS.contains(&self.budget) {
            let (least, most) = FILL_BUDGETS.into_inner();
            return refuse(format!(
                "{} tetrahedra are asked for; a surface is filled with {least} to {most}",
                self.budget
            ));
        }
        let mut skin =
            Mesh { kind: CellKind::Triangle, corners: surface.surface().into_flattened(), ..surface.clone() };
        if skin.corners.is_empty() || !skin.bounds().diagonal().is_normal() || skin.bounds().flat_axis().is_some() {
            return refuse("the surface is flat, so there is nothing to fill; use a 3D surface".into());
        }
        skin.orient();
        skin.notes.clone_from(&surface.notes);
        let reached = 0.into();
        let watch = Watch::new(self.progress, &reached);
        let reason = match constrained::fill(&skin, self, watch) {
            Ok(filled) => return Ok(filled),
            Err(Failure::Cancelled) => return Err(MeshingError::Cancelled),
            Err(Failure::Open) => "is open",
            Err(Failure::Crossing) => "crosses itself",
            Err(Failure::Degenerate) => "has details that are lost in rounding",
        };
        stuffing::fill(&skin, self, reason, watch).map_err(|_| MeshingError::Cancelled)
    }
}
