//! What each kind of boundary-element update costs, on a ball whose lowest quarter is pinned.
//!
//! `cargo bench --bench bem -- [FACES] [constant]`

use glam::{DQuat, DVec3};
use pliant::bem::{BemBody, Elements, Parameters, Surface};
use pliant::body::{Body, Conditions, Hold, Observer};
use pliant::contact::{Collider, Placed, Solid};
use pliant::frame::HoldId;
use pliant::mesh::{Key, Mesh, Motion, Pose, Region, Selection, Side, sphere_surface};
use std::hint::black_box;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

const FINGER: HoldId = HoldId::Handle(0);
const CONTACT_NODES: usize = 50;

/// Notes when assembly gives way to factorisation.
#[derive(Default)]
struct Stopwatch(OnceLock<Instant>);

impl Observer for Stopwatch {
    fn preparing(&self, task: &str, _share: f64) {
        if task.starts_with("Factorising") {
            self.0.get_or_init(Instant::now);
        }
    }
}

/// The median of the seconds that each run takes.
fn median(runs: usize, mut run: impl FnMut(usize)) -> f64 {
    let timed = |index| {
        let start = Instant::now();
        run(index);
        start.elapsed().as_secs_f64()
    };
    let mut times: Vec<f64> = (0..runs).map(timed).collect();
    times.sort_by(f64::total_cmp);
    times[runs / 2]
}

fn report(what: &str, seconds: f64) -> f64 {
    println!("{what:<58}{:>14.6} ms", 1e3 * seconds);
    seconds
}

/// Places around the ball. The first five are far apart.
fn place(index: usize) -> DVec3 {
    let angle = 1.25 * index as f64;
    DVec3::new(angle.cos(), 0.6, angle.sin()).normalize()
}

/// A handle on the nodes nearest to `place`, which presses in over one second.
fn finger(mesh: &Mesh, place: DVec3) -> Hold {
    let mut nodes: Vec<u32> = (0..mesh.points.len() as u32).collect();
    nodes.sort_by(|&a, &b| mesh.points[a as usize].distance(place).total_cmp(&mesh.points[b as usize].distance(place)));
    nodes.truncate(CONTACT_NODES);
    nodes.sort_unstable();
    let mut hold = Hold::fixed(FINGER, nodes.into(), &mesh.points);
    hold.motion.keys = vec![Key::default(), Key { time: 1.0, translate: -0.2 * place, ..Key::default() }];
    hold
}

/// A ball that slides a quarter of the way round in one second, pressed in by half its radius.
fn probe() -> Collider {
    let rest =
        Placed { solid: Solid::Sphere { radius: 0.3 }, center: DVec3::Y * 1.15, world_from_own: DQuat::IDENTITY };
    let keys = vec![Key::default(), Key { time: 1.0, rotate: DVec3::Z * 90.0, ..Key::default() }];
    Collider { name: None, rest, motion: Motion { pivot: DVec3::ZERO, keys } }
}

fn main() {
    let faces = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(5000);
    let elements = if std::env::args().any(|word| word == "constant") { Elements::Constant } else { Elements::Linear };
    let surface = Surface::new(&sphere_surface(1.0, faces)).unwrap();
    let mesh = surface.mesh().clone();
    let foot = Selection::from(Region { depth: Some(0.25), ..Region::side(Side::LowY) });
    let base = Hold::fixed(HoldId::Pin(0), foot.points(&mesh).unwrap().into(), &mesh.points);
    let pinned = Conditions { holds: vec![base.clone()], ..Conditions::default() };
    let poke = |index| Conditions { holds: vec![base.clone(), finger(&mesh, place(index))], ..Conditions::default() };
    let pokes: Vec<_> = (0..55).map(poke).map(Arc::new).collect();
    println!("{} faces, {elements:?} elements, {} threads", mesh.cell_count(), rayon::current_num_threads());

    let parameters =
        Parameters { elements: Some(elements), resolution: Some(mesh.cell_count()), ..Parameters::default() };
    let (mut body, watch, start) =
        (BemBody::new("ball", surface, parameters).unwrap(), Stopwatch::default(), Instant::now());
    body.set_conditions(Arc::new(pinned.clone()));
    body.advance(0.0, &watch).unwrap();
    let assembled = *watch.0.get().unwrap();
    report("assembly", (assembled - start).as_secs_f64());
    let factorisation = report("factorisation", assembled.elapsed().as_secs_f64());

    let whole_surface = |body: &mut BemBody, time: f64| {
        body.advance(time, &()).unwrap();
        black_box(body.frame().state.field(0).unwrap());
    };
    let change = |body: &mut BemBody, index: usize| {
        body.set_conditions(pokes[index].clone());
        whole_surface(body, 1.0);
    };
    report("new contact of 50 nodes, Green's functions on demand", median(5, |index| change(&mut body, index)));
    let (start, slices) = (Instant::now(), std::iter::from_fn(|| body.fill_some()).count());
    report(&format!("the other Green's functions, in {slices} slices"), start.elapsed().as_secs_f64());
    let new_contact = report("new contact of 50 nodes", median(50, |index| change(&mut body, 5 + index)));

    let time = |index: usize| (index + 1) as f64 / 200.0;
    let whole = report("moving it, whole surface", median(200, |index| whole_surface(&mut body, time(index))));
    let force_alone = |index| {
        body.advance(time(index), &()).unwrap();
        black_box(body.hold_force(FINGER));
    };
    let force = report("moving it, force alone by `advance` and `hold_force`", median(200, force_alone));
    let response = body.handle_response(FINGER, 1.0, &()).unwrap().unwrap();
    let pose = |index| black_box(Pose { translate: DVec3::splat(time(index)), rotate: DVec3::splat(time(index)) });
    let thousand = median(20, |_| (0..1000).for_each(|index| _ = black_box(response.force(pose(index)))));
    let formula = report("moving it, force alone by `HandleResponse`", thousand / 1000.0);

    body.set_conditions(Arc::new(Conditions { colliders: vec![probe()], ..pinned }));
    report("sliding a ball probe, whole surface", median(200, |index| whole_surface(&mut body, time(index))));

    println!("a new contact is {:.0} times faster than factorising", factorisation / new_contact);
    println!("the force alone is {:.1} or {:.0} times faster than the whole surface", whole / force, whole / formula);
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status
        .lines()
        .filter_map(|line| line.strip_prefix("VmHWM:"))
        .for_each(|peak| println!("peak memory {}", peak.trim()));
}
