//! All that the window can be asked, in a seeded random order, without waiting for one thing before the next.

use crate::commands::folder_with;
use crate::window::Window;
use glam::DVec3;
use pliant::app::{Action, App, Change, Focus};
use pliant::mesh::{Key, Region};
use pliant::scene::{Document, GRAB_GRIP, HoldSpec, KeyPath, Scene, value_of};
use pliant::study::Source;
use pliant::world::Pointer;
use std::path::Path;

const SCENE: &str = "[[collider]]\nshape = 'plane'\npoint = [0, -0.6, 0]\n[[body]]\nname = 'b'\nmaterial = { young = 1e6, poisson = 0.3 }\n\
                     mesh = { shape = 'box', size = [1, 0.5, 0.5], cells = [4, 2, 2] }\npin = [{ select = { side = '-x' } }]\n";

/// The walk may take a static body's last pin away. That is the only failure allowed, and its message has one of these.
const UNHELD: [&str; 2] = ["Pin each of its pieces", "add a `pin`"];

fn draw(random: &mut fastrand::Rng, app: &App, path: &Path) -> Action {
    let (at, setups) = (KeyPath::body(0), &app.session().revision().setups);
    let mut place = || DVec3::from_array([(); 3].map(|()| 0.6 * random.f64() - 0.3));
    let (point, keys) = (place(), vec![Key::default(), Key { time: 0.1, translate: place(), rotate: 100.0 * place() }]);
    let hold = HoldSpec { select: Region { nearest: Some(point), ..Region::default() }.into(), ..HoldSpec::default() };
    let handle = HoldSpec { grip: Some(GRAB_GRIP), keys: keys.clone(), ..hold.clone() };
    let (kind, share) = (random.usize(..25), random.f64());
    let mut word = |words: &[&'static str]| words[random.usize(..words.len())];
    match kind {
        0 => Change::set(at.key("material").key("young"), &10f64.powf(3.0 + 4.0 * share)).into(),
        1 => Change::set(at.key("material").key("poisson"), &(0.7 * share)).into(),
        2 => Change::set(at.key("material").key("model"), &word(&["linear", "arap", "stvk", "neo-hookean"])).into(),
        3 | 4 => Change::set(at.key("solver"), &word(&["fem", "spring", "bem", "rigid"])).into(),
        5 => Change::set(at.key("mode"), &word(&["static", "dynamic"])).into(),
        6 => Change::Push(at.key("pin"), value_of(&hold)).into(),
        7 => Change::Push(at.key("handle"), value_of(&handle)).into(),
        8 => Change::Remove(at.key(word(&["pin", "handle"])).index(0)).into(),
        9 => Action::Grab("b".into(), Some(Pointer::Patch(handle.into()))),
        10 => Action::Grab("b".into(), (share < 0.5).then_some(Pointer::Point { own: point, keys })),
        11 => Action::Undo,
        12 => Action::Redo,
        13 => Action::Play(share < 0.7),
        14 => Action::Nudge,
        15 => Action::Back,
        16 => Action::Seek(0.2 * share),
        17 => Action::Reset,
        18 => Change::Replace(setups[0].split("world.fps", vec![30.into(), 60.into()], "{}").unwrap().into()).into(),
        19 => Change::Replace(setups[0].split_by_solver(0).unwrap().into()).into(),
        20 => Change::Replace(setups[setups.len() - 1].alone().into()).into(),
        21 => Change::set(KeyPath::top("view").key(word(&["overlay", "newton"])), &(share < 0.3)).into(),
        22 => Change::set(KeyPath::top("view").key("color"), &word(&["difference", "von_mises"])).into(),
        23 => Action::Focus(Focus { pane: (share * setups.len() as f64) as usize, ..Focus::default() }),
        _ => Action::Confirmed(Action::Open(Source::SceneFile(path.into())).into()),
    }
}

#[test]
fn a_random_walk_never_panics_and_saves_what_it_shows() {
    for seed in 0..2 {
        let folder = folder_with("s.toml", SCENE);
        let (path, mut random) = (folder.path().join("s.toml"), fastrand::Rng::with_seed(seed));
        let Some(mut window) = Window::open(&path) else { return };
        for _ in 0..8 {
            for _ in 0..10 {
                let action = draw(&mut random, window.app(), &path);
                window.harness.state_mut().apply(action);
                (0..random.usize(..2)).for_each(|_| window.harness.step());
            }
            window.settle();
            let (report, setups) = (window.app().report().clone(), window.app().session().revision().setups.clone());
            assert_eq!(report.panes.len(), setups.len());
            for failure in report.failure.iter().chain(report.statuses.iter().flat_map(|status| &status.failure)) {
                assert!(UNHELD.iter().any(|cure| failure.contains(cure)), "seed {seed}: {failure}");
            }
            assert!(
                report.panes.iter().all(|pane| pane.frame.measurements().0.iter().all(|(_, value)| value.is_finite()))
            );

            window.harness.state_mut().apply(Action::Save { rename: false, then: None });
            let saved = Document::load(&path).unwrap().setups().unwrap();
            assert!(saved.iter().map(|setup| &*setup.scene).eq(setups.iter().map::<&Scene, _>(|setup| &setup.scene)));
        }
    }
}
