//! The window's end of the thread that owns the worlds, so that it never waits for a solver.

mod engine;

use super::session::{Opened, Revision, Session};
use crate::frame::{Measurements, Record};
use crate::gpu::Gpu;
use crate::render::Pane;
use crate::sync::lock;
use crate::world::{Backend, Pointer};
use eframe::egui;
use engine::Engine;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// A solve that takes longer than this shows its iterates, and gives way to newer input.
pub const PATIENCE: Duration = Duration::from_millis(120);

pub enum Job {
    Edit(Box<Revision>),
    Grab(String, Option<Pointer>),
    ComputeOn(Backend),
    Play(bool),
    Step,
    Back,
    Reset,
    /// Stops a long computation, and does not take it up again until something changes.
    Cancel,
}

/// All that the window knows of the simulation.
#[derive(Clone, Default)]
pub struct Report {
    pub panes: Arc<Vec<Pane>>,
    /// For each pane, what has been measured so far.
    pub records: Arc<Vec<Record>>,
    /// For each pane and body, its constants as the solver has them.
    pub constants: Arc<Vec<Vec<Measurements>>>,
    pub jobs_done: u64,
    pub is_playing: bool,
    /// Whether it is playing, and waits for something to disturb the bodies.
    pub is_at_rest: bool,
    /// Whether time changes anything.
    pub can_play: bool,
    /// Whether any frame has been solved yet.
    pub has_started: bool,
    pub activity: Option<Activity>,
    /// Why the simulation stopped.
    pub failure: Option<String>,
    /// Computing time for a frame, smoothed.
    pub seconds_per_frame: f64,
    /// Simulated time over the time that passes, while playing.
    pub share_of_real_time: f64,
    pub backend: Backend,
    /// The share that is done of work that goes on while nothing else does.
    pub worked_ahead: Option<f64>,
}

/// Precomputation that is under way.
#[derive(Clone)]
pub struct Activity {
    pub task: String,
    /// How much is done. Work that cannot tell cannot be stopped either.
    pub share: Option<f64>,
    pub since: Instant,
}

struct Shared {
    report: Mutex<Report>,
    rejection: Mutex<Option<(String, Revision)>>,
    jobs_sent: AtomicU64,
    context: egui::Context,
}

impl Shared {
    fn publish(&self, change: impl FnOnce(&mut Report)) {
        change(&mut lock(&self.report));
        self.context.request_repaint();
    }
}

/// The window's end of the thread, which stops when this is dropped.
pub struct Worker {
    jobs: Sender<Job>,
    shared: Arc<Shared>,
}

impl Worker {
    /// Takes the worlds of a scene, and gives back its session.
    pub fn start(
        opened: Opened,
        gpu: &Gpu,
        backend: Backend,
        context: egui::Context,
    ) -> Result<(Session, Self), String> {
        let Opened { session, worlds, workshop } = opened;
        workshop.share(gpu.clone());
        let shared = Arc::new(Shared {
            report: Mutex::default(),
            rejection: Mutex::default(),
            jobs_sent: AtomicU64::new(0),
            context,
        });
        let engine = Engine::new(worlds, workshop, session.revision().clone(), shared.clone());
        let (jobs, inbox) = channel();
        std::thread::Builder::new()
            .name("worker".into())
            .spawn(move || engine.run(&inbox))
            .map_err(|cause| cause.to_string())?;
        let worker = Self { jobs, shared };
        worker.send(Job::ComputeOn(backend));
        worker.send(Job::Play(true));
        Ok((session, worker))
    }

    pub fn send(&self, job: Job) {
        self.shared.jobs_sent.fetch_add(1, Relaxed);
        if self.jobs.send(job).is_err() {
            let message = "The simulation has stopped after an internal error. Save the scene and open it again.";
            self.shared.publish(|report| report.failure = Some(message.into()));
        }
    }

    pub fn edit(&self, session: &Session) {
        self.send(Job::Edit(session.revision().clone().into()));
    }

    pub fn jobs_sent(&self) -> u64 {
        self.shared.jobs_sent.load(Relaxed)
    }

    pub fn report(&self) -> Report {
        lock(&self.shared.report).clone()
    }

    /// Why an edit could not be taken, and the revision that the worlds still have.
    pub fn rejection(&self) -> Option<(String, Revision)> {
        lock(&self.shared.rejection).take()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // A long solve takes this for newer input, and stops.
        self.shared.jobs_sent.fetch_add(1, Relaxed);
    }
}
