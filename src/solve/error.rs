//! How a solve can fail.

pub const UNHELD: &str = "gravity or a load moves it in a way that no pin, handle or collider resists, so it has no \
                          equilibrium. Pin each of its pieces (the linear energy needs pins that stop turning, too), \
                          or take the load away";

/// Why a body did not reach the time asked for. The texts give the cause and the cure.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SolveError {
    /// The problem has no answer: a load acts on a motion that nothing resists.
    #[error("{0}")]
    Unheld(String),
    /// The solver did not find the answer.
    #[error("{0}")]
    Diverged(String),
    /// The observer asked to stop. The body keeps its iterate, and the next `advance` goes on from there.
    #[error("the solve was interrupted")]
    Interrupted,
}

pub fn diverged(cause: &str) -> SolveError {
    SolveError::Diverged(format!("{cause}. Move its handles less far, lighten its loads, or make it stiffer"))
}
