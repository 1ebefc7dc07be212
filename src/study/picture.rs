//! A picture of one frame, made by the window's renderer with no window.

use super::Error;
use crate::error::DeviceError;
use crate::render::{Camera, Look, Pane, Renderer, Scales, Style, frame_all};
use crate::scene::{Setup, ViewSpec};
use crate::world::{Command, ModelCache, World};
use glam::{DVec2, UVec2};
use rayon::prelude::*;
use std::sync::Arc;

/// The world's present frame, ready to draw as its setup says.
pub fn pane(world: &World, setup: &Setup) -> Result<Pane, DeviceError> {
    let scene = &setup.scene;
    let frame = world.detailed_frame();
    let names =
        frame.bodies.iter().map(|body| body.name.as_str()).chain(frame.rigid.bodies.iter().map(|body| &*body.name));
    let colored: Vec<_> = scene.bodies.iter().filter(|body| body.color.is_some()).collect();
    let colors = names.map(|name| colored.iter().find(|body| body.stands_for(name))?.color).collect();
    Ok(Pane {
        colors,
        readings: world.earlier_scene().unwrap_or(scene).readings(&frame),
        ..Pane::new(setup.label.clone(), frame, world.reach(), scene.view.channel())?
    })
}

/// The style that a scene asks for.
pub fn style(view: &ViewSpec) -> Style {
    let &ViewSpec { draw: drawn, wireframe, ghost, forces, trails, probe, .. } = view;
    Style { drawn, wireframe, ghost, forces, trails, probe, ..Style::default() }
}

/// What to draw, and how.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shot {
    /// The frame of a picture, or the last of a film.
    pub frame: usize,
    pub size: UVec2,
    /// Left out, it is the scene's own.
    pub camera: Option<Camera>,
    pub is_dark: bool,
    /// Whether it goes without labels and legend.
    pub is_bare: bool,
}

/// Is called with the share of a job that is done, and returns whether to go on.
pub type Progress<'a> = &'a (dyn Fn(f64) -> bool + Sync);

impl Shot {
    pub fn renderer(&self, model_cache: &ModelCache) -> Result<Renderer, Error> {
        let gpu = model_cache.gpu().map_err(Error::failed)?;
        let most = gpu.device.limits().max_texture_dimension_2d;
        if self.size.max_element() > most {
            return Err(Error::BadInput(format!("error: --size: this GPU draws at most {most} pixels each way")));
        }
        Ok(Renderer::new(gpu))
    }

    pub(super) fn look(&self, setups: &[Setup], panes: &[Pane], scales: Scales) -> Look {
        let view = &setups[0].scene.view;
        let size = self.size.as_dvec2();
        let style = Style { is_dark: self.is_dark, is_bare: self.is_bare, ..style(view) };
        let pixels_per_point = (size.x / 1100.0).min(size.y / 620.0).max(0.7);
        let room = size - DVec2::Y * style.legend_strip(panes, self.size, pixels_per_point);
        let camera = self.camera.unwrap_or_else(|| frame_all(panes, view.corners.is_none(), view.camera.into(), room));
        Look { camera, style, scales, pixels_per_point }
    }
}

/// The worlds of all variants of a scene, stepped together.
pub(super) struct Playback<'a> {
    setups: &'a [Setup],
    worlds: Vec<World>,
    /// How many frames are solved.
    solved: usize,
    comparison: super::Comparison,
}

impl<'a> Playback<'a> {
    pub fn new(setups: &'a [Setup], model_cache: &Arc<ModelCache>) -> Result<Self, Error> {
        // Trails need a timeline, but nothing here goes back in time.
        let worlds = super::worlds(setups, model_cache)?.into_iter().map(|world| world.with_timeline_of(0)).collect();
        Ok(Self { setups, worlds, solved: 0, comparison: Default::default() })
    }

    /// Goes on to this frame. `on_frame` gets the count of solved frames, and returns whether to go on.
    pub fn panes_at(&mut self, frame: usize, on_frame: Progress) -> Result<Vec<Pane>, Error> {
        while self.solved <= frame {
            let command = if self.solved == 0 { Command::Settle } else { Command::Step };
            let outcomes: Vec<_> = self.worlds.par_iter_mut().map(|world| world.apply(command.clone(), &())).collect();
            let explain = |(outcome, setup): (Result<_, _>, _)| outcome.map_err(|error| Error::explain(error, setup));
            outcomes.into_iter().zip(self.setups).try_for_each(explain)?;
            self.solved += 1;
            if !on_frame(self.solved as f64) {
                return Err(Error::stopped());
            }
        }
        let panes =
            self.worlds.par_iter_mut().zip(self.setups).map(|(world, setup)| pane(world, setup).map_err(Error::failed));
        let mut panes = panes.collect::<Result<Vec<_>, _>>()?;
        self.comparison.paint(&mut panes, |_| true);
        Ok(super::overlay(&panes, &self.setups[0].scene.view).map_or(panes, |all| vec![all]))
    }
}

/// Simulates up to the shot's frame and draws it. Returns rows of RGBA.
pub fn picture(
    setups: &[Setup],
    model_cache: &Arc<ModelCache>,
    renderer: &mut Renderer,
    shot: &Shot,
    progress: Progress,
) -> Result<Vec<u8>, Error> {
    let panes = Playback::new(setups, model_cache)?
        .panes_at(shot.frame, &|solved| progress(solved / (shot.frame + 1) as f64))?;
    let mut scales = Scales::default();
    scales.follow(&panes);
    renderer.draw(&panes, &shot.look(setups, &panes, scales), shot.size);
    renderer.read().map_err(Error::failed)
}
