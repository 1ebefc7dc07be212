//! The reference twin, and fitting a body to it.

use super::*;
use pliant::body::Observer;
use pliant::contact::MeshSolid;
use pliant::rigid::{FitError, FitRequest, Reference, fit};

fn sliding_die() -> BodyParameters {
    BodyParameters {
        velocity: DVec3::X * 4.0,
        dt: Some(1e-3),
        contact: ContactSettings { mu: Some(0.2), ..SOFT },
        reference: Some(Reference::default()),
        ..body(cube(1.0), [0.0, 0.5, 0.0])
    }
}

#[test]
fn a_twin_slides_with_its_own_friction() {
    for shape in [cube(1.0), mesh_cube(1.0)] {
        let mut system = RigidSystem::new(vec![BodyParameters { shape, ..sliding_die() }], ground()).unwrap();
        let end = play(&mut system, 120).pop().unwrap();
        assert!(end[1].twin_of == Some(0) && end[1].name.ends_with("-reference"));
        assert_near(end[1].center.x, 16.0 / (1.2 * G), 0.08);
    }
}

#[test]
fn a_twin_bounces_with_its_own_restitution_and_passes_through_bodies() {
    let reference = Some(Reference { restitution: 0.8, ..Reference::default() });
    let dropped = BodyParameters { reference, velocity: DVec3::NEG_Y * 2.0, ..body(ball(0.1), [0.0, 1.0, 0.0]) };
    let blocker = BodyParameters { mass: 1e3, ..body(ball(0.1), [0.0, 0.5, 0.0]) };
    let end = play(&mut RigidSystem::new(vec![dropped, blocker], weightless(ground())).unwrap(), 40).pop().unwrap();
    assert_near(end[2].velocity.y, 1.6, 0.05);
    assert!(end[2].center.y < 0.5 && end[0].center.y > 0.7);
}

#[test]
fn fitting_finds_the_twins_friction() {
    let found = fit(&FitRequest { body: sliding_die(), surroundings: ground(), fps: FPS, frames: 120 }, &()).unwrap();
    assert_near(found.mu, 0.6, 0.1);
    assert!(found.error_after < found.error_before / 20.0, "{found:?}");
}

#[test]
fn a_fit_can_be_cancelled() {
    struct Impatient;
    impl Observer for Impatient {
        fn wants_stop(&self) -> bool {
            true
        }
    }
    let request = FitRequest { body: sliding_die(), surroundings: ground(), fps: FPS, frames: 120 };
    assert_eq!(fit(&request, &Impatient), Err(FitError::Interrupted));
}

/// The twin after so many frames.
fn twin(body: BodyParameters, friction: f64, surroundings: Surroundings, frames: usize) -> RigidBodyFrame {
    let body = BodyParameters { reference: Some(Reference { friction, restitution: 0.0 }), ..body };
    play(&mut RigidSystem::new(vec![body], surroundings).unwrap(), frames).pop().unwrap().remove(1)
}

#[test]
fn a_twin_that_gathers_speed_stays_awake_and_one_at_rest_sleeps() {
    for (radius, slope) in [(1.0, 0.0175), (10.0, 1e-4), (0.01, 1e-3)] {
        let tilted = Surroundings { gravity: DVec3::new(slope, -1.0, 0.0) * G, ..ground() };
        let end = twin(body(ball(radius), [0.0, radius, 0.0]), 0.6, tilted, 120);
        assert_near(end.center.x, 5.0 / 14.0 * G * slope * 4.0, 0.03);
    }
    let drifting = BodyParameters { velocity: DVec3::X * 1e-3, ..body(cube(1.0), [0.0, 5.0, 0.0]) };
    assert_near(twin(drifting, 0.6, weightless(ground()), 120).center.x, 2e-3, 1e-6);
    for edge in [0.01, 1.0] {
        assert!(twin(body(cube(edge), [0.0, 0.6 * edge, 0.0]), 0.6, ground(), 180).asleep, "{edge}");
    }
}

#[test]
fn a_twin_slides_over_the_inner_edges_of_a_flat_mesh() {
    // On the coarse floor, every triangle has a true edge as well.
    for cells in [[20, 1, 5], [1, 1, 1]] {
        let floor = Solid::Mesh(MeshSolid::new(&shapes::cuboid(DVec3::new(4.0, 0.4, 1.0), cells)));
        let floor = falling(vec![collider(floor, [0.0, -0.2, 0.0])]);
        for shape in [cube(0.1), mesh_cube(0.1), ball(0.05)] {
            let sliding = BodyParameters { velocity: DVec3::X * 2.0, ..body(shape, [-1.5, 0.05, 0.03]) };
            let end = twin(sliding, 0.0, floor.clone(), 60);
            assert!(end.velocity.distance(DVec3::X * 2.0) < 0.01, "{}", end.velocity);
        }
    }
}

#[test]
fn a_twin_still_meets_the_true_corners_and_edges_of_meshes() {
    let block = Solid::Mesh(MeshSolid::new(&shapes::cuboid(DVec3::ONE, [3; 3])));
    let block = || vec![collider(block.clone(), [0.0, -0.5, 0.0])];
    // Thrown straight at an edge or a corner with no restitution, a ball stops there.
    for way in [DVec3::new(1.0, 1.0, 0.0), DVec3::new(1.0, 0.3, 0.6)].map(DVec3::normalize) {
        let aim = DVec3::new(0.5, 0.0, if way.z > 0.0 { 0.5 } else { 0.1 });
        let thrown = BodyParameters { velocity: -way, ..body(ball(0.1), (aim + 0.3 * way).into()) };
        let end = twin(thrown, 0.0, weightless(falling(block())), 30);
        assert!(end.center.distance(aim + 0.1 * way) < 5e-3, "{}", end.center);
    }
    let mut random = fastrand::Rng::with_seed(2);
    for shape in [cube(0.1), mesh_cube(0.1), cube(0.1), mesh_cube(0.1)] {
        let tumbling = BodyParameters { rotation: random_turn(&mut random), ..body(shape, [0.0, 0.2, 0.0]) };
        assert_near(twin(tumbling, 0.6, falling(block()), 90).center.y, 0.05, 0.02);
    }
}

#[test]
fn a_twin_keeps_a_fast_spin() {
    let top = BodyParameters { angular_velocity: DVec3::Y * 900.0, dt: Some(5e-3), ..body(ball(0.1), [0.0, 1.0, 0.0]) };
    assert_near(twin(top, 0.6, weightless(ground()), 10).angular_velocity.y, 900.0, 1e-6);
}

#[test]
fn a_fit_ends_within_the_stable_step() {
    // The twin's contact is rigid, so the stiffest constants follow it best. The last ones begin past the limit.
    for (dt, ks) in [(1e-2, 1e3), (4e-3, 1e4), (4e-3, 4e4)] {
        let contact = ContactSettings { ks: Some(ks), kd: Some(60.0), mu: Some(0.6) };
        let die = BodyParameters { dt: Some(dt), contact, position: DVec3::Y, ..sliding_die() };
        let found = fit(&FitRequest { body: die.clone(), surroundings: ground(), fps: FPS, frames: 60 }, &()).unwrap();
        let contact = ContactSettings { ks: Some(found.ks), kd: Some(found.kd), mu: Some(found.mu) };
        let limit = BodyParameters { contact, ..die }.constants(ground().gravity).stable_step;
        assert!(dt <= limit && found.error_after < found.error_before.max(0.02), "{found:?} is stable up to {limit}");
    }
}
