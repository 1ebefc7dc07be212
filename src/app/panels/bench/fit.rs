//! Fitting a material of the body in focus to the measured curve, beside the window.

use crate::app::panels::Form;
use crate::app::widgets::{choice, primary, row};
use crate::app::{Action, Seen, theme};
use crate::body::Watch;
use crate::frame::figure;
use crate::scene::{MaterialSpec, Part};
use crate::study::lab::{Curve, MaterialFit, fit_material, unknowns};
use eframe::egui::{RichText, Ui};
use std::sync::{Arc, OnceLock, Weak};

type Outcome = OnceLock<Result<MaterialFit, String>>;

#[derive(Default)]
pub struct Fitter {
    /// Which of the body's parts is fitted.
    choice: usize,
    held: Vec<String>,
    unknowns: Option<(MaterialSpec, Vec<String>)>,
    job: Option<Job>,
}

/// Dropping it stops the search.
struct Job {
    /// As it was when the search began.
    part: Part,
    curve: Arc<Curve>,
    outcome: Arc<Outcome>,
    is_applied: bool,
}

struct WhileWanted(Weak<Outcome>);

impl Watch for WhileWanted {
    fn wants_stop(&self) -> bool {
        self.0.strong_count() == 0
    }
}

impl Fitter {
    pub fn ui(&mut self, ui: &mut Ui, seen: Seen, curve: Option<Arc<Curve>>, actions: &mut Vec<Action>) {
        let Some(curve) = curve else { return self.job = None };
        let parts: Vec<Part> = seen.scene().parts().into_iter().filter(|part| part.body == seen.focus.body).collect();
        if parts.len() > 1 {
            let options = parts.iter().enumerate().map(|(index, part)| (index, &part.name, "The part to fit"));
            self.choice = choice(ui, self.choice, options).unwrap_or(self.choice);
        }
        let Some(part) = parts.get(self.choice).or(parts.first()) else {
            return drop(ui.weak("Select a FEM body to fit its material."));
        };
        self.job.take_if(|job| !job.is_about(part, &curve));
        self.unknowns.take_if(|(spec, _)| *spec != part.material);
        let names = &self.unknowns.get_or_insert_with(|| (part.material.clone(), unknowns(&part.material))).1;
        let held: Vec<String> = self.held.iter().filter(|name| names.contains(name)).cloned().collect();
        let outcome = self.job.as_ref().and_then(|job| job.outcome.get());
        let fit = outcome.and_then(|outcome| outcome.as_ref().ok());
        for name in names {
            let mut is_free = !held.contains(name);
            let estimate = fit.and_then(|fit| fit.fitted.iter().find(|estimate| estimate.name == *name));
            let label = if name == "mu" { "Shear modulus" } else { name };
            let tick =
                |ui: &mut Ui| drop(ui.checkbox(&mut is_free, label).on_hover_text("Whether the fit may change it"));
            row(ui, tick, |ui| estimate.map(|estimate| ui.small(estimate.to_string())));
            self.held.retain(|other| other != name);
            self.held.extend((!is_free).then(|| name.clone()));
        }
        let is_running = self.job.is_some() && outcome.is_none();
        let button = ui.horizontal(|ui| {
            let tip = "Least squares in the stress. Poisson's ratio stays, since this test cannot tell it";
            let text = format!("Fit {}", part.name);
            let button = if is_running { ui.button("Stop the fit") } else { ui.add(primary(&text)).on_hover_text(tip) };
            is_running.then(|| ui.spinner());
            fit.map(|fit| ui.small(format!("RMS error {} Pa", figure(fit.error_after))));
            button
        });
        if let Some(Err(cause)) = outcome {
            ui.label(RichText::new(format!("No fit: {cause}.")).small().color(theme::of(ui).bad));
        }
        if button.inner.clicked() {
            self.job = (!is_running).then(|| Job::start(ui, part.clone(), curve, held));
        }
        self.job.iter_mut().for_each(|job| job.apply(actions));
    }
}

impl Job {
    fn start(ui: &Ui, part: Part, curve: Arc<Curve>, held: Vec<String>) -> Self {
        let (outcome, context) = (Arc::<Outcome>::default(), ui.ctx().clone());
        let (watch, spec, measured) = (WhileWanted(Arc::downgrade(&outcome)), part.material.clone(), curve.clone());
        std::thread::spawn(move || {
            // On threads of its own, since drawing waits for the shared ones.
            let pool = rayon::ThreadPoolBuilder::new().build().map_err(|cause| cause.to_string());
            let fit = pool.and_then(|pool| pool.install(|| fit_material(&spec, &measured, &held, &watch)));
            if let Some(outcome) = watch.0.upgrade() {
                outcome.get_or_init(|| fit);
            }
            context.request_repaint();
        });
        Self { part, curve, outcome, is_applied: false }
    }

    /// Whether the part is still as the search found it, or as the result left it.
    fn is_about(&self, part: &Part, curve: &Arc<Curve>) -> bool {
        let is_same = match self.outcome.get() {
            Some(Ok(fit)) if self.is_applied => {
                let has_shear = (fit.material.shear() / part.material.shear() - 1.0).abs() < 1e-12;
                has_shear
                    && (fit.material.model, &fit.material.energy, &fit.material.params)
                        == (part.material.model, &part.material.energy, &part.material.params)
            }
            _ => part.material == self.part.material,
        };
        is_same && part.at == self.part.at && Arc::ptr_eq(curve, &self.curve)
    }

    /// Puts the result into the scene, once.
    fn apply(&mut self, actions: &mut Vec<Action>) {
        let Some(Ok(fit)) = self.outcome.get().filter(|_| !self.is_applied) else { return };
        self.is_applied = true;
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
