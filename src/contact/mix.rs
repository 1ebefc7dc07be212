//! The constants between two bodies.

use super::Contact;

impl Contact {
    /// The springs in series, the dampers in series, and the geometric mean of the frictions.
    ///
    /// Two equal bodies then meet at the frequency and restitution with which each meets a collider, and a light
    /// body under a heavy one keeps its stable step.
    pub fn mixed(&self, other: &Self) -> Self {
        let series = |a: f64, b: f64| if a + b > 0.0 { a * b / (a + b) } else { 0.0 };
        Self { ks: series(self.ks, other.ks), kd: series(self.kd, other.kd), mu: (self.mu * other.mu).sqrt() }
    }
}
