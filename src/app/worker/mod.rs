//! The threads that own the worlds, so that the window never waits for a solver.
//!
//! The window calls methods of the `Scheduler` through a [`Worker`]. The scheduler queues world commands for each
//! pane, a `PaneWorker` applies them on its own thread pool, and the scheduler publishes the frames in a [`Report`].

mod client;
mod handle;
mod observer;
mod pacing;
mod pane_worker;
mod panes;
mod queue;
mod recording;
mod report;
mod scheduler;

pub use client::Worker;
pub use observer::LONG_SOLVE;
pub use queue::Interrupts;
pub use recording::DragRecording;
pub use report::Report;
