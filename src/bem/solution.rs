//! A solved body, and what is measured on it.

use super::component::{Component, Distribution, site_of};
use super::model::Model;
use super::picture::span;
use super::response::Response;
use super::solver::{Equilibrium, HeldRow, Problem};
use crate::frame::{ColumnKind, MatrixPicture, MatrixView, ProbeReading};
use crate::mesh::trace;
use glam::{DMat3, DVec3};
use std::sync::Arc;

/// A body's equilibrium. It is immutable, so frames and checkpoints share it.
pub struct Solution {
    pub model: Arc<Model>,
    pub problem: Problem,
    /// One for each component, or none if the body is at rest and has not been solved.
    pub components: Vec<Equilibrium>,
    pub picture: Option<Arc<MatrixPicture>>,
}

/// The displacement and the force of every site of a component, in its own units.
pub struct SiteValues {
    pub displacements: Vec<DVec3>,
    pub forces: Vec<DVec3>,
}

impl Solution {
    /// The force of one hold on the body in newtons, from the rows that it holds alone.
    pub fn hold_force(&self, hold: usize) -> DVec3 {
        let force = |component: &Equilibrium| {
            component.hold_force(hold, &component.response) * self.problem.force_unit(&component.layout.component)
        };
        self.components.iter().map(force).sum()
    }

    /// The memory that it keeps alive of its own. The Green's functions belong to the solver.
    pub fn bytes(&self) -> usize {
        let own = |component: &Equilibrium| {
            size_of_val(&*component.response.known)
                + size_of_val(&*component.response.terms)
                + size_of_val(&*component.contact_set.near)
        };
        size_of::<Self>() + self.components.iter().map(own).sum::<usize>()
    }

    /// The centre of mass and the elastic energy.
    pub fn center_and_energy(&self, values: &[SiteValues]) -> (DVec3, f64) {
        let volume = |component: &Component| component.volume * component.size.powi(3);
        let mut moment: DVec3 =
            self.model.components.iter().map(|component| component.origin * volume(component)).sum();
        let mut energy = 0.0;
        for (solved, values) in self.components.iter().zip(values) {
            let component = &solved.layout.component;
            let (shift, work) = solved.shift_and_work(values, self.problem.parameters.poisson);
            moment += shift * component.size * volume(component);
            energy += work / 2.0 * self.problem.force_unit(component) * component.size;
        }
        (moment / self.model.components.iter().map(|component| volume(component)).sum::<f64>(), energy)
    }

    /// One reading for each collider.
    pub fn probes(&self) -> Vec<ProbeReading> {
        let read = |collider: usize| {
            let contacts = self.components.iter().flat_map(|solved| {
                let own = solved.contact_set.pushed().filter(move |contact| contact.collider == collider);
                own.map(|contact| (&*solved.layout.component, contact))
            });
            let mut reading = ProbeReading::default();
            let mut pressure = 0.0;
            for (component, contact) in contacts.clone() {
                let force = contact.force * self.problem.force_unit(component);
                pressure += force.length();
                let place = component.world_from_own(component.sites[contact.site as usize] + contact.displacement);
                reading.center = reading.center.lerp(place, force.length() / pressure);
                reading.force += force;
                reading.touched += 1;
            }
            let direction = reading.force.normalize_or_zero();
            let depths = contacts.map(|(component, contact)| {
                (contact.displacement - contact.contact_free).dot(direction) * component.size
            });
            ProbeReading { depth: depths.fold(0.0, f64::max), ..reading }
        };
        (0..self.problem.conditions.colliders.len()).map(read).collect()
    }
}

impl Equilibrium {
    /// The force that one hold applies in `response`.
    pub fn hold_force(&self, hold: usize, response: &Response) -> DVec3 {
        let force = |&HeldRow { row, .. }: &HeldRow| {
            let pinned = self.layout.pinned[row / 3];
            DVec3::AXES[row % 3] * if pinned { response.unknown(row) } else { response.known_at(site_of(row))[row % 3] }
        };
        self.held_rows.rows.iter().filter(|held| held.hold == hold).map(force).sum()
    }

    /// The forces of the holds, the colliders and the loads, each with how it is spread.
    pub fn surface_forces<'a>(&'a self, values: &'a SiteValues) -> impl Iterator<Item = (&'a Distribution, DVec3)> {
        let at_sites = self.layout.distributions.iter().zip(values.forces.iter().copied());
        let loads = self.loads.iter().map(|(distribution, force)| (&**distribution, *force));
        at_sites.filter(|(_, force)| *force != DVec3::ZERO).chain(loads)
    }

    /// The traction at the corners of each face.
    pub fn corner_tractions(&self, values: &SiteValues) -> Vec<[DVec3; 3]> {
        let mut tractions = vec![[DVec3::ZERO; 3]; self.layout.component.faces.len()];
        for (Distribution { shapes, area, .. }, force) in self.surface_forces(values) {
            for shape in shapes {
                let corners = tractions[shape.face as usize].iter_mut().zip(shape.values.to_array());
                corners.for_each(|(traction, value)| *traction += force * (value / area));
            }
        }
        tractions
    }

    /// What is known at each site, beside what the reference assumes.
    pub fn site_kinds(&self) -> Vec<ColumnKind> {
        let kind = |&pinned: &bool| if pinned { ColumnKind::Pinned } else { ColumnKind::Free };
        let mut kinds: Vec<ColumnKind> = self.layout.pinned.iter().map(kind).collect();
        let swapped = self
            .held_rows
            .swapped
            .iter()
            .map(|&row| site_of(row))
            .chain(self.contact_set.pushed().map(|contact| contact.site));
        swapped.for_each(|site| kinds[site as usize] = ColumnKind::Swapped);
        kinds
    }

    /// For each element, the kind of the held or touched sites whose force it carries.
    pub fn face_kinds(&self) -> Vec<ColumnKind> {
        let of_sites = self.site_kinds();
        let mut kinds = vec![ColumnKind::Free; self.layout.component.element_count()];
        for site in self
            .held_rows
            .rows
            .iter()
            .map(|held| site_of(held.row))
            .chain(self.contact_set.pushed().map(|contact| contact.site))
        {
            for shape in &self.layout.distributions[site as usize].shapes {
                let kind = &mut kinds[self.layout.component.element_of(shape.face)];
                *kind = of_sites[site as usize].max(*kind);
            }
        }
        kinds
    }

    /// The mean displacement over the volume, and the work of all forces, which is twice the elastic energy.
    ///
    /// The integral of u is that of x (u.n) over the surface, less that of x div u. The last comes from the virtual
    /// work of the forces on w = x_k x - |x|^2 e_k / 2, whose strain is x_k I.
    pub fn shift_and_work(&self, values: &SiteValues, poisson: f64) -> (DVec3, f64) {
        let component = &self.layout.component;
        let work_on_w = |moment: DMat3, force: DVec3| moment * force - force * trace(moment) / 2.0;
        let mut stress_moment = work_on_w(component.second_moment, self.gravity);
        let mut work = 0.0;
        for (distribution, force) in self.surface_forces(values) {
            stress_moment += work_on_w(distribution.second_moment, force);
            work += force.dot(component.mean(distribution, &values.displacements));
        }
        let flux: DVec3 = component.fluxes.iter().zip(&values.displacements).map(|(flux, &moved)| *flux * moved).sum();
        let integral = flux - stress_moment * ((1.0 - 2.0 * poisson) / (2.0 * (1.0 + poisson)));
        (integral / component.volume, work + self.gravity.dot(integral))
    }
}

/// The picture of the matrix, with the kind of each of its columns.
pub fn matrix_view(picture: Arc<MatrixPicture>, components: &[Equilibrium]) -> MatrixView {
    let kinds: Vec<ColumnKind> = components.iter().flat_map(Equilibrium::site_kinds).collect();
    let column = |pixel| kinds[span(pixel, picture.size, kinds.len())].iter().copied().fold(ColumnKind::Free, Ord::max);
    let swapped =
        components.iter().map(|solved| solved.held_rows.swapped.len() + solved.contact_set.pushed().count()).sum();
    MatrixView { columns: (0..picture.size).map(column).collect(), picture, swapped }
}
