//! The reference twin, and fitting a body to it.

use super::*;
use pliant::body::Watch;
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
    impl Watch for Impatient {
        fn wants_stop(&self) -> bool {
            true
        }
    }
    let request = FitRequest { body: sliding_die(), surroundings: ground(), fps: FPS, frames: 120 };
    assert_eq!(fit(&request, &Impatient), Err(FitError::Interrupted));
}
