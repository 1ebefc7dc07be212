//! Reading and changing the TOML tree by path, keeping its comments and layout.

use super::path::{KeyPath, Step, suggestion};
use serde::Serialize;
use toml_edit::{Array, ArrayOfTables, InlineTable, Item, Table, TableLike, Value};

/// The keys at the top of a document.
const TOP_KEYS: &[&str] = &[
    "world",
    "view",
    "bench",
    "collider",
    "title",
    "about",
    "body",
    "plot",
    "variant",
    "try",
    "notice",
    "slider",
    "closed_form",
];

/// Keys whose values are written under a [header].
const SECTIONS: &[&str] = &[
    "world",
    "view",
    "bench",
    "collider",
    "body",
    "pin",
    "handle",
    "load",
    "gauge",
    "region",
    "plot",
    "variant",
    "slider",
    "closed_form",
];

/// Keys whose values are one of a few words.
const CHOICES: &[&str] = &[
    "test",
    "stress",
    "elements",
    "draw",
    "solver",
    "model",
    "shape",
    "side",
    "mode",
    "method",
    "color",
    "integrator",
    "meets",
];

/// Plain data as a TOML value.
pub fn value_of(data: &impl Serialize) -> Value {
    data.serialize(toml_edit::ser::ValueSerializer::new()).expect("scene data is plain")
}

pub fn child<'a>(item: &'a Item, step: &Step) -> Option<&'a Item> {
    match step {
        Step::Key(key) => item.get(key),
        Step::Index(index) => item.get(index),
    }
}

pub fn get<'a>(root: &'a Item, path: &KeyPath) -> Option<&'a Item> {
    path.0.iter().try_fold(root, child)
}

/// The entries of a list of either kind.
pub fn entries(list: Option<&Item>) -> impl Iterator<Item = &Item> {
    (0..).map_while(move |index: usize| list?.get(index))
}

pub fn name_of(item: &Item) -> Option<&str> {
    item.get("name")?.as_str()
}

/// The place that a user's path means, such as `beam.pin.wall.stiffness`. Its last keys need not exist yet.
pub fn resolve(root: &Item, text: &str) -> Result<KeyPath, String> {
    let mut words = text.split('.').map(str::trim);
    let first = words.next().unwrap_or_default();
    let mut path = match entries(root.get("body")).position(|body| name_of(body) == Some(first)) {
        Some(index) => KeyPath::body(index),
        None if TOP_KEYS.contains(&first) => KeyPath::top(first),
        None => {
            let known: Vec<&str> =
                entries(root.get("body")).filter_map(name_of).chain(["world", "view", "collider"]).collect();
            return Err(format!(
                "a path starts with `world`, `view`, `collider` or a body's name, not `{first}`; {}",
                suggestion(first, &known)
            ));
        }
    };
    for word in words {
        let here = get(root, &path);
        let is_missing_list = here.is_none() && path.last_key().is_some_and(|key| SECTIONS[3..].contains(&key));
        if is_missing_list || here.is_some_and(|item| item.is_array() || item.is_array_of_tables()) {
            let count = entries(here).count();
            let named = entries(here).position(|entry| name_of(entry) == Some(word));
            let index = named.or(word.parse().ok()).filter(|&index| index < count).ok_or_else(|| {
                let known: Vec<String> =
                    (0..).zip(entries(here)).map(|(k, e)| name_of(e).map_or(k.to_string(), String::from)).collect();
                format!(
                    "`{}` has no entry `{word}`; {}",
                    path.last_key().unwrap_or("the list"),
                    suggestion(word, &known)
                )
            })?;
            path = path.index(index);
        } else if word.is_empty() || path.0.len() > 16 {
            return Err("the path has an empty part, or too many".into());
        } else {
            path = path.key(&word.to_lowercase());
        }
    }
    Ok(path)
}

/// The path as a user would write it, with names in place of indices where there are any.
pub fn spell(root: &Item, path: &KeyPath) -> String {
    let mut words = Vec::new();
    let mut here = Some(root);
    for step in &path.0 {
        here = here.and_then(|item| child(item, step));
        let name = here.and_then(name_of).filter(|name| super::is_name(name));
        match (step, name) {
            (Step::Key(key), _) => words.push(key.clone()),
            (Step::Index(_), Some(name)) if words == ["body"] => words = vec![name.into()],
            (Step::Index(index), _) => words.push(name.map_or(index.to_string(), String::from)),
        }
    }
    words.join(".")
}

/// The item at `path`, made an empty one if it is missing, along with the tables above it.
fn get_or_insert<'a>(root: &'a mut Item, path: &KeyPath) -> Result<&'a mut Item, String> {
    let mut item = root;
    for (depth, step) in path.0.iter().enumerate() {
        if item.is_none() {
            *item = if depth == 1 { Item::Table(Table::new()) } else { InlineTable::new().into() };
        }
        let next = match step {
            Step::Key(key) => item.get_mut(key),
            Step::Index(index) => item.get_mut(index),
        };
        item = next.ok_or_else(|| format!("`{}` holds nothing of that name", KeyPath(path.0[..depth].to_vec())))?;
    }
    Ok(item)
}

pub fn set(root: &mut Item, path: &KeyPath, mut value: Value) -> Result<(), String> {
    let is_in_table = get(root, &path.parent()).is_some_and(Item::is_table);
    let item = get_or_insert(root, path)?;
    value.decor_mut().clear();
    *item = match (&*item, value) {
        (Item::Value(old), mut value) => {
            *value.decor_mut() = old.decor().clone();
            value.into()
        }
        (Item::Table(_), Value::InlineTable(table)) => Item::Table(sections(table)),
        (Item::Table(_), _) if path.last_key().is_none() => return Err("an entry of this list must be a table".into()),
        (_, value) if is_in_table => laid_out(path.last_key().unwrap_or_default(), value),
        (_, value) => value.into(),
    };
    // Spacing before the closing brace belongs to whichever entry is last.
    if let Some(table) = get_or_insert(root, &path.parent())?.as_inline_table_mut() {
        table.fmt();
    }
    Ok(())
}

/// Adds an entry to the end of a list, which need not exist yet.
pub fn push(root: &mut Item, path: &KeyPath, value: Value) -> Result<(), String> {
    if get(root, path).is_none() {
        return set(root, path, Array::from_iter([value]).into());
    }
    match (get_or_insert(root, path)?, value) {
        (Item::ArrayOfTables(list), Value::InlineTable(table)) => list.push(sections(table)),
        (Item::Value(Value::Array(list)), value) => list.push(value),
        _ => return Err(format!("`{path}` is not a list")),
    }
    Ok(())
}

/// Takes a key or a list entry away, if it is there.
pub fn remove(root: &mut Item, path: &KeyPath) {
    if get(root, path).is_none() {
        return;
    }
    match (get_or_insert(root, &path.parent()), path.0.last()) {
        (Ok(Item::ArrayOfTables(list)), Some(Step::Index(index))) => drop(list.remove(*index)),
        (Ok(Item::Value(Value::Array(list))), Some(Step::Index(index))) => drop(list.remove(*index)),
        (Ok(table), Some(Step::Key(key))) => drop(table.as_table_like_mut().map(|table| table.remove(key))),
        _ => {}
    }
}

/// A table with its sections under headers, as a person would write it.
pub fn sections(table: InlineTable) -> Table {
    table.into_iter().map(|(key, value)| (key.clone(), laid_out(&key, value))).collect()
}

fn laid_out(key: &str, value: Value) -> Item {
    match value {
        Value::InlineTable(table) if SECTIONS.contains(&key) => Item::Table(sections(table)),
        Value::Array(list)
            if SECTIONS.contains(&key) && !list.is_empty() && list.iter().all(Value::is_inline_table) =>
        {
            let tables = list.iter().filter_map(Value::as_inline_table).map(|table| sections(table.clone()));
            Item::ArrayOfTables(tables.collect::<ArrayOfTables>())
        }
        Value::Array(mut list) if list.len() > 2 && list.iter().all(Value::is_inline_table) => {
            for entry in list.iter_mut() {
                entry.decor_mut().set_prefix("\n  ");
            }
            list.set_trailing("\n");
            list.set_trailing_comma(true);
            list.into()
        }
        value => value.into(),
    }
}

/// Writes keys, and the words that are chosen from a list, in lower case.
pub fn fold_case(item: &mut Item) {
    for index in 0usize.. {
        let Some(entry) = item.get_mut(index) else { break };
        fold_case(entry);
    }
    let Some(table): Option<&mut dyn TableLike> = item.as_table_like_mut() else { return };
    for key in table.iter().map(|(key, _)| key.to_string()).collect::<Vec<_>>() {
        let lower = key.to_lowercase();
        if !table.contains_key(&lower) {
            let moved = table.remove(&key).unwrap_or_default();
            table.insert(&lower, moved);
        }
        match table.get_mut(&lower) {
            // A variant's paths hold names, and names keep their case.
            _ if lower == "set" => {}
            Some(Item::Value(Value::String(word)))
                if CHOICES.contains(&lower.as_str()) && word.value().contains(char::is_uppercase) =>
            {
                *word = toml_edit::Formatted::new(word.value().to_lowercase());
            }
            Some(inner) => fold_case(inner),
            None => {}
        }
    }
}
