//! The one place where the user's actions are carried out.

use super::capture::{Capture, STILL_WRITING};
use super::dialogs::Dialog;
use super::file_picker::FilePicker;
use super::gallery::Thumbnails;
use super::lecture::{Lecture, Page};
use super::panels::{self, Bench};
use super::task::Task;
use super::user_dirs::Settings;
use super::window::{App, Loading};
use super::{Action, Opened, Session};
use crate::body::Observer;
use crate::study::Source;
use eframe::egui::ViewportCommand;
use std::path::Path;

impl App {
    pub fn apply(&mut self, action: Action) {
        let workspace = &mut self.workspace;
        match action {
            Action::Edit(changes) => self.error = workspace.edit(changes).err(),
            Action::Undo => self.revise(Session::undo),
            Action::Redo => self.revise(Session::redo),
            Action::FitContact(is_wanted) => workspace.fit_contact(is_wanted),
            Action::Refine => workspace.refiner.ask(),

            Action::Play(is_playing) => workspace.play(is_playing),
            Action::Nudge => workspace.nudge(),
            Action::Back => workspace.step_back(),
            Action::Reset => workspace.reset(),
            Action::Seek(time) => workspace.worker.call(move |scheduler| scheduler.seek(time)),
            Action::ShowIteration(iteration) => workspace.show_iteration(iteration),
            Action::Grab(body, pointer) => workspace.worker.call(|scheduler| scheduler.grab(body, pointer)),
            Action::ComputeOn(backend) => workspace.worker.call(move |scheduler| scheduler.set_backend(backend)),
            Action::CancelWork => workspace.worker.call(|scheduler| scheduler.cancel()),
            Action::ClearPlots => workspace.worker.call(|scheduler| scheduler.clear_records()),

            Action::StartDrag(target, pose) => workspace.start_drag(target, pose),
            Action::ContinueDrag(pose) => workspace.continue_drag(pose),
            Action::KeepDrag => self.error = workspace.keep_drag().err(),

            Action::Focus(focus) => workspace.set_focus(focus),
            Action::UseTool(tool) => workspace.tool = tool,
            Action::FrameAll => self.viewport.frame_all(),
            Action::TogglePanels => self.shows_panels = !self.shows_panels,
            Action::ShowHelp => self.dialog = Some(Dialog::Help),
            Action::ShowGallery => self.show_gallery(),
            Action::CloseDialog => self.dialog = None,
            Action::ShowError(message) => self.error = Some(message),
            Action::DismissError => self.error = None,
            Action::Lecture(is_lecturing) => self.set_lecturing(is_lecturing),
            Action::Dark(dark) => self.persistence.set_settings(Settings { dark, ..self.persistence.settings() }),

            Action::Browse => self.pick_file(FilePicker::to_open),
            Action::Open(_) | Action::Close => self.ask_to_leave(action),
            Action::Confirmed(action) => self.leave(*action),
            Action::TurnPage(by) => {
                if let Some(source) = self.page.neighbour(by) {
                    self.apply(Action::Open(source));
                }
            }
            Action::CancelOpening => self.loading = None,
            Action::Save { rename, then } => match workspace.session.source.scene_file().map(Path::to_owned) {
                Some(path) if !rename => self.save(&path, then),
                _ => self.pick_file(|session| FilePicker::to_save(session, then)),
            },
            Action::SaveTo { path, then } => self.save(&path, then),
            Action::Reload(is_wanted) => {
                if let Some(document) = workspace.changed_file.take().filter(|_| is_wanted) {
                    self.reload(document);
                }
            }
            Action::Restore(file) => {
                self.persistence.discard_once_restored(file.clone());
                if let Ok(source) = Source::named(file.source()) {
                    self.page = Page::of(&source);
                }
                self.load(file.title().into(), move |_| file.open());
            }
            Action::BrowseCurves => self.pick_file(FilePicker::for_curve),
            Action::LoadCurve(path) => {
                self.dialog = None;
                let edit = Bench::load_curve(&path, workspace.session.scene(workspace.focus.pane));
                self.apply(edit);
            }

            Action::AskExport => self.pick_file(FilePicker::to_export),
            Action::Export(path) => self.start_capture(|app| Capture::mesh(path, app.ui_state(), &app.context)),
            Action::AskPicture => self.pick_file(FilePicker::for_picture),
            Action::AskFilm => self.pick_file(FilePicker::for_film),
            Action::Capture(path) => {
                self.start_capture(|app| Capture::view(path, app.ui_state(), &app.viewport, &app.gpu, &app.context));
            }
            Action::EndCapture => self.capture = None,
            Action::AskCsv(plot) => self.pick_file(|session| FilePicker::for_plot(session, plot)),
            Action::SaveCsv(plot, path) => {
                self.dialog = None;
                self.error = panels::save_plot(self.ui_state(), plot, &path).err();
            }
        }
    }

    fn pick_file(&mut self, picker: impl FnOnce(&Session) -> FilePicker) {
        self.dialog = Some(Dialog::Files(picker(&self.workspace.session)));
    }

    fn start_capture(&mut self, start: impl FnOnce(&Self) -> Result<Capture, String>) {
        self.dialog = None;
        let started = if self.is_capturing() { Err(STILL_WRITING.into()) } else { start(self) };
        self.error = started.map(|capture| self.capture = Some(capture)).err();
    }

    /// The scene pauses while the gallery is open, since drawing the thumbnails needs the processor.
    fn show_gallery(&mut self) {
        let cache = self.persistence.thumbnail_folder();
        let thumbnails = Thumbnails::start(self.gpu.clone(), cache, self.persistence.settings().dark, &self.context);
        self.dialog = Some(Dialog::Gallery(thumbnails));
        self.plays_after_gallery = self.workspace.report.is_playing;
        self.workspace.play(false);
    }

    fn set_lecturing(&mut self, is_lecturing: bool) {
        if is_lecturing == self.is_lecturing() {
            return;
        }
        self.lecture = is_lecturing.then(|| Lecture::new(self.workspace.session.is_changed()));
        self.shows_panels = true;
        self.context.send_viewport_cmd(ViewportCommand::Fullscreen(is_lecturing));
        self.context.set_zoom_factor(self.persistence.settings().zoom);
    }

    fn save(&mut self, path: &Path, then: Option<Box<Action>>) {
        self.dialog = None;
        self.error = self.workspace.save(path).err();
        self.page = Page::of(&self.workspace.session.source);
        if let Some(lecture) = &mut self.lecture {
            lecture.has_earlier_work &= self.workspace.session.is_changed();
        }
        if let Some(action) = then.filter(|_| self.error.is_none()) {
            self.apply(*action);
        }
    }

    /// Does an `Open` or a `Close`, unless work would be lost by it.
    fn ask_to_leave(&mut self, action: Action) {
        match action {
            Action::Open(_) if self.has_work_to_ask_about() => self.dialog = Some(Dialog::Unsaved(action)),
            Action::Close if self.is_capturing() => self.error = Some(STILL_WRITING.into()),
            Action::Close if self.workspace.session.is_changed() => self.dialog = Some(Dialog::Unsaved(action)),
            _ => self.leave(action),
        }
    }

    /// Opens another scene or closes the window, with no more questions.
    fn leave(&mut self, action: Action) {
        self.dialog = None;
        let Action::Open(source) = action else {
            self.is_closing = true;
            return self.context.send_viewport_cmd(ViewportCommand::Close);
        };
        self.page = Page::of(&source);
        self.load(source.short_name(), move |observer| {
            Opened::new(source, &[], observer).map_err(|error| error.to_string())
        });
    }

    fn load(&mut self, name: String, open: impl FnOnce(&dyn Observer) -> Result<Opened, String> + Send + 'static) {
        let task = Task::spawn("open", &self.context, |reporter| open(reporter));
        self.loading = Some(Loading { name, task, abandoned_text: self.workspace.session.text().clone() });
        self.error = None;
        self.dialog = None;
    }
}
