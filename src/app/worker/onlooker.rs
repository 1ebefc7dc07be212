//! Looks into a lane's long solve: passes on its iterates and its progress, and stops it for newer input.

use super::order::Urgency;
use super::{Activity, Message, PATIENCE};
use crate::body::Watch;
use crate::frame::{BodyFrame, Convergence};
use crate::render::Pane;
use crate::sync::lock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};
use std::time::Instant;

pub struct Onlooker<'a> {
    waiting: &'a Mutex<Urgency>,
    outbox: &'a Sender<Message>,
    /// The lane's generation and number.
    from: (u64, usize),
    is_preparing: AtomicBool,
    start: Instant,
    shown: Mutex<Instant>,
    /// What iterates are drawn into.
    pub pane: Option<Arc<Pane>>,
}

impl<'a> Onlooker<'a> {
    pub(super) fn new(from: (u64, usize), waiting: &'a Mutex<Urgency>, outbox: &'a Sender<Message>) -> Self {
        let (start, is_preparing) = (Instant::now(), AtomicBool::new(false));
        Self { waiting, outbox, from, is_preparing, start, shown: Mutex::new(start), pane: None }
    }

    fn is_due(&self) -> bool {
        let mut shown = lock(&self.shown);
        let is_due = shown.elapsed() > PATIENCE;
        if is_due {
            *shown = Instant::now();
        }
        is_due
    }

    /// An empty task is the end of the last one.
    pub fn announce(&self, task: &str, share: Option<f64>) {
        let activity = (!task.is_empty()).then(|| Activity { task: task.into(), share, since: self.start });
        drop(self.outbox.send(Message::Busy(self.from, activity)));
    }
}

impl Watch for Onlooker<'_> {
    fn progress(&self, _: Convergence, iterate: &dyn Fn() -> BodyFrame) {
        self.is_preparing.store(false, Relaxed);
        if let Some(pane) =
            self.pane.as_ref().filter(|_| self.is_due()).and_then(|pane| Pane::clone(pane).with_body(iterate()))
        {
            drop(self.outbox.send(Message::Iterate(self.from, pane.into())));
        }
    }

    fn preparing(&self, task: &str, share: f64) {
        self.is_preparing.store(true, Relaxed);
        if self.is_due() {
            self.announce(task, Some(share));
        }
    }

    fn wants_stop(&self) -> bool {
        let least = if self.is_preparing.load(Relaxed) { Urgency::Anything } else { Urgency::Solve };
        *lock(self.waiting) >= least && self.start.elapsed() > PATIENCE
    }
}
