//! The open document: its edits, their undoing, and its file.

use super::Focus;
use crate::body::Observer;
use crate::frame::HoldId;
use crate::scene::{Document, KeyPath, Scene, Setup, value_of};
use crate::study::{self, Error, Source};
use crate::world::{Backend, ModelCache, World};
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use toml_edit::Value;

const UNDO_STEPS: usize = 200;

/// One change to the document.
#[derive(Clone, Debug)]
pub enum Change {
    Set(KeyPath, Value),
    Push(KeyPath, Value),
    Remove(KeyPath),
    Replace(Box<Document>),
}

impl Change {
    pub fn set(path: KeyPath, data: &impl serde::Serialize) -> Self {
        Self::Set(path, value_of(data))
    }
}

/// A document that has been read and found valid.
#[derive(Clone)]
pub struct Revision {
    pub document: Document,
    pub setups: Vec<Setup>,
    text: Arc<str>,
}

pub struct Session {
    pub source: Source,
    now: Revision,
    /// The text as it was opened or last saved.
    saved: Arc<str>,
    /// What `saved` was before the file was last loaded again.
    saved_before: Option<Arc<str>>,
    /// The `--set` flags that the file was opened with, until it is saved.
    assignments: Vec<String>,
    undo: VecDeque<Revision>,
    redo: Vec<Revision>,
    /// Whether further edits join the latest undo step.
    is_in_step: bool,
}

/// A scene that is ready to be shown.
pub struct Opened {
    pub session: Session,
    pub worlds: Vec<World>,
    pub model_cache: Arc<ModelCache>,
}

impl Opened {
    pub fn new(source: Source, assignments: &[String], observer: &dyn Observer) -> Result<Self, Error> {
        // It starts on the CPU. The window hands over its GPU when it takes the scene.
        let model_cache = Arc::new(ModelCache::new(Backend::Cpu));
        let document = study::open(&source, assignments, &model_cache)?;
        let mut opened = Self::with(source, document, model_cache, observer)?;
        opened.session.assignments = assignments.into();
        Ok(opened)
    }

    /// A document that stands in for the source's own, and is in no file yet.
    pub(super) fn unsaved(source: Source, document: Document) -> Result<Self, Error> {
        let mut opened = Self::with(source, document, Arc::new(ModelCache::new(Backend::Cpu)), &())?;
        opened.session.saved = "".into();
        Ok(opened)
    }

    fn with(
        source: Source,
        document: Document,
        model_cache: Arc<ModelCache>,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let now = Revision::of(document).map_err(Error::BadInput)?;
        let _meshes = study::for_each_scene(&now.setups, |scene| model_cache.mesh_ahead(scene, observer))?;
        let worlds =
            study::for_each_scene(&now.setups, |scene| Ok(World::unrefined(scene.clone(), model_cache.clone())?))?;
        let session = Session {
            source,
            saved: now.text.clone(),
            saved_before: None,
            assignments: Vec::new(),
            now,
            undo: VecDeque::new(),
            redo: Vec::new(),
            is_in_step: false,
        };
        Ok(Self { session, worlds, model_cache })
    }
}

impl Revision {
    fn of(document: Document) -> Result<Self, String> {
        Ok(Self { setups: document.setups()?, text: document.text().into(), document })
    }
}

impl Session {
    pub fn revision(&self) -> &Revision {
        &self.now
    }

    /// The scene in a pane.
    pub fn scene(&self, pane: usize) -> &Scene {
        &self.now.setups[pane].scene
    }

    pub fn title(&self) -> String {
        let file_name = || Some(self.source.scene_file()?.file_name()?.to_string_lossy().into());
        self.scene(0).title.clone().or_else(file_name).unwrap_or_else(|| "Untitled".into())
    }

    /// What to call a file that is made from it.
    pub fn stem(&self) -> String {
        Path::new(&self.source.short_name()).file_stem().unwrap_or_default().to_string_lossy().into()
    }

    /// The document as it is now. It is the same `Arc` until the next edit.
    pub(super) fn text(&self) -> &Arc<str> {
        &self.now.text
    }

    /// Whether there is work that is not in a file.
    pub fn is_changed(&self) -> bool {
        self.now.text != self.saved
    }

    /// Makes all these changes as seen from one pane, or none if the result is not valid.
    pub fn edit(&mut self, pane: usize, changes: Vec<Change>) -> Result<(), String> {
        let mut document = self.now.document.clone();
        for change in changes {
            match change {
                Change::Set(path, value) => document.set(pane, &path, value)?,
                Change::Push(path, value) => document.push(&path, value)?,
                Change::Remove(path) => document.remove(&path),
                Change::Replace(other) => document = *other,
            }
        }
        let before = std::mem::replace(&mut self.now, Revision::of(document)?);
        if before.text != self.now.text && !std::mem::replace(&mut self.is_in_step, true) {
            if self.undo.len() == UNDO_STEPS {
                self.undo.pop_front();
            }
            self.undo.push_back(before);
        }
        Ok(())
    }

    /// Takes the file as it has become, as one step to undo.
    pub(super) fn reload(&mut self, mut file: Document) -> Result<(), String> {
        self.assignments.iter().try_for_each(|assignment| file.override_with(assignment))?;
        self.end_step();
        self.edit(0, vec![Change::Replace(file.into())])?;
        self.saved_before = Some(std::mem::replace(&mut self.saved, self.now.text.clone()));
        Ok(())
    }

    /// The next edit starts a new step to undo.
    pub fn end_step(&mut self) {
        if std::mem::take(&mut self.is_in_step) {
            self.redo.clear();
        }
    }

    /// Returns to the last revision that the worlds could take.
    pub fn fall_back(&mut self, accepted: Revision) {
        self.is_in_step &= self.undo.pop_back_if(|before| before.text == accepted.text).is_none();
        // A file that the worlds could not take leaves no unsaved work behind.
        if let Some(before) =
            self.saved_before.take_if(|before| *before == accepted.text && self.saved == self.now.text)
        {
            self.saved = before;
        }
        self.now = accepted;
    }

    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    pub fn undo(&mut self) {
        self.end_step();
        if let Some(before) = self.undo.pop_back() {
            self.redo.push(std::mem::replace(&mut self.now, before));
        }
    }

    pub fn redo(&mut self) {
        self.end_step();
        if let Some(after) = self.redo.pop() {
            self.undo.push_back(std::mem::replace(&mut self.now, after));
        }
    }

    pub fn save(&mut self, path: &Path) -> Result<(), String> {
        self.now.document.save(path)?;
        self.saved_before = None;
        self.assignments.clear();
        self.source = Source::SceneFile(path.into());
        self.saved = self.now.text.clone();
        Ok(())
    }

    /// Saves to a new file in the folder for temporary ones.
    pub fn rescue(&mut self) -> Result<PathBuf, String> {
        let file = tempfile::Builder::new().prefix("pliant-unsaved-").suffix(".toml").disable_cleanup(true).tempfile();
        let path =
            file.map_err(|cause| format!("error: the unsaved scene could not be kept: {cause}"))?.path().to_owned();
        self.save(&path).map(|()| path)
    }

    /// `focus`, less whatever an edit has taken away.
    pub fn keep_in_range(&self, focus: Focus) -> Focus {
        let pane = focus.pane.min(self.now.setups.len() - 1);
        let body = focus.body.min(self.scene(pane).bodies.len() - 1);
        let exists = |id: &HoldId| body == focus.body && self.scene(pane).bodies[body].hold(*id).is_some();
        Focus {
            pane,
            body,
            hold: focus.hold.filter(exists),
            collider: focus.collider.filter(|&index| index < self.scene(pane).colliders.len()),
        }
    }
}
