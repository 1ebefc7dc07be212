//! Everything that a user can ask of the window, and the one place where it is done.

use super::capture::STILL_WRITING;
use super::dialogs::Dialog;
use super::files::FilePicker;
use super::fitting::Fitting;
use super::home::Settings;
use super::lecture::Page;
use super::recovery::Orphan;
use super::session::{Change, Opened};
use super::worker::Job;
use super::{App, Focus, Loading, Tool};
use crate::study::Source;
use crate::world::{Backend, Pointer};
use eframe::egui::ViewportCommand;
use std::path::PathBuf;

#[derive(Clone)]
pub enum Action {
    /// Changes the scene, as seen from the pane in focus.
    Edit(Vec<Change>),
    /// Holds the body of this name by a handle that is no part of the scene, or lets it go.
    Grab(String, Option<Pointer>),
    ComputeOn(Backend),
    Undo,
    Redo,
    Play(bool),
    Step,
    Back,
    Reset,
    CancelWork,
    Focus(Focus),
    UseTool(Tool),
    FrameAll,
    TogglePanels,
    ShowHelp,
    /// Says why something cannot be done.
    Refuse(String),
    DismissRefusal,
    /// Asks which file to open.
    Browse,
    /// Asks which measured curve to put on the test bench.
    BrowseCurves,
    LoadCurve(PathBuf),
    /// This and `Close` ask first if there is unsaved work.
    Open(Source),
    CancelOpening,
    Close,
    /// Does the action without asking about unsaved work.
    Regardless(Box<Action>),
    /// Saves, asking for a name if there is none or `rename` is set, and does `then` if that worked.
    Save {
        rename: bool,
        then: Option<Box<Action>>,
    },
    SaveTo {
        path: PathBuf,
        then: Option<Box<Action>>,
    },
    AskExport,
    /// Writes the pane in focus as OBJ, or its body in focus as VTU.
    Export(PathBuf),
    /// Starts fitting the body in focus to its twin, or with `false` gives that up.
    Fit(bool),
    CloseDialog,
    ShowGallery,
    /// Opens the scene that is so many further on in the gallery, or in its folder.
    Turn(isize),
    Lecture(bool),
    Dark(bool),
    AskPicture,
    AskFilm,
    /// Writes a picture or a film, as the extension says.
    Capture(PathBuf),
    /// Gives up a film, or puts away the news of one.
    EndCapture,
    /// Opens what a crash left behind.
    Restore(Orphan),
    Desk(super::Request),
}

impl From<Change> for Action {
    fn from(change: Change) -> Self {
        Self::Edit(vec![change])
    }
}

impl App {
    pub fn apply(&mut self, action: Action) {
        if self.desk.newton.as_mut().is_some_and(|newton| newton.takes(&action)) {
            return;
        }
        match action {
            Action::Desk(request) => self.request(request),
            Action::Edit(changes) => {
                self.refusal = self.session.edit(self.focus.pane, changes).err();
                self.focus.pane = self.session.keep_in_range(self.focus).pane;
                self.worker.edit(&self.session);
            }
            Action::Grab(name, handle) => self.worker.send(Job::Grab(name, handle)),
            Action::ComputeOn(backend) => self.worker.send(Job::ComputeOn(backend)),
            Action::Undo => self.revise(super::Session::undo),
            Action::Redo => self.revise(super::Session::redo),
            Action::Play(is_playing) => self.worker.send(Job::Play(is_playing)),
            Action::Step => self.worker.send(Job::Step),
            Action::Back => self.worker.send(Job::Back),
            Action::CancelWork => self.worker.send(Job::Cancel),
            Action::Reset => self.worker.send(Job::Reset),
            Action::Focus(focus) => self.focus = Focus { pane: self.session.keep_in_range(focus).pane, ..focus },
            Action::UseTool(tool) => self.tool = tool,
            Action::FrameAll => self.viewport.frame_all(),
            Action::TogglePanels => self.shows_panels ^= true,
            Action::ShowHelp => self.dialog = Some(Dialog::Help),
            Action::Refuse(message) => self.refusal = Some(message),
            Action::DismissRefusal => self.refusal = None,
            Action::Browse => self.dialog = Some(Dialog::Files(FilePicker::to_open(&self.session))),
            Action::BrowseCurves => self.dialog = Some(Dialog::Files(FilePicker::for_curve(&self.session))),
            Action::LoadCurve(path) => {
                self.dialog = None;
                self.apply(super::panels::Bench::loading(&path, self.session.scene(self.focus.pane)));
            }
            Action::AskExport => self.dialog = Some(Dialog::Files(FilePicker::to_export(&self.session))),
            Action::Export(path) => (self.dialog, self.refusal) = (None, self.export(path).err()),
            Action::Fit(is_wanted) => {
                let (setup, body) = (&self.session.revision().setups[self.focus.pane], self.focus.body);
                self.fitting =
                    is_wanted.then(|| Fitting::start(setup.clone(), self.focus.pane, body, self.context.clone()));
            }
            Action::CancelOpening => self.loading = None,
            Action::CloseDialog => self.dialog = None,
            Action::ShowGallery => self.show_gallery(),
            Action::Turn(by) => self.turn_page(by),
            Action::Lecture(is_lecturing) => self.set_lecturing(is_lecturing),
            Action::Dark(dark) => self.change_settings(Settings { dark, ..self.settings }),
            Action::AskPicture => self.dialog = Some(Dialog::Files(FilePicker::to_capture(&self.session, false))),
            Action::AskFilm => self.dialog = Some(Dialog::Files(FilePicker::to_capture(&self.session, true))),
            Action::Capture(path) => (self.dialog, self.refusal) = (None, self.capture(path).err()),
            Action::EndCapture => self.capture = None,
            Action::Restore(orphan) => {
                self.keeper.iter().for_each(|keeper| keeper.take_over(orphan.clone()));
                Source::named(orphan.source()).iter().for_each(|source| self.page = Page::of(source));
                self.load(orphan.title().into(), move || orphan.open());
            }
            Action::Open(_) if self.has_work_to_ask_about() => self.dialog = Some(Dialog::Unsaved(action)),
            Action::Close if self.is_capturing() => self.refusal = Some(STILL_WRITING.into()),
            Action::Close if self.session.is_changed() => self.dialog = Some(Dialog::Unsaved(action)),
            Action::Open(_) | Action::Close => self.leave(action),
            Action::Regardless(action) => self.leave(*action),
            Action::Save { rename, then } => match self.session.source.scene_file().filter(|_| !rename) {
                Some(path) => self.apply(Action::SaveTo { path: path.into(), then }),
                None => self.dialog = Some(Dialog::Files(FilePicker::to_save(&self.session, then))),
            },
            Action::SaveTo { path, then } => {
                (self.dialog, self.refusal) = (None, self.session.save(&path).err());
                self.page = Page::of(&self.session.source);
                if self.refusal.is_none() {
                    self.desk.watch(&self.session, &self.context);
                }
                self.lecture.iter_mut().for_each(|lecture| lecture.has_earlier_work &= self.session.is_changed());
                then.filter(|_| self.refusal.is_none()).into_iter().for_each(|then| self.apply(*then));
            }
        }
    }

    pub(super) fn revise(&mut self, change: fn(&mut super::Session)) {
        change(&mut self.session);
        self.focus = self.session.keep_in_range(self.focus);
        self.refusal = None;
        self.viewport.let_go().into_iter().for_each(|release| self.apply(release));
        self.worker.edit(&self.session);
    }

    /// Opens another scene or closes the window, with no more questions.
    fn leave(&mut self, action: Action) {
        self.dialog = None;
        let Action::Open(source) = action else {
            self.is_closing = true;
            return self.context.send_viewport_cmd(ViewportCommand::Close);
        };
        self.page = Page::of(&source);
        self.load(source.short_name(), move || Opened::new(source, &[]).map_err(|error| error.to_string()));
    }

    /// Opens a scene on another thread.
    fn load(&mut self, name: String, open: impl FnOnce() -> Result<Opened, String> + Send + 'static) {
        let ((sender, receiver), context) = (std::sync::mpsc::channel(), self.context.clone());
        self.loading = Some(Loading { name, outcome: receiver, left: self.session.text().clone() });
        (self.refusal, self.dialog) = (None, None);
        std::thread::spawn(move || {
            // Nobody listens if the user has cancelled.
            let _ = sender.send(open());
            context.request_repaint();
        });
    }
}
