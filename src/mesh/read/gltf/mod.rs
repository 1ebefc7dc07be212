//! glTF 2.0, as text or binary: the triangles of the default scene, as a viewer shows them before any animation.
//!
//! The `gltf` crate parses the container and the JSON. Its validation and its accessors panic on some damaged files,
//! and it refuses sound ones for their materials, so indices and ranges are checked here as they are used.

mod data;
mod nodes;
mod primitives;
mod scene;
mod skin;

pub use scene::read;
