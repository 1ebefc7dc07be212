//! The constrained Delaunay triangulation of a flat region, which may have holes, by an advancing front.

use glam::{DVec2, DVec3};
use std::collections::BTreeSet;

/// Three points are in line if the sine of their angle is below this.
const IN_LINE: f64 = 1e-10;

/// Directed edges that have a region on their left.
#[derive(Default)]
pub struct Front(BTreeSet<[u32; 2]>);

impl Front {
    /// Around a polygon that is wound counter-clockwise.
    pub fn around(ring: &[u32]) -> Self {
        Self((0..ring.len()).map(|k| [ring[k], ring[(k + 1) % ring.len()]]).collect())
    }

    /// Takes a counter-clockwise triangle out of the region.
    pub fn remove(&mut self, [a, b, c]: [u32; 3]) {
        for [from, to] in [[a, b], [b, c], [c, a]] {
            if !self.0.remove(&[from, to]) {
                self.0.insert([to, from]);
            }
        }
    }

    /// The region is seen against `normal`. There are no triangles for a front that crosses itself.
    pub fn triangulate(mut self, normal: DVec3, points: &[DVec3]) -> Option<Vec<[u32; 3]>> {
        let right = normal.any_orthonormal_vector();
        let origin = self.0.first().map_or(0, |edge| edge[0]);
        let up = normal.cross(right);
        let flat = |point: u32| {
            let offset = points[point as usize] - points[origin as usize];
            DVec2::new(offset.dot(right), offset.dot(up))
        };
        // 1 if `c` is left of the way from `a` to `b`, and -1 if it is right of it.
        let turn = |a: u32, b: u32, c: u32| {
            let (ahead, aside) = (flat(b) - flat(a), flat(c) - flat(a));
            let sine = ahead.perp_dot(aside);
            let rounding = IN_LINE * ahead.length() * aside.length();
            i8::from(sine > rounding) - i8::from(sine < -rounding)
        };
        let cross =
            |[a, b]: [u32; 2], [c, d]: [u32; 2]| turn(a, b, c) * turn(a, b, d) < 0 && turn(c, d, a) * turn(c, d, b) < 0;
        // By Euler's formula, a region of n edges has fewer than 2 n triangles.
        let mut triangles = Vec::new();
        let most = 2 * self.0.len();
        while let Some(&[a, b]) = self.0.first() {
            // The Delaunay triangle has the widest angle opposite the edge, so the least cotangent.
            let cotangent =
                |c: u32| (flat(a) - flat(c)).dot(flat(b) - flat(c)) / (flat(a) - flat(c)).perp_dot(flat(b) - flat(c));
            let mut apexes: Vec<(f64, u32)> =
                self.0.iter().map(|edge| edge[0]).filter(|&c| turn(a, b, c) > 0).map(|c| (cotangent(c), c)).collect();
            apexes.sort_by(|x, y| x.0.total_cmp(&y.0));
            let is_visible = |c: &u32| !self.0.iter().any(|&edge| cross([a, *c], edge) || cross([b, *c], edge));
            let c = apexes.into_iter().map(|apex| apex.1).find(is_visible).filter(|_| triangles.len() < most)?;
            self.remove([a, b, c]);
            triangles.push([a, b, c]);
        }
        Some(triangles)
    }
}
