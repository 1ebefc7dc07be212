//! The real window's code, driven by pointer and keys with no display.

use crate::commands::folder_with;
use crate::support::{DEADLINE, assert_near, displacements, gap, gpu, run, try_run, value};
use eframe::egui::{Event, Key, Modifiers, PointerButton, Pos2, Role, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::{AccessKitNode, Queryable, by};
use glam::DVec3;
use pliant::app::{Action, App, Change, Opened, UserDirs, wgpu_setup};
use pliant::frame::{Formula, Frame};
use pliant::material::Model;
use pliant::scene::{BodySpec, Document, KeyPath};
use pliant::study::{self, Source};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

const BAR: &str = "# mine\n[world]\ngravity = [0, 0, 0]\n[[body]]\nname = 'b'\n\
                   mesh = { shape = 'box', size = [2, 0.5, 0.5], cells = [8, 2, 2] }\n[[body.pin]]\nname = 'wall'\nselect = { side = '-x' }\n";

/// A vertex on the front of the bar.
const FRONT: DVec3 = DVec3::new(0.75, 0.0, 0.25);

pub struct Window {
    pub harness: Harness<'static, App>,
}

impl Window {
    pub fn open(scene: impl AsRef<Path>) -> Option<Self> {
        Self::open_at(scene, None)
    }

    /// With a place for its settings and unsaved work.
    pub fn open_at(scene: impl AsRef<Path>, dirs: Option<UserDirs>) -> Option<Self> {
        gpu()?;
        let opened = Opened::new(Source::named(scene.as_ref()).unwrap(), &[], &()).unwrap();
        let builder = Harness::builder().with_size([1100.0, 800.0]).with_step_dt(1.0 / 60.0).wgpu_setup(wgpu_setup());
        let mut window = Self {
            harness: builder.build_eframe(|creation| {
                dirs.into_iter().fold(App::new(creation, opened, Default::default()).unwrap(), App::with_user_dirs)
            }),
        };
        window.settle();
        Some(window)
    }

    pub fn app(&self) -> &App {
        self.harness.state()
    }

    pub fn shows(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    #[track_caller]
    pub fn wait_to_show(&mut self, text: &str) {
        self.wait(|window| window.shows(text));
    }

    #[track_caller]
    pub fn wait_until(&mut self, is_done: impl Fn(&App) -> bool) {
        self.wait(|window| is_done(window.app()));
    }

    #[track_caller]
    fn wait(&mut self, is_done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        loop {
            self.harness.step();
            if is_done(self) {
                return self.harness.step();
            }
            let has_crashed =
                self.app().report().failure.as_ref().is_some_and(|cause| cause.contains("internal error"));
            assert!(
                !has_crashed && start.elapsed() < DEADLINE,
                "gave up after {:?}: {}",
                start.elapsed(),
                self.state()
            );
            std::thread::sleep(Duration::from_millis(3));
        }
    }

    /// What a test that waits in vain needs to say.
    fn state(&self) -> String {
        let report = self.app().report();
        format!(
            "frames {:?}, playing {}, caught up {}, working on {:?}, failure {:?}, error {:?}",
            Vec::from_iter(report.panes.iter().map(|pane| pane.frame.index)),
            report.is_playing,
            self.app().is_caught_up(),
            report.activity.as_ref().map(|activity| &activity.task),
            report.failure,
            self.app().error(),
        )
    }

    #[track_caller]
    pub fn settle(&mut self) {
        self.harness.step();
        self.wait_until(|app| app.is_caught_up() && app.report().has_started && app.report().activity.is_none());
    }

    pub fn frame(&self, pane: usize) -> Frame {
        self.app().report().panes[pane].frame.clone()
    }

    pub fn body(&self) -> &BodySpec {
        &self.app().session().scene(0).bodies[0]
    }

    pub fn at(&self, point: DVec3) -> Pos2 {
        self.app().on_screen(0, point).unwrap()
    }

    pub fn button(&mut self, pos: Pos2, button: PointerButton, pressed: bool) {
        self.harness.event(Event::PointerMoved(pos));
        self.harness.event(Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE });
        self.harness.step();
    }

    pub fn drag_with(&mut self, button: PointerButton, from: Pos2, to: Pos2) {
        self.button(from, button, true);
        for step in 1..=4 {
            self.harness.event(Event::PointerMoved(from.lerp(to, step as f32 / 4.0)));
            self.harness.step();
        }
        self.button(to, button, false);
        self.settle();
    }

    pub fn drag(&mut self, from: Pos2, to: Pos2) {
        self.drag_with(PointerButton::Primary, from, to);
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.settle();
    }

    pub fn key(&mut self, key: Key) {
        self.press(Modifiers::NONE, key);
    }

    pub fn click(&mut self, label: &str) {
        let is_control = |node: &AccessKitNode| {
            !matches!(node.role(), Role::Label | Role::SpinButton | Role::Slider | Role::TextRun)
        };
        self.harness.get(by().label_contains(label).predicate(is_control)).click();
        self.settle();
    }

    /// Types over what is selected in the field that has the focus, and presses Enter.
    pub fn enter(&mut self, text: &str) {
        self.harness.event(Event::Text(text.into()));
        self.key(Key::Enter);
    }

    pub fn type_number(&mut self, label: &str, text: &str) {
        self.harness.get_by_role_and_label(Role::SpinButton, label).click();
        self.settle();
        self.enter(text);
    }

    pub fn pinned(&self) -> usize {
        let pins = self.frame(0).bodies[0]
            .holds
            .clone()
            .into_iter()
            .filter(|hold| matches!(hold.id, pliant::frame::HoldId::Pin(_)));
        pins.flat_map(|hold| hold.nodes.to_vec()).collect::<std::collections::HashSet<_>>().len()
    }
}

#[test]
fn a_grab_follows_the_pointer_and_is_one_step_to_undo() {
    let folder = folder_with("s.toml", BAR);
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    let (from, rest) = (window.at(FRONT), window.frame(0));
    window.drag(from, from);
    assert!(!window.app().session().is_changed(), "a click alone makes no handle");
    window.drag(from, from + vec2(20.0, -90.0));
    let pulled = window.frame(0);
    assert!(window.at(pulled.element_at(FRONT).unwrap().1.position).distance(from + vec2(20.0, -90.0)) < 2.0);
    assert!(value(&pulled, "b.handle-1.force.y") > 0.0);

    window.press(Modifiers::COMMAND, Key::Z);
    assert!(
        window.body().handles.is_empty() && gap(&window.frame(0), &rest) < 1e-9 && !window.app().session().is_changed()
    );
    window.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    assert!(gap(&window.frame(0), &pulled) < 2e-5);
    let knob = window.at(pulled.bodies[0].holds[1].center);
    window.drag(knob, knob + vec2(0.0, 60.0));
    assert_eq!(window.body().handles.len(), 1, "the knob moves the handle that is there");
    window.key(Key::Delete);
    assert!(window.body().handles.is_empty());
}

#[test]
fn a_ring_turns_its_handle_in_place() {
    let sheet =
        BAR.replace("'box', size = [2, 0.5, 0.5], cells = [8, 2, 2]", "'grid', size = [2, 0.5], cells = [8, 2]");
    let folder = folder_with("s.toml", &(sheet + "[[body.handle]]\nselect = { side = '+x' }\npivot = [0, 0, 0]\n"));
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    let knob = window.at(DVec3::X);
    window.drag(knob, knob);
    window.drag(knob + vec2(-52.0, 0.0), knob + vec2(-40.0, 40.0));
    assert_near(window.body().handles[0].keys[0].rotate.z, 45.0, 1e-3);
    assert!(window.frame(0).bodies[0].holds[1].center.distance(DVec3::X) < 1e-4);
}

#[test]
fn click_brush_and_box_pin_and_unpin() {
    let folder = folder_with("s.toml", BAR);
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    window.key(Key::P);
    window.drag(window.at(FRONT), window.at(FRONT));
    assert_eq!(window.pinned(), 10);
    window.drag(window.at(FRONT.with_x(-0.5)), window.at(FRONT.with_x(0.25)));
    assert_eq!(window.pinned(), 14);
    let (outside, across) = (window.at(DVec3::new(-1.1, 0.7, 0.25)), window.at(DVec3::new(1.15, -0.7, -0.25)));
    window.drag(outside, across);
    assert_eq!(window.pinned(), 81);

    window.harness.event(Event::ModifiersChanged(Modifiers::ALT));
    window.drag(window.at(FRONT), window.at(FRONT));
    assert_eq!(window.pinned(), 80);
    window.drag(outside, across);
    assert!(window.body().pins.is_empty());
}

#[test]
fn a_pin_holds_a_bent_body_where_it_is() {
    let folder = folder_with(
        "s.toml",
        &format!(
            "{BAR}[[body.handle]]\nname = 'h'\nselect = {{ side = '+x' }}\nkeys = [{{ time = 0, translate = [0, 0.5, 0] }}]"
        ),
    );
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    let (bent, middle) = (window.frame(0), 4 * 9 + 5);
    let place = window.at(bent.bodies[0].state.mesh().points[middle] + displacements(&bent)[middle]);
    window.key(Key::P);
    window.drag(place, place);
    assert!(window.pinned() == 10 && gap(&window.frame(0), &bent) < 5e-5);
    window.click("Remove h");
    assert!(displacements(&window.frame(0))[middle].distance(displacements(&bent)[middle]) < 5e-5);
}

#[test]
fn the_panel_changes_the_material_live_and_refuses_a_bad_value() {
    let folder = folder_with("s.toml", &BAR.replace("[0, 0, 0]", "[0, -1, 0]"));
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    window.click("Linear");
    assert_eq!(window.body().material.model, Model::Linear);
    let sag = value(&window.frame(0), "b.center.y");
    window.type_number("Young's modulus", "4e6");
    assert_near(value(&window.frame(0), "b.center.y"), sag / 4.0, 1e-3);
    window.type_number("Poisson's ratio", "0,7");
    assert!(window.app().error().unwrap().contains("below 0.5") && window.body().material.poisson == Some(0.3));

    window.click("Remove wall");
    assert!(window.app().report().failure.as_ref().unwrap().contains("Pin each"));
    assert_near(value(&window.frame(0), "b.center.y"), sag / 4.0, 1e-3);
    window.press(Modifiers::COMMAND, Key::Z);
    assert!(window.app().report().failure.is_none());
}

#[test]
fn unsaved_work_is_asked_about_and_a_saved_scene_repeats_the_pose() {
    let folder = folder_with("s.toml", BAR);
    let path = folder.path().join("s.toml");
    let Some(mut window) = Window::open(&path) else { return };
    window.drag(window.at(FRONT), window.at(FRONT) + vec2(0.0, -70.0));
    let pulled = window.frame(0);
    window.click("Gallery");
    window.click("Three energies");
    window.click("Cancel");
    assert_eq!(window.body().handles.len(), 1);
    window.click("Gallery");
    window.click("Three energies");
    window.click("Save changes");
    assert_eq!(window.app().report().panes.len(), 3);

    let saved = Document::load(&path).unwrap();
    assert!(saved.text().contains("# mine"));
    let world = study::worlds(&saved.setups().unwrap(), &Arc::default()).unwrap().remove(0);
    assert!(gap(&try_run(world, 0).unwrap()[0], &pulled) < 2e-5);

    window.press(Modifiers::COMMAND, Key::S);
    window.enter(&path.to_string_lossy());
    assert_eq!(Document::load(&path).unwrap().text(), saved.text(), "it asks before it replaces a file");
    window.click("Replace it");
    assert_eq!(Document::load(&path).unwrap().setups().unwrap().len(), 3);
}

#[test]
fn an_edit_made_while_another_scene_opens_is_asked_about() {
    let folder = folder_with("s.toml", BAR);
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    let app = window.harness.state_mut();
    app.apply(Action::Open(Source::named("three-energies".as_ref()).unwrap()));
    app.apply(Change::set(KeyPath::top("title"), &"Mine").into());
    window.wait_to_show("Save your changes?");
    window.settle();
    assert_eq!(window.app().session().title(), "Mine");
    window.click("Discard them");
    assert_eq!(window.app().session().title(), "Three energies");
}

#[test]
fn a_bad_file_leaves_the_open_scene_untouched() {
    let folder = folder_with("bad.toml", &BAR.replace("select", "selcet"));
    let Some(mut window) = Window::open("three-energies") else { return };
    window.press(Modifiers::COMMAND, Key::O);
    window.enter(&folder.path().join("bad.toml").to_string_lossy());
    assert!(window.app().error().unwrap().contains("bad.toml:9:"));
    assert_eq!(window.app().session().title(), "Three energies");
}

#[test]
fn variants_share_one_drag_and_one_camera() {
    let Some(mut window) = Window::open("three-energies") else { return };
    let corner = DVec3::new(1.5, 1.1, 0.0);
    let knob = window.app().on_screen(1, corner).unwrap();
    window.drag(knob, knob + vec2(-30.0, 20.0));
    let centers = [0, 1, 2].map(|pane| window.frame(pane).bodies[0].holds[1].center);
    assert!(centers.iter().all(|center| center.distance(centers[0]) < 1e-4 && center.distance(corner) > 0.1));
    let before = window.app().on_screen(2, corner).unwrap();
    window.drag_with(PointerButton::Secondary, window.at(corner), window.at(corner) + vec2(-25.0, 10.0));
    assert!(window.app().on_screen(2, corner).unwrap().distance(before + vec2(-25.0, 10.0)) < 0.5);
}

#[test]
fn the_keys_play_pause_step_and_reset() {
    let Some(mut window) = Window::open("cantilever-swing") else { return };
    window.wait_until(|app| app.report().panes[0].frame.index > 0);
    window.key(Key::Space);
    window.key(Key::R);
    assert!(!window.app().report().is_playing && window.frame(0).index == 0);
    window.key(Key::ArrowRight);
    let first = window.frame(0);
    window.key(Key::ArrowRight);
    assert!(window.frame(0).index == 2 && gap(&window.frame(0), &first) > 0.01);
    window.key(Key::ArrowLeft);
    assert!(window.frame(0).index == 1 && gap(&window.frame(0), &first) == 0.0);
}

#[test]
fn a_plot_ends_with_only_the_refined_meshs_answers_which_are_those_of_a_run() {
    let text = "[world]\ngravity = [0, 0, 0]\nfps = 10\n[[body]]\nname = 'b'\nmesh = { shape = 'box', size = [1, 1, 1] }\n\
        material = { model = 'linear', poisson = 0.49 }\npin = [{ select = { side = '-y' } }]\n\
        handle = [{ name = 'h', select = { side = '+y' }, keys = [{ time = 0 }, { time = 0.2, translate = [0, 0.01, 0] }] }]\n\
        [[plot]]\ny = ['b.h.force.y']";
    let forces: Vec<f64> = run(text, 2).iter().map(|frame| value(frame, "b.h.force.y")).collect();
    // The window may have refined before it is first looked at, so the force tells the two meshes apart.
    let coarse = value(&run(&text.replace("[[plot]]", "refine_at = []\n[[plot]]"), 2)[2], "b.h.force.y");
    assert!((coarse / forces[2] - 1.0).abs() > 5e-3, "{coarse} and {}", forces[2]);
    let folder = folder_with("s.toml", text);
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    window.wait_until(|app| {
        let plotted = app.report().statuses[0].record.values(&Formula::of("b.h.force.y"));
        let are_alike = plotted.iter().zip(&forces).all(|(shown, run)| (shown - run).abs() < 1e-3 * forces[2].abs());
        !app.is_refining() && plotted.len() >= forces.len() && are_alike
    });
}

#[test]
fn a_body_with_inverted_elements_is_not_called_converged() {
    let crush = "[[body.handle]]\nselect = { side = '+x' }\nkeys = [{ time = 0, translate = [-3, 0, 0] }]\n";
    let linear = BAR.replace("name = 'b'\n", "name = 'b'\nmaterial = { model = 'linear' }\n");
    let folder = folder_with("scene.toml", &format!("{linear}{crush}"));
    let Some(mut window) = Window::open(folder.path().join("scene.toml")) else { return };
    window.wait_to_show("Inside out");
    assert!(!window.shows("Converged"));
}
