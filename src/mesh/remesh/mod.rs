//! Preparing a surface for meshing: joining its parts, finding its flat faces, coarsening it, and placing points on it.

mod decimate;
mod editor;
mod graded_lattice;
mod overlay;
mod patches;
mod planar;
mod sampling;
mod spacing;
mod surface;
mod unit_box;

pub use decimate::decimate;
pub use editor::Editor;
pub use graded_lattice::{BODY_CENTRED, graded_lattice};
pub use overlay::overlay;
pub use patches::Patches;
pub use sampling::{Freedom, Polygon, Sampling, Size, triangulate};
pub use spacing::{COUNT_TOLERANCE, search_spacing, spacing_for};
pub use surface::{Surface, area_vector, sides};
pub use unit_box::{TOLERANCE, UnitBox};
