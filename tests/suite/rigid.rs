//! Rigid bodies against closed forms. The submodules share the helpers here.

mod holds;
mod meetings;
mod system;
mod twins;

use glam::{DMat3, DQuat, DVec3};
use pliant::contact::{Collider, ContactSettings, Placed, Solid};
use pliant::frame::RigidBodyFrame;
use pliant::mesh::{CellKind, Mesh, Motion, Pose, shapes};
use pliant::rigid::{BodyParameters, RigidSystem, Shape, Surroundings};
use std::sync::Arc;

const G: f64 = 9.81;
const FPS: f64 = 60.0;
const SOFT: ContactSettings = ContactSettings { ks: Some(1e4), kd: Some(20.0), mu: Some(0.5) };

fn cube(edge: f64) -> Arc<Shape> {
    Shape::cuboid(DVec3::splat(edge)).unwrap()
}

fn mesh_cube(edge: f64) -> Arc<Shape> {
    Shape::from_mesh(&shapes::cuboid(DVec3::splat(edge), [2, 3, 2])).unwrap()
}

fn ball(radius: f64) -> Arc<Shape> {
    Shape::sphere(radius).unwrap()
}

/// One kilogram, named after its place.
fn body(shape: Arc<Shape>, position: [f64; 3]) -> BodyParameters {
    BodyParameters { position: position.into(), ..BodyParameters::new(&format!("{position:?}"), shape, 1.0) }
}

fn collider(solid: Solid, center: [f64; 3]) -> Collider {
    let rest = Placed { solid, center: center.into(), world_from_own: DQuat::IDENTITY };
    Collider { name: None, rest, motion: Motion { pivot: center.into(), keys: Vec::new() } }
}

fn falling(colliders: Vec<Collider>) -> Surroundings {
    Surroundings { gravity: DVec3::NEG_Y * G, colliders }
}

fn ground() -> Surroundings {
    falling(vec![collider(Solid::Plane, [0.0; 3])])
}

fn weightless(surroundings: Surroundings) -> Surroundings {
    Surroundings { gravity: DVec3::ZERO, ..surroundings }
}

/// The bodies after each of the next `frames`.
fn play(system: &mut RigidSystem, frames: usize) -> Vec<Vec<RigidBodyFrame>> {
    let first = (system.time() * FPS).round() as usize + 1;
    let next = |frame| {
        system.advance(frame as f64 / FPS, &()).unwrap();
        system.frame().bodies
    };
    (first..first + frames).map(next).collect()
}

fn history(body: BodyParameters, surroundings: Surroundings, frames: usize) -> Vec<RigidBodyFrame> {
    let mut system = RigidSystem::new(vec![body], surroundings).unwrap();
    play(&mut system, frames).into_iter().map(|mut bodies| bodies.remove(0)).collect()
}

fn last(body: BodyParameters, surroundings: Surroundings, frames: usize) -> RigidBodyFrame {
    history(body, surroundings, frames).pop().unwrap()
}

fn random_turn(random: &mut fastrand::Rng) -> DQuat {
    DQuat::from_scaled_axis(DVec3::from([(); 3].map(|()| 3.0 * random.f64() - 1.5)))
}

#[track_caller]
fn assert_near(found: f64, expected: f64, share: f64) {
    assert!((found - expected).abs() <= share * expected.abs(), "{found} is not within {share} of {expected}");
}

#[test]
fn a_mesh_has_the_exact_mass_properties_of_its_solid() {
    let (size, pose) = (DVec3::new(3.0, 2.0, 1.0), Pose { translate: DVec3::splat(40.0), rotate: DVec3::X * 30.0 });
    let mut mesh = shapes::cuboid(size, [2, 3, 1]);
    mesh.place(DVec3::ONE, pose);
    let shape = Shape::from_mesh(&mesh).unwrap();
    let expected = pose.matrix() * DMat3::from_diagonal(DVec3::new(5.0, 10.0, 13.0)) * pose.matrix().transpose();
    assert_near(shape.volume(), 6.0, 1e-12);
    assert!(shape.skin().center_of_mass.abs_diff_eq(pose.translate, 1e-12));
    assert!(shape.inertia(12.0).abs_diff_eq(expected, 1e-11));
}

#[test]
fn shapes_that_enclose_nothing_are_refused() {
    let solid = shapes::cuboid(DVec3::ONE, [1; 3]);
    let surface = |triangles: &[[u32; 3]]| Mesh::new(solid.points.clone(), CellKind::Triangle, triangles.concat());
    let inward: Vec<_> = solid.surface().iter().map(|&[a, b, c]| [a, c, b]).collect();
    assert!(Shape::from_mesh(&surface(&solid.surface()[1..])).unwrap_err().message().contains("closed"));
    assert!(Shape::from_mesh(&surface(&inward)).unwrap_err().message().contains("inward"));
    assert!(Shape::sphere(f64::NAN).is_err() && Shape::cuboid(DVec3::new(1.0, 0.0, 1.0)).is_err());
}

#[test]
fn free_fall_is_semi_implicit_in_the_fewest_equal_steps() {
    for dt in [Some(0.01), None] {
        let end = last(BodyParameters { dt, ..body(cube(1.0), [0.0; 3]) }, falling(Vec::new()), 60);
        assert!(dt.is_none() || (end.dt - 1.0 / 120.0).abs() < 1e-12);
        assert_near(end.center.y, -G * (1.0 + end.dt) / 2.0, 1e-9);
    }
}

#[test]
fn a_body_rests_as_deep_as_its_constants_say() {
    for (shape, points) in [(cube(1.0), 4.0), (ball(0.5), 1.0)] {
        for mass in [0.5, 1.3, 2.0] {
            let body = BodyParameters { mass, contact: SOFT, ..body(shape.clone(), [0.0, 0.5, 0.0]) };
            let depth = mass * G / (points * 1e4);
            assert_near(body.constants(ground().gravity).rest_depth, depth, 1e-12);
            let end = last(body, ground(), 180);
            assert_near(0.5 - end.center.y, depth, 5e-3);
            assert_near(end.contact_force.y, mass * G, 5e-3);
        }
    }
}

#[test]
fn a_ball_rebounds_as_its_damping_ratio_says() {
    for (zeta, dt, restitution) in [(0.1, 1e-4, 0.7441), (0.5, 1e-4, 0.2984), (2.0, 2e-5, 0.04777)] {
        let contact = ContactSettings { kd: Some(200.0 * zeta), ..SOFT };
        let velocity = DVec3::NEG_Y * 2.0;
        let body = BodyParameters { velocity, contact, dt: Some(dt), ..body(ball(0.5), [0.0, 0.6, 0.0]) };
        assert_near(body.constants(DVec3::ZERO).restitution, restitution, 1e-3);
        assert_near(last(body, weightless(ground()), 20).velocity.y / 2.0, restitution, 1e-2);
    }
}

#[test]
fn a_die_slides_to_a_stop_in_any_direction() {
    for (angle, mu, contact, dt) in
        [(0.4, 0.3, SOFT, Some(1e-3)), (2.0, 0.5, SOFT, Some(1e-3)), (4.0, 0.4, Default::default(), None)]
    {
        let (way, contact) = (DQuat::from_rotation_y(angle) * DVec3::X, ContactSettings { mu: Some(mu), ..contact });
        let body = BodyParameters { velocity: 3.0 * way, contact, dt, ..body(cube(1.0), [0.0, 0.49975, 0.0]) };
        assert_near(last(body, ground(), 120).center.dot(way), 9.0 / (2.0 * mu * G), 2e-2);
    }
}

#[test]
fn a_ball_ends_up_rolling_at_five_sevenths() {
    for (contact, dt) in [(SOFT, Some(1e-3)), (ContactSettings::default(), None)] {
        let body = BodyParameters { velocity: DVec3::X * 3.0, contact, dt, ..body(ball(0.5), [0.0, 0.499, 0.0]) };
        let end = last(body, ground(), 90);
        assert_near(end.velocity.x, 15.0 / 7.0, 1e-2);
        assert_near(end.angular_velocity.z, -30.0 / 7.0, 1e-2);
    }
}

#[test]
fn a_slope_holds_below_the_friction_angle_and_not_above() {
    for (contact, dt) in [(SOFT, Some(1e-3)), (ContactSettings::default(), None)] {
        for degrees in [10.0f64, 22.0, 25.0, 35.0] {
            let (sin, cos) = degrees.to_radians().sin_cos();
            let slope = Surroundings { gravity: DVec3::new(sin, -cos, 0.0) * G, ..ground() };
            let path = history(BodyParameters { contact, dt, ..body(cube(1.0), [0.0, 0.49975, 0.0]) }, slope, 300);
            if sin < 0.5 * cos {
                assert!(path[299].center.distance(path[119].center) < 1e-5, "it creeps at {degrees} degrees");
            } else {
                assert_near((path[299].velocity.x - path[119].velocity.x) / 3.0, G * (sin - 0.5 * cos), 1e-2);
            }
        }
    }
}

#[test]
fn a_box_flips_about_its_middle_axis_and_keeps_momentum_and_energy() {
    let size = DVec3::new(3.0, 2.0, 1.0);
    let from_mesh = Shape::from_mesh(&shapes::cuboid(size, [1; 3])).unwrap();
    for (shape, dt) in [(Shape::cuboid(size).unwrap(), Some(1e-4)), (from_mesh, None)] {
        let body = BodyParameters { angular_velocity: DVec3::new(1.0, 5.0, 1.0), dt, ..body(shape, [0.0; 3]) };
        let path = history(body, Surroundings::default(), 300);
        let spin = |at: &RigidBodyFrame| at.orientation.inverse() * at.angular_velocity;
        for at in &path {
            let momentum = at.orientation * (spin(at) * DVec3::new(5.0, 10.0, 13.0));
            assert!(momentum.abs_diff_eq(DVec3::new(5.0, 50.0, 13.0), 1e-8));
            assert_near(at.kinetic_energy, 134.0 / 12.0, 1e-4);
        }
        let flips: Vec<_> = (1..300).filter(|&k| spin(&path[k - 1]).y * spin(&path[k]).y < 0.0).collect();
        assert_eq!(flips, [(1.729 * FPS) as usize, (4.286 * FPS) as usize]);
    }
}

#[test]
fn with_default_contact_a_thrown_die_of_any_size_sleeps_on_a_face() {
    let mut random = fastrand::Rng::with_seed(5);
    for (edge, mass) in [(1e-4, 1e-9), (0.016, 0.004), (1.0, 1.0), (2.0, 2e4)].repeat(8) {
        let rotation = random_turn(&mut random);
        let path =
            history(BodyParameters { mass, rotation, ..body(cube(edge), [0.0, 4.0 * edge, 0.0]) }, ground(), 600);
        assert!(path.iter().all(|at| at.center.y > 0.47 * edge));
        assert!((0.5 - 2e-4..0.5).contains(&(path[599].center.y / edge)));
        assert!(path[599].asleep && path[599].velocity == DVec3::ZERO);
    }
}

#[test]
fn with_default_contact_a_drop_from_four_sizes_goes_in_little_and_rebounds_slowly() {
    let on_edge = DQuat::from_rotation_z(45f64.to_radians());
    let on_corner = DQuat::from_rotation_arc(DVec3::ONE.normalize(), DVec3::Y);
    let landings = [(DQuat::IDENTITY, 0.5), (on_edge, 0.5f64.sqrt()), (on_corner, 0.75f64.sqrt())];
    let dice = landings.map(|(rotation, height)| (cube(1.0), rotation, height));
    for (shape, rotation, height) in dice.into_iter().chain([(ball(0.5), DQuat::IDENTITY, 0.5)]) {
        let mut system =
            RigidSystem::new(vec![BodyParameters { rotation, ..body(shape, [0.0, 4.0, 0.0]) }], ground()).unwrap();
        let (mut deepest, mut slowest, mut fastest) = (0.0f64, 0.0f64, 0.0f64);
        while system.time() < 1.0 {
            system.step(&()).unwrap();
            let now = &system.frame().bodies[0];
            deepest = deepest.max(height - now.center.y);
            (slowest, fastest) = (slowest.min(now.velocity.y), fastest.max(now.velocity.y));
        }
        assert!(
            deepest < 0.03 && fastest < -slowest / 2.0,
            "{height}: {deepest} m deep, {fastest} after {slowest} m/s"
        );
    }
}
