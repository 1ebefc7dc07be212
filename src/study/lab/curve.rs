//! A measured curve, in stretch and pascals.

use super::columns::{Column, Quantity};
use super::table::Table;
use crate::error::InputError;
use crate::material::bench::{Stress, Test};
use crate::mesh::read::read_bytes;
use crate::scene::{BenchSpec, STRETCH_LIMITS};
use std::path::Path;

const MAX_BYTES: u64 = 64 << 20;

/// No elastomer stretches this far, so such a strain without a unit is in percent, or is something else.
const IMPLAUSIBLE_STRAIN: f64 = 12.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    /// A file does not say, so it is uniaxial until a scene does.
    pub test: Test,
    /// Stretch and stress, in ascending order of stretch. In simple shear the "stretch" is 1 + the amount of shear.
    pub points: Vec<[f64; 2]>,
    pub stress: Stress,
    /// Which columns were read, what was assumed, and what was left out.
    pub notes: Vec<String>,
}

/// The sizes that turn displacement into strain and force into stress, in metres and square metres.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Specimen {
    pub length: Option<f64>,
    pub area: Option<f64>,
}

impl Curve {
    /// The measured curve of a scene in `folder`, if it has one.
    pub fn of(bench: &BenchSpec, folder: &Path) -> Option<Result<Self, InputError>> {
        let specimen = Specimen { length: bench.length, area: bench.area };
        let curve = match &bench.curve {
            Some(file) => Self::read(&folder.join(file.to_string_lossy().replace('\\', "/")), specimen),
            None if bench.points.is_empty() => return None,
            None => Self::sorted(bench.points.clone(), Stress::Nominal, Vec::new()),
        };
        Some(curve.map(|curve| Self { test: bench.test, ..curve }))
    }

    /// What [`Test::stresses`] takes for the stretch of one of its points.
    pub fn argument(&self, stretch: f64) -> f64 {
        if self.test == Test::SimpleShear { stretch - 1.0 } else { stretch }
    }

    pub fn read(path: &Path, specimen: Specimen) -> Result<Self, InputError> {
        let parse = |bytes: Vec<u8>| Self::parse(&encoding_rs::UTF_8.decode(&bytes).0, specimen);
        Ok(read_bytes(path, MAX_BYTES)
            .map_err(InputError::from)
            .and_then(parse)
            .map_err(|cause| format!("{}: {cause}", path.display()))?)
    }

    pub fn parse(text: &str, specimen: Specimen) -> Result<Self, InputError> {
        if text.contains('\0') {
            return Err("this is not a text file; save the sheet as CSV".into());
        }
        let Table { columns: [deformation, load], rows, incomplete } = Table::find(text)?;
        let [deformation_factor, load_factor] = [factor(&deformation, specimen)?, factor(&load, specimen)?];
        let mut points = Vec::with_capacity(rows.len());
        for &(line, [x, y]) in &rows {
            let stretch = match deformation.quantity {
                Quantity::Stretch => x * deformation_factor,
                _ if deformation.is_true => (x * deformation_factor).exp(),
                _ => 1.0 + x * deformation_factor,
            };
            let [least, greatest] = STRETCH_LIMITS;
            if deformation.quantity == Quantity::Strain && deformation.unit.is_none() && x > IMPLAUSIBLE_STRAIN {
                return Err(format!(
                    "line {line}: a strain of {x} is too large; if it is in percent, head it `Strain (%)`"
                )
                .into());
            } else if !(least..=greatest).contains(&stretch) {
                let cure = "head a column of strains `Strain`, or `Strain (%)`";
                return Err(format!(
                    "line {line}: {x} is a stretch of {stretch}, outside {least} to {greatest}; {cure}"
                )
                .into());
            } else if (y * load_factor).abs() > 1e30 {
                return Err(format!("line {line}: {y:e} is too large for a stress").into());
            }
            points.push([stretch, y * load_factor]);
        }
        let mut notes = vec![match deformation.heading.is_empty() {
            true => "The file has no headings, so its columns were taken as stretch and stress.".into(),
            false => format!("Read from the columns “{}” and “{}”.", deformation.heading, load.heading),
        }];
        if load.unit.is_none() {
            notes.push("The stress has no unit, so it was taken to be in Pa.".into());
        }
        if incomplete > 0 {
            notes.push(format!("Rows with a value missing were left out: {incomplete}."));
        }
        if let Some(peak) = rupture(&points) {
            notes.push(format!("The specimen breaks after line {}, so the rest was left out.", rows[peak].0));
            points.truncate(peak + 1);
        }
        let unloaded = points.iter().min_by(|a, b| a[1].abs().total_cmp(&b[1].abs()));
        if deformation.heading.is_empty() && unloaded.is_some_and(|point| (point[0] - 1.0).abs() > 0.25) {
            return Err("the first column is not 1 where the stress is least, so it is no stretch; add a row of \
                        headings, such as `Strain (%)` and `Stress (MPa)`"
                .into());
        }
        Self::sorted(points, if load.is_true { Stress::True } else { Stress::Nominal }, notes)
    }

    fn sorted(mut points: Vec<[f64; 2]>, stress: Stress, notes: Vec<String>) -> Result<Self, InputError> {
        if points.len() < 2 {
            return Err("a curve needs two points at least".into());
        } else if points.iter().map(|[stretch, stress]| (stretch - 1.0) * stress).sum::<f64>() <= 0.0 {
            return Err("the stress does not rise with the stretch; both strain and stress are positive in tension, \
                        and negative in compression"
                .into());
        }
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        Ok(Self { test: Test::Uniaxial, points, stress, notes })
    }
}

/// What a column's numbers are multiplied by, to give a stretch, a strain or pascals.
fn factor(column: &Column, specimen: Specimen) -> Result<f64, String> {
    let heading = &column.heading;
    if let Some(unit) = column.unknown_unit() {
        return Err(format!("the unit `{unit}` of `{heading}` is not known; use %, mm, N, Pa, kPa, MPa, N/mm² or psi"));
    }
    let (size, needs) = match column.quantity {
        Quantity::Displacement => (specimen.length, "a displacement, so give the specimen's gauge `length`"),
        Quantity::Force => (specimen.area, "a force, so give the `area` of the specimen's cross-section"),
        _ => return Ok(column.unit.unwrap_or(1.0)),
    };
    let unit = column.unit.ok_or_else(|| format!("`{heading}` has no unit; add one, such as (%), (mm) or (N)"))?;
    Ok(unit / size.ok_or_else(|| format!("`{heading}` is {needs}"))?)
}

/// The index of the peak, if the specimen breaks there: the stress ends below half the peak, with no unloading.
fn rupture(points: &[[f64; 2]]) -> Option<usize> {
    let (peak, &[stretch, stress]) = points.iter().enumerate().max_by(|a, b| a.1[1].total_cmp(&b.1[1]))?;
    let goes_on = points[peak..].iter().all(|point| point[0] - 1.0 > 0.9 * (stretch - 1.0));
    (stretch > 1.0 && stress > 0.0 && goes_on && points.last()?[1] < stress / 2.0).then_some(peak)
}
