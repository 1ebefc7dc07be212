//! The scheduler's end of a pane's worker: its queue, its thread pool, and a copy of its last results.

use super::observer::{SolveObserver, Update};
use super::pane_worker::PaneWorker;
use super::queue::{CommandQueue, Interrupts};
use super::report::{Activity, PaneStatus};
use crate::app::session::Revision;
use crate::render::Pane;
use crate::sync::lock;
use crate::world::Command;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Slow precomputation waits until the worker has been idle for this long.
const IDLE_DELAY: Duration = Duration::from_millis(600);

/// The mesh error waits for a pause of this length, so that it takes nothing from a drag.
const ESTIMATE_DELAY: Duration = Duration::from_millis(200);

/// What a worker's thread tells the scheduler.
pub enum Event {
    Update(Update),
    Finished(Box<PaneWorker>),
    Panicked,
}

pub struct WorkerHandle {
    /// `None` while it runs on the pool.
    worker: Option<Box<PaneWorker>>,
    /// On the global pool, a film or another long task could keep the worker waiting until it had finished.
    pool: Option<rayon::ThreadPool>,
    notify: Arc<dyn Fn(Event) + Send + Sync>,
    queue: CommandQueue,
    /// What the queue may interrupt. The running worker reads this.
    interrupts: Arc<Mutex<Interrupts>>,
    pub pane: Option<Arc<Pane>>,
    pub status: PaneStatus,
    pub activity: Option<Activity>,
    /// The revision that the pane shows.
    pub revision: Arc<Revision>,
    pub is_settled: bool,
    /// The simulated time that the pane will have when its queue is done.
    pub target_time: f64,
    /// How many of the window's calls have taken effect in this pane.
    pub calls_done: u64,
    /// What `calls_done` will be when the running batch has finished.
    calls_running: u64,
    /// When the running batch started. Precomputation is no batch.
    batch_start: Option<Instant>,
    /// When the last batch ended.
    batch_end: Instant,
    /// A running mean of the seconds that batches take.
    batch_seconds: f64,
}

impl WorkerHandle {
    /// `pane_count` workers share the cores.
    pub fn new(worker: PaneWorker, pane_count: usize, notify: impl Fn(Event) + Send + Sync + 'static) -> Self {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads().div_ceil(pane_count));
        let mut handle = Self {
            worker: None,
            pool: pool.build().ok(),
            notify: Arc::new(notify),
            queue: CommandQueue::default(),
            interrupts: Arc::default(),
            pane: None,
            status: PaneStatus::default(),
            activity: None,
            revision: worker.accepted.clone(),
            is_settled: false,
            target_time: 0.0,
            calls_done: 0,
            calls_running: 0,
            batch_start: None,
            batch_end: Instant::now(),
            batch_seconds: 0.0,
        };
        handle.finish(worker.into());
        handle
    }

    /// Adds to the queue, and lets the running worker know if it should stop for that.
    pub fn enqueue(&mut self, add: impl FnOnce(&mut CommandQueue)) {
        add(&mut self.queue);
        *lock(&self.interrupts) = self.queue.interrupts();
    }

    /// `period` is the time between frames.
    pub fn step(&mut self, period: f64) {
        self.target_time += period;
        self.enqueue(|queue| queue.advance(Command::Step));
    }

    /// Goes to the frame nearest this time, or as near as the world has been.
    pub fn rewind(&mut self, time: f64, fps: f64) {
        self.target_time = time.min(self.status.span[1]);
        self.enqueue(|queue| queue.advance(Command::Rewind((time * fps).round() as usize)));
    }

    pub fn reset(&mut self) {
        self.target_time = 0.0;
        self.enqueue(|queue| queue.advance(Command::Reset));
    }

    pub fn is_running(&self) -> bool {
        self.worker.is_none()
    }

    /// Whether going on in time would change nothing.
    pub fn is_at_rest(&self) -> bool {
        self.is_settled && !self.is_running() && self.queue.is_empty()
    }

    pub fn has_failed(&self) -> bool {
        self.status.failure.is_some()
    }

    /// Whether it has failed, and has nothing to do that could change that.
    pub fn has_stopped(&self) -> bool {
        self.has_failed() && !self.is_running() && self.queue.is_empty()
    }

    /// Whether it can be told to take a step now.
    pub fn is_ready(&self) -> bool {
        let is_free = self.worker.as_ref().is_some_and(|worker| !worker.was_interrupted);
        is_free && self.status.has_started && !self.has_failed() && !self.queue.has_advance()
    }

    /// The seconds that recent batches took, or that the running one has taken if that is more.
    pub fn cost(&self) -> f64 {
        self.batch_start.map_or(0.0, |start| start.elapsed().as_secs_f64()).max(self.batch_seconds)
    }

    /// How long it is until work that waits for a pause may go on, if there is any.
    pub fn until_idle_work(&self) -> Option<Duration> {
        self.until_precomputation().into_iter().chain(self.until_estimate()).min()
    }

    fn until_estimate(&self) -> Option<Duration> {
        let waits = self.worker.as_ref().is_some_and(|worker| worker.status.needs_estimate);
        waits.then(|| ESTIMATE_DELAY.saturating_sub(self.batch_end.elapsed()))
    }

    fn until_precomputation(&self) -> Option<Duration> {
        let waits = self.worker.as_ref().is_some_and(|worker| worker.may_precompute && worker.is_precomputing_slowly);
        waits.then(|| IDLE_DELAY.saturating_sub(self.batch_end.elapsed()))
    }

    /// Starts the worker, if it is idle and has anything to do. `calls` is how many the scheduler has had.
    pub fn dispatch(&mut self, calls: u64) {
        let Some(worker) = &self.worker else { return };
        let has_batch = !self.queue.is_empty() || (worker.needs_solve && worker.world().is_some());
        if !has_batch {
            self.calls_done = calls;
        }
        let precomputes = worker.may_precompute && self.until_precomputation().is_none_or(|left| left.is_zero());
        let estimates = self.until_estimate().is_some_and(|left| left.is_zero());
        let Some(mut worker) = self.worker.take_if(|_| has_batch || estimates || precomputes) else { return };
        let batch = has_batch.then(|| self.queue.pop().unwrap_or_default());
        self.calls_running = if self.queue.is_empty() { calls } else { self.calls_done };
        self.batch_start = has_batch.then(Instant::now);
        *lock(&self.interrupts) = self.queue.interrupts();
        let interrupts = self.interrupts.clone();
        let notify = self.notify.clone();
        let work = move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| match batch {
                Some(batch) => worker.run(batch, SolveObserver::new(&interrupts, &|news| notify(Event::Update(news)))),
                None if estimates => worker.estimate_mesh_error(),
                None => worker.precompute(),
            }));
            notify(if outcome.is_ok() { Event::Finished(worker) } else { Event::Panicked });
        };
        match &self.pool {
            Some(pool) => pool.spawn(work),
            None => rayon::spawn(work),
        }
    }

    /// Takes the worker back from the pool. Returns whether its picture or its status may have changed.
    pub fn finish(&mut self, worker: Box<PaneWorker>) -> bool {
        let batch_start = self.batch_start.take();
        if let Some(start) = batch_start {
            self.batch_seconds = self.batch_seconds.midpoint(start.elapsed().as_secs_f64());
            self.batch_end = Instant::now();
        }
        let has_estimated = self.status.needs_estimate && !worker.status.needs_estimate;
        self.pane = worker.pane.clone();
        self.status = worker.status.clone();
        self.revision = worker.accepted.clone();
        self.activity = None;
        self.calls_done = self.calls_running;
        if let Some(world) = worker.world() {
            self.is_settled = world.is_settled();
            if !self.queue.has_advance() {
                self.target_time = world.time();
            }
        }
        self.worker = Some(worker);
        batch_start.is_some() || has_estimated
    }
}

impl Drop for WorkerHandle {
    fn drop(&mut self) {
        *lock(&self.interrupts) = Interrupts::Anything;
    }
}
