//! The scene's plots, each across all panes.

use crate::app::UiState;
use crate::app::chart::{Chart, Line};
use crate::export::write_table;
use crate::frame::{Formula, Record};
use crate::scene::{PlotSpec, suggestion};
use eframe::egui::{self, Ui};
use std::path::Path;

/// A scene with more rigid bodies than this has no plots unless it asks for them.
const FEW_RIGID_BODIES: usize = 16;

/// The plots of a pane: those of its scene, or else the energy of a rigid body and its distance from its twin.
pub fn of_pane(state: UiState, pane: usize) -> Vec<PlotSpec> {
    let own = &state.session.scene(pane).plots;
    let bodies = state.frame().map_or(&[][..], |frame| &frame.rigid.bodies);
    if !own.is_empty() || !(1..=FEW_RIGID_BODIES).contains(&bodies.len()) {
        return own.clone();
    }
    let index = bodies.iter().position(|body| state.body().stands_for(&body.name)).unwrap_or(0);
    let twin = bodies.iter().find(|body| body.twin_of == Some(index));
    let names = || [&bodies[index]].into_iter().chain(twin).map(|body| body.name.to_string());
    let energy = PlotSpec {
        title: Some("energy (J)".into()),
        labels: names().collect(),
        ..PlotSpec::of(names().map(|name| Formula::of(name + ".energy")).collect())
    };
    let distance = twin.map(|twin| PlotSpec {
        title: Some("distance from twin (m)".into()),
        ..PlotSpec::of(vec![Formula::of(format!("{}.distance", twin.name))])
    });
    [energy].into_iter().chain(distance).collect()
}

fn with_unit(formula: &Formula) -> String {
    formula.unit().map_or(formula.text().into(), |unit| format!("{} ({unit})", formula.text()))
}

/// The titles of x and y.
fn titles(plot: &PlotSpec) -> [String; 2] {
    let upward = || match &plot.y[..] {
        [only] => with_unit(only),
        all => all[0]
            .unit()
            .filter(|&unit| all.iter().all(|y| y.unit() == Some(unit)))
            .map_or(String::new(), |unit| format!("in {unit}:")),
    };
    [plot.x_title.clone().unwrap_or_else(|| with_unit(&plot.x)), plot.title.clone().unwrap_or_else(upward)]
}

/// Returns a function that makes the line of a formula against the plot's x, with a dot at the last row that is not after `now`.
fn tracer(record: &Record, plot: &PlotSpec, now: f64) -> impl Fn(&Formula) -> Line {
    let times = record.values(&Formula::of("time"));
    let across = if plot.is_against_time() { times.clone() } else { record.values(&plot.x) };
    // Against time, only the last row of each time counts.
    let is_outdated = |row: usize| plot.is_against_time() && times.get(row + 1) == Some(&times[row]);
    let rows: Vec<usize> = (0..times.len()).filter(|&row| across[row].is_finite() && !is_outdated(row)).collect();
    let past = rows.partition_point(|&row| times[row] <= now);
    move |y| {
        let upward = record.values(y);
        let point = |&row: &usize| upward[row].is_finite().then(|| [across[row], upward[row]]);
        Line {
            points: rows.iter().filter_map(point).collect(),
            dot: rows[..past].last().and_then(point),
            ..Line::default()
        }
    }
}

/// The lines of plot number `index`: each of its formulas in each pane, then the references.
fn lines(state: UiState, index: usize) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut references = Vec::<Line>::new();
    let panes = state
        .report
        .panes
        .iter()
        .zip(state.report.statuses.iter().map(|status| &status.record))
        .take(state.session.revision().setups.len());
    for (number, (pane, record)) in panes.enumerate() {
        let Some(plot) = of_pane(state, number).into_iter().nth(index) else { continue };
        let trace = tracer(record, &plot, pane.frame.time);
        for (place, y) in plot.y.iter().enumerate() {
            let own = plot.labels.get(place).map_or(y.text(), String::as_str);
            let name = match pane.label.as_ref().filter(|_| state.report.panes.len() > 1) {
                Some(label) if plot.y.len() == 1 => label.clone(),
                Some(label) => format!("{label}: {own}"),
                None => own.into(),
            };
            lines.push(Line { name, color: Some(lines.len()), ..trace(y) });
        }
        for reference in &plot.references {
            let points = match (&reference.y, reference.value) {
                (Some(y), _) => trace(y).points,
                (_, Some(value)) => vec![[0.0, value]],
                _ => reference.points.clone().unwrap_or_default(),
            };
            if references.iter().all(|line| line.name != reference.label) {
                let name = reference.label.clone();
                let is_level = reference.value.is_some();
                references.push(Line { name, points, is_level, ..Line::default() });
            }
        }
    }
    lines.extend(references);
    lines
}

/// A warning if the plot names something that no pane measures.
fn warning(state: UiState, plot: &PlotSpec) -> Option<String> {
    let records: Vec<&Record> = state.report.statuses.iter().map(|status| &status.record).collect();
    let is_unknown = |formula: &&Formula| records.iter().all(|record| record.missing(formula).is_some());
    let formula = plot.formulas().find(is_unknown)?;
    let record = records.first()?;
    let name = record.missing(formula)?;
    if name.contains(".handle-") {
        return Some("Drag the body to trace the curve.".into());
    }
    Some(format!("Nothing measures `{name}`; {}", suggestion(name, &record.names())))
}

pub fn ui(ui: &mut Ui, state: UiState, index: usize, plot: &PlotSpec) {
    if let Some(warning) = warning(state, plot) {
        ui.add(egui::Label::new(egui::RichText::new(warning).small().color(ui.visuals().warn_fg_color)).truncate());
    }
    let [across, upward] = titles(plot);
    let height = ui.available_height();
    Chart { axes: [&across, &upward], height, is_logarithmic: plot.log, lines: lines(state, index) }.ui(ui);
}

/// Writes all that has been recorded of plot number `index`, in every pane, with the time of each row.
pub fn save(state: UiState, index: usize, path: &Path) -> Result<(), String> {
    let plot = of_pane(state, state.focus.pane).into_iter().nth(index).ok_or("That plot is gone.")?;
    let across = [Formula::of("time")].into_iter().chain((!plot.is_against_time()).then_some(plot.x));
    let formulas: Vec<Formula> =
        across.chain(plot.y).chain(plot.references.into_iter().flat_map(|line| line.y)).collect();
    let names = state.session.revision().setups.iter().map(|setup| setup.name.as_deref());
    let records: Vec<_> = names.zip(state.report.statuses.iter().map(|status| &status.record)).collect();
    Ok(write_table(path, &formulas, &records)?)
}
