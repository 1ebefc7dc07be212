//! Reading a million tetrahedra, and filling a surface of 100,000 triangles.
//!
//! `cargo bench --bench meshes -- FOLDER` keeps the Gmsh files there, for `meshes_meshio.py`.

use glam::DVec3;
use pliant::mesh::{Figure, Mesh, fill, read, shapes, sphere_surface};
use std::fmt::Write;
use std::path::PathBuf;
use std::time::Instant;

const RUNS: usize = 3;

/// The shortest time in seconds, and the result.
fn best<T>(mut job: impl FnMut() -> T) -> (f64, T) {
    let timed = |_| {
        let start = Instant::now();
        let result = job();
        (start.elapsed().as_secs_f64(), result)
    };
    (0..RUNS).map(timed).min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is at least one run")
}

fn gmsh_text(mesh: &Mesh, version: &str) -> Result<String, std::fmt::Error> {
    let (nodes, cells, is_old) = (mesh.points.len(), mesh.cell_count(), version == "2.2");
    let mut text = format!("$MeshFormat\n{version} 0 8\n$EndMeshFormat\n$Nodes\n");
    if is_old {
        writeln!(text, "{nodes}")?;
    } else {
        writeln!(text, "1 {nodes} 1 {nodes}\n3 1 0 {nodes}")?;
        (1..=nodes).try_for_each(|tag| writeln!(text, "{tag}"))?;
    }
    for (tag, DVec3 { x, y, z }) in (1..).zip(&mesh.points) {
        if is_old { writeln!(text, "{tag} {x} {y} {z}") } else { writeln!(text, "{x} {y} {z}") }?;
    }
    let counts = if is_old { cells.to_string() } else { format!("1 {cells} 1 {cells}\n3 1 4 {cells}") };
    writeln!(text, "$EndNodes\n$Elements\n{counts}")?;
    for (tag, cell) in (1..).zip(mesh.cells()) {
        let [a, b, c, d] = [0, 1, 2, 3].map(|corner| cell[corner] + 1);
        writeln!(text, "{tag}{} {a} {b} {c} {d}", if is_old { " 4 2 1 1" } else { "" })?;
    }
    Ok(text + "$EndElements\n")
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let scratch = tempfile::tempdir()?;
    let kept = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let folder = kept.map_or_else(|| scratch.path().into(), PathBuf::from);
    std::fs::create_dir_all(&folder)?;
    println!("{} threads, best of {RUNS}", rayon::current_num_threads());

    let ball = shapes::ball(1.0, 28);
    for version in ["2.2", "4.1"] {
        let path = folder.join(format!("ball-{version}.msh"));
        std::fs::write(&path, gmsh_text(&ball, version)?)?;
        let (seconds, mesh) = best(|| read::read(&path));
        println!("read Gmsh {version}: {} tetrahedra in {seconds:.3} s", mesh?.cell_count());
    }

    let mut surface = sphere_surface(1.0, 100_000);
    surface.points.iter_mut().for_each(|at| *at *= 1.0 + 0.25 * (5.0 * *at).map(f64::sin).element_product());
    for budget in [20_000, 50_000, 100_000, 200_000] {
        let (seconds, filled) = best(|| fill(&surface, budget));
        let (count, error) =
            filled.map(|filled| (filled.mesh.cell_count(), filled.volume_error.unwrap_or(f64::NAN)))?;
        let (faces, each) = (surface.cell_count(), 1e6 * seconds / count as f64);
        println!(
            "fill {faces} triangles: {count} tetrahedra in {seconds:.3} s, {each:.1} us each, volume {:+.2}%",
            100.0 * error
        );
    }

    for figure in Figure::ALL {
        let (making, surface) = best(|| figure.surface(1.0));
        let (filling, filled) = best(|| fill(&surface, 12_000));
        let (name, faces, count) = (figure.name(), surface.cell_count(), filled?.mesh.cell_count());
        println!("{name}: {faces} triangles in {making:.3} s, {count} tetrahedra in {filling:.3} s");
    }
    Ok(())
}
