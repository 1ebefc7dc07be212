//! What pins, handles and loads promise.

use super::*;
use pliant::body::{Axes, Firmness, LoadKey};
use pliant::frame::ColumnKind;
use pliant::mesh::Pose;

const PUSH: DVec3 = DVec3::new(0.03, -0.1, 0.02);

fn cap() -> Region {
    Region::ball(DVec3::Y, 0.6)
}

fn nearest(place: DVec3) -> Region {
    Region { nearest: Some(place), ..Region::default() }
}

fn poked(elements: Elements, edit: impl FnOnce(&mut Hold)) -> Rig {
    let mut rig = Rig::ball(if elements == Elements::Quadratic { 180 } else { 320 }, material(0.3, elements));
    edit(rig.handle("finger", cap(), PUSH));
    rig
}

#[test]
fn an_exact_handle_follows_its_keys() {
    for elements in ALL {
        let mut rig =
            poked(elements, |hold| hold.motion.keys.push(Key { time: 2.0, rotate: DVec3::Y * 20.0, ..Key::default() }));
        let frame = rig.try_at(1.0).unwrap();
        let hold = &rig.conditions.holds[1];
        let target = Pose { translate: PUSH / 2.0, rotate: DVec3::Y * 10.0 }.displacement(hold.motion.pivot);
        let expected: Vec<DVec3> = hold.nodes.iter().map(|&node| target(rig.mesh.points[node as usize])).collect();
        assert_fields(&frame.state.displacements(&hold.nodes).unwrap(), &expected, 1e-5);
        assert!(measured(&frame, "finger.torque").y > 0.0 && measured(&frame, "base.torque").y < 0.0);
    }
}

#[test]
fn a_soft_hold_pulls_with_its_stiffness_on_each_node() {
    for (elements, firmness) in BOTH.into_iter().zip([Firmness::Stiffness(0.05), Firmness::Grip(0.5)]) {
        let mut rig = poked(elements, |hold| hold.firmness = firmness);
        rig.conditions.holds[0].firmness = firmness;
        let frame = rig.solve();
        for (hold, (name, target)) in rig.conditions.holds.iter().zip([("base", DVec3::ZERO), ("finger", PUSH)]) {
            let stiffness = hold.stiffness(rig.mesh.bounds().diagonal()) * hold.nodes.len() as f64;
            let lag = target - measured(&frame, &format!("{name}.displacement"));
            assert_vector(measured(&frame, &format!("{name}.force")), stiffness * lag, 1e-4);
        }
    }
}

#[test]
fn each_direction_obeys_the_last_hold() {
    for elements in ALL {
        let mut rig = poked(elements, |hold| hold.axes = Axes([true, true, false]));
        rig.handle("later", cap(), DVec3::splat(0.05)).axes = Axes([true, false, false]);
        let frame = rig.solve();
        assert_vector(measured(&frame, "finger.displacement").with_z(0.0), DVec3::new(0.05, PUSH.y, 0.0), 1e-5);
        assert_vector(measured(&frame, "finger.force").normalize(), DVec3::NEG_Y, 1e-12);
        assert_vector(measured(&frame, "later.force").normalize(), DVec3::X, 1e-12);
    }
}

#[test]
fn a_hold_acts_only_while_it_is_active() {
    let mut rig = poked(Elements::Linear, |hold| hold.active = [1.0, 2.0]);
    let energies = [0.0, 1.0, 2.0].map(|time| rig.try_at(time).unwrap().measurements.get("elastic_energy").unwrap());
    assert!(energies[0] == 0.0 && energies[1] > 0.0 && energies[2] == 0.0);
    // With its pin let go, the body follows the handle.
    rig.conditions.holds[0].active[1] = 1.5;
    let moves = vectors(&rig.try_at(1.7).unwrap(), NODE_DISPLACEMENT);
    assert_fields(&moves, &vec![PUSH; moves.len()], 1e-4);
    assert!(matches!(rig.try_at(3.0), Err(SolveError::Unheld(why)) if why.contains("`pin`")));
    assert_eq!(vectors(&rig.body.frame(), NODE_DISPLACEMENT), moves);
}

#[test]
fn handles_alone_hold_a_body() {
    for elements in ALL {
        let mut rig = poked(elements, |_| ());
        let pinned = rig.solve();
        let base = &mut rig.conditions.holds[0];
        (base.id, base.motion.keys) = (HoldId::Handle(0), vec![Key { translate: -PUSH, ..Key::default() }]);
        rig.conditions.holds[1].motion.keys.clear();
        let moves: Vec<DVec3> = vectors(&rig.solve(), NODE_DISPLACEMENT).iter().map(|&moved| moved + PUSH).collect();
        assert_fields(&moves, &vectors(&pinned, NODE_DISPLACEMENT), 1e-4);
        assert_vector(measured(&rig.body.frame(), "base.force"), measured(&pinned, "base.force"), 1e-4);
    }
}

#[test]
fn a_handle_that_has_gone_leaves_no_trace() {
    let [mut gripped, mut fresh] = [(); 2].map(|()| poked(Elements::Quadratic, |_| ()));
    gripped.solve();
    let [after, alone] = [&mut gripped, &mut fresh].map(|rig| {
        rig.conditions.holds.pop();
        rig.handle("wider", Region::ball(DVec3::Y, 0.9), PUSH);
        vectors(&rig.solve(), NODE_DISPLACEMENT)
    });
    assert_eq!(after, alone);
}

#[test]
fn a_hold_or_load_on_one_node_works() {
    for elements in BOTH {
        let mut rig = Rig::ball(320, material(0.3, elements));
        let node = rig.handle("grab", nearest(DVec3::Y), PUSH).nodes.clone();
        let frame = rig.solve();
        assert_vector(frame.state.displacements(&node).unwrap()[0], PUSH, 1e-5);
        rig.conditions.holds.pop();
        rig.load(nearest(DVec3::Y), LoadSize::Force(measured(&frame, "grab.force")));
        assert_vector(
            rig.solve().state.displacements(&node).unwrap()[0],
            PUSH,
            if elements == Elements::Linear { 1e-5 } else { 0.3 },
        );
    }
}

#[test]
fn a_free_motion_stays_put_until_it_is_loaded() {
    let mut rig = Rig::new(&sphere_surface(1.0, 180), material(0.3, Elements::Linear));
    rig.pin("nail", nearest(DVec3::Y));
    rig.conditions.gravity = DVec3::NEG_Y * 1e-6;
    let center = measured(&rig.solve(), "center");
    assert_vector(center.normalize(), DVec3::NEG_Y, 1e-2);
    rig.conditions.gravity.x = 1e-7;
    assert!(matches!(rig.try_at(0.0), Err(SolveError::Unheld(why)) if why.contains("slide or turn")));
}

#[test]
fn an_incompressible_body_cannot_be_held_all_over() {
    let mut rig = Rig::ball(80, material(0.5, Elements::Constant));
    rig.handle("all", Region::ball(DVec3::ZERO, 2.0), PUSH);
    assert!(matches!(rig.try_at(0.0), Err(SolveError::Unheld(why)) if why.contains("pressure")));
}

#[test]
fn a_load_follows_its_keys() {
    let mut rig = Rig::ball(180, material(0.3, Elements::Linear));
    rig.load(cap(), LoadSize::Force(PUSH)).keys =
        vec![LoadKey { time: 0.0, scale: 0.0 }, LoadKey { time: 1.0, scale: 2.0 }];
    assert_vector(measured(&rig.try_at(0.25).unwrap(), "base.force"), -PUSH / 2.0, 1e-5);
}

#[test]
fn the_force_alone_equals_that_of_the_whole_surface() {
    for (elements, index) in
        [(Elements::Linear, 1), (Elements::Constant, 1), (Elements::Quadratic, 1), (Elements::Linear, 0)]
    {
        let mut rig = poked(elements, |_| ());
        rig.conditions.gravity = DVec3::X * 1e-5;
        rig.solve();
        let id = rig.conditions.holds[index].id;
        let response = rig.body.handle_response(id, 0.0, &()).unwrap().unwrap();
        let key = Key { time: 0.0, translate: DVec3::new(0.1, 0.02, -0.07), rotate: DVec3::new(5.0, -9.0, 14.0) };
        rig.conditions.holds[index].motion.keys = vec![key];
        let whole = rig.solve().holds[index].force;
        assert_fields(&[response.force(key.pose()), rig.body.hold_force(id).unwrap()], &[whole; 2], 1e-5);
    }
}

#[test]
fn arrows_add_up_to_the_forces_and_the_matrix_marks_the_swapped_columns() {
    for elements in BOTH {
        let mut rig = poked(elements, |_| ());
        let frame = rig.solve();
        for (kind, name) in [(ColumnKind::Pinned, "base.force"), (ColumnKind::Swapped, "finger.force")] {
            let arrows = frame.state.tractions().into_iter().filter(|arrow| arrow.kind == kind);
            assert_vector(arrows.map(|arrow| arrow.traction * arrow.area).sum(), measured(&frame, name), 1e-9);
            assert!(frame.state.matrix().unwrap().columns.contains(&kind));
        }
        let (view, hold) = (frame.state.matrix().unwrap(), rig.conditions.holds.pop().unwrap());
        let sites = if elements == Elements::Linear { hold.nodes.len() } else { hold.faces.unwrap().len() };
        assert_eq!((view.swapped, view.columns.len(), view.picture.log_magnitudes.len()), (3 * sites, 128, 128 * 128));
        assert!(!rig.solve().state.matrix().unwrap().columns.contains(&ColumnKind::Swapped));
    }
}
