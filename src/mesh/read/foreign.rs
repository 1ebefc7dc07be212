//! Files of shapes that Pliant cannot read, and what to export in their place.

use std::path::Path;

const FROM_CAD: &str = "In your CAD program or in FreeCAD, export the part as 3MF, which keeps its unit, or as STL or \
                        glTF. Or mesh it in Gmsh, and save a .msh file";
const FROM_MODELLER: &str = "Export the model as glTF (.glb) or OBJ, from the program that made it or from Blender";

/// What each kind is called, its extensions, and the way out.
const KINDS: [(&str, &[&str], &str); 4] = [
    ("STEP files, which hold exact surfaces and no mesh", &["step", "stp", "stpz", "p21"], FROM_CAD),
    ("IGES files, which hold exact surfaces and no mesh", &["iges", "igs"], FROM_CAD),
    (
        "a CAD program's own files",
        &[
            "3dm",
            "asm",
            "brep",
            "catpart",
            "catproduct",
            "dwg",
            "f3d",
            "f3z",
            "fcstd",
            "iam",
            "ipt",
            "jt",
            "par",
            "prt",
            "sab",
            "sat",
            "scad",
            "sldasm",
            "sldprt",
            "x_b",
            "x_t",
        ],
        FROM_CAD,
    ),
    (
        "this kind of model",
        &["3ds", "blend", "c4d", "dae", "fbx", "max", "skp", "usd", "usda", "usdc", "usdz"],
        FROM_MODELLER,
    ),
];

/// The extensions that [`export_advice`] knows.
pub fn foreign_extensions() -> impl Iterator<Item = &'static str> {
    KINDS.iter().flat_map(|kind| kind.1).copied()
}

/// What to export instead, if the name ends as that of a CAD or modelling program's file does.
pub fn export_advice(path: &Path) -> Option<String> {
    let extension = path.extension()?;
    let (kind, _, advice) =
        KINDS.iter().find(|kind| kind.1.iter().any(|known| extension.eq_ignore_ascii_case(known)))?;
    Some(format!("Pliant does not read {kind}. {advice}"))
}
