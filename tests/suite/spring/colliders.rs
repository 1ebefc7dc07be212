//! Lattices among colliders.

use super::*;
use pliant::contact::{ContactSettings, MeshSolid};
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
        // The first mesh is out of reach, and puts the second at an offset on the device.
        let aside = collider(Solid::Mesh(MeshSolid::new(&shapes::cuboid(DVec3::ONE, [1; 3]))), DVec3::X * 5.0);
        let parameters = with_contact(springs(500.0, 0.1, 5.0), 5000.0, 2.0, 0.1);
        let mut body = body(&lattice, parameters, &falling([aside, collider(solid, DVec3::ZERO)]), gpu);
        play(&mut body, 1..=9);
        positions(&body)
    };
    let mesh = Solid::Mesh(MeshSolid::new(&sphere_surface(1.5, 5000))).scaled(0.1);
    let [exact, faceted] = [Solid::Sphere { radius: 0.15 }, mesh.clone()].map(|solid| landed(solid, None));
    assert!(gap(&exact, &landed(Solid::Sphere { radius: 0.01 }, None)) > 0.05, "the ball is in the way");
    assert!(gap(&exact, &faceted) < 2e-3, "{}", gap(&exact, &faceted));
    if let Some(gpu) = gpu() {
        let apart = gap(&faceted, &landed(mesh, Some(gpu)));
        assert!(apart < 2e-5, "{apart}");
    }
}

/// A hollow ball about the origin, open at the top.
fn bowl(radius: f64, faces: usize) -> Solid {
    let mut mesh = sphere_surface(radius, faces);
    let is_low = |cell: &&[u32]| cell.iter().all(|&point| mesh.points[point as usize].y < 0.9 * radius);
    mesh.corners = mesh.cells().filter(is_low).flatten().copied().collect();
    Solid::Mesh(MeshSolid::new(&mesh))
}

#[test]
fn both_back_ends_land_alike_in_an_open_bowl_and_nothing_leaks() {
    let lattice = block([4; 3], 0.025, DVec3::new(0.03, -0.09, 0.01), DVec3::new(10.0, 20.0, 30.0));
    let thrown = Parameters { velocity: DVec3::NEG_Y * 2.0, ..material(1e5, None) };
    for faces in [80, 5000] {
        let conditions = falling([collider(bowl(0.2, faces), DVec3::ZERO)]);
        for (parameters, deepest) in [(thrown, 1e-5), (with_contact(thrown, 2e4, 2.0, 0.3), 3e-3)] {
            let mut bodies: Vec<_> = back_ends().map(|gpu| body(&lattice, parameters, &conditions, gpu)).collect();
            for frame in 1..=20 {
                bodies.iter_mut().for_each(|body| play(body, frame..=frame));
                let farthest = bodies.iter().flat_map(positions).map(DVec3::length).fold(0.0, f64::max);
                assert!(farthest < 0.2 + deepest, "{faces} faces, frame {frame}: {farthest}");
                let apart = gap(&positions(&bodies[0]), &positions(&bodies[bodies.len() - 1]));
                assert!(frame > 3 || apart < 5e-5, "{faces} faces, frame {frame}: {apart}");
            }
            assert!(number(&bodies[0], "center.y") < -0.05);
        }
    }
}

#[test]
fn a_voxelised_ball_lands_alike_on_both_back_ends_on_any_threads_and_after_a_rewind() {
    let lattice = Lattice::filling(&sphere_surface(0.05, 1280), 4000).unwrap();
    let floor = collider(Solid::Plane, DVec3::Y * -0.051);
    let conditions = falling([floor, collider(bowl(0.1, 320), DVec3::new(-0.04, 0.02, 0.0))]);
    let thrown = Parameters { velocity: DVec3::new(0.5, -0.3, 0.1), ..material(2e4, Some(1e-4)) };
    let landed = |gpu| {
        let mut body = body(&lattice, thrown, &conditions, gpu);
        play(&mut body, 1..=1);
        let start = body.checkpoint();
        play(&mut body, 2..=2);
        let first = positions(&body);
        body.restore(&start);
        play(&mut body, 2..=2);
        assert_eq!(first, positions(&body));
        assert!(body.frame().collider_forces.iter().all(|force| force.length() > 0.1));
        (first, body.frame().collider_forces)
    };
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| landed(None));
    let cpu = on(1);
    assert_eq!(cpu, on(3));
    if let Some((places, forces)) = gpu().map(|gpu| landed(Some(gpu))) {
        assert!(gap(&cpu.0, &places) < 2e-5 && gap(&cpu.1, &forces) < 0.05, "{} {forces:?}", gap(&cpu.0, &places));
    }
}

#[test]
fn plates_squeeze_a_lattice_with_its_own_stiffness_and_lift_it_without_creep() {
    for (size, young) in [(0.002, 1e4), (3.0, 1e9)] {
        let lattice = block([2, 4, 4], size / 4.0, DVec3::ZERO, DVec3::ZERO);
        let (half, time) = (size / 4.0, 60.0 * size * (1000.0f64 / young).sqrt());
        let plate = |side: f64| {
            let mut plate = collider(Solid::Plane, DVec3::X * side * half);
            plate.rest.world_from_own = DQuat::from_rotation_z(side * std::f64::consts::FRAC_PI_2);
            let key =
                |time, lift| Key { time, translate: DVec3::new(-0.01 * side * half, lift, 0.0), ..Key::default() };
            plate.motion.keys = vec![Key::default(), key(time, 0.0), key(2.0 * time, 0.1 * size)];
            plate
        };
        for gpu in back_ends() {
            let run = |mu, conditions: &Conditions| {
                let contact = ContactSettings { mu: Some(mu), ..ContactSettings::default() };
                let mut body = body(&lattice, Parameters { contact, ..material(young, None) }, conditions, gpu.clone());
                (1..=30).for_each(|frame| body.advance(f64::from(frame) * time / 10.0, &()).unwrap());
                body
            };
            let weightless = Conditions { gravity: DVec3::ZERO, ..falling([plate(-1.0), plate(1.0)]) };
            assert_near(run(0.0, &weightless).frame().collider_forces[1].x, 0.01 * young * size * size, 0.025);
            let gravity = DVec3::NEG_Y * 1e-7 * young / size;
            assert_near(number(&run(0.5, &Conditions { gravity, ..weightless }), "center.y"), 0.1 * size, 0.01);
        }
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

/// A column that lands on its end leaves after a wave has gone up it and back, with nearly all its speed.
#[test]
fn with_default_contact_the_material_sets_the_bounce_at_any_size() {
    for (size, young) in [(0.01, 1e5), (10.0, 2e11)] {
        let lattice = block([2, 40, 2], size / 40.0, DVec3::Y * 0.501 * size, DVec3::ZERO);
        let sound = (young / 1000.0f64).sqrt();
        let parameters = Parameters { velocity: DVec3::NEG_Y * 0.01 * sound, ..material(young, Some(0.0)) };
        let mut body = body(&lattice, parameters, &Conditions { gravity: DVec3::ZERO, ..on_ground() }, None);
        let mut heights = Vec::new();
        for frame in 1..=40 {
            body.advance(f64::from(frame) * 0.1 * size / sound, &()).unwrap();
            heights.push(number(&body, "center.y") / size);
            assert!(lowest(&body) > -3e-5 * size);
        }
        assert!((0.93..1.0).contains(&(100.0 * (heights[39] - heights[29]))), "{:?}", &heights[29..]);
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
