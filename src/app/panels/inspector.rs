//! The right panel: the body or collider in focus.

use super::{Form, boundary, collider, dynamics, elements, holds, material, probe};
use crate::app::widgets::{Quantity, SliderRange, choice, reading, section};
use crate::app::{Action, Focus, UiState};
use crate::fem::Method;
use crate::frame::{BodyFrame, format_number};
use crate::mesh::read;
use crate::scene::{KeyPath, MeshSource, Solver};
use crate::study::{Source, Units, Up};
use eframe::egui::Ui;
use glam::DVec3;

const SOLVERS: [(Solver, &str, &str); 4] = [
    (Solver::Fem, "FEM", "Finite elements: the exact equilibrium, at any strain"),
    (Solver::Spring, "Springs", "A lattice of masses and springs, moving in time"),
    (Solver::Bem, "BEM", "Boundary elements: linear elasticity from the surface alone"),
    (Solver::Rigid, "Rigid", "No deformation: it falls, bounces and slides on penalty contact"),
];

pub fn ui(ui: &mut Ui, state: UiState, charts: &mut boundary::BemCharts, actions: &mut Vec<Action>) {
    ui.add_space(6.0);
    probe::ui(ui, state, actions);
    if let Some(index) = state.focus.collider {
        ui.push_id((state.session.source.short_name(), index), |ui| {
            collider::ui(ui, state, index, &mut Form { at: KeyPath::collider(index), actions })
        });
        return charts.ui(ui, state);
    }
    heading_ui(ui, state, actions);
    let body = state.body();
    let form = &mut Form { at: state.body_path(), actions };
    ui.push_id((state.session.source.short_name(), state.focus.body), |ui| {
        let is_planar = state.body_frame().is_some_and(|frame| frame.state.skin().planar);
        let solvers = ui.add_enabled_ui(!is_planar, |ui| choice(ui, body.solver, SOLVERS));
        solvers.response.on_disabled_hover_text("The other solvers need a 3D body");
        if let Some(solver) = solvers.inner {
            // Each solver counts other things and needs another step, so it starts from its own defaults.
            form.remove("resolution");
            form.remove("dt");
            form.remove("elements");
            form.set("solver", &solver);
        }
        if body.solver == Solver::Fem {
            dynamics::mode_ui(ui, state, form);
            elements::order_ui(ui, state, form);
        }
        resolution_ui(ui, state, form);
        for note in state.body_frame().into_iter().flat_map(|frame| &frame.state.mesh().notes) {
            ui.small(note);
        }
        import_ui(ui, state, form.actions);
        if body.solver == Solver::Bem {
            charts.ui(ui, state);
        }
        material::ui(ui, state, form);
        if body.solver == Solver::Fem {
            elements::regions_ui(ui, state, form);
        }
        if body.is_dynamic() {
            dynamics::ui(ui, state, form);
        } else if body.solver == Solver::Fem && state.effective_value("contact.ks").is_some() {
            dynamics::contact_ui(ui, state, form);
        }
        holds::ui(ui, state, form.actions);
        super::groups::ui(ui, state, form.actions);
        if let Some(frame) = state.body_frame().filter(|frame| frame.status.solved) {
            measurements_ui(ui, state, frame);
        }
        section(ui, "Setting");
        gravity_ui(ui, state, form.actions);
        if body.solver == Solver::Fem {
            let methods = [
                (Method::Lagged, "Reused factor", "L-BFGS on a Cholesky factor that serves many iterations and frames"),
                (Method::Newton, "Plain Newton", "A new factor at every iteration: fewer iterations, each far slower"),
            ];
            form.choice(ui, "method", body.method, methods);
        }
    });
}

fn heading_ui(ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
    ui.heading(state.body().title());
    if let Some(body) = state.body_frame() {
        let (cells, points) = (body.state.mesh().cell_count(), body.state.mesh().points.len());
        let kind = body.state.element_kind().unwrap_or_default();
        ui.weak(match state.body().solver {
            Solver::Spring => format!("{points} points"),
            Solver::Bem => format!("{cells} faces, {points} vertices"),
            _ if body.state.skin().planar => {
                format!("{cells} {kind} triangle{}, in plane strain", if cells == 1 { "" } else { "s" })
            }
            _ => format!("{cells} {kind} tetrahedra, {points} vertices"),
        });
    } else if state.body().solver == Solver::Rigid {
        ui.weak(format!(
            "{} rigid {}",
            state.body().copy_count(),
            if state.body().copy_count() == 1 { "body" } else { "bodies" }
        ));
    }
    let setups = &state.session.revision().setups;
    if setups.len() > 1 {
        let tip = "What this variant sets for itself changes in its pane alone; all else changes in every pane";
        section(ui, "Pane");
        let panes = setups.iter().enumerate().map(|(pane, setup)| (pane, setup.label.clone().unwrap_or_default(), tip));
        actions.extend(choice(ui, state.focus.pane, panes).map(|pane| Action::Focus(Focus { pane, ..state.focus })));
        section(ui, "Solver");
    }
}

/// The unit and up axis of a bare mesh file. Changing either opens the file again.
fn import_ui(ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
    let Source::MeshFile(path, import) = &state.session.source else { return };
    section(ui, "In the file");
    let mut new = *import;
    let is_converted = read::is_converted(path);
    ui.horizontal(|ui| {
        let tip = "What a length of 1 in the file is";
        let stated = is_converted.then_some((None, "as stated", "The unit that the file names"));
        let units = [(Units::M, "m"), (Units::Cm, "cm"), (Units::Mm, "mm"), (Units::In, "inch")];
        let options = stated.into_iter().chain(units.map(|(units, label)| (Some(units), label, tip)));
        ui.label("Unit");
        new.units = choice(ui, new.units.or((!is_converted).then_some(Units::M)), options).unwrap_or(new.units);
    });
    ui.horizontal(|ui| {
        let tip = "The axis of the file that points up";
        let up = new.up.unwrap_or(if is_converted { Up::Z } else { Up::Y });
        ui.label("Up is");
        new.up = choice(ui, up, [(Up::X, "+x", tip), (Up::Y, "+y", tip), (Up::Z, "+z", tip)]).or(new.up);
    });
    if let Some(size) = state.body_frame().map(|body| body.state.skin().bounds.size().to_array().map(format_number)) {
        ui.small(format!("That makes it {} m.", size.join(" x ")));
    }
    actions.extend((new != *import).then(|| Action::Open(Source::MeshFile(path.clone(), new))));
}

fn gravity_ui(ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
    let gravity = state.scene().world.gravity;
    let quantity = Quantity {
        name: "Gravity",
        unit: "m/s²",
        tip: "Its strength, on every body",
        span: SliderRange::Linear(0.0, 30.0),
    };
    if let Some(strength) = quantity.ui(ui, gravity.length()) {
        Form { at: KeyPath::top("world"), actions }
            .set("gravity", &(gravity.normalize_or(DVec3::NEG_Y) * strength + 0.0));
    }
}

/// The resolution of the body in focus, if that can be chosen.
pub fn resolution(state: UiState) -> Option<(Quantity<'static>, f64)> {
    let body = state.body();
    let frame = state.body_frame()?;
    let table = if let MeshSource::Table(table) = &body.mesh { Some(table) } else { None };
    let mesh = frame.state.mesh();
    let is_generated = table.is_some_and(|table| table.shape.is_some());
    let is_filled = frame.state.skin().embeddings.first().is_some_and(|first| first.nodes[0] != first.nodes[1]);
    let (unit, count, span) = match body.solver {
        Solver::Spring => ("points", mesh.points.len(), SliderRange::Logarithmic(30.0, 1e6)),
        Solver::Bem => ("faces", mesh.cell_count(), SliderRange::Logarithmic(80.0, 6000.0)),
        _ if is_generated || is_filled => {
            ("elements", mesh.cell_count(), SliderRange::Logarithmic(50.0, 1e5 / body.order().weight() as f64))
        }
        _ => return None,
    };
    let present = body.resolution.filter(|_| !body.mesh.has_cells()).map_or(count as f64, f64::from);
    Some((Quantity { name: "Resolution", unit, tip: "About how finely the shape is divided", span }, present))
}

fn resolution_ui(ui: &mut Ui, state: UiState, form: &mut Form) {
    if let Some(new) = resolution(state).and_then(|(quantity, present)| quantity.ui(ui, present)) {
        form.set("resolution", &(new.round() as i64));
    }
}

fn measurements_ui(ui: &mut Ui, state: UiState, body: &BodyFrame) {
    section(ui, "Measured");
    let size = if body.state.skin().planar { ("Area", "m²") } else { ("Volume", "m³") };
    let moving = body.is_dynamic().then_some(("kinetic_energy", ("Kinetic energy", "J")));
    let scalars =
        [("elastic_energy", ("Elastic energy", "J")), ("volume", size), ("min_j", ("Least volume ratio J", ""))];
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for (key, (name, unit)) in moving.into_iter().chain(scalars) {
            if let Some(value) = body.measurements.get(key) {
                reading(ui, name, value, unit);
            }
        }
        let contact =
            body.measurements.vector("contact_force").filter(|_| state.effective_value("contact.ks").is_some());
        if let Some(force) = contact {
            reading(ui, "Contact force", force.length(), "N");
        }
        for name in state.body().gauges.iter().map(|gauge| &gauge.name) {
            let moved = body.measurements.vector(&format!("{name}.displacement"));
            if let Some(moved) = moved {
                reading(ui, &format!("{name}: moved"), moved.length(), "m");
            }
            let stress = body.measurements.get(&format!("{name}.von_mises"));
            if let Some(stress) = stress {
                reading(ui, &format!("{name}: von Mises"), stress, "Pa");
            }
        }
    });
}
