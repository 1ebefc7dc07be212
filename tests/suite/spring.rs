//! Mass-spring lattices, on the CPU and the GPU.

mod back_ends;
mod colliders;
mod folding;
mod holds;
mod motion;

use glam::{DQuat, DVec3};
use pliant::body::{Body, Conditions, Hold};
use pliant::contact::{Collider, Placed, Solid};
use pliant::frame::HoldId;
use pliant::gpu::Gpu;
use pliant::mesh::{Motion, Pose, Region, Selection, Side};
use pliant::spring::{Lattice, Parameters, SpringBody, Substance};
use std::sync::{Arc, OnceLock};

const G: f64 = 9.81;
const GRAVITY: DVec3 = DVec3::new(0.0, -G, 0.0);

/// A device of the test's own, or none after saying that the test is skipped.
fn fresh_gpu() -> Option<Gpu> {
    let gpu = Gpu::headless().inspect_err(|cause| eprintln!("GPU test skipped: {cause}")).ok();
    assert!(gpu.is_some() || std::env::var_os("PLIANT_REQUIRE_GPU").is_none(), "there is no GPU adapter");
    gpu
}

fn gpu() -> Option<Gpu> {
    static SHARED: OnceLock<Option<Gpu>> = OnceLock::new();
    SHARED.get_or_init(fresh_gpu).clone()
}

/// The CPU, and the GPU if there is one.
fn back_ends() -> impl Iterator<Item = Option<Gpu>> {
    std::iter::once(None).chain(gpu().map(Some))
}

fn block(cells: [u32; 3], spacing: f64, translate: DVec3, rotate: DVec3) -> Lattice {
    let size = DVec3::from(cells.map(f64::from)) * spacing;
    Lattice::from_box(size, cells, DVec3::ONE, Pose { translate, rotate }).unwrap()
}

fn centred(cells: [u32; 3], spacing: f64) -> Lattice {
    block(cells, spacing, DVec3::ZERO, DVec3::ZERO)
}

fn springs(ks: f64, kd: f64, mass: f64) -> Parameters {
    Parameters::of(Substance::Springs { ks, kd, mass })
}

fn material(young: f64, damping: Option<f64>) -> Parameters {
    Parameters::of(Substance::Material { young, poisson: 0.25, density: 1000.0, damping })
}

fn side(lattice: &Lattice, side: Side) -> Arc<[u32]> {
    Selection::from(Region::side(side)).points(lattice.mesh()).unwrap().into()
}

fn hold(lattice: &Lattice, index: usize, name: &str, nodes: Arc<[u32]>) -> Hold {
    Hold { name: Some(name.into()), ..Hold::fixed(HoldId::Handle(index), nodes, &lattice.mesh().points) }
}

fn collider(solid: Solid, center: DVec3) -> Collider {
    let rest = Placed { solid, center, world_from_own: DQuat::IDENTITY };
    Collider { name: None, rest, motion: Motion { pivot: center, keys: Vec::new() } }
}

fn falling(colliders: impl Into<Vec<Collider>>) -> Conditions {
    Conditions { gravity: GRAVITY, colliders: colliders.into(), ..Conditions::default() }
}

fn on_ground() -> Conditions {
    falling([collider(Solid::Plane, DVec3::ZERO)])
}

fn body(lattice: &Lattice, parameters: Parameters, conditions: &Conditions, gpu: Option<Gpu>) -> SpringBody {
    let mut body = SpringBody::new("b", lattice.clone(), parameters, gpu).unwrap();
    body.set_conditions(Arc::new(conditions.clone()));
    body
}

/// Takes these frames, at 60 a second, on the back end that the body is on.
fn play(body: &mut SpringBody, frames: std::ops::RangeInclusive<usize>) {
    let on_gpu = body.is_on_gpu();
    frames.for_each(|frame| body.advance(frame as f64 / 60.0, &()).unwrap());
    assert_eq!(body.is_on_gpu(), on_gpu, "{:?}", body.frame().status.notes);
}

fn positions(body: &SpringBody) -> Vec<DVec3> {
    let moves = body.frame().state.field(0).unwrap();
    body.lattice()
        .mesh()
        .points
        .iter()
        .zip(moves.chunks(3))
        .map(|(&rest, moved)| rest + DVec3::from_slice(moved))
        .collect()
}

fn gap(a: &[DVec3], b: &[DVec3]) -> f64 {
    assert!(a.len() == b.len() && a.iter().chain(b).all(|point| point.is_finite()));
    a.iter().zip(b).map(|(a, b)| a.distance(*b)).fold(0.0, f64::max)
}

fn number(body: &SpringBody, name: &str) -> f64 {
    body.frame().measurements.get(name).unwrap()
}

fn vector(body: &SpringBody, name: &str) -> DVec3 {
    body.frame().measurements.vector(name).unwrap()
}

#[track_caller]
fn assert_near(value: f64, expected: f64, share: f64) {
    assert!((value - expected).abs() <= share * expected.abs(), "{value} is not within {share} of {expected}");
}
