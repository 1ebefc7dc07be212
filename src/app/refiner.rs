//! Refining the meshes of static bodies on a background thread, while their coarse answers are on show.

use super::session::Revision;
use super::task::Task;
use super::worker::{Interrupts, Report, Worker};
use crate::scene::Scene;
use crate::world::Meshes;
use eframe::egui;
use std::sync::Arc;
use std::time::Duration;

/// Refinement waits for a pause in the edits, so that it takes nothing from a slider.
const PAUSE: Duration = Duration::from_millis(300);

#[derive(Default)]
pub struct Refiner {
    /// Those of the latest revision.
    scenes: Vec<Arc<Scene>>,
    /// Whether to refine once the worlds have caught up. A drag alone does not ask for that.
    is_due: bool,
    task: Option<Task<Vec<Meshes>>>,
    /// They stay in the cache until the worlds have taken them.
    meshes: Vec<Meshes>,
}

impl Refiner {
    pub fn is_busy(&self) -> bool {
        self.task.is_some()
    }

    /// Refines for the scene as it is, whatever the last edit was.
    pub fn ask(&mut self) {
        self.is_due = true;
    }

    /// `report` is `None` until the worlds have taken the revision.
    pub fn update(&mut self, revision: &Revision, report: Option<&Report>, worker: &Worker, context: &egui::Context) {
        let scenes: Vec<_> = revision.setups.iter().map(|setup| setup.scene.clone()).collect();
        let changes = self.scenes.iter().zip(&scenes).filter(|(old, new)| !Arc::ptr_eq(old, new));
        let change = match self.scenes.len() == scenes.len() {
            true => changes.map(|(old, new)| Interrupts::of_edit(old, new)).max().unwrap_or_default(),
            false => Interrupts::Anything,
        };
        self.scenes = scenes;
        if change > Interrupts::Nothing {
            self.is_due |= self.task.take().is_some() || change == Interrupts::Anything;
        }
        if let Some(meshes) = self.task.as_ref().and_then(Task::poll) {
            let is_first = self.meshes.is_empty() && !meshes.is_empty();
            (self.meshes, self.task) = (meshes, None);
            worker.call(move |scheduler| {
                scheduler.refresh();
                if is_first {
                    scheduler.replay_plots();
                }
            });
        } else if let Some(report) = report.filter(|report| report.has_started)
            && std::mem::take(&mut self.is_due)
            && report.statuses.iter().any(|status| status.awaits_refinement)
        {
            let (scenes, model_cache) = (self.scenes.clone(), worker.model_cache().clone());
            self.task = Some(Task::spawn("refine", context, move |reporter| {
                // An error is the scene's, and its world has told it already.
                let wanted = scenes.iter().take_while(|_| reporter.sleep(PAUSE / scenes.len() as u32));
                wanted.filter_map(|scene| model_cache.refine_ahead(scene, reporter).ok()).collect()
            }));
        }
    }
}
