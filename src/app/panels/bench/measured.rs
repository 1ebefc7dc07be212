//! The measured curve of the test bench: its file, and what was made of it.

use crate::app::panels::Form;
use crate::app::task::Task;
use crate::app::widgets::{Quantity, SliderRange, icon_button, row, with_icon};
use crate::app::{Action, theme};
use crate::error::InputError;
use crate::scene::BenchSpec;
use crate::study::lab::Curve;
use eframe::egui::{Context, RichText, Ui};
use lucide_icons::Icon;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

/// `None` if the scene has no curve.
type Outcome = Option<Result<Arc<Curve>, InputError>>;

/// The curve is read again when the scene's keys for it change, or its file does.
#[derive(Default)]
pub struct MeasuredCurve {
    /// What the latest reading is of.
    source: Option<(BenchSpec, Option<SystemTime>)>,
    /// A file is read in the background, one at a time.
    reading: Option<Task<Outcome>>,
    outcome: Outcome,
}

impl MeasuredCurve {
    /// While the same file is read again, this is what it gave before.
    pub fn curve(&mut self, spec: &BenchSpec, folder: &Path, context: &Context) -> Option<Arc<Curve>> {
        if let Some(outcome) = self.reading.take_if(|task| !task.is_running()).and_then(|task| task.poll()) {
            self.outcome = outcome;
        }
        let BenchSpec { test, curve, points, length, area, .. } = spec.clone();
        let modified = curve.as_ref().and_then(|file| folder.join(file).metadata().ok()?.modified().ok());
        let source = (BenchSpec { test, curve, points, length, area, ..BenchSpec::default() }, modified);
        if self.source.as_ref().is_some_and(|old| old.0.curve != spec.curve) {
            *self = Self::default();
        }
        if self.reading.is_none() && self.source.as_ref() != Some(&source) {
            self.read(source.0.clone(), folder.to_owned(), context);
            self.source = Some(source);
        }
        self.outcome.clone()?.ok()
    }

    fn read(&mut self, spec: BenchSpec, folder: PathBuf, context: &Context) {
        let is_file = spec.curve.is_some();
        let read = move || Curve::of(&spec, &folder).map(|outcome| outcome.map(Arc::new));
        if is_file {
            self.reading = Some(Task::spawn("read curve", context, move |_| read()));
        } else {
            self.outcome = read();
        }
    }

    pub fn ui(&self, ui: &mut Ui, spec: &BenchSpec, form: &mut Form) {
        if self.outcome.is_none() && self.reading.is_some() {
            ui.horizontal(|ui| (ui.spinner(), ui.label("Reading the curve")));
            return;
        }
        let Some(outcome) = &self.outcome else {
            let button = ui.button(with_icon(Icon::FileSpreadsheet, "Load a measured curve"));
            form.actions.extend(button.clicked().then_some(Action::BrowseCurves));
            ui.label(
                RichText::new("A CSV file of this test, to see here and to fit to. Or drop the file on the window.")
                    .small()
                    .weak(),
            );
            return;
        };
        let file = spec.curve.as_ref().and_then(|file| file.file_name()).map(|name| name.to_string_lossy());
        let title = match outcome {
            Ok(curve) => format!("{}, {} points", file.as_deref().unwrap_or("Measured"), curve.points.len()),
            Err(_) => file.as_deref().unwrap_or("Measured").into(),
        };
        let (is_removed, wants_other) = row(
            ui,
            |ui| drop(ui.label(title)),
            |ui| {
                ui.spacing_mut().item_spacing.x = 0.0;
                let is_removed = icon_button(ui, Icon::Trash2, "Remove the measured curve", true);
                (is_removed, icon_button(ui, Icon::FolderOpen, "Load another measured curve", true))
            },
        );
        form.actions.extend(wants_other.then_some(Action::BrowseCurves));
        if is_removed {
            for key in ["curve", "points", "length", "area", "stretch"] {
                form.remove(key);
            }
        }
        let error = outcome.as_ref().err().map_or("", |error| {
            let after_name = file.as_ref().and_then(|name| error.message().split_once(&format!("{name}: ")));
            after_name.map_or(error.message(), |parts| parts.1)
        });
        match outcome {
            Ok(curve) => curve.notes.iter().for_each(|note| drop(ui.label(RichText::new(note).small().weak()))),
            Err(_) => drop(ui.label(RichText::new(error.replace('`', "\"")).small().color(theme::of(ui).bad))),
        }
        for (key, value, name, unit, per_unit) in
            [("length", spec.length, "Gauge length", "mm", 1e3), ("area", spec.area, "Cross-section", "mm²", 1e6)]
        {
            let size =
                Quantity { name, unit, tip: "Of the specimen, at rest", span: SliderRange::Logarithmic(0.1, 1000.0) };
            let is_needed = value.is_some() || error.contains(&format!("`{key}`"));
            if let Some(new) = is_needed.then(|| size.ui(ui, value.unwrap_or(0.0) * per_unit)).flatten() {
                form.set(key, &(new / per_unit));
            }
        }
    }
}
