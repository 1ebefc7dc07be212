//! Jobs made of whole runs, for the command line and the window alike.

mod bench;
mod compare;
mod error;
mod film;
mod fit;
mod import;
pub mod lab;
mod open;
mod pages;
mod picture;
mod results;
mod run;
mod sweep;

pub use bench::{largest_real_time_slab, lattice_rates};
pub use compare::{Comparison, overlay, volume_change};
pub use error::Error;
pub use film::film;
pub use fit::fit;
pub use import::{Import, Units, Up};
pub use open::{Source, open, worlds};
pub use picture::{Progress, Shot, pane, picture, style};
pub use run::{RunOptions, SolveTotals, Summary, run};
pub use sweep::{Shard, Sweep, SweepOptions, Variation};
