//! Where glTF's nodes are.

use super::data::Data;
use glam::{DAffine3, DMat4, DQuat, DVec3};
use gltf::json::{Index, Node, Root};

pub fn parent_from_node(node: &Node) -> DAffine3 {
    match node.matrix {
        Some(matrix) => affine(matrix.map(f64::from)),
        None => composed(
            node.scale.unwrap_or([1.0; 3]).map(f64::from),
            node.rotation.unwrap_or_default().0.map(f64::from),
            node.translation.unwrap_or_default().map(f64::from),
        ),
    }
}

pub fn affine(columns: [f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(&columns))
}

fn composed(scale: [f64; 3], rotation: [f64; 4], translation: [f64; 3]) -> DAffine3 {
    // Single precision leaves a quaternion a little off unit length, which would tilt flat faces.
    let rotation = DQuat::from_array(rotation).normalize();
    DAffine3::from_scale_rotation_translation(scale.into(), rotation, DVec3::from(translation))
}

/// The parent of each node, if it has one.
pub fn parents(root: &Root) -> Vec<Option<usize>> {
    let mut parents = vec![None; root.nodes.len()];
    for (parent, node) in root.nodes.iter().enumerate() {
        for child in node.children.iter().flatten() {
            parents.get_mut(child.value()).into_iter().for_each(|slot| *slot = Some(parent));
        }
    }
    parents
}

/// Where a node has its mesh: once at its origin, or wherever `EXT_mesh_gpu_instancing` says.
pub fn instances(data: &Data, node: &Node) -> Result<Vec<DAffine3>, String> {
    let Some(listed) = node.extensions.as_ref().and_then(|all| all.others.get("EXT_mesh_gpu_instancing")) else {
        return Ok(vec![DAffine3::IDENTITY]);
    };
    let accessor =
        |key: &str| listed["attributes"][key].as_u64().map(|at| Index::new(at.try_into().unwrap_or(u32::MAX)));
    let scales = accessor("SCALE").map_or(Ok(Vec::new()), |index| data.items(index))?;
    let rotations = accessor("ROTATION").map_or(Ok(Vec::new()), |index| data.items(index))?;
    let translations = accessor("TRANSLATION").map_or(Ok(Vec::new()), |index| data.items(index))?;
    let count = scales.len().max(rotations.len()).max(translations.len());
    data.source.reserve(count, size_of::<DAffine3>())?;
    let instance = |k: usize| {
        composed(
            scales.get(k).copied().unwrap_or([1.0; 3]),
            rotations.get(k).copied().unwrap_or(DQuat::IDENTITY.to_array()),
            translations.get(k).copied().unwrap_or_default(),
        )
    };
    Ok((0..count).map(instance).collect())
}
