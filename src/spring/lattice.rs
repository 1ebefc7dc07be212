//! A shape as points on a grid.

use super::grid::{Grid, HEXAHEDRON, indices};
use super::hull::Hull;
use super::skin;
use super::skin_points::{self, SkinPoint};
use crate::error::InputError;
use crate::frame::Skin;
use crate::mesh::{CellKind, Mesh, Pose, Voxels};
use glam::{DMat3, DVec3};
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

/// The most grid points that a lattice's bounding box may hold, in use or not.
pub const MAX_POINTS: usize = 32_000_000;
/// A cell with less of the shape in it than this is left out.
const LEAST_FILL: f32 = 0.1;
/// The most that one edge of a cell may exceed another.
const MAX_ASPECT: f64 = 1e3;
/// The rest shape of a mass-spring body. Clones share their data.
#[derive(Clone)]
pub struct Lattice {
    pub(super) grid: Grid,
    /// For each slot, the share of the cell that starts there which lies in the body.
    pub(super) fills: Arc<[f32]>,
    /// The slot of each point of the mesh.
    pub(super) slots: Arc<[u32]>,
    mesh: Arc<Mesh>,
    skin: Arc<Skin>,
    /// Empty if its own outer points are on the drawn surface, as a box's are.
    pub(super) skin_points: Arc<[SkinPoint]>,
    hull: Arc<OnceLock<Hull>>,
}

impl Lattice {
    /// A box centred on the origin with `cells + 1` points along each axis, scaled, then turned and moved.
    pub fn from_box(size: DVec3, cells: [u32; 3], scale: DVec3, pose: Pose) -> Result<Self, InputError> {
        let size = size * scale;
        let cells = cells.map(|count| count as usize);
        if !(size.is_finite() && size.min_element() > 0.0 && pose.translate.is_finite() && pose.rotate.is_finite()) {
            return Err(
                format!("a lattice needs a finite place and a positive size along every axis, not {size}").into()
            );
        }
        if cells.contains(&0) {
            return Err("a lattice needs at least one cell along every axis".into());
        }
        let spacing = size / DVec3::from(cells.map(|count| count as f64));
        check_grid(cells, spacing)?;
        let grid = Grid::new(cells, spacing, pose.matrix(), pose.translate - pose.matrix() * size / 2.0);
        let parts = Parts::new(grid, cells, std::iter::repeat(1.0));
        let skin = skin::of_box(&parts.mesh, cells);
        Ok(parts.with_skin(skin))
    }

    /// About `resolution` points that fill a closed surface or a solid mesh, whose own surface is the skin.
    pub fn filling(shape: &Mesh, resolution: usize) -> Result<Self, InputError> {
        if !(8..=MAX_POINTS).contains(&resolution) {
            return Err(format!("`resolution` is {resolution}; a lattice has from 8 to {MAX_POINTS} points").into());
        }
        let voxels = voxelise(shape, resolution)?;
        let grid = Grid::new(voxels.cells, voxels.spacing(), DMat3::IDENTITY, voxels.bounds.low);
        let mut parts = Parts::new(grid, voxels.cells, voxels.fills.iter().copied());
        let embed = skin::embedder(&voxels, |cell| voxels.fills[cell] >= LEAST_FILL, parts.mesh.corners.clone());
        for (name, members) in &shape.groups {
            let mut nodes: Vec<u32> = members.iter().map(|&k| embed(shape.points[k as usize]).nearest()).collect();
            nodes.sort_unstable();
            nodes.dedup();
            parts.mesh.groups.insert(name.clone(), nodes);
        }
        parts.mesh.listing = shape
            .listing
            .as_ref()
            .map(|listing| listing.carried(&shape.points, |point| embed(shape.points[point as usize]).nearest()));
        let skin = Skin::of(shape, |point| embed(shape.points[point as usize]));
        let skin = skin.refined(voxels.spacing().max_element(), |point, _| embed(point));
        let outer = parts.mesh.surface_mesh().points;
        let skin_points = skin_points::find(&grid, &parts.fills, shape, &outer, &skin.points).into();
        Ok(Self { skin_points, ..parts.with_skin(skin) })
    }

    /// The points in use, with the shape's x slowest and z fastest, and the hexahedral cells between them.
    pub fn mesh(&self) -> &Arc<Mesh> {
        &self.mesh
    }

    pub fn skin(&self) -> &Arc<Skin> {
        &self.skin
    }

    pub(super) fn hull(&self) -> &Hull {
        self.hull.get_or_init(|| match self.skin_points.is_empty() {
            true => Hull::of_points(&self.mesh),
            false => Hull::of_skin(&self.skin, self.grid.unit / 2.0),
        })
    }

    /// Where the points rest that meet the colliders.
    pub(super) fn contact_points(&self) -> Cow<'_, [DVec3]> {
        let place = |point: &SkinPoint| self.grid.origin + self.grid.in_world(point.rest(&self.grid));
        if self.skin_points.is_empty() {
            Cow::from(&self.mesh.points)
        } else {
            self.skin_points.iter().map(place).collect()
        }
    }

    /// The volume of the shape that it fills, in cubic metres.
    pub fn volume(&self) -> f64 {
        self.fills.iter().map(|&fill| f64::from(fill)).sum::<f64>() * self.grid.cell_volume()
    }

    pub fn point_count(&self) -> usize {
        self.slots.len()
    }
}

/// A lattice that has no skin yet.
struct Parts {
    grid: Grid,
    fills: Vec<f32>,
    slots: Vec<u32>,
    mesh: Mesh,
}

impl Parts {
    fn new(grid: Grid, cells: [usize; 3], cell_fills: impl Iterator<Item = f32>) -> Self {
        const UNUSED: u32 = u32::MAX;
        let offsets = HEXAHEDRON.map(|corner| grid.slot(corner));
        let (mut fills, mut nodes) = (vec![0.0; grid.slot_count()], vec![UNUSED; grid.slot_count()]);
        let mut corners = Vec::new();
        for (cell, fill) in indices(cells).zip(cell_fills).filter(|(_, fill)| *fill >= LEAST_FILL) {
            let slot = grid.slot(cell);
            // Rounding leaves a full cell a little short, which would give each its own set of weights.
            fills[slot] = (fill * 4096.0).round() / 4096.0;
            corners.extend(offsets.map(|offset| (slot + offset) as u32));
        }
        corners.iter().for_each(|&slot| nodes[slot as usize] = 0);
        let every_slot = indices(cells.map(|count| count + 1)).map(|at| grid.slot(at));
        let slots: Vec<u32> = every_slot.filter(|&slot| nodes[slot] != UNUSED).map(|slot| slot as u32).collect();
        (0..).zip(&slots).for_each(|(node, &slot)| nodes[slot as usize] = node);
        corners.iter_mut().for_each(|corner| *corner = nodes[*corner as usize]);
        corners.shrink_to_fit();
        let points = slots.iter().map(|&slot| grid.origin + grid.in_world(grid.rest(slot as usize))).collect();
        Self { grid, fills, slots, mesh: Mesh::new(points, CellKind::Hexahedron, corners) }
    }

    fn with_skin(self, skin: Skin) -> Lattice {
        let Self { grid, fills, slots, mesh } = self;
        Lattice {
            grid,
            fills: fills.into(),
            slots: slots.into(),
            mesh: Arc::new(mesh),
            skin: Arc::new(skin),
            skin_points: Arc::default(),
            hull: Arc::default(),
        }
    }
}

fn check_grid(cells: [usize; 3], spacing: DVec3) -> Result<(), InputError> {
    let points: f64 = cells.iter().map(|&count| count as f64 + 1.0).product();
    if points > MAX_POINTS as f64 {
        return Err(format!(
            "the lattice would span {points:.0} grid points, and the most is {MAX_POINTS}; \
             lower `cells` or `resolution`"
        )
        .into());
    }
    if spacing.max_element() > MAX_ASPECT * spacing.min_element() {
        return Err(format!(
            "the lattice's cells would be over {MAX_ASPECT} times as long as they are thick; \
             raise `cells` or `resolution`"
        )
        .into());
    }
    Ok(())
}

/// Adjusts the size of the cells until about `resolution` points are in use. The grid spans the shape's bounds
/// exactly, so that a flat base is a layer of points.
fn voxelise(shape: &Mesh, resolution: usize) -> Result<Voxels, InputError> {
    const NO_VOLUME: &str = "the mesh encloses no volume for a lattice to fill; it needs a closed surface or a solid";
    const ATTEMPTS: usize = 6;
    let bounds = shape.bounds();
    let triangles = shape.surface();
    if !bounds.size().is_finite() || bounds.flat_axis().is_some() {
        return Err(NO_VOLUME.into());
    }
    let mut edge = (bounds.size().element_product() / resolution as f64).cbrt();
    let mut best: Option<(f64, Voxels)> = None;
    for _ in 0..ATTEMPTS {
        let counts = (bounds.size() / edge).round().max(DVec3::ONE);
        let cells = counts.to_array().map(|count| count as usize);
        check_grid(cells, bounds.size() / counts)?;
        let voxels = Voxels::of(&shape.points, &triangles, bounds, cells);
        if voxels.volume() <= 1e-6 * bounds.size().element_product() {
            return Err(NO_VOLUME.into());
        }
        let ratio = points_in_use(&voxels) as f64 / resolution as f64;
        let miss = ratio.ln().abs();
        if miss < best.as_ref().map_or(f64::INFINITY, |best| best.0) {
            best = Some((miss, voxels));
        }
        if miss < 0.05 {
            break;
        }
        edge *= ratio.cbrt().max(0.5);
    }
    best.map(|best| best.1).ok_or("the shape is too thin for a lattice of this `resolution`; raise it".into())
}

fn points_in_use(voxels: &Voxels) -> usize {
    let [nx, ny, nz] = voxels.cells.map(|count| count + 1);
    let mut used = vec![false; nx * ny * nz];
    for ([x, y, z], _) in indices(voxels.cells).zip(&voxels.fills).filter(|(_, fill)| **fill >= LEAST_FILL) {
        HEXAHEDRON.iter().for_each(|[i, j, k]| used[((x + i) * ny + y + j) * nz + z + k] = true);
    }
    used.into_iter().filter(|&used| used).count()
}
