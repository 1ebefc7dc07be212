//! Vega FEM's `.veg`, of tetrahedra or cubes. Element sets become groups.

use super::input::{CUT_SHORT, count, integer, name, point, quoted};
use super::source::{Included, Source};
use super::tags::Tags;
use crate::mesh::{Element, RawMesh, group_entry};

pub fn read(bytes: &[u8], source: &Source) -> Result<RawMesh, String> {
    let mut file = File::default();
    source.rows(bytes, &mut |row| file.take(row))?;
    if file.left > 0 { Err(format!("{} rows are missing: {CUT_SHORT}", file.left)) } else { Ok(file.mesh) }
}

/// What the next row holds.
#[derive(Clone, Default)]
enum Next {
    #[default]
    Nothing,
    VertexCount,
    Vertex,
    ElementType,
    ElementCount(Element),
    Element(Element),
    Members(String),
}

#[derive(Default)]
struct File {
    mesh: RawMesh,
    next: Next,
    /// The rows that the last count still promises.
    left: usize,
    nodes: Tags,
    elements: Vec<Vec<u32>>,
}

impl File {
    fn take(&mut self, row: &[u8]) -> Included {
        let row = row.split(|&byte| byte == b'#').next().unwrap_or_default();
        let parts = row.split(|byte| byte.is_ascii_whitespace() || *byte == b',');
        let words: Vec<&[u8]> = parts.filter(|word| !word.is_empty()).collect();
        let Some(first) = words.first() else { return Ok(None) };
        if !first.starts_with(b"*") {
            return self.data(&words).map(|()| None);
        }
        let argument = name(row.get(first.len()..).unwrap_or_default());
        self.next = match &first.to_ascii_lowercase()[..] {
            b"*include" => return Ok(Some(argument)),
            _ if self.left > 0 => return Err(format!("{} rows are missing before this; a count is wrong", self.left)),
            b"*vertices" => Next::VertexCount,
            b"*elements" => Next::ElementType,
            b"*set" => Next::Members(argument),
            _ => Next::Nothing,
        };
        Ok(None)
    }

    fn data(&mut self, words: &[&[u8]]) -> Result<(), String> {
        if matches!(self.next, Next::Vertex | Next::Element(_)) {
            self.left = self.left.checked_sub(1).ok_or("there are more rows than announced; a count is wrong")?;
        }
        match self.next.clone() {
            Next::Nothing => {}
            Next::VertexCount => (self.left, self.next) = (count(words[0])?, Next::Vertex),
            Next::Vertex => {
                // Commas may part the fields, so decimal commas show only in their number.
                if words.len() > 5 && words[1..].iter().all(|word| integer(word).is_ok()) {
                    return Err("a vertex has too many numbers; write decimals with a point".into());
                }
                self.nodes.push("node", integer(words[0])?)?;
                self.mesh.points.push(point(&words[1..], 3)?);
            }
            Next::ElementType => {
                self.next = Next::ElementCount(match &words[0].to_ascii_lowercase()[..] {
                    b"tet" | b"tets" => Element::Tetrahedron,
                    b"cubic" => Element::Hexahedron,
                    _ => return Err(format!("found {} where `TET` or `CUBIC` belongs", quoted(words[0]))),
                });
            }
            Next::ElementCount(element) => (self.left, self.next) = (count(words[0])?, Next::Element(element)),
            Next::Element(element) => {
                let tags = words[1..].iter().take(element.corners());
                let nodes = tags.map(|word| self.nodes.node(integer(word)?)).collect::<Result<Vec<_>, _>>()?;
                self.mesh.add(element, &nodes)?;
                self.elements.push(nodes);
            }
            Next::Members(set) => {
                let members = self.mesh.groups.entry(set).or_default();
                for word in words {
                    // Sets count from 1, unless the whole file counts from 0.
                    let index = count(word)?.wrapping_sub(usize::from(self.nodes.find(0).is_none()));
                    let missing = || format!("a set has element {}, which is not listed", quoted(word));
                    members.extend(group_entry(self.elements.get(index).ok_or_else(missing)?));
                }
            }
        }
        Ok(())
    }
}
