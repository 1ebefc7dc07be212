//! The boundary conditions of the reference problem.

use super::component::{Component, Distribution, ShapeFunction};
use super::patches::Patch;
use std::sync::Arc;

/// Which sites the reference problem pins, and how each site's force is spread.
#[derive(Debug)]
pub struct Layout {
    pub component: Arc<Component>,
    pub anchor: Patch,
    pub pinned: Vec<bool>,
    pub distributions: Vec<Distribution>,
}

impl Layout {
    /// A pinned site's traction lies on its pinned faces, if it has any. Any other site's lies on all its faces.
    pub fn new(component: Arc<Component>, anchor: Patch) -> Self {
        let mut pinned = vec![false; component.sites.len()];
        anchor.sites.iter().for_each(|&site| pinned[site as usize] = true);
        let distribution = |support: &Vec<ShapeFunction>| {
            let held = support.iter().copied().filter(|shape| anchor.faces.binary_search(&shape.face).is_ok());
            let held: Vec<ShapeFunction> = held.collect();
            component.distribution(if held.is_empty() { support.clone() } else { held })
        };
        let distributions = component.supports.iter().map(distribution).collect();
        Self { component, anchor, pinned, distributions }
    }
}
