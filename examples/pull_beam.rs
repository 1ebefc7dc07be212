//! The finite-element solver alone, with no scene: bends a beam and prints the force that it takes.

use glam::DVec3;
use pliant::body::{Body, Conditions, Hold};
use pliant::fem::{FemBody, Method, Model};
use pliant::frame::HoldId;
use pliant::material::{self, Lame, Material};
use pliant::mesh::{Key, Region, Selection, Side, shapes};
use std::sync::Arc;

fn main() -> Result<(), String> {
    let mesh = Arc::new(shapes::cuboid(DVec3::new(1.0, 0.2, 0.2), [30, 6, 6]));
    let hold = |id, side| {
        Ok::<_, String>(Hold::fixed(id, Selection::from(Region::side(side)).points(&mesh)?.into(), &mesh.points))
    };
    let (wall, mut tip) = (hold(HoldId::Pin(0), Side::LowX)?, hold(HoldId::Handle(0), Side::HighX)?);
    tip.motion.keys = vec![Key::default(), Key { time: 1.0, translate: DVec3::Y * 0.5, rotate: DVec3::ZERO }];

    let rubber = Material::new(material::Model::NeoHookean, Lame::from_young(1e6, 0.45), 1000.0);
    let mut beam = FemBody::new("beam", Arc::new(Model::new(mesh.clone())?), rubber, Method::Lagged);
    beam.set_conditions(Arc::new(Conditions { holds: vec![wall, tip], ..Conditions::default() }));
    for step in 0..=10 {
        beam.advance(f64::from(step) / 10.0, &()).map_err(|failure| format!("{failure:?}"))?;
        let tip = &beam.frame().holds[1];
        println!("lifted {:.2} m with {:6.1} N", tip.pose.translate.y, tip.force.y);
    }
    Ok(())
}
