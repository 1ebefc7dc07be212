//! Edits, checkpoints, threads, frames and failures.

use super::*;
use pliant::body::SolveError;
use pliant::frame::Measurements;
use pliant::rigid::{Reference, dice};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn row(system: &RigidSystem) -> Vec<(String, f64)> {
    let mut row = Measurements::default();
    system.frame().measure(&mut row, |_| true);
    row.0
}

/// A small pile beside many islands, with one twin.
fn crowd() -> RigidSystem {
    let (mut bodies, surroundings) = dice::pile(50);
    let apart = dice::drop(40).0.into_iter().map(|die| BodyParameters {
        name: format!("far-{}", die.name).into(),
        position: die.position + DVec3::X * 5.0,
        ..die
    });
    bodies.extend(apart);
    bodies[0].reference = Some(Reference::default());
    RigidSystem::new(bodies, Surroundings { colliders: ground().colliders, ..surroundings }).unwrap()
}

#[test]
fn the_thread_count_changes_nothing() {
    let rows = [1, 2, 5].map(|threads| {
        let mut system = crowd();
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| play(&mut system, 40));
        row(&system)
    });
    assert!(rows[0] == rows[1] && rows[0] == rows[2]);
}

#[test]
fn a_checkpoint_repeats_the_run_exactly() {
    let mut system = crowd();
    play(&mut system, 15);
    let (checkpoint, then) = (system.checkpoint(), row(&system));
    play(&mut system, 25);
    let later = row(&system);
    system.restore(&checkpoint);
    assert!(row(&system) == then && then != later);
    play(&mut system, 25);
    assert!(row(&system) == later);
}

#[test]
fn an_edit_keeps_the_motion_of_bodies_by_name() {
    let (lower, upper) = (body(cube(1.0), [0.0, 0.5, 0.0]), body(cube(1.0), [0.0, 1.5, 0.0]));
    let mut system = RigidSystem::new(vec![lower, upper.clone()], ground()).unwrap();
    let rested = play(&mut system, 240).pop().unwrap();
    assert!(system.is_asleep());
    let (index, cause) = system.update(vec![BodyParameters { mass: -1.0, ..upper.clone() }], ground()).unwrap_err();
    assert!(index == 0 && cause.message().contains("`mass`") && system.frame().bodies.len() == 2);
    system.update(vec![BodyParameters { mass: 7.0, ..upper }], ground()).unwrap();
    assert_eq!(system.frame().bodies[0].center, rested[1].center);
    assert_near(play(&mut system, 180)[179][0].contact_force.y, 7.0 * G, 1e-2);
}

#[test]
fn a_dragged_collider_sweeps_a_sleeping_ball_along() {
    let (bodies, paddle) =
        (vec![body(ball(0.1), [0.0, 0.1, 0.0])], Solid::Box { half_size: DVec3::new(0.005, 1.0, 1.0) });
    let with_paddle = |x| falling(vec![collider(Solid::Plane, [0.0; 3]), collider(paddle.clone(), [x, 0.0, 0.0])]);
    let mut system = RigidSystem::new(bodies.clone(), with_paddle(-0.3)).unwrap();
    assert!(play(&mut system, 30)[29][0].asleep);
    system.update(bodies, with_paddle(0.3)).unwrap();
    assert!(play(&mut system, 2)[1][0].center.x > 0.4);
}

#[test]
fn bodies_that_begin_inside_things_are_lifted_out_and_not_fired() {
    let bodies = vec![body(cube(1.0), [0.0; 3]), body(cube(1.0), [0.0, 0.7, 0.0]), body(ball(0.5), [3.0, -0.2, 0.0])];
    let path = play(&mut RigidSystem::new(bodies, ground()).unwrap(), 300);
    for (index, height) in [0.5, 1.5, 0.5].into_iter().enumerate() {
        assert!(path.iter().all(|at| at[index].center.y < height + 0.3));
        assert_near(path[299][index].center.y, height, 1e-3);
    }
}

#[test]
fn one_step_is_the_shortest_dt() {
    let bodies =
        [(0.0, 4e-3), (5.0, 1e-3)].map(|(x, dt)| BodyParameters { dt: Some(dt), ..body(ball(1.0), [x, 0.0, 0.0]) });
    let mut system = RigidSystem::new(bodies.into(), falling(Vec::new())).unwrap();
    system.step(&()).unwrap();
    assert_near(system.frame().bodies[0].center.y, -G * 1e-6, 1e-12);
}

#[test]
fn contact_points_carry_the_normal_and_friction_forces() {
    let slope = Surroundings { gravity: DVec3::new(2.0, -9.0, 0.0), ..ground() };
    let mut system = RigidSystem::new(vec![body(cube(1.0), [0.0, 0.5, 0.0])], slope).unwrap();
    play(&mut system, 120);
    let contacts = system.frame_with_contacts().contacts;
    assert!(contacts.len() == 4 && contacts.iter().all(|contact| contact.point.y.abs() < 1e-3));
    assert!(contacts.iter().map(|at| at.normal_force).sum::<DVec3>().abs_diff_eq(DVec3::Y * 9.0, 1e-2));
    assert!(contacts.iter().map(|at| at.friction_force).sum::<DVec3>().abs_diff_eq(DVec3::X * -2.0, 1e-2));
}

#[test]
fn a_blow_up_names_its_cure_and_leaves_the_last_good_state() {
    let stiff = |ks| ContactSettings { ks: Some(ks), ..SOFT };
    for (contact, dt, cure) in [
        (stiff(1e7), Some(1e-2), "lower `dt`"),
        (stiff(1e30), None, "lower `contact.ks`"),
        (SOFT, Some(1e-12), "raise `dt`"),
    ] {
        let bodies =
            vec![body(ball(0.5), [9.0, 0.5, 0.0]), BodyParameters { contact, dt, ..body(cube(1.0), [0.0, 1.0, 0.0]) }];
        let mut system = RigidSystem::new(bodies, ground()).unwrap();
        let failure = (1..=60).find_map(|frame| {
            let before = row(&system);
            system.advance(f64::from(frame) / FPS, &()).err().inspect(|_| assert!(row(&system) == before))
        });
        assert!(matches!(&failure, Some((1, SolveError::Diverged(text))) if text.contains(cure)), "{failure:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn bodies_of_any_size_and_mass_gain_no_energy_and_stay_above_ground(
        scale in -2.0..2.0f64,
        parts in prop::collection::vec((0..3, prop::array::uniform3(0.3..1.0f64), -1.0..1.0f64), 1..6),
        seed: u64,
    ) {
        let (scale, mut random) = (10f64.powf(scale), fastrand::Rng::with_seed(seed));
        let bodies = (1..).zip(parts).map(|(level, (kind, sides, mass))| {
            let size = DVec3::from(sides) * scale;
            let shape = match kind {
                0 => Shape::cuboid(size),
                1 => Shape::sphere(size.x / 2.0),
                _ => Shape::from_mesh(&shapes::cuboid(size, [1; 3])),
            };
            let position = [0.2 * scale * random.f64(), 1.8 * scale * f64::from(level), 0.0];
            let mass = 10f64.powf(mass / 2.0) * scale.powi(3);
            BodyParameters { mass, rotation: random_turn(&mut random), ..body(shape.unwrap(), position) }
        });
        let mut system = RigidSystem::new(bodies.collect(), ground()).unwrap();
        let energy = |bodies: &[RigidBodyFrame]| bodies.iter().map(|at| at.kinetic_energy + at.potential_energy).sum::<f64>();
        let start = energy(&system.frame().bodies);
        for frame in 1..=150 {
            system.advance(f64::from(frame) * scale.sqrt() / FPS, &()).unwrap();
            let bodies = system.frame().bodies;
            prop_assert!(energy(&bodies) < 1.001 * start && bodies.iter().all(|at| at.center.y > 0.0));
        }
    }
}
