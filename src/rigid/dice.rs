//! The two scenes of falling dice by which the solver is timed.

use super::{BodyParameters, Shape, Surroundings};
use crate::contact::{Collider, Placed, Solid};
use crate::mesh::Motion;
use glam::{DQuat, DVec3, DVec4};

/// Metres. Each die weighs one kilogram.
pub const EDGE: f64 = 0.1;
/// From the middle of the pile to each wall, in metres.
pub const HALF_WIDTH: f64 = 0.45;

/// A square of dice 0.5 m apart, from 0.15 to 0.3 m above the ground.
pub fn drop(count: usize) -> (Vec<BodyParameters>, Surroundings) {
    let side = (count as f64).sqrt().ceil() as usize;
    let across = |index: usize| (index as f64 - side as f64 / 2.0) * 0.5;
    let place = |index, chance: f64| DVec3::new(across(index % side), 0.15 + 0.15 * chance, across(index / side));
    (dice(count, place), planes(&[]))
}

/// Layers of 25 dice, 0.18 m apart, between four walls.
pub fn pile(count: usize) -> (Vec<BodyParameters>, Surroundings) {
    let across = |index: usize| ((index % 5) as f64 - 2.0) * 0.18;
    let place = |index, _| DVec3::new(across(index), 0.1 + (index / 25) as f64 * 0.18, across(index / 5));
    (dice(count, place), planes(&[DVec3::X, DVec3::NEG_X, DVec3::Z, DVec3::NEG_Z]))
}

/// Each turned at random, in the same way every time.
fn dice(count: usize, place: impl Fn(usize, f64) -> DVec3) -> Vec<BodyParameters> {
    let shape = Shape::cuboid(DVec3::splat(EDGE)).expect("a die is a sound box");
    let mut random = fastrand::Rng::with_seed(1);
    let die = |index: usize| {
        let mut draws = std::iter::repeat_with(|| DVec4::from_array([(); 4].map(|()| 2.0 * random.f64() - 1.0)));
        let turn = draws.find(|draw| draw.length() <= 1.0).unwrap_or(DVec4::W);
        BodyParameters {
            position: place(index, random.f64()),
            rotation: DQuat::from_vec4(turn.normalize()),
            ..BodyParameters::new(&format!("die-{index}"), shape.clone(), 1.0)
        }
    };
    (0..count).map(die).collect()
}

/// The ground, and a wall that faces each of `walls`.
fn planes(walls: &[DVec3]) -> Surroundings {
    let plane = |center, normal| Collider {
        name: None,
        rest: Placed { solid: Solid::Plane, center, world_from_own: DQuat::from_rotation_arc(DVec3::Y, normal) },
        motion: Motion::default(),
    };
    let walls = walls.iter().map(|&normal| plane(-HALF_WIDTH * normal, normal));
    let colliders = [plane(DVec3::ZERO, DVec3::Y)].into_iter().chain(walls).collect();
    Surroundings { gravity: DVec3::new(0.0, -9.81, 0.0), colliders }
}
