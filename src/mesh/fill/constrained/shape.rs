//! How well a tetrahedron serves as an element.

use crate::mesh::fill::faces::sines;
use glam::DVec3;

/// Small dihedral angles count this much less than large ones. They spoil only the conditioning, which a direct solver
/// does not mind, and a thin wall cannot do without them (Shewchuk 2002).
const ACUTE_ALLOWANCE: f64 = 1.6;

/// About 1 at best, and not positive for one that is flat or inside out.
pub fn quality(corners: [DVec3; 4]) -> f64 {
    let [any, obtuse] = sines(corners);
    (ACUTE_ALLOWANCE * any).min(obtuse)
}
