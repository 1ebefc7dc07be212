//! The past of a world: rewinding through drags and edits, its memory, and the record that plots read.

use crate::support::*;
use glam::DVec3;
use pliant::frame::{Formula, Frame, Record};
use pliant::mesh::{Key, Region};
use pliant::scene::{GRAB_GRIP, HoldSpec};
use pliant::world::{Command, Pointer, World};

fn lattice(young: f64) -> String {
    let lines = format!(
        "solver = 'spring'\nmaterial = {{ young = {young:e}, poisson = 0.25 }}\npin = [{{ select = {{ side = '-y' }} }}]"
    );
    block(10.0, [1.0; 3], [3; 3], &lines)
}

fn pull(by: f64) -> Command {
    let select = Region::ball(DVec3::splat(0.5), 0.1).into();
    let keys = vec![Key { translate: DVec3::X * by, ..Key::default() }];
    let handle = HoldSpec { select, grip: Some(GRAB_GRIP), keys, ..HoldSpec::default() };
    Command::Grab("b".into(), Some(Pointer::Patch(handle.into())))
}

/// Frames 0 to 60 of a lattice that is dragged, let go, and then made stiffer.
fn live(world: &mut World) -> Vec<Frame> {
    let frame = |index: usize| {
        let input = match index {
            6..20 => Some(pull(0.01 * index as f64)),
            25 => Some(Command::Grab("b".into(), None)),
            40 => Some(Command::Edit(setup(&lattice(3e5)).scene)),
            _ => None,
        };
        let motion = if index == 0 { Command::Settle } else { Command::Step };
        input.into_iter().chain([motion]).for_each(|command| world.apply(command, &()).unwrap());
        world.frame()
    };
    (0..=60).map(frame).collect()
}

#[test]
fn a_rewind_replays_drags_and_edits_within_its_budget() {
    let mut whole = world(&lattice(1e5)).with_timeline();
    live(&mut whole);
    let budget = whole.timeline_bytes() / 3;
    let mut world = world(&lattice(1e5)).with_timeline_of(budget);
    let frames = live(&mut world);
    assert!(world.timeline_bytes() <= budget && world.span() == [0, 60]);
    assert!(gap(&frames[24], &run(&lattice(1e5), 24)[24]) > 0.05, "the drag shows");
    for index in (0..=60).rev().chain([13, 14, 41, 7, 60, 22]) {
        world.apply(Command::Rewind(index), &()).unwrap();
        assert_eq!(displacements(&world.frame()), displacements(&frames[index]), "frame {index}");
    }

    // From the middle of the drag it goes on with no pointer, and with the stiffer material.
    world.apply(Command::Step, &()).unwrap();
    let branched = world.frame();
    assert!(world.span() == [0, 23] && branched.bodies[0].holds.len() == 1 && gap(&branched, &frames[23]) > 0.0);
    assert!(world.constants()[0].get("material.young") == Some(3e5));
    (0..40).for_each(|_| world.apply(Command::Step, &()).unwrap());
    world.apply(Command::Rewind(23), &()).unwrap();
    assert_eq!(displacements(&world.frame()), displacements(&branched));
}

#[test]
fn a_long_run_keeps_its_memory_and_its_record_bounded() {
    let text = "[world]\ngravity = [0, 0, 0]\n[[body]]\nname = 'b'\nsolver = 'rigid'\nmesh = { shape = 'sphere', radius = 1 }\nvelocity = [1, 0, 0]";
    let (mut world, mut record) = (world(text).with_timeline_of(100_000), Record::default());
    for index in 0..40_000 {
        if index % 7 == 0 {
            world.apply(Command::Grab("b".into(), None), &()).unwrap();
        }
        world.apply(Command::Step, &()).unwrap();
        record.add(&world.frame(), false, |_| true);
        assert!(world.timeline_bytes() <= 100_000);
    }
    let places = record.values(&Formula::of("b.center.x"));
    assert!((36_000..37_000).contains(&places.len()) && world.span()[0] > 39_000);
    assert_near(places[places.len() - 1], 40_000.0 / 60.0, 1e-9);
}

#[test]
fn formulas_combine_measurements_and_a_new_past_replaces_the_old() {
    let text = "[[body]]\nname = 'a-1'\nsolver = 'rigid'\nmass = 2\nmesh = { shape = 'sphere', radius = 1 }\nvelocity = [3, 4, 0]";
    let (frames, mut record) = (run(text, 100), Record::default());
    frames.iter().chain(&frames[70..=70]).for_each(|frame| record.add(frame, false, |_| true));
    let values = |text: &str| record.values(&Formula::try_from(text.to_string()).unwrap());
    assert_eq!((values("time").len(), values("a-1.velocity")[0]), (71, 5.0));
    values("a-1.energy").into_iter().for_each(|energy| assert_near(energy, 25.0, 2e-2));
    assert_near(values("-2*a-1.velocity.x / 3 + 1e+1 - time")[60], 7.0, 1e-12);
    assert!(values("a-1.nothing").iter().all(|value| value.is_nan()));
    let complaint = document(&format!("{text}\n[[plot]]\ny = ['time']\nlabels = ['a', 'b']")).setups().unwrap_err();
    assert!(complaint.message().contains("one label for each"));
}

/// Going on from a checkpoint must give what the first run gave, though the solvers have since been elsewhere.
#[test]
fn a_rewind_of_every_gallery_scene_repeats_its_first_run() {
    for entry in pliant::scene::gallery::ALL.iter().filter(|entry| entry.name != "slab-million") {
        let mut world = world(entry.text).with_timeline();
        let (back, last) = if world.is_dynamic() { (14, 24) } else { (2, 4) };
        world.apply(Command::Settle, &()).unwrap();
        (0..last).for_each(|_| world.apply(Command::Step, &()).unwrap());
        let first = world.frame();
        world.apply(Command::Rewind(back), &()).unwrap();
        (back..last).for_each(|_| world.apply(Command::Step, &()).unwrap());
        let again = world.frame();
        if world.is_dynamic() {
            assert_eq!(first.measurements().0, again.measurements().0, "{}", entry.name);
        } else {
            assert!(gap(&first, &again) < 2e-5, "{}", entry.name);
        }
    }
}
