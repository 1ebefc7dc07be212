//! The JSON Schema against the scenes that the reader takes and refuses.

use crate::commands::pliant;
use crate::manual::{examples, whole_scene};
use crate::scenes::GOOD;
use crate::support::document;
use pliant::scene::{Document, gallery};
use serde_json::Value;

/// Whether `value` keeps the rules of `schema`, which is a part of `root`. A keyword that is not known here fails.
fn conforms(value: &Value, schema: &Value, root: &Value) -> bool {
    let Some(keywords) = schema.as_object() else { return schema == true };
    let is_of = |kind: &Value| match kind.as_str().unwrap() {
        "object" => value.is_object(),
        "array" => value.is_array(),
        "string" => value.is_string(),
        "boolean" => value.is_boolean(),
        "integer" => value.is_i64(),
        // JSON has no `inf`.
        "number" => value.is_number() || value.is_null(),
        other => panic!("TOML has no {other}"),
    };
    let (entries, items) = (|| value.as_object().into_iter().flatten(), || value.as_array().into_iter().flatten());
    keywords.iter().all(|(keyword, rule)| {
        let each = || rule.as_array().map_or(std::slice::from_ref(rule), Vec::as_slice).iter();
        let count = || value.as_array().map(|items| items.len() as u64);
        match keyword.as_str() {
            "$ref" => conforms(value, root.pointer(&rule.as_str().unwrap()[1..]).unwrap(), root),
            "allOf" => each().all(|part| conforms(value, part, root)),
            "anyOf" => each().any(|part| conforms(value, part, root)),
            "oneOf" => each().filter(|part| conforms(value, part, root)).count() == 1,
            "type" => each().any(is_of),
            "enum" | "const" => each().any(|word| word == value),
            "required" => !value.is_object() || each().all(|key| value.get(key.as_str().unwrap()).is_some()),
            "properties" => entries().all(|(key, inner)| rule.get(key).is_none_or(|rule| conforms(inner, rule, root))),
            "additionalProperties" => {
                entries().all(|(key, inner)| schema["properties"].get(key).is_some() || conforms(inner, rule, root))
            }
            "items" => items().all(|item| conforms(item, rule, root)),
            "minItems" => count().is_none_or(|count| Some(count) >= rule.as_u64()),
            "maxItems" => count().is_none_or(|count| Some(count) <= rule.as_u64()),
            "minimum" => value.as_f64().is_none_or(|number| Some(number) >= rule.as_f64()),
            "$schema" | "title" | "description" | "default" | "definitions" | "writeOnly" => true,
            other => panic!("this test does not know `{other}`"),
        }
    })
}

#[test]
fn the_schema_takes_the_scenes_that_the_reader_does_and_not_their_slips() {
    let schema: Value = serde_json::from_str(&pliant(".".as_ref(), 0, "schema")).unwrap();
    let is_taken = |text: &str| conforms(&toml_edit::de::from_str(text).unwrap(), &schema, &schema);
    let released = [include_str!("../scenes/format-1.toml"), include_str!("../scenes/format-1-contact.toml")];
    let given = gallery::ALL.iter().map(|entry| entry.text).chain(released).map(String::from);
    for text in given.chain(examples("toml").iter().map(|example| whole_scene(&example.1))) {
        assert!(is_taken(&text), "{text}");
        assert!(is_taken(&Document::of(&document(&text).setups().unwrap()[0].scene).text()), "written out: {text}");
    }
    for (old, new) in [
        ("young", "yuong"),
        ("arap", "arup"),
        ("\"-x\"", "'left'"),
        ("1e6", "'1e6'"),
        ("[5, 2, 2]", "[5, 2.5, 2]"),
        ("name = \"b\"", ""),
        ("name = \"b\"", "name = 'b'\nposition = [0, 1]"),
        ("# a comment", "view.color = 'stres'"),
    ] {
        let text = GOOD.replace(old, new);
        assert!(!is_taken(&text) && document(&text).setups().is_err(), "{text}");
    }
}
