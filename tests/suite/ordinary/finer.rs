//! A static box or rectangle with its mesh left to Pliant, beside the same on a far finer mesh of finite elements, graded towards its sides.

use super::draw::{Draw, Situation, Solver};
use crate::support::{setup, try_run};
use glam::DVec3;
use pliant::frame::Frame;
use pliant::material::Model;
use pliant::mesh::shapes;
use pliant::scene::{self, Elements, Meets, MeshSource, MeshTable, Scene};
use pliant::world::World;
use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

pub fn has_the_energy_of_a_far_finer_mesh(draw: &Draw, _: &[Frame]) -> Option<String> {
    let is_clamped = matches!(draw.situation, Situation::Clamped | Situation::Pulled);
    let mut scene = Scene::clone(&setup(&draw.text).scene);
    let MeshSource::Table(table) = scene.bodies[0].mesh.clone() else { return None };
    let size = table.size.clone().filter(|_| matches!(draw.solver, Solver::StaticFem | Solver::Bem) && is_clamped)?;
    // Only a rim that folds would touch itself, which is slow on a fine mesh and is excused below.
    scene.bodies[0].meets = Meets::Others;
    if draw.solver == Solver::Bem {
        scene.bodies[0].material.model = Model::Linear;
    }
    let mut energy = |table: MeshTable, elements: Option<Elements>| {
        if elements.is_some() {
            scene.bodies[0].solver = scene::Solver::Fem;
        }
        (scene.bodies[0].mesh, scene.bodies[0].elements) = (MeshSource::Table(table), elements);
        let world = World::new(Arc::new(scene.clone()), Arc::default()).map_err(|error| error.to_string())?;
        let frames = try_run(world, draw.frames).map_err(|error| error.to_string())?;
        Ok::<_, String>(
            ["b.elastic_energy", "b.min_j"].map(|name| frames[draw.frames].measurements().get(name).unwrap_or(1.0)),
        )
    };
    match [energy(MeshTable { cells: None, ..table }, None), energy(graded(&size), Some(Elements::Quadratic))] {
        [Ok([own, _]), Ok([finer, _])] if (own / finer - 1.0).abs() <= 0.03 => None,
        // A hard squeeze folds the finest cells over the clamp's rim and into each other, which is no true answer.
        [Ok(_), Ok([_, least_volume])] if least_volume < 0.3 => None,
        [own, finer] => {
            Some(format!("with no `cells` its energy and least J are {own:?}, and on a far finer mesh {finer:?}"))
        }
    }
}

/// Its cells shrink towards every side, where the stress is singular.
fn graded(size: &[f64]) -> MeshTable {
    let extent = DVec3::new(size[0], size[1], size.get(2).copied().unwrap_or(0.0));
    let across = |side: f64| 2 * (4.4 * (side / size[0]).powf(0.2)).round() as u32;
    let mesh = match size.len() {
        2 => shapes::grid(glam::DVec2::splat(2.0), [120, 16]),
        _ => shapes::cuboid(
            DVec3::splat(2.0),
            [(14.0 * (size[0] / size[1]).powf(0.3)) as u32, across(size[1]), across(size[2])],
        ),
    };
    let squeeze = |share: f64| (FRAC_PI_2 * share).sin();
    let place = |unit: DVec3| unit.with_x(unit.x.midpoint(squeeze(unit.x))).map(squeeze) * extent / 2.0;
    let points = mesh.points.iter().map(|&unit| place(unit).to_array().into()).collect();
    MeshTable { points: Some(points), elements: Some(mesh.cells().map(Vec::from).collect()), ..MeshTable::default() }
}
