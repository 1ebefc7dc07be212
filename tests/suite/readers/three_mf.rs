//! 3MF: units, the build, what slicers add, and what it is refused for.

use super::meaning::volume_of;
use super::samples::{BOX, box_triangles};
use super::{assert_bounds, describe, open};
use pliant::mesh::{Mesh, read};
use std::io::{Cursor, Write};

const ROOT: &str = "3D/3dmodel.model";
const ITEM: &str = "<item objectid='1'/>";

fn zipped(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Deflated);
    for (name, text) in files {
        archive.start_file(*name, options).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// An object with `count` boxes of 1 by 2 by 3, each 5 further along x.
fn boxes(attributes: &str, count: usize) -> String {
    let (mut vertices, mut triangles) = (String::new(), String::new());
    for k in 0..count {
        vertices.extend(BOX.map(|[x, y, z]| format!("<vertex x='{}' y='{y}' z='{z}'/>\n", x + 5.0 * k as f32)));
        for [a, b, c] in box_triangles().into_iter().map(|corners| corners.map(|corner| corner + 8 * k)) {
            triangles += &format!("<triangle v1='{a}' v2='{b}' v3='{c}'/>\n");
        }
    }
    format!(
        "<object {attributes}><mesh><vertices>{vertices}</vertices><triangles>{triangles}</triangles></mesh></object>"
    )
}

fn model(attributes: &str, objects: &str, items: &str) -> String {
    format!("<?xml version='1.0'?><model {attributes}><resources>{objects}</resources><build>{items}</build></model>")
}

fn mesh(files: &[(&str, &str)]) -> Mesh {
    open(&[("a.3mf", &zipped(files))], read::read).unwrap()
}

/// The box, in a unit.
pub fn sample(unit: &str) -> Vec<u8> {
    zipped(&[(ROOT, &model(&format!("unit='{unit}'"), &boxes("id='1'", 1), ITEM))])
}

#[test]
fn the_unit_becomes_metres_and_z_becomes_y() {
    for (unit, metres) in [("", 1e-3), ("micron", 1e-6), ("centimeter", 0.01), ("inch", 0.0254), ("foot", 0.3048)] {
        let mesh = open(&[("a.3mf", &sample(unit))], read::read).unwrap();
        assert_bounds(&mesh, [0.0, 0.0, -2.0 * metres], [metres, 3.0 * metres, 0.0]);
        assert!(mesh.notes.is_empty(), "the turn is no mirror: {:?}", mesh.notes);
    }
}

#[test]
fn components_are_placed_within_items_and_named_objects_are_groups() {
    let objects = [
        &boxes("id='1' name='nut &amp; bolt'", 1),
        &boxes("id='2' name='not built'", 1),
        "<object id='3' name='pair'><components><component objectid='1'/>\
         <component objectid='1' transform='-1 0 0 0 1 0 0 0 1 -4 0 0'/></components></object>",
    ];
    let item = "<item objectid='3' transform='0 1 0 -1 0 0 0 0 1 10 0 20'/>";
    let mesh = mesh(&[(ROOT, &model("", &objects.concat(), item))]);
    assert_bounds(&mesh, [0.008, 0.02, -0.001], [0.01, 0.023, 0.005]);
    assert_eq!(mesh.element_groups.keys().collect::<Vec<_>>(), ["nut & bolt", "pair"]);
    assert!((volume_of(&mesh, "pair") - 44e-6).abs() < 1e-15 && mesh.notes.is_empty());
}

#[test]
fn a_bambu_project_has_its_meshes_in_other_files_and_its_names_beside_them() {
    let links = "<Relationships><Relationship Target='/a.png' Type='http://x/thumbnail'/>\
                 <Relationship Target='/3D/main.model' Type='http://x/2013/01/3dmodel'/></Relationships>";
    let needs = "unit='meter' requiredextensions='p' xmlns:p='http://x/production/2015/06'";
    let components = [1, 2, 3].map(|id| format!("<component p:path='/3D/Objects/my%20part.model' objectid='{id}'/>"));
    let holder = format!("<object id='1'><components>{}</components></object>", components.concat());
    let parts = [boxes("id='1'", 1), boxes("id='2'", 2), boxes("id='3' type='other'", 3)].concat();
    let settings = "<config><object id='1'><metadata key='name' value='bracket'/>\
                    <part id='1' subtype='normal_part'><metadata key='name' value='arm'/></part>\
                    <part id='2' subtype='modifier_part'/></object></config>";
    let mesh = mesh(&[
        ("_rels/.rels", links),
        ("3D/main.model", &model(needs, &holder, ITEM)),
        ("3D/objects/My part.model", &model("unit='meter'", &parts, "")),
        ("Metadata/model_settings.config", settings),
    ]);
    assert_bounds(&mesh, [0.0, 0.0, -2.0], [1.0, 3.0, 0.0]);
    assert_eq!(mesh.element_groups.keys().collect::<Vec<_>>(), ["arm", "bracket"]);
    assert_eq!(mesh.notes, ["Supports, modifiers and negative parts left out: 2."]);
}

#[test]
fn a_prusa_project_has_its_parts_as_ranges_of_one_mesh() {
    let volume = |first: usize, name: &str, kind: &str| {
        let facts = format!("<metadata key='name' value='{name}'/><metadata key='volume_type' value='{kind}'/>");
        format!("<volume firstid='{first}' lastid='{}'>{facts}</volume>", first + 11)
    };
    let volumes = [volume(0, "a", "ModelPart"), volume(12, "b", "ModelPart"), volume(24, "c", "SupportBlocker")];
    let mesh = mesh(&[
        (ROOT, &model("unit='meter'", &boxes("id='1'", 3), ITEM)),
        ("Metadata/Slic3r_PE_model.config", &format!("<config><object id='1'>{}</object></config>", volumes.concat())),
    ]);
    assert_bounds(&mesh, [0.0, 0.0, -2.0], [6.0, 3.0, 0.0]);
    assert_eq!(mesh.element_groups.keys().collect::<Vec<_>>(), ["a", "b"]);
    assert!(mesh.groups["b"].iter().all(|&point| mesh.points[point as usize].x >= 5.0));
}

#[test]
fn a_file_that_cannot_be_read_is_told_why() {
    let good = model("unit='meter'", &boxes("id='1'", 1), ITEM);
    let holder = |id: usize, held: usize| {
        let twice = format!("<component objectid='{held}'/>").repeat(2);
        format!("<object id='{id}'><components>{twice}</components></object>")
    };
    let doubling = (1..60).map(|id| holder(id, id + 1)).collect::<String>() + &boxes("id='60'", 1);
    for (text, words) in [
        (good.replace("meter", "furlong"), "3D/3dmodel.model: line 1: `furlong` is not one of 3MF's units"),
        (good.replacen("x='1'", "x='1,5'", 1), "line 2: `1,5` is not a number"),
        (good.replacen("v2=", "v9=", 1), "`triangle` has no `v2`"),
        (good.replacen("v1='0'", "v1='8'", 1), "object 1: a triangle uses vertex 8"),
        (good.replace("objectid='1'", "objectid='2'"), "object 2: 3d/3dmodel.model has no such object"),
        (good.replace("<item", "<item p:path='/gone.model'"), "gone.model: the archive has no such file"),
        (good.replace("<item", "<item transform='1 0 0'"), "a transform has 3 numbers"),
        (good.replace("<model", "<model requiredextensions='b' xmlns:b='http://x/beamlattice/'"), "beamlattice"),
        (good.replace(ITEM, ""), "its build has no items"),
        (good.replace("</model>", ""), "cut short"),
        (model("", &boxes("id='1'", 1).repeat(2), ITEM), "two objects have the id 1"),
        (model("", &holder(1, 1), ITEM), "object 1: it contains itself"),
        (model("", &doubling, ITEM), "the contents unfold"),
        (good.clone() + &" ".repeat(17 << 20), "the contents unfold"),
        ("<a>".repeat(100), "over 32 deep"),
    ] {
        let error = describe("a.3mf", &zipped(&[(ROOT, &text)])).unwrap_err();
        assert!(error.message().contains("a.3mf") && error.message().contains(words), "{words}: {error}");
    }
}

#[test]
fn a_packed_file_is_not_unpacked_beyond_the_size_that_it_announces() {
    let mut bytes = sample("meter");
    let entry = bytes.windows(4).rposition(|mark| mark == b"PK\x01\x02").unwrap();
    bytes[entry + 24..entry + 28].copy_from_slice(&100u32.to_le_bytes());
    assert!(describe("a.3mf", &bytes).unwrap_err().message().contains("it is damaged"));
}
