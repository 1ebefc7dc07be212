//! Times sweeps, on one thread and on all, and the encoding and making of films.

use glam::UVec2;
use pliant::export::FilmFormat;
use pliant::scene::gallery;
use pliant::study::{self, Shot, Sweep, SweepOptions, Variation};
use pliant::world::ModelCache;
use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

/// Seconds for so many static solves of the plate with a hole.
fn sweep(runs: usize, triangles: usize) -> Result<f64, study::Error> {
    let folder = tempfile::tempdir().expect("a folder for the table");
    let vary = |path: &str, values| Variation { path: path.into(), values };
    let moduli = (1..=runs).map(|run| format!("{run}e6")).collect();
    let variations = vec![vary("plate.resolution", vec![triangles.to_string()]), vary("plate.material.young", moduli)];
    let options =
        SweepOptions { variations, frames: Some(0), out: folder.path().into(), shard: pliant::study::Shard::WHOLE };
    let (document, start) = (gallery::find("plate-with-hole").expect("it is there").document(), Instant::now());
    Sweep::new(&document, &options)?.run(&Arc::default(), &|_, failure| assert!(failure.is_none()))?;
    Ok(start.elapsed().as_secs_f64())
}

fn films(size: UVec2, model_cache: &Arc<ModelCache>) -> Result<(), Box<dyn Error>> {
    const FRAMES: usize = 24;
    let setups = gallery::find("cantilever-swing")?.document().setups()?;
    let shot = |frame| Shot { frame, size, ..Shot::default() };
    let (mut renderer, folder) = (shot(0).renderer(model_cache)?, tempfile::tempdir()?);
    let pictures =
        (0..FRAMES).map(|frame| study::picture(&setups, model_cache, &mut renderer, &shot(frame), &|_| true));
    let pictures = pictures.collect::<Result<Vec<_>, _>>()?;
    for (format, name) in [(FilmFormat::Gif, "a.gif"), (FilmFormat::Mp4, "a.mp4")] {
        let each = |start: Instant| 1e3 * start.elapsed().as_secs_f64() / FRAMES as f64;
        let start = Instant::now();
        let mut film = format.start(size.into(), 1.0, pictures.iter().step_by(4).cloned().map(Ok))?;
        (0..).zip(&pictures).try_for_each(|(time, pixels)| film.add(pixels, time.into(), (time + 1).into()))?;
        let (kilobytes, encoding, start) = (film.finish()?.len() / FRAMES / 1000, each(start), Instant::now());
        study::film(&setups, model_cache, &shot(FRAMES - 1), &folder.path().join(name), &|_| true)?;
        println!(
            "{format:?} of {size}, a frame: {kilobytes} kB, {encoding:.1} ms to encode, {:.1} ms in all",
            each(start)
        );
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let one = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    for (runs, triangles) in [(2000, 100), (200, 4000), (16, 40_000)] {
        let (alone, together) = (one.install(|| sweep(runs, triangles))?, sweep(runs, triangles)?);
        let threads = rayon::current_num_threads();
        println!("{runs} runs of {triangles} triangles: {alone:.2} s on one thread, {together:.2} s on {threads}");
    }
    let model_cache = Arc::new(ModelCache::default());
    println!("drawn by {}", model_cache.gpu()?.info.name);
    [[640, 360], [1280, 720], [1920, 1080]].into_iter().try_for_each(|size| films(size.into(), &model_cache))
}
