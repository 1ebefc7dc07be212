//! A body as a scene describes it.

use super::{
    Elements, MaterialSpec, Meets, MeshSource, Mode, Placement, RegionSpec, Scale, Solver, unused_name, value_of,
};
use crate::bem;
use crate::body::{Axes, LoadKey, Offset};
use crate::contact::ContactSettings;
use crate::fem::{Integrator, Method, Order};
use crate::frame::{Color, HoldId, Measurements};
use crate::mesh::{Key, Pose, Region, Selection};
use crate::notation::{Either, Vector};
use crate::rigid::Reference;
use glam::DVec3;
use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use std::path::Path;
use toml_edit::{InlineTable, Value};

/// How many times its body's Young's modulus a new region gets.
const NEW_REGION_STIFFNESS: f64 = 10.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BodySpec {
    pub name: String,
    pub label: Option<String>,
    /// Shown where no field colours it.
    pub color: Option<Color>,
    #[serde(default)]
    pub solver: Solver,
    pub mesh: MeshSource,
    /// About how many elements, lattice points or faces it gets, unless its mesh decides that.
    pub resolution: Option<u32>,
    /// The times of the poses that a static finite-element mesh is refined for, in seconds.
    pub refine_at: Option<Vec<f64>>,
    #[serde(default)]
    pub scale: Scale,
    /// Axis times angle in degrees.
    #[serde(default)]
    #[schemars(with = "Vector")]
    pub rotation: DVec3,
    #[serde(default)]
    #[schemars(with = "Vector")]
    pub position: DVec3,
    #[serde(default)]
    pub material: MaterialSpec,
    #[serde(default)]
    pub mode: Mode,
    #[serde(default, skip_serializing_if = "is_default")]
    pub integrator: Integrator,
    #[serde(default)]
    pub method: Method,
    pub elements: Option<Elements>,
    /// In place of a material, for a lattice.
    pub springs: Option<Springs>,
    /// Kilograms in all, in place of density times volume.
    pub mass: Option<f64>,
    /// Seconds: viscosity over stiffness.
    pub damping: Option<f64>,
    /// At time 0, in m/s and rad/s.
    #[schemars(with = "Option<Vector>")]
    pub velocity: Option<DVec3>,
    #[schemars(with = "Option<Vector>")]
    pub angular_velocity: Option<DVec3>,
    /// The longest step, in seconds.
    pub dt: Option<f64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub contact: ContactSettings,
    #[serde(default, skip_serializing_if = "is_default")]
    pub meets: Meets,
    #[serde(default, skip_serializing_if = "is_default")]
    pub reference: Twin,
    pub repeat: Option<Repeat>,
    #[serde(default, rename = "region", skip_serializing_if = "Vec::is_empty")]
    pub regions: Vec<RegionSpec>,
    #[serde(default, rename = "pin", skip_serializing_if = "Vec::is_empty")]
    pub pins: Vec<HoldSpec>,
    #[serde(default, rename = "handle", skip_serializing_if = "Vec::is_empty")]
    pub handles: Vec<HoldSpec>,
    #[serde(default, rename = "load", skip_serializing_if = "Vec::is_empty")]
    pub loads: Vec<LoadSpec>,
    #[serde(default, rename = "gauge", skip_serializing_if = "Vec::is_empty")]
    pub gauges: Vec<GaugeSpec>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The constants of every spring, in N/m and N s/m.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Springs {
    pub ks: f64,
    #[serde(default)]
    pub kd: f64,
}

/// A grid of copies.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Repeat {
    pub count: [u32; 3],
    #[schemars(with = "Vector")]
    pub spacing: DVec3,
    /// Each copy is turned by up to this many degrees about each axis, at random but the same at every run.
    pub tumble: Option<f64>,
}

/// The reference twin of a rigid body: `true`, `false`, or its constants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(transparent)]
#[schemars(with = "Either<bool, Reference>")]
pub struct Twin(pub Option<Reference>);

impl<'de> Deserialize<'de> for Twin {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct FlagOrTable;
        impl<'de> Visitor<'de> for FlagOrTable {
            type Value = Twin;
            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str("true, false, or { friction, restitution }")
            }
            fn visit_bool<E: serde::de::Error>(self, is_wanted: bool) -> Result<Twin, E> {
                Ok(Twin(is_wanted.then(Reference::default)))
            }
            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Twin, A::Error> {
                Reference::deserialize(MapAccessDeserializer::new(map)).map(|reference| Twin(Some(reference)))
            }
        }
        deserializer.deserialize_any(FlagOrTable)
    }
}

/// The `grip` of a handle made with the mouse.
pub const GRAB_GRIP: f64 = 40.0;

/// A pin or a handle.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HoldSpec {
    pub name: Option<String>,
    pub label: Option<String>,
    pub select: Selection,
    /// Taken away from all of `select`.
    pub except: Option<Selection>,
    #[serde(default)]
    pub axes: Axes,
    /// Newtons per metre, on each vertex.
    pub stiffness: Option<f64>,
    /// The stiffness of all its vertices together, as a multiple of shear modulus times size.
    pub grip: Option<f64>,
    /// From and until, in seconds.
    pub active: Option<[f64; 2]>,
    #[schemars(with = "Option<Vector>")]
    pub pivot: Option<DVec3>,
    /// Where a rigid body is held, in place of the mean of what is selected.
    #[schemars(with = "Option<Vector>")]
    pub point: Option<DVec3>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<Key>,
    /// Displacements of its vertices, before the keys move them as a whole. Vertices between these are interpolated.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offsets: Vec<Offset>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LoadSpec {
    pub name: Option<String>,
    pub select: Selection,
    /// Pascals of rest area.
    #[schemars(with = "Option<Vector>")]
    pub traction: Option<DVec3>,
    /// Newtons in all.
    #[schemars(with = "Option<Vector>")]
    pub force: Option<DVec3>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<LoadKey>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GaugeSpec {
    pub name: String,
    pub select: Selection,
}

impl HoldSpec {
    /// `select` less `except`.
    pub fn selection(&self) -> Selection {
        let mut selection = self.select.clone();
        selection.0.extend(self.except.clone().map(|except| Region { except: Some(except), ..Region::default() }));
        selection
    }
}

impl BodySpec {
    pub fn title(&self) -> &str {
        self.label.as_deref().unwrap_or(&self.name)
    }

    pub fn hold(&self, id: HoldId) -> Option<&HoldSpec> {
        match id {
            HoldId::Pin(index) => self.pins.get(index),
            HoldId::Handle(index) => self.handles.get(index),
            HoldId::Pointer => None,
        }
    }

    /// For boundary elements, `Quadratic` also stands for those that Pliant chooses.
    pub fn order(&self) -> Order {
        let is_of_lower_order = match self.solver {
            Solver::Fem => self.elements == Some(Elements::Linear),
            Solver::Bem => matches!(self.elements, Some(Elements::Linear | Elements::Constant)),
            _ => true,
        };
        if is_of_lower_order { Order::Linear } else { Order::Quadratic }
    }

    pub fn boundary_elements(&self) -> Option<bem::Elements> {
        self.elements.map(|elements| match elements {
            Elements::Constant => bem::Elements::Constant,
            Elements::Linear => bem::Elements::Linear,
            Elements::Quadratic => bem::Elements::Quadratic,
        })
    }

    pub fn boundary_parameters(&self) -> bem::Parameters {
        let (shear, poisson, density) = (self.material.shear(), self.material.poisson(), self.material.density);
        let resolution = self.resolution.map(|faces| faces as usize);
        bem::Parameters { shear, poisson, density, elements: self.boundary_elements(), resolution }
    }

    /// All that decides the rest shape.
    pub fn placement(&self, folder: &Path) -> Placement {
        let source = self.mesh.within(folder);
        let pose = Pose { translate: self.position, rotate: self.rotation };
        Placement {
            solver: self.solver,
            order: self.order(),
            keeps_faces: self.solver == Solver::Bem && self.elements == Some(Elements::Constant),
            source,
            resolution: self.resolution,
            scale: self.scale.0,
            pose,
        }
    }

    /// How many bodies it stands for.
    pub fn copy_count(&self) -> usize {
        self.repeat
            .map_or(1, |repeat| repeat.count.iter().fold(1usize, |count, &along| count.saturating_mul(along as usize)))
    }

    /// The bodies that it stands for: itself, or its copies, each with its selections moved along. x runs fastest.
    pub fn copies(&self) -> impl Iterator<Item = Self> {
        (0..self.copy_count() as u32).map(|number| {
            let mut copy = Self { repeat: None, ..self.clone() };
            if let Some(Repeat { count: [across, high, _], spacing, tumble }) = self.repeat {
                let mut random = fastrand::Rng::with_seed(number.into());
                copy.rotation += DVec3::from_array([(); 3].map(|()| 2.0 * random.f64() - 1.0)) * tumble.unwrap_or(0.0);
                let shift = glam::UVec3::new(number % across, number / across % high, number / across / high)
                    .as_dvec3()
                    * spacing;
                copy.name = format!("{}-{number}", self.name);
                copy.position = self.position + shift;
                for hold in copy.pins.iter_mut().chain(&mut copy.handles) {
                    for selection in hold.except.iter_mut().chain([&mut hold.select]) {
                        selection.shift(shift);
                    }
                    for offset in &mut hold.offsets {
                        offset.at += shift;
                    }
                    for place in hold.pivot.iter_mut().chain(&mut hold.point) {
                        *place += shift;
                    }
                }
                for region in &mut copy.regions {
                    region.select.shift(shift);
                }
                for load in &mut copy.loads {
                    load.select.shift(shift);
                }
                for gauge in &mut copy.gauges {
                    gauge.select.shift(shift);
                }
            }
            copy
        })
    }

    /// Whether the body of this name in a frame is this one, one of its copies, or a twin of either.
    pub fn stands_for(&self, name: &str) -> bool {
        let name = name.strip_suffix("-reference").filter(|_| self.has_twin()).unwrap_or(name);
        let number = || name.strip_prefix(&self.name)?.strip_prefix('-')?.parse::<usize>().ok();
        if self.repeat.is_some() {
            number().is_some_and(|number| number < self.copy_count())
        } else {
            name == self.name
        }
    }

    pub fn has_twin(&self) -> bool {
        self.solver == Solver::Rigid && self.reference.0.is_some()
    }

    /// Whether it moves by inertia.
    pub fn is_dynamic(&self) -> bool {
        matches!((self.solver, self.mode), (Solver::Spring | Solver::Rigid, _) | (Solver::Fem, Mode::Dynamic))
    }

    /// Writes out the defaults that its solver has chosen, which `constants` has under their keys. Defaults that adapt
    /// are left out, since no one number repeats them: a rigid or finite-element body's contact and step, and the
    /// contact of a lattice, if that is hard or it `has_other_bodies` to touch.
    pub fn complete(&mut self, constants: &Measurements, frame_time: f64, has_other_bodies: bool) {
        let fill = |value: &mut Option<f64>, key: &str| *value = value.or(constants.get(key));
        match self.solver {
            Solver::Rigid => return fill(&mut self.mass, "mass"),
            Solver::Fem => return fill(&mut self.damping, "damping"),
            _ if has_other_bodies || self.contact.is_hard() => {}
            _ => {
                fill(&mut self.contact.ks, "contact.ks");
                fill(&mut self.contact.kd, "contact.kd");
                fill(&mut self.contact.mu, "contact.mu");
            }
        }
        match self.springs {
            Some(_) => fill(&mut self.mass, "mass"),
            None => fill(&mut self.damping, "damping"),
        }
        self.dt = self.dt.or(constants.get("dt").map(|dt| dt.min(frame_time)));
    }

    /// A new region of it, as a document has it. The region is stiffer than the body, so that it shows at once.
    pub fn new_region(&self, select: &Selection) -> Value {
        let material = InlineTable::from_iter([("young", NEW_REGION_STIFFNESS * self.material.young())]);
        let name = unused_name("region", self.part_names());
        let entries = [("name", name.into()), ("select", value_of(select)), ("material", Value::from(material))];
        InlineTable::from_iter(entries).into()
    }

    /// The names of its pins, handles, loads, regions and gauges.
    pub fn part_names(&self) -> impl Iterator<Item = &String> {
        let holds = self.pins.iter().chain(&self.handles).map(|hold| &hold.name);
        holds
            .chain(self.loads.iter().map(|load| &load.name))
            .chain(self.regions.iter().map(|region| &region.name))
            .flatten()
            .chain(self.gauges.iter().map(|gauge| &gauge.name))
    }

    pub(crate) fn key_times(&self) -> impl Iterator<Item = f64> {
        let holds = self.pins.iter().chain(&self.handles);
        let of_holds =
            holds.flat_map(|hold| hold.keys.iter().map(|key| key.time).chain(hold.active.into_iter().flatten()));
        of_holds.chain(self.loads.iter().flat_map(|load| load.keys.iter().map(|key| key.time)))
    }
}
