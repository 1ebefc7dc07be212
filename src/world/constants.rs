//! The constants in force for a body, under their keys in the scene.

use crate::contact::Contact;
use crate::frame::Measurements;

/// The body's `own`, and then those of contact.
pub fn named_constants(own: &[(&str, f64)], contact: Contact) -> Measurements {
    let of_contact = [("contact.ks", contact.ks), ("contact.kd", contact.kd), ("contact.mu", contact.mu)];
    Measurements(own.iter().chain(&of_contact).map(|&(key, value)| (key.into(), value)).collect())
}
