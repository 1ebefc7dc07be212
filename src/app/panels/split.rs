//! The menu that splits the pane in focus into several.

use super::inspector::resolution;
use super::parameters::{self, Parameter};
use crate::app::widgets::{Quantity, SliderRange, choice, section, with_icon};
use crate::app::{Action, Change, Focus, UiState};
use crate::error::InputError;
use crate::fem::Integrator;
use crate::material::Model;
use crate::scene::{Document, MAX_SPLIT, Solver, value_of};
use crate::study::Variation;
use eframe::egui::containers::menu::{MenuButton, MenuConfig};
use eframe::egui::{self, Ui};
use lucide_icons::Icon;

/// What the menu remembers from frame to frame.
#[derive(Clone, Default)]
struct Memory {
    count: Option<usize>,
    typed: String,
}

pub fn ui(ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
    let id = egui::Id::unique("split");
    let mut memory: Memory = ui.data_mut(|data| data.remove_temp(id)).unwrap_or_default();
    let parameters = parameters::take_all(ui);
    let config = MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
    let (response, _) =
        MenuButton::from_button(egui::Button::new(with_icon(Icon::Columns3, "Compare")).frame_when_inactive(false))
            .config(config)
            .ui(ui, |ui| {
                ui.set_width(270.0);
                ui.spacing_mut().button_padding.x = 8.0;
                if let Some(outcome) = menu_ui(ui, state, &parameters, &mut memory) {
                    // The split is checked here, since one that fails must not reset the time.
                    match outcome.and_then(|document| document.setups().map(|_| document)) {
                        Ok(document) => actions.extend([
                            Change::Replace(document.into()).into(),
                            Action::Focus(Focus { pane: 0, ..state.focus }),
                            Action::Reset,
                        ]),
                        Err(cause) => actions.push(Action::ShowError(cause.into())),
                    }
                    ui.close();
                }
            });
    response.on_hover_text("Split the view into panes that differ in one thing");
    ui.data_mut(|data| data.insert_temp(id, memory));
}

/// Returns the scene that was chosen, if one was.
fn menu_ui(
    ui: &mut Ui,
    state: UiState,
    parameters: &[Parameter],
    memory: &mut Memory,
) -> Option<Result<Document, InputError>> {
    let setup = &state.session.revision().setups[state.focus.pane];
    let body = state.body();
    let path = |key: &str| format!("{}.{key}", body.name);
    let count = memory.count.unwrap_or(3);
    let mut chosen = None;
    let mut entry =
        |ui: &mut Ui, name: &str, why_disabled: Option<&str>, split: &dyn Fn() -> Result<Document, InputError>| {
            let button = ui.add_enabled(why_disabled.is_none(), egui::Button::new(name));
            chosen =
                chosen.take().or(button.on_disabled_hover_text(why_disabled.unwrap_or_default()).clicked().then(split));
        };
    ui.spacing_mut().item_spacing.y = 1.0;
    ui.weak(format!("Split {} into panes", body.title()));
    entry(ui, "By energy", (body.solver != Solver::Fem).then_some("Only finite elements have a choice"), &|| {
        let others = Model::ALL.iter().filter(|&&model| model != body.material.model);
        let models = [&body.material.model].into_iter().chain(others).take(MAX_SPLIT);
        setup.split(&path("material.model"), models.map(value_of).collect(), "{}")
    });
    let is_solid = state.body_frame().is_some_and(|frame| !frame.state.skin().planar);
    entry(ui, "By solver", (!is_solid).then_some("It takes a deformable 3D body"), &|| {
        setup.split_by_solver(state.focus.body)
    });
    let present_resolution = resolution(state);
    entry(
        ui,
        "By resolution",
        present_resolution.is_none().then_some("Its mesh is given, and is not divided anew"),
        &|| {
            let Some((Quantity { unit, span: SliderRange::Logarithmic(low, high), .. }, present)) = present_resolution
            else {
                unreachable!()
            };
            // The finest comes first, since the others are measured against that.
            let factor = if count <= 3 { 4f64 } else { 2.0 };
            let finest = (present * factor).min(high.max(present)).max(low * factor.powi(count as i32 - 1));
            let rounded =
                |k| format!("{:.1e}", finest / factor.powi(k)).parse().map_or(0, |count: f64| count as i64).into();
            setup.split(&path("resolution"), (0..count as i32).map(rounded).collect(), &format!("About {{}} {unit}"))
        },
    );
    if body.solver == Solver::Fem && body.is_dynamic() {
        entry(ui, "By integrator", None, &|| {
            let all = [Integrator::Bdf2, Integrator::ImplicitEuler, Integrator::Explicit];
            setup.split(&path("integrator"), all.iter().map(value_of).collect(), "{}")
        });
    }
    egui::ScrollArea::vertical().max_height(200.0).show(ui, |ui| {
        for parameter in parameters {
            let is_zero = parameter.value == 0.0 && !matches!(parameter.span, SliderRange::Linear(..));
            let spelled = setup.document.spell(&parameter.path);
            let region = spelled.split('.').skip(1).skip_while(|word| *word != "region").nth(1);
            entry(
                ui,
                &format!(
                    "By {}{}",
                    parameter.in_sentence(),
                    region.map(|name| format!(" of region {name}")).unwrap_or_default()
                ),
                is_zero.then_some("Give it a value other than 0 first"),
                &|| {
                    let label = format!("{} {{}} {}", parameter.name, parameter.unit);
                    setup.split(&spelled, parameter.values(count), label.trim())
                },
            );
        }
    });
    if state.session.revision().setups.len() > 1 {
        ui.separator();
        let name = format!("Keep only “{}”", setup.label.as_deref().unwrap_or_default());
        entry(ui, &name, None, &|| Ok(setup.alone()));
    }
    ui.spacing_mut().item_spacing.y = 5.0;
    section(ui, "How many values of a number");
    let counts = (2..=MAX_SPLIT).map(|count| (count, count.to_string(), "How many values are tried"));
    memory.count = choice(ui, count, counts).or(memory.count);
    section(ui, "Or any key, and its values");
    let field =
        egui::TextEdit::singleline(&mut memory.typed).hint_text(format!("{} = 500, 2000", path("material.density")));
    let field = ui.add(field.desired_width(f32::INFINITY));
    field.widget_info(|| egui::WidgetInfo::labeled(egui::Role::TextInput, true, "Key and values"));
    let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
    chosen.or(is_entered.then(|| {
        let Variation { path, values } = memory.typed.parse().map_err(|cause| format!("{}: {cause}", memory.typed))?;
        let values = values.iter().map(|text| text.parse().unwrap_or_else(|_| text.as_str().into())).collect();
        setup.split(&path, values, &format!("{} {{}}", path.rsplit('.').next().unwrap_or_default()))
    }))
}
