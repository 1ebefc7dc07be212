//! The folders in which the window keeps things between runs, and its settings. It can start without any of them.

use crate::export::write_atomically;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

const MAX_SETTINGS_BYTES: u64 = 1 << 16;

#[derive(Clone, Debug)]
pub struct UserDirs {
    pub settings: PathBuf,
    /// The folder for copies of unsaved work.
    pub recovery: PathBuf,
    pub thumbnails: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub dark: bool,
    /// The size of the type outside lecture mode.
    pub zoom: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { dark: false, zoom: 1.0 }
    }
}

impl UserDirs {
    /// In the system's usual places.
    pub fn of_user() -> Option<Self> {
        let folders = directories::ProjectDirs::from("", "", "pliant")?;
        Some(Self::with(folders.config_dir(), folders.data_local_dir(), folders.cache_dir()))
    }

    /// All in one folder.
    pub fn at(folder: &Path) -> Self {
        Self::with(folder, folder, folder)
    }

    fn with(config: &Path, data: &Path, cache: &Path) -> Self {
        Self {
            settings: config.join("settings.toml"),
            recovery: data.join("unsaved"),
            thumbnails: cache.join("thumbnails"),
        }
    }

    /// The defaults, if the file is missing or damaged, or would make the window unusable.
    pub fn read_settings(&self) -> Settings {
        let bytes =
            self.settings.is_file().then(|| crate::mesh::read::read_bytes(&self.settings, MAX_SETTINGS_BYTES).ok());
        let settings = bytes.flatten().and_then(|bytes| toml_edit::de::from_slice(&bytes).ok());
        settings.filter(|settings: &Settings| (0.5..=3.0).contains(&settings.zoom)).unwrap_or_default()
    }

    pub fn write_settings(&self, settings: Settings) {
        let text = toml_edit::ser::to_string(&settings).expect("settings are plain");
        if let Err(message) = write_in_folder(&self.settings, text.as_bytes()) {
            eprintln!("{message}");
        }
    }
}

/// Makes the file's folder too.
fn write_in_folder(path: &Path, bytes: &[u8]) -> Result<(), String> {
    let made = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    made.map_err(|cause| crate::export::cannot_write(path, cause))?;
    Ok(write_atomically(path, bytes)?)
}
