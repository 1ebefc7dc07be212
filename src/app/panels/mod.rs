//! The panels around the view, one file each.

mod additions;
mod bench;
mod boundary;
mod collider;
mod convergence;
mod dock;
mod dynamics;
mod elements;
mod energy;
mod form;
mod groups;
mod holds;
mod inspector;
mod layout;
mod lecture;
mod library;
mod material;
mod notices;
mod parameters;
mod plot_editor;
mod plots;
mod probe;
mod rigid;
mod split;
mod table;
mod toolbar;
mod transport;

pub use bench::Bench;
pub use layout::Panels;
pub use notices::ui as notices_ui;
pub use plots::save as save_plot;

use form::Form;
