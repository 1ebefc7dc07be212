//! Throws a die beside its reference twin, then finds the contact constants that follow the twin best.

use glam::{DQuat, DVec3};
use pliant::contact::{Collider, Placed, Solid};
use pliant::mesh::Motion;
use pliant::rigid::{BodyParameters, FitRequest, Reference, RigidSystem, Shape, Surroundings, fit};

fn main() -> Result<(), String> {
    let die = BodyParameters {
        position: DVec3::new(0.0, 0.8, 0.0),
        rotation: DQuat::from_scaled_axis(DVec3::new(0.3, 0.2, 0.5)),
        velocity: DVec3::X,
        reference: Some(Reference::default()),
        ..BodyParameters::new("die", Shape::cuboid(DVec3::splat(0.2))?, 1.0)
    };
    let rest = Placed { solid: Solid::Plane, center: DVec3::ZERO, world_from_own: DQuat::IDENTITY };
    let ground = Collider { name: None, rest, motion: Motion::default() };
    let surroundings = Surroundings { gravity: DVec3::new(0.0, -9.81, 0.0), colliders: vec![ground] };
    println!("{:#?}", die.constants(surroundings.gravity));

    let mut system = RigidSystem::new(vec![die.clone()], surroundings.clone()).map_err(|(_, cause)| cause)?;
    for frame in 1..=120 {
        system.advance(f64::from(frame) / 60.0, &()).map_err(|(_, failure)| format!("{failure:?}"))?;
        if frame % 15 == 0 {
            let bodies = system.frame().bodies;
            println!("{:.2} s: die at {:.3}, twin at {:.3}", system.time(), bodies[0].center, bodies[1].center);
        }
    }

    let request = FitRequest { body: die, surroundings, fps: 60.0, frames: 120 };
    println!("{:#?}", fit(&request, &()).map_err(|error| format!("{error:?}"))?);
    Ok(())
}
