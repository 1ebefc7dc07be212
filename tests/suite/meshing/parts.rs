//! Surfaces of several parts: touching, nested and partitioned.

use super::{area, followed, moved, selected_area};
use crate::support::assert_near;
use crate::surface::block;
use glam::{DQuat, DVec3};
use pliant::mesh::{ClosedSurface, Mesh, Meshing, Region, Selection, read};
use std::fmt::Write;

fn cuboid(low: [f64; 3], size: [f64; 3], cells: u32) -> Vec<[DVec3; 3]> {
    moved(block([cells; 3], size.into()), |at| at + DVec3::from(low))
}

fn reversed(triangles: Vec<[DVec3; 3]>) -> Vec<[DVec3; 3]> {
    triangles.into_iter().map(|[a, b, c]| [a, c, b]).collect()
}

/// As an OBJ file with these objects gives them, turned off the axes.
fn file(objects: &[(&str, Vec<[DVec3; 3]>)]) -> Mesh {
    let mut text = String::new();
    for (name, triangles) in objects {
        writeln!(text, "o {name}").unwrap();
        for corners in moved(triangles.clone(), |at| DQuat::from_rotation_x(0.3) * DQuat::from_rotation_y(0.8) * at) {
            corners.iter().for_each(|at| writeln!(text, "v {:.7} {:.7} {:.7}", at.x, at.y, at.z).unwrap());
            text += "f -3 -2 -1\n";
        }
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.obj"), text).unwrap();
    read::read(&folder.path().join("a.obj")).unwrap()
}

fn group(name: &str) -> Region {
    Region { group: Some(name.into()), ..Region::default() }
}

#[track_caller]
fn assert_parts(surface: &Mesh, volumes: &[(&str, f64)], outer_area: f64) -> Mesh {
    let mesh = followed(surface, Meshing::new(3000));
    for &(name, volume) in volumes {
        let cells = Selection::from(group(name)).cells(&mesh).unwrap();
        assert_near(cells.iter().map(|&cell| mesh.measure(mesh.cell(cell as usize))).sum(), volume, 1e-5);
    }
    assert_near(mesh.volume().unwrap(), volumes.iter().map(|part| part.1).sum(), 1e-5);
    assert_near(area(&mesh), outer_area, 1e-5);
    assert_eq!(mesh.piece_count(), 1);
    mesh
}

#[test]
fn parts_that_touch_are_joined_whether_or_not_their_faces_match() {
    let base = ("base", cuboid([0.0; 3], [1.0, 0.5, 1.0], 1));
    for (low, size, cells, touching) in [
        ([0.0, 0.5, 0.0], [1.0, 0.01, 1.0], 1, 1.0),
        ([0.0, 0.5, 0.0], [1.0, 0.3, 1.0], 3, 1.0),
        ([0.2, 0.5, 0.3], [0.3, 0.3, 0.4], 2, 0.12),
        ([0.6, 0.5, -0.2], [0.8, 0.3, 0.5], 1, 0.12),
    ] {
        let [x, y, z] = size;
        let surface = file(&[base.clone(), ("top", cuboid(low, size, cells))]);
        assert_near(surface.volume().unwrap(), 0.5 + x * y * z, 1e-5);
        assert_parts(&surface, &[("base", 0.5), ("top", x * y * z)], 4.0 + 2.0 * (x * y + y * z + z * x - touching));
    }
}

#[test]
fn a_block_in_the_middle_of_others_is_material() {
    let names: Vec<String> = (0..27).map(|k| format!("block{k}")).collect();
    // The middle one comes last, so each of its faces repeats an earlier one.
    let place = |k: usize| [(k + 14) % 27 % 3, (k + 14) % 27 / 3 % 3, (k + 14) % 27 / 9].map(|step| step as f64);
    let blocks: Vec<_> = names.iter().enumerate().map(|(k, name)| (&name[..], cuboid(place(k), [1.0; 3], 2))).collect();
    assert_parts(&file(&blocks), &names.iter().map(|name| (&name[..], 1.0)).collect::<Vec<_>>(), 54.0);
}

#[test]
fn a_named_insert_is_a_part_and_a_cavity_is_not() {
    let (outer, inner) = (cuboid([0.0; 3], [1.0; 3], 1), cuboid([0.2, 0.3, 0.1], [0.5; 3], 1));
    let hollow = [outer.clone(), reversed(inner.clone())].concat();
    for casing in [outer.clone(), hollow.clone()] {
        let surface = file(&[("casing", casing), ("insert", inner.clone())]);
        assert_near(ClosedSurface::new(&surface).unwrap().volume(), 1.0, 1e-5);
        assert_parts(&surface, &[("casing", 0.875), ("insert", 0.125)], 6.0);
    }
    assert_parts(&file(&[("casing", [outer.clone(), inner.clone()].concat())]), &[("casing", 0.875)], 7.5);
    let mesh = assert_parts(&file(&[("casing", outer), ("hole", reversed(inner))]), &[("casing", 0.875)], 7.5);
    assert_near(selected_area(&mesh, group("hole")), 1.5, 1e-5);
}

#[test]
fn parts_that_cross_are_their_union() {
    let surface = file(&[("first", cuboid([0.0; 3], [1.0; 3], 1)), ("second", cuboid([0.5, 0.6, 0.7], [1.0; 3], 2))]);
    let mesh = followed(&surface, Meshing::new(3000));
    assert_near(mesh.volume().unwrap(), 2.0 - 0.5 * 0.4 * 0.3, 1e-5);
    assert_near(area(&mesh), 12.0 - 2.0 * (0.2 + 0.12 + 0.15), 1e-5);
    let cells = Selection::from(group("second")).cells(&mesh).unwrap();
    assert_near(cells.iter().map(|&cell| mesh.measure(mesh.cell(cell as usize))).sum(), 1.0, 1e-5);
}

#[test]
fn a_partition_loses_no_material() {
    let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(|[y, z]| DVec3::new(0.3, y, z));
    let sheet = vec![[corners[0], corners[1], corners[2]], [corners[0], corners[2], corners[3]]];
    assert_parts(&file(&[("box", cuboid([0.0; 3], [1.0; 3], 1)), ("sheet", sheet)]), &[("box", 1.0)], 6.0);
}

#[test]
fn a_named_part_of_a_flat_face_keeps_its_area() {
    let (pad, rest): (Vec<_>, Vec<_>) =
        block([3; 3], DVec3::ONE).into_iter().partition(|corners| corners.iter().all(|at| at.y == 0.0 && at.x < 0.4));
    let mesh = followed(&file(&[("rest", rest), ("pad", pad)]), Meshing::new(3000));
    assert_near(selected_area(&mesh, group("pad")), 1.0 / 3.0, 1e-5);
}
