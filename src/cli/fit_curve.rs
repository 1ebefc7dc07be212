//! `pliant fit`, for the material of a finite-element body.

use super::output::print_line;
use crate::frame::format_number;
use crate::scene::{BenchSpec, Part, Setup, value_of};
use crate::study::Error;
use crate::study::lab::{Curve, Specimen, fit_material};
use std::path::PathBuf;

#[derive(clap::Args, Default, PartialEq)]
#[group(id = "material")]
#[command(next_help_heading = "For a FEM body")]
pub struct Arguments {
    /// A measured curve of the scene's bench.test, as CSV [default: the scene's bench.curve]
    #[arg(long, value_name = "FILE")]
    curve: Option<PathBuf>,
    /// Keep this parameter, or mu, as it is (repeatable)
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    hold: Vec<String>,
    /// The specimen's gauge length in metres, if the curve gives displacement
    #[arg(long, value_name = "M", value_parser = size)]
    length: Option<f64>,
    /// Its cross-section in square metres, if the curve gives force
    #[arg(long, value_name = "M2", value_parser = size)]
    area: Option<f64>,
}

fn size(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|size| (1e-30..1e30).contains(size)).ok_or("it must be a number above zero")
}

pub fn main(arguments: &Arguments, setup: &Setup, part: &Part, json: bool) -> Result<(), Error> {
    let bench = setup.scene.bench.clone().unwrap_or_default();
    let (length, area) = (arguments.length.or(bench.length), arguments.area.or(bench.area));
    let curve = match &arguments.curve {
        Some(file) => {
            Some(Curve::read(file, Specimen { length, area }).map(|curve| Curve { test: bench.test, ..curve }))
        }
        None => Curve::of(&BenchSpec { length, area, ..bench }, &setup.scene.folder),
    };
    let missing = || format!("the material of `{}` is fitted to a measured curve; give --curve FILE.csv", part.name);
    let curve = curve.unwrap_or_else(|| Err(missing().into())).map_err(Error::bad_input)?;
    let fit = fit_material(&part.material, &curve, &arguments.hold, &()).map_err(Error::bad_input)?;
    if json {
        let mut object = serde_json::to_value(&fit).expect("a fit is plain data");
        object["material"].as_object_mut().expect("it is a table").retain(|_, value| !value.is_null());
        object["notes"] = curve.notes.into();
        object["variant"] = setup.name.clone().into();
        object["test"] = serde_json::to_value(curve.test).expect("a test is a name");
        print_line(object);
        return Ok(());
    }
    let variant = setup.name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
    print_line(format!("{variant}material = {}", value_of(&fit.material)));
    for estimate in &fit.fitted {
        print_line(format!("  {} = {estimate}", estimate.name));
    }
    let before = fit.error_before.map(|error| format!("{} Pa before, ", format_number(error))).unwrap_or_default();
    print_line(format!(
        "  RMS difference from {} points: {before}{} Pa after",
        fit.points,
        format_number(fit.error_after)
    ));
    print_line(format!("  Fitted as the test {}.", value_of(&curve.test)));
    for note in &curve.notes {
        print_line(format!("  {note}"));
    }
    Ok(())
}
