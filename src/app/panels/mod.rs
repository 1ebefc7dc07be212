//! The panels around the view, and the notices over it.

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
pub use plots::save as save_plot;

use super::widgets::{icon_button, row};
use super::worker::PATIENCE;
use super::{Action, Request, Seen, theme};
use crate::frame::{BodyFrame, Frame, Stepping};
use crate::mesh::Bounds;
use crate::scene::{BodySpec, KeyPath, Scene, Solver};
use eframe::egui::{self, Margin, Panel, RichText, Ui};
use form::Form;
use lucide_icons::Icon;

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

/// What is being opened, what was refused, and why the simulation stopped, across the top of the view.
pub fn notices_ui(ui: &mut Ui, seen: Seen, refusal: Option<&str>, loading: Option<&str>, actions: &mut Vec<Action>) {
    let view = ui.max_rect();
    let card = |ui: &mut Ui, fill, contents: &mut dyn FnMut(&mut Ui)| {
        egui::Frame::popup(ui.style()).fill(fill).inner_margin(10.0).corner_radius(8).show(ui, |ui| {
            ui.set_width((view.width() - 70.0).min(760.0));
            contents(ui);
        });
    };
    let (alarm, plain) = (theme::of(ui).alarm, theme::of(ui).panel);
    let area = egui::Area::new(egui::Id::unique("notices"))
        .pivot(egui::Align2::CENTER_TOP)
        .fixed_pos(view.center_top() + egui::vec2(0.0, 14.0));
    area.show(ui.ctx(), |ui| {
        if let Some(name) = loading {
            card(ui, plain, &mut |ui| {
                let waiting = |ui: &mut Ui| drop((ui.spinner(), ui.label(format!("Opening {name}"))));
                actions.extend(row(ui, waiting, |ui| ui.button("Cancel").clicked()).then_some(Action::CancelOpening));
            });
        }
        if let Some(activity) = seen.report.activity.as_ref().filter(|activity| activity.since.elapsed() > 2 * PATIENCE)
        {
            card(ui, plain, &mut |ui| {
                let waiting = |ui: &mut Ui| drop((ui.spinner(), ui.label(&activity.task)));
                let is_cancelled = row(ui, waiting, |ui| activity.share.is_some() && ui.button("Cancel").clicked());
                actions.extend(is_cancelled.then_some(Action::CancelWork));
                activity.share.map(|share| {
                    ui.add(egui::ProgressBar::new(share as f32).desired_height(5.0).fill(theme::of(ui).accent))
                });
            });
        } else if !seen.is_caught_up {
            ui.ctx().request_repaint_after(2 * PATIENCE);
        }
        if seen.desk.has_newer_file() {
            card(ui, plain, &mut |ui| {
                ui.label(format!(
                    "{} has changed on disk, and you have unsaved work here.",
                    seen.session.source.short_name()
                ));
                ui.horizontal(|ui| {
                    for (name, tip, is_wanted) in [
                        ("Load the file", "Ctrl+Z then brings your work back", true),
                        ("Keep my work", "Save will then replace the file", false),
                    ] {
                        actions.extend(
                            ui.button(name).on_hover_text(tip).clicked().then_some(Request::Reload(is_wanted).into()),
                        );
                    }
                });
            });
        }
        if let Some(message) = refusal {
            card(ui, alarm, &mut |ui| {
                let heading = |ui: &mut Ui| {
                    drop(ui.colored_label(theme::of(ui).bad, "That did not work. The scene is as it was."))
                };
                actions.extend(
                    row(ui, heading, |ui| icon_button(ui, Icon::X, "Dismiss", true)).then_some(Action::DismissRefusal),
                );
                ui.add(egui::Label::new(RichText::new(message).monospace()).selectable(true));
            });
        }
        if let Some(message) = &seen.report.failure {
            card(ui, alarm, &mut |ui| {
                let goes_on = seen.report.progress.iter().any(|progress| progress.failure.is_none());
                let what = if goes_on && seen.report.panes.len() > 1 { "A pane" } else { "The simulation" };
                ui.colored_label(theme::of(ui).bad, format!("{what} has stopped on its last good pose."));
                ui.label(message);
            });
        }
    });
}
