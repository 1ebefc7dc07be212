//! What linear and quadratic elements get wrong, and what they take: `cargo bench --bench elements`.

use pliant::scene::Document;
use pliant::world::{Command, World};
use std::f64::consts::PI;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

/// A body `b` under no gravity, a measurement of it, and what that should be.
struct Case {
    title: &'static str,
    /// Its keys, at this many cells across.
    body: fn(u32) -> String,
    measurement: &'static str,
    exact: f64,
}

fn cantilever(across: u32) -> String {
    format!(
        "mesh = {{ shape = 'box', size = [10, 1, 1], cells = [{}, {across}, {across}] }}\n\
         material = {{ model = 'linear', young = 1, poisson = 0 }}\npin = [{{ select = {{ side = '-x' }} }}]\n\
         load = [{{ select = {{ side = '+x' }}, force = [0, 1e-4, 0] }}]\n\
         gauge = [{{ name = 'tip', select = {{ side = '+x' }} }}, {{ name = 'top', select = {{ nearest = [0, 0.5, 0.5] }} }}]",
        10 * across
    )
}

/// Its ends turn about the axis and are free to warp.
fn twisted_bar(across: u32) -> String {
    format!(
        "mesh = {{ shape = 'box', size = [2, 1, 1], cells = [{}, {across}, {across}] }}\n\
         material = {{ model = 'neo-hookean', shear = 1, poisson = 0.3 }}\npin = [{{ select = {{ side = '-x' }}, axes = 'yz' }}]\n\
         handle = [{{ name = 'end', select = {{ side = '+x' }}, axes = 'yz', keys = [{{ time = 0, rotate = [0.1, 0, 0] }}] }}]",
        2 * across
    )
}

/// In plane strain, and nearly incompressible. It is held along x at one end, and bent by its other.
fn rubber_strip(across: u32) -> String {
    format!(
        "mesh = {{ shape = 'grid', size = [5, 1], cells = [{}, {across}] }}\n\
         material = {{ model = 'linear', shear = 1, poisson = 0.499 }}\npin = [{{ select = {{ side = '-x' }}, axes = 'x' }}]\n\
         handle = [{{ name = 'end', select = {{ side = '+x' }}, axes = 'x', keys = [{{ time = 0, rotate = [0, 0, 0.1] }}] }}]",
        5 * across
    )
}

const TURN: f64 = 0.1 * PI / 180.0;

fn cases() -> [Case; 4] {
    // Saint-Venant's series for a square.
    let series: f64 = (1..200).step_by(2).map(f64::from).map(|n| (n * PI / 2.0).tanh() / n.powi(5)).sum();
    let torsion_constant = (1.0 - 192.0 / PI.powi(5) * series) / 3.0;
    let case = |title, body, measurement, exact| Case { title, body, measurement, exact };
    [
        case("cantilever, tip: F L^3 / 3 E I + F L / (5/6 G A)", cantilever, "b.tip.displacement.y", 1e-4 * 4024.0),
        case("cantilever, stress half way: M c / I", cantilever, "b.top.von_mises", 30e-4),
        case("square bar, torque: G J a / L", twisted_bar, "b.end.torque.x", torsion_constant * TURN / 2.0),
        case("2D rubber, moment: 2 G / (1 - nu) I a / L", rubber_strip, "b.end.torque.z", 2.0 / 0.501 / 60.0 * TURN),
    ]
}

/// The number of elements, the error in percent, and the milliseconds from the scene to the answer.
fn measure(case: &Case, across: u32, elements: &str) -> Result<(usize, f64, f64), String> {
    let text =
        format!("world.gravity = [0, 0, 0]\n[[body]]\nname = 'b'\nelements = '{elements}'\n{}", (case.body)(across));
    let scene = Document::parse(&text, case.title, Path::new(""))?.setups()?.remove(0).scene;
    let start = Instant::now();
    let mut world = World::new(scene, Arc::default()).map_err(|fault| fault.message)?;
    world.apply(Command::Settle, &()).map_err(|error| format!("{error:?}"))?;
    let (took, frame) = (1e3 * start.elapsed().as_secs_f64(), world.frame());
    let found = frame.measurements().get(case.measurement).ok_or(case.measurement)?;
    Ok((frame.bodies[0].state.mesh().cell_count(), 100.0 * (found / case.exact - 1.0), took))
}

fn main() -> Result<(), String> {
    rayon::scope(|_| {
        for case in cases() {
            println!("{}\n across  elements  linear %        ms  quadratic %     ms", case.title);
            for across in [1, 2, 4, 8] {
                let (count, linear, linear_time) = measure(&case, across, "linear")?;
                let (_, quadratic, time) = measure(&case, across, "quadratic")?;
                println!("{across:7} {count:9} {linear:+9.2} {linear_time:9.1} {quadratic:+9.3} {time:9.1}");
            }
        }
        Ok(())
    })
}
