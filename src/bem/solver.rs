//! The equilibrium of one piece, and what is kept from one solve to the next.

use super::Parameters;
use super::capacitance::{Capacitance, Tie, site_of};
use super::contact::{Contact, Touching};
use super::obstacle::Obstacle;
use super::piece::{Piece, Spread};
use super::placement::{OnPiece, Placement};
use super::reference::{Cause, Layout, Reference};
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
    pub placement: Arc<Placement>,
    pub time: f64,
    pub obstacles: Vec<Obstacle>,
    /// The diagonal of the whole body, in metres.
    pub size: f64,
}

/// Which hold each tied row obeys.
#[derive(Debug)]
pub struct Grips {
    /// (row, index of the hold), in order of row.
    pub rows: Vec<(usize, usize)>,
    /// The rows whose condition differs from the reference.
    pub swapped: Vec<usize>,
}

/// A solved piece, in its own units.
#[derive(Clone, Debug)]
pub struct Equilibrium {
    pub layout: Arc<Layout>,
    pub picture: Arc<MatrixPicture>,
    pub grips: Arc<Grips>,
    pub response: Response,
    pub touching: Touching,
    /// Each load with its total force.
    pub loads: Vec<(Arc<Spread>, DVec3)>,
    /// Force on a unit of volume.
    pub gravity: DVec3,
}

impl Problem {
    /// Newtons in a piece's unit of force.
    pub fn force_unit(&self, piece: &Piece) -> f64 {
        self.parameters.shear * piece.size * piece.size
    }

    /// For each hold that acts, the compliance of each of its sites. Together they are as stiff as its nodes would be.
    fn compliances(&self, piece: &Piece) -> Vec<Option<f64>> {
        let shear = self.parameters.shear;
        let compliance = |(hold, &sites): (&Hold, &usize)| {
            let stiffness = hold.stiffness(shear * self.size) * hold.nodes.len() as f64 / sites as f64;
            (hold.is_active(self.time) && stiffness > 0.0).then(|| shear * piece.size / stiffness)
        };
        self.conditions.holds.iter().zip(&self.placement.site_counts).map(compliance).collect()
    }

    /// Refuses a piece on which no hold acts.
    pub fn check_held(&self, index: usize, piece: &Piece) -> Result<(), SolveError> {
        let patches = &self.placement.pieces[index].holds;
        if patches.iter().zip(self.compliances(piece)).any(|(patch, acts)| acts.is_some() && !patch.sites.is_empty()) {
            return Ok(());
        }
        let what = self.name(piece);
        Err(SolveError::Unheld(format!("nothing holds {what}, so boundary elements have no answer; add a `pin` to it")))
    }

    fn name(&self, piece: &Piece) -> String {
        match self.placement.pieces.len() {
            1 => "the body".into(),
            _ => format!("the part around {:.3?}", piece.origin.to_array()),
        }
    }
}

/// The capacitance matrix, with what it was made for.
pub struct Update {
    pub capacitance: Capacitance,
    pub grips: Arc<Grips>,
    placement: Arc<Placement>,
    /// For each hold, its compliance if it acts, and its axes.
    firmness: Vec<(Option<f64>, [bool; 3])>,
}

/// The solver of one piece.
pub struct Solver {
    pub reference: Reference,
    pub update: Option<Update>,
    gravity: Option<Green>,
    loads: Vec<(Arc<Spread>, Green)>,
}

impl Solver {
    /// Makes `slot` hold a factorised solver for piece `index`. It keeps the one that is there if that still serves.
    pub fn prepare<'a>(
        slot: &'a mut Option<Self>,
        problem: &Problem,
        index: usize,
        piece: &Arc<Piece>,
        observer: &dyn Observer,
    ) -> Result<&'a mut Self, SolveError> {
        let (anchor, poisson) = (&problem.placement.pieces[index].anchor, problem.parameters.poisson);
        check_pressure(poisson, 3 * anchor.sites.len(), piece)?;
        slot.take_if(|solver| solver.reference.poisson != poisson || solver.reference.layout.anchor != *anchor);
        let solver = match slot {
            Some(solver) => solver,
            None => {
                let reference =
                    Reference::assemble(Arc::new(Layout::new(piece.clone(), anchor.clone())), poisson, observer)?;
                slot.insert(Self { reference, update: None, gravity: None, loads: Vec::new() })
            }
        };
        solver.reference.factorise(observer)?;
        Ok(solver)
    }

    /// The equilibrium of piece `index`. Contact starts from the touches `before`.
    pub fn solve(
        &mut self,
        problem: &Problem,
        index: usize,
        before: &Touching,
        observer: &dyn Observer,
    ) -> Result<Equilibrium, SolveError> {
        let (layout, on) = (self.reference.layout.clone(), &problem.placement.pieces[index]);
        let (piece, conditions) = (&layout.piece, &problem.conditions);
        let gravity = conditions.gravity * (problem.parameters.density * piece.size / problem.parameters.shear);
        let loads = on.loads.iter().map(|part| {
            let load = &conditions.loads[part.load];
            let total: DVec3 = load.forces.iter().map(|entry| entry.1).sum();
            (part.spread.clone(), total * (load.scale(problem.time) * part.share / problem.force_unit(piece)))
        });
        let loads: Vec<_> = loads.collect();
        let terms = self.load_terms(gravity, &loads);

        let Update { capacitance, grips, .. } =
            Update::refresh(&mut self.update, &mut self.reference, problem, on, observer)?;
        let targets = targets(problem, piece, grips);
        let mut response = capacitance.solve(&mut self.reference, &targets, &terms, &[], observer)?;
        let mut touching = Touching::default();
        if !problem.obstacles.is_empty() {
            let (reference, obstacles) = (&mut self.reference, &problem.obstacles[..]);
            touching = Contact { reference, capacitance, obstacles, untouched: &response, observer }.resolve(before)?;
            response = capacitance.solve(&mut self.reference, &targets, &terms, &touching.pushes(), observer)?;
        }
        if !response.terms.iter().all(|(green, size)| size.is_finite() && green.column(0)[0].is_finite()) {
            let cure = "check that the surface does not cross itself, and that loads and moves are finite";
            return Err(SolveError::Diverged(format!(
                "the boundary-element equations have no finite solution; {cure}"
            )));
        }
        let (picture, grips) = (self.reference.picture.clone(), grips.clone());
        let equilibrium = Equilibrium { layout: layout.clone(), picture, grips, response, touching, loads, gravity };
        for motion in &capacitance.free_motions {
            let (net, all) = equilibrium.applied_forces().fold((0.0, 0.0), |(net, all), (place, force)| {
                (net + motion.at(place).dot(force), all + force.length())
            });
            if net.abs() > UNBALANCED * all {
                let what = problem.name(piece);
                let cure = "add a `pin`, or hold more points or axes";
                return Err(SolveError::Unheld(format!(
                    "{what} can slide or turn in its holds, and is pushed that way; {cure}"
                )));
            }
        }
        Ok(equilibrium)
    }

    /// The Green's function and the size of gravity and of each load.
    fn load_terms(&mut self, gravity: DVec3, loads: &[(Arc<Spread>, DVec3)]) -> Vec<(Green, DVec3)> {
        let same = |a: &Arc<Spread>, b: &Arc<Spread>| Arc::ptr_eq(a, b) || a.shapes == b.shapes;
        if self.loads.len() != loads.len() || !self.loads.iter().zip(loads).all(|(old, new)| same(&old.0, &new.0)) {
            let causes: Vec<Cause> = loads.iter().map(|load| Cause::Load(&load.0)).collect();
            self.loads = loads.iter().map(|load| load.0.clone()).zip(self.reference.responses(&causes)).collect();
        }
        let mut terms: Vec<_> = self.loads.iter().zip(loads).map(|(known, load)| (known.1.clone(), load.1)).collect();
        if gravity != DVec3::ZERO {
            let green = self.gravity.get_or_insert_with(|| self.reference.responses(&[Cause::Gravity]).remove(0));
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
        on: &OnPiece,
        observer: &dyn Observer,
    ) -> Result<&'a Self, SolveError> {
        let (piece, holds) = (reference.layout.piece.clone(), &problem.conditions.holds);
        let firmness: Vec<_> =
            problem.compliances(&piece).into_iter().zip(holds.iter().map(|hold| hold.axes.0)).collect();
        slot.take_if(|update| !Arc::ptr_eq(&update.placement, &problem.placement) || update.firmness != firmness);
        if let Some(update) = slot {
            return Ok(update);
        }
        let on_sites = holds.iter().zip(&on.holds).zip(&firmness).map(|((hold, patch), (acts, _))| Hold {
            nodes: if acts.is_some() { patch.sites.as_slice().into() } else { Arc::default() },
            ..hold.clone()
        });
        let owners = owners(&on_sites.collect::<Vec<_>>(), piece.sites.len(), problem.time);
        let owned = owners.into_iter().flatten().enumerate();
        let rows: Vec<(usize, usize)> = owned.filter_map(|(row, owner)| Some((row, owner?.into()))).collect();
        let tie = |&(row, hold): &(usize, usize)| Tie { row, compliance: firmness[hold].0.unwrap_or_default() };
        let ties: Vec<Tie> = rows.iter().map(tie).collect();
        check_pressure(reference.poisson, ties.iter().filter(|tie| tie.compliance == 0.0).count(), &piece)?;
        let capacitance = Capacitance::new(reference, ties, observer)?;
        let grips = Arc::new(Grips { rows, swapped: capacitance.swapped().collect() });
        Ok(slot.insert(Self { capacitance, grips, placement: problem.placement.clone(), firmness }))
    }
}

impl Equilibrium {
    /// Gravity, the loads and the contact forces, each with the place where it acts.
    fn applied_forces(&self) -> impl Iterator<Item = (DVec3, DVec3)> {
        let loads = self.loads.iter().map(|(spread, force)| (spread.center, *force));
        let touches =
            self.touching.pushed().map(|touch| (self.layout.spreads[touch.site as usize].center, touch.force));
        loads.chain(touches).chain([(DVec3::ZERO, self.gravity * self.layout.piece.volume)])
    }
}

/// The displacement that each tied row is pulled to.
fn targets<'a>(problem: &'a Problem, piece: &Piece, grips: &Grips) -> Vec<f64> {
    let motion = |hold: &'a Hold| {
        let pose = hold.motion.pose(problem.time);
        (pose != Default::default() || hold.offsets.is_some()).then(|| hold.target(pose))
    };
    let motions: Vec<_> = problem.conditions.holds.iter().map(motion).collect();
    let target = |&(row, hold): &(usize, usize)| {
        let rest = || piece.world_from_own(piece.sites[site_of(row) as usize]);
        motions[hold].as_ref().map_or(0.0, |motion| motion(rest())[row % 3] / piece.size)
    };
    grips.rows.iter().map(target).collect()
}

fn check_pressure(poisson: f64, held_rows: usize, piece: &Piece) -> Result<(), SolveError> {
    if poisson == 0.5 && held_rows == 3 * piece.sites.len() {
        let cause = "an incompressible body that is held all over has no definite pressure";
        return Err(SolveError::Unheld(format!(
            "{cause}; leave some faces out of every `pin` and handle, or lower `poisson`"
        )));
    }
    Ok(())
}
