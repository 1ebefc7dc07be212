//! A lattice among other bodies. Their forces reach it as one more load.

use super::backend::Snapshot;
use super::body::SpringBody;
use super::points::VELOCITY;
use crate::body::{Collidable, Conditions, Load, Push, SolveError, Substep};
use crate::collision::Surface;
use crate::contact::Contact;
use crate::solve::step_count;
use std::sync::Arc;

/// Against another body, a point is by default at least this many times as stiff as a cell.
const CONTACT_STIFFNESS: f64 = 10.0;

impl SpringBody {
    /// A state on a device is not read back for it.
    pub(super) fn surface_now(&self) -> Option<Surface> {
        let Snapshot::Host(points) = &self.now.snapshot else { return None };
        let mesh = self.lattice().collision_mesh();
        let grid = self.model.grid();
        let read = |node: u32, run| grid.in_world(points.vector(self.lattice().slots[node as usize] as usize, run));
        let places =
            mesh.nodes.iter().zip(mesh.rest()).map(|(&node, &rest)| rest + self.now.clock.offset + read(node, 0));
        Some(Surface::deformed(
            mesh.clone(),
            places.collect(),
            mesh.nodes.iter().map(|&node| read(node, VELOCITY)).collect(),
        ))
    }
}

impl Collidable for SpringBody {
    /// The constants against colliders are kept soft for the sake of the step, which these do not shorten.
    fn law(&self) -> Contact {
        let own = self.constants.contact;
        let given = self.parameters.contact;
        let ks = given
            .ks
            .unwrap_or(own.ks.max(CONTACT_STIFFNESS * self.constants.young * self.lattice().collision_mesh().spacing));
        Contact { ks, kd: given.kd.unwrap_or(if ks > 0.0 { own.kd * ks / own.ks } else { 0.0 }), mu: own.mu }
    }

    fn inverse_mass(&self, vertex: usize) -> f64 {
        let slot = self.lattice().slots[self.lattice().collision_mesh().nodes[vertex] as usize];
        f64::from(self.model.weights_at(slot as usize)[0]) / self.constants.point_mass
    }

    fn advance_under(&mut self, substep: Substep, pushes: &[Push]) -> Result<(), SolveError> {
        // The first kick is the mean of two steps, and the impulse must be exact.
        let span = substep.until - self.now.clock.time;
        let last = self.now.clock.dt;
        let scale = span / (span + (last - span / step_count(span, self.constants.dt)) / 2.0);
        let nodes = &self.lattice().collision_mesh().nodes;
        let forces = pushes.iter().map(|push| (nodes[push.vertex], push.force * scale)).collect();
        let mut loaded = Conditions::clone(&self.conditions);
        loaded.loads.push(Load { forces, faces: None, is_traction: false, keys: Vec::new() });
        let own = std::mem::replace(&mut self.conditions, Arc::new(loaded));
        let outcome = self.advance_substep(substep, &());
        self.conditions = own;
        if outcome.is_ok() {
            self.now.external_force = pushes.iter().map(|push| push.force).sum();
        }
        outcome
    }
}
