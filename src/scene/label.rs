//! The labels of variants, which may show the values that they set.

use super::{Solver, value_of};
use crate::fem::Integrator;
use crate::frame::format_number;
use crate::material::Model;
use toml_edit::Value;

const SOLVERS: [(Solver, &str); 3] = [(Solver::Fem, "FEM"), (Solver::Bem, "BEM"), (Solver::Spring, "Springs")];

/// A variant's label, with the value that it sets at a path in place of `{path}`.
pub(super) fn filled_in<'a>(label: &str, set: impl Iterator<Item = (&'a str, &'a Value)>) -> String {
    set.fold(label.into(), |label, (path, value)| label.replace(&format!("{{{path}}}"), &display_value(value)))
}

fn display_value(value: &Value) -> String {
    let models = Model::ALL.iter().chain([&Model::Custom]).map(|model| (value_of(model), model.label()));
    let integrators =
        [(Integrator::Bdf2, "BDF2"), (Integrator::ImplicitEuler, "Implicit Euler"), (Integrator::Explicit, "Explicit")];
    let integrators = integrators.map(|(integrator, label)| (value_of(&integrator), label));
    let mut known = models.chain(integrators).chain(SOLVERS.iter().map(|(solver, label)| (value_of(solver), *label)));
    match value {
        Value::String(word) => {
            let label = known.find(|(name, _)| name.as_str() == Some(word.value())).map(|known| known.1);
            label.unwrap_or(word.value()).into()
        }
        Value::Integer(number) if number.value().unsigned_abs() < 100_000 => number.value().to_string(),
        Value::Integer(number) => format_number(*number.value() as f64),
        Value::Float(number) => format_number(*number.value()),
        other => other.to_string().trim().into(),
    }
}
