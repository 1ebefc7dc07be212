//! What the window keeps on disk as it runs: settings, a copy of unsaved work, and thumbnails.

use super::recovery::{Autosaver, RecoveryFile};
use super::user_dirs::Settings;
use super::{Session, UserDirs};
use eframe::egui;
use std::path::PathBuf;

/// The default has no folders, and keeps nothing.
#[derive(Default)]
pub struct Persistence {
    settings: Settings,
    dirs: Option<UserDirs>,
    autosaver: Option<Autosaver>,
}

impl Persistence {
    pub fn new(dirs: UserDirs, context: &egui::Context) -> Self {
        Self {
            settings: dirs.read_settings(),
            autosaver: Some(Autosaver::start(dirs.recovery.clone(), context)),
            dirs: Some(dirs),
        }
    }

    pub fn settings(&self) -> Settings {
        self.settings
    }

    pub fn set_settings(&mut self, settings: Settings) {
        if let Some(dirs) = self.dirs.as_ref().filter(|_| settings != self.settings) {
            dirs.write_settings(settings);
        }
        self.settings = settings;
    }

    pub fn thumbnail_folder(&self) -> Option<PathBuf> {
        self.dirs.as_ref().map(|dirs| dirs.thumbnails.clone())
    }

    /// `session` is `None` once the user has discarded its work.
    pub fn autosave(&mut self, session: Option<&Session>) {
        if let Some(autosaver) = &mut self.autosaver {
            autosaver.update(session);
        }
    }

    /// Removes the file as soon as the same work is in this window's own recovery file.
    pub fn discard_once_restored(&self, file: RecoveryFile) {
        if let Some(autosaver) = &self.autosaver {
            autosaver.discard_once_restored(file);
        }
    }
}
