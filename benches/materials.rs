//! Times typed energies beside built-in ones, and the test bench: `cargo bench --bench materials`.

use pliant::material::Model;
use pliant::material::bench::{Stress, Test};
use pliant::material::typed::PRESETS;
use pliant::scene::{Document, MaterialSpec, value_of};
use pliant::study::lab::{Curve, Specimen, fit_material};
use pliant::world::{Command, World};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

const FRAMES: usize = 40;
const ROUNDS: usize = 5;

fn milliseconds<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), 1e3 * start.elapsed().as_secs_f64())
}

fn material(model: Model, energy: Option<&str>, params: &[(&str, f64)]) -> MaterialSpec {
    let params = params.iter().map(|&(name, value)| (name.into(), value)).collect();
    let (young, poisson, energy) = (Some(1e7), Some(0.45), energy.map(String::from));
    MaterialSpec { model, young, poisson, energy, params, ..MaterialSpec::default() }
}

/// Milliseconds for each frame of bending and twisting a beam of 15,360 linear tetrahedra.
fn drag(material: &MaterialSpec) -> Result<f64, String> {
    let text = format!(
        "[[body]]\nname = 'b'\nelements = 'linear'\nmaterial = {}\n\
         mesh = {{ shape = 'box', size = [2, 0.4, 0.4], cells = [40, 8, 8] }}\n\
         pin = [{{ select = {{ side = '-x' }} }}]\n[[body.handle]]\nselect = {{ side = '+x' }}\n\
         keys = [{{ time = 0 }}, {{ time = {}, translate = [-0.2, 0.9, 0.2], rotate = [64, 0, 64] }}]",
        value_of(material),
        FRAMES as f64 / 60.0
    );
    let scene = Document::parse(&text, "beam", Path::new(""))?.setups()?.remove(0).scene;
    let mut world = World::new(scene, Arc::default()).map_err(|fault| fault.message)?;
    world.apply(Command::Settle, &()).map_err(|error| format!("{error:?}"))?;
    let (outcome, took) = milliseconds(|| (0..FRAMES).try_for_each(|_| world.apply(Command::Step, &())));
    outcome.map(|()| took / FRAMES as f64).map_err(|error| format!("{error:?}"))
}

/// The best time of each. They take turns, so that both meet the same load on the machine.
fn drags<const N: usize>(materials: [MaterialSpec; N]) -> Result<[f64; N], String> {
    let mut best = [f64::INFINITY; N];
    for index in (0..N).cycle().take(N * ROUNDS) {
        best[index] = best[index].min(drag(&materials[index])?);
    }
    Ok(best)
}

fn energies() -> Result<(), String> {
    println!("a frame of dragging   built in     typed     ratio");
    for (model, text) in Model::ALL.iter().filter_map(|&model| Some((model, model.typed()?))) {
        let [plain, typed] = drags([material(model, None, &[]), material(Model::Custom, Some(text), &[])])?;
        println!("{:20} {plain:9.2} {typed:9.2} {:9.2}", model.name(), typed / plain);
    }
    println!("\nstarting point         compile      plot  dragging");
    let stretches: Vec<f64> = (0..=160).map(|k| 0.5 + f64::from(k) / 80.0).collect();
    for preset in PRESETS {
        let spec = material(Model::Custom, Some(preset.energy), preset.params);
        let (compiled, compile) = milliseconds(|| spec.material());
        let plot = milliseconds(|| Test::Uniaxial.stresses(&compiled, Stress::Nominal, &stretches)).1;
        println!("{:20} {compile:9.3} {plot:9.3} {:9.2}", preset.name, drags([spec])?[0]);
    }
    Ok(())
}

fn fits() -> Result<(), String> {
    println!("\nrows of a curve           read  fit Ogden");
    let (ogden, mut random) = (&PRESETS[3], fastrand::Rng::with_seed(1));
    for rows in [30, 3000, 300_000] {
        let row = |k: u32| {
            let s = 1.0 + 3.0 * f64::from(k) / f64::from(rows);
            let stress = 0.6 * (s.powf(0.3) - s.powf(-1.65)) + 0.002 * (s.powi(5) - s.powi(-4)) + 0.02 * random.f64();
            format!("{k};{:.5};{stress:.5}\n", 100.0 * (s - 1.0)).replace('.', ",")
        };
        let text = "Time;Strain (%);Stress (MPa)\n".to_string() + &(0..rows).map(row).collect::<String>();
        let (curve, read) = milliseconds(|| Curve::parse(&text, Specimen::default()));
        let (spec, curve) = (material(Model::Custom, Some(ogden.energy), ogden.params), curve?);
        let (fit, took) = milliseconds(|| fit_material(&spec, &curve, &[], &()));
        println!("{:<20} {read:9.2} {took:10.0}", fit?.points);
    }
    Ok(())
}

fn main() -> Result<(), String> {
    println!("milliseconds, on {} threads\n", rayon::current_num_threads());
    rayon::scope(|_| energies().and_then(|()| fits()))
}
