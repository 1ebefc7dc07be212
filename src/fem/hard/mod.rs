//! Hard contact: surfaces that do not cross, with Coulomb's friction.
//!
//! Each contact is a constraint with a multiplier, which is its force. The solver sees it as a spring that is loaded with
//! that force, and the force is brought up to date after each solve (the augmented Lagrangian method). The springs are no
//! stiffer than the elements behind them, so the factor of an earlier step still serves.

mod contact;
mod finder;
mod multipliers;
mod solids;

pub use contact::{Key, Side};
pub use finder::{Finder, Participant};
pub use multipliers::{Check, Demand, HardContacts};
