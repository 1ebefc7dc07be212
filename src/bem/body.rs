//! A boundary-element body, as a world drives it.

use super::collider::MovedCollider;
use super::contact::ContactSet;
use super::haptic::HandleResponse;
use super::model::{Model, Surface};
use super::patches::Patches;
use super::solution::Solution;
use super::solver::{Problem, Solver};
use super::{Parameters, picture};
use crate::body::{Body, Checkpoint, Conditions, Observer, SolveError};
use crate::contact::Collider;
use crate::error::InputError;
use crate::frame::{BodyFrame, HoldId};
use glam::DVec3;
use std::sync::Arc;

/// A static, linear elastic solid that is known by its surface alone.
///
/// ```
/// use glam::DVec3;
/// use pliant::bem::{BemBody, Parameters, Surface};
/// use pliant::body::{Body, Conditions, Hold};
/// use pliant::frame::HoldId;
/// use pliant::mesh::{Region, Selection, Side, shapes};
/// use std::sync::Arc;
///
/// let surface = Surface::new(&shapes::cuboid(DVec3::splat(0.1), [3; 3]))?;
/// let base = Selection::from(Region::side(Side::LowY)).points(surface.mesh())?;
/// let holds = vec![Hold::fixed(HoldId::Pin(0), base.into(), &surface.mesh().points)];
/// let mut cube = BemBody::new("cube", surface, Parameters { density: 1000.0, ..Parameters::default() })?;
/// cube.set_conditions(Arc::new(Conditions { gravity: DVec3::new(0.0, -10.0, 0.0), holds, ..Conditions::default() }));
/// cube.advance(0.0, &())?;
/// // The base carries the weight of one kilogram.
/// assert!((cube.hold_force(HoldId::Pin(0)).unwrap().y - 10.0).abs() < 0.01);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct BemBody {
    name: String,
    model: Arc<Model>,
    /// The diagonal of the surface, in metres.
    size: f64,
    parameters: Parameters,
    conditions: Arc<Conditions>,
    patches: Arc<Patches>,
    /// One for each component, once it has been needed.
    solvers: Vec<Option<Solver>>,
    solution: Option<Arc<Solution>>,
}

impl BemBody {
    /// Coarsens the surface if it must. Assembly and factorisation wait for the first [`Body::advance`].
    pub fn new(name: impl Into<String>, surface: Surface, parameters: Parameters) -> Result<Self, InputError> {
        parameters.check()?;
        let size = surface.mesh().bounds().diagonal();
        let model = Arc::new(Model::new(surface, &parameters)?);
        let conditions = Arc::<Conditions>::default();
        let patches = Arc::new(Patches::new(&model, conditions.clone()));
        let solvers = model.components.iter().map(|_| None).collect();
        Ok(Self { name: name.into(), model, size, parameters, conditions, patches, solvers, solution: None })
    }

    pub fn surface(&self) -> &Surface {
        &self.model.surface
    }

    /// The estimated error of the energy after the last `advance` that each face causes, as a share of the energy.
    /// `None` with elements that are given as constant or linear.
    pub fn mesh_errors(&self) -> Option<Vec<f64>> {
        let solution = self.solution.as_ref().filter(|solution| solution.model.is_reciprocal)?;
        Some(solution.snapshot().mesh_errors())
    }

    /// Goes back to the rest shape and forgets where the colliders were. It keeps its factors.
    pub fn reset(&mut self) {
        self.solution = None;
    }

    /// The state stays as it is until the next `advance`. Shear modulus and density only rescale; a change of anything
    /// else makes that `advance` factorise again. After an error, the old parameters stand.
    pub fn set_parameters(&mut self, parameters: Parameters) -> Result<(), InputError> {
        parameters.check()?;
        let faces = self.surface().mesh().cell_count();
        let discretisation =
            |of: &Parameters| (of.elements_for(faces), of.is_reciprocal(), of.face_budget().min(faces));
        if discretisation(&parameters) != discretisation(&self.parameters) {
            let mut fresh = Self::new(self.name.clone(), self.surface().clone(), parameters)?;
            fresh.set_conditions(self.conditions.clone());
            *self = Self { solution: self.solution.take(), ..fresh };
        }
        self.parameters = parameters;
        Ok(())
    }

    /// Computes some more of the Green's functions, for about 20 ms, so that later pokes need not wait for them.
    /// Returns the share that is there, or `None` if there was nothing to do. It changes no result.
    pub fn fill_some(&mut self) -> Option<f64> {
        if !self.solvers.iter_mut().flatten().any(|solver| solver.reference.fill_some()) {
            return None;
        }
        let references = || self.solvers.iter().flatten().map(|solver| &solver.reference);
        let free = references().flat_map(|reference| &reference.layout.pinned).filter(|&&pinned| !pinned).count();
        Some(1.0 - references().flat_map(|reference| reference.unfilled()).count() as f64 / free as f64)
    }

    /// The force of a hold on the body after the last `advance`, in newtons, without computing the surface.
    pub fn hold_force(&self, id: HoldId) -> Option<DVec3> {
        let solution = self.solution.as_ref()?;
        Some(solution.hold_force(solution.problem.conditions.holds.iter().position(|hold| hold.id == id)?))
    }

    /// Advances to `time`, and gives the force of a hold as a function of its pose from there. Contact forces are
    /// taken to stay as they are. `None` if there is no such hold.
    pub fn handle_response(
        &mut self,
        id: HoldId,
        time: f64,
        observer: &dyn Observer,
    ) -> Result<Option<HandleResponse>, SolveError> {
        let solution = self.solve(time, observer)?;
        let mut solvers: Vec<&mut Solver> = self.solvers.iter_mut().flatten().collect();
        let hold = self.conditions.holds.iter().position(|hold| hold.id == id);
        hold.map(|hold| HandleResponse::new(&solution, &mut solvers, hold, observer)).transpose()
    }

    fn problem(&self, time: f64) -> Problem {
        let colliders = &self.conditions.colliders;
        let before = self.solution.as_ref().map(|solution| &solution.problem.colliders);
        let before = before.filter(|before| before.len() == colliders.len());
        let moved = |(index, collider): (usize, &Collider)| {
            let placed = collider.at(time).seen_from(&self.surface().mesh().points);
            match before {
                Some(before) => MovedCollider { travel: placed.center - before[index].placed.center, placed },
                None => MovedCollider::without_history(placed, self.surface().mesh()),
            }
        };
        Problem {
            parameters: self.parameters,
            conditions: self.conditions.clone(),
            patches: self.patches.clone(),
            time,
            colliders: colliders.iter().enumerate().map(moved).collect(),
            size: self.size,
        }
    }

    fn solve(&mut self, time: f64, observer: &dyn Observer) -> Result<Arc<Solution>, SolveError> {
        let problem = self.problem(time);
        self.model
            .components
            .iter()
            .enumerate()
            .try_for_each(|(index, component)| problem.check_held(index, component))?;
        let before = self.solution.as_ref().filter(|solution| solution.model.has_same_sites(&self.model));
        let mut components = Vec::with_capacity(self.solvers.len());
        let contact_free = ContactSet::default();
        for (index, (slot, component)) in self.solvers.iter_mut().zip(&self.model.components).enumerate() {
            let contacts = before.map_or(&contact_free, |solution| &solution.components[index].contact_set);
            components.push(
                Solver::prepare(slot, &problem, index, component, observer)?
                    .solve(&problem, index, contacts, observer)?,
            );
        }
        let unchanged = before
            .filter(|old| old.components.iter().zip(&components).all(|(a, b)| Arc::ptr_eq(&a.picture, &b.picture)));
        let pictures: Vec<_> = components.iter().map(|solved| (&solved.picture, solved.layout.pinned.len())).collect();
        let picture = unchanged.map_or_else(|| Some(picture::of_components(&pictures)), |old| old.picture.clone());
        Ok(self.solution.insert(Arc::new(Solution { model: self.model.clone(), problem, components, picture })).clone())
    }
}

impl Body for BemBody {
    fn set_conditions(&mut self, conditions: Arc<Conditions>) {
        if !self.patches.is_valid_for(&conditions) {
            self.patches = Arc::new(Patches::new(&self.model, conditions.clone()));
        }
        self.conditions = conditions;
    }

    fn is_dynamic(&self) -> bool {
        false
    }

    fn advance(&mut self, time: f64, observer: &dyn Observer) -> Result<(), SolveError> {
        self.solve(time, observer).map(drop)
    }

    fn work_ahead(&mut self) -> Option<f64> {
        self.fill_some()
    }

    fn frame(&self) -> BodyFrame {
        let at_rest =
            || Solution { model: self.model.clone(), problem: self.problem(0.0), components: vec![], picture: None };
        self.solution.clone().unwrap_or_else(|| Arc::new(at_rest())).frame(&self.name)
    }

    fn checkpoint(&self) -> Checkpoint {
        let bytes = self.solution.as_ref().map_or(0, |solution| solution.bytes());
        Checkpoint { state: Arc::new(self.solution.clone()), bytes }
    }

    fn restore(&mut self, checkpoint: &Checkpoint) {
        let solution: &Option<Arc<Solution>> = checkpoint.state.downcast_ref().expect("this body gave the checkpoint");
        self.solution = solution.clone();
    }
}
