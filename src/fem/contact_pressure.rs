//! The pressure of contact, from the forces at the nodes.

use super::snapshot::Snapshot;
use glam::DVec3;

impl Snapshot {
    /// At each node, from nodes with their normal forces.
    ///
    /// Nodes share an even pressure unevenly: the corners of a quadratic face take none. So each node's force is spread
    /// over the faces around it by their areas, and each node reads the mean of those faces.
    pub(super) fn contact_pressure(&self, pressed: &[(u32, f64)]) -> Vec<f64> {
        let model = &self.model;
        let mut forces = vec![0.0; self.u.len()];
        if pressed.is_empty() {
            return forces;
        }
        pressed.iter().for_each(|&(node, force)| forces[node as usize] += force);
        let places: Vec<DVec3> = model.nodes.rest.iter().zip(&self.u).map(|(rest, u)| rest + u).collect();
        let corners = model.dimension();
        let count = model.element.node_count(corners);
        let nodes = |facet: &[u32]| model.element.nodes(facet).into_iter().take(count).map(|node| node as usize);
        let faces = || model.boundary.iter().map(|facet| (nodes(facet.corners()), facet.measure(&places)));
        let mut areas = vec![0.0; forces.len()];
        faces().for_each(|(nodes, area)| nodes.for_each(|node| areas[node] += area));
        let mut pressures = vec![0.0; forces.len()];
        for (nodes, area) in faces().filter(|(_, area)| *area > 0.0) {
            let pressure: f64 = nodes.clone().map(|node| forces[node] / areas[node]).sum();
            nodes.for_each(|node| pressures[node] += pressure * area / areas[node]);
        }
        pressures
    }
}
