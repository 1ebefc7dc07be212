//! The cell types that VTK's old and new files share.

use crate::mesh::{Element, RawMesh};

pub const POLY_LINE: u32 = 4;
pub const STRIP: u32 = 6;
pub const POLYGON: u32 = 7;

/// Adds the cells whose nodes end at each of `ends`. Nodes count from the point `first`.
pub fn add_cells(mesh: &mut RawMesh, first: usize, nodes: &[u32], ends: &[u32], kinds: &[u32]) -> Result<(), String> {
    if ends.len() != kinds.len() {
        return Err(format!("there are {} cells but {} cell types", ends.len(), kinds.len()));
    }
    let mut start = 0;
    let mut cell = Vec::new();
    for (number, (&end, &kind)) in ends.iter().zip(kinds).enumerate() {
        let mut add = || {
            cell.clear();
            for &node in nodes.get(start..end as usize).ok_or("its offset lies outside the connectivity")? {
                cell.push(mesh.vertex(first + node as usize)?);
            }
            add_cell(mesh, kind, &cell)
        };
        add().map_err(|cause| format!("cell {number}: {cause}"))?;
        start = end as usize;
    }
    Ok(())
}

fn add_cell(mesh: &mut RawMesh, kind: u32, nodes: &[u32]) -> Result<(), String> {
    match (kind, nodes) {
        (0..=POLY_LINE | 21 | 35 | 68 | 75, _) => mesh.points_and_lines += 1,
        (5 | 22 | 34 | 69, _) => mesh.add(Element::Triangle, nodes)?,
        // The further nodes of Bezier cells are not on their edges.
        (76, _) => mesh.add_straight(Element::Triangle, nodes)?,
        (78, _) => mesh.add_straight(Element::Tetrahedron, nodes)?,
        (STRIP, _) => mesh.add_strip(nodes),
        (POLYGON, _) => mesh.add_polygon(nodes.into())?,
        (36, _) => mesh.add_polygon(nodes[..nodes.len() / 2].into())?,
        // Pixels and voxels list their corners row by row.
        (8, &[a, b, c, d]) => mesh.add(Element::Quadrilateral, &[a, b, d, c])?,
        (11, &[a, b, c, d, e, f, g, h]) => mesh.add(Element::Hexahedron, &[a, b, d, c, e, f, h, g])?,
        (9 | 23 | 28 | 30 | 70 | 77, _) => mesh.add(Element::Quadrilateral, nodes)?,
        (10 | 24 | 71, _) => mesh.add(Element::Tetrahedron, nodes)?,
        (12 | 25 | 29 | 33 | 72 | 79, _) => mesh.add(Element::Hexahedron, nodes)?,
        (13 | 26 | 31 | 32 | 73 | 80, _) => mesh.add(Element::Prism, nodes)?,
        (14 | 27 | 37 | 74 | 81, _) => mesh.add(Element::Pyramid, nodes)?,
        _ => return Err(format!("type {kind} with {} nodes is not read; tetrahedralize the mesh first", nodes.len())),
    }
    Ok(())
}
