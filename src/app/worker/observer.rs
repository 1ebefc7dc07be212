//! Observes a pane's long solve: passes on its iterates and its progress, and stops it for newer input.

use super::queue::Interrupts;
use super::report::Activity;
use crate::body::Observer;
use crate::frame::{BodyFrame, Convergence};
use crate::render::Pane;
use crate::sync::lock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// A solve that takes longer than this shows its iterates, and gives way to newer input.
pub const LONG_SOLVE: Duration = Duration::from_millis(120);

/// News from a worker that is still at work.
pub enum Update {
    /// Precomputation has advanced, or with `None` ended.
    Activity(Option<Activity>),
    Iterate(Arc<Pane>),
}

pub struct SolveObserver<'a> {
    /// What the input that has come since the solve began may interrupt.
    interrupts: &'a Mutex<Interrupts>,
    notify: &'a (dyn Fn(Update) + Sync),
    is_preparing: AtomicBool,
    start: Instant,
    last_update: Mutex<Instant>,
    /// The pane that iterates are drawn into.
    pub pane: Option<Arc<Pane>>,
}

impl<'a> SolveObserver<'a> {
    pub fn new(interrupts: &'a Mutex<Interrupts>, notify: &'a (dyn Fn(Update) + Sync)) -> Self {
        let start = Instant::now();
        Self { interrupts, notify, is_preparing: false.into(), start, last_update: Mutex::new(start), pane: None }
    }

    /// True at most once in each [`LONG_SOLVE`].
    fn is_update_due(&self) -> bool {
        let mut last_update = lock(&self.last_update);
        let is_due = last_update.elapsed() > LONG_SOLVE;
        if is_due {
            *last_update = Instant::now();
        }
        is_due
    }

    pub fn report_activity(&self, task: &str, share: Option<f64>) {
        (self.notify)(Update::Activity(Some(Activity { task: task.into(), share, since: self.start })));
    }

    pub fn end_activity(&self) {
        (self.notify)(Update::Activity(None));
    }
}

impl Observer for SolveObserver<'_> {
    fn progress(&self, _: Convergence, iterate: &dyn Fn() -> BodyFrame) {
        self.is_preparing.store(false, Relaxed);
        if let Some(pane) = &self.pane
            && self.is_update_due()
            && let Some(pane) = Pane::clone(pane).with_body(iterate())
        {
            (self.notify)(Update::Iterate(pane.into()));
        }
    }

    fn preparing(&self, task: &str, share: f64) {
        self.is_preparing.store(true, Relaxed);
        if self.is_update_due() {
            self.report_activity(task, Some(share));
        }
    }

    fn wants_stop(&self) -> bool {
        let needed = if self.is_preparing.load(Relaxed) { Interrupts::Anything } else { Interrupts::Solve };
        *lock(self.interrupts) >= needed && self.start.elapsed() > LONG_SOLVE
    }
}
