//! Shapes, readers and selections.

use crate::support::{assert_near, seeded};
use glam::{DVec2, DVec3};
use pliant::mesh::{Mesh, Pose, Selection, read, shapes};
use proptest::prelude::*;

fn volume(mesh: &Mesh) -> f64 {
    assert!(mesh.cells().all(|cell| mesh.measure(cell) > 0.0));
    mesh.cells().map(|cell| mesh.measure(cell)).sum()
}

fn load(name: &str, bytes: &[u8]) -> Result<Mesh, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    Ok(read::read(&folder.path().join(name))?)
}

/// Two tetrahedra of volume 1/6 and 1/3, the second inside out and listed twice. Node tags have gaps and no order.
const GMSH_2: &str = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$PhysicalNames\n1\n2 7 \"the foot\"\n$EndPhysicalNames\n\
    $Nodes\n6\n30 0 1 0\n10 0 0 0\n99 5 5 5\n20 1 0 0\n40 0 0 1\n50 1 1 1\n$EndNodes\n\
    $Elements\n4\n1 2 2 7 1 10 20 30\n2 4 2 0 1 10 20 30 40\n3 4 2 8 1 20 30 50 40\n4 4 2 9 1 20 30 50 40\n$EndElements\n";

const GMSH_4: &str = "$MeshFormat\n4.1 0 8\n$EndMeshFormat\n$PhysicalNames\n1\n2 7 \"the foot\"\n$EndPhysicalNames\n\
    $Entities\n0 0 1 1\n1 0 0 0 1 1 0 1 7 0\n1 0 0 0 1 1 1 0 1 1\n$EndEntities\n\
    $Nodes\n2 6 10 99\n2 1 1 3\n30\n10\n99\n0 1 0 0.5 0.5\n0 0 0 0.5 0.5\n5 5 5 0.5 0.5\n3 1 0 3\n20\n40\n50\n1 0 0\n0 0 1\n1 1 1\n$EndNodes\n\
    $Elements\n2 3 1 3\n2 1 2 1\n1 10 20 30\n3 1 4 2\n2 10 20 30 40\n3 20 30 50 40\n$EndElements\n";

/// An L of area 3, as one concave polygon, with an unused vertex and indices of each kind.
const OBJ: &str =
    "# an L\no sheet\nv 2 0 0\nv 2 1 0\nv 9 9 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nf 1/1/1 2//1 4/1 \\\n -3 -2 -1\n";

fn gmsh_binary(version: &str) -> Vec<u8> {
    let ints = |values: &[i32]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>();
    let sizes = |values: &[u64]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>();
    let corner =
        |k: usize| [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z * 3.0][k].to_array().map(f64::to_le_bytes).concat();
    let (nodes, elements) = match version {
        "2.2" => (
            [b"4\n".to_vec(), (0..4).flat_map(|k| [ints(&[k as i32 + 1]), corner(k)].concat()).collect()].concat(),
            [b"1\n".to_vec(), ints(&[4, 1, 2, 1, 0, 1, 1, 2, 3, 4])].concat(),
        ),
        _ => (
            [sizes(&[1, 4, 1, 4]), ints(&[3, 1, 0]), sizes(&[4, 1, 2, 3, 4]), (0..4).flat_map(corner).collect()]
                .concat(),
            [sizes(&[1, 1, 1, 1]), ints(&[3, 1, 4]), sizes(&[1, 1, 1, 2, 3, 4])].concat(),
        ),
    };
    let head = format!("$MeshFormat\n{version} 1 8\n");
    [
        head.as_bytes(),
        &ints(&[1]),
        b"\n$EndMeshFormat\n$Nodes\n",
        &nodes,
        b"\n$EndNodes\n$Elements\n",
        &elements,
        b"\n$EndElements\n",
    ]
    .concat()
}

#[test]
fn shapes_have_their_volume_and_a_closed_boundary() {
    let cuboid = shapes::cuboid(DVec3::new(1.0, 2.0, 3.0), [3, 2, 4]);
    assert_near(volume(&cuboid), 6.0, 1e-12);
    assert_near(cuboid.boundary().iter().map(|facet| facet.measure(&cuboid.points)).sum(), 22.0, 1e-12);
    let ball = shapes::ball(2.0, 6);
    assert_near(volume(&ball), 32.0 / 3.0 * std::f64::consts::PI, 0.01);
    assert_eq!(ball.boundary().len(), 12 * 144);
    assert_near(volume(&shapes::grid(DVec2::new(2.0, 0.4), [15, 4])), 0.8, 1e-12);
}

#[test]
fn gmsh_reads_the_same_in_every_version_and_as_windows_saves_it() {
    for text in [GMSH_2, GMSH_4] {
        for text in [text.into(), format!("\u{feff}{}", text.replace('\n', " \r\n"))] {
            let mesh = load("A.MSH", text.as_bytes()).unwrap();
            assert_near(volume(&mesh), 0.5, 1e-12);
            assert_eq!((mesh.points.len(), mesh.points[0], mesh.cell_count()), (5, DVec3::Y, 2));
            assert_eq!(mesh.groups["the foot"], [0, 1, 2]);
        }
    }
    for version in ["2.2", "4.1"] {
        assert_near(volume(&load("a.msh", &gmsh_binary(version)).unwrap()), 0.5, 1e-12);
    }
}

#[test]
fn obj_keeps_the_files_order_and_cuts_concave_polygons() {
    let mesh = load("a.obj", OBJ.replace('\n', "\r\n").as_bytes()).unwrap();
    assert_near(volume(&mesh), 3.0, 1e-12);
    assert!(mesh.is_planar() && mesh.groups["sheet"].len() == 6);
    assert_eq!(mesh.listing.unwrap().vertices[..4], [Some(0), Some(1), None, Some(2)]);
}

#[test]
fn a_broken_file_gets_its_place_and_cause() {
    for (name, text, words) in [
        ("a.obj", OBJ.replace("v 2 1 0", "v 2,5 1 0"), "line 4: `2,5` is not a number; write decimals with a point"),
        ("a.obj", OBJ.replace("4/1", "44"), "vertex 44, but there are 7"),
        ("a.obj", OBJ.replace("9 9", "nan 9"), "line 5"),
        ("a.msh", GMSH_2.replace("$Nodes\n6", "$Nodes\n99999999999"), "line 16"),
        ("a.msh", GMSH_2.replace("10 20 30 40", "10 20 30 41"), "node 41"),
        ("a.msh", GMSH_4[..300].into(), "cut short"),
        ("a.msh", "version https://git-lfs.github.com/spec/v1".into(), "Git LFS"),
    ] {
        let message = load(name, text.as_bytes()).unwrap_err();
        assert!(message.contains(name) && message.contains(words), "{message}");
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_damaged_file_is_refused_or_gives_a_sound_mesh(which in 0..5usize, damage in prop::collection::vec((0.0..1.0, any::<u8>()), 1..4)) {
        let mut bytes = [GMSH_2.into(), GMSH_4.into(), gmsh_binary("2.2"), gmsh_binary("4.1"), OBJ.into()][which].clone();
        for (place, byte) in damage {
            let place = (place * bytes.len() as f64) as usize;
            bytes[place] = if byte < 160 { b"0123456789 \n-.e$"[byte as usize % 16] } else { byte };
        }
        if let Ok(mesh) = load(if which == 4 { "a.obj" } else { "a.msh" }, &bytes) {
            prop_assert!(volume(&mesh) > 0.0);
        }
    }

    #[test]
    fn a_covering_selects_exactly_what_was_chosen(chosen in prop::collection::vec(any::<bool>(), 36), slab in 0..3usize) {
        let mesh = shapes::cuboid(DVec3::ONE, [3, 2, 2]);
        let chosen: Vec<bool> = (0..36).map(|point| if slab > 0 { point < 9 * slab } else { chosen[point] || point == 5 }).collect();
        let expected: Vec<u32> = (0..36).filter(|&point| chosen[point as usize]).collect();
        prop_assert_eq!(Selection::covering(&mesh.points, &chosen).points(&mesh).unwrap(), expected);
    }

    #[test]
    fn a_fitted_pose_gives_back_the_motion(rotate in prop::array::uniform3(-400.0..400.0), count in 1..9usize) {
        let rest = &shapes::cuboid(DVec3::new(1.0, 2.0, 3.0), [1; 3]).points[..count];
        let moves: Vec<DVec3> = rest.iter().copied().map(Pose { translate: DVec3::ONE, rotate: rotate.into() }.displacement(DVec3::X)).collect();
        let fitted = Pose::fit(rest, &moves).displacement(rest.iter().sum::<DVec3>() / count as f64);
        prop_assert!(rest.iter().zip(moves).all(|(&point, moved)| fitted(point).distance(moved) < 1e-5));
    }
}
