//! What the name of an Abaqus element type says of its shape, and how its faces are numbered.

use crate::mesh::Element;

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Continuum,
    Shell,
    /// A layer between two parts, which may have no thickness.
    Cohesive,
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub element: Element,
    pub nodes: usize,
    pub family: Family,
}

/// Families whose name goes on with the number of nodes, and their dimension.
const FAMILIES: [(&[&str], u8, Family); 5] = [
    (&["C3D", "DC3D", "DCC3D", "AC3D", "EC3D", "Q3D", "SC", "CSS"], 3, Family::Continuum),
    (&["CPS", "CPEG", "CPE", "DC2D", "AC2D"], 2, Family::Continuum),
    (&["SFM3D", "M3D", "R3D", "DS", "S"], 2, Family::Shell),
    (&["COH3D"], 3, Family::Cohesive),
    (&["COH2D"], 2, Family::Cohesive),
];

/// How the names of beams, trusses, springs, masses and connectors begin.
#[rustfmt::skip]
const POINTS_AND_LINES: [&str; 22] = [
    "B2", "B3", "T2D", "T3D", "PIPE", "ELBOW", "FRAME", "R2D", "RB2D", "RB3D", "DC1D", "SPRING", "DASHPOT", "CONN",
    "JOINT", "GAP", "DGAP", "DCOUP", "ITS", "MASS", "ROTARYI", "HEATCAP",
];

/// The layout of a type given in upper case. Points and lines have none.
pub fn layout(kind: &str) -> Result<Option<Layout>, String> {
    if kind.contains("AX") {
        return Err(format!("`{kind}` elements are axisymmetric, which Pliant cannot solve; revolve the mesh"));
    }
    // `D` is CalculiX's element of a pipe network.
    if kind == "D" || POINTS_AND_LINES.iter().any(|start| kind.starts_with(start)) {
        return Ok(None);
    }
    let nodes_after = |start: &&str| {
        let digits = kind.strip_prefix(start)?.split(|letter: char| !letter.is_ascii_digit()).next()?;
        digits.parse::<usize>().ok()
    };
    let found = match kind {
        "STRI3" => Some((3, 2, Family::Shell)),
        "STRI65" => Some((6, 2, Family::Shell)),
        _ => FAMILIES
            .iter()
            .find_map(|&(starts, dimension, family)| Some((starts.iter().find_map(nodes_after)?, dimension, family))),
    };
    let layout = found.and_then(|(nodes, dimension, family)| {
        let element = match (dimension, nodes) {
            (3, 4 | 10) => Element::Tetrahedron,
            (3, 5 | 13) => Element::Pyramid,
            (3, 6 | 15) => Element::Prism,
            (3, 8 | 20 | 27) => Element::Hexahedron,
            (2, 3 | 6) => Element::Triangle,
            (2, 4 | 8 | 9) => Element::Quadrilateral,
            _ => return None,
        };
        Some(Layout { element, nodes, family })
    });
    layout.map(Some).ok_or_else(|| format!("`{kind}` elements are not read; use solids such as `C3D8` in their place"))
}

impl Layout {
    /// The corners of the faces S1, S2 and so on. Those of a flat element are its edges.
    pub fn faces(self) -> &'static [&'static [usize]] {
        match self.element {
            Element::Point | Element::Line => &[],
            Element::Triangle => &[&[0, 1], &[1, 2], &[2, 0]],
            Element::Quadrilateral => &[&[0, 1], &[1, 2], &[2, 3], &[3, 0]],
            Element::Tetrahedron => &[&[0, 1, 2], &[0, 3, 1], &[1, 3, 2], &[2, 3, 0]],
            Element::Pyramid => &[&[0, 1, 2, 3], &[0, 4, 1], &[1, 4, 2], &[2, 4, 3], &[3, 4, 0]],
            Element::Prism => &[&[0, 1, 2], &[3, 5, 4], &[0, 3, 4, 1], &[1, 4, 5, 2], &[2, 5, 3, 0]],
            Element::Hexahedron => {
                &[&[0, 1, 2, 3], &[4, 7, 6, 5], &[0, 4, 5, 1], &[1, 5, 6, 2], &[2, 6, 7, 3], &[3, 7, 4, 0]]
            }
        }
    }

    /// The corners of the face that has this label, in upper case.
    pub fn face(self, label: &str) -> Option<&'static [usize]> {
        let is_flat = self.element.dimension() == 2;
        let number = match (label, self.family) {
            ("SPOS" | "SNEG" | "SP" | "SN", _) | ("" | "S1" | "S2", Family::Shell) if is_flat => {
                return Some(&[0, 1, 2, 3][..self.element.corners()]);
            }
            // CalculiX counts a shell's edges after its two sides.
            (_, Family::Shell) if label.starts_with('S') => label[1..].parse::<usize>().ok()?.checked_sub(2)?,
            _ => label.strip_prefix(['S', 'E'])?.parse().ok()?,
        };
        self.faces().get(number.checked_sub(1)?).copied()
    }
}
