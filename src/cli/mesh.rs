//! `pliant mesh`

use super::common::require_extension;
use super::output::print_line;
use crate::export::write_mesh;
use crate::mesh::{fill, read};
use crate::study::Error;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A mesh file with a surface in it
    surface: PathBuf,
    /// The .vtu file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// About how many tetrahedra
    #[arg(long, value_name = "N", default_value = "10000")]
    elements: usize,
}

pub fn main(Arguments { surface, out, elements }: Arguments) -> Result<(), Error> {
    require_extension(&out, "vtu")?;
    if out.canonicalize().is_ok_and(|out| surface.canonicalize().is_ok_and(|given| given == out)) {
        return Err(Error::bad_input(format!(
            "--out {}: that would overwrite the surface; choose another name",
            out.display()
        )));
    }
    let mesh = read::read(&surface).map_err(Error::bad_input)?;
    let filled = fill(&mesh, elements).map_err(|cause| Error::bad_input(format!("{}: {cause}", surface.display())))?;
    write_mesh(&out, &filled.mesh).map_err(Error::refused)?;
    filled.mesh.notes.iter().for_each(print_line);
    Ok(())
}
