//! A film of a whole run, with one camera and one colour scale from start to end.

use super::Error;
use super::picture::{Playback, Progress, Shot};
use crate::error::WriteError;
use crate::export::{FilmFormat, cannot_write, check_writable, write_atomically};
use crate::render::{Pane, Scales};
use crate::scene::Setup;
use crate::world::ModelCache;
use std::path::Path;
use std::sync::Arc;

/// The scale is known only after the last frame. Frames wait for it in memory, up to about this many bytes; a
/// longer run is simulated twice.
const KEPT_BYTES: usize = 512 << 20;

/// How many frames a palette is chosen from.
const SAMPLES: usize = 6;

/// What a first pass through the run finds.
struct Prepass {
    scales: Scales,
    /// The numbers of the frames that the film will hold.
    frames: Vec<usize>,
    /// The panes of those frames, if they fit in memory.
    kept: Option<Vec<Vec<Pane>>>,
    /// A few frames from all through the run, for the palette. The first is frame 0.
    samples: Vec<Vec<Pane>>,
    failure: Option<Error>,
}

/// Writes frames 0 to `shot.frame`. If the simulation fails, the good frames are written and the failure is returned.
pub fn film(
    setups: &[Setup],
    model_cache: &Arc<ModelCache>,
    shot: &Shot,
    path: &Path,
    progress: Progress,
) -> Result<(), Error> {
    let to_error = |cause: &str| Error::BadInput(cannot_write(path, cause));
    let format = FilmFormat::of(path).ok_or_else(|| to_error("a film is a .gif or an .mp4"))?;
    format.check().map_err(to_error)?;
    if format.fit(shot.size.into()) != shot.size.to_array() {
        return Err(to_error("the sides of an .mp4 are even numbers, and at most 3840 and 2160"));
    }
    check_writable(path).map_err(Error::refused)?;
    let mut renderer = shot.renderer(model_cache)?;
    let fps = setups[0].scene.world.fps;
    let stride = format.stride(shot.size.into(), fps);
    let Prepass { scales, frames, kept, samples, failure } = prepass(setups, model_cache, shot, stride, progress)?;

    let look = shot.look(setups, &samples[0], scales);
    let mut draw = |panes: &[Pane]| {
        renderer.draw(panes, &look, shot.size);
        renderer.read().map_err(|error| WriteError::from(error.message()))
    };
    let failed = |cause: WriteError| Error::Failed(cannot_write(path, cause));
    let drawn_samples = samples.into_iter().map(|panes| draw(&panes));
    let mut film = format.start(shot.size.into(), fps / stride as f64, drawn_samples).map_err(failed)?;
    let mut second_run = kept.is_none().then(|| Playback::new(setups, model_cache)).transpose()?;
    let mut kept = kept.into_iter().flatten();
    let mut next = |frame: usize| {
        let panes = second_run
            .as_mut()
            .map_or_else(|| Ok(kept.next().unwrap_or_default()), |playback| playback.panes_at(frame, &|_| true))?;
        draw(&panes).map_err(failed)
    };
    let mut pixels = next(0)?;
    for (number, &frame) in frames.iter().enumerate() {
        let following = frames.get(number + 1).copied();
        let [time, until] = [frame, following.unwrap_or(frame + stride)].map(|frame| frame as f64 / fps);
        // One picture is encoded while the next is drawn.
        let (added, drawn) = std::thread::scope(|scope| {
            let adding = scope.spawn(|| film.add(&pixels, time, until));
            let drawn = following.map(&mut next).transpose();
            (adding.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), drawn)
        });
        added.map_err(failed)?;
        pixels = drawn?.unwrap_or_default();
        if !progress(0.5 + 0.5 * (number + 1) as f64 / frames.len() as f64) {
            return Err(Error::stopped());
        }
    }
    write_atomically(path, &film.finish().map_err(failed)?).map_err(|error| Error::Failed(error.into()))?;
    failure.map_or(Ok(()), Err)
}

fn prepass(
    setups: &[Setup],
    model_cache: &Arc<ModelCache>,
    shot: &Shot,
    stride: usize,
    progress: Progress,
) -> Result<Prepass, Error> {
    let mut playback = Playback::new(setups, model_cache)?;
    let mut bytes = 0;
    let mut found = Prepass {
        scales: Scales::default(),
        frames: Vec::new(),
        kept: Some(Vec::new()),
        samples: Vec::new(),
        failure: None,
    };
    for frame in (0..shot.frame).step_by(stride).chain([shot.frame]) {
        let panes = match playback.panes_at(frame, &|frame| progress(0.5 * frame / (shot.frame + 1) as f64)) {
            Ok(panes) => panes,
            Err(error) if frame == 0 || error == Error::stopped() => return Err(error),
            Err(error) => return Ok(Prepass { failure: Some(error), ..found }),
        };
        found.scales.cover(&panes);
        found.frames.push(frame);
        if frame * (SAMPLES - 1) >= found.samples.len() * shot.frame {
            found.samples.push(panes.clone());
        }
        bytes += panes.iter().map(rough_bytes).sum::<usize>();
        found.kept = found.kept.filter(|_| bytes < KEPT_BYTES);
        if let Some(kept) = &mut found.kept {
            kept.push(panes.clone());
        }
    }
    Ok(found)
}

fn rough_bytes(pane: &Pane) -> usize {
    let frame = &pane.frame;
    let nodes: usize = frame.bodies.iter().map(|body| body.state.mesh().points.len()).sum();
    2000 + 100 * (nodes + pane.tractions.len() + frame.trace.len())
        + 300 * (frame.rigid.bodies.len() + frame.rigid.contacts.len())
}
