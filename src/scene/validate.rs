//! The rules that a scene must keep, as far as they can be checked without its meshes.

use super::path::{KeyPath, SceneError, suggestion};
use super::{BodySpec, HoldSpec, MAX_FRAMES, MeshSource, Scene, Solver, ViewSpec, is_name};
use crate::fem::MAX_REGIONS;
use crate::mesh::Key;
use crate::spring::MAX_COLLIDERS;
use std::collections::HashSet;

const MAX_DEFORMABLE_BODIES: usize = 1000;
const MAX_RIGID_BODIES: usize = 100_000;
const MAX_VARIANTS: usize = 16;

/// Pins, handles, loads and gauges on one body.
const MAX_PARTS: usize = 10_000;

/// The furthest that a key may turn, in degrees.
const MAX_TURN: f64 = 14_400.0;

/// Names that must differ in more than letter case, since some file systems ignore it.
#[derive(Default)]
struct Names(HashSet<String>);

impl Names {
    fn add(&mut self, name: Option<&String>, owner: &KeyPath) -> Result<(), SceneError> {
        let rule = "a name has 1 to 100 letters, digits, `_` and `-` (not first); free text goes in `label`";
        match name {
            Some(name) if !is_name(name) => Err(owner.key("name").error(rule)),
            Some(name) if !self.0.insert(name.to_lowercase()) => {
                Err(owner.key("name").error(format!("the name `{name}` is taken; choose another")))
            }
            _ => Ok(()),
        }
    }
}

fn at_most(count: usize, limit: usize, at: &KeyPath, things: &str) -> Result<(), SceneError> {
    if count > limit { Err(at.error(format!("there are {count} {things}, and the limit is {limit}"))) } else { Ok(()) }
}

fn in_order(times: impl Iterator<Item = f64>, owner: &KeyPath) -> Result<(), SceneError> {
    match times.collect::<Vec<_>>().windows(2).position(|pair| pair[1] <= pair[0]) {
        Some(index) => {
            Err(owner.key("keys").index(index + 1).key("time").error("each key must be later than the one before"))
        }
        None => Ok(()),
    }
}

impl Scene {
    pub(super) fn validate(&self) -> Result<(), SceneError> {
        let world = KeyPath::top("world");
        world.key("fps").require_positive(Some(self.world.fps))?;
        if self.duration() < 0.0 || self.last_frame() > MAX_FRAMES {
            return Err(world.key("duration").error(format!("times `fps`, it must give 0 to {MAX_FRAMES} frames")));
        }
        if self.view.color != "none" && self.view.channel().is_none() {
            let known = ViewSpec::colors();
            let message = format!("there is no field `{}`; {}", self.view.color, suggestion(&self.view.color, &known));
            return Err(KeyPath::top("view").key("color").error(message));
        }
        if self.bodies.is_empty() {
            return Err(KeyPath::default().error("the scene has no body; add a [[body]] with a `name` and a `mesh`"));
        }
        for (is_rigid, limit, kind) in
            [(false, MAX_DEFORMABLE_BODIES, "deformable bodies"), (true, MAX_RIGID_BODIES, "rigid bodies")]
        {
            let bodies = self.bodies.iter().filter(|body| (body.solver == Solver::Rigid) == is_rigid);
            at_most(
                bodies.fold(0, |count: usize, body| count.saturating_add(body.copy_count())),
                limit,
                &KeyPath::top("body"),
                kind,
            )?;
        }
        at_most(self.colliders.len(), MAX_COLLIDERS, &KeyPath::top("collider"), "colliders")?;
        let mut names = Names::default();
        for (index, collider) in self.colliders.iter().enumerate() {
            let at = KeyPath::collider(index);
            names.add(collider.name.as_ref(), &at)?;
            collider.validate(&at)?;
            validate_keys(&collider.keys, &at)?;
        }
        if self.view.corners.is_some_and(|[a, b]| a == b) {
            return Err(KeyPath::top("view").key("box").error("its two corners must differ"));
        }
        let mut names = Names(["world", "view", "collider"].map(String::from).into());
        for (index, body) in self.bodies.iter().enumerate() {
            let at = KeyPath::body(index);
            names.add(Some(&body.name), &at)?;
            body.validate(&at, self.world.fps)?;
            let copies =
                (0..body.repeat.map_or(0, |_| body.copy_count())).map(|number| format!("{}-{number}", body.name));
            let twins =
                body.has_twin().then(|| copies.clone().chain([body.name.clone()]).map(|name| name + "-reference"));
            copies.chain(twins.into_iter().flatten()).try_for_each(|name| names.add(Some(&name), &at))?;
        }
        self.bench.iter().try_for_each(super::BenchSpec::validate)?;
        super::PlotSpec::validate_all(&self.plots)?;
        let variants = KeyPath::top("variant");
        let mut names = Names::default();
        at_most(self.variants.len(), MAX_VARIANTS, &variants, "variants")?;
        self.variants
            .iter()
            .enumerate()
            .try_for_each(|(index, variant)| names.add(Some(&variant.name), &variants.index(index)))
    }
}

impl BodySpec {
    fn validate(&self, at: &KeyPath, fps: f64) -> Result<(), SceneError> {
        if let MeshSource::Table(table) = &self.mesh {
            table.validate(&at.key("mesh"))?;
        }
        at.key("resolution").require_positive(self.resolution.map(f64::from))?;
        if self
            .refine_at
            .as_ref()
            .is_some_and(|times| times.len() > 16 || times.iter().any(|time| !(0.0..f64::INFINITY).contains(time)))
        {
            return Err(at.key("refine_at").error("this takes up to 16 times, in seconds from 0"));
        }
        at.key("repeat").key("count").require_positive(Some(self.copy_count() as f64))?;
        at.key("springs").key("ks").require_positive(self.springs.map(|springs| springs.ks))?;
        at.key("mass").require_positive(self.mass)?;
        at.key("dt").require_positive(self.dt)?;
        let contact = [("ks", self.contact.ks), ("kd", self.contact.kd), ("mu", self.contact.mu)];
        let others =
            [(at.key("springs").key("kd"), self.springs.map(|springs| springs.kd)), (at.key("damping"), self.damping)];
        let mut amounts = contact.into_iter().map(|(key, value)| (at.key("contact").key(key), value)).chain(others);
        if let Some((at, _)) = amounts.find(|(_, value)| value.is_some_and(|value| value < 0.0)) {
            return Err(at.error("it must be zero or more"));
        }
        if let Some(dt) = self.dt.filter(|dt| self.is_dynamic() && dt * fps > 1.0 + 1e-9) {
            return Err(at
                .key("dt")
                .error(format!("it is longer than a frame; shorten it, or set `fps` in [world] to {}", 1.0 / dt)));
        }
        at.key("scale").require_positive(Some(self.scale.0.min_element()))?;
        self.material.validate(&at.key("material"), self.solver != Solver::Fem)?;
        let parts = self.pins.len() + self.handles.len() + self.loads.len() + self.gauges.len();
        at_most(parts, MAX_PARTS, at, "pins, handles, loads and gauges")?;

        let mut names = Names::default();
        at_most(self.regions.len(), MAX_REGIONS, &at.key("region"), "regions")?;
        for (index, region) in self.regions.iter().enumerate() {
            let at = at.key("region").index(index);
            names.add(region.name.as_ref(), &at)?;
            region.material.validate(&at.key("material"), self.solver != Solver::Fem)?;
        }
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
                return Err(at.error("give either `force` (newtons in all) or `traction` (pascals)"));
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
    fn validate(&self, at: &KeyPath) -> Result<(), SceneError> {
        at.key("stiffness").require_positive(self.stiffness)?;
        at.key("grip").require_positive(self.grip)?;
        if self.stiffness.is_some() && self.grip.is_some() {
            return Err(at.key("grip").error("give `stiffness` or `grip`, not both"));
        }
        if self.active.is_some_and(|[from, until]| until <= from) {
            return Err(at.key("active").error("it is [from, until], and `until` must be the later"));
        }
        validate_keys(&self.keys, at)
    }
}

fn validate_keys(keys: &[Key], owner: &KeyPath) -> Result<(), SceneError> {
    if let Some(index) = keys.iter().position(|key| key.rotate.length() > MAX_TURN) {
        return Err(owner
            .key("keys")
            .index(index)
            .key("rotate")
            .error(format!("a turn is at most {MAX_TURN} degrees")));
    }
    in_order(keys.iter().map(|key| key.time), owner)
}
