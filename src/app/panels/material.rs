//! What the body in focus is made of.

use super::{Form, energy};
use crate::app::UiState;
use crate::app::widgets::{Quantity, SliderRange, choice, section};
use crate::bem::Elements;
use crate::material::Model;
use crate::scene::{MaterialSpec, Solver, Springs};
use eframe::egui::{self, Ui};

const STIFFNESS: SliderRange = SliderRange::Decades(3.0);
const YOUNG: Quantity = Quantity {
    name: "Young's modulus",
    unit: "Pa",
    tip: "Stress over strain in a bar that is pulled a little",
    span: STIFFNESS,
};
const SHEAR: Quantity =
    Quantity { name: "Shear modulus μ", unit: "Pa", tip: "Resistance to a change of shape", span: STIFFNESS };
const LAMBDA: Quantity = Quantity {
    name: "Lamé's λ",
    unit: "Pa",
    tip: "Resistance to a change of volume, beyond that of μ",
    span: STIFFNESS,
};
const POISSON: Quantity = Quantity {
    name: "Poisson's ratio",
    unit: "",
    tip: "How much a pulled bar thins: 0 for cork, nearly 0.5 for rubber",
    span: SliderRange::Linear(0.0, 0.495),
};
pub const DENSITY: Quantity =
    Quantity { name: "Density", unit: "kg/m³", tip: "Mass for each volume at rest", span: SliderRange::Decades(2.0) };
const MASS: Quantity = Quantity { name: "Mass", unit: "kg", tip: "Of the whole body", span: SliderRange::Decades(2.0) };

pub fn ui(ui: &mut Ui, state: UiState, form: &mut Form) {
    let material = &state.body().material;
    let constant = |ui: &mut Ui, form: &mut Form, key, quantity| {
        form.number(ui, &format!("material.{key}"), material.constant(key), quantity)
    };
    match state.body().solver {
        Solver::Fem => {
            section(ui, "Energy");
            energy_ui(ui, state, form, material);
        }
        Solver::Bem => {
            section(ui, "Elements and material");
            let kinds = [
                (None, "Automatic", "Quadratic or linear, and corrected so that slender parts bend as they should"),
                (Some(Elements::Quadratic), "Quadratic", "A value in the middle of each edge too, corrected likewise"),
                (Some(Elements::Linear), "Linear", "A value at each vertex, with force and moment in balance"),
                (Some(Elements::Constant), "Constant", "A value on each face, as ArtDefo was published"),
            ];
            match choice(ui, state.body().boundary_elements(), kinds) {
                Some(Some(elements)) => form.set("elements", &elements),
                Some(None) => form.remove("elements"),
                None => {}
            }
            constant(ui, form, "shear", SHEAR);
            constant(ui, form, "poisson", Quantity { span: SliderRange::Linear(0.0, 0.5), ..POISSON });
        }
        Solver::Spring => return lattice_ui(ui, state, form),
        Solver::Rigid => return form.number(ui, "mass", state.body().mass.or(state.effective_value("mass")), MASS),
    }
    form.number(ui, "material.density", Some(material.density), DENSITY);
}

/// The energy and its constants, for the key `material` of the form's table.
pub fn energy_ui(ui: &mut Ui, state: UiState, form: &mut Form, material: &MaterialSpec) {
    let models = Model::ALL.iter().chain([&Model::Custom]).map(|&model| (model, model.label(), model.formula()));
    if let Some(model) = choice(ui, material.model, models) {
        form.set("material.model", &model);
        if model == Model::Custom && (MaterialSpec { model, ..material.clone() }).try_material().is_err() {
            form.set("material.energy", &material.model.typed().or(Model::LogNeoHookean.typed()));
        }
    }
    let formula = material.formula().ok().filter(|_| material.model == Model::Custom);
    let rest = material.material().typed().map(|typed| typed.rest);
    if let Some(rest) = &rest {
        energy::editor_ui(ui, form, material);
        energy::warnings_ui(ui, rest, state.body_frame().is_some_and(|frame| frame.state.skin().planar));
        energy::parameters_ui(ui, form, material);
    } else {
        ui.small(format!("Ψ = {}", material.model.formula()));
    }
    let constant = |ui: &mut Ui, form: &mut Form, key, quantity| {
        form.number(ui, &format!("material.{key}"), material.constant(key), quantity)
    };
    if formula.is_none_or(|formula| formula.uses("mu") || formula.uses("lambda")) {
        constant(ui, form, "young", YOUNG);
        constant(ui, form, "poisson", POISSON);
        egui::CollapsingHeader::new(egui::RichText::new("The same as μ and λ").weak()).show_unindented(ui, |ui| {
            constant(ui, form, "shear", SHEAR);
            constant(ui, form, "lambda", LAMBDA);
        });
    }
    if let Some(rest) = rest.filter(|rest| rest.is_stable()) {
        energy::implied_ui(ui, &rest);
    }
}

fn lattice_ui(ui: &mut Ui, state: UiState, form: &mut Form) {
    let body = state.body();
    let effective_value = |key| state.effective_value(key);
    section(ui, "Made of");
    let kinds = [
        (false, "A material", "Springs that give the same body at any resolution"),
        (true, "Equal springs", "One ks and kd for every spring, and the mass shared equally"),
    ];
    // The other description starts from the values in use, so that the body stays much the same.
    match (
        choice(ui, body.springs.is_some(), kinds),
        effective_value("springs.ks").zip(effective_value("springs.kd")),
        effective_value("material.young"),
    ) {
        (Some(true), Some((ks, kd)), _) => form.set("springs", &Springs { ks, kd }),
        (Some(false), _, Some(young)) => {
            form.remove("springs");
            form.set("material.young", &young);
        }
        _ => {}
    }
    if let Some(springs) = body.springs {
        form.number(
            ui,
            "springs.ks",
            Some(springs.ks),
            Quantity {
                name: "Spring ks",
                unit: "N/m",
                tip: "The stiffness of each spring",
                span: SliderRange::Decades(2.0),
            },
        );
        form.number(
            ui,
            "springs.kd",
            Some(springs.kd),
            Quantity {
                name: "Spring kd",
                unit: "N s/m",
                tip: "The damping of each spring",
                span: SliderRange::Decades(2.0),
            },
        );
    } else {
        form.number(
            ui,
            "material.young",
            Some(body.material.young()),
            Quantity { span: SliderRange::Decades(2.0), ..YOUNG },
        );
        let tip =
            "Each spring's kd over its ks. A vibration of angular frequency w gets the damping ratio w/2 times this";
        form.number(
            ui,
            "damping",
            body.damping.or(effective_value("damping")),
            Quantity { name: "Damping", unit: "s", tip, span: SliderRange::Decades(2.0) },
        );
    }
    form.number(ui, "mass", body.mass.or(effective_value("mass")), MASS);
}
