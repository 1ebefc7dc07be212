//! Cuts the cells on both sides of a tie so that their faces are those of the overlay.

use super::cell::{Cell, sorted};
use super::overlay::{Feature, Overlay, along, within};
use super::side::{Facet, Side};
use super::triangulate::Front;
use glam::DVec3;
use std::collections::{BTreeMap, HashMap};

/// How the edges and the tied faces are divided. Keys have the points from before any were merged.
struct Division<'a> {
    overlay: &'a Overlay<'a>,
    /// The points inside each edge, from its lesser corner on.
    edges: HashMap<Feature, Vec<u32>>,
    /// The triangles of each tied face, wound as it is.
    faces: HashMap<Vec<u32>, Vec<[u32; 3]>>,
}

/// The cells in place of these, or none if the overlay is tangled.
pub fn refine(cells: &[Cell], sides: [&Side; 2], overlay: &mut Overlay, points: &mut Vec<DVec3>) -> Option<Vec<Cell>> {
    let mut division = Division { overlay, edges: divided_edges(overlay, points), faces: HashMap::new() };
    division.cover_faces(points)?;
    for facet in sides.into_iter().flat_map(|side| &side.0) {
        division.complete_face(facet, points)?;
    }
    let mut refined = Vec::new();
    let mut in_cells = BTreeMap::new();
    for cell in cells {
        let part = |corners: Vec<u32>| Cell { corners, label: cell.label };
        if let [a, b, c] = cell.corners[..] {
            refined.extend(division.triangles([a, b, c]).into_iter().map(|triangle| part(triangle.into())));
            continue;
        }
        let faces: Vec<_> = cell.facets().map(|face| division.triangles([face[0], face[1], face[2]])).collect();
        // A corner serves as the apex of a cone if the faces around it are fans from it. Else the middle does.
        let corners = cell.corners.iter().map(|&corner| overlay.merged(corner));
        let is_apex = |&(opposite, corner): &(usize, u32)| {
            (0..4).filter(|&face| face != opposite).flat_map(|face| &faces[face]).all(|part| part.contains(&corner))
        };
        let apex = corners.clone().enumerate().find(is_apex).map(|(_, corner)| corner).unwrap_or_else(|| {
            points.push(corners.clone().map(|corner| points[corner as usize]).sum::<DVec3>() / 4.0);
            in_cells.insert(points.len() as u32 - 1, cell.corners.clone());
            points.len() as u32 - 1
        });
        let far = faces.iter().flatten().filter(|triangle| !triangle.contains(&apex));
        refined.extend(far.map(|&[a, b, c]| part(vec![apex, a, b, c])));
    }
    overlay.in_cells = in_cells;
    Some(refined)
}

fn divided_edges(overlay: &Overlay, points: &[DVec3]) -> HashMap<Feature, Vec<u32>> {
    let mut edges: HashMap<Feature, Vec<u32>> = HashMap::new();
    for (&point, edge) in overlay.parents().filter(|(_, feature)| feature.len() == 2) {
        edges.entry(edge.clone()).or_default().push(point);
    }
    for (edge, inner) in &mut edges {
        let share = |point: &u32| along([0, 1].map(|end| points[edge[end] as usize]), points[*point as usize]).0;
        inner.sort_by(|a, b| share(a).total_cmp(&share(b)));
        inner.dedup();
    }
    edges
}

impl Division<'_> {
    /// The points of an edge in order, without its end.
    fn chain(&self, [from, to]: [u32; 2]) -> Vec<u32> {
        let mut inner = self.edges.get(&sorted(&[from, to])).cloned().unwrap_or_default();
        if from > to {
            inner.reverse();
        }
        inner.insert(0, self.overlay.merged(from));
        inner
    }

    /// Gives two faces the same triangles for the convex polygon that they share.
    fn cover_faces(&mut self, points: &[DVec3]) -> Option<()> {
        let Overlay { pairs, on_master, on_slave, .. } = self.overlay;
        let mut inside: HashMap<&Feature, Vec<u32>> = HashMap::new();
        for (&point, feature) in on_master {
            inside.entry(feature).or_default().push(point);
        }
        for &[master, slave] in pairs.iter().filter(|pair| pair[0].corners.len() == 3) {
            let mut ring: Vec<u32> = master.edges().flat_map(|edge| self.chain(edge)).collect();
            ring.extend(inside.get(&sorted(&master.corners)).into_iter().flatten());
            ring.retain(|point| on_slave.get(point).is_some_and(|feature| within(feature, &slave.corners)));
            let is_line = |facet: &Facet, features: &BTreeMap<u32, Feature>| {
                facet.edges().any(|edge| ring.iter().all(|point| within(&features[point], &edge)))
            };
            if ring.len() < 3 || is_line(master, on_master) || is_line(slave, on_slave) {
                continue;
            }
            let middle = ring.iter().map(|&point| points[point as usize]).sum::<DVec3>() / ring.len() as f64;
            let right = master.normal.any_orthonormal_vector();
            let angle = |point: &u32| {
                let offset = points[*point as usize] - middle;
                offset.dot(master.normal.cross(right)).atan2(offset.dot(right))
            };
            ring.sort_by(|a, b| angle(a).total_cmp(&angle(b)));
            let triangles = Front::around(&ring).triangulate(master.normal, points)?;
            self.faces.entry(sorted(&slave.corners)).or_default().extend(triangles.iter().map(|&[a, b, c]| [a, c, b]));
            self.faces.entry(sorted(&master.corners)).or_default().extend(triangles);
        }
        Some(())
    }

    /// Adds triangles for the part of a face that the other surface does not cover.
    fn complete_face(&mut self, facet: &Facet, points: &[DVec3]) -> Option<()> {
        let mut front = Front::around(&facet.edges().flat_map(|edge| self.chain(edge)).collect::<Vec<_>>());
        if let Some(triangles) = self.faces.get_mut(&sorted(&facet.corners)) {
            for &triangle in triangles.iter() {
                front.remove(triangle);
            }
            triangles.extend(front.triangulate(facet.normal, points)?);
        }
        Some(())
    }

    /// The parts of any face, wound as it is. Both cells of an inner face get the same ones.
    fn triangles(&self, face: [u32; 3]) -> Vec<[u32; 3]> {
        let key = sorted(&face);
        if let Some(triangles) = self.faces.get(&key) {
            return triangles.clone();
        }
        let mut triangles = Vec::new();
        fan([0, 1, 2].map(|k| self.chain([key[k], key[(k + 1) % 3]])), &mut triangles);
        if (0..3).filter(|&k| face[k] < face[(k + 1) % 3]).count() == 1 {
            for triangle in &mut triangles {
                triangle.swap(1, 2);
            }
        }
        triangles
    }
}

/// Cuts a triangle, given by the chains of its edges, from the points of its most divided edge to the far corner.
fn fan(mut chains: [Vec<u32>; 3], triangles: &mut Vec<[u32; 3]>) {
    let longest = (0..3).max_by_key(|&edge| chains[edge].len()).unwrap_or_default();
    chains.rotate_left(longest);
    let [base, after, before] = chains;
    if base.len() == 1 {
        return triangles.push([base[0], after[0], before[0]]);
    }
    for (index, &point) in base.iter().enumerate() {
        let next = base.get(index + 1).map_or_else(|| after.clone(), |&next| vec![next]);
        fan([vec![point], next, if index == 0 { before.clone() } else { vec![before[0]] }], triangles);
    }
}
