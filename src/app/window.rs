//! The window's state, and what it does in each frame.

use super::capture::{Capture, STILL_WRITING};
use super::dialogs::Dialog;
use super::lecture::{Lecture, Page};
use super::panels::{self, Panels};
use super::persistence::Persistence;
use super::recovery::RecoveryFile;
use super::task::Task;
use super::view::Viewport;
use super::workspace::Workspace;
use super::{Action, Opened, Report, Session, UiState, UserDirs, keys, theme};
use crate::gpu::{Gpu, LastHolder};
use crate::scene::Document;
use crate::world::Backend;
use eframe::egui;
use glam::DVec3;
use std::sync::Arc;

pub struct App {
    pub(super) context: egui::Context,
    pub(super) gpu: Gpu,
    pub(super) workspace: Workspace,
    pub(super) viewport: Viewport,
    panels: Panels,
    pub(super) shows_panels: bool,
    pub(super) dialog: Option<Dialog>,
    pub(super) plays_after_gallery: bool,
    /// Why the last thing asked for was not done.
    pub(super) error: Option<String>,
    pub(super) loading: Option<Loading>,
    pub(super) capture: Option<Capture>,
    pub(super) lecture: Option<Lecture>,
    pub(super) page: Page,
    pub(super) persistence: Persistence,
    /// Set once the user has agreed to close.
    pub(super) is_closing: bool,
    title: String,
    /// Dropped after all the other fields.
    _last_holder: LastHolder,
}

/// A scene that is being opened. The open one runs on until it is ready.
pub struct Loading {
    pub name: String,
    pub task: Task<Result<Opened, String>>,
    /// The text of the open scene when the user agreed to leave it. Edits since then must be asked about again.
    pub abandoned_text: Arc<str>,
}

impl App {
    pub fn new(creation: &eframe::CreationContext, opened: Opened, backend: Backend) -> Result<Self, String> {
        let render_state = creation.wgpu_render_state.clone().ok_or(crate::gpu::NO_DRIVER)?;
        let gpu = Gpu::adopt(&render_state.adapter, render_state.device.clone(), render_state.queue.clone())?;
        let context = creation.egui_ctx.clone();
        theme::install(&context);
        Ok(Self {
            page: Page::of(&opened.session.source),
            workspace: Workspace::new(opened, &gpu, backend, &context),
            viewport: Viewport::new(gpu.clone(), render_state),
            panels: Panels::default(),
            shows_panels: true,
            dialog: None,
            plays_after_gallery: false,
            error: None,
            loading: None,
            capture: None,
            lecture: None,
            persistence: Persistence::default(),
            is_closing: false,
            title: String::new(),
            _last_holder: LastHolder(gpu.clone()),
            context,
            gpu,
        })
    }

    /// Keeps settings, thumbnails and unsaved work in these folders, and offers back any work that a crash left there.
    pub fn with_user_dirs(mut self, dirs: UserDirs) -> Self {
        let files = RecoveryFile::all_in(&dirs.recovery);
        self.dialog = (!files.is_empty()).then_some(Dialog::Recover(files));
        self.persistence = Persistence::new(dirs, &self.context);
        self.context.set_zoom_factor(self.persistence.settings().zoom);
        self
    }

    pub fn session(&self) -> &Session {
        &self.workspace.session
    }

    pub fn report(&self) -> &Report {
        &self.workspace.report
    }

    /// Why the last thing asked for was not done.
    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }

    /// Whether all that was asked for has been done and shown.
    pub fn is_caught_up(&self) -> bool {
        self.loading.is_none() && self.workspace.is_caught_up()
    }

    /// Whether meshes are being refined behind what is shown.
    pub fn is_refining(&self) -> bool {
        self.workspace.refiner.is_busy()
    }

    /// Whether a file is still being written.
    pub fn is_capturing(&self) -> bool {
        self.capture.as_ref().is_some_and(Capture::is_running)
    }

    pub fn is_lecturing(&self) -> bool {
        self.lecture.is_some()
    }

    /// Where a point of the world shows in a pane.
    pub fn on_screen(&self, pane: usize, point: DVec3) -> Option<egui::Pos2> {
        self.viewport.on_screen(pane, point)
    }

    pub(super) fn ui_state(&self) -> UiState<'_> {
        self.workspace.ui_state(&self.page, self.is_caught_up(), self.is_lecturing())
    }

    /// Edits made during a lecture do not count: they are a demonstration, and no dialog must come between two pages.
    pub(super) fn has_work_to_ask_about(&self) -> bool {
        self.session().is_changed() && self.lecture.as_ref().is_none_or(|lecture| lecture.has_earlier_work)
    }

    /// Moves the session to another revision. That ends any drag, since its handle may be gone.
    pub(super) fn revise(&mut self, change: fn(&mut Session)) {
        self.error = None;
        if let Some(release) = self.viewport.end_gesture() {
            self.apply(release);
        }
        self.workspace.revise(change);
    }

    /// Takes the scene's file as it has become, and starts the simulation again.
    pub(super) fn reload(&mut self, file: Document) {
        match self.workspace.session.reload(file) {
            Ok(()) => {
                self.revise(Session::end_step);
                self.workspace.worker.call(|scheduler| scheduler.reset());
            }
            Err(message) => self.error = Some(message),
        }
    }

    /// Takes in what other threads have finished.
    fn poll(&mut self) {
        self.poll_loading();
        if let Some(message) = self.workspace.poll_rejection() {
            self.error = Some(message);
        }
        if let Some(outcome) = self.workspace.poll_contact_fit() {
            self.error = outcome.err();
        }
        if !self.is_capturing() {
            self.error.take_if(|message| message == STILL_WRITING);
        }
        self.workspace.poll_report();
        match self.workspace.poll_file() {
            Some(Ok(file)) => self.reload(file),
            Some(Err(message)) => self.error = Some(message),
            None => {}
        }
        let had_newton_view = self.workspace.newton.is_some();
        self.workspace.update_newton_view();
        if self.workspace.newton.is_some() != had_newton_view {
            self.viewport.refit();
        }
    }

    fn poll_loading(&mut self) {
        let Some(outcome) = self.loading.as_ref().and_then(|loading| loading.task.poll()) else { return };
        let text = self.workspace.session.text();
        let is_edited_since = self.loading.take().is_some_and(|loading| loading.abandoned_text != *text);
        match outcome {
            Ok(opened) if is_edited_since && self.has_work_to_ask_about() => {
                self.dialog = Some(Dialog::Unsaved(Action::Open(opened.session.source)));
            }
            Ok(opened) => self.switch_to(opened),
            Err(message) => self.error = Some(message),
        }
    }

    fn switch_to(&mut self, opened: Opened) {
        self.workspace = Workspace::new(opened, &self.gpu, self.report().backend, &self.context);
        self.panels = Panels::default();
        self.viewport.start_over();
        self.error = None;
        if let Some(lecture) = &mut self.lecture {
            lecture.has_earlier_work = self.workspace.session.is_changed();
        }
    }

    /// Draws everything, and returns what the user has asked for.
    fn show(&mut self, ui: &mut egui::Ui) -> Vec<Action> {
        let mut actions = Vec::new();
        let state = self.workspace.ui_state(&self.page, self.is_caught_up(), self.is_lecturing());
        if self.dialog.is_none() {
            keys::read(ui.ctx(), state, &mut actions);
        }
        self.panels.record(state);
        if self.shows_panels {
            self.panels.show(ui, state, &mut actions);
        }
        egui::CentralPanel::no_frame().show(ui, |ui| {
            self.viewport.ui(ui, state, &mut actions);
            let loading = self.loading.as_ref().map(|loading| (loading.name.as_str(), loading.task.progress()));
            panels::notices_ui(ui, state, self.error.as_deref(), loading, &mut actions);
            if let Some(capture) = &mut self.capture {
                capture.ui(ui, &mut actions);
            }
        });
        if let Some(dialog) = &mut self.dialog {
            dialog.ui(ui.ctx(), state.session, &mut actions);
        }
        actions
    }

    /// Keeps the theme and the size of the type in step with the settings.
    fn update_style(&mut self, was_lecturing: bool) {
        let mut settings = self.persistence.settings();
        match &mut self.lecture {
            Some(lecture) => lecture.fit_zoom(&self.context),
            // In the frame that ends a lecture, egui still has the lecture's zoom.
            None if was_lecturing => {}
            None => settings.zoom = self.context.zoom_factor(),
        }
        self.persistence.set_settings(settings);
        if theme::is_dark(&self.context) != settings.dark {
            theme::choose(&self.context, settings.dark);
            self.context.request_repaint();
        }
    }

    fn update_title(&mut self) {
        let mark = if self.session().is_changed() { "* " } else { "" };
        let title = format!("{mark}{} - Pliant", self.session().title());
        if self.title != title {
            self.context.send_viewport_cmd(egui::ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

impl eframe::App for App {
    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        let has_work = self.session().is_changed() || self.is_capturing();
        if context.input(|input| input.viewport().close_requested()) && !self.is_closing && has_work {
            context.send_viewport_cmd(egui::ViewportCommand::CancelClose);
            self.apply(Action::Close);
        }
    }

    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.poll();
        let was_lecturing = self.is_lecturing();
        for action in self.show(ui) {
            self.apply(action);
            ui.ctx().request_repaint();
        }
        // All that one press of the button does is one step to undo.
        if !ui.input(|input| input.pointer.any_down()) {
            self.workspace.session.end_step();
        }
        if !matches!(self.dialog, Some(Dialog::Gallery(_))) && std::mem::take(&mut self.plays_after_gallery) {
            self.workspace.play(true);
        }
        self.update_style(was_lecturing);
        self.update_title();
        let has_gpu_failed = self.gpu.check().is_err();
        let is_work_discarded = self.is_closing && !has_gpu_failed;
        self.persistence.autosave((!is_work_discarded).then_some(&self.workspace.session));
        if has_gpu_failed {
            self.is_closing = true;
            ui.ctx().send_viewport_cmd(egui::ViewportCommand::Close);
        }
    }
}

impl Drop for App {
    /// A window whose GPU has failed cannot ask about unsaved work, so the work goes to a file.
    fn drop(&mut self) {
        let Err(cause) = self.gpu.check() else { return };
        eprintln!("error: {cause}");
        if self.session().is_changed() {
            match self.workspace.session.rescue() {
                Ok(path) => eprintln!("The unsaved scene is in {}", path.display()),
                Err(message) => eprintln!("{message}"),
            }
        }
    }
}
