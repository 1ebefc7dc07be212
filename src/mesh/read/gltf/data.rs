//! A glTF file's JSON, its buffers, and the numbers that its accessors find in them.

use crate::mesh::read::input::{CUT_SHORT, Input, Number, index, quoted};
use crate::mesh::read::source::Source;
use base64::Engine;
use gltf::json::accessor::{ComponentType, GenericComponentType, IndexComponentType};
use gltf::json::buffer::View;
use gltf::json::root::Get;
use gltf::json::validation::{Checked, USize64};
use gltf::json::{Accessor, Buffer, Index, Root, Value};
use percent_encoding::percent_decode_str;
use std::borrow::Cow;
use std::cell::OnceCell;

const HEADER_BYTES: usize = 12;
const OLD_VERSION: &str = "only version 2 of glTF is read; export it again as glTF 2.0";
/// An extension with one of these in its name is read, or leaves the shape as it is.
const HARMLESS: [&str; 7] =
    ["mesh_quantization", "mesh_gpu_instancing", "material", "texture", "technique", "light", "animation"];

pub struct Data<'a> {
    pub root: Root,
    pub source: &'a Source<'a>,
    /// The binary chunk of a `.glb`.
    chunk: Option<Cow<'a, [u8]>>,
    /// Each is loaded when it is first used, since some hold only pictures or animations.
    buffers: Vec<OnceCell<Vec<u8>>>,
}

impl<'a> Data<'a> {
    pub fn parse(bytes: &'a [u8], source: &'a Source<'a>) -> Result<Self, String> {
        let (json, chunk) = if bytes.starts_with(b"glTF") { chunks(bytes)? } else { (bytes.into(), None) };
        let root = Root::from_slice(&json).map_err(|cause| {
            let version = serde_json::from_slice::<Value>(&json).map(|tree| tree["asset"]["version"].to_string());
            match version {
                Ok(version) if version.trim_matches('"').starts_with('1') => OLD_VERSION.into(),
                _ if cause.is_eof() => CUT_SHORT.into(),
                _ => format!("this is not sound glTF: {:.200}", cause.to_string()),
            }
        })?;
        root.extensions_required.iter().try_for_each(|name| check_extension(name))?;
        Ok(Self { buffers: vec![OnceCell::new(); root.buffers.len()], root, source, chunk })
    }

    pub fn get<T>(&self, what: &str, index: Index<T>) -> Result<&T, String>
    where
        Root: Get<T>,
    {
        self.root.get(index).ok_or_else(|| format!("there is no {what} {index}"))
    }

    /// The items of an accessor, which must have `N` numbers each.
    pub fn items<const N: usize>(&self, index: Index<Accessor>) -> Result<Vec<[f64; N]>, String> {
        self.decode(self.get("accessor", index)?).map_err(|cause| format!("accessor {index}: {cause}"))
    }

    fn decode<const N: usize>(&self, accessor: &Accessor) -> Result<Vec<[f64; N]>, String> {
        let (Checked::Valid(GenericComponentType(component)), Checked::Valid(shape)) =
            (accessor.component_type, accessor.type_)
        else {
            return Err("its type is not one of glTF's".into());
        };
        if shape.multiplicity() != N {
            return Err(format!("its items have {} numbers each, where {N} belong", shape.multiplicity()));
        }
        let (kind, count) = (number(component), size(accessor.count));
        let mut items = match accessor.buffer_view {
            Some(view) => self.strided(view, accessor.byte_offset.unwrap_or_default(), count, kind)?,
            None => self.source.reserve(count, size_of::<[f64; N]>()).map(|()| vec![[0.0; N]; count])?,
        };
        if let Some(sparse) = &accessor.sparse {
            let (places, values, changed) = (&sparse.indices, &sparse.values, size(sparse.count));
            let Checked::Valid(IndexComponentType(component)) = places.component_type else {
                return Err("the type of its sparse indices is not one of glTF's".into());
            };
            let places = self.strided(places.buffer_view, places.byte_offset, changed, number(component))?;
            let values = self.strided(values.buffer_view, values.byte_offset, changed, kind)?;
            for ([place], value) in places.into_iter().zip(values) {
                let beyond = || format!("it replaces item {place}, but has only {count}, counted from 0");
                *items.get_mut(index(place)? as usize).ok_or_else(beyond)? = value;
            }
        }
        if let (true, Number::Signed(bytes) | Number::Unsigned(bytes)) = (accessor.normalized, kind) {
            let largest = 2f64.powi(8 * bytes as i32 - i32::from(kind == Number::Signed(bytes))) - 1.0;
            items.as_flattened_mut().iter_mut().for_each(|value| *value = (*value / largest).max(-1.0));
        }
        Ok(items)
    }

    fn strided<const N: usize>(
        &self,
        index: Index<View>,
        offset: USize64,
        count: usize,
        kind: Number,
    ) -> Result<Vec<[f64; N]>, String> {
        let view = self.get("buffer view", index)?;
        let buffer = self.buffer(view.buffer)?;
        let bytes = buffer.get(view.byte_offset.map_or(0, size)..).and_then(|rest| rest.get(..size(view.byte_length)));
        let bytes =
            bytes.ok_or_else(|| format!("buffer {} ends too early; it may have been cut short", view.buffer))?;
        let length = N * kind.bytes();
        let stride = view.byte_stride.map_or(length, |stride| stride.0.max(length));
        let starts = bytes.get(size(offset)..).unwrap_or_default().windows(length).step_by(stride);
        if starts.len() < count {
            return Err(format!("{count} items are announced, but buffer view {index} holds {}", starts.len()));
        }
        // Any number of accessors may read the same bytes.
        self.source.reserve(count, size_of::<[f64; N]>())?;
        let item = |bytes| {
            let (mut input, mut item) = (Input::binary(bytes, false), [0.0; N]);
            item.iter_mut().try_for_each(|value| input.number(kind).map(|number| *value = number)).map(|()| item)
        };
        starts.take(count).map(item).collect()
    }

    fn buffer(&self, index: Index<Buffer>) -> Result<&[u8], String> {
        let Some(uri) = &self.get("buffer", index)?.uri else {
            let chunk = self.chunk.as_deref().filter(|_| index.value() == 0);
            return chunk.ok_or_else(|| format!("buffer {index} has no data"));
        };
        let slot = &self.buffers[index.value()];
        match slot.get() {
            Some(bytes) => Ok(bytes),
            None => self.load(uri).map(|bytes| &slot.get_or_init(|| bytes)[..]),
        }
    }

    fn load(&self, uri: &str) -> Result<Vec<u8>, String> {
        if let Some(inline) = uri.strip_prefix("data:") {
            let (_, encoded) = inline.split_once(";base64,").ok_or("a data URI is not in base64")?;
            let bytes = base64::prelude::BASE64_STANDARD_NO_PAD.decode(encoded.trim_end_matches('='));
            return bytes.map_err(|cause| format!("a data URI is damaged: {cause}"));
        }
        if uri.contains("://") {
            return Err(format!(
                "{} is not fetched; export one .glb file, which holds its data",
                quoted(uri.as_bytes())
            ));
        }
        let folder = self.source.path.parent().unwrap_or(self.source.path);
        let decoded = percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/");
        // Some programs write the name as it is, even with a `%` in it.
        let name = if !folder.join(&decoded).is_file() && folder.join(uri).is_file() { uri } else { &decoded };
        self.source.load_binary(&folder.join(name)).map_err(|cause| format!("{name:.200}: {cause}"))
    }
}

/// The JSON of a `.glb`, and its binary data.
type Chunks<'a> = (Cow<'a, [u8]>, Option<Cow<'a, [u8]>>);

fn chunks(bytes: &[u8]) -> Result<Chunks<'_>, String> {
    let mut header = Input::binary(bytes, false);
    let (_, version, length) = (header.take(4)?, header.raw(4)?, header.raw(4)? as usize);
    if version != 2 {
        return Err(OLD_VERSION.into());
    }
    let whole = bytes.get(..length).filter(|whole| whole.len() > HEADER_BYTES).ok_or(CUT_SHORT)?;
    let glb = gltf::Glb::from_slice(whole).map_err(|cause| format!("its chunks are damaged: {cause}"))?;
    Ok((glb.json, glb.bin))
}

fn check_extension(name: &str) -> Result<(), String> {
    let compressed = |by| Err(format!("its meshes are compressed with {by}; export it again without compression"));
    match name {
        "KHR_draco_mesh_compression" => compressed("Draco"),
        "EXT_meshopt_compression" | "KHR_meshopt_compression" => compressed("meshopt"),
        _ if HARMLESS.iter().any(|word| name.contains(word)) => Ok(()),
        _ => Err(format!("it needs the extension {}, which is not read; export it without", quoted(name.as_bytes()))),
    }
}

fn number(component: ComponentType) -> Number {
    match component {
        ComponentType::I8 | ComponentType::I16 => Number::Signed(component.size()),
        ComponentType::U8 | ComponentType::U16 | ComponentType::U32 => Number::Unsigned(component.size()),
        ComponentType::F32 => Number::Real(4),
    }
}

fn size(USize64(value): USize64) -> usize {
    value.try_into().unwrap_or(usize::MAX)
}
