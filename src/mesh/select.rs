//! Naming a set of points by its place on the rest shape.

use super::{Bounds, Mesh, NEXT_ELEMENT};
use crate::error::InputError;
use crate::notation::{Either, Vector};
use glam::DVec3;
use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use std::collections::BTreeSet;

/// A side of the bounding box.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Side {
    #[serde(rename = "-x")]
    LowX,
    #[serde(rename = "+x")]
    HighX,
    #[serde(rename = "-y")]
    LowY,
    #[serde(rename = "+y")]
    HighY,
    #[serde(rename = "-z")]
    LowZ,
    #[serde(rename = "+z")]
    HighZ,
}

/// One way of naming points, less those of `except`. With `except` alone, it takes away from the regions before it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Region {
    pub side: Option<Side>,
    /// How far `side` reaches in, as a fraction of the extent.
    pub depth: Option<f64>,
    #[serde(rename = "box")]
    #[schemars(with = "Option<[Vector; 2]>")]
    pub corners: Option<[DVec3; 2]>,
    #[schemars(with = "Option<Vector>")]
    pub center: Option<DVec3>,
    pub radius: Option<f64>,
    #[schemars(with = "Option<Vector>")]
    pub nearest: Option<DVec3>,
    pub group: Option<String>,
    pub vertices: Option<Vec<u32>>,
    pub faces: Option<Vec<u32>>,
    pub except: Option<Selection>,
}

/// A union of regions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[schemars(with = "Either<Region, Vec<Region>>")]
pub struct Selection(pub Vec<Region>);

impl From<Region> for Selection {
    fn from(region: Region) -> Self {
        Self(vec![region])
    }
}

impl<'de> Deserialize<'de> for Selection {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrMany;
        impl<'de> Visitor<'de> for OneOrMany {
            type Value = Selection;
            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str(r#"a selection such as { side = "-x" }, or a list of them"#)
            }
            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Selection, A::Error> {
                Region::deserialize(MapAccessDeserializer::new(map)).map(Selection::from)
            }
            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Selection, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list)).map(Selection)
            }
        }
        deserializer.deserialize_any(OneOrMany)
    }
}

impl Selection {
    /// The selected points, in ascending order. There may be none.
    pub fn points(&self, mesh: &Mesh) -> Result<Vec<u32>, InputError> {
        let bounds = mesh.bounds();
        Ok(self.mask(mesh.points.len(), &|region| region.mask(mesh, bounds)).map(marked)?)
    }

    /// The selected cells of a triangle mesh, in ascending order: those with all their corners selected, except that
    /// `faces` names exactly the faces that it lists. There may be none.
    pub fn faces(&self, mesh: &Mesh) -> Result<Vec<u32>, InputError> {
        if !self.lists_faces() {
            return Ok(mesh.cells_within(&self.points(mesh)?));
        }
        let bounds = mesh.bounds();
        Ok(self.mask(mesh.cell_count(), &|region| region.face_mask(mesh, bounds)).map(marked)?)
    }

    /// The selected cells, in ascending order. A place selects those that have their centroid in it, a group of
    /// elements its own, and any other list those that have all their corners in it. There may be none.
    pub fn cells(&self, mesh: &Mesh) -> Result<Vec<u32>, InputError> {
        let bounds = mesh.bounds();
        let centroids = Mesh::new(mesh.centroids(), mesh.kind, Vec::new());
        let own = |region: &Region| {
            if region.group.is_none() && region.vertices.is_none() && region.faces.is_none() {
                return region.mask(&centroids, bounds);
            }
            let within =
                |points: Vec<bool>| mesh.cells().map(|cell| cell.iter().all(|&at| points[at as usize])).collect();
            let listed = region.group.as_ref().and_then(|name| mesh.element_groups.get(name));
            Ok(region
                .mask(mesh, bounds)?
                .map(|points| listed.map_or_else(|| within(points), |list| mesh.parts_of(list, &mesh.cells_around()))))
        };
        Ok(self.mask(mesh.cell_count(), &own).map(marked)?)
    }

    fn lists_faces(&self) -> bool {
        self.0.iter().any(|region| region.faces.is_some() || region.except.as_ref().is_some_and(Self::lists_faces))
    }

    /// With the vertex nearest to `place` too, so that it is not empty on a mesh of another solver or resolution.
    pub fn or_nearest(mut self, place: DVec3) -> Self {
        self.0.push(Region { nearest: Some(place), ..Region::default() });
        self
    }

    /// Moves the places that it names.
    pub fn shift(&mut self, by: DVec3) {
        for Region { corners, center, nearest, except, .. } in &mut self.0 {
            for place in corners.iter_mut().flatten().chain(center).chain(nearest) {
                *place += by;
            }
            for except in except.iter_mut() {
                except.shift(by);
            }
        }
    }

    /// Joins what `own` marks of `count` things for each region.
    fn mask(
        &self,
        count: usize,
        own: &impl Fn(&Region) -> Result<Option<Vec<bool>>, String>,
    ) -> Result<Vec<bool>, String> {
        let mut union = vec![false; count];
        for region in &self.0 {
            let removed = region.except.as_ref().map(|except| except.mask(count, own)).transpose()?;
            match (own(region)?, removed) {
                (Some(own), None) => union.iter_mut().zip(own).for_each(|(is, own)| *is |= own),
                (Some(own), Some(removed)) => (0..union.len()).for_each(|k| union[k] |= own[k] && !removed[k]),
                (None, Some(removed)) => union.iter_mut().zip(removed).for_each(|(is, gone)| *is &= !gone),
                (None, None) => return Err(AMBIGUOUS_REGION.into()),
            }
        }
        Ok(union)
    }
}

fn marked(mask: Vec<bool>) -> Vec<u32> {
    (0..mask.len() as u32).filter(|&index| mask[index as usize]).collect()
}

impl Mesh {
    /// Marks the cells that these elements of the source became. It is not enough that a cell's corners are all in the
    /// group, since those of a thin layer between two parts of the group are too.
    pub(super) fn parts_of(&self, elements: &[u32], around: &[Vec<u32>]) -> Vec<bool> {
        let mut mask = vec![false; self.cell_count()];
        let rounding = 1e-9 * self.bounds().diagonal();
        for element in elements.split(|&point| point == NEXT_ELEMENT) {
            // A bent polyhedron has been given a point in its middle.
            let middle = element.iter().map(|&point| self.points[point as usize]).sum::<DVec3>() / element.len() as f64;
            let is_own =
                |point: &u32| element.contains(point) || self.points[*point as usize].distance(middle) < rounding;
            for &cell in element.iter().flat_map(|&point| &around[point as usize]) {
                mask[cell as usize] = mask[cell as usize] || self.cell(cell as usize).iter().all(is_own);
            }
        }
        mask
    }

    /// The cells of a group of elements, or else those with all their corners in the group.
    pub(super) fn cells_of_group(&self, name: &str, around: &[Vec<u32>]) -> Vec<u32> {
        match self.element_groups.get(name) {
            Some(elements) => marked(self.parts_of(elements, around)),
            None => self.groups.get(name).map(|points| self.cells_within(points)).unwrap_or_default(),
        }
    }

    /// The cells that have all their corners among `points` (ascending).
    pub fn cells_within(&self, points: &[u32]) -> Vec<u32> {
        marked(self.cells().map(|cell| cell.iter().all(|corner| points.binary_search(corner).is_ok())).collect())
    }
}

const AMBIGUOUS_REGION: &str = "give one of `side`, `box`, `center` with `radius`, `nearest`, `group`, `vertices` or `faces`; \
                       to join several, put them in a list";

impl Region {
    pub fn side(side: Side) -> Self {
        Self { side: Some(side), ..Self::default() }
    }

    pub fn ball(center: DVec3, radius: f64) -> Self {
        Self { center: Some(center), radius: Some(radius), ..Self::default() }
    }

    /// The part of a body's box that a `side` with a `depth` takes.
    pub(super) fn slab(&self, body: Bounds) -> Option<Bounds> {
        let (side, depth) = (self.side? as usize, self.depth.filter(|&depth| depth > 0.0)?);
        let rest = DVec3::AXES[side / 2] * (1.0 - depth) * body.size();
        Some(if side.is_multiple_of(2) {
            Bounds { high: body.high - rest, ..body }
        } else {
            Bounds { low: body.low + rest, ..body }
        })
    }

    fn mask(&self, mesh: &Mesh, bounds: Bounds) -> Result<Option<Vec<bool>>, String> {
        let places = [self.side.is_some(), self.corners.is_some(), self.center.is_some(), self.nearest.is_some()];
        let lists = [self.group.is_some(), self.vertices.is_some(), self.faces.is_some()];
        if places.iter().chain(&lists).filter(|&&given| given).count() > 1
            || self.center.is_some() != self.radius.is_some()
        {
            return Err(AMBIGUOUS_REGION.into());
        }
        if self.depth.is_some_and(|depth| self.side.is_none() || !(0.0..=1.0).contains(&depth)) {
            return Err("`depth` goes with `side`, and is a fraction from 0 to 1".into());
        }
        let rounding = 1e-9 * bounds.diagonal();
        let test = |inside: &dyn Fn(DVec3) -> bool| mesh.points.iter().map(|&at| inside(at)).collect();
        Ok(if let Some(side) = self.side {
            let axis = side as usize / 2;
            let face = if (side as usize).is_multiple_of(2) { bounds.low[axis] } else { bounds.high[axis] };
            let reach = (self.depth.unwrap_or(0.0) + 1e-6) * bounds.size()[axis] + rounding;
            Some(test(&|at| (at[axis] - face).abs() <= reach))
        } else if let Some(corners) = self.corners {
            let inside = Bounds::of(corners).grown(rounding);
            Some(test(&|at| inside.contains(at)))
        } else if let Some((center, radius)) = self.center.zip(self.radius) {
            Some(test(&|at| at.distance(center) <= radius + rounding))
        } else {
            self.listed(mesh)?.map(|points| {
                let mut mask = vec![false; mesh.points.len()];
                for &point in &points {
                    mask[point as usize] = true;
                }
                mask
            })
        })
    }

    fn face_mask(&self, mesh: &Mesh, bounds: Bounds) -> Result<Option<Vec<bool>>, String> {
        let Some(points) = self.mask(mesh, bounds)? else { return Ok(None) };
        let Some((faces, listing)) = self.faces.as_ref().zip(mesh.listing.as_ref()) else {
            return Ok(Some(mesh.cells().map(|cell| cell.iter().all(|&corner| points[corner as usize])).collect()));
        };
        if !listing.places.is_empty() {
            return Ok(Some(mesh.centroids().into_iter().map(listing.cover(faces)).collect()));
        }
        let around = mesh.cells_around();
        let mut mask = vec![false; mesh.cell_count()];
        for &face in faces {
            let polygon = listing.faces[face as usize].iter().filter_map(|&vertex| listing.vertices[vertex as usize]);
            let polygon: Vec<u32> = polygon.collect();
            for &cell in polygon.iter().flat_map(|&corner| &around[corner as usize]) {
                mask[cell as usize] |= mesh.cell(cell as usize).iter().all(|corner| polygon.contains(corner));
            }
        }
        Ok(Some(mask))
    }

    fn listed(&self, mesh: &Mesh) -> Result<Option<Vec<u32>>, String> {
        if let Some(target) = self.nearest {
            let distance = |point: &u32| mesh.points[*point as usize].distance_squared(target);
            let nearest = (0..mesh.points.len() as u32).min_by(|a, b| distance(a).total_cmp(&distance(b)));
            return Ok(Some(nearest.into_iter().collect()));
        }
        if let Some(name) = &self.group {
            let known = || mesh.groups.keys().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
            return match mesh.groups.get(name) {
                Some(points) => Ok(Some(points.clone())),
                None if mesh.groups.is_empty() => Err(format!("there is no group `{name}`: the mesh has no groups")),
                None => Err(format!("there is no group `{name}`: the mesh has {}", known())),
            };
        }
        let (key, indices) = match (&self.vertices, &self.faces) {
            (Some(indices), _) => ("vertices", indices),
            (_, Some(indices)) => ("faces", indices),
            _ => return Ok(None),
        };
        let listing = mesh.listing.as_ref().ok_or_else(|| {
            format!("`{key}` needs a mesh that lists them, and this one is generated; use `side`, `box` or `nearest`")
        })?;
        let count = if self.faces.is_some() { listing.faces.len() } else { listing.vertices.len() };
        if let Some(index) = indices.iter().find(|&&index| index as usize >= count) {
            return Err(format!("`{key}` has {index}, but the mesh lists {count} {key}, counted from 0"));
        }
        let vertices = match self.faces {
            Some(_) => indices.iter().flat_map(|&face| listing.faces[face as usize].clone()).collect(),
            None => indices.clone(),
        };
        let point =
            |vertex: u32| listing.vertices[vertex as usize].ok_or_else(|| format!("no element uses vertex {vertex}"));
        let mut points: Vec<u32> = vertices.into_iter().map(point).collect::<Result<_, _>>()?;
        if self.faces.is_some() && !listing.places.is_empty() {
            let covers = listing.cover(indices);
            let mut outer = mesh.surface().into_flattened();
            outer.sort_unstable();
            outer.dedup();
            points.extend(outer.into_iter().filter(|&point| covers(mesh.points[point as usize])));
        }
        let mut points = BTreeSet::from_iter(points);
        for &[point, a, b] in &listing.splits {
            if points.contains(&a) && points.contains(&b) {
                points.insert(point);
            }
        }
        Ok(Some(points.into_iter().collect()))
    }
}
