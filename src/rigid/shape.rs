//! The shapes of rigid bodies, with exact mass properties.

use super::polyhedron::Polyhedron;
use crate::collision::CollisionMesh;
use crate::error::InputError;
use crate::frame::{Embedding, RigidForm, RigidSkin, Skin};
use crate::mesh::{Bounds, Mesh, outer, shapes, sphere_surface, trace};
use glam::{DMat3, DVec3};
use nalgebra::Matrix3;
use std::f64::consts::PI;
use std::sync::{Arc, OnceLock};

/// The triangles of a drawn sphere.
const SPHERE_FACES: usize = 1280;
/// Lengths in metres whose fifth powers, which inertia needs, stay far inside the range of `f64`.
const LENGTHS: std::ops::RangeInclusive<f64> = 1e-12..=1e12;

/// A solid of even density. Share one between all its copies.
#[derive(Debug)]
pub struct Shape {
    skin: Arc<RigidSkin>,
    volume: f64,
    /// The inertia of one kilogram about the centre of mass, and its inverse.
    pub(super) gyration: DMat3,
    pub(super) inverse_gyration: DMat3,
    /// Whether the inertia is the same about every axis.
    pub(super) isotropic: bool,
    /// The radius of the sphere about the centre of mass that holds it.
    pub(super) radius: f64,
    /// About the centre of mass. A sphere has none.
    pub(super) polyhedron: Option<Polyhedron>,
    collision_mesh: OnceLock<Arc<CollisionMesh>>,
}

impl Shape {
    /// A box with these sides, centred on the origin.
    pub fn cuboid(size: DVec3) -> Result<Arc<Self>, InputError> {
        size.to_array().into_iter().try_for_each(|side| check_length("a side of the box", side))?;
        let mesh = shapes::cuboid(size, [1; 3]);
        let squares = size * size;
        let gyration = DMat3::from_diagonal((squares.element_sum() - squares) / 12.0);
        let form = RigidForm::Box { half_size: size / 2.0 };
        Ok(Self::assemble(skin(form, &mesh), size.element_product(), gyration))
    }

    /// A sphere centred on the origin.
    pub fn sphere(radius: f64) -> Result<Arc<Self>, InputError> {
        check_length("the radius", radius)?;
        let mut skin = skin(RigidForm::Sphere { radius }, &sphere_surface(radius, SPHERE_FACES));
        skin.bounds = Bounds::of([DVec3::ZERO]).grown(radius);
        Ok(Self::assemble(skin, 4.0 / 3.0 * PI * radius.powi(3), DMat3::IDENTITY * (0.4 * radius * radius)))
    }

    /// What a closed, welded surface that is wound outward encloses, or the cells of a volume mesh fill.
    pub fn from_mesh(mesh: &Mesh) -> Result<Arc<Self>, InputError> {
        let mut skin = skin(RigidForm::Mesh, mesh);
        if !skin.points.iter().all(|point| point.is_finite()) {
            return Err("the mesh has a point that is not finite".into());
        }
        check_length("the size of the mesh", skin.bounds.diagonal())?;
        if !is_closed(&skin.triangles) {
            return Err("a rigid body needs a closed surface, and this mesh has holes or is flat".into());
        }
        // Sums over the tetrahedra between each triangle and one point.
        let apex = skin.bounds.center();
        let mut volume = 0.0;
        let mut first = DVec3::ZERO;
        let mut second = DMat3::ZERO;
        for triangle in &skin.triangles {
            let [a, b, c] = triangle.map(|corner| skin.points[corner as usize] - apex);
            let part = a.cross(b).dot(c) / 6.0;
            let sum = a + b + c;
            volume += part;
            first += sum * (part / 4.0);
            second += (outer(a, a) + outer(b, b) + outer(c, c) + outer(sum, sum)) * (part / 20.0);
        }
        let center = first / volume;
        let spread = second / volume - outer(center, center);
        let is_solid = volume > 1e-12 * skin.bounds.diagonal().powi(3)
            && Matrix3::from_column_slice(&spread.to_cols_array()).cholesky().is_some();
        if !is_solid {
            return Err("the mesh encloses no volume, or is wound inward".into());
        }
        skin.center_of_mass = apex + center;
        Ok(Self::assemble(skin, volume, DMat3::IDENTITY * trace(spread) - spread))
    }

    fn assemble(skin: RigidSkin, volume: f64, gyration: DMat3) -> Arc<Self> {
        let points: Vec<DVec3> = skin.points.iter().map(|&point| point - skin.center_of_mass).collect();
        let radius = points.iter().map(|point| point.length()).fold(0.0, f64::max);
        let is_round = matches!(skin.form, RigidForm::Sphere { .. });
        let polyhedron = (!is_round).then(|| Polyhedron::new(points, skin.triangles.clone()));
        let mean = trace(gyration) / 3.0;
        let isotropic = gyration.abs_diff_eq(DMat3::IDENTITY * mean, 1e-12 * mean);
        let skin = Arc::new(skin);
        let inverse_gyration = gyration.inverse();
        Arc::new(Self {
            skin,
            volume,
            gyration,
            inverse_gyration,
            isotropic,
            radius,
            polyhedron,
            collision_mesh: OnceLock::new(),
        })
    }

    /// What is drawn.
    pub fn skin(&self) -> &Arc<RigidSkin> {
        &self.skin
    }

    /// What deformable bodies meet, about the centre of mass.
    pub(super) fn collision_mesh(&self) -> &Arc<CollisionMesh> {
        self.collision_mesh.get_or_init(|| {
            let points: Vec<DVec3> = self.skin.points.iter().map(|&point| point - self.skin.center_of_mass).collect();
            CollisionMesh::new(&points, self.skin.triangles.clone(), false)
        })
    }

    /// Cubic metres.
    pub fn volume(&self) -> f64 {
        self.volume
    }

    /// The inertia tensor about the centre of mass, in the shape's own axes.
    pub fn inertia(&self, mass: f64) -> DMat3 {
        self.gyration * mass
    }

    /// Its longest side, in metres.
    pub fn size(&self) -> f64 {
        self.skin.bounds.size().max_element()
    }

    /// How far a turn of one radian can move its surface towards something else.
    pub(super) fn sweep(&self) -> f64 {
        if self.polyhedron.is_some() { self.radius } else { 0.0 }
    }
}

/// The surface of `mesh`, with only the points that it uses.
fn skin(form: RigidForm, mesh: &Mesh) -> RigidSkin {
    let Skin { points, triangles, bounds, .. } = Skin::of(mesh, Embedding::on_node);
    RigidSkin { form, points, triangles, bounds, center_of_mass: DVec3::ZERO }
}

/// Whether every edge is run along as often one way as the other.
fn is_closed(triangles: &[[u32; 3]]) -> bool {
    let mut forward: Vec<_> = triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
    let mut backward: Vec<_> = forward.iter().map(|&(from, to)| (to, from)).collect();
    forward.sort_unstable();
    backward.sort_unstable();
    forward == backward
}

fn check_length(what: &str, length: f64) -> Result<(), InputError> {
    if LENGTHS.contains(&length) {
        return Ok(());
    }
    Err(format!("{what} is {length}; it must be from {:e} to {:e} metres", LENGTHS.start(), LENGTHS.end()).into())
}
