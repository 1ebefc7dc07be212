//! The standard tests of a material: a uniform deformation, with the faces that nothing holds free of stress.

use super::models::Dispatched;
use super::{Energy, Material};
use crate::linalg::mat3::{Mat3, matrix};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most that one step along a test changes the logarithm of a stretch.
const MAX_INCREMENT: f64 = 0.05;

/// A specimen that has become thinner than this has collapsed.
const MIN_STRETCH: f64 = 1e-3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Test {
    /// F = diag(s, t, t), with t free.
    #[default]
    Uniaxial,
    /// F = diag(s, s, t), with t free.
    Equibiaxial,
    /// F = diag(s, 1, t), with t free: a wide strip.
    PureShear,
    /// F = I, but for F12. It takes the amount of shear in place of a stretch.
    SimpleShear,
    /// F = s I
    Volume,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Stress {
    /// Force for each area at rest: the first Piola, or engineering, stress.
    #[default]
    Nominal,
    /// Force for each area as it is now: the Cauchy stress.
    True,
}

impl Test {
    /// Whether each axis is stretched.
    fn stretched_axes(self) -> [bool; 3] {
        match self {
            Self::Uniaxial | Self::PureShear => [true, false, false],
            Self::Equibiaxial => [true, true, false],
            Self::SimpleShear => [false; 3],
            Self::Volume => [true; 3],
        }
    }

    /// Whether the faces across each axis are free of stress.
    fn free_axes(self) -> [bool; 3] {
        match self {
            Self::Uniaxial => [false, true, true],
            Self::Equibiaxial | Self::PureShear => [false, false, true],
            Self::SimpleShear | Self::Volume => [false; 3],
        }
    }

    /// The stress at each of these stretches, which are in ascending order. It is followed outwards from rest, and
    /// is NaN from where the specimen collapses or its energy is not defined.
    pub fn stresses(self, material: &Material, kind: Stress, stretches: &[f64]) -> Vec<f64> {
        let mut stresses = vec![f64::NAN; stretches.len()];
        let rest = stretches.partition_point(|&stretch| stretch < 1.0);
        for outwards in [(rest..stretches.len()).collect::<Vec<_>>(), (0..rest).rev().collect()] {
            let mut specimen = Specimen { test: self, material, axial: 0.0, lateral: 0.0, lateral_slope: 0.0 };
            for index in outwards {
                let g = match self {
                    Self::SimpleShear => matrix!(i, j => if (i, j) == (0, 1) { stretches[index] } else { 0.0 }),
                    _ if specimen.load_to(stretches[index].ln()).is_none() => break,
                    _ => specimen.gradient(specimen.axial, specimen.lateral),
                };
                let (_, mut piola) = material.evaluate(&g, false);
                let column = if self == Self::SimpleShear { 1 } else { 0 };
                if self.free_axes()[2] {
                    // What is left on the free faces is the rounding of the pressure, which acts along the pull too.
                    piola[0][0] -= piola[2][2] * (1.0 + g[2][2]) / (1.0 + g[0][0]);
                }
                stresses[index] = match kind == Stress::Nominal || material.model.is_quadratic() {
                    true => piola[0][column],
                    false => piola.times_transposed(&g.plus_identity())[0][column] / (1.0 + g.volume_change()),
                };
            }
        }
        stresses
    }
}

struct Specimen<'a> {
    test: Test,
    material: &'a Material,
    /// The logarithm of the prescribed stretch.
    axial: f64,
    /// The logarithm of the free stretch.
    lateral: f64,
    /// The change of `lateral` with `axial` in the last step.
    lateral_slope: f64,
}

impl Specimen<'_> {
    /// F - I
    fn gradient(&self, axial: f64, lateral: f64) -> Mat3<f64> {
        let (stretched, free) = (self.test.stretched_axes(), self.test.free_axes());
        let logs = |axis: usize| f64::from(stretched[axis]) * axial + f64::from(free[axis]) * lateral;
        matrix!(i, j => if i == j { logs(i).exp_m1() } else { 0.0 })
    }

    /// The energy, and the stress on the free faces.
    fn response(&self, axial: f64, lateral: f64) -> (f64, f64) {
        let (energy, piola) = self.material.evaluate(&self.gradient(axial, lateral), false);
        (energy, piola[2][2])
    }

    /// Load stepping to the logarithmic strain `goal`. `None` if the specimen collapses on the way.
    fn load_to(&mut self, goal: f64) -> Option<()> {
        let mut increment = MAX_INCREMENT;
        while self.axial != goal {
            let axial = goal.clamp(self.axial - increment, self.axial + increment);
            match self.solve_lateral(axial, self.lateral + self.lateral_slope * (axial - self.axial)) {
                Some(lateral) => {
                    // A step of a few roundings says nothing about the slope.
                    if (axial - self.axial).abs() > 1e-6 {
                        self.lateral_slope = (lateral - self.lateral) / (axial - self.axial);
                    }
                    (self.axial, self.lateral) = (axial, lateral);
                }
                None if increment > 1e-4 => increment /= 4.0,
                None => return None,
            }
        }
        // An energy that is stressed at rest does not start from a width of 1.
        if goal == 0.0 {
            self.lateral = self.solve_lateral(0.0, self.lateral)?;
        }
        Some(())
    }

    /// The width of least energy near `lateral`, by Newton's method with backtracking.
    fn solve_lateral(&self, axial: f64, mut lateral: f64) -> Option<f64> {
        let free = self.test.free_axes();
        let (mut energy, mut stress) = self.response(axial, lateral);
        for _ in 0..200 {
            if !energy.is_finite() || lateral < MIN_STRETCH.ln() {
                return None;
            } else if !free[2] || stress == 0.0 {
                return Some(lateral);
            }
            let g = self.gradient(axial, lateral);
            let second = Dispatched(self.material).modes([0, 1, 2].map(|axis| 1.0 + g[axis][axis])).stretch;
            let stiffness = (second[2][2] + if free[1] { second[2][1] } else { 0.0 }) * lateral.exp();
            let mut step =
                if stiffness > 0.0 { (-stress / stiffness).clamp(-0.2, 0.2) } else { -0.2 * stress.signum() };
            if step.abs() < 1e-9 {
                return Some(lateral + step);
            }
            // Close to the answer, rounding hides the fall of the energy but not that of the stress.
            let is_better = |(new_energy, new_stress): (f64, f64), step: f64| {
                new_energy < energy || (step.abs() < 1e-4 && new_stress.abs() < stress.abs())
            };
            let mut trial = self.response(axial, lateral + step);
            while !is_better(trial, step) {
                step = Some(step / 2.0).filter(|step| step.abs() > 1e-12)?;
                trial = self.response(axial, lateral + step);
            }
            (lateral, (energy, stress)) = (lateral + step, trial);
        }
        None
    }
}
