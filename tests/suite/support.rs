//! What several test files need.

use glam::DVec3;
use pliant::error::DeviceError;
use pliant::frame::Frame;
use pliant::gpu::Gpu;
use pliant::scene::{Document, Setup};
use pliant::world::{Command, Error, World};
use proptest::test_runner::{Config, RngSeed};
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

/// How long a test waits for another thread or process before it fails.
pub const DEADLINE: Duration = Duration::from_secs(60);

pub fn document(text: &str) -> Document {
    Document::parse(text, "test.toml", Path::new("")).unwrap()
}

pub fn setup(text: &str) -> Setup {
    document(text).setups().unwrap_or_else(|message| panic!("{message}")).remove(0)
}

pub fn world(text: &str) -> World {
    World::new(setup(text).scene, Arc::default()).unwrap()
}

/// Frames 0 to `last`.
pub fn try_run(mut world: World, last: usize) -> Result<Vec<Frame>, Error> {
    let commands = std::iter::once(Command::Settle).chain(std::iter::repeat_n(Command::Step, last));
    commands.map(|command| world.apply(command, &()).map(|()| world.frame())).collect()
}

pub fn run(text: &str, last: usize) -> Vec<Frame> {
    try_run(world(text), last).unwrap()
}

/// A scene of one body `b`, a box, with these further lines.
pub fn block(gravity: f64, size: [f64; 3], cells: [u32; 3], lines: &str) -> String {
    format!(
        "[world]\ngravity = [0, {:e}, 0]\n[[body]]\nname = 'b'\nmesh = {{ shape = 'box', size = {size:?}, cells = {cells:?} }}\n{lines}",
        -gravity
    )
}

pub fn value(frame: &Frame, name: &str) -> f64 {
    frame.measurements().get(name).unwrap_or_else(|| panic!("no {name}"))
}

pub fn vector(frame: &Frame, name: &str) -> DVec3 {
    frame.measurements().vector(name).unwrap_or_else(|| panic!("no {name}"))
}

pub fn field(frame: &Frame, name: &str) -> Vec<f64> {
    let state = &frame.bodies[0].state;
    state.field(state.fields().iter().position(|field| field.name == name).unwrap()).unwrap()
}

pub fn displacements(frame: &Frame) -> Vec<DVec3> {
    field(frame, "displacement").chunks(3).map(DVec3::from_slice).collect()
}

/// The greatest distance between the first bodies of two frames, as a share of the diagonal.
pub fn gap(a: &Frame, b: &Frame) -> f64 {
    let distances = displacements(a).into_iter().zip(displacements(b)).map(|(a, b)| a.distance(b));
    distances.fold(0.0, f64::max) / a.bodies[0].state.mesh().bounds().diagonal()
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, relative: f64) {
    assert!((found - expected).abs() <= relative * expected.abs(), "found {found}, expected {expected}");
}

/// Property tests draw the same cases at every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The graphics adapter. With none, the test says that it was skipped, or fails if `PLIANT_REQUIRE_GPU` is set.
pub fn gpu() -> Option<Gpu> {
    static GPU: LazyLock<Result<Gpu, DeviceError>> = LazyLock::new(Gpu::headless);
    if let Err(cause) = &*GPU {
        assert!(std::env::var_os("PLIANT_REQUIRE_GPU").is_none(), "{cause}");
        // Straight to the stream, since the harness hides what a passing test prints.
        let _ = writeln!(
            std::io::stderr(),
            "skipped {}: no graphics adapter",
            std::thread::current().name().unwrap_or("a test")
        );
    }
    GPU.clone().ok()
}

/// A device of its own, with limits that are lowered to stand for a lesser adapter.
pub fn limited_gpu(lower: impl FnOnce(&mut wgpu::Limits)) -> Option<Gpu> {
    gpu()?;
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let mut descriptor = Gpu::descriptor(&adapter);
    lower(&mut descriptor.required_limits);
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    Some(Gpu::adopt(&adapter, device, queue).unwrap())
}
