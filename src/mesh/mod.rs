//! Geometry: meshes, generated shapes, file readers, selections and rigid motions.

mod bounds;
mod bvh;
mod cells;
mod clean;
mod closed;
mod coarsen;
mod cover;
mod distance;
mod embed;
mod facets;
mod figures;
mod fill;
mod lattice;
mod locate;
mod matrix;
mod midpoints;
mod motion;
pub mod moulds;
mod progress;
pub mod read;
mod select;
pub mod shapes;
mod sphere_surface;
mod tie;
mod topology;
mod triangle;
mod voxel;

pub use bounds::Bounds;
pub use bvh::{Bvh, Crossing, Nearest};
pub use cells::{CellKind, Listing, Mesh};
pub use clean::{Element, RawMesh};
pub use closed::ClosedSurface;
pub use coarsen::{Coarse, triangle_quality};
pub use distance::DistanceField;
pub use embed::{OnFace, SurfaceEmbedding};
pub use facets::Facet;
pub use figures::Figure;
pub use fill::{Filled, InTetrahedron, fill};
pub use midpoints::Midpoints;
pub use motion::{Key, Motion, Pose};
pub use progress::{MeshingError, Progress};
pub use select::{Region, Selection, Side};
pub use sphere_surface::sphere_surface;
pub use tie::Tie;
pub use triangle::{blend, nearest_on_triangle, winding_number};
pub use voxel::Voxels;

use cells::{NEXT_ELEMENT, group_entry};

pub(crate) use bvh::ASKEW;
pub(crate) use locate::barycentric;
pub(crate) use matrix::{cross_matrix, outer, trace};
pub(crate) use midpoints::MOST_NODES;
pub(crate) use motion::{interpolate, tidy};
pub(crate) use topology::Partition;
pub(crate) use triangle::signed_volume;
