//! The scenes that come before and after one: the gallery's, or those in its folder.

use super::{Error, Source};
use crate::export::has_extension;
use crate::mesh::read::is_mesh;
use crate::scene::gallery;
use std::mem::discriminant;
use std::path::Path;

/// Orders names as people number them, with `2-beam` before `10-dice`.
fn sort_key(name: &str) -> String {
    let letters: Vec<char> = name.to_lowercase().chars().collect();
    let runs = letters.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(String::from_iter);
    runs.map(|run| if run.starts_with(|c: char| c.is_ascii_digit()) { format!("{run:0>20}") } else { run }).collect()
}

/// The scenes and meshes in a folder.
fn listed(folder: &Path) -> Vec<Source> {
    let entries = std::fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    let names = entries.map(|entry| entry.file_name()).filter(|name| !name.to_string_lossy().starts_with('.'));

    let files = names
        .map(|name| folder.join(name))
        .filter(|path| (has_extension(path, &["toml"]) || is_mesh(path)) && path.is_file());
    let mut sources: Vec<Source> = files.filter_map(|path| Source::named(&path).ok()).collect();
    sources.sort_by_cached_key(|source| (sort_key(&source.short_name()), source.short_name()));
    sources
}

impl Source {
    /// As [`Source::named`], and for a folder its first scene, or else its first mesh.
    pub fn named_or_first_in(name: &Path) -> Result<Self, Error> {
        let first = || listed(name).into_iter().min_by_key(|source| source.scene_file().is_none());
        match name.is_dir().then(first) {
            Some(Some(first)) => Ok(first),
            Some(None) => Self::named(name).map_err(|_| {
                Error::BadInput(format!("error: the folder {} holds no scene and no mesh", name.display()))
            }),
            None => Self::named(name),
        }
    }

    /// All of its kind in order, and its own place among them.
    pub fn pages(&self) -> (Vec<Self>, usize) {
        let mut pages = match self {
            Self::Gallery(_) => gallery::ALL.iter().map(Self::Gallery).collect(),
            Self::SceneFile(path) | Self::MeshFile(path, _) => listed(path.parent().unwrap_or(Path::new(""))),
        };
        pages.retain(|page| discriminant(page) == discriminant(self));
        let name = self.short_name();
        let place = pages.iter().position(|page| page.short_name() == name).unwrap_or_else(|| {
            // Its file has gone since it was opened.
            let place = pages.partition_point(|page| sort_key(&page.short_name()) < sort_key(&name));
            pages.insert(place, self.clone());
            place
        });
        (pages, place)
    }
}
