//! The scenes that are compiled in. A scene is one file in `assets/` and one name in the list below.

use super::Document;
use std::path::Path;

pub struct Entry {
    pub name: &'static str,
    text: &'static str,
}

macro_rules! gallery {
    ($($name:literal),* $(,)?) => {
        &[$(Entry { name: $name, text: include_str!(concat!("../../assets/", $name, ".toml")) }),*]
    };
}

/// In the order of the menu. The window opens on the first.
pub const ALL: &[Entry] = gallery![
    "octopus",
    "twist-bar",
    "triangle-figure-eight",
    "three-energies",
    "cantilever-swing",
    "wobbling-jelly",
    "slab-drop",
    "slab-million",
    "artdefo-poke",
    "constant-and-linear",
    "dice-and-ball",
    "tumbling-box",
    "friction-angle",
    "dice-tray"
];

impl Entry {
    pub fn document(&self) -> Document {
        Document::parse(self.text, self.name, Path::new("")).expect("a test parses every gallery scene")
    }

    pub fn title(&self) -> String {
        let toml: Option<toml_edit::DocumentMut> = self.text.parse().ok();
        toml.as_ref().and_then(|toml| toml.get("title")?.as_str()).unwrap_or(self.name).into()
    }
}

/// The scene of this name, or what might have been meant.
pub fn find(name: &str) -> Result<&'static Entry, String> {
    let names = || ALL.iter().map(|entry| entry.name).collect::<Vec<_>>();
    ALL.iter()
        .find(|entry| entry.name.eq_ignore_ascii_case(name))
        .ok_or_else(|| super::path::suggestion(name, &names()))
}
