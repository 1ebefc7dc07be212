//! One open scene: its document, its simulation, and all else that is dropped when another scene is opened.

use super::contact_fit::ContactFit;
use super::drag::{Clocks, DragTarget, LastDrag};
use super::file_watcher::FileWatcher;
use super::lecture::Page;
use super::newton::NewtonView;
use super::refiner::Refiner;
use super::worker::Worker;
use super::{Change, Focus, Opened, Report, Session, Tool, UiState};
use crate::gpu::Gpu;
use crate::mesh::Pose;
use crate::scene::Document;
use crate::world::Backend;
use eframe::egui;
use std::path::Path;

pub struct Workspace {
    pub session: Session,
    pub worker: Worker,
    /// The worker's latest report.
    pub report: Report,
    pub focus: Focus,
    pub tool: Tool,
    pub newton: Option<NewtonView>,
    pub refiner: Refiner,
    /// What the scene's file has become, while there is unsaved work that it would replace.
    pub changed_file: Option<Document>,
    watcher: Option<FileWatcher>,
    last_drag: Option<LastDrag>,
    /// The fit that is running, or ran last.
    contact_fit: Option<ContactFit>,
    context: egui::Context,
}

impl Workspace {
    pub fn new(opened: Opened, gpu: &Gpu, backend: Backend, context: &egui::Context) -> Self {
        let Opened { session, worlds, model_cache } = opened;
        model_cache.share(gpu.clone());
        let worker = Worker::start(session.revision().clone(), worlds, model_cache, context);
        worker.call(move |scheduler| scheduler.set_backend(backend));
        worker.call(|scheduler| scheduler.play(true));
        Self {
            report: worker.report(),
            focus: Focus::default(),
            tool: Tool::Grab,
            newton: None,
            refiner: Refiner::default(),
            changed_file: None,
            watcher: session.source.scene_file().map(|path| FileWatcher::start(path, context)),
            last_drag: None,
            contact_fit: None,
            context: context.clone(),
            session,
            worker,
        }
    }

    pub fn ui_state<'a>(&'a self, page: &'a Page, is_caught_up: bool, is_lecturing: bool) -> UiState<'a> {
        UiState {
            session: &self.session,
            report: &self.report,
            focus: self.focus,
            tool: self.tool,
            newton: self.newton.as_ref(),
            last_drag: self.last_drag.as_ref(),
            contact_fit: self.contact_fit.as_ref(),
            has_changed_file: self.changed_file.is_some(),
            page,
            is_caught_up,
            is_refining: self.refiner.is_busy(),
            is_lecturing,
        }
    }

    /// Whether the report shows the outcome of every call to the worker.
    pub fn is_caught_up(&self) -> bool {
        self.report.calls_done == self.worker.calls_made()
    }

    /// Only the pane is kept in range, since the rest may name what the next action adds.
    pub fn set_focus(&mut self, focus: Focus) {
        self.focus = Focus { pane: self.session.keep_in_range(focus).pane, ..focus };
    }

    pub fn edit(&mut self, changes: Vec<Change>) -> Result<(), String> {
        let outcome = self.session.edit(self.focus.pane, changes);
        self.set_focus(self.focus);
        self.send_revision();
        outcome
    }

    /// Moves the session to another revision, as undo does.
    pub fn revise(&mut self, change: fn(&mut Session)) {
        change(&mut self.session);
        self.focus = self.session.keep_in_range(self.focus);
        self.send_revision();
    }

    fn send_revision(&self) {
        let revision = self.session.revision().clone();
        self.worker.call(|scheduler| scheduler.edit(revision));
    }

    pub fn save(&mut self, path: &Path) -> Result<(), String> {
        self.session.save(path)?;
        self.watcher = Some(FileWatcher::start(path, &self.context));
        self.changed_file = None;
        Ok(())
    }

    pub fn play(&mut self, is_playing: bool) {
        match &mut self.newton {
            Some(newton) => newton.play(is_playing),
            None => self.worker.call(move |scheduler| scheduler.play(is_playing)),
        }
    }

    pub fn nudge(&mut self) {
        match &mut self.newton {
            Some(newton) => newton.show(newton.iteration + 1),
            None => self.worker.call(|scheduler| scheduler.nudge()),
        }
    }

    pub fn step_back(&mut self) {
        match &mut self.newton {
            Some(newton) => newton.show(newton.iteration.saturating_sub(1)),
            None => self.worker.call(|scheduler| scheduler.step_back()),
        }
    }

    pub fn reset(&mut self) {
        match &mut self.newton {
            Some(newton) => newton.show(0),
            None => self.worker.call(|scheduler| scheduler.reset()),
        }
    }

    pub fn show_iteration(&mut self, iteration: usize) {
        if let Some(newton) = &mut self.newton {
            newton.show(iteration);
        }
    }

    /// The simulated time of the pane in focus.
    fn time(&self) -> f64 {
        self.report.panes.get(self.focus.pane).map_or(0.0, |pane| pane.frame.time)
    }

    fn clocks(&self) -> Clocks {
        Clocks { simulated: self.time(), wall: self.context.input(|input| input.time) }
    }

    pub fn start_drag(&mut self, target: DragTarget, pose: Pose) {
        let pane = self.focus.pane;
        self.last_drag = Some(LastDrag::start(target, self.session.scene(pane), pane, pose, self.clocks()));
    }

    pub fn continue_drag(&mut self, pose: Pose) {
        let now = self.clocks();
        if let Some(drag) = &mut self.last_drag {
            drag.follow(pose, now, self.report.is_playing && !self.report.is_at_rest);
        }
    }

    /// Goes back to where the last drag began, writes it into the scene as keys, and plays it.
    pub fn keep_drag(&mut self) -> Result<(), String> {
        let Some(drag) = self.last_drag.take().filter(|drag| drag.is_current(&self.session, &self.report)) else {
            return Ok(());
        };
        let (start, changes) = drag.to_changes(&self.session, &self.report)?;
        self.set_focus(Focus { pane: drag.pane, ..self.focus });
        self.worker.call(move |scheduler| scheduler.seek(start));
        let outcome = self.edit(changes);
        self.play(true);
        outcome
    }

    pub fn fit_contact(&mut self, is_wanted: bool) {
        let Focus { pane, body, .. } = self.focus;
        let setup = &self.session.revision().setups[pane];
        self.contact_fit = is_wanted.then(|| ContactFit::start(setup.clone(), pane, body, &self.context));
    }

    /// If a fit has just finished, puts its constants into the scene and plays that from the start.
    pub fn poll_contact_fit(&mut self) -> Option<Result<(), String>> {
        let fit = self.contact_fit.as_mut()?;
        let change = fit.poll(self.session.scene(0))?;
        self.focus = self.session.keep_in_range(Focus { pane: fit.pane, ..self.focus });
        let outcome = self.edit(vec![change]);
        self.reset();
        self.play(true);
        Some(outcome)
    }

    /// If the worlds could not take an edit, goes back to the revision that they have, and returns why.
    pub fn poll_rejection(&mut self) -> Option<String> {
        let rejection = self.worker.take_rejection()?;
        self.session.fall_back(rejection.accepted);
        self.send_revision();
        Some(rejection.message)
    }

    pub fn poll_report(&mut self) {
        self.report = self.worker.report();
        let report = self.is_caught_up().then_some(&self.report);
        self.refiner.update(self.session.revision(), report, &self.worker, &self.context);
        self.focus = self.session.keep_in_range(self.focus);
    }

    /// The scene's file, if it has changed and can be loaded at once. With unsaved work it waits in `changed_file`.
    pub fn poll_file(&mut self) -> Option<Result<Document, String>> {
        match self.watcher.as_ref()?.poll()? {
            Ok(file) if self.session.is_changed() => {
                self.changed_file = Some(file);
                None
            }
            Ok(file) => Some(Ok(file)),
            Err(message) => {
                self.changed_file = None;
                Some(Err(message.into()))
            }
        }
    }

    /// Opens or closes the Newton view as the scene says. While it is open, the simulation is paused and the report
    /// shows the iterates.
    pub fn update_newton_view(&mut self) {
        let setup = &self.session.revision().setups[self.focus.pane];
        if !setup.scene.view.newton {
            self.newton = None;
            return;
        }
        if self.report.is_playing && self.is_caught_up() {
            self.worker.call(|scheduler| scheduler.play(false));
        }
        let time = self.time();
        let newton = self.newton.get_or_insert_default();
        newton.update(&setup.scene, self.focus.body, time, self.worker.model_cache(), &self.context);
        newton.present(&mut self.report);
    }
}
