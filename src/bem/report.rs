//! The frame of a solution: its measurements, reactions and notes.

use super::fields::Snapshot;
use super::solution::{SiteValues, Solution};
use super::solver::{Equilibrium, HeldRow, Problem};
use crate::body::Reaction;
use crate::frame::{BodyFrame, Measurements, Status};
use glam::DVec3;
use std::sync::Arc;

impl Solution {
    pub fn snapshot(self: &Arc<Self>) -> Snapshot {
        let site_values = |component: &Equilibrium| component.response.site_values(&component.layout.pinned);
        let values =
            self.components.iter().map(site_values).map(|(displacements, forces)| SiteValues { displacements, forces });
        Snapshot::new(self.clone(), values.collect())
    }

    pub fn frame(self: &Arc<Self>, name: &str) -> BodyFrame {
        let snapshot = self.snapshot();
        let Problem { conditions, time, .. } = &self.problem;

        let mut measurements = Measurements::default();
        let (center, energy) = self.center_and_energy(&snapshot.values);
        measurements.push_vector("center", center);
        measurements.push("kinetic_energy", 0.0);
        measurements.push("elastic_energy", energy);
        let rest = &self.model.surface.mesh().points;
        let reactions = conditions.holds.iter().zip(self.reactions(&snapshot.values));
        let holds =
            reactions.filter_map(|(hold, reaction)| hold.report(*time, rest, reaction, &mut measurements)).collect();
        for gauge in &conditions.gauges {
            let (displacement, von_mises) = snapshot.means(&gauge.nodes);
            gauge.report(displacement, von_mises, &mut measurements);
        }
        let probes = self.probes();
        for (collider, probe) in conditions.colliders.iter().zip(&probes) {
            if let Some(name) = &collider.name {
                measurements.push(format!("{name}.depth"), probe.depth);
            }
        }
        BodyFrame {
            name: name.into(),
            state: Arc::new(snapshot),
            measurements,
            holds,
            collider_forces: probes.iter().map(|probe| -probe.force).collect(),
            status: Status { solved: !self.components.is_empty(), notes: self.notes(), ..Status::default() },
        }
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = self.model.notes();
        if self.components.iter().any(|solved| solved.contact_set.is_unsettled) {
            notes.push(
                "The contact has not settled, so its force is uncertain. Raise `resolution`, or poke less deep.".into(),
            );
        }
        if self.components.iter().any(|solved| solved.contact_set.is_buried) {
            notes.push("A collider is inside the body and is ignored; bring it out and press from outside.".into());
        }
        notes
    }

    fn reactions(&self, values: &[SiteValues]) -> Vec<Reaction> {
        let Problem { conditions, patches, time, .. } = &self.problem;
        let pivots: Vec<DVec3> =
            conditions.holds.iter().map(|hold| hold.motion.pivot + hold.motion.pose(*time).translate).collect();
        let mut reactions = vec![Reaction::default(); pivots.len()];
        for ((solved, values), on) in self.components.iter().zip(values).zip(&patches.components) {
            let component = &solved.layout.component;
            let unit = self.problem.force_unit(component);
            for &HeldRow { row, hold } in &solved.held_rows.rows {
                let force = DVec3::AXES[row % 3] * (values.forces[row / 3][row % 3] * unit);
                let place = component
                    .world_from_own(solved.layout.distributions[row / 3].center + values.displacements[row / 3]);
                reactions[hold].force += force;
                reactions[hold].torque += (place - pivots[hold]).cross(force);
            }
            for ((reaction, patch), &count) in reactions.iter_mut().zip(&on.holds).zip(&patches.site_counts) {
                let sum: DVec3 = patch.sites.iter().map(|&site| values.displacements[site as usize]).sum();
                reaction.displacement += sum * (component.size / count as f64);
            }
        }
        reactions
    }
}
