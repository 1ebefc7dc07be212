//! What a region's material takes from its body's.

use super::{KeyPath, MaterialSpec, SceneError, tree};
use serde::Deserialize;
use serde::de::IntoDeserializer;
use toml_edit::{InlineTable, Item, Value};

/// The table at `path`, or an empty one if there is nothing. `None` if something else is there.
fn table(root: &Item, path: &KeyPath) -> Option<InlineTable> {
    let Some(item) = tree::get(root, path) else { return Some(InlineTable::new()) };
    item.clone().into_value().ok()?.as_inline_table().cloned()
}

fn spec(table: InlineTable) -> Option<MaterialSpec> {
    MaterialSpec::deserialize(Value::from(table).into_deserializer()).ok()
}

fn constants(table: &InlineTable) -> Vec<&'static str> {
    MaterialSpec::CONSTANTS.into_iter().filter(|name| table.contains_key(name)).collect()
}

/// A region's material, at `path`, with what it takes from its body. `None` if either is malformed.
fn inherited(root: &Item, path: &KeyPath) -> Option<InlineTable> {
    let of_body = table(root, &path.parent().parent().parent().key("material"))?;
    let mut own = table(root, path)?;
    let body = spec(of_body.clone())?;
    let given = constants(&own);
    if let [name] = given[..] {
        own.insert(body.partner(name), body.constant(body.partner(name))?.into());
    }
    // Parameters go with the energy that they were written for.
    let keeps_energy = !own.contains_key("energy");
    for (key, value) in &of_body {
        if (key == "params" && !keeps_energy) || (!given.is_empty() && MaterialSpec::CONSTANTS.contains(&key)) {
            continue;
        }
        if let (Value::InlineTable(mine), Value::InlineTable(theirs)) = (own.get_or_insert(key, value.clone()), value) {
            for (name, value) in theirs {
                mine.get_or_insert(name, value.clone());
            }
        }
    }
    Some(own)
}

/// Writes into each region's material what it takes from its body.
pub(super) fn inherit(root: &mut Item) -> Result<(), SceneError> {
    for body in (0..tree::entries(root.get("body")).count()).map(KeyPath::body) {
        for index in 0..tree::entries(tree::get(root, &body.key("region"))).count() {
            let path = body.key("region").index(index).key("material");
            let is_table = tree::get(root, &path.parent()).is_some_and(Item::is_table_like);
            if let Some(whole) = inherited(root, &path).filter(|_| is_table) {
                tree::set(root, &path, whole.into()).map_err(|cause| path.error(cause))?;
            }
        }
    }
    Ok(())
}

/// The material at `path` whose pair must be converted to set the constant `name`, if there is one.
pub(super) fn to_convert(root: &Item, path: &KeyPath, name: &str) -> Option<MaterialSpec> {
    let own = table(root, path)?;
    if path.parent().parent().last_key() != Some("region") {
        return spec(own);
    }
    // A region that sets only this constant goes on inheriting the other of the pair.
    constants(&own).iter().any(|given| *given != name).then(|| spec(inherited(root, path)?))?
}
