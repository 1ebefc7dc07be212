//! The window's end of the scheduler's thread.

use super::report::{Rejection, Report};
use super::scheduler::{Message, Published, Scheduler};
use crate::app::session::Revision;
use crate::app::task::Task;
use crate::sync::lock;
use crate::world::{ModelCache, World};
use eframe::egui;
use std::cell::Cell;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

/// Dropping it stops the simulation.
pub struct Worker {
    sender: Sender<Message>,
    calls_made: Cell<u64>,
    model_cache: Arc<ModelCache>,
    published: Arc<Published>,
    _thread: Task<()>,
}

impl Worker {
    /// `worlds` has one for each variant of the revision.
    pub fn start(
        revision: Revision,
        worlds: Vec<World>,
        model_cache: Arc<ModelCache>,
        context: &egui::Context,
    ) -> Self {
        let published = Arc::new(Published::new(context.clone()));
        let (sender, inbox) = channel();
        let scheduler = Scheduler::new(model_cache.clone(), revision, published.clone(), sender.clone());
        let _thread = Task::spawn("scheduler", context, move |_| scheduler.run(worlds, &inbox));
        Self { sender, calls_made: Cell::new(0), model_cache, published, _thread }
    }

    /// Runs `call` on the scheduler's thread, after all earlier ones. It does not wait for that.
    pub fn call(&self, call: impl FnOnce(&mut Scheduler) + Send + 'static) {
        self.calls_made.update(|count| count + 1);
        if self.sender.send(Message::Call(Box::new(call))).is_err() {
            self.published.report_crash();
        }
    }

    pub fn calls_made(&self) -> u64 {
        self.calls_made.get()
    }

    /// It has the shapes that the worlds use.
    pub fn model_cache(&self) -> &Arc<ModelCache> {
        &self.model_cache
    }

    pub fn report(&self) -> Report {
        lock(&self.published.report).clone()
    }

    pub fn take_rejection(&self) -> Option<Rejection> {
        lock(&self.published.rejection).take()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        drop(self.sender.send(Message::Quit));
    }
}
