//! A part of a body that is made of another material. What its `material` leaves out is the body's.

use super::MaterialSpec;
use crate::mesh::Selection;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RegionSpec {
    pub name: Option<String>,
    pub label: Option<String>,
    /// Its elements. Where two regions share one, the later gets it.
    pub select: Selection,
    /// What it leaves out is the body's.
    #[serde(default)]
    pub material: MaterialSpec,
}

impl RegionSpec {
    /// For the region of this index.
    pub fn title(&self, index: usize) -> String {
        self.label.clone().or(self.name.clone()).unwrap_or_else(|| format!("region {index}"))
    }
}
