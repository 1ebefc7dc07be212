//! What theory says, to be shown beside what was computed.

use crate::frame::{Formula, Measurements, format_number};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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

    pub(super) fn sentence(&self, known: &Measurements) -> String {
        let (label, law) = (&self.label, &self.law);
        let [result, theory] = match self.values(known) {
            Ok(values) => values,
            Err(name) => return format!("{label}: there is no `{name}`"),
        };
        let amount = |value: f64| match &self.unit {
            _ if !value.is_finite() => "none".into(),
            Some(unit) => format!("{} {unit}", format_number(value)),
            None => format_number(value),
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
