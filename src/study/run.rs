//! Simulating with no window, and writing the results.

use super::Error;
use super::results::Results;
use crate::frame::{Frame, Measurements};
use crate::scene::{Scene, Setup};
use crate::world::{Command, ModelCache, World};
use rayon::prelude::*;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// The last frame. Left out, the scene's duration decides.
    pub frames: Option<usize>,
    /// The folder for the results. Left out, nothing is written.
    pub out: Option<PathBuf>,
    /// Meshes are written at every so many frames and at the last; with 0, at the last only.
    pub every: usize,
    /// The scene file that the run came from, which it must not overwrite.
    pub given: Option<PathBuf>,
}

/// A run checks for self-intersection once in this many frames, and at its end.
const SELF_CONTACT_FRAMES: usize = 30;

/// How one variant's run went.
pub struct Summary {
    pub variant: Option<String>,
    pub last: Frame,
    /// The time spent on simulation, without the writing.
    pub seconds: f64,
    /// One for each deformable body.
    pub totals: Vec<SolveTotals>,
    /// The scene that repeats the run.
    pub scene_file: Option<PathBuf>,
}

/// Over all frames of a run.
#[derive(Clone, Copy, Debug, Default)]
pub struct SolveTotals {
    pub iterations: usize,
    /// The most elements that were inverted at once.
    pub max_inverted: usize,
}

/// Runs each setup to its end, side by side. `on_frame` is called after every frame of every one.
pub fn run(
    setups: &[Setup],
    model_cache: &Arc<ModelCache>,
    options: &RunOptions,
    on_frame: &(dyn Fn() + Sync),
) -> Result<Vec<Summary>, Error> {
    let worlds = super::worlds(setups, model_cache)?;
    // One variant's failure does not stop the others.
    let outcomes: Vec<_> =
        worlds.into_par_iter().zip(setups).map(|(world, setup)| run_one(world, setup, options, on_frame)).collect();
    outcomes.into_iter().collect()
}

fn run_one(
    mut world: World,
    setup: &Setup,
    options: &RunOptions,
    on_frame: &(dyn Fn() + Sync),
) -> Result<Summary, Error> {
    let last = options.frames.unwrap_or(setup.scene.last_frame());
    let mut seconds = 0.0;
    let mut totals = vec![SolveTotals::default(); world.frame().bodies.len()];
    let constants = world.constants();
    let mut self_contact = None;
    let mut advance = |command: Command| {
        let start = Instant::now();
        world.apply(command, &()).map_err(|error| Error::explain(error, setup))?;
        let mut frame = world.frame();
        if frame.index % SELF_CONTACT_FRAMES == SELF_CONTACT_FRAMES - 1 || frame.index == last {
            self_contact = self_contact.or_else(|| world.self_contact());
        }
        frame.notes.extend(self_contact);
        seconds += start.elapsed().as_secs_f64();
        for (total, body) in totals.iter_mut().zip(&frame.bodies) {
            let convergence = body.status.convergence.unwrap_or_default();
            total.iterations += convergence.iterations;
            total.max_inverted = total.max_inverted.max(convergence.inverted);
        }
        on_frame();
        Ok(frame)
    };
    // Earlier results are replaced only once the scene has been solved once.
    let mut frame = advance(Command::Settle)?;
    let folder = options.out.as_ref().map(|out| setup.name.iter().fold(out.clone(), |out, variant| out.join(variant)));
    let results = folder.map(|folder| {
        Results::create(&folder, &repeating(&setup.scene, &constants, last), &frame, options.given.as_deref())
    });
    let mut results = results.transpose().map_err(Error::BadInput)?;
    let outcome = loop {
        let is_due = frame.index == last || (options.every > 0 && frame.index.is_multiple_of(options.every));
        let mut step = || (frame.index < last).then(|| advance(Command::Step));
        // A frame is written while the next is solved.
        let (next, written) = match &mut results {
            Some(results) => rayon::join(step, || results.add(&frame, is_due)),
            None => (step(), Ok(())),
        };
        written.map_err(Error::Failed)?;
        match next {
            None => break Ok(()),
            Some(Ok(next)) => frame = next,
            Some(Err(error)) => break Err(error),
        }
    };
    let scene_file = results.map(|results| results.finish(&frame)).transpose().map_err(Error::Failed)?;
    outcome.map(|()| Summary { variant: setup.name.clone(), last: frame, seconds, totals, scene_file })
}

/// The scene with its defaults written out, and ending at frame `last`.
fn repeating(scene: &Scene, constants: &[Measurements], last: usize) -> Scene {
    let mut repeat = scene.clone();
    repeat.world.duration = Some(last as f64 / scene.world.fps);
    for (body, constants) in repeat.bodies.iter_mut().zip(constants) {
        body.complete(constants, 1.0 / scene.world.fps, scene.bodies.len() > 1 || body.repeat.is_some())
    }
    repeat
}
