//! Voxels, hexahedral meshes, and lattices that fill a shape.

use glam::DVec3;
use pliant::error::InputError;
use pliant::mesh::{CellKind, Mesh, Pose, Voxels, moulds, shapes, sphere_surface};
use pliant::spring::Lattice;

fn enclosed(points: &[DVec3], triangles: &[[u32; 3]]) -> f64 {
    triangles.iter().map(|corners| corners.map(|k| points[k as usize])).map(|[a, b, c]| a.cross(b).dot(c) / 6.0).sum()
}

fn voxel_volume(mesh: &Mesh, triangles: &[[u32; 3]]) -> f64 {
    Voxels::of(&mesh.points, triangles, mesh.bounds(), [13, 16, 11]).volume()
}

#[test]
fn generated_surfaces_are_closed_and_face_out() {
    for mesh in [sphere_surface(2.0, 9000), moulds::jelly(1.0, 1.2)] {
        assert!(mesh.boundary().is_empty() && mesh.cells().all(|cell| mesh.measure(cell) > 0.0));
        assert!(enclosed(&mesh.points, &mesh.surface()) > 1.0);
    }
}

#[test]
fn fills_add_up_to_the_volume() {
    let mut turned = shapes::cuboid(DVec3::new(3.0, 1.0, 2.0), [2, 2, 2]);
    turned.place(DVec3::splat(1e-4), Pose { translate: DVec3::X, rotate: DVec3::new(20.0, 30.0, 40.0) });
    for mesh in [sphere_surface(2.0, 2200), moulds::jelly(1.0, 1.2), turned] {
        let triangles = mesh.surface();
        let centred: Vec<_> = mesh.points.iter().map(|&point| point - mesh.bounds().center()).collect();
        assert!((voxel_volume(&mesh, &triangles) / enclosed(&centred, &triangles) - 1.0).abs() < 5e-3);
    }
}

#[test]
fn holes_doubled_shells_and_inside_out_surfaces_change_nothing() {
    let mesh = sphere_surface(1.0, 2200);
    let whole = mesh.surface();
    let holed: Vec<_> = whole.iter().enumerate().filter(|(k, _)| k % 17 != 0).map(|(_, corners)| *corners).collect();
    let inverted: Vec<_> = whole.iter().map(|&[a, b, c]| [a, c, b]).collect();
    for triangles in [holed, inverted, whole.repeat(2)] {
        assert!((voxel_volume(&mesh, &triangles) / voxel_volume(&mesh, &whole) - 1.0).abs() < 5e-3);
    }
}

#[test]
fn a_box_of_hexahedra_has_its_volume_boundary_and_skin() {
    let pose = Pose { translate: DVec3::Y, rotate: DVec3::new(10.0, 0.0, 20.0) };
    let lattice = Lattice::from_box(DVec3::new(1.0, 3.0, 2.0), [2, 5, 3], DVec3::ONE, pose).unwrap();
    let (mesh, skin) = (lattice.mesh(), lattice.skin());
    assert_eq!((mesh.kind, mesh.points.len(), mesh.cell_count()), (CellKind::Hexahedron, 72, 30));
    let area: f64 = mesh.boundary().iter().map(|facet| facet.measure(&mesh.points)).sum();
    let volumes =
        [mesh.volume().unwrap(), enclosed(&mesh.points, &mesh.surface()), enclosed(&skin.points, &skin.triangles)];
    assert!((area - 22.0).abs() < 1e-12 && volumes.iter().all(|volume| (volume - 6.0).abs() < 1e-12));
}

#[test]
fn a_large_box_has_a_thinned_skin() {
    let lattice = Lattice::from_box(DVec3::new(2.0, 0.01, 2.0), [211, 1, 211], DVec3::ONE, Pose::default()).unwrap();
    let skin = lattice.skin();
    assert!(skin.triangles.len() <= 150_000 && (enclosed(&skin.points, &skin.triangles) - 0.04).abs() < 1e-12);
}

#[test]
fn a_filled_shape_has_about_the_points_asked_for_and_carries_its_own_surface() {
    let shape = moulds::jelly(0.1, 0.12);
    for resolution in [500, 20_000] {
        let lattice = Lattice::filling(&shape, resolution).unwrap();
        let (mesh, skin) = (lattice.mesh(), lattice.skin());
        assert!((mesh.points.len() as f64 / resolution as f64 - 1.0).abs() < 0.2, "{}", mesh.points.len());
        assert!((mesh.bounds().low.y + 0.06).abs() < 1e-12);
        assert_eq!(skin.original.as_ref().unwrap_or(skin).triangles.len(), shape.cell_count());
        for (point, embedding) in skin.points.iter().zip(&skin.embeddings) {
            let parts = embedding.nodes.iter().zip(embedding.weights);
            let rebuilt: DVec3 = parts.map(|(&node, weight)| mesh.points[node as usize] * f64::from(weight)).sum();
            assert!(rebuilt.distance(*point) < 1e-6);
        }
    }
}

#[test]
fn shapes_that_cannot_be_lattices_are_explained() {
    let error = |lattice: Result<Lattice, InputError>| lattice.err().unwrap();
    let boxed = |size: DVec3, cells| Lattice::from_box(size, cells, DVec3::ONE, Pose::default());
    assert!(error(Lattice::filling(&shapes::grid(glam::DVec2::ONE, [2, 2]), 1000)).message().contains("no volume"));
    assert!(error(Lattice::filling(&sphere_surface(1.0, 200), 1)).message().contains("resolution"));
    assert!(error(boxed(DVec3::ONE, [u32::MAX; 3])).message().contains("the most is"));
    assert!(error(boxed(DVec3::ONE, [1, 0, 1])).message().contains("one cell"));
    assert!(error(boxed(DVec3::new(1.0, f64::NAN, 1.0), [1; 3])).message().contains("positive size"));
}
