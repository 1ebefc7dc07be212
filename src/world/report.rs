//! What a world tells of itself.

use super::World;
use crate::contact::{Collider, Solid};
use crate::frame::{BodyFrame, ColliderFrame, Frame, Measurements, MeshLevel, RigidFrame, Sample};
use crate::mesh::Bounds;
use crate::rigid::{FitRequest, Surroundings};
use crate::scene::{BodySpec, KeyPath, Solver};
use glam::DVec3;

/// A body of more points is not checked for having gone through itself, which would cost as much as its steps.
const MAX_CHECKED_POINTS: usize = 20_000;

impl World {
    pub fn frame(&self) -> Frame {
        self.frame_with(self.rigids.system.frame(), Vec::new())
    }

    /// With what is only shown: contact points, the recent past, and [`Self::self_contact`].
    pub fn detailed_frame(&self) -> Frame {
        let (rigid, trace) = self.rigids.detailed_frame();
        let mut frame = self.frame_with(rigid, trace);
        frame.notes.extend(self.self_contact());
        frame
    }

    /// Whether some static body is not yet on the mesh that [`ModelCache::refine_ahead`](super::ModelCache::refine_ahead) makes for it.
    pub fn awaits_refinement(&self) -> bool {
        !self.is_dynamic() && self.bodies.iter().any(|body| body.plan.has_outdated_mesh())
    }

    /// For each deformable body, the rounds in which its mesh was refined for the scene as it is now.
    pub fn mesh_levels(&self) -> Vec<Vec<MeshLevel>> {
        self.bodies.iter().map(|body| body.plan.mesh_levels().to_vec()).collect()
    }

    /// A note, if a body that should meet itself has no means to, and has gone through itself.
    pub fn self_contact(&self) -> Option<&'static str> {
        let checked = self
            .bodies
            .iter()
            .filter(|body| body.lacks_self_contact() && body.plan.point_count() <= MAX_CHECKED_POINTS);
        let is_folded = checked.filter_map(|body| body.body().surface()).any(|surface| surface.overlaps_itself());
        is_folded
            .then_some("A body has gone through itself: only static and implicit finite elements touch themselves.")
    }

    fn frame_with(&self, rigid: RigidFrame, trace: Vec<Sample>) -> Frame {
        let mut bodies: Vec<BodyFrame> = self.bodies.iter().map(|body| body.body().frame()).collect();
        for (frame, body) in bodies.iter_mut().zip(&self.bodies) {
            frame.status.notes.extend(body.plan.refinement_note());
        }
        let collider = |(index, collider): (usize, &Collider)| {
            let lists = bodies.iter().map(|body| &body.collider_forces).chain([&rigid.collider_forces]);
            let force: DVec3 = lists.filter_map(|forces| forces.get(index)).sum();
            ColliderFrame { name: collider.name.clone(), placed: collider.at(self.time), force }
        };
        let colliders = self.colliders.iter().enumerate().map(collider).collect();
        Frame { index: self.index, time: self.time, bodies, rigid, trace, colliders, notes: self.omissions() }
    }

    /// What the scene might count on, and is not simulated.
    fn omissions(&self) -> Vec<&'static str> {
        let has_several = self.bodies.len() + self.rigids.plan.bodies.len() > 1;
        let is_ghost = |body: &BodySpec| body.solver == Solver::Bem && body.meets.has_bodies();
        let meeting = || self.bodies.iter().filter(|body| body.plan.meets_bodies());
        let has_solid = !self.rigids.is_empty() || meeting().any(|body| !body.plan.is_planar());
        let has_excluded = self.contacts.excluded.as_ref().is_some_and(|pairs| !pairs.is_empty());
        let has_idle_mass = self
            .scene
            .bodies
            .iter()
            .any(|body| body.mass.is_some() && matches!(body.solver, Solver::Fem | Solver::Bem));
        let others = || self.scene.bodies.iter().filter(|body| body.solver != Solver::Fem);
        let has_idle_regions = others().any(|body| !body.regions.is_empty());
        // Boundary elements do use both: a surface of more faces than `resolution` is coarsened.
        let has_idle_resolution = self.scene.bodies.iter().any(|body| {
            body.resolution.is_some() && body.mesh.has_cells() && matches!(body.solver, Solver::Fem | Solver::Spring)
        });
        let notes = [
            (has_idle_resolution, "A mesh that has `cells` takes no notice of `resolution`."),
            (has_idle_regions, "Only finite elements have regions: other bodies are of one material."),
            (has_idle_mass, "Finite and boundary elements weigh by `density`, not by `mass`."),
            (
                has_several && self.scene.bodies.iter().any(is_ghost),
                "Boundary-element bodies pass through other bodies.",
            ),
            (has_excluded, "Bodies that start deep inside each other pass through each other."),
            (has_solid && meeting().any(|body| body.plan.is_planar()), "2D bodies pass through 3D ones."),
        ];
        notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect()
    }

    /// For each body of the scene, the constants in force, defaults included, under their keys. Only edits change them.
    pub fn constants(&self) -> Vec<Measurements> {
        let of_deformable =
            |index: usize| self.bodies.iter().find(|body| body.plan.at == KeyPath::body(index))?.constants();
        (0..self.scene.bodies.len())
            .map(|index| self.rigids.constants(index).or_else(|| of_deformable(index)).unwrap_or_default())
            .collect()
    }

    /// What it takes to fit the rigid body of this name to its twin, over the scene's duration.
    pub fn fit_request(&self, name: &str) -> Option<FitRequest> {
        let plan = &self.rigids.plan;
        let scene = &self.scene;
        let is_meant =
            |&index: &usize| &*plan.bodies[index].name == name || scene.bodies[plan.sources[index]].name == name;
        let body = plan.bodies[(0..plan.bodies.len()).find(is_meant)?].clone();
        let surroundings = Surroundings { gravity: scene.world.gravity, colliders: self.colliders.clone() };
        Some(FitRequest { body, surroundings, fps: scene.world.fps, frames: scene.last_frame() })
    }

    /// The room that the scene is expected to take: its bodies and colliders, wherever keys take them.
    pub fn reach(&self) -> Bounds {
        if let Some(corners) = self.scene.view.corners {
            return Bounds::of(corners);
        }
        let bodies = self.bodies.iter().fold(self.rigids.reach(), |bounds, body| bounds.union(body.reach()));
        let of_collider = |collider: &Collider| match collider.rest.solid {
            Solid::Plane => {
                let (distance, normal) = collider.rest.distance(bodies.center());
                Bounds::of([bodies.center() - distance.min(20.0 * bodies.diagonal()) * normal])
            }
            _ => collider.motion.sweep(collider.rest.bounds()),
        };
        self.colliders.iter().map(of_collider).fold(bodies, Bounds::union)
    }
}
