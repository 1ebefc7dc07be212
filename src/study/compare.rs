//! Panes against one another: how far each is from the first, and all of them in one.

use crate::frame::{BodyFrame, Color, Nodes, Skin, State};
use crate::mesh::{Bvh, blend, signed_volume};
use crate::render::{Pane, series_color};
use crate::scene::ViewSpec;
use glam::DVec3;
use rayon::prelude::*;
use std::sync::Arc;

/// Remembers where the points of one surface lie on another, for as long as both are compared.
#[derive(Default)]
pub struct Comparison {
    correspondences: Vec<Arc<Correspondence>>,
}

/// For each point of `own`, the nearest place on `first` at rest: three of its points, and their weights.
struct Correspondence {
    own: Arc<Skin>,
    first: Arc<Skin>,
    places: Vec<([u32; 3], DVec3)>,
}

impl Comparison {
    /// Colours the panes by their distance from the first, if that is what they are to show.
    /// A pane for which `is_comparable` is false, such as one at another time, stays plain.
    pub fn paint(&mut self, panes: &mut [Pane], is_comparable: impl Fn(usize) -> bool) {
        let old = std::mem::take(&mut self.correspondences);
        let Some(first) = panes.first().filter(|pane| pane.shows_difference()) else { return };
        let is_solved = |body: &&BodyFrame| body.status.solved;
        let with_moves = |body: &BodyFrame| Some((body.clone(), displacements(&*body.state)?));
        let firsts: Vec<_> = first.frame.bodies.iter().filter(is_solved).filter_map(with_moves).collect();
        for (number, pane) in panes.iter_mut().enumerate() {
            for (body, paint) in pane.frame.bodies.iter().zip(&mut pane.paints) {
                let is_own = |found: &&Arc<Correspondence>| Arc::ptr_eq(&found.own, body.state.skin());
                self.correspondences.extend(old.iter().find(is_own).cloned());
                let first = firsts.iter().find(|(first, _)| first.name == body.name);
                let Some((first, of_first)) = first.filter(|_| body.status.solved && is_comparable(number)) else {
                    continue;
                };
                let Some(own) = displacements(&*body.state) else { continue };
                let distances = match Arc::ptr_eq(body.state.mesh(), first.state.mesh()) {
                    true => own.iter().zip(of_first).map(|(own, of_first)| own.distance(*of_first)).collect(),
                    false => self.find(body.state.skin(), first.state.skin()).distances(&own, of_first),
                };
                let node = |(moved, distance): (&DVec3, &f64)| moved.extend(*distance).as_vec4().to_array();
                paint.nodes = Nodes::Host(own.iter().zip(&distances).map(node).collect());
                paint.range = Some([0.0, distances.iter().copied().fold(0.0, f64::max)]);
            }
        }
    }

    fn find(&mut self, own: &Arc<Skin>, first: &Arc<Skin>) -> Arc<Correspondence> {
        let suits = |found: &&Arc<Correspondence>| Arc::ptr_eq(&found.own, own) && Arc::ptr_eq(&found.first, first);
        self.correspondences.iter().find(suits).cloned().unwrap_or_else(|| {
            let found = Arc::new(Correspondence::new(own, first));
            self.correspondences.insert(0, found.clone());
            self.correspondences.retain(|other| !Arc::ptr_eq(&other.own, own) || Arc::ptr_eq(other, &found));
            found
        })
    }
}

impl Correspondence {
    fn new(own: &Arc<Skin>, first: &Arc<Skin>) -> Self {
        let corners = |triangle: &[u32; 3]| triangle.map(|point| first.points[point as usize]);
        let tree = Bvh::new(&first.triangles.iter().map(corners).collect::<Vec<_>>());
        let place = |&point: &DVec3| {
            let nearest = tree.nearest(point);
            (first.triangles[nearest.face as usize], nearest.weights)
        };
        Self { own: own.clone(), first: first.clone(), places: own.points.par_iter().map(place).collect() }
    }

    /// At each node, the mean distance over the points of the surface that it carries. Inner nodes get 0.
    fn distances(&self, own: &[DVec3], of_first: &[DVec3]) -> Vec<f64> {
        let of_first = self.first.moves(of_first);
        let mut sums = vec![(0.0, 0.0); own.len()];
        for ((moved, (corners, weights)), embedding) in
            self.own.moves(own).into_iter().zip(&self.places).zip(&self.own.embeddings)
        {
            let distance = moved.distance(blend(corners.map(|point| of_first[point as usize]), *weights));
            for (&node, &weight) in embedding.nodes.iter().zip(&embedding.weights) {
                let sum = &mut sums[node as usize];
                let weight = f64::from(weight.abs());
                *sum = (sum.0 + weight * distance, sum.1 + weight);
            }
        }
        sums.into_iter().map(|(sum, weight)| if weight > 0.0 { sum / weight } else { 0.0 }).collect()
    }
}

/// The displacement of each node.
fn displacements(state: &dyn State) -> Option<Vec<DVec3>> {
    Some(state.field(0).ok()?.chunks_exact(3).map(DVec3::from_slice).collect())
}

/// How much the volume inside the drawn surface has grown (in 2D, its area), as a share of that at rest.
pub fn volume_change(state: &dyn State) -> Option<f64> {
    let skin = state.skin();
    let moved = state.skin().moves(&displacements(state)?);
    // Cones from one apex add up to the volume; from a unit behind a flat body, to a third of its area.
    let apex = skin.bounds.center() - if skin.planar { DVec3::Z } else { DVec3::ZERO };
    let volume = |share: f64| -> f64 {
        let place = |point: u32| skin.points[point as usize] + share * moved[point as usize];
        let apex = apex + share * moved[0];
        skin.triangles.iter().map(|&[a, b, c]| signed_volume([apex, place(a), place(b), place(c)])).sum()
    };
    Some(volume(1.0) / volume(0.0) - 1.0).filter(|change| change.is_finite())
}

/// All panes in one, each in a colour of its own, if the view asks for an overlay.
pub fn overlay(panes: &[Pane], view: &ViewSpec) -> Option<Pane> {
    let first = panes.first().filter(|_| view.overlay && panes.len() > 1)?;
    let mut all = Pane { label: None, channel: None, readings: Vec::new(), remarks: Vec::new(), ..first.clone() };
    all.frame.bodies = Default::default();
    all.frame.rigid.bodies = Default::default();
    all.frame.rigid.contacts = Default::default();
    all.paints = Default::default();
    all.colors = Default::default();
    all.tractions = Default::default();
    let mut of_rigid = Vec::new();
    for (number, pane) in panes.iter().enumerate() {
        let color = Color(series_color(number));
        let before = all.frame.rigid.bodies.len();
        let remarks = pane.remarks.iter().map(|remark| format!(". {remark}")).collect::<String>();
        all.key.push((pane.label.clone().unwrap_or_default() + &remarks, color));
        all.reach = all.reach.union(pane.reach);
        all.frame.bodies.extend(pane.frame.bodies.iter().cloned());
        all.paints.extend(pane.paints.iter().map(|paint| crate::frame::Paint { range: None, ..paint.clone() }));
        all.colors.extend(pane.paints.iter().map(|_| Some(color)));
        all.frame.rigid.bodies.extend(pane.frame.rigid.bodies.iter().cloned());
        for body in &mut all.frame.rigid.bodies[before..] {
            body.twin_of = body.twin_of.map(|of| of + before);
        }
        of_rigid.extend(pane.frame.rigid.bodies.iter().map(|_| Some(color)));
    }
    all.colors.extend(of_rigid);
    Some(all)
}
