//! What theory says, to be shown beside what was computed.

use super::{Document, Scene, Setup, tree};
use crate::frame::{Formula, Frame, Measurements, figure};
use serde::{Deserialize, Serialize};
use toml_edit::Item;

/// A result and its closed form. Both may name measurements, and numbers of the scene by their paths.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

impl Document {
    /// The numbers of the scene that its closed forms and plots name.
    pub(super) fn named_numbers(&self, scene: &Scene) -> Measurements {
        let of_forms = scene.closed_forms.iter().flat_map(|form| [&form.result, &form.formula]);
        let names = of_forms.chain(scene.plots.iter().flat_map(|plot| plot.formulas())).flat_map(Formula::names);
        let whole = std::cell::LazyCell::new(|| Item::Value(tree::value_of(scene)));
        let number = |name: &str| {
            let value = scene.value_at(&whole, &tree::resolve(self.root(), name).ok()?)?;
            Some((name.into(), value.as_float().or(value.as_integer().map(|whole| whole as f64))?))
        };
        Measurements(names.filter_map(number).collect())
    }
}

impl Setup {
    /// All that the scene's closed forms may name at this frame.
    pub fn known(&self, frame: &Frame) -> Measurements {
        let mut known = frame.measurements();
        known.0.extend(self.numbers.0.iter().cloned());
        known
    }

    /// A sentence for each closed form. A state that is no answer gets none.
    pub fn readings(&self, frame: &Frame) -> Vec<String> {
        if self.scene.closed_forms.is_empty() || frame.bodies.iter().any(|body| !body.status.solved) {
            return Vec::new();
        }
        let known = self.known(frame);
        self.scene.closed_forms.iter().map(|form| form.sentence(&known)).collect()
    }
}
