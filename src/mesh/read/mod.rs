//! Mesh files. A format is one file here and one row of `formats::FORMATS`.

mod abaqus;
mod assembly;
mod facts;
mod foreign;
mod formats;
mod gltf;
mod gmsh;
mod input;
mod medit;
mod obj;
mod off;
mod ply;
mod source;
mod stl;
mod tags;
mod tetgen;
mod three_mf;
mod units;
mod vega;
mod vtk;
mod xml;

pub use facts::{Facts, Kind, describe};
pub use foreign::{export_advice, foreign_extensions};
pub use formats::{extensions, files, is_mesh, read};
pub use units::{is_converted, unit};

pub(crate) use source::read_bytes;
