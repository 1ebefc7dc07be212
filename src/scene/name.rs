//! The names of bodies, colliders, variants and parts of bodies.

use std::collections::HashSet;

/// Names go into file names, column headings and paths, so they hold nothing that those would act on.
pub fn is_name(name: &str) -> bool {
    let allowed = |letter: char| letter.is_alphanumeric() || letter == '-' || letter == '_';
    (1..=100).contains(&name.len()) && name.chars().all(allowed) && !name.starts_with('-')
}

/// The first of `stem-1`, `stem-2` and so on that is not taken.
pub fn unused_name<'a>(stem: &str, taken: impl Iterator<Item = &'a String>) -> String {
    let taken: HashSet<String> = taken.map(|name| name.to_lowercase()).collect();
    (1..).map(|number| format!("{stem}-{number}")).find(|name| !taken.contains(name)).unwrap_or_default()
}
