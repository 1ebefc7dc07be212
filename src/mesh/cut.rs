//! Cutting a mesh along the border of a selection, so that the selection covers its true area or volume.

use super::curved::edges;
use super::facets::{FacetUses, facet_key};
use super::remesh::area_vector;
use super::{Bounds, Mesh, Region, Selection, Splitter, signed_volume};
use glam::DVec3;

/// A node moves onto a border that is within this share of an edge, where that leaves the shape as it is.
const SNAP: f64 = 0.3;
/// It leaves each of its cells this share of its measure.
const LEAST_MEASURE: f64 = 0.4;
/// Else the edge is split, but no nearer to the node than this.
const LEAST_SHARE: f64 = 0.02;
/// A selection of more places than this was painted onto nodes, and has no border of its own.
const MOST_PLACES: usize = 4;

/// A surface with the selected side behind it, and the box within which it matters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Border {
    Plane { normal: DVec3, level: f64, within: Bounds },
    Sphere { center: DVec3, radius: f64 },
}

impl Border {
    /// Negative on the selected side.
    pub fn distance(self, point: DVec3) -> f64 {
        match self {
            Self::Plane { normal, level, .. } => normal.dot(point) - level,
            Self::Sphere { center, radius } => point.distance(center) - radius,
        }
    }

    fn bounds(self) -> Bounds {
        match self {
            Self::Plane { within, .. } => within,
            Self::Sphere { center, radius } => Bounds::of([center]).grown(radius),
        }
    }
}

impl Selection {
    /// The planes and spheres that bound it, on a body with this box.
    pub fn borders(&self, body: Bounds) -> Vec<Border> {
        let of_region = |region: &Region| {
            let mut borders = region.except.as_ref().map(|except| except.borders(body)).unwrap_or_default();
            borders.extend(region.center.zip(region.radius).map(|(center, radius)| Border::Sphere { center, radius }));
            if let Some(within) = region.corners.map(Bounds::of).or(region.slab(body)) {
                let planes = DVec3::AXES.into_iter().flat_map(|axis| [(axis, within.high), (-axis, within.low)]);
                borders.extend(planes.map(|(normal, corner)| Border::Plane {
                    normal,
                    level: normal.dot(corner),
                    within,
                }));
            }
            borders
        };
        self.0.iter().filter(|_| self.0.len() <= MOST_PLACES).flat_map(of_region).collect()
    }
}

impl Splitter {
    /// Puts nodes on each border wherever an edge crosses it.
    pub fn cut_along(&mut self, borders: &[Border]) {
        let rounding = 1e-7 * self.mesh().bounds().diagonal();
        for (done, &border) in borders.iter().enumerate() {
            let side = |mesh: &Mesh, point: u32| {
                let distance = border.distance(mesh.points[point as usize]);
                i8::from(distance > 1e-3 * rounding) - i8::from(distance < -rounding)
            };
            let mesh = self.mesh();
            let is_near = |cell: &&[u32]| {
                Bounds::of(cell.iter().map(|&point| mesh.points[point as usize]))
                    .grown(-rounding)
                    .meets(border.bounds().grown(2.0 * rounding))
            };
            let crosses = |mesh: &Mesh, [a, b]: [u32; 2]| side(mesh, a) * side(mesh, b) < 0;
            let crossing = mesh.cells().filter(|cell| edges(cell).any(|ends| crosses(mesh, ends))).filter(is_near);
            let mut crossing: Vec<[u32; 2]> = crossing.flat_map(edges).filter(|&ends| crosses(mesh, ends)).collect();
            crossing.sort_unstable();
            crossing.dedup();
            crossing.iter_mut().filter(|ends| side(mesh, ends[0]) > 0).for_each(|ends| ends.reverse());
            for &ends in &crossing {
                if crosses(self.mesh(), ends) {
                    let share = self.share_inside(border, ends);
                    let keeps_earlier = |from: DVec3, to: DVec3| {
                        let is_kept = |(old, new): (f64, f64)| {
                            if old.abs() <= rounding { new.abs() <= 1e-3 * rounding } else { old * new > 0.0 }
                        };
                        borders[..done]
                            .iter()
                            .map(|earlier| (earlier.distance(from), earlier.distance(to)))
                            .all(is_kept)
                    };
                    if !(SNAP..=1.0 - SNAP).contains(&share) {
                        self.slide(ends[usize::from(share > 0.5)], self.place_on(ends, share), keeps_earlier);
                    }
                }
            }
            for ends in crossing {
                let share = self.share_inside(border, ends);
                if crosses(self.mesh(), ends) && share > LEAST_SHARE {
                    self.split(ends, share.min(1.0 - LEAST_SHARE));
                }
            }
        }
    }

    /// How much of an edge is on the selected side, from its end there.
    fn share_inside(&self, border: Border, ends: [u32; 2]) -> f64 {
        let further = |share: f64, halvings: i32| {
            let next = share + 0.5f64.powi(halvings);
            if border.distance(self.place_on(ends, next)) <= 0.0 { next } else { share }
        };
        (1..40).fold(0.0, further)
    }

    /// Moves a point, if that changes no face, curve or group, squeezes no cell, and is `allowed`.
    fn slide(&mut self, point: u32, to: DVec3, allowed: impl Fn(DVec3, DVec3) -> bool) {
        let (mesh, star) = (self.mesh(), self.star(point));
        let from = mesh.points[point as usize];
        let cells = || star.iter().map(|&cell| mesh.cell(cell as usize));
        let facets = cells().flat_map(|cell| {
            let corners = |facet: &&[usize]| facet.iter().map(|&corner| cell[corner]).collect::<Vec<_>>();
            mesh.kind.facets().iter().map(corners).filter(|facet| facet.contains(&point)).collect::<Vec<_>>()
        });
        let facets = FacetUses::new(facets.map(|facet| (facet_key::<3>(&facet), ())).collect());
        let is_in_plane = |&(key, ()): &([u32; 3], ())| {
            let [a, b, c] = key.map(|corner| mesh.points.get(corner as usize).copied());
            let (a, b) = (a.unwrap_or(from), b.unwrap_or(from));
            (b - a).cross(c.map_or(DVec3::Z, |c| c - a)).normalize().dot((to - from).normalize()).abs() < 1e-6
        };
        let is_named = mesh.groups.len() > 1 && mesh.groups.values().any(|points| points.binary_search(&point).is_ok());
        let is_curved = cells().flat_map(edges).any(|ends| ends.contains(&point) && mesh.bulge(ends) != DVec3::ZERO);
        let stays_full = |cell: &[u32]| {
            let place = |k: usize, at: DVec3| if cell[k] == point { at } else { mesh.points[cell[k] as usize] };
            let [old, new] = [from, to].map(|at| match cell.len() {
                3 => area_vector([0, 1, 2].map(|k| place(k, at))),
                _ => DVec3::Z * signed_volume([0, 1, 2, 3].map(|k| place(k, at))),
            });
            new.dot(old) > LEAST_MEASURE * old.length_squared()
                && old.normalize().cross(new.normalize()).length() < 1e-6
        };
        if !is_named && !is_curved && allowed(from, to) && facets.boundary().all(is_in_plane) && cells().all(stays_full)
        {
            self.move_point(point, to);
        }
    }
}
