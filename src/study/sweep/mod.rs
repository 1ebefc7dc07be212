//! One run for each combination of some values, and one row for each run.

mod fingerprint;
mod options;
mod table;

pub use options::{Shard, SweepOptions, Variation};

use super::Error;
use crate::export::rows::{digits, text_cell};
use crate::frame::Measurements;
use crate::scene::{Document, Setup};
use crate::sync::lock;
use crate::world::{Command, ModelCache, World};
use fingerprint::fingerprint;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use table::Table;

const MAX_RUNS: usize = 1_000_000;

/// A sweep that is ready to run.
pub struct Sweep<'a> {
    document: &'a Document,
    options: &'a SweepOptions,
    /// The names of the scene's variants, each of which is a run.
    variants: Vec<Option<String>>,
    table: Table,
    /// The numbers, from 0, of this shard's runs that have no result yet.
    pub waiting: Vec<usize>,
    /// How many of its runs have one.
    pub done_before: usize,
}

impl<'a> Sweep<'a> {
    /// Checks the request, and reads what an earlier start of the same sweep has finished.
    pub fn new(document: &'a Document, options: &'a SweepOptions) -> Result<Self, Error> {
        let to_error = |cause: String| Error::BadInput(format!("error: --vary: {cause}"));
        let variations = &options.variations;
        let setups = document.setups().map_err(Error::refused)?;
        let count = variations.iter().fold(setups.len(), |count, varied| count.saturating_mul(varied.values.len()));
        if count > MAX_RUNS {
            return Err(to_error(format!("that makes more than {MAX_RUNS} runs")));
        }
        for (index, varied) in variations.iter().enumerate() {
            if variations[..index].iter().any(|earlier| earlier.path.eq_ignore_ascii_case(&varied.path)) {
                return Err(to_error(format!("`{}` is given twice; put all its values in one list", varied.path)));
            }
        }
        let variants: Vec<_> = setups.iter().map(|setup| setup.name.clone()).collect();
        // A typo in a path fails every run. It is found here, before the folder's results are moved aside.
        let read = |run: usize| setup(document, variations, variants.len(), run);
        let valid = (0..count).step_by(count.div_ceil(1000)).find_map(|run| read(run).ok());
        valid.map_or_else(|| read(0), Ok)?;

        let mut leading: Vec<String> = variations.iter().map(|varied| text_cell(&varied.path)).collect();
        leading.extend(variants[0].is_some().then(|| "variant".into()));
        let table = Table::new(&options.out, leading, fingerprint(document, &setups, options), options.shard);
        let done = table.open().map_err(Error::BadInput)?;
        let own = (options.shard.number - 1..count).step_by(options.shard.count);
        let (before, waiting): (Vec<usize>, _) = own.partition(|run| done.contains(run));
        Ok(Self { document, options, variants, table, waiting, done_before: before.len() })
    }

    pub fn file(&self) -> PathBuf {
        self.table.file()
    }

    /// Does the waiting runs on the present thread pool's share of cores. Each row is in the file before `on_run` is
    /// called, with the error if it failed. A failed run stops no other; only a file that cannot be written does.
    pub fn run(
        &self,
        model_cache: &Arc<ModelCache>,
        on_run: &(dyn Fn(usize, Option<&Error>) + Sync),
    ) -> Result<(), Error> {
        // Parallel runs never wait for each other, so threads go to separate runs first, and only then within a run.
        let threads = rayon::current_num_threads();
        let workers = threads.min(self.waiting.len());
        let next = AtomicUsize::new(0);
        let write_error = Mutex::new(None);
        let work = || {
            while let Some(&run) = self.waiting.get(next.fetch_add(1, Relaxed)).filter(|_| lock(&write_error).is_none())
            {
                let outcome = self.simulate(run, model_cache);
                match self.record(run, &outcome) {
                    Ok(()) => on_run(run, outcome.as_ref().err()),
                    Err(message) => *lock(&write_error) = Some(message),
                }
            }
        };
        let worker =
            |index: usize| match rayon::ThreadPoolBuilder::new().num_threads((threads + index) / workers).build() {
                Ok(pool) => pool.install(work),
                Err(cause) => {
                    *lock(&write_error) = Some(format!("error: cannot start threads: {cause}; try fewer --threads"))
                }
            };
        std::thread::scope(|scope| (0..workers).for_each(|number| drop(scope.spawn(move || worker(number)))));
        let write_error = lock(&write_error).take();
        write_error.map_or_else(|| self.table.sort(), Err).map_err(Error::Failed)
    }

    fn simulate(&self, run: usize, model_cache: &Arc<ModelCache>) -> Result<Measurements, Error> {
        let setup = setup(self.document, &self.options.variations, self.variants.len(), run)?;
        let explain = |error| Error::explain(error, &setup);
        let mut world = World::new(setup.scene.clone(), model_cache.clone()).map_err(|error| explain(error.into()))?;
        let steps = std::iter::repeat_n(Command::Step, self.options.frames.unwrap_or(setup.scene.last_frame()));
        [Command::Settle]
            .into_iter()
            .chain(steps)
            .try_for_each(|command| world.apply(command, &()))
            .map_err(explain)?;
        Ok(world.frame().history_row(true))
    }

    fn record(&self, run: usize, outcome: &Result<Measurements, Error>) -> Result<(), String> {
        let values = values(&self.options.variations, run / self.variants.len());
        let leading = values.into_iter().chain(self.variants[run % self.variants.len()].as_deref()).map(text_cell);
        let measured =
            outcome.as_ref().map(|row| row.0.iter().map(|(name, value)| (name.clone(), digits(*value))).collect());
        let first_line = |error: &Error| {
            text_cell(error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: "))
        };
        self.table.add(run, leading.collect(), measured.map_err(first_line))
    }
}

/// The value of each variation in a combination. The last one changes fastest.
fn values(variations: &[Variation], mut combination: usize) -> Vec<&str> {
    let mut values = vec![""; variations.len()];
    for (value, varied) in values.iter_mut().zip(variations).rev() {
        *value = &varied.values[combination % varied.values.len()];
        combination /= varied.values.len();
    }
    values
}

fn setup(document: &Document, variations: &[Variation], variants: usize, run: usize) -> Result<Setup, Error> {
    let mut document = document.clone();
    for (varied, value) in variations.iter().zip(values(variations, run / variants)) {
        document.override_by("--vary", &format!("{}={value}", varied.path)).map_err(Error::refused)?;
    }
    let setup = document.setups().map_err(Error::refused)?.into_iter().nth(run % variants);
    setup.ok_or_else(|| Error::BadInput("error: --vary cannot change the list of variants".into()))
}
