//! `pliant mesh`

use super::common::require_extension;
use super::output::{MeshingBar, print_line};
use crate::body::Observer;
use crate::export::write_mesh;
use crate::mesh::{Meshing, read};
use crate::study::Error;
use std::ops::ControlFlow;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A mesh file with a surface in it
    surface: PathBuf,
    /// The .vtu file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// About how many tetrahedra [default: 10000]
    #[arg(long, value_name = "N")]
    elements: Option<usize>,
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
    let bar = MeshingBar::new();
    let progress = |share| {
        bar.preparing("Meshing", share);
        ControlFlow::Continue(())
    };
    let meshing =
        Meshing { keeps_shape: elements.is_none(), progress: &progress, ..Meshing::new(elements.unwrap_or(10_000)) };
    let filled = meshing.fill(&mesh).map_err(|cause| Error::bad_input(format!("{}: {cause}", surface.display())))?;
    drop(bar);
    write_mesh(&out, &filled.mesh).map_err(Error::refused)?;
    filled.mesh.notes.iter().for_each(print_line);
    Ok(())
}
