//! Searches for the contact constants with which a body follows its reference twin best.
//!
//! The error has many local minima, since a tumbling body is chaotic. So a coarse grid is tried first, and Nelder-Mead
//! searches start from its best points. Both run in parallel, and neither depends on the number of threads.
//! Only constants for which the body's `dt` is a stable step can be the result.

use super::model::STABLE_SHARE;
use super::{BodyParameters, RigidSystem, Surroundings};
use crate::body::{Observer, SolveError};
use crate::contact::{Contact, ContactSettings};
use crate::error::InputError;
use argmin::core::{CostFunction, Error, Executor, State};
use argmin::solver::neldermead::NelderMead;
use glam::DVec3;
use rayon::prelude::*;
use serde::Serialize;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The grid: stiffness as a share of the stiffest tried, damping ratio, and friction as a share of the twin's.
const STIFFNESSES: [f64; 4] = [0.3, 0.1, 0.01, 0.001];
const DAMPING_RATIOS: [f64; 4] = [0.1, 0.3, 0.7, 1.5];
const FRICTIONS: [f64; 3] = [0.7, 1.0, 1.4];
/// The search stays below this many times the default stiffness and this damping ratio, which bounds its cost.
const MAX_STIFFNESS: f64 = 10.0;
const MAX_DAMPING_RATIO: f64 = 4.0;
const SEARCHES: usize = 4;
const ITERATIONS: u64 = 60;
/// About how many runs a fit takes.
const RUNS: usize = STIFFNESSES.len() * DAMPING_RATIOS.len() * FRICTIONS.len() + SEARCHES * 2 * ITERATIONS as usize;

/// The body runs alone, as its twin does, and is compared with it at frames 0 to `frames`.
#[derive(Clone, Debug)]
pub struct FitRequest {
    /// Without a `reference`, the default one is followed.
    pub body: BodyParameters,
    pub surroundings: Surroundings,
    pub fps: f64,
    pub frames: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Fit {
    pub ks: f64,
    pub kd: f64,
    pub mu: f64,
    /// The RMS distance between the centres, in metres. It is infinite for constants that blow up.
    pub error_before: f64,
    pub error_after: f64,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum FitError {
    #[error(transparent)]
    Input(InputError),
    /// No constants gave a stable run.
    #[error("{0}")]
    Failed(String),
    /// The [`Observer`] asked to stop.
    #[error("the fit was interrupted")]
    Interrupted,
}

/// Reports its progress to [`Observer::preparing`], from any thread.
pub fn fit(request: &FitRequest, observer: &dyn Observer) -> Result<Fit, FitError> {
    if !(request.fps.is_finite() && request.fps > 0.0 && request.frames > 0) {
        return Err(FitError::Input("a fit needs at least one frame, and `fps` above zero".into()));
    }
    let body = &request.body;
    let gravity = request.surroundings.gravity;
    body.check().map_err(FitError::Input)?;
    let defaults = body.constants_with(ContactSettings::default(), gravity);
    let mass_per_point = body.mass / defaults.resting_points as f64;
    let stiffest = body.dt.map_or(f64::INFINITY, |dt| 2.0 * mass_per_point / (dt * dt));
    let stiffest = stiffest.min(MAX_STIFFNESS * defaults.contact.ks);
    let trial =
        Trial { request, path: twin_path(request, observer)?, stiffest, mass_per_point, runs: 0.into(), observer };

    let given = body.constants(gravity).contact;
    let (error_before, was_stable) = trial.error(body.contact);
    let friction = body.reference.unwrap_or_default().friction;
    let grid = STIFFNESSES.iter().flat_map(|stiffness| {
        DAMPING_RATIOS
            .iter()
            .flat_map(move |ratio| FRICTIONS.map(|share| vec![stiffness.ln(), ratio.ln(), share * friction]))
    });
    let grid: Vec<Vec<f64>> = grid.collect();
    let mut starts: Vec<_> = grid.into_par_iter().map(|point| (trial.error_at(&point), point)).collect();
    starts.sort_by(|a, b| a.0.total_cmp(&b.0));
    let found: Vec<_> = starts[..SEARCHES].par_iter().filter_map(|(_, start)| trial.search(start)).collect();
    if observer.wants_stop() {
        return Err(FitError::Interrupted);
    }
    let better = |best: (f64, Contact), next: (f64, Contact)| if next.0 < best.0 { next } else { best };
    let to_beat = if was_stable { error_before } else { f64::INFINITY };
    let (error_after, Contact { ks, kd, mu }) = found.into_iter().fold((to_beat, given), better);
    if !error_after.is_finite() {
        return Err(FitError::Failed("every set of constants that was tried is unstable; lower `dt`".into()));
    }
    observer.preparing("fitting", 1.0);
    Ok(Fit { ks, kd, mu, error_before, error_after })
}

/// The twin's centre at frames 1 and on.
fn twin_path(request: &FitRequest, observer: &dyn Observer) -> Result<Vec<DVec3>, FitError> {
    // The twin ignores `contact`, and a body that feels none cannot blow up beside it.
    let contact = ContactSettings { ks: Some(0.0), kd: Some(0.0), mu: Some(0.0) };
    let reference = Some(request.body.reference.unwrap_or_default());
    let body = BodyParameters { contact, reference, ..request.body.clone() };
    follow(request, body, observer, |system| system.twins.first().map(|twin| twin.kinematics().center))
}

/// What `read` finds at frames 1 and on.
fn follow<T>(
    request: &FitRequest,
    body: BodyParameters,
    observer: &dyn Observer,
    read: impl Fn(&RigidSystem) -> Option<T>,
) -> Result<Vec<T>, FitError> {
    let mut system =
        RigidSystem::new(vec![body], request.surroundings.clone()).map_err(|(_, cause)| FitError::Input(cause))?;
    let reading = |frame: usize| match system.advance(frame as f64 / request.fps, observer) {
        Ok(()) if !observer.wants_stop() => read(&system).ok_or(FitError::Failed("Rapier refused the shape".into())),
        Err((_, SolveError::Diverged(cause) | SolveError::Unheld(cause))) => Err(FitError::Failed(cause)),
        _ => Err(FitError::Interrupted),
    };
    (1..=request.frames).map(reading).collect()
}

/// Runs the body at points (ln(ks / stiffest), ln(damping ratio), mu).
struct Trial<'a> {
    request: &'a FitRequest,
    path: Vec<DVec3>,
    stiffest: f64,
    mass_per_point: f64,
    runs: AtomicUsize,
    observer: &'a dyn Observer,
}

impl Trial<'_> {
    fn contact(&self, point: &[f64]) -> Contact {
        let ks = self.stiffest * point[0].min(0.0).exp();
        let kd = 2.0 * point[1].exp().min(MAX_DAMPING_RATIO) * (ks * self.mass_per_point).sqrt();
        // With ks scaled by s^2 and kd by s, the stable step goes as 1 / s, and the damping ratio stays.
        let body = &self.request.body;
        let settings = ContactSettings { ks: Some(ks), kd: Some(kd), mu: None };
        let limit = STABLE_SHARE * body.constants_with(settings, self.request.surroundings.gravity).stable_step;
        let scale = body.dt.map_or(1.0, |dt| (limit / dt).min(1.0));
        Contact { ks: scale * scale * ks, kd: scale * kd, mu: point[2].abs() }
    }

    fn error_at(&self, point: &[f64]) -> f64 {
        let Contact { ks, kd, mu } = self.contact(point);
        let (error, is_stable) = self.error(ContactSettings { ks: Some(ks), kd: Some(kd), mu: Some(mu) });
        if is_stable { error } else { f64::INFINITY }
    }

    /// The error, and whether the step was a stable one: at rest, and for the points that touched at each frame.
    fn error(&self, contact: ContactSettings) -> (f64, bool) {
        let runs = self.runs.fetch_add(1, Ordering::Relaxed);
        self.observer.preparing("fitting", (runs as f64 / RUNS as f64).min(0.99));
        let body = BodyParameters { contact, reference: None, ..self.request.body.clone() };
        let at_rest = body.constants(self.request.surroundings.gravity).stable_step;
        let read = |system: &RigidSystem| {
            system.states.first().map(|state| (state.kinematics.center, state.dt <= state.limit))
        };
        let Ok(path) = follow(self.request, body, self.observer, read) else { return (f64::INFINITY, false) };
        let squares: f64 = path.iter().zip(&self.path).map(|(ours, twins)| ours.0.distance_squared(*twins)).sum();
        let is_stable = self.request.body.dt.is_none_or(|dt| dt <= at_rest) && path.iter().all(|frame| frame.1);
        ((squares / (path.len() + 1) as f64).sqrt(), is_stable)
    }

    /// The least error near `start`, and its constants.
    fn search(&self, start: &[f64]) -> Option<(f64, Contact)> {
        let mut simplex = vec![start.to_vec(); 4];
        for (axis, stride) in [-0.7, -0.4, 0.08].into_iter().enumerate() {
            simplex[axis][axis] += stride;
        }
        let executor = Executor::new(self, NelderMead::new(simplex)).configure(|state| state.max_iters(ITERATIONS));
        let state = executor.run().ok()?.state;
        Some((state.get_best_cost(), self.contact(state.get_best_param()?)))
    }
}

impl CostFunction for &Trial<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, point: &Vec<f64>) -> Result<f64, Error> {
        Ok(self.error_at(point))
    }
}
