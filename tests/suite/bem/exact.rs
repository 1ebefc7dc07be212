//! Constant elements against closed-form integrals and a direct solve in `f64`.

use super::*;
use crate::surface::{quick, triangles};
use faer::linalg::solvers::Solve;
use faer::{Col, Mat};
use glam::DMat3;
use proptest::prelude::*;
use std::f64::consts::PI;

fn outer(a: DVec3, b: DVec3) -> DMat3 {
    DMat3::from_cols(a * b.x, a * b.y, a * b.z)
}

/// The integrals of U and T over a triangle whose corners are given from the source, for a shear modulus of 1.
/// The divergence theorem turns each into the solid angle and a sum over the edges.
fn integrals(corners: [DVec3; 3], poisson: f64, is_own: bool) -> (DMat3, DMat3) {
    let [a, b, c] = corners.map(DVec3::normalize);
    let n = (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalize();
    let solid_angle = 2.0 * a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a));
    let (h, solid_angle) = if is_own { (0.0, 0.0) } else { (corners[0].dot(n), solid_angle) };
    let (one, nn) = (DMat3::IDENTITY, outer(n, n));
    let (mut potential, mut rim, mut second, mut third) =
        (-h * solid_angle, DVec3::ZERO, DMat3::ZERO, one * solid_angle);
    for edge in 0..3 {
        let (start, end) = (corners[edge], corners[(edge + 1) % 3]);
        let ((t, length), from, to) = ((end - start).normalize_and_length(), start.length(), end.length());
        let m = t.cross(n);
        let (d, product) = (start.dot(m), from * to + start.dot(end));
        let (of_inverse, of_cube) =
            ((length * (from + to + length) / product).ln_1p(), length * (from + to) / (from * to * product));
        let frame = outer(m, m) * d + (outer(m, n) + outer(n, m)) * h;
        potential += d * of_inverse;
        rim += m * of_inverse;
        second += frame * of_inverse + outer(m, t) * (to - from);
        third += ((nn * d - frame) * of_cube + outer(m, t) * (1.0 / to - 1.0 / from)) * h;
    }
    let unit = 1.0 / (16.0 * PI * (1.0 - poisson));
    let u = ((one * (4.0 - 4.0 * poisson) - nn) * potential + nn * (h * solid_angle) - second) * unit;
    let t = ((one * solid_angle + outer(rim, n) - outer(n, rim)) * (1.0 - 2.0 * poisson) + third) * (-2.0 * unit);
    (u, if is_own { t + one / 2.0 } else { t })
}

/// The displacement and traction of each face, given the displacements of some and no traction on the rest.
fn solve_directly(mesh: &Mesh, poisson: f64, given: &[Option<DVec3>]) -> (Vec<DVec3>, Vec<DVec3>) {
    let faces = triangles(mesh);
    let (mut matrix, mut side) = (Mat::zeros(3 * faces.len(), 3 * faces.len()), Col::<f64>::zeros(3 * faces.len()));
    for (i, source) in faces.iter().map(|corners| corners.iter().sum::<DVec3>() / 3.0).enumerate() {
        for (j, corners) in faces.iter().enumerate() {
            let (g, h) = integrals(corners.map(|corner| corner - source), poisson, i == j);
            let block = if given[j].is_some() { -g } else { h };
            for axis in 0..3 {
                side[3 * i + axis] -= h.row(axis).dot(given[j].unwrap_or_default());
                (0..3).for_each(|column| matrix[(3 * i + axis, 3 * j + column)] = block.col(column)[axis]);
            }
        }
    }
    let solved = matrix.partial_piv_lu().solve(side);
    let unknown = |face: usize| DVec3::new(solved[3 * face], solved[3 * face + 1], solved[3 * face + 2]);
    (0..faces.len())
        .map(|face| given[face].map_or((unknown(face), DVec3::ZERO), |moved| (moved, unknown(face))))
        .unzip()
}

/// The `count` faces nearest to a place, as a list.
fn nearest_faces(mesh: &Mesh, place: DVec3, count: usize) -> Region {
    let mut faces: Vec<u32> = (0..mesh.cell_count() as u32).collect();
    let distance = |face: &u32| (mesh.triangle(*face).iter().sum::<DVec3>() / 3.0).distance(place);
    faces.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    Region { faces: Some(faces[..count].to_vec()), ..Region::default() }
}

/// Checks the present holds of a rig, which only translate, against a direct solve.
#[track_caller]
fn check(rig: &mut Rig, poisson: f64, tolerance: f64) {
    let mut given = vec![None; rig.mesh.cell_count()];
    for hold in rig.conditions.holds.iter().filter(|hold| hold.is_active(0.0)) {
        let faces = hold.faces.as_deref().unwrap();
        faces.iter().for_each(|&face| given[face as usize] = Some(hold.motion.pose(0.0).translate));
    }
    let ((displacements, tractions), frame) = (solve_directly(&rig.mesh, poisson, &given), rig.solve());
    assert_fields(&vectors(&frame, FACE_DISPLACEMENT), &displacements, tolerance);
    assert_fields(&vectors(&frame, TRACTION), &tractions, tolerance);
}

fn ellipsoid(faces: usize, axes: DVec3, poisson: f64) -> Rig {
    let stretched = triangles(&sphere_surface(1.0, faces)).into_iter().map(|corners| corners.map(|at| at * axes));
    Rig::new(&soup(stretched), material(poisson, Elements::Constant))
}

#[test]
fn slivers_are_integrated_as_well_as_other_faces() {
    let mut rig = Rig::new(&soup(block([1, 30, 2], DVec3::ONE)), material(0.3, Elements::Constant));
    rig.pin("base", Region::side(Side::LowZ));
    rig.handle("top", Region::side(Side::HighZ), DVec3::new(0.1, 0.05, 0.02));
    check(&mut rig, 0.3, 1e-3);
}

#[test]
fn a_long_sequence_of_contact_changes_equals_a_direct_solve() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut rig = ellipsoid(180, DVec3::new(1.0, 1.2, 0.8), 0.4);
    for (name, place) in [("foot", DVec3::NEG_Y), ("flank", DVec3::X)] {
        rig.pin(name, nearest_faces(&rig.mesh, place, 20));
    }
    let picture = rig.solve().state.matrix().unwrap().picture;
    for step in 0..300 {
        let mut direction = || DVec3::from([(); 3].map(|()| random.f64() - 0.5)).normalize();
        let (place, push) = (direction(), 0.1 * direction());
        rig.conditions.holds.truncate(2 + step % 3);
        rig.conditions.holds[1].active[0] = if random.bool() { 0.0 } else { 1.0 };
        rig.handle("finger", nearest_faces(&rig.mesh, place, random.usize(1..25)), push);
        assert!(Arc::ptr_eq(&rig.solve().state.matrix().unwrap().picture, &picture), "it was factorised again");
        if step % 50 == 49 {
            check(&mut rig, 0.4, 5e-4);
        }
    }
}

proptest! {
    #![proptest_config(quick(4))]

    #[test]
    fn a_poke_matches_the_exact_integrals(
        axes in prop::array::uniform3(0.7..1.3),
        push in prop::array::uniform3(-0.1..0.1),
        poisson in prop_oneof![Just(0.5), -0.5..0.5],
    ) {
        let mut rig = ellipsoid(320, axes.into(), poisson);
        rig.pin("base", nearest_faces(&rig.mesh, DVec3::NEG_Y, 60));
        rig.handle("finger", nearest_faces(&rig.mesh, DVec3::new(0.5, 0.8, 0.1), 7), push.into());
        check(&mut rig, poisson, 2e-4);
    }
}
