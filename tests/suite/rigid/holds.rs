//! Pins, handles and loads on rigid bodies.

use super::*;
use pliant::body::{Axes, Firmness};
use pliant::frame::HoldId;
use pliant::mesh::Key;
use pliant::rigid::{PointHold, PointLoad};
use std::f64::consts::TAU;

fn pin(point: DVec3) -> PointHold {
    PointHold::fixed(HoldId::Pin(0), point)
}

fn grip(point: DVec3, translate: DVec3) -> Vec<PointHold> {
    let motion = Motion { pivot: point, keys: vec![Key { translate, ..Key::default() }] };
    vec![PointHold { firmness: Firmness::Grip(40.0), motion, ..PointHold::fixed(HoldId::Handle(0), point) }]
}

#[test]
fn a_pinned_ball_swings_as_a_compound_pendulum() {
    let start = DQuat::from_rotation_z(0.05) * DVec3::NEG_Y;
    let path = history(
        BodyParameters { holds: vec![pin(DVec3::ZERO)], ..body(ball(0.5), start.into()) },
        falling(Vec::new()),
        600,
    );
    let crossings: Vec<_> = (1..600).filter(|&k| path[k - 1].center.x * path[k].center.x < 0.0).collect();
    assert_near((crossings[8] - crossings[0]) as f64 / (4.0 * FPS), TAU * (1.1 / G).sqrt(), 5e-3);
    assert!(path.iter().all(|at| (at.center.length() - 1.0).abs() < 1e-6));
    assert_near(path[470..].iter().map(|at| at.center.x).fold(0.0, f64::max), start.x, 2e-2);
}

#[test]
fn two_pins_share_the_weight_until_they_let_go() {
    let hold = |index, x| PointHold { id: HoldId::Pin(index), active: [0.0, 2.0], ..pin(DVec3::new(x, 0.5, 0.0)) };
    let hung = BodyParameters { holds: vec![hold(0, -0.5), hold(1, 0.25)], ..body(cube(1.0), [0.0; 3]) };
    let mut system = RigidSystem::new(vec![hung], falling(Vec::new())).unwrap();
    play(&mut system, 60);
    let holds = system.frame().holds;
    assert_near(holds[0].force.y, G / 3.0, 1e-3);
    assert_near(holds[1].force.y, 2.0 * G / 3.0, 1e-3);
    assert_near(play(&mut system, 120)[119][0].velocity.y, -G, 2e-3);
}

#[test]
fn three_pins_fix_a_body_that_sticks_out_from_them() {
    let points = [[-1.0, 0.1, 0.1], [-1.0, 0.1, -0.1], [-1.0, -0.1, 0.0]];
    let holds = points.iter().enumerate().map(|(index, &point)| PointHold::fixed(HoldId::Pin(index), point.into()));
    let beam = Shape::cuboid(DVec3::new(2.0, 0.2, 0.2)).unwrap();
    let beam = BodyParameters { holds: holds.collect(), ..body(beam, [0.0; 3]) };
    let mut system = RigidSystem::new(vec![beam], falling(Vec::new())).unwrap();
    let farthest = play(&mut system, 120).iter().map(|at| at[0].center.length()).fold(0.0, f64::max);
    assert!(farthest < 1e-4 && system.is_asleep(), "{farthest}");
    assert_near(system.frame().holds[2].force.x, 5.0 * G, 1e-2);
}

#[test]
fn a_hold_on_one_axis_leaves_the_others_to_a_load() {
    let holds = vec![PointHold { axes: Axes([false, true, false]), ..pin(DVec3::ZERO) }];
    let loads = vec![PointLoad { point: DVec3::ZERO, force: DVec3::X * 3.0, keys: Vec::new() }];
    let end = last(BodyParameters { holds, loads, ..body(cube(1.0), [0.0; 3]) }, falling(Vec::new()), 60);
    assert!(end.velocity.abs_diff_eq(DVec3::X * 3.0, 1e-9) && end.center.y.abs() < 1e-12);
}

#[test]
fn a_dragged_body_is_thrown_at_the_pointers_speed() {
    let mut system = RigidSystem::new(vec![body(cube(0.2), [0.0; 3])], Surroundings::default()).unwrap();
    for frame in 0..30 {
        system.set_holds(0, grip(DVec3::ZERO, DVec3::X * 2.0 * f64::from(frame) / FPS)).unwrap();
        play(&mut system, 1);
    }
    system.set_holds(0, Vec::new()).unwrap();
    assert_near(play(&mut system, 30)[29][0].velocity.x, 2.0, 1e-2);
}

#[test]
fn a_grip_dragged_through_the_floor_does_no_harm() {
    let mut system = RigidSystem::new(vec![body(cube(0.2), [0.0, 0.1, 0.0])], ground()).unwrap();
    for translate in [DVec3::ZERO, DVec3::NEG_Y * 50.0] {
        system.set_holds(0, grip(DVec3::new(0.05, 0.2, 0.0), translate)).unwrap();
        assert!(play(&mut system, 30).iter().all(|at| at[0].center.y > 0.09));
    }
    system.set_holds(0, Vec::new()).unwrap();
    assert!(play(&mut system, 240).iter().all(|at| at[0].center.y < 1.0) && system.is_asleep());
}
