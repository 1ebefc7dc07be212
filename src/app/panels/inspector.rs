//! The right panel: the body in focus.

use super::{holds, material};
use crate::app::session::Change;
use crate::app::widgets::{Quantity, Span, choice, reading, section};
use crate::app::{Action, Focus, Seen};
use crate::fem::Method;
use crate::frame::BodyFrame;
use crate::scene::KeyPath;
use eframe::egui::Ui;
use glam::DVec3;

pub fn ui(ui: &mut Ui, seen: Seen, actions: &mut Vec<Action>) {
    ui.add_space(6.0);
    ui.heading(seen.body().title());
    if let Some(body) = seen.body_frame() {
        let mesh = body.state.mesh();
        let kind = if body.state.skin().planar { "2D, plane strain" } else { "3D" };
        let plural = if mesh.cell_count() == 1 { "" } else { "s" };
        ui.weak(format!("{} element{plural}, {} vertices, {kind}", mesh.cell_count(), mesh.points.len()));
        mesh.notes.iter().for_each(|note| drop(ui.small(note)));
    }
    let setups = &seen.session.revision().setups;
    if setups.len() > 1 {
        section(ui, "Pane");
        let tip = "What this variant sets for itself changes in its pane alone; all else changes in every pane";
        let panes = setups.iter().enumerate().map(|(pane, setup)| (pane, setup.label.clone().unwrap_or_default(), tip));
        actions.extend(choice(ui, seen.focus.pane, panes).map(|pane| Action::Focus(Focus { pane, ..seen.focus })));
    }
    ui.push_id((seen.session.source.short_name(), seen.focus.body), |ui| {
        material::ui(ui, seen, actions);
        gravity_ui(ui, seen, actions);
        holds::ui(ui, seen, actions);
    });
    if let Some(body) = seen.body_frame().filter(|body| body.status.solved) {
        measurements_ui(ui, seen, body);
    }
    section(ui, "Method");
    let methods = [
        (Method::Lagged, "Reused factor", "L-BFGS on a Cholesky factor that serves many iterations and frames"),
        (Method::Newton, "Plain Newton", "A new factor at every iteration: fewer iterations, each far slower"),
    ];
    actions.extend(
        choice(ui, seen.body().method, methods).map(|new| Change::set(seen.body_path().key("method"), &new).into()),
    );
}

fn gravity_ui(ui: &mut Ui, seen: Seen, actions: &mut Vec<Action>) {
    let gravity = seen.scene().world.gravity;
    let quantity =
        Quantity { name: "Gravity", unit: "m/s²", tip: "Its strength, on every body", span: Span::Linear(0.0, 30.0) };
    if let Some(strength) = quantity.ui(ui, gravity.length()) {
        let new = gravity.normalize_or(DVec3::NEG_Y) * strength + 0.0;
        actions.push(Change::set(KeyPath::top("world").key("gravity"), &new).into());
    }
}

fn measurements_ui(ui: &mut Ui, seen: Seen, body: &BodyFrame) {
    section(ui, "Measured");
    let size = if body.state.skin().planar { ("Area", "m²") } else { ("Volume", "m³") };
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for (key, (name, unit)) in
            [("elastic_energy", ("Elastic energy", "J")), ("volume", size), ("min_j", ("Least volume ratio J", ""))]
        {
            body.measurements.get(key).into_iter().for_each(|value| reading(ui, name, value, unit));
        }
        for name in seen.body().gauges.iter().map(|gauge| &gauge.name) {
            let moved = body.measurements.vector(&format!("{name}.displacement"));
            moved.into_iter().for_each(|moved| reading(ui, &format!("{name}: moved"), moved.length(), "m"));
            let stress = body.measurements.get(&format!("{name}.von_mises"));
            stress.into_iter().for_each(|stress| reading(ui, &format!("{name}: von Mises"), stress, "Pa"));
        }
    });
}
