//! The law over one step, against the law itself.

use crate::support::seeded;
use glam::DVec3;
use pliant::collision::SurfacePoint;
use pliant::contact::{Approach, Contact, Cushion, Give};
use proptest::prelude::*;

const LAW: Contact = Contact { ks: 1000.0, kd: 10.0, mu: 0.5 };
const STEP: f64 = 1e-3;

/// A contact that has been known for a step.
fn cushion(depth: f64, give: Give) -> Cushion {
    let approach =
        Approach { normal: DVec3::Y, depth: -1.0, drift: DVec3::ZERO, step: STEP, size: 1.0, pace: 1.0, give };
    let past = Cushion::new(LAW, SurfacePoint::on_vertex(0), approach, None).imprint(DVec3::ZERO, DVec3::ZERO);
    Cushion::new(LAW, SurfacePoint::on_vertex(0), Approach { depth, ..approach }, Some(&past))
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_cushion_is_the_law_at_the_end_of_its_step(depth in 0.02..0.1, velocity in prop::array::uniform3(-9.0..9.0)) {
        let (mut cushion, moved) = (cushion(depth, Give::default()), DVec3::from(velocity) * STEP);
        cushion.settle(cushion.pressure(moved));
        let lawful = LAW.anchored_force(depth - moved.y, DVec3::Y.into(), velocity, STEP, &mut [0.0; 3]);
        prop_assert!(cushion.respond(moved).1.distance(lawful.into()) < 1e-9);
    }

    #[test]
    fn its_force_is_minus_the_gradient_of_its_potential(limit in 0.0..40.0, moved in prop::array::uniform3(-0.02..0.02)) {
        let (mut cushion, moved) = (cushion(0.01, Give { normal: 1e-4, tangent: 3e-4 }), DVec3::from(moved));
        cushion.settle(limit);
        let slope = DVec3::AXES.map(|axis| (cushion.respond(moved + axis * 1e-8).0 - cushion.respond(moved - axis * 1e-8).0) / 2e-8);
        prop_assert!(cushion.respond(moved).1.distance(-DVec3::from(slope)) < 1e-4);
    }
}
