//! The numbers that the inspector has shown in this frame, which the Compare menu offers to vary.

use crate::app::widgets::{Quantity, SliderRange};
use crate::frame::format_number;
use crate::scene::KeyPath;
use eframe::egui::{self, Ui};
use toml_edit::Value;

#[derive(Clone)]
pub struct Parameter {
    pub path: KeyPath,
    pub name: String,
    pub unit: String,
    pub span: SliderRange,
    pub value: f64,
}

fn with_list<R>(ui: &Ui, change: impl FnOnce(&mut Vec<Parameter>) -> R) -> R {
    ui.data_mut(|data| change(data.get_temp_mut_or_default(egui::Id::unique("parameters"))))
}

pub fn register(ui: &Ui, path: KeyPath, value: f64, quantity: &Quantity) {
    let &Quantity { name, unit, span, .. } = quantity;
    with_list(ui, |list| {
        list.retain(|known| known.path != path);
        list.push(Parameter { path, name: name.into(), unit: unit.into(), span, value });
    });
}

/// Those that have been registered since the last call.
pub fn take_all(ui: &Ui) -> Vec<Parameter> {
    with_list(ui, std::mem::take)
}

impl Parameter {
    /// Its name without the capital, unless it is named after somebody or is a symbol.
    pub fn in_sentence(&self) -> String {
        let mut letters = self.name.chars();
        match letters.next().filter(|_| !self.name.contains('\'') && self.name.len() > 3) {
            Some(first) => first.to_lowercase().chain(letters).collect(),
            None => self.name.clone(),
        }
    }

    /// Evenly along a linear slider, or else by factors around the present value. A time step only gets shorter.
    pub fn values(&self, count: usize) -> Vec<Value> {
        let factor = if count <= 3 { 3f64 } else { 2.0 };
        let last = count as i32 - 1;
        let first = if self.path.to_string().ends_with(".dt") { -last } else { -last / 2 };
        let value = |k: i32| match self.span {
            SliderRange::Linear(low, high) => low + (high - low) * f64::from(k) / f64::from(last),
            _ => self.value * factor.powi(first + k),
        };
        let tidied =
            |value: f64| if value == self.value { value } else { format_number(value).parse().unwrap_or(value) };
        (0..=last).map(|k| tidied(value(k)).into()).collect()
    }
}
