//! From holds and loads on a mesh's points to those on all the nodes of its elements.

use super::model::Model;
use crate::body::{Conditions, Firmness, Hold, Load};
use glam::DVec3;
use std::collections::BTreeMap;
use std::sync::Arc;

impl Model {
    /// Each hold takes the nodes between its points too, and each load on facets becomes consistent.
    pub(super) fn on_all_nodes(&self, mut conditions: Arc<Conditions>) -> Arc<Conditions> {
        if self.nodes.count() > self.mesh.points.len() {
            let Conditions { holds, loads, .. } = Arc::make_mut(&mut conditions);
            holds.iter_mut().for_each(|hold| self.spread(hold));
            loads.iter_mut().for_each(|load| self.make_consistent(load));
        }
        conditions
    }

    /// A penalty stays as stiff in all as it is on the points.
    fn spread(&self, hold: &mut Hold) {
        let nodes = self.element.nodes_among(&hold.nodes);
        if let Firmness::Stiffness(stiffness) = &mut hold.firmness {
            *stiffness *= hold.nodes.len() as f64 / nodes.len() as f64;
        }
        hold.nodes = nodes.into();
    }

    /// The hold without those further nodes, as it is drawn and measured.
    pub(super) fn on_points(&self, hold: &Hold) -> Hold {
        let count = hold.nodes.partition_point(|&node| (node as usize) < self.mesh.points.len());
        let nodes = if count < hold.nodes.len() { hold.nodes[..count].into() } else { hold.nodes.clone() };
        Hold { nodes, ..hold.clone() }
    }

    /// Spreads the load's sum evenly over the facets that it covers. One that covers none stays on its points.
    fn make_consistent(&self, load: &mut Load) {
        let mut is_loaded = vec![false; self.mesh.points.len()];
        load.forces.iter().for_each(|&(point, _)| is_loaded[point as usize] = true);
        let covered = self.boundary.iter().filter(|facet| facet.corners().iter().all(|&at| is_loaded[at as usize]));
        let mut shares = BTreeMap::<u32, f64>::new();
        let mut whole = 0.0;
        for facet in covered {
            let count = facet.corners().len();
            let nodes = self.element.nodes(facet.corners()).into_iter().take(self.element.node_count(count));
            for (node, area) in nodes.zip(self.facet_areas(facet)) {
                *shares.entry(node).or_default() += area;
            }
            // A traction was summed over flat facets.
            whole +=
                if load.is_traction { facet.measure(&self.mesh.points) } else { self.facet_areas(facet).iter().sum() };
        }
        if whole > 0.0 {
            let traction = load.forces.iter().map(|entry| entry.1).sum::<DVec3>() / whole;
            load.forces = shares.into_iter().map(|(node, share)| (node, traction * share)).collect();
        }
    }
}
