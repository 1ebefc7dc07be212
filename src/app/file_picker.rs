//! Choosing a file to open, save or export.

use super::widgets::{primary, row, with_icon};
use super::{Action, Session, theme};
use crate::export::has_extension;
use crate::mesh::read;
use crate::study::Source;
use eframe::egui::{self, Ui};
use lucide_icons::Icon;
use std::path::{Path, PathBuf};

enum Purpose {
    Open,
    /// With what to do afterwards.
    Save(Option<Box<Action>>),
    Export,
    Picture,
    Film,
    Curve,
    /// The numbers of the plot of this index.
    Plot(usize),
}

impl Purpose {
    /// The extensions that it takes, the usual one first.
    fn extensions(&self) -> Vec<&'static str> {
        match self {
            // A CAD file is listed so that choosing it can say what to export instead.
            Self::Open => std::iter::once("toml").chain(read::extensions()).chain(read::foreign_extensions()).collect(),
            Self::Curve => super::panels::Bench::EXTENSIONS.into(),
            Self::Save(_) => vec!["toml"],
            Self::Export => vec!["vtu", "obj"],
            Self::Plot(_) => vec!["csv"],
            Self::Picture => vec!["png"],
            Self::Film => vec!["mp4", "gif"],
        }
    }

    fn accepts(&self, path: &Path) -> bool {
        has_extension(path, &self.extensions())
    }

    /// The dialog's heading, and its button.
    fn labels(&self) -> [&'static str; 2] {
        match self {
            Self::Open => ["Open a scene or a mesh", "Open it"],
            Self::Curve => ["A measured curve", "Load it"],
            Self::Save(_) => ["Save the scene", "Save here"],
            Self::Export => ["Export: .vtu with its fields, or .obj", "Export here"],
            Self::Plot(_) => ["Save the plot's numbers", "Save here"],
            Self::Picture => ["Save the view as a picture", "Save here"],
            Self::Film => ["Film the scene from the start: .mp4 or .gif", "Film it"],
        }
    }
}

/// A file dialog. It is drawn with egui, so it works where there is no desktop portal too.
pub struct FilePicker {
    purpose: Purpose,
    folder: PathBuf,
    /// Whether each entry is a folder, and its name. Folders come first.
    listing: Result<Vec<(bool, String)>, String>,
    name: String,
    /// The file that the user has been told exists.
    warned_of: Option<PathBuf>,
    wants_focus: bool,
}

impl FilePicker {
    pub fn to_open(session: &Session) -> Self {
        Self::new(session, Purpose::Open, String::new())
    }

    pub fn to_save(session: &Session, then: Option<Box<Action>>) -> Self {
        Self::new(session, Purpose::Save(then), session.stem() + ".toml")
    }

    pub fn to_export(session: &Session) -> Self {
        Self::new(session, Purpose::Export, session.stem() + "-posed.vtu")
    }

    pub fn for_plot(session: &Session, plot: usize) -> Self {
        Self::new(session, Purpose::Plot(plot), format!("{}-plot-{}.csv", session.stem(), plot + 1))
    }

    pub fn for_curve(session: &Session) -> Self {
        Self::new(session, Purpose::Curve, String::new())
    }

    pub fn for_picture(session: &Session) -> Self {
        Self::new(session, Purpose::Picture, session.stem() + ".png")
    }

    pub fn for_film(session: &Session) -> Self {
        Self::new(session, Purpose::Film, format!("{}.{}", session.stem(), Purpose::Film.extensions()[0]))
    }

    fn new(session: &Session, purpose: Purpose, name: String) -> Self {
        let mut picker =
            Self { purpose, folder: PathBuf::new(), listing: Ok(Vec::new()), name, warned_of: None, wants_focus: true };
        picker.enter(&Path::new(".").join(&session.scene(0).folder));
        picker
    }

    fn enter(&mut self, folder: &Path) {
        self.folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
        let describe = |entry: std::fs::DirEntry| {
            let path = entry.path();
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_wanted = path.is_dir() || self.purpose.accepts(&path);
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
        let is_whole =
            matches!(self.purpose, Purpose::Open | Purpose::Curve) || path.is_dir() || self.purpose.accepts(&path);
        if is_whole { path } else { path.with_added_extension(self.purpose.extensions()[0]) }
    }

    pub fn ui(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        ui.set_width(520.0);
        let [heading, verb] = self.purpose.labels();
        ui.heading(heading);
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
            let verb = if is_warned { "Replace it" } else { verb };
            is_chosen |= ui.add_enabled(!self.name.trim().is_empty(), primary(verb)).clicked();
            actions.extend(ui.button("Cancel").clicked().then_some(Action::CloseDialog));
            if is_warned {
                ui.colored_label(theme::of(ui).bad, "A file of that name is there already.");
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
            Err(cause) => return ui.colored_label(theme::of(ui).bad, cause).double_clicked(),
        };
        let mut clicked = None;
        let mut is_chosen = false;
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
        match &self.purpose {
            _ if path.is_dir() => {
                self.enter(&path);
                self.name.clear();
            }
            Purpose::Picture | Purpose::Film | Purpose::Save(_) | Purpose::Export | Purpose::Plot(_)
                if path.exists() && !is_warned =>
            {
                self.warned_of = Some(path)
            }
            Purpose::Plot(plot) => actions.push(Action::SaveCsv(*plot, path)),
            Purpose::Curve => actions.push(Action::LoadCurve(path)),
            Purpose::Picture | Purpose::Film => actions.push(Action::Capture(path)),
            Purpose::Export => actions.push(Action::Export(path)),
            Purpose::Save(then) => actions.push(Action::SaveTo { path, then: then.clone() }),
            Purpose::Open => {
                let open = Source::named(&path).map_or_else(|error| Action::ShowError(error.to_string()), Action::Open);
                actions.extend([Action::CloseDialog, open]);
            }
        }
    }
}
