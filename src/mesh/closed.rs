//! Closed surfaces: finding holes, repairing the winding, and telling parts from cavities.

use super::{Bounds, Mesh};
use glam::DVec3;
use std::f64::consts::PI;

/// How many faces of a shell are tested for lying inside another.
const NESTING_SAMPLES: usize = 64;

/// A welded triangle surface with no holes, whose faces all look out of the material.
#[derive(Clone, Debug)]
pub struct ClosedSurface {
    pub mesh: Mesh,
    /// For each face, the solid part that it bounds. A cavity's faces belong to the part around it.
    pub part_of_face: Vec<u32>,
    pub parts: usize,
    pub cavities: usize,
}

/// The face beyond an edge.
#[derive(Clone, Copy, Default)]
struct Neighbour {
    face: u32,
    /// Whether both faces run along the edge in one direction, so that one of them is wound wrongly.
    disagrees: bool,
}

impl ClosedSurface {
    /// Takes a triangle surface, or the boundary of tetrahedra. Faces keep their order.
    pub fn new(source: &Mesh) -> Result<Self, String> {
        let mut mesh = source.surface_mesh();
        mesh.weld();
        if mesh.corners.is_empty() || mesh.bounds().flat_axis().is_some() {
            return Err("the surface is flat, so it is open and encloses nothing; use a closed 3D surface".into());
        }
        let (shells, mut turned) = shells(&neighbours(&mesh)?)?;
        refuse_shared_vertices(&mesh, &shells)?;
        let wound = |face: u32| {
            let [a, b, c] = mesh.triangle(face);
            if turned[face as usize] { [a, c, b] } else { [a, b, c] }
        };
        let shapes: Vec<Shell> = shells.iter().map(|faces| Shell::new(faces.iter().copied().map(wound))).collect();
        if let Some(flat) = shapes.iter().find(|shell| shell.volume.abs() <= 1e-12 * shell.bounds.diagonal().powi(3)) {
            return Err(format!(
                "the surface near {} encloses no volume; remove that part",
                place(flat.bounds.center())
            ));
        }
        let around: Vec<Vec<usize>> = (0..shapes.len())
            .map(|inner| (0..shapes.len()).filter(|&outer| shapes[outer].contains(&shapes[inner])).collect())
            .collect();
        let is_cavity = |shell: usize| around[shell].len() % 2 == 1;
        let outer_shells: Vec<usize> = (0..shells.len()).filter(|&shell| !is_cavity(shell)).collect();
        let mut part_of_face = vec![0; turned.len()];
        for (shell, faces) in shells.iter().enumerate() {
            let hosts = around[shell].iter().copied().chain([shell]).filter(|&host| !is_cavity(host));
            let host = hosts.max_by_key(|&host| around[host].len()).unwrap_or(shell);
            let part = outer_shells.partition_point(|&outer| outer < host) as u32;
            for &face in faces {
                turned[face as usize] ^= (shapes[shell].volume < 0.0) != is_cavity(shell);
                part_of_face[face as usize] = part;
            }
        }
        let mut count = 0;
        for (cell, _) in mesh.corners.chunks_exact_mut(3).zip(turned).filter(|(_, turned)| *turned) {
            cell.swap(1, 2);
            count += 1;
        }
        mesh.notes.extend((count > 0).then(|| format!("Faces turned to look outwards: {count}.")));
        Ok(Self { mesh, part_of_face, parts: outer_shells.len(), cavities: shells.len() - outer_shells.len() })
    }

    /// The volume of the material, without its cavities.
    pub fn volume(&self) -> f64 {
        Shell::new((0..self.mesh.cell_count() as u32).map(|face| self.mesh.triangle(face))).volume
    }
}

impl Mesh {
    /// The corners of a cell of a triangle mesh.
    pub fn triangle(&self, face: u32) -> [DVec3; 3] {
        self.corners.as_chunks::<3>().0[face as usize].map(|point| self.points[point as usize])
    }

    /// For each point, the cells that it is a corner of, in ascending order.
    pub fn cells_around(&self) -> Vec<Vec<u32>> {
        let mut around = vec![Vec::new(); self.points.len()];
        for (index, cell) in (0..).zip(self.cells()) {
            cell.iter().for_each(|&point| around[point as usize].push(index));
        }
        around
    }
}

fn place(point: DVec3) -> String {
    format!("({:.3e}, {:.3e}, {:.3e})", point.x, point.y, point.z)
}

/// The three neighbours of each face, or why some edge does not have exactly two faces.
fn neighbours(mesh: &Mesh) -> Result<Vec<[Neighbour; 3]>, String> {
    let mut edges = Vec::with_capacity(mesh.corners.len());
    for (face, cell) in (0u32..).zip(mesh.cells()) {
        for side in 0..3 {
            let (from, to) = (cell[side], cell[(side + 1) % 3]);
            edges.push(([from.min(to), from.max(to)], face, side as u8, from < to));
        }
    }
    edges.sort_unstable();
    let mut neighbours = vec![[Neighbour::default(); 3]; mesh.cell_count()];
    let (mut open, mut crowded) = (Vec::new(), Vec::new());
    for same in edges.chunk_by(|a, b| a.0 == b.0) {
        match *same {
            [a, b] => {
                neighbours[a.1 as usize][a.2 as usize] = Neighbour { face: b.1, disagrees: a.3 == b.3 };
                neighbours[b.1 as usize][b.2 as usize] = Neighbour { face: a.1, disagrees: a.3 == b.3 };
            }
            [only] => open.push(only.0),
            _ => crowded.push(same[0].0),
        }
    }
    let middle = |[a, b]: [u32; 2]| place(mesh.points[a as usize].midpoint(mesh.points[b as usize]));
    match (&open[..], &crowded[..]) {
        ([], []) => Ok(neighbours),
        ([first, ..], []) => Err(format!(
            "the surface is open, and must be closed: {} edges border a hole, one of them at {}; fill the holes",
            open.len(),
            middle(*first)
        )),
        (_, [first, ..]) => Err(format!(
            "the surface is not a closed manifold: more than two faces meet at an edge ({} such, one at {}); \
             remove inner walls and doubled faces",
            crowded.len(),
            middle(*first)
        )),
    }
}

/// The faces of each connected shell, and which faces to turn so that all in a shell agree.
fn shells(neighbours: &[[Neighbour; 3]]) -> Result<(Vec<Vec<u32>>, Vec<bool>), String> {
    let mut reached = vec![false; neighbours.len()];
    let mut turned = vec![false; neighbours.len()];
    let mut shells = Vec::new();
    for seed in 0..neighbours.len() {
        if std::mem::replace(&mut reached[seed], true) {
            continue;
        }
        let mut shell = vec![seed as u32];
        let mut next = 0;
        while let Some(&face) = shell.get(next) {
            for neighbour in neighbours[face as usize] {
                let wanted = turned[face as usize] != neighbour.disagrees;
                if !std::mem::replace(&mut reached[neighbour.face as usize], true) {
                    turned[neighbour.face as usize] = wanted;
                    shell.push(neighbour.face);
                } else if turned[neighbour.face as usize] != wanted {
                    return Err("the surface is one-sided, like a Klein bottle, so it has no inside".into());
                }
            }
            next += 1;
        }
        shells.push(shell);
    }
    Ok((shells, turned))
}

fn refuse_shared_vertices(mesh: &Mesh, shells: &[Vec<u32>]) -> Result<(), String> {
    let mut shell_of_point = vec![None; mesh.points.len()];
    for (shell, faces) in shells.iter().enumerate() {
        for &point in faces.iter().flat_map(|&face| mesh.cell(face as usize)) {
            if *shell_of_point[point as usize].get_or_insert(shell) != shell {
                return Err(format!(
                    "the surface is not a closed manifold: two of its shells share the vertex at {}; move them apart",
                    place(mesh.points[point as usize])
                ));
            }
        }
    }
    Ok(())
}

/// Triangles that agree in their winding.
struct Shell {
    triangles: Vec<[DVec3; 3]>,
    bounds: Bounds,
    /// Negative if they face inwards.
    volume: f64,
}

impl Shell {
    fn new(triangles: impl Iterator<Item = [DVec3; 3]>) -> Self {
        let triangles: Vec<_> = triangles.collect();
        let bounds = Bounds::of(triangles.as_flattened().iter().copied());
        let cones = triangles.iter().map(|corners| corners.map(|corner| corner - bounds.center()));
        Self { volume: cones.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum(), triangles, bounds }
    }

    /// Whether `other` lies wholly inside. Shells that cross are separate parts.
    fn contains(&self, other: &Self) -> bool {
        let mut samples = other.triangles.iter().step_by(other.triangles.len().div_ceil(NESTING_SAMPLES));
        self.bounds.low.cmplt(other.bounds.low).all()
            && other.bounds.high.cmplt(self.bounds.high).all()
            && samples.all(|corners| winding_number(self.triangles.iter().copied(), corners[0]).abs() > 0.5)
    }
}

/// The solid angle of `triangles` as seen from `point`, in whole spheres: 1 inside a closed surface and 0 outside.
pub fn winding_number(triangles: impl IntoIterator<Item = [DVec3; 3]>, point: DVec3) -> f64 {
    // Van Oosterom and Strackee's formula.
    let half_angle = |corners: [DVec3; 3]| {
        let [a, b, c] = corners.map(|corner| (corner - point).normalize_or_zero());
        a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
    };
    triangles.into_iter().map(half_angle).sum::<f64>() / (2.0 * PI)
}
