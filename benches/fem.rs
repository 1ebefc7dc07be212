//! Times what a user waits for with finite elements: `cargo bench --bench fem`.

use pliant::render::Pane;
use pliant::scene::{Document, Setup};
use pliant::world::{Command, World};
use std::error::Error;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

const FRAMES: usize = 40;

fn beam(across: u32, elements: &str, assignments: &[&str]) -> Result<Setup, String> {
    let text = format!(
        "[[body]]\nname = 'b'\nelements = '{elements}'\n\
         mesh = {{ shape = 'box', size = [2, 0.4, 0.4], cells = [{}, {across}, {across}] }}\n\
         material = {{ young = 1e7, poisson = 0.45 }}\npin = [{{ select = {{ side = '-x' }} }}]\n\
         [[body.handle]]\nselect = {{ side = '+x' }}\n\
         keys = [{{ time = 0 }}, {{ time = {}, translate = [-0.2, 0.9, 0.2], rotate = [64, 0, 64] }}]",
        5 * across,
        FRAMES as f64 / 60.0
    );
    let mut document = Document::parse(&text, "beam", Path::new(""))?;
    assignments.iter().try_for_each(|assignment| document.override_with(assignment))?;
    Ok(document.setups()?.remove(0))
}

fn milliseconds<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), 1e3 * start.elapsed().as_secs_f64())
}

fn apply(world: &mut World, commands: impl IntoIterator<Item = Command>) -> Result<f64, String> {
    let (outcome, took) = milliseconds(|| commands.into_iter().try_for_each(|command| world.apply(command, &())));
    outcome.map(|()| took).map_err(|error| format!("{error:?}"))
}

fn row((elements, across): (&str, u32)) -> Result<(), String> {
    let setup = beam(across, elements, &[])?;
    let (world, analysis) = milliseconds(|| World::new(setup.scene.clone(), Arc::default()));
    let mut world = world.map_err(|fault| fault.message)?;
    let first = apply(&mut world, [Command::Settle])?;
    let drag = apply(&mut world, vec![Command::Step; FRAMES])? / FRAMES as f64;
    let slider = apply(
        &mut world,
        [Command::Edit(beam(across, elements, &["b.material.young=1.2e7"])?.scene), Command::Settle],
    )?;
    let channel = pliant::scene::ViewSpec::channels().into_iter().find(|channel| channel.name() == "von_mises");
    let (pane, colouring) = milliseconds(|| Pane::new(None, world.frame(), world.reach(), channel));
    apply(&mut world, [Command::Edit(beam(across, elements, &["b.method=newton"])?.scene), Command::Reset])?;
    let newton = apply(&mut world, vec![Command::Step; 4])? / 4.0;
    let count = pane?.frame.bodies[0].state.mesh().cell_count();
    println!("{elements:9} {count:10} {analysis:9.1} {first:9.1} {drag:9.2} {newton:9.1} {slider:9.1} {colouring:9.2}");
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("milliseconds, on {} threads", rayon::current_num_threads());
    println!("elements  tetrahedra  analysis     first      drag    Newton    slider    stress");
    let linear = [4, 8, 12, 19].map(|across| ("linear", across));
    let quadratic = [4, 6, 8].map(|across| ("quadratic", across));
    Ok(rayon::scope(|_| linear.into_iter().chain(quadratic).try_for_each(row))?)
}
