//! VTK's XML: unstructured grids (`.vtu`) and polygons (`.vtp`), of any number of pieces.

use super::array::{Encoded, Storage};
use super::cells::{POLYGON, STRIP, add_cells};
use crate::mesh::RawMesh;
use crate::mesh::read::input::{CUT_SHORT, Input, Number, count, line_at, quoted};
use crate::mesh::read::source::Source;
use crate::mesh::read::xml::{MAX_DEPTH, attribute, next_event};
use glam::DVec3;
use quick_xml::events::{BytesStart, Event};

/// The parts of a piece that hold geometry.
const SECTIONS: [&str; 4] = ["Points", "Cells", "Polys", "Strips"];

pub fn read(bytes: &[u8], source: &Source) -> Result<RawMesh, String> {
    let mut file = File { bytes, ..File::default() };
    let mut reader = quick_xml::Reader::from_reader(bytes);
    file.outline(&mut reader)
        .map_err(|cause| format!("{}: {cause}", line_at(bytes, reader.buffer_position() as usize)))?;
    let mut mesh = RawMesh::default();
    file.pieces.iter().try_for_each(|piece| file.add_piece(piece, &mut mesh, source))?;
    mesh.has_seams = file.pieces.len() > 1;
    Ok(mesh)
}

#[derive(Default)]
struct File<'a> {
    bytes: &'a [u8],
    storage: Storage,
    pieces: Vec<Piece>,
    appended: &'a [u8],
    is_appended_raw: bool,
}

struct Piece {
    /// For each of `SECTIONS`, how many things it lists.
    counts: [usize; 4],
    arrays: Vec<Array>,
    /// Where it starts in the file.
    start: usize,
}

struct Array {
    section: usize,
    name: Vec<u8>,
    kind: Number,
    components: usize,
    format: Vec<u8>,
    /// Into the appended data.
    offset: usize,
    /// Where its contents lie in the file.
    text: std::ops::Range<usize>,
}

fn count_or(tag: &BytesStart, key: &str, default: usize) -> Result<usize, String> {
    let value = attribute(tag, key);
    if value.is_empty() { Ok(default) } else { count(&value) }
}

impl<'a> File<'a> {
    /// Finds the arrays. It stops at the appended data, which need not be XML.
    fn outline(&mut self, reader: &mut quick_xml::Reader<&[u8]>) -> Result<(), String> {
        reader.config_mut().expand_empty_elements = true;
        let mut open: Vec<Vec<u8>> = Vec::new();
        loop {
            let start = reader.buffer_position() as usize;
            let event = next_event(reader)?;
            let end = reader.buffer_position() as usize;
            let section = open.get(3).and_then(|name| SECTIONS.iter().position(|section| section.as_bytes() == name));
            match event {
                Event::Start(_) if open.len() == MAX_DEPTH => return Err(format!("the XML is over {MAX_DEPTH} deep")),
                Event::Start(tag) => {
                    match (open.len(), tag.name().as_ref(), section) {
                        (0, name, _) => self.root(name, &tag)?,
                        (1, b"AppendedData", _) => return self.find_appended(&tag, end),
                        (2, b"Piece", _) => self.piece(&tag, start)?,
                        (4, b"DataArray", Some(section)) => self.array(&tag, section, end)?,
                        _ => {}
                    }
                    open.push(tag.name().as_ref().into());
                }
                Event::Text(text) if open.len() == 5 && section.is_some() && !text.trim_ascii().is_empty() => {
                    let array = self.pieces.last_mut().and_then(|piece| piece.arrays.last_mut());
                    for array in array.into_iter().filter(|array| array.text.is_empty()) {
                        array.text = start..end;
                    }
                }
                Event::End(_) if open.len() == 1 => return Ok(()),
                Event::End(_) => drop(open.pop()),
                Event::Eof if open.is_empty() => return Err("there is no `<VTKFile>`, so this is not VTK's XML".into()),
                Event::Eof => return Err(CUT_SHORT.into()),
                _ => {}
            }
        }
    }

    fn root(&mut self, name: &[u8], tag: &BytesStart) -> Result<(), String> {
        let kind = attribute(tag, "type");
        if name != b"VTKFile" || !matches!(&kind[..], b"UnstructuredGrid" | b"PolyData") {
            return Err(format!("{} of type {} is not read; save an unstructured grid", quoted(name), quoted(&kind)));
        }
        self.storage = Storage {
            big_endian: attribute(tag, "byte_order") == b"BigEndian",
            has_long_headers: attribute(tag, "header_type").ends_with(b"64"),
            compressor: attribute(tag, "compressor"),
        };
        Ok(())
    }

    fn find_appended(&mut self, tag: &BytesStart, end: usize) -> Result<(), String> {
        self.is_appended_raw = attribute(tag, "encoding") == b"raw";
        let data = self.bytes.get(end..).unwrap_or_default().trim_ascii_start().strip_prefix(b"_");
        self.appended = data.ok_or("the appended data does not start with `_`")?;
        Ok(())
    }

    fn piece(&mut self, tag: &BytesStart, start: usize) -> Result<(), String> {
        let [points, cells, polygons, strips] = SECTIONS.map(|section| count_or(tag, &format!("NumberOf{section}"), 0));
        self.pieces.push(Piece { counts: [points?, cells?, polygons?, strips?], arrays: Vec::new(), start });
        Ok(())
    }

    fn array(&mut self, tag: &BytesStart, section: usize, end: usize) -> Result<(), String> {
        self.pieces.last_mut().ok_or("an array lies outside any piece")?.arrays.push(Array {
            section,
            name: attribute(tag, "Name").to_ascii_lowercase(),
            kind: Number::named(&attribute(tag, "type"))?,
            components: count_or(tag, "NumberOfComponents", 3)?,
            format: attribute(tag, "format").to_ascii_lowercase(),
            offset: count_or(tag, "offset", 0)?,
            text: end..end,
        });
        Ok(())
    }

    fn add_piece(&self, piece: &Piece, mesh: &mut RawMesh, source: &Source) -> Result<(), String> {
        let at = |offset: usize, cause: String| format!("{}: {cause}", line_at(self.bytes, offset));
        let find = |section: usize, name: &str| {
            let is_it = |array: &&Array| array.section == section && (section == 0 || array.name == name.as_bytes());
            let missing = || at(piece.start, format!("`{}` has no array of {name}", SECTIONS[section]));
            piece.arrays.iter().find(is_it).ok_or_else(missing)
        };
        let first = mesh.points.len();
        if piece.counts[0] > 0 {
            let array = find(0, "points")?;
            let dimension = if array.components == 2 { 2 } else { 3 };
            let point = |input: &mut Input, kind| match dimension {
                2 => Ok(DVec3::new(input.number(kind)?, input.number(kind)?, 0.0)),
                _ => input.point(kind),
            };
            let points = self.storage.numbers(self.encoded(array), piece.counts[0], source, point);
            mesh.points.extend(points.map_err(|cause| at(array.text.start, format!("the points: {cause}")))?);
        }
        for (section, kind) in [(1, None), (2, Some(POLYGON)), (3, Some(STRIP))] {
            let indices = |name: &str, count: usize| {
                let array = find(section, name)?;
                let indices = self.storage.numbers(self.encoded(array), count, source, |input, kind| input.index(kind));
                indices.map_err(|cause| at(array.text.start, format!("the {name}: {cause}")))
            };
            let count = piece.counts[section];
            if count > 0 {
                let ends = indices("offsets", count)?;
                let nodes = indices("connectivity", ends[count - 1] as usize)?;
                let kinds = kind.map_or_else(|| indices("types", count), |kind| Ok(vec![kind; count]))?;
                add_cells(mesh, first, &nodes, &ends, &kinds).map_err(|cause| at(piece.start, cause))?;
            }
        }
        Ok(())
    }

    fn encoded(&self, array: &Array) -> (Encoded<'a>, Number) {
        let appended = self.appended.get(array.offset..).unwrap_or_default();
        let inline = self.bytes.get(array.text.clone()).unwrap_or_default();
        let encoded = match &array.format[..] {
            b"appended" if self.is_appended_raw => Encoded::Raw(appended),
            b"appended" => Encoded::Base64(appended),
            b"binary" => Encoded::Base64(inline),
            _ => Encoded::Text(inline),
        };
        (encoded, array.kind)
    }
}
