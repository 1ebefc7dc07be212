//! The top bar: files, undo, tools, and how the scene is drawn.

use crate::app::widgets::{icon_button, with_icon};
use crate::app::{Action, Change, Tool, UiState, theme};
use crate::frame::FieldInfo;
use crate::scene::{KeyPath, Solver};
use eframe::egui::{self, Align, Layout, Ui};
use lucide_icons::Icon;

/// In a window that is narrower than this, in points, it takes two rows.
const ONE_ROW: f32 = 1180.0;

pub fn ui(ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
    let is_wide = ui.available_width() >= ONE_ROW;
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        for (icon, name, is_enabled, action) in [
            (Icon::FolderOpen, "Open (Ctrl+O)", true, Action::Browse),
            (Icon::Save, "Save (Ctrl+S)", true, Action::Save { rename: false, then: None }),
            (Icon::SaveAll, "Save as (Ctrl+Shift+S)", true, Action::Save { rename: true, then: None }),
            (Icon::Share, "Export the present state", true, Action::AskExport),
            (Icon::Undo2, "Undo (Ctrl+Z)", state.session.can_undo(), Action::Undo),
            (Icon::Redo2, "Redo (Ctrl+Shift+Z)", state.session.can_redo(), Action::Redo),
        ] {
            actions.extend(icon_button(ui, icon, name, is_enabled).then_some(action));
        }
        ui.add_space((236.0 - ui.cursor().left()).max(0.0));
        for (tool, icon, name, tip) in [
            (Tool::Grab, Icon::Hand, "Grab", "Drag a body to pull it (G)"),
            (Tool::Pin, Icon::Pin, "Pin", "Click, brush or box vertices to hold them where they are (P)"),
            (
                Tool::Unpin,
                Icon::PinOff,
                "Unpin",
                "Click, brush or box pinned vertices to free them (U, or Alt while pinning)",
            ),
            (Tool::Probe, Icon::Crosshair, "Probe", "Click a finite element to see its deformation and stress (I)"),
        ] {
            let button = ui.selectable_label(state.tool == tool, with_icon(icon, name)).on_hover_text(tip);
            actions.extend(button.clicked().then_some(Action::UseTool(tool)));
        }
        if state.scene().bodies.iter().any(|body| body.solver == Solver::Fem) {
            let is_open = state.scene().bench.as_ref().is_some_and(|bench| bench.open);
            let button = ui.selectable_label(is_open, with_icon(Icon::FlaskConical, "Test bench"));
            if button
                .on_hover_text("Stress against stretch for the scene's materials, and fits to a measured curve")
                .clicked()
            {
                actions.push(Change::set(KeyPath::top("bench").key("open"), &!is_open).into());
            }
        }
        if is_wide {
            picture_ui(ui, state, actions);
        }
    });
    if !is_wide {
        ui.horizontal(|ui| picture_ui(ui, state, actions));
    }
}

/// The right half: how the scene is shown.
fn picture_ui(ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
    ui.spacing_mut().item_spacing.x = 3.0;
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        actions.extend(icon_button(ui, Icon::CircleQuestionMark, "Help (F1)", true).then_some(Action::ShowHelp));
        actions.extend(icon_button(ui, Icon::Scan, "Bring everything into view (F)", true).then_some(Action::FrameAll));
        theme_ui(ui, actions);
        for (icon, name, action) in [
            (Icon::Presentation, "Lecture mode (F5)", Action::Lecture(true)),
            (Icon::Clapperboard, "Make a film", Action::AskFilm),
            (Icon::Camera, "Save a picture", Action::AskPicture),
        ] {
            actions.extend(icon_button(ui, icon, name, true).then_some(action));
        }
        view_ui(ui, state, actions);
    });
}

pub fn theme_ui(ui: &mut Ui, actions: &mut Vec<Action>) {
    let is_dark = theme::is_dark(ui);
    let (icon, name) = if is_dark { (Icon::Sun, "Light theme") } else { (Icon::Moon, "Dark theme") };
    actions.extend(icon_button(ui, icon, name, true).then_some(Action::Dark(!is_dark)));
}

/// From right to left.
fn view_ui(ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
    let view = &state.scene().view;
    let at = KeyPath::top("view");
    let has_rigid = state.scene().bodies.iter().any(|body| body.solver == Solver::Rigid);
    let has_deformable = state.scene().bodies.iter().any(|body| body.solver != Solver::Rigid);
    for (key, is_on, name, tip) in [
        ("forces", view.forces, "Forces", "Arrows for the forces of pins, handles and contacts"),
        ("trails", view.trails, "Trails", "Where the rigid bodies have been"),
        ("ghost", view.ghost, "Ghost", "The rest shape, faintly"),
        ("wireframe", view.wireframe, "Edges", "The edges of the mesh"),
    ] {
        let applies = match key {
            "trails" => has_rigid,
            "forces" => true,
            _ => has_deformable,
        };
        if applies && ui.selectable_label(is_on, name).on_hover_text(tip).clicked() {
            actions.push(Change::set(at.key(key), &!is_on).into());
        }
    }
    if has_deformable {
        color_ui(ui, state, actions);
    }
}

fn color_ui(ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
    let view = &state.scene().view;
    let at = KeyPath::top("view");
    ui.add_space(6.0);
    let bodies = state.report.panes.iter().flat_map(|pane| &pane.frame.bodies);
    let mut fields: Vec<FieldInfo> = Vec::new();
    for field in bodies.flat_map(|body| body.state.fields()) {
        if !fields.iter().any(|known| known.name == field.name) {
            fields.push(*field);
        }
    }
    fields.extend((state.report.panes.len() > 1).then_some(crate::frame::DIFFERENCE));
    let present = view.channel().map_or("Plain colour".into(), |channel| channel.label());
    let menu = ui.menu_button(with_icon(Icon::Palette, &present), |ui| {
        let mut offer = |ui: &mut Ui, name: String, label: &str| {
            if ui.selectable_label(view.color == name, label).clicked() {
                actions.push(Change::set(at.key("color"), &name).into());
            }
        };
        offer(ui, "none".into(), "Plain colour");
        for field in fields {
            let channels = field.channels();
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = 3.0;
                offer(ui, channels[0].name(), field.label);
                ui.add_space((130.0 - ui.min_rect().width()).max(0.0));
                for channel in &channels[1..] {
                    offer(ui, channel.name(), channel.component.map_or("", |component| component.0));
                }
            });
        }
    });
    menu.response
        .on_hover_text("Colour by a field, or by one of its components")
        .widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, "Colour by"));
}
