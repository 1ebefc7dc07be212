//! Finding many places among the cells of a mesh.

use super::{Bounds, Bvh, Mesh};
use glam::DVec3;

pub struct Locator<'a> {
    mesh: &'a Mesh,
    /// Each cell's box, as a triangle of no width.
    boxes: Bvh,
}

impl<'a> Locator<'a> {
    /// Of flat triangles or tetrahedra.
    pub fn new(mesh: &'a Mesh) -> Self {
        let bounds = mesh.cells().map(|cell| Bounds::of(cell.iter().map(|&point| mesh.points[point as usize])));
        Self { mesh, boxes: Bvh::new(&bounds.map(|Bounds { low, high }| [low, high, high]).collect::<Vec<_>>()) }
    }

    /// The cell that a place is in, or that reaches it with the least extrapolation, and the weights of its corners.
    pub fn locate(&self, place: DVec3) -> (usize, [f64; 4]) {
        let best_within = |reach: f64| {
            let cells = self.boxes.meeting(Bounds::of([place]).grown(reach)).into_iter().map(|cell| cell as usize);
            let found = cells.map(|cell| (cell, self.mesh.weights_in(self.mesh.cell(cell), place)));
            // The sizes of the weights sum to 1 inside a cell, and to more outside it.
            found.min_by(|a, b| a.1.abs().element_sum().total_cmp(&b.1.abs().element_sum()))
        };
        let inside =
            best_within(1e-9 * self.boxes.bounds().diagonal()).filter(|(_, weights)| weights.min_element() > -0.05);
        let (cell, weights) =
            inside.or_else(|| best_within(1.01 * self.boxes.nearest(place).distance)).unwrap_or_default();
        (cell, weights.to_array())
    }
}
