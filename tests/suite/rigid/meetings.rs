//! Bodies against each other and against curved, thin and moving colliders.

use super::*;
use pliant::mesh::Key;
use pliant::rigid::dice;
use std::f64::consts::FRAC_PI_4;

fn settle(bodies: Vec<BodyParameters>, surroundings: Surroundings, frames: usize) -> Vec<RigidBodyFrame> {
    play(&mut RigidSystem::new(bodies, surroundings).unwrap(), frames).pop().unwrap()
}

/// A 3 x 2 x 1 block without the middle of its upper half, standing on y = 0.
fn trough() -> Arc<Shape> {
    let mut mesh = shapes::cuboid(DVec3::new(3.0, 2.0, 1.0), [3, 2, 1]);
    let middle = |cell: &[u32]| cell.iter().map(|&at| mesh.points[at as usize]).sum::<DVec3>() / cell.len() as f64;
    mesh.corners =
        mesh.cells().filter(|cell| middle(cell).x.abs() > 0.5 || middle(cell).y < 0.0).flatten().copied().collect();
    mesh.place(DVec3::ONE, Pose { translate: DVec3::Y, ..Pose::default() });
    Shape::from_mesh(&mesh).unwrap()
}

#[test]
fn stacks_stand_flush_twisted_or_stepped() {
    for (kind, shapes) in
        [[cube(0.1), cube(0.1)], [mesh_cube(0.1), mesh_cube(0.1)], [cube(0.1), mesh_cube(0.1)]].iter().enumerate()
    {
        for (twist, step) in [(0.0, 0.0), (0.5, 0.0), (0.0, 0.005)] {
            let die = |level: usize| BodyParameters {
                rotation: DQuat::from_rotation_y(twist * level as f64),
                ..body(shapes[level % 2].clone(), [step * level as f64, 0.05 + 0.1 * level as f64, 0.0])
            };
            let top = &settle((0..5).map(die).collect(), ground(), 600)[4];
            assert!(
                top.center.distance(die(4).position) < 1e-3 && top.asleep,
                "{kind} {twist} {step}: {:?}",
                (top.center, top.velocity)
            );
        }
    }
}

#[test]
fn crossed_edges_meet() {
    for shape in [cube(1.0), mesh_cube(1.0)] {
        let lower = BodyParameters { rotation: DQuat::from_rotation_x(FRAC_PI_4), ..body(shape.clone(), [0.0; 3]) };
        let rotation = DQuat::from_rotation_z(FRAC_PI_4);
        let upper = BodyParameters { rotation, velocity: DVec3::NEG_Y, ..body(shape, [0.0, 1.5, 0.0]) };
        let mut system = RigidSystem::new(vec![lower, upper], Surroundings::default()).unwrap();
        let path = play(&mut system, 20);
        assert!(path.iter().all(|at| at[1].center.y - at[0].center.y > 2f64.sqrt() - 0.01));
        assert!(path[19][0].velocity.y < -0.5 && path[19][0].angular_velocity.length() < 1e-6);
    }
}

#[test]
fn a_collision_keeps_momentum_and_gains_no_energy() {
    let mut random = fastrand::Rng::with_seed(2);
    let brick = Shape::cuboid(DVec3::new(1.4, 0.6, 0.9)).unwrap();
    let shapes = [
        cube(1.0),
        brick,
        ball(0.5),
        mesh_cube(1.0),
        Shape::from_mesh(&pliant::mesh::sphere_surface(0.6, 80)).unwrap(),
    ];
    for (first, second) in shapes.iter().flat_map(|first| shapes.iter().map(move |second| (first, second))) {
        let mut thrown = |shape: &Arc<Shape>, x: f64, mass| BodyParameters {
            mass,
            rotation: random_turn(&mut random),
            velocity: DVec3::NEG_X * 2.0 * x,
            angular_velocity: DVec3::Z,
            ..body(shape.clone(), [x, 0.1 * x, 0.0])
        };
        let bodies = vec![thrown(first, -1.0, 1.0), thrown(second, 1.0, 3.0)];
        let totals = |frames: &[RigidBodyFrame]| {
            frames.iter().zip(&bodies).fold((DVec3::ZERO, DVec3::ZERO, 0.0), |sum, (at, body)| {
                let own =
                    at.orientation * (body.shape.inertia(body.mass) * (at.orientation.inverse() * at.angular_velocity));
                let momentum = body.mass * at.velocity;
                (sum.0 + momentum, sum.1 + own + at.center.cross(momentum), sum.2 + at.kinetic_energy)
            })
        };
        let path = play(&mut RigidSystem::new(bodies.clone(), Surroundings::default()).unwrap(), 60);
        let (before, after) = (totals(&path[0]), totals(&path[59]));
        assert!(after.0.abs_diff_eq(before.0, 1e-10) && after.1.abs_diff_eq(before.1, 0.1), "{before:?} {after:?}");
        assert!(after.2 < 0.9 * before.2, "{before:?} {after:?}");
        assert!(path.iter().all(|at| at[0].center.distance(at[1].center) > 0.58));
    }
}

#[test]
fn fast_meshes_do_not_gain_energy_from_points_that_are_found_late() {
    let (mut random, shape) = (fastrand::Rng::with_seed(4), mesh_cube(1.0));
    for _ in 0..100 {
        let thrown = |x: f64| BodyParameters {
            rotation: random_turn(&mut random),
            velocity: DVec3::NEG_X * 8.0 * x,
            angular_velocity: DVec3::Z * 4.0,
            ..body(shape.clone(), [x, 0.1 * x, 0.0])
        };
        let end = settle([-1.0, 1.0].map(thrown).into(), Surroundings::default(), 15);
        assert!(end[0].kinetic_energy + end[1].kinetic_energy < 64.0);
    }
}

#[test]
fn things_lie_in_the_hollow_of_a_mesh() {
    assert_near(trough().volume(), 5.0, 1e-12);
    for shape in [ball(0.3), cube(0.6), mesh_cube(0.6)] {
        let dropped = BodyParameters { rotation: DQuat::from_rotation_z(0.1), ..body(shape, [0.05, 2.5, 0.0]) };
        let end = settle(vec![BodyParameters { mass: 5.0, ..body(trough(), [0.0; 3]) }, dropped], ground(), 240);
        assert_near(end[1].center.y, 1.3, 1e-3);
    }
}

#[test]
fn a_plank_lies_on_rails_on_balls_and_on_a_table() {
    let rail = |x| {
        let mut rail = collider(Solid::Capsule { radius: 0.1, half_length: 2.0 }, [x, -0.1, 0.0]);
        rail.rest.world_from_own = DQuat::from_rotation_x(2.0 * FRAC_PI_4);
        rail
    };
    let knob = |[x, z]: [f64; 2]| collider(Solid::Sphere { radius: 0.1 }, [x, -0.1, z]);
    let table = collider(Solid::Box { half_size: DVec3::new(0.3, 0.1, 3.0) }, [0.0, -0.1, 0.0]);
    let size = DVec3::new(2.0, 0.2, 1.0);
    for shape in [Shape::cuboid(size).unwrap(), Shape::from_mesh(&shapes::cuboid(size, [2; 3])).unwrap()] {
        let knobs = [[-0.6, 0.3], [-0.6, -0.3], [0.6, 0.0]].map(knob).into();
        for (support, colliders) in [vec![rail(-0.5), rail(0.6)], knobs, vec![table.clone()]].into_iter().enumerate() {
            let mut system = RigidSystem::new(vec![body(shape.clone(), [0.0, 0.3, 0.0])], falling(colliders)).unwrap();
            let end = play(&mut system, 240).pop().unwrap().remove(0);
            assert!(end.asleep && (end.center.y - 0.1).abs() < 1e-3, "{support}: {:?}", (end.center, end.velocity));
            assert_near(system.frame().collider_forces.iter().sum::<DVec3>().y, -G, 1e-2);
        }
    }
}

#[test]
fn nothing_passes_through_a_thin_wall() {
    let mut random = fastrand::Rng::with_seed(3);
    let wall = collider(Solid::Box { half_size: DVec3::new(5e-4, 50.0, 50.0) }, [0.0; 3]);
    for (kind, shape) in [cube(0.1), ball(0.05), mesh_cube(0.1)].into_iter().enumerate() {
        for speed in [3.0, 30.0, 300.0] {
            let rotation = random_turn(&mut random);
            let shot = BodyParameters { rotation, velocity: DVec3::X * speed, ..body(shape.clone(), [-0.5, 0.0, 0.0]) };
            let end = last(shot, weightless(falling(vec![wall.clone()])), 30);
            assert!(
                end.center.x < 0.0 && end.kinetic_energy < speed * speed / 2.0,
                "{kind} at {speed} m/s: {}",
                end.center
            );
        }
    }
}

#[test]
fn a_fast_die_does_not_pass_through_a_row_of_others() {
    let mut bodies: Vec<_> = (0..4).map(|k| body(cube(0.1), [0.25 * f64::from(k), 0.0, 0.0])).collect();
    bodies[0].velocity = DVec3::X * 12.0;
    (bodies[0].mass, bodies[0].position.x) = (20.0, 0.14);
    let path = play(&mut RigidSystem::new(bodies, Surroundings::default()).unwrap(), 10);
    assert!(path.iter().all(|at| at.windows(2).all(|two| two[1].center.x - two[0].center.x > 0.05)));
}

#[test]
fn a_keyed_platform_wakes_a_die_and_carries_it() {
    let mut platform = collider(Solid::Box { half_size: DVec3::new(2.0, 0.1, 2.0) }, [0.0, -0.1, 0.0]);
    let translate = DVec3::new(1.0, 0.5, 0.0);
    platform.motion.keys = vec![Key { time: 1.0, ..Key::default() }, Key { time: 3.0, translate, ..Key::default() }];
    let path = history(body(cube(0.2), [0.0, 0.1, 0.0]), falling(vec![platform]), 300);
    assert!(path[55].asleep && path[299].asleep);
    assert!(path[120].velocity.abs_diff_eq(translate / 2.0, 1e-3));
    assert_near(path[299].center.y, 0.6, 1e-3);
}

#[test]
fn a_pile_comes_to_rest_inside_its_walls() {
    let (bodies, surroundings) = dice::pile(125);
    let mut system = RigidSystem::new(bodies, surroundings).unwrap();
    let end = play(&mut system, 1800).pop().unwrap();
    assert!(system.is_asleep());
    for (index, die) in end.iter().enumerate() {
        assert!(die.center.y > 0.0495 && die.center.x.abs().max(die.center.z.abs()) < dice::HALF_WIDTH - 0.0495);
        assert!(end[..index].iter().all(|other| other.center.distance(die.center) > 0.0995));
    }
    assert_near(system.frame().collider_forces.iter().sum::<DVec3>().y, -125.0 * G, 1e-2);
}
