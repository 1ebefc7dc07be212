//! Noticing that the open scene's file has changed.

use super::task::Task;
use crate::error::InputError;
use crate::scene::Document;
use eframe::egui;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// Polling this often costs nothing, and works on network drives and with editors that replace the file.
const PERIOD: Duration = Duration::from_millis(150);

pub struct FileWatcher(Task<Result<Document, InputError>>);

impl FileWatcher {
    /// What the file holds now does not count as a change.
    pub fn start(path: &Path, context: &egui::Context) -> Self {
        let path = path.to_owned();
        let mut loaded_stamp = stamp(&path);
        let mut loaded_text = Document::load(&path).map(|file| file.text());
        Self(Task::stream("file watcher", context, move |reporter| {
            let mut last_stamp = loaded_stamp;
            while reporter.sleep(PERIOD) {
                let now = stamp(&path);
                let is_still_changing = std::mem::replace(&mut last_stamp, now) != now;
                // A file that is gone, or still changing, may be in the middle of being saved.
                if is_still_changing || now.is_none() || now == loaded_stamp {
                    continue;
                }
                let file = Document::load(&path).and_then(|file| file.setups().map(|_| file));
                let text = file.as_ref().map(Document::text).map_err(InputError::clone);
                if text != loaded_text {
                    reporter.send(file);
                }
                loaded_stamp = now;
                loaded_text = text;
            }
        }))
    }

    /// The file's newest contents, or why it cannot be read, if it has changed since the last call.
    pub fn poll(&self) -> Option<Result<Document, InputError>> {
        std::iter::from_fn(|| self.0.poll()).last()
    }
}

/// The file's length and time of modification.
fn stamp(path: &Path) -> Option<(u64, Option<SystemTime>)> {
    path.metadata().ok().map(|file| (file.len(), file.modified().ok()))
}
