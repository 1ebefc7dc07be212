//! Coarsening a surface within a bound on distance. Its vertices stay on the original, and flat faces stay flat.

use super::editor::{Editor, Quad};
use super::surface::{Surface, area_vector, sides};
use super::unit_box::TOLERANCE;
use crate::mesh::{blend, nearest_on_triangle};
use glam::DVec3;
use rayon::prelude::*;
use smallvec::SmallVec;

/// The surface may always move by the first of these shares of the spacing, and never by more than the second.
const LEAST_DEVIATION: f64 = 3e-3;
const MOST_DEVIATION: f64 = 0.25;
/// Nor by more than this share of a wall's thickness or a gap's width, so that neither closes.
const CLEARANCE: f64 = 0.15;
/// Where the shape is to be kept, the share of the thickness is this. It changes a stiffness by under 1%.
const FAITHFUL: f64 = 0.014;
/// In spacings.
const LONGEST_EDGE: f64 = 1.3;
/// The cosine of the widest angle that a collapse may make in a face.
const WIDEST_ANGLE: f64 = -0.8;
/// The cosine of the most that it may tilt one.
const MOST_TILT: f64 = 0.5;

/// A face as one of its corners sees it.
struct FarSide {
    ends: [u32; 2],
    along: DVec3,
    /// The face's normal, times twice its area.
    area: DVec3,
}

struct Decimator {
    editor: Editor,
    spacing: f64,
    /// For each point: how far the surface has moved there, and how far it may.
    deviations: Vec<f64>,
    clearances: Vec<f64>,
    /// The deviation that is allowed at present.
    limit: f64,
    /// For each point, the limit below which it is known not to collapse.
    needs: Vec<f64>,
}

/// Removes what hardly changes the shape, and then more until only `faces` are left or the bounds are reached.
/// `progress` is given the share done.
pub fn decimate<E>(
    surface: Surface,
    spacing: f64,
    faces: usize,
    keeps_shape: bool,
    progress: impl Fn(f64) -> Result<(), E>,
) -> Result<Surface, E> {
    let (count, first) = (surface.points.len(), surface.faces.len());
    let of_thickness = if keeps_shape { FAITHFUL } else { CLEARANCE };
    let clearances = clearances(&surface, MOST_DEVIATION * spacing, of_thickness);
    let mut work = Decimator {
        editor: Editor::new(surface),
        spacing,
        deviations: vec![0.0; count],
        clearances,
        limit: LEAST_DEVIATION * spacing,
        needs: vec![0.0; count],
    };
    let mut floor = 0;
    while work.editor.face_count > floor && work.limit <= MOST_DEVIATION * spacing {
        progress(1.0 - work.editor.face_count as f64 / first as f64)?;
        let before = work.editor.face_count;
        work.sweep(floor);
        if 50 * (before - work.editor.face_count) <= before {
            work.limit *= 1.99;
            floor = faces;
        }
    }
    Ok(work.editor.finish())
}

/// For each point, how far it may move: a share of the least distance from one of its faces to another along that face's
/// normal. `of_thickness` is the share for the distance through the material.
fn clearances(surface: &Surface, most: f64, of_thickness: f64) -> Vec<f64> {
    let tree = surface.tree();
    let up_to = |face: u32, most: f64| {
        let corners = surface.triangle(face);
        let (middle, normal) = (blend(corners, DVec3::splat(1.0 / 3.0)), area_vector(corners).normalize_or_zero());
        let (behind, ahead) = (most / of_thickness, most / CLEARANCE);
        let others =
            tree.crossings(middle - behind * normal, middle + ahead * normal).into_iter().filter(|it| it.face != face);
        let heights = others.map(|crossing| crossing.share * (behind + ahead) - behind);
        heights.map(|height| f64::max(-height * of_thickness, height * CLEARANCE)).fold(most, f64::min)
    };
    // A thin wall is found by a short ray, which meets far fewer boxes.
    let short = most / 16.0;
    let of_face =
        |face: u32| Some(up_to(face, short)).filter(|&found| found < short).unwrap_or_else(|| up_to(face, most));
    let of_faces: Vec<f64> = (0..surface.faces.len() as u32).into_par_iter().map(of_face).collect();
    let mut of_points = vec![f64::INFINITY; surface.points.len()];
    for (face, clearance) in surface.faces.iter().zip(of_faces) {
        face.iter().for_each(|&point| of_points[point as usize] = clearance.min(of_points[point as usize]));
    }
    of_points
}

fn least_cosine([a, b, c]: [DVec3; 3]) -> f64 {
    let [u, v, w] = [b - a, c - b, a - c].map(DVec3::normalize_or_zero);
    -u.dot(v).max(v.dot(w)).max(w.dot(u))
}

impl Decimator {
    /// Each point that may, and whose neighbours have not, moves onto one of them: the least deviations first.
    fn sweep(&mut self, floor: usize) {
        let awake: Vec<u32> = (0..self.needs.len() as u32).filter(|&k| self.needs[k as usize] <= self.limit).collect();
        let leaving = |&point: &u32| {
            self.editor
                .faces_at(point)
                .flat_map(|(_, corners)| sides(corners))
                .filter(move |&[a, b]| a == point && a < b)
        };
        let flips: Vec<_> =
            awake.par_iter().flat_map_iter(leaving).filter(|&ends| self.better_flip(ends).is_some()).collect();
        for ends in flips {
            let Some((deviation, quad @ Quad { corners, .. })) = self.better_flip(ends) else { continue };
            self.editor.flip(quad);
            corners.iter().for_each(|&point| self.needs[point as usize] = 0.0);
            for point in [corners[2], corners[3]] {
                self.deviations[point as usize] = deviation.max(self.deviations[point as usize]);
            }
        }
        let mut moves: Vec<_> = awake.into_par_iter().map(|from| (from, self.best_move(from))).collect();
        for &(from, (deviation, _)) in &moves {
            self.needs[from as usize] = deviation;
        }
        moves.retain(|(_, (deviation, _))| *deviation <= self.limit);
        moves.sort_by_key(|(_, (deviation, _))| deviation.to_bits());
        let mut is_changed = vec![false; self.needs.len()];
        for (from, (deviation, to)) in moves {
            if self.editor.face_count <= floor {
                break;
            }
            if is_changed[from as usize] || !self.editor.can_collapse(from, to) {
                continue;
            }
            for other in self.editor.neighbours(from) {
                is_changed[other as usize] = true;
                self.needs[other as usize] = 0.0;
            }
            self.editor.collapse(from, to);
            self.needs[from as usize] = f64::INFINITY;
            self.deviations[to as usize] = deviation.max(self.deviations[to as usize]);
            self.clearances[to as usize] = self.clearances[to as usize].min(self.clearances[from as usize]);
        }
    }

    /// The deviation that the point's best collapse would leave, which is infinite if there is none, and its target.
    fn best_move(&self, from: u32) -> (f64, u32) {
        let editor = &self.editor;
        let neighbours = editor.neighbours(from);
        let mut labels = editor.faces_at(from).map(|(face, _)| editor.surface.labels[face as usize]);
        let is_plain = neighbours.len() == editor.around[from as usize].len()
            && labels.next().is_some_and(|first| labels.all(|label| label == first));
        let mut features = neighbours.clone();
        features.retain(|other| !is_plain && editor.is_feature([from, *other]));
        let start = editor.surface.points[from as usize];
        let far_side = |(_, corners): (u32, [u32; 3])| {
            let at = usize::from(corners[1] == from) + 2 * usize::from(corners[2] == from);
            let ends = [corners[(at + 1) % 3], corners[(at + 2) % 3]];
            let [a, b] = ends.map(|end| editor.surface.points[end as usize] - start);
            FarSide { ends, along: b - a, area: a.cross(b) }
        };
        let fan: SmallVec<[FarSide; 12]> = editor.faces_at(from).map(far_side).collect();
        let targets = if features.is_empty() { &neighbours } else { &features };
        let moves = targets.iter().map(|&to| (self.deviation(from, to, &fan, &features), to));
        let mut moves: SmallVec<[_; 12]> = moves.filter(|it| it.0 < self.clearances[from as usize]).collect();
        moves.sort_unstable_by_key(|&(deviation, to)| (deviation.to_bits(), to));
        // A move beyond the limit is only a hint of when to look again, so it need not be checked.
        let is_allowed = |&(deviation, to): &(f64, u32)| {
            deviation > self.limit
                || self.keeps_angles(from, to)
                    && (is_plain || self.keeps_labels(from, to))
                    && editor.can_collapse(from, to)
        };
        moves.into_iter().find(is_allowed).unwrap_or((f64::INFINITY, from))
    }

    /// The faces at `from` that outlive its collapse: each one's index, and its corners before and after.
    fn moved(&self, from: u32, to: u32) -> impl Iterator<Item = (u32, [DVec3; 3], [DVec3; 3])> {
        let surface = &self.editor.surface;
        self.editor.faces_at(from).filter(move |(_, corners)| !corners.contains(&to)).map(move |(face, corners)| {
            (face, surface.at(corners), surface.at(corners.map(|point| if point == from { to } else { point })))
        })
    }

    /// What the point has already, plus its greatest distance from the planes of the new faces and from the new feature
    /// edges. It is infinite if a face would tilt too far.
    fn deviation(&self, from: u32, to: u32, fan: &[FarSide], features: &[u32]) -> f64 {
        let points = &self.editor.surface.points;
        let (start, end) = (points[from as usize], points[to as usize]);
        let mut most: f64 = 0.0;
        for FarSide { along, area, .. } in fan.iter().filter(|side| side.ends[0] != to && side.ends[1] != to) {
            let new = *area + along.cross(end - start);
            if new.dot(*area) * new.dot(*area).abs()
                <= MOST_TILT * MOST_TILT * new.length_squared() * area.length_squared()
            {
                return f64::INFINITY;
            }
            most = most.max(area.dot(end - start).powi(2) / new.length_squared());
        }
        for &other in features.iter().filter(|&&other| other != to) {
            let edge = [points[other as usize], end, end];
            most = most.max(blend(edge, nearest_on_triangle(edge, start)).distance_squared(start));
        }
        self.deviations[from as usize] + most.sqrt()
    }

    /// Flat faces are triangulated anew later on, so only the others need a good shape.
    fn keeps_angles(&self, from: u32, to: u32) -> bool {
        let longest =
            |[a, b, c]: [DVec3; 3]| a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
        self.moved(from, to).all(|(face, before, after)| {
            let is_wide = area_vector(after).length_squared() > (2.0 * TOLERANCE).powi(2) * longest(after);
            let is_free = self.editor.surface.labels[face as usize].flat.is_some();
            is_wide
                && (is_free
                    || longest(after) <= (1.1 * longest(before)).max((LONGEST_EDGE * self.spacing).powi(2))
                        && (least_cosine(after) >= WIDEST_ANGLE || least_cosine(after) >= least_cosine(before)))
        })
    }

    fn keeps_labels(&self, from: u32, to: u32) -> bool {
        let labels =
            |point: u32| self.editor.faces_at(point).map(|(face, _)| self.editor.surface.labels[face as usize]);
        labels(from).all(|label| labels(to).any(|other| other == label))
    }

    /// The flip of an edge whose opposite angles sum to well over 180 degrees, and the deviation that it leaves, if the
    /// two diagonals are near enough.
    fn better_flip(&self, ends: [u32; 2]) -> Option<(f64, Quad)> {
        let surface = &self.editor.surface;
        let quad @ Quad { faces: [left, right], corners } = self.editor.quad(ends)?;
        let [a, b, c, d] = surface.at(corners);
        let cosine = |at: DVec3| (a - at).dot(b - at) / (a.distance_squared(at) * b.distance_squared(at)).sqrt();
        if cosine(c) + cosine(d) > -0.1 || surface.labels[left as usize] != surface.labels[right as usize] {
            return None;
        }
        let normal = (d - c).cross(b - a).normalize_or_zero();
        let earlier = self.deviations[ends[0] as usize].max(self.deviations[ends[1] as usize]);
        let deviation = earlier + normal.dot(c - a).abs();
        let is_level = |face| area_vector(face).normalize_or_zero().dot(normal) > MOST_TILT;
        let is_near = corners.iter().all(|&point| deviation <= self.limit.min(self.clearances[point as usize]));
        (is_near && [[a, d, c], [b, c, d]].into_iter().all(is_level) && self.editor.can_flip(&quad))
            .then_some((deviation, quad))
    }
}
