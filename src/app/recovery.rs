//! A copy of unsaved work on the disk, to offer back after a crash.
//!
//! Each window holds a lock beside its copy. The system frees it however the window ends, so a copy whose lock is
//! free belongs to nobody.

use super::session::{Opened, Session};
use super::task::{Reporter, Task};
use crate::export::{cannot_write, write_atomically};
use crate::scene::Document;
use crate::study::Source;
use eframe::egui;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

/// The copy is written at most this often.
const WRITE_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone, Serialize, Deserialize)]
struct UnsavedScene {
    title: String,
    /// The scene's name in the gallery, or its file.
    source: PathBuf,
    /// What its paths are relative to.
    folder: PathBuf,
    text: String,
}

/// Unsaved work that an earlier window left behind.
#[derive(Clone)]
pub struct RecoveryFile {
    path: PathBuf,
    scene: UnsavedScene,
    /// So that no other window offers it too.
    _lock: Arc<File>,
}

impl RecoveryFile {
    /// The newest first. A copy that cannot be read is left where it is.
    pub fn all_in(folder: &Path) -> Vec<Self> {
        let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut paths: Vec<_> =
            paths.filter(|path| path.extension() == Some("json".as_ref()) && path.is_file()).collect();
        paths.sort_by_key(|path| std::cmp::Reverse(path.metadata().and_then(|facts| facts.modified()).ok()));
        let take = |path: PathBuf| {
            let scene = serde_json::from_reader(std::io::BufReader::new(File::open(&path).ok()?)).ok()?;
            let lock = File::create(path.with_extension("lock")).ok().filter(|lock| lock.try_lock().is_ok())?;
            Some(Self { path, scene, _lock: lock.into() })
        };
        paths.into_iter().filter_map(take).collect()
    }

    pub fn title(&self) -> &str {
        &self.scene.title
    }

    pub fn source(&self) -> &Path {
        &self.scene.source
    }

    /// The scene as it was, still unsaved. Its file is not touched.
    pub fn open(&self) -> Result<Opened, String> {
        let open = || {
            let source = Source::named(&self.scene.source).map_err(|error| error.to_string())?;
            let document = Document::parse(&self.scene.text, &source.short_name(), &self.scene.folder)?;
            Opened::unsaved(source, document).map_err(|error| error.to_string())
        };
        open().map_err(|message| format!("{message}\nThe work stays in {}", self.path.display()))
    }

    pub fn discard(&self) {
        remove(&self.path);
    }
}

fn remove(path: &Path) {
    drop(std::fs::remove_file(path));
    drop(std::fs::remove_file(path.with_extension("lock")));
}

enum Message {
    /// The work as it is now, if any is unsaved.
    Work(Option<UnsavedScene>),
    /// This file is removed once the same work is in the window's own.
    Restored(RecoveryFile),
}

/// Keeps the window's recovery file up to date, in the background.
pub struct Autosaver {
    /// `None` only while it is dropped.
    writer: Option<(Sender<Message>, Task<()>)>,
    last_text: Option<Arc<str>>,
}

impl Autosaver {
    pub fn start(folder: PathBuf, context: &egui::Context) -> Self {
        let (sender, inbox) = channel();
        let task = Task::spawn("autosave", context, move |reporter| autosave(&folder, &inbox, reporter));
        Self { writer: Some((sender, task)), last_text: None }
    }

    fn send(&self, message: Message) {
        if let Some((sender, _)) = &self.writer {
            drop(sender.send(message));
        }
    }

    /// `session` is `None` once the user has discarded its work.
    pub fn update(&mut self, session: Option<&Session>) {
        let session = session.filter(|session| session.is_changed());
        let text = session.map(Session::text);
        if text.map(Arc::as_ptr) == self.last_text.as_ref().map(Arc::as_ptr) {
            return;
        }
        self.last_text = text.cloned();
        let absolute = |path: &Path| std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into());
        self.send(Message::Work(session.map(|session| UnsavedScene {
            title: session.title(),
            source: match &session.source {
                Source::Gallery(entry) => entry.name.into(),
                Source::SceneFile(path) | Source::MeshFile(path, _) => absolute(path),
            },
            folder: absolute(&session.scene(0).folder),
            text: session.text().to_string(),
        })));
    }

    pub fn discard_once_restored(&self, file: RecoveryFile) {
        self.send(Message::Restored(file));
    }
}

impl Drop for Autosaver {
    /// Waits until the last message has been acted on.
    fn drop(&mut self) {
        if let Some((sender, task)) = self.writer.take() {
            drop(sender);
            task.join();
        }
    }
}

fn autosave(folder: &Path, inbox: &Receiver<Message>, reporter: &Reporter<()>) {
    let mut own = None;
    let mut restored = Vec::new();
    let mut has_warned = false;
    while let Ok(first) = inbox.recv() {
        let mut newest = None;
        for message in std::iter::once(first).chain(inbox.try_iter()) {
            match message {
                Message::Work(work) => newest = Some(work),
                Message::Restored(file) => restored.push(file),
            }
        }
        match newest {
            Some(Some(scene)) => match write(folder, &mut own, &scene) {
                Ok(()) => restored.extract_if(.., |old| old.scene.text == scene.text).for_each(|old| old.discard()),
                Err(_) if std::mem::replace(&mut has_warned, true) => {}
                Err(message) => eprintln!("{message}; unsaved work will not outlast a crash"),
            },
            Some(None) => {
                if let Some((_lock, path)) = own.take() {
                    remove(&path);
                }
            }
            None => continue,
        }
        reporter.sleep(WRITE_INTERVAL);
    }
}

/// `own` is the window's lock and the path of its recovery file, which are made at the first write.
fn write(folder: &Path, own: &mut Option<(File, PathBuf)>, scene: &UnsavedScene) -> Result<(), String> {
    let claim = || -> std::io::Result<_> {
        std::fs::create_dir_all(folder)?;
        let (lock, path) = tempfile::Builder::new().prefix("scene-").suffix(".lock").tempfile_in(folder)?.keep()?;
        lock.lock().map(|()| (lock, path.with_extension("json")))
    };
    let (_, path) = match own {
        Some(own) => own,
        None => own.insert(claim().map_err(|cause| cannot_write(folder, cause))?),
    };
    Ok(write_atomically(path, &serde_json::to_vec(scene).map_err(|cause| cannot_write(path, cause))?)?)
}
