//! A jelly, pinned at its base, is flicked and wobbles. Prints how far its top has swung in each frame.

use glam::DVec3;
use pliant::body::{Body, Conditions, Gauge, Hold};
use pliant::frame::HoldId;
use pliant::mesh::{Region, Selection, Side, moulds};
use pliant::spring::{Lattice, Parameters, SpringBody, Substance};
use std::sync::Arc;

fn main() -> Result<(), String> {
    let lattice = Lattice::filling(&moulds::jelly(0.1, 0.14), 8000)?;
    let side = |side| Selection::from(Region::side(side)).points(lattice.mesh());
    let conditions = Conditions {
        gravity: DVec3::new(0.0, -9.81, 0.0),
        holds: vec![Hold::fixed(HoldId::Pin(0), side(Side::LowY)?.into(), &lattice.mesh().points)],
        gauges: vec![Gauge { name: "top".into(), nodes: side(Side::HighY)?.into() }],
        ..Conditions::default()
    };
    let gelatine = Substance::Material { young: 8e3, poisson: 0.25, density: 1000.0, damping: None };
    let parameters = Parameters { velocity: DVec3::X * 0.3, ..Parameters::of(gelatine) };

    let mut jelly = SpringBody::new("jelly", lattice, parameters, None)?;
    jelly.set_conditions(Arc::new(conditions));
    println!("{} points, steps of up to {:.2e} s", jelly.lattice().point_count(), jelly.constants().dt);
    for frame in 1..=30 {
        let time = f64::from(frame) / 60.0;
        jelly.advance(time, &()).map_err(|failure| format!("{failure:?}"))?;
        let swing = jelly.frame().measurements.get("top.displacement.x").unwrap_or_default();
        println!("{time:.3} s {:+6.1} mm", 1e3 * swing);
    }
    Ok(())
}
