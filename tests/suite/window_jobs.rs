//! A student's comparison and a researcher's measurement, from start to finish in the window.

use crate::commands::{column, folder_with, pliant};
use crate::support::{assert_near, gap, value, vector};
use crate::window::Window;
use eframe::egui::{Event, Key, Modifiers, PointerButton, Role, vec2};
use egui_kittest::kittest::Queryable;
use glam::DVec3;
use pliant::app::App;
use pliant::frame::{Formula, format_number};
use pliant::scene::Solver;

const BAR: &str = "[world]\ngravity = [0, 0, 0]\n[[body]]\nname = 'b'\nmaterial = { young = 1e5, poisson = 0.25 }\n\
                   mesh = { shape = 'box', size = [2, 0.5, 0.5], cells = [8, 2, 2] }\npin = [{ select = { side = '-x' } }]\n";
const FRONT: DVec3 = DVec3::new(0.75, 0.0, 0.25);

fn index(app: &App, pane: usize) -> usize {
    app.report().panes[pane].frame.index
}

impl Window {
    fn split(&mut self, by: &str) {
        self.click("Compare");
        self.click(by);
        assert_eq!(self.app().error(), None);
    }

    /// Clicks at this share of the timeline.
    fn scrub(&mut self, share: f32) {
        let rail = self.harness.get_by_role_and_label(Role::Slider, "Timeline").rect();
        let place = rail.left_center().lerp(rail.right_center(), share);
        self.drag(place, place);
    }

    /// Moves the pointer a little in each of these many simulated frames, lets go, and plays on for as many more.
    fn fling(&mut self, point: DVec3, frames: usize) {
        let from = self.at(point);
        self.button(from, PointerButton::Primary, true);
        for step in 1..=2 * frames {
            let (place, now) = (from + vec2(5.0, -6.0) * step.min(frames) as f32, index(self.app(), 0));
            self.harness.event(Event::PointerMoved(place));
            if step == frames {
                self.button(place, PointerButton::Primary, false);
            }
            self.wait_until(|app| index(app, 0) > now);
        }
        self.key(Key::Space);
    }
}

#[test]
fn a_student_splits_drags_overlays_and_reads_the_table() {
    let folder = folder_with("s.toml", BAR);
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    window.split("By energy");
    let count = window.app().report().panes.len();
    assert_eq!(count, pliant::material::Model::ALL.len().min(6));
    window.drag(window.at(FRONT), window.at(FRONT) + vec2(-15.0, -45.0));
    let forces: Vec<f64> = (0..count).map(|pane| vector(&window.frame(pane), "b.handle-1.force").length()).collect();
    assert!(forces[0] > 0.0 && forces[1] > 1.05 * forces[0], "the linear energy takes a turn for a stretch");
    assert!(forces.iter().all(|&force| window.shows(&format!("{} N", format_number(force)))));
    let grown = value(&window.frame(1), "b.volume") / 0.5 - 1.0;
    assert!(window.shows(&format!("{} %", format_number(100.0 * grown))));

    window.click("Difference");
    let farthest = window.app().report().panes[1].paints[0].range.unwrap()[1];
    assert_near(farthest, gap(&window.frame(0), &window.frame(1)) * DVec3::new(2.0, 0.5, 0.5).length(), 1e-9);
    window.click("Overlay");
    let shown = window.app().report().shown.clone();
    assert!(shown.len() == 1 && shown[0].frame.bodies.len() == count);
    window.click("Overlay");

    window.split("By Young's modulus");
    let force = |window: &Window, pane| vector(&window.frame(pane), "b.handle-1.force").length();
    assert_near(force(&window, 2), 3.0 * force(&window, 1), 1e-2);
    window.click("Row 2");
    window.split("Keep only");
    window.split("By solver");
    let solvers = [0, 1, 2].map(|pane| window.app().session().scene(pane).bodies[0].solver);
    assert_eq!(solvers, [Solver::Fem, Solver::Bem, Solver::Spring]);
    assert!(window.app().report().panes[1].paints[0].range.unwrap()[1] > 0.0);
    window.split("By resolution");
    let nodes = [0, 1, 2].map(|pane| window.frame(pane).bodies[0].state.mesh().points.len());
    assert!(nodes[0] > nodes[1] && nodes[1] > nodes[2]);

    window.click("Compare");
    window.click("Key and values");
    window.enter("b.material.poisson = 0.3, 0.7");
    assert!(window.app().error().unwrap().contains("below 0.5") && window.app().report().panes.len() == 3);
    window.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(window.app().session().scene(2).bodies[0].solver, Solver::Spring);
}

#[test]
fn a_split_starts_time_again_and_names_a_typed_energy() {
    let handle =
        "handle = [{ select = { side = '+x' }, keys = [{ time = 0 }, { time = 0.1, translate = [0.1, 0, 0] }] }]";
    let folder = folder_with("s.toml", &format!("{BAR}{handle}"));
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    window.wait_until(|app| index(app, 0) > 0 && !app.report().is_playing);
    window.click("Typed");
    window.split("By energy");
    let panes = &window.app().report().panes;
    assert!(panes.len() > 1 && panes.iter().all(|pane| pane.frame.index == 0));
    assert_eq!(panes[0].label.as_deref(), Some("Typed"));
}

#[test]
fn a_slow_pane_falls_behind_and_one_that_fails_stops_alone() {
    // The slow pane takes eight million steps for a frame, against a few dozen, so it is slow on any machine. The test
    // does not wait for that frame.
    let variants = "solver = 'spring'\nvelocity = [0, 1, 0]\n[[variant]]\nname = 'quick'\n\
                    [[variant]]\nname = 'slow'\nset = { 'b.dt' = 2e-9 }\n\
                    [[variant]]\nname = 'unstable'\nset = { 'b.dt' = 0.016, 'b.material.young' = 1e9 }\n";
    let folder = folder_with("s.toml", &format!("{BAR}{variants}"));
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    window.wait_until(|app| index(app, 0) > index(app, 1) + 10 && app.report().failure.is_some());
    let report = window.app().report();
    assert!(report.is_playing && report.failure.as_ref().unwrap().contains("`unstable`"));
    assert!(report.panes[1].remarks[0].contains("Behind") && report.panes[2].remarks[0].contains("Stopped"));
}

#[test]
fn the_newton_view_steps_through_both_solves() {
    let Some(mut window) = Window::open("newton-steps") else { return };
    let shown = |window: &Window| window.app().report().shown.clone();
    window.wait_until(|app| app.report().shown.len() == 2 && app.report().can_play);
    assert!(shown(&window).iter().all(|pane| !pane.steps.is_empty() && pane.readings[0].contains("Iteration 0")));
    window.key(Key::ArrowRight);
    let sag = [0, 1].map(|walk| value(&shown(&window)[walk].frame, "beam.center.y"));
    assert!(sag[1] < 1.5 * sag[0] && sag[0] < 0.0, "the line search shortens the first step");
    while window.shows("so far") {
        window.harness.step();
    }
    window.scrub(1.0);
    assert!(
        shown(&window)[0].readings[0].contains("Converged") && gap(&shown(&window)[0].frame, &window.frame(0)) < 2e-5
    );
    window.click("Newton view");
    assert_eq!(shown(&window).len(), 1);
}

#[test]
fn a_researcher_plots_force_against_displacement_keeps_the_drag_and_repeats_it() {
    let folder = folder_with(
        "s.toml",
        &format!("{BAR}[[variant]]\nname = 'a'\n[[variant]]\nname = 'b'\nset = {{ 'b.material.young' = 2e5 }}"),
    );
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    window.click("New plot");
    window.drag(window.at(FRONT), window.at(FRONT) + vec2(0.0, -50.0));
    let pulled = window.frame(1);
    window.click("Choose what plot 1 shows");
    window.click("Search or formula");
    window.enter("b.handle-1.force.y / 2");
    window.key(Key::Escape);
    window.click("Save plot 1 as CSV");
    window.enter("pull");
    let table = std::fs::read_to_string(folder.path().join("pull.csv")).unwrap();
    assert!(table.starts_with("variant,time,b.handle-1.displacement,b.handle-1.force.y / 2\na,0,,\n"), "{table}");
    let last: Vec<f64> = table.lines().last().unwrap().split(',').skip(2).map(|cell| cell.parse().unwrap()).collect();
    assert_near(last[0], vector(&pulled, "b.handle-1.displacement").length(), 1e-12);
    assert_eq!(last[1], value(&pulled, "b.handle-1.force.y") / 2.0);

    window.click("Keep the drag");
    window.wait_until(|app| !app.report().is_playing && index(app, 1) > 0);
    assert!(window.body().handles[0].keys.len() > 2 && gap(&window.frame(1), &pulled) < 2e-5);
    window.press(Modifiers::COMMAND, Key::S);
    pliant(folder.path(), 0, "run s.toml --every 0 --out out");
    let forces = column(&folder.path().join("out/b"), "b.handle-1.force.y");
    assert!(forces[0].abs() < 1e-3 * last[1]);
    assert_near(forces[forces.len() - 1], 2.0 * last[1], 1e-3);
}

#[test]
fn a_pluck_and_a_throw_are_scrubbed_through_kept_and_repeated() {
    let die = "[world]\ngravity = [0, 0, 0]\n[view]\nbox = [[-2, -1, -1], [2, 2, 1]]\n[[body]]\nname = 'b'\nsolver = 'rigid'\n\
               mesh = { shape = 'box', size = [2, 0.5, 0.5] }\nrotation = [10, 0, 0]\n";
    for text in [format!("{BAR}solver = 'spring'\n"), die.into()] {
        let folder = folder_with("s.toml", &text);
        let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
        window.fling(FRONT, 6);
        let (end, record) = (window.frame(0), window.app().report().statuses[0].record.clone());
        let heights = record.values(&Formula::of("b.center.y"));
        let reach = heights.iter().fold(0.0f64, |reach, height| reach.max(height.abs()));
        assert!(reach > 0.01 && heights.len() >= end.index);

        let duration = end.time.max(4.0);
        for share in [0.5, 0.9] {
            window.scrub((share * end.time / duration) as f32);
            let (frame, times) = (window.frame(0), record.values(&Formula::of("time")));
            let row = times.iter().rposition(|&time| time == frame.time).unwrap();
            assert!(frame.index < end.index && value(&frame, "b.center.y") == heights[row]);
        }

        window.click("Keep the drag");
        window.press(Modifiers::COMMAND, Key::S);
        pliant(folder.path(), 0, &format!("run s.toml --frames {} --every 0 --out out", end.index));
        let repeated = column(&folder.path().join("out"), "b.center.y")[end.index];
        assert!(
            (repeated - value(&end, "b.center.y")).abs() < 0.02 * reach,
            "{repeated} for {}",
            value(&end, "b.center.y")
        );
    }
}

#[test]
fn a_changed_file_is_reloaded_and_never_over_unsaved_work() {
    let folder = folder_with("s.toml", BAR);
    let path = folder.path().join("s.toml");
    let Some(mut window) = Window::open(&path) else { return };
    let young = |app: &App| app.session().scene(0).bodies[0].material.young();
    std::fs::write(&path, BAR.replace("1e5", "2.5e5")).unwrap();
    window.wait_until(|app| young(app) == 2.5e5);
    assert!(!window.app().session().is_changed());

    std::fs::write(&path, BAR.replace("young", "yung")).unwrap();
    window.wait_until(|app| app.error().is_some_and(|message| message.contains("did you mean `young`")));
    window.type_number("Young's modulus", "7e5");
    std::fs::write(&path, BAR.replace("1e5", "300000.0")).unwrap();
    window.wait_to_show("has changed on disk");
    assert_eq!(young(window.app()), 7e5);
    window.click("Load the file");
    assert!(young(window.app()) == 3e5 && !window.app().session().is_changed());
    window.press(Modifiers::COMMAND, Key::Z);
    assert!(young(window.app()) == 7e5 && window.app().session().is_changed());
}

#[test]
fn a_poke_with_a_collider_is_kept_as_its_keys() {
    let probe = "solver = 'bem'\n[[collider]]\nname = 'p'\nshape = 'sphere'\nradius = 0.2\ncenter = [0.5, 0.6, 0]\n";
    let folder = folder_with("s.toml", &format!("{BAR}{probe}"));
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    window.drag(window.at(DVec3::new(0.5, 0.6, 0.0)), window.at(DVec3::new(0.5, 0.35, 0.0)));
    let force = value(&window.frame(0), "collider.p.force.y");
    window.click("Keep the drag");
    window.press(Modifiers::COMMAND, Key::S);
    pliant(folder.path(), 0, "run s.toml --every 0 --out out");
    let forces = column(&folder.path().join("out"), "collider.p.force.y");
    assert!(forces[0] == 0.0 && force > 0.0);
    assert_near(forces[forces.len() - 1], force, 1e-3);
}

#[test]
fn the_groups_of_a_mesh_are_listed_and_can_be_pinned() {
    let nodes = "*NODE\n1,0,0,0\n2,1,0,0\n3,0,1,0\n4,0,0,1\n";
    let folder = folder_with("t.inp", &format!("{nodes}*ELEMENT,TYPE=C3D4\n1,1,2,3,4\n*NSET,NSET=foot\n1,2,4\n"));
    std::fs::write(folder.path().join("s.toml"), "[world]\ngravity = [0, 0, 0]\n[[body]]\nname = 'b'\nmesh = 't.inp'")
        .unwrap();
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    window.harness.get_by_label("Pin foot").click_accesskit();
    window.settle();
    assert_eq!((window.pinned(), window.body().pins[0].name.as_deref()), (3, Some("foot")));
}
