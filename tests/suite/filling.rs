//! Stuffing surfaces that are open or cross themselves, the geometry under it, and the gallery's figures.

use crate::meshing::{dihedral_angles, moved, welded};
use crate::surface::{ball, block, quick};
use glam::{DQuat, DVec3};
use pliant::mesh::{
    Bvh, ClosedSurface, Figure, Filled, Mesh, Meshing, Method, Region, Selection, Side, blend, fill,
    nearest_on_triangle, shapes, sphere_surface, winding_number,
};
use proptest::prelude::*;
use std::f64::consts::PI;

/// Whether the tetrahedra around each node can all be reached from one of them through faces.
fn has_no_hinge(mesh: &Mesh) -> bool {
    let share_face =
        |a: u32, b: u32| mesh.cell(a as usize).iter().filter(|node| mesh.cell(b as usize).contains(node)).count() == 3;
    mesh.cells_around().into_iter().all(|mut unreached| {
        let mut front = unreached.split_off(unreached.len() - 1);
        while let Some(cell) = front.pop() {
            front.extend(unreached.extract_if(.., |other| share_face(cell, *other)));
        }
        unreached.is_empty()
    })
}

/// With its first face left out.
fn holed(triangles: Vec<[DVec3; 3]>) -> Mesh {
    welded(triangles.into_iter().skip(1))
}

/// Fills, and checks what holds of every result: shape, count, and that the surface rides on tetrahedra near it.
fn sound(surface: &Mesh, budget: usize) -> Filled {
    let filled = fill(surface, budget).unwrap();
    let mesh = &filled.mesh;
    assert!(mesh.cells().all(|cell| mesh.measure(cell) > 0.0));
    assert_eq!(filled.method, Method::Stuffing);
    assert!(dihedral_angles(mesh)[0] > 5.0, "{:?}", dihedral_angles(mesh));
    assert!((mesh.cell_count() as f64 / budget as f64 - 1.0).abs() < 0.25, "{}", mesh.cell_count());
    assert!(has_no_hinge(mesh));
    for (point, place) in surface.points.iter().zip(&filled.embeddings) {
        let parts = place.nodes.iter().zip(place.weights).map(|(&node, weight)| mesh.points[node as usize] * weight);
        assert!(parts.sum::<DVec3>().distance(*point) < 1e-9 * surface.bounds().diagonal());
        assert!(place.weights.iter().all(|&weight| weight > -6.0), "{:?}", place.weights);
    }
    filled
}

#[test]
fn a_ball_is_filled_alike_at_any_size_and_on_any_number_of_threads() {
    for radius in [1e-6, 1.0, 1e6] {
        let surface = sphere_surface(radius, 2000);
        let filled = sound(&holed(surface.triangles()), 6000);
        assert!((filled.mesh.volume().unwrap() / surface.volume().unwrap() - 1.0).abs() < 0.005);
        assert!(filled.mesh.notes.iter().any(|note| note.contains("is open") && note.contains("stuffing")));
    }
    let octopus = holed(Figure::Octopus.surface(1.0).triangles());
    let [one, three] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| fill(&octopus, 2000).unwrap())
    });
    assert!(one.mesh.points == three.mesh.points && one.mesh.corners == three.mesh.corners);
    assert_eq!(one.embeddings, three.embeddings);
}

#[test]
fn holes_are_spanned_overlaps_count_once_and_cavities_stay_empty() {
    let whole = 4.0 * PI / 3.0;
    let unit = ball(DVec3::ZERO, 1.0, 2000);
    let holed: Vec<_> = unit.iter().copied().filter(|corners| corners[0].x < 0.9).collect();
    let overlapping = [&unit[1..], &ball(DVec3::X, 1.0, 2000)].concat();
    let hollow = [&unit[1..], &moved(ball(DVec3::ZERO, 0.6, 2000), |at| -at)].concat();
    for (triangles, share) in [(holed, 0.99), (overlapping, 27.0 / 16.0), (hollow, 1.0 - 0.216)] {
        let filled = sound(&welded(triangles), 8000);
        assert!((filled.mesh.volume().unwrap() / (share * whole) - 1.0).abs() < 0.01);
        assert!(filled.volume_error.unwrap().abs() < 0.03 && filled.mesh.pieces().len() == 1);
    }
}

#[test]
fn bodies_a_hair_apart_stay_apart() {
    let cube = block([4; 3], DVec3::ONE);
    let filled = sound(&holed([cube.clone(), moved(cube, |at| at + DVec3::X * 1.01)].concat()), 3000);
    assert_eq!(filled.mesh.pieces().len(), 2);
}

#[test]
fn a_thin_ring_stays_a_ring() {
    let at = |along: u32, around: u32| {
        let (long, short) = (f64::from(along % 60) * PI / 30.0, f64::from(around % 3) * PI / 1.5);
        DQuat::from_rotation_x(0.4)
            * DQuat::from_rotation_y(long)
            * (DVec3::X + DQuat::from_rotation_z(short) * DVec3::X * 0.002)
    };
    let quad = |i, j| [[at(i, j), at(i + 1, j), at(i + 1, j + 1)], [at(i, j), at(i + 1, j + 1), at(i, j + 1)]];
    let skin = sound(&holed((0..180).flat_map(|k| quad(k / 3, k % 3)).collect()), 3000).mesh.surface_mesh();
    // Euler's formula for one surface with one hole through it.
    assert_eq!((skin.pieces().len(), 2 * skin.points.len()), (1, skin.cell_count()));
}

#[test]
fn a_bare_sheet_becomes_a_layer() {
    let sheet = shapes::grid(glam::DVec2::splat(2.0), [12, 12]).triangles();
    let filled = sound(&welded(moved(sheet, |at| at.with_z(0.3 * at.x * at.y))), 4000);
    assert_eq!(filled.mesh.pieces().len(), 1);
}

#[test]
fn a_soup_takes_as_many_elements_as_its_volume_needs() {
    let shell = [ball(DVec3::ZERO, 1.0, 2000), moved(ball(DVec3::ZERO, 0.9, 2000), |at| -at)].concat();
    let volume = welded(shell.clone()).volume().unwrap();
    let error = |keeps_shape| {
        let filled = Meshing { keeps_shape, ..Meshing::new(1000) }.fill(&holed(shell.clone())).unwrap();
        (filled.mesh.volume().unwrap() / volume - 1.0).abs()
    };
    assert!(error(false) > 0.1 && error(true) < 0.01, "{} {}", error(false), error(true));
}

#[test]
fn what_cannot_be_filled_is_explained() {
    assert!(fill(&shapes::grid(glam::DVec2::ONE, [2, 2]), 1000).unwrap_err().message().contains("flat"));
    for budget in [0, usize::MAX] {
        assert!(fill(&sphere_surface(1.0, 80), budget).unwrap_err().message().contains("1 to"));
    }
}

#[test]
fn each_figure_is_one_closed_part_that_stands_on_a_flat_base() {
    for figure in Figure::ALL {
        let surface = figure.surface(0.2);
        let closed = ClosedSurface::new(&surface).unwrap();
        assert!((closed.parts, closed.cavities) == (1, 0) && closed.mesh.corners == surface.corners, "{figure:?}");
        assert!((surface.bounds().size().max_element() - 0.2).abs() < 1e-12);
        assert!(Selection::from(Region::side(Side::LowY)).points(&surface).unwrap().len() >= 20, "{figure:?}");
    }
}

proptest! {
    #![proptest_config(quick(10))]

    #[test]
    fn a_wire_between_two_balls_holds_them_together(turn in prop::array::uniform3(-2.0..2.0), width in 0.001..0.4) {
        let wire = moved(block([8, 1, 1], DVec3::new(6.0, width, width)), |at| at - DVec3::X * 3.0);
        let all = [ball(DVec3::X * -2.0, 0.8, 320), ball(DVec3::X * 1.5, 0.8, 320), wire].concat();
        let filled = sound(&holed(moved(all, |at| DQuat::from_scaled_axis(turn.into()) * at)), 4000);
        prop_assert_eq!(filled.mesh.pieces().len(), 1);
    }

    #[test]
    fn a_plate_of_any_thickness_is_one_piece(turn in prop::array::uniform3(-2.0..2.0), thickness in 0.001..0.2) {
        let turn = DQuat::from_scaled_axis(turn.into());
        let plate = moved(block([4, 4, 1], DVec3::new(1.0, 1.0, thickness)), |at| turn * at);
        prop_assert_eq!(sound(&holed(plate), 3000).mesh.pieces().len(), 1);
    }

    #[test]
    fn the_tree_agrees_with_a_search_of_every_triangle(seed: u64, count in 1usize..1280) {
        let mut random = fastrand::Rng::with_seed(seed);
        let triangles = &ball(DVec3::ZERO, 1.0, 1280)[..count];
        let tree = Bvh::new(triangles);
        for _ in 0..50 {
            let point = DVec3::from([(); 3].map(|()| 3.0 * random.f64() - 1.5));
            let places = triangles.iter().map(|&corners| blend(corners, nearest_on_triangle(corners, point)));
            let gaps = places.map(|place| place.distance(point));
            prop_assert!((tree.nearest(point).distance - gaps.fold(f64::INFINITY, f64::min)).abs() < 1e-12);
            prop_assert!((tree.winding_number(point) - winding_number(triangles.iter().copied(), point)).abs() < 0.05);
            let singly = triangles.iter().filter(|&&corners| !Bvh::new(&[corners]).crossings(point, -point).is_empty());
            prop_assert_eq!(tree.crossings(point, -point).len(), singly.count());
        }
    }
}
