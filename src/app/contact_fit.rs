//! A fit of a rigid body's contact constants to its twin, in the background.

use super::Change;
use super::task::Task;
use crate::contact::ContactSettings;
use crate::rigid::Fit;
use crate::scene::{KeyPath, Scene, Setup};
use crate::study;
use crate::world::{Backend, ModelCache};
use eframe::egui;
use std::sync::Arc;

/// Dropping it stops the search.
pub struct ContactFit {
    pub pane: usize,
    /// The name of the body.
    pub body: String,
    pub outcome: Option<Result<Fit, String>>,
    task: Task<Result<Fit, String>>,
}

impl ContactFit {
    pub fn start(setup: Setup, pane: usize, body: usize, context: &egui::Context) -> Self {
        let name = setup.scene.bodies[body].name.clone();
        let task = Task::spawn("contact fit", context, move |reporter| {
            let model_cache = Arc::new(ModelCache::new(Backend::Cpu));
            study::fit(&setup, &model_cache, &setup.scene.bodies[body].name, reporter)
                .map_err(|error| error.to_string())
        });
        Self { pane, body: name, outcome: None, task }
    }

    pub fn progress(&self) -> f32 {
        self.task.progress()
    }

    /// If the fit has just succeeded, returns the edit that puts its result into the scene.
    pub fn poll(&mut self, scene: &Scene) -> Option<Change> {
        let &mut Ok(Fit { ks, kd, mu, .. }) = self.outcome.insert(self.task.poll()?) else { return None };
        let at = KeyPath::body(scene.bodies.iter().position(|body| body.name == self.body)?).key("contact");
        Some(Change::set(at, &ContactSettings { ks: Some(ks), kd: Some(kd), mu: Some(mu) }))
    }
}
