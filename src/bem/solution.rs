//! A solved body, and what is measured on it.

use super::capacitance::site_of;
use super::fields::Snapshot;
use super::model::Model;
use super::piece::{Piece, Spread};
use super::response::Response;
use super::solver::{Equilibrium, Problem};
use crate::body::Reaction;
use crate::frame::{BodyFrame, ColumnKind, MatrixPicture, Measurements, ProbeReading, Status};
use crate::mesh::trace;
use glam::{DMat3, DVec3};
use std::sync::Arc;

/// It never changes, so frames and checkpoints share it.
pub struct Solution {
    pub model: Arc<Model>,
    pub problem: Problem,
    /// One for each piece, or none if the body is at rest and has not been solved.
    pub pieces: Vec<Equilibrium>,
    pub picture: Option<Arc<MatrixPicture>>,
}

/// The displacement and the force of every site of a piece, in its own units.
pub struct SiteValues {
    pub displacements: Vec<DVec3>,
    pub forces: Vec<DVec3>,
}

impl Solution {
    /// The force of one hold on the body in newtons, from the rows that it holds alone.
    pub fn hold_force(&self, hold: usize) -> DVec3 {
        let force = |piece: &Equilibrium| {
            piece.hold_force(hold, &piece.response) * self.problem.force_unit(&piece.layout.piece)
        };
        self.pieces.iter().map(force).sum()
    }

    /// The memory that it keeps alive of its own. The Green's functions belong to the solver.
    pub fn bytes(&self) -> usize {
        let own = |piece: &Equilibrium| {
            size_of_val(&*piece.response.known)
                + size_of_val(&*piece.response.terms)
                + size_of_val(&*piece.touching.near)
        };
        size_of::<Self>() + self.pieces.iter().map(own).sum::<usize>()
    }

    pub fn frame(self: &Arc<Self>, name: &str) -> BodyFrame {
        let whole = |piece: &Equilibrium| piece.response.whole(&piece.layout.pinned);
        let values = self.pieces.iter().map(whole).map(|(displacements, forces)| SiteValues { displacements, forces });
        let snapshot = Snapshot::new(self.clone(), values.collect());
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
            collider.name.iter().for_each(|name| measurements.push(format!("{name}.depth"), probe.depth));
        }
        BodyFrame {
            name: name.into(),
            state: Arc::new(snapshot),
            measurements,
            holds,
            collider_forces: probes.iter().map(|probe| -probe.force).collect(),
            status: Status { solved: !self.pieces.is_empty(), notes: self.notes(), ..Status::default() },
        }
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = self.model.notes();
        if self.pieces.iter().any(|solved| solved.touching.is_buried) {
            notes.push("A collider is inside the body and is ignored; bring it out and press from outside.".into());
        }
        notes
    }

    fn center_and_energy(&self, values: &[SiteValues]) -> (DVec3, f64) {
        let volume = |piece: &Piece| piece.volume * piece.size.powi(3);
        let mut moment: DVec3 = self.model.pieces.iter().map(|piece| piece.origin * volume(piece)).sum();
        let mut energy = 0.0;
        for (solved, values) in self.pieces.iter().zip(values) {
            let piece = &solved.layout.piece;
            let (shift, work) = solved.shift_and_work(values, self.problem.parameters.poisson);
            moment += shift * piece.size * volume(piece);
            energy += work / 2.0 * self.problem.force_unit(piece) * piece.size;
        }
        (moment / self.model.pieces.iter().map(|piece| volume(piece)).sum::<f64>(), energy)
    }

    fn reactions(&self, values: &[SiteValues]) -> Vec<Reaction> {
        let Problem { conditions, placement, time, .. } = &self.problem;
        let pivots: Vec<DVec3> =
            conditions.holds.iter().map(|hold| hold.motion.pivot + hold.motion.pose(*time).translate).collect();
        let mut reactions = vec![Reaction::default(); pivots.len()];
        for ((solved, values), on) in self.pieces.iter().zip(values).zip(&placement.pieces) {
            let piece = &solved.layout.piece;
            let unit = self.problem.force_unit(piece);
            for &(row, hold) in &solved.grips.rows {
                let force = DVec3::AXES[row % 3] * (values.forces[row / 3][row % 3] * unit);
                let place = piece.world_from_own(solved.layout.spreads[row / 3].center + values.displacements[row / 3]);
                reactions[hold].force += force;
                reactions[hold].torque += (place - pivots[hold]).cross(force);
            }
            for ((reaction, patch), &count) in reactions.iter_mut().zip(&on.holds).zip(&placement.site_counts) {
                let sum: DVec3 = patch.sites.iter().map(|&site| values.displacements[site as usize]).sum();
                reaction.displacement += sum * (piece.size / count as f64);
            }
        }
        reactions
    }

    /// One reading for each collider.
    pub fn probes(&self) -> Vec<ProbeReading> {
        let read = |collider: usize| {
            let touches = self.pieces.iter().flat_map(|solved| {
                let own = solved.touching.pushed().filter(move |touch| touch.collider == collider);
                own.map(|touch| (&*solved.layout.piece, touch))
            });
            let (mut reading, mut pressure) = (ProbeReading::default(), 0.0);
            for (piece, touch) in touches.clone() {
                let force = touch.force * self.problem.force_unit(piece);
                pressure += force.length();
                let place = piece.world_from_own(piece.sites[touch.site as usize] + touch.displacement);
                reading.center = reading.center.lerp(place, force.length() / pressure);
                reading.force += force;
                reading.touched += 1;
            }
            let direction = reading.force.normalize_or_zero();
            let depths =
                touches.map(|(piece, touch)| (touch.displacement - touch.untouched).dot(direction) * piece.size);
            ProbeReading { depth: depths.fold(0.0, f64::max), ..reading }
        };
        (0..self.problem.conditions.colliders.len()).map(read).collect()
    }
}

impl Equilibrium {
    /// The force that one hold applies in `response`.
    pub fn hold_force(&self, hold: usize, response: &Response) -> DVec3 {
        let force = |&(row, _): &(usize, usize)| {
            let pinned = self.layout.pinned[row / 3];
            DVec3::AXES[row % 3] * if pinned { response.unknown(row) } else { response.known_at(site_of(row))[row % 3] }
        };
        self.grips.rows.iter().filter(|tied| tied.1 == hold).map(force).sum()
    }

    /// The forces of the holds, the colliders and the loads, each with how it is spread.
    pub fn surface_forces<'a>(&'a self, values: &'a SiteValues) -> impl Iterator<Item = (&'a Spread, DVec3)> {
        let at_sites = self.layout.spreads.iter().zip(values.forces.iter().copied());
        let loads = self.loads.iter().map(|(spread, force)| (&**spread, *force));
        at_sites.filter(|(_, force)| *force != DVec3::ZERO).chain(loads)
    }

    /// What is known at each site, beside what the reference assumes.
    pub fn site_kinds(&self) -> Vec<ColumnKind> {
        let kind = |&pinned: &bool| if pinned { ColumnKind::Pinned } else { ColumnKind::Free };
        let mut kinds: Vec<ColumnKind> = self.layout.pinned.iter().map(kind).collect();
        let swapped =
            self.grips.swapped.iter().map(|&row| site_of(row)).chain(self.touching.pushed().map(|touch| touch.site));
        swapped.for_each(|site| kinds[site as usize] = ColumnKind::Swapped);
        kinds
    }

    /// For each face, the kind of the held or touched sites whose force it carries.
    pub fn face_kinds(&self) -> Vec<ColumnKind> {
        let (of_sites, mut kinds) = (self.site_kinds(), vec![ColumnKind::Free; self.layout.piece.faces.len()]);
        for site in
            self.grips.rows.iter().map(|tied| site_of(tied.0)).chain(self.touching.pushed().map(|touch| touch.site))
        {
            for shape in &self.layout.spreads[site as usize].shapes {
                kinds[shape.face as usize] = kinds[shape.face as usize].max(of_sites[site as usize]);
            }
        }
        kinds
    }

    /// The mean displacement over the volume, and the work of all forces, which is twice the elastic energy.
    ///
    /// The integral of u is that of x (u.n) over the surface, less that of x div u. The last comes from the virtual
    /// work of the forces on w = x_k x - |x|^2 e_k / 2, whose strain is x_k I.
    fn shift_and_work(&self, values: &SiteValues, poisson: f64) -> (DVec3, f64) {
        let piece = &self.layout.piece;
        let work_on_w = |moment: DMat3, force: DVec3| moment * force - force * trace(moment) / 2.0;
        let (mut stress_moment, mut work) = (work_on_w(piece.second_moment, self.gravity), 0.0);
        for (spread, force) in self.surface_forces(values) {
            stress_moment += work_on_w(spread.second_moment, force);
            work += force.dot(piece.mean(spread, &values.displacements));
        }
        let flux: DVec3 = piece.fluxes.iter().zip(&values.displacements).map(|(flux, &moved)| *flux * moved).sum();
        let integral = flux - stress_moment * ((1.0 - 2.0 * poisson) / (2.0 * (1.0 + poisson)));
        (integral / piece.volume, work + self.gravity.dot(integral))
    }
}
