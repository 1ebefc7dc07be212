//! Finite elements in motion, against closed forms.

use crate::commands::folder_with;
use crate::support::*;
use crate::window::Window;
use eframe::egui::vec2;
use glam::DVec3;
use pliant::frame::Frame;
use pliant::material::Model;
use pliant::world::{Command, Error};
use std::f64::consts::PI;

/// With no Poisson's ratio it is a rod, whose slowest vibration along itself is pi c / 2L: 5 pi rad/s.
const RATE: f64 = 5.0 * PI;

/// Every point starts at 1 mm/s, and rollers keep the rod straight.
fn rod(mesh: &str, lines: &str) -> String {
    format!(
        "[world]\ngravity = [0, 0, 0]\n[[body]]\nname = 'b'\nmode = 'dynamic'\nmesh = {mesh}\nvelocity = [1e-3, 0, 0]\n\
         material = {{ young = 1e5, poisson = 0 }}\n\
         pin = [{{ select = {{ box = [[-1, -1, -1], [1, 1, 1]] }}, axes = 'yz' }}, {{ select = {{ side = '-x' }} }}]\n{lines}"
    )
}

const SOLID: &str = "{ shape = 'box', size = [1, 0.1, 0.1], cells = [24, 1, 1] }";
const FLAT: &str = "{ shape = 'grid', size = [1, 0.1], cells = [12, 1] }\nelements = 'quadratic'";

/// The motion of the centre: the sum of the modes, each with the damping ratio `damping` w / 2.
fn sway(time: f64, damping: f64) -> f64 {
    let mode = |number: f64| {
        let (rate, share) = (number * RATE, 8.0 / (number * PI).powi(2));
        let decay = damping * rate * rate / 2.0;
        let ringing = (rate * rate - decay * decay).sqrt();
        share * 1e-3 * (-decay * time).exp() * (ringing * time).sin() / ringing
    };
    [1.0, 3.0, 5.0].map(mode).iter().sum()
}

fn error(frames: &[Frame], damping: f64) -> f64 {
    let miss = |frame: &Frame| {
        (value(frame, "b.center.x") - value(&frames[0], "b.center.x") - sway(frame.time, damping)).abs()
    };
    frames.iter().skip(6).map(miss).fold(0.0, f64::max) * RATE / 1e-3
}

#[test]
fn a_rod_rings_and_decays_as_its_modes_say_under_each_integrator() {
    for mesh in [SOLID, FLAT] {
        for lines in ["dt = 2e-3", "integrator = 'explicit'", "integrator = 'implicit-euler'\ndt = 1e-4"] {
            let miss = error(&run(&rod(mesh, &format!("damping = 4e-3\n{lines}")), 48), 4e-3);
            assert!(miss < 0.01, "{mesh} {lines}: {miss}");
        }
    }
}

#[test]
fn by_default_the_slowest_vibration_is_resolved_and_has_a_damping_ratio_of_a_twentieth() {
    let text = rod(SOLID, "");
    assert_near(world(&text).constants()[0].get("slowest_vibration").unwrap(), RATE, 2e-3);
    let miss = error(&run(&text, 48), 0.1 / RATE);
    assert!(miss < 0.05, "{miss}");
}

#[test]
fn bdf2_is_of_second_order_and_euler_of_first() {
    for (integrator, order) in [("bdf2", 2.0), ("implicit-euler", 1.0)] {
        let end = |steps: f64| {
            let lines = format!("damping = 0.02\nintegrator = '{integrator}'\ndt = {:e}", 1.0 / (60.0 * steps));
            value(&run(&rod(SOLID, &lines), 14)[14], "b.center.x")
        };
        let [coarse, middle, fine] = [4.0, 8.0, 16.0].map(end);
        assert_near(((coarse - middle) / (middle - fine)).log2(), order, 0.15);
    }
}

#[test]
fn damping_leaves_falling_and_spinning_alone_under_every_energy() {
    for (model, elements) in Model::ALL.iter().zip(["linear", "quadratic"].iter().cycle()) {
        let spin = if model.is_quadratic() { 0 } else { 3 };
        let lines = format!(
            "mode = 'dynamic'\nelements = '{elements}'\ndamping = 0.02\nangular_velocity = [0, {spin}, 0]\n\
             material = {{ model = '{}', young = 1e6, poisson = 0.3 }}",
            model.name()
        );
        let [falling, spinning] = [9.81, 0.0].map(|gravity| run(&block(gravity, [0.2; 3], [2; 3], &lines), 30));
        assert_near(value(&falling[30], "b.center.y"), -9.81 / 8.0, 1e-3);
        assert!(value(&falling[30], "b.elastic_energy") < 1e-4);
        assert_near(value(&spinning[30], "b.kinetic_energy"), value(&spinning[0], "b.kinetic_energy"), 2e-3);
    }
}

#[test]
fn a_damped_body_comes_to_its_static_equilibrium_and_its_pin_to_its_weight() {
    let lines = "material = { young = 3e5, poisson = 0.3 }\npin = [{ name = 'wall', select = { side = '-x' } }]\n";
    // A moving body's weight is lumped, which for quadratic elements is not quite the static load.
    for (elements, allowed) in [("linear", 1e-4), ("quadratic", 1e-3)] {
        let text = block(9.81, [0.6, 0.2, 0.2], [6, 2, 2], &format!("{lines}elements = '{elements}'\n"));
        let mut world = world(&format!("{text}mode = 'dynamic'\ndamping = 0.1"));
        (0..240).for_each(|_| world.apply(Command::Step, &()).unwrap());
        assert!(world.is_settled() && gap(&world.frame(), &run(&text, 0)[0]) < allowed);
        assert_near(value(&world.frame(), "b.wall.force.y"), 24.0 * 9.81, 1e-3);
        assert_eq!(value(&world.frame(), "b.iterations"), 0.0);
    }
}

#[test]
fn an_explicit_step_that_is_too_long_stops_the_run_and_names_a_good_one() {
    let outcome = try_run(world(&rod(SOLID, "integrator = 'explicit'\ndamping = 0\ndt = 0.01")), 60);
    assert!(matches!(outcome, Err(Error::Failed(cause)) if cause.contains("Set `dt` below 0.00")));
}

#[test]
fn the_switch_lets_a_posed_body_go_and_it_rings() {
    let lines = "material = { young = 1e6, poisson = 0.3 }\npin = [{ select = { side = '-x' } }]";
    let folder = folder_with("s.toml", &block(0.0, [1.0, 0.2, 0.2], [10, 2, 2], lines));
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    let tip = window.at(DVec3::new(0.45, 0.0, 0.1));
    window.drag(tip, tip - vec2(0.0, 90.0));
    let posed = value(&window.frame(0), "b.center.y");
    assert!(posed > 0.01 && window.body().handles.len() == 1);
    window.click("Dynamic");
    window.wait_until(|app| value(&app.report().panes[0].frame, "b.center.y") < -0.3 * posed);
    assert!(window.body().handles.is_empty());
}
