//! The test bench: stress against stretch for all the scene's materials, over a measured curve.

mod fit;
mod measured;

use super::Form;
use crate::app::chart::{Chart, Line};
use crate::app::widgets::{Quantity, SliderRange, choice, icon_button, row};
use crate::app::{Action, Change, UiState};
use crate::material::bench::{Stress, Test};
use crate::material::typed::PRESETS;
use crate::material::{Material, Model};
use crate::scene::{BenchSpec, KeyPath, MaterialSpec, Part, Scene};
use crate::study::lab::Curve;
use eframe::egui::{self, Ui};
use lucide_icons::Icon;
use std::path::Path;

const TESTS: [(Test, &str, &str); 5] = [
    (Test::Uniaxial, "Uniaxial", "A bar is pulled or pressed, with its sides free"),
    (Test::Equibiaxial, "Equibiaxial", "A sheet is pulled alike in two directions, and is free to thin"),
    (Test::PureShear, "Pure shear", "A wide strip is pulled: it keeps its width, and is free to thin"),
    (Test::SimpleShear, "Simple shear", "A layer is sheared between two plates"),
    (Test::Volume, "Volume", "A cube is stretched alike in all three directions"),
];

const STRESSES: [(Stress, &str, &str); 2] = [
    (Stress::Nominal, "Nominal", "Force over the area at rest, as a testing machine reports it"),
    (Stress::True, "True", "Force over the area as it is: the Cauchy stress"),
];

const SAMPLES: usize = 160;
const MAX_LINES: usize = 16;
const SIDE_WIDTH: f32 = 236.0;

#[derive(Default)]
pub struct Bench {
    measured: measured::MeasuredCurve,
    fit: fit::FitPanel,
    /// With a measured curve, `bench.test` says how it was measured. The test that is viewed instead is kept here.
    other_test: Option<Test>,
    /// The lines, and what they were made from.
    lines: Option<(Inputs, Vec<Line>)>,
}

#[derive(PartialEq)]
struct Inputs {
    /// Each with its name in the legend.
    materials: Vec<(String, MaterialSpec)>,
    test: Test,
    stress: Stress,
    range: [f64; 2],
}

impl Bench {
    /// The extensions of measured curves, the usual one first.
    pub const EXTENSIONS: [&str; 4] = ["csv", "tsv", "txt", "dat"];

    /// The edit that shows this file on the bench. One in the scene's folder is named from there.
    pub fn load_curve(file: &Path, scene: &Scene) -> Action {
        let folder = Path::new(".").join(&scene.folder).canonicalize().unwrap_or_default();
        let at = KeyPath::top("bench");
        let name = file.strip_prefix(folder).unwrap_or(file).to_string_lossy();
        let old = ["points", "stretch", "open", "length", "area"].map(|key| Change::Remove(at.key(key)));
        Action::Edit(old.into_iter().chain([Change::set(at.key("curve"), &name)]).collect())
    }

    pub fn ui(&mut self, ui: &mut Ui, state: UiState, spec: &BenchSpec, actions: &mut Vec<Action>) {
        let form = &mut Form { at: KeyPath::top("bench"), actions };
        let measured = self.measured.curve(spec, &state.scene().folder, ui.ctx());
        let range = spec.stretch.or(measured.as_deref().map(extent)).unwrap_or([0.5, 2.5]);
        self.other_test.take_if(|other| measured.is_none() || *other == spec.test);
        let test = self.other_test.unwrap_or(spec.test);
        let curve = measured.as_deref().filter(|curve| curve.test == test);
        // Without the specimen's width, a measured stress cannot be turned into the other kind.
        let stress = curve.map_or(spec.stress, |curve| curve.stress);
        let choices = |ui: &mut Ui| match choice(ui, test, TESTS) {
            Some(new) if measured.is_some() => self.other_test = Some(new),
            Some(new) => form.set("test", &new),
            None => {}
        };
        let (kind, is_closed) = row(ui, choices, |ui| {
            let is_closed = icon_button(ui, Icon::X, "Close the test bench", true);
            let mut kind = stress;
            ui.spacing_mut().item_spacing.x = 3.0;
            for (option, name, tip) in STRESSES.into_iter().rev() {
                let button = ui.add_enabled(curve.is_none(), egui::Button::new(name).selected(option == stress));
                if button.on_hover_text(tip).on_disabled_hover_text("That of the measured curve").clicked() {
                    kind = option;
                }
            }
            (kind, is_closed)
        });
        if kind != stress {
            form.set("stress", &kind);
        } else if is_closed {
            form.set("open", &false);
        }
        let side = egui::Panel::right("bench side").resizable(false).exact_size(SIDE_WIDTH).show_separator_line(false);
        side.frame(egui::Frame::new().inner_margin(egui::Margin { left: 12, ..Default::default() })).show(ui, |ui| {
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                self.measured.ui(ui, spec, form);
                if measured.is_some() && test != spec.test {
                    let tip = "Plot the measured curve here, and fit to it as a curve of this test";
                    if ui.button("The curve is of this test").on_hover_text(tip).clicked() {
                        form.set("test", &test);
                    }
                }
                self.fit.ui(ui, state, measured.clone(), form.actions);
                let tip = "The greatest stretch on the plot";
                let reach = Quantity { name: "Plot up to", unit: "", tip, span: SliderRange::Logarithmic(1.05, 10.0) };
                if let Some(high) = reach.ui(ui, range[1]) {
                    form.set("stretch", &[range[0], high]);
                }
            });
        });
        self.plot_ui(ui, Inputs { materials: materials(state), test, stress, range }, curve);
    }

    fn plot_ui(&mut self, ui: &mut Ui, inputs: Inputs, curve: Option<&Curve>) {
        if inputs.materials.is_empty() {
            return drop(ui.weak("The bench tests the materials of FEM bodies, and this scene has none."));
        }
        let across = if inputs.test == Test::SimpleShear { "Amount of shear" } else { "Stretch" };
        let upward = if inputs.stress == Stress::Nominal { "Nominal stress" } else { "True stress" };
        self.lines.take_if(|(old, _)| *old != inputs);
        let (inputs, lines) = self.lines.get_or_insert_with(|| {
            let lines = inputs.lines();
            (inputs, lines)
        });
        let mut lines = lines.clone();
        let measured = curve.map(|curve| {
            let shown = curve.points[curve.points.partition_point(|point| point[0] < inputs.range[0])..].iter();
            let shown = shown.step_by(curve.points.len().div_ceil(400));
            let points = shown.take_while(|point| point[0] <= inputs.range[1]);
            let points = points.map(|&[stretch, stress]| [curve.argument(stretch), stress]).collect();
            Line { name: "Measured".into(), points, is_scattered: true, ..Line::default() }
        });
        // An energy that locks goes to infinity, and would flatten all the others.
        let mut sizes: Vec<f64> = lines.iter().flat_map(|line| &line.points).map(|point| point[1].abs()).collect();
        sizes.sort_by(f64::total_cmp);
        let of_measured =
            measured.iter().flat_map(|line| &line.points).map(|point| 1.5 * point[1].abs()).reduce(f64::max);
        let ceiling = of_measured.unwrap_or(sizes.get(sizes.len() * 9 / 10).map_or(0.0, |size| 3.0 * size));
        for line in &mut lines {
            line.points.retain(|point| point[1].abs() <= ceiling);
        }
        lines.splice(..0, measured);
        let units = [(1e9, "GPa"), (1e6, "MPa"), (1e3, "kPa")];
        let highest = lines.iter().flat_map(|line| &line.points).map(|point| point[1].abs()).fold(0.0, f64::max);
        let (size, unit) = units.into_iter().find(|(size, _)| highest >= *size).unwrap_or((1.0, "Pa"));
        for point in lines.iter_mut().flat_map(|line| &mut line.points) {
            point[1] /= size;
        }
        let upward = format!("{upward} ({unit})");
        let height = ui.available_height();
        Chart { axes: [across, &upward], height, is_logarithmic: false, lines }.ui(ui);
    }
}

/// The stretches of a curve, and the rest state.
fn extent(curve: &Curve) -> [f64; 2] {
    [curve.points[0][0].min(1.0), curve.points[curve.points.len() - 1][0].max(1.0)]
}

/// The materials of every pane, with their legends. One that all panes share is named by its part alone.
fn materials(state: UiState) -> Vec<(String, MaterialSpec)> {
    let setups = &state.session.revision().setups;
    let panes: Vec<Vec<Part>> = setups.iter().map(|setup| setup.scene.parts()).collect();
    let mut materials = Vec::new();
    for (index, (setup, parts)) in setups.iter().zip(&panes).enumerate() {
        for part in parts {
            let spec = &part.material;
            let preset = spec.energy.as_deref().and_then(|text| PRESETS.iter().find(|preset| preset.energy == text));
            let kind = preset.filter(|_| spec.model == Model::Custom).map_or(spec.model.label(), |preset| preset.name);
            let name = match (panes.iter().all(|parts| parts.contains(part)), &setup.label) {
                (false, Some(label)) if parts.len() == 1 => label.clone(),
                (false, Some(label)) => format!("{label}: {}", part.name),
                _ if index == 0 => format!("{} ({kind})", part.name),
                _ => continue,
            };
            materials.push((name, spec.clone()));
        }
    }
    materials
}

impl Inputs {
    fn lines(&self) -> Vec<Line> {
        let [low, high] = match self.test {
            // Pressed in two directions, a sheet is far stiffer than pulled, and that end would fill the plot.
            Test::Equibiaxial => self.range.map(|end| end.max(end.sqrt())),
            Test::Volume => self.range.map(f64::cbrt),
            Test::SimpleShear => [0.0, self.range.map(|end| (end - 1.0 / end).abs()).into_iter().fold(0.0, f64::max)],
            _ => self.range,
        };
        let stretches: Vec<f64> = (0..=SAMPLES).map(|k| low + (high - low) * k as f64 / SAMPLES as f64).collect();
        let mut drawn: Vec<(&String, Material)> = Vec::new();
        for (name, spec) in &self.materials {
            let material = spec.material();
            if drawn.len() < MAX_LINES && !drawn.iter().any(|(_, other)| other.same_energy(&material)) {
                drawn.push((name, material));
            }
        }
        let line = |(index, (name, material)): (usize, (&String, Material))| {
            let points = stretches.iter().zip(self.test.stresses(&material, self.stress, &stretches));
            let points = points.filter(|(_, stress)| stress.is_finite()).map(|(&stretch, stress)| [stretch, stress]);
            let points: Vec<[f64; 2]> = points.collect();
            let name = if points.is_empty() { format!("{name}: collapses") } else { name.clone() };
            Line { name, points, color: Some(index), ..Line::default() }
        };
        drawn.into_iter().enumerate().map(line).collect()
    }
}
