//! Questions that must be answered before anything else: unsaved work, which file, and the help.

use super::widgets::{row, with_icon};
use super::{Action, Session, keys, theme};
use crate::mesh::read;
use crate::study::Source;
use eframe::egui::{self, Ui};
use lucide_icons::Icon;
use std::path::{Path, PathBuf};

pub enum Dialog {
    /// What to do once the work is saved or given up.
    Unsaved(Action),
    Files(FilePicker),
    Help,
}

impl Dialog {
    pub fn ui(&mut self, context: &egui::Context, session: &Session, actions: &mut Vec<Action>) {
        let frame = egui::Frame::popup(&context.global_style()).inner_margin(20.0).corner_radius(10);
        let modal = egui::Modal::new(egui::Id::unique(std::mem::discriminant(self))).frame(frame);
        let response = modal.show(context, |ui| match self {
            Self::Unsaved(next) => unsaved_ui(ui, session, next, actions),
            Self::Files(picker) => picker.ui(ui, actions),
            Self::Help => help_ui(ui, actions),
        });
        if response.should_close() {
            actions.push(Action::CloseDialog);
        }
    }
}

fn primary(text: &str) -> egui::Button<'_> {
    egui::Button::new(egui::RichText::new(text).color(egui::Color32::WHITE)).fill(theme::ACCENT)
}

fn unsaved_ui(ui: &mut Ui, session: &Session, next: &Action, actions: &mut Vec<Action>) {
    ui.set_width(380.0);
    ui.heading("Save your changes?");
    ui.label(format!("“{}” has changes that are not in a file.", session.title()));
    ui.add_space(12.0);
    ui.horizontal(|ui| {
        let next = || Box::new(next.clone());
        actions.extend(
            ui.add(primary("Save changes")).clicked().then(|| Action::Save { rename: false, then: Some(next()) }),
        );
        actions.extend(ui.button("Discard them").clicked().then(|| Action::Regardless(next())));
        actions.extend(ui.button("Cancel").clicked().then_some(Action::CloseDialog));
    });
}

fn help_ui(ui: &mut Ui, actions: &mut Vec<Action>) {
    ui.heading("Mouse and keys");
    ui.add_space(6.0);
    egui::ScrollArea::vertical().max_height(ui.ctx().content_rect().height() - 150.0).show(ui, |ui| {
        egui::Grid::new("guide").spacing([28.0, 2.0]).striped(true).show(ui, |ui| {
            for (input, effect) in keys::GUIDE {
                ui.label(*input);
                ui.weak(*effect);
                ui.end_row();
            }
        });
    });
    ui.add_space(8.0);
    actions.extend(ui.add(primary("Close")).clicked().then_some(Action::CloseDialog));
}

/// Chooses a file. It is drawn by us, so it works where there is no desktop portal too.
pub struct FilePicker {
    /// For saving: what to do afterwards.
    saving: Option<Option<Box<Action>>>,
    folder: PathBuf,
    /// Folders first, each name with whether it is one.
    listing: Result<Vec<(bool, String)>, String>,
    name: String,
    /// The file that the user has been told exists.
    warned_of: Option<PathBuf>,
    wants_focus: bool,
}

fn is_scene(path: &Path) -> bool {
    matches!(Source::named(path), Ok(Source::SceneFile(_)))
}

impl FilePicker {
    pub fn to_open(session: &Session) -> Self {
        Self::new(session, None, String::new())
    }

    pub fn to_save(session: &Session, then: Option<Box<Action>>) -> Self {
        let name = Path::new(&session.source.short_name()).with_extension("toml");
        Self::new(session, Some(then), name.to_string_lossy().into())
    }

    fn new(session: &Session, saving: Option<Option<Box<Action>>>, name: String) -> Self {
        let mut picker =
            Self { saving, folder: PathBuf::new(), listing: Ok(Vec::new()), name, warned_of: None, wants_focus: true };
        picker.enter(&Path::new(".").join(&session.scene(0).folder));
        picker
    }

    fn enter(&mut self, folder: &Path) {
        self.folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
        let describe = |entry: std::fs::DirEntry| {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            let is_wanted = path.is_dir() || is_scene(&path) || (self.saving.is_none() && read::is_mesh(&path));
            (is_wanted && !name.starts_with('.')).then(|| (path.is_dir(), name))
        };
        self.listing = std::fs::read_dir(&self.folder).map_err(|cause| cause.to_string()).map(|entries| {
            let mut listing: Vec<_> = entries.flatten().filter_map(describe).collect();
            listing.sort_by_cached_key(|(is_folder, name)| (!is_folder, name.to_lowercase()));
            listing
        });
    }

    /// Where the typed name leads.
    fn target(&self) -> PathBuf {
        let name = self.name.trim();
        let in_home = name.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        let path = in_home.unwrap_or_else(|| self.folder.join(name));
        if self.saving.is_some() && !path.is_dir() && !is_scene(&path) {
            path.with_added_extension("toml")
        } else {
            path
        }
    }

    fn ui(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        ui.set_width(520.0);
        ui.heading(if self.saving.is_some() { "Save the scene" } else { "Open a scene or a mesh" });
        let place = |ui: &mut Ui| drop(ui.weak(self.folder.to_string_lossy()));
        if row(ui, place, |ui| ui.button(with_icon(Icon::ArrowUp, "Up")).clicked()) {
            self.enter(&self.folder.join(".."));
        }
        let mut is_chosen = egui::Frame::group(ui.style()).show(ui, |ui| self.listing_ui(ui)).inner;
        let label = ui.weak("Name, or a whole path");
        let mut field = egui::TextEdit::singleline(&mut self.name).desired_width(f32::INFINITY).show(ui);
        if std::mem::take(&mut self.wants_focus) {
            field.response.request_focus();
            field.state.cursor.set_char_range(Some(egui::text::CCursorRange::select_all(&field.galley)));
            field.state.store(ui.ctx(), field.response.id);
        }
        is_chosen |= field.response.response.labelled_by(label.id).lost_focus()
            && ui.input(|input| input.key_pressed(egui::Key::Enter));
        let is_warned = self.warned_of == Some(self.target());
        ui.add_space(6.0);
        ui.horizontal(|ui| {
            let verb = if is_warned {
                "Replace it"
            } else if self.saving.is_some() {
                "Save here"
            } else {
                "Open it"
            };
            is_chosen |= ui.add_enabled(!self.name.trim().is_empty(), primary(verb)).clicked();
            actions.extend(ui.button("Cancel").clicked().then_some(Action::CloseDialog));
            if is_warned {
                ui.colored_label(theme::BAD, "A file of that name is there already.");
            }
        });
        if is_chosen {
            self.choose(is_warned, actions);
        }
    }

    /// Returns whether a file was double-clicked.
    fn listing_ui(&mut self, ui: &mut Ui) -> bool {
        ui.set_height(250.0);
        let listing = match &self.listing {
            Ok(listing) => listing,
            Err(cause) => return ui.colored_label(theme::BAD, cause).double_clicked(),
        };
        let (mut clicked, mut is_chosen) = (None, false);
        egui::ScrollArea::vertical().auto_shrink(false).show_rows(ui, 22.0, listing.len(), |ui, rows| {
            for (is_folder, name) in &listing[rows] {
                let text = with_icon(if *is_folder { Icon::Folder } else { Icon::File }, name);
                let response = ui.add(egui::Button::selectable(*name == self.name, text).truncate());
                is_chosen |= response.double_clicked() && *name == self.name;
                clicked = clicked.take().or(response.clicked().then(|| (*is_folder, name.clone())));
            }
        });
        match clicked {
            Some((true, name)) => self.enter(&self.folder.join(name)),
            Some((false, name)) => self.name = name,
            None => {}
        }
        is_chosen
    }

    fn choose(&mut self, is_warned: bool, actions: &mut Vec<Action>) {
        let path = self.target();
        self.wants_focus = true;
        match &self.saving {
            _ if path.is_dir() => {
                self.enter(&path);
                self.name.clear();
            }
            Some(_) if path.exists() && !is_warned => self.warned_of = Some(path),
            Some(then) => actions.push(Action::SaveTo { path, then: then.clone() }),
            None => {
                let open = Source::named(&path).map_or_else(|error| Action::Refuse(error.to_string()), Action::Open);
                actions.extend([Action::CloseDialog, open]);
            }
        }
    }
}
