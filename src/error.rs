//! The errors that several modules share. Each holds a message for the user, with the cause and often the cure.
//!
//! Each also converts to and from a `String`, so `?` works in a function that returns `Result<_, String>`.

macro_rules! message_errors {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
        #[error("{0}")]
        pub struct $name(String);

        impl $name {
            pub fn message(&self) -> &str {
                &self.0
            }
        }

        impl From<String> for $name {
            fn from(message: String) -> Self {
                Self(message)
            }
        }

        impl From<&str> for $name {
            fn from(message: &str) -> Self {
                Self(message.into())
            }
        }

        impl From<$name> for String {
            fn from(error: $name) -> Self {
                error.0
            }
        }
    )*};
}

message_errors! {
    /// A file, mesh, selection or parameter was refused.
    InputError,
    /// A file could not be written.
    WriteError,
    /// The GPU is missing, too small or lost.
    DeviceError,
}
