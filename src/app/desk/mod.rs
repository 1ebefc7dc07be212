//! What the window keeps for comparing and measuring: the last drag, the Newton view, and the watch on the file.

mod drag;
mod newton;
mod reload;

pub use drag::Subject;
pub use newton::{Newton, WALKS};

use super::dialogs::Dialog;
use super::files::FilePicker;
use super::worker::Job;
use super::{Action, App, Seen, Session, panels, seen};
use crate::mesh::Pose;
use crate::scene::Document;
use drag::Drag;
use eframe::egui;
use reload::Watcher;
use std::path::PathBuf;

pub struct Desk {
    drag: Option<Drag>,
    pub newton: Option<Newton>,
    watcher: Option<Watcher>,
    /// What the file has become, while there is unsaved work that it would replace.
    newer_file: Option<Document>,
}

#[derive(Clone)]
pub enum Request {
    /// Goes to the frame nearest this time.
    Seek(f64),
    /// The pointer takes hold of something that has this pose.
    Take(Subject, Pose),
    Move(Pose),
    /// Writes the last drag into the scene as keys.
    KeepDrag,
    ClearPlots,
    /// Asks where to save the plot of this number.
    AskCsv(usize),
    SaveCsv(usize, PathBuf),
    /// Shows this iteration in the Newton view.
    Iterate(usize),
    /// Takes the changed file in place of the unsaved work, or turns it down.
    Reload(bool),
}

impl From<Request> for Action {
    fn from(request: Request) -> Self {
        Self::Desk(request)
    }
}

impl Desk {
    pub fn new(session: &Session, context: &egui::Context) -> Self {
        let mut desk = Self { drag: None, newton: None, watcher: None, newer_file: None };
        desk.watch(session, context);
        desk
    }

    /// Watches the scene's file from now on. What is in it now is known.
    pub fn watch(&mut self, session: &Session, context: &egui::Context) {
        self.watcher = session.source.scene_file().map(|path| Watcher::start(path, context.clone()));
        self.newer_file = None;
    }

    pub fn has_newer_file(&self) -> bool {
        self.newer_file.is_some()
    }
}

impl Seen<'_> {
    pub fn can_keep_drag(self) -> bool {
        self.desk.drag.as_ref().is_some_and(|drag| drag.is_current(self))
    }
}

impl App {
    pub(super) fn request(&mut self, request: Request) {
        let pane = self.focus.pane;
        let time = self.report.panes.get(pane).map_or(0.0, |pane| pane.frame.time);
        let clock = self.context.input(|input| input.time);
        match request {
            Request::Seek(time) => self.worker.send(Job::Seek(time)),
            Request::Take(subject, pose) => {
                self.desk.drag = Some(Drag::start(subject, self.session.scene(pane), pane, pose, [time, clock]))
            }
            Request::Move(pose) => {
                let is_playing = self.report.is_playing && !self.report.is_at_rest;
                self.desk.drag.iter_mut().for_each(|drag| drag.follow(pose, [time, clock], is_playing));
            }
            Request::KeepDrag => {
                let drag = self.desk.drag.take().filter(|drag| drag.is_current(seen!(self)));
                let kept = drag.map(|drag| drag.keep(seen!(self)));
                let actions =
                    kept.into_iter().flat_map(|kept| kept.unwrap_or_else(|cause| vec![Action::Refuse(cause)]));
                actions.for_each(|action| self.apply(action));
            }
            Request::ClearPlots => self.worker.send(Job::ClearRecords),
            Request::AskCsv(plot) => self.dialog = Some(Dialog::Files(FilePicker::for_plot(&self.session, plot))),
            Request::SaveCsv(plot, path) => {
                (self.dialog, self.refusal) = (None, panels::save_plot(seen!(self), plot, &path).err())
            }
            Request::Iterate(number) => self.desk.newton.iter_mut().for_each(|newton| newton.go_to(number)),
            Request::Reload(is_wanted) => {
                self.desk.newer_file.take().filter(|_| is_wanted).into_iter().for_each(|file| self.reload(file))
            }
        }
    }

    /// Takes in a changed file, and puts the Newton view into the report.
    pub(super) fn tend_desk(&mut self) {
        match self.desk.watcher.as_ref().and_then(Watcher::change) {
            Some(Ok(file)) if self.session.is_changed() => self.desk.newer_file = Some(file),
            Some(Ok(file)) => self.reload(file),
            Some(Err(message)) => (self.refusal, self.desk.newer_file) = (Some(message), None),
            None => {}
        }
        let setup = &self.session.revision().setups[self.focus.pane];
        if setup.scene.view.newton != self.desk.newton.is_some() {
            self.desk.newton = setup.scene.view.newton.then(Newton::default);
            self.viewport.fit_again();
        }
        if let Some(newton) = &mut self.desk.newton {
            if self.report.is_playing && self.report.jobs_done == self.worker.jobs_sent() {
                self.worker.send(Job::Play(false));
            }
            let time = self.report.panes.get(self.focus.pane).map_or(0.0, |pane| pane.frame.time);
            newton.follow(setup, self.focus.body, time, self.worker.workshop(), &self.context);
            newton.present(&mut self.report);
        }
    }

    fn reload(&mut self, file: Document) {
        if let Err(message) = self.session.reload(file) {
            return self.refusal = Some(message);
        }
        self.revise(Session::end_step);
        self.worker.send(Job::Reset);
    }
}
