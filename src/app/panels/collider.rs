//! The collider in focus.

use super::Form;
use crate::app::UiState;
use crate::app::widgets::{Quantity, SliderRange, reading, section};
use crate::scene::ColliderShape;
use eframe::egui::Ui;
use glam::DVec3;

pub fn ui(ui: &mut Ui, state: UiState, index: usize, form: &mut Form) {
    let collider = &state.scene().colliders[index];
    let speed = state.scene_bounds().diagonal() / 500.0;
    ui.heading(collider.title());
    ui.weak(if collider.keys.is_empty() {
        "A collider. Drag it in the view."
    } else {
        "A collider on keys. Drag it to take over."
    });
    section(ui, "Place and size");
    form.vector(ui, collider.place_key(), collider.place(), ["Position (m)", "Before any key moves it"], speed);
    match collider.shape {
        ColliderShape::Plane => form.vector(
            ui,
            "normal",
            collider.normal.unwrap_or(DVec3::Y),
            ["Normal", "The direction that it faces"],
            0.005,
        ),
        ColliderShape::Sphere => {}
        _ => form.vector(
            ui,
            "rotation",
            collider.rotation.unwrap_or_default(),
            ["Rotation (°)", "Axis times angle"],
            0.5,
        ),
    }
    if let Some(size) = collider.size {
        form.vector(ui, "size", size, ["Size (m)", "Along its own axes"], speed);
    }
    let span = SliderRange::Decades(1.0);
    let scale = collider.mesh.as_ref().map(|_| collider.scale.unwrap_or(1.0));
    form.number(
        ui,
        "scale",
        scale,
        Quantity { name: "Scale", unit: "", tip: "What the lengths of its mesh are multiplied by", span },
    );
    form.number(ui, "radius", collider.radius, Quantity { name: "Radius", unit: "m", tip: "Of its round part", span });
    form.number(
        ui,
        "length",
        collider.length,
        Quantity { name: "Length", unit: "m", tip: "Between the centres of its ends", span },
    );
    if let Some(frame) = state.frame().and_then(|frame| frame.colliders.get(index)) {
        section(ui, "Measured");
        reading(ui, "Force on it", frame.force.length(), "N");
    }
}
