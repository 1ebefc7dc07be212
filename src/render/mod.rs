//! Frames to pixels, for the window and for files alike.

mod annotations;
mod body;
mod camera;
mod colors;
mod globals;
mod glyphs;
mod instances;
mod look;
mod normals;
mod overlay;
mod pane;
mod pipelines;
mod primitives;
mod probe;
mod renderer;
mod scale;
mod shape;
mod target;

pub use camera::{Camera, Ray, Tile};
pub use look::{Look, Style};
pub use pane::{Pane, frame_all};
pub use renderer::{Hit, Renderer};
pub use scale::{ColorScale, Scales};

pub(crate) use colors::{HANDLE_COLOR, PIN_COLOR, direction_color, region_color, series_color};
pub(crate) use scale::round_step;
