//! Mending the worst tetrahedra by flips, and by moving, removing and adding points. The shape stays as it is.

use super::complex::{Cell, Complex, Indices, Wall, edges, faces, renamed};
use super::shape::quality;
use crate::mesh::fill::faces::sines;
use crate::mesh::fill::failure::{Failure, Watch};
use crate::mesh::remesh::{Freedom, area_vector};
use glam::DVec3;

/// A cell of this quality is left alone: its dihedral angles are between 14 and 156 degrees.
const GOOD: f64 = 0.4;
/// Below this, at 168 degrees, it is worth removing or adding a point.
const POOR: f64 = 0.2;
const ROUNDS: usize = 8;

/// The high power makes a sum stand for its worst cell.
fn badness(mesh: &Complex, cell: Cell) -> f64 {
    let quality = quality(mesh.at(cell));
    if quality > 1e-9 { quality.powi(-4) } else { f64::INFINITY }
}

pub fn improve(mesh: &mut Complex, watch: Watch) -> Result<(), Failure> {
    mesh.locked.clear();
    // The last round in which each point's star changed, and the last in which moving it failed.
    let mut changed = vec![0; mesh.points.len()];
    let mut stuck = vec![usize::MAX; mesh.points.len()];
    for round in 0..ROUNDS {
        let is_awake =
            |cell: &Cell| cell.iter().any(|&point| changed.get(point as usize).is_none_or(|&last| last >= round));
        let mut poor: Vec<_> = mesh
            .cells()
            .filter(|(_, cell)| is_awake(cell))
            .filter(|(_, cell)| needs_mending(mesh, *cell, GOOD))
            .collect();
        poor.sort_by_cached_key(|&(_, cell)| quality(mesh.at(cell)).max(0.0).to_bits());
        changed.resize(mesh.points.len(), round);
        stuck.resize(mesh.points.len(), usize::MAX);
        for (done, &(index, cell)) in poor.iter().enumerate() {
            if done % 256 == 0 {
                watch.at(1.0 - 0.5f64.powi(round as i32) * (1.0 - 0.5 * done as f64 / poor.len() as f64))?;
            }
            if mesh.cell(index) != cell || !needs_mending(mesh, cell, GOOD) {
                continue;
            }
            let mut is_mended = edges(cell).into_iter().any(|ends| mesh.remove_edge(ends, &badness))
                || faces(cell).into_iter().any(|face| mesh.flip_face(face, &badness));
            for point in cell {
                if !is_mended && stuck.get(point as usize).is_some_and(|&last| last != round) {
                    is_mended = smooth(mesh, point);
                    stuck[point as usize] = round;
                }
            }
            if round > 0 && mesh.cell(index) == cell && needs_mending(mesh, cell, POOR) {
                is_mended |= edges(cell).into_iter().any(|[a, b]| collapse(mesh, a, b) || collapse(mesh, b, a))
                    || edges(cell).into_iter().any(|ends| split(mesh, ends));
            }
            if is_mended || round == 0 {
                changed.resize(mesh.points.len(), round);
                cell.into_iter().for_each(|point| changed[point as usize] = round + 1);
            }
        }
    }
    Ok(())
}

/// Between points that are all on the surface, a small angle is the surface's own.
fn needs_mending(mesh: &Complex, cell: Cell, bar: f64) -> bool {
    let corners = mesh.at(cell);
    let is_inner = cell.iter().any(|&point| mesh.freedoms[point as usize] == Freedom::Free);
    (if is_inner { quality(corners) } else { sines(corners)[1] }) < bar
}

/// Moves a point down the slope of its star's badness.
fn smooth(mesh: &mut Complex, point: u32) -> bool {
    let freedom = mesh.freedoms[point as usize];
    if freedom == Freedom::Fixed {
        return false;
    }
    let cells = |mesh: &Complex| mesh.star(point).iter().map(|&cell| mesh.cell(cell)).collect::<Vec<_>>();
    let star = cells(mesh);
    let mut place = mesh.points[point as usize];
    let others =
        star.iter().flatten().filter(|&&other| other != point).map(|&other| mesh.points[other as usize] - place);
    let (sum, reach) =
        others.fold((DVec3::ZERO, f64::INFINITY), |(sum, reach), arm| (sum + arm, reach.min(arm.length())));
    let mut cost_at = |at: DVec3, bar: f64| {
        mesh.points[point as usize] = at;
        star.iter().try_fold(0.0, |sum, &cell| (sum < bar).then(|| sum + badness(mesh, cell))).unwrap_or(f64::INFINITY)
    };
    let first = cost_at(place, f64::INFINITY);
    let mut least = first;
    let mut step = freedom.project(sum / (3 * star.len()) as f64);
    for turn in 0..3 {
        if turn > 0 {
            let slopes =
                DVec3::AXES.map(|axis| cost_at(place + 1e-4 * reach * freedom.project(axis), f64::INFINITY) - least);
            step = -0.3 * reach * freedom.project(slopes.into()).normalize_or_zero();
        }
        let tries = [1.0, 0.4, 0.1].into_iter().map(|share| place + share * step);
        match tries.map(|at| (cost_at(at, least), at)).find(|(cost, _)| *cost < least) {
            Some(better) => (least, place) = better,
            None if turn > 0 => break,
            None => {}
        }
    }
    mesh.points[point as usize] = place;
    least < 0.9 * first
}

/// Moves a point onto a neighbour that it could slide to.
fn collapse(mesh: &mut Complex, from: u32, to: u32) -> bool {
    let [start, end] = mesh.at([from, to]);
    let slides = |walls: Vec<Wall>| match mesh.freedoms[from as usize] {
        Freedom::Fixed => false,
        Freedom::Along(direction) => !walls.is_empty() && direction.cross((end - start).normalize()).length() < 1e-7,
        Freedom::Across(_) => !walls.is_empty(),
        Freedom::Free => true,
    };
    let old = Indices::from_slice(mesh.star(from));
    let kept =
        old.iter().map(|&cell| (mesh.cell(cell), mesh.chambers[cell as usize])).filter(|(cell, _)| !cell.contains(&to));
    let new: Vec<_> = kept.map(|(cell, chamber)| (renamed(cell, from, to), chamber)).collect();
    if !mesh.walls_on([from, to]).is_some_and(slides)
        || new.is_empty()
        || new.iter().map(|&(cell, _)| badness(mesh, cell)).sum::<f64>() >= 0.7 * mesh.bar(&old, &badness)
    {
        return false;
    }
    for face in
        old.iter().flat_map(|&cell| faces(mesh.cell(cell))).filter(|face| face.contains(&from)).collect::<Vec<_>>()
    {
        if let Some(wall) = mesh.remove_wall(face).filter(|_| !face.contains(&to)) {
            mesh.add_wall(Wall { corners: renamed(wall.corners, from, to), ..wall });
        }
    }
    mesh.remove(&old);
    new.into_iter().for_each(|(cell, chamber)| mesh.add(cell, chamber));
    true
}

/// Halves an edge and moves the new point to its best place, or leaves all as it was.
fn split(mesh: &mut Complex, ends: [u32; 2]) -> bool {
    let (Some(ring), Some(walls)) = (mesh.ring(ends), mesh.walls_on(ends)) else { return false };
    let [start, end] = mesh.at(ends);
    let freedom = match walls[..] {
        [] => Freedom::Free,
        [one, other] if one.patch == other.patch => Freedom::Across(area_vector(mesh.at(one.corners)).normalize()),
        _ => Freedom::Along((end - start).normalize()),
    };
    let bar = 0.7 * mesh.bar(&ring.cells, &badness);
    let point = mesh.add_point(start.midpoint(end), freedom, walls.iter().map(|wall| wall.patch).collect());
    mesh.add_halves(ends, point);
    let _ = (0..3).take_while(|_| smooth(mesh, point)).count();
    let new = Indices::from_slice(mesh.star(point));
    let is_better = mesh.bar(&new, &badness) < bar;
    mesh.remove(if is_better { &ring.cells } else { &new });
    walls.into_iter().filter(|_| is_better).for_each(|wall| mesh.split_wall(wall, ends, point));
    is_better
}
