//! Quadratic elements and regions with inertia and contact.

use crate::statics::WALL;
use crate::support::*;
use std::f64::consts::PI;

#[test]
fn a_coarse_quadratic_cantilever_rings_at_the_frequency_of_beam_theory() {
    // 1.8751^2 sqrt(E I / (rho A L^4))
    let period = 2.0 * PI / (3.516 * (1e7 * 0.01 / 12.0 / 1000.0 / 16.0f64).sqrt());
    for integrator in ["bdf2", "explicit"] {
        let lines = format!(
            "elements = 'quadratic'\nmode = 'dynamic'\nintegrator = '{integrator}'\ndamping = 0\n{WALL}\
             material = {{ young = 1e7, poisson = 0 }}"
        );
        let frames = run(&block(0.01, [2.0, 0.1, 0.1], [10, 1, 1], &lines), (0.8 * period * 60.0) as usize);
        let sag: Vec<f64> = frames.iter().map(|frame| -value(frame, "b.center.y")).collect();
        // It passes its resting place, half way down, at a quarter and at three quarters of a period.
        let middle = sag.iter().copied().fold(0.0, f64::max) / 2.0;
        let crossing = |(k, pair): (usize, &[f64])| {
            Some((middle - pair[0]) / (pair[1] - pair[0]))
                .filter(|share| (0.0..1.0).contains(share))
                .map(|share| k as f64 + share)
        };
        let crossings: Vec<f64> = sag.windows(2).enumerate().filter_map(crossing).collect();
        assert_near((crossings[1] - crossings[0]) / 60.0, period / 2.0, 0.03);
    }
}

#[test]
fn a_quadratic_body_of_two_densities_falls_unstrained_and_rests_its_weight_on_the_ground() {
    let lines = "elements = 'quadratic'\nmode = 'dynamic'\nposition = [0, 0.2, 0]\nmaterial = { young = 1e5, poisson = 0.3 }\n\
                 damping = 0.02\nregion = [{ select = { side = '-y', depth = 0.5 }, material = { density = 3000, young = 4e5 } }]\n\
                 [[collider]]\nshape = 'plane'";
    let frames = run(&block(10.0, [0.2; 3], [2; 3], lines), 60);
    assert!(value(&frames[6], "b.elastic_energy") < 1e-9 * value(&frames[6], "b.kinetic_energy"));
    assert_near(value(&frames[6], "b.kinetic_energy"), 16.0 / 2.0, 1e-3);
    assert_near(value(&frames[60], "b.contact_force.y"), 160.0, 0.01);
    let least_fall = displacements(&frames[60]).iter().map(|moved| moved.y).fold(f64::NEG_INFINITY, f64::max);
    assert!((least_fall + 0.1).abs() < 2e-4, "{least_fall}");
}
