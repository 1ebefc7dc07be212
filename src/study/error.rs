//! Why a job was not done.

use crate::scene::Setup;
use crate::world;

/// The text is the whole message for the user.
#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    BadInput(String),
    Failed(String),
}

impl Error {
    /// Bad input whose message is already whole.
    pub fn refused(message: impl Into<String>) -> Self {
        Self::BadInput(message.into())
    }

    /// `cause` is what follows "error: ", here and in [`Self::failed`].
    pub fn bad_input(cause: impl std::fmt::Display) -> Self {
        Self::BadInput(format!("error: {cause}"))
    }

    pub fn failed(cause: impl std::fmt::Display) -> Self {
        Self::Failed(format!("error: {cause}"))
    }

    /// Refuses `what`, which needs a Cargo feature that this build lacks.
    pub fn missing_feature(what: &str, feature: &str) -> Self {
        Self::bad_input(format!("{what} needs the `{feature}` feature, which this build of Pliant lacks"))
    }

    /// A world's error, pointing into the document that the world came from.
    pub fn explain(error: world::Error, setup: &Setup) -> Self {
        let variant = setup.name.as_ref().map(|name| format!("in variant `{name}`, ")).unwrap_or_default();
        match error {
            world::Error::Input(error) => {
                Self::BadInput(setup.document.explain(&error.at.error(variant + &error.message)))
            }
            world::Error::Failed(cause) => Self::Failed(format!("error: {variant}{cause}")),
            world::Error::Interrupted => Self::stopped(),
        }
    }

    pub(super) fn stopped() -> Self {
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
