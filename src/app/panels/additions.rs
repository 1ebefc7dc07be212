//! The menu that adds a body or a collider, sized and placed to suit the scene.

use crate::app::widgets::section;
use crate::app::{Action, Change, Focus, UiState};
use crate::mesh::tidy;
use crate::scene::{ColliderShape, ColliderSpec, KeyPath, Solver, unused_name, value_of};
use eframe::egui::Ui;
use glam::DVec3;

fn round(length: f64) -> f64 {
    format!("{length:.0e}").parse().unwrap_or(length)
}

pub fn ui(ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
    if state.scene_bounds().is_empty() {
        return;
    }
    let is_flat = state.report.panes.iter().all(crate::render::Pane::is_flat);
    section(ui, "Body");
    bodies_ui(ui, state, is_flat, actions);
    if !is_flat {
        section(ui, "Collider");
        colliders_ui(ui, state, actions);
    }
}

/// A new body stands beside the others, about as large, with the solver of the one in focus.
fn bodies_ui(ui: &mut Ui, state: UiState, is_flat: bool, actions: &mut Vec<Action>) {
    let bounds = state.scene_bounds();
    let size = round(0.3 * bounds.diagonal());
    let solver = state.body().solver;
    let half = size / 2.0;
    let shapes = match is_flat {
        true => vec![("Sheet", format!("shape = \"grid\", size = [{half:e}, {size:e}], cells = [8, 16]"), 0.0)],
        false => vec![
            ("Block", format!("shape = \"box\", size = [{half:e}, {size:e}, {half:e}]"), 0.0),
            ("Cactus", format!("shape = \"cactus\", length = {size:e}"), 0.03),
            ("Ball", format!("shape = \"sphere\", radius = {half:e}"), 0.1),
        ],
    };
    for (label, mesh, depth) in shapes {
        if ui.button(label).clicked() {
            let name = unused_name(&label.to_lowercase(), state.scene().bodies.iter().map(|body| &body.name));
            let place =
                value_of(&tidy(bounds.center().with_x(bounds.high.x + 0.8 * size).with_y(bounds.low.y + half), size));
            // Its own weight shortens it by about one percent.
            let young = 5e5 * size;
            let is_loose = state.body().is_dynamic() && !state.scene().colliders.is_empty();
            let pin = if is_loose {
                String::new()
            } else {
                format!(", pin = [{{ name = \"base\", select = {{ side = \"-y\", depth = {depth} }} }}]")
            };
            let mode = if solver == Solver::Fem && state.body().is_dynamic() { ", mode = \"dynamic\"" } else { "" };
            let text = format!(
                "{{ name = \"{name}\", solver = {}{mode}, mesh = {{ {mesh} }}, position = {place}, material = {{ young = {young:.0e}, poisson = {} }}{pin} }}",
                value_of(&solver),
                if solver == Solver::Spring { 0.25 } else { 0.4 }
            );
            let focus = Focus { body: state.scene().bodies.len(), pane: state.focus.pane, ..Focus::default() };
            let body = text.parse().expect("the text above is TOML");
            actions.extend([Change::Push(KeyPath::top("body"), body).into(), Action::Focus(focus), Action::FrameAll]);
        }
    }
}

/// A floor goes under everything, and any other collider beside it.
fn colliders_ui(ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
    let bounds = state.scene_bounds();
    let radius = round(0.08 * bounds.diagonal());
    let center = Some(tidy(bounds.center().with_x(bounds.high.x + 1.5 * radius), radius));
    let none = ColliderSpec::default;
    let floor = Some(tidy(bounds.center().with_y(bounds.low.y), radius));
    for (label, spec) in [
        ("Floor", ColliderSpec { point: floor, ..none() }),
        ("Sphere", ColliderSpec { shape: ColliderShape::Sphere, center, radius: Some(radius), ..none() }),
        ("Box", ColliderSpec { shape: ColliderShape::Box, center, size: Some(DVec3::splat(2.0 * radius)), ..none() }),
        (
            "Capsule",
            ColliderSpec {
                shape: ColliderShape::Capsule,
                center,
                radius: Some(radius / 2.0),
                length: Some(3.0 * radius),
                ..none()
            },
        ),
    ] {
        if ui.button(label).clicked() {
            let colliders = &state.scene().colliders;
            let name = Some(unused_name(&label.to_lowercase(), colliders.iter().flat_map(|collider| &collider.name)));
            let focus = Focus { collider: Some(colliders.len()), hold: None, ..state.focus };
            let change = Change::Push(KeyPath::top("collider"), value_of(&ColliderSpec { name, ..spec }));
            actions.extend([change.into(), Action::Focus(focus), Action::FrameAll]);
        }
    }
}
