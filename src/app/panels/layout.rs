//! Where each panel goes.

use super::boundary::BemCharts;
use super::{Bench, dock, inspector, lecture, library, toolbar, transport};
use crate::app::{Action, UiState, theme};
use eframe::egui::{self, Margin, Panel, Ui};

/// What the panels keep from frame to frame, for one scene.
#[derive(Default)]
pub struct Panels {
    charts: BemCharts,
    bench: Bench,
}

impl Panels {
    /// Notes the latest readings. It is called in each frame, even while the panels are hidden.
    pub fn record(&mut self, state: UiState) {
        self.charts.record(state);
    }

    pub fn show(&mut self, ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
        let fill = theme::of(ui).panel;
        let frame = |x, y| egui::Frame::new().fill(fill).inner_margin(Margin::symmetric(x, y));
        let scrolled = |ui: &mut Ui, contents: &mut dyn FnMut(&mut Ui)| {
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| frame(14, 6).show(ui, contents));
        };
        let side = |panel: Panel, width: f32| panel.frame(frame(0, 0)).resizable(false).exact_size(width);
        if state.is_lecturing {
            side(Panel::right("lecture"), 300.0).show(ui, |ui| {
                Panel::bottom("controls").frame(frame(8, 6)).show(ui, |ui| lecture::controls_ui(ui, state, actions));
                scrolled(ui, &mut |ui| lecture::ui(ui, state, actions));
            });
        } else {
            Panel::top("toolbar").frame(frame(10, 6)).show(ui, |ui| toolbar::ui(ui, state, actions));
            Panel::bottom("transport").frame(frame(10, 6)).show(ui, |ui| transport::ui(ui, state, actions));
            side(Panel::left("library"), 240.0).show(ui, |ui| scrolled(ui, &mut |ui| library::ui(ui, state, actions)));
            side(Panel::right("inspector"), 290.0)
                .show(ui, |ui| scrolled(ui, &mut |ui| inspector::ui(ui, state, &mut self.charts, actions)));
        }
        if let Some(spec) = state.scene().bench.as_ref().filter(|spec| spec.open) {
            let height = (0.45 * ui.available_height()).clamp(220.0, 420.0);
            let panel = Panel::bottom("bench").frame(frame(12, 8)).resizable(false).exact_size(height);
            panel.show(ui, |ui| self.bench.ui(ui, state, spec, actions));
        }
        dock::show(ui, state, frame(12, 6), actions);
    }
}
