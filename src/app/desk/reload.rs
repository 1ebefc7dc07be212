//! Noticing that the open scene's file has changed.

use crate::scene::Document;
use eframe::egui;
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

/// Looking this often costs nothing, and works on network drives and with editors that replace the file.
const PERIOD: Duration = Duration::from_millis(150);

/// Its thread ends when it is dropped.
pub struct Watcher {
    changes: Receiver<Result<Document, String>>,
    _alive: Sender<()>,
}

impl Watcher {
    pub fn start(path: &Path, context: egui::Context) -> Self {
        let ((sender, changes), (_alive, ended), path) = (channel(), channel(), path.to_owned());
        let stamp = |path: &Path| path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
        let (mut read, mut text) = (stamp(&path), Document::load(&path).map(|file| file.text()));
        std::thread::spawn(move || {
            let mut last = read;
            while ended.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {
                let now = stamp(&path);
                // A file that is gone, or still changing, may be in the middle of being saved.
                if std::mem::replace(&mut last, now) != now || now.is_none() || now == read {
                    continue;
                }
                let file = Document::load(&path).and_then(|file| file.setups().map(|_| file));
                let new_text = file.as_ref().map(Document::text).map_err(String::clone);
                if new_text != text {
                    drop(sender.send(file));
                    context.request_repaint();
                }
                (read, text) = (now, new_text);
            }
        });
        Self { changes, _alive }
    }

    /// The file as it has lately become, or why it cannot be read.
    pub fn change(&self) -> Option<Result<Document, String>> {
        self.changes.try_iter().last()
    }
}
