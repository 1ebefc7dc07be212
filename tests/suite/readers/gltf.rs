//! glTF: its tree of nodes, the forms of its data, and what it is refused for.

use super::meaning::volume_of;
use super::samples::{BOX, box_triangles};
use super::{assert_bounds, describe, open};
use base64::Engine;
use pliant::mesh::Mesh;
use pliant::mesh::read;
use serde_json::{Value, json};

const I16: u32 = 5122;
const U8: u32 = 5121;
const U16: u32 = 5123;
const F32: u32 = 5126;

#[derive(Clone)]
struct File {
    tree: Value,
    data: Vec<u8>,
}

impl File {
    /// One node with the box of 1 by 2 by 3. Accessor 0 has its corners, and accessor 1 its triangles.
    fn with_box() -> Self {
        let tree = json!({
            "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
            "bufferViews": [], "accessors": [],
        });
        let mut file = Self { tree, data: Vec::new() };
        file.add(&BOX, F32, "VEC3");
        file.add(&box_triangles().concat().into_iter().map(|corner| corner as u16).collect::<Vec<_>>(), U16, "SCALAR");
        file
    }

    /// Adds a view and an accessor, which have the same index.
    fn add<T: bytemuck::Pod>(&mut self, items: &[T], component: u32, shape: &str) -> usize {
        let index = self.tree["accessors"].as_array().unwrap().len();
        let view = json!({"buffer": 0, "byteOffset": self.data.len(), "byteLength": size_of_val(items)});
        let accessor = json!({"bufferView": index, "componentType": component, "count": items.len(), "type": shape});
        self.tree["bufferViews"].as_array_mut().unwrap().push(view);
        self.tree["accessors"].as_array_mut().unwrap().push(accessor);
        self.data.extend(bytemuck::cast_slice(items));
        self.data.resize(self.data.len().next_multiple_of(4), 0);
        index
    }

    /// Sets the value at a path such as `/nodes/0/scale`.
    fn with(mut self, path: &str, value: Value) -> Self {
        let (parent, key) = path.rsplit_once('/').unwrap();
        self.tree.pointer_mut(parent).unwrap()[key] = value;
        self
    }

    fn text(&self, uri: Option<&str>) -> Vec<u8> {
        self.clone().with("/buffers", json!([{"byteLength": self.data.len(), "uri": uri}])).tree.to_string().into()
    }

    fn glb(&self) -> Vec<u8> {
        let mut text = self.text(None);
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let chunks = [&word(text.len())[..], b"JSON", &text, &word(self.data.len()), b"BIN\0", &self.data].concat();
        [&b"glTF"[..], &word(2), &word(12 + chunks.len()), &chunks].concat()
    }

    fn mesh(&self) -> Mesh {
        open(&[("a.glb", &self.glb())], read::read).unwrap()
    }
}

/// The box as a `.glb` and as a `.gltf` that holds its data.
pub fn samples() -> [Vec<u8>; 2] {
    let file = File::with_box();
    let encoded = base64::prelude::BASE64_STANDARD.encode(&file.data);
    [file.glb(), file.text(Some(&format!("data:application/octet-stream;base64,{encoded}")))]
}

#[test]
fn the_default_scene_is_placed_from_its_leaves_to_its_root() {
    let nodes = json!([
        {"mesh": 0, "translation": [100, 0, 0]},
        {"children": [2], "matrix": [2, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 7, 1]},
        {"mesh": 0, "scale": [1, 3, 1], "rotation": [0, 0, 0.707, 0.707], "translation": [10, 0, 0]},
    ]);
    let file = File::with_box().with("/nodes", nodes).with("/scenes", json!([{"nodes": [0]}, {"nodes": [1]}]));
    assert_bounds(&file.clone().with("/scene", json!(1)).mesh(), [8.0, 0.0, 7.0], [20.0, 1.0, 10.0]);
    assert_bounds(&file.mesh(), [100.0, 0.0, 0.0], [101.0, 2.0, 3.0]);
    assert_bounds(&file.with("/scenes", json!([])).mesh(), [8.0, 0.0, 0.0], [101.0, 2.0, 10.0]);
}

#[test]
fn named_nodes_are_groups_of_all_under_them_and_a_mirrored_one_faces_outwards() {
    let nodes = json!([
        {"name": "pair", "children": [1, 2]},
        {"name": "left", "mesh": 0, "scale": [-1, 1, 1], "translation": [-1, 0, 0]},
        {"mesh": 0},
    ]);
    let mesh = File::with_box().with("/nodes", nodes).with("/meshes/0/name", json!("brick")).mesh();
    assert_eq!(mesh.element_groups.keys().collect::<Vec<_>>(), ["brick", "left", "pair"]);
    assert_eq!(["brick", "left", "pair"].map(|name| volume_of(&mesh, name).round()), [22.0, 22.0, 44.0]);
    assert!(mesh.groups["left"].iter().all(|&point| mesh.points[point as usize].x < 0.0));
    assert!(mesh.notes.is_empty(), "the clean-up had no face to turn: {:?}", mesh.notes);
}

#[test]
fn strips_fans_and_bare_lists_close_one_box_and_lines_are_left_out() {
    let mut file = File::with_box();
    let strip = file.add(&[4u8, 0, 5, 1, 6, 2, 7, 3, 4, 0], U8, "SCALAR");
    let fan = file.add(&[0u8, 3, 2, 1], U8, "SCALAR");
    let lid = file.add(&[4, 5, 6, 4, 6, 7].map(|corner| BOX[corner]), F32, "VEC3");
    let primitives = json!([
        {"attributes": {"POSITION": lid}},
        {"attributes": {"POSITION": 0}, "indices": strip, "mode": 5},
        {"attributes": {"POSITION": 0}, "indices": fan, "mode": 6},
        {"attributes": {"POSITION": 0}, "mode": 1},
    ]);
    let mesh = file.with("/meshes/0/primitives", primitives).mesh();
    assert!(mesh.cell_count() == 12 && (mesh.volume().unwrap() - 6.0).abs() < 1e-12);
    let notes = mesh.notes.concat();
    assert!(notes.contains("lower dimension left out: 1") && !notes.contains("turned"), "{notes}");
}

#[test]
fn positions_may_be_interleaved_quantised_or_sparse() {
    let mut file = File::with_box();
    let rows = BOX.map(|corner| [[9; 3], corner.map(|x| if x > 0.0 { i16::MAX } else { i16::MIN })]);
    file.add(&rows, I16, "VEC3");
    let packed = file.with("/bufferViews/2/byteStride", json!(12)).with("/accessors/2/byteOffset", json!(6));
    let packed = packed.with("/meshes/0/primitives/0/attributes/POSITION", json!(2));
    assert_bounds(&packed.mesh(), [-32768.0; 3], [32767.0; 3]);
    assert_bounds(&packed.with("/accessors/2/normalized", json!(true)).mesh(), [-1.0; 3], [1.0; 3]);

    let mut file = File::with_box();
    let (places, values) = (file.add(&[1u8, 2, 3, 4, 5, 6, 7], U8, "SCALAR"), file.add(&BOX[1..], F32, "VEC3"));
    let sparse =
        json!({"count": 7, "indices": {"bufferView": places, "componentType": U8}, "values": {"bufferView": values}});
    let mut file = file.with("/accessors/0/sparse", sparse);
    file.data[..96].copy_from_slice(bytemuck::cast_slice(&[[-1f32; 3]; 8]));
    assert_bounds(&file.mesh(), [-1.0; 3], [1.0, 2.0, 3.0]);
    assert_bounds(&file.with("/accessors/0/bufferView", Value::Null).mesh(), [0.0; 3], [1.0, 2.0, 3.0]);
}

#[test]
fn a_mesh_has_its_morph_weights_its_skin_and_its_instances() {
    let mut file = File::with_box();
    let targets = json!([{"POSITION": file.add(&[[4f32, 0.0, 0.0]; 8], F32, "VEC3")}]);
    let morphed = file.with("/meshes/0/primitives/0/targets", targets).with("/meshes/0/weights", json!([0.5]));
    assert_bounds(&morphed.mesh(), [2.0, 0.0, 0.0], [3.0, 2.0, 3.0]);
    assert_bounds(&morphed.with("/nodes/0/weights", json!([1])).mesh(), [4.0, 0.0, 0.0], [5.0, 2.0, 3.0]);

    let mut file = File::with_box();
    let joints = file.add(&[[0u8, 1, 0, 0]; 8], U8, "VEC4");
    let weights = file.add(&[[0.75f32, 0.25, 0.0, 0.0]; 8], F32, "VEC4");
    let bound = file.add(&[glam::Mat4::from_scale(glam::Vec3::splat(4.0)); 2], F32, "MAT4");
    let nodes = json!([
        {"children": [1, 2], "scale": [0.5, 0.5, 0.5]},
        {"mesh": 0, "skin": 0, "translation": [99, 0, 0]},
        {"children": [3]},
        {"translation": [0, 8, 0]},
    ]);
    let skinned = file
        .with("/nodes", nodes)
        .with("/skins", json!([{"joints": [2, 3], "inverseBindMatrices": bound}]))
        .with("/meshes/0/primitives/0/attributes", json!({"POSITION": 0, "JOINTS_0": joints, "WEIGHTS_0": weights}));
    assert_bounds(&skinned.mesh(), [0.0, 1.0, 0.0], [2.0, 5.0, 6.0]);

    let mut file = File::with_box();
    let places = file.add(&[[0f32; 3], [5.0, 0.0, 0.0]], F32, "VEC3");
    let copies = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}}});
    let mesh = file.with("/nodes/0/extensions", copies).with("/nodes/0/scale", json!([2, 1, 1])).mesh();
    assert_bounds(&mesh, [0.0; 3], [12.0, 2.0, 3.0]);
}

#[test]
fn a_buffer_is_found_beside_the_file_and_pictures_are_not_looked_for() {
    let mut file = File::with_box()
        .with("/images", json!([{"uri": "gone.ktx2"}]))
        .with("/extensionsRequired", json!(["KHR_texture_basisu"]));
    // A tiny first coordinate whose bytes are those of a byte-order mark.
    file.data[..2].copy_from_slice(&[0xff, 0xfe]);
    let text = file.text(Some("b%C3%B6x%201.bin"));
    let files = [("a.gltf", &text[..]), ("böx 1.bin", &file.data)];
    assert_bounds(&open(&files, read::read).unwrap(), [0.0; 3], [1.0, 2.0, 3.0]);
    assert!(open(&files, |path| Ok(read::files(path))).unwrap()[1].ends_with("böx 1.bin"));
    assert!(describe("a.gltf", &text).unwrap_err().message().contains("böx 1.bin: there is no such file"));
    let short = open(&[files[0], ("böx 1.bin", &file.data[..100])], read::read);
    assert!(short.unwrap_err().message().contains("cut short"));
    let remote = describe("a.gltf", &file.text(Some("https://example.invalid/a.bin")));
    assert!(remote.unwrap_err().message().contains("is not fetched"));
}

#[test]
fn a_file_that_cannot_be_read_is_told_why() {
    let chain = |length: usize, copies: usize| {
        (0..length).map(|k| json!({"children": vec![k + 1; copies]})).chain([json!({})]).collect::<Value>()
    };
    let endless = json!({"componentType": F32, "count": u64::MAX, "type": "VEC3"});
    for (path, value, words) in [
        ("/extensionsRequired", json!(["KHR_draco_mesh_compression"]), "compressed with Draco"),
        ("/extensionsRequired", json!(["EXT_meshopt_compression"]), "compressed with meshopt"),
        ("/extensionsRequired", json!(["EXT_voxels"]), "the extension `EXT_voxels`"),
        ("/nodes/0/children", json!([0]), "node 0: it contains itself"),
        ("/nodes/0/children", json!([4]), "node 0: there is no node 4"),
        ("/nodes/0/rotation", json!([0, 0, 0, 0]), "node 0: its transform is not finite"),
        ("/nodes", chain(5000, 1), "nested more than 256 deep"),
        ("/nodes", chain(60, 2), "the contents unfold"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(9), "mesh 0: there is no accessor 9"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(1), "its items have 1 numbers each, where 3 belong"),
        ("/accessors/0/count", json!(7), "mesh 0: a triangle uses vertex 7"),
        ("/accessors/0/count", json!(u64::MAX), "but buffer view 0 holds 8"),
        ("/accessors/1/count", json!(35), "35 corners make no whole triangles"),
        ("/accessors", json!([endless]), "the contents unfold"),
        ("/bufferViews/0/byteOffset", json!(u64::MAX), "buffer 0 ends too early"),
    ] {
        let error = describe("a.glb", &File::with_box().with(path, value).glb()).unwrap_err();
        assert!(error.message().contains("a.glb") && error.message().contains(words), "{error}");
    }
    let old = describe("a.gltf", br#"{"asset": {"version": "1.0"}, "nodes": {}}"#);
    assert!(old.unwrap_err().message().contains("only version 2"));
}
