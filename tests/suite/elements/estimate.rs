//! The mesh error against the energy of far finer meshes. `--nocapture` shows the manual's table.

use crate::commands::{folder_with, pliant};
use crate::statics::WALL;
use crate::support::*;

const TIP_LOAD: &str = "load = [{ select = { side = '+x' }, traction = [0, 10, 0] }]\n";

fn material(model: &str, young: f64, poisson: f64) -> String {
    format!("material = {{ model = '{model}', young = {young:e}, poisson = {poisson} }}\n")
}

/// The energy and the estimate at the last key.
fn solve(scene: &str, elements: &str) -> (f64, f64) {
    let frames = if scene.contains("time = 0.1") { 6 } else { 0 };
    let frame = run(&format!("{scene}elements = '{elements}'"), frames).pop().unwrap();
    (value(&frame, "b.elastic_energy"), frame.bodies[0].mesh_error().unwrap())
}

/// `scene` takes a number of cells. The truth is extrapolated from quadratic elements with `fine` and twice that, at the
/// rate that the rim of a clamp allows, h^1.5.
fn check(name: &str, scene: impl Fn(u32) -> String, linear: &[u32], quadratic: &[u32], fine: u32) {
    let [near, nearer] = [fine, 2 * fine].map(|cells| solve(&scene(cells), "quadratic").0);
    let truth = nearer + (nearer - near) / (2f64.powf(1.5) - 1.0);
    let mut ratios = Vec::new();
    for (elements, meshes) in [("linear", linear), ("quadratic", quadratic)] {
        for &cells in meshes {
            let (energy, estimate) = solve(&scene(cells), elements);
            let error = (energy / truth - 1.0).abs();
            println!(
                "{name}, {elements}, {cells}: error {:.2}%, estimate over error {:.2}",
                100.0 * error,
                estimate / error
            );
            ratios.push(estimate / error);
        }
    }
    assert!(ratios.iter().all(|ratio| (0.5..2.0).contains(ratio)), "{name}: {ratios:?}");
}

fn flat(size: [f64; 2], cells: [u32; 2], lines: &str) -> String {
    format!(
        "world.gravity = [0, 0, 0]\n[[body]]\nname = 'b'\nmesh = {{ shape = 'grid', size = {size:?}, cells = {cells:?} }}\n{lines}"
    )
}

#[test]
fn it_follows_the_error_of_beams_and_blocks_at_any_poissons_ratio() {
    let lines = |poisson| format!("{WALL}{TIP_LOAD}{}", material("linear", 1e6, poisson));
    check("beam", |n| block(0.0, [5.0, 1.0, 1.0], [5 * n, n, n], &lines(0.3)), &[1, 2, 4, 8], &[1, 2], 3);
    check("incompressible cube", |n| block(0.0, [1.0; 3], [n; 3], &lines(0.4999)), &[4, 8, 16], &[2, 3], 6);
    check("strip", |n| flat([20.0, 1.0], [4 * n, n], &lines(0.3)), &[1, 4, 16], &[1, 2, 4], 16);
    check("incompressible square", |n| flat([1.0; 2], [n; 2], &lines(0.4999)), &[8, 32], &[2, 4, 8], 32);
}

#[test]
fn it_follows_the_error_of_bodies_that_are_one_element_thick() {
    let lines = format!("{WALL}{}", material("linear", 1e11, 0.3));
    check("plate", |n| block(9.81, [1.0, 0.01, 1.0], [n, 1 + n / 24, n], &lines), &[4, 16], &[2, 4, 8], 20);
    let rod = |n| block(9.81, [100.0, 1.0, 1.0], [n, 1 + n / 150, 1 + n / 150], &lines);
    check("rod", rod, &[10, 100], &[2, 5, 20], 100);
}

#[test]
fn it_follows_the_error_with_regions() {
    let with_region = |select: &str, young: f64| {
        let region = format!("region = [{{ select = {select}, material = {{ young = {young:e} }} }}]\n");
        format!("{WALL}{TIP_LOAD}{region}{}", material("linear", 1e6, 0.3))
    };
    let joint = with_region("{ box = [[0, -9, -9], [1, 9, 9]] }", 1e4);
    check("soft joint", |n| block(0.0, [4.0, 1.0, 1.0], [4 * n, n, n], &joint), &[2, 4], &[1, 2], 3);
    let layer = with_region("{ side = '+y', depth = 0.5 }", 1e8);
    check("stiff layer", |n| flat([8.0, 1.0], [8 * n, 2 * n], &layer), &[1, 4], &[1, 2], 8);
}

#[test]
fn it_follows_the_error_under_handles_that_turn_far() {
    let lines = |poisson, pose: &str| {
        let handle =
            format!("handle = [{{ select = {{ side = '+x' }}, keys = [{{ time = 0 }}, {{ time = 0.1, {pose} }}] }}]\n");
        format!("{WALL}{handle}{}", material("log-neo-hookean", 1e6, poisson))
    };
    let wrung = lines(0.45, "translate = [1, 0, 0], rotate = [150, 0, 0]");
    check("wrung bar", |n| block(0.0, [3.0, 1.0, 1.0], [3 * n, n, n], &wrung), &[2, 4], &[1, 2], 3);
    let rolled = lines(0.0, &format!("translate = [-1, {}, 0], rotate = [0, 0, 180]", std::f64::consts::FRAC_2_PI));
    check("rolled sheet", |n| flat([1.0, 0.01], [n, 1 + n / 64], &rolled), &[128], &[8, 16], 64);
    check("rolled band", |n| block(0.0, [1.0, 0.01, 0.05], [n, 1, 2], &rolled), &[], &[12, 32], 64);
}

#[test]
fn it_is_the_same_in_any_units() {
    let in_units = |length: f64, stress: f64| {
        let load = format!("load = [{{ select = {{ side = '+x' }}, traction = [0, {:e}, 0] }}]\n", 1e-4 * stress);
        let lines = format!("{WALL}{load}{}", material("log-neo-hookean", stress, 0.45));
        solve(&block(0.0, [3.0 * length, length, length], [3, 1, 1], &lines), "quadratic").1
    };
    assert_near(in_units(1e-6, 1e11), in_units(1.0, 1.0), 1e-3);
    assert_near(in_units(1e4, 1e-3), in_units(1.0, 1.0), 1e-3);
}

#[test]
fn a_body_that_is_only_carried_has_none() {
    for (elements, pose) in [("linear", "translate = [30, 2, 1]"), ("quadratic", "rotate = [20, 70, 100]")] {
        let handle =
            format!("handle = [{{ select = {{ side = '+x' }}, keys = [{{ time = 0 }}, {{ time = 0.1, {pose} }}] }}]\n");
        let estimate = solve(&block(0.0, [3.0, 1.0, 1.0], [6, 2, 2], &handle), elements).1;
        assert!(estimate < 1e-4, "{elements}: {estimate}");
    }
}

#[test]
fn the_cells_at_a_clamp_have_most_of_it() {
    let lines = format!("{WALL}{TIP_LOAD}{}elements = 'quadratic'", material("linear", 1e6, 0.45));
    let frame = &run(&block(0.0, [5.0, 1.0, 1.0], [10, 2, 2], &lines), 0)[0];
    let cells = frame.bodies[0].state.mesh().centroids().into_iter().zip(field(frame, "mesh_error"));
    let at_clamp: f64 = cells.filter(|(middle, _)| middle.x < -2.0).map(|(_, share)| share).sum();
    assert!(at_clamp > 0.8 * frame.bodies[0].mesh_error().unwrap());
}

#[test]
fn a_run_reports_it_at_the_frames_whose_meshes_it_writes_and_only_for_static_bodies() {
    let folder = folder_with("s.toml", &block(9.81, [2.0, 1.0, 1.0], [4, 2, 2], WALL));
    let filled = |mode: &str| {
        let summary =
            pliant(folder.path(), 0, &format!("run s.toml --frames 3 --every 2 --out out --set b.mode={mode}"));
        let history = std::fs::read_to_string(folder.path().join("out/history.csv")).unwrap();
        let column = history.lines().next().unwrap().split(',').position(|name| name == "b.mesh_error");
        assert_eq!(summary.contains("mesh error: about"), column.is_some());
        let is_number = |row: &str| row.split(',').nth(column?).map(|cell| cell.parse::<f64>().is_ok());
        history.lines().skip(1).map(is_number).collect::<Option<Vec<_>>>()
    };
    assert_eq!(filled("static"), Some(vec![true, false, true, true]));
    assert_eq!(filled("dynamic"), None);
}
