//! The rules that a scene must keep, as far as they can be checked without its meshes.

use super::path::{Fault, KeyPath, suggestion};
use super::{BodySpec, HoldSpec, MAX_FRAMES, MeshSource, Scene, ViewSpec};
use crate::fem::MAX_ELEMENTS;
use std::collections::HashSet;

const MAX_BODIES: usize = 1000;
const MAX_VARIANTS: usize = 16;

/// Pins, handles, loads and gauges on one body.
const MAX_PARTS: usize = 10_000;

/// The furthest that a key may turn, in degrees.
const MAX_TURN: f64 = 14_400.0;

/// Names go into file names, column headings and paths, so they hold nothing that those would act on.
pub fn is_name(name: &str) -> bool {
    let allowed = |letter: char| letter.is_alphanumeric() || letter == '-' || letter == '_';
    (1..=100).contains(&name.len()) && name.chars().all(allowed) && !name.starts_with('-')
}

/// The first of `stem-1`, `stem-2` and so on that is not taken.
pub fn unused_name<'a>(stem: &str, taken: impl Iterator<Item = &'a String>) -> String {
    let taken: HashSet<String> = taken.map(|name| name.to_lowercase()).collect();
    (1..).map(|number| format!("{stem}-{number}")).find(|name| !taken.contains(name)).unwrap_or_default()
}

/// Names that must differ, in letter case too, since some file systems ignore it.
#[derive(Default)]
struct Names(HashSet<String>);

impl Names {
    fn add(&mut self, name: Option<&String>, owner: &KeyPath) -> Result<(), Fault> {
        let rule = "a name has 1 to 100 letters, digits, `_` and `-` (not first); free text goes in `label`";
        match name {
            Some(name) if !is_name(name) => Err(owner.key("name").fault(rule)),
            Some(name) if !self.0.insert(name.to_lowercase()) => {
                Err(owner.key("name").fault(format!("the name `{name}` is taken; choose another")))
            }
            _ => Ok(()),
        }
    }
}

fn at_most(count: usize, limit: usize, at: &KeyPath, things: &str) -> Result<(), Fault> {
    if count > limit { Err(at.fault(format!("there are {count} {things}, and the limit is {limit}"))) } else { Ok(()) }
}

fn in_order(times: impl Iterator<Item = f64>, owner: &KeyPath) -> Result<(), Fault> {
    match times.collect::<Vec<_>>().windows(2).position(|pair| pair[1] <= pair[0]) {
        Some(index) => {
            Err(owner.key("keys").index(index + 1).key("time").fault("each key must be later than the one before"))
        }
        None => Ok(()),
    }
}

impl Scene {
    pub(super) fn validate(&self) -> Result<(), Fault> {
        let world = KeyPath::top("world");
        world.key("fps").require_positive(Some(self.world.fps))?;
        if self.duration() < 0.0 || self.last_frame() > MAX_FRAMES {
            return Err(world.key("duration").fault(format!("times `fps`, it must give 0 to {MAX_FRAMES} frames")));
        }
        if self.view.color != "none" && self.view.channel().is_none() {
            let known: Vec<String> =
                ViewSpec::channels().iter().map(|channel| channel.name()).chain(["none".into()]).collect();
            let message = format!("there is no field `{}`; {}", self.view.color, suggestion(&self.view.color, &known));
            return Err(KeyPath::top("view").key("color").fault(message));
        }
        if self.bodies.is_empty() {
            return Err(KeyPath::default().fault("the scene has no body; add a [[body]] with a `name` and a `mesh`"));
        }
        at_most(self.bodies.len(), MAX_BODIES, &KeyPath::top("body"), "bodies")?;
        let mut names = Names(["world", "view", "collider"].map(String::from).into());
        for (index, body) in self.bodies.iter().enumerate() {
            names.add(Some(&body.name), &KeyPath::body(index))?;
            body.validate(&KeyPath::body(index))?;
        }
        let (variants, mut names) = (KeyPath::top("variant"), Names::default());
        at_most(self.variants.len(), MAX_VARIANTS, &variants, "variants")?;
        self.variants
            .iter()
            .enumerate()
            .try_for_each(|(index, variant)| names.add(Some(&variant.name), &variants.index(index)))
    }
}

impl BodySpec {
    fn validate(&self, at: &KeyPath) -> Result<(), Fault> {
        let is_generated = match &self.mesh {
            MeshSource::Table(table) => {
                table.validate(&at.key("mesh"))?;
                table.shape.is_some() && table.cells.is_none()
            }
            MeshSource::File(_) => false,
        };
        if let Some(resolution) = self.resolution {
            if !is_generated {
                return Err(at.key("resolution").fault("it applies to a shape that has no `cells`; take it out"));
            }
            at.key("resolution").require_positive(Some(resolution.into()))?;
            at_most(resolution as usize, MAX_ELEMENTS, &at.key("resolution"), "elements")?;
        }
        at.key("scale").require_positive(Some(self.scale.0.min_element()))?;
        self.material.validate(&at.key("material"))?;
        let parts = self.pins.len() + self.handles.len() + self.loads.len() + self.gauges.len();
        at_most(parts, MAX_PARTS, at, "pins, handles, loads and gauges")?;

        let mut names = Names::default();
        for (list, holds) in [("pin", &self.pins), ("handle", &self.handles)] {
            for (index, hold) in holds.iter().enumerate() {
                let at = at.key(list).index(index);
                names.add(hold.name.as_ref(), &at)?;
                hold.validate(&at)?;
            }
        }
        for (index, load) in self.loads.iter().enumerate() {
            let at = at.key("load").index(index);
            names.add(load.name.as_ref(), &at)?;
            if load.force.is_some() == load.traction.is_some() {
                return Err(at.fault("give either `force` (newtons in all) or `traction` (pascals)"));
            }
            in_order(load.keys.iter().map(|key| key.time), &at)?;
        }
        self.gauges
            .iter()
            .enumerate()
            .try_for_each(|(index, gauge)| names.add(Some(&gauge.name), &at.key("gauge").index(index)))
    }
}

impl HoldSpec {
    fn validate(&self, at: &KeyPath) -> Result<(), Fault> {
        at.key("stiffness").require_positive(self.stiffness)?;
        at.key("grip").require_positive(self.grip)?;
        if self.stiffness.is_some() && self.grip.is_some() {
            return Err(at.key("grip").fault("give `stiffness` or `grip`, not both"));
        }
        if self.active.is_some_and(|[from, until]| until <= from) {
            return Err(at.key("active").fault("it is [from, until], and `until` must be the later"));
        }
        if let Some(index) = self.keys.iter().position(|key| key.rotate.length() > MAX_TURN) {
            return Err(at
                .key("keys")
                .index(index)
                .key("rotate")
                .fault(format!("a turn is at most {MAX_TURN} degrees")));
        }
        in_order(self.keys.iter().map(|key| key.time), at)
    }
}
