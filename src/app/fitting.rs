//! A fit of contact constants that runs beside the window.

use super::session::Change;
use crate::body::Watch;
use crate::contact::ContactSettings;
use crate::rigid::Fit;
use crate::scene::{KeyPath, Setup};
use crate::study;
use eframe::egui;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// Dropping it stops the search.
pub struct Fitting {
    pub pane: usize,
    pub name: String,
    progress: Arc<Progress>,
    is_applied: bool,
}

struct Progress {
    percent: AtomicU32,
    is_unwanted: AtomicBool,
    outcome: OnceLock<Result<Fit, String>>,
    context: egui::Context,
}

impl Watch for Progress {
    fn preparing(&self, _: &str, share: f64) {
        if self.percent.swap((100.0 * share) as u32, Relaxed) != (100.0 * share) as u32 {
            self.context.request_repaint();
        }
    }

    fn wants_stop(&self) -> bool {
        self.is_unwanted.load(Relaxed)
    }
}

impl Fitting {
    pub fn start(setup: Setup, pane: usize, body: usize, context: egui::Context) -> Self {
        let progress =
            Arc::new(Progress { percent: 0.into(), is_unwanted: false.into(), outcome: OnceLock::new(), context });
        let (name, shared) = (setup.scene.bodies[body].name.clone(), progress.clone());
        std::thread::spawn(move || {
            let workshop = Arc::new(crate::world::Workshop::new(crate::world::Backend::Cpu));
            let outcome = study::fit(&setup, &workshop, &setup.scene.bodies[body].name, &*shared);
            shared.outcome.get_or_init(|| outcome.map_err(|error| error.to_string()));
            shared.context.request_repaint();
        });
        Self { pane, name, progress, is_applied: false }
    }

    pub fn share(&self) -> f32 {
        self.progress.percent.load(Relaxed) as f32 / 100.0
    }

    pub fn outcome(&self) -> Option<&Result<Fit, String>> {
        self.progress.outcome.get()
    }

    /// The edit that puts the result into a scene whose bodies have these names. It is given once.
    pub fn take_change<'a>(&mut self, mut names: impl Iterator<Item = &'a String>) -> Option<Change> {
        let &Ok(Fit { ks, kd, mu, .. }) = self.outcome().filter(|_| !self.is_applied)? else { return None };
        self.is_applied = true;
        let at = KeyPath::body(names.position(|name| *name == self.name)?).key("contact");
        Some(Change::set(at, &ContactSettings { ks: Some(ks), kd: Some(kd), mu: Some(mu) }))
    }
}

impl Drop for Fitting {
    fn drop(&mut self) {
        self.progress.is_unwanted.store(true, Relaxed);
    }
}
