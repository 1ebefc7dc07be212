//! Contact with colliders.

use super::*;
use crate::surface::{quick, triangles};
use glam::DQuat;
use pliant::contact::{Collider, MeshSolid, Placed, Solid};
use pliant::mesh::Motion;
use proptest::prelude::*;

/// A collider that is at each place in turn, a second apart.
pub fn collider(solid: Solid, path: &[DVec3]) -> Collider {
    let keys = (0..).zip(path).map(|(time, &translate)| Key { time: time.into(), translate, ..Key::default() });
    let rest = Placed { solid, center: DVec3::ZERO, world_from_own: DQuat::IDENTITY };
    Collider { name: Some("probe".into()), rest, motion: Motion { pivot: DVec3::ZERO, keys: keys.collect() } }
}

/// Checks that no node is in the collider, and that it only pushes. Returns how many nodes it touches.
#[track_caller]
fn check_contact(rig: &Rig, frame: &BodyFrame, time: f64) -> usize {
    let placed = rig.conditions.colliders[0].at(time);
    let moves = vectors(frame, NODE_DISPLACEMENT);
    let gaps: Vec<f64> =
        rig.mesh.points.iter().zip(moves).map(|(&rest, moved)| placed.distance(rest + moved).0).collect();
    let (reading, free) = (frame.state.probes()[0], |node: &u32| !rig.conditions.holds[0].nodes.contains(node));
    assert!((0..gaps.len() as u32).filter(free).all(|node| gaps[node as usize] > -1e-5));
    // A pushed node rests on a tangent plane, which leaves the collider at second order in the depth.
    let radius = -placed.distance(placed.center).0;
    let clearance = radius * (2e-3 + 0.25 * (reading.depth / radius).powi(2));
    assert!(gaps.iter().filter(|gap| gap.abs() < clearance).count() >= reading.touched);
    let arrows = frame.state.tractions();
    let mut pressed = arrows.iter().filter(|arrow| arrow.kind == pliant::frame::ColumnKind::Swapped);
    assert!(pressed.all(|arrow| arrow.traction.dot(placed.distance(arrow.position).1) > 0.0));
    assert!(measured(frame, "base.force").distance(frame.collider_forces[0]) <= 1e-4 * reading.force.length());
    reading.touched
}

#[test]
fn a_mesh_collider_presses_as_its_shape_does() {
    let solids = [Solid::Sphere { radius: 0.5 }, Solid::Mesh(MeshSolid::new(&sphere_surface(0.5, 2000)))];
    let [exact, sampled] = solids.map(|solid| {
        let mut rig = Rig::new(&sphere_surface(1.0, 500), material(0.3, Elements::Linear));
        rig.pin("base", Region { depth: Some(0.15), ..Region::side(Side::LowY) });
        rig.conditions.colliders = vec![collider(solid, &[DVec3::Y * 1.6, DVec3::new(0.1, 1.25, 0.0)])];
        let frame = rig.try_at(1.0).unwrap();
        assert!(check_contact(&rig, &frame, 1.0) > 1);
        frame.collider_forces[0]
    });
    assert!(sampled.distance(exact) < 0.05 * exact.length(), "{sampled} {exact}");
}

#[test]
fn a_ball_dents_a_large_block_as_hertz_says() {
    // Faces shrink towards the middle, so that the patch is finely cut and small beside the block.
    let graded = |at: DVec3| (at - 0.5).map(|x| (9.0 * x).sinh() / 90.0).with_z(at.z - 1.0);
    let mesh = soup(block([24, 24, 3], DVec3::ONE).into_iter().map(|corners| corners.map(graded)));
    for elements in BOTH {
        let (mut rig, radius, depth) = (Rig::new(&mesh, material(0.3, elements)), 1.0, 2e-3);
        rig.pin("base", Region::side(Side::LowZ));
        rig.conditions.colliders =
            vec![collider(Solid::Sphere { radius }, &[DVec3::Z * radius, DVec3::Z * (radius - depth)])];
        for time in [0.5, 1.0] {
            let frame = rig.try_at(time).unwrap();
            let hertz = 4.0 / 3.0 * 2.0 / (1.0 - 0.3) * radius.sqrt() * (depth * time).powf(1.5);
            assert_near(frame.collider_forces[0].z, hertz, 0.06);
            assert_near(frame.measurements.get("probe.depth").unwrap(), depth * time, 0.02);
        }
    }
}

#[test]
fn the_patch_grows_slides_and_lets_go() {
    let mut rig = Rig::ball(1280, material(0.45, Elements::Linear));
    let path = [DVec3::Y * 1.5, DVec3::Y * 1.1, DVec3::new(0.7, 0.85, 0.1), DVec3::new(1.2, 1.2, 0.0)];
    rig.conditions.colliders = vec![collider(Solid::Sphere { radius: 0.4 }, &path)];
    let mut readings = Vec::new();
    for time in (0..=60).map(|step| f64::from(step) / 20.0) {
        let frame = rig.try_at(time).unwrap();
        check_contact(&rig, &frame, time);
        readings.push(frame.state.probes()[0]);
    }
    assert!(readings[..=20].is_sorted_by_key(|reading| (reading.touched, reading.force.length())));
    assert!(readings[20].touched > 10 && readings[20].center.x.abs() < 0.01 && readings[40].center.x > 0.4);
    assert_near(readings[20].depth, 0.3, 1e-3);
    assert_eq!([readings[0], readings[60]], [Default::default(); 2]);
    assert!(vectors(&rig.body.frame(), NODE_DISPLACEMENT).iter().all(|&moved| moved == DVec3::ZERO));
}

#[test]
fn a_probe_that_jumps_deeper_than_its_width_stays_outside() {
    let mut rig = Rig::column(12, 1, material(0.3, Elements::Linear));
    let middle = DVec3::new(0.5, 0.5, 1.0);
    rig.conditions.colliders =
        vec![collider(Solid::Sphere { radius: 0.2 }, &[middle + DVec3::Z, middle - DVec3::Z * 0.1])];
    rig.solve();
    let frame = rig.try_at(1.0).unwrap();
    check_contact(&rig, &frame, 1.0);
    assert_near(frame.state.probes()[0].depth, 0.3, 0.05);
}

#[test]
fn a_floor_props_a_beam_as_a_handle_would() {
    let mut rig = Rig::column(3, 3, Parameters { shear: 1e7, ..material(0.3, Elements::Linear) });
    rig.conditions.gravity = DVec3::NEG_Y * 10.0;
    let sag = -side_motion(&rig.solve(), Side::HighZ).y;
    rig.conditions.colliders = vec![collider(Solid::Plane, &[DVec3::NEG_Y * 0.8 * sag])];
    let propped = rig.solve();
    rig.conditions.colliders.clear();
    let edge = Region { corners: Some([DVec3::Z * 3.0, DVec3::new(1.0, 0.0, 3.0)]), ..Region::default() };
    rig.handle("prop", edge, DVec3::NEG_Y * 0.8 * sag).axes.0 = [false, true, false];
    assert_vector(-propped.collider_forces[0], measured(&rig.solve(), "prop.force"), 1e-4);
}

#[test]
fn a_released_pin_can_touch_while_a_handle_holds() {
    let mut rig = Rig::ball(320, material(0.3, Elements::Linear));
    rig.conditions.holds[0].active[1] = -1.0;
    rig.handle("hand", Region::ball(DVec3::Y, 0.6), DVec3::NEG_Y * 0.2);
    let floor = collider(Solid::Plane, &[DVec3::NEG_Y]);
    rig.conditions.colliders = vec![floor.clone(), floor];
    let frame = rig.solve();
    let heights = rig.mesh.points.iter().zip(vectors(&frame, NODE_DISPLACEMENT)).map(|(rest, moved)| rest.y + moved.y);
    assert_near(heights.fold(0.0, f64::min), -1.0, 1e-5);
    assert_vector(frame.collider_forces.iter().sum(), measured(&frame, "hand.force"), 1e-4);
}

#[test]
fn a_probe_smaller_than_the_faces_does_not_slip_between_them() {
    for elements in BOTH {
        let (mut rig, outward) = (Rig::ball(180, material(0.3, elements)), DVec3::new(0.2, 1.0, 0.1).normalize());
        rig.conditions.colliders = vec![collider(Solid::Sphere { radius: 0.05 }, &[1.2 * outward, 0.8 * outward])];
        let forces = [0.0, 0.75, 1.0].map(|time| rig.try_at(time).unwrap().collider_forces[0].dot(outward));
        assert!(forces[0] == 0.0 && forces[1] > 0.0 && forces[2] > 1.3 * forces[1], "{forces:?}");
    }
}

#[test]
fn a_probe_that_starts_in_a_dent_presses_as_one_that_was_pushed_there() {
    let [pushed, placed] = [1.4, 0.8].map(|start| {
        let mut rig = Rig::ball(500, material(0.3, Elements::Linear));
        rig.conditions.colliders = vec![collider(Solid::Sphere { radius: 0.3 }, &[DVec3::Y * start, DVec3::Y * 0.8])];
        rig.try_at(0.0).unwrap();
        rig.try_at(1.0).unwrap().collider_forces[0]
    });
    assert!(pushed.y > 0.0 && placed.distance(pushed) < 0.05 * pushed.y, "{placed} {pushed}");
}

#[test]
fn a_probe_that_starts_inside_does_not_pull_on_its_way_out() {
    let mut rig = Rig::ball(320, material(0.3, Elements::Linear));
    rig.conditions.colliders = vec![collider(Solid::Sphere { radius: 0.3 }, &[DVec3::ZERO, DVec3::Y * 1.5])];
    for time in (0..=10).map(|step| f64::from(step) / 10.0) {
        let frame = rig.try_at(time).unwrap();
        assert_eq!(frame.status.notes.iter().any(|note| note.contains("inside the body")), time < 0.65);
        assert!(frame.collider_forces[0].y >= 0.0);
    }
}

proptest! {
    #![proptest_config(quick(8))]

    #[test]
    fn a_wandering_probe_ends_where_a_fresh_solve_does(
        stops in prop::collection::vec((-0.4..0.4, -0.4..0.4, -0.1..0.2), 20),
        poisson in 0.0..=0.5,
    ) {
        let mesh = soup(triangles(&sphere_surface(1.0, 500)));
        let path: Vec<DVec3> = stops.iter().map(|&(x, z, depth)| DVec3::new(x, 1.0, z).normalize() * (1.7 - depth)).collect();
        let [mut wandered, mut fresh] = [(); 2].map(|()| {
            let mut rig = Rig::new(&mesh, material(poisson, Elements::Linear));
            rig.pin("base", Region { depth: Some(0.25), ..Region::side(Side::LowY) });
            rig.conditions.colliders = vec![collider(Solid::Sphere { radius: 0.7 }, &path)];
            rig
        });
        for time in (0..=19 * 4).map(|step| f64::from(step) / 4.0) {
            let frame = wandered.try_at(time).unwrap();
            check_contact(&wandered, &frame, time);
        }
        let expected = vectors(&fresh.try_at(19.0).unwrap(), NODE_DISPLACEMENT);
        let found = vectors(&wandered.body.frame(), NODE_DISPLACEMENT);
        prop_assert!(found.iter().zip(expected).all(|(found, expected)| found.distance(expected) < 1e-5));
    }
}
