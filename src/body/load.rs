//! Forces of fixed direction on the boundary.

use crate::mesh::{Facet, Mesh, interpolate};
use glam::DVec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LoadSize {
    /// Pascals of rest area.
    Traction(DVec3),
    /// Newtons in all.
    Force(DVec3),
}

/// A factor on a load at a time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LoadKey {
    pub time: f64,
    pub scale: f64,
}

impl LoadKey {
    /// Linear between the keys and constant outside them. With no keys it is 1.
    pub fn scale_at(keys: &[Self], time: f64) -> f64 {
        interpolate(keys, time, |key| (key.time, key.scale), |a, b, share| a + (b - a) * share).unwrap_or(1.0)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Load {
    /// Each node's force at scale 1, in newtons.
    pub forces: Arc<[(u32, DVec3)]>,
    /// On a surface mesh, the cells that carry it evenly, ascending.
    pub faces: Option<Arc<[u32]>>,
    /// Whether it is given for each area, so that a larger surface takes more.
    pub is_traction: bool,
    pub keys: Vec<LoadKey>,
}

impl Load {
    /// Spreads a load by rest area over the facets that have all their corners among `nodes` (ascending).
    /// With no such facet, a total force is shared equally by the nodes, and a traction gives `None`.
    pub fn spread(size: LoadSize, nodes: &[u32], rest: &[DVec3], boundary: &[Facet]) -> Option<Self> {
        Self::over(size, nodes, boundary.iter().map(|facet| (facet.corners(), facet.measure(rest))))
    }

    /// The same on a surface mesh, over those of its cells that are listed in `faces` (ascending).
    pub fn on_surface(size: LoadSize, nodes: &[u32], faces: &[u32], mesh: &Mesh) -> Option<Self> {
        let cells = faces.iter().map(|&face| mesh.cell(face as usize));
        let load = Self::over(size, nodes, cells.map(|cell| (cell, mesh.measure(cell))))?;
        Some(Self { faces: Some(faces.into()), ..load })
    }

    /// `facets` gives the corners and the area of each.
    fn over<'a>(size: LoadSize, nodes: &[u32], facets: impl Iterator<Item = (&'a [u32], f64)>) -> Option<Self> {
        let mut shares = vec![0.0; nodes.len()];
        for (facet, area) in facets {
            let corners = || facet.iter().map(|corner| nodes.binary_search(corner));
            if corners().all(|found| found.is_ok()) {
                let share = area / facet.len() as f64;
                corners().flatten().for_each(|slot| shares[slot] += share);
            }
        }
        let area: f64 = shares.iter().sum();
        let unit = match size {
            LoadSize::Traction(traction) => (area > 0.0).then_some(traction)?,
            LoadSize::Force(force) if area > 0.0 => force / area,
            LoadSize::Force(force) => {
                shares.fill(1.0);
                force / nodes.len() as f64
            }
        };
        let loaded = nodes.iter().zip(shares).filter(|(_, share)| *share > 0.0);
        Some(Self {
            forces: loaded.map(|(&node, share)| (node, unit * share)).collect(),
            faces: None,
            is_traction: matches!(size, LoadSize::Traction(_)),
            keys: Vec::new(),
        })
    }

    pub fn scale(&self, time: f64) -> f64 {
        LoadKey::scale_at(&self.keys, time)
    }
}
