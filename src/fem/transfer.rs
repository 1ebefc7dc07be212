//! Carrying a pose, and a file's surface, from one mesh of a body to another.

use super::body::FemBody;
use super::model::{Lookups, Model};
use crate::frame::Skin;
use crate::linalg::vector::max_norm;
use crate::mesh::Locator;
use glam::DVec3;
use rayon::prelude::*;
use std::sync::Arc;

/// A body that has moved by less than this share of its size is solved as quickly from rest.
const SMALL_MOTION: f64 = 0.03;

impl Model {
    /// Drawn with a surface that was embedded in another mesh of the same shape.
    pub fn wearing_anew(mut self, skin: &Skin) -> Self {
        let lookups = Lookups { worn: Some(skin.clone()), is_worn_elsewhere: true, ..Lookups::default() };
        self.lookups = Arc::new(lookups);
        self
    }
}

impl FemBody {
    /// Takes the pose and the time of a static body of the same shape, as the start of its next solve. Contact has a past
    /// that cannot be carried over, so a body among colliders stays as it is. So does a linear one, which gains nothing.
    pub fn start_from(&mut self, other: &Self) {
        let (model, state) = (&other.part.model, &other.part.state);
        let is_linear = self.part.model.regions.materials(&self.part.material).all(|it| it.model.is_quadratic());
        if is_linear
            || !self.part.conditions.colliders.is_empty()
            || max_norm(&state.u) < SMALL_MOTION * model.nodes.size
        {
            return;
        }
        let locator = Locator::new(&model.mesh);
        let interpolate = |&place: &DVec3| {
            let (cell, weights) = locator.locate(place);
            let corners = model.mesh.cell(cell);
            let shares = model.element.shape_values(&weights[..corners.len()]);
            model
                .element
                .nodes(corners)
                .into_iter()
                .zip(shares)
                .map(|(node, share)| state.u[node as usize] * share)
                .sum()
        };
        Arc::make_mut(&mut self.part.state).u = self.part.model.nodes.rest.par_iter().map(interpolate).collect();
        self.part.show_conditions(state.time, false);
    }
}
