//! Generated solids: unions and cuts of boxes and cylinders, thin and turned, as a file of `f32` has them.

use super::{area, followed, true_volume};
use crate::support::seeded;
use boolmesh::prelude::{Manifold, OpType, compute_boolean};
use glam::{DQuat, DVec3};
use pliant::mesh::{Mesh, Meshing, Pose, RawMesh, Round, shapes};
use proptest::prelude::*;

fn primitive(random: &mut fastrand::Rng) -> Manifold {
    let mut vector = |reach: f64| DVec3::from([(); 3].map(|()| reach * (2.0 * random.f64() - 1.0)));
    let (mut size, rotate, translate) =
        (vector(0.35).map(|power| 10f64.powf(power - 0.35)), vector(180.0), vector(0.2));
    if random.u8(..3) == 0 {
        size[random.usize(..3)] = 10f64.powf(-1.3 - 1.2 * random.f64());
    }
    let mut mesh = match random.bool() {
        true => shapes::cuboid(size, [1; 3]).surface_mesh(),
        false => Round::Cylinder { radius: size.x / 2.0, inner: 0.0, length: 1.5 * size.y }
            .facets(size.x / f64::from(random.u8(4..30))),
    };
    mesh.place(DVec3::ONE, Pose { translate, rotate: if random.bool() { rotate } else { DVec3::ZERO } });
    let coordinates: Vec<f64> = mesh.points.iter().flat_map(DVec3::to_array).collect();
    Manifold::new(&coordinates, &mesh.corners.iter().map(|&corner| corner as usize).collect::<Vec<_>>()).unwrap()
}

fn solid(seed: u64) -> Mesh {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut solid = primitive(&mut random);
    for _ in 0..random.u8(1..5) {
        let operation = if random.bool() { OpType::Add } else { OpType::Subtract };
        solid = compute_boolean(&solid, &primitive(&mut random), operation).unwrap_or(solid);
    }
    let turn = DQuat::from_scaled_axis(DVec3::new(0.3, 1.1, -0.7) * f64::from(random.u8(..3)));
    let points = solid.ps.iter().map(|point| (turn * DVec3::from(point.to_array())).as_vec3().as_dvec3()).collect();
    let faces = solid.hs.chunks(3).map(|sides| sides.iter().map(|side| side.tail as u32).collect()).collect();
    RawMesh { points, faces, ..RawMesh::default() }.clean().unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        max_shrink_iters: 0,
        ..seeded(std::env::var("PLIANT_SOLIDS").map_or(40, |count| count.parse().unwrap()))
    })]

    #[test]
    fn any_solid_keeps_its_volume_and_its_area(seed: u64, budget in 500usize..5000, curved: bool) {
        let surface = solid(seed);
        let mesh = followed(&surface, Meshing { curved, ..Meshing::new(budget) });
        let error = true_volume(&mesh) / surface.volume().unwrap() - 1.0;
        prop_assert!(error.abs() < 0.01, "{error}");
        let own: f64 = surface.cells().map(|face| surface.measure(face)).sum();
        prop_assert!((area(&mesh) / own - 1.0).abs() < 0.04);
        prop_assert!(mesh.cell_count() < 3 * budget + 5000, "{}", mesh.cell_count());
    }
}
