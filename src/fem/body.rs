//! Finite elements as a [`Body`].

use super::estimate::MeshError;
use super::integrators::{CentralDifferences, Equilibrium, ImplicitStep, Verdict, leave_inadmissible_pose};
use super::model::Model;
use super::parameters::{Constants, Dynamics, Integrator};
use super::part::Part;
use super::regions::Region;
use super::state::State;
use super::system::{Solver, System};
use crate::body::{Body, Checkpoint, Collidable, Conditions, Observer, Push, Substep};
use crate::collision::Surface;
use crate::contact::{Contact, ContactSettings};
use crate::frame::BodyFrame;
use crate::material::Material;
use crate::solve::{Method, SolveError};
use glam::DVec3;
use std::sync::Arc;

/// A finite-element body. It is static until it is given [`Dynamics`].
///
/// ```
/// use glam::DVec3;
/// use pliant::body::{Body, Conditions, Hold};
/// use pliant::fem::{FemBody, Method, Model};
/// use pliant::frame::HoldId;
/// use pliant::material::{self, Lame, Material};
/// use pliant::mesh::{Region, Selection, Side, shapes};
/// use std::sync::Arc;
///
/// let mesh = Arc::new(shapes::cuboid(DVec3::new(0.5, 0.1, 0.1), [10, 2, 2]));
/// let end = Selection::from(Region::side(Side::LowX)).points(&mesh)?;
/// let wall = Hold::fixed(HoldId::Pin(0), end.into(), &mesh.points);
/// let rubber = Material::new(material::Model::LogNeoHookean, Lame::from_young(1e7, 0.4), 1000.0);
///
/// let mut beam = FemBody::new("beam", Arc::new(Model::new(mesh)?), rubber, Method::Lagged);
/// let gravity = DVec3::new(0.0, -10.0, 0.0);
/// beam.set_conditions(Arc::new(Conditions { gravity, holds: vec![wall], ..Conditions::default() }));
/// beam.advance(0.0, &())?;
/// assert!((beam.frame().holds[0].force.y - 50.0).abs() < 0.01);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct FemBody {
    pub(super) part: Part,
    /// That of the system in which it last came first.
    solver: Option<Solver>,
}

/// What a checkpoint has. Time steps are solved less closely than an equilibrium, so they repeat only with the solver.
struct Saved {
    state: Arc<State>,
    solver: Option<Solver>,
}

impl FemBody {
    /// A body at rest, with nothing acting on it yet.
    pub fn new(name: &str, model: Arc<Model>, material: Material, method: Method) -> Self {
        Self { part: Part::new(name, model, material, method), solver: None }
    }

    /// Takes effect at the next `advance`. The analysis of the mesh is kept.
    pub fn set_parameters(&mut self, material: Material, method: Method) {
        self.part.material = material;
        self.part.method = method;
        self.set_regions(self.part.model.regions.list.clone());
    }

    /// Makes parts of it of other materials. This too takes effect at the next `advance`, and keeps the analysis.
    pub fn set_regions(&mut self, regions: Vec<Region>) {
        self.part.model = self.part.model.with_regions(&self.part.material, regions);
        self.part.outdate();
    }

    /// Makes it dynamic, or with `None` static. It keeps its pose, and starts to move from rest there.
    pub fn set_dynamics(&mut self, dynamics: Option<Dynamics>) {
        self.part.dynamics = dynamics;
        self.part.outdate();
    }

    pub fn set_contact(&mut self, settings: ContactSettings) {
        // New conditions make a static body find its contacts again.
        if std::mem::replace(&mut self.part.settings, settings) != settings {
            self.part.conditions = Arc::new(Conditions::clone(&self.part.conditions));
        }
        self.part.outdate();
    }

    /// Whether its own parts touch each other. They do unless this says otherwise.
    pub fn set_self_contact(&mut self, meets_itself: bool) {
        if std::mem::replace(&mut self.part.meets_itself, meets_itself) != meets_itself {
            Arc::make_mut(&mut self.part.state).solved = false;
        }
    }

    /// Whether it meets colliders, and bodies of which the same is true, by hard contact and not by the penalty law.
    pub fn has_hard_contact(&self) -> bool {
        self.part.is_hard()
    }

    /// The constants of the penalty law.
    pub fn contact(&self) -> Contact {
        self.part.law()
    }

    /// The damping and the step that it has, or would have if it were dynamic.
    pub fn constants(&self) -> Constants {
        self.part.constants()
    }

    /// The estimated error that the mesh causes in its elastic energy, and each cell's part of that. It is worked out at
    /// each call. `None` unless the body is static and solved.
    pub fn mesh_error(&self) -> Option<MeshError> {
        let state = &self.part.state;
        let estimate = || state.snapshot().mesh_error(&state.loading());
        (state.solved && !self.is_dynamic()).then(estimate)
    }

    /// Says that it is to be solved for one pose only, which lets it choose its factor for that.
    pub(crate) fn expect_one_solve(&mut self) {
        System::new(vec![&mut self.part], &mut self.solver).solver.continuation.minimiser.is_one_off = true;
    }

    pub(crate) fn is_explicit(&self) -> bool {
        self.part.integrator() == Some(Integrator::Explicit)
    }

    pub(crate) fn is_solved(&self) -> bool {
        self.part.state.solved
    }

    /// The longest step that it can take across `span` seconds.
    pub(crate) fn longest_step(&self, span: f64) -> Result<f64, SolveError> {
        self.part.longest_step(span)
    }

    /// The first `count` of these bodies, to be solved together while the rest stand by. There is at least one, and none
    /// is explicit.
    pub(crate) fn system<'a>(bodies: &'a mut [&mut Self], count: usize) -> System<'a> {
        let (bodies, bystanders) = bodies.split_at_mut(count);
        let (first, others) = bodies.split_first_mut().expect("a system has a body");
        let parts = std::iter::once(&mut first.part).chain(others.iter_mut().map(|body| &mut body.part));
        let bystanders = bystanders.iter().map(|body| &body.part).collect();
        System { bystanders, ..System::new(parts.collect(), &mut first.solver) }
    }

    fn settle(&mut self, time: f64, observer: &dyn Observer) -> Result<(), SolveError> {
        let system = &mut System::new(vec![&mut self.part], &mut self.solver);
        system.start_counting();
        let mut equilibrium = Equilibrium::new(system, time, false);
        loop {
            equilibrium.step(system, &[], observer)?;
            if equilibrium.judge(system, 0.0) == Verdict::Done {
                return Ok(());
            }
        }
    }

    fn step_implicitly(&mut self, time: f64, observer: &dyn Observer) -> Result<(), SolveError> {
        let start = self.part.state.time;
        let longest = self.part.longest_step(time - start)?;
        let system = &mut System::new(vec![&mut self.part], &mut self.solver);
        system.start_counting();
        let origin = system.states();
        let mut steps = system.solver.control.steps(start, time, longest);
        while let Some(step) = steps.propose(|_| false) {
            let substep = Substep { until: step.until, horizon: time };
            let before = system.states();
            let outcome = ImplicitStep { substep, couplings: &[], is_last_try: step.is_last_try }.take(system);
            if !steps.judge(outcome.map(|taken| taken.error)).inspect_err(|_| system.restore(&origin))? {
                system.restore(&before);
            }
            system.solver.control = steps.control;
            if !steps.is_done() && observer.wants_stop() {
                return Err(SolveError::Interrupted);
            }
        }
        Ok(())
    }
}

impl Body for FemBody {
    fn set_conditions(&mut self, conditions: Arc<Conditions>) {
        self.part.conditions = self.part.model.on_all_nodes(conditions);
        self.part.outdate();
    }

    fn is_dynamic(&self) -> bool {
        self.part.dynamics.is_some()
    }

    fn advance(&mut self, time: f64, observer: &dyn Observer) -> Result<(), SolveError> {
        if !self.is_dynamic() {
            return self.settle(time, observer);
        }
        let now = self.part.state.time;
        leave_inadmissible_pose(&mut self.part, now)?;
        if time <= now {
            if self.part.state.motion.is_none() {
                self.part.show_conditions(time, true);
            }
            Ok(())
        } else if self.is_explicit() {
            CentralDifferences { pushes: &[] }.advance(&mut self.part, Substep::whole(time), observer)
        } else {
            self.step_implicitly(time, observer)
        }
    }

    fn kinetic_energy(&self) -> f64 {
        let Part { model, material, .. } = &self.part;
        self.part.motion().map_or(0.0, |motion| model.kinetic_energy(&motion.velocity, material.density))
    }

    fn strain_energy(&self) -> f64 {
        self.part.state.strain.energy
    }

    fn rest_until(&mut self, time: f64) {
        let state = Arc::make_mut(&mut self.part.state);
        state.time = time;
        state.convergence.iterations = 0;
        state.convergence.factorisations = 0;
        if let Some(motion) = state.motion.as_mut().filter(|motion| motion.velocity.iter().any(|&it| it != DVec3::ZERO))
        {
            let motion = Arc::make_mut(motion);
            motion.velocity.fill(DVec3::ZERO);
            motion.earlier = None;
        }
    }

    fn surface(&self) -> Option<Surface> {
        Some(self.part.surface())
    }

    fn frame(&self) -> BodyFrame {
        self.part.state.frame(&self.part.name, self.part.dynamics.map(|_| (self.constants(), self.kinetic_energy())))
    }

    fn checkpoint(&self) -> Checkpoint {
        let has_past = self.is_dynamic() || self.part.state.contacts.is_pressed();
        let solver = self.solver.as_ref().filter(|solver| has_past || solver.is_shared()).cloned();
        let bytes = self.part.state.bytes() + solver.as_ref().map_or(0, |solver| solver.continuation.minimiser.bytes());
        Checkpoint { state: Arc::new(Saved { state: self.part.state.clone(), solver }), bytes }
    }

    fn restore(&mut self, checkpoint: &Checkpoint) {
        let saved: &Saved = checkpoint.state.downcast_ref().expect("the checkpoint is this body's");
        self.part.state = saved.state.clone();
        self.solver = saved.solver.clone();
    }
}

/// For an explicit body.
impl Collidable for FemBody {
    fn law(&self) -> Contact {
        self.contact()
    }

    fn inverse_mass(&self, vertex: usize) -> f64 {
        let Part { model, material, .. } = &self.part;
        model.mass(model.collision_mesh().nodes[vertex] as usize, material.density).recip()
    }

    fn advance_under(&mut self, substep: Substep, pushes: &[Push]) -> Result<(), SolveError> {
        let now = self.part.state.time;
        leave_inadmissible_pose(&mut self.part, now)?;
        CentralDifferences { pushes }.advance(&mut self.part, substep, &())
    }
}
