//! From a body's pins, handles, loads and gauges as a scene names them, to its nodes.

use crate::body::{Conditions, Firmness, Gauge, Hold, Load, LoadSize, Offsets};
use crate::error::InputError;
use crate::fem::Region;
use crate::frame::HoldId;
use crate::mesh::{Bounds, CellKind, Facet, Mesh, Selection};
use crate::scene::{BodySpec, HoldSpec, KeyPath, LoadSpec, RegionSpec, SceneError, Solver};
use crate::sync::lock;
use glam::DVec3;
use std::sync::{Arc, Mutex, OnceLock};

/// How many selections are remembered. A drag edits the scene at every frame, and changes none of them.
const REMEMBERED: usize = 256;

/// Selections, each with what it picks.
type Memory = Mutex<Vec<(Selection, Arc<[u32]>)>>;

/// A rest shape, with what has been looked up on it.
pub struct Places {
    pub mesh: Arc<Mesh>,
    pub bounds: Bounds,
    /// Whether Pliant placed its points. Their mean then says nothing of the body.
    pub is_generated: bool,
    boundary: OnceLock<Vec<Facet>>,
    points: Memory,
    cells: Memory,
}

impl Places {
    pub fn new(mesh: Arc<Mesh>) -> Self {
        Self {
            bounds: mesh.bounds(),
            mesh,
            is_generated: false,
            boundary: OnceLock::new(),
            points: Mutex::default(),
            cells: Mutex::default(),
        }
    }

    pub fn generated(mesh: Arc<Mesh>) -> Self {
        Self { is_generated: true, ..Self::new(mesh) }
    }

    fn boundary(&self) -> &[Facet] {
        self.boundary.get_or_init(|| self.mesh.boundary())
    }

    /// `surroundings` with the body's own pins, handles, loads and gauges.
    pub fn conditions(
        &self,
        body: &BodySpec,
        at: &KeyPath,
        surroundings: &Conditions,
    ) -> Result<Conditions, SceneError> {
        let mut conditions = surroundings.clone();
        for (index, pin) in body.pins.iter().enumerate() {
            conditions.holds.push(self.hold(pin, HoldId::Pin(index), &at.key("pin").index(index))?);
        }
        for (index, handle) in body.handles.iter().enumerate() {
            conditions.holds.push(self.hold(handle, HoldId::Handle(index), &at.key("handle").index(index))?);
        }
        for (index, load) in body.loads.iter().enumerate() {
            conditions.loads.push(self.load(load, &at.key("load").index(index))?);
        }
        for (index, gauge) in body.gauges.iter().enumerate() {
            let nodes = self.nodes(&gauge.select, &at.key("gauge").index(index))?;
            conditions.gauges.push(Gauge { name: gauge.name.clone(), nodes });
        }
        Ok(conditions)
    }

    /// The regions of a finite-element body. The other solvers have none.
    pub fn regions(&self, body: &BodySpec, at: &KeyPath) -> Result<Vec<Region>, SceneError> {
        let region = |(index, spec): (usize, &RegionSpec)| {
            let nothing = "element: it must take in an element's middle, so a `side` needs a `depth`";
            let cells =
                self.pick(&self.cells, Selection::cells, nothing, &spec.select, &at.key("region").index(index))?;
            Ok(Region { cells, material: spec.material.material() })
        };
        body.regions.iter().filter(|_| body.solver == Solver::Fem).enumerate().map(region).collect()
    }

    fn nodes(&self, selection: &Selection, owner: &KeyPath) -> Result<Arc<[u32]>, SceneError> {
        self.pick(&self.points, Selection::points, "vertex", selection, owner)
    }

    /// What `find` gives for the selection, or gave before. It is a fault to select no `thing`.
    fn pick(
        &self,
        memory: &Memory,
        find: fn(&Selection, &Mesh) -> Result<Vec<u32>, InputError>,
        thing: &str,
        selection: &Selection,
        owner: &KeyPath,
    ) -> Result<Arc<[u32]>, SceneError> {
        let mut known = lock(memory);
        if let Some((_, nodes)) = known.iter().find(|entry| entry.0 == *selection) {
            return Ok(nodes.clone());
        }
        let at = owner.key("select");
        let nodes: Arc<[u32]> = find(selection, &self.mesh).map_err(|cause| at.error(cause))?.into();
        if nodes.is_empty() {
            let [low, high] = [self.bounds.low, self.bounds.high].map(|corner| corner.as_vec3());
            return Err(at.error(format!("this selects no {thing}; in its place, the body spans {low} to {high}")));
        }
        if known.len() == REMEMBERED {
            known.remove(0);
        }
        known.push((selection.clone(), nodes.clone()));
        Ok(nodes)
    }

    /// The selected faces, if the body is known by its surface.
    fn faces(&self, selection: &Selection, owner: &KeyPath) -> Result<Option<Vec<u32>>, SceneError> {
        let is_surface = self.mesh.kind == CellKind::Triangle && !self.mesh.is_planar();
        is_surface.then(|| selection.faces(&self.mesh).map_err(|cause| owner.key("select").error(cause))).transpose()
    }

    /// Refuses a vector, given as it acts in and out of the plane, that a 2D body could not follow.
    fn keep_in_plane(&self, outward: f64, at: KeyPath) -> Result<(), SceneError> {
        if outward != 0.0 && self.mesh.is_planar() {
            return Err(at.error("this body is 2D: it moves along x and y, and turns about z"));
        }
        Ok(())
    }

    pub fn hold(&self, spec: &HoldSpec, id: HoldId, at: &KeyPath) -> Result<Hold, SceneError> {
        let mut hold = Hold::fixed(id, self.nodes(&spec.selection(), at)?, &self.mesh.points);
        for (index, key) in spec.keys.iter().enumerate() {
            self.keep_in_plane(key.translate.z.abs() + key.rotate.with_z(0.0).length(), at.key("keys").index(index))?;
        }
        if let Some(index) = spec.offsets.iter().position(|offset| offset.by.z != 0.0) {
            self.keep_in_plane(spec.offsets[index].by.z, at.key("offsets").index(index))?;
        }
        hold.offsets = Offsets::new(&spec.offsets, self.bounds.diagonal()).map(Arc::new);
        hold.faces = self.faces(&spec.selection(), at)?.map(Arc::from);
        hold.name = spec.name.clone();
        hold.axes = spec.axes;
        hold.firmness = spec.stiffness.map(Firmness::Stiffness).or(spec.grip.map(Firmness::Grip)).unwrap_or_default();
        hold.active = spec.active.unwrap_or(hold.active);
        let centroid = || self.is_generated.then(|| self.mesh.centroid_of(&hold.nodes, self.boundary()))?;
        hold.motion.pivot = spec.pivot.or_else(centroid).unwrap_or(hold.motion.pivot);
        hold.motion.keys = spec.keys.clone();
        Ok(hold)
    }

    fn load(&self, spec: &LoadSpec, at: &KeyPath) -> Result<Load, SceneError> {
        let vector = spec.traction.or(spec.force).unwrap_or(DVec3::ZERO);
        self.keep_in_plane(vector.z, at.clone())?;
        let size = if spec.traction.is_some() { LoadSize::Traction(vector) } else { LoadSize::Force(vector) };
        let nodes = self.nodes(&spec.select, at)?;
        let load = match self.faces(&spec.select, at)? {
            Some(faces) => Load::on_surface(size, &nodes, &faces, &self.mesh),
            None => Load::spread(size, &nodes, &self.mesh.points, self.boundary()),
        };
        let no_face =
            "a `traction` needs a whole face of the boundary, and this selects none; select more, or give a `force`";
        Ok(Load { keys: spec.keys.clone(), ..load.ok_or_else(|| at.key("select").error(no_face))? })
    }
}
