//! A picture of one frame, made by the window's renderer with no window.

use super::Error;
use crate::render::{Look, Pane, Renderer, Scales, frame_all};
use crate::scene::Setup;
use crate::world::{Command, Workshop, World};
use glam::UVec2;
use rayon::prelude::*;
use std::sync::Arc;

/// The world's present frame, ready to draw as its setup says.
pub fn pane(world: &World, setup: &Setup) -> Result<Pane, String> {
    let (scene, frame) = (&setup.scene, world.detailed_frame());
    let names =
        frame.bodies.iter().map(|body| body.name.as_str()).chain(frame.rigid.bodies.iter().map(|body| &*body.name));
    let colored: Vec<_> = scene.bodies.iter().filter(|body| body.color.is_some()).collect();
    let colors = names.map(|name| colored.iter().find(|body| body.stands_for(name))?.color).collect();
    Ok(Pane {
        colors,
        readings: setup.readings(&frame),
        ..Pane::new(setup.label.clone(), frame, world.reach(), scene.view.channel())?
    })
}

/// Simulates up to `frame` and draws it. Returns rows of RGBA. `on_frame` is called after each frame of each setup.
pub fn picture(
    setups: &[Setup],
    workshop: &Arc<Workshop>,
    frame: usize,
    size: UVec2,
    on_frame: &(dyn Fn() + Sync),
) -> Result<Vec<u8>, Error> {
    let failed = |cause: String| Error::Failed(format!("error: {cause}"));
    let gpu = workshop.gpu().map_err(failed)?;
    let most = gpu.device.limits().max_texture_dimension_2d;
    if size.max_element() > most {
        return Err(Error::BadInput(format!("error: --size: this GPU draws at most {most} pixels each way")));
    }
    let simulate = |(world, setup): (World, &Setup)| {
        let mut world = world.with_timeline();
        for command in std::iter::once(Command::Settle).chain(std::iter::repeat_n(Command::Step, frame)) {
            world.apply(command, &()).map_err(|error| Error::explain(error, setup))?;
            on_frame();
        }
        pane(&world, setup).map_err(failed)
    };
    let panes: Vec<Pane> =
        super::worlds(setups, workshop)?.into_par_iter().zip(setups).map(simulate).collect::<Result<_, _>>()?;
    let (view, mut scales) = (&setups[0].scene.view, Scales::default());
    scales.follow(&panes);
    let camera = frame_all(&panes, view.corners.is_none(), view.camera.into(), size.as_dvec2());
    let pixels_per_point = (f64::from(size.x) / 1100.0).min(f64::from(size.y) / 620.0).max(0.7);
    let mut renderer = Renderer::new(gpu);
    renderer.draw(&panes, &Look { camera, style: view.style(), scales, pixels_per_point }, size);
    renderer.read().map_err(failed)
}
