//! `pliant info`

use super::output::{pieces, print_line};
use crate::frame::format_number;
use crate::mesh::read::{self, Kind};
use crate::study::Error;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A mesh file
    mesh: PathBuf,
    /// Print the facts as JSON
    #[arg(long)]
    json: bool,
}

pub fn main(Arguments { mesh, json }: Arguments) -> Result<(), Error> {
    let facts = read::describe(&mesh).map_err(Error::bad_input)?;
    if json {
        print_line(serde_json::to_string(&facts).expect("the facts are plain data"));
        return Ok(());
    }
    let (cells, measure) = match facts.kind {
        Kind::Tets => ("tetrahedra", "volume"),
        Kind::Hexes => ("hexahedra", "volume"),
        Kind::Triangles2d => ("flat triangles", "area"),
        Kind::Surface => {
            (if facts.closed { "triangles of a closed surface" } else { "triangles of an open surface" }, "volume")
        }
    };
    print_line(format!("{} {cells}, {} vertices, {}", facts.elements, facts.vertices, pieces(facts.pieces)));
    if let Some(size) = facts.volume {
        print_line(format!("{measure} {}", format_number(size)));
    }
    let [low, high] = facts.bounds.map(|corner| corner.map(format_number).join(", "));
    print_line(format!("from [{low}] to [{high}]"));
    if !facts.groups.is_empty() {
        print_line(format!(
            "groups: {}",
            facts.groups.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ")
        ));
    }
    facts.notes.iter().for_each(print_line);
    Ok(())
}
