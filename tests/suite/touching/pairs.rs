//! Bodies against each other.

use super::*;
use crate::support::*;
use glam::DVec3;
use pliant::body::Observer;
use pliant::mesh::{Bounds, Bvh};
use pliant::world::{Command, Error};

const MOVING: [&str; 5] = ["fem", "hard", "explicit", "spring", "rigid"];

/// The places of a cube's points. A rigid one, whose side is 0.2, has its corners.
fn points(frame: &Frame, name: &str) -> Vec<DVec3> {
    let Some(body) = frame.bodies.iter().find(|body| body.name == name) else {
        let body = frame.rigid.bodies.iter().find(|body| &*body.name == name).unwrap();
        let corners = Bounds::of([DVec3::splat(-0.1), DVec3::splat(0.1)]).corners();
        return corners.map(|corner| body.center + body.orientation * corner).into();
    };
    let rest = &body.state.mesh().points;
    let moved = body.state.displacements(&Vec::from_iter(0..rest.len() as u32)).unwrap();
    rest.iter().zip(moved).map(|(rest, moved)| rest + moved).collect()
}

/// How deep any of these points lies in the first body, which is deformable.
fn penetration(frame: &Frame, others: &[DVec3]) -> f64 {
    let skin = frame.bodies[0].state.skin();
    let moves = skin.moves(&displacements(frame));
    let place = |point: u32| skin.points[point as usize] + moves[point as usize];
    let triangles: Vec<_> = skin.triangles.iter().map(|face| face.map(place)).collect();
    let tree = Bvh::new(&triangles).closed(true);
    others.iter().filter(|&&point| tree.contains(point)).map(|&point| tree.nearest(point).distance).fold(0.0, f64::max)
}

#[test]
fn every_collision_keeps_momentum_gains_no_energy_and_lets_nothing_in() {
    for (first, second) in (0..4).flat_map(|a| (a..5).map(move |b| (MOVING[a], MOVING[b]))) {
        let left = cube("a", first, "position = [-0.3, 0, 0]\nvelocity = [1.5, 0, 0]");
        let right = cube("b", second, "position = [0, 0.013, 0.021]\nrotation = [0, 5, 0]");
        let frames = run(&format!("{WEIGHTLESS}{left}{right}"), 24);
        let velocity = |name: &str| (vector(&frames[24], name) - vector(&frames[18], name)) * 10.0;
        let (a, b) = (velocity("a.center"), velocity("b.center"));
        assert!((a + b).distance(DVec3::X * 1.5) < 2e-3 && b.x > 0.7, "{first}, {second}: {a} {b}");
        for frame in &frames {
            assert!(energy(frame) < 1.001 * energy(&frames[0]), "{first}, {second}");
            let depth = penetration(frame, &points(frame, "b"));
            assert!(depth < 0.025 * 0.2, "{first}, {second}: {depth}");
            let sum = vector(frame, "a.contact_force") + vector(frame, "b.contact_force");
            assert!(sum.length() <= 1e-6 * vector(frame, "a.contact_force").length(), "{first}, {second}: {sum}");
        }
    }
}

/// Two columns in series, with Poisson's ratio 0 and no friction.
#[test]
fn blocks_that_are_pressed_together_give_hookes_force() {
    for (lower, upper) in [("static", "static"), ("fem", "fem"), ("static", "fem")] {
        let own = |young: f64| format!("material = {{ young = {young:e}, poisson = 0 }}\ncontact = {{ mu = 0 }}\n");
        let pin = "position = [0, 0.05, 0]\npin = [{ select = { side = '-y' } }]";
        let handle = "position = [0, 0.15, 0]\nhandle = [{ name = 'h', select = { side = '+y' }, \
                      keys = [{ time = 0 }, { time = 0.2, translate = [0, -2e-4, 0] }] }]";
        let a = body("a", lower, [0.1; 3], [4; 3], &(own(1e6) + pin));
        let b = body("b", upper, [0.1; 3], [4; 3], &(own(3e6) + handle));
        assert_near(last(&run(&format!("{WEIGHTLESS}{a}{b}"), 40), "b.h.force.y"), -0.75e6 * 0.01 * 2e-3, 0.05);
    }
}

#[test]
fn a_tower_of_static_blocks_carries_its_weight() {
    let block = |level: u32| {
        let lines = format!("position = [{}, {}, 0]", 0.01 * f64::from(level % 2), 0.05 + 0.13 * f64::from(level));
        body(&format!("c{level}"), "static", [0.1; 3], [3; 3], &lines)
    };
    let frames = run(&format!("{GROUND}{}", (0..4).map(block).collect::<String>()), 1);
    for frame in &frames {
        assert_near(value(frame, "collider.ground.force.y"), -4.0 * 9.81, 1e-3);
        (0..4).for_each(|level| assert_near(value(frame, &format!("c{level}.contact_force.y")), 9.81, 2e-3));
        assert_near(value(frame, "c3.center.y"), 0.35, 0.02);
    }
}

#[test]
fn a_static_ball_that_lands_on_its_pole_on_another_body_topples_onto_a_face() {
    let pad = body("a", "static", [0.6, 0.05, 0.6], [5, 2, 5], "position = [0, 0.025, 0]\nmaterial = { young = 1e9 }");
    let ball = "[[body]]\nname = 'b'\nmesh = { shape = 'sphere', radius = 0.1 }\nresolution = 200\n\
                position = [0, 0.5, 0]\nmaterial = { young = 1e9 }";
    let frames = run(&format!("{GROUND}{pad}{ball}"), 0);
    assert!((0.14..0.149).contains(&last(&frames, "b.center.y")), "{}", last(&frames, "b.center.y"));
    assert_near(last(&frames, "b.contact_force.y"), 9810.0 * last(&frames, "b.volume"), 1e-3);
}

/// The move is eight times the pusher's size, so it is made in load steps.
#[test]
fn a_static_body_that_jumps_far_pushes_another_along_and_does_not_cross_it() {
    let handle = "position = [0, 0.07, 0]\nhandle = [{ select = { side = '-x' }, keys = [{ time = 0 }, { time = 0.01, translate = [0.8, 0, 0] }] }]";
    let (pusher, pushed) =
        (body("a", "static", [0.1; 3], [2; 3], handle), cube("b", "static", "position = [0.3, 0.1, 0]"));
    assert_near(last(&run(&format!("{GROUND}{pusher}{pushed}"), 1), "b.center.x"), 0.95, 0.02);
}

#[test]
fn an_island_that_is_interrupted_goes_on_from_where_it_was() {
    struct Impatient;
    impl Observer for Impatient {
        fn wants_stop(&self) -> bool {
            true
        }
    }
    let pad = body("a", "fem", [0.3, 0.1, 0.3], [4, 2, 4], "position = [0, 0.05, 0]");
    let loads = [("b", "fem", -0.08), ("c", "rigid", 0.08)]
        .map(|(name, kind, x)| body(name, kind, [0.1; 3], [2; 3], &format!("position = [{x}, 0.16, 0]")));
    let text = format!("{GROUND}{pad}{}", loads.concat());
    let (mut world, mut interruptions) = (world(&text), 0);
    world.apply(Command::Settle, &()).unwrap();
    for _ in 0..12 {
        let mut command = Command::Step;
        while let Err(error) = world.apply(std::mem::replace(&mut command, Command::Settle), &Impatient) {
            assert_eq!(error, Error::Interrupted);
            interruptions += 1;
        }
    }
    assert!(interruptions > 24 && world.index() == 12);
    let whole = run(&text, 12);
    for name in ["a.center", "b.center", "c.center"] {
        assert!(vector(&world.frame(), name).distance(vector(&whole[12], name)) < 3e-4, "{name}");
    }
}

#[test]
fn any_body_carries_any_other_and_both_come_to_rest() {
    let kinds = ["fem", "hard", "spring", "rigid", "static"];
    for (lower, upper) in
        kinds.into_iter().flat_map(|a| kinds.map(|b| (a, b))).filter(|&pair| pair != ("rigid", "rigid"))
    {
        let pad = body("a", lower, [0.3, 0.1, 0.3], [4, 2, 4], "position = [0, 0.05, 0]");
        let load = body("b", upper, [0.1; 3], [2; 3], "position = [0.013, 0.155, 0.007]\nrotation = [0, 20, 0]");
        let mut world = world(&format!("{GROUND}{pad}{load}"));
        world.apply(Command::Settle, &()).unwrap();
        while !world.is_settled() {
            world.apply(Command::Step, &()).unwrap();
            assert!(world.time() < 6.0, "{upper} on {lower}");
        }
        let frame = world.frame();
        assert!(
            (0.1485..0.1501).contains(&value(&frame, "b.center.y")),
            "{upper} on {lower}: {}",
            value(&frame, "b.center.y")
        );
        assert_near(value(&frame, "b.contact_force.y"), 9.81, 0.01);
        assert_near(value(&frame, "collider.ground.force.y"), -10.0 * 9.81, 0.01);
    }
}

#[test]
fn coarse_boxes_stack_flush_and_coarse_bars_lie_across_each_other() {
    for (lower, upper) in [("hard", "hard"), ("hard", "rigid"), ("rigid", "fem"), ("spring", "fem")] {
        for [below, above] in [[[0.2; 3]; 2], [[0.8, 0.2, 0.2], [0.2, 0.2, 0.8]]] {
            let cells =
                |kind, size: [f64; 3]| if kind == "spring" { size.map(|side| (side * 5.0) as u32) } else { [1; 3] };
            let (a, b) = (
                body("a", lower, below, cells(lower, below), "position = [0, 0.1, 0]"),
                body("b", upper, above, [1; 3], "position = [0, 0.31, 0]"),
            );
            let center = vector(&run(&format!("{GROUND}{a}{b}"), 90)[90], "b.center");
            assert!(center.distance(DVec3::Y * 0.295) < 0.015, "{upper} on {lower}, {above:?}: {center}");
        }
    }
}

#[test]
fn flat_bodies_meet_each_other_and_what_does_not_collide_is_said() {
    let sheet = |name: &str, y: f64| {
        format!(
            "[[body]]\nname = '{name}'\nmode = 'dynamic'\nmesh = {{ shape = 'grid', size = [0.3, 0.2], cells = [4, 3] }}\n\
             position = [{}, {y}, 0]\ndamping = 0.01\n",
            y / 10.0
        )
    };
    let text = format!("{GROUND}{}{}", sheet("a", 0.1), sheet("b", 0.4));
    let frames = run(&text, 90);
    assert_near(last(&frames, "b.center.y"), 0.3, 0.01);
    assert!(frames[90].notes.is_empty());
    assert_near(last(&run(&format!("{text}meets = 'colliders'"), 90), "b.center.y"), 0.1, 0.01);

    let says = |text: String, words: &str| {
        let mut world = world(&text);
        world.apply(Command::Settle, &()).unwrap();
        let frame = world.detailed_frame();
        frame.notes.iter().any(|note| note.contains(words))
            || frame.bodies.iter().flat_map(|body| &body.status.notes).any(|note| note.contains(words))
    };
    assert!(says(text + &cube("c", "rigid", "position = [0, 1, 0]"), "2D"));
    assert!(says(format!("{}{}", cube("a", "fem", ""), cube("b", "spring", "")), "start deep inside"));
    let pieces = "[[body]]\nname = 'b'\nmesh = { points = [[0, 0], [3, 0], [0, 3], [4, 1], [5, 1], [4, 2]], elements = [[0, 1, 2], [3, 4, 5]] }\n\
                  pin = [{ select = { vertices = [0, 1, 2] } }]\nhandle = [{ select = { vertices = [3, 4, 5] }, keys = [{ time = 0, translate = [SHIFT, -0.5, 0] }] }]";
    assert!(says(format!("{WEIGHTLESS}{}", pieces.replace("SHIFT", "-3.4")), "itself"));
    assert!(!says(format!("{WEIGHTLESS}{}", pieces.replace("SHIFT", "0")), "itself"));
}

#[test]
fn an_island_does_not_depend_on_the_threads_and_wakes_when_it_is_edited() {
    let text = format!(
        "{GROUND}{}{}{}",
        body("a", "fem", [0.4, 0.1, 0.4], [12, 3, 12], "position = [0, 0.05, 0]\ndamping = 0.02"),
        body("b", "spring", [0.1; 3], [3; 3], "position = [-0.1, 0.16, 0]\ndamping = 0.002"),
        body("c", "rigid", [0.1; 3], [1; 3], "position = [0.1, 0.16, 0]")
    );
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| run(&text, 8));
    assert_eq!(on(1)[8].measurements().0, on(3)[8].measurements().0);

    let mut world = world(&text);
    while !world.is_settled() {
        world.apply(Command::Step, &()).unwrap();
        assert!(world.time() < 6.0);
    }
    let before = value(&world.frame(), "c.center.y");
    world.apply(Command::Edit(setup(&text.replacen("young = 2e5", "young = 2e4", 1)).scene), &()).unwrap();
    (0..20).for_each(|_| world.apply(Command::Step, &()).unwrap());
    assert!(value(&world.frame(), "c.center.y") < before - 2e-3);
}

#[test]
fn a_static_body_is_lowered_onto_whatever_is_under_it_and_can_be_pushed_by_another() {
    for (lower, lines) in
        [("static", "pin = [{ select = { side = '-y' } }]"), ("static", ""), ("fem", ""), ("rigid", "")]
    {
        let below = body("a", lower, [0.4, 0.2, 0.4], [3; 3], &format!("position = [0, 0.1, 0]\n{lines}"));
        let frames = run(&format!("{GROUND}{below}{}", cube("b", "static", "position = [0.01, 0.9, 0]")), 3);
        frames.iter().for_each(|frame| assert_near(value(frame, "b.center.y"), 0.298, 0.015));
    }
    let handle = "position = [0, 0.07, 0]\nhandle = [{ name = 'h', select = { side = '-x' }, keys = [{ time = 0 }, { time = 1, translate = [0.5, 0, 0] }] }]";
    let (pusher, pushed) =
        (body("a", "static", [0.1; 3], [2; 3], handle), cube("b", "static", "position = [0.2, 0.1, 0]"));
    let frames = run(&format!("{GROUND}{pusher}{pushed}"), 18);
    assert_near(last(&frames, "b.center.x"), 0.3, 0.02);
    assert_near(last(&frames, "a.h.force.x"), -0.5 * last(&frames, "collider.ground.force.y"), 0.1);
}

#[test]
fn a_tall_stack_of_hard_cubes_comes_to_rest() {
    let cubes = (0..5).map(|level| {
        body(
            &format!("c{level}"),
            "hard",
            [0.1; 3],
            [2; 3],
            &format!("position = [0, {}, 0]", 0.055 + 0.105 * f64::from(level)),
        )
    });
    let mut world = world(&format!("{GROUND}{}", cubes.collect::<String>()));
    while !world.is_settled() {
        world.apply(Command::Step, &()).unwrap();
        assert!(world.time() < 8.0);
    }
    assert_near(value(&world.frame(), "c4.center.y"), 0.45, 5e-3);
}
