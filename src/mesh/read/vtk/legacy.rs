//! Legacy `.vtk` up to version 5.1, text and binary: unstructured grids, structured grids and polygons.

use super::cells::{POLY_LINE, POLYGON, STRIP, add_cells};
use crate::mesh::read::input::{Input, Number, count, quoted, words};
use crate::mesh::read::source::Source;
use crate::mesh::{Element, RawMesh};

const INTEGER: Number = Number::Signed(4);

pub fn read(bytes: &[u8], _: &Source) -> Result<RawMesh, String> {
    Input::new(bytes).placed(|input| header(input).and_then(|()| sections(input)))
}

fn header(input: &mut Input) -> Result<(), String> {
    if !input.row()?.to_ascii_lowercase().windows(3).any(|word| word == b"vtk") {
        return Err("it does not start with `# vtk DataFile`, so it is not a legacy VTK file".into());
    }
    // The title may be blank, or be one of the two words that come after it.
    let mut form = Vec::new();
    for _ in 0..2 {
        if !input.clone().accept("DATASET") {
            form = input.row()?.to_ascii_lowercase();
        }
    }
    if form != b"ascii" && form != b"binary" {
        return Err(format!("found {} where `ASCII` or `BINARY` belongs", quoted(&form)));
    }
    input.expect("DATASET")?;
    if !["UNSTRUCTURED_GRID", "POLYDATA", "STRUCTURED_GRID"].iter().any(|kind| input.accept(kind)) {
        return Err(format!("a dataset {} is not read; save it as an unstructured grid", quoted(input.word()?)));
    }
    input.binary = form == b"binary";
    input.big_endian = true;
    Ok(())
}

fn sections(input: &mut Input) -> Result<RawMesh, String> {
    let mut mesh = RawMesh::default();
    let mut untyped = None;
    let mut dimensions = None;
    while let Ok(keyword) = input.word() {
        match &keyword.to_ascii_lowercase()[..] {
            b"points" => {
                let count = input.count()?;
                let kind = number_type(input)?;
                mesh.points = (0..count).map(|_| input.point(kind)).collect::<Result<_, _>>()?;
            }
            b"cells" => untyped = Some(cells(input)?),
            b"cell_types" => {
                let count = input.count()?;
                let kinds = indices(input, count, INTEGER)?;
                let (nodes, ends) = untyped.take().ok_or("`CELL_TYPES` comes before `CELLS`")?;
                add_cells(&mut mesh, 0, &nodes, &ends, &kinds)?;
            }
            b"vertices" | b"lines" => cells_of_kind(input, POLY_LINE, &mut mesh)?,
            b"polygons" => cells_of_kind(input, POLYGON, &mut mesh)?,
            b"triangle_strips" => cells_of_kind(input, STRIP, &mut mesh)?,
            b"dimensions" => dimensions = Some([input.count()?, input.count()?, input.count()?]),
            b"field" => skip_field(input)?,
            b"metadata" => skip_metadata(input),
            b"point_data" | b"cell_data" => break,
            _ => return Err(format!("found {} where a keyword belongs; a count is wrong", quoted(keyword))),
        }
    }
    if untyped.is_some() {
        return Err("there are `CELLS` but no `CELL_TYPES`; the file may have been cut short".into());
    }
    dimensions.map_or(Ok(()), |dimensions| add_grid(&mut mesh, dimensions))?;
    Ok(mesh)
}

/// Binary data starts on the line after its heading.
fn end_heading(input: &mut Input) {
    if input.binary {
        input.rest_of_line();
    }
}

fn number_type(input: &mut Input) -> Result<Number, String> {
    let kind = Number::named(input.word()?)?;
    end_heading(input);
    Ok(kind)
}

/// The numbers after a heading whose line has not been left yet.
fn indices(input: &mut Input, count: usize, kind: Number) -> Result<Vec<u32>, String> {
    end_heading(input);
    (0..count).map(|_| input.index(kind)).collect()
}

/// The nodes of all cells, and where each cell ends among them.
fn cells(input: &mut Input) -> Result<(Vec<u32>, Vec<u32>), String> {
    let (count, size) = (input.count()?, input.count()?);
    if input.accept("OFFSETS") {
        let offsets = Number::named(input.word()?).and_then(|kind| indices(input, count, kind))?;
        if input.accept("METADATA") {
            skip_metadata(input);
        }
        input.expect("CONNECTIVITY")?;
        let nodes = Number::named(input.word()?).and_then(|kind| indices(input, size, kind))?;
        return Ok((nodes, offsets.into_iter().skip(1).collect()));
    }
    end_heading(input);
    let mut nodes = Vec::new();
    let mut ends = Vec::new();
    for _ in 0..count {
        for _ in 0..input.index(INTEGER)? {
            nodes.push(input.index(INTEGER)?);
        }
        ends.push(nodes.len() as u32);
    }
    Ok((nodes, ends))
}

fn cells_of_kind(input: &mut Input, kind: u32, mesh: &mut RawMesh) -> Result<(), String> {
    let (nodes, ends) = cells(input)?;
    add_cells(mesh, 0, &nodes, &ends, &vec![kind; ends.len()])
}

fn skip_field(input: &mut Input) -> Result<(), String> {
    input.word()?;
    for _ in 0..input.count()? {
        if input.accept("METADATA") {
            skip_metadata(input);
        }
        if input.accept("NULL_ARRAY") {
            continue;
        }
        let (_, count) = (input.word()?, input.count()?.saturating_mul(input.count()?));
        if input.accept("string") || input.accept("utf8_string") {
            input.rest_of_line();
            (0..count).try_for_each(|_| skip_string(input))?;
        } else if input.accept("bit") {
            end_heading(input);
            // In binary, eight share a byte.
            input.skip(if input.binary { count.div_ceil(8) } else { count }, Number::Unsigned(1))?;
        } else {
            number_type(input).and_then(|kind| input.skip(count, kind))?;
        }
    }
    Ok(())
}

fn skip_string(input: &mut Input) -> Result<(), String> {
    if !input.binary {
        input.clone().word()?;
        input.rest_of_line();
        return Ok(());
    }
    // The top two bits say how many bytes the length has.
    let bytes = 8 >> (input.clone().raw(1)? >> 6);
    let length = input.raw(bytes)? & (u64::MAX >> (66 - 8 * bytes));
    input.take(length as usize).map(drop)
}

/// It ends with a blank line, but the names of components may be blank too.
fn skip_metadata(input: &mut Input) {
    loop {
        let mut ahead = input.clone();
        let row = ahead.row().unwrap_or_default().to_ascii_lowercase();
        let is_section = match words(&row)[..] {
            [] | [b"connectivity" | b"point_data" | b"cell_data" | b"cell_types", ..] => true,
            [b"name" | b"data" | b"information", ..] => false,
            [_, size, _, ..] => count(size).is_ok(),
            _ => false,
        };
        if is_section {
            return;
        }
        *input = ahead;
    }
}

/// The cells of a grid of points, whose first index runs fastest.
fn add_grid(mesh: &mut RawMesh, dimensions: [usize; 3]) -> Result<(), String> {
    if dimensions.iter().fold(1, |all, &count| count.saturating_mul(all)) != mesh.points.len() || mesh.points.is_empty()
    {
        return Err(format!("{} points do not make a grid of {dimensions:?}", mesh.points.len()));
    }
    let strides = [1, dimensions[0], dimensions[0] * dimensions[1]];
    let axes: Vec<usize> = (0..3).filter(|&axis| dimensions[axis] > 1).collect();
    let (element, [x, y, z]) = match axes[..] {
        [_, _, _] => (Element::Hexahedron, strides),
        [first, second] => (Element::Quadrilateral, [strides[first], strides[second], 0]),
        _ => return Ok(()),
    };
    let starts_cell =
        |point: &usize| axes.iter().all(|&axis| point / strides[axis] % dimensions[axis] + 1 < dimensions[axis]);
    for point in (0..mesh.points.len()).filter(starts_cell) {
        let corners = [0, x, x + y, y, z, z + x, z + x + y, z + y].map(|step| (point + step) as u32);
        mesh.add(element, &corners[..element.corners()])?;
    }
    Ok(())
}
