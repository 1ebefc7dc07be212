//! The editor of a typed energy: its text, what is wrong with it, and a slider for each parameter.

use super::Form;
use crate::app::theme;
use crate::app::widgets::{Quantity, SliderRange, reading, row};
use crate::formula::ParseError;
use crate::material::typed::{Formula, PRESETS, Rest};
use crate::render::round_step;
use crate::scene::MaterialSpec;
use eframe::egui::text::{LayoutJob, TextFormat};
use eframe::egui::{self, RichText, Stroke, Ui};
use std::collections::BTreeMap;
use std::ops::Range;

/// Seconds after the last key until the text is applied. A half-typed expression is often valid too.
const TYPING_PAUSE: f64 = 0.4;

const GRAMMAR: &str = "Energy for each volume at rest, in J/m³.\n\n\
    I1, I2: the invariants of FᵀF, both 3 at rest\nJ: the volume ratio\ns1, s2, s3: the principal stretches\n\
    mu, lambda: from the sliders below\n+ - * / ^ log exp sqrt\n\n\
    Any other name is a parameter. “x = I1 - 3;” names a part of the energy.";

/// What is in the editor. The scene gets it only when it is valid.
#[derive(Clone, Default)]
struct Draft {
    text: String,
    /// The scene's energy when it was last seen. If that changes, as by an undo, so does the text.
    scene_text: String,
    typed_at: f64,
}

pub fn editor_ui(ui: &mut Ui, form: &mut Form, spec: &MaterialSpec) {
    let id = ui.scope_id().with(("energy", form.at.to_string()));
    let now = ui.input(|input| input.time);
    let in_scene = spec.energy.as_deref().unwrap_or_default();
    let mut draft: Draft = ui.data_mut(|data| data.remove_temp(id)).unwrap_or_default();
    if draft.scene_text != in_scene {
        draft.text = in_scene.into();
        draft.scene_text = in_scene.into();
    }
    if let Some(text) = presets_ui(ui, form, in_scene) {
        draft.text = text.into();
    }
    let check = |text: &str| MaterialSpec { energy: Some(text.into()), ..spec.clone() }.try_material().err();
    let mut layouter = |ui: &Ui, text: &dyn egui::TextBuffer, width: f32| {
        let marked = (text.as_str() != in_scene).then(|| check(text.as_str())).flatten().map(|error| error.span);
        let job = underlined(ui, text.as_str(), marked.unwrap_or(0..0), width);
        ui.fonts_mut(|fonts| fonts.layout_job(job))
    };
    let label = ui.small("Energy density Ψ").on_hover_text(GRAMMAR);
    let editor = egui::TextEdit::multiline(&mut draft.text).id(id).font(egui::TextStyle::Monospace).desired_rows(3);
    let framed = ui.scope(|ui| {
        ui.visuals_mut().widgets.inactive.bg_stroke = Stroke::new(1.0, theme::of(ui).faint.gamma_multiply(0.5));
        ui.add(editor.desired_width(f32::INFINITY).layouter(&mut layouter))
    });
    let response = framed.inner.labelled_by(label.id);
    if response.changed() {
        draft.typed_at = now;
    }
    let is_typing = response.has_focus() && now < draft.typed_at + TYPING_PAUSE;
    match (draft.text != in_scene).then(|| check(&draft.text)) {
        Some(Some(error)) => error_ui(ui, form, &mut draft, error),
        Some(None) if is_typing => ui.ctx().request_repaint_after_secs(TYPING_PAUSE as f32),
        // It is sent once. If another pane's constants do not suit it, an error says so.
        Some(None) if std::mem::replace(&mut draft.typed_at, f64::NEG_INFINITY).is_finite() => {
            form.set("material.energy", &draft.text);
            // A region with an energy of its own no longer has its body's parameters.
            for (name, value) in &spec.params {
                form.set(&format!("material.params.{name}"), value);
            }
        }
        _ => {}
    }
    if response.has_focus() {
        ui.label(RichText::new("I1  I2  J  s1  s2  s3  mu  lambda    log  exp  sqrt").small().weak())
            .on_hover_text(GRAMMAR);
    }
    ui.data_mut(|data| data.insert_temp(id, draft));
}

fn underlined(ui: &Ui, text: &str, marked: Range<usize>, width: f32) -> LayoutJob {
    let plain = TextFormat::simple(egui::TextStyle::Monospace.resolve(ui.style()), ui.visuals().text_color());
    let underline = Stroke::new(2.0, theme::of(ui).bad);
    let background = theme::of(ui).bad.gamma_multiply(0.15);
    let mut job = LayoutJob::default();
    job.wrap.max_width = width;
    job.append(&text[..marked.start], 0.0, plain.clone());
    job.append(&text[marked.clone()], 0.0, TextFormat { underline, background, ..plain.clone() });
    job.append(&text[marked.end..], 0.0, plain);
    job
}

/// Returns the energy of the preset that was clicked.
fn presets_ui(ui: &mut Ui, form: &mut Form, present: &str) -> Option<&'static str> {
    let mut chosen = None;
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.spacing_mut().button_padding.x = 5.0;
        ui.label(RichText::new("From").small().weak());
        for preset in PRESETS {
            let button = egui::Button::new(RichText::new(preset.name).small()).selected(preset.energy == present);
            if ui.add(button).on_hover_text(preset.about).clicked() {
                form.set("material.energy", &preset.energy);
                form.set("material.params", &BTreeMap::from_iter(preset.params.iter().copied()));
                chosen = Some(preset.energy);
            }
        }
    });
    chosen
}

fn error_ui(ui: &mut Ui, form: &mut Form, draft: &mut Draft, ParseError { message, unknown, .. }: ParseError) {
    let message = message.split("; the choices").next().unwrap_or_default();
    let mut letters = message.chars();
    let sentence: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    ui.colored_label(theme::of(ui).bad, sentence.replace('`', "\""));
    ui.label(RichText::new("The body keeps the last good energy.").small().weak());
    ui.horizontal_wrapped(|ui| {
        if let Some(name) = unknown.filter(|name| ui.button(format!("Make {name} a parameter")).clicked()) {
            form.set(&format!("material.params.{}", name.to_lowercase()), &1.0);
        }
        if ui.button("Go back to it").clicked() {
            draft.text = draft.scene_text.clone();
        }
    });
}

/// A slider for each parameter of the energy, in order of use. Those of an invalid draft show too, since the value of
/// one may be what makes it invalid.
pub fn parameters_ui(ui: &mut Ui, form: &mut Form, spec: &MaterialSpec) {
    let id = ui.scope_id().with(("energy", form.at.to_string()));
    let draft = ui.data(|data| data.get_temp::<Draft>(id)).map(|draft| draft.text);
    let formulas = [spec.formula().ok(), draft.and_then(|text| Formula::parse(&text).ok())];
    let mut shown = Vec::new();
    for (name, _) in formulas.into_iter().flatten().flat_map(|formula| formula.constants) {
        let key = name.to_lowercase();
        let Some(&value) = spec.params.get(&key).filter(|_| !shown.contains(&key)) else { continue };
        let span = span_around(ui, id.with(&key), value);
        let tip = "A parameter of the energy. Type a value to go further";
        form.number(ui, &format!("material.params.{key}"), Some(value), Quantity { name: &name, unit: "", tip, span });
        shown.push(key);
    }
}

/// From zero to a round number beyond the value. It stays as it is until the value is typed far from it.
fn span_around(ui: &Ui, id: egui::Id, value: f64) -> SliderRange {
    let is_dragged = ui.input(|input| input.pointer.any_down());
    let end = ui.data_mut(|data| {
        let end = data.get_temp_mut_or(id, 1.0f64);
        if value != 0.0 && !is_dragged && !(0.04..0.999).contains(&(value / *end)) {
            *end = round_step(2.5 * value.abs(), &[1.0, 2.0, 5.0]).copysign(value);
        }
        *end
    });
    SliderRange::Linear(end.min(0.0), end.max(0.0))
}

pub fn warnings_ui(ui: &mut Ui, rest: &Rest, planar: bool) {
    for warning in rest.warnings(planar) {
        ui.colored_label(theme::of(ui).busy, warning);
    }
}

/// What a stable energy amounts to at small strain.
pub fn implied_ui(ui: &mut Ui, rest: &Rest) {
    let readings = ui.scope(|ui| {
        reading(ui, "Implied Young's modulus", rest.lame.young(), "Pa");
        // Rubbers differ in the fourth digit.
        let poisson = format!("{}", (rest.lame.poisson() * 1e5).round() / 1e5 + 0.0);
        row(ui, |ui| drop(ui.weak("Implied Poisson's ratio")), |ui| ui.label(poisson));
    });
    readings.response.on_hover_text("Those of the linear material that has the same stiffness at rest");
}
