//! Lattices among colliders.

use super::*;
use pliant::contact::{ContactSettings, Sampled};
use pliant::mesh::{Key, shapes, sphere_surface};

fn with_contact(parameters: Parameters, ks: f64, kd: f64, mu: f64) -> Parameters {
    Parameters { contact: ContactSettings { ks: Some(ks), kd: Some(kd), mu: Some(mu) }, ..parameters }
}

fn lowest(body: &SpringBody) -> f64 {
    positions(body).iter().map(|point| point.y).fold(f64::INFINITY, f64::min)
}

#[test]
fn a_slab_rests_where_contact_balances_its_weight() {
    let lattice = block([5, 1, 5], 0.05, DVec3::Y * 0.03, DVec3::ZERO);
    for gpu in back_ends() {
        let mut body = body(&lattice, with_contact(springs(2e4, 2.0, 2.0), 500.0, 5.0, 0.5), &on_ground(), gpu);
        play(&mut body, 1..=20);
        assert_near(lowest(&body), -2.0 * G / (36.0 * 500.0), 0.01);
        assert_near(number(&body, "contact_force.y"), 2.0 * G, 0.01);
        assert_near(body.frame().collider_forces[0].y, -2.0 * G, 0.01);
    }
}

#[test]
fn a_slab_lands_on_a_ball_and_slips_off() {
    let lattice = block([24, 3, 24], 0.02, DVec3::new(0.1, 0.25, 0.03), DVec3::ZERO);
    let ball = falling([collider(Solid::Sphere { radius: 0.15 }, DVec3::ZERO)]);
    for gpu in back_ends() {
        let mut body = body(&lattice, with_contact(springs(500.0, 0.1, 25.0), 5000.0, 2.0, 0.1), &ball, gpu);
        let mut nearest = f64::INFINITY;
        for frame in (5..=120).step_by(5) {
            play(&mut body, frame - 4..=frame);
            nearest = positions(&body).iter().map(|point| point.length()).fold(nearest, f64::min);
        }
        assert!((0.146..0.15).contains(&nearest), "{nearest}");
        // From a run of the same model in f64. Without friction the slab would be 0.4 lower.
        let center = vector(&body, "center");
        assert!(center.abs_diff_eq(DVec3::new(0.914, -14.431, 0.389), 0.1), "{center}");
    }
}

#[test]
fn a_mesh_collider_acts_as_its_shape_does_on_both_back_ends() {
    let lattice = block([12, 2, 12], 0.02, DVec3::new(0.04, 0.18, 0.03), DVec3::ZERO);
    let landed = |solid: Solid, gpu| {
        // The first field is out of reach, and puts the second at an offset on the device.
        let aside = collider(Solid::Mesh(Sampled::new(&shapes::cuboid(DVec3::ONE, [1; 3]))), DVec3::X * 5.0);
        let parameters = with_contact(springs(500.0, 0.1, 5.0), 5000.0, 2.0, 0.1);
        let mut body = body(&lattice, parameters, &falling([aside, collider(solid, DVec3::ZERO)]), gpu);
        play(&mut body, 1..=9);
        positions(&body)
    };
    let mesh = Solid::Mesh(Sampled::new(&sphere_surface(1.5, 5000))).scaled(0.1);
    let [exact, sampled] = [Solid::Sphere { radius: 0.15 }, mesh.clone()].map(|solid| landed(solid, None));
    assert!(gap(&exact, &landed(Solid::Sphere { radius: 0.01 }, None)) > 0.05, "the ball is in the way");
    assert!(gap(&exact, &sampled) < 2e-3, "{}", gap(&exact, &sampled));
    if let Some(gpu) = gpu() {
        let apart = gap(&sampled, &landed(mesh, Some(gpu)));
        assert!(apart < 2e-5, "{apart}");
    }
}

#[test]
fn the_default_step_is_stable() {
    let lattice = block([6; 3], 0.05, DVec3::Y * 0.25, DVec3::new(10.0, 0.0, 20.0));
    let others = [material(1e4, Some(0.0)), with_contact(springs(1e3, 0.0, 3.0), 1e6, 0.0, 1.0)];
    for parameters in
        [springs(1e2, 0.0, 3.0), springs(1e6, 0.01, 3.0), springs(1e3, 50.0, 3.0)].into_iter().chain(others)
    {
        let mut body = body(&lattice, parameters, &on_ground(), None);
        for frame in 1..=120 {
            play(&mut body, frame..=frame);
            let energy = number(&body, "kinetic_energy") + number(&body, "elastic_energy");
            let height = energy / (body.constants().mass * G) + number(&body, "center.y");
            assert!(height < 0.26 && lowest(&body) > -0.01, "{parameters:?} has the energy of {height} m");
        }
    }
}

#[test]
fn default_contact_is_firm_and_dull_at_any_size() {
    for size in [0.01, 10.0] {
        let lattice = block([4; 3], size / 4.0, DVec3::Y * 4.5 * size, DVec3::ZERO);
        let mut body = body(&lattice, material(2e8 * size, None), &on_ground(), None);
        let fall = (8.0 * size / G).sqrt();
        let mut heights = Vec::new();
        for frame in 1..=1200 {
            body.advance(f64::from(frame) * fall / 300.0, &()).unwrap();
            heights.push(lowest(&body) / size);
        }
        assert!(heights[310..].iter().all(|&height| height < 1.0) && heights.iter().all(|&height| height > -0.03));
        assert!((-2e-4..0.0).contains(&heights[1199]), "{}", heights[1199]);
    }
}

#[test]
fn friction_holds_on_a_gentle_slope_and_slides_on_a_steep_one() {
    let lattice = block([4, 1, 4], 0.05, DVec3::Y * 0.025, DVec3::ZERO);
    for (slope, expected) in [(0.3, 0.0), (0.8, (0.8 - 0.5) * G / 2.0)] {
        let conditions = Conditions { gravity: GRAVITY + DVec3::X * slope * G, ..on_ground() };
        let mut body = body(&lattice, springs(1e4, 2.0, 1.0), &conditions, None);
        play(&mut body, 1..=60);
        assert!((number(&body, "center.x") - expected).abs() < 1e-4 + 0.01 * expected);
    }
}

#[test]
fn a_plate_thinner_than_a_step_stops_a_body() {
    let lattice = block([3; 3], 0.05, DVec3::Y * 0.1, DVec3::ZERO);
    let plate = falling([collider(Solid::Box { half_size: DVec3::new(1.0, 1e-5, 1.0) }, DVec3::ZERO)]);
    let parameters =
        Parameters { velocity: DVec3::NEG_Y * 2.0, ..with_contact(springs(5e3, 1.0, 1.0), 500.0, 8.0, 0.5) };
    for gpu in back_ends() {
        let mut body = body(&lattice, parameters, &plate, gpu);
        play(&mut body, 1..=30);
        assert_near(lowest(&body), 1e-5 - G / (16.0 * 500.0), 0.02);
    }
}

#[test]
fn a_dragged_collider_acts_as_a_keyed_one_and_carries_a_body() {
    let lattice = block([3, 1, 3], 0.05, DVec3::Y * 0.025, DVec3::ZERO);
    let tray = collider(Solid::Box { half_size: DVec3::new(1.0, 0.1, 1.0) }, DVec3::Y * -0.1);
    let place = |time: f64| DVec3::new(0.3, 0.1, 0.0) * time;
    for gpu in back_ends() {
        let mut keyed = tray.clone();
        keyed.motion.keys = vec![Key::default(), Key { time: 1.0, translate: place(1.0), ..Key::default() }];
        let mut carried = body(&lattice, springs(2e3, 1.0, 1.0), &falling([keyed]), gpu);
        play(&mut carried, 1..=1);
        let start = carried.checkpoint();
        play(&mut carried, 2..=20);
        let expected = positions(&carried);
        assert_near(number(&carried, "kinetic_energy"), 0.05, 0.01);
        carried.restore(&start);
        for frame in 2..=20 {
            carried.set_conditions(Arc::new(falling([collider(
                tray.rest.solid.clone(),
                tray.rest.center + place(frame as f64 / 60.0),
            )])));
            play(&mut carried, frame..=frame);
        }
        assert!(gap(&positions(&carried), &expected) < 1e-5);
    }
}
