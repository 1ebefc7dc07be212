use pliant::mesh::{Mesh, fill, read};
use std::path::Path;

pub fn tetrahedra(file: &Path) -> Result<Mesh, String> {
    let surface = read::read(file)?;
    let filled = fill(&surface, 20_000)?;
    println!("{}", filled.mesh.notes.join("\n"));
    Ok(filled.mesh)
}
