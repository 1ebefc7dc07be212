//! Which surfaces are near each other, and where. It knows nothing of forces.

pub(crate) mod broad_phase;
mod mesh;
mod query;
mod surface;

pub use mesh::{CollisionMesh, SurfacePoint};
pub use query::PointQuery;
pub use surface::Surface;
