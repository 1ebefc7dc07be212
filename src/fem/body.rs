//! Finite elements as a [`Body`].

use super::Method;
use super::model::Model;
use super::motion::{Motion, kinetic_energy};
use super::obstacles::Contacts;
use super::parameters::{Constants, Dynamics, Integrator, Spectrum, contact_law};
use super::problem::{Point, Problem};
use super::regions::Region;
use super::solver::{Solution, Solver};
use crate::body::{Body, Checkpoint, Conditions, Observer, Pressing, SolveError, Substep, Tangible};
use crate::collision::Surface;
use crate::contact::{Contact, ContactSettings};
use crate::frame::{BodyFrame, Convergence, figure};
use crate::material::Material;
use crate::sync::lock;
use glam::DVec3;
use std::sync::{Arc, Mutex, OnceLock};

/// Past this contrast between regions, a failure may be for want of digits.
const HARD_CONTRAST: f64 = 1e6;

/// A finite-element body. It is static until it is given [`Dynamics`].
pub struct FemBody {
    pub(super) name: String,
    pub(super) model: Arc<Model>,
    pub(super) material: Material,
    pub(super) method: Method,
    pub(super) dynamics: Option<Dynamics>,
    settings: ContactSettings,
    pub(super) conditions: Arc<Conditions>,
    pub(super) state: Arc<State>,
    pub(super) solver: Solver,
    /// What follows from all that is set, worked out when it is first needed.
    contact: OnceLock<Contact>,
    constants: OnceLock<Constants>,
    spectrum: Mutex<Option<Spectrum>>,
}

/// All that changes with time.
#[derive(Clone)]
pub(super) struct State {
    pub solution: Solution,
    pub contacts: Contacts,
    /// `None` in equilibrium, and before the first step.
    pub motion: Option<Arc<Motion>>,
}

impl FemBody {
    /// A body at rest, with nothing acting on it yet.
    pub fn new(name: &str, model: Arc<Model>, material: Material, method: Method) -> Self {
        let conditions = Arc::<Conditions>::default();
        let problem = Problem::new(model.clone(), material.clone(), &conditions, 0.0);
        let point = problem.at(vec![DVec3::ZERO; problem.forces.len()]);
        let (solved, convergence, tangled_energy) = (false, Convergence::default(), 0.0);
        let solution =
            Solution { conditions: conditions.clone(), time: 0.0, problem, point, solved, convergence, tangled_energy };
        Self {
            name: name.into(),
            model,
            material,
            method,
            dynamics: None,
            settings: ContactSettings::default(),
            conditions,
            state: Arc::new(State { solution, contacts: Contacts::default(), motion: None }),
            solver: Solver::new(method),
            contact: OnceLock::new(),
            constants: OnceLock::new(),
            spectrum: Mutex::default(),
        }
    }

    /// Takes effect at the next `advance`. The analysis of the mesh is kept.
    pub fn set_parameters(&mut self, material: Material, method: Method) {
        (self.material, self.method) = (material, method);
        self.set_regions(self.model.regions().to_vec());
    }

    /// Makes parts of it of other materials. This too takes effect at the next `advance`, and keeps the analysis.
    pub fn set_regions(&mut self, regions: Vec<Region>) {
        self.model = self.model.with_regions(&self.material, regions);
        self.outdate();
    }

    /// Makes it dynamic, or with `None` static. It keeps its pose, and starts to move from rest there.
    pub fn set_dynamics(&mut self, dynamics: Option<Dynamics>) {
        if std::mem::replace(&mut self.dynamics, dynamics).is_some() != dynamics.is_some() {
            self.solver = Solver::new(self.method);
        }
        self.outdate();
    }

    pub fn set_contact(&mut self, settings: ContactSettings) {
        if std::mem::replace(&mut self.settings, settings) != settings {
            self.conditions = Arc::new(Conditions::clone(&self.conditions));
        }
        self.outdate();
    }

    fn outdate(&mut self) {
        (self.contact, self.constants) = Default::default();
    }

    /// The contact constants in force.
    pub fn contact(&self) -> Contact {
        *self
            .contact
            .get_or_init(|| contact_law(self.settings, &self.free(), self.conditions.gravity, self.dynamics.is_none()))
    }

    /// The damping and the step that it has, or would have if it were dynamic.
    pub fn constants(&self) -> Constants {
        let resolve =
            || self.dynamics.unwrap_or_default().resolve(&self.free(), &self.conditions, &mut lock(&self.spectrum));
        *self.constants.get_or_init(resolve)
    }

    /// With nothing acting on it.
    fn free(&self) -> Problem {
        Problem::new(self.model.clone(), self.material.clone(), &Conditions::default(), 0.0)
    }

    pub(super) fn is_explicit(&self) -> bool {
        self.dynamics.is_some_and(|dynamics| dynamics.integrator == Integrator::Explicit)
    }

    /// All that acts at `time`, but for cushions and inertia.
    pub(super) fn problem(&self, time: f64, pressing: &Pressing) -> Problem {
        let mut problem = Problem::new(self.model.clone(), self.material.clone(), &self.conditions, time);
        if self.dynamics.is_some() {
            problem.lump_weight(self.conditions.gravity);
        }
        for &(vertex, force) in &pressing.pushes {
            problem.forces[self.model.collision_mesh().nodes[vertex as usize] as usize] += force;
        }
        problem
    }

    /// Takes a substep, and returns the force of each cushion.
    pub(super) fn go(
        &mut self,
        substep: Substep,
        pressing: &Pressing,
        observer: &dyn Observer,
    ) -> Result<Vec<DVec3>, SolveError> {
        if self.solver.minimiser.method != self.method {
            self.solver = Solver::new(self.method);
        }
        let contrast = self.model.contrast(&self.material);
        self.settle_or_travel(substep, pressing, observer).map_err(|mut failure| {
            if let (SolveError::Diverged(cause) | SolveError::Unheld(cause), true) =
                (&mut failure, contrast > HARD_CONTRAST)
            {
                let ratio = figure(contrast);
                *cause += &format!(". Or soften its hardest region: at {ratio} times the softest, digits may run out");
            }
            failure
        })
    }

    fn settle_or_travel(
        &mut self,
        substep: Substep,
        pressing: &Pressing,
        observer: &dyn Observer,
    ) -> Result<Vec<DVec3>, SolveError> {
        if self.dynamics.is_some() {
            self.leave_inadmissible_pose()?;
            if substep.until > self.state.solution.time {
                return self.travel(substep, pressing, observer);
            }
            self.show_conditions(substep.until, true);
            return Ok(Vec::new());
        }
        if self.state.motion.is_some() {
            let state = Arc::make_mut(&mut self.state);
            (state.motion, state.solution.solved) = (None, false);
        }
        let outcome = self.settle(substep, pressing, observer);
        if let Err(SolveError::Unheld(_)) = outcome {
            self.show_conditions(substep.until, false);
        }
        let (state, forces) = outcome?;
        self.state = Arc::new(state);
        if self.state.solution.solved { Ok(forces) } else { Err(SolveError::Interrupted) }
    }

    /// Keeps the pose, but lets the frame show the material and the holds as they are now.
    fn show_conditions(&mut self, time: f64, solved: bool) {
        let (last, conditions) = (&self.state.solution, self.conditions.clone());
        if solved && self.state.motion.is_some() {
            return;
        }
        let problem = self.problem(time, &Pressing::default());
        let (elastic, _) = self.model.gradient(&self.material, &last.point.u, None);
        let point = Point { reactions: Vec::new(), elastic, ..last.point.clone() };
        let solution = Solution { conditions, time, problem, point, solved, ..last.clone() };
        Arc::make_mut(&mut self.state).solution = solution;
        self.solver.forget();
    }
}

impl Body for FemBody {
    fn set_conditions(&mut self, conditions: Arc<Conditions>) {
        self.conditions = self.model.on_all_nodes(conditions);
        self.outdate();
    }

    fn is_dynamic(&self) -> bool {
        self.dynamics.is_some()
    }

    fn advance(&mut self, time: f64, observer: &dyn Observer) -> Result<(), SolveError> {
        self.go(Substep::whole(time), &Pressing::default(), observer).map(drop)
    }

    fn kinetic_energy(&self) -> f64 {
        self.dynamics
            .map_or(0.0, |_| kinetic_energy(&self.model, self.material.density, &self.motion_of(&self.state).velocity))
    }

    fn rest_until(&mut self, time: f64) {
        let State { solution, motion, .. } = Arc::make_mut(&mut self.state);
        (solution.time, solution.convergence.iterations, solution.convergence.factorisations) = (time, 0, 0);
        if let Some(motion) = motion.as_mut().filter(|motion| motion.velocity.iter().any(|&it| it != DVec3::ZERO)) {
            let motion = Arc::make_mut(motion);
            motion.velocity.fill(DVec3::ZERO);
            motion.earlier.iter_mut().for_each(|earlier| earlier.velocity.fill(DVec3::ZERO));
            motion.cautious = 1;
        }
    }

    fn surface(&self) -> Option<Surface> {
        Some(self.surface_now())
    }

    fn tangible(&mut self) -> Option<&mut dyn Tangible> {
        Some(self)
    }

    fn frame(&self) -> BodyFrame {
        self.state.frame(&self.name, self.dynamics.map(|_| (self.constants(), self.kinetic_energy())))
    }

    fn checkpoint(&self) -> Checkpoint {
        let vectors = if self.state.motion.is_some() { 6 } else { 3 };
        let bytes = vectors * size_of_val(self.state.solution.point.u.as_slice()) + self.state.contacts.bytes();
        Checkpoint { state: self.state.clone(), bytes }
    }

    fn restore(&mut self, checkpoint: &Checkpoint) {
        self.state = checkpoint.state.clone().downcast().expect("the checkpoint is this body's");
        self.solver = Solver::new(self.method);
    }
}
