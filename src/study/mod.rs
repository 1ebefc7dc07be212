//! Jobs made of whole runs, for the command line and the window alike.

mod bench;
mod compare;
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
pub use compare::{Comparison, arranged, volume_change};
pub use film::film;
pub use fit::fit;
pub use import::{Import, Units, Up};
pub use open::{Source, open};
pub use picture::{Progress, Shot, pane, picture};
pub use run::{RunOptions, Summary, run};
pub use sweep::{Sweep, SweepOptions, Variation};

use crate::scene::Setup;
use crate::world::{self, Workshop, World};
use std::sync::Arc;

/// Why a job was not done. The text is the whole message for the user.
#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    BadInput(String),
    Failed(String),
}

impl Error {
    /// `cause` is what follows "error: ", here and in [`Self::failed`].
    pub fn bad_input(cause: impl std::fmt::Display) -> Self {
        Self::BadInput(format!("error: {cause}"))
    }

    pub fn failed(cause: impl std::fmt::Display) -> Self {
        Self::Failed(format!("error: {cause}"))
    }

    /// A world's error, pointing into the document that the world came from.
    pub fn explain(error: world::Error, setup: &Setup) -> Self {
        let variant = setup.name.as_ref().map(|name| format!("in variant `{name}`, ")).unwrap_or_default();
        match error {
            world::Error::Input(fault) => {
                Self::BadInput(setup.document.explain(&fault.at.fault(variant + &fault.message)))
            }
            world::Error::Failed(cause) => Self::Failed(format!("error: {variant}{cause}")),
            world::Error::Interrupted => Self::stopped(),
        }
    }

    fn stopped() -> Self {
        Self::Failed("error: the run was stopped".into())
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (Self::BadInput(message) | Self::Failed(message)) = self;
        formatter.write_str(message)
    }
}

impl std::error::Error for Error {}

/// A world for each setup, not yet solved.
pub fn worlds(setups: &[Setup], workshop: &Arc<Workshop>) -> Result<Vec<World>, Error> {
    let build = |setup: &Setup| {
        World::new(setup.scene.clone(), workshop.clone()).map_err(|fault| Error::explain(fault.into(), setup))
    };
    setups.iter().map(build).collect()
}
