//! The window. This is the only folder that knows egui.
//!
//! Panels and tools read a `UiState` and emit [`Action`]s, which [`App::apply`] carries out. Edits go through the
//! [`Session`]. The worker threads give each pane's world its [`Command`](crate::world::Command)s, and publish the
//! frames in a [`Report`]. Any other slow work is a `Task`.

mod action;
mod apply;
mod capture;
mod chart;
mod contact_fit;
mod dialogs;
mod drag;
mod file_picker;
mod file_watcher;
mod focus;
mod gallery;
mod keys;
mod launch;
mod lecture;
mod newton;
mod panels;
mod persistence;
mod recovery;
mod refiner;
mod session;
mod task;
mod theme;
mod ui_state;
mod user_dirs;
mod view;
mod widgets;
mod window;
mod worker;
mod workspace;

pub use action::Action;
pub use focus::{Focus, Tool};
pub use launch::{launch, wgpu_setup};
pub use session::{Change, Opened, Session};
pub use user_dirs::UserDirs;
pub use window::App;
pub use worker::Report;

use ui_state::UiState;
