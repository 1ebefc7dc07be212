//! `pliant run`

use super::common::{Common, frame_number};
use super::output::{pieces, print_line, progress_bar};
use crate::frame::{Stepping, format_number, format_share};
use crate::study::{self, Error, RunOptions, SolveTotals, Summary};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .toml scene, the name of a gallery scene, or a mesh file
    scene: PathBuf,
    /// Simulate frames 0 to N [default: the scene's duration]
    #[arg(long, value_name = "N", value_parser = frame_number())]
    frames: Option<usize>,
    /// Write history.csv, meshes and the scene to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write meshes at every K-th frame and the last; 0 for the last only
    #[arg(long, value_name = "K", default_value = "1")]
    every: usize,
    #[command(flatten)]
    common: Common,
}

pub fn main(Arguments { scene, frames, out, every, common }: Arguments) -> Result<(), Error> {
    common.with_scene(&scene, |source, setups, model_cache| {
        let bar = progress_bar(setups.iter().map(|setup| frames.unwrap_or(setup.scene.last_frame()) + 1).sum());
        let options = RunOptions { frames, out, every, given: source.scene_file().map(PathBuf::from) };
        let summaries = study::run(setups, model_cache, &options, &|| bar.inc(1));
        drop(bar);
        summaries?.iter().for_each(print);
        Ok(())
    })
}

fn print(summary: &Summary) {
    let Summary { last, seconds, .. } = summary;
    let variant = summary.variant.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
    let each = format_number(1e3 * seconds / (last.index + 1) as f64);
    print_line(format!("{variant}frames 0 to {} ({} s), {each} ms a frame", last.index, format_number(last.time)));
    for (body, &SolveTotals { iterations, max_inverted }) in last.bodies.iter().zip(&summary.totals) {
        let mesh = body.state.mesh();
        let value = |name| format_number(body.measurements.get(name).unwrap_or(0.0));
        let cells = mesh.cell_count();
        let kind = body.state.element_kind().map(|kind| format!("{kind} ")).unwrap_or_default();
        let pieces = pieces(mesh.piece_count());
        print_line(format!(
            "  {}: {cells} {kind}elements in {pieces}, elastic energy {} J",
            body.name,
            value("elastic_energy")
        ));
        if let Some(error) = body.mesh_error() {
            print_line(format!("    mesh error: about {} of that energy", format_share(error)));
        }
        let now = body.status.convergence.unwrap_or_default();
        let residual = format_number(now.residual);
        let at_end = now.inverted;
        if body.measurements.get("iterations").is_some() {
            print_line(format!(
                "    {iterations} iterations, last residual {residual}; inverted elements: {at_end}, and {max_inverted} at most"
            ));
        } else if max_inverted > 0 {
            print_line(format!("    inverted elements: {at_end}, and {max_inverted} at most"));
        }
        if let Some(Stepping { dt, limit, on_gpu }) = body.status.stepping {
            let place = if on_gpu { "GPU" } else { "CPU" };
            let bound =
                if limit.is_finite() { format!(", stable up to {} s", format_number(limit)) } else { String::new() };
            print_line(format!(
                "    {} points on the {place}; steps of {} s{bound}",
                mesh.points.len(),
                format_number(dt)
            ));
        }
        for note in mesh.notes.iter().chain(&body.status.notes) {
            print_line(format!("    {note}"));
        }
    }
    if let Some(Stepping { dt, .. }) = last.rigid.stepping {
        let bodies = || last.rigid.bodies.iter().filter(|body| body.twin_of.is_none());
        let count = bodies().count();
        let resting = bodies().filter(|body| body.asleep).count();
        print_line(format!("  rigid bodies: {count}, of which {resting} at rest; steps of {} s", format_number(dt)));
    }
    for note in &last.notes {
        print_line(format!("  {note}"));
    }
    if let Some(file) = &summary.scene_file {
        print_line(format!("  results are beside {}, which repeats the run", file.display()));
    }
}
