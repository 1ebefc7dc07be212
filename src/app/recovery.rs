//! A copy of unsaved work on the disk, to offer back after a crash.
//!
//! Each window holds a lock beside its copy. The system frees it however the window ends, so a copy whose lock is
//! free belongs to nobody.

use super::session::{Opened, Session};
use crate::export::{cannot_write, write_atomically};
use crate::scene::Document;
use crate::study::Source;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

/// The copy is written at most this often.
const PAUSE: Duration = Duration::from_millis(500);

#[derive(Clone, Serialize, Deserialize)]
struct Draft {
    title: String,
    /// The gallery's name for it, or its file.
    source: PathBuf,
    /// What its paths are relative to.
    folder: PathBuf,
    text: String,
}

/// Work that an earlier window left behind.
#[derive(Clone)]
pub struct Orphan {
    path: PathBuf,
    draft: Draft,
    /// So that no other window offers it too.
    _lock: Arc<File>,
}

impl Orphan {
    /// The newest first. A copy that cannot be read is left where it is.
    pub fn all_in(folder: &Path) -> Vec<Self> {
        let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut paths: Vec<_> =
            paths.filter(|path| path.extension() == Some("json".as_ref()) && path.is_file()).collect();
        paths.sort_by_key(|path| std::cmp::Reverse(path.metadata().and_then(|facts| facts.modified()).ok()));
        let take = |path: PathBuf| {
            let draft = serde_json::from_reader(std::io::BufReader::new(File::open(&path).ok()?)).ok()?;
            let lock = File::create(path.with_extension("lock")).ok().filter(|lock| lock.try_lock().is_ok())?;
            Some(Self { path, draft, _lock: lock.into() })
        };
        paths.into_iter().filter_map(take).collect()
    }

    pub fn title(&self) -> &str {
        &self.draft.title
    }

    pub fn source(&self) -> &Path {
        &self.draft.source
    }

    /// The scene as it was, still unsaved. Its file is not touched.
    pub fn open(&self) -> Result<Opened, String> {
        let open = || {
            let source = Source::named(&self.draft.source).map_err(|error| error.to_string())?;
            let document = Document::parse(&self.draft.text, &source.short_name(), &self.draft.folder)?;
            Opened::unsaved(source, document).map_err(|error| error.to_string())
        };
        open().map_err(|message| format!("{message}\nThe work stays in {}", self.path.display()))
    }

    pub fn discard(&self) {
        remove(&self.path);
    }
}

fn remove(path: &Path) {
    [path.into(), path.with_extension("lock")].into_iter().for_each(|path| drop(std::fs::remove_file(path)));
}

enum Note {
    /// The work as it is now, if any is unsaved.
    Work(Option<Draft>),
    /// This goes once the same work is in the window's own copy.
    Restored(Orphan),
}

/// Keeps the window's copy up to date, on a thread of its own.
pub struct Keeper {
    writer: Option<(Sender<Note>, JoinHandle<()>)>,
    noted: Option<Arc<str>>,
}

impl Keeper {
    pub fn start(folder: PathBuf) -> Self {
        let (notes, inbox) = channel();
        Self { writer: Some((notes, std::thread::spawn(move || keep(&folder, &inbox)))), noted: None }
    }

    fn send(&self, note: Note) {
        if let Some((notes, _)) = &self.writer {
            drop(notes.send(note));
        }
    }

    /// `session` is `None` once the user has given its work up.
    pub fn follow(&mut self, session: Option<&Session>) {
        let session = session.filter(|session| session.is_changed());
        let text = session.map(Session::text);
        if text.map(Arc::as_ptr) == self.noted.as_ref().map(Arc::as_ptr) {
            return;
        }
        self.noted = text.cloned();
        let whole = |path: &Path| std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into());
        self.send(Note::Work(session.map(|session| Draft {
            title: session.title(),
            source: match &session.source {
                Source::Gallery(entry) => entry.name.into(),
                Source::SceneFile(path) | Source::MeshFile(path, _) => whole(path),
            },
            folder: whole(&session.scene(0).folder),
            text: session.text().to_string(),
        })));
    }

    pub fn take_over(&self, orphan: Orphan) {
        self.send(Note::Restored(orphan));
    }
}

impl Drop for Keeper {
    /// Waits for the last note to be acted on.
    fn drop(&mut self) {
        if let Some((notes, thread)) = self.writer.take() {
            drop(notes);
            thread.thread().unpark();
            drop(thread.join());
        }
    }
}

fn keep(folder: &Path, inbox: &Receiver<Note>) {
    let (mut own, mut restored, mut has_complained) = (None, Vec::new(), false);
    while let Ok(first) = inbox.recv() {
        let mut newest = None;
        for note in std::iter::once(first).chain(inbox.try_iter()) {
            match note {
                Note::Work(work) => newest = Some(work),
                Note::Restored(orphan) => restored.push(orphan),
            }
        }
        match newest {
            Some(Some(draft)) => match write(folder, &mut own, &draft) {
                Ok(()) => restored.extract_if(.., |old| old.draft.text == draft.text).for_each(|old| old.discard()),
                Err(_) if std::mem::replace(&mut has_complained, true) => {}
                Err(message) => eprintln!("{message}; unsaved work will not outlast a crash"),
            },
            Some(None) => own.take().into_iter().for_each(|(_lock, path)| remove(&path)),
            None => continue,
        }
        std::thread::park_timeout(PAUSE);
    }
}

/// `own` is the window's lock and the path of its copy, which are made at the first need.
fn write(folder: &Path, own: &mut Option<(File, PathBuf)>, draft: &Draft) -> Result<(), String> {
    let claim = || -> std::io::Result<_> {
        std::fs::create_dir_all(folder)?;
        let (lock, path) = tempfile::Builder::new().prefix("scene-").suffix(".lock").tempfile_in(folder)?.keep()?;
        lock.lock().map(|()| (lock, path.with_extension("json")))
    };
    let (_, path) = match own {
        Some(own) => own,
        None => own.insert(claim().map_err(|cause| cannot_write(folder, cause))?),
    };
    write_atomically(path, &serde_json::to_vec(draft).map_err(|cause| cannot_write(path, cause))?)
}
