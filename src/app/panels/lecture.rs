//! The one panel of lecture mode: the scene's own sliders, its text, and the way to the next scene.

use super::library::{lesson_ui, turning_ui};
use crate::app::gallery::chapter_title;
use crate::app::widgets::{Quantity, SliderRange, choice, icon_button};
use crate::app::{Action, Change, UiState, theme};
use crate::material::Model;
use crate::scene::{Slider, ViewSpec};
use crate::study::Source;
use eframe::egui::{self, Align, Layout, RichText, Ui};
use lucide_icons::Icon;

pub fn ui(ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
    ui.style_mut().text_styles.insert(egui::TextStyle::Body, egui::FontId::proportional(15.5));
    ui.add_space(4.0);
    if let Source::Gallery(entry) = state.session.source {
        ui.colored_label(theme::of(ui).accent, chapter_title(entry));
    }
    ui.label(RichText::new(state.session.title()).size(23.0));
    ui.add_space(2.0);
    for (index, slider) in state.session.revision().setups[state.focus.pane].sliders.iter().enumerate() {
        if let Some(value) = ui.push_id(index, |ui| slider_ui(ui, state, slider)).inner {
            actions
                .push(Action::Edit(slider.paths.iter().map(|path| Change::Set(path.clone(), value.clone())).collect()));
            actions.extend(slider.spec.restart.then_some([Action::Reset, Action::Play(true)]).into_iter().flatten());
        }
    }
    super::probe::ui(ui, state, actions);
    let scene = state.scene();
    lesson_ui(ui, scene, scene.to_try.is_none() && scene.to_notice.is_none(), 15.5);
}

/// A value of a scene file, such as `neo-hookean`, as the other panels show it.
fn display_name(word: &str) -> String {
    let model = Model::ALL.iter().find(|model| model.name() == word).map(|model| model.label().into());
    let channel = || ViewSpec::channels().iter().find(|channel| channel.name() == word).map(|channel| channel.label());
    let first = word.chars().take(1).flat_map(char::to_uppercase);
    model.or_else(channel).unwrap_or_else(|| first.chain(word.replace('-', " ").chars().skip(1)).collect())
}

/// Returns the new value if the user changed it.
fn slider_ui(ui: &mut Ui, state: UiState, slider: &Slider) -> Option<toml_edit::Value> {
    let Some([low, high]) = slider.spec.range else {
        ui.label(slider.title());
        let present = slider.value.as_ref().and_then(|value| value.as_str()).unwrap_or_default();
        let words: Vec<String> = slider.spec.choices.iter().map(|word| word.to_lowercase()).collect();
        let options = words.iter().map(|word| (word.as_str(), display_name(word), &slider.spec.path));
        return choice(ui, present, options).map(Into::into);
    };
    let given =
        slider.value.as_ref().and_then(|value| value.as_float().or(value.as_integer().map(|whole| whole as f64)));
    // If the scene gives no value, the slider shows the solver's default.
    let effective_value = || {
        let (body, key) = slider.spec.path.split_once('.')?;
        let state = UiState { focus: state.focus.on_body(state.scene().source_of(body)?, None), ..state };
        if key == "resolution" {
            super::inspector::resolution(state).map(|found| found.1)
        } else {
            state.effective_value(key)
        }
    };
    let quantity = Quantity {
        name: slider.title(),
        unit: slider.spec.unit.as_deref().unwrap_or_default(),
        tip: &slider.spec.path,
        span: if slider.is_logarithmic() {
            SliderRange::Logarithmic(low, high)
        } else {
            SliderRange::Linear(low, high)
        },
    };
    quantity.ui(ui, given.or_else(effective_value).unwrap_or(low)).map(|number| slider.number(number))
}

/// The buttons for time, for turning pages, and for leaving lecture mode.
pub fn controls_ui(ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
    let report = state.report;
    let page = state.page;
    let (icon, name) = if report.is_playing { (Icon::Pause, "Pause (Space)") } else { (Icon::Play, "Play (Space)") };
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        ui.spacing_mut().button_padding.x = 6.0;
        actions.extend(icon_button(ui, Icon::RotateCcw, "Start again (R)", true).then_some(Action::Reset));
        actions.extend(icon_button(ui, icon, name, report.can_play).then_some(Action::Play(!report.is_playing)));
        actions.extend(icon_button(ui, Icon::Camera, "Save a picture", true).then_some(Action::AskPicture));
        super::toolbar::theme_ui(ui, actions);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            actions.extend(icon_button(ui, Icon::X, "Leave lecture mode (F5)", true).then_some(Action::Lecture(false)));
            let place = egui::Button::new(format!("{} of {}", page.index + 1, page.count));
            let mut is_asked = false;
            let gallery = |ui: &mut Ui| {
                is_asked = ui.add(place.frame_when_inactive(false)).on_hover_text("The gallery").clicked()
            };
            turning_ui(ui, page, gallery, actions);
            actions.extend(is_asked.then_some(Action::ShowGallery));
        });
    });
}
