//! Edits, interruption, checkpoints and repeatability.

use super::probe::collider;
use super::*;
use pliant::body::Observer;
use pliant::contact::Solid;
use std::sync::Mutex;

/// Asks to stop at every `period`-th look, and keeps the tasks that it was told of.
struct Impatient {
    period: usize,
    tasks: Mutex<Vec<String>>,
}

impl Impatient {
    fn every(period: usize) -> Self {
        Self { period, tasks: Mutex::default() }
    }
}

impl Observer for Impatient {
    fn preparing(&self, task: &str, share: f64) {
        assert!((0.0..=1.0).contains(&share));
        self.tasks.lock().unwrap().push(task.into());
    }

    fn wants_stop(&self) -> bool {
        self.tasks.lock().unwrap().len() % self.period == self.period - 1
    }
}

/// A ball under gravity, with a handle and a probe that moves for a second.
fn busy(elements: Elements) -> Rig {
    let mut rig = Rig::ball(if elements == Elements::Quadratic { 180 } else { 720 }, material(0.3, elements));
    rig.conditions.gravity = DVec3::NEG_Y * 1e-5;
    rig.handle("finger", Region::ball(DVec3::X, 0.5), DVec3::Z * 0.1);
    rig.conditions.colliders =
        vec![collider(Solid::Sphere { radius: 0.5 }, &[DVec3::Y * 1.4, DVec3::new(-0.4, 1.2, 0.0)])];
    rig
}

fn numbers(frame: &BodyFrame) -> Vec<f64> {
    let fields = (0..frame.state.fields().len()).flat_map(|index| frame.state.field(index).unwrap());
    fields.chain(frame.measurements.0.iter().map(|entry| entry.1)).collect()
}

#[test]
fn results_depend_on_neither_the_threads_nor_the_filling() {
    for elements in ALL {
        let run = |threads: usize, slices: usize| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                let mut rig = busy(elements);
                assert_eq!(rig.body.fill_some(), None);
                rig.solve();
                let shares: Vec<f64> = std::iter::from_fn(|| rig.body.fill_some()).take(slices).collect();
                assert!(shares.is_sorted() && (shares.len() == slices || shares.last() == Some(&1.0)));
                numbers(&rig.try_at(1.0).unwrap())
            })
        };
        let plain = run(1, 0);
        assert!(plain == run(1, 1) && plain == run(3, 0) && plain == run(2, usize::MAX));
    }
}

#[test]
fn a_checkpoint_replays_exactly() {
    let mut rig = busy(Elements::Linear);
    let (first, checkpoint) = (rig.solve(), rig.body.checkpoint());
    let later = numbers(&rig.try_at(1.0).unwrap());
    rig.body.set_parameters(material(0.1, Elements::Constant)).unwrap();
    assert!(numbers(&rig.body.frame()) == later && numbers(&rig.try_at(1.0).unwrap()) != later);
    rig.body.set_parameters(material(0.3, Elements::Linear)).unwrap();
    rig.body.restore(&checkpoint);
    assert!(numbers(&rig.body.frame()) == numbers(&first) && numbers(&rig.try_at(1.0).unwrap()) == later);
}

#[test]
fn the_shear_modulus_only_rescales() {
    let mut rig = Rig::ball(320, material(0.3, Elements::Linear));
    rig.handle("finger", Region::ball(DVec3::Y, 0.5), DVec3::X * 0.1);
    let force = measured(&rig.solve(), "finger.force");
    rig.body.set_parameters(Parameters { shear: 7.0, ..material(0.3, Elements::Linear) }).unwrap();
    let watch = Impatient::every(100);
    rig.body.advance(0.0, &watch).unwrap();
    assert!(watch.tasks.lock().unwrap().is_empty());
    assert_vector(measured(&rig.body.frame(), "finger.force"), 7.0 * force, 1e-14);
}

#[test]
fn an_interrupted_recomputation_keeps_the_old_state_and_goes_on() {
    let [mut rig, mut patient] = [(); 2].map(|()| busy(Elements::Linear));
    let old = numbers(&rig.solve());
    patient.solve();
    for rig in [&mut rig, &mut patient] {
        rig.body.set_parameters(material(0.5, Elements::Linear)).unwrap();
    }
    let watch = Impatient::every(4);
    let mut interruptions = 0;
    while rig.body.advance(0.0, &watch) == Err(SolveError::Interrupted) {
        assert!(numbers(&rig.body.frame()) == old);
        interruptions += 1;
        assert!(interruptions < 20);
    }
    let tasks = watch.tasks.lock().unwrap();
    assert!(interruptions > 0 && tasks.iter().filter(|task| task.starts_with("Assembling")).count() == 1);
    assert!(numbers(&rig.body.frame()) == numbers(&patient.solve()));
}

#[test]
fn a_body_that_is_not_solved_yet_is_at_rest_with_the_same_columns() {
    for elements in ALL {
        let mut rig = busy(elements);
        rig.body.set_conditions(Arc::new(rig.conditions.clone()));
        let (before, after) = (rig.body.frame(), rig.solve());
        assert!(!before.status.solved && after.status.solved && numbers(&before).iter().all(|x| x.abs() < 1e-12));
        assert!(before.state.tractions().is_empty() && before.state.matrix().is_none());
        assert!(
            before.measurements.0.iter().map(|entry| &entry.0).eq(after.measurements.0.iter().map(|entry| &entry.0))
        );
    }
}

#[test]
fn bad_parameters_are_refused_by_name() {
    let (mut rig, good) = (Rig::ball(20, Parameters::default()), Parameters::default());
    for (bad, name) in [
        (Parameters { shear: 0.0, ..good }, "shear"),
        (Parameters { poisson: 0.51, ..good }, "poisson"),
        (Parameters { poisson: f64::NAN, ..good }, "poisson"),
        (Parameters { density: -1.0, ..good }, "density"),
        (Parameters { resolution: Some(3), ..good }, "resolution"),
    ] {
        assert!(rig.body.set_parameters(bad).unwrap_err().message().contains(name));
    }
}
