//! Fitting a material of the body in focus to the measured curve, in the background.

use crate::app::panels::Form;
use crate::app::task::Task;
use crate::app::widgets::{choice, primary, row};
use crate::app::{Action, UiState, theme};
use crate::error::InputError;
use crate::frame::format_number;
use crate::scene::{MaterialSpec, Part};
use crate::study::lab::{Curve, MaterialFit, fit_material, unknowns};
use eframe::egui::{RichText, Ui};
use std::sync::Arc;

#[derive(Default)]
pub struct FitPanel {
    /// Which of the body's parts is fitted.
    part_index: usize,
    /// The parameters that the fit must not change.
    fixed: Vec<String>,
    /// A material, and the names of its parameters that can be fitted.
    unknowns: Option<(MaterialSpec, Vec<String>)>,
    search: Option<Search>,
}

/// Dropping it stops the search.
struct Search {
    /// As it was when the search began.
    part: Part,
    curve: Arc<Curve>,
    task: Task<Result<MaterialFit, InputError>>,
    outcome: Option<Result<MaterialFit, InputError>>,
}

impl FitPanel {
    pub fn ui(&mut self, ui: &mut Ui, state: UiState, curve: Option<Arc<Curve>>, actions: &mut Vec<Action>) {
        let Some(curve) = curve else { return self.search = None };
        let parts: Vec<Part> = state.scene().parts().into_iter().filter(|part| part.body == state.focus.body).collect();
        if parts.len() > 1 {
            let options = parts.iter().enumerate().map(|(index, part)| (index, &part.name, "The part to fit"));
            self.part_index = choice(ui, self.part_index, options).unwrap_or(self.part_index);
        }
        let Some(part) = parts.get(self.part_index).or(parts.first()) else {
            return drop(ui.weak("Select a FEM body to fit its material."));
        };
        self.search.take_if(|search| !search.is_about(part, &curve));
        self.unknowns.take_if(|(spec, _)| *spec != part.material);
        let names = &self.unknowns.get_or_insert_with(|| (part.material.clone(), unknowns(&part.material))).1;
        let fixed: Vec<String> = self.fixed.iter().filter(|name| names.contains(name)).cloned().collect();
        let outcome = self.search.as_ref().and_then(|search| search.outcome.as_ref());
        let fit = outcome.and_then(|outcome| outcome.as_ref().ok());
        for name in names {
            let mut is_free = !fixed.contains(name);
            let estimate = fit.and_then(|fit| fit.fitted.iter().find(|estimate| estimate.name == *name));
            let label = if name == "mu" { "Shear modulus" } else { name };
            let tick =
                |ui: &mut Ui| drop(ui.checkbox(&mut is_free, label).on_hover_text("Whether the fit may change it"));
            row(ui, tick, |ui| estimate.map(|estimate| ui.small(estimate.to_string())));
            self.fixed.retain(|other| other != name);
            self.fixed.extend((!is_free).then(|| name.clone()));
        }
        let is_running = self.search.is_some() && outcome.is_none();
        let button = ui.horizontal(|ui| {
            let tip = "Least squares in the stress. Poisson's ratio stays, since this test cannot tell it";
            let text = format!("Fit {}", part.name);
            let button = if is_running { ui.button("Stop the fit") } else { ui.add(primary(&text)).on_hover_text(tip) };
            if is_running {
                ui.spinner();
            }
            if let Some(fit) = fit {
                ui.small(format!("RMS error {} Pa", format_number(fit.error_after)));
            }
            button
        });
        if let Some(Err(cause)) = outcome {
            ui.label(RichText::new(format!("No fit: {cause}.")).small().color(theme::of(ui).bad));
        }
        if button.inner.clicked() {
            self.search = (!is_running).then(|| Search::start(ui, part.clone(), curve, fixed));
        }
        if let Some(search) = &mut self.search {
            search.poll(actions);
            if search.outcome.is_some() && is_running {
                ui.request_repaint();
            }
        }
    }
}

impl Search {
    fn start(ui: &Ui, part: Part, curve: Arc<Curve>, fixed: Vec<String>) -> Self {
        let spec = part.material.clone();
        let measured = curve.clone();
        let task = Task::spawn("material fit", ui.ctx(), move |reporter| {
            // On a pool of its own, since drawing waits for the global one.
            let pool = rayon::ThreadPoolBuilder::new().build().map_err(|cause| cause.to_string())?;
            pool.install(|| fit_material(&spec, &measured, &fixed, reporter))
        });
        Self { part, curve, task, outcome: None }
    }

    /// Whether the part is still as the search found it, or as the result left it.
    fn is_about(&self, part: &Part, curve: &Arc<Curve>) -> bool {
        let is_same = match &self.outcome {
            Some(Ok(fit)) => {
                let has_shear = (fit.material.shear() / part.material.shear() - 1.0).abs() < 1e-12;
                has_shear
                    && (fit.material.model, &fit.material.energy, &fit.material.params)
                        == (part.material.model, &part.material.energy, &part.material.params)
            }
            _ => part.material == self.part.material,
        };
        is_same && part.at == self.part.at && Arc::ptr_eq(curve, &self.curve)
    }

    /// If the search has just succeeded, puts its result into the scene.
    fn poll(&mut self, actions: &mut Vec<Action>) {
        let Some(outcome) = self.task.poll() else { return };
        let Ok(fit) = self.outcome.insert(outcome) else { return };
        let mut form = Form { at: self.part.at.clone(), actions };
        for estimate in &fit.fitted {
            if estimate.name == "mu" {
                form.set("material.poisson", &fit.material.poisson());
                form.set("material.shear", &estimate.value);
            } else {
                form.set(&format!("material.params.{}", estimate.name), &estimate.value);
            }
        }
    }
}
