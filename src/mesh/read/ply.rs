//! PLY, in text and in binary of either byte order: vertices, polygons and triangle strips.

use super::input::{CUT_SHORT, Input, Number, count, index, quoted, words};
use super::source::Source;
use crate::mesh::RawMesh;
use glam::DVec3;

/// One `element` of the header.
struct Table {
    name: Vec<u8>,
    rows: usize,
    columns: Vec<Column>,
}

struct Column {
    role: Role,
    /// How the length of a list is stored.
    length: Option<Number>,
    value: Number,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Coordinate(usize),
    Polygon,
    Strips,
    Unused,
}

pub fn read(bytes: &[u8], _: &Source) -> Result<RawMesh, String> {
    Input::new(bytes).placed(|input| {
        let tables = header(input)?;
        let vertices = tables.iter().find(|table| table.name == b"vertex").ok_or("there is no `element vertex`")?;
        if (0..2).any(|axis| vertices.columns.iter().all(|column| column.role != Role::Coordinate(axis))) {
            return Err("the vertices have no `x` or no `y`".into());
        }
        let mut mesh = RawMesh::default();
        for table in tables.iter().filter(|table| !table.columns.is_empty()) {
            for _ in 0..table.rows {
                if input.binary {
                    row(input, table, vertices.rows, &mut mesh)?;
                    continue;
                }
                // A line may hold more than the header declares.
                let taken = row(&mut Input::new(input.row()?), table, vertices.rows, &mut mesh);
                taken.map_err(|cause| cause.replace(CUT_SHORT, "the line has too few numbers; it may be cut short"))?;
            }
        }
        if mesh.faces.is_empty() {
            Err("there are points but no faces; mesh the point cloud first".into())
        } else {
            Ok(mesh)
        }
    })
}

fn header(input: &mut Input) -> Result<Vec<Table>, String> {
    input.expect("ply")?;
    let mut tables = Vec::<Table>::new();
    let mut big_endian = None;
    loop {
        let row = input.row()?.to_ascii_lowercase();
        match words(&row)[..] {
            [b"format", b"ascii", ..] => big_endian = None,
            [b"format", b"binary_little_endian", ..] => big_endian = Some(false),
            [b"format", b"binary_big_endian", ..] => big_endian = Some(true),
            [b"element", name, rows] => tables.push(Table { name: name.into(), rows: count(rows)?, columns: vec![] }),
            [b"property", ref kind @ .., value, name] if matches!(kind, [] | [b"list", _]) => {
                let table = tables.last_mut().ok_or("a property comes before any element")?;
                let length = kind.last().map(|length| Number::named(length)).transpose()?;
                let role = match (&table.name[..], name, length) {
                    (b"vertex", &[axis @ b'x'..=b'z'], None) => Role::Coordinate(usize::from(axis - b'x')),
                    (b"face", b"vertex_indices" | b"vertex_index", Some(_)) => Role::Polygon,
                    (b"tristrips", b"vertex_indices", Some(_)) => Role::Strips,
                    _ => Role::Unused,
                };
                table.columns.push(Column { role, length, value: Number::named(value)? });
            }
            [b"end_header"] => break,
            [b"format" | b"element" | b"property", ..] => return Err(format!("{} is malformed", quoted(&row))),
            _ => {}
        }
    }
    input.rest_of_line();
    input.binary = big_endian.is_some();
    input.big_endian = big_endian == Some(true);
    Ok(tables)
}

fn row(input: &mut Input, table: &Table, vertices: usize, mesh: &mut RawMesh) -> Result<(), String> {
    let vertex = |&number: &f64| match index(number)? {
        index if (index as usize) < vertices => Ok(index),
        index => Err(format!("a face uses vertex {index}, but there are only {vertices}, counted from 0")),
    };
    let mut point = DVec3::ZERO;
    for column in &table.columns {
        let length = column.length.map_or(Ok(1), |length| input.index(length))?;
        let mut list = || (0..length).map(|_| input.number(column.value)).collect::<Result<Vec<_>, _>>();
        match column.role {
            Role::Coordinate(axis) => point[axis] = input.number(column.value)?,
            Role::Polygon => mesh.add_polygon(list()?.iter().map(vertex).collect::<Result<_, _>>()?)?,
            Role::Strips => {
                for strip in list()?.split(|&number| number == -1.0) {
                    mesh.add_strip(&strip.iter().map(vertex).collect::<Result<Vec<_>, _>>()?);
                }
            }
            Role::Unused => input.skip(length as usize, column.value)?,
        }
    }
    mesh.points.extend((table.name == b"vertex").then_some(point));
    Ok(())
}
