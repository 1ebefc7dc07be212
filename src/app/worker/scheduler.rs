//! The thread that queues the window's input for each pane, keeps the panes in time, and publishes their frames.

use super::handle::{Event, WorkerHandle};
use super::observer::Update;
use super::pacing::{self, FrameClock, PanePace};
use super::pane_worker::PaneWorker;
use super::panes::collect_panes;
use super::queue::{Edit, Interrupts};
use super::report::{Rejection, Report};
use crate::app::session::Revision;
use crate::scene::{BodySpec, Scene};
use crate::study::{self, Comparison};
use crate::sync::lock;
use crate::world::{Backend, Command, ModelCache, Pointer, World};
use eframe::egui;
use std::sync::mpsc::{Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const CRASHED: &str = "The simulation has stopped after an internal error. Save the scene and open it again.";

pub enum Message {
    /// From the window.
    Call(Box<dyn FnOnce(&mut Scheduler) + Send>),
    /// From a pane's worker.
    Event {
        generation: u64,
        pane: usize,
        event: Event,
    },
    Quit,
}

/// What the scheduler writes and the window reads.
pub struct Published {
    pub report: Mutex<Report>,
    pub rejection: Mutex<Option<Rejection>>,
    context: egui::Context,
}

impl Published {
    pub fn new(context: egui::Context) -> Self {
        Self { report: Mutex::default(), rejection: Mutex::default(), context }
    }

    pub fn report_crash(&self) {
        lock(&self.report).failure = Some(CRASHED.into());
        self.context.request_repaint();
    }
}

pub struct Scheduler {
    /// One for each pane.
    workers: Vec<WorkerHandle>,
    /// Counts how often the workers have been replaced, so that events from earlier ones can be ignored.
    generation: u64,
    model_cache: Arc<ModelCache>,
    /// The latest revision. A worker may yet reject it.
    revision: Arc<Revision>,
    published: Arc<Published>,
    sender: Sender<Message>,
    comparison: Comparison,
    is_playing: bool,
    /// Whether a failure ended the playing. It then goes on at the next edit or reset.
    is_stopped_by_failure: bool,
    /// While paused, panes that are behind this time go on to it.
    pause_time: f64,
    clock: FrameClock,
    has_unpublished_panes: bool,
    calls_received: u64,
}

/// What the window calls.
impl Scheduler {
    pub fn edit(&mut self, revision: Revision) {
        self.is_playing |= std::mem::take(&mut self.is_stopped_by_failure);
        self.send_revision(Arc::new(revision), false);
    }

    pub fn grab(&mut self, body: String, pointer: Option<Pointer>) {
        for worker in &mut self.workers {
            worker.enqueue(|queue| queue.grab(body.clone(), pointer.clone()));
        }
    }

    pub fn set_backend(&mut self, backend: Backend) {
        self.model_cache.set_backend(backend);
        self.refresh();
    }

    /// Gives the worlds their scenes again, so that they take what has changed in the model cache.
    pub fn refresh(&mut self) {
        self.send_revision(self.revision.clone(), true);
    }

    /// Plays a scene with plots again, so that they have no points from an earlier mesh. One that the user has paused stays.
    pub fn replay_plots(&mut self) {
        let has_played = self.lead_time() > 0.0 && (self.is_playing || self.lead_time() >= self.last_key_time());
        if has_played && !self.first_scene().plots.is_empty() {
            self.restart();
            self.is_playing = true;
        }
    }

    /// A static scene that has reached its last key plays again from the start.
    pub fn play(&mut self, is_playing: bool) {
        let is_over = !self.is_dynamic() && self.lead_time() >= self.last_key_time() && self.lead_time() > 0.0;
        if is_playing && is_over && self.can_play() && !self.first_scene().world.loops {
            self.restart();
        }
        self.is_playing = is_playing;
        self.pause_time = self.lead_time();
        if is_playing {
            for worker in &mut self.workers {
                worker.status.failure = None;
            }
        }
    }

    /// Nudges the leading panes. Any others go on to the frame after the lead.
    pub fn nudge(&mut self) {
        let lead_time = self.lead_time();
        let fps = self.first_scene().world.fps;
        self.pause_at(0.0);
        for worker in &mut self.workers {
            if (lead_time - worker.target_time) * fps < 0.5 {
                worker.enqueue(|queue| queue.advance(Command::Nudge));
            } else if !worker.has_failed() {
                self.pause_time = lead_time + fps.recip();
            }
        }
    }

    pub fn step_back(&mut self) {
        let fps = self.first_scene().world.fps;
        self.seek(((self.lead_time() * fps - 1e-6).ceil() - 1.0) / fps);
    }

    /// Pauses at the frame nearest this time, or at the first that every timeline still holds.
    pub fn seek(&mut self, time: f64) {
        let first = self.workers.iter().map(|worker| worker.status.span[0]).fold(0.0, f64::max);
        self.pause_at(time.max(first));
        for (worker, setup) in self.workers.iter_mut().zip(&self.revision.setups) {
            worker.rewind(self.pause_time, setup.scene.world.fps);
        }
    }

    pub fn reset(&mut self) {
        self.is_playing |= std::mem::take(&mut self.is_stopped_by_failure);
        self.restart();
    }

    pub fn clear_records(&mut self) {
        for worker in &mut self.workers {
            worker.enqueue(|queue| queue.clear_record());
        }
    }

    /// Stops a long computation, and does not take it up again until something changes.
    pub fn cancel(&mut self) {
        self.pause_at(0.0);
        for worker in &mut self.workers {
            worker.enqueue(|queue| queue.cancel_solve());
        }
    }
}

impl Scheduler {
    pub(super) fn new(
        model_cache: Arc<ModelCache>,
        revision: Revision,
        published: Arc<Published>,
        sender: Sender<Message>,
    ) -> Self {
        Self {
            workers: Vec::new(),
            generation: 0,
            model_cache,
            revision: Arc::new(revision),
            published,
            sender,
            comparison: Comparison::default(),
            is_playing: false,
            is_stopped_by_failure: false,
            pause_time: 0.0,
            clock: FrameClock::new(),
            has_unpublished_panes: true,
            calls_received: 0,
        }
    }

    pub(super) fn run(mut self, worlds: Vec<World>, inbox: &Receiver<Message>) {
        self.replace_workers(worlds.len(), worlds);
        self.publish(true);
        let mut timeout = None;
        loop {
            let first = timeout.map_or_else(|| inbox.recv().ok(), |timeout| inbox.recv_timeout(timeout).ok());
            for message in first.into_iter().chain(inbox.try_iter()) {
                match message {
                    Message::Call(call) => {
                        self.calls_received += 1;
                        call(&mut self);
                    }
                    Message::Event { event: Event::Panicked, .. } => return self.published.report_crash(),
                    Message::Event { generation, .. } if generation != self.generation => {}
                    Message::Event { pane, event: Event::Update(update), .. } => self.take_update(pane, update),
                    Message::Event { pane, event: Event::Finished(worker), .. } => self.take_back(pane, worker),
                    Message::Quit => return,
                }
            }
            timeout = self.dispatch();
        }
    }

    /// Workers that get no world build theirs at their first edit.
    fn replace_workers(&mut self, count: usize, worlds: Vec<World>) {
        self.generation += 1;
        let generation = self.generation;
        let mut worlds = worlds.into_iter();
        let handle = |pane| {
            let worker = PaneWorker::new(pane, self.model_cache.clone(), self.revision.clone(), worlds.next());
            let sender = self.sender.clone();
            WorkerHandle::new(worker, count, move |event| drop(sender.send(Message::Event { generation, pane, event })))
        };
        self.workers = (0..count).map(handle).collect();
    }

    fn scenes(&self) -> impl Iterator<Item = &Scene> {
        self.revision.setups.iter().map(|setup| &*setup.scene)
    }

    fn first_scene(&self) -> &Scene {
        &self.revision.setups[0].scene
    }

    fn is_dynamic(&self) -> bool {
        self.scenes().flat_map(|scene| &scene.bodies).any(BodySpec::is_dynamic)
    }

    fn last_key_time(&self) -> f64 {
        self.scenes().map(Scene::last_key_time).fold(0.0, f64::max)
    }

    fn can_play(&self) -> bool {
        self.is_dynamic() || self.last_key_time() > 0.0
    }

    /// The time of the pane that is furthest on.
    fn lead_time(&self) -> f64 {
        self.workers.iter().map(|worker| worker.target_time).fold(0.0, f64::max)
    }

    fn pause_at(&mut self, time: f64) {
        self.is_playing = false;
        self.pause_time = time;
    }

    fn restart(&mut self) {
        self.pause_time = 0.0;
        self.workers.iter_mut().for_each(WorkerHandle::reset);
    }

    fn send_revision(&mut self, revision: Arc<Revision>, is_forced: bool) {
        let could_play = self.can_play();
        let count = revision.setups.len();
        if count != self.workers.len() {
            // A static scene's pose follows from its keys alone, so the new panes can go on to the time that was shown.
            self.pause_time = if self.is_dynamic() { 0.0 } else { self.lead_time().min(self.last_key_time()) };
            self.replace_workers(count, Vec::new());
        }
        let old = std::mem::replace(&mut self.revision, revision);
        self.is_playing |= !could_play && self.is_dynamic();
        let shapes_of = |scene: &Scene| scene.bodies.iter().map(|body| body.placement(&scene.folder)).collect();
        let shapes: Vec<Vec<_>> = self.scenes().filter(|_| count > 1).map(shapes_of).collect();
        let shape_locks: Vec<Arc<Mutex<()>>> = (0..count).map(|_| Arc::default()).collect();
        for (pane, worker) in self.workers.iter_mut().enumerate() {
            let first_alike = shapes.iter().position(|other| *other == shapes[pane]).unwrap_or(0);
            let interrupts = match old.setups.get(pane) {
                Some(old) if !is_forced => Interrupts::of_edit(&old.scene, &self.revision.setups[pane].scene),
                _ => Interrupts::Anything,
            };
            let edit =
                Edit { revision: self.revision.clone(), shape_lock: shape_locks[first_alike].clone(), is_forced };
            worker.enqueue(|queue| queue.edit(edit, interrupts));
        }
    }

    fn take_update(&mut self, pane: usize, update: Update) {
        match update {
            Update::Activity(activity) => {
                // Among several panes, each shows its own progress in its label.
                let has_share = activity.as_ref().is_some_and(|activity| activity.share.is_some());
                self.has_unpublished_panes |= has_share && self.workers.len() > 1;
                self.workers[pane].activity = activity;
            }
            Update::Iterate(iterate) => {
                self.workers[pane].pane = Some(iterate);
                self.workers[pane].activity = None;
                self.has_unpublished_panes = true;
                self.publish(true);
            }
        }
    }

    fn take_back(&mut self, pane: usize, mut worker: Box<PaneWorker>) {
        // The rejection of an outdated revision is dropped: the latest is rejected too, if it has the same error.
        if let Some((_, message)) = worker.rejected.take().filter(|(revision, _)| Arc::ptr_eq(revision, &self.revision))
        {
            // A revision that was accepted before can only have failed on the back end.
            if Arc::ptr_eq(&worker.accepted, &self.revision) && self.model_cache.backend() != Backend::Auto {
                self.set_backend(Backend::Auto);
            }
            let accepted = Revision::clone(&worker.accepted);
            lock(&self.published.rejection).get_or_insert(Rejection { message, accepted });
        }
        let has_restarted = std::mem::take(&mut worker.has_restarted);
        self.has_unpublished_panes |= self.workers[pane].finish(worker);
        if has_restarted {
            self.pause_time = 0.0;
            self.workers.iter_mut().filter(|worker| worker.target_time > 0.0).for_each(WorkerHandle::reset);
        }
    }

    /// Gives idle workers their next batch. Returns how long to wait for a message before doing so again.
    fn dispatch(&mut self) -> Option<Duration> {
        let costs = self.workers.iter().filter(|worker| !worker.has_stopped()).map(WorkerHandle::cost);
        let least_cost = costs.fold(f64::INFINITY, f64::min);
        let is_slow: Vec<bool> = self.workers.iter().map(|worker| pacing::is_slow(worker.cost(), least_cost)).collect();
        let is_lockstep_running = self.workers.iter().zip(&is_slow).any(|(worker, slow)| !slow && worker.is_running());
        if self.is_playing && self.workers.iter().all(WorkerHandle::has_stopped) {
            self.is_playing = false;
            self.is_stopped_by_failure = true;
        }
        self.is_playing &= self.can_play();
        let until_next_frame = self.queue_steps(&is_slow, is_lockstep_running);
        for (worker, &is_slow) in self.workers.iter_mut().zip(&is_slow) {
            if is_slow || !is_lockstep_running {
                worker.dispatch(self.calls_received);
            }
        }
        self.publish(!is_lockstep_running);
        // A pane may prove slow while the others wait for it, and no message would say so.
        if is_lockstep_running && !self.workers.iter().all(WorkerHandle::is_running) {
            return Some(Duration::from_secs_f64(pacing::SLOW_SECONDS / 4.0));
        }
        self.workers.iter().filter_map(WorkerHandle::until_idle_work).chain(until_next_frame).min()
    }

    /// Returns the time until the next frame is due, if that is all that it waits for.
    fn queue_steps(&mut self, is_slow: &[bool], is_lockstep_running: bool) -> Option<Duration> {
        let lead_time = self.lead_time();
        let periods: Vec<f64> = self.scenes().map(|scene| scene.world.fps.recip()).collect();
        let goal = if self.is_playing { lead_time } else { self.pause_time };
        let paces = self.workers.iter().enumerate().filter(|(_, worker)| !worker.has_failed());
        let paces = paces.map(|(index, worker)| PanePace {
            index,
            frames_behind: ((goal - worker.target_time) / periods[index]).round(),
            cost: worker.cost(),
            is_slow: is_slow[index],
            is_ready: worker.is_ready(),
        });
        let mut plan = pacing::plan_steps(paces, is_lockstep_running);
        for &pane in &plan.catching_up {
            self.workers[pane].step(periods[pane]);
        }

        let scene = self.first_scene();
        let is_end_of_loop = scene.world.loops && lead_time * scene.world.fps + 0.5 >= scene.last_frame() as f64;
        let is_at_rest = !scene.world.loops && plan.leading.iter().all(|&pane| self.workers[pane].is_at_rest());
        if !self.is_playing || is_at_rest {
            // A dynamic scene plays on at rest, ready to be disturbed. A static one has ended.
            if self.is_playing && !self.is_dynamic() && !plan.leading.is_empty() {
                self.pause_at(lead_time);
            }
            self.clock.last_frame = None;
            return None;
        }
        let now = Instant::now();
        if plan.waits || now < self.clock.next_due {
            return (!plan.waits).then(|| self.clock.next_due - now);
        }
        plan.leading.retain(|&pane| self.workers[pane].is_ready());
        let seconds = plan.leading.iter().map(|&pane| periods[pane]).reduce(f64::max)?.min(60.0);
        if is_end_of_loop {
            self.restart();
        } else {
            for &pane in &plan.leading {
                self.workers[pane].step(periods[pane]);
            }
        }
        self.clock.tick(now, seconds);
        None
    }

    /// Updates the report. Its panes change only `with_panes`, so that those in lockstep show the same time.
    fn publish(&mut self, with_panes: bool) {
        let workers = &self.workers;
        let wants_panes = self.has_unpublished_panes && with_panes;
        let panes = wants_panes.then(|| collect_panes(workers, &self.revision.setups, &mut self.comparison)).flatten();
        let overlay = panes.as_ref().and_then(|panes| study::overlay(panes, &self.first_scene().view));
        let mut report = lock(&self.published.report);
        let before = report.fingerprint();
        if let Some(panes) = panes {
            self.has_unpublished_panes = false;
            report.panes = Arc::new(panes);
            report.shown = overlay.map_or(report.panes.clone(), |pane| Arc::new(vec![pane]));
            report.statuses = Arc::new(workers.iter().map(|worker| worker.status.clone()).collect());
            report.has_started = workers.iter().all(|worker| worker.status.has_started);
            report.failure = workers.iter().find_map(|worker| worker.status.failure.clone());
            self.published.context.request_repaint();
        }
        if !self.has_unpublished_panes {
            report.calls_done = workers.iter().map(|worker| worker.calls_done).min().unwrap_or(0);
        }
        report.is_playing = self.is_playing;
        report.can_play = self.can_play();
        report.backend = self.model_cache.backend();
        report.is_at_rest =
            self.is_playing && self.clock.last_frame.is_none() && workers.iter().all(|worker| worker.is_settled);
        // The window announces precomputation only if every pane is waiting for some.
        report.activity =
            workers[0].activity.clone().filter(|_| workers.iter().all(|worker| worker.activity.is_some()));
        report.precomputed = workers.iter().find_map(|worker| worker.status.precomputed);
        report.share_of_real_time = self.clock.share_of_real_time;
        if report.fingerprint() != before {
            self.published.context.request_repaint();
        }
    }
}
