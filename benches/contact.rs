//! Times hard contact with default settings: `cargo bench --bench contact`.

use pliant::scene::{Document, gallery};
use pliant::world::{Command, World};
use std::path::Path;
use std::time::Instant;

const GROUND: &str = "[[collider]]\nshape = 'plane'\n";

/// Milliseconds for each frame, as the least of some runs. `None` is the scene's own count of frames.
fn time(document: &Document, frames: Option<usize>, runs: usize) -> Result<f64, String> {
    let scene = document.setups()?.remove(0).scene;
    let frames = frames.unwrap_or(scene.last_frame());
    let mut least = f64::INFINITY;
    for _ in 0..runs {
        let mut world = World::new(scene.clone(), Default::default()).map_err(|fault| fault.message)?;
        let mut apply = |command| world.apply(command, &()).map_err(|error| format!("{error:?}"));
        apply(Command::Settle)?;
        let start = Instant::now();
        (0..frames).try_for_each(|_| apply(Command::Step))?;
        least = least.min(1e3 * start.elapsed().as_secs_f64() / frames as f64);
    }
    Ok(least)
}

fn parsed(text: &str) -> Result<Document, String> {
    Ok(Document::parse(text, "scene", Path::new(""))?)
}

/// A drag in which nothing touches.
fn drag(name: &str, mesh: &str, elements: &str) -> Result<(), String> {
    let scene = |meets: &str| {
        parsed(&format!(
            "[world]\ngravity = [0, 0, 0]\n[[body]]\nname = 'b'\nmesh = {mesh}\nelements = '{elements}'\nmeets = '{meets}'\n\
             pin = [{{ select = {{ side = '-y', depth = 0.02 }} }}]\n[[body.handle]]\nselect = {{ side = '+y', depth = 0.02 }}\n\
             keys = [{{ time = 0 }}, {{ time = 0.667, translate = [0.4, -0.1, 0.1], rotate = [0, 20, -40] }}]"
        ))
    };
    let [with, without] = [time(&scene("all")?, Some(40), 3)?, time(&scene("others")?, Some(40), 3)?];
    println!(
        "a drag of {name}, {elements}: {with:.2}, and {without:.2} with no self-contact: {:+.0}%",
        100.0 * (with / without - 1.0)
    );
    Ok(())
}

fn tower(count: usize) -> Result<f64, String> {
    let text = format!(
        "{GROUND}[[body]]\nname = 'b'\nmode = 'dynamic'\nmesh = {{ shape = 'box', size = [0.2, 0.05, 0.2], cells = [3, 1, 3] }}\n\
         position = [0, 0.025, 0]\nrepeat = {{ count = [1, {count}, 1], spacing = [0, 0.05, 0] }}"
    );
    time(&parsed(&text)?, Some(60), 2)
}

fn run() -> Result<(), String> {
    println!("milliseconds a frame, on {} threads", rayon::current_num_threads());
    for elements in ["linear", "quadratic"] {
        drag("a beam", "{ shape = 'box', size = [0.2, 1, 0.2], cells = [6, 30, 6] }", elements)?;
        drag("a cactus", "{ shape = 'cactus', length = 1 }\nrefine_at = []", elements)?;
    }
    let [low, high] = [tower(2)?, tower(20)?];
    println!("a tower of 2: {low:.2}, and of 20: {high:.2}: {:.1} times", high / low);
    for mesh in ["shape = 'box', size = [0.2, 0.2, 0.2]", "shape = 'jelly', radius = 0.1"] {
        let jelly = parsed(&format!(
            "{GROUND}[[body]]\nname = 'b'\nmode = 'dynamic'\nmesh = {{ {mesh} }}\nposition = [0, 0.3, 0]\n\
             rotation = [10, 0, 20]\nmaterial = {{ young = 1e5, poisson = 0.45 }}"
        ))?;
        let [first, all] = [time(&jelly, Some(60), 1)?, time(&jelly, Some(240), 1)?];
        println!("a dropped jelly of {mesh}: {first:.2} over 1 s, and {all:.2} over 4 s");
    }
    for entry in gallery::ALL.iter().filter(|entry| entry.chapter == "Soft contact") {
        println!("{}: {:.2}", entry.name, time(&entry.document(), None, 1)?);
    }
    Ok(())
}

fn main() -> Result<(), String> {
    rayon::scope(|_| run())
}
