//! From the TOML tree to a [`Scene`], with errors in a user's words.

use super::path::{KeyPath, SceneError, Step, suggestion};
use super::{FORMAT, Scene, tree};
use serde::de::IntoDeserializer;
use serde_path_to_error::Segment;
use toml_edit::{DocumentMut, Item, Value};

/// The largest number that a scene may hold. It keeps the products of a few of them finite.
const LARGEST: f64 = 1e30;

/// Keys that take a list of a fixed length. Serde would ignore any further entries without a word.
const LENGTHS: [(usize, &[&str]); 2] = [
    (2, &["box", "active", "camera", "range"]),
    (
        3,
        &[
            "gravity",
            "velocity",
            "angular_velocity",
            "point",
            "normal",
            "count",
            "spacing",
            "position",
            "rotation",
            "scale",
            "translate",
            "rotate",
            "pivot",
            "center",
            "nearest",
            "at",
            "by",
            "probe",
            "traction",
            "force",
        ],
    ),
];

pub fn scene(toml: &DocumentMut) -> Result<Scene, SceneError> {
    if let Some(format) = toml.get("format").and_then(Item::as_integer).filter(|format| !(1..=FORMAT).contains(format))
    {
        let message = format!("this Pliant reads scene format {FORMAT}, not {format}; a newer Pliant may open it");
        return Err(KeyPath::top("format").error(message));
    }
    check_numbers(toml.as_item(), &mut KeyPath::default())?;
    let mut toml = toml.clone();
    super::inherit::inherit(toml.as_item_mut())?;
    let mut scene: Scene = serde_path_to_error::deserialize(toml.into_deserializer()).map_err(|error| {
        let step = |segment: &Segment| match segment {
            Segment::Seq { index } => Some(Step::Index(*index)),
            Segment::Map { key } => Some(Step::Key(key.clone())),
            _ => None,
        };
        KeyPath(error.path().iter().filter_map(step).collect()).error(reworded(error.inner().message()))
    })?;
    for body in &mut scene.bodies {
        let of_regions = body.regions.iter_mut().map(|region| &mut region.material);
        for material in of_regions.chain([&mut body.material]) {
            *material = material.completed();
        }
    }
    Ok(scene)
}

fn check_numbers(item: &Item, at: &mut KeyPath) -> Result<(), SceneError> {
    let may_be_infinite = || at.parent().last_key() == Some("active");
    match item.as_value() {
        Some(Value::Float(number)) if number.value().is_nan() => return Err(at.error("this is not a number")),
        Some(Value::Float(number)) if number.value().abs() > LARGEST && !may_be_infinite() => {
            return Err(at.error(format!("a number must be finite, and at most {LARGEST:e}")));
        }
        Some(Value::Array(list)) => {
            let of_key = at.last_key().and_then(|key| LENGTHS.iter().find(|(_, keys)| keys.contains(&key)));
            let is_vector = at.parent().last_key() == Some("box")
                || (at.starts_with(&KeyPath::top("collider")) && at.last_key() == Some("size"));
            let wanted = of_key.map(|entry| entry.0).or(is_vector.then_some(3));
            if let Some(wanted) = wanted.filter(|&wanted| wanted != list.len()) {
                let hint = if list.len() > wanted { "; decimals take a point, not a comma" } else { "" };
                return Err(at.error(format!("it takes {wanted} entries, not {}{hint}", list.len())));
            }
        }
        _ => {}
    }
    let keys = item
        .as_table_like()
        .into_iter()
        .flat_map(|table| table.iter())
        .map(|(key, inner)| (Step::Key(key.into()), inner));
    for (step, inner) in
        keys.chain(tree::entries(Some(item)).enumerate().map(|(index, inner)| (Step::Index(index), inner)))
    {
        at.0.push(step);
        check_numbers(inner, at)?;
        at.0.pop();
    }
    Ok(())
}

/// Serde's message, with its Rust terms replaced by those of a scene file.
fn reworded(message: &str) -> String {
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    for (start, what) in
        [("unknown field", "is not a key that belongs here"), ("unknown variant", "is not one that Pliant has")]
    {
        if let (true, [typed, known @ ..]) = (message.starts_with(start), &quoted[..]) {
            return format!("`{typed}` {what}; {}", suggestion(typed, known));
        }
    }
    if let (true, [key]) = (message.starts_with("missing field"), &quoted[..]) {
        return format!("`{key}` is missing");
    }
    let Some((found, wanted)) = message.rsplit_once(", expected ") else { return message.into() };
    let found = found.split_once(": ").map_or(found, |parts| parts.1);
    let wanted = match wanted {
        "f64" if found.starts_with("string") => "a number, without quotes or a unit",
        "f64" => "a number",
        "u32" | "i64" => "a whole number from 0 to 4294967295",
        "a sequence" if found == "map" => "a list; a list of tables has [[double brackets]]",
        "a sequence" => "a list in [brackets]",
        _ if wanted.contains("DVec3") || wanted.contains("3 f64") => "three numbers, such as [0, 1, 0]",
        _ if wanted.starts_with("struct") => "a table",
        _ => wanted,
    };
    format!("found {}, but it takes {wanted}", found.replace("map", "a table").replace("sequence", "a list"))
}
