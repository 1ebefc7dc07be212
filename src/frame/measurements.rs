//! The named numbers of a frame, and how a number is shown.

use super::field::TENSOR_COMPONENTS;
use glam::DVec3;

/// Named numbers, in an order that is the same for every frame of a run.
#[derive(Clone, Debug, Default)]
pub struct Measurements(pub Vec<(String, f64)>);

impl Measurements {
    pub fn push(&mut self, name: impl Into<String>, value: f64) {
        self.0.push((name.into(), value));
    }

    pub fn push_vector(&mut self, name: &str, value: DVec3) {
        for (axis, component) in [".x", ".y", ".z"].into_iter().zip(value.to_array()) {
            self.push([name, axis].concat(), component);
        }
    }

    /// The six components of a symmetric tensor, which is given by rows.
    pub fn push_tensor(&mut self, name: &str, value: [f64; 9]) {
        for (suffix, index) in TENSOR_COMPONENTS {
            self.push([name, ".", suffix].concat(), value[index]);
        }
    }

    pub fn get(&self, name: &str) -> Option<f64> {
        self.0.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    pub fn vector(&self, name: &str) -> Option<DVec3> {
        let component = |axis| self.get(&format!("{name}.{axis}"));
        Some(DVec3::new(component("x")?, component("y")?, component("z")?))
    }
}

/// A number for people to read: three significant digits, with an exponent only if it is very large or small.
pub fn format_number(value: f64) -> String {
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-3..1e5).contains(&rounded.abs()) {
        format!("{}", rounded + 0.0)
    } else {
        format!("{rounded:e}")
    }
}

/// A share that is only roughly known, in per cent: two significant digits, and nothing finer than a hundredth.
pub fn format_share(share: f64) -> String {
    let rounded: f64 = format!("{:.1e}", 100.0 * share).parse().unwrap_or(f64::NAN);
    format!("{}%", (100.0 * rounded).round() / 100.0)
}
