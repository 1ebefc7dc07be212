//! The scene's plots, each across all panes.

use crate::app::Seen;
use crate::app::chart::{Chart, Line};
use crate::export::write_table;
use crate::frame::{Formula, Record};
use crate::scene::{PlotSpec, suggestion};
use eframe::egui::{self, Ui};
use std::path::Path;

/// A scene with more rigid bodies than this has no plots unless it asks for them.
const FEW_RIGID_BODIES: usize = 16;

/// The plots of a pane: those of its scene, or else the energy of a rigid body and its distance from its twin.
pub fn of_pane(seen: Seen, pane: usize) -> Vec<PlotSpec> {
    let own = &seen.session.scene(pane).plots;
    let bodies = seen.frame().map_or(&[][..], |frame| &frame.rigid.bodies);
    if !own.is_empty() || !(1..=FEW_RIGID_BODIES).contains(&bodies.len()) {
        return own.clone();
    }
    let index = bodies.iter().position(|body| seen.body().stands_for(&body.name)).unwrap_or(0);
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

/// What x and y are.
fn titles(plot: &PlotSpec) -> [String; 2] {
    let upward = || match &plot.y[..] {
        [only] => with_unit(only),
        all => all[0].unit().filter(|&unit| all.iter().all(|y| y.unit() == Some(unit))).unwrap_or_default().into(),
    };
    [plot.x_title.clone().unwrap_or_else(|| with_unit(&plot.x)), plot.title.clone().unwrap_or_else(upward)]
}

/// `y` against the plot's x, with a dot at the last row that is not after `now`.
fn trace(record: &Record, plot: &PlotSpec, y: &Formula, now: f64) -> Line {
    let (times, across, upward) = (record.values(&Formula::of("time")), record.values(&plot.x), record.values(y));
    // Against time, only the last row of each time counts.
    let is_shown = |&row: &usize| {
        across[row].is_finite()
            && upward[row].is_finite()
            && !(plot.is_against_time() && times.get(row + 1) == Some(&times[row]))
    };
    let (rows, point) = (|| (0..times.len()).filter(is_shown), |row: usize| [across[row], upward[row]]);
    Line {
        points: rows().map(point).collect(),
        dot: rows().rfind(|&row| times[row] <= now).map(point),
        ..Line::default()
    }
}

/// The lines of plot number `index`: each of its formulas in each pane, then the references.
fn lines(seen: Seen, index: usize) -> Vec<Line> {
    let (mut lines, mut references) = (Vec::new(), Vec::<Line>::new());
    let panes = seen
        .report
        .panes
        .iter()
        .zip(seen.report.progress.iter().map(|progress| &progress.record))
        .take(seen.session.revision().setups.len());
    for (number, (pane, record)) in panes.enumerate() {
        let Some(plot) = of_pane(seen, number).into_iter().nth(index) else { continue };
        for (place, y) in plot.y.iter().enumerate() {
            let own = plot.labels.get(place).map_or(y.text(), String::as_str);
            let name = match pane.label.as_ref().filter(|_| seen.report.panes.len() > 1) {
                Some(label) if plot.y.len() == 1 => label.clone(),
                Some(label) => format!("{label}: {own}"),
                None => own.into(),
            };
            lines.push(Line { name, color: Some(lines.len()), ..trace(record, &plot, y, pane.frame.time) });
        }
        for reference in &plot.references {
            let points = match (&reference.y, reference.value) {
                (Some(y), _) => trace(record, &plot, y, pane.frame.time).points,
                (_, Some(value)) => vec![[0.0, value]],
                _ => reference.points.clone().unwrap_or_default(),
            };
            if references.iter().all(|line| line.name != reference.label) {
                let (name, is_level) = (reference.label.clone(), reference.value.is_some());
                references.push(Line { name, points, is_level, ..Line::default() });
            }
        }
    }
    lines.extend(references);
    lines
}

/// Says so if the plot names something that no pane measures.
fn complaint(seen: Seen, plot: &PlotSpec) -> Option<String> {
    let records: Vec<&Record> = seen.report.progress.iter().map(|progress| &progress.record).collect();
    let is_unknown = |formula: &&Formula| records.iter().all(|record| record.missing(formula).is_some());
    let (formula, record) = (plot.formulas().find(is_unknown)?, records.first()?);
    let name = record.missing(formula)?;
    if name.contains(".handle-") {
        return Some("Drag the body to trace the curve.".into());
    }
    Some(format!("Nothing measures `{name}`; {}", suggestion(name, &record.names())))
}

pub fn ui(ui: &mut Ui, seen: Seen, index: usize, plot: &PlotSpec) {
    if let Some(complaint) = complaint(seen, plot) {
        ui.add(egui::Label::new(egui::RichText::new(complaint).small().color(ui.visuals().warn_fg_color)).truncate());
    }
    let ([across, upward], height) = (titles(plot), ui.available_height());
    Chart { axes: [&across, &upward], height, is_logarithmic: plot.log, lines: lines(seen, index) }.ui(ui);
}

/// Writes all that has been recorded of plot number `index`, in every pane, with the time of each row.
pub fn save(seen: Seen, index: usize, path: &Path) -> Result<(), String> {
    let plot = of_pane(seen, seen.focus.pane).into_iter().nth(index).ok_or("That plot is gone.")?;
    let across = [Formula::of("time")].into_iter().chain((!plot.is_against_time()).then_some(plot.x));
    let formulas: Vec<Formula> =
        across.chain(plot.y).chain(plot.references.into_iter().flat_map(|line| line.y)).collect();
    let names = seen.session.revision().setups.iter().map(|setup| setup.name.as_deref());
    let records: Vec<_> = names.zip(seen.report.progress.iter().map(|progress| &progress.record)).collect();
    write_table(path, &formulas, &records)
}
