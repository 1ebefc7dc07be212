//! `pliant sweep`

use super::common::{Common, frame_number};
use super::output::{print_line, progress_bar};
use crate::study::{Error, Shard, Sweep, SweepOptions, Variation};
use crate::sync::lock;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .toml scene, the name of a gallery scene, or a mesh file
    scene: PathBuf,
    /// The values that a path takes, such as beam.material.young=1e5,1e6 (repeatable)
    #[arg(long, value_name = "PATH=A,B,C", required = true)]
    vary: Vec<Variation>,
    /// Write sweep.csv to this folder. The same command again does only the runs that it lacks
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Do only part I of N, counted from 1. The parts may share one folder
    #[arg(long, value_name = "I/N", default_value = "1/1", value_parser = shard)]
    shard: Shard,
    /// Simulate frames 0 to N [default: the scene's duration]
    #[arg(long, value_name = "N", value_parser = frame_number())]
    frames: Option<usize>,
    #[command(flatten)]
    common: Common,
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let parse = |(number, count): (&str, &str)| {
        Some(Shard { number: number.trim().parse().ok()?, count: count.trim().parse().ok()? })
    };
    let shard = text.split_once('/').and_then(parse);
    shard.filter(|shard| (1..=shard.count).contains(&shard.number)).ok_or("write it as I/N, with I from 1 to N")
}

pub fn main(Arguments { scene, vary, out, shard, frames, common }: Arguments) -> Result<(), Error> {
    let options = SweepOptions { variations: vary, frames, out, shard };
    common.with_document(&scene, |_, document, model_cache| {
        let sweep = Sweep::new(document, &options)?;
        let bar = progress_bar(sweep.waiting.len());
        let failures = Mutex::new(Vec::new());
        sweep.run(model_cache, &|run, failure| {
            if let Some(error) = failure {
                bar.suspend(|| drop(writeln!(std::io::stderr(), "run {}: {error}", run + 1)));
                lock(&failures).push(error.clone());
            }
            bar.inc(1);
        })?;
        drop(bar);
        let failures = lock(&failures);
        let file = sweep.file();
        let before =
            if sweep.done_before > 0 { format!(", and {} were done before", sweep.done_before) } else { String::new() };
        print_line(format!(
            "{} runs done{before}; their rows are in {}",
            sweep.waiting.len() - failures.len(),
            file.display()
        ));
        let message =
            format!("error: {} of {} runs failed, and their rows say why", failures.len(), sweep.waiting.len());
        if failures.is_empty() {
            Ok(())
        } else if failures.iter().any(|error| matches!(error, Error::BadInput(_))) {
            Err(Error::BadInput(message))
        } else {
            Err(Error::Failed(message))
        }
    })
}
