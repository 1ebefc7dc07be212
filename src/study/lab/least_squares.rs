//! Levenberg-Marquardt, for residuals that are not defined everywhere.

use nalgebra::{DMatrix, DVector};

pub type Residuals<'a> = &'a (dyn Fn(&DVector<f64>) -> Option<DVector<f64>> + Sync);

/// The unknowns must be scaled to about 1. Beside the edge of the domain, the difference is taken on one side.
pub fn jacobian(residuals: Residuals, at: &DVector<f64>, here: &DVector<f64>) -> DMatrix<f64> {
    let column = |unknown: usize| {
        let step = 1e-7 * at[unknown].abs().max(1.0);
        let difference = |step: f64| {
            let mut moved = at.clone();
            moved[unknown] += step;
            Some((residuals(&moved)? - here) / step)
        };
        difference(step).or_else(|| difference(-step)).unwrap_or_else(|| here * 0.0)
    };
    DMatrix::from_columns(&(0..at.len()).map(column).collect::<Vec<_>>())
}

/// Where descent from `at` ends, with the sum of squares there. `None` if the residuals are not defined at the start.
pub fn minimise(residuals: Residuals, mut at: DVector<f64>, iterations: usize) -> Option<(DVector<f64>, f64)> {
    let mut here = residuals(&at)?;
    let mut damping = 1e-3;
    let mut scales = DVector::from_element(at.len(), f64::MIN_POSITIVE);
    for _ in 0..iterations {
        let jacobian = jacobian(residuals, &at, &here);
        let normal = jacobian.tr_mul(&jacobian);
        let downhill = -jacobian.tr_mul(&here);
        let before = here.norm_squared();
        scales = scales.sup(&normal.diagonal());
        while damping < 1e9 {
            let damped = &normal + DMatrix::from_diagonal(&(&scales * damping));
            let trial = damped.cholesky().map(|factor| &at + factor.solve(&downhill));
            match trial.and_then(|trial| Some((residuals(&trial)?, trial))) {
                Some(better) if better.0.norm_squared() < before => {
                    (here, at) = better;
                    break;
                }
                _ => damping *= 4.0,
            }
        }
        // A heavily damped step is short wherever it is, so it is no sign of having arrived.
        if damping >= 1e9 || (here.norm_squared() > before * (1.0 - 1e-9) && damping < 1e-6) {
            break;
        }
        damping = (damping / 5.0).max(1e-14);
    }
    Some((at, here.norm_squared()))
}
