//! Meshes that Pliant fits to a scene by itself, against closed forms and converged values.

use crate::support::{assert_near, run, setup, try_run, value, vector, world};
use crate::window::Window;
use pliant::frame::Frame;
use pliant::world::{Command, ModelCache, World};
use std::f64::consts::PI;
use std::sync::Arc;

fn block(size: [f64; 3], lines: &str) -> String {
    format!("world.gravity = [0, 0, 0]\n[[body]]\nname = 'b'\nmesh = {{ shape = 'box', size = {size:?} }}\n{lines}")
}

/// A cube of rubber that is clamped by one side and sheared at the other.
fn sheared_cube(lines: &str) -> String {
    let holds = "pin = [{ select = { side = '-z' } }]\nload = [{ select = { side = '+z' }, traction = [1e-5, 0, 0] }]";
    block([1.0; 3], &format!("material = {{ shear = 1, poisson = 0.499 }}\n{holds}\n{lines}"))
}

fn cells(frame: &Frame) -> usize {
    frame.bodies[0].state.mesh().cell_count()
}

#[test]
fn a_clamped_cube_of_rubber_is_refined_to_its_true_compliance() {
    let mut world = world(&sheared_cube("resolution = 300\nrefine_at = [0]"));
    world.apply(Command::Settle, &()).unwrap();
    // Extrapolated from meshes of up to 81,000 unknowns.
    assert_near(2e10 * value(&world.frame(), "b.elastic_energy"), 2.268, 0.03);
    let levels = &world.mesh_levels()[0];
    assert!(levels.len() > 1 && levels.windows(2).all(|pair| pair[0].energy < pair[1].energy), "{levels:?}");
    assert_near(world.frame().bodies[0].mesh_error().unwrap(), levels[levels.len() - 1].error, 1e-6);
}

#[test]
fn a_mesh_that_is_given_stays_unless_the_scene_asks() {
    let given = |lines: &str| run(&sheared_cube(lines).replace("1.0] }", "1.0], cells = [3, 3, 3] }"), 0).remove(0);
    assert_eq!(cells(&given("")), 162);
    assert_near(2e10 * value(&given("refine_at = [0]"), "b.elastic_energy"), 2.268, 0.03);
    assert!(cells(&run(&sheared_cube("resolution = 400"), 0)[0]) < 600);
}

#[test]
fn a_traction_acts_on_the_true_area_of_its_selection() {
    for (select, area, tolerance) in [
        ("{ box = [[-0.13, 0.49, 0.07], [0.31, 0.6, 0.6]] }", 0.44 * 0.43, 1e-6),
        ("{ center = [0.1, 0.5, 0.2], radius = 0.04 }", PI * 0.04 * 0.04, 0.03),
    ] {
        for solver in ["elements = 'linear'", "solver = 'bem'"] {
            let lines = format!(
                "{solver}\npin = [{{ name = 'base', select = {{ side = '-y' }} }}]\nload = [{{ select = {select}, traction = [0, -1, 0] }}]"
            );
            let force = vector(&run(&block([1.0; 3], &lines), 0)[0], "b.base.force").y;
            // A box reaches 0.01 down the side that it overhangs.
            let area = area + if select.contains("box") { 0.44 * 0.01 } else { 0.0 };
            assert_near(force, area, f64::max(tolerance, 2e-3));
        }
    }
}

#[test]
fn a_load_on_a_point_does_not_use_up_the_budget() {
    let lines =
        "pin = [{ select = { side = '-y' } }]\nload = [{ select = { nearest = [0, 1, 0] }, force = [0, -1, 0] }]";
    let frame = run(&block([1.0; 3], lines), 0).remove(0);
    assert!(cells(&frame) < 10_000 && frame.bodies[0].status.notes.iter().any(|note| note.contains("give it an area")));
}

#[test]
fn a_world_that_refines_later_ends_with_the_same_mesh_and_answer() {
    let scene = setup(&sheared_cube("")).scene;
    let direct = run(&sheared_cube(""), 0).remove(0);
    let cache = Arc::new(ModelCache::default());
    let mut later = World::unrefined(scene.clone(), cache.clone()).unwrap();
    assert!(later.awaits_refinement() && cells(&later.frame()) < cells(&direct));
    let _meshes = cache.refine_ahead(&scene, &()).unwrap();
    later.apply(Command::Edit(scene), &()).unwrap();
    assert!(!later.awaits_refinement());
    let frame = try_run(later, 0).unwrap().remove(0);
    assert!(frame.bodies[0].state.mesh().corners == direct.bodies[0].state.mesh().corners);
    assert_eq!(value(&frame, "b.elastic_energy"), value(&direct, "b.elastic_energy"));
}

#[test]
fn the_window_refines_behind_the_coarse_answer_and_on_request() {
    let folder = crate::commands::folder_with("s.toml", &sheared_cube(""));
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    let fine = cells(&run(&sheared_cube(""), 0)[0]);
    window.wait_until(|app| cells(&app.report().panes[0].frame) == fine);
    window.wait_until(|app| app.report().statuses[0].mesh_error.is_some_and(|error| error < 0.021));
    let error = pliant::frame::format_share(window.app().report().statuses[0].mesh_error.unwrap());
    window.click(&format!("mesh error {error}"));
    assert!(window.shows("Convergence") && window.shows(&fine.to_string()));

    let folder = crate::commands::folder_with("s.toml", &sheared_cube("resolution = 300"));
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    window.wait_to_show("Refine");
    window.click("Refine");
    window.wait_until(|app| app.report().statuses[0].mesh_error.is_some_and(|error| error < 0.021));
    assert_eq!(window.body().refine_at, Some(vec![0.0]));
}
