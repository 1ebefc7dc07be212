//! A boundary-element ball under a haptic device: the force a thousand times a second, the surface sixty times.
//!
//! Run it with `cargo run --release --example haptic_loop`.

use glam::DVec3;
use pliant::bem::{BemBody, Parameters, Surface};
use pliant::body::{Body, Conditions, Hold};
use pliant::frame::HoldId;
use pliant::mesh::{Key, Pose, Region, Selection, Side, sphere_surface};
use std::sync::Arc;

const FINGER: HoldId = HoldId::Handle(0);

/// Stands in for the device: a finger that presses 1 cm in and comes out again in one second.
fn read_device(time: f64) -> Pose {
    Pose { translate: DVec3::NEG_Y * 0.01 * (std::f64::consts::PI * time).sin(), rotate: DVec3::ZERO }
}

fn main() -> Result<(), String> {
    let surface = Surface::new(&sphere_surface(0.05, 1280))?;
    let mesh = surface.mesh().clone();
    let hold = |id, region: Region| {
        Selection::from(region).points(&mesh).map(|nodes| Hold::fixed(id, nodes.into(), &mesh.points))
    };
    let base = hold(HoldId::Pin(0), Region { depth: Some(0.25), ..Region::side(Side::LowY) })?;
    let finger = hold(FINGER, Region::ball(DVec3::Y * 0.05, 0.015))?;
    let mut conditions = Conditions { holds: vec![base, finger], ..Conditions::default() };

    let mut body = BemBody::new("ball", surface, Parameters { shear: 1e4, poisson: 0.5, ..Parameters::default() })?;
    body.set_conditions(Arc::new(conditions.clone()));
    // This is the slow part. Ask for a new response whenever the finger touches another place.
    let response = body.handle_response(FINGER, 0.0, &()).map_err(|failure| format!("{failure:?}"))?;
    let response = response.ok_or("there is no such handle")?;

    println!("time (s)  depth (mm)  force alone (N)  from the whole surface (N)");
    for tick in 0..=1000 {
        let time = f64::from(tick) / 1000.0;
        let pose = read_device(time);
        let felt = -response.force(pose);
        if tick % 16 == 0 {
            conditions.holds[1].motion.keys = vec![Key { time, translate: pose.translate, rotate: pose.rotate }];
            body.set_conditions(Arc::new(conditions.clone()));
            body.advance(time, &()).map_err(|failure| format!("{failure:?}"))?;
            let drawn = -body.frame().holds[1].force;
            println!("{time:8.3}  {:10.2}  {:15.4}  {:26.4}", -1e3 * pose.translate.y, felt.y, drawn.y);
        }
    }
    Ok(())
}
