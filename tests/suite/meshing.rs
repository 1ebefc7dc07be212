//! The mesher that follows a surface, against exact volumes and areas.

mod automatic;
mod parts;
mod refining;
mod shapes;
mod solids;

use crate::support::assert_near;
use crate::surface::{block, soup};
use glam::{DQuat, DVec3};
use pliant::mesh::{Bvh, Figure, Filled, Mesh, Meshing, MeshingError, Method, Region, Selection, Side, sphere_surface};
use std::ops::ControlFlow;
use std::sync::Mutex;

pub fn welded(triangles: impl IntoIterator<Item = [DVec3; 3]>) -> Mesh {
    let mut mesh = soup(triangles);
    mesh.weld();
    mesh
}

pub fn moved(triangles: Vec<[DVec3; 3]>, place: impl Fn(DVec3) -> DVec3) -> Vec<[DVec3; 3]> {
    triangles.into_iter().map(|corners| corners.map(&place)).collect()
}

/// The least and the greatest, in degrees.
pub fn dihedral_angles(mesh: &Mesh) -> [f64; 2] {
    let angles = mesh.cells().flat_map(|cell| {
        [[0, 1, 2, 3], [0, 2, 1, 3], [0, 3, 1, 2], [1, 2, 0, 3], [1, 3, 0, 2], [2, 3, 0, 1]].map(|order| {
            let [a, b, c, d] = order.map(|k| mesh.points[cell[k] as usize]);
            (b - a).cross(c - a).normalize().angle_between((b - a).cross(d - a).normalize()).to_degrees()
        })
    });
    angles.fold([180.0, 0.0], |[least, most], angle| [angle.min(least), angle.max(most)])
}

/// Of the boundary. A face that does not match its neighbour's would add to it.
pub fn area(mesh: &Mesh) -> f64 {
    mesh.boundary().iter().map(|facet| facet.measure(&mesh.points)).sum()
}

/// Of the boundary faces that have all their corners selected.
pub fn selected_area(mesh: &Mesh, region: Region) -> f64 {
    let points = Selection::from(region).points(mesh).unwrap();
    let mut facets = mesh.boundary();
    facets.retain(|facet| facet.corners().iter().all(|corner| points.contains(corner)));
    facets.iter().map(|facet| facet.measure(&mesh.points)).sum()
}

pub fn true_volume(mesh: &Mesh) -> f64 {
    mesh.volume().unwrap() + mesh.bulging_volume()
}

/// Meshes a surface, and checks what holds of every result.
#[track_caller]
pub fn followed(surface: &Mesh, meshing: Meshing) -> Mesh {
    let Filled { mesh, embeddings, method, .. } = meshing.fill(surface).unwrap();
    assert_eq!(method, Method::ConstrainedDelaunay, "{:?}", mesh.notes);
    assert!(mesh.cells().all(|cell| mesh.measure(cell) > 0.0));
    for (point, place) in surface.points.iter().zip(embeddings) {
        let parts = place.nodes.iter().zip(place.weights).map(|(&node, weight)| mesh.points[node as usize] * weight);
        assert!(parts.sum::<DVec3>().distance(*point) < 1e-7 * surface.bounds().diagonal());
    }
    mesh
}

fn hollow_box(wall: f64) -> Vec<[DVec3; 3]> {
    let outer = block([1; 3], DVec3::ONE);
    [moved(outer.clone(), |at| wall + at * (1.0 - 2.0 * wall)), outer].concat()
}

#[test]
fn a_box_has_its_budget_of_good_elements_and_whole_sides() {
    let mut surface = welded(block([3, 1, 2], DVec3::new(2.0, 1.0, 0.7)));
    let end = Region::side(Side::HighX);
    surface.groups.insert("end".into(), Selection::from(end.clone()).points(&surface).unwrap());
    for budget in [500, 6000, 40_000] {
        let mesh = followed(&surface, Meshing::new(budget));
        assert_near(mesh.cell_count() as f64, budget as f64, 0.25);
        assert_near(mesh.volume().unwrap(), 1.4, 1e-9);
        assert_near(area(&mesh), 8.2, 1e-9);
        assert_near(selected_area(&mesh, end.clone()), 0.7, 1e-9);
        assert_eq!(mesh.groups["end"], Selection::from(end.clone()).points(&mesh).unwrap());
        let [least, most] = dihedral_angles(&mesh);
        assert!(least > 10.0 && most < 160.0, "{least} {most}");
    }
}

#[test]
fn thin_walls_keep_their_thickness_within_the_budget_however_they_are_turned() {
    for (wall, turn) in [(0.05, 0.0), (0.005, 0.7), (0.0005, 1.9)] {
        let turn = DQuat::from_axis_angle(DVec3::new(0.6, 0.0, 0.8), turn);
        let mesh = followed(&welded(moved(hollow_box(wall), |at| turn * at)), Meshing::new(6000));
        let inner = 1.0 - 2.0 * wall;
        assert_near(mesh.volume().unwrap(), 1.0 - inner.powi(3), 1e-5);
        assert_near(area(&mesh), 6.0 * (1.0 + inner * inner), 1e-7);
        assert_near(mesh.cell_count() as f64, 6000.0, 0.25);
    }
}

#[test]
fn a_dense_surface_is_coarsened_within_its_bound_and_keeps_its_volume_and_base() {
    for figure in Figure::ALL {
        let surface = figure.surface(0.2);
        let mesh = followed(&surface, Meshing::new(10_000));
        assert_near(mesh.cell_count() as f64, 10_000.0, 0.25);
        assert_near(mesh.volume().unwrap(), surface.volume().unwrap(), 1e-3);
        let tree = Bvh::new(&mesh.triangles());
        assert!(surface.points.iter().all(|&point| tree.nearest(point).distance < 0.01 * 0.2), "{figure:?}");
        let on_ground = surface.cells_within(&Selection::from(Region::side(Side::LowY)).points(&surface).unwrap());
        let base: f64 = on_ground.into_iter().map(|face| surface.measure(surface.cell(face as usize))).sum();
        assert_near(selected_area(&mesh, Region::side(Side::LowY)), base, 0.08);
        assert_eq!(mesh.piece_count(), 1);
    }
}

#[test]
fn curved_edges_have_their_middles_on_the_surface() {
    let surface = sphere_surface(2.0, 20_000);
    let mesh = followed(&surface, Meshing { curved: true, ..Meshing::new(1500) });
    assert!(mesh.volume().unwrap() < 0.985 * surface.volume().unwrap());
    assert_near(true_volume(&mesh), surface.volume().unwrap(), 1e-3);
    let middles = mesh
        .curved_edges
        .iter()
        .map(|(&[a, b], bulge)| mesh.points[a as usize].midpoint(mesh.points[b as usize]) + bulge);
    let on_surface = middles.filter(|middle| (middle.length() - 2.0).abs() < 2e-3).count();
    assert!(on_surface as f64 > 0.97 * 1.5 * mesh.boundary().len() as f64);
}

#[test]
fn edges_follow_the_size_field() {
    let size = |at: DVec3| 0.02 + 0.4 * at.length();
    let mesh = followed(&welded(block([1; 3], DVec3::ONE)), Meshing { size: Some(&size), ..Meshing::new(200) });
    assert!(mesh.cell_count() < 3000, "{}", mesh.cell_count());
    for [a, b] in mesh.cells().map(|cell| [0, 1].map(|k| mesh.points[cell[k] as usize])) {
        assert!(a.distance(b) < 2.2 * size(a.midpoint(b)));
    }
    assert!(dihedral_angles(&mesh)[1] < 165.0);
}

#[test]
fn the_mesh_is_the_same_at_any_scale_and_on_any_number_of_threads() {
    let mesh_on = |threads: usize, size: f64| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let mut surface = Figure::Octopus.surface(1.0);
        surface.points.iter_mut().for_each(|point| *point *= size);
        pool.install(|| followed(&surface, Meshing::new(3000)))
    };
    let [one, three, small] = [mesh_on(1, 1.0), mesh_on(3, 1.0), mesh_on(2, 1e-6)];
    assert!(one.points == three.points && one.corners == three.corners && one.corners == small.corners);
}

#[test]
fn progress_is_reported_and_any_report_can_cancel() {
    let closed = sphere_surface(1.0, 8000);
    let open = welded(closed.triangles().into_iter().filter(|corners| corners[0].x < 0.9));
    for surface in [closed, open] {
        let shares = Mutex::new(Vec::new());
        let run = |reports: usize| {
            shares.lock().unwrap().clear();
            let progress = |share| {
                let mut shares = shares.lock().unwrap();
                shares.push(share);
                if shares.len() > reports { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            Meshing { progress: &progress, ..Meshing::new(3000) }.fill(&surface).err()
        };
        assert_eq!(run(usize::MAX), None);
        let all = shares.lock().unwrap().clone();
        assert!(all.is_sorted() && all[all.len() - 1] > 0.7 && all.iter().all(|share| (0.0..=1.0).contains(share)));
        for reports in [0, all.len() / 2, all.len() - 1] {
            assert_eq!(run(reports), Some(MeshingError::Cancelled));
            assert_eq!(shares.lock().unwrap().len(), reports + 1);
        }
    }
}
