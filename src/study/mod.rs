//! Jobs made of whole runs, for the command line and the window alike.

mod bench;
#[cfg(feature = "gpu")]
mod compare;
mod error;
#[cfg(feature = "gpu")]
mod film;
mod fit;
mod import;
pub mod lab;
mod open;
mod pages;
#[cfg(feature = "gpu")]
mod picture;
mod results;
mod run;
mod sweep;

#[cfg(feature = "gpu")]
pub use compare::{Comparison, volume_change};
pub use error::Error;
#[cfg(feature = "gpu")]
pub use film::film;
pub use fit::fit;
pub use import::{Import, Units, Up};
pub use open::{Source, for_each_scene, open, worlds};
#[cfg(feature = "gpu")]
pub use picture::{Progress, Shot, pane, picture, style};
pub use run::{RunOptions, SolveTotals, Summary, run};
pub use sweep::{Shard, Sweep, SweepOptions, Variation};

pub(crate) use bench::{largest_real_time_slab, lattice_rates};
#[cfg(feature = "gpu")]
pub(crate) use compare::overlay;
