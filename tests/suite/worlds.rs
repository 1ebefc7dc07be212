//! What a world adds to its solvers: colliders, copies, rewinding, and defaults written out.

use crate::commands::{column, folder_with, pliant};
use crate::support::*;
use pliant::study::{self, Source};
use pliant::world::Command;

const DROP: &str = "[[collider]]\nname = 'floor'\nshape = 'plane'\n[[body]]\nname = 'b'\nsolver = 'spring'\nposition = [0, 0.12, 0]\n\
                    mesh = { shape = 'box', size = [0.2, 0.2, 0.2], cells = [3, 3, 3] }\nmaterial = { young = 1e5, poisson = 0.25 }\n";

#[test]
fn a_named_floor_carries_all_the_copies() {
    let frames = run(&format!("{DROP}damping = 0.01\nrepeat = {{ count = [2, 1, 2], spacing = [1, 0, 3] }}"), 90);
    assert_near(value(&frames[90], "collider.floor.force.y"), -4.0 * 8.0 * 9.81, 1e-2);
    assert_near(value(&frames[90], "b-3.center.z"), 3.0, 1e-3);
    assert!(frames[0].notes.is_empty());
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
    assert!(saved.scene.bodies[0].dt.is_some() && saved.scene.bodies[0].contact.is_hard());
    pliant(folder.path(), 0, "run a/scene.toml --every 0 --out b");
    assert_eq!(column(&folder.path().join("a"), "b.center.y"), column(&folder.path().join("b"), "b.center.y"));
    pliant(folder.path(), 0, "run s.toml --frames 0 --set b.contact.ks=1e3 --out c");
    let penalty = setup(&std::fs::read_to_string(folder.path().join("c/scene.toml")).unwrap()).scene.bodies[0].contact;
    assert!(penalty.kd.is_some() && penalty.mu == Some(0.5));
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

#[test]
fn a_mesh_collider_carries_a_die_and_a_lattice_and_moves_with_its_folder() {
    let tile = "v -1 -1 -1\nv 1 -1 -1\nv 1 -1 1\nv -1 -1 1\nv -1 0 -1\nv 1 0 -1\nv 1 0 1\nv -1 0 1\n\
                f 1 2 3 4\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\n";
    for solver in ["rigid", "spring"] {
        let outer = tempfile::tempdir().unwrap();
        let folder = folder_with("tile.obj", tile);
        let scene = DROP.replace("'plane'", "'mesh'\nmesh = 'tile.obj'\nscale = 0.5").replace("spring", solver);
        std::fs::write(folder.path().join("s.toml"), scene + "damping = 0.01").unwrap();
        pliant(folder.path(), 0, "run s.toml --frames 0 --out a");
        std::fs::rename(folder.path(), outer.path().join("moved")).unwrap();
        pliant(outer.path(), 0, "run moved/a/scene.toml --frames 90 --every 0 --out b");
        assert_near(column(&outer.path().join("b"), "collider.floor.force.y")[90], -8.0 * 9.81, 1e-2);
    }
}

#[test]
fn a_rigid_body_hangs_from_a_pin_and_takes_a_load() {
    let lines = "solver = 'rigid'\nmass = 2\npin = [{ name = 'hook', select = { side = '+y' } }]\nload = [{ select = { side = '-y' }, force = [0, -5, 0] }]";
    assert_near(value(&run(&block(10.0, [1.0; 3], [1; 3], lines), 30)[30], "b.hook.force.y"), 25.0, 1e-3);
}

#[test]
fn info_mesh_and_fit_work_from_the_command_line() {
    let folder = folder_with("t.off", "OFF\n4 4 0\n0 0 0\n3 0 0\n0 2 0\n0 0 2\n3 0 2 1\n3 0 1 3\n3 1 2 3\n3 0 3 2\n");
    let json = |line: &str| serde_json::from_str::<serde_json::Value>(&pliant(folder.path(), 0, line)).unwrap();
    assert!(pliant(folder.path(), 0, "mesh t.off --out t.vtu --elements 4000").contains("volume is off"));
    let (surface, filled) = (json("info t.off --json"), json("info t.vtu --json"));
    assert_eq!((&surface["kind"], &filled["kind"]), (&"surface".into(), &"tets".into()));
    assert_near(filled["volume"].as_f64().unwrap(), 2.0, 0.05);
    assert!(pliant(folder.path(), 2, "mesh t.vtu --out t.vtu").contains("overwrite"));

    let fit = json("fit dice-and-ball --body ball --json --set world.duration=1");
    assert!(fit["error_after"].as_f64() < fit["error_before"].as_f64());
    assert!(pliant(folder.path(), 2, "fit dice-and-ball --body bal").contains("did you mean `ball`?"));
}

#[test]
fn a_lattice_placed_in_a_collider_starts_on_it() {
    let frames = run(&DROP.replace("0.12", "0.0"), 30);
    assert!(frames[0].bodies[0].status.notes.iter().any(|note| note.contains("0.1 m away")));
    frames.iter().for_each(|frame| assert_near(value(frame, "b.center.y"), 0.1, 0.05));
    let around_a_box = DROP.replace("0.12", "0.0").replace("'plane'", "'box'\nsize = [1, 0.3, 1]");
    assert_near(value(&run(&around_a_box, 0)[0], "b.center.y"), 0.25, 1e-3);
}

#[test]
fn too_many_copies_are_refused_at_once() {
    for solver in ["fem", "bem"] {
        let line = format!("run dice-tray --set die.solver={solver}");
        assert!(pliant(tempfile::tempdir().unwrap().path(), 2, &line).contains("not 500"));
    }
}

#[test]
fn a_box_bends_only_in_the_plane_of_its_load() {
    let lines = "pin = [{ select = { side = '-x' } }]\ngauge = [{ name = 'tip', select = { side = '+x' } }]";
    let moved = vector(&run(&block(1.0, [1.0, 0.2, 0.2], [10, 2, 2], lines), 0)[0], "b.tip.displacement");
    assert!(moved.z.abs() < 1e-3 * -moved.y, "{moved}");
}

#[test]
fn a_run_takes_a_resolution_over_cells_and_clears_the_frames_of_the_last() {
    let folder = folder_with("s.toml", DROP);
    pliant(folder.path(), 0, "run s.toml --frames 3 --out a");
    std::fs::write(folder.path().join("a/b_0009.vtu"), "the user's").unwrap();
    assert!(pliant(folder.path(), 0, "run s.toml --frames 1 --out a --set b.resolution=216").contains("216 points"));
    let kept = [1, 2, 3, 9].map(|frame| folder.path().join(format!("a/b_000{frame}.vtu")).exists());
    assert_eq!(kept, [true, false, false, true]);
    assert!(pliant(folder.path(), 2, "rnu s.toml").contains("commands run, render"));
}

#[test]
fn the_pieces_of_a_mesh_file_stay_pinned_under_every_solver() {
    let corners = |x: i32| format!("v {x} 0 0\nv {} 0 1\nv {} 0 3\nv {} 3 1\n", x + 3, x + 1, x + 1);
    let faces = "f -4 -3 -2\nf -4 -1 -3\nf -3 -1 -2\nf -4 -2 -1\n";
    let folder = folder_with("two.obj", &format!("{}{faces}{}{faces}", corners(0), corners(5)));
    let source = Source::named(&folder.path().join("two.obj")).unwrap();
    let opened = study::open(&source, &[], &Default::default()).unwrap();
    for solver in ["fem", "bem", "rigid", "spring"] {
        let mut document = opened.clone();
        document.override_with(&format!("body.solver={solver}")).unwrap();
        let world = study::worlds(&document.setups().unwrap(), &Default::default()).unwrap().remove(0);
        // In half a second, a piece that had lost its pin would fall 1.2 m.
        let frames = try_run(world, 30).unwrap_or_else(|error| panic!("{solver}: {error:?}"));
        let last = &frames[30];
        let Some(body) = last.bodies.first() else {
            // A pin holds one point of a rigid body, which is free to turn about it.
            let pin = &last.rigid.holds[0];
            assert!(pin.displacement.length() < 0.01, "the rigid body's pin has moved by {}", pin.displacement);
            continue;
        };
        let (points, moves) = (&body.state.mesh().points, displacements(last));
        for is_left in [true, false] {
            let is_in_piece = |node: &usize| (points[*node].x < 4.0) == is_left;
            let pinned = body.holds[0].nodes.iter().map(|&node| node as usize).filter(is_in_piece);
            let drift = pinned.map(|node| moves[node].length()).reduce(f64::max);
            let lowest = (0..points.len()).filter(is_in_piece).map(|node| moves[node].y).fold(0.0, f64::min);
            assert!(drift.is_some_and(|drift| drift < 0.01), "{solver}: the pins have moved by {drift:?}");
            assert!((-0.9..-0.01).contains(&lowest), "{solver}: a piece has sagged by {lowest}");
        }
    }
}
