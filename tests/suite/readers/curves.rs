//! The curved edges of second-order files.

use super::open;
use glam::DVec3;
use pliant::mesh::{Mesh, read};

const CORNERS: [DVec3; 4] = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z];
const VTK: [[usize; 2]; 6] = [[0, 1], [1, 2], [2, 0], [0, 3], [1, 3], [2, 3]];

/// Another for each edge, and in the plane for those of the first three corners.
fn bulge([a, b]: [usize; 2]) -> DVec3 {
    DVec3::new((a + b) as f64, (1 + a * b) as f64, f64::from(a.max(b) == 3)) * 0.01
}

/// An unused node, the middles of these edges, and then the corners, so that the clean-up renumbers all.
fn nodes(order: &[[usize; 2]], size: f64, row: impl Fn(usize, String) -> String) -> String {
    let middles = order.iter().map(|&[a, b]| CORNERS[a].midpoint(CORNERS[b]) + size * bulge([a, b]));
    let corners = CORNERS.into_iter().take(if order.len() == 3 { 3 } else { 4 });
    let all = std::iter::once(DVec3::new(5.0, 5.0, 0.0)).chain(middles).chain(corners);
    (1..).zip(all).map(|(number, at)| row(number, format!("{} {} {}", at.x, at.y, at.z)) + "\n").collect()
}

fn numbered(order: &[[usize; 2]], size: f64) -> String {
    nodes(order, size, |number, place| format!("{number} {place}"))
}

const TETRAHEDRON: &str = "8 9 10 11 2 3 4 5 6 7";

fn gmsh(size: f64) -> Mesh {
    let nodes = numbered(&[[0, 1], [1, 2], [2, 0], [3, 0], [3, 2], [3, 1]], size);
    let text = format!(
        "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n11\n{nodes}$EndNodes\n$Elements\n1\n1 11 0 {TETRAHEDRON}\n$EndElements\n"
    );
    read(&[("a.msh", text)])
}

fn read(files: &[(&str, String)]) -> Mesh {
    open(&files.iter().map(|(name, text)| (*name, text.as_bytes())).collect::<Vec<_>>(), read::read).unwrap()
}

#[test]
fn each_format_gives_each_edge_its_own_node() {
    let abaqus = format!("*NODE\n{}*ELEMENT,TYPE=C3D10\n1 {TETRAHEDRON}\n", numbered(&VTK, 1.0)).replace(' ', ",");
    let medit = format!(
        "MeshVersionFormatted 2\nDimension 3\nVertices 11\n{}TetrahedraP2 1\n{TETRAHEDRON} 0\nEnd\n",
        nodes(&VTK, 1.0, |_, place| place + " 0")
    );
    let vtk = format!(
        "# vtk DataFile Version 2.0\na\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS 11 double\n{}\
         CELLS 1 11\n10 7 8 9 10 1 2 3 4 5 6\nCELL_TYPES 1\n24\n",
        nodes(&VTK, 1.0, |_, place| place)
    );
    let tetgen = format!("11 3 0 0\n{}", numbered(&[[2, 3], [0, 3], [0, 1], [1, 2], [1, 3], [0, 2]], 1.0));
    let triangle = format!("7 2 0 0\n{}", numbered(&[[1, 2], [2, 0], [0, 1]], 1.0));
    for (mesh, edges) in [
        (gmsh(1.0), 6),
        (read(&[("a.inp", abaqus)]), 6),
        (read(&[("a.mesh", medit)]), 6),
        (read(&[("a.vtk", vtk)]), 6),
        (read(&[("a.node", tetgen), ("a.ele", format!("1 10 0\n1 {TETRAHEDRON}\n"))]), 6),
        (read(&[("a.node", triangle), ("a.ele", "1 6 0\n1 5 6 7 2 3 4\n".into())]), 3),
    ] {
        assert_eq!((mesh.curved_edges.len(), &mesh.points[..]), (edges, &CORNERS[..mesh.points.len()]));
        for (ends, found) in &mesh.curved_edges {
            assert!(found.abs_diff_eq(bulge(ends.map(|end| end as usize)), 1e-12), "{ends:?} of {:?}", mesh.notes);
        }
    }
}

#[test]
fn rounding_is_no_curve_and_a_cell_that_would_be_inside_out_is_flattened() {
    assert!(gmsh(1e-4).curved_edges.is_empty());
    let is_flattened = |mesh: Mesh| mesh.notes.iter().any(|note| note.contains("flattened"));
    assert!(!is_flattened(gmsh(1.0)) && is_flattened(gmsh(-4.5)));
}

#[test]
fn a_curved_mesh_is_written_with_its_curves() {
    let (mesh, folder) = (gmsh(1.0), tempfile::tempdir().unwrap());
    let path = folder.path().join("a.vtu");
    pliant::export::write_mesh(&path, &mesh).unwrap();
    let again = read::read(&path).unwrap().curved_edges;
    assert!(mesh.curved_edges.iter().all(|(ends, bulge)| again[ends].abs_diff_eq(*bulge, 1e-12)));
}
