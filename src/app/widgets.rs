//! Controls that several panels use.

use super::theme;
use crate::frame::format_number;
use eframe::egui::{self, Align, Layout, RichText, Ui};
use glam::DVec3;
use lucide_icons::Icon;

pub fn section(ui: &mut Ui, title: &str) {
    ui.add_space(10.0);
    ui.label(RichText::new(title.to_uppercase()).size(11.5).extra_letter_spacing(1.0).color(theme::of(ui).faint));
}

/// A button that shows an icon. `name` is its tooltip, and what a screen reader says.
pub fn icon_button(ui: &mut Ui, icon: Icon, name: &str, is_enabled: bool) -> bool {
    let button = egui::Button::new(RichText::new(icon.unicode()).size(16.0)).frame_when_inactive(false);
    let response = ui.add_enabled(is_enabled, button).on_hover_text(name).on_disabled_hover_text(name);
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, is_enabled, name));
    response.clicked()
}

/// The button that Enter would press.
pub fn primary(text: &str) -> egui::Button<'_> {
    egui::Button::new(RichText::new(text).color(egui::Color32::WHITE)).fill(theme::LIGHT.accent)
}

pub fn with_icon(icon: Icon, text: &str) -> String {
    format!("{}  {text}", icon.unicode())
}

/// A row with `left` at one end and `right` at the other, which gets its room first.
pub fn row<R>(ui: &mut Ui, left: impl FnOnce(&mut Ui), right: impl FnOnce(&mut Ui) -> R) -> R {
    egui::Sides::new().shrink_left().truncate().show(ui, left, right).1
}

/// A measured value.
pub fn reading(ui: &mut Ui, name: &str, value: f64, unit: &str) {
    ui.horizontal(|ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        ui.weak(name);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.label(format!("{} {unit}", format_number(value)).trim())
        });
    });
}

/// A field to type a number in. It takes a decimal comma where that cannot be a thousands separator.
fn number_field<'a>(value: &'a mut f64, unit: &str, speed: f64) -> egui::DragValue<'a> {
    let parse = |text: &str| {
        let is_ambiguous =
            text.split_once(',').is_some_and(|(whole, rest)| rest.trim().len() == 3 && whole.trim() != "0");
        text.trim()
            .replace(',', ".")
            .replace('−', "-")
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite() && !is_ambiguous)
    };
    // What was typed shows as it was typed, and what was computed shows three digits.
    let format = |value: f64, _| match format!("{value:.5e}").parse() == Ok(value) {
        true if value == 0.0 || (1e-3..1e5).contains(&value.abs()) => format!("{value}"),
        true => format!("{value:e}"),
        false => format_number(value),
    };
    let suffix = if unit.is_empty() { String::new() } else { format!(" {unit}") };
    egui::DragValue::new(value)
        .speed(speed)
        .suffix(suffix)
        .custom_formatter(format)
        .custom_parser(parse)
        .update_while_editing(false)
}

/// How far a slider goes. A typed value may go further.
#[derive(Clone, Copy)]
pub enum SliderRange {
    Linear(f64, f64),
    Logarithmic(f64, f64),
    /// Logarithmic, this many decades either side of the value that it started from.
    Decades(f64),
}

/// A quantity with a name, a tooltip, a field to type it in, and a slider.
pub struct Quantity<'a> {
    pub name: &'a str,
    pub unit: &'a str,
    pub tip: &'a str,
    pub span: SliderRange,
}

impl Quantity<'_> {
    /// Returns the new value if the user changed it.
    pub fn ui(&self, ui: &mut Ui, old: f64) -> Option<f64> {
        let (range, is_logarithmic) = match self.span {
            SliderRange::Linear(low, high) => (low..=high, false),
            SliderRange::Logarithmic(low, high) => (low..=high, true),
            SliderRange::Decades(decades) => {
                let reach = 10f64.powf(decades);
                let around = |middle: f64| middle / reach..=middle * reach;
                let middle = ui.data_mut(|data| {
                    let middle = data.get_temp_mut_or(ui.scope_id().with(self.name), 0.0);
                    if old > 0.0 && !around(*middle).contains(&old) || *middle == 0.0 {
                        *middle = if old > 0.0 { 10f64.powf(old.log10().round()) } else { 1.0 };
                    }
                    *middle
                });
                (around(middle), true)
            }
        };
        let speed =
            if is_logarithmic { old.max(*range.start()) / 100.0 } else { (range.end() - range.start()) / 500.0 };
        // A field drops what is being typed when its value changes, as an automatic step does during play.
        let typing = ui.scope_id().with((self.name, "typing"));
        let in_progress = ui.data_mut(|data| data.remove_temp::<f64>(typing));
        let mut field = in_progress.unwrap_or(old);
        let mut slid = old;
        let mut label = egui::Id::NULL;
        let name = |ui: &mut Ui| label = ui.label(self.name).on_hover_text(self.tip).id;
        let response = row(ui, name, |ui| ui.add(number_field(&mut field, self.unit, speed)).on_hover_text(self.tip))
            .labelled_by(label);
        if response.has_focus() {
            ui.data_mut(|data| data.insert_temp(typing, field));
        }
        ui.add_space(-4.0);
        let slider = ui.scope(|ui| {
            ui.spacing_mut().slider_width = ui.available_width();
            ui.spacing_mut().interact_size.y = 14.0;
            ui.style_mut().override_text_style = Some(egui::TextStyle::Small);
            ui.visuals_mut().selection.bg_fill = theme::of(ui).accent.gamma_multiply(0.6);
            let slider =
                egui::Slider::new(&mut slid, range).logarithmic(is_logarithmic).clamping(egui::SliderClamping::Never);
            ui.add(slider.show_value(false)).on_hover_text(self.tip).labelled_by(label)
        });
        let changed = (response.changed().then_some(field)).or(slider.inner.changed().then_some(slid));
        changed.filter(|&new| new != old)
    }
}

/// Fields for those components of a vector that are `shown`. Returns the new vector if the user changed it.
pub fn vector(
    ui: &mut Ui,
    name: &str,
    tip: &str,
    old: DVec3,
    speed: f64,
    shown: std::ops::Range<usize>,
) -> Option<DVec3> {
    let mut new = old;
    let label = ui.weak(name).on_hover_text(tip).id;
    ui.columns(3, |columns| {
        for axis in shown {
            let mut value = old[axis];
            let ui = &mut columns[axis];
            ui.spacing_mut().button_padding.x = 3.0;
            let field = number_field(&mut value, "", speed).prefix(["x ", "y ", "z "][axis]);
            let field = if ui.memory(|memory| memory.has_focus(ui.next_auto_id())) {
                field
            } else {
                field.custom_formatter(|value, _| format_number(value))
            };
            if ui.add(field).on_hover_text(tip).labelled_by(label).changed() {
                new[axis] = value;
            }
        }
    });
    (new != old).then_some(new)
}

/// A row of choices. Returns the one clicked, if it is not the present one.
pub fn choice<T: Copy + PartialEq>(
    ui: &mut Ui,
    present: T,
    options: impl IntoIterator<Item = (T, impl AsRef<str>, impl AsRef<str>)>,
) -> Option<T> {
    let mut chosen = None;
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        for (option, label, tip) in options {
            if ui
                .add(egui::Button::new(label.as_ref()).selected(option == present))
                .on_hover_text(tip.as_ref())
                .clicked()
            {
                chosen = Some(option);
            }
        }
    });
    chosen.filter(|&chosen| chosen != present)
}
