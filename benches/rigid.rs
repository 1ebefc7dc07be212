//! Times falling dice beside Rapier: `cargo bench --bench rigid [-- drop|pile|scaling]`.
//!
//! Each figure is the best of three runs of two simulated seconds at 60 frames a second. Ours has its default contact
//! and step, and makes a frame each time. Rapier has its defaults, a step of 1/60 s and one thread.

use glam::DVec3;
use pliant::rigid::{BodyParameters, RigidSystem, Surroundings, dice};
use rapier3d_f64::prelude::{ColliderBuilder, PhysicsWorld, Pose, RigidBodyBuilder, SharedShape};
use std::time::Instant;

const FPS: f64 = 60.0;
const FRAMES: u32 = 120;

type Scene = (Vec<BodyParameters>, Surroundings);

/// Milliseconds for each simulated second, and the centres at the end.
type Run = (f64, Vec<DVec3>);

fn time(mut step: impl FnMut(f64)) -> f64 {
    let clock = Instant::now();
    (1..=FRAMES).for_each(|frame| step(f64::from(frame) / FPS));
    1e3 * clock.elapsed().as_secs_f64() * FPS / f64::from(FRAMES)
}

fn ours((bodies, surroundings): &Scene, threads: usize) -> Run {
    let mut system = RigidSystem::new(bodies.clone(), surroundings.clone()).expect("the scene is sound");
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads can be started");
    let cost = pool.install(|| {
        time(|time| {
            system.advance(time, &()).expect("the default step is stable");
            std::hint::black_box(system.frame());
        })
    });
    (cost, system.frame().bodies.iter().map(|body| body.center).collect())
}

fn rapier((bodies, surroundings): &Scene) -> Run {
    let mut world = PhysicsWorld::new();
    (world.gravity, world.integration_parameters.dt) = (surroundings.gravity, 1.0 / FPS);
    for plane in surroundings.colliders.iter().map(|collider| &collider.rest) {
        let fixed = RigidBodyBuilder::fixed().pose(Pose::from_parts(plane.center, plane.world_from_own));
        world.insert(fixed, ColliderBuilder::new(SharedShape::halfspace(DVec3::Y)).friction(0.5));
    }
    let half = dice::EDGE / 2.0;
    let handles = bodies.iter().map(|die| {
        let body = RigidBodyBuilder::dynamic().pose(Pose::from_parts(die.position, die.rotation));
        world.insert(body, ColliderBuilder::cuboid(half, half, half).mass(die.mass).friction(0.5)).0
    });
    let handles: Vec<_> = handles.collect();
    let cost = time(|_| world.step());
    (cost, handles.iter().map(|&handle| world.bodies[handle].position().translation).collect())
}

fn report(engine: &str, run: impl Fn() -> Run) -> f64 {
    let (cost, centers) = [run(), run(), run()].into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("three runs");
    let heights = || centers.iter().map(|center| center.y);
    let (lowest, mean) = (heights().fold(f64::INFINITY, f64::min), heights().sum::<f64>() / centers.len() as f64);
    println!("  {engine:<20} {cost:8.1} ms per simulated second; heights: lowest {lowest:.4} m, mean {mean:.4} m");
    cost
}

fn main() {
    let chosen: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let wants = |name: &str| chosen.is_empty() || chosen.iter().any(|word| word == name);
    let threads = rayon::current_num_threads();
    for (name, scene) in [("drop", dice::drop(1000)), ("pile", dice::pile(500))] {
        if wants(name) {
            println!("{name}, {} dice", scene.0.len());
            let peer = report("Rapier", || rapier(&scene));
            let serial = report("Pliant, 1 thread", || ours(&scene, 1));
            let parallel = report(&format!("Pliant, {threads} threads"), || ours(&scene, threads));
            println!("  Pliant is {:.2} and {:.2} times as fast as Rapier", peer / serial, peer / parallel);
        }
    }
    if wants("scaling") {
        println!("drop, {threads} threads");
        for count in [1000, 3000, 10_000] {
            let scene = dice::drop(count);
            report(&format!("{count} dice"), || ours(&scene, threads));
        }
    }
}
