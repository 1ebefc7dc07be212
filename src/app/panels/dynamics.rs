//! What a body with inertia has: an integrator, contact, a time step and a start.

use super::Form;
use crate::app::widgets::{Quantity, SliderRange, choice, section};
use crate::app::{Action, Change, Focus, UiState};
use crate::fem::Integrator;
use crate::frame::{Drawn, format_number};
use crate::scene::{HoldSpec, KeyPath, Meets, Mode, Solver};
use crate::world::Backend;
use eframe::egui::{self, Ui};

/// Static or dynamic. Switching to dynamic removes the handles that drags have left on the body.
pub fn mode_ui(ui: &mut Ui, state: UiState, form: &mut Form) {
    let modes = [
        (Mode::Static, "Static", "Always in equilibrium. It keeps the handles that you pull it by"),
        (Mode::Dynamic, "Dynamic", "With inertia. It is let go of where you have pulled it, and rings"),
    ];
    let Some(mode) = choice(ui, state.body().mode, modes) else { return };
    form.set("mode", &mode);
    if mode == Mode::Dynamic {
        let is_posed = |handle: &HoldSpec| handle.grip.is_some() && handle.keys.len() == 1 && handle.active.is_none();
        for (index, _) in state.body().handles.iter().enumerate().rev().filter(|(_, handle)| is_posed(handle)) {
            form.change(Change::Remove(form.at.key("handle").index(index)));
        }
        form.actions.extend([Action::Focus(Focus { hold: None, ..state.focus }), Action::Play(true)]);
    }
}

pub fn ui(ui: &mut Ui, state: UiState, form: &mut Form) {
    let solver = state.body().solver;
    let is_rigid = state.body().solver == Solver::Rigid;
    if solver == Solver::Fem {
        integrator_ui(ui, state, form);
    }
    contact_ui(ui, state, form);
    step_ui(ui, state, form);
    match solver {
        Solver::Rigid => super::rigid::ui(ui, state, form),
        Solver::Spring => lattice_ui(ui, state, form),
        Solver::Fem | Solver::Bem => {}
    }
    egui::CollapsingHeader::new("At the start")
        .default_open(is_rigid)
        .show_unindented(ui, |ui| start_ui(ui, state, form));
}

fn integrator_ui(ui: &mut Ui, state: UiState, form: &mut Form) {
    section(ui, "Motion");
    let integrators = [
        (Integrator::Bdf2, "BDF2", "Implicit and of second order: stable at any step, and it keeps a vibration well"),
        (Integrator::ImplicitEuler, "Euler", "Implicit and of first order: stable at any step, but it damps"),
        (Integrator::Explicit, "Explicit", "No solves and no damping of its own, but very short steps"),
    ];
    if let Some(integrator) = choice(ui, state.body().integrator, integrators) {
        // A step that suits an implicit integrator would blow the explicit one up.
        if integrator == Integrator::Explicit {
            form.remove("dt");
        }
        form.set("integrator", &integrator);
    }
    let (Some(damping), Some(slowest)) = (state.effective_value("damping"), state.effective_value("slowest_vibration"))
    else {
        return;
    };
    if slowest.is_finite() {
        let tip = "Viscosity over stiffness. A vibration of angular frequency w gets the damping ratio w/2 times this";
        let quantity = Quantity { name: "Damping", unit: "s", tip, span: SliderRange::Linear(0.0, 1.0 / slowest) };
        form.number(ui, "damping", state.body().damping.or(Some(damping)), quantity);
        let hertz = format_number(slowest / std::f64::consts::TAU);
        let ratio = format_number(damping * slowest / 2.0);
        ui.small(format!("Its slowest vibration: {hertz} Hz, with damping ratio {ratio}."));
    }
}

pub fn contact_ui(ui: &mut Ui, state: UiState, form: &mut Form) {
    let contact = state.body().contact;
    section(ui, "Contact");
    let laws = [
        (true, "Hard (automatic)", "As hard as it takes for the contact's own stiffness not to show"),
        (false, "Penalty spring", "A spring and a damper at each contact point, whose ks and kd you tune"),
    ];
    match choice(ui, contact.is_hard(), laws) {
        Some(true) => {
            let given = [("contact.ks", contact.ks), ("contact.kd", contact.kd)];
            given.into_iter().filter(|(_, value)| value.is_some()).for_each(|(key, _)| form.remove(key));
        }
        Some(false) => state.effective_value("contact.ks").into_iter().for_each(|ks| form.set("contact.ks", &ks)),
        None => {}
    }
    let mut constant = |key, given: Option<f64>, [name, unit, tip]: [&'static str; 3], span| {
        form.number(ui, key, given.or(state.effective_value(key)), Quantity { name, unit, tip, span });
    };
    if !contact.is_hard() {
        let stiffness = ["Contact ks", "N/m", "The push for each depth, at each contact point"];
        constant("contact.ks", contact.ks, stiffness, SliderRange::Decades(3.0));
        let damping = ["Contact kd", "N s/m", "The push for each speed of approach, at each contact point"];
        constant("contact.kd", contact.kd, damping, SliderRange::Decades(3.0));
    }
    let friction = ["Friction μ", "", "The most that friction can be, as a share of the push"];
    constant("contact.mu", contact.mu, friction, SliderRange::Linear(0.0, 1.5));
    if state.body().solver != Solver::Rigid {
        let reaches = [
            (Meets::All, "Meets all", "Colliders, other bodies and, for finite elements, itself"),
            (Meets::Others, "Others", "It passes through itself"),
            (Meets::Colliders, "Colliders", "It passes through other bodies"),
            (Meets::Nothing, "Nothing", "It passes through everything"),
        ];
        let is_offered = |&(reach, ..): &(Meets, _, _)| reach != Meets::Others || state.body().solver == Solver::Fem;
        form.choice(ui, "meets", state.body().meets, reaches.into_iter().filter(is_offered));
    }
}

fn step_ui(ui: &mut Ui, state: UiState, form: &mut Form) {
    let given = state.body().dt;
    let stepping = state.stepping();
    section(ui, "Time step");
    let mut is_automatic = given.is_none();
    let toggled = ui
        .checkbox(&mut is_automatic, "Choose a stable one")
        .on_hover_text("A step that you set is obeyed, even if it blows up");
    let quantity = Quantity {
        name: "Step dt",
        unit: "s",
        tip: "The frame rate is adjusted so that it is exact",
        span: SliderRange::Decades(2.0),
    };
    let present = given.or(stepping.map(|stepping| stepping.dt));
    let slid = present.and_then(|present| quantity.ui(ui, present));
    if toggled.changed() && is_automatic {
        form.remove("dt");
    } else if let Some(dt) = slid.or(present.filter(|_| toggled.changed())) {
        form.set("dt", &dt);
        form.change(Change::set(
            KeyPath::top("world").key("fps"),
            &(1.0 / (dt * (1.0 / (60.0 * dt)).round().max(1.0))),
        ));
    }
}

fn lattice_ui(ui: &mut Ui, state: UiState, form: &mut Form) {
    section(ui, "Compute on, and draw");
    let places = [
        (Backend::Auto, "Auto", "The GPU for a large lattice, if there is a real one"),
        (Backend::Cpu, "CPU", "All cores, with SIMD"),
        (Backend::Gpu, "GPU", "Compute shaders"),
    ];
    form.actions.extend(choice(ui, state.report.backend, places).map(Action::ComputeOn));
    let ways = [
        (Drawn::Surface, "Surface", "The shape, carried by the lattice"),
        (Drawn::Points, "Points", "The masses"),
        (Drawn::Springs, "All springs", "Each spring, coloured by its strain"),
    ];
    if let Some(drawn) = choice(ui, state.scene().view.draw, ways) {
        let view = KeyPath::top("view");
        form.change(Change::set(view.key("draw"), &drawn));
        if drawn == Drawn::Springs {
            form.change(Change::set(view.key("color"), &"strain"));
        }
    }
}

fn start_ui(ui: &mut Ui, state: UiState, form: &mut Form) {
    let body = state.body();
    let before = form.actions.len();
    let speed = state.scene_bounds().diagonal() / 500.0;
    form.vector(ui, "position", body.position, ["Position (m)", "Where its mesh's origin is"], speed);
    form.vector(ui, "rotation", body.rotation, ["Rotation (°)", "Axis times angle"], 0.5);
    form.vector(
        ui,
        "velocity",
        body.velocity.unwrap_or_default(),
        ["Velocity (m/s)", "Of its centre of mass"],
        2.0 * speed,
    );
    form.vector(
        ui,
        "angular_velocity",
        body.angular_velocity.unwrap_or_default(),
        ["Spin (rad/s)", "About its centre of mass"],
        0.05,
    );
    form.actions.extend((form.actions.len() > before).then_some(Action::Reset));
}
