//! The lattice as a [`Body`].

use super::backend::{Backend, Snapshot};
use super::boundary::Boundary;
use super::error::Error;
use super::lattice::Lattice;
use super::model::Model;
use super::overlap;
use super::parameters::{Constants, Parameters};
use super::points::{Points, SIDE, VELOCITY};
use super::schedule::{Clock, Schedule};
use super::step::{MAX_COLLIDERS, Totals};
use crate::body::{Body, Checkpoint, Conditions, Firmness, Observer, SolveError, Substep};
use crate::collision::Surface;
use crate::error::DeviceError;
use crate::frame::BodyFrame;
use crate::gpu::Gpu;
use crate::solve::step_count;
use glam::DVec3;
use std::sync::Arc;

/// The most steps in one call of `advance`.
const MAX_STEPS: f64 = 1e7;
/// A body on the GPU is copied to the host after this many frames, in case the device is lost.
const BACKUP_FRAMES: usize = 256;
/// Under an unstable step, a body has blown up once neighbours move this share of a cell apart in one step.
const BLOWN_UP: f64 = 0.25;

/// Points tied to their 26 neighbours by damped springs.
///
/// ```
/// use glam::DVec3;
/// use pliant::body::{Body, Conditions};
/// use pliant::mesh::Pose;
/// use pliant::spring::{Lattice, Parameters, SpringBody, Substance};
/// use std::sync::Arc;
///
/// let lattice = Lattice::from_box(DVec3::splat(0.1), [4; 3], DVec3::ONE, Pose::default())?;
/// let springs = Parameters::of(Substance::Springs { ks: 500.0, kd: 0.1, mass: 1.0 });
/// let mut cube = SpringBody::new("cube", lattice, springs, None)?;
/// cube.set_conditions(Arc::new(Conditions { gravity: DVec3::new(0.0, -10.0, 0.0), ..Conditions::default() }));
/// cube.advance(0.1, &())?;
/// let height = cube.frame().measurements.get("center.y").unwrap();
/// assert!((height + 0.05).abs() < 1e-4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct SpringBody {
    pub(super) name: String,
    pub(super) model: Arc<Model>,
    pub(super) parameters: Parameters,
    pub(super) constants: Constants,
    pub(super) conditions: Arc<Conditions>,
    pub(super) now: State,
    pub(super) device_note: Option<String>,
    backend: Backend,
}

/// A whole state, with its sums.
#[derive(Clone)]
pub(super) struct State {
    pub snapshot: Snapshot,
    pub clock: Clock,
    pub totals: Totals,
    /// How far the body was moved at time 0, to clear the colliders.
    pub lift: Option<DVec3>,
    /// The force of other bodies in the last step.
    pub external_force: DVec3,
    /// The model that the sums were made with.
    measured_by: Arc<Model>,
    /// For a state on a device.
    backup: Option<HostBackup>,
}

/// What it takes to repeat a state on the CPU if its device is lost.
#[derive(Clone)]
struct HostBackup {
    /// The last state on the host.
    state: Arc<State>,
    /// The times of the frames since.
    times: Vec<f64>,
}

impl SpringBody {
    /// A body at time 0, with no conditions. It computes on `gpu` if one is given.
    pub fn new(
        name: impl Into<String>,
        lattice: Lattice,
        parameters: Parameters,
        gpu: Option<Gpu>,
    ) -> Result<Self, Error> {
        parameters.check()?;
        let model = Arc::new(Model::new(lattice, parameters.substance.weighting()));
        let conditions = Arc::<Conditions>::default();
        let constants = parameters.resolve(&model, &conditions).checked()?;
        let backend = Backend::new(model.clone(), gpu)?;
        let now = State {
            snapshot: Snapshot::Host(Arc::new(Points::at_rest(&model))),
            clock: Clock::start(Arc::new(Boundary::new(&model.lattice, &conditions, 0.0))),
            totals: Totals::default(),
            lift: None,
            external_force: DVec3::ZERO,
            measured_by: model.clone(),
            backup: None,
        };
        let mut body =
            Self { name: name.into(), model, parameters, constants, conditions, now, device_note: None, backend };
        body.launch();
        Ok(body)
    }

    pub fn lattice(&self) -> &Lattice {
        &self.model.lattice
    }

    /// The constants in force, which follow the parameters, gravity and the number of colliders.
    pub fn constants(&self) -> &Constants {
        &self.constants
    }

    pub fn is_on_gpu(&self) -> bool {
        self.backend.gpu().is_some()
    }

    /// Keeps the motion. The velocities count only until the first step. After an error nothing has changed.
    pub fn set_parameters(&mut self, parameters: Parameters) -> Result<(), Error> {
        parameters.check()?;
        let weighting = parameters.substance.weighting();
        let mut model = self.model.clone();
        if weighting != model.weighting {
            model = Arc::new(Model::new(model.lattice.clone(), weighting));
        }
        let constants = parameters.resolve(&model, &self.conditions).checked()?;
        if weighting != self.model.weighting {
            self.backend = Backend::new(model.clone(), self.backend.gpu().cloned())?;
        }
        self.model = model;
        self.parameters = parameters;
        self.constants = constants;
        self.refresh(true);
        Ok(())
    }

    /// Takes the next steps on this device, or on the CPU. After an error nothing has changed.
    pub fn set_gpu(&mut self, gpu: Option<Gpu>) -> Result<(), DeviceError> {
        if gpu.as_ref() != self.backend.gpu() {
            self.backend = Backend::new(self.model.clone(), gpu)?;
            self.device_note = None;
        }
        Ok(())
    }

    /// Takes the next steps on the CPU, and has its state there from now on, as touching other bodies needs.
    pub fn move_to_host(&mut self) -> Result<(), DeviceError> {
        self.now.snapshot = Snapshot::Host(self.now.snapshot.on_host()?);
        self.set_gpu(None)
    }

    /// Brings the boundary and the sums up to date with an edit or a restored state. `relaunch` is whether the state
    /// at time 0 may have changed.
    fn refresh(&mut self, relaunch: bool) {
        let clock = &mut self.now.clock;
        let conditions = &self.conditions;
        let unstarted = clock.dt == 0.0;
        let is_outdated =
            !clock.boundary.has_points_of(conditions) || (unstarted && !clock.boundary.is_current(conditions, 0.0));
        if is_outdated {
            clock.boundary = Arc::new(Boundary::new(&self.model.lattice, conditions, clock.time));
        }
        if unstarted && (is_outdated || relaunch) {
            self.launch();
        } else if is_outdated || !Arc::ptr_eq(&self.now.measured_by, &self.model) {
            self.measure();
        }
    }

    /// Clears the colliders, and gives the points their initial velocities, except where they are held exactly.
    fn launch(&mut self) {
        let model = &self.model;
        let Parameters { velocity, angular_velocity, .. } = self.parameters;
        let grid = model.grid();
        let slots = &model.lattice.slots;
        let initial = |point: DVec3| velocity + angular_velocity.cross(point - model.center);
        self.now.lift = overlap::lift(model, &self.constants, &self.conditions);
        self.now.clock.offset = self.now.lift.unwrap_or_default();
        let side = overlap::starting_sides(model, &self.conditions, self.now.clock.offset);
        let mut points = Points::at_rest(model);
        for (&slot, &point) in slots.iter().zip(&model.lattice.mesh().points) {
            points.set_vector(slot as usize, VELOCITY, grid.in_own(initial(point)));
        }
        for (number, &point) in model.lattice.contact_points().iter().enumerate() {
            if model.has_skin_points() {
                points.anchors[number][3] = side(point);
            } else {
                let index = points.index(slots[number] as usize, SIDE);
                points.values[index] = side(point);
            }
        }
        let holds = &self.conditions.holds;
        let is_exact = |hold: u32| holds.get(hold as usize).is_some_and(|hold| hold.firmness == Firmness::Exact);
        for boundary_point in &self.now.clock.boundary.boundary_points {
            let free = grid.in_world(points.vector(boundary_point.slot as usize, VELOCITY));
            let held = DVec3::select(boundary_point.holds.map(is_exact).into(), DVec3::ZERO, free);
            points.set_vector(boundary_point.slot as usize, VELOCITY, grid.in_own(held));
        }
        self.now.snapshot = Snapshot::Host(Arc::new(points));
        self.now.totals = Totals::default();
        self.measure();
    }

    /// Sums the present state again. No step is taken, so the forces of holds are unknown until the next.
    fn measure(&mut self) {
        let now = &mut self.now;
        match self.backend.run(&now.snapshot, now.clock.boundary.clone(), 0, std::iter::empty()) {
            Ok((_, totals)) => {
                now.totals = Totals { collider_forces: std::mem::take(&mut now.totals.collider_forces), ..totals }
            }
            // The device is lost, which the next `advance` deals with.
            Err(_) => now.totals.groups = vec![Default::default(); now.clock.boundary.groups.len()],
        }
        now.measured_by = self.model.clone();
    }

    /// The state at the end of `substep`, or short of it if `observer` asks to stop. It fails only if a device does.
    fn step_from(&mut self, from: &State, substep: Substep, observer: &dyn Observer) -> Result<State, DeviceError> {
        let count = step_count(substep.until - from.clock.time, self.constants.dt) as usize;
        let mut clock = from.clock.clone();
        if !clock.boundary.has_points_of(&self.conditions) {
            clock.boundary = Arc::new(Boundary::new(&self.model.lattice, &self.conditions, clock.time));
        }
        let boundary = clock.boundary.clone();
        let drift = from.totals.moment / self.model.mass;
        let mut schedule = Schedule::new(&self.model, &self.constants, &self.conditions, clock, drift, substep, count);
        let mut begun = false;
        let batches = std::iter::from_fn(|| {
            let stop = std::mem::replace(&mut begun, true) && !schedule.is_finished() && observer.wants_stop();
            if stop { None } else { schedule.next() }
        });
        let (snapshot, totals) =
            self.backend.run(&from.snapshot, boundary, self.conditions.colliders.len(), batches)?;
        let mut backup = match (&snapshot, &from.backup) {
            (Snapshot::Host(_), _) => None,
            (_, Some(backup)) if backup.times.len() < BACKUP_FRAMES => Some(backup.clone()),
            _ => {
                let snapshot = Snapshot::Host(from.snapshot.on_host()?);
                Some(HostBackup {
                    state: Arc::new(State { snapshot, backup: None, ..from.clone() }),
                    times: Vec::new(),
                })
            }
        };
        if let Some(backup) = &mut backup {
            backup.times.push(schedule.clock.time);
        }
        Ok(State {
            snapshot,
            clock: schedule.clock,
            totals,
            lift: from.lift,
            external_force: DVec3::ZERO,
            measured_by: self.model.clone(),
            backup,
        })
    }

    /// Moves to the CPU, and repeats there the frames since the last state that the host has.
    fn recover(&mut self, cause: &DeviceError, time: f64) -> Result<State, DeviceError> {
        self.backend = Backend::new(self.model.clone(), None)?;
        let (mut state, times) = match (self.now.snapshot.on_host(), &self.now.backup) {
            (Err(_), Some(backup)) => (State::clone(&backup.state), backup.times.clone()),
            _ => (self.now.clone(), Vec::new()),
        };
        let since = state.clock.time;
        self.device_note = Some(format!("The lattice went on on the CPU from {since:.3} s, because {cause}."));
        for time in times.into_iter().chain([time]) {
            state = self.step_from(&state, Substep::whole(time), &())?;
        }
        Ok(state)
    }

    pub(super) fn advance_substep(&mut self, substep: Substep, observer: &dyn Observer) -> Result<(), SolveError> {
        let time = substep.until;
        let interval = time - self.now.clock.time;
        let dt = self.constants.dt;
        if self.conditions.colliders.len() > MAX_COLLIDERS {
            return Err(SolveError::Unheld(format!(
                "a lattice can meet at most {MAX_COLLIDERS} colliders; remove some"
            )));
        }
        if interval <= 0.0 {
            return Ok(());
        }
        if !(0.0..=MAX_STEPS).contains(&(interval / dt)) {
            return Err(SolveError::Diverged(format!(
                "{interval:.3e} s would take over {MAX_STEPS:e} steps of {dt:.3e} s; \
                 raise `dt` or `fps`, or make the lattice softer, heavier or less damped"
            )));
        }
        let stepped = self.step_from(&self.now.clone(), substep, observer);
        let next =
            stepped.or_else(|cause| self.recover(&cause, time)).map_err(|error| SolveError::Diverged(error.into()))?;
        if let Some(cause) = self.blow_up(&next) {
            return Err(SolveError::Diverged(cause));
        }
        self.now = next;
        if self.now.clock.time < time { Err(SolveError::Interrupted) } else { Ok(()) }
    }

    /// The cause and the cure, if a state has blown up.
    fn blow_up(&self, State { totals, clock, .. }: &State) -> Option<String> {
        let dt = clock.dt;
        let limit = self.constants.limit;
        let finite = (totals.kinetic + totals.elastic + totals.moment.element_sum()).is_finite();
        if dt > limit && !(finite && totals.relative_speed_squared.sqrt() * dt < BLOWN_UP) {
            return Some(format!(
                "the lattice blew up: its step of {dt:.3e} s is too long for these springs and masses. \
                 Set `dt` to {:.2e} or less, or leave it out",
                0.99 * limit
            ));
        }
        let cure = "the lattice's motion overflowed single precision; lower the loads, speeds or gravity, or `dt`";
        (!finite).then(|| cure.into())
    }
}

impl Body for SpringBody {
    fn set_conditions(&mut self, conditions: Arc<Conditions>) {
        self.constants = self.parameters.resolve(&self.model, &conditions);
        let has_new_colliders = conditions.colliders != self.conditions.colliders;
        self.conditions = conditions;
        self.refresh(has_new_colliders);
    }

    fn is_dynamic(&self) -> bool {
        true
    }

    fn advance(&mut self, time: f64, observer: &dyn Observer) -> Result<(), SolveError> {
        self.advance_substep(Substep::whole(time), observer)
    }

    fn kinetic_energy(&self) -> f64 {
        self.constants.point_mass * self.model.grid().unit.powi(2) * self.now.totals.kinetic / 2.0
    }

    fn rest_until(&mut self, time: f64) {
        self.now.clock.time = time;
    }

    fn surface(&self) -> Option<Surface> {
        self.surface_now()
    }

    fn frame(&self) -> BodyFrame {
        self.report()
    }

    fn checkpoint(&self) -> Checkpoint {
        Checkpoint { state: Arc::new(self.now.clone()), bytes: self.now.snapshot.bytes() }
    }

    fn restore(&mut self, checkpoint: &Checkpoint) {
        let is_mine = |state: &&State| Arc::ptr_eq(state.measured_by.lattice.mesh(), self.model.lattice.mesh());
        if let Some(state) = checkpoint.state.downcast_ref::<State>().filter(is_mine) {
            self.now = state.clone();
            self.refresh(true);
        }
    }
}
