//! What the name of an Abaqus element type says of its shape.

use crate::mesh::Element;

/// Families whose name goes on with the number of nodes.
const FLAT: [&str; 14] =
    ["CPS", "CPEG", "CPE", "CGAX", "CAX", "DCAX", "DC2D", "AC2D", "SFM3D", "M3D", "R3D", "DS", "S", "COH2D"];
const SOLID: [&str; 9] = ["C3D", "DC3D", "DCC3D", "AC3D", "EC3D", "Q3D", "COH3D", "SC", "CSS"];

/// The shape and node count of a type given in upper case. Beams, springs, masses and the like have none.
pub fn layout(kind: &str) -> Option<(Element, usize)> {
    let nodes_after = |family: &&str| {
        let digits = kind.strip_prefix(family)?.split(|letter: char| !letter.is_ascii_digit()).next()?;
        digits.parse::<usize>().ok()
    };
    if let Some(nodes) = SOLID.iter().find_map(nodes_after) {
        return match nodes {
            4 | 10 => Some((Element::Tetrahedron, nodes)),
            5 | 13 => Some((Element::Pyramid, nodes)),
            6 | 15 => Some((Element::Prism, nodes)),
            8 | 20 | 27 => Some((Element::Hexahedron, nodes)),
            _ => None,
        };
    }
    let nodes = match kind {
        "STRI3" => 3,
        "STRI65" => 6,
        _ => FLAT.iter().find_map(nodes_after)?,
    };
    match nodes {
        3 | 6 => Some((Element::Triangle, nodes)),
        4 | 8 | 9 => Some((Element::Quadrilateral, nodes)),
        _ => None,
    }
}
