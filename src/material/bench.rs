//! The standard tests of a material: a uniform deformation, with the faces that nothing holds free of stress.

use super::shared::Shared;
use super::{Energy, Material};
use crate::linalg::mat3::{Mat3, matrix};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most that one step along a test changes the logarithm of a stretch.
const STRIDE: f64 = 0.05;

/// A specimen that has become thinner than this has collapsed.
const THINNEST: f64 = 1e-3;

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
    /// For each axis, whether it is stretched, and whether it is free.
    fn axes(self) -> ([bool; 3], [bool; 3]) {
        match self {
            Self::Uniaxial => ([true, false, false], [false, true, true]),
            Self::Equibiaxial => ([true, true, false], [false, false, true]),
            Self::PureShear => ([true, false, false], [false, false, true]),
            Self::SimpleShear => ([false; 3], [false; 3]),
            Self::Volume => ([true; 3], [false; 3]),
        }
    }

    /// The stress at each of these stretches, which are in ascending order. It is followed outwards from rest, and
    /// is NaN from where the specimen collapses or its energy is not defined.
    pub fn stresses(self, material: &Material, kind: Stress, stretches: &[f64]) -> Vec<f64> {
        let mut stresses = vec![f64::NAN; stretches.len()];
        let rest = stretches.partition_point(|&stretch| stretch < 1.0);
        for outwards in [(rest..stretches.len()).collect::<Vec<_>>(), (0..rest).rev().collect()] {
            let mut specimen = Specimen { test: self, material, pull: 0.0, width: 0.0, thinning: 0.0 };
            for index in outwards {
                let g = match self {
                    Self::SimpleShear => matrix!(i, j => if (i, j) == (0, 1) { stretches[index] } else { 0.0 }),
                    _ if specimen.go_to(stretches[index].ln()).is_none() => break,
                    _ => specimen.gradient(specimen.pull, specimen.width),
                };
                let (mut piola, column) = (material.evaluate(&g, false).1, usize::from(self == Self::SimpleShear));
                if self.axes().1[2] {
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
    /// The logarithms of the held stretch and of the free one.
    pull: f64,
    width: f64,
    /// The change of `width` with `pull` in the last step.
    thinning: f64,
}

impl Specimen<'_> {
    /// F - I
    fn gradient(&self, pull: f64, width: f64) -> Mat3<f64> {
        let (stretched, free) = self.test.axes();
        let logs = |axis: usize| f64::from(stretched[axis]) * pull + f64::from(free[axis]) * width;
        matrix!(i, j => if i == j { logs(i).exp_m1() } else { 0.0 })
    }

    /// The energy, and the stress on the free faces.
    fn response(&self, pull: f64, width: f64) -> (f64, f64) {
        let (energy, piola) = self.material.evaluate(&self.gradient(pull, width), false);
        (energy, piola[2][2])
    }

    fn go_to(&mut self, goal: f64) -> Option<()> {
        let mut stride = STRIDE;
        while self.pull != goal {
            let pull = goal.clamp(self.pull - stride, self.pull + stride);
            match self.relax(pull, self.width + self.thinning * (pull - self.pull)) {
                Some(width) => {
                    // A step of a few roundings says nothing about the slope.
                    if (pull - self.pull).abs() > 1e-6 {
                        self.thinning = (width - self.width) / (pull - self.pull);
                    }
                    (self.pull, self.width) = (pull, width);
                }
                None if stride > 1e-4 => stride /= 4.0,
                None => return None,
            }
        }
        // An energy that is stressed at rest does not start from a width of 1.
        if goal == 0.0 {
            self.width = self.relax(0.0, self.width)?;
        }
        Some(())
    }

    /// The width of least energy near `width`, by Newton's method with backtracking.
    fn relax(&self, pull: f64, mut width: f64) -> Option<f64> {
        let free = self.test.axes().1;
        let (mut energy, mut stress) = self.response(pull, width);
        for _ in 0..200 {
            if !energy.is_finite() || width < THINNEST.ln() {
                return None;
            } else if !free[2] || stress == 0.0 {
                return Some(width);
            }
            let g = self.gradient(pull, width);
            let second = Shared(self.material).modes([0, 1, 2].map(|axis| 1.0 + g[axis][axis])).stretch;
            let stiffness = (second[2][2] + if free[1] { second[2][1] } else { 0.0 }) * width.exp();
            let mut step =
                if stiffness > 0.0 { (-stress / stiffness).clamp(-0.2, 0.2) } else { -0.2 * stress.signum() };
            if step.abs() < 1e-9 {
                return Some(width + step);
            }
            // Close to the answer, rounding hides the fall of the energy but not that of the stress.
            let is_better = |(new_energy, new_stress): (f64, f64), step: f64| {
                new_energy < energy || (step.abs() < 1e-4 && new_stress.abs() < stress.abs())
            };
            let mut trial = self.response(pull, width + step);
            while !is_better(trial, step) {
                step = Some(step / 2.0).filter(|step| step.abs() > 1e-12)?;
                trial = self.response(pull, width + step);
            }
            (width, (energy, stress)) = (width + step, trial);
        }
        None
    }
}
