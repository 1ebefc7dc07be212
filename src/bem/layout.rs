//! The boundary conditions of the reference problem.

use super::component::{Component, Distribution};
use super::face::ShapeFunction;
use super::patches::Patch;
use std::sync::Arc;

/// Which sites the reference problem pins, and how each site's force is spread.
#[derive(Debug)]
pub struct Layout {
    pub component: Arc<Component>,
    pub anchor: Patch,
    /// The faces of the holds that are not in the anchor, ascending.
    pub gripped: Vec<u32>,
    pub pinned: Vec<bool>,
    pub distributions: Vec<Distribution>,
}

impl Layout {
    /// A pinned site's traction lies on its pinned faces, and another's on its gripped ones. With none, it lies on all.
    pub fn new(component: Arc<Component>, anchor: Patch, gripped: Vec<u32>) -> Self {
        let mut pinned = vec![false; component.sites.len()];
        anchor.sites.iter().for_each(|&site| pinned[site as usize] = true);
        let distribution = |(support, &is_pinned): (&Vec<ShapeFunction>, &bool)| {
            let faces = if is_pinned { &anchor.faces } else { &gripped };
            let held = support.iter().copied().filter(|shape| faces.binary_search(&shape.face).is_ok());
            let held: Vec<ShapeFunction> = held.collect();
            component.distribution(if held.is_empty() { support.clone() } else { held })
        };
        let distributions = component.supports.iter().zip(&pinned).map(distribution).collect();
        Self { component, anchor, gripped, pinned, distributions }
    }
}
