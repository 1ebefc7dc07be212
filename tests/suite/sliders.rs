//! Every slider of every gallery scene, at both its ends.

use pliant::frame::Frame;
use pliant::scene::{Document, gallery};
use pliant::world::{Backend, Command, Error, ModelCache, World};
use rayon::prelude::*;
use std::sync::Arc;

const FRAMES: usize = 3;

/// The scenes and variants whose slider for `dt` reaches beyond the stability limit of an explicit integrator. They must
/// then stop and blame `dt`. No other failure is allowed.
const MAY_EXCEED_STABLE_STEP: [(&str, Option<&str>); 2] =
    [("hanging-column", None), ("plucked-beam", Some("explicit"))];

/// Goes on by some frames, which must all be finite. A failure must leave the last good frame.
fn play(world: &mut World, label: &str) -> Result<Frame, Error> {
    for command in std::iter::once(Command::Settle).chain(std::iter::repeat_n(Command::Step, FRAMES)) {
        let index = world.index();
        let outcome = world.apply(command, &());
        assert!(world.frame().measurements().0.iter().all(|entry| entry.1.is_finite()), "{label}");
        assert!(outcome.is_ok() || world.index() == index, "{label}");
        outcome?;
    }
    Ok(world.frame())
}

/// Returns how the slider ends failed.
fn sweep(name: &str, original: &Document) -> Vec<String> {
    let mut failures = Vec::new();
    let model_cache = Arc::new(ModelCache::new(Backend::Cpu));
    for (variant, setup) in original.setups().unwrap().into_iter().enumerate() {
        let mut world = World::new(setup.scene.clone(), model_cache.clone()).unwrap();
        let fresh = play(&mut world, name).unwrap_or_else(|error| panic!("{name}: {error:?}"));
        for slider in &setup.sliders {
            for value in slider.extremes() {
                let (mut document, label) = (original.clone(), format!("{name}: {} = {value}", slider.spec.path));
                slider.paths.iter().for_each(|path| document.set(variant, path, value.clone()).unwrap());
                world.apply(Command::Edit(document.setups().unwrap().remove(variant).scene), &()).unwrap();
                let may_blow_up = slider.spec.path.ends_with(".dt")
                    && MAY_EXCEED_STABLE_STEP.contains(&(name, setup.name.as_deref()));
                match play(&mut world, &label) {
                    Ok(_) => {}
                    Err(Error::Failed(cause)) if may_blow_up && cause.contains("`dt`") => {}
                    Err(error) => failures.push(format!("{label}: {error:?}")),
                }
            }
        }
        world.apply(Command::Edit(setup.scene), &()).unwrap();
        world.apply(Command::Reset, &()).unwrap();
        (0..FRAMES).for_each(|_| world.apply(Command::Step, &()).unwrap());
        assert_eq!(world.frame().measurements().0, fresh.measurements().0, "{name}");
    }
    failures
}

#[test]
fn no_slider_breaks_a_run_and_reset_repeats_a_fresh_load() {
    let failures: Vec<_> = gallery::ALL.par_iter().flat_map(|entry| sweep(entry.name, &entry.document())).collect();
    assert!(failures.is_empty(), "{failures:#?}");
}
