//! Parts that a deck glues together, whether their meshes match or not.

use super::meaning::volume_of;
use super::{boundary_area, open};
use crate::commands::{column, folder_with, pliant};
use crate::support::{assert_near, seeded};
use glam::{DQuat, DVec3};
use pliant::error::InputError;
use pliant::mesh::{Mesh, read};
use proptest::prelude::*;

/// A grid of hexahedra, which `place` maps from the unit cube; or of quadrilaterals, if it has no cells along z.
/// Its element set is `name`, and its surfaces at y = 0 and y = 1 are `<name>0` and `<name>1`.
fn grid(name: char, [x, y, z]: [u32; 3], place: impl Fn(DVec3) -> DVec3) -> String {
    let tag = |[i, j, k]: [u32; 3]| 100_000 * name as u32 + (i * (y + 1) + j) * (z + 1) + k;
    let all = |[x, y, z]: [u32; 3]| (0..x).flat_map(move |i| (0..y).flat_map(move |j| (0..z).map(move |k| [i, j, k])));
    let mut text = String::from("*NODE\n");
    for index in all([x + 1, y + 1, z + 1]) {
        let at = place(DVec3::from(index.map(f64::from)) / DVec3::from([x, y, z.max(1)].map(f64::from)));
        text += &format!("{}, {}, {}, {}\n", tag(index), at.x, at.y, at.z);
    }
    let (kind, layers, faces) = if z == 0 { ("CPE4", 1, ["S1", "S3"]) } else { ("C3D8", 2, ["S3", "S5"]) };
    text += &format!("*ELEMENT, TYPE={kind}, ELSET={name}\n");
    for [i, j, k] in all([x, y, z.max(1)]) {
        let ring = |k: u32| [[i, j, k], [i + 1, j, k], [i + 1, j + 1, k], [i, j + 1, k]];
        let corners: String = (k..k + layers).flat_map(ring).map(|corner| format!(", {}", tag(corner))).collect();
        text += &format!("{}{corners}\n", tag([i, j, k]));
    }
    for (end, layer) in [0, y - 1].into_iter().enumerate() {
        text += &format!("*SURFACE, NAME={name}{end}\n");
        text.extend(all([x, 1, z.max(1)]).map(|[i, _, k]| format!("{}, {}\n", tag([i, layer, k]), faces[end])));
    }
    text
}

const TIE: &str = "*TIE, NAME=GLUE\nB0, A1\n";

/// The unit cube `B`, this far above the unit cube `A`.
fn tower(lower: [u32; 3], upper: [u32; 3], gap: f64) -> String {
    grid('A', lower, |at| at) + &grid('B', upper, |at| at + DVec3::Y * (1.0 + gap))
}

fn joined(deck: &str) -> Result<Mesh, InputError> {
    open(&[("a.inp", deck.as_bytes())], read::read)
}

#[test]
fn a_uniform_stress_passes_through_a_tie() {
    let scene = "[world]\ngravity = [0, 0, 0]\n[[body]]\nname = 'b'\nmesh = 'a.inp'\n\
                 material = { model = 'linear', young = 1e9, poisson = 0 }\npin = [{ select = { group = 'A0' } }]\n\
                 load = [{ select = { group = 'B1' }, force = [0, 1e3, 0] }]\n\
                 gauge = [{ name = 'top', select = { group = 'B1' } }, { name = 'tie', select = { group = 'B0' } }]";
    let folder = folder_with("s.toml", scene);
    for (lower, upper) in [([2; 3], [2; 3]), ([2; 3], [4; 3]), ([3, 2, 4], [5, 2, 3]), ([3, 2, 0], [5, 2, 0])] {
        std::fs::write(folder.path().join("a.inp"), tower(lower, upper, 0.0) + TIE).unwrap();
        for order in ["linear", "quadratic"] {
            let said = pliant(folder.path(), 0, &format!("run s.toml --frames 0 --out . --set b.elements={order}"));
            assert!(said.contains("in 1 piece,"), "{said}");
            assert_near(column(folder.path(), "b.top.displacement.y")[0], 2e-6, 1e-4);
            assert_near(column(folder.path(), "b.tie.displacement.y")[0], 1e-6, 1e-4);
        }
    }
}

#[test]
fn matching_meshes_share_their_nodes_and_untied_ones_are_counted() {
    let mesh = joined(&(tower([2; 3], [2; 3], 0.0) + TIE)).unwrap();
    assert_eq!((mesh.points.len(), mesh.cell_count()), (45, 96));
    let folder = folder_with("a.inp", &tower([2; 3], [2; 3], 0.0));
    assert!(pliant(folder.path(), 0, "info a.inp").contains("2 pieces"));
    assert!(pliant(folder.path(), 0, "run a.inp --frames 0").contains("in 2 pieces"));
}

#[test]
fn a_gap_is_closed_within_the_tolerance_and_refused_beyond_it() {
    assert_eq!(joined(&(tower([2; 3], [3; 3], 0.005) + TIE)).unwrap().piece_count(), 1);
    let apart = tower([2, 1, 2], [3, 1, 3], 0.1);
    assert!(
        joined(&(apart.clone() + TIE)).unwrap_err().message().contains("tie `GLUE`: no faces of its surfaces meet")
    );
    assert_eq!(
        joined(&(apart.clone() + &TIE.replace("GLUE", "GLUE, POSITION TOLERANCE=0.11"))).unwrap().piece_count(),
        1
    );
    assert!(joined(&(apart + &TIE.replace("A1", "A7"))).unwrap_err().message().contains("`A7` is no surface"));
}

#[test]
fn curved_surfaces_are_joined() {
    let ring = |inner: f64| {
        move |at: DVec3| DVec3::new((inner + at.y) * (1.5 * at.x).sin(), (inner + at.y) * (1.5 * at.x).cos(), at.z)
    };
    for (inner, outer) in [([7, 2, 2], [11, 2, 3]), ([16, 3, 3], [9, 1, 2]), ([7, 2, 0], [12, 2, 0])] {
        let mesh = joined(&(grid('A', inner, ring(1.0)) + &grid('B', outer, ring(2.0)) + TIE)).unwrap();
        assert_near(mesh.volume().unwrap(), 6.0, 0.01);
        assert_near(boundary_area(&mesh), if inner[2] == 0 { 10.0 } else { 22.0 }, 0.01);
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    /// A crack would add to the area, and a lost or doubled cell would change a volume.
    #[test]
    fn a_block_anywhere_on_another_is_joined_without_a_crack(
        lower in [1..7u32, 1..4, 1..7],
        upper in [1..7u32, 1..4, 1..7],
        width in 0.2..0.5f64,
        shift in [-0.1..0.1f64, -0.1..0.1],
        turn in prop_oneof![Just(0.0), 0.0..1.5f64],
        exponent in -4..4,
    ) {
        let (scale, tilt) = (10f64.powi(exponent), DQuat::from_scaled_axis(DVec3::new(0.3, 0.7, -0.4)));
        let on_top = |at: DVec3| {
            let own = DQuat::from_rotation_y(turn) * (at - DVec3::new(0.5, 0.0, 0.5)) * width;
            own + DVec3::new(0.5 + shift[0], 1.0, 0.5 + shift[1])
        };
        let deck = grid('A', lower, |at| tilt * at * scale) + &grid('B', upper, |at| tilt * on_top(at) * scale);
        let mesh = joined(&(deck + TIE)).unwrap();
        prop_assert!(mesh.piece_count() == 1 && mesh.cells().all(|cell| mesh.measure(cell) > 0.0));
        assert_near(boundary_area(&mesh), (6.0 + 4.0 * width * width) * scale * scale, 2e-3);
        assert_near(volume_of(&mesh, "A"), scale.powi(3), 1e-3);
        assert_near(volume_of(&mesh, "B"), (width * scale).powi(3), 1e-2);
    }
}
