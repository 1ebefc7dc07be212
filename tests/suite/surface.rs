//! Welding, winding, cavities, coarsening and face selections of closed surfaces.

use glam::DVec3;
use pliant::mesh::{
    CellKind, ClosedSurface, Coarse, Listing, Mesh, Region, Selection, Side, blend, shapes, sphere_surface,
    triangle_quality,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::f64::consts::{PI, TAU};

/// A few cases, the same on every run.
pub fn quick(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// Triangles that share no vertices, as an STL file lists them.
pub fn soup(triangles: impl IntoIterator<Item = [DVec3; 3]>) -> Mesh {
    let points: Vec<DVec3> = triangles.into_iter().flatten().collect();
    let faces = (0..points.len() as u32 / 3).map(|face| vec![3 * face, 3 * face + 1, 3 * face + 2]).collect();
    let corners: Vec<u32> = (0..points.len() as u32).collect();
    let listing = Some(Listing { vertices: corners.iter().copied().map(Some).collect(), faces, ..Listing::default() });
    Mesh { listing, ..Mesh::new(points, CellKind::Triangle, corners) }
}

pub fn triangles(mesh: &Mesh) -> Vec<[DVec3; 3]> {
    (0..mesh.cell_count() as u32).map(|face| mesh.triangle(face)).collect()
}

/// The surface of the box from the origin to `size`, with its diagonals in a chequerboard.
pub fn block(cells: [u32; 3], size: DVec3) -> Vec<[DVec3; 3]> {
    let mut triangles = Vec::new();
    for (axis, side) in (0..3).flat_map(|axis| [(axis, 0.0), (axis, 1.0)]) {
        let (across, along) = ((axis + 1) % 3, (axis + 2) % 3);
        for (i, j) in (0..cells[across]).flat_map(|i| (0..cells[along]).map(move |j| (i, j))) {
            let step = |axis: usize, count: u32| DVec3::AXES[axis] * f64::from(count) / f64::from(cells[axis]);
            let corner = |(di, dj)| (DVec3::AXES[axis] * side + step(across, i + di) + step(along, j + dj)) * size;
            let mut quad = [(0, 0), (1, 0), (1, 1), (0, 1)].map(corner);
            quad.rotate_left((i + j) as usize % 2);
            if side == 0.0 {
                quad.swap(1, 3);
            }
            triangles.extend([[quad[0], quad[1], quad[2]], [quad[0], quad[2], quad[3]]]);
        }
    }
    triangles
}

pub fn ball(center: DVec3, radius: f64, faces: usize) -> Vec<[DVec3; 3]> {
    triangles(&sphere_surface(radius, faces)).into_iter().map(|corners| corners.map(|at| at + center)).collect()
}

/// Turns about this share of the triangles inside out.
pub fn scrambled(mut triangles: Vec<[DVec3; 3]>, share: f64, seed: u64) -> Vec<[DVec3; 3]> {
    let mut random = fastrand::Rng::with_seed(seed);
    triangles.iter_mut().filter(|_| random.f64() < share).for_each(|corners| corners.swap(0, 1));
    triangles
}

fn ring(around: u32, through: u32) -> Vec<[DVec3; 3]> {
    let at = |i: u32, j: u32| {
        let (long, short) = (TAU * f64::from(i) / f64::from(around), TAU * f64::from(j) / f64::from(through));
        DVec3::new(long.cos(), 0.0, long.sin()) * (1.0 + 0.3 * short.cos()) + DVec3::Y * 0.3 * short.sin()
    };
    let quad = |i, j| [[at(i, j), at(i + 1, j), at(i + 1, j + 1)], [at(i, j), at(i + 1, j + 1), at(i, j + 1)]];
    (0..around).flat_map(|i| (0..through).flat_map(move |j| quad(i, j))).collect()
}

fn closed(triangles: Vec<[DVec3; 3]>) -> ClosedSurface {
    ClosedSurface::new(&soup(triangles)).unwrap()
}

fn worst_quality(mesh: &Mesh) -> f64 {
    triangles(mesh).into_iter().map(triangle_quality).fold(1.0, f64::min)
}

#[test]
fn the_generated_sphere_is_closed_outward_and_well_shaped() {
    for (asked, given) in [(0, 20), (300, 320), (1280, 1280), (5000, 5120)] {
        let mesh = sphere_surface(2.0, asked);
        let surface = ClosedSurface::new(&mesh).unwrap();
        assert_eq!((mesh.cell_count(), &surface.mesh.corners), (given, &mesh.corners));
        assert!(mesh.points.iter().all(|point| (point.length() - 2.0).abs() < 1e-12));
        assert!(worst_quality(&mesh) > 0.95);
        assert!((1.0 - surface.volume() / (32.0 * PI / 3.0)).abs() < 12.0 / given as f64);
    }
}

#[test]
fn welding_joins_within_the_tolerance_and_no_further() {
    let shaken = |by: f64| {
        let mut random = fastrand::Rng::with_seed(3);
        let shake = |corners: [DVec3; 3]| corners.map(|at| at + DVec3::X * by * random.f64());
        ClosedSurface::new(&soup(block([2, 2, 2], DVec3::splat(1e3)).into_iter().map(shake)))
    };
    assert_eq!(shaken(1e-4).unwrap().mesh.points.len(), 26);
    assert!(shaken(1e-2).unwrap_err().message().contains("open"));
}

#[test]
fn the_listing_and_the_groups_survive_welding() {
    let listed = block([2, 2, 2], DVec3::ONE);
    let mut mesh = soup(listed.clone());
    mesh.groups.insert("last".into(), vec![141, 142, 143]);
    let mesh = ClosedSurface::new(&mesh).unwrap().mesh;
    let vertices = &mesh.listing.as_ref().unwrap().vertices;
    assert!(listed.as_flattened().iter().zip(vertices).all(|(at, point)| mesh.points[point.unwrap() as usize] == *at));
    assert_eq!(Selection::from(Region { group: Some("last".into()), ..Region::default() }).faces(&mesh).unwrap(), [47]);
    assert_eq!(triangles(&mesh), listed);
}

#[test]
fn a_volume_gives_its_boundary() {
    let surface = ClosedSurface::new(&shapes::cuboid(DVec3::new(1.0, 2.0, 3.0), [3, 3, 3])).unwrap();
    assert_eq!(
        (surface.mesh.kind, surface.mesh.points.len(), surface.mesh.cell_count()),
        (CellKind::Triangle, 56, 108)
    );
    assert!((surface.volume() - 6.0).abs() < 1e-12);
}

#[test]
fn what_encloses_no_solid_is_refused_with_its_cause() {
    let cube = block([1, 1, 1], DVec3::ONE);
    let with_copy =
        |shift: DVec3| [cube.clone(), cube.iter().map(|corners| corners.map(|at| at + shift)).collect()].concat();
    for (triangles, cause) in [
        (cube[1..].to_vec(), "3 edges border a hole"),
        (with_copy(DVec3::new(1.0, 1.0, 0.0)), "more than two faces"),
        (with_copy(DVec3::ONE), "share the vertex"),
        (cube[..2].to_vec(), "flat"),
    ] {
        let message = ClosedSurface::new(&soup(triangles)).unwrap_err();
        assert!(message.message().contains(cause), "{message}");
    }
}

#[test]
fn a_projective_plane_is_refused() {
    let points = sphere_surface(1.0, 20).points[..6].to_vec();
    let faces = (0..5).flat_map(|k| [[5, k, (k + 1) % 5], [k, (k + 1) % 5, (k + 3) % 5]]).flatten().collect();
    assert!(
        ClosedSurface::new(&Mesh::new(points, CellKind::Triangle, faces)).unwrap_err().message().contains("one-sided")
    );
}

#[test]
fn shells_that_cross_are_two_parts() {
    let surface = closed([ball(DVec3::ZERO, 1.0, 80), ball(DVec3::splat(0.5), 0.3, 80)].concat());
    assert_eq!((surface.parts, surface.cavities), (2, 0));
}

#[test]
fn listed_faces_are_selected_exactly() {
    let mesh = closed(block([1, 1, 1], DVec3::ONE)).mesh;
    let listed = |faces: &[u32]| Region { faces: Some(faces.to_vec()), ..Region::default() };
    // These four faces have all eight corners between them.
    assert_eq!(Selection::from(listed(&[3, 0, 1, 2])).faces(&mesh).unwrap(), [0, 1, 2, 3]);
    assert_eq!(Selection(vec![Region::side(Side::LowX), Region::side(Side::HighX)]).faces(&mesh).unwrap().len(), 12);
    let less_one = Region { except: Some(listed(&[0]).into()), ..Region::side(Side::LowX) };
    assert_eq!(Selection(vec![less_one, listed(&[7])]).faces(&mesh).unwrap(), [1, 7]);
    assert!(Selection::from(listed(&[12])).faces(&mesh).is_err());
}

#[test]
fn a_coarse_box_keeps_its_edges_and_has_even_faces() {
    let fine = closed(block([20, 20, 40], DVec3::new(1.0, 1.0, 2.0))).mesh;
    let coarse = Coarse::of(&fine, 600);
    assert_eq!(coarse.mesh.cell_count(), 600);
    assert!((ClosedSurface::new(&coarse.mesh).unwrap().volume() - 2.0).abs() < 1e-12);
    assert!(worst_quality(&coarse.mesh) >= 0.35);
    assert!(coarse.mesh.cells().all(|cell| coarse.mesh.measure(cell) < 4.0 * 10.0 / 600.0));
    for (point, place) in fine.points.iter().zip(coarse.embed(&fine).points) {
        assert!(blend(coarse.mesh.triangle(place.face), place.weights).distance(*point) < 1e-9);
    }
}

proptest! {
    #![proptest_config(quick(12))]

    #[test]
    fn nested_shells_alternate_however_they_are_wound(share in 0.0..1.0, seed: u64, exponent in -6..6) {
        let scale = 10f64.powi(exponent);
        let shells = [(0.0, 2.0), (0.0, 4.0), (9.0, 1.0), (0.0, 1.0), (0.0, 3.0)];
        let all = shells.map(|(x, radius)| ball(DVec3::X * x * scale, radius * scale, 80)).concat();
        let surface = closed(scrambled(all, share, seed));
        let part = |shell: usize| surface.part_of_face[80 * shell];
        prop_assert_eq!((surface.parts, surface.cavities, part(3), part(4)), (3, 2, part(0), part(1)));
        let expected = closed(ball(DVec3::ZERO, scale, 80)).volume() * (64.0 - 27.0 + 8.0 - 1.0 + 1.0);
        prop_assert!((surface.volume() / expected - 1.0).abs() < 1e-9);
    }

    #[test]
    fn a_coarse_copy_stays_closed_and_near(budget in 4usize..1500) {
        let fine = closed([ring(60, 20), ball(DVec3::Y, 0.5, 720)].concat());
        let coarse = Coarse::of(&fine.mesh, budget);
        let (points, faces) = (coarse.mesh.points.len(), coarse.mesh.cell_count());
        // Euler's formula for a ring and a ball.
        prop_assert_eq!(2 * points, faces + 4);
        let surface = ClosedSurface::new(&coarse.mesh).unwrap();
        if budget > 200 {
            prop_assert!(faces <= budget && surface.mesh.corners == coarse.mesh.corners);
            prop_assert!((surface.volume() / fine.volume() - 1.0).abs() < 60.0 / faces as f64);
            for (point, place) in fine.mesh.points.iter().zip(coarse.embed(&fine.mesh).points) {
                let gap = blend(coarse.mesh.triangle(place.face), place.weights).distance(*point);
                prop_assert!(gap < 50.0 / faces as f64, "{gap}");
            }
        }
    }
}
