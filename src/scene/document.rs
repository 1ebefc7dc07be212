//! A scene's TOML, with where it came from and what has been changed since.

use super::path::{KeyPath, SceneError};
use super::{FORMAT, MaterialSpec, Scene, Slider, read, report, tree};
use crate::error::{InputError, WriteError};
use crate::export::write_atomically;
use crate::mesh::read::read_bytes;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use toml_edit::{DocumentMut, Item, Value};

/// The largest scene file.
const MAX_BYTES: u64 = 16 << 20;

/// The text of a scene, with its comments. It is edited by path, and checked when it is read into [`Setup`]s.
///
/// ```
/// use pliant::scene::Document;
///
/// let text = "[[body]]\nname = 'beam'\nmesh = { shape = 'box', size = [1, 0.1, 0.1], cells = [10, 1, 1] }";
/// let mut document = Document::parse(text, "beam.toml", ".".as_ref())?;
/// document.override_with("world.fps=30")?;
/// assert_eq!(document.setups()?[0].scene.world.fps, 30.0);
///
/// document.override_with("world.fps=-1")?;
/// assert!(document.setups().unwrap_err().message().contains("fps"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Document {
    toml: DocumentMut,
    /// What messages call it.
    name: String,
    /// What its paths are relative to.
    folder: PathBuf,
    /// The text that was read, until the first edit.
    source: Option<Arc<str>>,
    /// Values that a flag or a variant has set, with where to point if one is wrong.
    overrides: Vec<(KeyPath, Origin)>,
}

#[derive(Clone, Debug)]
enum Origin {
    Flag(String),
    /// An entry of a variant's `set`.
    Line(KeyPath),
}

/// One thing that a variant sets.
struct VariantEntry {
    /// The path as it was typed.
    text: String,
    /// Where the entry itself is in the document.
    line: KeyPath,
    value: Value,
}

/// One world to simulate: the document itself, or one of its variants.
#[derive(Clone, Debug)]
pub struct Setup {
    /// The variant's name, if the document has variants.
    pub name: Option<String>,
    pub label: Option<String>,
    pub scene: Arc<Scene>,
    pub sliders: Vec<Slider>,
    /// With the variant applied. It explains this scene's errors.
    pub document: Document,
}

impl Document {
    pub fn parse(text: &str, name: &str, folder: &Path) -> Result<Self, InputError> {
        let mut toml: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
            let hint = error.span().map_or("", |span| report::syntax_hint(text, span.start));
            report::quote(name, text, error.span(), &format!("{}{hint}", error.message()))
        })?;
        tree::fold_case(toml.as_item_mut());
        Ok(Self { toml, name: name.into(), folder: folder.into(), source: Some(text.into()), overrides: Vec::new() })
    }

    pub fn load(path: &Path) -> Result<Self, InputError> {
        let name = path.display().to_string();
        let bytes = read_bytes(path, MAX_BYTES).map_err(|cause| format!("error: {name}: {cause}"))?;
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
        if is_damaged {
            let span = text.find(char::REPLACEMENT_CHARACTER).map(|start| start..start + 3);
            return Err(report::quote(&name, &text, span, "this is not UTF-8 text; save the file as UTF-8").into());
        }
        Self::parse(&text, &name, path.parent().unwrap_or(Path::new("")))
    }

    /// A scene with every default written out.
    pub fn of(scene: &Scene) -> Self {
        let Value::InlineTable(table) = tree::value_of(scene) else { unreachable!("a scene is a table") };
        let toml = tree::sections(table).into();
        let folder = scene.folder.clone();
        Self { toml, name: "scene".into(), folder, source: None, overrides: Vec::new() }
    }

    pub fn text(&self) -> String {
        self.toml.to_string()
    }

    /// Writes the whole file or leaves it as it was. Meshes and curves are named relative to its new folder.
    pub fn save(&self, path: &Path) -> Result<(), WriteError> {
        let mut copy = self.clone();
        copy.move_to(path.parent().unwrap_or(Path::new("")));
        let stamp = if copy.toml.contains_key("format") { String::new() } else { format!("format = {FORMAT}\n") };
        // Opening comments stay first, where an editor looks for its `#:schema` line.
        let mut text = copy.text();
        text.insert_str(
            text.split_inclusive('\n')
                .take_while(|line| line.starts_with('#') && line.ends_with('\n'))
                .map(str::len)
                .sum(),
            &stamp,
        );
        write_atomically(path, text.as_bytes())
    }

    fn move_to(&mut self, folder: &Path) {
        let real = |folder: &Path| Path::new(".").join(folder).canonicalize().unwrap_or_else(|_| folder.into());
        let (from, to) = (real(&self.folder), real(folder));
        let in_list = |list| {
            (0..tree::entries(self.toml.get(list)).count())
                .map(move |index| KeyPath::top(list).index(index).key("mesh"))
        };
        let bodies = in_list("body").chain(in_list("collider"));
        let variants =
            (0..tree::entries(self.toml.get("variant")).count()).flat_map(|index| self.variant_entries(index));
        let in_variants = variants.filter(|entry| entry.text.ends_with(".mesh")).map(|entry| entry.line);
        for place in bodies.chain(in_variants).chain([KeyPath::top("bench").key("curve")]).collect::<Vec<_>>() {
            let Some(file) = self.get(&place).and_then(Item::as_str).map(|file| PathBuf::from(file.replace('\\', "/")))
            else {
                continue;
            };
            if file.is_relative() && from != to {
                let whole = from.join(&file).canonicalize().unwrap_or(from.join(&file));
                let moved = pathdiff::diff_paths(&whole, &to).unwrap_or(whole);
                tree::set(self.toml.as_item_mut(), &place, moved.to_string_lossy().as_ref().into())
                    .expect("it is there");
            }
        }
        self.folder = folder.into();
    }

    pub(super) fn toml(&self) -> &DocumentMut {
        &self.toml
    }

    pub(super) fn root(&self) -> &Item {
        self.toml.as_item()
    }

    /// Whether it has not been edited since it was parsed.
    pub(super) fn is_as_read(&self) -> bool {
        self.source.is_some()
    }

    fn get(&self, path: &KeyPath) -> Option<&Item> {
        tree::get(self.toml.as_item(), path)
    }

    /// Applies a `--set` flag, `PATH=VALUE`. The value is TOML, or else a bare string.
    pub fn override_with(&mut self, assignment: &str) -> Result<(), InputError> {
        self.override_by("--set", assignment)
    }

    /// The same for a flag of another name.
    pub fn override_by(&mut self, flag: &str, assignment: &str) -> Result<(), InputError> {
        let flag = format!("{flag} {assignment}");
        let to_error = |cause: String| format!("error: {flag}: {cause}");
        let (path, text) = assignment.split_once('=').ok_or_else(|| to_error("write it as PATH=VALUE".into()))?;
        let path = tree::resolve(self.toml.as_item(), path.trim()).map_err(to_error)?;
        self.assign(&path, text.trim().parse().unwrap_or_else(|_| text.trim().into())).map_err(to_error)?;
        self.overrides.push((path, Origin::Flag(flag)));
        Ok(())
    }

    /// Sets a value. A material constant of another pair converts the pair first, and `resolution` replaces `cells`.
    pub(super) fn assign(&mut self, path: &KeyPath, value: Value) -> Result<(), String> {
        let material = path.parent();
        if let (Some("material"), Some(name)) = (material.last_key(), path.last_key())
            && MaterialSpec::CONSTANTS.contains(&name)
        {
            let spec = super::inherit::to_convert(self.toml.as_item(), &material, name);
            if let Some((partner, kept)) =
                spec.and_then(|spec| Some((spec.partner(name), spec.constant(spec.partner(name))?)))
            {
                if self.get(&material.key(partner)).is_none() {
                    tree::set(self.toml.as_item_mut(), &material.key(partner), kept.into())?;
                }
                for other in MaterialSpec::CONSTANTS.into_iter().filter(|other| ![name, partner].contains(other)) {
                    tree::remove(self.toml.as_item_mut(), &material.key(other));
                }
            }
        }
        if path.last_key() == Some("resolution") {
            tree::remove(self.toml.as_item_mut(), &path.parent().key("mesh").key("cells"));
        }
        tree::set(self.toml.as_item_mut(), path, value)?;
        tree::fold_case(self.toml.as_item_mut());
        Ok(())
    }

    /// The tree, to be changed. From now on, messages quote the document as it is, not as it was read.
    pub(super) fn edited(&mut self) -> &mut Item {
        self.source = None;
        self.overrides.clear();
        self.toml.as_item_mut()
    }

    /// Sets a value as seen from one variant: in that variant if it has a value of its own there, or else for all.
    pub fn set(&mut self, variant: usize, path: &KeyPath, value: Value) -> Result<(), InputError> {
        self.edited();
        let is_constant = |path: &KeyPath| path.last_key().is_some_and(|key| MaterialSpec::CONSTANTS.contains(&key));
        let mut owns_sibling = false;
        for VariantEntry { text, line, .. } in self.variant_entries(variant).into_iter().rev() {
            let Ok(target) = tree::resolve(self.toml.as_item(), &text) else { continue };
            if path.starts_with(&target) && !(is_constant(path) && (owns_sibling || target != *path)) {
                return Ok(tree::set(
                    self.edited(),
                    &KeyPath([&line.0[..], &path.0[target.0.len()..]].concat()),
                    value,
                )?);
            }
            owns_sibling |= is_constant(path)
                && (path.starts_with(&target) || (is_constant(&target) && target.parent() == path.parent()));
        }
        if owns_sibling {
            // Constants convert in order, so this one must come after the variant's own.
            let line = KeyPath::top("variant").index(variant).key("set").key(&self.spell(path));
            tree::remove(self.edited(), &line);
            return Ok(tree::set(self.edited(), &line, value)?);
        }
        Ok(self.assign(path, value)?)
    }

    /// Adds an entry to the end of a list.
    pub fn push(&mut self, list: &KeyPath, value: Value) -> Result<(), InputError> {
        Ok(tree::push(self.edited(), list, value)?)
    }

    /// Takes away a key or a list entry, what variants and sliders set inside it, and the plots of a part of a body.
    pub fn remove(&mut self, path: &KeyPath) {
        self.retarget_sliders(path);
        let name = |depth: usize| tree::name_of(self.get(&KeyPath(path.0.get(..depth)?.to_vec()))?);
        if let (Some(body), Some(part), 4) = (name(2), name(4), path.0.len()) {
            let column = format!("{body}.{part}.");
            let plots = KeyPath::top("plot");
            let shows = |plot: &Item| {
                ["x", "y"].iter().filter_map(|key| plot.get(key)).any(|it| it.to_string().contains(&column))
            };
            let showing: Vec<bool> = tree::entries(self.get(&plots)).map(shows).collect();
            for index in (0..showing.len()).rev().filter(|&index| showing[index]) {
                tree::remove(self.edited(), &plots.index(index));
            }
        }
        let variants = 0..tree::entries(self.toml.get("variant")).count();
        for VariantEntry { text, line, value } in
            variants.flat_map(|index| self.variant_entries(index)).collect::<Vec<_>>()
        {
            let Ok(mut target) = tree::resolve(self.toml.as_item(), &text) else { continue };
            if target.starts_with(path) {
                tree::remove(self.edited(), &line);
            } else if target.shift_after_removal(path) {
                // A path that counts entries must go on meaning the same one.
                let mut without = self.toml.as_item().clone();
                tree::remove(&mut without, path);
                let spelled = tree::spell(&without, &target);
                if spelled != text {
                    tree::remove(self.edited(), &line);
                    tree::set(self.edited(), &KeyPath(line.0[..3].to_vec()).key(&spelled), value)
                        .expect("`set` is a table");
                }
            }
        }
        tree::remove(self.edited(), path);
    }

    fn variant_entries(&self, variant: usize) -> Vec<VariantEntry> {
        fn collect(item: &Item, line: KeyPath, words: &[&str], entries: &mut Vec<VariantEntry>) {
            // A table under a lone name, or one made by dotted keys, is part of the path.
            let is_path = |table: &&dyn toml_edit::TableLike| {
                table.is_dotted() || words.len() < 2 && !words.concat().contains('.')
            };
            match item.as_table_like().filter(is_path) {
                Some(table) => table
                    .iter()
                    .for_each(|(key, inner)| collect(inner, line.key(key), &[words, &[key]].concat(), entries)),
                None => entries.extend(item.clone().into_value().ok().map(|value| VariantEntry {
                    text: words.join("."),
                    line,
                    value,
                })),
            }
        }
        let line = KeyPath::top("variant").index(variant).key("set");
        let mut entries = Vec::new();
        if let Some(set) = self.get(&line) {
            collect(set, line, &[], &mut entries);
        }
        entries
    }

    fn scene(&self) -> Result<Scene, String> {
        let scene = read::scene(&self.toml).and_then(|scene| scene.validate().map(|()| scene));
        Ok(Scene { folder: self.folder.clone(), ..scene.map_err(|error| self.explain(&error))? })
    }

    /// Reads and checks the document: a setup for each variant, or one if it has none.
    pub fn setups(&self) -> Result<Vec<Setup>, InputError> {
        let base = self.scene()?;
        if base.variants.is_empty() {
            return Ok(vec![self.clone().into_setup(None, None, base)?]);
        }
        let setup = |(index, variant): (usize, &super::VariantSpec)| {
            let mut document =
                Self { source: self.source.clone().or_else(|| Some(self.text().into())), ..self.clone() };
            for VariantEntry { text, line, value } in self.variant_entries(index) {
                let to_error = |cause| self.explain(&line.error(cause));
                let path = tree::resolve(document.toml.as_item(), &text).map_err(to_error)?;
                document.assign(&path, value).map_err(to_error)?;
                document.overrides.push((path, Origin::Line(line)));
            }
            let entries = self.variant_entries(index);
            let set = entries.iter().map(|entry| (entry.text.as_str(), &entry.value));
            let label = Some(super::label::filled_in(variant.label.as_ref().unwrap_or(&variant.name), set));
            let scene = document.scene()?;
            document.into_setup(Some(variant.name.clone()), label, scene)
        };
        base.variants.iter().enumerate().map(setup).collect::<Result<_, String>>().map_err(InputError::from)
    }

    fn into_setup(self, name: Option<String>, label: Option<String>, mut scene: Scene) -> Result<Setup, String> {
        scene.substitute_numbers();
        let sliders = self.sliders(&scene).map_err(|error| self.explain(&error))?;
        Ok(Setup { name, label, scene: Arc::new(scene), sliders, document: self })
    }

    /// The path as a user would write it.
    pub fn spell(&self, path: &KeyPath) -> String {
        tree::spell(self.toml.as_item(), path)
    }

    /// The error as a message that points at its file, line and key.
    pub fn explain(&self, error: &SceneError) -> String {
        let key = self.spell(&error.at);
        let message = if key.is_empty() { error.message.clone() } else { format!("{key}: {}", error.message) };
        let source = self.source.clone().unwrap_or_else(|| self.text().into());
        // An error in a table is blamed on an override if that changed one of its keys, or made the table.
        let is_to_blame =
            |path: &KeyPath| error.at.starts_with(path) || (error.at.0.len() > 2 && path.starts_with(&error.at));
        let place = match self.overrides.iter().rev().find(|(path, _)| is_to_blame(path)) {
            Some((_, Origin::Flag(flag))) => return format!("error: {flag}: {message}"),
            Some((_, Origin::Line(line))) => line,
            None => &error.at,
        };
        report::quote(&self.name, &source, report::locate(&source, place), &message)
    }
}
