//! The penalty law, its defaults, and the side by which a point leaves a solid.

use glam::DVec3;
use pliant::contact::{Contact, ContactScale, ContactSettings, Solid};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const LAW: Contact = Contact { ks: 1000.0, kd: 10.0, mu: 0.5 };

fn force(depth: f64, normal: DVec3, velocity: DVec3, stick: DVec3) -> DVec3 {
    LAW.force(depth, normal.into(), velocity.into(), stick.into()).into()
}

#[test]
fn the_normal_force_is_a_damped_spring_that_never_pulls() {
    assert_eq!(force(0.5, DVec3::Y, DVec3::new(3.0, -2.0, 0.0), DVec3::ZERO), DVec3::Y * 520.0);
    assert_eq!(force(0.5, DVec3::Y, DVec3::Y * 60.0, DVec3::X), DVec3::ZERO);
}

#[test]
fn friction_holds_up_to_mu_times_the_normal_force() {
    assert_eq!(force(0.5, DVec3::Y, DVec3::ZERO, DVec3::new(100.0, 7.0, 0.0)), DVec3::new(100.0, 500.0, 0.0));
    assert_eq!(force(0.5, DVec3::Y, DVec3::ZERO, DVec3::Z * -1000.0), DVec3::new(0.0, 500.0, -250.0));
}

#[test]
fn default_constants_land_a_body_of_any_size_and_mass_alike() {
    for (mass, size) in [(1e-6, 1e-3), (1.0, 0.2), (1e5, 30.0)] {
        let gravity = DVec3::NEG_Y * 9.81;
        let law = ContactSettings::default().resolve(ContactScale { mass_per_point: mass, size, gravity });
        assert!(mass * 9.81 / law.ks <= 2e-4 * size && law.mu == 0.5);
        let (speed, dt) = ((8.0 * 9.81 * size).sqrt(), 1e-3 * (mass / law.ks).sqrt());
        let (mut depth, mut rising, mut deepest) = (speed * dt, -speed, 0.0);
        while depth > 0.0 {
            rising += dt * (law.force(depth, [0.0, 1.0, 0.0], [0.0, rising, 0.0], [0.0; 3])[1] / mass - 9.81);
            depth -= dt * rising;
            deepest = depth.max(deepest);
        }
        assert!(deepest < 0.03 * size && rising < speed / 2.0, "{deepest} m deep, back at {rising} m/s");
    }
}

#[test]
fn negative_constants_are_refused_by_name() {
    assert!(
        ContactSettings { mu: Some(-0.1), ..Default::default() }.check().unwrap_err().message().contains("contact.mu")
    );
}

#[test]
fn a_point_goes_back_the_way_it_came_however_thin_the_solid() {
    let thin = 1e-6;
    let solids = [
        Solid::Box { half_size: DVec3::new(thin, 1.0, 1.0) },
        Solid::Sphere { radius: thin },
        Solid::Capsule { radius: thin, half_length: 1.0 },
    ];
    for solid in solids {
        let through = solid.touch(DVec3::X * 0.01, DVec3::X * -0.01, None).unwrap();
        assert!(through.remember && through.normal == DVec3::NEG_X && (through.depth - 0.01 - thin).abs() < 1e-12);
        let later = solid.touch(DVec3::X * 0.02, DVec3::X * 0.01, Some(through.normal)).unwrap();
        assert!(later.normal == DVec3::NEG_X && later.depth > 0.02);
        assert_eq!(solid.touch(DVec3::X * -0.01, DVec3::X * 0.02, Some(through.normal)), None);
        assert_eq!(solid.touch(DVec3::X * 0.02, DVec3::X * 0.01, None), None, "it was behind the solid all along");
        assert_eq!(solid.touch(DVec3::new(0.02, 0.0, 2.0), DVec3::X * 0.01, Some(through.normal)), None);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn a_resting_point_is_as_deep_as_the_nearest_surface_is_far(
        at in prop::array::uniform3(-1.2..1.2f64),
        shape in 0..4usize,
    ) {
        let solid = [
            Solid::Plane,
            Solid::Sphere { radius: 1.0 },
            Solid::Box { half_size: DVec3::new(1.0, 0.7, 0.9) },
            Solid::Capsule { radius: 0.8, half_length: 0.3 },
        ][shape].clone();
        let placed = pliant::contact::Placed { solid: solid.clone(), center: DVec3::ZERO, world_from_own: Default::default() };
        let (distance, normal) = placed.distance(at.into());
        match solid.touch(at.into(), at.into(), None) {
            Some(touch) => prop_assert!((touch.depth + distance).abs() + touch.normal.distance(normal) < 1e-12),
            None => prop_assert!(distance >= 0.0),
        }
    }
}
