//! The window's own code with no display, from an input until its answer has been handed to the GPU.

use super::{Case, Outcome, Waits, mean, milliseconds};
use eframe::egui::{Event, Modifiers, PointerButton, Pos2, vec2};
use egui_kittest::Harness;
use pliant::app::{Action, App, Change, Opened, Tool, wgpu_setup};
use pliant::material::Model;
use pliant::scene::{KeyPath, MAX_SPLIT, value_of};
use pliant::study::Source;
use std::time::{Duration, Instant};

/// Six boundary-element bodies of more faces would not fit in the memory of most machines.
const MOST_SPLIT_FACES: usize = 5_000;

struct Window {
    harness: Harness<'static, App>,
    /// The most milliseconds of its own thread's time that one frame has taken.
    longest_frame: f64,
}

fn thread_milliseconds() -> Outcome<f64> {
    let text = std::fs::read_to_string("/proc/thread-self/schedstat")?;
    Ok(1e-6 * text.split(' ').next().unwrap_or_default().parse::<f64>()?)
}

impl Window {
    fn wait_until(&mut self, is_done: impl Fn(&App) -> bool) -> Outcome {
        let start = Instant::now();
        loop {
            let before = thread_milliseconds()?;
            self.harness.step();
            self.longest_frame = self.longest_frame.max(thread_milliseconds()? - before);
            let app = self.harness.state();
            if let Some(message) = app.error().or(app.report().failure.as_deref()) {
                return Err(message.into());
            }
            if is_done(app) {
                return Ok(());
            }
            // Looking more often would take a core from the solver.
            std::thread::sleep((start.elapsed() / 10).min(Duration::from_millis(30)));
        }
    }

    fn settle(&mut self) -> Outcome {
        self.wait_until(|app| {
            let mut bodies = app.report().panes.iter().flat_map(|pane| &pane.frame.bodies);
            app.is_caught_up()
                && !app.is_capturing()
                && app.report().has_started
                && bodies.all(|body| body.status.solved)
        })
    }

    fn act(&mut self, action: impl Into<Action>) -> Outcome {
        self.harness.state_mut().apply(action.into());
        self.settle()
    }

    fn point(&mut self, pos: Pos2) -> Outcome {
        self.harness.event(Event::PointerMoved(pos));
        self.settle()
    }

    fn button(&mut self, pos: Pos2, pressed: bool) -> Outcome {
        self.harness.event(Event::PointerMoved(pos));
        let (button, modifiers) = (PointerButton::Primary, Modifiers::NONE);
        self.harness.event(Event::PointerButton { pos, button, pressed, modifiers });
        self.settle()
    }

    /// Where the middle of the body shows, or one of the dice.
    fn middle(&self) -> Outcome<Pos2> {
        let frame = &self.harness.state().report().panes[0].frame;
        let center = frame.bodies.first().and_then(|body| body.measurements.vector("center"));
        let center = center.unwrap_or_else(|| frame.rigid.bodies[frame.rigid.bodies.len() / 2].center);
        Ok(self.harness.state().on_screen(0, center).ok_or("the body is out of sight")?)
    }
}

pub fn time(case: &Case) -> Outcome<Waits> {
    let start = Instant::now();
    let opened = Opened::new(Source::SceneFile(case.scene()), &[], &())?;
    let builder = Harness::builder().with_size([1020.0, 560.0]).with_max_steps(2).wgpu_setup(wgpu_setup());
    let harness = builder.build_eframe(|creation| {
        let mut app = App::new(creation, opened, Default::default()).expect("it opens");
        app.apply(Action::Play(false));
        app
    });
    let window = &mut Window { harness, longest_frame: 0.0 };
    window.wait_until(|app| !app.report().shown.is_empty())?;
    let mut waits = vec![("start to first picture", milliseconds(start))];
    window.settle()?;
    waits.push(("start to first answer", milliseconds(start)));
    window.longest_frame = 0.0;
    waits.push(("step", mean(10, |_| window.act(Action::Nudge))?));
    waits.push(("scrub", mean(5, |_| window.act(Action::Back))?));

    let grip = window.middle()?;
    waits.push(("pick", mean(1, |_| window.button(grip, true))?));
    waits.push(("first grab", mean(1, |_| window.point(grip + vec2(4.0, 0.0)))?));
    let along = |step: u32| grip + vec2(4.0 + step as f32, -(step as f32));
    waits.push(("drag", mean(10, |step| window.point(along(step)))?));
    window.button(along(10), false)?;
    window.act(Action::Play(false))?;

    let slide = |step| {
        let (table, key, value) = case.slider(step);
        window.act(Change::set(KeyPath::body(0).key(table).key(key), &value))
    };
    waits.push(("slider move", mean(3, slide)?));
    waits.push(("undo", mean(1, |_| window.act(Action::Undo))?));
    waits.push(("export OBJ", mean(1, |_| window.act(Action::Export(case.file("a.obj"))))?));
    if case.solver != "rigid" {
        let field = if case.solver == "spring" { "strain" } else { "von_mises" };
        waits
            .push(("stress colours", mean(1, |_| window.act(Change::set(KeyPath::top("view").key("color"), &field)))?));
        waits.push(("export VTU", mean(1, |_| window.act(Action::Export(case.file("a.vtu"))))?));
        window.act(Action::UseTool(Tool::Pin))?;
        let spot = window.middle()? + vec2(-30.0, 20.0);
        waits.push(("pin", mean(1, |_| window.button(spot, true).and_then(|()| window.button(spot, false)))?));
    }
    if case.solver != "bem" || case.size <= MOST_SPLIT_FACES {
        let setup = &window.harness.state().session().revision().setups[0];
        let (table, key, value) = case.slider(0);
        let split = match case.solver {
            "fem" => setup.split("b.material.model", Model::ALL.iter().take(MAX_SPLIT).map(value_of).collect(), "{}"),
            _ => setup.split(
                &format!("b.{table}.{key}"),
                (5..11).map(|k| (value * f64::from(k) / 5.0).into()).collect(),
                "{}",
            ),
        }?;
        waits.push(("six panes", mean(1, |_| window.act(Change::Replace(split.clone().into())))?));
        window.act(Action::Undo)?;
    }
    if case.solver != "rigid" {
        let other = if case.solver == "fem" { "spring" } else { "fem" };
        waits.push(("switch solver", mean(1, |_| window.act(Change::set(KeyPath::body(0).key("solver"), &other)))?));
    }
    waits.push(("longest frame of the UI thread", window.longest_frame));
    Ok(waits)
}
