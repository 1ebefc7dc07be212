//! Medit's `.mesh` text. A reference other than 0 becomes a group: `vertex-1`, `edge-1`, `surface-1` or `volume-1`.

use super::input::{Input, Number, coordinate, quoted};
use super::source::Source;
use super::tags::group_name;
use crate::mesh::{Element, RawMesh, group_entry};
use glam::DVec3;
use std::collections::BTreeMap;

/// The keyword, shape and node count of each section of elements.
const SECTIONS: [(&str, Element, usize); 16] = [
    ("Edges", Element::Line, 2),
    ("EdgesP2", Element::Line, 3),
    ("Triangles", Element::Triangle, 3),
    ("TrianglesP2", Element::Triangle, 6),
    ("Quadrilaterals", Element::Quadrilateral, 4),
    ("QuadrilateralsQ2", Element::Quadrilateral, 9),
    ("Tetrahedra", Element::Tetrahedron, 4),
    ("TetrahedraP2", Element::Tetrahedron, 10),
    ("Pyramids", Element::Pyramid, 5),
    ("PyramidsP2", Element::Pyramid, 14),
    ("Prisms", Element::Prism, 6),
    ("Pentahedra", Element::Prism, 6),
    ("PrismsP2", Element::Prism, 18),
    ("Hexahedra", Element::Hexahedron, 8),
    ("Hexaedra", Element::Hexahedron, 8),
    ("HexahedraQ2", Element::Hexahedron, 27),
];

/// The points that carry each reference, by the dimension of what carries it.
type References = BTreeMap<(u8, i64), Vec<u32>>;

pub fn read(bytes: &[u8], _: &Source) -> Result<RawMesh, String> {
    let mut mesh = RawMesh::default();
    let mut references = References::new();
    Input::with_comments(bytes).placed(|input| sections(input, &mut mesh, &mut references))?;
    for ((dimension, reference), points) in references {
        mesh.groups.insert(group_name(dimension, reference), points);
    }
    Ok(mesh)
}

fn sections(input: &mut Input, mesh: &mut RawMesh, references: &mut References) -> Result<(), String> {
    if !input.accept("MeshVersionFormatted") {
        return Err(format!(
            "it starts with {}, not `MeshVersionFormatted`, so it is not Medit text",
            quoted(input.word()?)
        ));
    }
    input.count()?;
    let mut dimension = 3;
    let mut refer = |input: &mut Input, dimension: u8, points: &[u32]| {
        let reference = input.number(Number::Signed(4))? as i64;
        if reference != 0 {
            references.entry((dimension, reference)).or_default().extend(group_entry(points));
        }
        Ok::<_, String>(())
    };
    while let Ok(keyword) = input.word() {
        let is = |name: &str| keyword.eq_ignore_ascii_case(name.as_bytes());
        if is("End") {
            break;
        } else if is("Dimension") {
            dimension =
                Some(input.count()?).filter(|count| (2..=3).contains(count)).ok_or("the dimension must be 2 or 3")?;
        } else if is("Vertices") {
            for _ in 0..input.count()? {
                let mut point = DVec3::ZERO;
                (0..dimension).try_for_each(|axis| input.word().and_then(coordinate).map(|x| point[axis] = x))?;
                refer(input, 0, &[mesh.points.len() as u32])?;
                mesh.points.push(point);
            }
        } else if let Some(&(_, element, node_count)) = SECTIONS.iter().find(|section| is(section.0)) {
            for _ in 0..input.count()? {
                let nodes = (0..node_count).map(|_| vertex(input, mesh)).collect::<Result<Vec<_>, _>>()?;
                refer(input, element.dimension(), &nodes[..element.corners()])?;
                mesh.add(element, &nodes)?;
            }
        } else if lists_cells(keyword) && input.clone().count() != Ok(0) {
            return Err(format!("the elements of {} are not read; mesh at a lower order", quoted(keyword)));
        } else if coordinate(keyword).is_ok() {
            return Err(format!("found {} where a keyword belongs; a count is wrong", quoted(keyword)));
        } else {
            while input.clone().word().is_ok_and(|word| !word[0].is_ascii_uppercase() && !is_known(word)) {
                input.word()?;
            }
        }
    }
    Ok(())
}

fn is_known(word: &[u8]) -> bool {
    let mut keywords = SECTIONS.iter().map(|section| section.0).chain(["Dimension", "Vertices", "End"]);
    lists_cells(word) || keywords.any(|keyword| word.eq_ignore_ascii_case(keyword.as_bytes()))
}

/// Whether the keyword opens a list of faces or solids, of any order, and not a table about them.
fn lists_cells(keyword: &[u8]) -> bool {
    let word = keyword.to_ascii_lowercase();
    let shapes = ["triang", "quadr", "polyg", "tetra", "pyramid", "prism", "penta", "hexa", "polyh"];
    shapes.iter().any(|shape| word.starts_with(shape.as_bytes()))
        && !["ordering", "element", "globalid"].iter().any(|table| word.ends_with(table.as_bytes()))
}

fn vertex(input: &mut Input, mesh: &RawMesh) -> Result<u32, String> {
    match input.text_integer()? {
        number if (1..=mesh.points.len() as i64).contains(&number) => Ok(number as u32 - 1),
        number => Err(format!("an element uses vertex {number}, but there are {}, counted from 1", mesh.points.len())),
    }
}
