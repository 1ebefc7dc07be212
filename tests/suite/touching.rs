//! Contact of finite elements with colliders, and between bodies of every kind.

mod colliders;
mod hard;
mod law;
mod loads;
mod meshes;
mod pairs;

use crate::support::value;
use pliant::frame::Frame;

const GROUND: &str = "[[collider]]\nname = 'ground'\nshape = 'plane'\n";
const WEIGHTLESS: &str = "[world]\ngravity = [0, 0, 0]\n";

/// A box of the density of water. `kind` is a solver, or `static`, `explicit` or `hard` for other finite elements.
fn body(name: &str, kind: &str, size: [f64; 3], cells: [u32; 3], lines: &str) -> String {
    let own = match kind {
        "static" => "",
        "fem" | "hard" => "mode = 'dynamic'",
        "explicit" => "mode = 'dynamic'\nintegrator = 'explicit'",
        _ => &format!("solver = '{kind}'"),
    };
    let young = if kind == "hard" { 1e9 } else { 2e5 };
    let material = if lines.contains("material") {
        String::new()
    } else {
        format!("material = {{ young = {young:e}, poisson = 0.25 }}")
    };
    format!(
        "[[body]]\nname = '{name}'\nmesh = {{ shape = 'box', size = {size:?}, cells = {cells:?} }}\n{own}\n{material}\n{lines}\n"
    )
}

fn cube(name: &str, kind: &str, lines: &str) -> String {
    body(name, kind, [0.2; 3], [3; 3], lines)
}

/// Of all bodies: kinetic, elastic and potential.
fn energy(frame: &Frame) -> f64 {
    frame.measurements().0.iter().filter(|entry| entry.0.ends_with("_energy")).map(|entry| entry.1).sum()
}

fn last(frames: &[Frame], name: &str) -> f64 {
    value(frames.last().unwrap(), name)
}
