//! Pictures, films and meshes of what the view shows, written in the background.

use super::task::Task;
use super::view::Viewport;
use super::widgets::row;
use super::{Action, UiState, theme};
use crate::export::{FilmFormat, has_extension, write_obj, write_png, write_vtu};
use crate::gpu::Gpu;
use crate::study::{self, Progress, Shot};
use crate::world::ModelCache;
use eframe::egui::{self, Context, Ui};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How long the window says that a file is written.
const NOTICE_TIME: Duration = Duration::from_secs(5);

pub const STILL_WRITING: &str = "A file is still being made. Wait for it or cancel it, and then try again.";

/// A file that is being written, or has just been. Dropping it cancels a film.
pub struct Capture {
    path: PathBuf,
    task: Task<Result<(), String>>,
    written_at: Option<Instant>,
}

impl Capture {
    /// Writes the view as it is to a PNG file, or a film of the scene's whole duration from the same camera.
    pub fn view(
        path: PathBuf,
        state: UiState,
        viewport: &Viewport,
        gpu: &Gpu,
        context: &Context,
    ) -> Result<Self, String> {
        let (look, size) = viewport.last_look().ok_or("Nothing has been drawn yet.")?;
        let Some(format) = FilmFormat::of(&path) else {
            let pixels = viewport.pixels()?;
            return Ok(Self::start(path, context, move |file, _| Ok(write_png(file, size.into(), &pixels)?)));
        };
        let setups = state.session.revision().setups.clone();
        let model_cache = Arc::new(ModelCache::new(state.report.backend));
        model_cache.share(gpu.clone());
        let shot = Shot {
            frame: setups[0].scene.last_frame(),
            size: format.fit(size.into()).into(),
            camera: Some(look.camera),
            is_dark: look.style.is_dark,
            is_bare: false,
        };
        Ok(Self::start(path, context, move |file, progress| {
            study::film(&setups, &model_cache, &shot, file, progress).map_err(|error| error.to_string())
        }))
    }

    /// Writes the pane in focus as OBJ, or its body in focus as VTU.
    pub fn mesh(path: PathBuf, state: UiState, context: &Context) -> Result<Self, String> {
        let frame = state.frame().ok_or("Nothing has been simulated yet.")?.clone();
        if frame.bodies.iter().any(|body| !body.status.solved) {
            return Err("This state is not an equilibrium, so it is not exported.".into());
        }
        if has_extension(&path, &["obj"]) {
            return Ok(Self::start(path, context, move |file, _| Ok(write_obj(file, &frame)?)));
        }
        let body = state.body_frame().cloned();
        let body = body.ok_or("A .vtu file holds one deformable body. Select one, or export as .obj.")?;
        Ok(Self::start(path, context, move |file, _| Ok(write_vtu(file, &*body.state)?)))
    }

    fn start(
        path: PathBuf,
        context: &Context,
        write: impl FnOnce(&Path, Progress) -> Result<(), String> + Send + 'static,
    ) -> Self {
        let file = path.clone();
        let task =
            Task::spawn("capture", context, move |reporter| write(&file, &|share| reporter.report_progress(share)));
        Self { path, task, written_at: None }
    }

    pub fn is_running(&self) -> bool {
        self.task.is_running()
    }

    /// A card in the lower right corner of the view, above the legend.
    pub fn ui(&mut self, ui: &Ui, actions: &mut Vec<Action>) {
        match self.task.poll() {
            Some(Ok(())) => self.written_at = Some(Instant::now()),
            Some(Err(message)) => return actions.extend([Action::ShowError(message), Action::EndCapture]),
            None => {}
        }
        let area = egui::Area::new(egui::Id::unique("capture"))
            .pivot(egui::Align2::RIGHT_BOTTOM)
            .fixed_pos(ui.max_rect().right_bottom() - egui::vec2(14.0, 92.0));
        let card = |ui: &mut Ui| {
            ui.set_width(280.0);
            if let Some(written_at) = self.written_at {
                ui.colored_label(theme::of(ui).good, format!("Saved {}", self.path.display()));
                ui.request_repaint_after(NOTICE_TIME.saturating_sub(written_at.elapsed()));
                actions.extend((written_at.elapsed() > NOTICE_TIME).then_some(Action::EndCapture));
            } else {
                let name = self.path.file_name().unwrap_or_default().to_string_lossy();
                if row(ui, |ui| drop(ui.label(format!("Making {name}"))), |ui| ui.button("Cancel").clicked()) {
                    actions.push(Action::EndCapture);
                }
                ui.add(egui::ProgressBar::new(self.task.progress()).desired_height(5.0).fill(theme::of(ui).accent));
            }
        };
        area.show(ui.ctx(), |ui| egui::Frame::popup(ui.style()).inner_margin(10.0).corner_radius(8).show(ui, card));
    }
}
