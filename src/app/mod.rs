//! The window. This is the only folder that knows egui.
//!
//! Panels and tools read the state and emit [`Action`]s, which one function applies. Scene edits go through the
//! [`Session`] to the [`Worker`], whose frames come back for drawing.

mod action;
mod capture;
mod chart;
mod desk;
mod dialogs;
mod files;
mod fitting;
mod gallery;
mod home;
mod housekeeping;
mod keys;
mod launch;
mod lecture;
mod panels;
mod recovery;
mod session;
mod theme;
mod view;
mod widgets;
mod worker;

pub use action::Action;
pub use desk::Request;
pub use home::Home;
pub use launch::{launch, wgpu_setup};
pub use session::{Change, Opened, Session};
pub use worker::Report;

use crate::frame::HoldId;
use crate::gpu::{Gpu, LastHolder};
use crate::world::Backend;
use dialogs::Dialog;
use eframe::egui;
use fitting::Fitting;
use glam::DVec3;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use view::Viewport;
use worker::Worker;

pub struct App {
    context: egui::Context,
    gpu: Gpu,
    session: Session,
    worker: Worker,
    /// What the worker last said.
    report: Report,
    viewport: Viewport,
    charts: panels::Charts,
    bench: panels::Bench,
    desk: desk::Desk,
    focus: Focus,
    tool: Tool,

    loading: Option<Loading>,
    /// Why the last thing asked for was refused.
    refusal: Option<String>,
    dialog: Option<Dialog>,
    /// The fit that is running, or ran last.
    fitting: Option<Fitting>,
    capture: Option<capture::Capture>,
    shows_panels: bool,
    lecture: Option<lecture::Lecture>,
    page: lecture::Page,
    plays_after_gallery: bool,
    settings: home::Settings,
    /// Where things are kept between starts. Without one, nothing is.
    home: Option<Home>,
    keeper: Option<recovery::Keeper>,
    /// Set once the user has agreed to close.
    is_closing: bool,
    title: String,
    /// Dropped after all the others.
    _last_holder: LastHolder,
}

/// A scene that is being opened. The open one runs on until it is ready.
struct Loading {
    name: String,
    outcome: Receiver<Result<Opened, String>>,
    /// The text of the open scene, as the user agreed to leave it.
    left: Arc<str>,
}

/// What the panels are about.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Focus {
    pub pane: usize,
    pub body: usize,
    pub hold: Option<HoldId>,
    /// If set, it takes the body's place.
    pub collider: Option<usize>,
}

impl Focus {
    fn on_body(self, body: usize, hold: Option<HoldId>) -> Self {
        Self { pane: self.pane, body, hold, collider: None }
    }
}

/// What the left button does on a body.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Grab,
    Pin,
    Unpin,
    Probe,
    /// Paints the region of this index in the body in focus, which may be a new one.
    Region(usize),
}

/// What panels and tools may read.
#[derive(Clone, Copy)]
struct Seen<'a> {
    session: &'a Session,
    report: &'a Report,
    focus: Focus,
    tool: Tool,
    fitting: Option<&'a Fitting>,
    is_caught_up: bool,
    is_lecturing: bool,
    page: &'a lecture::Page,
    desk: &'a desk::Desk,
}

/// A method would borrow all of the window, and the panels need other parts of it at the same time.
macro_rules! seen {
    ($app:ident) => {
        $crate::app::Seen {
            session: &$app.session,
            report: &$app.report,
            focus: $app.focus,
            tool: $app.tool,
            fitting: $app.fitting.as_ref(),
            is_caught_up: $app.is_caught_up(),
            is_lecturing: $app.is_lecturing(),
            page: &$app.page,
            desk: &$app.desk,
        }
    };
}
use seen;

impl App {
    pub fn new(creation: &eframe::CreationContext, opened: Opened, backend: Backend) -> Result<Self, String> {
        let state = creation.wgpu_render_state.clone().ok_or(crate::gpu::NO_DRIVER)?;
        let gpu = Gpu::adopt(&state.adapter, state.device.clone(), state.queue.clone())?;
        let context = creation.egui_ctx.clone();
        theme::install(&context);
        let (session, worker) = Worker::start(opened, &gpu, backend, context.clone())?;
        Ok(Self {
            report: worker.report(),
            viewport: Viewport::new(gpu.clone(), state),
            charts: Default::default(),
            bench: Default::default(),
            desk: desk::Desk::new(&session, &context),
            focus: Focus::default(),
            tool: Tool::Grab,
            loading: None,
            refusal: None,
            dialog: None,
            fitting: None,
            capture: None,
            shows_panels: true,
            lecture: None,
            page: lecture::Page::of(&session.source),
            plays_after_gallery: false,
            settings: Default::default(),
            home: None,
            keeper: None,
            is_closing: false,
            title: String::new(),
            _last_holder: LastHolder(gpu.clone()),
            context,
            gpu,
            session,
            worker,
        })
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn report(&self) -> &Report {
        &self.report
    }

    pub fn refusal(&self) -> Option<&str> {
        self.refusal.as_deref()
    }

    /// Whether all that was asked for has been done and shown.
    pub fn is_caught_up(&self) -> bool {
        self.loading.is_none() && self.report.jobs_done == self.worker.jobs_sent()
    }

    /// Where a point of the world shows in a pane.
    pub fn on_screen(&self, pane: usize, point: DVec3) -> Option<egui::Pos2> {
        self.viewport.on_screen(pane, point)
    }

    /// Takes in what other threads have finished.
    fn catch_up(&mut self) {
        if let Some(outcome) = self.loading.as_ref().and_then(|loading| loading.outcome.try_recv().ok()) {
            let is_edited_since = self.loading.take().is_some_and(|loading| loading.left != *self.session.text());
            match outcome {
                Ok(opened) if is_edited_since && self.has_work_to_ask_about() => {
                    self.dialog = Some(Dialog::Unsaved(Action::Open(opened.session.source)));
                }
                outcome => self.refusal = outcome.and_then(|opened| self.adopt(opened)).err(),
            }
        }
        if let Some((message, accepted)) = self.worker.rejection() {
            self.session.fall_back(accepted);
            self.worker.edit(&self.session);
            self.refusal = Some(message);
        }
        let names = self.session.scene(0).bodies.iter().map(|body| &body.name);
        if let Some((change, pane)) =
            self.fitting.as_mut().and_then(|fitting| Some((fitting.take_change(names)?, fitting.pane)))
        {
            self.focus = self.session.keep_in_range(Focus { pane, ..self.focus });
            [change.into(), Action::Reset, Action::Play(true)].into_iter().for_each(|action| self.apply(action));
        }
        if !self.is_capturing() {
            self.refusal.take_if(|message| message == capture::STILL_WRITING);
        }
        self.report = self.worker.report();
        self.focus = self.session.keep_in_range(self.focus);
        self.tend_desk();
    }

    fn adopt(&mut self, opened: Opened) -> Result<(), String> {
        (self.session, self.worker) = Worker::start(opened, &self.gpu, self.report.backend, self.context.clone())?;
        (self.focus, self.tool, self.charts) = (Focus::default(), Tool::Grab, Default::default());
        (self.fitting, self.bench) = Default::default();
        self.desk = desk::Desk::new(&self.session, &self.context);
        self.lecture.iter_mut().for_each(|lecture| lecture.has_earlier_work = self.session.is_changed());
        self.viewport.start_over();
        Ok(())
    }
}

impl eframe::App for App {
    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        let has_work = self.session.is_changed() || self.is_capturing();
        if context.input(|input| input.viewport().close_requested()) && !self.is_closing && has_work {
            context.send_viewport_cmd(egui::ViewportCommand::CancelClose);
            self.apply(Action::Close);
        }
    }

    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.catch_up();
        let (mut actions, was_lecturing) = (Vec::new(), self.is_lecturing());
        let seen = seen!(self);
        if self.dialog.is_none() {
            keys::read(ui.ctx(), seen, &mut actions);
        }
        self.charts.record(seen);
        if self.shows_panels {
            panels::show(ui, seen, &mut self.charts, &mut self.bench, &mut actions);
        }
        egui::CentralPanel::no_frame().show(ui, |ui| {
            self.viewport.ui(ui, seen, &mut actions);
            let loading = self.loading.as_ref().map(|loading| loading.name.as_str());
            panels::notices_ui(ui, seen, self.refusal.as_deref(), loading, &mut actions);
            self.capture.iter().for_each(|capture| capture.ui(ui, &mut actions));
        });
        if let Some(dialog) = &mut self.dialog {
            dialog.ui(ui.ctx(), &self.session, &mut actions);
        }
        if !actions.is_empty() {
            ui.ctx().request_repaint();
        }
        actions.into_iter().for_each(|action| self.apply(action));
        // All that one press of the button does is one step to undo.
        if !ui.input(|input| input.pointer.any_down()) {
            self.session.end_step();
        }
        self.keep_house(was_lecturing);
        let title = format!("{}{} - Pliant", if self.session.is_changed() { "* " } else { "" }, self.session.title());
        if self.title != title {
            ui.ctx().send_viewport_cmd(egui::ViewportCommand::Title(title.clone()));
            self.title = title;
        }
        if self.gpu.check().is_err() {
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
        if self.session.is_changed() {
            match self.session.rescue() {
                Ok(path) => eprintln!("The unsaved scene is in {}", path.display()),
                Err(message) => eprintln!("{message}"),
            }
        }
    }
}
