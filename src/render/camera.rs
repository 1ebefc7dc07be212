//! An orbiting camera, or a flat one for 2D scenes, and the tiling of a view into panes.

use crate::mesh::Bounds;
use glam::dcamera::rh::{proj::directx, view};
use glam::{DMat3, DMat4, DVec2, DVec3};

/// The tangent of half the vertical field of view.
const HALF_HEIGHT: f64 = 0.27;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub target: DVec3,
    /// Radians around the y axis from +z, and above the horizon.
    pub angles: DVec2,
    pub distance: f64,
    /// The size of what is looked at. It is the unit of length on the GPU, where `f32` could not hold every scale.
    pub radius: f64,
    /// A flat camera looks along -z with a parallel projection, and does not orbit.
    pub flat: bool,
}

/// A part of the view, in the view's own units from its top left corner.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tile {
    pub corner: DVec2,
    pub size: DVec2,
}

#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub origin: DVec3,
    pub direction: DVec3,
}

impl Tile {
    /// `count` equal panes in the rows and columns that make them largest.
    pub fn grid(size: DVec2, count: usize) -> Vec<Self> {
        let pane = |columns: usize| size / DVec2::new(columns as f64, count.div_ceil(columns) as f64);
        // A full grid looks calmer, so it is preferred even if it is somewhat smaller.
        let merit =
            |&columns: &usize| pane(columns).min_element() * if count.is_multiple_of(columns) { 1.6 } else { 1.0 };
        let columns = (1..=count).max_by(|a, b| merit(a).total_cmp(&merit(b))).unwrap_or(1);
        let tile = |index: usize| {
            let place = DVec2::new((index % columns) as f64, (index / columns) as f64);
            let corner = (place * pane(columns)).floor();
            Self { corner, size: (((place + 1.0) * pane(columns) + 1e-6).floor() - corner).max(DVec2::ONE) }
        };
        (0..count).map(tile).collect()
    }

    pub fn contains(&self, point: DVec2) -> bool {
        self.corner.cmple(point).all() && point.cmplt(self.corner + self.size).all()
    }

    pub fn aspect(&self) -> f64 {
        self.size.x / self.size.y
    }

    /// From -1 to 1 across the tile, with y up.
    pub(super) fn normalised(&self, point: DVec2) -> DVec2 {
        (2.0 * (point - self.corner) / self.size - 1.0) * DVec2::new(1.0, -1.0)
    }
}

impl Camera {
    /// Looks from `degrees` (around, above), from just far enough to see all of `bounds`.
    pub fn framing(bounds: Bounds, degrees: DVec2, flat: bool, aspect: f64) -> Self {
        let angles = if flat { DVec2::ZERO } else { degrees.map(f64::to_radians) };
        let mut camera = Self { target: bounds.center(), angles, distance: 0.0, radius: bounds.diagonal() / 2.0, flat };
        camera.orbit(DVec2::ZERO);
        let needed = |corner: DVec3| {
            let seen = camera.axes().transpose() * (corner - camera.target);
            let margin = if flat { 1.35 } else { 1.15 };
            margin * (seen.x.abs() / aspect).max(seen.y.abs()) / HALF_HEIGHT + if flat { 0.0 } else { seen.z }
        };
        camera.distance = bounds.corners().map(needed).into_iter().fold(0.0, f64::max);
        camera
    }

    /// The columns are right, up, and back towards the eye.
    pub fn axes(&self) -> DMat3 {
        DMat3::from_rotation_y(self.angles.x) * DMat3::from_rotation_x(-self.angles.y)
    }

    pub fn eye(&self) -> DVec3 {
        self.target + self.axes().z_axis * self.distance
    }

    pub fn orbit(&mut self, radians: DVec2) {
        if !self.flat {
            self.angles += radians;
            self.angles.y = self.angles.y.clamp(-1.55, 1.55);
        }
    }

    /// Moves the scene along with a pointer that moved by `shift`.
    pub fn pan(&mut self, shift: DVec2, tile: &Tile) {
        self.target -= self.axes() * DVec3::new(shift.x, -shift.y, 0.0) * self.pixel_size(self.target, tile);
    }

    /// Magnifies by `factor`, keeping what is under the pointer there.
    pub fn zoom(&mut self, factor: f64, pointer: DVec2, tile: &Tile) {
        let distance = (self.distance / factor).clamp(0.02 * self.radius, 200.0 * self.radius);
        let anchor = self.drag(self.target, pointer, tile);
        self.target = anchor + (self.target - anchor) * (distance / self.distance);
        self.distance = distance;
    }

    /// The length in the world that one unit of the view covers at this place.
    pub fn pixel_size(&self, at: DVec3, tile: &Tile) -> f64 {
        let depth = if self.flat { self.distance } else { (self.eye() - at).dot(self.axes().z_axis) };
        2.0 * HALF_HEIGHT * depth / tile.size.y
    }

    /// Where a point shows, unless it is behind the eye.
    pub fn project(&self, point: DVec3, tile: &Tile) -> Option<DVec2> {
        let seen = self.axes().transpose() * (point - self.target);
        let pixel = self.pixel_size(point, tile);
        (pixel > 0.0).then(|| tile.corner + tile.size / 2.0 + DVec2::new(seen.x, -seen.y) / pixel)
    }

    /// The point under the pointer that is as deep in the view as `from`.
    pub fn drag(&self, from: DVec3, pointer: DVec2, tile: &Tile) -> DVec3 {
        let across = (pointer - tile.corner - tile.size / 2.0) * self.pixel_size(from, tile);
        self.target + self.axes() * DVec3::new(across.x, -across.y, (from - self.target).dot(self.axes().z_axis))
    }

    pub fn ray(&self, pointer: DVec2, tile: &Tile) -> Ray {
        let through = self.drag(self.target, pointer, tile);
        let origin = if self.flat { through + DVec3::Z * 10.0 * self.radius } else { self.eye() };
        Ray { origin, direction: (through - origin).normalize() }
    }

    /// A point in the shaders' coordinates: from the target, in units of `radius`.
    pub(super) fn in_scene(&self, point: DVec3) -> DVec3 {
        (point - self.target) / self.radius
    }

    pub(super) fn clip_from_scene(&self, aspect: f64) -> DMat4 {
        let distance = self.distance / self.radius;
        let axes = self.axes();
        let (height, width) = (distance * HALF_HEIGHT, distance * HALF_HEIGHT * aspect);
        // Depth runs from 1 at the eye to 0, which keeps its precision far away.
        let projection = match self.flat {
            true => directx::orthographic(-width, width, -height, height, distance + 20.0, distance - 20.0),
            false => directx::perspective_infinite_reverse(2.0 * HALF_HEIGHT.atan(), aspect, 0.01 * distance),
        };
        projection * view::look_to_mat4(axes.z_axis * distance, -axes.z_axis, axes.y_axis)
    }
}
