//! What a world adds to its solvers: colliders, copies, rewinding, and defaults written out.

use crate::commands::{column, folder_with, pliant};
use crate::support::*;
use pliant::world::Command;

const DROP: &str = "[[collider]]\nname = 'floor'\nshape = 'plane'\n[[body]]\nname = 'b'\nsolver = 'spring'\nposition = [0, 0.12, 0]\n\
                    mesh = { shape = 'box', size = [0.2, 0.2, 0.2], cells = [3, 3, 3] }\nmaterial = { young = 1e5, poisson = 0.25 }\n";

#[test]
fn a_named_floor_carries_all_the_copies() {
    let frames = run(&format!("{DROP}damping = 0.01\nrepeat = {{ count = [2, 1, 2], spacing = [1, 0, 3] }}"), 90);
    assert_near(value(&frames[90], "collider.floor.force.y"), -4.0 * 8.0 * 9.81, 1e-2);
    assert_near(value(&frames[90], "b-3.center.z"), 3.0, 1e-3);
    assert!(frames[0].notes.iter().any(|note| note.contains("pass through")));
}

#[test]
fn rewind_and_reset_repeat_a_motion_exactly() {
    let (frames, mut world) = (run(DROP, 12), world(DROP).with_timeline());
    for (commands, expected) in [
        (vec![Command::Step; 12], 12),
        (vec![Command::Rewind(7), Command::Step], 8),
        (vec![Command::Reset, Command::Step], 1),
    ] {
        commands.into_iter().for_each(|command| world.apply(command, &()).unwrap());
        assert_eq!(displacements(&world.frame()), displacements(&frames[expected]));
    }
}

#[test]
fn a_slider_keeps_the_motion_and_a_new_resolution_starts_again() {
    let mut world = world(DROP);
    (0..3).for_each(|_| world.apply(Command::Step, &()).unwrap());
    let before = world.frame();
    world.apply(Command::Edit(setup(&DROP.replace("1e5", "1e7")).scene), &()).unwrap();
    assert!(world.index() == 3 && gap(&world.frame(), &before) == 0.0);
    world.apply(Command::Edit(setup(&DROP.replace("3, 3, 3", "4, 4, 4")).scene), &()).unwrap();
    assert_eq!((world.index(), world.frame().bodies[0].state.mesh().points.len()), (0, 125));
}

#[test]
fn the_saved_scene_has_the_chosen_constants_and_repeats_the_run() {
    let folder = folder_with("s.toml", DROP);
    pliant(folder.path(), 0, "run s.toml --frames 9 --every 0 --out a");
    let saved = setup(&std::fs::read_to_string(folder.path().join("a/scene.toml")).unwrap());
    assert!(saved.scene.bodies[0].dt.is_some() && saved.scene.bodies[0].contact.mu == Some(0.5));
    pliant(folder.path(), 0, "run a/scene.toml --every 0 --out b");
    assert_eq!(column(&folder.path().join("a"), "b.center.y"), column(&folder.path().join("b"), "b.center.y"));
}

#[test]
fn a_step_is_obeyed_or_refused_with_the_reason() {
    let folder = folder_with("s.toml", DROP);
    assert!(pliant(folder.path(), 2, "run s.toml --set b.dt=0.1").contains("`fps`"));
    assert!(pliant(folder.path(), 1, "run s.toml --set b.dt=0.016 --out a").contains("`dt`"));
    assert!(column(&folder.path().join("a"), "b.center.y").iter().all(|height| height.abs() < 1.0));
}

#[test]
fn bench_prints_its_rates() {
    let rates: serde_json::Value =
        serde_json::from_str(pliant(".".as_ref(), 0, "bench --points 100 --json").lines().next().unwrap()).unwrap();
    assert!(rates[0]["points"] == 100 && rates[0]["serial_ns"].as_f64().unwrap() > 0.0);
}
