//! One pane's world: applies batches of commands to it, and keeps its picture and its measurements.

use super::observer::SolveObserver;
use super::queue::{Batch, Edit, has_same_physics};
use super::recording::DragRecording;
use super::report::PaneStatus;
use crate::app::session::Revision;
use crate::frame::BodyFrame;
use crate::render::Pane;
use crate::study;
use crate::sync::lock;
use crate::world::{self, Command, ModelCache, Pointer, TIMELINE_BUDGET, World};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A piece of precomputation that takes longer than this would be felt as lag.
const NOTICEABLE_DELAY: Duration = Duration::from_millis(45);

/// While time runs, mesh errors take at most this share of it.
const ESTIMATING_SHARE: f64 = 0.03;

/// The weight of the newest step in the smoothed computing time.
const STEP_TIME_WEIGHT: f64 = 0.15;

pub struct PaneWorker {
    index: usize,
    /// Without one from the start, it is built at the first edit.
    world: Option<World>,
    model_cache: Arc<ModelCache>,
    /// The last revision that the world could take.
    pub accepted: Arc<Revision>,
    /// The latest picture.
    pub pane: Option<Arc<Pane>>,
    pub status: PaneStatus,
    /// Whether the present frame has yet to be solved for the present scene and pointer.
    pub needs_solve: bool,
    pub was_interrupted: bool,
    /// Whether the world may have precomputation left for idle time.
    pub may_precompute: bool,
    /// Whether the last piece of that took more than [`NOTICEABLE_DELAY`].
    pub is_precomputing_slowly: bool,
    /// The revision that the world could not take in the last batch, and why. The scheduler takes it.
    pub rejected: Option<(Arc<Revision>, String)>,
    /// Whether the edit of the last batch started time again. The scheduler clears it.
    pub has_restarted: bool,
    /// When the mesh error may next be estimated between steps.
    next_estimate: Instant,
    /// The drag that is under way.
    drag: Option<DragRecording>,
}

impl PaneWorker {
    pub fn new(index: usize, model_cache: Arc<ModelCache>, accepted: Arc<Revision>, world: Option<World>) -> Self {
        let mut worker = Self {
            index,
            world: None,
            model_cache,
            accepted,
            pane: None,
            status: PaneStatus::default(),
            needs_solve: true,
            was_interrupted: false,
            may_precompute: false,
            is_precomputing_slowly: false,
            rejected: None,
            has_restarted: false,
            next_estimate: Instant::now(),
            drag: None,
        };
        if let Some(world) = world {
            worker.set_world(world);
        }
        worker
    }

    /// The world must be of the accepted revision.
    fn set_world(&mut self, world: World) {
        self.status.constants = Arc::new(world.constants());
        self.world = Some(world.with_timeline_of(TIMELINE_BUDGET / self.accepted.setups.len()));
        self.update_pane();
    }

    pub fn world(&self) -> Option<&World> {
        self.world.as_ref()
    }

    /// Applies the batch, and solves what it leaves unsolved.
    pub fn run(&mut self, batch: Batch, mut observer: SolveObserver) {
        self.may_precompute = true;
        let needs_picture = batch.edit.is_some() || batch.clears_record;
        if let Some(edit) = batch.edit {
            observer.report_activity("Preparing the mesh", None);
            self.edit(edit, &observer);
        }
        for (body, pointer) in batch.grabs {
            self.grab(body, pointer);
        }
        if batch.clears_record {
            self.status.record = Default::default();
        }
        if batch.cancels_solve {
            self.needs_solve = false;
            self.was_interrupted = false;
        }
        let is_step = matches!(batch.advance, Some(Command::Step));
        if let Some(command) = batch.advance.or(self.needs_solve.then_some(Command::Settle)) {
            observer.end_activity();
            observer.pane = self.pane.clone();
            self.solve(command, &observer);
        } else if needs_picture {
            self.update_pane();
        }
        // A world that plays is never idle, so its precomputation goes on between steps.
        if is_step && !self.is_precomputing_slowly {
            self.precompute();
        }
        if is_step && self.status.needs_estimate && Instant::now() >= self.next_estimate {
            self.estimate_mesh_error();
        }
    }

    pub fn estimate_mesh_error(&mut self) {
        let start = Instant::now();
        let bodies = self.pane.iter().flat_map(|pane| &pane.frame.bodies);
        self.status.mesh_error = bodies.filter_map(BodyFrame::mesh_error).reduce(f64::max);
        self.status.needs_estimate = false;
        self.next_estimate = start + start.elapsed().div_f64(ESTIMATING_SHARE);
    }

    /// Does one piece of the world's precomputation for idle time.
    pub fn precompute(&mut self) {
        let start = Instant::now();
        self.status.precomputed = self.world.as_mut().and_then(World::work_ahead);
        self.is_precomputing_slowly = start.elapsed() > NOTICEABLE_DELAY;
        self.may_precompute = self.status.precomputed.is_some();
    }

    fn edit(&mut self, Edit { revision, shape_lock, is_forced }: Edit, observer: &SolveObserver) {
        let setup = &revision.setups[self.index];
        let old = self.world.as_ref().map(|_| self.accepted.setups[self.index].scene.clone());
        if !is_forced && old.as_ref().is_some_and(|old| has_same_physics(old, &setup.scene)) {
            self.accepted = revision;
            return;
        }
        let _guard = lock(&shape_lock);
        let _meshes = match self.model_cache.mesh_ahead(&setup.scene, observer) {
            Ok(meshes) => meshes,
            Err(error) => {
                let message = match error {
                    world::Error::Interrupted => "Meshing was cancelled, and the change taken back.".into(),
                    _ => study::Error::explain(error, setup).to_string(),
                };
                self.rejected = Some((revision, message));
                return;
            }
        };
        let (Some(world), Some(old)) = (&mut self.world, old) else {
            match World::unrefined(setup.scene.clone(), self.model_cache.clone()) {
                Ok(world) => {
                    self.accepted = revision;
                    self.set_world(world);
                }
                Err(error) => {
                    self.rejected = Some((revision.clone(), study::Error::explain(error.into(), setup).to_string()))
                }
            }
            return;
        };
        let frame_before = world.index();
        match world.apply(Command::Edit(setup.scene.clone()), &()) {
            Ok(()) => self.accepted = revision,
            Err(error) => {
                let error = world.apply(Command::Edit(old), &()).err().unwrap_or(error);
                self.rejected = Some((revision.clone(), study::Error::explain(error, setup).to_string()));
            }
        }
        self.has_restarted = frame_before > 0 && world.time() == 0.0;
        self.status.constants = Arc::new(world.constants());
        self.needs_solve = true;
    }

    fn grab(&mut self, body: String, pointer: Option<Pointer>) {
        let Some(world) = &mut self.world else { return };
        let now = world.time();
        let scene = world.scene();
        let is_dynamic = scene.source_of(&body).is_some_and(|index| scene.bodies[index].is_dynamic());
        let pointer = match pointer {
            Some(pointer) if is_dynamic => {
                self.drag.take_if(|drag| drag.body != body || drag.span[0] > now);
                let drag = self.drag.get_or_insert_with(|| DragRecording::start(&body, &pointer, now));
                Some(drag.follow(&pointer, now, (world.index() + 1) as f64 / scene.world.fps))
            }
            Some(pointer) => Some(pointer),
            None => {
                self.status.last_drag = self.drag.take().and_then(|drag| drag.end(now)).map(Arc::new);
                None
            }
        };
        // The error is dropped, since a variant of another shape may have nothing there to hold.
        drop(world.apply(Command::Grab(body, pointer), &()));
        self.needs_solve = true;
    }

    fn solve(&mut self, command: Command, observer: &SolveObserver) {
        let Some(world) = &mut self.world else { return };
        let start = Instant::now();
        let is_replay = matches!(command, Command::Rewind(frame) if frame >= world.span()[0]);
        let outcome = world.apply(command.clone(), observer);
        let seconds = start.elapsed().as_secs_f64();
        self.was_interrupted = outcome == Err(world::Error::Interrupted);
        self.needs_solve = self.was_interrupted;
        self.status.failure = outcome.err().and_then(|error| self.describe(error));
        if !is_replay && !self.was_interrupted {
            let weight = if matches!(command, Command::Step) { STEP_TIME_WEIGHT } else { 1.0 };
            self.status.seconds += weight * (seconds - self.status.seconds);
        }
        if matches!(command, Command::Reset) || self.has_restarted {
            self.status.record = Default::default();
        }
        self.status.has_started = true;
        self.update_pane();
        let is_new_result = self.status.failure.is_none() && !self.was_interrupted && !is_replay;
        if let Some(pane) = self.pane.as_ref().filter(|_| is_new_result) {
            let plots = &self.accepted.setups[self.index].scene.plots;
            let estimates = plots.iter().any(|plot| plot.needs_mesh_error());
            self.status.record.add(&pane.frame, estimates, |body| plots.iter().any(|plot| plot.measures(body)));
        }
    }

    /// The message for the user. An interruption has none.
    fn describe(&self, error: world::Error) -> Option<String> {
        let setup = &self.accepted.setups[self.index];
        let variant = setup.name.as_ref().map(|name| format!("In variant `{name}`, ")).unwrap_or_default();
        match error {
            world::Error::Input(error) => {
                Some(format!("{variant}{}: {}.", setup.document.spell(&error.at), error.message))
            }
            world::Error::Failed(cause) => Some(format!("{variant}{cause}.")),
            world::Error::Interrupted => None,
        }
    }

    fn update_pane(&mut self) {
        let Some(world) = &self.world else { return };
        let [first, last] = world.span().map(|index| index as f64 / world.scene().world.fps);
        self.status.span = [if world.is_dynamic() { first } else { 0.0 }, last.max(world.time())];
        (self.status.mesh_levels, self.status.awaits_refinement) = (world.mesh_levels(), world.awaits_refinement());
        match study::pane(world, &self.accepted.setups[self.index]) {
            Ok(pane) => {
                let bodies = pane.frame.bodies.iter().filter(|_| self.accepted.setups.len() > 1);
                self.status.volume_changes = bodies.map(|body| study::volume_change(&*body.state)).collect();
                self.status.needs_estimate = pane.frame.bodies.iter().any(BodyFrame::has_mesh_error);
                self.status.mesh_error = self.status.mesh_error.filter(|_| self.status.needs_estimate);
                self.pane = Some(pane.into());
            }
            Err(cause) => self.status.failure = Some(cause.into()),
        }
    }
}
