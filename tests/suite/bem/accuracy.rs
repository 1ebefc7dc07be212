//! Closed forms, and values from converged finite elements (quadratic, in scikit-fem; shear modulus 1).

use super::*;
use crate::surface::{ball, scrambled, triangles};
use pliant::body::{Axes, Gauge};
use pliant::mesh::shapes;

fn top() -> Region {
    Region::side(Side::HighZ)
}

#[test]
fn loaded_columns_deflect_as_finite_elements_do() {
    for (cells, length, poisson, axis, expected, tolerance) in [
        (8, 1, 0.3, 2, 0.3733, 0.02),
        (8, 1, 0.3, 0, 2.638, 0.03),
        (8, 1, 0.5, 0, 2.268, 0.06),
        (6, 5, 0.3, 0, 195.7, 0.05),
    ] {
        let (mut rig, traction) = (Rig::column(cells, length, material(poisson, Elements::Linear)), DVec3::AXES[axis]);
        rig.load(top(), LoadSize::Traction(traction));
        let frame = rig.solve();
        assert_near(side_motion(&frame, Side::HighZ)[axis], expected, tolerance);
        assert_vector(measured(&frame, "base.force"), -traction, 1e-4);
        assert_near(frame.measurements.get("elastic_energy").unwrap(), expected / 2.0, tolerance);
    }
}

#[test]
fn the_reciprocal_theorem_mends_linear_elements_in_bending() {
    let [plain, corrected] = [Some(Elements::Linear), None].map(|elements| {
        let mut rig = Rig::column(4, 15, material(0.0, elements));
        rig.load(top(), LoadSize::Force(DVec3::X));
        let frame = rig.solve();
        assert_eq!(frame.state.element_kind(), Some("linear"));
        side_motion(&frame, Side::HighZ).x
    });
    // Timoshenko: 4 L^3 / E in bending and 1.2 L / mu in shear.
    assert_near(corrected, 6750.0 + 18.0, 0.005);
    assert!(plain < 0.95 * corrected);
}

#[test]
fn quadratic_elements_give_the_stress_of_a_bent_plate() {
    let mut rig = Rig::new(&soup(block([3, 1, 12], DVec3::new(0.3, 0.02, 1.0))), material(0.0, None));
    rig.pin("base", Region::side(Side::LowZ));
    rig.load(top(), LoadSize::Force(DVec3::Y));
    let stresses = rig.solve().state.field(3).unwrap();
    let faces = rig.mesh.centroids().into_iter().zip(stresses);
    let on_top: Vec<_> = faces.filter(|(at, _)| at.y > 0.0199 && (0.2..0.6).contains(&at.z)).collect();
    assert!(on_top.len() > 20);
    on_top.iter().for_each(|(at, stress)| assert_near(*stress, 6.0 * (1.0 - at.z) / (0.3 * 4e-4), 0.05));
}

#[test]
fn constant_elements_are_as_stiff_in_bending_as_published() {
    let mut rig = Rig::column(4, 5, material(0.3, Elements::Constant));
    rig.load(top(), LoadSize::Force(DVec3::X));
    assert_near(side_motion(&rig.solve(), Side::HighZ).x, 0.24 * 195.7, 0.03);
}

#[test]
fn the_force_to_bend_a_beam_holds_at_any_scale_and_place() {
    let force = |scale: f64, shear: f64, offset: f64| {
        let beam = block([6, 6, 30], DVec3::new(1.0, 1.0, 5.0) * scale).into_iter();
        let mesh = soup(beam.map(|corners| corners.map(|at| at + offset)));
        let mut rig = Rig::new(&mesh, Parameters { shear, ..material(0.3, Elements::Linear) });
        rig.pin("base", Region::side(Side::LowZ));
        rig.handle("end", top(), DVec3::X * 0.1 * scale);
        measured(&rig.solve(), "end.force").x / (0.1 * scale * scale * shear)
    };
    let plain = force(1.0, 1.0, 0.0);
    assert_near(plain, 0.01897, 0.05);
    assert_near(force(1e-3, 1e9, 0.0), plain, 1e-3);
    assert_near(force(1e2, 1e-3, 1e7), plain, 1e-3);
}

#[test]
fn the_boundary_of_a_solid_cube_is_sheared_as_finite_elements_are() {
    let mut rig = Rig::new(&shapes::cuboid(DVec3::ONE, [10; 3]), material(0.3, Elements::Linear));
    rig.pin("base", Region::side(Side::LowZ));
    rig.handle("top", top(), DVec3::X);
    assert_near(measured(&rig.solve(), "top.force").x, 0.671, 0.08);
}

#[test]
fn gravity_shortens_a_column() {
    for (elements, tolerance) in [(Elements::Linear, 0.005), (Elements::Constant, 0.02), (Elements::Quadratic, 1e-4)] {
        let mut rig = Rig::column(
            if elements == Elements::Quadratic { 2 } else { 5 },
            3,
            Parameters { shear: 5e5, ..material(0.0, elements) },
        );
        rig.conditions.gravity = DVec3::NEG_Z * 10.0;
        let (frame, weight, young) = (rig.solve(), 1e4, 1e6);
        assert_near(side_motion(&frame, Side::HighZ).z, -weight * 9.0 / (2.0 * young), tolerance);
        assert_near(measured(&frame, "base.force").z, 3.0 * weight, tolerance);
        assert_near(measured(&frame, "center").z - 1.5, -weight * 9.0 / (3.0 * young), tolerance);
        let energy = frame.measurements.get("elastic_energy").unwrap();
        assert_near(energy, weight * weight * 27.0 / (6.0 * young), tolerance);
    }
}

#[test]
fn the_wall_balances_the_weight_of_a_cantilever() {
    let mut rig = Rig::column(4, 3, Parameters { shear: 1e12, ..material(0.5, Elements::Linear) });
    rig.conditions.gravity = DVec3::NEG_Y * 10.0;
    let frame = rig.solve();
    assert_vector(measured(&frame, "base.force"), DVec3::Y * 3e4, 1e-4);
    assert_vector(measured(&frame, "base.torque"), DVec3::NEG_X * 1.5 * 3e4, 1e-4);
}

#[test]
fn a_block_on_rollers_is_in_uniform_tension() {
    for (poisson, elements) in [(0.3, Elements::Linear), (0.5, Elements::Linear), (0.3, Elements::Quadratic)] {
        let mut rig = Rig::column(4, 1, material(poisson, elements));
        rig.conditions.holds[0].axes = Axes([false, false, true]);
        rig.load(top(), LoadSize::Traction(DVec3::Z));
        let nodes = (0..rig.mesh.points.len() as u32).collect();
        rig.conditions.gauges.push(Gauge { name: "all".into(), nodes });
        let frame = rig.solve();
        let strain = DVec3::new(-poisson, -poisson, 1.0) / (2.0 + 2.0 * poisson);
        let expected: Vec<DVec3> =
            rig.mesh.points.iter().map(|&at| (at - DVec3::new(0.5, 0.5, 0.0)) * strain).collect();
        assert_fields(&vectors(&frame, NODE_DISPLACEMENT)[..expected.len()], &expected, 5e-4);
        assert_near(frame.measurements.get("all.von_mises").unwrap(), 1.0, 5e-4);
        assert_vector(measured(&frame, "all.displacement"), strain * DVec3::Z / 2.0, 5e-4);
        assert_vector(measured(&frame, "center") - 0.5, strain * DVec3::Z / 2.0, 2e-3);
    }
}

#[test]
fn a_core_turns_in_a_hollow_ball_with_the_torque_of_the_closed_form() {
    for (elements, tolerance) in [(Elements::Linear, 0.015), (Elements::Constant, 0.04)] {
        let mesh = soup([ball(DVec3::ZERO, 2.0, 500), ball(DVec3::ZERO, 1.0, 500)].concat());
        let (mut rig, core) = (Rig::new(&mesh, material(0.3, elements)), Region::ball(DVec3::ZERO, 1.5));
        rig.pin("rind", Region { except: Some(core.clone().into()), ..Region::ball(DVec3::ZERO, 3.0) });
        rig.handle("core", core, DVec3::ZERO).motion.keys[0].rotate = DVec3::Z * 1e-3f64.to_degrees();
        // 8 pi mu angle / (1 / a^3 - 1 / b^3)
        assert_near(measured(&rig.solve(), "core.torque").z, 8.0 * std::f64::consts::PI * 1e-3 / 0.875, tolerance);
    }
}

#[test]
fn winding_does_not_matter() {
    let motion = |share: f64| {
        let mesh = soup(scrambled(block([4; 3], DVec3::ONE), share, 1));
        let mut rig = Rig::new(&mesh, material(0.3, Elements::Linear));
        rig.pin("base", Region::side(Side::LowZ));
        rig.load(top(), LoadSize::Traction(DVec3::new(1.0, 0.0, 1.0)));
        side_motion(&rig.solve(), Side::HighZ)
    };
    assert_fields(&[motion(0.3), motion(1.0)], &[motion(0.0); 2], 1e-4);
}

#[test]
fn pieces_are_solved_apart_and_each_needs_a_hold() {
    for elements in BOTH {
        let mut alone = Rig::ball(180, material(0.3, elements));
        let mesh = soup([triangles(&alone.mesh), ball(DVec3::X * 2.1, 0.9, 80)].concat());
        let mut pair = Rig::new(&mesh, material(0.3, elements));
        pair.pin("base", Region { corners: Some([DVec3::NEG_ONE, DVec3::new(1.0, -0.499, 1.0)]), ..Region::default() });
        for rig in [&mut alone, &mut pair] {
            rig.handle("finger", Region::ball(DVec3::Y, 0.5), DVec3::X * 0.1);
        }
        assert!(
            matches!(pair.try_at(0.0), Err(SolveError::Unheld(why)) if why.contains("`pin`") && why.contains("2.100"))
        );
        pair.pin("other", Region::ball(DVec3::X * 3.0, 0.8));
        let frame = pair.solve();
        let moves = vectors(&frame, FACE_DISPLACEMENT);
        assert_fields(&moves[..180], &vectors(&alone.solve(), FACE_DISPLACEMENT), 1e-4);
        assert!(moves[180..].iter().all(|&moved| moved == DVec3::ZERO));
        let picture = frame.state.matrix().unwrap().picture;
        assert!(picture.log_magnitudes[picture.size - 1] < picture.log_magnitudes[1]);
    }
}

#[test]
fn a_fine_surface_is_solved_on_a_coarse_copy_and_shown_in_full() {
    let mut rig = Rig::column(24, 1, Parameters { resolution: Some(900), ..material(0.3, Elements::Linear) });
    rig.load(top(), LoadSize::Traction(DVec3::X));
    let frame = rig.solve();
    assert!(frame.status.notes.iter().any(|note| note.contains("coarser copy of 900 faces")));
    assert_eq!(vectors(&frame, TRACTION).len(), 12 * 24 * 24);
    assert_near(side_motion(&frame, Side::HighZ).x, 2.638, 0.04);
    assert_vector(measured(&frame, "base.force"), DVec3::NEG_X, 1e-4);
    for node in [100, 101, 102] {
        rig.conditions.holds.truncate(1);
        rig.handle("grab", Region { nearest: Some(rig.mesh.points[node]), ..Region::default() }, DVec3::Y);
        assert_vector(measured(&rig.solve(), "grab.displacement"), DVec3::Y, 1e-6);
    }
}

#[test]
fn a_face_of_almost_no_height_does_no_harm() {
    let motion = |height: f64| {
        // This vertex moves up to the diagonal that joins its neighbours (1, 1/2, 1/4) and (1, 3/4, 1/2).
        let (vertex, middle) = (DVec3::new(1.0, 0.5, 0.5), DVec3::new(1.0, 0.625, 0.375));
        let squeeze = |at: DVec3| if at == vertex { middle.lerp(vertex, height) } else { at };
        let solid = Surface::new(&shapes::cuboid(DVec3::ONE, [4; 3])).unwrap();
        let mesh = soup(triangles(solid.mesh()).into_iter().map(|corners| corners.map(|at| squeeze(at + 0.5))));
        let mut rig = Rig::new(&mesh, material(0.3, Elements::Linear));
        rig.pin("base", Region::side(Side::LowZ));
        rig.load(top(), LoadSize::Traction(DVec3::X));
        side_motion(&rig.solve(), Side::HighZ)
    };
    assert_vector(motion(1e-8), motion(1.0), 2e-3);
}

#[test]
fn slender_bodies_near_beam_theory_as_their_faces_shrink() {
    let share = |cells: u32| {
        let mut rig = Rig::column(cells, 10, material(0.3, Elements::Linear));
        rig.load(top(), LoadSize::Force(DVec3::X));
        // Timoshenko: 4 L^3 / E in bending and 1.2 L / mu in shear.
        side_motion(&rig.solve(), Side::HighZ).x / (4e3 / 2.6 + 12.0)
    };
    let [coarse, fine] = [2, 4].map(share);
    assert!(0.8 < coarse && 1.0 - fine < (1.0 - coarse) / 2.0 && fine < 1.0, "{coarse}, {fine}");
}
