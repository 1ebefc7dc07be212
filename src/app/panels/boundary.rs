//! For a boundary-element body: force against depth, and the system matrix.

use crate::app::chart::{Chart, Line};
use crate::app::widgets::{row, section};
use crate::app::{UiState, theme};
use crate::frame::{BodyFrame, ColumnKind, HoldId, MatrixPicture, MatrixView, format_number};
use crate::render::{HANDLE_COLOR, PIN_COLOR};
use eframe::egui::{self, Color32, Rect, Ui, vec2};
use std::collections::VecDeque;
use std::sync::Arc;

/// How many readings a trace keeps.
const READINGS: usize = 600;

#[derive(Default)]
pub struct BemCharts {
    /// One for each pane.
    traces: Vec<Trace>,
    picture: Option<(Arc<MatrixPicture>, egui::TextureHandle)>,
}

/// One pane's curve. It is not taken from the plots' record, which lacks a probe's depth, and since the probe or
/// handle that it follows changes.
#[derive(Default)]
struct Trace {
    /// Depth and force.
    points: VecDeque<[f64; 2]>,
    is_of_handle: bool,
}

/// The first body in a pane that has a matrix, or the one in focus if that has.
fn bem_body<'a>(state: UiState<'a>, pane: usize) -> Option<(&'a BodyFrame, MatrixView)> {
    let bodies = || state.report.panes.get(pane).into_iter().flat_map(|pane| &pane.frame.bodies);
    let in_focus = bodies().filter(|body| state.body().stands_for(&body.name));
    in_focus.chain(bodies()).find_map(|body| Some((body, body.state.matrix()?)))
}

struct Reading {
    depth: f64,
    force: f64,
    is_of_handle: bool,
}

/// That of the last handle or of a probe, whichever has the greater force. A drag hides the probes.
fn reading(body: &BodyFrame) -> Option<Reading> {
    let probes = body.state.probes().into_iter().map(|probe| Reading {
        depth: probe.depth,
        force: probe.force.length(),
        is_of_handle: false,
    });
    let is_dragged = body.holds.iter().any(|hold| hold.id == HoldId::Pointer);
    let handle = body.holds.iter().rfind(|hold| !matches!(hold.id, HoldId::Pin(_))).map(|hold| {
        let rest = hold.nodes.iter().map(|&node| body.state.mesh().points[node as usize]).sum::<glam::DVec3>()
            / hold.nodes.len() as f64;
        Reading { depth: hold.center.distance(rest), force: hold.force.length(), is_of_handle: true }
    });
    handle.into_iter().chain(probes.filter(|_| !is_dragged)).max_by(|a, b| a.force.total_cmp(&b.force))
}

impl BemCharts {
    /// Adds what the panes show now to the traces.
    pub fn record(&mut self, state: UiState) {
        self.traces.resize_with(state.report.panes.len(), Trace::default);
        for (pane, trace) in self.traces.iter_mut().enumerate() {
            let solved = bem_body(state, pane).filter(|(body, _)| body.status.solved);
            let Some(Reading { depth, force, is_of_handle }) = solved.and_then(|(body, _)| reading(body)) else {
                continue;
            };
            let point = [depth, force];
            // A pull and a poke are different curves.
            if force > 0.0 && std::mem::replace(&mut trace.is_of_handle, is_of_handle) != is_of_handle {
                trace.points.clear();
            }
            if Some(&point) != trace.points.back() {
                trace.points.drain(..trace.points.len().saturating_sub(READINGS));
                trace.points.push_back(point);
            }
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, state: UiState) {
        let Some((_, matrix)) = bem_body(state, state.focus.pane) else { return };
        section(ui, "Force against depth");
        let now = self.traces.get(state.focus.pane).and_then(|trace| trace.points.back());
        let text = now.map_or("Press it, or pull it.".into(), |&[depth, force]| {
            format!("{} N at {} m", format_number(force), format_number(depth))
        });
        if row(ui, |ui| drop(ui.label(text)), |ui| ui.small_button("Clear").clicked()) {
            self.traces.clear();
        }
        let line = |(pane, trace): (usize, &Trace)| Line {
            name: state.report.panes[pane].label.clone().unwrap_or_default(),
            points: trace.points.iter().copied().collect(),
            dot: trace.points.back().copied(),
            color: Some(pane),
            ..Line::default()
        };
        let lines = self.traces.iter().enumerate().map(line).collect();
        Chart { axes: ["depth (m)", "force (N)"], height: 150.0, is_logarithmic: false, lines }.ui(ui);
        egui::CollapsingHeader::new("System matrix").show_unindented(ui, |ui| self.matrix_ui(ui, &matrix));
    }

    fn matrix_ui(&mut self, ui: &mut Ui, matrix: &MatrixView) {
        self.picture.take_if(|(shown, _)| !Arc::ptr_eq(shown, &matrix.picture));
        let (_, texture) = self.picture.get_or_insert_with(|| {
            let shade = |magnitude: &f32| (255.0 * (magnitude / MatrixPicture::FLOOR).clamp(0.0, 1.0)) as u8;
            let image = egui::ColorImage::from_gray_iter(
                [matrix.picture.size; 2],
                matrix.picture.log_magnitudes.iter().map(shade),
            );
            (matrix.picture.clone(), ui.ctx().load_texture("matrix", image, egui::TextureOptions::NEAREST))
        });
        let side = ui.available_width();
        let tip =
            "The factorised matrix, darker where its entries are larger. A contact swaps a few columns, and no more";
        let square = ui
            .add(egui::Image::new((texture.id(), vec2(side, side))).alt_text("The system matrix"))
            .on_hover_text(tip)
            .rect;
        let width = side / matrix.columns.len() as f32;
        for (column, kind) in matrix.columns.iter().enumerate() {
            let tint = match kind {
                ColumnKind::Free => Color32::TRANSPARENT,
                ColumnKind::Pinned => theme::rgba(PIN_COLOR).gamma_multiply(0.25),
                ColumnKind::Swapped => theme::rgba(HANDLE_COLOR).gamma_multiply(0.75),
            };
            ui.painter().rect_filled(
                Rect::from_min_size(square.min + vec2(column as f32 * width, 0.0), vec2(width, side)),
                0.0,
                tint,
            );
        }
        ui.small(format!(
            "Orange: the {} of {} columns that contact has swapped. Pink: pinned.",
            matrix.swapped, matrix.picture.unknowns
        ));
    }
}
