//! The options that several subcommands share.

use super::output::MeshingBar;
use crate::export::has_extension;
use crate::scene::{Document, MAX_FRAMES, Setup};
use crate::study::{self, Error, Import, Source, Units, Up};
use crate::world::{Backend, ModelCache};
use clap::builder::{PossibleValue, RangedU64ValueParser};
use clap::{Args, ValueEnum};
use std::path::Path;
use std::sync::Arc;

/// What every command that takes a scene also takes.
#[derive(Args)]
pub struct Common {
    /// Change one value of the scene, such as beam.material.model=arap (repeatable)
    #[arg(long = "set", value_name = "PATH=VALUE")]
    pub assignments: Vec<String>,
    /// How many threads to compute on [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Where lattices are computed; the other solvers always use the CPU
    #[arg(long, value_enum, default_value = "auto")]
    pub backend: Backend,
    /// The unit of length of a mesh file that is given as the scene [default: m, or what a 3MF file states]
    #[arg(long, value_enum)]
    units: Option<Units>,
    /// The axis of that file which points up [default: y, or z for 3MF]
    #[arg(long, value_enum)]
    up: Option<Up>,
}

impl Common {
    pub fn start_threads(&self) -> Result<(), Error> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, usize::from));
        pool.build_global()
            .map_err(|cause| Error::Failed(format!("error: cannot start threads: {cause}; try fewer --threads")))
    }

    /// The source, with `--units` and `--up` applied to it.
    pub fn imported(&self, source: Source) -> Result<Source, Error> {
        let import = Import { units: self.units, up: self.up };
        match source {
            Source::MeshFile(path, _) => Ok(Source::MeshFile(path, import)),
            source if matches!(import, Import { units: None | Some(Units::M), up: None | Some(Up::Y) }) => Ok(source),
            _ => Err(Error::BadInput(
                "error: --units and --up are for a mesh file; in a scene, set a body's `scale` and `rotation`".into(),
            )),
        }
    }

    /// Opens a scene and does `job` with it, on the pool's threads, where handing out work is cheapest.
    pub fn with_document(
        &self,
        scene: &Path,
        job: impl FnOnce(&Source, &Document, &Arc<ModelCache>) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        self.start_threads()?;
        rayon::scope(|_| {
            let source = self.imported(Source::named(scene)?)?;
            let model_cache = Arc::new(ModelCache::new(self.backend));
            job(&source, &study::open(&source, &self.assignments, &model_cache)?, &model_cache)
        })
    }

    /// The same, with the scene read into its variants.
    pub fn with_scene(
        &self,
        scene: &Path,
        job: impl FnOnce(&Source, &[Setup], &Arc<ModelCache>) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        self.with_document(scene, |source, document, model_cache| {
            let setups = document.setups().map_err(Error::refused)?;
            let bar = MeshingBar::new();
            let _meshes = study::for_each_scene(&setups, |scene| model_cache.refine_ahead(scene, &bar))?;
            drop(bar);
            job(source, &setups, model_cache)
        })
    }
}

pub fn require_extension(out: &Path, wanted: &str) -> Result<(), Error> {
    match has_extension(out, &[wanted]) {
        true => Ok(()),
        false => Err(Error::BadInput(format!("error: --out {}: the name must end in .{wanted}", out.display()))),
    }
}

pub fn frame_number() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(..=MAX_FRAMES as u64)
}

impl ValueEnum for Backend {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Auto, Self::Cpu, Self::Gpu]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::Auto => PossibleValue::new("auto").help("A real GPU for a large lattice, and otherwise the CPU"),
            Self::Cpu => PossibleValue::new("cpu"),
            Self::Gpu => PossibleValue::new("gpu").help("Any GPU, even one made of software"),
        })
    }
}

impl ValueEnum for Units {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::M, Self::Cm, Self::Mm, Self::In]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(match self {
            Self::M => "m",
            Self::Cm => "cm",
            Self::Mm => "mm",
            Self::In => "in",
        }))
    }
}

impl ValueEnum for Up {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::X, Self::Y, Self::Z]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(match self {
            Self::X => "x",
            Self::Y => "y",
            Self::Z => "z",
        }))
    }
}
