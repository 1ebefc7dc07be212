//! What a user names as a scene: a scene file, a gallery scene, or a mesh, which gets a scene made for it.

use super::Error;
use super::import::{Import, scene_for_mesh};
use crate::export::has_extension;
use crate::mesh::read;
use crate::scene::{Document, Scene, Setup, gallery};
use crate::world::{self, ModelCache, World};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone)]
pub enum Source {
    Gallery(&'static gallery::Entry),
    SceneFile(PathBuf),
    MeshFile(PathBuf, Import),
}

impl Source {
    pub fn named(name: &Path) -> Result<Self, Error> {
        if read::is_mesh(name) {
            return Ok(Self::MeshFile(name.into(), Import::default()));
        }
        if has_extension(name, &["toml"]) {
            return Ok(Self::SceneFile(name.into()));
        }
        if let Some(advice) = read::export_advice(name) {
            return Err(Error::BadInput(format!("error: {}: {advice}", name.display())));
        }
        gallery::find(&name.to_string_lossy()).map(Self::Gallery).map_err(|suggestion| {
            let meshes = read::extensions().collect::<Vec<_>>().join(", .");
            let hint = if name.is_file() { String::new() } else { format!("; {suggestion}") };
            Error::BadInput(format!(
                "error: {} is not a .toml scene, a mesh (.{meshes}) or a gallery scene{hint}",
                name.display()
            ))
        })
    }

    /// The gallery name, or the file's name without its folder.
    pub fn short_name(&self) -> String {
        match self {
            Self::Gallery(entry) => entry.name.into(),
            Self::SceneFile(path) | Self::MeshFile(path, _) => {
                path.file_name().unwrap_or_default().to_string_lossy().into()
            }
        }
    }

    /// The scene file, if that is what it is.
    pub fn scene_file(&self) -> Option<&Path> {
        if let Self::SceneFile(path) = self { Some(path) } else { None }
    }
}

/// The source's document, with `--set` assignments applied.
pub fn open(source: &Source, assignments: &[String], model_cache: &Arc<ModelCache>) -> Result<Document, Error> {
    let mut document = match source {
        Source::Gallery(entry) => entry.document(),
        Source::SceneFile(path) => Document::load(path).map_err(Error::refused)?,
        Source::MeshFile(path, import) => scene_for_mesh(path, *import, model_cache).map_err(Error::BadInput)?,
    };
    assignments.iter().try_for_each(|assignment| document.override_with(assignment)).map_err(Error::refused)?;
    Ok(document)
}

/// What `make` gives for each setup's scene, or its error as the user is told it.
pub fn for_each_scene<T>(
    setups: &[Setup],
    make: impl Fn(&Arc<Scene>) -> Result<T, world::Error>,
) -> Result<Vec<T>, Error> {
    setups.iter().map(|setup| make(&setup.scene).map_err(|error| Error::explain(error, setup))).collect()
}

/// A world for each setup, not yet solved.
pub fn worlds(setups: &[Setup], model_cache: &Arc<ModelCache>) -> Result<Vec<World>, Error> {
    for_each_scene(setups, |scene| Ok(World::new(scene.clone(), model_cache.clone())?))
}
