//! Static finite elements against closed forms, and the fast path against plain Newton.

use crate::support::*;
use glam::DVec3;
use pliant::frame::Frame;
use pliant::material::Model;
use pliant::scene::gallery;
use pliant::world::{Command, World};
use proptest::prelude::*;
use std::sync::Arc;

const ROLLERS: &str = "pin = [{ name = 'x', select = { side = '-x' }, axes = 'x' }, { select = { side = '-y' }, axes = 'y' }, \
                       { select = { side = '-z' }, axes = 'z' }]\n";
pub const WALL: &str = "pin = [{ name = 'wall', select = { side = '-x' } }]\n";

#[test]
fn a_stretched_bar_has_the_uniaxial_force_stress_and_strain() {
    let (mu, lambda, stretch): (f64, f64, f64) = (3e4, 6e4, 1.5);
    for &model in Model::ALL {
        let lines = format!(
            "material = {{ model = '{}', shear = {mu}, lambda = {lambda} }}\n{ROLLERS}gauge = [{{ name = 'g', select = {{ side = '+y' }} }}]\n\
             handle = [{{ name = 'end', select = {{ side = '+x' }}, axes = 'x', keys = [{{ time = 0, translate = [1, 0, 0] }}] }}]",
            model.name()
        );
        let frame = &run(&block(0.0, [2.0, 1.0, 1.0], [4, 3, 3], &lines), 0)[0];
        // Each from the sideways stress being zero.
        let (width, force) = match model {
            Model::Linear => (1.0 - 0.5 / 3.0, 8e4 * 0.5),
            Model::Arap => (1.0, 2.0 * mu * 0.5),
            Model::NeoHookean => {
                let area = (1.0 + mu * (1.0 - 1.0 / stretch) / (lambda + mu)) / stretch;
                (area.sqrt(), mu * (stretch - area / stretch))
            }
            Model::Custom => unreachable!("it is not built in"),
            Model::Corotated => (1.0 - 0.5 / 3.0, 8e4 * 0.5),
            Model::Stvk => ((1.0 - 1.25 / 3.0f64).sqrt(), stretch * 8e4 * 0.625),
            Model::LogNeoHookean => {
                // mu (area - 1) + lambda ln J = 0
                let area = (0..200).fold(1.0, |area: f64, _| (mu * (1.0 - area) / lambda).exp() / stretch);
                (area.sqrt(), mu * (stretch - area / stretch))
            }
        };
        let stress = if model == Model::Linear { force } else { force / (width * width) };
        assert_near(value(frame, "b.end.force.x"), force, 1e-4);
        assert_near(value(frame, "b.volume"), 2.0 * stretch * width * width, 1e-4);
        assert_near(value(frame, "b.g.von_mises"), stress, 1e-4);
        assert!((value(frame, "b.g.displacement.y") - (width - 1.0)).abs() < 2e-5);
        for (name, expected) in [("stress", stress), ("green_strain", 0.625), ("small_strain", 0.5)] {
            field(frame, name).chunks(9).for_each(|tensor| assert_near(tensor[0], expected, 1e-3));
        }
    }
}

#[test]
fn plane_strain_has_its_stress_out_of_the_plane() {
    let text = "world.gravity = [0, 0, 0]\n[[body]]\nname = 'b'\nmesh = { shape = 'grid', size = [2, 1], cells = [4, 3] }\n\
                material = { model = 'linear', young = 1e6, poisson = 0.25 }\npin = [{ select = { side = '-x' }, axes = 'x' }]\n\
                load = [{ select = { side = '+x' }, traction = [1000, 0, 0], keys = [{ time = 0, scale = 0 }, { time = 1, scale = 60 }] }]";
    let frame = &run(text, 1)[1];
    for stress in field(frame, "stress").chunks(9) {
        assert_near(stress[0], 1000.0, 1e-4);
        assert_near(stress[8], 250.0, 1e-4);
    }
    assert_near(value(frame, "b.elastic_energy"), 1.0 - 0.25 * 0.25, 1e-4);
}

#[test]
fn the_wall_carries_the_weight_and_its_moment() {
    let frame = &run(
        &block(9.81, [1.0, 0.3, 0.3], [10, 3, 3], &format!("material = {{ young = 1e10, poisson = 0.4 }}\n{WALL}")),
        0,
    )[0];
    let weight = 90.0 * 9.81;
    assert!(vector(frame, "b.wall.force").distance(DVec3::Y * weight) < 1e-4 * weight);
    assert!(vector(frame, "b.wall.torque").distance(DVec3::Z * weight / 2.0) < 1e-4 * weight);
}

#[test]
fn a_penalty_gives_way_by_force_over_stiffness_and_lets_go_on_time() {
    let lines = "material = { young = 1e12, poisson = 0.3 }\npin = [{ name = 'soft', select = { side = '+y' }, stiffness = 1000 }]\n\
                 handle = [{ name = 'prop', select = { side = '+y' }, active = [0, 0.025] }]";
    let frames = run(&block(10.0, [0.1; 3], [1; 3], lines), 2);
    assert_near(value(&frames[1], "b.prop.force.y"), 10.0, 1e-4);
    assert_eq!(value(&frames[1], "b.soft.force.y"), 0.0);
    assert_near(value(&frames[2], "b.soft.displacement.y"), -10.0 / 4000.0, 1e-4);
    assert_eq!(value(&frames[2], "b.prop.force.y"), 0.0);
}

#[test]
fn the_three_energies_scene_has_the_closed_forms_of_one_triangle() {
    let setups = gallery::find("three-energies").unwrap().document().setups().unwrap();
    let frames: Vec<_> = setups
        .iter()
        .map(|setup| try_run(World::new(setup.scene.clone(), Arc::default()).unwrap(), 0).unwrap().remove(0))
        .collect();
    // The base edge goes from (1, 0) to (2, 1.1), and the free corner leaves the triangle in uniaxial stress along it.
    let stretch = 2f64.hypot(1.1);
    let area = 3f64.sqrt() / 4.0;
    assert_near(value(&frames[0], "triangle.elastic_energy"), area * 4.0 / 3.0, 1e-3);
    assert_near(value(&frames[1], "triangle.elastic_energy"), area * 0.5 * (stretch - 1.0).powi(2), 1e-3);
    let height = 2.0 * stretch / (1.0 + stretch * stretch);
    let j = stretch * height;
    let density = 0.5 * (stretch * stretch + height * height - 2.0) - (j - 1.0) + 0.5 * (j - 1.0).powi(2);
    assert_near(value(&frames[2], "triangle.elastic_energy"), area * density, 1e-3);
}

fn drag(model: Model, poisson: f64, hold: &str, shift: [f64; 3], turn: [f64; 3], cells: [u32; 3]) -> String {
    let lines = format!(
        "material = {{ model = '{}', young = 3e5, poisson = {poisson} }}\n{WALL}handle = [{{ name = 'tip', select = {{ side = '+x' }}, {hold} \
         keys = [{{ time = 0 }}, {{ time = 0.2, translate = {shift:?}, rotate = {turn:?} }}] }}]\n",
        model.name()
    );
    block(9.81, [1.5, 0.5, 0.4], cells, &lines)
}

#[test]
fn a_drag_reuses_its_factor_and_gives_the_same_bits_on_any_number_of_threads() {
    let text = drag(Model::NeoHookean, 0.45, "", [0.1, 0.2, 0.0], [15.0, 0.0, 10.0], [24, 8, 7]);
    let [one, three] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| run(&text, 12))
    });
    assert_eq!(displacements(&one[12]), displacements(&three[12]));
    assert!(one.iter().map(|frame| frame.bodies[0].status.convergence.unwrap().factorisations).sum::<usize>() <= 5);
}

#[test]
fn edits_keep_the_analysis_and_reset_repeats_a_fresh_load() {
    let text = drag(Model::NeoHookean, 0.3, "", [0.2, 0.3, 0.0], [0.0; 3], [8, 3, 3]);
    let mut world = world(&text).with_timeline();
    [Command::Settle, Command::Step, Command::Step].into_iter().for_each(|command| world.apply(command, &()).unwrap());
    let before = world.frame();
    let edited = text.replace("3e5", "8e5").replace("neo-hookean", "arap").replace("'-x'", "'-x', depth = 0.2");
    [Command::Edit(setup(&edited).scene), Command::Step]
        .into_iter()
        .for_each(|command| world.apply(command, &()).unwrap());
    assert!(Arc::ptr_eq(before.bodies[0].state.mesh(), world.frame().bodies[0].state.mesh()));
    let fresh = run(&edited, 3);
    assert!(gap(&world.frame(), &fresh[3]) < 1e-5);
    world.apply(Command::Rewind(2), &()).unwrap();
    assert!(world.index() == 2 && gap(&world.frame(), &before) < 1e-5);
    [Command::Reset, Command::Step].into_iter().for_each(|command| world.apply(command, &()).unwrap());
    assert_eq!(displacements(&world.frame()), displacements(&fresh[1]));
}

/// The frame after `text` has been solved and then edited.
fn after_edit(text: &str, edited: &str) -> Frame {
    let mut world = world(text);
    let commands = [Command::Settle, Command::Edit(setup(edited).scene), Command::Settle];
    commands.into_iter().for_each(|command| world.apply(command, &()).unwrap());
    world.frame()
}

#[test]
fn a_change_of_moduli_keeps_the_factor_and_gives_newtons_answer() {
    let beam = |model: Model| drag(model, 0.3, "grip = 5,", [0.0; 3], [0.0; 3], [18, 6, 5]).replace("3e5", "3e6");
    for (model, old, new, factorisations) in [
        (Model::NeoHookean, "3e6", "9e6", 0),
        (Model::NeoHookean, "poisson = 0.3", "poisson = 0.33", 0),
        (Model::NeoHookean, "poisson = 0.3", "poisson = 0.49", 1),
        (Model::Linear, "3e6", "1e3", 0),
        (Model::Linear, "poisson = 0.3", "poisson = 0.33", 1),
    ] {
        let edited = beam(model).replace(old, new);
        let (fast, plain) = (after_edit(&beam(model), &edited), run(&(edited + "method = 'newton'"), 0).remove(0));
        assert_eq!(fast.bodies[0].status.convergence.unwrap().factorisations, factorisations, "{model:?} to {new}");
        assert_near(value(&fast, "b.elastic_energy"), value(&plain, "b.elastic_energy"), 1e-3);
        assert_near(value(&fast, "b.tip.force.y"), value(&plain, "b.tip.force.y"), 1e-3);
    }
}

#[test]
fn a_column_that_is_softened_past_eulers_load_buckles() {
    // Euler's load is pi^2 E I / (4 L^2): 412 N at first, and 82 N after the edit.
    let lines = format!(
        "elements = 'quadratic'\nmaterial = {{ young = 2e7, poisson = 0 }}\n{WALL}\
         load = [{{ select = {{ side = '+x' }}, force = [-100, 0, 0] }}]"
    );
    let text = block(0.0, [1.0, 0.1, 0.1], [10, 1, 1], &lines);
    let aside = |young: &str| vector(&after_edit(&text, &text.replace("2e7", young)), "b.center").with_x(0.0).length();
    assert!(aside("6e6") < 1e-3 && aside("4e6") > 0.1);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn an_end_load_stretches_by_fl_over_ea_at_any_scale(length in -6.0..4.0, young in 0.0..12.0, strain in -9.0..-4.0, model in 0..2usize) {
        let [length, young, strain] = [length, young, strain].map(|power: f64| 10f64.powf(power));
        let force = strain * young * (length / 4.0).powi(2);
        let lines = format!(
            "material = {{ model = '{}', young = {young:e}, poisson = 0.3 }}\n{ROLLERS}gauge = [{{ name = 'g', select = {{ side = '+x' }} }}]\n\
             load = [{{ select = {{ side = '+x' }}, force = [{force:e}, 0, 0] }}]",
            ["linear", "neo-hookean"][model]
        );
        let frame = &run(&block(0.0, [length, length / 4.0, length / 4.0], [8, 2, 2], &lines), 0)[0];
        assert_near(value(frame, "b.g.displacement.x"), strain * length, 1e-3);
        assert_near(value(frame, "b.x.force.x"), -force, 1e-3);
    }

    #[test]
    fn the_reused_factor_finds_newtons_minimum(
        model in prop::sample::select(Model::ALL),
        poisson in 0.0..0.49,
        hold in prop::sample::select(&["", "stiffness = 1e5,", "grip = 5,", "axes = 'xy',"][..]),
        shift in (0.0..0.5, -0.5..0.5, -0.5..0.5),
        turn in prop::array::uniform3(-35.0..35.0),
    ) {
        let text = drag(model, poisson, hold, shift.into(), turn, [12, 4, 4]);
        for (fast, plain) in run(&text, 12).iter().zip(run(&(text.clone() + "method = 'newton'"), 12)) {
            // A corner that has collapsed has many minima.
            if value(&plain, "b.min_j") < 0.0 {
                break;
            }
            prop_assert!(gap(fast, &plain) < 1e-5);
            let force = vector(&plain, "b.wall.force");
            prop_assert!(vector(fast, "b.wall.force").distance(force) < 2e-3 * force.length());
        }
    }
}
