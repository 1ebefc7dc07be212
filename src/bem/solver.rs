//! The equilibrium of one component, and what is kept from one solve to the next.

use super::Parameters;
use super::capacitance::{Capacitance, Constraint};
use super::collider::MovedCollider;
use super::component::{Component, Distribution, site_of};
use super::contact::{ContactSet, ContactSolver};
use super::equations::Excitation;
use super::layout::Layout;
use super::patches::{ComponentPatches, Patches};
use super::reference::Reference;
use super::response::{Green, Response};
use crate::body::{Conditions, Hold, Observer, SolveError, owners};
use crate::frame::MatrixPicture;
use glam::DVec3;
use std::sync::Arc;

/// A free motion counts as loaded when the net force along it exceeds this share of all forces.
const UNBALANCED: f64 = 1e-5;

/// Everything that acts on a body at one time.
pub struct Problem {
    pub parameters: Parameters,
    pub conditions: Arc<Conditions>,
    pub patches: Arc<Patches>,
    pub time: f64,
    pub colliders: Vec<MovedCollider>,
    /// The diagonal of the whole body, in metres.
    pub size: f64,
}

/// A row of the system that a hold constrains.
#[derive(Clone, Copy, Debug)]
pub struct HeldRow {
    pub row: usize,
    /// The index of the hold.
    pub hold: usize,
}

/// What the capacitance matrix takes from one hold.
#[derive(PartialEq)]
struct HoldState {
    /// Of each site. `None` if the hold does not act.
    compliance: Option<f64>,
    axes: [bool; 3],
}

/// The rows that the holds constrain.
#[derive(Debug)]
pub struct HeldRows {
    /// In order of row.
    pub rows: Vec<HeldRow>,
    /// The rows whose condition differs from the reference.
    pub swapped: Vec<usize>,
}

/// A solved component, in its own units.
#[derive(Clone, Debug)]
pub struct Equilibrium {
    pub layout: Arc<Layout>,
    pub picture: Arc<MatrixPicture>,
    pub held_rows: Arc<HeldRows>,
    pub response: Response,
    pub contact_set: ContactSet,
    /// Each load with its total force.
    pub loads: Vec<(Arc<Distribution>, DVec3)>,
    /// Force on a unit of volume.
    pub gravity: DVec3,
}

impl Problem {
    /// Newtons in a component's unit of force.
    pub fn force_unit(&self, component: &Component) -> f64 {
        self.parameters.shear * component.size * component.size
    }

    /// For each hold that acts, the compliance of each of its sites. Together they are as stiff as its nodes would be.
    fn compliances(&self, component: &Component) -> Vec<Option<f64>> {
        let shear = self.parameters.shear;
        let compliance = |(hold, &sites): (&Hold, &usize)| {
            let stiffness = hold.stiffness(shear * self.size) * hold.nodes.len() as f64 / sites as f64;
            (hold.is_active(self.time) && stiffness > 0.0).then(|| shear * component.size / stiffness)
        };
        self.conditions.holds.iter().zip(&self.patches.site_counts).map(compliance).collect()
    }

    /// Refuses a component on which no hold acts.
    pub fn check_held(&self, index: usize, component: &Component) -> Result<(), SolveError> {
        let own_patches = &self.patches.components[index].holds;
        if own_patches
            .iter()
            .zip(self.compliances(component))
            .any(|(patch, acts)| acts.is_some() && !patch.sites.is_empty())
        {
            return Ok(());
        }
        let what = self.name(component);
        Err(SolveError::Unheld(format!("nothing holds {what}, so boundary elements have no answer; add a `pin` to it")))
    }

    fn name(&self, component: &Component) -> String {
        match self.patches.components.len() {
            1 => "the body".into(),
            _ => format!("the part around {:.3?}", component.origin.to_array()),
        }
    }
}

/// The capacitance matrix, with what it was made for.
pub struct Update {
    pub capacitance: Capacitance,
    pub held_rows: Arc<HeldRows>,
    patches: Arc<Patches>,
    hold_states: Vec<HoldState>,
}

/// The solver of one component.
pub struct Solver {
    pub reference: Reference,
    pub update: Option<Update>,
    gravity: Option<Green>,
    loads: Vec<(Arc<Distribution>, Green)>,
}

impl Solver {
    /// Makes `slot` hold a factorised solver for component `index`. It keeps the one that is there if that still
    /// serves.
    pub fn prepare<'a>(
        slot: &'a mut Option<Self>,
        problem: &Problem,
        index: usize,
        component: &Arc<Component>,
        observer: &dyn Observer,
    ) -> Result<&'a mut Self, SolveError> {
        let ComponentPatches { anchor, gripped, .. } = &problem.patches.components[index];
        let poisson = problem.parameters.poisson;
        check_pressure(poisson, 3 * anchor.sites.len(), component)?;
        slot.take_if(|solver| solver.reference.poisson != poisson || solver.reference.layout.anchor != *anchor);
        let solver = match slot {
            Some(solver) => solver,
            None => {
                let layout = Layout::new(component.clone(), anchor.clone(), gripped.clone());
                let reference = Reference::assemble(Arc::new(layout), poisson, observer)?;
                slot.insert(Self { reference, update: None, gravity: None, loads: Vec::new() })
            }
        };
        solver.reference.grip(gripped);
        solver.reference.factorise(problem.parameters.is_reciprocal(), observer)?;
        Ok(solver)
    }

    /// The equilibrium of component `index`. Contact starts from the contacts `before`.
    pub fn solve(
        &mut self,
        problem: &Problem,
        index: usize,
        before: &ContactSet,
        observer: &dyn Observer,
    ) -> Result<Equilibrium, SolveError> {
        let layout = self.reference.layout.clone();
        let on = &problem.patches.components[index];
        let component = &layout.component;
        let conditions = &problem.conditions;
        let gravity = conditions.gravity * (problem.parameters.density * component.size / problem.parameters.shear);
        let loads = on.loads.iter().map(|part| {
            let load = &conditions.loads[part.load];
            let total: DVec3 = load.forces.iter().map(|entry| entry.1).sum();
            (part.distribution.clone(), total * (load.scale(problem.time) * part.share / problem.force_unit(component)))
        });
        let loads: Vec<_> = loads.collect();
        let terms = self.load_terms(gravity, &loads);

        let Update { capacitance, held_rows, .. } =
            Update::refresh(&mut self.update, &mut self.reference, problem, on, observer)?;
        let targets = targets(problem, component, held_rows);
        let mut response = capacitance.solve(&mut self.reference, &targets, &terms, &[], observer)?;
        let mut contact_set = ContactSet::default();
        if !problem.colliders.is_empty() {
            let reference = &mut self.reference;
            let colliders = &problem.colliders[..];
            contact_set = ContactSolver { reference, capacitance, colliders, contact_free: &response, observer }
                .resolve(before)?;
            response =
                capacitance.solve(&mut self.reference, &targets, &terms, &contact_set.contact_forces(), observer)?;
        }
        if !response.terms.iter().all(|(green, size)| size.is_finite() && green.column(0)[0].is_finite()) {
            let cure = "check that the surface does not cross itself, and that loads and moves are finite";
            return Err(SolveError::Diverged(format!(
                "the boundary-element equations have no finite solution; {cure}"
            )));
        }
        let picture = self.reference.picture.clone();
        let held_rows = held_rows.clone();
        let equilibrium =
            Equilibrium { layout: layout.clone(), picture, held_rows, response, contact_set, loads, gravity };
        for motion in &capacitance.free_motions {
            let (net, all) = equilibrium.applied_forces().fold((0.0, 0.0), |(net, all), (place, force)| {
                (net + motion.at(place).dot(force), all + force.length())
            });
            if net.abs() > UNBALANCED * all {
                let what = problem.name(component);
                let cure = "add a `pin`, or hold more points or axes";
                return Err(SolveError::Unheld(format!(
                    "{what} can slide or turn in its holds, and is pushed that way; {cure}"
                )));
            }
        }
        Ok(equilibrium)
    }

    /// The Green's function and the size of gravity and of each load.
    fn load_terms(&mut self, gravity: DVec3, loads: &[(Arc<Distribution>, DVec3)]) -> Vec<(Green, DVec3)> {
        let same = |a: &Arc<Distribution>, b: &Arc<Distribution>| Arc::ptr_eq(a, b) || a.shapes == b.shapes;
        if self.loads.len() != loads.len() || !self.loads.iter().zip(loads).all(|(old, new)| same(&old.0, &new.0)) {
            let excitations: Vec<Excitation> = loads.iter().map(|load| Excitation::Load(&load.0)).collect();
            self.loads = loads.iter().map(|load| load.0.clone()).zip(self.reference.responses(&excitations)).collect();
        }
        let mut terms: Vec<_> = self.loads.iter().zip(loads).map(|(known, load)| (known.1.clone(), load.1)).collect();
        if gravity != DVec3::ZERO {
            let green = self.gravity.get_or_insert_with(|| self.reference.responses(&[Excitation::Gravity]).remove(0));
            terms.push((green.clone(), gravity));
        }
        terms
    }
}

impl Update {
    /// Makes `slot` hold the update for the holds that act now.
    fn refresh<'a>(
        slot: &'a mut Option<Self>,
        reference: &mut Reference,
        problem: &Problem,
        on: &ComponentPatches,
        observer: &dyn Observer,
    ) -> Result<&'a Self, SolveError> {
        let component = reference.layout.component.clone();
        let holds = &problem.conditions.holds;
        let hold_states: Vec<_> = problem
            .compliances(&component)
            .into_iter()
            .zip(holds)
            .map(|(compliance, hold)| HoldState { compliance, axes: hold.axes.0 })
            .collect();
        slot.take_if(|update| !Arc::ptr_eq(&update.patches, &problem.patches) || update.hold_states != hold_states);
        if let Some(update) = slot {
            return Ok(update);
        }
        let on_sites = holds.iter().zip(&on.holds).zip(&hold_states).map(|((hold, patch), state)| Hold {
            nodes: if state.compliance.is_some() { patch.sites.as_slice().into() } else { Arc::default() },
            ..hold.clone()
        });
        let owners = owners(&on_sites.collect::<Vec<_>>(), component.sites.len(), problem.time);
        let owned = owners.into_iter().flatten().enumerate();
        let rows: Vec<HeldRow> = owned.filter_map(|(row, owner)| Some(HeldRow { row, hold: owner?.into() })).collect();
        let constraint = |&HeldRow { row, hold }: &HeldRow| Constraint {
            row,
            compliance: hold_states[hold].compliance.unwrap_or_default(),
        };
        let constraints: Vec<Constraint> = rows.iter().map(constraint).collect();
        check_pressure(
            reference.poisson,
            constraints.iter().filter(|constraint| constraint.compliance == 0.0).count(),
            &component,
        )?;
        let capacitance = Capacitance::new(reference, constraints, observer)?;
        let held_rows = Arc::new(HeldRows { rows, swapped: capacitance.swapped().collect() });
        Ok(slot.insert(Self { capacitance, held_rows, patches: problem.patches.clone(), hold_states }))
    }
}

impl Equilibrium {
    /// Gravity, the loads and the contact forces, each with the place where it acts.
    fn applied_forces(&self) -> impl Iterator<Item = (DVec3, DVec3)> {
        let loads = self.loads.iter().map(|(distribution, force)| (distribution.center, *force));
        let contacts = self
            .contact_set
            .pushed()
            .map(|contact| (self.layout.distributions[contact.site as usize].center, contact.force));
        loads.chain(contacts).chain([(DVec3::ZERO, self.gravity * self.layout.component.volume)])
    }
}

/// The displacement that each constrained row is pulled to.
fn targets<'a>(problem: &'a Problem, component: &Component, held_rows: &HeldRows) -> Vec<f64> {
    let motion = |hold: &'a Hold| {
        let pose = hold.motion.pose(problem.time);
        (pose != Default::default() || hold.offsets.is_some()).then(|| hold.target(pose))
    };
    let motions: Vec<_> = problem.conditions.holds.iter().map(motion).collect();
    let target = |&HeldRow { row, hold }: &HeldRow| {
        let rest = || component.world_from_own(component.sites[site_of(row) as usize]);
        motions[hold].as_ref().map_or(0.0, |motion| motion(rest())[row % 3] / component.size)
    };
    held_rows.rows.iter().map(target).collect()
}

fn check_pressure(poisson: f64, held_rows: usize, component: &Component) -> Result<(), SolveError> {
    if poisson == 0.5 && held_rows == 3 * component.sites.len() {
        let cause = "an incompressible body that is held all over has no definite pressure";
        return Err(SolveError::Unheld(format!(
            "{cause}; leave some faces out of every `pin` and handle, or lower `poisson`"
        )));
    }
    Ok(())
}
