//! For a finite-element body: the order of its elements, and its regions of other materials.

use super::{Form, material};
use crate::app::widgets::{Quantity, SliderRange, choice, icon_button, row, section, with_icon};
use crate::app::{Action, Change, Tool, UiState};
use crate::fem::Order;
use crate::mesh::{Region, Side};
use crate::render::region_color;
use crate::scene::Elements;
use eframe::egui::{self, Color32, RichText, Ui};
use lucide_icons::Icon;

const SIDES: [(Side, &str); 6] = [
    (Side::LowX, "−x"),
    (Side::HighX, "+x"),
    (Side::LowY, "−y"),
    (Side::HighY, "+y"),
    (Side::LowZ, "−z"),
    (Side::HighZ, "+z"),
];

const PAINT_TIP: &str = "Click or brush elements, or drag a box from outside the body to take them right through";

pub fn order_ui(ui: &mut Ui, state: UiState, form: &mut Form) {
    let tip = "The default: a node in the middle of each edge too, so that they curve. Without it they are the textbook's \
               linear ones, which are faster, but lock in bending and near Poisson's ratio 0.5";
    let mut is_quadratic = state.body().order() == Order::Quadratic;
    if ui.checkbox(&mut is_quadratic, "Quadratic elements").on_hover_text(tip).changed() {
        form.set("elements", &if is_quadratic { Elements::Quadratic } else { Elements::Linear });
    }
}

pub fn regions_ui(ui: &mut Ui, state: UiState, form: &mut Form) {
    section(ui, "Regions of other materials");
    let regions = &state.body().regions;
    let opened = ui.scope_id().with("open region");
    let mut open: Option<usize> = ui.data(|data| data.get_temp(opened)).unwrap_or(Some(0));
    for (index, region) in regions.iter().enumerate() {
        let [red, green, blue] = region_color(index);
        let title = region.title(index);
        let swatch = RichText::new(Icon::Layers.unicode()).color(Color32::from_rgb(red, green, blue));
        let name = |ui: &mut Ui| {
            if ui.selectable_label(open == Some(index), (swatch, title.as_str())).clicked() {
                open = (open != Some(index)).then_some(index);
            }
        };
        let at = form.at.key("region").index(index);
        if row(ui, name, |ui| icon_button(ui, Icon::Trash2, &format!("Remove {title}"), true)) {
            form.actions.extend([Change::Remove(at).into(), Action::UseTool(Tool::Grab)]);
        } else if open == Some(index) {
            let form = &mut Form { at, actions: form.actions };
            ui.push_id(index, |ui| egui::Frame::group(ui.style()).show(ui, |ui| details_ui(ui, state, index, form)));
        }
    }
    if ui.horizontal_wrapped(|ui| additions_ui(ui, state, form)).inner {
        open = Some(regions.len());
    }
    ui.data_mut(|data| data.insert_temp(opened, open));
}

/// Returns whether a new region was asked for.
fn additions_ui(ui: &mut Ui, state: UiState, form: &mut Form) -> bool {
    let Some(frame) = state.body_frame() else { return false };
    let mut part = None;
    let size = frame.state.skin().bounds.size();
    ui.spacing_mut().item_spacing.x = 3.0;
    let is_painted = tool_button(ui, state, state.body().regions.len(), "Paint one", form);
    if ui.button(with_icon(Icon::Plus, "Add a layer")).on_hover_text("The part of the body along one side").clicked() {
        part = Some(Region { depth: Some(0.5), ..Region::side(SIDES[2 * size.max_position() + 1].0) });
    }
    let groups = &frame.state.mesh().groups;
    if !groups.is_empty() {
        ui.menu_button(with_icon(Icon::Plus, "From a group"), |ui| {
            egui::ScrollArea::vertical().show(ui, |ui| {
                for name in groups.keys().filter(|name| ui.button(name.as_str()).clicked()) {
                    part = Some(Region { group: Some(name.clone()), ..Region::default() });
                }
            });
        });
    }
    let Some(part) = part else { return is_painted };
    form.change(Change::Push(form.at.key("region"), state.body().new_region(&part.into())));
    true
}

/// Takes up the tool that paints region `index`, or puts it down. Returns whether it was clicked.
fn tool_button(ui: &mut Ui, state: UiState, index: usize, label: &str, form: &mut Form) -> bool {
    let is_in_use = state.tool == Tool::Region(index);
    let button = egui::Button::new(with_icon(Icon::Paintbrush, label)).selected(is_in_use);
    let is_clicked = ui.add(button).on_hover_text(PAINT_TIP).clicked();
    form.actions.extend(is_clicked.then_some(Action::UseTool(if is_in_use {
        Tool::Grab
    } else {
        Tool::Region(index)
    })));
    is_clicked
}

fn details_ui(ui: &mut Ui, state: UiState, index: usize, form: &mut Form) {
    let region = &state.body().regions[index];
    if let [layer @ Region { side: Some(side), depth: Some(depth), .. }] = &region.select.0[..] {
        let axes = if state.body_frame().is_some_and(|frame| frame.state.skin().planar) { 2 } else { 3 };
        let tip = "How far it reaches in from that side, as a share of the body";
        let new_side = choice(
            ui,
            *side,
            SIDES[..2 * axes].iter().map(|&(side, name)| (side, name, "The side that it lies along")),
        );
        let new_depth = Quantity { name: "Depth", unit: "", tip, span: SliderRange::Linear(0.05, 1.0) }.ui(ui, *depth);
        if new_side.is_some() || new_depth.is_some() {
            form.set(
                "select",
                &Region { side: new_side.or(layer.side), depth: new_depth.or(layer.depth), ..layer.clone() },
            );
        }
    }
    tool_button(ui, state, index, "Paint in or out", form);
    material::energy_ui(ui, state, form, &region.material);
    form.number(ui, "material.density", Some(region.material.density), material::DENSITY);
}
