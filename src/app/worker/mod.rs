//! The window's end of the threads that own the worlds, so that it never waits for a solver.

mod engine;
mod lane;
mod onlooker;
mod order;
mod pictures;
mod slot;
mod take;

pub use take::Take;

use super::session::{Opened, Revision, Session};
use crate::frame::{Measurements, Record};
use crate::gpu::Gpu;
use crate::render::Pane;
use crate::sync::lock;
use crate::world::{Backend, Pointer, Workshop};
use eframe::egui;
use engine::Engine;
use std::cell::Cell;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// A solve that takes longer than this shows its iterates, and gives way to newer input.
pub const PATIENCE: Duration = Duration::from_millis(120);

const BROKEN: &str = "The simulation has stopped after an internal error. Save the scene and open it again.";

pub enum Job {
    Edit(Box<Revision>),
    Grab(String, Option<Pointer>),
    ComputeOn(Backend),
    Play(bool),
    Step,
    Back,
    /// Goes to the frame nearest this time, and pauses.
    Seek(f64),
    Reset,
    ClearRecords,
    /// Stops a long computation, and does not take it up again until something changes.
    Cancel,
}

/// What the engine hears. A lane is known by its generation and number.
enum Message {
    Job(Job),
    Done(Box<lane::Lane>),
    Busy((u64, usize), Option<Activity>),
    Iterate((u64, usize), Arc<Pane>),
    Quit,
}

/// All that the window knows of the simulation.
#[derive(Clone, Default)]
pub struct Report {
    /// One for each variant.
    pub panes: Arc<Vec<Pane>>,
    /// What the view draws: the same, or all of them in one.
    pub shown: Arc<Vec<Pane>>,
    /// For each pane.
    pub progress: Arc<Vec<Progress>>,
    pub jobs_done: u64,
    pub is_playing: bool,
    /// Whether it is playing, and waits for something to disturb the bodies.
    pub is_at_rest: bool,
    /// Whether time changes anything.
    pub can_play: bool,
    /// Whether every pane has had its first solve.
    pub has_started: bool,
    pub activity: Option<Activity>,
    /// Why the simulation stopped.
    pub failure: Option<String>,
    /// Simulated time over the time that passes, while playing.
    pub share_of_real_time: f64,
    pub backend: Backend,
    /// The share that is done of work that goes on while nothing else does.
    pub worked_ahead: Option<f64>,
}

impl Report {
    /// All that the window shows of it besides the panes, to tell whether that has changed.
    fn outline(&self) -> impl PartialEq + use<> {
        let flags = [self.is_playing, self.is_at_rest, self.can_play];
        (self.jobs_done, flags, self.activity.as_ref().map(|activity| activity.share), self.backend, self.worked_ahead)
    }
}

/// How one pane is doing.
#[derive(Clone, Default)]
pub struct Progress {
    /// What has been measured so far.
    pub record: Record,
    /// For each body, its constants as the solver has them.
    pub constants: Arc<Vec<Measurements>>,
    /// For each deformable body, as a share of its volume at rest. A lone pane has none.
    pub volume_changes: Vec<Option<f64>>,
    /// The first and last time that the timeline holds.
    pub span: [f64; 2],
    /// Computing time for a frame, smoothed while playing.
    pub seconds: f64,
    /// The last drag of a body with inertia.
    pub take: Option<Arc<Take>>,
    pub failure: Option<String>,
    has_started: bool,
    worked_ahead: Option<f64>,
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
    context: egui::Context,
}

impl Shared {
    fn publish(&self, change: impl FnOnce(&mut Report)) {
        change(&mut lock(&self.report));
        self.context.request_repaint();
    }
}

/// The window's end of the engine's thread, which stops when this is dropped.
pub struct Worker {
    jobs: Sender<Message>,
    jobs_sent: Cell<u64>,
    workshop: Arc<Workshop>,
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
        let shared = Arc::new(Shared { report: Mutex::default(), rejection: Mutex::default(), context });
        let (jobs, inbox) = channel();
        let engine = Engine::new(workshop.clone(), session.revision().clone(), shared.clone(), jobs.clone());
        std::thread::Builder::new()
            .name("worker".into())
            .spawn(move || engine.run(worlds, &inbox))
            .map_err(|cause| cause.to_string())?;
        let worker = Self { jobs, jobs_sent: Cell::new(0), workshop, shared };
        worker.send(Job::ComputeOn(backend));
        worker.send(Job::Play(true));
        Ok((session, worker))
    }

    pub fn send(&self, job: Job) {
        self.jobs_sent.update(|count| count + 1);
        if self.jobs.send(Message::Job(job)).is_err() {
            self.shared.publish(|report| report.failure = Some(BROKEN.into()));
        }
    }

    pub fn edit(&self, session: &Session) {
        self.send(Job::Edit(session.revision().clone().into()));
    }

    /// It has the shapes that the worlds use.
    pub fn workshop(&self) -> &Arc<Workshop> {
        &self.workshop
    }

    pub fn jobs_sent(&self) -> u64 {
        self.jobs_sent.get()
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
        drop(self.jobs.send(Message::Quit));
    }
}
