//! Places in a document, and what is wrong at one.

use crate::frame::HoldId;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Key(String),
    Index(usize),
}

/// The keys and indices that lead from the top of a document to one of its values.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeyPath(pub(super) Vec<Step>);

/// Bad input at a place. [`super::Document::explain`] finds its file and line.
#[derive(Clone, Debug, PartialEq)]
pub struct SceneError {
    pub at: KeyPath,
    pub message: String,
}

impl fmt::Display for SceneError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let separator = if self.at.0.is_empty() { "" } else { ": " };
        write!(formatter, "{}{separator}{}", self.at, self.message)
    }
}

impl std::error::Error for SceneError {}

impl KeyPath {
    /// A key at the top of the document.
    pub fn top(key: &str) -> Self {
        Self::default().key(key)
    }

    pub fn body(index: usize) -> Self {
        Self::top("body").index(index)
    }

    pub fn collider(index: usize) -> Self {
        Self::top("collider").index(index)
    }

    pub fn hold(body: usize, id: HoldId) -> Self {
        match id {
            HoldId::Pin(index) => Self::body(body).key("pin").index(index),
            HoldId::Handle(index) => Self::body(body).key("handle").index(index),
            HoldId::Pointer => Self::body(body).key("handle"),
        }
    }

    pub fn key(&self, key: &str) -> Self {
        self.then(Step::Key(key.into()))
    }

    pub fn index(&self, index: usize) -> Self {
        self.then(Step::Index(index))
    }

    pub(super) fn then(&self, step: Step) -> Self {
        Self([&self.0[..], &[step]].concat())
    }

    pub fn starts_with(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0)
    }

    pub(super) fn last_key(&self) -> Option<&str> {
        match self.0.last() {
            Some(Step::Key(key)) => Some(key),
            _ => None,
        }
    }

    pub(super) fn parent(&self) -> Self {
        Self(self.0[..self.0.len().saturating_sub(1)].to_vec())
    }

    /// Makes up for the removal of a list entry before the one that this path goes through. Returns whether it did.
    pub(super) fn shift_after_removal(&mut self, removed: &Self) -> bool {
        let list = removed.parent();
        let is_in_list = self.starts_with(&list);
        match (self.0.get_mut(list.0.len()), removed.0.last()) {
            (Some(Step::Index(own)), Some(Step::Index(gone))) if is_in_list && *own > *gone => {
                *own -= 1;
                true
            }
            _ => false,
        }
    }

    pub fn error(&self, message: impl Into<String>) -> SceneError {
        SceneError { at: self.clone(), message: message.into() }
    }

    /// The lower limit keeps products of such numbers clear of underflow.
    pub(super) fn require_positive(&self, value: Option<f64>) -> Result<(), SceneError> {
        match value {
            Some(value) if value <= 0.0 => Err(self.error(format!("it must be above zero, not {value}"))),
            Some(value) if value < 1e-30 => Err(self.error("it must be at least 1e-30")),
            _ => Ok(()),
        }
    }

    /// Checks that a table of this `kind` has the keys that it needs, and none that it has no use for.
    pub(super) fn require_keys(
        &self,
        kind: &str,
        given: &[(&str, bool)],
        needed: &[&str],
        optional: &[&str],
    ) -> Result<(), SceneError> {
        for &(key, is_given) in given {
            if is_given && !needed.contains(&key) && !optional.contains(&key) {
                return Err(self
                    .key(key)
                    .error(format!("{kind} takes no `{key}`; it takes {}", listed([needed, optional].concat()))));
            }
            if !is_given && needed.contains(&key) {
                return Err(self.error(format!("{kind} needs `{key}`")));
            }
        }
        Ok(())
    }
}

impl fmt::Display for KeyPath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (number, step) in self.0.iter().enumerate() {
            formatter.write_str(if number > 0 { "." } else { "" })?;
            match step {
                Step::Key(key) => formatter.write_str(key)?,
                Step::Index(index) => write!(formatter, "{index}")?,
            }
        }
        Ok(())
    }
}

fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    names.into_iter().take(40).map(|name| format!("`{}`", name.as_ref())).collect::<Vec<_>>().join(", ")
}

/// The nearest known name as a question, or else all of them.
pub fn suggestion(typed: &str, known: &[impl AsRef<str>]) -> String {
    let typed: String = typed.to_lowercase().chars().take(64).collect();
    let likeness = |name: &&str| {
        let name = name.to_lowercase();
        let contained = typed.len().min(name.len()) > 2 && (typed.contains(&name) || name.contains(&typed));
        strsim::normalized_damerau_levenshtein(&typed, &name).max(if contained { 0.6 } else { 0.0 })
    };
    match known.iter().map(AsRef::as_ref).max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(&nearest) >= 0.55 => format!("did you mean `{nearest}`?"),
        Some(_) => format!("the choices are {}", listed(known)),
        None => "there are none".into(),
    }
}
