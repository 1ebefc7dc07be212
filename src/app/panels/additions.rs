//! The menu that adds a body or a collider, sized and placed to suit the scene.

use crate::app::session::Change;
use crate::app::widgets::section;
use crate::app::{Action, Focus, Seen};
use crate::mesh::tidy;
use crate::scene::{ColliderShape, ColliderSpec, KeyPath, Solver, unused_name, value_of};
use eframe::egui::Ui;
use glam::DVec3;

fn round(length: f64) -> f64 {
    format!("{length:.0e}").parse().unwrap_or(length)
}

pub fn ui(ui: &mut Ui, seen: Seen, actions: &mut Vec<Action>) {
    if seen.room().is_empty() {
        return;
    }
    let is_flat = seen.report.panes.iter().all(crate::render::Pane::is_flat);
    section(ui, "Body");
    bodies_ui(ui, seen, is_flat, actions);
    if !is_flat {
        section(ui, "Collider");
        colliders_ui(ui, seen, actions);
    }
}

/// A new body stands beside the others, about as large, with the solver of the one in focus.
fn bodies_ui(ui: &mut Ui, seen: Seen, is_flat: bool, actions: &mut Vec<Action>) {
    let room = seen.room();
    let (size, solver) = (round(0.3 * room.diagonal()), seen.body().solver);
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
            let name = unused_name(&label.to_lowercase(), seen.scene().bodies.iter().map(|body| &body.name));
            let place = value_of(&tidy(room.center().with_x(room.high.x + 0.8 * size).with_y(room.low.y + half), size));
            // Its own weight shortens it by about one percent.
            let young = 5e5 * size;
            let is_loose = seen.body().is_dynamic() && !seen.scene().colliders.is_empty();
            let pin = if is_loose {
                String::new()
            } else {
                format!(", pin = [{{ name = \"base\", select = {{ side = \"-y\", depth = {depth} }} }}]")
            };
            let mode = if solver == Solver::Fem && seen.body().is_dynamic() { ", mode = \"dynamic\"" } else { "" };
            let text = format!(
                "{{ name = \"{name}\", solver = {}{mode}, mesh = {{ {mesh} }}, position = {place}, material = {{ young = {young:.0e}, poisson = {} }}{pin} }}",
                value_of(&solver),
                if solver == Solver::Spring { 0.25 } else { 0.4 }
            );
            let focus = Focus { body: seen.scene().bodies.len(), pane: seen.focus.pane, ..Focus::default() };
            let body = text.parse().expect("the text above is TOML");
            actions.extend([Change::Push(KeyPath::top("body"), body).into(), Action::Focus(focus), Action::FrameAll]);
        }
    }
}

/// A floor goes under everything, and any other collider beside it.
fn colliders_ui(ui: &mut Ui, seen: Seen, actions: &mut Vec<Action>) {
    let room = seen.room();
    let radius = round(0.08 * room.diagonal());
    let center = Some(tidy(room.center().with_x(room.high.x + 1.5 * radius), radius));
    let (none, floor) = (ColliderSpec::default, Some(tidy(room.center().with_y(room.low.y), radius)));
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
            let colliders = &seen.scene().colliders;
            let name = Some(unused_name(&label.to_lowercase(), colliders.iter().flat_map(|collider| &collider.name)));
            let focus = Focus { collider: Some(colliders.len()), hold: None, ..seen.focus };
            let change = Change::Push(KeyPath::top("collider"), value_of(&ColliderSpec { name, ..spec }));
            actions.extend([change.into(), Action::Focus(focus), Action::FrameAll]);
        }
    }
}
