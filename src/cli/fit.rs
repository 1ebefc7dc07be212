//! `pliant fit`

use super::common::Common;
use super::fit_curve;
use super::output::{print_line, progress_bar};
use crate::body::Observer;
use crate::frame::format_number;
use crate::scene::suggestion;
use crate::study::{self, Error};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .toml scene or the name of a gallery scene
    scene: PathBuf,
    /// The body to fit, or BODY.REGION
    #[arg(long, value_name = "NAME")]
    body: String,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    material: fit_curve::Arguments,
}

struct FitProgress(indicatif::ProgressBar);

impl Observer for FitProgress {
    fn preparing(&self, _: &str, share: f64) {
        self.0.set_position((100.0 * share) as u64);
    }
}

/// A scene with variants gives a result for each, one to a line.
pub fn main(Arguments { scene, body, json, common, material }: Arguments) -> Result<(), Error> {
    common.with_scene(&scene, |_, setups, model_cache| {
        for setup in setups {
            let parts = setup.scene.parts();
            if let Some(part) = parts.iter().find(|part| part.name == body) {
                fit_curve::main(&material, setup, part, json)?;
                continue;
            } else if material != fit_curve::Arguments::default() {
                let hint = suggestion(&body, &parts.iter().map(|part| &part.name).collect::<Vec<_>>());
                return Err(Error::BadInput(format!("error: --body {body}: only a FEM body is fitted to a curve; {hint}")));
            }
            let fit = study::fit(setup, model_cache, &body, &FitProgress(progress_bar(100)))?;
            let variant = setup.name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
            let [before, after] = [fit.error_before, fit.error_after].map(format_number);
            print_line(match json {
                true => serde_json::to_string(&fit).expect("a fit is plain numbers"),
                false => format!(
                    "{variant}contact = {{ ks = {}, kd = {}, mu = {} }}\n  RMS distance from the twin: {before} m before, {after} m after",
                    fit.ks, fit.kd, fit.mu
                ),
            });
        }
        Ok(())
    })
}
