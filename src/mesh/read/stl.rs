//! STL, text and binary. Each named `solid` of a text file becomes a group of elements.

use super::input::{Input, Number, name};
use super::source::Source;
use crate::mesh::{RawMesh, group_entry};

const HEADER_BYTES: usize = 80;
const FACET_BYTES: usize = 50;
const REAL: Number = Number::Real(4);

pub fn read(bytes: &[u8], _: &Source) -> Result<RawMesh, String> {
    // A binary header may start with `solid` too, but a count below 2^24 has a zero byte, which text never has.
    let has_zero = bytes.iter().take(HEADER_BYTES + 4).any(|&byte| byte == 0);
    if !has_zero && Input::new(bytes).word()?.to_ascii_lowercase().starts_with(b"solid") {
        Input::new(bytes).placed(text)
    } else {
        Input::binary(bytes, false).placed(binary)
    }
}

fn binary(input: &mut Input) -> Result<RawMesh, String> {
    input.take(HEADER_BYTES)?;
    let count = input.raw(4)? as usize;
    let room = input.rest().len() / FACET_BYTES;
    if count > room {
        return Err(format!("{count} triangles are announced, but the file holds {room}; it may have been cut short"));
    }
    let mut mesh = RawMesh::default();
    // Writers that stream leave the count at zero.
    for first in (0..).step_by(3).take(if count == 0 { room } else { count }) {
        input.skip(3, REAL)?;
        mesh.points.extend([input.point(REAL)?, input.point(REAL)?, input.point(REAL)?]);
        mesh.faces.push(vec![first, first + 1, first + 2]);
        input.take(2)?;
    }
    Ok(mesh)
}

fn text(input: &mut Input) -> Result<RawMesh, String> {
    let mut mesh = RawMesh::default();
    while input.word().is_ok_and(|word| word.to_ascii_lowercase().starts_with(b"solid")) {
        let solid = name(input.rest_of_line());
        let start = mesh.faces.len();
        while !(input.accept("endsolid") || input.accept("end")) {
            facet(input, &mut mesh)?;
        }
        input.rest_of_line();
        if !solid.is_empty() {
            mesh.groups.entry(solid).or_default().extend(mesh.faces[start..].iter().flat_map(|face| group_entry(face)));
        }
    }
    input.word().map_or(Ok(mesh), |_| Err("something other than a `solid` follows `endsolid`".into()))
}

fn facet(input: &mut Input, mesh: &mut RawMesh) -> Result<(), String> {
    input.expect("facet")?;
    if input.accept("normal") {
        input.skip(3, REAL)?;
    }
    input.expect("outer")?;
    input.expect("loop")?;
    let first = mesh.points.len() as u32;
    while input.accept("vertex") {
        mesh.points.push(input.point(REAL)?);
    }
    input.expect("endloop")?;
    mesh.add_polygon((first..mesh.points.len() as u32).collect())?;
    input.expect("endfacet")
}
