//! A lattice among other bodies. Their forces reach it as one more load.

use super::backend::Snapshot;
use super::body::SpringBody;
use super::points::VELOCITY;
use crate::body::{Conditions, Load, Manner, Observer, Pressing, SolveError, Substep, Tangible, step_count};
use crate::collision::Surface;
use crate::contact::Contact;
use glam::DVec3;
use std::sync::Arc;

/// Against another body, a point is by default at least this many times as stiff as a cell.
const FIRMNESS: f64 = 10.0;

impl SpringBody {
    /// A state on a device is not read back for it.
    pub(super) fn surface_now(&self) -> Option<Surface> {
        let Snapshot::Host(points) = &self.now.snapshot else { return None };
        let (hull, grid) = (self.lattice().collision_mesh(), self.model.grid());
        let read = |node: u32, run| grid.in_world(points.vector(self.lattice().slots[node as usize] as usize, run));
        let places =
            hull.nodes.iter().zip(hull.rest()).map(|(&node, &rest)| rest + self.now.course.offset + read(node, 0));
        Some(Surface::deformed(
            hull.clone(),
            places.collect(),
            hull.nodes.iter().map(|&node| read(node, VELOCITY)).collect(),
        ))
    }
}

impl Tangible for SpringBody {
    /// The constants against colliders are kept soft for the sake of the step, which these do not shorten.
    fn law(&self) -> Contact {
        let (own, given) = (self.constants.contact, self.parameters.contact);
        let ks =
            given.ks.unwrap_or(own.ks.max(FIRMNESS * self.constants.young * self.lattice().collision_mesh().spacing));
        Contact { ks, kd: given.kd.unwrap_or(if ks > 0.0 { own.kd * ks / own.ks } else { 0.0 }), mu: own.mu }
    }

    fn manner(&self) -> Manner {
        Manner::Explicit
    }

    fn longest_leg(&mut self) -> f64 {
        f64::INFINITY
    }

    fn give(&mut self, crowding: &[f64], step: f64) -> Vec<f64> {
        let lightness = |node: u32| self.model.weights_at(self.lattice().slots[node as usize] as usize)[0];
        let of_node =
            |(&node, crowding)| crowding * f64::from(lightness(node)) * step * step / self.constants.point_mass;
        self.lattice().collision_mesh().nodes.iter().zip(crowding).map(of_node).collect()
    }

    fn take(
        &mut self,
        substep: Substep,
        pressing: &Pressing,
        observer: &dyn Observer,
    ) -> Result<Vec<DVec3>, SolveError> {
        // The first kick is the mean of two steps, and the impulse must be exact.
        let (span, last) = (substep.until - self.now.course.time, self.now.course.dt);
        let scale = span / (span + (last - span / step_count(span, self.constants.dt)) / 2.0);
        let nodes = &self.lattice().collision_mesh().nodes;
        let forces = pressing.pushes.iter().map(|&(vertex, force)| (nodes[vertex as usize], force * scale)).collect();
        let mut pushed = Conditions::clone(&self.conditions);
        pushed.loads.push(Load { forces, faces: None, keys: Vec::new() });
        let own = std::mem::replace(&mut self.conditions, Arc::new(pushed));
        let outcome = self.travel(substep, observer);
        self.conditions = own;
        if outcome.is_ok() {
            self.now.pushed = pressing.pushes.iter().map(|push| push.1).sum();
        }
        outcome.map(|()| Vec::new())
    }
}
