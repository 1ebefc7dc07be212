//! Hard contact of finite elements: nothing crosses, and the contact's own stiffness does not show.

use super::*;
use crate::crossing::{crossing_depth, places};
use crate::support::*;
use glam::DVec3;
use pliant::mesh::{Key, Region};
use pliant::scene::{GRAB_GRIP, HoldSpec, gallery};
use pliant::world::{Command, Pointer};

/// Of a body's size.
const UNSEEN: f64 = 1e-4;

fn deepest(frames: &[Frame]) -> f64 {
    frames.iter().map(crossing_depth).fold(0.0, f64::max)
}

/// A bar of length `size` whose one end is bent round by a turn and a quarter, to where the other is.
fn curled(size: f64, mesh: &str, lines: &str) -> String {
    format!(
        "{WEIGHTLESS}[[body]]\nname = 'b'\nmesh = {{ {mesh} }}\nscale = {size:e}\n{lines}\n\
         pin = [{{ select = {{ side = '-x', depth = 0.3 }} }}]\n[[body.handle]]\nname = 'end'\nselect = {{ side = '+x' }}\ngrip = 1\n\
         keys = [{{ time = 0 }}, {{ time = 0.1, translate = [{:e}, {:e}, 0], rotate = [0, 0, 180] }}, \
         {{ time = 0.2, translate = [{:e}, {:e}, 0], rotate = [0, 0, 270] }}, \
         {{ time = 0.3, translate = [{:e}, {:e}, 0], rotate = [0, 0, 270] }}]",
        -0.7 * size,
        0.45 * size,
        -0.85 * size,
        0.15 * size,
        -0.85 * size,
        -0.1 * size
    )
}

#[test]
fn a_bar_that_is_curled_onto_itself_stops_there_unless_it_meets_only_others() {
    let (flat, solid) = (
        "shape = 'grid', size = [1, 0.05], cells = [20, 1]",
        "shape = 'box', size = [1, 0.05, 0.1], cells = [20, 1, 1]",
    );
    for (size, mesh, lines) in [(1.0, flat, ""), (1e-3, solid, ""), (30.0, solid, "elements = 'linear'")] {
        let frames = run(&curled(size, mesh, lines), 18);
        assert!(deepest(&frames) < UNSEEN * size, "{size}: {}", deepest(&frames));
        assert!(field(&frames[18], "contact_pressure").iter().any(|&pressure| pressure > 0.0));
        assert_eq!(vector(&frames[18], "b.contact_force"), DVec3::ZERO);
        let passing = run(&curled(size, mesh, &format!("{lines}\nmeets = 'others'")), 18);
        assert!(deepest(&passing) > 10.0 * UNSEEN * size, "{size}");
    }
}

/// It stays a box, whose width follows from mu (w^2 - 1) + lambda ln(0.6 w^2) = 0.
#[test]
fn a_cube_between_smooth_plates_does_not_buckle_at_two_fifths_of_its_height() {
    let text = "[world]\ngravity = [0, 0, 0]\nfps = 12\n[[collider]]\nshape = 'plane'\n\
        [[collider]]\nshape = 'plane'\npoint = [0, 0.01, 0]\nnormal = [0, -1, 0]\n\
        keys = [{ time = 0 }, { time = 1, translate = [0, -0.004, 0] }]\n\
        [[body]]\nname = 'b'\nmesh = { shape = 'box', size = [0.01, 0.01, 0.01] }\nposition = [0, 0.005, 0]\n\
        material = { shear = 4e3, lambda = 6e3 }\ncontact = { mu = 0 }";
    let area = (0..40).fold(1.0, |area: f64, _| area - (area - 1.0 + 1.5 * (0.6 * area).ln()) / (1.0 + 1.5 / area));
    assert_near(value(&run(text, 12)[12], "b.min_j"), 0.6 * area, 0.01);
}

#[test]
fn flush_blocks_act_as_springs_in_series_under_an_even_pressure() {
    for (kind, size, contrast) in [("static", 0.2, 1.0), ("static", 1e-4, 1e3), ("fem", 0.2, 10.0)] {
        let material = |young: f64| format!("material = {{ model = 'linear', young = {young:e}, poisson = 0 }}");
        let lower = format!("{}\npin = [{{ select = {{ side = '-y' }} }}]", material(1e6));
        let upper = format!(
            "{}\nposition = [0, {size:e}, 0]\nhandle = [{{ name = 'top', select = {{ side = '+y' }}, \
             keys = [{{ time = 0 }}, {{ time = 0.1, translate = [0, {:e}, 0] }}] }}]",
            material(1e6 * contrast),
            -2e-3 * size
        );
        let blocks = body("a", kind, [size; 3], [3; 3], &lower) + &body("b", kind, [size; 3], [2; 3], &upper);
        let frames = run(&format!("{WEIGHTLESS}{blocks}"), if kind == "static" { 6 } else { 60 });
        let pressure = 2e-3 * 1e6 / (1.0 + 1.0 / contrast);
        assert_near(last(&frames, "b.top.force.y"), -pressure * size * size, 0.03);
        let end = frames.last().unwrap();
        let on_top = places(&end.bodies[0]).into_iter().zip(field(end, "contact_pressure"));
        let inner =
            on_top.filter(|(place, _)| place.y > 0.49 * size && place.with_y(0.0).abs().max_element() < 0.3 * size);
        let pressures: Vec<f64> = inner.map(|(_, pressure)| pressure).collect();
        assert_near(pressures.iter().sum::<f64>() / pressures.len() as f64, pressure, 0.15);
    }
}

#[test]
fn an_undamped_ball_comes_back_up_from_rubber_to_steel_at_any_frame_rate() {
    for (young, fps) in [(5e6, 60), (5e6, 10), (2e11, 60)] {
        let ball = format!(
            "[world]\nfps = {fps}\n{GROUND}[[body]]\nname = 'b'\nmode = 'dynamic'\ndamping = 0\nposition = [0, 0.15, 0]\n\
             mesh = {{ shape = 'sphere', radius = 0.03 }}\nresolution = 300\nmaterial = {{ young = {young:e}, poisson = 0.3 }}"
        );
        let frames = run(&ball, 3 * fps / 10);
        // The energy of the centre's motion, from the parabola through the last two frames.
        let [before, after] = [2, 1].map(|back| value(&frames[frames.len() - back], "b.center.y") - 0.03);
        let step = 1.0 / fps as f64;
        let height = after + ((after - before) / step - 9.81 * step / 2.0).powi(2) / (2.0 * 9.81);
        assert!((0.8..1.005).contains(&(height / 0.12)), "{young}, {fps}: {height}");
    }
}

#[test]
fn coarse_bars_that_are_shot_at_each_other_meet_edge_to_edge() {
    for (size, speed) in [(1.0, 5.0), (1e-3, 5.0), (1.0, 100.0)] {
        let common = "elements = 'linear'\nmaterial = { young = 1e9, poisson = 0.3 }";
        let first =
            body("a", "fem", [size, 0.1 * size, 0.1 * size], [1; 3], &format!("{common}\nrotation = [45, 0, 0]"));
        let lines = format!(
            "{common}\nrotation = [0, 0, 45]\nposition = [0, {:e}, 0]\nvelocity = [0, -{speed}, 0]",
            0.3 * size
        );
        let frames =
            run(&format!("{WEIGHTLESS}{first}{}", body("b", "fem", [0.1 * size, 0.1 * size, size], [1; 3], &lines)), 6);
        assert!(deepest(&frames) < UNSEEN * size && last(&frames, "b.center.y") > last(&frames, "a.center.y"));
        assert_near(last(&frames, "a.center.y") + last(&frames, "b.center.y"), 0.3 * size - 0.1 * speed, 0.02);
    }
}

#[test]
fn the_mouse_cannot_pull_a_body_through_the_floor_nor_shred_it() {
    for kind in ["static", "fem"] {
        let lines =
            "position = [0, 0.2, 0]\npin = [{ select = { side = '-x' } }]\nmaterial = { young = 2e6, poisson = 0.4 }";
        let mut world = world(&format!("{GROUND}{}", body("b", kind, [0.6, 0.08, 0.08], [8, 2, 2], lines)));
        world.apply(Command::Settle, &()).unwrap();
        for depth in [0.05, 0.2, 0.6, 2.0, 5.0, 5.0, 5.0] {
            let select = Region::ball(DVec3::new(0.3, 0.24, 0.0), 0.05).into();
            let keys = vec![Key { translate: DVec3::NEG_Y * depth, ..Key::default() }];
            let handle = HoldSpec { select, grip: Some(GRAB_GRIP), keys, ..HoldSpec::default() };
            world.apply(Command::Grab("b".into(), Some(Pointer::Patch(handle.into()))), &()).unwrap();
            world.apply(Command::Step, &()).unwrap();
            let frame = world.frame();
            assert!(places(&frame.bodies[0]).iter().all(|place| place.y > -UNSEEN * 0.6), "{kind}, {depth}");
            assert!(value(&frame, "b.min_j") > 0.0, "{kind}, {depth}");
        }
        assert!(value(&world.frame(), "collider.ground.force.y") < 0.0);
    }
}

#[test]
fn a_hold_that_forces_a_crossing_says_so() {
    let handle = "position = [0, 0.1, 0]\nhandle = [{ select = { side = '-y' }, \
                  keys = [{ time = 0 }, { time = 0.05, translate = [0, -0.02, 0] }, { time = 0.1 }] }]";
    let frames = run(&format!("{GROUND}{}", cube("b", "static", handle)), 6);
    let is_noted = |index: usize| frames[index].bodies[0].status.notes.iter().any(|note| note.contains("hold"));
    assert!(!is_noted(0) && is_noted(3) && !is_noted(6));
}

#[test]
fn bodies_that_holds_force_through_each_other_say_so_and_meet_again_afterwards() {
    for kind in ["static", "fem"] {
        let lower = "elements = 'linear'\ndamping = 0.005\npin = [{ select = { side = '-y' } }]";
        let upper = "elements = 'linear'\ndamping = 0.005\nposition = [0.02, 0.12, 0.01]\nhandle = [{ name = 'top', select = { side = '+y' }, keys = [\
                     { time = 0 }, { time = 0.05, translate = [0, -0.25, 0] }, { time = 0.1 }, { time = 0.3 }, \
                     { time = 0.4, translate = [0, -0.03, 0] }] }]";
        let blocks = body("a", kind, [0.2, 0.1, 0.2], [2; 3], lower) + &body("b", kind, [0.1; 3], [2; 3], upper);
        let frames = run(&format!("{WEIGHTLESS}{blocks}"), 30);
        let is_noted =
            |frame: &Frame| frame.bodies.iter().flat_map(|it| &it.status.notes).any(|it| it.contains("forces it"));
        assert!(frames[..6].iter().any(is_noted) && !frames[18..].iter().any(is_noted), "{kind}");
        assert_near(value(&frames[3], "b.top.displacement.y"), -0.25, 1e-9);
        assert!(deepest(&frames[18..]) < UNSEEN * 0.1 && last(&frames, "b.contact_force.y") > 0.0, "{kind}");
    }
}

#[test]
fn nothing_crosses_in_the_gallerys_scenes_of_soft_contact() {
    for (name, size) in [("crushed-tube", 0.04), ("tight-knot", 0.1), ("soft-gripper", 0.04), ("bowl-of-toys", 0.07)] {
        let scene = gallery::find(name).unwrap().document().setups().unwrap().remove(0).scene;
        let count = scene.last_frame();
        let frames = try_run(pliant::world::World::new(scene, Default::default()).unwrap(), count).unwrap();
        assert!(deepest(&frames) < UNSEEN * size, "{name}: {}", deepest(&frames));
        match name {
            "soft-gripper" => assert!(last(&frames, "ball.center.y") > 0.075),
            _ => assert!(field(&frames[count], "contact_pressure").iter().any(|&pressure| pressure > 0.0), "{name}"),
        }
    }
}
