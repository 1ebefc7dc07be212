//! The JSON Schema of a scene file, for editors. It is derived from the types that read the file.

use super::{Scene, ViewSpec};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Value, json};

/// In draft 7, which is what editors' TOML support reads.
pub fn schema() -> Value {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(tidy));
    let mut schema = settings.into_generator().into_root_schema_for::<Scene>().to_value();
    schema["title"] = "A Pliant scene".into();
    schema["definitions"]["ViewSpec"]["properties"]["color"]["enum"] = ViewSpec::colors().into();
    schema
}

/// TOML has no null: an optional key is left out instead. Rust's names for kinds of number mean nothing to an editor.
fn tidy(schema: &mut schemars::Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    let is_null = |option: &Value| [Value::Null, json!("null"), json!({ "type": "null" })].contains(option);
    for keyword in ["type", "anyOf", "enum"] {
        if let Some(all) = keywords.get_mut(keyword).and_then(Value::as_array_mut) {
            all.retain(|one| !is_null(one));
        }
    }
    keywords.retain(|keyword, value| match keyword.as_str() {
        "default" => !value.is_null() && !value.is_object(),
        keyword => keyword != "format",
    });
}
