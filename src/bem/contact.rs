//! Frictionless contact with colliders, which push and never pull.
//!
//! Sites are kept out of a collider's true shape. That alone would let a small probe or a corner sink between them, so
//! the triangles between the sites are also kept out of its *core*, which is that shape eroded by a margin. Each of
//! these conditions is linearised as one tangent plane.

use super::capacitance::Capacitance;
use super::collider::{ColliderOnPath, MovedCollider};
use super::complementarity::{ROUNDING, solve_lcp};
use super::linearisation::{ContactPoint, inward_normal, tangent_planes, triangles_between};
use super::reference::Reference;
use super::response::Response;
use crate::body::{Observer, SolveError};
use crate::linalg::vector::max_norm;
use crate::mesh::{Bounds, winding_number};
use glam::DVec3;

/// The linearisation has converged when no site moves by more than this share of the deepest indentation.
const TOLERANCE: f64 = 1e-6;
/// The most linearisations at a collider's final place. Each ends in an equilibrium.
const MAX_ITERATIONS: usize = 100;
/// The same at each increment before the last.
const MAX_INCREMENT_ITERATIONS: usize = 8;
/// How far a collider moves in one increment, as a share of its thickness, so that it does not tunnel.
const INCREMENT: f64 = 0.3;
/// A site on a collider's edge can go from one side to the other for ever. Past this share, the user is told.
const LAST_TOLERANCE: f64 = 0.01;
const MAX_INCREMENTS: f64 = 100.0;

/// The active set of a component, and the candidates beside it.
#[derive(Clone, Debug, Default)]
pub struct ContactSet {
    /// The sites that are pushed, and their neighbours at the collider.
    pub near: Vec<ContactPoint>,
    /// For each collider that presses, the direction of its indentation.
    pub axes: Vec<DVec3>,
    /// Whether a collider is left out because its centre is in the material, from where it could only pull.
    pub is_buried: bool,
    /// Whether the last linearisations went to and fro.
    pub is_unsettled: bool,
}

impl ContactSet {
    pub fn pushed(&self) -> impl Iterator<Item = &ContactPoint> + Clone {
        self.near.iter().filter(|contact| contact.is_pushed())
    }

    fn pushed_by(&self, collider: usize) -> impl Iterator<Item = &ContactPoint> {
        self.pushed().filter(move |contact| contact.collider == collider)
    }

    /// Adds each collider's candidate sites that are not listed yet. Returns whether there were any.
    fn add_candidates(
        &mut self,
        mut is_candidate: Vec<Vec<bool>>,
        displacements: &[DVec3],
        contact_free: &[DVec3],
    ) -> bool {
        self.near.iter().for_each(|contact| is_candidate[contact.collider][contact.site as usize] = false);
        let count = self.near.len();
        for (collider, sites) in is_candidate.iter().enumerate() {
            for site in (0..sites.len()).filter(|&site| sites[site]) {
                let displacement = displacements[site];
                let contact_free = contact_free[site];
                self.near.push(ContactPoint {
                    site: site as u32,
                    collider,
                    force: DVec3::ZERO,
                    displacement,
                    contact_free,
                });
            }
        }
        self.near.len() > count
    }

    /// Each pushed site with the force on it.
    pub fn contact_forces(&self) -> Vec<(u32, DVec3)> {
        self.pushed().map(|contact| (contact.site, contact.force)).collect()
    }
}

pub struct ContactSolver<'a> {
    pub reference: &'a mut Reference,
    pub capacitance: &'a Capacitance,
    pub colliders: &'a [MovedCollider],
    /// The state if nothing touched the body.
    pub contact_free: &'a Response,
    pub observer: &'a dyn Observer,
}

impl ContactSolver<'_> {
    /// Follows the colliders from where the last solution had them. Held sites are left out.
    pub fn resolve(mut self, before: &ContactSet) -> Result<ContactSet, SolveError> {
        let layout = self.reference.layout.clone();
        let component = &layout.component;
        let contact_free = self.contact_free.site_values(&layout.pinned).0;
        let mut held = vec![false; contact_free.len()];
        self.capacitance.constraints.iter().for_each(|constraint| held[constraint.row / 3] = true);
        let carried = |contact: &ContactPoint| contact_free[contact.site as usize] - contact.contact_free;
        let kept = before
            .near
            .iter()
            .filter(|contact| !held[contact.site as usize] && contact.collider < self.colliders.len());
        let carry = |contact: &ContactPoint| {
            let contact_free = contact_free[contact.site as usize];
            ContactPoint { contact_free, displacement: contact_free + contact.indentation(), ..*contact }
        };
        let mut contact_set =
            ContactSet { near: kept.map(carry).collect(), axes: before.axes.clone(), ..ContactSet::default() };
        contact_set.axes.resize(self.colliders.len(), DVec3::ZERO);
        let relative_travel = |(index, collider): (usize, &MovedCollider)| {
            let deepest =
                before.pushed_by(index).max_by(|a, b| a.indentation().length().total_cmp(&b.indentation().length()));
            collider.travel / component.size - deepest.map_or(DVec3::ZERO, carried)
        };
        let travels: Vec<DVec3> = self.colliders.iter().enumerate().map(relative_travel).collect();
        let colliders_at = |share: f64| {
            self.colliders.iter().map(|collider| ColliderOnPath::new(collider, component, share)).collect::<Vec<_>>()
        };
        let increments = |collider: &MovedCollider| {
            Some(
                collider.travel.length()
                    / (INCREMENT * ColliderOnPath::new(collider, component, 1.0).thickness? * component.size),
            )
        };
        let increments = self.colliders.iter().filter_map(increments).fold(1.0, f64::max).min(MAX_INCREMENTS).ceil();
        for left in (0..increments as usize).rev() {
            let colliders = colliders_at(left as f64 / increments);
            let axis_bound =
                |index: usize| AxisBound::of(&contact_set, index, &colliders[index], travels[index] / increments);
            let axis_bounds: Vec<AxisBound> = (0..colliders.len()).map(axis_bound).collect();
            let is_candidate = loop {
                self.iterate(
                    &mut contact_set,
                    &colliders,
                    &axis_bounds,
                    if left == 0 { MAX_ITERATIONS } else { MAX_INCREMENT_ITERATIONS },
                )?;
                let displacements = self.displacements(&contact_set, &contact_free)?;
                let is_candidate = candidates(&colliders, &displacements, &held, &mut contact_set);
                if !contact_set.add_candidates(is_candidate.clone(), &displacements, &contact_free) {
                    break is_candidate;
                }
            };
            contact_set.near.retain(|contact| is_candidate[contact.collider][contact.site as usize]);
        }
        Ok(contact_set)
    }

    /// The displacement of every site.
    fn displacements(&mut self, contact_set: &ContactSet, contact_free: &[DVec3]) -> Result<Vec<DVec3>, SolveError> {
        let at_rest = vec![0.0; self.capacitance.constraints.len()];
        let indentation =
            self.capacitance.solve(self.reference, &at_rest, &[], &contact_set.contact_forces(), self.observer)?;
        let (indentations, _) = indentation.site_values(&self.reference.layout.pinned);
        Ok(indentations.iter().zip(contact_free).map(|(indentation, moved)| indentation + moved).collect())
    }

    /// Finds the forces that keep the listed sites, and the triangles between them, out of the colliders.
    fn iterate(
        &mut self,
        ContactSet { near: contacts, axes, is_unsettled, .. }: &mut ContactSet,
        colliders: &[ColliderOnPath],
        axis_bounds: &[AxisBound],
        max_iterations: usize,
    ) -> Result<(), SolveError> {
        *is_unsettled = false;
        if contacts.is_empty() {
            return Ok(());
        }
        let sites: Vec<u32> = contacts.iter().map(|contact| contact.site).collect();
        let compliance = self.capacitance.compliance(self.reference, &sites, self.observer)?;
        let triangles = triangles_between(contacts, colliders);
        let mut is_active: Vec<bool> = contacts.iter().map(ContactPoint::is_pushed).collect();
        is_active.resize(contacts.len() + triangles.len(), false);
        let mut relaxation = Relaxation { share: 1.0, last: Vec::new() };
        for iteration in 1..=max_iterations {
            if self.observer.wants_stop() {
                return Err(SolveError::Interrupted);
            }
            let planes = tangent_planes(contacts, &triangles, colliders, axes);
            let (forces, indentations) = solve_lcp(&planes, &compliance, &mut is_active).ok_or_else(|| {
                SolveError::Diverged("contact has no solution; part the colliders that squeeze the body flat".into())
            })?;
            let steps: Vec<DVec3> = contacts
                .iter()
                .zip(&indentations)
                .map(|(contact, indentation)| indentation - contact.indentation())
                .collect();
            *is_unsettled = iteration == MAX_ITERATIONS && max_norm(&steps) > LAST_TOLERANCE * max_norm(&indentations);
            let is_done = iteration == max_iterations
                || (iteration > 1 && max_norm(&steps) <= TOLERANCE * max_norm(&indentations) + ROUNDING);
            let share = if is_done { 1.0 } else { relaxation.share_of(&steps) };
            for ((contact, force), step) in contacts.iter_mut().zip(forces).zip(steps) {
                contact.force = force;
                contact.displacement += step * share;
            }
            if is_done {
                break;
            }
            for (index, (axis, axis_bound)) in axes.iter_mut().zip(axis_bounds).enumerate() {
                let force: DVec3 =
                    contacts.iter().filter(|contact| contact.collider == index).map(|contact| contact.force).sum();
                if let Some(way) = force.try_normalize() {
                    *axis =
                        axis_bound.clamp(inward_normal(contacts, &triangles, colliders[index].component, index, way));
                }
            }
        }
        Ok(())
    }
}

/// How far the axis of a collider's indentation may turn in one increment.
///
/// An indentation that is shallower than the collider's thickness has one axis, whatever its history. A deeper one can
/// have several, and its axis turns only as the collider moves across it, so that it never jumps from one to another.
struct AxisBound {
    /// The axis before the increment.
    axis: DVec3,
    /// In radians: for a deep indentation, the travel across the axis over the depth plus the thickness.
    angle: f64,
}

impl AxisBound {
    fn of(contact_set: &ContactSet, index: usize, collider: &ColliderOnPath, travel: DVec3) -> Self {
        let depth = contact_set.pushed_by(index).map(|contact| contact.indentation().length()).fold(0.0, f64::max);
        let axis = contact_set.axes[index];
        let thickness = collider.thickness.unwrap_or(f64::INFINITY);
        Self {
            axis,
            angle: travel.cross(axis).length() / (depth + thickness) + 2.0 * (1.0 - depth / thickness).max(0.0),
        }
    }

    /// The axis that is nearest to `normal`.
    fn clamp(&self, normal: DVec3) -> DVec3 {
        (self.axis + (normal - self.axis).clamp_length_max(self.angle)).normalize_or(normal)
    }
}

/// For each collider, the sites that are in it, or on a triangle that it pushes or pierces. Also finds buried
/// colliders.
fn candidates(
    colliders: &[ColliderOnPath],
    displacements: &[DVec3],
    held: &[bool],
    contact_set: &mut ContactSet,
) -> Vec<Vec<bool>> {
    contact_set.is_buried = false;
    let mut is_candidate = vec![vec![false; held.len()]; colliders.len()];
    for (index, (collider, is_candidate)) in colliders.iter().zip(&mut is_candidate).enumerate() {
        let places: Vec<DVec3> =
            collider.component.sites.iter().zip(displacements).map(|(rest, moved)| rest + moved).collect();
        let corners = |triangle: &[u32; 3]| triangle.map(|site| places[site as usize]);
        if collider.thickness.is_some()
            && contact_set.near.iter().all(|contact| contact.collider != index)
            && Bounds::of(places.iter().copied()).contains(collider.center)
            && winding_number(collider.component.collocation_mesh.iter().map(corners), collider.center) > 0.5
        {
            contact_set.is_buried = true;
            continue;
        }
        let mut pushed = vec![false; held.len()];
        contact_set.pushed_by(index).for_each(|contact| pushed[contact.site as usize] = true);
        let is_pushed = |triangle: &[u32; 3]| triangle.iter().any(|&site| pushed[site as usize]);
        let watched = collider
            .component
            .collocation_mesh
            .iter()
            .filter(|triangle| is_pushed(triangle) || collider.pierces(corners(triangle)));
        watched.flatten().for_each(|&site| is_candidate[site as usize] = true);
        for ((is_candidate, &place), &held) in is_candidate.iter_mut().zip(&places).zip(held) {
            *is_candidate = !held && (*is_candidate || collider.gap(place).0 < -ROUNDING);
        }
    }
    is_candidate
}

/// Aitken's relaxation. It damps an iteration that oscillates, and speeds up one that is slow.
struct Relaxation {
    share: f64,
    last: Vec<DVec3>,
}

impl Relaxation {
    /// How much of `steps` to take.
    fn share_of(&mut self, steps: &[DVec3]) -> f64 {
        let changes = || self.last.iter().zip(steps).map(|(last, step)| (last, last - step));
        let (along, square): (f64, f64) = (
            changes().map(|(last, change)| last.dot(change)).sum(),
            changes().map(|(_, change)| change.length_squared()).sum(),
        );
        // Steps that grow are leaving an unstable state. The secant would lead back to it.
        self.share =
            if along > 0.0 { (self.share * along / square).clamp(0.02, 2.0) } else { (2.0 * self.share).min(1.0) };
        self.last = steps.to_vec();
        self.share
    }
}
