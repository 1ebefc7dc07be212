//! The scene's own numbers, for the formulas and sliders that name them by path.

use super::path::{KeyPath, Step};
use super::{MaterialSpec, Scene, tree};
use toml_edit::{Item, Value};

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
        for formula in sides.chain(references) {
            formula.substitute(&number);
        }
        self.closed_forms = forms;
        self.plots = plots;
    }

    /// The value at a place, with defaults filled in. A material has the constants of every pair.
    pub(super) fn value_at(&self, whole: &Item, path: &KeyPath) -> Option<Value> {
        let given = tree::get(whole, path).and_then(Item::as_value).cloned();
        given.or_else(|| match &path.0[..] {
            [_, Step::Index(body), Step::Key(table), Step::Key(name)]
                if table == "material" && MaterialSpec::CONSTANTS.contains(&name.as_str()) =>
            {
                self.bodies.get(*body)?.material.constant(name).map(Value::from)
            }
            _ => None,
        })
    }
}
