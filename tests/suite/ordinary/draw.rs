//! Draws a scene such as people make, with all else left to the defaults.

use fastrand::Rng;
use glam::DVec3;

pub const GRAVITY: f64 = 9.81;

/// A lattice's modulus is lowered until sound crosses its cells no more often than this in the whole run.
const MOST_CELL_CROSSINGS: f64 = 1500.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Solver {
    StaticFem,
    DynamicFem,
    Spring,
    Bem,
    Rigid,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Situation {
    /// With no gravity.
    Spinning,
    /// By one point.
    Hung,
    /// By one side.
    Clamped,
    /// Onto the ground, or onto a pad that lies there.
    Dropped,
    /// Clamped by one side, while a handle takes the opposite one far away.
    Pulled,
}

/// The body is `b`, and its pin and handle are `pin` and `handle`.
pub struct Draw {
    pub solver: Solver,
    pub situation: Situation,
    /// The longest side.
    pub size: f64,
    pub density: f64,
    /// Of a box. A faceted shape has its own.
    pub volume: Option<f64>,
    pub frames: usize,
    pub text: String,
    /// For a body that is dropped: the scene with it lying flat instead, and sliding.
    pub sliding: Option<String>,
}

fn uniform(random: &mut Rng, low: f64, high: f64) -> f64 {
    low + random.f64() * (high - low)
}

fn log_uniform(random: &mut Rng, low: f64, high: f64) -> f64 {
    uniform(random, low.ln(), high.ln()).exp()
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn vector(random: &mut Rng, most: f64) -> DVec3 {
    DVec3::from_array([(); 3].map(|()| uniform(random, -most, most)))
}

/// A mesh with its longest side along x.
struct Shape {
    table: String,
    extent: DVec3,
    cell: f64,
    volume: Option<f64>,
}

fn shape(random: &mut Rng, solver: Solver, size: f64) -> Shape {
    let is_fem = matches!(solver, Solver::StaticFem | Solver::DynamicFem);
    let slenderness = log_uniform(random, 4.0, if is_fem || solver == Solver::Bem { 40.0 } else { 12.0 });
    let (along, across) = ((slenderness as u32).min(12), random.u32(1..3));
    let (extent, cells) = match random.u32(..if is_fem { 5 } else { 4 }) {
        0 => (DVec3::new(1.0, uniform(random, 0.5, 1.0), uniform(random, 0.5, 1.0)), [across + 2; 3]),
        1 => (DVec3::new(1.0, 1.0 / slenderness, 1.0 / slenderness), [along * across, across, across]),
        2 => (DVec3::new(1.0, 1.0 / slenderness, 0.6), [along, 1, along * 3 / 5]),
        3 => {
            let table = format!("{{ shape = 'sphere', radius = {:e} }}\nresolution = 200", size / 2.0);
            return Shape { table, extent: DVec3::splat(size), cell: size / 6.0, volume: None };
        }
        _ => {
            let (height, cells) = (size / slenderness, [along * across, across]);
            let table = format!("{{ shape = 'grid', size = [{size:e}, {height:e}], cells = {cells:?} }}");
            return Shape { table, extent: DVec3::new(size, height, 0.0), cell: height, volume: Some(size * height) };
        }
    };
    let extent = extent * size;
    let table = format!("{{ shape = 'box', size = {:?}, cells = {cells:?} }}", extent.to_array());
    Shape { table, extent, cell: extent.y / f64::from(cells[1]), volume: Some(extent.element_product()) }
}

impl Draw {
    pub fn new(seed: u64) -> Self {
        use {Situation::*, Solver::*};
        let random = &mut Rng::with_seed(seed);
        let solver = pick(random, &[StaticFem, StaticFem, DynamicFem, DynamicFem, DynamicFem, Spring, Bem, Rigid]);
        let situation = match solver {
            StaticFem => pick(random, &[Hung, Clamped, Dropped, Pulled, Pulled]),
            DynamicFem => pick(random, &[Spinning, Spinning, Hung, Hung, Clamped, Dropped, Dropped, Pulled]),
            Spring => pick(random, &[Spinning, Hung, Clamped, Dropped]),
            Rigid => pick(random, &[Spinning, Hung, Dropped]),
            Bem => Clamped,
        };
        let size = log_uniform(random, 1e-3, 10.0);
        let Shape { table, extent, cell, volume } = shape(random, solver, size);
        let is_planar = extent.z == 0.0;

        // Long enough to fall and to swing, at the usual frame rate.
        let fall_time = (size / GRAVITY).sqrt();
        let is_static = matches!(solver, StaticFem | Bem);
        let frames = if is_static { 3 } else { (60.0 * 8.0 * fall_time).clamp(6.0, 120.0) as usize };

        // From jelly to steel, but nothing that its own weight would strain by more than about a tenth.
        let density = log_uniform(random, 100.0, 8000.0);
        let softest = (10.0 * density * GRAVITY * size * size / extent.y).max(1e4);
        let mut young = log_uniform(random, softest, 2e11);
        if solver == Spring {
            let sound_speed = MOST_CELL_CROSSINGS * cell * 60.0 / frames as f64;
            young = young.min(density * sound_speed * sound_speed).max(softest);
        }
        let poisson = pick(random, &[0.0, 0.3, 0.3, 0.45, 0.49, 0.499]);

        let mut world = format!("gravity = [0, {:?}, 0]", if situation == Spinning { 0.0 } else { -GRAVITY });
        let mut body = format!("material = {{ young = {young:e}, poisson = {poisson:?}, density = {density:e} }}\n");
        body += match solver {
            StaticFem => "",
            DynamicFem => "mode = 'dynamic'\n",
            Spring => "solver = 'spring'\n",
            Bem => "solver = 'bem'\n",
            Rigid => "solver = 'rigid'\n",
        };
        if matches!(solver, StaticFem | DynamicFem) && volume.is_some() && random.u32(..4) == 0 {
            body += "elements = 'quadratic'\n";
        }
        let turning = if is_planar { DVec3::Z } else { DVec3::ONE };
        let end = |sign: char| format!("select = {{ side = '{sign}x', depth = {} }}", volume.map_or(0.2, |_| 0.0));
        let mut drop = None;
        match situation {
            Spinning => {
                let spin = vector(random, (2.0 / fall_time).min(20.0)) * turning;
                body += &format!("angular_velocity = {:?}\n", spin.to_array());
            }
            Hung => {
                let corner = (extent * DVec3::new(-1.0, 1.0, 1.0)).to_array();
                body += &format!("pin = [{{ name = 'pin', select = {{ nearest = {corner:?} }} }}]\n");
            }
            Clamped | Pulled => body += &format!("pin = [{{ name = 'pin', {} }}]\n", end('-')),
            Dropped => {
                let tilt = vector(random, if is_static { 0.0 } else { 60.0 }) * turning;
                let height = extent.length() / 2.0 + size * uniform(random, 0.05, 3.0);
                body += drop.insert(format!("position = [0, {height:e}, 0]\nrotation = {:?}\n", tilt.to_array()));
                world += "\n[[collider]]\nshape = 'plane'";
            }
        }
        if situation == Pulled {
            let shift = vector(random, 0.6 * size) * if is_planar { DVec3::ONE.with_z(0.0) } else { DVec3::ONE };
            // Any nearer, the turned handle could run into the pin.
            let shift = shift.with_x(shift.x.max(-0.2 * size));
            let (shift, turn) = (shift.to_array(), (vector(random, 50.0) * turning).to_array());
            let key = format!("{{ time = {:e}, translate = {shift:?}, rotate = {turn:?} }}", frames as f64 / 120.0);
            body += &format!("handle = [{{ name = 'handle', {}, keys = [{{ time = 0 }}, {key}] }}]\n", end('+'));
        }
        if situation == Dropped && random.bool() {
            // A pad of finite elements takes the place of the ground.
            let (width, height) = (size * uniform(random, 2.0, 4.0), size * uniform(random, 0.2, 0.6));
            let mesh = match is_planar {
                true => format!("shape = 'grid', size = [{width:e}, {height:e}], cells = [6, 2]"),
                false => format!("shape = 'box', size = [{width:e}, {height:e}, {width:e}], cells = [5, 2, 5]"),
            };
            let (young, mode) =
                (log_uniform(random, 10.0 * softest, 2e11), if is_static { "static" } else { "dynamic" });
            world += &format!("\npoint = [0, -{height:e}, 0]");
            body += &format!(
                "[[body]]\nname = 'pad'\nmode = '{mode}'\nmesh = {{ {mesh} }}\nposition = [0, -{:e}, 0]\n\
                 material = {{ young = {young:e}, density = {density:e} }}\n",
                height / 2.0
            );
        }
        let text = format!("[world]\n{world}\n[[body]]\nname = 'b'\nmesh = {table}\n{body}");
        let push =
            format!("position = [0, {:e}, 0]\nvelocity = [{:e}, 0, 0]\n", extent.y / 2.0, 0.4 * size / fall_time);
        let sliding = drop.map(|drop| text.replacen(&drop, &push, 1));
        Self { solver, situation, size, density, volume, frames, text, sliding }
    }
}
