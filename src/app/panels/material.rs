//! The energy of the body in focus, and its constants.

use crate::app::session::Change;
use crate::app::widgets::{Quantity, Span, choice, section};
use crate::app::{Action, Seen};
use crate::material::Model;
use eframe::egui::{self, Ui};

pub fn ui(ui: &mut Ui, seen: Seen, actions: &mut Vec<Action>) {
    let (material, at) = (seen.body().material, seen.body_path().key("material"));
    section(ui, "Energy");
    let models = Model::ALL.iter().map(|&model| (model, model.label(), model.formula()));
    actions.extend(choice(ui, material.model, models).map(|model| Change::set(at.key("model"), &model).into()));
    ui.small(format!("Ψ = {}", material.model.formula()));

    let stiffness = Span::Decades(3.0);
    let young = Quantity {
        name: "Young's modulus",
        unit: "Pa",
        tip: "Stress over strain in a bar that is pulled a little",
        span: stiffness,
    };
    let shear =
        Quantity { name: "Shear modulus μ", unit: "Pa", tip: "Resistance to a change of shape", span: stiffness };
    let tip = "How much a pulled bar thins: 0 for cork, nearly 0.5 for rubber";
    let poisson = Quantity { name: "Poisson's ratio", unit: "", tip, span: Span::Linear(0.0, 0.495) };
    let lambda = Quantity {
        name: "Lamé's λ",
        unit: "Pa",
        tip: "Resistance to a change of volume, beyond that of μ",
        span: stiffness,
    };
    let density =
        Quantity { name: "Density", unit: "kg/m³", tip: "Mass for each volume at rest", span: Span::Decades(2.0) };
    let mut constant = |ui: &mut Ui, key: &str, quantity: &Quantity| {
        let old = if key == "density" { Some(material.density) } else { material.constant(key) };
        actions.extend(old.and_then(|old| quantity.ui(ui, old)).map(|new| Change::set(at.key(key), &new).into()));
    };
    constant(ui, "young", &young);
    constant(ui, "poisson", &poisson);
    egui::CollapsingHeader::new(egui::RichText::new("The same as μ and λ").weak()).show_unindented(ui, |ui| {
        constant(ui, "shear", &shear);
        constant(ui, "lambda", &lambda);
    });
    constant(ui, "density", &density);
}
