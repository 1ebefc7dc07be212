//! Default elements and meshes against published values. `cargo test --release validation -- --nocapture` prints the
//! manual's table.

use crate::support::{run, value};
use glam::{DVec2, DVec3};
use pliant::frame::Frame;
use pliant::mesh::{Mesh, shapes};
use std::f64::consts::{FRAC_PI_2, PI};

const WALL: &str = "pin = [{ select = { side = '-x' } }]";

fn solved(mesh: &str, lines: &str, last: usize) -> Frame {
    run(
        &format!("world = {{ gravity = [0, 0, 0], fps = 4 }}\n[[body]]\nname = 'b'\nmesh = {{ {mesh} }}\n{lines}"),
        last,
    )
    .remove(last)
}

/// A handle on the side +x, which has got to this pose after a second.
fn handle(pose: &str) -> String {
    format!(
        "{WALL}\nhandle = [{{ name = 'end', select = {{ side = '+x' }}, keys = [{{ time = 0 }}, {{ time = 1, {pose} }}] }}]"
    )
}

fn written_out(mesh: &Mesh, place: impl Fn(DVec3) -> DVec3) -> String {
    let points = Vec::from_iter(mesh.points.iter().map(|&point| place(point).to_array()));
    format!("points = {points:?}, elements = {:?}", Vec::from_iter(mesh.cells()))
}

#[track_caller]
fn check(case: &str, frame: &Frame, found: f64, published: f64, tolerance: f64) {
    let (cells, error) = (frame.bodies[0].state.mesh().cell_count(), found / published - 1.0);
    println!("| {case} | {published:.4e} | {found:.4e} | {:+.1}% | {cells} |", 100.0 * error);
    assert!(error.abs() < tolerance);
}

#[test]
fn a_steel_ruler_bends() {
    for solver in ["fem", "bem"] {
        let lines = format!(
            "solver = '{solver}'\nmaterial = {{ young = 2e11, poisson = 0 }}\n{WALL}
             load = [{{ select = {{ side = '+x' }}, force = [0, -0.01, 0] }}]\ngauge = [{{ name = 'tip', select = {{ side = '+x' }} }}]"
        );
        let frame = solved("shape = 'box', size = [0.3, 0.001, 0.03]", &lines, 0);
        let sag = 0.01 * 0.027 / (3.0 * 2e11 * 0.03e-9 / 12.0);
        check(&format!("ruler, {solver}"), &frame, -value(&frame, "b.tip.displacement.y"), sag, 0.02);
    }
}

#[test]
fn a_thin_plate_resists_a_guided_edge() {
    let lines =
        format!("solver = 'bem'\nmaterial = {{ young = 2e11, poisson = 0 }}\n{}", handle("translate = [0, 1e-4, 0]"));
    let frame = solved("shape = 'box', size = [0.1, 0.002, 0.1]", &lines, 4);
    check("plate, bem", &frame, value(&frame, "b.end.force.y"), 2e11 * 0.1 * 8e-9 / 1e-3 * 1e-4, 0.02);
}

#[test]
fn a_thin_sheet_rolls_up() {
    let pose = format!("translate = [-0.1, {}, 0], rotate = [0, 0, 180]", 0.2 / PI);
    let frame =
        solved("shape = 'box', size = [0.1, 0.001, 0.05]", &format!("material.poisson = 0\n{}", handle(&pose)), 4);
    check("rolled sheet", &frame, value(&frame, "b.end.torque.z"), PI * 1e6 * 0.05 * 1e-9 / 12.0 / 0.1, 0.02);
}

#[test]
fn a_rubber_column_buckles() {
    let lines = format!("material.poisson = 0.49\n{}", handle("translate = [-0.0025, 0, 0]"));
    let frame = solved("shape = 'box', size = [0.3, 0.01, 0.01]", &lines, 4);
    check("column", &frame, -value(&frame, "b.end.force.x"), 4.0 * PI * PI * 1e6 * 1e-8 / 12.0 / 0.09, 0.035);
}

#[test]
fn a_thin_tube_twists() {
    for solver in ["fem", "bem"] {
        let lines = format!(
            "solver = '{solver}'\nrotation = [0, 0, 90]\nmaterial = {{ shear = 1e6, poisson = 0.3 }}\n{}",
            handle("rotate = [0.01, 0, 0]")
        );
        let frame = solved("shape = 'cylinder', radius = 0.1, length = 1, wall = 0.005", &lines, 4);
        let torque = 1e6 * FRAC_PI_2 * (0.1f64.powi(4) - 0.095f64.powi(4)) * 0.01f64.to_radians();
        check(&format!("tube, {solver}"), &frame, value(&frame, "b.end.torque.x"), torque, 0.02);
    }
}

#[test]
fn a_hole_triples_the_stress() {
    let lines = format!(
        "material = {{ model = 'linear', poisson = 0 }}\n{WALL}\nload = [{{ select = {{ side = '+x' }}, traction = [1, 0, 0] }}]
         gauge = [{{ name = 'rim', select = {{ nearest = [0, 0.02, 0] }} }}]"
    );
    let frame = solved("shape = 'plate', size = [2, 2], radius = 0.02", &lines, 0);
    check("hole", &frame, value(&frame, "b.rim.stress.xx"), 3.0, 0.05);
}

#[test]
fn cooks_membrane_does_not_lock() {
    let place =
        |at: DVec3| DVec3::new(48.0 * (at.x + 0.5), 44.0 * (at.x + 0.5) + (at.y + 0.5) * (30.0 - 28.0 * at.x), 0.0);
    let lines = format!(
        "material = {{ model = 'linear', young = 250, poisson = 0.4999 }}\n{WALL}
         load = [{{ select = {{ side = '+x' }}, force = [0, 100, 0] }}]\ngauge = [{{ name = 'tip', select = {{ nearest = [48, 60, 0] }} }}]"
    );
    let frame = solved(&written_out(&shapes::grid(DVec2::ONE, [24, 24]), place), &lines, 0);
    check("Cook", &frame, value(&frame, "b.tip.displacement.y"), 7.77, 0.025);
}

#[test]
fn a_small_ball_indents_a_large_block() {
    for solver in ["fem", "bem"] {
        let lines = format!(
            "solver = '{solver}'\nmaterial = {{ young = 1e4, poisson = 0.3 }}\npin = [{{ select = {{ side = '-y' }} }}]\ncontact.mu = 0
             [[collider]]\nname = 'ball'\nshape = 'sphere'\nradius = 0.005\ncenter = [0.003, 0.035, 0.001]
             keys = [{{ time = 0 }}, {{ time = 0.25, translate = [0, -1e-4, 0] }}]"
        );
        let frame = solved("shape = 'box', size = [0.12, 0.06, 0.12]", &lines, 1);
        let hertz = 4.0 / 3.0 * 1e4 / 0.91 * 0.005f64.sqrt() * 1e-6;
        check(&format!("Hertz, {solver}"), &frame, value(&frame, "collider.ball.force.y"), hertz, 0.045);
    }
}
