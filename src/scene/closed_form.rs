//! What theory says, to be shown beside what was computed.

use super::{Scene, tree};
use crate::frame::{Formula, Frame, Measurements, figure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml_edit::Item;

/// A result and its closed form. Both may name measurements, and numbers of the scene by their paths.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClosedForm {
    /// What is measured.
    pub label: String,
    pub unit: Option<String>,
    pub result: Formula,
    /// What the closed form is called, such as "Hooke's law".
    pub law: String,
    pub formula: Formula,
}

impl ClosedForm {
    /// The result and the closed form, or a name that `known` lacks.
    pub fn values(&self, known: &Measurements) -> Result<[f64; 2], &str> {
        Ok([self.result.value(known)?, self.formula.value(known)?])
    }

    fn sentence(&self, known: &Measurements) -> String {
        let (label, law) = (&self.label, &self.law);
        let [result, theory] = match self.values(known) {
            Ok(values) => values,
            Err(name) => return format!("{label}: there is no `{name}`"),
        };
        let amount = |value: f64| match &self.unit {
            _ if !value.is_finite() => "none".into(),
            Some(unit) => format!("{} {unit}", figure(value)),
            None => figure(value),
        };
        let percent = 100.0 * (result / theory - 1.0);
        let gap = if percent.abs() < 1000.0 {
            format!(" ({:+.1}%)", (10.0 * percent).round() / 10.0 + 0.0)
        } else {
            String::new()
        };
        format!("{label}: {}{gap}. {law}: {}", amount(result), amount(theory))
    }
}

impl Scene {
    /// Puts its own numbers into the formulas that name them.
    pub(super) fn substitute_numbers(&mut self) {
        let (mut forms, mut plots) = (std::mem::take(&mut self.closed_forms), std::mem::take(&mut self.plots));
        let whole = std::cell::OnceCell::new();
        let number = |name: &str| {
            let whole = whole.get_or_init(|| Item::Value(tree::value_of(&*self)));
            let value = self.value_at(whole, &tree::resolve(whole, name).ok()?)?;
            value.as_float().or(value.as_integer().map(|whole| whole as f64))
        };
        let references = plots.iter_mut().flat_map(|plot| &mut plot.references).flat_map(|line| &mut line.y);
        let sides = forms.iter_mut().flat_map(|form| [&mut form.result, &mut form.formula]);
        sides.chain(references).for_each(|formula| formula.substitute(&number));
        (self.closed_forms, self.plots) = (forms, plots);
    }

    /// A sentence for each closed form. A state that is no answer gets none.
    pub fn readings(&self, frame: &Frame) -> Vec<String> {
        if self.closed_forms.is_empty() || frame.bodies.iter().any(|body| !body.status.solved) {
            return Vec::new();
        }
        let known = frame.measurements();
        self.closed_forms.iter().map(|form| form.sentence(&known)).collect()
    }
}
