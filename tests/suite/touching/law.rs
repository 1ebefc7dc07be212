//! The law over one step, against the law itself.

use crate::support::seeded;
use glam::DVec3;
use pliant::contact::{Compliance, Contact, ContactConstraint, ContactStart};
use proptest::prelude::*;

const LAW: Contact = Contact { ks: 1000.0, kd: 10.0, mu: 0.5 };
const STEP: f64 = 1e-3;

/// A contact that has been known for a step.
fn constraint(depth: f64, compliance: Compliance) -> ContactConstraint {
    let start = ContactStart {
        normal: DVec3::Y,
        depth: -1.0,
        drift: DVec3::ZERO,
        step: STEP,
        size: 1.0,
        speed: 1.0,
        compliance,
    };
    let past = ContactConstraint::new(LAW, start, None).end_state(DVec3::ZERO, DVec3::ZERO);
    ContactConstraint::new(LAW, ContactStart { depth, ..start }, Some(&past))
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_constraint_is_the_law_at_the_end_of_its_step(depth in 0.02..0.1, velocity in prop::array::uniform3(-9.0..9.0)) {
        let (mut constraint, moved) = (constraint(depth, Compliance::default()), DVec3::from(velocity) * STEP);
        constraint.limit_friction(constraint.pressure(moved));
        let lawful = LAW.anchored_force(depth - moved.y, DVec3::Y.into(), velocity, STEP, &mut [0.0; 3]);
        prop_assert!(constraint.respond(moved).1.distance(lawful.into()) < 1e-9);
    }

    #[test]
    fn its_force_is_minus_the_gradient_of_its_potential(limit in 0.0..40.0, moved in prop::array::uniform3(-0.02..0.02)) {
        let (mut constraint, moved) = (constraint(0.01, Compliance { normal: 1e-4, tangent: 3e-4 }), DVec3::from(moved));
        constraint.limit_friction(limit);
        let slope = DVec3::AXES.map(|axis| (constraint.respond(moved + axis * 1e-8).0 - constraint.respond(moved - axis * 1e-8).0) / 2e-8);
        prop_assert!(constraint.respond(moved).1.distance(-DVec3::from(slope)) < 1e-4);
    }
}
