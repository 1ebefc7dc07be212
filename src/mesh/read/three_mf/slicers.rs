//! What slicers keep beside the model: the names of objects and their parts, and which parts are no material.

use super::model::whole;
use super::package::Package;
use crate::mesh::read::xml::{attribute, each_tag, text_attribute};
use quick_xml::events::BytesStart;
use std::collections::BTreeMap;
use std::ops::Range;

/// PrusaSlicer's, and that of Bambu Studio and OrcaSlicer.
const FILES: [&str; 2] = ["Metadata/Slic3r_PE_model.config", "Metadata/model_settings.config"];

#[derive(Default)]
pub struct Entry {
    pub name: String,
    /// A modifier, a negative part, or a shape that asks for supports or forbids them.
    pub is_helper: bool,
}

/// PrusaSlicer writes all the parts of an object as one mesh.
pub struct Volume {
    pub entry: Entry,
    pub triangles: Range<usize>,
}

/// All by the id of the object.
#[derive(Default)]
pub struct Settings {
    pub objects: BTreeMap<u32, Entry>,
    /// The objects that are components of others.
    pub parts: BTreeMap<u32, Entry>,
    pub volumes: BTreeMap<u32, Vec<Volume>>,
    /// The ids of the object and the part that are being read.
    open: (u32, u32),
}

impl Settings {
    pub fn of(package: &mut Package) -> Result<Self, String> {
        let mut settings = Self::default();
        for file in FILES {
            if package.has(file) {
                package.parse(file, |bytes| each_tag(bytes, |path, tag| settings.take(path, tag)))?;
            }
        }
        Ok(settings)
    }

    fn take(&mut self, path: &[u8], tag: &BytesStart) -> Result<(), String> {
        let (object, part) = self.open;
        match path {
            b"/config/object" => self.open.0 = whole(tag, "id")?,
            b"/config/object/metadata" => self.objects.entry(object).or_default().take(tag),
            b"/config/object/part" => {
                self.open.1 = whole(tag, "id")?;
                let is_helper = !matches!(&attribute(tag, "subtype")[..], b"normal_part" | b"");
                self.parts.insert(self.open.1, Entry { is_helper, ..Entry::default() });
            }
            b"/config/object/part/metadata" => self.parts.entry(part).or_default().take(tag),
            b"/config/object/volume" => {
                let triangles = whole(tag, "firstid")? as usize..(whole(tag, "lastid")? as usize).saturating_add(1);
                self.volumes.entry(object).or_default().push(Volume { entry: Entry::default(), triangles });
            }
            b"/config/object/volume/metadata" => {
                let volume = self.volumes.get_mut(&object).and_then(|volumes| volumes.last_mut());
                volume.into_iter().for_each(|volume| volume.entry.take(tag));
            }
            _ => {}
        }
        Ok(())
    }
}

impl Entry {
    fn take(&mut self, metadata: &BytesStart) {
        let value = text_attribute(metadata, "value");
        match &attribute(metadata, "key")[..] {
            b"name" => self.name = value,
            b"volume_type" => self.is_helper |= value != "ModelPart",
            b"modifier" => self.is_helper |= value == "1",
            _ => {}
        }
    }
}
