//! Holds and loads, carried from the surface's nodes to the sites and faces of each component.

use super::Elements;
use super::component::{Component, Distribution, rows_of};
use super::face::ShapeFunction;
use super::model::Model;
use super::rigid_motion::RigidMotion;
use crate::body::{Conditions, Load};
use crate::frame::HoldId;
use std::sync::Arc;

/// A selection on one component. Both lists ascend.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Patch {
    pub sites: Vec<u32>,
    /// The faces that lie wholly in it.
    pub faces: Vec<u32>,
}

impl Patch {
    fn normalise(&mut self) {
        for list in [&mut self.sites, &mut self.faces] {
            list.sort_unstable();
            list.dedup();
        }
    }

    /// Adds the faces around `site`, and their sites.
    fn grow_around(&mut self, site: u32, component: &Component) {
        for shape in &component.supports[site as usize] {
            self.faces.push(shape.face);
            self.sites.extend(component.faces[shape.face as usize].sites);
        }
        self.normalise();
    }
}

/// The part of a load that falls on one component.
#[derive(Clone, Debug)]
pub struct LoadPart {
    /// Its index among the loads.
    pub load: usize,
    pub distribution: Arc<Distribution>,
    /// Its share of the total force.
    pub share: f64,
}

#[derive(Debug, Default)]
pub struct ComponentPatches {
    /// One for each hold.
    pub holds: Vec<Patch>,
    pub loads: Vec<LoadPart>,
    /// What the reference problem pins.
    pub anchor: Patch,
    /// The faces of the other holds, ascending, if their forces are kept to those.
    pub gripped: Vec<u32>,
}

/// The patches of all holds and loads. They are valid for any conditions that select the same nodes.
#[derive(Debug)]
pub struct Patches {
    conditions: Arc<Conditions>,
    pub components: Vec<ComponentPatches>,
    /// For each hold, its sites on all components.
    pub site_counts: Vec<usize>,
}

impl Patches {
    pub fn new(model: &Model, conditions: Arc<Conditions>) -> Self {
        let mut components: Vec<ComponentPatches> =
            model.components.iter().map(|_| ComponentPatches::default()).collect();
        let mut site_counts = Vec::new();
        for hold in &conditions.holds {
            let own_patches = patches_of(model, &hold.nodes, hold.faces.as_deref());
            site_counts.push(own_patches.iter().map(|patch| patch.sites.len()).sum());
            components.iter_mut().zip(own_patches).for_each(|(on, patch)| on.holds.push(patch));
        }
        for (index, load) in conditions.loads.iter().enumerate() {
            for (component, distribution, share) in distributions(model, load) {
                components[component].loads.push(LoadPart { load: index, distribution: Arc::new(distribution), share });
            }
        }
        for (on, component) in components.iter_mut().zip(&model.components) {
            on.anchor = anchor(component, &conditions, &on.holds);
            if model.is_reciprocal {
                let faces = on.holds.iter().flat_map(|patch| &patch.faces).copied();
                on.gripped = faces.filter(|face| on.anchor.faces.binary_search(face).is_err()).collect();
                on.gripped.sort_unstable();
                on.gripped.dedup();
            }
        }
        Self { conditions, components, site_counts }
    }

    pub fn is_valid_for(&self, conditions: &Conditions) -> bool {
        let (holds, loads) = (&self.conditions.holds, &self.conditions.loads);
        let nodes = |load: &Load| load.forces.iter().map(|entry| entry.0).collect::<Vec<_>>();
        (holds.len(), loads.len()) == (conditions.holds.len(), conditions.loads.len())
            && holds
                .iter()
                .zip(&conditions.holds)
                .all(|(a, b)| (a.id, &a.nodes, &a.faces) == (b.id, &b.nodes, &b.faces))
            && loads.iter().zip(&conditions.loads).all(|(a, b)| a.faces == b.faces && nodes(a) == nodes(b))
    }
}

/// The sites that the reference problem pins: those of all pins, active or not, or else of the first handle.
/// The capacitance matrix releases the rows that are not held. If they would let the component turn, a ring of faces is
/// added.
fn anchor(component: &Component, conditions: &Conditions, holds: &[Patch]) -> Patch {
    let mut anchor = Patch::default();
    for (hold, patch) in conditions.holds.iter().zip(holds) {
        if matches!(hold.id, HoldId::Pin(_)) || anchor.sites.is_empty() {
            anchor.sites.extend(&patch.sites);
            anchor.faces.extend(&patch.faces);
        }
    }
    anchor.normalise();
    if let Some(&first) = anchor.sites.first()
        && !RigidMotion::null_space(component, anchor.sites.iter().flat_map(|&site| rows_of(site))).is_empty()
    {
        anchor.grow_around(first, component);
    }
    anchor
}

/// A load on each component that it touches, with that component's share by area.
fn distributions(model: &Model, load: &Load) -> Vec<(usize, Distribution, f64)> {
    let nodes: Vec<u32> = load.forces.iter().map(|entry| entry.0).collect();
    let mut distributions = Vec::new();
    for (index, (patch, component)) in
        patches_of(model, &nodes, load.faces.as_deref()).iter().zip(&model.components).enumerate()
    {
        let shapes: Vec<ShapeFunction> = match &patch.faces[..] {
            [] => patch.sites.iter().flat_map(|&site| component.supports[site as usize].iter().copied()).collect(),
            faces => faces.iter().copied().map(ShapeFunction::uniform).collect(),
        };
        if !shapes.is_empty() {
            let distribution = component.distribution(shapes);
            let area = distribution.area * component.size * component.size;
            distributions.push((index, distribution, area));
        }
    }
    let area: f64 = distributions.iter().map(|part| part.2).sum();
    distributions.iter_mut().for_each(|part| part.2 /= area);
    distributions
}

/// A selection of the surface, on each component. Where it has no whole face, constant elements take the faces it
/// touches.
fn patches_of(model: &Model, nodes: &[u32], faces: Option<&[u32]>) -> Vec<Patch> {
    let points = solved_points(model, nodes);
    let faces =
        faces.filter(|_| model.coarsening.is_none()).map_or_else(|| model.solved.cells_within(&points), Vec::from);
    let mut own_patches = vec![Patch::default(); model.components.len()];
    for face in faces.into_iter().map(|face| model.faces[face as usize]) {
        let (patch, component) = (&mut own_patches[face.component], &model.components[face.component]);
        patch.faces.extend(component.faces_of(face.index));
        patch.sites.extend(component.faces_of(face.index).flat_map(|face| component.faces[face as usize].sites));
    }
    for point in model.midpoints.as_ref().map(|midpoints| midpoints.among(&points)).unwrap_or(points) {
        let local = model.points[point as usize];
        let patch = &mut own_patches[local.component];
        match model.elements {
            Elements::Linear | Elements::Quadratic => patch.sites.push(local.index),
            Elements::Constant if patch.faces.is_empty() => {
                patch.sites.extend(model.around[point as usize].iter().map(|&face| model.faces[face as usize].index));
            }
            Elements::Constant => {}
        }
    }
    own_patches.iter_mut().for_each(Patch::normalise);
    own_patches
}

/// The points of the solved mesh among `nodes`, ascending. On a component where there is none, the nearest to each
/// node.
fn solved_points(model: &Model, nodes: &[u32]) -> Vec<u32> {
    let mut points = nodes.to_vec();
    if let Some(coarsening) = &model.coarsening {
        let kept = |node: &u32| coarsening.point_origins.binary_search(node).ok().map(|point| point as u32);
        points = nodes.iter().filter_map(kept).collect();
        let mut reached = vec![false; model.components.len()];
        points.iter().for_each(|&point| reached[model.points[point as usize].component] = true);
        let places = nodes.iter().map(|&node| coarsening.embedding.points[node as usize]);
        let nearest = places.map(|place| model.solved.cell(place.face as usize)[place.weights.max_position()]);
        points.extend(nearest.filter(|&point| !reached[model.points[point as usize].component]));
    }
    points.sort_unstable();
    points.dedup();
    points
}
