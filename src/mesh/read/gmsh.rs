//! Gmsh 2.2 and 4.1, text and binary. Physical groups become groups of points.

use super::{coordinate, quoted};
use crate::mesh::RawMesh;
use glam::DVec3;
use std::collections::{BTreeMap, HashMap};

pub fn read(bytes: &[u8]) -> Result<RawMesh, String> {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let mut file = File { input: Input { bytes, ..Input::default() }, ..File::default() };
    file.sections().map_err(|cause| format!("{}: {cause}", file.input.place()))?;
    for (group, points) in file.physical {
        let name = file.names.remove(&group).unwrap_or_else(|| group.1.to_string());
        file.mesh.groups.entry(name).or_default().extend(points);
    }
    Ok(file.mesh)
}

#[derive(Default)]
struct File<'a> {
    input: Input<'a>,
    mesh: RawMesh,
    /// The major version; 0 until the header is read.
    version: u8,
    /// Node tag to index.
    nodes: HashMap<u64, u32>,
    /// These three are keyed by (dimension, tag).
    names: HashMap<(i64, i64), String>,
    entity_groups: HashMap<(i64, i64), Vec<i64>>,
    physical: BTreeMap<(i64, i64), Vec<u32>>,
}

impl File<'_> {
    fn sections(&mut self) -> Result<(), String> {
        while let Ok(word) = self.input.word() {
            // Gmsh itself passes over whatever stands between sections.
            let Some(name) = word.strip_prefix(b"$") else { continue };
            self.input.rest_of_line();
            let end = [b"$End", name].concat();
            match (name.to_ascii_lowercase().as_slice(), self.version) {
                (b"meshformat", _) => self.header()?,
                (b"physicalnames", _) => self.physical_names()?,
                (b"entities", 4) => self.entities()?,
                (b"nodes", 2) => self.nodes_2()?,
                (b"nodes", 4) => self.nodes_4()?,
                (b"elements", 2) => self.elements_2()?,
                (b"elements", 4) => self.elements_4()?,
                _ => {
                    while !self.input.word()?.eq_ignore_ascii_case(&end) {}
                    continue;
                }
            }
            let word = self.input.word()?;
            if !word.eq_ignore_ascii_case(&end) {
                return Err(format!("found {} where {} belongs; a count is wrong", quoted(word), quoted(&end)));
            }
        }
        if self.version == 0 { Err("no `$MeshFormat` was found, so this is not a Gmsh file".into()) } else { Ok(()) }
    }

    fn header(&mut self) -> Result<(), String> {
        self.version = match self.input.word()? {
            b"2" | b"2.0" | b"2.1" | b"2.2" => 2,
            b"4.1" => 4,
            other => return Err(format!("Gmsh format {} is not read; save it as 2.2 or 4.1", quoted(other))),
        };
        self.input.binary = self.input.text_integer()? == 1;
        self.input.size_bytes = if self.input.text_integer()? == 4 || self.version == 2 { 4 } else { 8 };
        if self.input.binary {
            self.input.rest_of_line();
            self.input.big_endian = self.input.raw(4)? != 1;
        }
        Ok(())
    }

    fn physical_names(&mut self) -> Result<(), String> {
        for _ in 0..self.input.text_integer()? {
            let group = (self.input.text_integer()?, self.input.text_integer()?);
            let name = String::from_utf8_lossy(self.input.rest_of_line());
            self.names.insert(group, name.trim().trim_matches('"').into());
        }
        Ok(())
    }

    fn entities(&mut self) -> Result<(), String> {
        let input = &mut self.input;
        for (dimension, count) in (0..).zip([input.size()?, input.size()?, input.size()?, input.size()?]) {
            for _ in 0..count {
                let tag = input.integer()?;
                input.skip_reals(if dimension == 0 { 3 } else { 6 })?;
                self.entity_groups.insert((dimension, tag), input.list()?);
                if dimension > 0 {
                    input.list()?;
                }
            }
        }
        Ok(())
    }

    fn node(&mut self, tag: u64) -> Result<(), String> {
        if self.nodes.insert(tag, self.mesh.points.len() as u32).is_some() {
            return Err(format!("node {tag} is listed twice"));
        }
        self.mesh.points.push(DVec3::new(self.input.real()?, self.input.real()?, self.input.real()?));
        Ok(())
    }

    fn nodes_2(&mut self) -> Result<(), String> {
        let count = self.input.text_integer()?;
        self.input.rest_of_line();
        (0..count).try_for_each(|_| self.input.size().and_then(|tag| self.node(tag)))
    }

    fn nodes_4(&mut self) -> Result<(), String> {
        for _ in 0..self.input.block_count()? {
            let (dimension, _, parametric, count) = self.input.block()?;
            for tag in (0..count).map(|_| self.input.size()).collect::<Result<Vec<_>, _>>()? {
                self.node(tag)?;
                self.input.skip_reals(if parametric == 1 { dimension } else { 0 })?;
            }
        }
        Ok(())
    }

    fn elements_2(&mut self) -> Result<(), String> {
        let mut left = self.input.text_integer()?;
        self.input.rest_of_line();
        while left > 0 {
            // Text: id, kind, tag count. Binary: kind, element count, tag count, and then each element's id.
            let (first, second, tags) = (self.input.integer()?, self.input.integer()?, self.input.integer()?);
            let (kind, count) = if self.input.binary { (first, second.max(1)) } else { (second, 1) };
            for _ in 0..count {
                if self.input.binary {
                    self.input.integer()?;
                }
                let group = if tags > 0 { self.input.integer()? } else { 0 };
                (1..tags).try_for_each(|_| self.input.integer().map(drop))?;
                self.element(kind, &[group])?;
            }
            left -= count;
        }
        Ok(())
    }

    fn elements_4(&mut self) -> Result<(), String> {
        for _ in 0..self.input.block_count()? {
            let (dimension, entity, kind, count) = self.input.block()?;
            let groups = self.entity_groups.get(&(dimension, entity)).cloned().unwrap_or_default();
            (0..count).try_for_each(|_| self.input.size().and_then(|_| self.element(kind, &groups)))?;
        }
        Ok(())
    }

    fn element(&mut self, kind: i64, groups: &[i64]) -> Result<(), String> {
        let (dimension, corner_count, node_count) = layout(kind)?;
        let mut corners = [0; 4];
        for k in 0..node_count {
            let tag = self.input.size()?;
            let node =
                self.nodes.get(&tag).ok_or_else(|| format!("an element uses node {tag}, which is not listed"))?;
            if let Some(corner) = corners[..corner_count].get_mut(k) {
                *corner = *node;
            }
        }
        for &group in groups.iter().filter(|&&group| group != 0) {
            self.physical.entry((dimension, group.saturating_abs())).or_default().extend(&corners[..corner_count]);
        }
        match dimension {
            3 => self.mesh.tetrahedra.push(corners),
            2 => self.mesh.faces.push(corners[..corner_count].to_vec()),
            _ => {}
        }
        Ok(())
    }
}

/// The dimension, corner count and node count of an element type.
fn layout(kind: i64) -> Result<(i64, usize, usize), String> {
    /// Dimension, corners, and (type, nodes) for each order.
    type Family = (i64, usize, &'static [(i64, usize)]);
    const FAMILIES: [Family; 5] = [
        (3, 4, &[(4, 4), (11, 10), (29, 20), (30, 35), (31, 56)]),
        (2, 3, &[(2, 3), (9, 6), (20, 9), (21, 10), (22, 12), (23, 15), (24, 15), (25, 21)]),
        (2, 4, &[(3, 4), (10, 9), (16, 8), (36, 16), (37, 25), (38, 36)]),
        (1, 2, &[(1, 2), (8, 3), (26, 4), (27, 5), (28, 6)]),
        (0, 1, &[(15, 1)]),
    ];
    let find = |&(dimension, corners, orders): &Family| {
        orders.iter().find(|order| order.0 == kind).map(|order| (dimension, corners, order.1))
    };
    FAMILIES.iter().find_map(find).ok_or_else(|| {
        format!("element type {kind} (a hexahedron, prism or other) is not read; mesh the body with tetrahedra")
    })
}

/// Numbers from text or binary alike.
#[derive(Default)]
struct Input<'a> {
    bytes: &'a [u8],
    at: usize,
    binary: bool,
    big_endian: bool,
    size_bytes: usize,
}

const CUT_SHORT: &str = "the file ends too early; it may have been cut short";

impl<'a> Input<'a> {
    fn place(&self) -> String {
        let line = 1 + self.bytes[..self.at].iter().filter(|&&byte| byte == b'\n').count();
        if self.binary { format!("byte {}", self.at) } else { format!("line {line}") }
    }

    fn take_while(&mut self, wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        let rest = &self.bytes[self.at..];
        let length = rest.iter().position(|byte| !wanted(byte)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn word(&mut self) -> Result<&'a [u8], String> {
        self.take_while(u8::is_ascii_whitespace);
        Some(self.take_while(|byte| !byte.is_ascii_whitespace()))
            .filter(|word| !word.is_empty())
            .ok_or_else(|| CUT_SHORT.into())
    }

    fn rest_of_line(&mut self) -> &'a [u8] {
        let line = self.take_while(|byte| !b"\r\n".contains(byte));
        for ending in b"\r\n" {
            self.at += usize::from(self.bytes.get(self.at) == Some(ending));
        }
        line
    }

    fn text_integer(&mut self) -> Result<i64, String> {
        let word = self.word()?;
        let value = str::from_utf8(word).ok().and_then(|digits| digits.parse().ok());
        value.ok_or_else(|| format!("found {} where a whole number belongs", quoted(word)))
    }

    fn raw(&mut self, length: usize) -> Result<u64, String> {
        let bytes = self.bytes.get(self.at..self.at + length).ok_or(CUT_SHORT)?;
        self.at += length;
        let shift_in = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        Ok(if self.big_endian { bytes.iter().fold(0, shift_in) } else { bytes.iter().rev().fold(0, shift_in) })
    }

    fn integer(&mut self) -> Result<i64, String> {
        if self.binary { Ok(i64::from(self.raw(4)? as i32)) } else { self.text_integer() }
    }

    fn size(&mut self) -> Result<u64, String> {
        if self.binary {
            return self.raw(self.size_bytes);
        }
        self.text_integer()?.try_into().map_err(|_| "a count or tag is negative".into())
    }

    fn real(&mut self) -> Result<f64, String> {
        if !self.binary {
            return coordinate(self.word()?);
        }
        Some(f64::from_bits(self.raw(8)?)).filter(|x| x.is_finite()).ok_or_else(|| "a coordinate is not finite".into())
    }

    fn skip_reals(&mut self, count: i64) -> Result<(), String> {
        (0..count).try_for_each(|_| if self.binary { self.raw(8).map(drop) } else { self.word().map(drop) })
    }

    fn list(&mut self) -> Result<Vec<i64>, String> {
        (0..self.size()?).map(|_| self.integer()).collect()
    }

    /// The first of the four numbers that open `$Nodes` and `$Elements`.
    fn block_count(&mut self) -> Result<u64, String> {
        Ok([self.size()?, self.size()?, self.size()?, self.size()?][0])
    }

    fn block(&mut self) -> Result<(i64, i64, i64, u64), String> {
        Ok((self.integer()?, self.integer()?, self.integer()?, self.size()?))
    }
}
