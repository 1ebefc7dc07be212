//! The constants with which a material follows a measured curve best, by least squares in the stress.

use super::Curve;
use super::least_squares::{jacobian, minimise};
use crate::body::Observer;
use crate::error::InputError;
use crate::frame::format_number;
use crate::linalg::mat3::matrix;
use crate::material::bench::Test;
use crate::material::{Material, Model};
use crate::scene::{MaterialSpec, suggestion};
use nalgebra::DVector;
use rayon::prelude::*;
use serde::Serialize;

/// Searches from this many starting points, the material's own values first.
const STARTS: u64 = 24;

/// How many of them go on after a few iterations: the first, and the best of the others.
const FINALISTS: usize = 6;

/// A longer curve is averaged down to this many points for those searches, and for finishing the best of them.
const SEARCH_POINTS: usize = 60;
const FINISH_POINTS: usize = 1000;

#[derive(Clone, Debug, Serialize)]
pub struct Estimate {
    /// `mu`, or a key of `params`.
    pub name: String,
    pub value: f64,
    /// From the scatter about the fit. There is none if the curve cannot tell this constant from the others.
    pub standard_error: Option<f64>,
}

impl std::fmt::Display for Estimate {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.standard_error {
            Some(error) => write!(
                formatter,
                "{} ± {}",
                format_number(self.value),
                format_number(format!("{error:.1e}").parse().unwrap_or(error))
            ),
            None => write!(formatter, "{}, undetermined", format_number(self.value)),
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct MaterialFit {
    pub material: MaterialSpec,
    pub fitted: Vec<Estimate>,
    /// The RMS difference from the curve, in pascals. There is none if the material did not reach its stretches.
    pub error_before: Option<f64>,
    pub error_after: f64,
    pub points: usize,
}

/// The constants that a curve can identify: those that affect the energy of an isochoric deformation.
/// `mu` stands for the whole pair, which keeps its Poisson's ratio.
pub fn unknowns(spec: &MaterialSpec) -> Vec<String> {
    let Some(formula) = spec.formula().ok().filter(|_| spec.model == Model::Custom) else {
        return vec!["mu".into()];
    };
    let names = formula.constants.iter().map(|(name, _)| name.to_lowercase()).filter(|name| name != "lambda");
    let mut names: Vec<String> = names.collect();
    names.sort_by_key(|name| name != "mu");
    // A term whose factor is zero so far would hide the constants in it.
    let nonzero = |name: &String| Some(value_of(spec, name)).filter(|&value| value != 0.0).unwrap_or(0.1);
    let spec = with_values(spec, &names, &names.iter().map(nonzero).collect::<Vec<_>>());
    let acts = |name: &String| {
        let nudged = with_values(&spec, std::slice::from_ref(name), &[1.01 * value_of(&spec, name)]);
        let (Ok(old), Ok(new)) = (spec.try_material(), nudged.try_material()) else { return true };
        [1.02f64, 1.2, 2.0].into_iter().any(|stretch| {
            let g = matrix!(i, j => if i == j { stretch.powf([1.0, -0.5, -0.5][i]) - 1.0 } else { 0.0 });
            let [before, after] = [&old, &new].map(|material| material.evaluate(&g, false).0);
            // J is 1 only to within rounding, which a great bulk modulus feels.
            (after - before).abs() > 1e-12 * before.abs() + 1e-24 * old.lame.bulk()
        })
    };
    names.into_iter().filter(acts).collect()
}

fn value_of(spec: &MaterialSpec, name: &str) -> f64 {
    if name == "mu" { spec.shear() } else { spec.params.get(name).copied().unwrap_or(f64::NAN) }
}

fn with_values(spec: &MaterialSpec, names: &[String], values: &[f64]) -> MaterialSpec {
    let mut new = spec.clone();
    for (name, &value) in names.iter().zip(values) {
        if name == "mu" {
            new.young = None;
            new.shear = Some(value);
            new.poisson = Some(spec.poisson());
            new.lambda = None;
        } else {
            new.params.insert(name.clone(), value);
        }
    }
    new
}

/// About `count` points, each the mean of equally many neighbours: stretch, stress, and the square root of the share of
/// the curve that it stands for.
fn averaged(points: &[[f64; 2]], count: usize) -> Vec<[f64; 3]> {
    let mean = |some: &[[f64; 2]]| {
        let of = |axis: usize| some.iter().map(|point| point[axis]).sum::<f64>() / some.len() as f64;
        [of(0), of(1), (some.len() as f64 / points.len() as f64).sqrt()]
    };
    // The two ends stand alone, since a material must reach them.
    let first = &points[..1];
    let inner = &points[1..points.len() - 1];
    let last = &points[points.len() - 1..];
    [first].into_iter().chain(inner.chunks(points.len().div_ceil(count))).chain([last]).map(mean).collect()
}

/// The weighted residuals of the stress. Their norm is the RMS difference.
fn residuals_at(material: &Material, curve: &Curve, points: &[[f64; 3]]) -> Option<DVector<f64>> {
    let stretches: Vec<f64> = points.iter().map(|point| curve.argument(point[0])).collect();
    let stresses = curve.test.stresses(material, curve.stress, &stretches);
    let weighted = points.iter().zip(stresses).map(|([_, measured, weight], stress)| (stress - measured) * weight);
    Some(DVector::from_iterator(points.len(), weighted)).filter(|residuals| residuals.norm().is_finite())
}

/// The unknowns as the search sees them: the logarithm of the shear modulus, and the others over their first sizes.
struct Search<'a> {
    spec: &'a MaterialSpec,
    names: Vec<String>,
    curve: &'a Curve,
    observer: &'a dyn Observer,
}

impl Search<'_> {
    fn unit(&self, name: &str) -> f64 {
        Some(value_of(self.spec, name).abs()).filter(|&size| size > 0.0).unwrap_or(1.0)
    }

    fn values(&self, at: &DVector<f64>) -> Vec<f64> {
        self.names.iter().zip(at).map(|(name, x)| self.unit(name) * if name == "mu" { x.exp() } else { *x }).collect()
    }

    /// Only a material that is stable at rest, and that a scene can hold, is a candidate.
    fn residuals_at(&self, at: &DVector<f64>, points: &[[f64; 3]]) -> Option<DVector<f64>> {
        let values = self.values(at);
        let is_in_range = values.iter().all(|value| *value == 0.0 || (1e-29..1e29).contains(&value.abs()));
        let material = with_values(self.spec, &self.names, &values).try_material().ok()?;
        let is_stable = material.typed().is_none_or(|typed| typed.rest.is_stable());
        (is_in_range && is_stable && !self.observer.wants_stop())
            .then(|| residuals_at(&material, self.curve, points))?
    }

    /// The material's own values for seed 0, and ever further from them for the others.
    fn start(&self, seed: u64, points: &[[f64; 3]]) -> Option<DVector<f64>> {
        let mut random = fastrand::Rng::with_seed(seed);
        let draw = |name: &String| {
            let own = value_of(self.spec, name) / self.unit(name);
            let spread = 4.0 * seed as f64 / STARTS as f64;
            let sign = if seed > 0 && random.u8(..6) == 0 { -1.0 } else { 1.0 };
            if name == "mu" { 0.0 } else { sign * own * (spread * (2.0 * random.f64() - 1.0)).exp() }
        };
        let mut at = DVector::from_iterator(self.names.len(), self.names.iter().map(draw));
        // Where the stress is proportional to the shear modulus, this is its best value.
        if self.names[0] == "mu" {
            let measured = DVector::from_iterator(points.len(), points.iter().map(|point| point[1] * point[2]));
            let model = self.residuals_at(&at, points)? + &measured;
            at[0] = Some((measured.dot(&model) / model.norm_squared()).ln()).filter(|log| log.is_finite())?;
        }
        Some(at)
    }

    fn estimates(&self, at: &DVector<f64>, points: &[[f64; 3]], error: f64) -> Vec<Estimate> {
        let residuals = |at: &DVector<f64>| self.residuals_at(at, points);
        let slopes = residuals(at).map(|here| jacobian(&residuals, at, &here));
        let degrees_of_freedom = self.curve.points.len() - self.names.len();
        // An unknown's standard error follows from the part of its Jacobian column that is orthogonal to the others.
        let spread = |unknown: usize| {
            let slopes = slopes.as_ref().filter(|_| degrees_of_freedom > 0)?;
            let own = slopes.column(unknown).into_owned();
            let mut others = slopes.clone();
            others.column_mut(unknown).fill(0.0);
            for mut column in others.column_iter_mut() {
                column.try_normalize_mut(0.0);
            }
            let mix = others.clone().svd(true, true).solve(&own, 1e-7).ok()?;
            let alone = (&own - others * mix).norm();
            (alone > 1e-5 * own.norm()).then(|| error / (degrees_of_freedom as f64).sqrt() / alone)
        };
        let estimate = |(unknown, (name, value)): (usize, (&String, f64))| {
            let unit = if name == "mu" { value } else { self.unit(name) };
            Estimate { name: name.clone(), value, standard_error: spread(unknown).map(|spread| spread * unit) }
        };
        self.names.iter().zip(self.values(at)).enumerate().map(estimate).collect()
    }
}

/// Fits all the [`unknowns`] of a validated spec but those that are `held`.
pub fn fit_material(
    spec: &MaterialSpec,
    curve: &Curve,
    held: &[String],
    observer: &dyn Observer,
) -> Result<MaterialFit, InputError> {
    if curve.test == Test::Volume {
        return Err(
            "a `volume` test tells the bulk modulus, which a fit keeps; set `bench.test` to the curve's own".into()
        );
    }
    let mut names = unknowns(spec);
    for name in held.iter().map(|name| name.to_lowercase()) {
        let name = match name.as_str() {
            own if spec.params.contains_key(own) => own,
            "mu" | "shear" | "young" => "mu",
            other => return Err(format!("the material has no `{other}` to hold; {}", suggestion(other, &names)).into()),
        };
        names.retain(|unknown| unknown != name);
    }
    if names.is_empty() {
        return Err("the material has no constant left that the curve could tell".into());
    } else if curve.points.len() < names.len() {
        return Err(format!("{} points cannot tell {} constants", curve.points.len(), names.len()).into());
    }
    let search = Search { spec, names, curve, observer };
    let [few, many, all] = [SEARCH_POINTS, FINISH_POINTS, usize::MAX].map(|count| averaged(&curve.points, count));
    let descend = |start, iterations| minimise(&|at| search.residuals_at(at, &few), start, iterations);
    let starts = if search.names == ["mu"] { 1 } else { STARTS };
    let mut found: Vec<_> =
        (0..starts).into_par_iter().filter_map(|seed| descend(search.start(seed, &few)?, 15)).collect();
    if let Some((_, others)) = found.split_first_mut() {
        others.sort_by(|a, b| a.1.total_cmp(&b.1));
    }
    found = found.into_par_iter().take(FINALISTS).filter_map(|(start, _)| descend(start, 80)).collect();
    // Among equally good minima, the one reached from the material's own values is preferred.
    let least = found.iter().map(|(_, squares)| *squares).fold(f64::INFINITY, f64::min);
    let negligible = 1e-16 * few.iter().map(|point| (point[1] * point[2]).powi(2)).sum::<f64>();
    let rank = |squares: f64| squares.max(1.02 * least + negligible);
    found.sort_by(|a, b| rank(a.1).total_cmp(&rank(b.1)));

    let error_of = |spec: &MaterialSpec| Some(residuals_at(&spec.try_material().ok()?, curve, &all)?.norm());
    let finish = |(start, _)| {
        let (at, _) = minimise(&|at| search.residuals_at(at, &many), start, 500)?;
        let material = with_values(spec, &search.names, &search.values(&at));
        let error_after = error_of(&material)?;
        let fitted = search.estimates(&at, &many, error_after);
        Some(MaterialFit { material, fitted, error_before: error_of(spec), error_after, points: all.len() })
    };
    Ok(found.into_iter().find_map(finish).ok_or_else(|| {
let low = all[0][0];
let high = all[all.len() - 1][0];
        format!("with no constants that were tried is this energy stable at rest and able to go from a stretch of {low:.3} to {high:.3}")
    })?)
}
