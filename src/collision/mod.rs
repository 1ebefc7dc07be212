//! Which surfaces are near each other, and where. It knows nothing of forces.

mod adjacency;
pub(crate) mod broad_phase;
mod feature_pair;
mod mesh;
mod obstacle;
mod pose;
mod query;
mod surface;
mod swept_tree;
mod thickness;
mod tracker;

pub use mesh::{CollisionMesh, SurfacePoint};
pub use query::PointQuery;
pub use surface::Surface;

pub(crate) use feature_pair::{FeaturePair, Features};
pub(crate) use obstacle::Obstacle;
pub(crate) use pose::Pose;
pub(crate) use tracker::{Approach, Track, Tracker};
