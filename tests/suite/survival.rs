//! Problems that defeat a simple Newton solver.

use crate::statics::WALL;
use crate::support::*;
use glam::DVec3;
use pliant::body::Observer;
use pliant::world::{Command, Error};

/// Runs a box under each nonlinear energy and each method.
fn each_way(
    gravity: f64,
    size: [f64; 3],
    cells: [u32; 3],
    young: f64,
    lines: &str,
    last: usize,
    check: impl Fn(&[pliant::frame::Frame]),
) {
    for model in ["arap", "neo-hookean"] {
        for method in ["lagged", "newton"] {
            println!("{model}, {method}, E = {young}");
            let head =
                format!("method = '{method}'\nmaterial = {{ model = '{model}', young = {young:e}, poisson = 0.3 }}\n");
            check(&run(&block(gravity, size, cells, &(head + lines)), last));
        }
    }
}

fn pulled(keys: &str) -> String {
    format!("{WALL}handle = [{{ name = 'tip', select = {{ side = '+x' }}, keys = [{keys}] }}]")
}

#[test]
fn a_body_on_one_pin_swings_under_it_even_from_a_balance_above() {
    for (young, pin) in [(1e7, [-0.2, -0.5, 0.2]), (2e11, [-0.2, -0.5, 0.2]), (1e8, [0.0, -0.5, 0.0])] {
        each_way(
            9.81,
            [0.4, 1.0, 0.4],
            [2, 5, 2],
            young,
            &format!("pin = [{{ select = {{ nearest = {pin:?} }} }}]"),
            0,
            |frames| {
                let arm = vector(&frames[0], "b.center") - DVec3::from(pin);
                assert!(arm.with_y(0.0).length() < 2e-5);
                // The weight pulls the one node out a little.
                assert_near(arm.y, -DVec3::from(pin).length(), 2e-2);
            },
        );
    }
}

#[test]
fn a_huge_jump_and_a_push_through_itself_leave_no_trace() {
    for far in ["[50, 30, 0], rotate = [0, 0, 90]", "[-1.5, 0.05, 0]"] {
        let keys = format!("{{ time = 0 }}, {{ time = 0.016666666666666666, translate = {far} }}, {{ time = 0.03 }}");
        each_way(0.0, [1.0; 3], [4; 3], 1e5, &pulled(&keys), 2, |frames| {
            assert!(frames[1].bodies[0].status.convergence.unwrap().inverted > 0 || far.contains("rotate"));
            assert!(gap(&frames[0], &frames[2]) < 1e-9);
        });
    }
}

#[test]
fn a_whole_turn_in_one_key_twists_the_bar() {
    each_way(0.0, [2.0, 0.3, 0.3], [20, 3, 3], 1e6, &pulled("{ time = 0, rotate = [360, 0, 0] }"), 0, |frames| {
        assert!(value(&frames[0], "b.tip.torque.x") > 1000.0 && value(&frames[0], "b.min_j") > 0.5);
        // Load steps that each took the whole turn would need thousands.
        assert!(frames[0].bodies[0].status.convergence.unwrap().iterations < 1000);
    });
}

#[test]
fn small_strain_stays_linear_where_it_turns_elements_inside_out() {
    let lines =
        pulled("{ time = 0, translate = [-2, 1, 0], rotate = [0, 0, 180] }") + "\nmaterial = { model = 'linear' }\n";
    let text = block(0.0, [2.0, 0.3, 0.3], [20, 3, 3], &lines);
    let [usual, passing] = ["", "meets = 'others'"].map(|line| run(&(text.clone() + line), 0).remove(0));
    assert!(value(&usual, "b.min_j") < 0.0);
    assert_near(value(&usual, "b.elastic_energy"), value(&passing, "b.elastic_energy"), 1e-6);
}

#[test]
fn a_column_buckles_in_the_same_frame_with_a_reused_factor_as_with_newton() {
    // A centred load on a point-symmetric mesh: the straight column stays a stationary point beyond Euler's load.
    let lines = pulled("{ time = 0 }, { time = 0.5, translate = [-0.15, 0, 0] }")
        + "\nmaterial = { young = 1e6, poisson = 0 }\n";
    let text = block(0.0, [2.0, 0.1, 0.16], [40, 2, 3], &lines);
    let bow = |frame: &pliant::frame::Frame| vector(frame, "b.center").with_x(0.0).length();
    let (fast, plain) = (run(&text, 30), run(&(text.clone() + "method = 'newton'"), 30));
    assert!(bow(&plain[3]) < 1e-4 && bow(&plain[30]) > 0.1);
    fast.iter()
        .zip(&plain)
        .for_each(|(fast, plain)| assert!((bow(fast) - bow(plain)).abs() < 5e-5, "frame {}", fast.index));
}

#[test]
fn a_free_motion_with_no_load_stays_put() {
    let rollers = "pin = [{ select = { side = '-x' }, axes = 'x' }]\n\
                   handle = [{ select = { side = '+x' }, axes = 'x', keys = [{ time = 0, translate = [0.5, 0, 0] }] }]";
    each_way(0.0, [1.0, 0.3, 0.3], [6, 2, 2], 1e6, rollers, 0, |frames| {
        assert!(vector(&frames[0], "b.center").distance(DVec3::X * 0.25) < 1e-5);
        let rest = &frames[0].bodies[0].state.mesh().points;
        assert!(rest.iter().zip(displacements(&frames[0])).all(|(rest, moved)| rest.cross(moved).x.abs() < 1e-5));
    });
    let carried = "handle = [{ select = { nearest = [1, 1, 1] }, keys = [{ time = 0, translate = [1, 2, 3] }] }]";
    each_way(0.0, [1.0; 3], [2; 3], 1e6, carried, 0, |frames| {
        assert!(displacements(&frames[0]).iter().all(|moved| moved.distance(DVec3::new(1.0, 2.0, 3.0)) < 1e-6));
    });
}

#[test]
fn a_load_that_nothing_resists_is_bad_input() {
    let hinge = "[[body]]\nname = 'b'\nmaterial.model = 'linear'\npin = [{ select = { vertices = [0, 2] } }]\n\
                 mesh = { points = [[0, 0], [1, 0], [0, 1], [2, 0], [2, 1]], elements = [[0, 1, 2], [1, 3, 4]] }";
    let boxes = [
        "",
        "pin = [{ select = { side = '-x' }, axes = 'xz' }]",
        "material.model = 'linear'\npin = [{ select = { nearest = [1, 1, 1] } }]",
    ];
    for text in boxes.map(|lines| block(9.81, [1.0; 3], [2; 3], lines)).into_iter().chain([hinge.into()]) {
        assert!(
            matches!(try_run(world(&text), 0), Err(Error::Input(fault)) if fault.message.contains("pin")),
            "{text}"
        );
    }
}

#[test]
fn an_interrupted_solve_is_no_answer_and_can_be_finished() {
    struct Impatient;
    impl Observer for Impatient {
        fn wants_stop(&self) -> bool {
            true
        }
    }
    let text =
        block(9.81, [1.0, 0.3, 0.3], [8, 3, 3], &pulled("{ time = 0, translate = [0, 0.6, 0], rotate = [100, 0, 0] }"));
    let mut world = world(&text);
    assert_eq!(world.apply(Command::Settle, &Impatient), Err(Error::Interrupted));
    assert!(!world.frame().bodies[0].status.solved);
    assert!(gap(&try_run(world, 0).unwrap()[0], &run(&text, 0)[0]) < 1e-5);
}
