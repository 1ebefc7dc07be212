//! The force of a probe as it goes deep.

use super::probe::collider;
use super::*;
use glam::DQuat;
use pliant::contact::{MeshSolid, Solid};

/// The size of the force at each of `steps` even steps along a line.
fn forces(rig: &mut Rig, solid: Solid, turn: DQuat, [start, end]: [DVec3; 2], steps: u32) -> Vec<f64> {
    rig.conditions.colliders = vec![collider(solid, &[start, end])];
    rig.conditions.colliders[0].rest.world_from_own = turn;
    (0..=steps)
        .map(|step| rig.try_at(f64::from(step) / f64::from(steps)).unwrap().collider_forces[0].length())
        .collect()
}

/// The greatest share by which the force is under an earlier one.
fn greatest_fall(forces: &[f64]) -> f64 {
    let mut most = f64::MIN_POSITIVE;
    let fall = |&force: &f64| {
        most = most.max(force);
        if most > f64::MIN_POSITIVE { 1.0 - force / most } else { 0.0 }
    };
    forces.iter().map(fall).fold(0.0, f64::max)
}

#[test]
fn a_deeper_poke_takes_more_force() {
    let askew = DQuat::from_scaled_axis(DVec3::new(0.5, 0.3, 0.6));
    let probes = [
        ("ball", Solid::Sphere { radius: 0.3 }, DQuat::IDENTITY),
        ("bead", Solid::Sphere { radius: 0.08 }, DQuat::IDENTITY),
        ("box", Solid::Box { half_size: DVec3::splat(0.25) }, DQuat::IDENTITY),
        ("tilted box", Solid::Box { half_size: DVec3::new(0.3, 0.2, 0.15) }, askew),
        ("capsule", Solid::Capsule { radius: 0.12, half_length: 0.25 }, askew),
        ("mesh", Solid::Mesh(MeshSolid::new(&sphere_surface(0.3, 80))), askew),
    ];
    let mut falls = Vec::new();
    for elements in BOTH {
        let mut cube = Rig::new(&soup(block([7; 3], DVec3::splat(2.0))), material(0.3, elements));
        cube.pin("base", Region::side(Side::LowY));
        // Each poke is the place where it enters, and its direction.
        let radial = |at: DVec3| (at.normalize(), -at.normalize());
        let on_ball = [radial(DVec3::Y), radial(DVec3::new(3.0, 3.0, 1.0)), (DVec3::Y, DVec3::new(0.3, -1.0, 0.1))];
        let top = DVec3::new(0.9, 2.0, 1.05);
        let on_cube = [
            (top, DVec3::NEG_Y),
            (top, DVec3::new(0.4, -1.0, -0.2)),
            (DVec3::splat(2.0), DVec3::new(-1.0, -1.1, -0.95)),
        ];
        for (mut rig, pokes) in [(Rig::ball(720, material(0.45, elements)), on_ball), (cube, on_cube)] {
            for ((entry, way), (name, solid, turn)) in
                pokes.iter().flat_map(|poke| probes.iter().map(move |probe| (poke, probe)))
            {
                let path = [-0.5, 0.65].map(|depth| entry + way.normalize() * depth);
                rig.conditions.colliders.clear();
                rig.solve();
                let forces = forces(&mut rig, solid.clone(), *turn, path, 40);
                let fall = greatest_fall(&forces);
                if fall > 0.01 || forces[40] < 1.3 * forces[28] || forces[28] == 0.0 {
                    falls.push(format!("{elements:?} {name} at {entry:.1} along {way:.1}: {fall:.3} {forces:.2?}"));
                }
            }
        }
    }
    assert!(falls.is_empty(), "{}", falls.join("\n"));
}

/// Sneddon (1965): with the contact radius a and l = ln((R + a) / (R - a)), the depth is a l / 2 and the force
/// mu ((R^2 + a^2) l - 2 a R) / (1 - nu). An incompressible half-space does not move sideways, as he assumes.
#[test]
fn a_ball_pressed_deeper_than_its_radius_takes_sneddons_force() {
    let graded = |at: DVec3| (at - 0.5).map(|x| (9.0 * x).sinh() / 90.0).with_z(at.z - 1.0);
    let mesh = soup(block([24, 24, 3], DVec3::ONE).into_iter().map(|corners| corners.map(graded)));
    let (mut rig, radius) = (Rig::new(&mesh, material(0.5, Elements::Linear)), 0.03);
    rig.pin("base", Region::side(Side::LowZ));
    let mut errors = Vec::new();
    for share in [0.6, 0.8, 0.95, 0.99f64] {
        let log = ((1.0 + share) / (1.0 - share)).ln();
        let path = [DVec3::Z * radius, DVec3::Z * radius * (1.0 - share * log / 2.0)];
        let force = forces(&mut rig, Solid::Sphere { radius }, DQuat::IDENTITY, path, 1)[1];
        errors.push(force / (2.0 * radius * radius * ((1.0 + share * share) * log - 2.0 * share)) - 1.0);
    }
    println!("off by {errors:.3?}");
    assert!(errors.iter().all(|error| error.abs() < 0.05), "{errors:?}");
}
