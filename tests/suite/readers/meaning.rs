//! What a file means by its sets and element types, and the orders and dialects that its own program takes.

use super::{describe, open, text_of};
use pliant::mesh::read::{self, Facts};
use pliant::mesh::{Mesh, Region, Selection};

/// Two unit cubes along x. Nodes 1 to 4 are at x = 0, 5 to 8 at x = 1, and 9 to 12 at x = 2.
const NODES: &str = "*NODE\n1, 0, 0, 0\n2, 0, 1, 0\n3, 0, 1, 1\n4, 0, 0, 1\n5, 1, 0, 0\n6, 1, 1, 0\n7, 1, 1, 1\n\
                     8, 1, 0, 1\n9, 2, 0, 0\n10, 2, 1, 0\n11, 2, 1, 1\n12, 2, 0, 1\n";
const ELEMENTS: &str = "*ELEMENT, TYPE=C3D8, ELSET=ALL\n1, 1, 2, 3, 4, 5, 6, 7, 8\n2, 5, 6, 7, 8, 9, 10, 11, 12\n";

fn deck(text: &str) -> Mesh {
    open(&[("a.inp", text.as_bytes())], read::read).unwrap()
}

/// The volume of the cells that a group selects.
pub fn volume_of(mesh: &Mesh, group: &str) -> f64 {
    let cells = Selection(vec![Region { group: Some(group.into()), ..Region::default() }]).cells(mesh).unwrap();
    cells.into_iter().map(|cell| mesh.measure(mesh.cell(cell as usize))).sum()
}

#[test]
fn a_node_set_gives_the_points_and_an_element_set_of_its_name_the_cells() {
    let sets = ["*NSET, NSET=Wall\n1, 2, 3, 4\n", "*ELSET, ELSET=WALL\n2\n"];
    for sets in [sets.concat(), [sets[1], sets[0]].concat()] {
        let mesh = deck(&format!("{NODES}{ELEMENTS}{sets}"));
        assert_eq!(mesh.groups["Wall"], [0, 1, 2, 3]);
        assert!((volume_of(&mesh, "Wall") - 1.0).abs() < 1e-12);
    }
}

#[test]
fn the_sets_of_a_part_and_of_the_assembly_stay_apart() {
    let mesh = deck(&format!(
        "*PART, NAME=P\n{NODES}{ELEMENTS}*NSET, NSET=Set-1\n1, 2\n*END PART\n*ASSEMBLY\n*INSTANCE, NAME=P-1, PART=P\n\
         *END INSTANCE\n*NSET, NSET=Set-1, INSTANCE=P-1\n11, 12\n*END ASSEMBLY\n"
    ));
    assert_eq!([&mesh.groups["Set-1"], &mesh.groups["P-1.Set-1"]], [&[10, 11], &[0, 1]]);
}

#[test]
fn a_surface_is_a_group_of_its_faces() {
    let mesh = deck(&format!(
        "{NODES}{ELEMENTS}*NSET, NSET=END\n9\n*SURFACE, NAME=END\n2, S2\n*SURFACE, NAME=SIDE\nALL, S3\n\
         *SURFACE, NAME=TIP, TYPE=NODE\nEND\n12\n"
    ));
    let expected: [(&str, &[u32]); 4] =
        [("END", &[8]), ("surface-END", &[8, 9, 10, 11]), ("SIDE", &[0, 1, 4, 5, 8, 9]), ("TIP", &[8, 11])];
    expected.into_iter().for_each(|(name, points)| assert_eq!(mesh.groups[name], points, "{name}"));
}

#[test]
fn gmsh_groups_of_one_number_or_name_are_told_apart_by_dimension() {
    let mesh = |names: &str| {
        let text = format!(
            "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n{names}$Nodes\n4\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 0 0 1\n$EndNodes\n\
             $Elements\n3\n1 15 2 7 1 4\n2 2 2 1 1 1 2 3\n3 4 2 1 1 1 2 3 4\n$EndElements\n"
        );
        let groups = open(&[("a.msh", text.as_bytes())], read::read).unwrap().groups;
        groups.iter().map(|(name, points)| format!("{name}:{}", points.len())).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(mesh(""), "7:1 surface-1:3 volume-1:4");
    assert_eq!(mesh("$PhysicalNames\n2\n2 1 \"a\"\n3 1 \"a\"\n$EndPhysicalNames\n"), "7:1 surface-a:3 volume-a:4");
    assert_eq!(mesh("$PhysicalNames\n1\n2 1 \"a\"\n$EndPhysicalNames\n"), "1:4 7:1 a:3");
}

#[test]
fn elements_that_cannot_be_honoured_are_refused_by_name() {
    for kind in ["GK3D8", "CIN3D8", "U1", "CAX8", "CGAX8R", "DCAX8"] {
        let text = format!("{NODES}{ELEMENTS}*ELEMENT, TYPE={kind}\n3, 1, 2, 3, 4, 5, 6, 7, 8\n");
        assert!(describe("a.inp", text.as_bytes()).unwrap_err().message().contains(kind), "{kind}");
    }
    let with_a_beam = describe("a.inp", format!("{NODES}{ELEMENTS}*ELEMENT, TYPE=B31\n3, 1, 9\n").as_bytes());
    assert_eq!(with_a_beam.unwrap().elements, 2);
    let medit = text_of("box.mesh").replace("End", "TetrahedraP3\n1\n1 2 3 4\nEnd");
    assert!(describe("a.mesh", medit.as_bytes()).unwrap_err().message().contains("TetrahedraP3"));
}

#[test]
fn a_deck_is_read_in_any_order_and_a_node_takes_its_last_place() {
    let volume = |text: String| deck(&text).volume().unwrap();
    assert!((volume(format!("*NSET, NSET=A\n1\n{ELEMENTS}{NODES}")) - 2.0).abs() < 1e-12);
    let moved = "*NODE\n9, 3, 0, 0\n10, 3, 1, 0\n11, 3, 1, 1\n12, 3, 0, 1\n";
    assert!((volume(format!("{NODES}{ELEMENTS}{moved}")) - 3.0).abs() < 1e-12);
}

#[test]
fn an_include_is_looked_for_in_the_jobs_folder_and_then_beside_its_file() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("mesh")).unwrap();
    let files = [
        ("job.inp", "*INCLUDE, INPUT=mesh/all.inp\n"),
        ("mesh/all.inp", "*INCLUDE, INPUT=mesh/nodes.inp\n*INCLUDE, INPUT=elements.inp\n"),
        ("mesh/nodes.inp", NODES),
        ("mesh/elements.inp", ELEMENTS),
    ];
    let paths = files.map(|(name, _)| folder.path().join(name));
    paths.iter().zip(files).for_each(|(path, (_, text))| std::fs::write(path, text).unwrap());
    assert_eq!(read::describe(&paths[0]).unwrap().elements, 2);
    assert_eq!(read::files(&paths[0]), paths);
}

#[test]
fn gmsh_1_is_read_with_its_groups() {
    let text = "$NOD\n4\n1 0 0 0\n2 1 0 0\n3 0 1 0\n9 0 0 6\n$ENDNOD\n\
                $ELM\n2\n1 2 5 1 3 1 2 3\n2 4 8 1 4 1 2 3 9\n$ENDELM\n";
    let Facts { volume, groups, .. } = describe("a.msh", text.as_bytes()).unwrap();
    assert_eq!((volume, groups), (Some(1.0), vec!["5".into(), "8".into()]));
}

#[test]
fn a_vtk_file_may_have_bit_arrays_or_be_xml() {
    let head = |form: &str| format!("# vtk DataFile Version 3.0\nt\n{form}\nDATASET POLYDATA\nFIELD f 1\nb 1 10 bit\n");
    let text = head("ASCII") + "1 0 1 1 0 0 1 1\n0 1\nPOINTS 3 float\n0 0 0 2 0 0 0 1 0\nPOLYGONS 1 4\n3 0 1 2\n";
    let binary = [
        head("BINARY").as_bytes(),
        b"\xb3\x40\nPOINTS 3 float\n",
        [0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_be_bytes).as_flattened(),
        b"\nPOLYGONS 1 4\n",
        [3, 0, 1, 2].map(i32::to_be_bytes).as_flattened(),
    ]
    .concat();
    for bytes in [text.as_bytes(), &binary] {
        assert_eq!(describe("a.vtk", bytes).unwrap().volume, Some(1.0));
    }
    let xml = super::samples::vtu("raw", "ZLib");
    assert_eq!(describe("a.vtk", &xml).unwrap(), describe("a.vtu", &xml).unwrap());
}
