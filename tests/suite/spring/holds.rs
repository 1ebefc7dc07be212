//! Pins, handles, loads and gauges.

use super::*;
use pliant::body::{Axes, Firmness, Gauge, Load, LoadSize};
use pliant::mesh::{Key, sphere_surface};

fn moved(mut hold: Hold, time: f64, translate: DVec3) -> Hold {
    hold.motion.keys = vec![Key::default(), Key { time, translate, rotate: DVec3::ZERO }];
    hold
}

/// The force that stretches a bar 0.2 x 0.1 x 0.1 between clamps by this strain, and the stress in its middle.
fn stretch(cells: [u32; 3], young: f64, strain: f64) -> (f64, f64) {
    let lattice = Lattice::from_box(DVec3::new(0.2, 0.1, 0.1), cells, DVec3::ONE, Pose::default()).unwrap();
    let pace = (1e5 / young).sqrt();
    let end = moved(hold(&lattice, 1, "end", side(&lattice, Side::HighX)), 0.1 * pace, DVec3::X * 0.2 * strain);
    let middle = Selection::from(Region::ball(DVec3::ZERO, 0.03)).points(lattice.mesh()).unwrap();
    let conditions = Conditions {
        holds: vec![hold(&lattice, 0, "wall", side(&lattice, Side::LowX)), end],
        gauges: vec![Gauge { name: "middle".into(), nodes: middle.into() }],
        ..Conditions::default()
    };
    let mut body = body(&lattice, material(young, None), &conditions, None);
    body.advance(0.3 * pace, &()).unwrap();
    (number(&body, "end.force.x"), number(&body, "middle.von_mises"))
}

#[test]
fn a_material_sets_the_stiffness_at_any_resolution_and_strain() {
    for (cells, young, strain) in [([8, 4, 4], 1e5, 0.02), ([24, 12, 12], 1e5, 0.02), ([10, 6, 5], 2e11, 1e-8)] {
        let (force, stress) = stretch(cells, young, strain);
        assert_near(force, young * 0.01 * strain, 0.06);
        assert_near(stress, young * strain, 0.12);
    }
}

#[test]
fn a_pin_balances_weight_and_loads() {
    let lattice = block([3, 4, 3], 0.05, DVec3::new(1.0, 2.0, 3.0), DVec3::ZERO);
    let (mesh, tip, pull) = (lattice.mesh(), side(&lattice, Side::HighX), DVec3::new(30.0, 0.0, -2.0));
    let load = Load::spread(LoadSize::Traction(pull / 0.03), &tip, &mesh.points, &mesh.boundary()).unwrap();
    let wall = hold(&lattice, 0, "wall", side(&lattice, Side::LowX));
    let gauges = vec![Gauge { name: "tip".into(), nodes: tip }];
    let conditions = Conditions { holds: vec![wall], loads: vec![load], gauges, ..falling([]) };
    for gpu in back_ends() {
        let mut body = body(&lattice, springs(2e4, 100.0, 2.0), &conditions, gpu);
        play(&mut body, 1..=5);
        let lever = vector(&body, "center") - DVec3::new(0.925, 2.0, 3.0);
        let torque = lever.cross(2.0 * GRAVITY) + (DVec3::X * 0.15 + vector(&body, "tip.displacement")).cross(pull);
        assert!(vector(&body, "wall.force").distance(-2.0 * GRAVITY - pull) < 0.05);
        assert!(vector(&body, "wall.torque").distance(-torque) < 0.01);
    }
}

#[test]
fn a_filled_shape_weighs_what_its_volume_does() {
    let lattice = Lattice::filling(&sphere_surface(0.1, 16_000), 4000).unwrap();
    let conditions = Conditions { holds: vec![hold(&lattice, 0, "base", side(&lattice, Side::LowY))], ..falling([]) };
    let mut body = body(&lattice, material(3e5, Some(4e-3)), &conditions, None);
    play(&mut body, 1..=20);
    assert_near(number(&body, "base.force.y"), G * 4.0 / 3.0 * std::f64::consts::PI, 0.015);
}

#[test]
fn a_penalty_gives_by_weight_over_stiffness_and_leaves_other_axes_free() {
    let lattice = block([2; 3], 0.1, DVec3::ZERO, DVec3::new(20.0, 30.0, 40.0));
    let all = hold(&lattice, 0, "all", (0..27).collect());
    let soft = Hold { firmness: Firmness::Stiffness(1e3), axes: Axes([false, true, false]), ..all };
    let parameters = Parameters { velocity: DVec3::X, ..springs(1e3, 1.0, 2.7) };
    for gpu in back_ends() {
        let mut body = body(&lattice, parameters, &Conditions { holds: vec![soft.clone()], ..falling([]) }, gpu);
        play(&mut body, 1..=60);
        assert_near(number(&body, "all.displacement.y"), -0.1 * G / 1e3, 1e-2);
        assert_near(number(&body, "all.displacement.x"), 1.0, 1e-4);
    }
}

#[test]
fn a_drag_is_spread_over_its_frame_and_a_release_keeps_the_velocity() {
    let lattice = centred([2; 3], 0.1);
    let mut grab = hold(&lattice, 0, "grab", (0..27).collect());
    for gpu in back_ends() {
        let mut body = body(&lattice, springs(1e4, 1.0, 2.0), &Conditions::default(), gpu);
        for frame in 1..=3 {
            grab.motion.keys = vec![Key { translate: DVec3::X * 0.05 * frame as f64, ..Key::default() }];
            body.set_conditions(Arc::new(Conditions { holds: vec![grab.clone()], ..Conditions::default() }));
            play(&mut body, frame..=frame);
            assert_near(number(&body, "center.x"), 0.05 * frame as f64, 1e-5);
            assert_near(number(&body, "kinetic_energy"), 9.0, 1e-3);
        }
        body.set_conditions(Arc::default());
        play(&mut body, 4..=10);
        assert_near(number(&body, "center.x"), 0.5, 1e-3);
    }
}

#[test]
fn a_hold_acts_only_while_it_is_active() {
    let lattice = centred([2; 3], 0.1);
    let pin = Hold { active: [0.0, 0.21], ..hold(&lattice, 0, "pin", (0..27).collect()) };
    let parameters = Parameters { dt: Some(2e-4), ..springs(1e3, 1.0, 2.0) };
    for gpu in back_ends() {
        let mut body = body(&lattice, parameters, &Conditions { holds: vec![pin.clone()], ..falling([]) }, gpu);
        play(&mut body, 1..=30);
        assert_near(number(&body, "pin.displacement.y"), -G / 2.0 * 0.29 * 0.29, 2e-3);
        assert!(body.frame().holds.is_empty() && vector(&body, "pin.force") == DVec3::ZERO);
    }
}
