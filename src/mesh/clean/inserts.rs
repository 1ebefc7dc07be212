//! Telling a named insert from a cavity.

use super::orient::{Edges, Winding};
use crate::mesh::facets::{FacetUses, facet_key};
use crate::mesh::{Mesh, NEXT_ELEMENT, signed_volume};

impl Mesh {
    /// A shell inside another is an insert if it has a name that the other lacks, and the file winds it as it does the
    /// other. Its faces are listed again the other way round, as those between two solids are.
    pub(super) fn fill_inserts(&mut self) {
        if self.element_groups.is_empty() || self.piece_count() == 1 {
            return;
        }
        let shells = Winding::of(self, &Edges::of(self)).shells;
        if shells.iter().all(|shell| shell.enclosing.is_empty()) {
            return;
        }
        let mut shell_of_point = vec![0; self.points.len()];
        for (index, shell) in shells.iter().enumerate() {
            shell
                .faces
                .iter()
                .flat_map(|&face| self.cell(face as usize))
                .for_each(|&point| shell_of_point[point as usize] = index);
        }
        // For each shell: each group on it, and the volume that the group's faces there enclose as the file winds them.
        let mut names: Vec<Vec<(usize, f64)>> = vec![Vec::new(); shells.len()];
        for (group, elements) in self.element_groups.values().enumerate() {
            for face in elements.split(|&point| point == NEXT_ELEMENT).filter(|face| face.len() >= 3) {
                let shell = shell_of_point[face[0] as usize];
                let at = |k: usize| self.points[face[k] as usize];
                let cones =
                    (2..face.len()).map(|k| signed_volume([shells[shell].bounds.center(), at(0), at(k - 1), at(k)]));
                let earlier = names[shell].pop_if(|last| last.0 == group).map_or(0.0, |last| last.1);
                names[shell].push((group, earlier + cones.sum::<f64>()));
            }
        }
        let mut order: Vec<usize> = (0..shells.len()).collect();
        order.sort_by_key(|&shell| shells[shell].enclosing.len());
        let mut is_solid_inside = vec![true; shells.len()];
        let mut inserts = 0;
        for index in order {
            let shell = &shells[index];
            let Some(&outer) = shell.enclosing.iter().max_by_key(|&&outer| shells[outer].enclosing.len()) else {
                continue;
            };
            let outermost =
                shell.enclosing.iter().min_by_key(|&&outer| shells[outer].enclosing.len()).unwrap_or(&outer);
            let sign = names[*outermost].first().map_or(1.0, |name| name.1.signum());
            let is_own = |&(group, volume): &(usize, f64)| {
                sign * volume > 0.99 * shell.volume.abs() && !names[outer].iter().any(|other| other.0 == group)
            };
            let is_insert = is_solid_inside[outer] && names[index].iter().any(is_own);
            is_solid_inside[index] = is_insert || !is_solid_inside[outer];
            inserts += usize::from(is_insert);
            for &face in &shell.faces {
                let cell = &mut self.corners[3 * face as usize..][..3];
                if is_solid_inside[index] == shell.is_cavity() {
                    cell.swap(1, 2);
                }
                let back = [cell[0], cell[2], cell[1]];
                self.corners.extend(back.into_iter().filter(|_| is_insert));
            }
        }
        self.note("Named shells inside another kept as parts, not cavities", inserts);
    }

    /// Leaves out the pairs of faces that lie back to back, between two solids.
    pub(in crate::mesh) fn drop_interfaces(&mut self) {
        let uses = FacetUses::new(self.cells().enumerate().map(|(face, cell)| (facet_key::<3>(cell), face)).collect());
        let mut outer: Vec<usize> = uses.boundary().map(|&(_, face)| face).collect();
        if outer.len() < self.cell_count() {
            outer.sort_unstable();
            self.corners = outer.into_iter().flat_map(|face| self.cell(face)).copied().collect();
            self.keep_used_points();
        }
    }
}
