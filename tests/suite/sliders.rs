//! Every slider of every gallery scene, at both its ends.

use pliant::frame::Frame;
use pliant::scene::{Document, gallery};
use pliant::world::{Backend, Command, Error, ModelCache, World};
use rayon::prelude::*;
use std::sync::Arc;

const FRAMES: usize = 3;

/// Goes on by some frames. They stay finite, or the run stops on its last good frame and says why.
fn play(world: &mut World, label: &str) -> Frame {
    for command in std::iter::once(Command::Settle).chain(std::iter::repeat_n(Command::Step, FRAMES)) {
        let index = world.index();
        let outcome = world.apply(command, &());
        assert!(world.frame().measurements().0.iter().all(|entry| entry.1.is_finite()), "{label}");
        match outcome {
            Ok(()) => {}
            Err(Error::Failed(cause)) if cause.contains("body `") && world.index() == index => break,
            Err(error) => panic!("{label}: {error:?}"),
        }
    }
    world.frame()
}

fn sweep(name: &str, original: &Document) {
    let model_cache = Arc::new(ModelCache::new(Backend::Cpu));
    for (variant, setup) in original.setups().unwrap().into_iter().enumerate() {
        let mut world = World::new(setup.scene.clone(), model_cache.clone()).unwrap();
        let fresh = play(&mut world, name);
        for slider in &setup.sliders {
            for value in slider.extremes() {
                let (mut document, label) = (original.clone(), format!("{name}: {} = {value}", slider.spec.path));
                slider.paths.iter().for_each(|path| document.set(variant, path, value.clone()).unwrap());
                world.apply(Command::Edit(document.setups().unwrap().remove(variant).scene), &()).unwrap();
                play(&mut world, &label);
            }
        }
        world.apply(Command::Edit(setup.scene), &()).unwrap();
        world.apply(Command::Reset, &()).unwrap();
        (0..FRAMES).for_each(|_| world.apply(Command::Step, &()).unwrap());
        assert_eq!(world.frame().measurements().0, fresh.measurements().0, "{name}");
    }
}

#[test]
fn no_slider_breaks_a_run_and_reset_repeats_a_fresh_load() {
    gallery::ALL.par_iter().for_each(|entry| sweep(entry.name, &entry.document()));
}
