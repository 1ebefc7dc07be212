//! Turning one pane into several variants that differ in one thing, and naming them after it.

use super::{Document, KeyPath, Setup, Solver, tree, value_of};
use crate::error::InputError;
use toml_edit::{InlineTable, Value};

/// The most panes of a split.
pub const MAX_SPLIT: usize = 6;

/// With this many faces, boundary elements take about as long to prepare as the other solvers.
const QUICK_FACES: i64 = 2000;

impl Setup {
    /// The document of this pane alone, with what its variant sets written in.
    pub fn alone(&self) -> Document {
        let mut document = self.document.clone();
        tree::remove(document.edited(), &KeyPath::top("variant"));
        document
    }

    /// A pane for each of the values at `path`. Each label is `label` with its value in place of `{}`.
    pub fn split(&self, path: &str, values: Vec<Value>, label: &str) -> Result<Document, InputError> {
        if !(2..=MAX_SPLIT).contains(&values.len()) {
            return Err(format!("A split takes 2 to {MAX_SPLIT} values, not {}.", values.len()).into());
        }
        let mut document = self.alone();
        let path = path.trim();
        tree::resolve(document.root(), path)?;
        for value in values {
            document.add_variant(label, vec![(path.into(), value)])?;
        }
        Ok(document)
    }

    /// The body under finite elements, boundary elements and springs, its own solver first.
    pub fn split_by_solver(&self, body: usize) -> Result<Document, InputError> {
        let mut document = self.alone();
        let at = KeyPath::body(body);
        let mut solvers = [Solver::Fem, Solver::Bem, Solver::Spring];
        // Each solver counts other things and needs another step, so these stay with the one that they were meant for.
        let spec = &self.scene.bodies[body];
        let mut own = Vec::new();
        for path in ["resolution", "dt", "elements"].map(|key| at.key(key)) {
            let value = tree::get(document.root(), &path).and_then(|item| item.as_value()).cloned();
            own.extend(value.map(|value| (document.spell(&path), value)));
            tree::remove(document.edited(), &path);
        }
        solvers.sort_by_key(|&solver| solver != spec.solver);
        for solver in solvers {
            let first = (document.spell(&at.key("solver")), value_of(&solver));
            let kept = own.iter().filter(|_| solver == spec.solver).cloned();
            let needs_resolution = solver == Solver::Bem && solver != spec.solver && !spec.mesh.has_cells();
            let faces = needs_resolution.then(|| (document.spell(&at.key("resolution")), QUICK_FACES.into()));
            document.add_variant("{}", [first].into_iter().chain(kept).chain(faces).collect())?;
        }
        Ok(document)
    }
}

impl Document {
    /// It is named after the first thing that it sets.
    fn add_variant(&mut self, label: &str, set: Vec<(String, Value)>) -> Result<(), String> {
        let (path, value) = &set[0];
        let stem = value.as_str().map_or(path.rsplit('.').next().unwrap_or_default(), |word| word);
        let taken: Vec<String> =
            tree::entries(self.root().get("variant")).filter_map(tree::name_of).map(String::from).collect();
        let name = match super::is_name(stem) {
            true if value.is_str() && !taken.iter().any(|name| name.eq_ignore_ascii_case(stem)) => stem.into(),
            is_name => super::unused_name(if is_name { stem } else { "pane" }, taken.iter()),
        };
        let label = label.replace("{}", &format!("{{{path}}}"));
        let mut set = InlineTable::from_iter(set);
        set.fmt();
        let entries: [(&str, Value); 3] = [("name", name.into()), ("label", label.into()), ("set", set.into())];
        Ok(self.push(&KeyPath::top("variant"), InlineTable::from_iter(entries).into())?)
    }
}
