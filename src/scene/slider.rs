//! The few values that a scene offers to its audience in lecture mode.

use super::path::{Fault, KeyPath, Step};
use super::{Document, Scene, read, tree};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml_edit::{Item, Value};

const MAX_SLIDERS: usize = 12;

/// A range of positive numbers is logarithmic once its ends are this many times apart.
const LOGARITHMIC_FROM: f64 = 20.0;

/// A slider, or a row of buttons, for lecture mode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SliderSpec {
    /// What it sets, as a path of `--set`.
    pub path: String,
    /// Further paths that get the same value.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
    pub label: Option<String>,
    pub unit: Option<String>,
    /// Its two ends.
    pub range: Option<[f64; 2]>,
    /// Words to choose from, in place of a range.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
    /// Whether a change starts time again.
    #[serde(default)]
    pub restart: bool,
}

/// A slider with its paths found.
#[derive(Clone, Debug)]
pub struct Slider {
    pub spec: SliderSpec,
    pub paths: Vec<KeyPath>,
    /// Unless the scene leaves it to the solver.
    pub value: Option<Value>,
    is_whole: bool,
}

impl Slider {
    pub fn title(&self) -> &str {
        self.spec.label.as_deref().unwrap_or(&self.spec.path)
    }

    pub fn is_logarithmic(&self) -> bool {
        self.spec.range.is_some_and(|[low, high]| low > 0.0 && high >= LOGARITHMIC_FROM * low)
    }

    /// The number as its key takes it.
    pub fn number(&self, number: f64) -> Value {
        if self.is_whole { (number.round() as i64).into() } else { number.into() }
    }

    /// Both ends of its range, or all its choices.
    pub fn extremes(&self) -> Vec<Value> {
        let ends = self.spec.range.into_iter().flatten().map(|end| self.number(end));
        ends.chain(self.spec.choices.iter().map(Value::from)).collect()
    }
}

impl Scene {
    /// The value at a place, with defaults filled in. A material has the constants of every pair.
    pub(super) fn value_at(&self, whole: &Item, path: &KeyPath) -> Option<Value> {
        let given = tree::get(whole, path).and_then(Item::as_value).cloned();
        given.or_else(|| match &path.0[..] {
            [_, Step::Index(body), Step::Key(table), Step::Key(name)]
                if table == "material" && super::MaterialSpec::CONSTANTS.contains(&name.as_str()) =>
            {
                self.bodies.get(*body)?.material.constant(name).map(Value::from)
            }
            _ => None,
        })
    }
}

impl Document {
    /// Finds what each of the scene's sliders sets, and checks that those keys take its values.
    pub(super) fn sliders(&self, scene: &Scene) -> Result<Vec<Slider>, Fault> {
        let list = KeyPath::top("slider");
        if scene.sliders.is_empty() {
            return Ok(Vec::new());
        } else if scene.sliders.len() > MAX_SLIDERS {
            return Err(
                list.fault(format!("there are {} sliders, and the limit is {MAX_SLIDERS}", scene.sliders.len()))
            );
        }
        let whole = Item::Value(tree::value_of(scene));
        let find = |(index, spec): (usize, &SliderSpec)| {
            let at = list.index(index);
            if spec.range.is_some() != spec.choices.is_empty() {
                return Err(at.fault("give either `range = [low, high]` or `choices`"));
            } else if spec.range.is_some_and(|[low, high]| low >= high) {
                return Err(at.key("range").fault("it is [low, high], and `high` must be the greater"));
            }
            let paths = std::iter::once(&spec.path).chain(&spec.also).map(|text| tree::resolve(self.root(), text));
            let paths: Vec<KeyPath> = paths.collect::<Result<_, _>>().map_err(|cause| at.key("path").fault(cause))?;
            let value = scene.value_at(&whole, &paths[0]);
            let is_whole = value.as_ref().map_or(paths[0].last_key() == Some("resolution"), Value::is_integer);
            let slider = Slider { spec: spec.clone(), paths, value, is_whole };
            // An edit of a large scene must stay quick, so only a document as it was read is tried out.
            for value in slider.extremes().into_iter().filter(|_| self.is_as_read()) {
                let mut trial = self.clone();
                let set = slider.paths.iter().try_for_each(|path| trial.assign(path, value.clone()));
                set.and_then(|()| read::scene(trial.toml()).map_err(|fault| fault.message))
                    .map_err(|cause| at.key("path").fault(cause))?;
            }
            Ok(slider)
        };
        scene.sliders.iter().enumerate().map(find).collect()
    }

    /// Before a list entry is removed: drops the sliders that set something in it, and keeps the others' aim.
    pub(super) fn spare_sliders(&mut self, removed: &KeyPath) {
        if removed.last_key().is_some() {
            return;
        }
        let mut without = self.root().clone();
        tree::remove(&mut without, removed);
        for index in (0..tree::entries(self.root().get("slider")).count()).rev() {
            let at = KeyPath::top("slider").index(index);
            let entry = |key| tree::get(self.root(), &at.key(key));
            let old: Vec<&str> =
                entry("path").into_iter().chain(tree::entries(entry("also"))).filter_map(Item::as_str).collect();
            let respell = |text: &&str| {
                let mut path = tree::resolve(self.root(), text).ok().filter(|path| !path.starts_with(removed))?;
                Some(if path.shift_after_removal(removed) { tree::spell(&without, &path) } else { text.to_string() })
            };
            let new: Vec<String> = old.iter().filter_map(respell).collect();
            match new.split_first() {
                _ if new == old => {}
                Some((path, also)) => {
                    for (key, value) in [("path", path.into()), ("also", tree::value_of(&also))] {
                        tree::set(self.edited(), &at.key(key), value).expect("a slider is a table");
                    }
                }
                None => tree::remove(self.edited(), &at),
            }
        }
    }
}
