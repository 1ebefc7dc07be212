//! The parts of space that the walls divide the mesh into: which are material, and of which named parts.

use super::complex::{Complex, Wall, faces};
use crate::mesh::Partition;
use crate::mesh::facets::{FacetUses, facet_key};
use crate::mesh::fill::failure::Failure;
use crate::mesh::remesh::{Freedom, Patches, sides};
use std::collections::BTreeMap;

/// Numbers the chambers and removes the empty ones. Returns the groups that each of the others is in.
/// `outside` is a point beyond the surface.
pub fn carve(
    mesh: &mut Complex,
    patches: &Patches,
    sets: &[Vec<u32>],
    outside: u32,
) -> Result<BTreeMap<u32, Vec<u32>>, Failure> {
    let uses = mesh.cells().flat_map(|(index, cell)| faces(cell).map(|face| (facet_key::<3>(&face), (index, face))));
    let uses = FacetUses::new(uses.collect());
    let mut partition = Partition::new(mesh.chambers.len());
    // Each patch, with a cell behind it and one in front.
    let mut walls = Vec::new();
    for pair in uses.by_facet() {
        let &[(key, (first, face)), (_, (second, _))] = pair else { continue };
        match mesh.wall(key) {
            Some(wall) if sides(face).contains(&[wall.corners[0], wall.corners[1]]) => {
                walls.push((wall.patch, [first, second]))
            }
            Some(wall) => walls.push((wall.patch, [second, first])),
            None => partition.join(first, second),
        }
    }
    (0..).zip(&mut mesh.chambers).for_each(|(cell, chamber)| *chamber = partition.root(cell));
    walls.iter_mut().for_each(|(_, cells)| *cells = cells.map(|cell| mesh.chambers[cell as usize]));
    let label = |patch: u32| patches.list[patch as usize].label;
    let mut borders: Vec<_> =
        walls.into_iter().map(|(patch, both)| (both, label(patch).groups, label(patch).is_shared)).collect();
    borders.sort_unstable();
    borders.dedup();
    let backs = borders.iter().flat_map(|&([back, front], _, is_shared)| [back, if is_shared { front } else { back }]);
    let mut solids: BTreeMap<u32, Option<Vec<u32>>> = backs.map(|chamber| (chamber, None)).collect();
    let outside = mesh.chambers[mesh.star(outside)[0] as usize];
    solids.remove(&outside);
    if borders.iter().any(|(both, ..)| !both.iter().any(|chamber| solids.contains_key(chamber))) {
        return Err(Failure::Open);
    }
    // A cavity's walls have names of their own, so they count only for a solid that lies in one.
    while name_outermost(&mut solids, &borders, sets, |void| void == outside)
        || name_outermost(&mut solids, &borders, sets, |_| true)
    {}
    mesh.retain(|chamber| solids.contains_key(&chamber));
    let solids = solids.into_iter().map(|(chamber, groups)| (chamber, groups.unwrap_or_default())).collect();
    dissolve_idle_walls(mesh, &solids, |patch| &sets[label(patch).groups as usize]);
    Ok(solids)
}

/// Removes the walls that divide nothing and name nothing, such as those of one solid where it runs into another.
fn dissolve_idle_walls<'a>(mesh: &mut Complex, solids: &BTreeMap<u32, Vec<u32>>, groups_of: impl Fn(u32) -> &'a [u32]) {
    if solids.len() == 1 {
        return;
    }
    let mut partition = Partition::new(solids.keys().next_back().map_or(0, |&last| last as usize + 1));
    let mut is_on_wall = vec![false; mesh.points.len()];
    for Wall { corners, patch } in mesh.walls() {
        let chambers: Vec<u32> = mesh.cells_with(corners).map(|cell| mesh.chambers[cell as usize]).collect();
        match chambers[..] {
            [a, b] if solids[&a] == solids[&b] && groups_of(patch).iter().all(|group| solids[&a].contains(group)) => {
                partition.join(a, b);
                mesh.remove_wall(corners);
            }
            _ => corners.into_iter().for_each(|point| is_on_wall[point as usize] = true),
        }
    }
    mesh.chambers.iter_mut().for_each(|chamber| *chamber = partition.root(*chamber));
    for point in (0..is_on_wall.len()).filter(|&point| !is_on_wall[point]) {
        mesh.freedoms[point] = Freedom::Free;
        mesh.patches[point].clear();
    }
}

/// Peels one layer of chambers. Each is in the groups that have all its walls towards the void or the layers before.
/// Those layers' own groups do not count, so a hollow part does not claim the insert in it. Where parts overlap, the
/// walls have no group in common, and the chamber is in all that it lies behind.
fn name_outermost(
    solids: &mut BTreeMap<u32, Option<Vec<u32>>>,
    borders: &[([u32; 2], u32, bool)],
    sets: &[Vec<u32>],
    counts: impl Fn(u32) -> bool,
) -> bool {
    let mut layer: BTreeMap<u32, [Vec<u32>; 3]> = BTreeMap::new();
    for &([back, front], set, _) in borders {
        for (own, other) in [(back, front), (front, back)] {
            if solids.get(&own) != Some(&None) || !solids.get(&other).map_or(counts(other), Option::is_some) {
                continue;
            }
            let [common, beyond, behind] =
                layer.entry(own).or_insert_with(|| [sets[set as usize].clone(), Vec::new(), Vec::new()]);
            common.retain(|group| sets[set as usize].contains(group));
            behind.extend(sets[set as usize].iter().filter(|_| own == back && solids.contains_key(&other)));
            beyond.extend(solids.get(&other).into_iter().flatten().flatten());
        }
    }
    let has_any = !layer.is_empty();
    for (chamber, [common, beyond, mut behind]) in layer {
        let own: Vec<u32> = common.iter().copied().filter(|group| !beyond.contains(group)).collect();
        behind.sort_unstable();
        behind.dedup();
        solids.insert(chamber, Some([own, common].into_iter().find(|groups| !groups.is_empty()).unwrap_or(behind)));
    }
    has_any
}
