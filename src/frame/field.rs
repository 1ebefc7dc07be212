//! Named values on nodes or cells, and the single numbers that colour a body.

use crate::mesh::Mesh;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Nodes,
    Cells,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FieldInfo {
    /// The name in result files and in `view.color`.
    pub name: &'static str,
    pub label: &'static str,
    pub unit: &'static str,
    pub location: Location,
    /// 1, 3 for a vector, or 9 for a symmetric tensor by rows.
    pub width: usize,
    /// Its value at rest.
    pub neutral: f64,
    /// Whether it can be below `neutral`.
    pub is_signed: bool,
    /// Whether its three numbers are a tensor's eigenvalues, greatest first, and no vector.
    pub is_principal: bool,
}

/// The suffix of each component of a symmetric tensor, and its place among the nine entries.
pub(super) const TENSOR_COMPONENTS: [(&str, usize); 6] =
    [("xx", 0), ("yy", 4), ("zz", 8), ("xy", 1), ("yz", 5), ("xz", 2)];

impl FieldInfo {
    pub const DISPLACEMENT: Self = Self::new("displacement", "Displacement", "m", Location::Nodes, 3);
    /// What each cell adds to the estimated relative error of a static body's elastic energy.
    pub const MESH_ERROR: Self = Self::new("mesh_error", "Mesh error, by element", "", Location::Cells, 1);

    /// A field that is zero at rest, and whose norm is what matters.
    pub const fn new(
        name: &'static str,
        label: &'static str,
        unit: &'static str,
        location: Location,
        width: usize,
    ) -> Self {
        Self { name, label, unit, location, width, neutral: 0.0, is_signed: false, is_principal: false }
    }

    /// The field itself (its norm, or the principal value of the greatest size), then each component.
    pub fn channels(self) -> Vec<Channel> {
        let components: &[(&str, usize)] = match self.width {
            3 if self.is_principal => &[("max", 0), ("mid", 1), ("min", 2)],
            3 => &[("x", 0), ("y", 1), ("z", 2)],
            9 => &TENSOR_COMPONENTS,
            _ => &[],
        };
        let choices = std::iter::once(None).chain(components.iter().copied().map(Some));
        choices.map(|component| Channel { field: self, component }).collect()
    }
}

/// `width` numbers for each node or cell.
pub type Field = Vec<f64>;

/// One number out of a field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Channel {
    pub field: FieldInfo,
    /// The suffix and index of a component.
    pub component: Option<(&'static str, usize)>,
}

impl Channel {
    /// Such as `von_mises` or `stress.xy`.
    pub fn name(&self) -> String {
        self.component.map_or(self.field.name.into(), |(suffix, _)| format!("{}.{suffix}", self.field.name))
    }

    pub fn label(&self) -> String {
        match self.component {
            Some((suffix, _)) => format!("{} {suffix}", self.field.label),
            None if self.field.width == 9 => format!("{}, norm", self.field.label),
            None if self.field.is_principal => format!("{}, strongest", self.field.label),
            None => self.field.label.into(),
        }
    }

    /// The value at each node. A cell field is averaged over the cells around the node, by their size.
    pub(super) fn at_nodes(&self, field: &[f64], mesh: &Mesh) -> Vec<f64> {
        let values = field.chunks_exact(self.field.width).map(|entry| match (self.component, entry) {
            (Some((_, index)), _) => entry[index],
            (None, [value]) => *value,
            (None, &[max, _, min]) if self.field.is_principal => {
                if max >= -min {
                    max
                } else {
                    min
                }
            }
            (None, _) => entry.iter().map(|x| x * x).sum::<f64>().sqrt(),
        });
        if self.field.location == Location::Nodes {
            return values.collect();
        }
        let mut sums = vec![(0.0, 0.0); mesh.points.len()];
        for (cell, value) in mesh.cells().zip(values).filter(|(_, value)| value.is_finite()) {
            let weight = mesh.measure(cell);
            for &node in cell {
                sums[node as usize].0 += weight * value;
                sums[node as usize].1 += weight;
            }
        }
        sums.into_iter().map(|(sum, weight)| if weight > 0.0 { sum / weight } else { 0.0 }).collect()
    }
}
