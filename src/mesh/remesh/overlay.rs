//! Making parts that touch share their vertices, edges and faces. T-junctions are closed in the same way.

use super::patches::Patches;
use super::planar::regions;
use super::surface::{Label, Surface, area_vector};
use super::unit_box::TOLERANCE;
use crate::mesh::clean::first_within;
use crate::mesh::{Bounds, Bvh, Partition, blend, nearest_on_triangle};
use glam::DVec3;
use rayon::prelude::*;

/// The surface with no faces that overlap. It is `None` if there is a hole, and as it was if a plane cannot be triangulated.
pub fn overlay(surface: &Surface) -> Option<Surface> {
    let tree = surface.tree();
    let faces_at = |point: DVec3| {
        let is_on = move |corners| blend(corners, nearest_on_triangle(corners, point)).distance(point) <= TOLERANCE;
        tree.meeting(reach([point])).into_iter().filter(move |&face| is_on(surface.triangle(face)))
    };
    for &(ends, _) in surface.edges().boundary() {
        let [a, b] = surface.at(ends);
        faces_at(a.midpoint(b)).nth(1)?;
    }
    let patches = Patches::of(surface);
    let (points, pieces) = split_creases(surface, &patches.creases);
    let (mut planes, creases_in_plane) = coplanar_sets(surface, &patches, &tree);
    let plane_of_face: Vec<u32> = patches.of_face.iter().map(|&patch| planes.root(patch)).collect();
    let cover = |set: Vec<u32>| {
        let normal = patches.list[set[0] as usize].normal;
        let creases = set.iter().flat_map(|&patch| &creases_in_plane[patch as usize]);
        let mut edges: Vec<[u32; 2]> = creases.flat_map(|&crease| &pieces[crease]).copied().collect();
        edges.sort_unstable();
        edges.dedup();
        let with_cover = |region: Vec<[u32; 3]>| {
            let triangles = region.iter().map(|face| face.map(|point| points[point as usize]));
            let largest = triangles.max_by(|&a, &b| area_vector(a).length().total_cmp(&area_vector(b).length()))?;
            let covering = faces_at(blend(largest, DVec3::splat(1.0 / 3.0)));
            let covering: Vec<u32> = covering.filter(|&face| plane_of_face[face as usize] == set[0]).collect();
            (!covering.is_empty()).then_some((region, normal, covering))
        };
        Some(regions(&points, normal, &edges, &[])?.into_iter().filter_map(with_cover).collect::<Vec<_>>())
    };
    let Some(covered): Option<Vec<_>> = planes.classes().into_par_iter().map(cover).collect() else {
        return Some(surface.clone());
    };
    let mut result = Surface { points, faces: Vec::new(), labels: Vec::new(), group_sets: surface.group_sets.clone() };
    for (region, normal, covering) in covered.into_iter().flatten() {
        let agreeing = covering.iter().filter(|&&face| area_vector(surface.triangle(face)).dot(normal) > 0.0).count();
        let sets = covering.iter().map(|&face| &surface.group_sets[surface.labels[face as usize].groups as usize]);
        let mut set: Vec<u32> = sets.flatten().copied().collect();
        set.sort_unstable();
        set.dedup();
        let groups = result.group_sets.iter().position(|known| *known == set).unwrap_or_else(|| {
            result.group_sets.push(set);
            result.group_sets.len() - 1
        });
        let label = Label { groups: groups as u32, is_shared: (1..covering.len()).contains(&agreeing), flat: None };
        result.faces.extend(region.into_iter().map(|[a, b, c]| if agreeing > 0 { [a, b, c] } else { [a, c, b] }));
        result.labels.resize(result.faces.len(), label);
    }
    Some(result)
}

fn reach<const N: usize>(points: [DVec3; N]) -> Bounds {
    Bounds::of(points).grown(TOLERANCE)
}

/// The points with those where creases cross, and the pieces that they cut each crease into.
fn split_creases(surface: &Surface, creases: &[[u32; 2]]) -> (Vec<DVec3>, Vec<Vec<[u32; 2]>>) {
    let segments: Vec<[DVec3; 3]> = creases.iter().map(|&[a, b]| surface.at([a, b, b])).collect();
    let tree = Bvh::new(&segments);
    let crossings = segments.par_iter().enumerate().flat_map_iter(|(index, &[a, b, _])| {
        let later = tree.meeting(reach([a, b])).into_iter().filter(move |&other| other as usize > index);
        let segments = &segments;
        later.filter_map(move |other| crossing([a, b], [0, 1].map(|end| segments[other as usize][end])))
    });
    let mut points = surface.points.clone();
    points.par_extend(crossings);
    let mut is_used: Vec<bool> = (0..points.len()).map(|point| point >= surface.points.len()).collect();
    creases.iter().flatten().for_each(|&point| is_used[point as usize] = true);
    let merged = first_within(&points, &is_used, 2.0 * TOLERANCE);
    let kept: Vec<u32> = (0..points.len() as u32).filter(|&k| is_used[k as usize] && merged[k as usize] == k).collect();
    let tree = Bvh::of_points(kept.iter().map(|&point| points[point as usize]));
    let split = |ends: &[u32; 2]| {
        let ends = ends.map(|end| merged[end as usize]);
        let [a, b] = ends.map(|end| points[end as usize]);
        let share = |point: u32| (points[point as usize] - a).dot(b - a) / a.distance_squared(b);
        let is_on = |&point: &u32| {
            (0.0..=1.0).contains(&share(point)) && a.lerp(b, share(point)).distance(points[point as usize]) <= TOLERANCE
        };
        let mut chain: Vec<u32> =
            tree.meeting(reach([a, b])).into_iter().map(|k| kept[k as usize]).filter(is_on).collect();
        chain.sort_by(|&first, &second| share(first).total_cmp(&share(second)));
        chain.windows(2).map(|pair| [pair[0].min(pair[1]), pair[0].max(pair[1])]).collect()
    };
    let pieces = creases.par_iter().map(split).collect();
    (points, pieces)
}

/// Where two segments meet, if the ends of each are clear of the other's line.
fn crossing([a, b]: [DVec3; 2], [c, d]: [DVec3; 2]) -> Option<DVec3> {
    let normal = (b - a).cross(d - c).try_normalize()?;
    let share = |from: DVec3, to: DVec3, ends: [DVec3; 2]| {
        let across = normal.cross(to - from).normalize();
        let [first, second] = ends.map(|end| across.dot(end - from));
        (first.min(second) < -TOLERANCE && first.max(second) > TOLERANCE).then(|| first / (first - second))
    };
    let (own, other) = (a.lerp(b, share(c, d, [a, b])?), c.lerp(d, share(a, b, [c, d])?));
    (own.distance(other) <= TOLERANCE).then(|| own.midpoint(other))
}

/// The patches that may overlap, and for each patch the creases that lie in its plane and may touch it.
fn coplanar_sets(surface: &Surface, patches: &Patches, tree: &Bvh) -> (Partition, Vec<Vec<usize>>) {
    let mut sets = Partition::new(patches.list.len());
    let mut creases = vec![Vec::new(); patches.list.len()];
    for (index, patch) in (0..).zip(&patches.list) {
        for &ends in &patch.border {
            let mut near = tree.meeting(reach(surface.at(ends)));
            near.iter_mut().for_each(|face| *face = patches.of_face[*face as usize]);
            near.sort_unstable();
            near.dedup();
            for other in near.into_iter().filter(|&other| patches.list[other as usize].is_in_plane(surface.at(ends))) {
                creases[other as usize].push(patches.crease(ends));
                let [small, large] = [patch, &patches.list[other as usize]];
                let [small, large] = if small.area < large.area { [small, large] } else { [large, small] };
                if sets.root(index) != sets.root(other)
                    && large.is_in_plane(small.border.iter().map(|ends| surface.points[ends[0] as usize]))
                {
                    sets.join(index, other);
                }
            }
        }
    }
    (sets, creases)
}
