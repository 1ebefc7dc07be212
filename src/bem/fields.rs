//! The fields of a solved body on the surface that the user sees. Each is computed when it is first asked for.

use super::Elements;
use super::component::site_of;
use super::estimate::{errors, whole_gradient};
use super::face::{CENTROID, Face};
use super::model::LocalIndex;
use super::solution::{self, SiteValues, Solution};
use super::solver::Equilibrium;
use crate::body::Firmness;
use crate::error::DeviceError;
use crate::frame::{ColumnKind, Field, FieldInfo, Location, MatrixView, ProbeReading, Skin, State, TractionArrow};
use crate::linalg::vector::max_norm;
use crate::mesh::{Mesh, Midpoints, blend, outer, trace};
use glam::{DMat3, DVec3};
use std::sync::{Arc, OnceLock};

/// Only a body that obeys the reciprocal theorem has the last.
pub const FIELDS: [FieldInfo; 5] = [
    FieldInfo::DISPLACEMENT,
    FieldInfo { label: "Displacement of faces", location: Location::Cells, ..FieldInfo::DISPLACEMENT },
    FieldInfo::new("traction", "Traction", "Pa", Location::Cells, 3),
    FieldInfo::new("von_mises", "Von Mises stress", "Pa", Location::Cells, 1),
    FieldInfo::MESH_ERROR,
];

/// An energy below this share of that of a strain as large as the greatest displacement is taken for rounding.
const ROUNDING: f64 = 1e-10;

pub struct Snapshot {
    solution: Arc<Solution>,
    /// One for each solved component.
    pub values: Vec<SiteValues>,
    /// The displacement of each node of the solved mesh, in metres.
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
            Elements::Constant => self.points_from_faces(),
            _ => model.points.iter().map(|&point| self.site_displacement(point)).collect(),
        })
    }

    fn corner_displacements(&self, solved_face: usize) -> [DVec3; 3] {
        let cell = self.solution.model.solved.cell(solved_face);
        let points = self.point_displacements();
        [0, 1, 2].map(|k| points[cell[k] as usize])
    }

    /// At these barycentric coordinates of a solved face.
    fn displacement_on(&self, face: usize, place: DVec3) -> DVec3 {
        let model = &self.solution.model;
        let Some(midpoints) = &model.midpoints else { return blend(self.corner_displacements(face), place) };
        let nodes = midpoints.nodes(model.solved.cell(face)).into_iter().zip(Midpoints::weights(&place.to_array()));
        nodes.map(|(node, weight)| self.point_displacements()[node as usize] * weight).sum()
    }

    fn node_displacement(&self, node: u32) -> DVec3 {
        match self.solution.model.coarsening.as_ref().map(|coarsening| coarsening.embedding.points[node as usize]) {
            Some(place) => self.displacement_on(place.face as usize, place.weights),
            None => self.point_displacements()[node as usize],
        }
    }

    fn face_displacement(&self, face: usize) -> DVec3 {
        let model = &self.solution.model;
        if model.elements == Elements::Constant && model.coarsening.is_none() {
            return self.site_displacement(model.faces[face]);
        }
        // The mean of a quadratic function is that of its mid-edge values.
        let corners = self.mesh().cell(face);
        let nodes = model.shown_midpoints().map(|midpoints| midpoints.nodes(corners));
        let nodes = nodes.as_ref().map_or(corners, |nodes| &nodes[3..6]);
        nodes.iter().map(|&node| self.node_displacement(node)).sum::<DVec3>() / 3.0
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
            let each = 3 * solved.layout.component.elements.faces_each();
            let mean = |corners: &[DVec3]| {
                corners.iter().sum::<DVec3>() * (self.solution.problem.parameters.shear / each as f64)
            };
            solved.corner_tractions(values).as_flattened().chunks_exact(each).map(mean).collect::<Vec<_>>()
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
        let model = &self.solution.model;
        let corners @ [a, b, c] = model.solved.triangle(solved_face as u32);
        let LocalIndex { component, index } = model.faces[solved_face];
        let along = match self.values.get(component).filter(|_| model.elements != Elements::Constant) {
            Some(values) => {
                model.components[component].element(index as usize).gradient(CENTROID, &values.displacements)
            }
            None => self
                .corner_displacements(solved_face)
                .into_iter()
                .zip(Face::slopes(corners))
                .map(|(moved, slope)| outer(moved, slope))
                .sum(),
        };
        let normal = (b - a).cross(c - a).normalize();
        let gradient = whole_gradient(along, normal, traction / parameters.shear, parameters.poisson);
        let shearing = (gradient + gradient.transpose()) * parameters.shear;
        let deviator = shearing - DMat3::IDENTITY * (trace(shearing) / 3.0);
        (1.5 * trace(deviator * deviator)).sqrt()
    }

    /// What each face of the surface adds to the estimated error, as a share of the energy.
    pub fn mesh_errors(&self) -> Vec<f64> {
        let Solution { model, problem, components, .. } = &*self.solution;
        let mut energy = self.solution.center_and_energy(&self.values).1.abs();
        let mut of_components = Vec::new();
        for (solved, values) in components.iter().zip(&self.values) {
            let component = &solved.layout.component;
            let unit = problem.force_unit(component) * component.size;
            energy += ROUNDING * unit * component.volume * max_norm(&values.displacements).powi(2);
            of_components.push((errors(solved, values, problem.parameters.poisson), unit));
        }
        let share = |face: &LocalIndex| {
            let error = of_components.get(face.component).map(|(errors, unit)| errors[face.index as usize] * unit);
            error.unwrap_or_default() / energy.max(f64::MIN_POSITIVE)
        };
        let faces = || (0..self.mesh().cell_count()).map(|face| model.face_under(face));
        let mut sharers = vec![0.0; model.faces.len()];
        faces().for_each(|under| sharers[under] += 1.0);
        faces().map(|under| share(&model.faces[under]) / sharers[under]).collect()
    }
}

impl State for Snapshot {
    fn mesh(&self) -> &Arc<Mesh> {
        self.solution.model.surface.mesh()
    }

    fn midpoints(&self) -> Option<&Midpoints> {
        self.solution.model.shown_midpoints()
    }

    fn element_kind(&self) -> Option<&'static str> {
        Some(match self.solution.model.elements {
            Elements::Constant => "constant",
            Elements::Linear => "linear",
            Elements::Quadratic => "quadratic",
        })
    }

    fn skin(&self) -> &Arc<Skin> {
        self.solution.model.skin()
    }

    fn displacements(&self, nodes: &[u32]) -> Result<Vec<DVec3>, DeviceError> {
        Ok(nodes.iter().map(|&node| self.node_displacement(node)).collect())
    }

    fn fields(&self) -> &'static [FieldInfo] {
        &FIELDS[..FIELDS.len() - usize::from(!self.solution.model.is_reciprocal)]
    }

    fn field(&self, index: usize) -> Result<Field, DeviceError> {
        let model = &self.solution.model;
        let faces = 0..self.mesh().cell_count();
        Ok(match index {
            0 => {
                let nodes = self.mesh().points.len() + self.midpoints().map_or(0, |midpoints| midpoints.edges.len());
                (0..nodes as u32).flat_map(|node| self.node_displacement(node).to_array()).collect()
            }
            1 => faces.flat_map(|face| self.face_displacement(face).to_array()).collect(),
            2 => {
                let tractions = self.face_tractions();
                faces.flat_map(|face| tractions[model.face_under(face)].to_array()).collect()
            }
            3 => {
                let tractions = self.face_tractions().into_iter().enumerate();
                let stresses: Vec<f64> = tractions.map(|(face, traction)| self.von_mises(face, traction)).collect();
                faces.map(|face| stresses[model.face_under(face)]).collect()
            }
            _ => self.mesh_errors(),
        })
    }

    fn tractions(&self) -> Vec<TractionArrow> {
        let Solution { model, components, .. } = &*self.solution;
        let kinds: Vec<Vec<ColumnKind>> = components.iter().map(|solved| solved.face_kinds()).collect();
        let arrow = |(face, (local, traction)): (usize, (&LocalIndex, DVec3))| {
            let kind =
                Some(kinds.get(local.component)?[local.index as usize]).filter(|&kind| kind != ColumnKind::Free)?;
            let position = blend(model.solved.triangle(face as u32), CENTROID) + self.displacement_on(face, CENTROID);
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
