//! The fields of a solved body on the surface that the user sees. Each is computed when it is first asked for.

use super::Elements;
use super::component::{Distribution, site_of};
use super::model::LocalIndex;
use super::solution::{self, SiteValues, Solution};
use super::solver::Equilibrium;
use crate::body::Firmness;
use crate::error::DeviceError;
use crate::frame::{ColumnKind, Field, FieldInfo, Location, MatrixView, ProbeReading, Skin, State, TractionArrow};
use crate::mesh::{Mesh, blend, outer, trace};
use glam::{DMat3, DVec3};
use std::sync::{Arc, OnceLock};

pub const FIELDS: [FieldInfo; 4] = [
    FieldInfo::DISPLACEMENT,
    FieldInfo { label: "Displacement of faces", location: Location::Cells, ..FieldInfo::DISPLACEMENT },
    FieldInfo::new("traction", "Traction", "Pa", Location::Cells, 3),
    FieldInfo::new("von_mises", "Von Mises stress", "Pa", Location::Cells, 1),
];

pub struct Snapshot {
    solution: Arc<Solution>,
    /// One for each solved component.
    pub values: Vec<SiteValues>,
    /// The displacement of each point of the solved mesh, in metres.
    points: OnceLock<Vec<DVec3>>,
}

impl Snapshot {
    pub fn new(solution: Arc<Solution>, values: Vec<SiteValues>) -> Self {
        Self { solution, values, points: OnceLock::new() }
    }

    /// The mean displacement of `nodes`, and the mean by area of the von Mises stress on the faces around them.
    pub fn means(&self, nodes: &[u32]) -> (DVec3, f64) {
        let model = &self.solution.model;
        let mesh = self.mesh();
        let tractions = self.face_tractions();
        let mut stress = 0.0;
        let mut area = 0.0;
        for (face, cell) in mesh.cells().enumerate() {
            let corners = cell.iter().filter(|corner| nodes.binary_search(corner).is_ok()).count();
            if corners > 0 {
                let under = model.face_under(face);
                let weight = corners as f64 * mesh.measure(cell);
                stress += weight * self.von_mises(under, tractions[under]);
                area += weight;
            }
        }
        (nodes.iter().map(|&node| self.node_displacement(node)).sum::<DVec3>() / nodes.len() as f64, stress / area)
    }

    fn site_displacement(&self, site: LocalIndex) -> DVec3 {
        let size = self.solution.model.components[site.component].size;
        self.values.get(site.component).map_or(DVec3::ZERO, |values| values.displacements[site.index as usize] * size)
    }

    fn point_displacements(&self) -> &[DVec3] {
        let model = &self.solution.model;
        self.points.get_or_init(|| match model.elements {
            Elements::Linear => model.points.iter().map(|&point| self.site_displacement(point)).collect(),
            Elements::Constant => self.points_from_faces(),
        })
    }

    fn corner_displacements(&self, solved_face: usize) -> [DVec3; 3] {
        let cell = self.solution.model.solved.cell(solved_face);
        let points = self.point_displacements();
        [0, 1, 2].map(|k| points[cell[k] as usize])
    }

    fn node_displacement(&self, node: u32) -> DVec3 {
        match self.solution.model.coarsening.as_ref().map(|coarsening| coarsening.embedding.points[node as usize]) {
            Some(place) => blend(self.corner_displacements(place.face as usize), place.weights),
            None => self.point_displacements()[node as usize],
        }
    }

    fn face_displacement(&self, face: usize) -> DVec3 {
        let model = &self.solution.model;
        if model.elements == Elements::Constant && model.coarsening.is_none() {
            return self.site_displacement(model.faces[face]);
        }
        self.mesh().cell(face).iter().map(|&node| self.node_displacement(node)).sum::<DVec3>() / 3.0
    }

    /// Constant elements have no values at the points. These are fitted, or prescribed where a hold is exact.
    fn points_from_faces(&self) -> Vec<DVec3> {
        let Solution { model, problem, components, .. } = &*self.solution;
        let mut points: Vec<DVec3> = (0..model.points.len()).map(|point| self.fit_at(point)).collect();
        let holds = &problem.conditions.holds;
        let motions: Vec<_> = holds.iter().map(|hold| hold.target(hold.motion.pose(problem.time))).collect();
        let mut prescribed = Vec::new();
        for (face, local) in model.faces.iter().enumerate().filter(|_| !components.is_empty()) {
            let rows = &components[local.component].held_rows.rows;
            let own = rows[rows.partition_point(|held| site_of(held.row) < local.index)..].iter();
            let own = own.take_while(|held| site_of(held.row) == local.index);
            prescribed.extend(
                own.filter(|held| holds[held.hold].firmness == Firmness::Exact)
                    .map(|held| (held.hold, face, held.row % 3)),
            );
        }
        prescribed.sort_unstable();
        for (hold, face, axis) in prescribed {
            for &point in model.solved.cell(face) {
                points[point as usize][axis] = motions[hold](model.solved.points[point as usize])[axis];
            }
        }
        points
    }

    /// The value at a point of the linear field that best fits two rings of faces, weighted by distance^-4.
    /// A plain mean of the faces would round every corner.
    fn fit_at(&self, point: usize) -> DVec3 {
        let model = &self.solution.model;
        let ring = model.around[point].iter().flat_map(|&face| model.solved.cell(face as usize));
        let mut faces: Vec<u32> = ring.flat_map(|&corner| &model.around[corner as usize]).copied().collect();
        faces.sort_unstable();
        faces.dedup();
        let component = &model.components[model.points[point].component];
        let origin = (model.solved.points[point] - component.origin) / component.size;
        let sample = |&face: &u32| {
            let local = model.faces[face as usize];
            let arm = component.sites[local.index as usize] - origin;
            (arm.length_squared().powi(-2), arm, self.site_displacement(local))
        };
        let samples: Vec<_> = faces.iter().map(sample).collect();
        let total: f64 = samples.iter().map(|sample| sample.0).sum();
        let center = samples.iter().map(|&(weight, arm, _)| arm * weight).sum::<DVec3>() / total;
        let covariance =
            samples.iter().map(|&(weight, arm, _)| outer(arm - center, arm - center) * weight).sum::<DMat3>() / total;
        let lever = (covariance + DMat3::IDENTITY * (1e-4 * trace(covariance))).inverse() * center;
        samples.iter().map(|&(weight, arm, value)| value * (weight * (1.0 - (arm - center).dot(lever)))).sum::<DVec3>()
            / total
    }

    /// The mean traction on each face of the solved mesh, in pascals.
    fn face_tractions(&self) -> Vec<DVec3> {
        let on_component = |(solved, values): (&Equilibrium, &SiteValues)| {
            let mut tractions = vec![DVec3::ZERO; solved.layout.component.faces.len()];
            for (distribution, force) in solved.surface_forces(values) {
                let Distribution { shapes, area, .. } = distribution;
                let peak = force * (self.solution.problem.parameters.shear / area);
                shapes
                    .iter()
                    .for_each(|shape| tractions[shape.face as usize] += peak * (shape.values.element_sum() / 3.0));
            }
            tractions
        };
        let components: Vec<_> = self.solution.components.iter().zip(&self.values).map(on_component).collect();
        let traction = |face: &LocalIndex| {
            components.get(face.component).map_or(DVec3::ZERO, |tractions| tractions[face.index as usize])
        };
        self.solution.model.faces.iter().map(traction).collect()
    }

    /// The stress in the surface follows from the strain along it and the traction across it, by Hooke's law.
    fn von_mises(&self, solved_face: usize, traction: DVec3) -> f64 {
        let parameters = &self.solution.problem.parameters;
        let [a, b, c] = self.solution.model.solved.triangle(solved_face as u32);
        let [at_a, at_b, at_c] = self.corner_displacements(solved_face);
        let (normal, twice_area) = (b - a).cross(c - a).normalize_and_length();
        let gradient =
            (outer(at_b - at_a, (c - a).cross(normal)) + outer(at_c - at_a, normal.cross(b - a))) / twice_area;
        let along = DMat3::IDENTITY - outer(normal, normal);
        let strain = along * (gradient + gradient.transpose()) * along / 2.0;
        let normal_stress = traction.dot(normal);
        let shear_stress = along * traction;
        let lateral_stress =
            parameters.poisson / (1.0 - parameters.poisson) * (2.0 * parameters.shear * trace(strain) + normal_stress);
        let stress = strain * (2.0 * parameters.shear)
            + along * lateral_stress
            + outer(traction, normal)
            + outer(normal, shear_stress);
        let deviator = stress - DMat3::IDENTITY * (trace(stress) / 3.0);
        (1.5 * trace(deviator * deviator)).sqrt()
    }
}

impl State for Snapshot {
    fn mesh(&self) -> &Arc<Mesh> {
        self.solution.model.surface.mesh()
    }

    fn skin(&self) -> &Arc<Skin> {
        self.solution.model.surface.skin()
    }

    fn displacements(&self, nodes: &[u32]) -> Result<Vec<DVec3>, DeviceError> {
        Ok(nodes.iter().map(|&node| self.node_displacement(node)).collect())
    }

    fn fields(&self) -> &'static [FieldInfo] {
        &FIELDS
    }

    fn field(&self, index: usize) -> Result<Field, DeviceError> {
        let model = &self.solution.model;
        let faces = 0..self.mesh().cell_count();
        Ok(match index {
            0 => {
                (0..self.mesh().points.len() as u32).flat_map(|node| self.node_displacement(node).to_array()).collect()
            }
            1 => faces.flat_map(|face| self.face_displacement(face).to_array()).collect(),
            2 => {
                let tractions = self.face_tractions();
                faces.flat_map(|face| tractions[model.face_under(face)].to_array()).collect()
            }
            _ => {
                let tractions = self.face_tractions().into_iter().enumerate();
                let stresses: Vec<f64> = tractions.map(|(face, traction)| self.von_mises(face, traction)).collect();
                faces.map(|face| stresses[model.face_under(face)]).collect()
            }
        })
    }

    fn tractions(&self) -> Vec<TractionArrow> {
        let Solution { model, components, .. } = &*self.solution;
        let kinds: Vec<Vec<ColumnKind>> = components.iter().map(|solved| solved.face_kinds()).collect();
        let arrow = |(face, (local, traction)): (usize, (&LocalIndex, DVec3))| {
            let kind =
                Some(kinds.get(local.component)?[local.index as usize]).filter(|&kind| kind != ColumnKind::Free)?;
            let rest = model.solved.triangle(face as u32);
            let moved = self.corner_displacements(face);
            let position = rest.iter().chain(&moved).sum::<DVec3>() / 3.0;
            Some(TractionArrow { position, traction, area: model.solved.measure(model.solved.cell(face)), kind })
        };
        model.faces.iter().zip(self.face_tractions()).enumerate().filter_map(arrow).collect()
    }

    fn matrix(&self) -> Option<MatrixView> {
        Some(solution::matrix_view(self.solution.picture.clone()?, &self.solution.components))
    }

    fn probes(&self) -> Vec<ProbeReading> {
        self.solution.probes()
    }
}
