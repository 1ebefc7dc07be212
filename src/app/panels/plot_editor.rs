//! Adding a plot, choosing what it shows, and the buttons beside it.

use crate::app::widgets::{choice, icon_button, with_icon};
use crate::app::{Action, Change, UiState};
use crate::frame::{Formula, HoldId};
use crate::scene::{KeyPath, MAX_PLOTS, PlotSpec, value_of};
use eframe::egui::containers::menu::{MenuButton, MenuConfig};
use eframe::egui::{self, RichText, Ui};
use lucide_icons::Icon;

/// The button that adds a plot to the `count` that there are.
pub fn add_ui(ui: &mut Ui, state: UiState, count: usize, actions: &mut Vec<Action>) {
    let name = if count == 0 { with_icon(Icon::ChartLine, "Plot") } else { Icon::Plus.unicode().into() };
    let button = ui.add_enabled(count < MAX_PLOTS, egui::Button::new(name).frame_when_inactive(false));
    button.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, button.enabled(), "New plot"));
    if button.on_hover_text("Plot any measurement against time, or against another").clicked() {
        let mut changes = make_explicit(state, &super::plots::of_pane(state, state.focus.pane));
        changes.push(Change::Push(KeyPath::top("plot"), value_of(&suggested_plot(state))));
        actions.push(Action::Edit(changes));
    }
}

/// The force of a handle against its displacement if nothing moves by itself, or else the body's energy over time.
fn suggested_plot(state: UiState) -> PlotSpec {
    let body = state.body();
    let last = state.body().handles.len().checked_sub(1).map(HoldId::Handle);
    let name = body.name.clone() + if body.repeat.is_some() { "-0" } else { "" };
    let of = |what: &str| Formula::of(format!("{name}.{what}"));
    let handle = state
        .focus
        .hold
        .filter(|id| matches!(id, HoldId::Handle(_)))
        .or(last)
        .and_then(|id| body.hold(id)?.name.clone());
    match handle {
        _ if body.is_dynamic() => PlotSpec::of(vec![of("kinetic_energy"), of("elastic_energy")]),
        None if state.report.can_play => PlotSpec::of(vec![of("elastic_energy")]),
        // That is what the first drag will be called.
        handle => {
            let handle = handle.unwrap_or_else(|| crate::scene::unused_name("handle", body.part_names()));
            PlotSpec { x: of(&format!("{handle}.displacement")), ..PlotSpec::of(vec![of(&format!("{handle}.force"))]) }
        }
    }
}

/// Writes the default plots into the scene, so that they can be changed.
fn make_explicit(state: UiState, plots: &[PlotSpec]) -> Vec<Change> {
    let unwritten = plots.iter().filter(|_| state.scene().plots.is_empty());
    unwritten.map(|plot| Change::Push(KeyPath::top("plot"), value_of(plot))).collect()
}

/// A column of buttons.
pub fn ui(ui: &mut Ui, state: UiState, plots: &[PlotSpec], index: usize, actions: &mut Vec<Action>) {
    ui.spacing_mut().button_padding.x = 4.0;
    ui.spacing_mut().item_spacing.y = 2.0;
    let at = KeyPath::top("plot").index(index);
    let number = index + 1;
    let button = egui::Button::new(RichText::new(Icon::Settings2.unicode()).size(16.0)).frame_when_inactive(false);
    let config = MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
    let (button, menu) =
        MenuButton::from_button(button).config(config).ui(ui, |ui| menu_ui(ui, state, &plots[index], &at));
    button.widget_info(|| {
        egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Choose what plot {number} shows"))
    });
    button.on_hover_text("Choose what it shows");
    match menu.map(|menu| menu.inner) {
        Some(Ok(changes)) if !changes.is_empty() => {
            actions.push(Action::Edit([make_explicit(state, plots), changes].concat()))
        }
        Some(Err(message)) => actions.push(Action::ShowError(message)),
        _ => {}
    }
    let is_saved = icon_button(ui, Icon::Download, &format!("Save plot {number} as CSV"), true);
    actions.extend(is_saved.then_some(Action::AskCsv(index)));
    if !state.scene().plots.is_empty() && icon_button(ui, Icon::Trash2, &format!("Remove plot {number}"), true) {
        actions.push(Change::Remove(at).into());
    }
}

fn menu_ui(ui: &mut Ui, state: UiState, plot: &PlotSpec, at: &KeyPath) -> Result<Vec<Change>, String> {
    ui.set_width(300.0);
    ui.spacing_mut().button_padding.x = 8.0;
    let id = egui::Id::unique("plot menu");
    let (mut is_across, mut typed): (bool, String) = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    let axes = [(false, "Upward axis", "Any number of measurements"), (true, "Against", "One measurement, or time")];
    is_across = choice(ui, is_across, axes).unwrap_or(is_across);
    let field = egui::TextEdit::singleline(&mut typed).hint_text("Search, or type a formula and press Enter");
    let field = ui.add(field.desired_width(f32::INFINITY));
    field.widget_info(|| egui::WidgetInfo::labeled(egui::Role::TextInput, true, "Search or formula"));
    let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
    let mut picked = is_entered.then(|| Formula::try_from(std::mem::take(&mut typed))).transpose()?;

    let present = if is_across { std::slice::from_ref(&plot.x) } else { &plot.y };
    let records = state.report.statuses.iter().map(|status| &status.record);
    let mut known = std::collections::HashSet::new();
    let words: Vec<String> = typed.to_lowercase().split_whitespace().map(String::from).collect();
    let offered = records
        .flat_map(|record| record.names())
        .filter(|name| words.iter().all(|word| name.to_lowercase().contains(word)));
    let names: Vec<Formula> = present
        .iter()
        .cloned()
        .chain(offered.map(Formula::of))
        .filter(|name| known.insert(name.text().to_owned()))
        .collect();
    egui::ScrollArea::vertical().max_height(230.0).min_scrolled_height(230.0).auto_shrink(false).show_rows(
        ui,
        22.0,
        names.len(),
        |ui, rows| {
            for name in &names[rows] {
                let button = egui::Button::selectable(present.contains(name), name.text()).truncate();
                picked = picked.take().or(ui.add(button).clicked().then(|| name.clone()));
            }
        },
    );
    let mut changes = Vec::new();
    let mut is_logarithmic = plot.log;
    if ui.checkbox(&mut is_logarithmic, "Logarithmic upward axis").changed() {
        changes.push(Change::set(at.key("log"), &is_logarithmic));
    }
    ui.data_mut(|data| data.insert_temp(id, (is_across, typed)));
    // The titles and references of the old axis no longer apply.
    let forget = |keys: &[&str]| keys.iter().map(|key| Change::Remove(at.key(key))).collect::<Vec<_>>();
    match picked {
        Some(x) if is_across => {
            changes.extend([vec![Change::set(at.key("x"), &x)], forget(&["x_title", "reference"])].concat())
        }
        Some(y) => {
            let mut all = plot.y.clone();
            match all.iter().position(|known| *known == y) {
                Some(place) if all.len() > 1 => drop(all.remove(place)),
                Some(_) => return Ok(changes),
                // Only things of one unit share an axis.
                None if all[0].unit() == y.unit() => all.push(y),
                None => {
                    all = vec![y];
                    changes.extend(forget(&["title", "reference"]));
                }
            }
            changes.extend([Change::set(at.key("y"), &all), Change::Remove(at.key("labels"))]);
        }
        None => {}
    }
    Ok(changes)
}
