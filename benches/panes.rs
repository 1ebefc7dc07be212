//! Times comparing and scrubbing, and what a slow solver costs the window: `cargo bench --bench panes`.
//!
//! The window's part needs a graphics adapter, and Linux to tell one thread's processor time.

use egui_kittest::Harness;
use pliant::app::{App, Opened, wgpu_setup};
use pliant::scene::Document;
use pliant::study::{self, Comparison, Source};
use pliant::world::{Command, World};
use std::error::Error;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn beam(across: u32, lines: &str) -> String {
    format!(
        "[view]\ncolor = 'difference'\n[[plot]]\ny = ['b.energy']\n[[body]]\nname = 'b'\nmaterial = {{ young = 1e6, poisson = 0.25 }}\n\
         mesh = {{ shape = 'box', size = [2, 0.4, 0.4], cells = [{}, {across}, {across}] }}\n\
         elements = 'linear'\npin = [{{ select = {{ side = '-x' }} }}]\n{lines}",
        5 * across
    )
}

fn milliseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    1e3 * start.elapsed().as_secs_f64()
}

/// A lattice beside finite elements on a coarser mesh.
fn compare(across: u32) -> Outcome {
    let variants = format!(
        "[[variant]]\nname = 'springs'\nset = {{ 'b.solver' = 'spring' }}\n\
         [[variant]]\nname = 'fem'\nset = {{ 'b.resolution' = {} }}",
        4 * across.pow(3)
    );
    let setups = Document::parse(&beam(across, &variants), "beam", Path::new(""))?.setups()?;
    let mut worlds: Vec<World> =
        study::worlds(&setups, &Arc::default())?.into_iter().map(World::with_timeline).collect();
    let apply = |world: &mut World, command| world.apply(command, &()).expect("the beam is sound");
    worlds.iter_mut().for_each(|world| apply(world, Command::Settle));
    (0..40).for_each(|_| apply(&mut worlds[0], Command::Step));
    let mut panes =
        worlds.iter().zip(&setups).map(|(world, setup)| study::pane(world, setup)).collect::<Result<Vec<_>, _>>()?;
    let (mut comparison, state) = (Comparison::default(), panes[0].frame.bodies[0].state.clone());
    let [first, next] = [(); 2].map(|()| milliseconds(|| comparison.paint(&mut panes, |_| true)));
    let volume = milliseconds(|| assert!(study::volume_change(&*state).is_some()));
    let scrub = milliseconds(|| (0..40).rev().for_each(|index| apply(&mut worlds[0], Command::Rewind(index)))) / 40.0;
    println!("{:>8} {first:>18.2} {next:>8.2} {volume:>8.2} {scrub:>12.3}", state.mesh().points.len());
    Ok(())
}

fn thread_seconds() -> Outcome<f64> {
    let text = std::fs::read_to_string("/proc/thread-self/schedstat")?;
    Ok(1e-9 * text.split(' ').next().unwrap_or_default().parse::<f64>()?)
}

/// Two small lattices, of which the second takes steps of `dt`.
fn window(dt: f64) -> Outcome {
    let variants =
        format!("solver = 'spring'\n[[variant]]\nname = 'a'\n[[variant]]\nname = 'b'\nset = {{ 'b.dt' = {dt:e} }}");
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("beam.toml");
    std::fs::write(&path, beam(2, &variants))?;
    let opened = Opened::new(Source::SceneFile(path), &[], &())?;
    let builder = Harness::builder().with_size([900.0, 560.0]).wgpu_setup(wgpu_setup());
    let mut harness =
        builder.build_eframe(|creation| App::new(creation, opened, Default::default()).expect("it opens"));
    let mut play = |frames: u32| {
        for _ in 0..frames {
            harness.step();
            std::thread::sleep(Duration::from_millis(50));
        }
        let report = harness.state().report();
        (report.panes[0].frame.time, report.statuses[1].seconds)
    };
    let (before, start, used) = (play(20).0, Instant::now(), thread_seconds()?);
    let (after, solve) = play(60);
    let (own, share) = ((thread_seconds()? - used) / 60.0, (after - before) / start.elapsed().as_secs_f64());
    println!("{:>18.2} {:>22.2} {:>25.0}%", 1e3 * solve, 1e3 * own, 100.0 * share);
    Ok(())
}

fn main() -> Outcome {
    println!("  points  difference, first     next   volume   frame back   (ms)");
    [4, 10, 22].into_iter().try_for_each(compare)?;
    println!("\nsecond pane's frame   window's thread, ms   first pane, of real time");
    [2e-4, 2e-6, 1e-7].into_iter().try_for_each(window)
}
