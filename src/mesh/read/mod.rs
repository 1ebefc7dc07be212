//! Mesh files. A format is one file here and one row of `formats::FORMATS`.

mod abaqus;
mod facts;
mod formats;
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
mod vega;
mod vtk;

pub use facts::{Facts, Kind, describe};
pub use formats::{extensions, files, is_mesh, read};

pub(crate) use source::read_bytes;
