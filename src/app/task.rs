//! Work on a background thread, which hands its results to the window and wakes it to take them.

use crate::body::Observer;
use crate::sync::lock;
use eframe::egui;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// Progress is kept in this many steps, so that only a visible change repaints the window.
const PROGRESS_STEPS: f64 = 200.0;

/// The window's end of a background thread that makes values of `T`. Dropping it cancels the work, without waiting.
pub struct Task<T> {
    reporter: Arc<Reporter<T>>,
    thread: Option<JoinHandle<()>>,
}

/// The thread's end of a [`Task`].
pub struct Reporter<T> {
    results: Mutex<VecDeque<T>>,
    progress: AtomicU32,
    is_cancelled: AtomicBool,
    is_running: AtomicBool,
    context: egui::Context,
}

impl<T: Send + 'static> Task<T> {
    /// Starts work that has one result. `name` is the thread's.
    pub fn spawn(name: &str, context: &egui::Context, work: impl FnOnce(&Reporter<T>) -> T + Send + 'static) -> Self {
        Self::stream(name, context, |reporter| reporter.send(work(reporter)))
    }

    /// Starts work that sends any number of results.
    pub fn stream(name: &str, context: &egui::Context, work: impl FnOnce(&Reporter<T>) + Send + 'static) -> Self {
        let reporter = Arc::new(Reporter {
            results: Mutex::default(),
            progress: AtomicU32::new(0),
            is_cancelled: AtomicBool::new(false),
            is_running: AtomicBool::new(true),
            context: context.clone(),
        });
        let guard = FinishGuard(reporter.clone());
        let thread = std::thread::Builder::new().name(name.into()).spawn(move || work(&guard.0));
        Self { reporter, thread: Some(thread.expect("the system can start a thread")) }
    }
}

impl<T> Task<T> {
    /// Takes the oldest result that has not been taken.
    pub fn poll(&self) -> Option<T> {
        lock(&self.reporter.results).pop_front()
    }

    /// Once this is false, every result is ready for [`Self::poll`].
    pub fn is_running(&self) -> bool {
        self.reporter.is_running.load(Ordering::Acquire)
    }

    /// The share of the work that is done.
    pub fn progress(&self) -> f32 {
        self.reporter.progress.load(Ordering::Relaxed) as f32 / PROGRESS_STEPS as f32
    }

    /// Cancels the work, and waits until the thread has ended.
    pub fn join(mut self) {
        self.cancel();
        if let Some(thread) = self.thread.take() {
            drop(thread.join());
        }
    }

    fn cancel(&self) {
        self.reporter.is_cancelled.store(true, Ordering::Release);
        if let Some(thread) = &self.thread {
            thread.thread().unpark();
        }
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.cancel();
    }
}

impl<T> Reporter<T> {
    pub fn send(&self, result: T) {
        lock(&self.results).push_back(result);
        self.context.request_repaint();
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Acquire)
    }

    /// Notes the share of the work that is done. Returns whether to go on.
    pub fn report_progress(&self, share: f64) -> bool {
        let steps = (share * PROGRESS_STEPS) as u32;
        if self.progress.swap(steps, Ordering::Relaxed) != steps {
            self.context.request_repaint();
        }
        !self.is_cancelled()
    }

    /// Sleeps for `duration`, or until the task is cancelled. Returns whether to go on.
    pub fn sleep(&self, duration: Duration) -> bool {
        let end = Instant::now() + duration;
        while !self.is_cancelled() && Instant::now() < end {
            std::thread::park_timeout(end.saturating_duration_since(Instant::now()));
        }
        !self.is_cancelled()
    }
}

impl<T: Send> Observer for Reporter<T> {
    fn preparing(&self, _: &str, share: f64) {
        self.report_progress(share);
    }

    fn wants_stop(&self) -> bool {
        self.is_cancelled()
    }
}

/// Marks the task as finished when its thread ends, even by a panic.
struct FinishGuard<T>(Arc<Reporter<T>>);

impl<T> Drop for FinishGuard<T> {
    fn drop(&mut self) {
        self.0.is_running.store(false, Ordering::Release);
        self.0.context.request_repaint();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::mpsc::channel;

    const DEADLINE: Duration = Duration::from_secs(60);

    fn wait_for_end<T>(task: &Task<T>) {
        let start = Instant::now();
        while task.is_running() {
            assert!(start.elapsed() < DEADLINE, "the task did not end");
            std::thread::yield_now();
        }
    }

    #[test]
    fn a_task_that_panics_ends_and_keeps_its_results_in_order() {
        let task = Task::stream("test", &egui::Context::default(), |reporter| {
            reporter.send(1);
            reporter.send(2);
            reporter.report_progress(0.5);
            panic!("on purpose");
        });
        wait_for_end(&task);
        assert_eq!([task.poll(), task.poll(), task.poll()], [Some(1), Some(2), None]);
        assert_eq!(task.progress(), 0.5);
    }

    #[test]
    fn dropping_a_task_wakes_it_and_tells_it_to_stop() {
        let (sender, receiver) = channel();
        let task = Task::spawn("test", &egui::Context::default(), move |reporter| {
            sender.send(reporter.sleep(100 * DEADLINE)).unwrap();
        });
        drop(task);
        assert_eq!(receiver.recv_timeout(DEADLINE), Ok(false));
    }
}
