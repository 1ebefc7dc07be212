//! One small file of each format and form, written out by the rules of its specification.

use super::{gltf, three_mf};
use base64::Engine;
use pliant::mesh::read::Kind;
use std::io::Write;

pub struct Sample {
    pub name: &'static str,
    pub bytes: Vec<u8>,
    /// The kind, elements, vertices and volume.
    pub facts: (Kind, usize, usize, f64),
    /// Each name, with its number of points.
    pub groups: &'static [(&'static str, usize)],
}

/// A box of volume 6, in VTK's order.
pub const BOX: [[f32; 3]; 8] =
    [[0., 0., 0.], [1., 0., 0.], [1., 2., 0.], [0., 2., 0.], [0., 0., 3.], [1., 0., 3.], [1., 2., 3.], [0., 2., 3.]];
const SIDES: [[usize; 4]; 6] = [[0, 3, 2, 1], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]];
const HEXAHEDRON: (Kind, usize, usize, f64) = (Kind::Hexes, 1, 8, 6.0);
const PRISMS: (Kind, usize, usize, f64) = (Kind::Tets, 2, 8, 6.0);
const SURFACE: (Kind, usize, usize, f64) = (Kind::Surface, 12, 8, 6.0);

/// A row for each corner of the box, from its number (counted from 1) and coordinates.
fn corners(row: impl Fn(usize, [f32; 3]) -> String) -> String {
    (1..).zip(BOX).map(|(number, corner)| row(number, corner) + "\n").collect()
}

fn plain_corners() -> String {
    corners(|_, [x, y, z]| format!("{x:.1} {y} {z:e}"))
}

fn quads() -> String {
    SIDES.map(|[a, b, c, d]| format!("4 {a} {b} {c} {d}\n")).concat()
}

/// Wound outwards.
pub fn box_triangles() -> Vec<[usize; 3]> {
    SIDES.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect()
}

fn triangles() -> impl Iterator<Item = [[f32; 3]; 3]> {
    SIDES.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, d, c]]).map(|face| face.map(|corner| BOX[corner]))
}

pub fn text() -> Vec<Sample> {
    let sample = |name, text: String, facts, groups| Sample { name, bytes: text.into(), facts, groups };
    let numbered = corners(|number, [x, y, z]| format!("{number} {x:.1} {y} {z}"));
    let with_commas = corners(|number, [x, y, z]| format!("{}, {x:.1}, {y:.1}, {z:.1}", 10 * number));
    let (plain, quads) = (plain_corners(), quads());
    let facet = |face: [[f32; 3]; 3]| {
        let vertices = face.map(|[x, y, z]| format!("vertex {x:.1} {y} {z}\n")).concat();
        format!("facet normal nan 0 0\nouter loop\n{vertices}endloop\nendfacet\n")
    };
    vec![
        sample(
            "prisms.msh",
            format!(
                "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n8\n{numbered}$EndNodes\n$Elements\n\
                 4\n1 3 2 5 1 1 2 3 4\n\
                 2 6 2 0 1 1 2 3 5 6 7\n3 6 2 0 1 1 3 4 5 7 8\n4 6 2 0 1 1 3 4 5 7 8\n$EndElements\n"
            ),
            PRISMS,
            &[("5", 4)],
        ),
        sample(
            "old.vtk",
            format!(
                "# vtk DataFile Version 2.0\n\nASCII\nDATASET UNSTRUCTURED_GRID\nFIELD FieldData 1\n\
                 time 1 1 double\n0.5\n\
                 POINTS 8 float\n{plain}CELLS 2 12\n8 0 1 3 2 4 5 7 6\n2 0 1\nCELL_TYPES 2\n11\n3\nCELL_DATA 2\n"
            ),
            HEXAHEDRON,
            &[],
        ),
        sample(
            "new.vtk",
            format!(
                "# vtk DataFile Version 5.1\nthree pyramids\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS 8 double\n{plain}\
                 METADATA\nINFORMATION 1\nNAME L2_NORM_RANGE LOCATION vtkDataArray\nDATA 2 0 3.7\n\nCELLS 4 15\n\
                 OFFSETS vtktypeint64\n0 5 10 15\nCONNECTIVITY vtktypeint64\n0 1 2 3 6 0 4 5 1 6 0 3 7 4 6\n\
                 CELL_TYPES 3\n14 14 14\n"
            ),
            (Kind::Tets, 3, 8, 6.0),
            &[],
        ),
        sample(
            "polygons.vtk",
            format!(
                "# vtk DataFile Version 3.0\nbox\nASCII\nDATASET POLYDATA\nPOINTS 8 float\n\
                 {plain}POLYGONS 6 30\n{quads}"
            ),
            SURFACE,
            &[],
        ),
        sample(
            "grid.vtk",
            "# vtk DataFile Version 3.0\ngrid\nASCII\nDATASET STRUCTURED_GRID\nDIMENSIONS 3 2 1\nPOINTS 6 float\n\
             0.0 0 0 1 0 0 3 0 0 0 2 0 1 2 0 3 2 0\n"
                .into(),
            (Kind::Triangles2d, 4, 6, 6.0),
            &[],
        ),
        sample(
            "box.mesh",
            format!(
                "MeshVersionFormatted 2\n# a box\nDimension\n3\nVertices 8\n{}Corners 1\n1\n\
                 Quadrilaterals\n1\n1 2 3 4 7\n\
                 Hexahedra\n1\n5 6 7 8 1 2 3 4 0\nEnd\n",
                corners(|_, [x, y, z]| format!("{x:.1} {y} {z} 0"))
            ),
            HEXAHEDRON,
            &[("surface-7", 4)],
        ),
        sample(
            "assembly.inp",
            format!(
                "*Heading\n** two boxes\n*Part, name=Box\n*Node\n{with_commas}*Element, type=C3D8R,\n elset=All\n\
                 1, 10, 20, 30, 40,\n50, 60, 70, 80\n*Nset, nset=Foot, generate\n10, 40, 10\n\
                 *End Part\n*Assembly, name=A\n\
                 *Instance, name=One, part=BOX\n*End Instance\n*Instance, name=Two, part=Box\n5., 0., 0.\n\
                 5., 0., 0., 5., 0., 1., 90.\n*End Instance\n*Nset, nset=Tip, instance=Two\n70,\n*Nset, nset=Both\n\
                 One.Foot, tip\n*End Assembly\n*Step\n*Node Output\nU\n*End Step\n"
            ),
            (Kind::Hexes, 2, 16, 12.0),
            &[
                ("All", 16),
                ("Both", 5),
                ("Foot", 8),
                ("One.All", 8),
                ("One.Foot", 4),
                ("Tip", 1),
                ("Two.All", 8),
                ("Two.Foot", 4),
            ],
        ),
        sample(
            "box.veg",
            format!(
                "# a box\n*VERTICES\n8 3 0 0\n{numbered}\n*ELEMENTS\nCUBIC\n1 8 0\n1 1 2 3 4 5 6 7 8\n*SET soft\n1,\n\
                 *MATERIAL jelly\nENU, 1000, 1e4, 0.45\n*REGION\nsoft, jelly\n"
            ),
            HEXAHEDRON,
            &[("soft", 8)],
        ),
        sample(
            "box.stl",
            format!("solid lid\n{}endsolid lid\n", triangles().map(facet).collect::<String>()),
            SURFACE,
            &[("lid", 8)],
        ),
        sample("box.ply", format!("{}{plain}{quads}", ply_header("ascii")), SURFACE, &[]),
        sample("box.off", format!("OFF\n# a box\n8 6 12\n{plain}{}", quads.replace('\n', " 255 0 0\n")), SURFACE, &[]),
        sample(
            "box.obj",
            corners(|_, [x, y, z]| format!("v {x:.1} {y} {z}"))
                + &SIDES.map(|side| format!("f{}\n", side.map(|corner| format!(" {}", corner + 1)).concat())).concat(),
            SURFACE,
            &[],
        ),
    ]
}

fn ply_header(format: &str) -> String {
    format!(
        "ply\nformat {format} 1.0\ncomment a box\nelement vertex 8\nproperty float x\nproperty float y\n\
         property float z\nelement face 6\nproperty list uchar int vertex_indices\nend_header\n"
    )
}

pub fn binary() -> Vec<Sample> {
    let sample = |name, bytes, facts| Sample { name, bytes, facts, groups: &[] };
    let big = |numbers: &[usize]| numbers.iter().flat_map(|&number| (number as i32).to_be_bytes()).collect::<Vec<_>>();
    let points: Vec<u8> = BOX.as_flattened().iter().flat_map(|x| x.to_be_bytes()).collect();
    let facet = |face: [[f32; 3]; 3]| {
        [vec![0; 12], face.as_flattened().iter().flat_map(|x| x.to_le_bytes()).collect(), vec![0; 2]].concat()
    };
    let stl =
        [format!("{:80}", "solid by its header").into(), vec![12, 0, 0, 0], triangles().flat_map(facet).collect()];
    let ply = [
        ply_header("binary_big_endian").into(),
        points.clone(),
        SIDES.map(|side| [vec![4], big(&side)].concat()).concat(),
    ];
    let vtk: [&[u8]; 6] = [
        b"# vtk DataFile Version 4.2\nbox\nBINARY\nDATASET UNSTRUCTURED_GRID\nPOINTS 8 float\n",
        &points,
        b"\nCELLS 1 9\n",
        &big(&[8, 0, 1, 2, 3, 4, 5, 6, 7]),
        b"\nCELL_TYPES 1\n",
        &big(&[12]),
    ];
    let mut samples = vec![
        sample("binary.stl", stl.concat(), SURFACE),
        sample("binary.ply", ply.concat(), SURFACE),
        sample("binary.vtk", vtk.concat(), HEXAHEDRON),
    ];
    let [glb, gltf] = gltf::samples();
    samples.extend([sample("box.glb", glb, SURFACE), sample("box.gltf", gltf, SURFACE)]);
    samples.push(sample("box.3mf", three_mf::sample("meter"), SURFACE));
    for form in ["ascii", "binary", "raw", "base64"] {
        samples.extend(["", "ZLib", "LZ4"].map(|packer| sample("prisms.vtu", vtu(form, packer), PRISMS)));
    }
    samples
}

/// Two prisms. `form` is the arrays' format, or else the encoding of the appended data.
pub fn vtu(form: &str, packer: &str) -> Vec<u8> {
    let mut appended = Vec::new();
    let mut array = |name: &str, numbers: &[f32]| {
        let bytes: Vec<u8> = numbers.iter().flat_map(|&number| (number as i16).to_le_bytes()).collect();
        let (header, data) = pack(&bytes, packer);
        let base64 = |bytes: &[u8]| base64::engine::general_purpose::STANDARD.encode(bytes);
        let (format, offset) = (if ["raw", "base64"].contains(&form) { "appended" } else { form }, appended.len());
        let mut inline = String::new();
        match form {
            "ascii" => inline = numbers.iter().map(|number| format!("{number} ")).collect(),
            "binary" => inline = base64(&header) + &base64(&data),
            "raw" => appended.extend([header, data].concat()),
            _ => appended.extend(base64(&[header, data].concat()).bytes()),
        }
        format!("<DataArray type='Int16' Name='{name}' format='{format}' offset='{offset}'>\n{inline}\n</DataArray>\n")
    };
    let points = array("Points", BOX.as_flattened());
    let cells = array("connectivity", &[0., 1., 2., 4., 5., 6., 0., 2., 3., 4., 6., 7.])
        + &array("offsets", &[6., 12.])
        + &array("types", &[13., 13.]);
    let compressor = if packer.is_empty() { String::new() } else { format!(" compressor='vtk{packer}DataCompressor'") };
    let head = format!(
        "<?xml version='1.0'?>\n<VTKFile type='UnstructuredGrid'{compressor}><UnstructuredGrid>\n\
         <Piece NumberOfPoints='8' NumberOfCells='2'><Points>{points}</Points><Cells>{cells}</Cells></Piece>\n\
         </UnstructuredGrid><AppendedData encoding='{form}'>\n_"
    );
    [head.as_bytes(), &appended, b"\n</AppendedData></VTKFile>\n"].concat()
}

/// The header and the blocks of one array.
fn pack(bytes: &[u8], packer: &str) -> (Vec<u8>, Vec<u8>) {
    const BLOCK: usize = 20;
    let header = |sizes: Vec<usize>| sizes.into_iter().flat_map(|size| (size as u32).to_le_bytes()).collect();
    let compress = |block: &[u8]| {
        if packer == "LZ4" {
            return lz4_flex::block::compress(block);
        }
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(block).and_then(|()| encoder.finish()).unwrap()
    };
    if packer.is_empty() {
        return (header(vec![bytes.len()]), bytes.into());
    }
    let blocks: Vec<Vec<u8>> = bytes.chunks(BLOCK).map(compress).collect();
    let sizes = [blocks.len(), BLOCK, bytes.len() % BLOCK].into_iter().chain(blocks.iter().map(Vec::len));
    (header(sizes.collect()), blocks.concat())
}
