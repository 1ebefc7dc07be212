//! How fast lattices step on this machine.

use super::{Error, Lattice, Parameters, SpringBody, Substance};
use crate::body::{Body, Conditions};
use crate::contact::{Collider, ContactSettings, Placed, Solid};
use crate::gpu::Gpu;
use crate::mesh::{Motion, Pose};
use glam::{DQuat, DVec3};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The slab's step, in seconds.
pub const SLAB_DT: f64 = 2e-4;
/// The slab's steps between two measurements, as in a scene of 50 frames a second.
const FRAME_STEPS: usize = 100;
/// From this many points on, `auto` prefers the GPU. An H100 passes 16 cores at under half of it; the margin is for
/// lesser cards, and for the time that compiling the shaders takes.
const GPU_POINTS: usize = 20_000;

/// Whether a real GPU steps a lattice of this many points faster than the CPU.
pub fn is_worth_a_gpu(points: usize) -> bool {
    points >= GPU_POINTS
}

/// Nanoseconds for each point and step, with each frame's measurements included.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Rates {
    pub points: usize,
    pub serial_ns: f64,
    /// On all the threads of the current rayon pool.
    pub parallel_ns: f64,
    pub gpu_ns: Option<f64>,
}

/// An n x 4 x n slab of about `points` points, at the moment that it strikes a ball at 1 m/s, above the ground.
pub fn slab_on_ball(points: usize, gpu: Option<Gpu>) -> Result<SpringBody, Error> {
    const SPACING: f64 = 0.02;
    let across = ((points as f64 / 4.0).sqrt().round() as u32).max(2) - 1;
    let size = DVec3::new(across.into(), 3.0, across.into()) * SPACING;
    let radius = 0.3 * size.x;
    let pose = Pose { translate: DVec3::Y * (2.0 * radius + size.y / 2.0 - 1e-4), ..Pose::default() };
    let lattice = Lattice::from_box(size, [across, 3, across], DVec3::ONE, pose)?;
    let parameters = Parameters {
        contact: ContactSettings { ks: Some(5000.0), kd: Some(2.0), mu: Some(0.3) },
        dt: Some(SLAB_DT),
        velocity: DVec3::NEG_Y,
        ..Parameters::of(Substance::Springs { ks: 500.0, kd: 0.1, mass: 0.01 * lattice.point_count() as f64 })
    };
    let solids = [(Solid::Plane, DVec3::ZERO), (Solid::Sphere { radius }, DVec3::new(0.013, radius, 0.007))];
    let colliders = solids.map(|(solid, center)| Collider {
        name: None,
        rest: Placed { solid, center, world_from_own: DQuat::IDENTITY },
        motion: Motion::default(),
    });
    let mut body = SpringBody::new("slab", lattice, parameters, gpu)?;
    let gravity = DVec3::new(0.0, -9.81, 0.0);
    body.set_conditions(Arc::new(Conditions { gravity, colliders: colliders.into(), ..Conditions::default() }));
    Ok(body)
}

/// Times [`slab_on_ball`] on one thread, on all, and on `gpu`, each for about `budget` and at least three frames.
pub fn time_slab(points: usize, gpu: Option<&Gpu>, budget: Duration) -> Result<Rates, String> {
    let mut body = slab_on_ball(points, None)?;
    let pool =
        |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(|error| error.to_string());
    let serial_ns = pool(1)?.install(|| rate(&mut body, budget))?;
    let parallel_ns = rayon::scope(|_| rate(&mut body, budget))?;
    let mut on_gpu = |gpu: &Gpu| {
        body.set_gpu(Some(gpu.clone()))?;
        // The card has been idle, and its first frames are several times slower than the rest.
        rate(&mut body, budget)?;
        rate(&mut body, budget)
    };
    let gpu_ns = gpu.map(&mut on_gpu).transpose()?;
    if gpu.is_some() && !body.is_on_gpu() {
        return Err("the GPU failed while it was being timed".into());
    }
    Ok(Rates { points: body.lattice().point_count(), serial_ns, parallel_ns, gpu_ns })
}

/// The median over frames from the start, after which the body is put back. A first step, which compiles the
/// shaders, is not timed.
fn rate(body: &mut SpringBody, budget: Duration) -> Result<f64, String> {
    const MOST_FRAMES: usize = 100;
    let failed = |failure| format!("the slab failed: {failure:?}");
    let start = body.checkpoint();
    body.advance(SLAB_DT, &()).map_err(failed)?;
    let began = Instant::now();
    let mut seconds = Vec::new();
    while seconds.len() < 3 || (began.elapsed() < budget && seconds.len() < MOST_FRAMES) {
        let time = ((seconds.len() + 1) * FRAME_STEPS + 1) as f64 * SLAB_DT;
        let clock = Instant::now();
        body.advance(time, &()).map_err(failed)?;
        std::hint::black_box(body.frame());
        seconds.push(clock.elapsed().as_secs_f64());
    }
    body.restore(&start);
    seconds.sort_by(f64::total_cmp);
    Ok(1e9 * seconds[seconds.len() / 2] / (FRAME_STEPS * body.lattice().point_count()) as f64)
}
