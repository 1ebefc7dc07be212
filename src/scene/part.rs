//! The bodies and regions of a scene that have a finite-element material.

use super::{KeyPath, MaterialSpec, Scene, Solver};

/// A body or one of its regions, with its material.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub body: usize,
    /// The body's name, or `body.region`.
    pub name: String,
    /// The table that has the key `material`.
    pub at: KeyPath,
    pub material: MaterialSpec,
}

impl Scene {
    pub fn parts(&self) -> Vec<Part> {
        let mut parts = Vec::new();
        for (body, spec) in self.bodies.iter().enumerate().filter(|(_, spec)| spec.solver == Solver::Fem) {
            let at = KeyPath::body(body);
            parts.push(Part { body, name: spec.name.clone(), at: at.clone(), material: spec.material.clone() });
            for (index, region) in spec.regions.iter().enumerate() {
                let name = format!("{}.{}", spec.name, region.name.clone().unwrap_or_else(|| index.to_string()));
                parts.push(Part { body, name, at: at.key("region").index(index), material: region.material.clone() });
            }
        }
        parts
    }
}
