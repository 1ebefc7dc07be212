//! A lattice among other bodies. Their forces reach it as one more load.

use super::backend::Snapshot;
use super::body::SpringBody;
use super::points::VELOCITY;
use crate::body::{Collidable, Conditions, Load, Push, SolveError, Substep};
use crate::collision::Surface;
use crate::contact::Contact;
use crate::solve::step_count;
use foldhash::fast::FixedState;
use std::collections::HashMap;
use std::sync::Arc;

/// Against another body, a point is by default this many times as stiff as a cell.
const CONTACT_STIFFNESS: f64 = 100.0;

impl SpringBody {
    /// A state on a device is not read back for it.
    pub(super) fn surface_now(&self) -> Option<Surface> {
        let Snapshot::Host(points) = &self.now.snapshot else { return None };
        let (hull, slots) = (self.lattice().hull(), &self.lattice().slots);
        let read = |vertex: usize, run| {
            let parts =
                hull.carriers(vertex).map(|(node, weight)| points.vector(slots[node as usize] as usize, run) * weight);
            self.model.grid().in_world(parts.sum())
        };
        let rest = hull.mesh.rest();
        let places = (0..rest.len()).map(|vertex| rest[vertex] + self.now.clock.offset + read(vertex, 0)).collect();
        Some(Surface::deformed(
            hull.mesh.clone(),
            places,
            (0..rest.len()).map(|vertex| read(vertex, VELOCITY)).collect(),
        ))
    }

    fn inverse_mass_of(&self, node: u32) -> f64 {
        f64::from(self.model.weights_at(self.lattice().slots[node as usize] as usize)[0]) / self.constants.point_mass
    }
}

impl Collidable for SpringBody {
    /// A default penalty against colliders is kept soft for the sake of the step, which these do not shorten.
    fn law(&self) -> Contact {
        let own = self.constants.contact;
        let given = self.parameters.contact;
        let cell = self.constants.young * self.lattice().hull().mesh.spacing;
        let ks = given.ks.unwrap_or(own.ks.max(CONTACT_STIFFNESS * cell));
        Contact { ks, kd: given.kd.unwrap_or(if ks > 0.0 { own.kd * ks / own.ks } else { 0.0 }), mu: own.mu }
    }

    fn inverse_mass(&self, vertex: usize) -> f64 {
        self.lattice().hull().carriers(vertex).map(|(node, weight)| weight * weight * self.inverse_mass_of(node)).sum()
    }

    fn accelerations(&self, forces: &[f64]) -> Vec<f64> {
        let hull = self.lattice().hull();
        let pressed = || forces.iter().enumerate().filter(|(_, force)| **force > 0.0);
        let mut on_nodes = HashMap::<_, _, FixedState>::default();
        for (vertex, force) in pressed() {
            hull.carriers(vertex)
                .for_each(|(node, weight)| *on_nodes.entry(node).or_insert(0.0) += force * weight.abs());
        }
        let mut accelerations = vec![0.0; forces.len()];
        for (vertex, _) in pressed() {
            let part = |(node, weight): (u32, f64)| weight.abs() * on_nodes[&node] * self.inverse_mass_of(node);
            accelerations[vertex] = hull.carriers(vertex).map(part).sum();
        }
        accelerations
    }

    fn advance_under(&mut self, substep: Substep, pushes: &[Push]) -> Result<(), SolveError> {
        // The first kick is the mean of two steps, and the impulse must be exact.
        let span = substep.until - self.now.clock.time;
        let last = self.now.clock.dt;
        let scale = span / (span + (last - span / step_count(span, self.constants.dt)) / 2.0);
        let hull = self.lattice().hull();
        let spread =
            |&Push { vertex, force }| hull.carriers(vertex).map(move |(node, weight)| (node, force * (scale * weight)));
        let forces = pushes.iter().flat_map(spread).collect();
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
