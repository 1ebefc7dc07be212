//! Every mesh format, sound and broken, and the clean-up that they share.

mod curves;
mod gltf;
mod importing;
mod meaning;
mod samples;
mod three_mf;
mod ties;

use crate::surface::{ball, block, quick, scrambled};
use glam::DVec3;
use pliant::error::InputError;
use pliant::mesh::read::{self, Facts, Kind};
use pliant::mesh::{CellKind, Mesh, RawMesh};
use proptest::prelude::*;
use proptest::sample::Index;
use std::path::Path;

/// Writes the files into one folder, and opens the first.
fn open<T>(files: &[(&str, &[u8])], reader: fn(&Path) -> Result<T, InputError>) -> Result<T, InputError> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    reader(&folder.path().join(files[0].0))
}

fn describe(name: &str, bytes: &[u8]) -> Result<Facts, InputError> {
    open(&[(name, bytes)], read::describe)
}

fn text_of(name: &str) -> String {
    String::from_utf8(samples::text().into_iter().find(|sample| sample.name == name).unwrap().bytes).unwrap()
}

fn cleaned(triangles: &[[DVec3; 3]]) -> Mesh {
    let faces = (0..triangles.len() as u32).map(|face| vec![3 * face, 3 * face + 1, 3 * face + 2]).collect();
    RawMesh { points: triangles.concat(), faces, ..RawMesh::default() }.clean().unwrap()
}

#[track_caller]
fn assert_bounds(mesh: &Mesh, low: [f64; 3], high: [f64; 3]) {
    let bounds = mesh.bounds();
    let error = bounds.low.distance(low.into()) + bounds.high.distance(high.into());
    assert!(error < 1e-9 * bounds.diagonal(), "from {} to {}", bounds.low, bounds.high);
}

fn boundary_area(mesh: &Mesh) -> f64 {
    mesh.boundary().iter().map(|facet| facet.measure(&mesh.points)).sum()
}

#[test]
fn every_format_gives_its_cells_volume_and_groups() {
    for sample in samples::text().into_iter().chain(samples::binary()) {
        let (facts, (kind, elements, vertices, volume)) = (describe(sample.name, &sample.bytes).unwrap(), sample.facts);
        assert_eq!((facts.kind, facts.elements, facts.vertices), (kind, elements, vertices), "{}", sample.name);
        assert!(facts.closed && (facts.volume.unwrap() - volume).abs() < 1e-9, "{}", sample.name);
        let mesh = open(&[(sample.name, &sample.bytes)], read::read).unwrap();
        let groups: Vec<_> = mesh.groups.iter().map(|(name, points)| (&name[..], points.len())).collect();
        assert_eq!(groups, sample.groups, "{}", sample.name);
        if mesh.kind == CellKind::Tetrahedron {
            assert!((boundary_area(&mesh) - 22.0 * volume / 6.0).abs() < 1e-9, "{} has a crack", sample.name);
        }
    }
}

#[test]
fn text_reads_the_same_however_it_was_saved() {
    for sample in samples::text() {
        let (text, clean) = (text_of(sample.name), describe(sample.name, &sample.bytes).unwrap());
        let windows = format!("\u{feff}{}", text.replace('\n', " \r\n"));
        let forms = [
            windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            windows.into_bytes(),
            text.replace('\n', "\r").into(),
            text.replace('\n', "\n\n").into(),
            text.replace(' ', " \t").trim_end().into(),
            text.to_uppercase().into(),
            text.to_lowercase().into(),
        ];
        for (form, bytes) in forms.iter().enumerate() {
            let facts = describe(&sample.name.to_uppercase(), bytes).unwrap();
            assert_eq!(facts.groups.len(), clean.groups.len());
            assert_eq!(Facts { groups: clean.groups.clone(), ..facts }, clean, "{} in form {form}", sample.name);
        }
    }
}

#[test]
fn a_named_stl_solid_is_a_group_of_its_own_faces() {
    // The walls have every corner of the lid, so their points alone would select it too.
    let facet = |corners: [&str; 3]| format!("facet outer loop vertex {} endloop endfacet\n", corners.join(" vertex "));
    let [o, x, y, z] = ["0 0 0", "1 0 0", "0 1 0", "0 0 1"];
    let (walls, lid) = ([[o, y, x], [o, x, z], [o, z, y]].map(facet).concat(), facet([x, y, z]));
    let text = format!("solid walls\n{walls}endsolid\nsolid lid\n{lid}endsolid\n");
    let mesh = open(&[("a.stl", text.as_bytes())], read::read).unwrap();
    assert!((meaning::volume_of(&mesh, "walls") - 1.5).abs() < 1e-12);
}

#[test]
fn an_abaqus_instance_is_moved_and_then_turned() {
    let mesh = open(&[("a.inp", text_of("assembly.inp").as_bytes())], read::read).unwrap();
    assert!(mesh.points[mesh.groups["Tip"][0] as usize].distance(DVec3::new(3.0, 1.0, 3.0)) < 1e-12);
}

const NODES: &[u8] = b"# from 0\n5 3 1 1\n0 0 0 0 9.5 2\n1 1 0 0 9.5 2\n2 0 1 0 9.5 0\n3 0 0 6 9.5 0\n4 7 7 7 9.5 0\n";
const ELEMENTS: &[u8] = b"1 4 1\n0 0 2 1 3 8 # inside out\n";

#[test]
fn tetgen_opens_by_either_name() {
    let mut files = [("a.1.node", NODES), ("a.1.ele", ELEMENTS)];
    let facts = open(&files, read::describe).unwrap();
    assert_eq!((facts.kind, facts.vertices, facts.volume, facts.notes.len()), (Kind::Tets, 4, Some(1.0), 2));
    assert_eq!(facts.groups, ["boundary-2", "region-8"]);
    files.reverse();
    assert_eq!(open(&files, read::describe).unwrap(), facts);
    assert!(open(&files[..1], read::describe).unwrap_err().message().contains("a.1.node: there is no such file"));
}

#[test]
fn included_files_are_read_in_place() {
    let vega: &[u8] = b"*VERTICES\n*INCLUDE a.node\n*ELEMENTS\nTET\n*INCLUDE a.ele\n";
    assert_eq!(
        open(&[("a.veg", vega), ("a.node", NODES), ("a.ele", ELEMENTS)], read::describe).unwrap().volume,
        Some(1.0)
    );
    let deck = text_of("assembly.inp");
    let files = [("job.inp", &b"*INCLUDE, INPUT=mesh.inp\n"[..]), ("mesh.inp", deck.as_bytes())];
    assert_eq!(open(&files, read::describe), describe("a.inp", deck.as_bytes()));
}

#[test]
fn the_pieces_of_a_vtu_are_joined() {
    let piece = |x: i32| {
        format!(
            "<Piece NumberOfPoints='4' NumberOfCells='1'><Points><DataArray type='Float32'>0 0 0 0 1 0 0 0 1 {x} 0 0\
             </DataArray></Points><Cells><DataArray type='Int32' Name='connectivity'>0 1 2 3</DataArray>\
             <DataArray type='Int32' Name='offsets'>4</DataArray><DataArray type='UInt8' Name='types'>10</DataArray>\
             </Cells></Piece>"
        )
    };
    let text = format!(
        "<VTKFile type='UnstructuredGrid'><UnstructuredGrid>{}{}</UnstructuredGrid></VTKFile>",
        piece(3),
        piece(-3)
    );
    let facts = describe("a.vtu", text.as_bytes()).unwrap();
    assert_eq!((facts.elements, facts.vertices, facts.volume), (2, 5, Some(1.0)));
}

#[test]
fn a_broken_file_is_named_with_its_place_and_cause() {
    let vtu = String::from_utf8(samples::vtu("ascii", "")).unwrap();
    let edited = |name: &'static str, from: &str, to: &str| (name, text_of(name).replacen(from, to, 1));
    let doubling: String = (0..60).map(|k| format!("*NSET,NSET=S{}\nS{k},S{k}\n", k + 1)).collect();
    for ((name, text), words) in [
        (edited("old.vtk", "POINTS 8", "POINTS 99999999999"), "line 17: `CELLS` is not a finite number"),
        (edited("old.vtk", "7 6\n", "7 8\n"), "cell 0: an element uses vertex 8"),
        (edited("box.mesh", "1 2 3 4 7", "1 2 3 0 7"), "line 18: an element uses vertex 0"),
        (edited("box.mesh", "Vertices 8", "Vertices 7"), "a count is wrong"),
        (edited("box.veg", "8 3 0 0", "99999999999 3 0 0"), "line 13"),
        (edited("box.veg", "2 1.0 0 0", "2 1,0 0,0 0,0"), "line 5: a vertex has too many numbers"),
        (edited("assembly.inp", "20, 1.0, 0.0, 0.0", "20, 1,0, 0,0, 0,0"), "line 6: a node has too many numbers"),
        (edited("assembly.inp", "70, 80", "70, 81"), "element 1 uses node 81"),
        (edited("assembly.inp", "10, 40, 10", "1, 99999999999"), "line 18: the contents unfold"),
        (edited("box.ply", "4 0 3 2 1", "4 0 3 2 8"), "line 19: a face uses vertex 8"),
        (edited("box.ply", "face 6", "face 99999999999"), "cut short"),
        (edited("box.off", "1.0 0", "nan 0"), "line 5: `nan` is not a finite number"),
        (edited("box.stl", "vertex 0.0", "vertex 0,5"), "line 4: `0,5` is not a number; write decimals with a point"),
        (edited("box.obj", "v 1.0", "v 1e200"), "beyond 1e30"),
        (("a.inp", "*INCLUDE, INPUT=a.inp".into()), "nested more than"),
        (("a.inp", format!("*NODE\n1,0,0,0\n*NSET,NSET=S0\n1\n{doubling}")), "the contents unfold"),
        (("a.vtu", vtu.replace("Points='8'", "Points='99999999999'")), "line 3: the points: it has 8 of its"),
        (("a.vtu", format!("<VTKFile type='PolyData'>{}", "<a>".repeat(100_000))), "line 1: the XML is over 32 deep"),
        (("a.vtu", "version https://git-lfs.github.com/spec/v1".into()), "Git LFS"),
        (("a.stl", String::new()), "empty"),
    ] {
        let message = describe(name, text.as_bytes()).unwrap_err();
        assert!(message.message().contains(name) && message.message().contains(words), "{message}");
    }
}

#[test]
fn a_compressed_block_may_not_claim_any_size() {
    let mut bytes = samples::vtu("raw", "ZLib");
    let header = bytes.windows(2).position(|pair| pair == b"\n_").unwrap() + 2;
    bytes[header + 4..header + 8].fill(0xff);
    assert!(describe("a.vtu", &bytes).unwrap_err().message().contains("the contents unfold"));
}

#[test]
fn a_file_cut_short_is_refused() {
    // OBJ and Abaqus announce no counts, so a part of a file may be a whole one.
    let has_counts = |sample: &samples::Sample| !["box.obj", "assembly.inp"].contains(&sample.name);
    for sample in samples::text().into_iter().chain(samples::binary()).filter(has_counts) {
        for tenths in 0..6 {
            let facts = describe(sample.name, &sample.bytes[..sample.bytes.len() * tenths / 10]);
            assert!(facts.is_err(), "{} at {tenths} tenths", sample.name);
        }
    }
}

#[test]
fn a_flat_triangle_that_seals_a_surface_leaves_no_hole() {
    let mut triangles = block([1; 3], DVec3::ONE);
    let [a, b, c] = triangles.remove(0);
    triangles.extend([[a, a.midpoint(b), c], [a.midpoint(b), b, c], [a, b, a.midpoint(b)]]);
    let mesh = cleaned(&triangles);
    assert!(mesh.cell_count() == 14 && mesh.cells().all(|cell| mesh.measure(cell) > 0.1));
    assert!((mesh.volume().unwrap() - 1.0).abs() < 1e-12);
}

#[test]
fn flat_triangles_are_welded_and_an_open_surface_is_wound_outwards() {
    let square = cleaned(&block([2; 3], DVec3::ONE)[40..]);
    assert!(square.is_planar() && square.points.len() == 9 && square.pieces().len() == 1);
    let bowl = cleaned(&scrambled(ball(DVec3::ZERO, 1.0, 320).split_off(40), 0.8, 1));
    assert!(bowl.volume().is_none() && bowl.triangles().iter().all(|&[a, b, c]| a.dot(b.cross(c)) > 0.0));
}

proptest! {
    #![proptest_config(quick(1500))]

    #[test]
    fn a_damaged_file_is_refused_or_gives_a_sound_mesh(
        which: Index,
        damage in prop::collection::vec(any::<(Index, u8)>(), 1..4),
    ) {
        let samples = samples::text().into_iter().chain(samples::binary());
        let mut all: Vec<_> = samples.map(|sample| (sample.name, sample.bytes)).collect();
        all.extend([("a.node", NODES.to_vec()), ("a.ele", ELEMENTS.to_vec())]);
        let (name, mut bytes) = which.get(&all).clone();
        for (place, byte) in damage {
            *place.get_mut(&mut bytes) = if byte < 160 { b"0123456789 \n-.,*"[byte as usize % 16] } else { byte };
        }
        let partner = if name == "a.ele" { ("a.node", NODES) } else { ("a.ele", ELEMENTS) };
        if let Ok(mesh) = open(&[(name, &bytes), partner], read::read) {
            prop_assert!(mesh.cells().all(|cell| mesh.measure(cell) > 0.0));
            let listed = mesh.listing.iter().flat_map(|listing| listing.vertices.iter().flatten());
            let mut named = mesh.groups.values().flatten().chain(listed);
            prop_assert!(named.all(|&point| (point as usize) < mesh.points.len()));
        }
    }
}

proptest! {
    #![proptest_config(quick(40))]

    #[test]
    fn hexahedra_are_split_without_cracks_however_they_are_numbered(seed: u64, shake in 0.0..0.4) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut numbers: Vec<u32> = (0..64).collect();
        random.shuffle(&mut numbers);
        let mut points = vec![DVec3::ZERO; 64];
        for (index, &number) in numbers.iter().enumerate() {
            let at = DVec3::from([index / 16, index / 4 % 4, index % 4].map(|k| k as f64));
            let is_inner = at.min_element() > 0.0 && at.max_element() < 3.0;
            let offset = DVec3::from([(); 3].map(|()| shake * (random.f64() - 0.5)));
            points[number as usize] = if is_inner { at + offset } else { at };
        }
        let firsts = (0..64).filter(|index| index / 16 < 3 && index / 4 % 4 < 3 && index % 4 < 3);
        let cell = |first: usize| [0, 16, 20, 4, 1, 17, 21, 5].map(|step| numbers[first + step]).to_vec();
        let polyhedra = firsts.map(cell).collect();
        let mesh = RawMesh { points, polyhedra, ..RawMesh::default() }.clean().unwrap();
        prop_assert_eq!(mesh.boundary().len(), 6 * 9 * 2);
        prop_assert!((mesh.volume().unwrap() - 27.0).abs() < 1e-9);
    }
}
