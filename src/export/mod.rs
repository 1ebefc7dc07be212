//! Frames to files.

mod file;
mod film;
mod folder;
mod history;
mod obj;
mod png;
mod pvd;
pub(crate) mod rows;
mod table;
mod vtu;

pub use film::FilmFormat;
pub use folder::Folder;
pub use history::History;
pub use obj::write_obj;
pub use png::write_png;
pub use pvd::Collection;
pub use table::write_table;
pub use vtu::{write_mesh, write_vtu};

pub(crate) use file::{cannot_write, check_writable, has_extension, write_atomically};
