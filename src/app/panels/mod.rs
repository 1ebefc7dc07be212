//! The panels around the view: where each goes, and what they all ask of the scene.

mod additions;
mod bench;
mod boundary;
mod collider;
mod dock;
mod dynamics;
mod elements;
mod energy;
mod form;
mod groups;
mod holds;
mod inspector;
mod lectern;
mod library;
mod material;
mod notices;
mod plot_editor;
mod plots;
mod probe;
mod rigid;
mod split;
mod table;
mod toolbar;
mod transport;

pub use bench::Bench;
pub use boundary::Charts;
pub use notices::ui as notices_ui;
pub use plots::save as save_plot;

use super::{Action, Seen, theme};
use crate::frame::{BodyFrame, Frame, Stepping};
use crate::mesh::Bounds;
use crate::scene::{BodySpec, KeyPath, Scene, Solver};
use eframe::egui::{self, Margin, Panel, Ui};
use form::Form;

impl<'a> Seen<'a> {
    pub fn scene(self) -> &'a Scene {
        self.session.scene(self.focus.pane)
    }

    fn body(self) -> &'a BodySpec {
        &self.scene().bodies[self.focus.body]
    }

    fn body_path(self) -> KeyPath {
        KeyPath::body(self.focus.body)
    }

    fn frame(self) -> Option<&'a Frame> {
        self.report.panes.get(self.focus.pane).map(|pane| &pane.frame)
    }

    /// The latest frame of the body in focus, once the worker has made one.
    fn body_frame(self) -> Option<&'a BodyFrame> {
        self.frame()?.bodies.iter().find(|body| self.body().stands_for(&body.name))
    }

    /// A constant of the body in focus as its solver has it, which may be a default.
    fn in_force(self, key: &str) -> Option<f64> {
        self.report.progress.get(self.focus.pane)?.constants.get(self.focus.body)?.get(key)
    }

    fn stepping(self) -> Option<Stepping> {
        match self.body().solver {
            Solver::Rigid => self.frame()?.rigid.stepping,
            _ => self.body_frame()?.status.stepping,
        }
    }

    /// The room that the scene in focus takes.
    fn room(self) -> Bounds {
        self.report.panes.get(self.focus.pane).map_or(Bounds::EMPTY, |pane| pane.reach)
    }
}

pub fn show(ui: &mut Ui, seen: Seen, charts: &mut Charts, bench: &mut Bench, actions: &mut Vec<Action>) {
    let fill = theme::of(ui).panel;
    let frame = |x, y| egui::Frame::new().fill(fill).inner_margin(Margin::symmetric(x, y));
    let scrolled = |ui: &mut Ui, contents: &mut dyn FnMut(&mut Ui)| {
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| frame(14, 6).show(ui, contents));
    };
    let side = |panel: Panel, width: f32| panel.frame(frame(0, 0)).resizable(false).exact_size(width);
    if seen.is_lecturing {
        side(Panel::right("lectern"), 300.0).show(ui, |ui| {
            Panel::bottom("controls").frame(frame(8, 6)).show(ui, |ui| lectern::controls_ui(ui, seen, actions));
            scrolled(ui, &mut |ui| lectern::ui(ui, seen, actions));
        });
    } else {
        Panel::top("toolbar").frame(frame(10, 6)).show(ui, |ui| toolbar::ui(ui, seen, actions));
        Panel::bottom("transport").frame(frame(10, 6)).show(ui, |ui| transport::ui(ui, seen, actions));
        side(Panel::left("library"), 240.0).show(ui, |ui| scrolled(ui, &mut |ui| library::ui(ui, seen, actions)));
        side(Panel::right("inspector"), 290.0)
            .show(ui, |ui| scrolled(ui, &mut |ui| inspector::ui(ui, seen, charts, actions)));
    }
    if let Some(spec) = seen.scene().bench.as_ref().filter(|spec| spec.open) {
        let height = (0.45 * ui.available_height()).clamp(220.0, 420.0);
        let panel = Panel::bottom("bench").frame(frame(12, 8)).resizable(false).exact_size(height);
        panel.show(ui, |ui| bench.ui(ui, seen, spec, actions));
    }
    dock::show(ui, seen, frame(12, 6), actions);
}
