//! Which reader takes which file.

use super::foreign::export_advice;
use super::source::Source;
use super::{abaqus, gltf, gmsh, medit, obj, off, ply, stl, tetgen, three_mf, vega, vtk};
use crate::error::InputError;
use crate::mesh::clean::SourceCounts;
use crate::mesh::{Mesh, RawMesh};
use std::path::{Path, PathBuf};

type Reader = fn(&[u8], &Source) -> Result<RawMesh, String>;

/// Each extension, with its reader.
const FORMATS: [(&str, Reader); 16] = [
    ("msh", gmsh::read),
    ("vtk", vtk::read),
    ("vtu", vtk::xml::read),
    ("vtp", vtk::xml::read),
    ("mesh", medit::read),
    ("node", tetgen::read_from_nodes),
    ("ele", tetgen::read_from_elements),
    ("inp", abaqus::read),
    ("veg", vega::read),
    ("obj", obj::read),
    ("stl", stl::read),
    ("ply", ply::read),
    ("off", off::read),
    ("glb", gltf::read),
    ("gltf", gltf::read),
    ("3mf", three_mf::read),
];

pub fn extensions() -> impl Iterator<Item = &'static str> {
    FORMATS.iter().map(|format| format.0)
}

fn reader(path: &Path) -> Option<Reader> {
    let extension = path.extension()?;
    FORMATS.iter().find(|format| extension.eq_ignore_ascii_case(format.0)).map(|format| format.1)
}

/// Whether the name ends as a mesh file's does.
pub fn is_mesh(path: &Path) -> bool {
    reader(path).is_some()
}

/// Reads and cleans a mesh of triangles or tetrahedra. An error names the file, the place and the cause.
///
/// ```
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("square.obj");
/// std::fs::write(&path, "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n")?;
///
/// let mesh = pliant::mesh::read::read(&path)?;
/// assert_eq!((mesh.points.len(), mesh.cell_count()), (4, 2));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read(path: &Path) -> Result<Mesh, InputError> {
    Ok(read_with_counts(path).map(|(mesh, _)| mesh)?)
}

/// The files that a mesh is read from: this one, then its partner or its includes, as far as any error.
pub fn files(path: &Path) -> Vec<PathBuf> {
    let source = Source::new(path);
    drop(source.load(path).map(|bytes| reader(path).map(|reader| reader(&bytes, &source))));
    source.files.into_inner()
}

pub(super) fn read_with_counts(path: &Path) -> Result<(Mesh, SourceCounts), String> {
    let load = || {
        let formats = || extensions().map(|extension| format!(".{extension}")).collect::<Vec<_>>().join(", ");
        let unknown = || format!("unknown kind of mesh file; Pliant reads {}", formats());
        let reader = reader(path).ok_or_else(|| export_advice(path).unwrap_or_else(unknown))?;
        let source = Source::new(path);
        let raw = reader(&source.load(path)?, &source)?;
        raw.clean_with_counts()
    };
    load().map_err(|cause: String| format!("{}: {cause}", path.display()))
}
