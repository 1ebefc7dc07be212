//! Default settings on bodies that are hard to solve: stiff and turning, crushed, tangled, or of very unlike materials.

use crate::support::*;
use glam::DVec3;
use pliant::frame::Frame;
use pliant::world::Command;

const STEEL: &str = "material = { young = 2e11, density = 7800 }\n";
const GROUND: &str = "[[collider]]\nshape = 'plane'\n";

fn energy(frame: &Frame) -> f64 {
    ["kinetic", "elastic", "potential"].iter().map(|kind| value(frame, &format!("b.{kind}_energy"))).sum()
}

#[test]
fn a_tumbling_steel_rod_keeps_its_energy() {
    for cells in [[10, 1, 1], [40, 2, 2]] {
        let lines = format!("mode = 'dynamic'\nangular_velocity = [1, 0, 5]\n{STEEL}");
        let frames = run(&block(0.0, [0.5, 0.02, 0.02], cells, &lines), 120);
        frames.iter().for_each(|frame| assert_near(energy(frame), energy(&frames[0]), 0.02));
    }
}

/// A rod that falls from level about its end has the angular speed sqrt(3 g / L) at the bottom.
#[test]
fn a_steel_pendulum_swings_as_a_rigid_one() {
    let lines = format!("mode = 'dynamic'\npin = [{{ select = {{ nearest = [-1, 0, 0] }} }}]\n{STEEL}");
    let frames = run(&block(9.81, [0.5, 0.02, 0.02], [20, 2, 2], &lines), 90);
    let fall = 7800.0 * 0.5 * 0.02 * 0.02 * 9.81 * 0.25;
    assert_near(frames.iter().map(|frame| value(frame, "b.kinetic_energy")).fold(0.0, f64::max), fall, 0.02);
    assert!(frames.iter().all(|frame| energy(frame) - energy(&frames[0]) < 0.005 * fall));
}

#[test]
fn a_cube_with_slivers_lands_and_rests() {
    let mut mesh = pliant::mesh::shapes::cuboid(DVec3::splat(0.2), [4; 3]);
    // The second layer of points sinks almost onto the first.
    mesh.points.iter_mut().filter(|point| (point.y + 0.05).abs() < 1e-9).for_each(|point| point.y = -0.1 + 2e-6);
    let points: Vec<_> = mesh.points.iter().map(|point| point.to_array()).collect();
    let text = format!(
        "{GROUND}[[body]]\nname = 'b'\nmode = 'dynamic'\nposition = [0, 0.2, 0]\nmaterial = {{ young = 1e5 }}\n\
         mesh = {{ points = {points:?}, elements = {:?} }}",
        mesh.cells().collect::<Vec<_>>()
    );
    let frames = run(&text, 120);
    assert!(frames.iter().all(|frame| energy(frame) < 1.001 * energy(&frames[0])));
    assert_near(value(&frames[120], "b.center.y"), 0.0987, 0.01);
}

/// The top and the bottom of a cube each get a flat cell between their two diagonals.
#[test]
fn slivers_on_the_surface_are_left_out_and_the_cells_of_a_thin_sheet_are_not() {
    let cells_of = |mesh: &pliant::mesh::Mesh| {
        let points: Vec<_> = mesh.points.iter().map(|point| point.to_array()).collect();
        let cells: Vec<_> = mesh.cells().collect();
        let text =
            format!("[[body]]\nname = 'b'\nmode = 'dynamic'\nmesh = {{ points = {points:?}, elements = {cells:?} }}");
        run(&text, 0)[0].bodies[0].state.mesh().cell_count()
    };
    let mut mesh = pliant::mesh::shapes::cuboid(DVec3::splat(0.2), [1; 3]);
    let own = mesh.cell_count();
    for side in [-0.1, 0.1] {
        let square: Vec<u32> = (0..8).filter(|&point| mesh.points[point as usize].y == side).collect();
        let is_on_diagonal = |point: &u32| {
            mesh.surface()
                .iter()
                .filter(|face| face.contains(point) && face.iter().all(|it| square.contains(it)))
                .count()
                == 2
        };
        let sunk = *square.iter().find(|point| is_on_diagonal(point)).unwrap();
        mesh.points[sunk as usize].y *= 1.0 - 1e-5;
        mesh.corners.extend(square);
    }
    assert_eq!(cells_of(&mesh), own);
    let sheet = pliant::mesh::shapes::cuboid(DVec3::new(1.0, 1e-5, 1.0), [2, 1, 2]);
    assert_eq!(cells_of(&sheet), sheet.cell_count());
}

/// A pad that cannot spread has the modulus lambda + 2 mu. One layer of linear elements has no node inside.
#[test]
fn a_body_whose_nodes_are_all_held_gives_its_reactions() {
    for mode in ["static", "dynamic"] {
        let lines = format!(
            "mode = '{mode}'\nelements = 'linear'\nmaterial = {{ shear = 1e6, lambda = 2e6 }}\npin = [{{ select = {{ side = '-y' }} }}]\n\
             handle = [{{ name = 'h', select = {{ side = '+y' }}, keys = [{{ time = 0, translate = [0, -2e-7, 0] }}] }}]"
        );
        let frames = run(&block(0.0, [0.1, 0.002, 0.1], [4, 1, 4], &lines), 6);
        assert_near(value(&frames[6], "b.h.force.y"), -4e6 * 0.01 * 1e-4, 1e-3);
    }
}

/// With lambda = 0, a stretch s takes the nominal stress mu (s - 1 / s).
#[test]
fn the_default_energy_carries_any_squeeze() {
    for stretch in [0.5, 0.1, 0.02] {
        let lines = format!(
            "material = {{ shear = 1e4, lambda = 0 }}\ngauge = [{{ name = 't', select = {{ side = '+y' }} }}]\n\
             pin = [{{ select = {{ box = [[-1, -1, -1], [1, 1, 1]] }}, axes = 'xz' }}, {{ select = {{ side = '-y' }} }}]\n\
             load = [{{ select = {{ side = '+y' }}, traction = [0, {:e}, 0] }}]",
            1e4 * (stretch - 1.0 / stretch)
        );
        let frames = run(&block(0.0, [0.1, 0.03, 0.1], [4, 3, 4], &lines), 0);
        assert_near(1.0 + value(&frames[0], "b.t.displacement.y") / 0.03, stretch, 2e-3);
    }
}

#[test]
fn a_handle_can_jump_far_and_the_body_comes_back_to_rest() {
    let jumps = [
        ([-0.8, 0.3, 0.0], [0, 0, 0]),
        ([3.0, 0.0, 0.0], [0, 0, 0]),
        ([0.0; 3], [360, 0, 0]),
        ([-1.0, 0.6, 0.0], [0, 0, 180]),
    ];
    for ((shift, turn), poisson) in jumps.into_iter().flat_map(|jump| [0.3, 0.49].map(|poisson| (jump, poisson))) {
        let lines = format!(
            "material = {{ poisson = {poisson} }}\npin = [{{ select = {{ side = '-x' }} }}]\n\
             handle = [{{ select = {{ side = '+x' }}, keys = [{{ time = 0 }}, \
             {{ time = 0.01, translate = {shift:?}, rotate = {turn:?} }}, {{ time = 0.02, translate = {shift:?}, rotate = {turn:?} }}, {{ time = 0.03 }}] }}]"
        );
        let frames = run(&block(0.0, [1.0, 0.2, 0.2], [10, 2, 2], &lines), 2);
        assert!(value(&frames[1], "b.min_j") > 0.0 && value(&frames[1], "b.elastic_energy") > 1.0);
        assert!(gap(&frames[2], &frames[0]) < 1e-5, "{shift:?} {turn:?} {poisson}");
    }
}

#[test]
fn a_jelly_springs_back_from_a_hard_landing() {
    let lines =
        "mode = 'dynamic'\nposition = [0, 0.07, 0]\nvelocity = [0, -8, 0]\nmaterial = { young = 3e4, poisson = 0.45 }";
    let frames = run(&format!("{}\n{GROUND}", block(9.81, [0.1; 3], [4; 3], lines)), 180);
    assert!(frames.iter().all(|frame| value(frame, "b.min_j") > 0.0 && energy(frame) < 1.001 * energy(&frames[0])));
    assert_near(value(&frames[180], "b.volume"), 1e-3, 0.01);
}

#[test]
fn an_inverted_pose_is_said_and_the_default_energy_can_take_over_from_it() {
    for mode in ["static", "dynamic"] {
        let scene = |model: &str, active: &str| {
            let lines = format!(
                "mode = '{mode}'\nmaterial = {{ {model} }}\npin = [{{ select = {{ side = '-y' }} }}]\n\
                 handle = [{{ select = {{ side = '+y' }}, {active} keys = [{{ time = 0, translate = [0, -0.15, 0] }}] }}]"
            );
            block(0.0, [0.3, 0.1, 0.3], [3, 2, 3], &lines)
        };
        let mut world = world(&scene("model = 'neo-hookean'", ""));
        [Command::Settle, Command::Step].into_iter().for_each(|command| world.apply(command, &()).unwrap());
        let is_said = |frame: Frame| frame.bodies[0].status.notes.iter().any(|note| note.contains("inside out"));
        assert!(value(&world.frame(), "b.min_j") < 0.0 && is_said(world.frame()));

        world.apply(Command::Edit(setup(&scene("", "active = [9, 10],")).scene), &()).unwrap();
        world.apply(Command::Step, &()).unwrap();
        assert_near(value(&world.frame(), "b.min_j"), 1.0, 1e-3);
        assert!(!is_said(world.frame()));
    }
}

/// It rests less deep than the last digit of its displacement.
#[test]
fn the_ground_carries_a_grain_of_steel_that_has_fallen_far() {
    for height in [3.9e-3, 4e-3, 4.1e-3] {
        let lines =
            format!("position = [0, {height}, 0]\nmaterial = {{ young = 2e11, poisson = 0.45, density = 2000 }}");
        let frames = run(&format!("{}\n{GROUND}", block(9.81, [1e-3, 1e-4, 1e-3], [8, 1, 8], &lines)), 0);
        assert_near(value(&frames[0], "b.contact_force.y"), 2000.0 * 1e-10 * 9.81, 2e-3);
    }
}

/// A hard bar on a soft joint, which has turned far from where the first factor was made.
#[test]
fn reactions_carry_the_weight_at_any_contrast() {
    for (mode, last) in [("mode = 'static'", 0), ("mode = 'dynamic'\ndamping = 0.2", 240)] {
        for young in [1e7, 1e9, 2e11] {
            let lines = format!(
                "{mode}\nmaterial = {{ young = {young:e} }}\npin = [{{ name = 'p', select = {{ side = '-x' }} }}]\n\
                 region = [{{ select = {{ side = '-x', depth = 0.04 }}, material = {{ young = 2e5 }} }}]"
            );
            let frames = run(&block(9.81, [0.2, 0.02, 0.02], [10, 1, 1], &lines), last);
            let (weight, arm) = (9.81 * 0.08, value(&frames[last], "b.center.x") + 0.1);
            assert_near(value(&frames[last], "b.p.force.y"), weight, 2e-3);
            assert_near(value(&frames[last], "b.p.torque.z"), weight * arm, 2e-3);
        }
    }
}
