//! A skinned mesh in the pose that its joints have in the file.

use super::data::Data;
use super::nodes::{affine, parent_from_node};
use crate::mesh::read::input::index;
use glam::{DAffine3, DVec3};
use gltf::json::mesh::{Primitive, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{Index, Node, Skin};

/// For each joint, the map from the mesh as it was bound to the world.
pub fn joints(data: &Data, parents: &[Option<usize>], skin: Index<Skin>) -> Result<Vec<DAffine3>, String> {
    let skin = data.get("skin", skin)?;
    let joint_from_mesh = skin.inverse_bind_matrices.map_or(Ok(Vec::new()), |index| data.items(index))?;
    let joint = |(k, &node): (usize, &Index<Node>)| {
        data.get("node", node)?;
        let mut world_from_mesh = joint_from_mesh.get(k).map_or(DAffine3::IDENTITY, |&columns| affine(columns));
        for holder in std::iter::successors(Some(node.value()), |&node| parents[node]) {
            // This also ends the climb where the parents form a circle.
            data.source.reserve(1, size_of::<Index<Node>>())?;
            world_from_mesh = parent_from_node(&data.root.nodes[holder]) * world_from_mesh;
        }
        Ok(world_from_mesh)
    };
    skin.joints.iter().enumerate().map(joint).collect()
}

/// Moves each point to the weighted mean of where its joints take it.
pub fn pose(data: &Data, primitive: &Primitive, joints: &[DAffine3], points: &mut [DVec3]) -> Result<(), String> {
    let attribute = |semantic| primitive.attributes.get(&Checked::Valid(semantic)).copied();
    let mut sums = vec![(DVec3::ZERO, 0.0); points.len()];
    for (numbers, weights) in (0..).map_while(|k| attribute(Semantic::Joints(k)).zip(attribute(Semantic::Weights(k)))) {
        let influences = data.items::<4>(numbers)?.into_iter().zip(data.items::<4>(weights)?);
        for ((&point, (sum, total)), (numbers, weights)) in points.iter().zip(&mut sums).zip(influences) {
            for (number, weight) in numbers.into_iter().zip(weights).filter(|&(_, weight)| weight > 0.0) {
                let joint =
                    joints.get(index(number)? as usize).ok_or_else(|| format!("its skin has no joint {number}"))?;
                *sum += weight * joint.transform_point3(point);
                *total += weight;
            }
        }
    }
    for (point, (sum, total)) in points.iter_mut().zip(sums).filter(|(_, (_, total))| *total > 0.0) {
        *point = sum / total;
    }
    Ok(())
}
