//! From a back end's sums to a frame in SI units.

use super::body::SpringBody;
use super::parameters::{POISSON, Substance};
use super::state::LatticeState;
use crate::body::{Body, Reaction};
use crate::frame::{BodyFrame, Convergence, Measurements, Status, Stepping, format_number};
use glam::DVec3;
use std::sync::Arc;

impl SpringBody {
    pub(super) fn report(&self) -> BodyFrame {
        let model = &self.model;
        let constants = &self.constants;
        let conditions = &self.conditions;
        let grid = model.grid();
        let clock = &self.now.clock;
        let totals = &self.now.totals;
        let newtons = constants.point_mass * grid.unit;
        let unit_squared = grid.unit * grid.unit;
        let mean = |sum: DVec3, count: f64| grid.in_world(sum / count.max(f64::MIN_POSITIVE)) + clock.offset;
        let dt = if clock.dt > 0.0 { clock.dt } else { constants.dt };
        let mut collider_forces: Vec<_> =
            totals.collider_forces.iter().map(|&push| -newtons * (grid.world_from_own * push)).collect();
        collider_forces.resize(conditions.colliders.len(), DVec3::ZERO);

        let mut measurements = Measurements::default();
        let center = model.center + mean(totals.moment, model.mass);
        measurements.push_vector("center", center);
        measurements.push("kinetic_energy", self.kinetic_energy());
        measurements.push("elastic_energy", constants.spring * unit_squared * totals.elastic / 2.0);
        measurements.push("potential_energy", -constants.mass * conditions.gravity.dot(center));
        measurements.push("dt", dt);
        measurements.push_vector(
            "contact_force",
            collider_forces.iter().fold(self.now.external_force, |sum, force| sum - force),
        );
        let mut groups = totals.groups.iter();
        let mut holds = Vec::new();
        for (hold, group) in conditions.holds.iter().zip(&mut groups) {
            let pivot = hold.motion.pivot + hold.motion.pose(clock.time).translate;
            let force = newtons * group.force;
            let torque = newtons * grid.unit * group.torque + (grid.origin + clock.offset - pivot).cross(force);
            let reaction = Reaction { force, torque, displacement: mean(group.displacement, hold.nodes.len() as f64) };
            holds.extend(hold.report(clock.time, &model.lattice.mesh().points, reaction, &mut measurements));
        }
        for (gauge, group) in conditions.gauges.iter().zip(groups) {
            let count = gauge.nodes.len().max(1) as f64;
            let pascals = constants.spring * unit_squared / grid.cell_volume();
            gauge.report(mean(group.displacement, count), pascals * group.stress / count, &mut measurements);
        }

        let state = LatticeState { model: model.clone(), snapshot: self.now.snapshot.clone(), offset: clock.offset };
        let stepping = Some(Stepping { dt, limit: constants.limit, on_gpu: self.is_on_gpu() });
        let convergence =
            (totals.inverted > 0).then(|| Convergence { inverted: totals.inverted, ..Convergence::default() });
        let status = Status { solved: true, convergence, stepping, notes: self.notes() };
        BodyFrame { name: self.name.clone(), state: Arc::new(state), measurements, holds, collider_forces, status }
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if let Substance::Material { poisson, .. } = self.parameters.substance
            && (poisson - POISSON).abs() > 1e-6
        {
            notes.push(format!("A lattice's Poisson's ratio is 1/4, not {poisson:.3}; Young's modulus is kept."));
        }
        if self.model.anisotropic {
            notes.push("The lattice's cells are far from cubes, so it is too stiff along their long side.".into());
        }
        if self.now.totals.inverted > 0 {
            let cure = match self.parameters.substance {
                Substance::Springs { .. } => {
                    "Plain springs do not resist that; raise `springs.ks`, or give a `material`"
                }
                Substance::Material { .. } => "They are crushed, and spring back when the load is gone",
            };
            let inverted = self.now.totals.inverted;
            let cells = self.lattice().mesh().cell_count();
            notes.push(format!("The lattice has folded: {inverted} of its {cells} cells are inside out. {cure}."));
        }
        if let Some(lift) = self.now.lift {
            notes.push(format!(
                "It was placed in a collider, and starts {} m away, clear of it.",
                format_number(lift.length())
            ));
        }
        notes.extend(self.device_note.clone());
        notes
    }
}
