//! The estimate of the error, and refinement by it.

use super::probe::collider;
use super::*;
use crate::support::{run, setup, try_run, value};
use pliant::contact::Solid;
use pliant::world::{Command, ModelCache, World};

/// Twice the energy under a unit force and a unit shear modulus, from converged finite elements.
const CUBE: f64 = 2.638;
const RUBBER_CUBE: f64 = 2.268;
const BEAM: f64 = 195.7;

/// The estimate over the true error, for a column that is sheared at its top.
fn effectivity((cells, length, poisson, truth): (u32, u32, f64, f64)) -> f64 {
    let mut rig = Rig::column(cells, length, material(poisson, None));
    rig.load(Region::side(Side::HighZ), LoadSize::Force(DVec3::X));
    let frame = rig.solve();
    let error = (2.0 * frame.measurements.get("elastic_energy").unwrap() / truth - 1.0).abs();
    let (estimate, kind) = (frame.mesh_error().unwrap(), frame.state.element_kind().unwrap());
    println!("{length}:1:1, {cells} {kind} across, ratio {poisson}: error {error:.4}, estimate {estimate:.4}");
    estimate / error
}

#[test]
fn the_estimate_is_about_the_true_error() {
    let cubes = [1, 2, 4].map(|cells| (cells, 1, 0.3, CUBE));
    let others = [(2, 1, 0.5, RUBBER_CUBE), (4, 1, 0.5, RUBBER_CUBE), (1, 5, 0.3, BEAM), (2, 5, 0.3, BEAM)];
    assert!(cubes.into_iter().chain(others).map(effectivity).all(|ratio| (0.5..2.2).contains(&ratio)));
    // Linear elements do better on a regular grid than on the irregular surfaces that their weight is meant for.
    assert!(
        [(10, 1, 0.3, CUBE), (10, 1, 0.5, RUBBER_CUBE)].map(effectivity).iter().all(|ratio| (1.0..4.5).contains(ratio))
    );
}

#[test]
fn the_estimate_sees_a_contact_that_is_smaller_than_the_faces() {
    let mut rig = Rig::column(3, 1, material(0.3, None));
    let (radius, depth) = (0.5, 4e-3);
    rig.conditions.colliders = vec![collider(Solid::Sphere { radius }, &[DVec3::new(0.5, 0.5, 1.0 + radius - depth)])];
    let frame = rig.solve();
    let error = frame.collider_forces[0].z / (4.0 / 3.0 * 2.0 / 0.7 * radius.sqrt() * depth.powf(1.5)) - 1.0;
    let estimate = frame.mesh_error().unwrap();
    println!("contact: error {error:.4}, estimate {estimate:.4}");
    assert!(error > 0.1 && estimate > 0.1);
}

#[test]
fn elements_that_are_given_as_constant_or_linear_have_none() {
    for elements in ALL {
        let frame = Rig::ball(80, material(0.3, elements)).solve();
        assert_eq!(frame.mesh_error(), (elements == Elements::Quadratic).then_some(0.0));
    }
}

#[test]
fn a_rigid_motion_has_no_error() {
    let mut rig = Rig::new(&sphere_surface(1.0, 80), material(0.3, None));
    rig.handle("hand", Region::ball(DVec3::Y, 0.8), DVec3::X);
    assert!(rig.solve().mesh_error().unwrap() < 0.02);
}

fn rubber_cube(mesh: &str) -> String {
    format!(
        "world.gravity = [0, 0, 0]\n[[body]]\nname = 'b'\nsolver = 'bem'\nmesh = {{ shape = 'box', size = [1, 1, 1]{mesh} }}
         material = {{ shear = 1, poisson = 0.5 }}\npin = [{{ select = {{ side = '-z' }} }}]
         load = [{{ select = {{ side = '+z' }}, force = [1, 0, 0] }}]\n"
    )
}

#[test]
fn given_faces_stay_unless_the_scene_asks_and_a_world_that_refines_later_ends_the_same() {
    let given = rubber_cube(", cells = [2, 2, 2]");
    assert_eq!(run(&given, 0)[0].bodies[0].state.mesh().cell_count(), 48);
    let text = given + "refine_at = [0]";
    let direct = run(&text, 0).remove(0);
    assert_near(2.0 * value(&direct, "b.elastic_energy"), RUBBER_CUBE, 0.01);

    let (scene, cache) = (setup(&text).scene, Arc::new(ModelCache::default()));
    let mut later = World::unrefined(scene.clone(), cache.clone()).unwrap();
    assert!(later.awaits_refinement());
    let _meshes = cache.refine_ahead(&scene, &()).unwrap();
    later.apply(Command::Edit(scene.clone()), &()).unwrap();
    let levels = later.mesh_levels().remove(0);
    assert!(levels.len() > 1 && levels[0].error > 0.02 && !later.awaits_refinement(), "{levels:?}");
    assert_eq!(direct.bodies[0].mesh_error(), levels.last().map(|level| level.error));
    // The first world takes the factors of the last round, and the second makes its own.
    for world in [later, World::new(scene, cache).unwrap()] {
        assert_eq!(value(&try_run(world, 0).unwrap()[0], "b.elastic_energy"), value(&direct, "b.elastic_energy"));
    }
}

#[test]
fn listed_faces_keep_their_area_when_they_are_split() {
    let mesh = Surface::new(&soup(block([6; 3], DVec3::ONE))).unwrap().mesh().clone();
    let top = Selection::from(Region::side(Side::HighZ)).faces(&mesh).unwrap();
    let (points, cells) = (Vec::from_iter(mesh.points.iter().map(DVec3::to_array)), Vec::from_iter(mesh.cells()));
    let text = format!(
        "world.gravity = [0, 0, 0]\n[[body]]\nname = 'b'\nsolver = 'bem'\nmesh = {{ points = {points:?}, elements = {cells:?} }}
         pin = [{{ name = 'base', select = {{ side = '-z' }} }}]\nload = [{{ select = {{ faces = {top:?} }}, traction = [1, 0, 0] }}]
         [[collider]]\nshape = 'sphere'\nradius = 0.2\ncenter = [0.4, 0.4, 1.15]"
    );
    let frame = run(&text, 0).remove(0).bodies.remove(0);
    let refined = frame.state.mesh();
    assert!(refined.cell_count() > mesh.cell_count() && refined.points.starts_with(&mesh.points));
    assert_near(frame.collider_forces[0].x - measured(&frame, "base.force").x, 1.0, 1e-2);
}
