//! The window with lattices, boundary elements and colliders.

use crate::commands::folder_with;
use crate::support::{assert_near, value, vector};
use crate::window::Window;
use eframe::egui::{Event, Key, Modifiers, PointerButton, vec2};
use glam::DVec3;
use pliant::app::App;
use pliant::contact::ContactSettings;
use pliant::scene::Solver;

const CUBE: &str = "[world]\ngravity = [0, 0, 0]\n[[body]]\nname = 'b'\nsolver = 'spring'\n\
                    mesh = { shape = 'box', size = [1, 1, 1], cells = [4, 4, 4] }\nmaterial = { young = 1e5, poisson = 0.25 }\n";
const BASE: &str = "pin = [{ name = 'base', select = { side = '-y' } }]\n";

fn index(app: &App) -> usize {
    app.report().panes[0].frame.index
}

#[test]
fn a_lattice_is_pulled_and_let_go_on_either_back_end_without_changing_the_scene() {
    let folder = folder_with("s.toml", &format!("{CUBE}{BASE}"));
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    for (backend, on_gpu) in [("GPU", true), ("CPU", false)] {
        window.key(Key::R);
        window.click(backend);
        let from = window.at(DVec3::new(0.0, 0.25, 0.5));
        window.button(from, PointerButton::Primary, true);
        window.harness.event(Event::PointerMoved(from + vec2(80.0, 0.0)));
        window.wait_until(|app| vector(&app.report().panes[0].frame, "b.center").x > 0.02);
        let held = &window.frame(0).bodies[0];
        assert_eq!((held.holds.len(), held.status.stepping.unwrap().on_gpu), (2, on_gpu));
        window.button(from + vec2(80.0, 0.0), PointerButton::Primary, false);
        window.wait_until(|app| vector(&app.report().panes[0].frame, "b.center").x < 0.0);
        assert_eq!(window.frame(0).bodies[0].holds.len(), 1);
    }
    assert!(!window.app().session().is_changed());
}

#[test]
fn a_step_that_is_set_too_long_stops_on_the_last_good_frame() {
    let folder =
        folder_with("s.toml", &format!("{}velocity = [1, 0, 0]\ndamping = 0\n{BASE}", CUBE.replace("1e5", "1e8")));
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    window.type_number("Step dt", "0.007");
    assert_near(window.app().session().scene(0).world.fps, 1.0 / 0.014, 1e-12);
    window.wait_until(|app| app.report().failure.is_some());
    assert!(window.app().report().failure.as_ref().unwrap().contains("`dt`") && !window.app().report().is_playing);
    assert!(value(&window.frame(0), "b.kinetic_energy") < 1e4);
    window.press(Modifiers::COMMAND, Key::Z);
    window.key(Key::R);
    window.wait_until(|app| index(app) > 3);
    assert!(window.app().report().failure.is_none());
}

#[test]
fn a_probe_is_added_dragged_into_the_body_and_removed() {
    let folder = folder_with("s.toml", &format!("{}{BASE}", CUBE.replace("'spring'", "'bem'")));
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    window.click("Add");
    window.click("Sphere");
    let center = window.frame(0).colliders[0].placed.center;
    window.drag(window.at(center), window.at(center.with_x(0.5)));
    let force = vector(&window.frame(0), "collider.sphere-1.force");
    assert!(force.x > 100.0 && force.distance(vector(&window.frame(0), "b.base.force")) < 1e-3 * force.x);
    window.click("System matrix");
    assert!(window.frame(0).bodies[0].state.matrix().unwrap().swapped > 0);
    window.key(Key::Delete);
    assert!(window.frame(0).colliders.is_empty() && value(&window.frame(0), "b.elastic_energy") == 0.0);
}

#[test]
fn the_panel_switches_the_solver_and_keeps_pins_and_handles() {
    let folder = folder_with("s.toml", &format!("{}{BASE}", CUBE.replace("'spring'", "'fem'")));
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    let from = window.at(DVec3::new(0.0, 0.5, 0.25));
    window.drag(from, from + vec2(30.0, 0.0));
    for (label, solver) in [("BEM", Solver::Bem), ("Springs", Solver::Spring), ("FEM", Solver::Fem)] {
        window.click(label);
        assert_eq!((window.body().solver, window.pinned(), window.app().error()), (solver, 25, None));
        window.key(Key::ArrowRight);
        assert!(value(&window.frame(0), "b.handle-1.displacement.x") > 0.01, "{label}");
    }
}

const DIE: &str = "[world]\nduration = 1\n[view]\nbox = [[-2, 0, -2], [3, 3, 2]]\n[[collider]]\nshape = 'plane'\n[[body]]\nname = 'b'\nsolver = 'rigid'\n\
                   mesh = { shape = 'box', size = [1, 1, 1] }\nposition = [0, 0.5, 0]\nmass = 1\n";

fn die(app: &App) -> DVec3 {
    app.report().panes[0].frame.rigid.bodies[0].center
}

#[test]
fn a_die_at_rest_costs_nothing_and_can_be_lifted_and_dropped() {
    let folder = folder_with("s.toml", DIE);
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    window.wait_until(|app| app.report().panes[0].frame.rigid.bodies[0].asleep);
    let (rested, from) = (index(window.app()), window.at(DVec3::Y));
    window.harness.run_steps(20);
    assert_eq!(index(window.app()), rested);
    window.button(from, PointerButton::Primary, true);
    let to = window.at(DVec3::Y * 2.5);
    window.harness.event(Event::PointerMoved(to));
    window.wait_until(|app| die(app).y > 1.5);
    window.button(to, PointerButton::Primary, false);
    window.wait_until(|app| die(app).y < 0.9);
    assert!(!window.app().session().is_changed());
}

#[test]
fn every_solver_offers_hard_contact_or_a_penalty_spring_and_keeps_its_friction() {
    for solver in ["rigid", "spring", "fem"] {
        let text = format!("{}contact = {{ mu = 0.3 }}", DIE.replace("'rigid'", &format!("'{solver}'")));
        let folder = folder_with("s.toml", &text.replace("mass = 1", "resolution = 30\nmaterial = { young = 1e6 }"));
        let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
        assert!(window.shows("Friction μ") && !window.shows("Contact ks"), "{solver}");
        window.click("Penalty spring");
        assert!(window.body().contact.ks.is_some_and(|ks| ks > 0.0), "{solver}");
        window.type_number("Contact kd", "12");
        assert_eq!(window.body().contact.kd, Some(12.0));
        window.click("Hard (automatic)");
        assert_eq!(window.body().contact, ContactSettings { mu: Some(0.3), ..ContactSettings::default() });
        assert!(!window.shows("Contact kd") && window.app().error().is_none());
    }
}

#[test]
fn right_takes_exactly_one_time_step_and_the_fit_improves_the_constants() {
    let folder = folder_with(
        "s.toml",
        &format!(
            "{DIE}dt = 0.0020833333333333333\nvelocity = [3, 0, 0]\ncontact = {{ ks = 1e4, kd = 20, mu = 0.2 }}\nreference = true"
        ),
    );
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    window.key(Key::Space);
    window.key(Key::R);
    (0..9).for_each(|_| window.key(Key::ArrowRight));
    assert_near(window.frame(0).time, 9.0 / 480.0, 1e-12);
    assert!(window.frame(0).index == 1 && window.frame(0).rigid.contacts.len() == 4);
    window.key(Key::ArrowLeft);
    assert_near(window.frame(0).time, 1.0 / 60.0, 1e-12);
    window.click("Fit to it");
    window.wait_until(|app| app.session().is_changed());
    assert_near(window.body().contact.mu.unwrap(), 0.6, 0.1);
}

#[test]
fn a_surface_file_becomes_a_body_takes_its_unit_and_is_exported() {
    let corners = "v 0 0 0\nv 20 0 0\nv 20 0 20\nv 0 0 20\nv 10 30 10\n";
    let folder = folder_with("pyramid.obj", &format!("{corners}f 1 2 3 4\nf 1 2 5\nf 2 3 5\nf 3 4 5\nf 4 1 5\n"));
    let Some(mut window) = Window::open(folder.path().join("pyramid.obj")) else { return };
    window.click("mm");
    assert_near(value(&window.frame(0), "body.volume"), 4e-6, 0.1);
    for name in ["out.obj", "out.vtu"] {
        window.click("Export");
        window.enter(name);
        window.wait_until(|app| !app.is_capturing());
        let exported = pliant::mesh::read::read(&folder.path().join(name)).unwrap();
        assert_eq!(exported.points.len() == 5, name == "out.obj", "the OBJ is the user's own surface");
        assert!((0.027..0.0299).contains(&exported.bounds().high.y), "it has sagged");
    }
}
