//! The menu that splits the pane in focus into several.

use super::inspector::resolution;
use crate::app::widgets::{Quantity, Span, choice, section, with_icon};
use crate::app::{Action, Change, Focus, Seen};
use crate::fem::Integrator;
use crate::frame::figure;
use crate::material::Model;
use crate::scene::{Document, KeyPath, MAX_SPLIT, Solver, value_of};
use crate::study::Variation;
use eframe::egui::containers::menu::{MenuButton, MenuConfig};
use eframe::egui::{self, Ui};
use lucide_icons::Icon;
use toml_edit::Value;

/// A number that the panel on the right shows.
#[derive(Clone)]
struct Parameter {
    path: KeyPath,
    name: String,
    unit: String,
    span: Span,
    value: f64,
}

/// What the menu remembers from frame to frame.
#[derive(Clone, Default)]
struct Memory {
    parameters: Vec<Parameter>,
    count: Option<usize>,
    typed: String,
}

fn with_memory<R>(ui: &Ui, change: impl FnOnce(&mut Memory) -> R) -> R {
    ui.data_mut(|data| change(data.get_temp_mut_or_default(egui::Id::unique("split"))))
}

/// Every slider that is tied to a key of the scene is offered in the menu.
pub fn offer(ui: &Ui, path: KeyPath, value: f64, quantity: &Quantity) {
    let (name, unit) = (quantity.name.into(), quantity.unit.into());
    with_memory(ui, |memory| {
        memory.parameters.retain(|known| known.path != path);
        memory.parameters.push(Parameter { path, name, unit, span: quantity.span, value });
    });
}

impl Parameter {
    /// Its name without the capital, unless it is named after somebody or is a symbol.
    fn in_sentence(&self) -> String {
        let mut letters = self.name.chars();
        match letters.next().filter(|_| !self.name.contains('\'') && self.name.len() > 3) {
            Some(first) => first.to_lowercase().chain(letters).collect(),
            None => self.name.clone(),
        }
    }

    /// Evenly along a linear slider, or else by factors around the present value. A time step only gets shorter.
    fn values(&self, count: usize) -> Vec<Value> {
        let (factor, last) = (if count <= 3 { 3f64 } else { 2.0 }, count as i32 - 1);
        let first = if self.path.to_string().ends_with(".dt") { -last } else { -last / 2 };
        let value = |k: i32| match self.span {
            Span::Linear(low, high) => low + (high - low) * f64::from(k) / f64::from(last),
            _ => self.value * factor.powi(first + k),
        };
        let tidied = |value: f64| if value == self.value { value } else { figure(value).parse().unwrap_or(value) };
        (0..=last).map(|k| tidied(value(k)).into()).collect()
    }
}

pub fn ui(ui: &mut Ui, seen: Seen, actions: &mut Vec<Action>) {
    let mut memory = with_memory(ui, std::mem::take);
    let config = MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
    let (response, _) =
        MenuButton::from_button(egui::Button::new(with_icon(Icon::Columns3, "Compare")).frame_when_inactive(false))
            .config(config)
            .ui(ui, |ui| {
                ui.set_width(270.0);
                ui.spacing_mut().button_padding.x = 8.0;
                if let Some(outcome) = menu_ui(ui, seen, &mut memory) {
                    // A split that is refused must not start time again.
                    match outcome.and_then(|document| document.setups().map(|_| document)) {
                        Ok(document) => actions.extend([
                            Change::Replace(document.into()).into(),
                            Action::Focus(Focus { pane: 0, ..seen.focus }),
                            Action::Reset,
                        ]),
                        Err(cause) => actions.push(Action::Refuse(cause)),
                    }
                    ui.close();
                }
            });
    response.on_hover_text("Split the view into panes that differ in one thing");
    with_memory(ui, |kept| (kept.count, kept.typed) = (memory.count, memory.typed));
}

/// Returns the scene that was chosen, if one was.
fn menu_ui(ui: &mut Ui, seen: Seen, memory: &mut Memory) -> Option<Result<Document, String>> {
    let (setup, body) = (&seen.session.revision().setups[seen.focus.pane], seen.body());
    let (path, count) = (|key: &str| format!("{}.{key}", body.name), memory.count.unwrap_or(3));
    let mut chosen = None;
    let mut entry = |ui: &mut Ui, name: &str, obstacle: Option<&str>, split: &dyn Fn() -> Result<Document, String>| {
        let button = ui.add_enabled(obstacle.is_none(), egui::Button::new(name));
        chosen = chosen.take().or(button.on_disabled_hover_text(obstacle.unwrap_or_default()).clicked().then(split));
    };
    ui.spacing_mut().item_spacing.y = 1.0;
    ui.weak(format!("Split {} into panes", body.title()));
    entry(ui, "By energy", (body.solver != Solver::Fem).then_some("Only finite elements have a choice"), &|| {
        let others = Model::ALL.iter().filter(|&&model| model != body.material.model);
        let models = [&body.material.model].into_iter().chain(others).take(MAX_SPLIT);
        setup.split(&path("material.model"), models.map(value_of).collect(), "{}")
    });
    let is_solid = seen.body_frame().is_some_and(|frame| !frame.state.skin().planar);
    entry(ui, "By solver", (!is_solid).then_some("It takes a deformable 3D body"), &|| {
        setup.split_by_solver(seen.focus.body)
    });
    let fineness = resolution(seen);
    entry(ui, "By resolution", fineness.is_none().then_some("Its mesh is given, and is not divided anew"), &|| {
        let Some((Quantity { unit, span: Span::Logarithmic(low, high), .. }, present)) = fineness else {
            unreachable!()
        };
        // The finest comes first, since the others are measured against that.
        let factor = if count <= 3 { 4f64 } else { 2.0 };
        let finest = (present * factor).min(high.max(present)).max(low * factor.powi(count as i32 - 1));
        let rounded =
            |k| format!("{:.1e}", finest / factor.powi(k)).parse().map_or(0, |count: f64| count as i64).into();
        setup.split(&path("resolution"), (0..count as i32).map(rounded).collect(), &format!("About {{}} {unit}"))
    });
    if body.solver == Solver::Fem && body.is_dynamic() {
        entry(ui, "By integrator", None, &|| {
            let all = [Integrator::Bdf2, Integrator::ImplicitEuler, Integrator::Explicit];
            setup.split(&path("integrator"), all.iter().map(value_of).collect(), "{}")
        });
    }
    egui::ScrollArea::vertical().max_height(200.0).show(ui, |ui| {
        for parameter in &memory.parameters {
            let is_zero = parameter.value == 0.0 && !matches!(parameter.span, Span::Linear(..));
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
    if seen.session.revision().setups.len() > 1 {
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
