//! Local refinement of triangles and tetrahedra.

use super::{area, selected_area, true_volume};
use crate::support::{assert_near, seeded};
use glam::{DVec2, DVec3};
use pliant::mesh::{Meshing, Region, Round, Selection, Side, shapes};
use proptest::prelude::*;

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn refinement_is_local_and_conforms(spot in prop::array::uniform3(-0.5..0.5), is_planar: bool) {
        let mut mesh = if is_planar { shapes::grid(DVec2::ONE, [3, 2]) } else { shapes::cuboid(DVec3::ONE, [3, 2, 1]) };
        let spot = DVec3::from(spot) * if is_planar { DVec3::ONE.with_z(0.0) } else { DVec3::ONE };
        let side = Selection::from(Region::side(Side::LowX));
        mesh.groups.insert("side".into(), side.points(&mesh).unwrap());
        let (before, size) = (mesh.clone(), |at: DVec3| 0.01 + 0.5 * at.distance(spot));
        mesh.refine(size);
        prop_assert!(mesh.cells().all(|cell| mesh.measure(cell) > 0.0) && mesh.points.starts_with(&before.points));
        assert_near(mesh.volume().unwrap(), 1.0, 1e-12);
        assert_near(area(&mesh), area(&before), 1e-12);
        prop_assert_eq!(&mesh.groups["side"], &side.points(&mesh).unwrap());
        prop_assert!(mesh.points.iter().any(|point| point.distance(spot) < 0.02) && mesh.cell_count() < 8000);
        for [a, b] in mesh.cells().map(|cell| [0, 2].map(|k| mesh.points[cell[k] as usize])) {
            prop_assert!(a.distance(b) < 1.42 * size(a.midpoint(b)));
        }
    }
}

#[test]
fn children_keep_their_parents_curved_shape() {
    for round in [
        Round::Cylinder { radius: 1.0, inner: 0.0, length: 2.0 },
        Round::Plate { size: DVec2::splat(3.0), radius: 1.0 },
    ] {
        let mut mesh = round.mesh(&Meshing { curved: true, ..Meshing::new(300) }).unwrap();
        let (count, volume, straight) = (mesh.cell_count(), true_volume(&mesh), mesh.volume().unwrap());
        mesh.refine(|_| if matches!(round, Round::Plate { .. }) { 0.05 } else { 0.12 });
        assert!(mesh.cell_count() > 3 * count);
        assert_near(true_volume(&mesh), volume, 1e-9);
        assert!((mesh.volume().unwrap() - volume).abs() < 0.5 * (straight - volume).abs());
    }
}

#[test]
fn a_cell_is_straightened_only_as_far_as_it_must_be() {
    let mut mesh = shapes::grid(DVec2::ONE, [1, 1]);
    mesh.curved_edges.insert([0, 1], DVec3::Y * -0.3);
    mesh.limit_curvature();
    // A parabola encloses two thirds of its chord times its height.
    assert_near(mesh.bulging_volume(), 0.2, 1e-12);
    mesh.curved_edges.insert([0, 1], DVec3::Y * 0.6);
    mesh.limit_curvature();
    assert_eq!(mesh.bulge([1, 0]), DVec3::Y * 0.15);
}

#[test]
fn a_coarse_surface_gets_even_faces_and_keeps_its_shape() {
    let beam = shapes::cuboid(DVec3::new(1.0, 1.0, 5.0), [1; 3]).surface_mesh();
    let mesh = Meshing::new(2000).triangulate(&beam).unwrap();
    assert_near(mesh.cell_count() as f64, 2000.0, 0.1);
    assert_near(mesh.volume().unwrap(), 5.0, 1e-9);
    assert!(mesh.triangles().into_iter().all(|corners| pliant::mesh::triangle_quality(corners) > 0.5));
    let plate = Meshing::new(500).triangulate(&shapes::grid(DVec2::new(2.0, 0.3), [1, 1])).unwrap();
    assert_near(selected_area(&plate, Region::side(Side::HighX)), 0.3, 1e-9);
}
