//! Gmsh 1, 2.2 and 4.1, text and binary. Physical groups become groups of points.

use super::input::{Input, Number, name, quoted};
use super::source::Source;
use super::tags::{Tags, group_name};
use crate::mesh::{Element, RawMesh, group_entry};
use std::collections::{BTreeMap, HashMap};

const REAL: Number = Number::Real(8);

pub fn read(bytes: &[u8], source: &Source) -> Result<RawMesh, String> {
    let mut file = File { input: Input::new(bytes), ..File::default() };
    file.sections(source).map_err(|cause| format!("{}: {cause}", file.input.place()))?;
    let mut named: BTreeMap<String, BTreeMap<u8, Vec<u32>>> = BTreeMap::new();
    for (group, points) in file.physical {
        let name = file.names.remove(&group).unwrap_or_else(|| group.1.to_string());
        named.entry(name).or_default().entry(group.0 as u8).or_default().extend(points);
    }
    for (name, dimensions) in named {
        let clashes = dimensions.len() > 1;
        for (dimension, points) in dimensions {
            let mut name = if clashes { group_name(dimension, &name) } else { name.clone() };
            while file.mesh.groups.contains_key(&name) {
                name = group_name(dimension, name);
            }
            file.mesh.groups.insert(name, points);
        }
    }
    Ok(file.mesh)
}

#[derive(Default)]
struct File<'a> {
    input: Input<'a>,
    mesh: RawMesh,
    /// The major version; 0 until the header is read.
    version: u8,
    /// The length of a binary count or tag.
    size_bytes: usize,
    nodes: Tags,
    /// The nodes of the element that is being read.
    element: Vec<u32>,
    /// These three are keyed by (dimension, tag).
    names: HashMap<(i64, i64), String>,
    entity_groups: HashMap<(i64, i64), Vec<i64>>,
    physical: BTreeMap<(i64, i64), Vec<u32>>,
}

impl File<'_> {
    fn sections(&mut self, source: &Source) -> Result<(), String> {
        while let Ok(word) = self.input.word() {
            // Gmsh itself passes over whatever stands between sections.
            let Some(name) = word.strip_prefix(b"$") else { continue };
            self.input.rest_of_line();
            let end = [b"$End", name].concat();
            match (name.to_ascii_lowercase().as_slice(), self.version) {
                (b"meshformat", _) => self.header()?,
                (b"physicalnames", _) => self.physical_names()?,
                (b"entities", 4) => self.entities(false)?,
                (b"partitionedentities", 4) => self.partitioned_entities()?,
                (b"nodes", 2) => self.nodes_2(false)?,
                (b"parametricnodes", 2) => self.nodes_2(true)?,
                (b"nodes", 4) => self.nodes_4()?,
                (b"elements", 2) => self.elements_2()?,
                (b"elements", 4) => self.elements_4(source)?,
                (b"nod" | b"noe", 0 | 1) => {
                    self.version = 1;
                    self.nodes_2(false)?;
                }
                (b"elm", 1) => self.elements_1()?,
                _ => {
                    // Binary data may run straight into the closing word.
                    let ends = |word: &[u8]| word[word.len().saturating_sub(end.len())..].eq_ignore_ascii_case(&end);
                    while !ends(self.input.word()?) {}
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
        self.size_bytes = if self.input.text_integer()? == 4 || self.version == 2 { 4 } else { 8 };
        if self.input.binary {
            self.input.rest_of_line();
            self.input.big_endian = self.input.raw(4)? != 1;
        }
        Ok(())
    }

    fn physical_names(&mut self) -> Result<(), String> {
        for _ in 0..self.input.count()? {
            let group = (self.input.text_integer()?, self.input.text_integer()?);
            self.names.insert(group, name(self.input.rest_of_line()));
        }
        Ok(())
    }

    fn partitioned_entities(&mut self) -> Result<(), String> {
        let (_partitions, ghosts) = (self.size()?, self.size()?);
        self.input.skip((ghosts as usize).saturating_mul(2), Number::Signed(4))?;
        self.entities(true)
    }

    fn entities(&mut self, are_partitioned: bool) -> Result<(), String> {
        for (dimension, count) in (0..).zip(self.four_sizes()?) {
            for _ in 0..count {
                let tag = self.integer()?;
                let mut parent_dimension = dimension;
                if are_partitioned {
                    (parent_dimension, _, _) = (self.integer()?, self.integer()?, self.list()?);
                }
                self.input.skip(if dimension == 0 { 3 } else { 6 }, REAL)?;
                let groups = self.list()?;
                // The wall between two partitions repeats the groups of the volume that it lies in.
                if parent_dimension == dimension {
                    self.entity_groups.insert((dimension, tag), groups);
                }
                if dimension > 0 {
                    self.list()?;
                }
            }
        }
        Ok(())
    }

    fn node(&mut self, tag: i64) -> Result<(), String> {
        self.nodes.push("node", tag)?;
        self.mesh.points.push(self.input.point(REAL)?);
        Ok(())
    }

    fn nodes_2(&mut self, are_parametric: bool) -> Result<(), String> {
        let count = self.input.count()?;
        self.input.rest_of_line();
        for _ in 0..count {
            self.size().and_then(|tag| self.node(tag))?;
            if are_parametric {
                let (dimension, _) = (self.integer()?, self.integer()?);
                self.input.skip(dimension as usize % 3, REAL)?;
            }
        }
        Ok(())
    }

    fn nodes_4(&mut self) -> Result<(), String> {
        for _ in 0..self.four_sizes()?[0] {
            let [dimension, _, parametric, count] = self.block()?;
            for tag in (0..count).map(|_| self.size()).collect::<Result<Vec<_>, _>>()? {
                self.node(tag)?;
                self.input.skip(if parametric == 1 { dimension as usize } else { 0 }, REAL)?;
            }
        }
        Ok(())
    }

    fn elements_1(&mut self) -> Result<(), String> {
        for _ in 0..self.input.count()? {
            let [_, kind, group, _] = [self.integer()?, self.integer()?, self.integer()?, self.integer()?];
            let (element, expected) = layout(kind)?;
            let listed = self.input.count()?;
            if listed != expected {
                return Err(format!("an element of type {kind} has {listed} nodes, but needs {expected}"));
            }
            self.element((element, listed), &[group])?;
        }
        Ok(())
    }

    fn elements_2(&mut self) -> Result<(), String> {
        let mut left = self.input.text_integer()?;
        self.input.rest_of_line();
        while left > 0 {
            // Text: id, kind, tag count. Binary: kind, element count, tag count, and then each element's id.
            let (first, second, tags) = (self.integer()?, self.integer()?, self.integer()?);
            let (kind, count) = if self.input.binary { (first, second.max(1)) } else { (second, 1) };
            let layout = layout(kind)?;
            for _ in 0..count {
                if self.input.binary {
                    self.integer()?;
                }
                let group = if tags > 0 { self.integer()? } else { 0 };
                (1..tags).try_for_each(|_| self.integer().map(drop))?;
                self.element(layout, &[group])?;
            }
            left -= count;
        }
        Ok(())
    }

    fn elements_4(&mut self, source: &Source) -> Result<(), String> {
        for _ in 0..self.four_sizes()?[0] {
            let [dimension, entity, kind, count] = self.block()?;
            let layout = layout(kind)?;
            let groups = self.entity_groups.get(&(dimension, entity)).cloned().unwrap_or_default();
            source.reserve(groups.len(), size_of::<i64>())?;
            for _ in 0..count {
                source.reserve(groups.len(), size_of::<u32>() * layout.0.corners())?;
                self.size()?;
                self.element(layout, &groups)?;
            }
        }
        Ok(())
    }

    fn element(&mut self, (element, node_count): (Element, usize), groups: &[i64]) -> Result<(), String> {
        self.element.clear();
        for _ in 0..node_count {
            let tag = self.size()?;
            self.element.push(self.nodes.node(tag)?);
        }
        for &group in groups.iter().filter(|&&group| group != 0) {
            let members = self.physical.entry((element.dimension().into(), group.saturating_abs())).or_default();
            members.extend(group_entry(&self.element[..element.corners()]));
        }
        Ok(self.mesh.add(element, &self.element)?)
    }

    #[inline]
    fn integer(&mut self) -> Result<i64, String> {
        if self.input.binary { Ok(i64::from(self.input.raw(4)? as i32)) } else { self.input.text_integer() }
    }

    #[inline]
    fn size(&mut self) -> Result<i64, String> {
        let size =
            if self.input.binary { self.input.raw(self.size_bytes)? as i64 } else { self.input.text_integer()? };
        if size < 0 { Err("a count or tag is negative".into()) } else { Ok(size) }
    }

    fn list(&mut self) -> Result<Vec<i64>, String> {
        (0..self.size()?).map(|_| self.integer()).collect()
    }

    fn four_sizes(&mut self) -> Result<[i64; 4], String> {
        Ok([self.size()?, self.size()?, self.size()?, self.size()?])
    }

    fn block(&mut self) -> Result<[i64; 4], String> {
        Ok([self.integer()?, self.integer()?, self.integer()?, self.size()?])
    }
}

/// The shape and node count of an element type.
fn layout(kind: i64) -> Result<(Element, usize), String> {
    /// (type, nodes) for each order.
    type Orders = &'static [(i64, usize)];
    #[rustfmt::skip]
    const FAMILIES: [(Element, Orders); 8] = [
        (Element::Tetrahedron, &[(4, 4), (11, 10), (29, 20), (30, 35), (31, 56), (71, 84), (72, 120), (73, 165),
            (74, 220), (75, 286), (137, 16), (32, 22), (33, 28)]),
        (Element::Triangle, &[(2, 3), (9, 6), (20, 9), (21, 10), (22, 12), (23, 15), (24, 15), (25, 21), (42, 28),
            (43, 36), (44, 45), (45, 55), (46, 66)]),
        (Element::Hexahedron, &[(5, 8), (12, 27), (17, 20), (92, 64), (93, 125), (94, 216), (99, 32), (100, 44)]),
        (Element::Prism, &[(6, 6), (13, 18), (18, 15), (90, 40), (91, 75), (106, 126), (111, 24), (112, 33)]),
        (Element::Pyramid, &[(7, 5), (14, 14), (19, 13), (118, 30), (119, 55), (120, 91), (125, 21), (126, 29)]),
        (Element::Quadrilateral, &[(3, 4), (10, 9), (16, 8), (36, 16), (37, 25), (38, 36), (39, 12), (40, 16),
            (41, 20), (47, 49), (48, 64), (49, 81), (50, 100), (51, 121)]),
        (Element::Line, &[(1, 2), (8, 3), (26, 4), (27, 5), (28, 6), (62, 7), (63, 8), (64, 9), (65, 10), (66, 11)]),
        (Element::Point, &[(15, 1)]),
    ];
    let find = |&(element, orders): &(Element, Orders)| {
        orders.iter().find(|order| order.0 == kind).map(|order| (element, order.1))
    };
    FAMILIES.iter().find_map(find).ok_or_else(|| format!("element type {kind} is not read; mesh at a lower order"))
}
