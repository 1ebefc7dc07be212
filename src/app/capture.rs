//! Pictures, films and meshes of what the view shows, each written on a thread of its own.

use super::widgets::row;
use super::{Action, App, theme};
use crate::export::{FilmFormat, has_extension, write_obj, write_png, write_vtu};
use crate::study::{self, Progress, Shot};
use crate::sync::lock;
use crate::world::Workshop;
use eframe::egui::{self, Ui};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// How long the window says that a file is written.
const NEWS: Duration = Duration::from_secs(5);

pub const STILL_WRITING: &str = "A file is still being made. Wait for it or cancel it, and then try again.";

/// A file that is being made, or has just been. Dropping it gives up a film.
pub struct Capture {
    path: PathBuf,
    stage: Arc<Mutex<Stage>>,
}

#[derive(Clone)]
enum Stage {
    /// With the share that is done.
    Working(f64),
    Written(Instant),
    Failed(String),
}

impl App {
    /// Writes the view as it is to a PNG file, or a film of the scene's whole duration from the same camera.
    pub(super) fn capture(&mut self, path: PathBuf) -> Result<(), String> {
        let (look, size) = self.viewport.shown().ok_or("Nothing has been drawn yet.")?;
        let Some(format) = FilmFormat::of(&path) else {
            let pixels = self.viewport.pixels()?;
            return self.write(path, move |file, _| write_png(file, size.into(), &pixels));
        };
        let (setups, workshop) = (self.session.revision().setups.clone(), Arc::new(Workshop::new(self.report.backend)));
        workshop.share(self.gpu.clone());
        let shot = Shot {
            frame: setups[0].scene.last_frame(),
            size: format.fit(size.into()).into(),
            camera: Some(look.camera),
            is_dark: look.style.is_dark,
            is_bare: false,
        };
        self.write(path, move |file, progress| {
            study::film(&setups, &workshop, &shot, file, progress).map_err(|error| error.to_string())
        })
    }

    /// Writes the pane in focus as OBJ, or its body in focus as VTU.
    pub(super) fn export(&mut self, path: PathBuf) -> Result<(), String> {
        let frame = self.report.panes.get(self.focus.pane).ok_or("Nothing has been simulated yet.")?.frame.clone();
        if frame.bodies.iter().any(|body| !body.status.solved) {
            return Err("This state is not an equilibrium, so it is not exported.".into());
        }
        if has_extension(&path, &["obj"]) {
            return self.write(path, move |file, _| write_obj(file, &frame));
        }
        let spec = &self.session.scene(self.focus.pane).bodies[self.focus.body];
        let body = frame.bodies.into_iter().find(|body| spec.stands_for(&body.name));
        let body = body.ok_or("A .vtu file holds one deformable body. Select one, or export as .obj.")?;
        self.write(path, move |file, _| write_vtu(file, &*body.state))
    }

    fn write(
        &mut self,
        path: PathBuf,
        work: impl FnOnce(&Path, Progress) -> Result<(), String> + Send + 'static,
    ) -> Result<(), String> {
        if self.is_capturing() {
            return Err(STILL_WRITING.into());
        }
        let stage = Arc::new(Mutex::new(Stage::Working(0.0)));
        let (watched, context, file) = (Arc::downgrade(&stage), self.context.clone(), path.clone());
        let publish = move |news: Stage| {
            let is_wanted = watched.upgrade().map(|stage| *lock(&stage) = news).is_some();
            context.request_repaint();
            is_wanted
        };
        std::thread::spawn(move || {
            let outcome = work(&file, &|share| publish(Stage::Working(share)));
            publish(outcome.map_or_else(Stage::Failed, |()| Stage::Written(Instant::now())));
        });
        self.capture = Some(Capture { path, stage });
        Ok(())
    }

    /// Whether a file is still being made.
    pub fn is_capturing(&self) -> bool {
        self.capture.as_ref().is_some_and(|capture| matches!(*lock(&capture.stage), Stage::Working(_)))
    }
}

impl Capture {
    /// A card in the lower right corner of the view, above the legend.
    pub fn ui(&self, ui: &Ui, actions: &mut Vec<Action>) {
        let (stage, name) = (lock(&self.stage).clone(), self.path.file_name().unwrap_or_default().to_string_lossy());
        let area = egui::Area::new(egui::Id::unique("capture"))
            .pivot(egui::Align2::RIGHT_BOTTOM)
            .fixed_pos(ui.max_rect().right_bottom() - egui::vec2(14.0, 92.0));
        let card = |ui: &mut Ui| {
            ui.set_width(280.0);
            match stage {
                Stage::Working(share) => {
                    let is_cancelled =
                        row(ui, |ui| drop(ui.label(format!("Making {name}"))), |ui| ui.button("Cancel").clicked());
                    actions.extend(is_cancelled.then_some(Action::EndCapture));
                    ui.add(egui::ProgressBar::new(share as f32).desired_height(5.0).fill(theme::of(ui).accent));
                }
                Stage::Written(when) => {
                    ui.colored_label(theme::of(ui).good, format!("Saved {}", self.path.display()));
                    ui.request_repaint_after(NEWS.saturating_sub(when.elapsed()));
                    actions.extend((when.elapsed() > NEWS).then_some(Action::EndCapture));
                }
                Stage::Failed(message) => actions.extend([Action::Refuse(message), Action::EndCapture]),
            }
        };
        area.show(ui.ctx(), |ui| egui::Frame::popup(ui.style()).inner_margin(10.0).corner_radius(8).show(ui, card));
    }
}
