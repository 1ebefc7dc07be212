//! Finding what a document's sliders set, and keeping their paths true when list entries are removed.

use super::{Document, KeyPath, Scene, SceneError, Slider, SliderSpec, read, tree};
use toml_edit::{Item, Value};

const MAX_SLIDERS: usize = 12;

impl Document {
    /// Finds what each of the scene's sliders sets, and checks that those keys take its values.
    pub(super) fn sliders(&self, scene: &Scene) -> Result<Vec<Slider>, SceneError> {
        let list = KeyPath::top("slider");
        if scene.sliders.is_empty() {
            return Ok(Vec::new());
        } else if scene.sliders.len() > MAX_SLIDERS {
            return Err(
                list.error(format!("there are {} sliders, and the limit is {MAX_SLIDERS}", scene.sliders.len()))
            );
        }
        let whole = Item::Value(tree::value_of(scene));
        let find = |(index, spec): (usize, &SliderSpec)| {
            let at = list.index(index);
            if spec.range.is_some() != spec.choices.is_empty() {
                return Err(at.error("give either `range = [low, high]` or `choices`"));
            } else if spec.range.is_some_and(|[low, high]| low >= high) {
                return Err(at.key("range").error("it is [low, high], and `high` must be the greater"));
            }
            let paths = std::iter::once(&spec.path).chain(&spec.also).map(|text| tree::resolve(self.root(), text));
            let paths: Vec<KeyPath> = paths.collect::<Result<_, _>>().map_err(|cause| at.key("path").error(cause))?;
            let value = scene.value_at(&whole, &paths[0]);
            let is_whole = value.as_ref().map_or(paths[0].last_key() == Some("resolution"), Value::is_integer);
            let slider = Slider { spec: spec.clone(), paths, value, is_whole };
            // An edit of a large scene must stay quick, so only a document as it was read is tried out.
            for value in slider.extremes().into_iter().filter(|_| self.is_as_read()) {
                let mut trial = self.clone();
                let set = slider.paths.iter().try_for_each(|path| trial.assign(path, value.clone()));
                set.and_then(|()| read::scene(trial.toml()).map_err(|error| error.message))
                    .map_err(|cause| at.key("path").error(cause))?;
            }
            Ok(slider)
        };
        scene.sliders.iter().enumerate().map(find).collect()
    }

    /// Before a list entry is removed: drops the sliders that set something in it, and renumbers the paths of the others.
    pub(super) fn retarget_sliders(&mut self, removed: &KeyPath) {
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
