//! The scenes that are compiled in. A scene is one file in `assets/` and one line in the list below.

use super::Document;
use crate::error::InputError;
use std::path::Path;

pub struct Entry {
    pub name: &'static str,
    pub chapter: &'static str,
    pub text: &'static str,
}

macro_rules! gallery {
    ($($chapter:literal: $($name:literal)*;)*) => {
        &[$($(Entry { name: $name, chapter: $chapter, text: include_str!(concat!("../../assets/", $name, ".toml")) },)*)*]
    };
}

/// A short course, in the order in which it is taught. The window opens on the first scene.
pub const ALL: &[Entry] = gallery! {
    "Strain and stress":
        "octopus"
        "stretch-a-bar"
        "plate-with-hole"
        "cantilever-swing"
        "element-probe"
        "twist-bar"
        "linear-and-quadratic"
        "soft-joint"
    ;
    "Energies":
        "triangle-figure-eight"
        "three-energies"
        "type-an-energy"
        "fit-a-curve"
    ;
    "Newton's method":
        "newton-steps"
    ;
    "Springs and Verlet":
        "hanging-column"
        "wobbling-jelly"
        "slab-drop"
        "slab-million"
    ;
    "Time integration":
        "plucked-beam"
        "ball-on-steps"
    ;
    "Boundary elements":
        "artdefo-poke"
        "constant-and-linear"
    ;
    "Rigid contact":
        "dice-and-ball"
        "friction-angle"
        "tumbling-box"
        "dice-tray"
    ;
    "Soft contact":
        "hertz-ball"
        "squeezed-block"
        "crushed-tube"
        "tight-knot"
        "soft-gripper"
        "jelly-and-dice"
        "bowl-of-toys"
    ;
    "Three methods":
        "three-methods"
    ;
};

/// The scenes of each chapter.
pub fn chapters() -> impl Iterator<Item = &'static [Entry]> {
    ALL.chunk_by(|a, b| a.chapter == b.chapter)
}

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
pub fn find(name: &str) -> Result<&'static Entry, InputError> {
    let names = || ALL.iter().map(|entry| entry.name).collect::<Vec<_>>();
    Ok(ALL
        .iter()
        .find(|entry| entry.name.eq_ignore_ascii_case(name))
        .ok_or_else(|| super::path::suggestion(name, &names()))?)
}
