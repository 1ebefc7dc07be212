//! The points of a solid mesh, as many as give the budget's tetrahedra.

use crate::mesh::Bvh;
use crate::mesh::fill::failure::{Failure, Watch};
use crate::mesh::fill::options::Meshing;
use crate::mesh::remesh::{
    BODY_CENTRED, Freedom, Patches, Sampling, Size, Surface, UnitBox, graded_lattice, search_spacing, sides,
    spacing_for,
};
use glam::DVec3;

/// About how many tetrahedra there are for each face of the surface, and for each point inside.
const PER_FACE: f64 = 1.6;
const PER_POINT: f64 = 5.6;
/// Where details use up the budget, the spacing still grows by no more than this.
const MOST_STRETCH: f64 = 1.6;

/// For [`spacing_for`].
pub fn expected_count(surface: &Surface) -> [f64; 2] {
    [12.0 * surface.volume().abs(), 2.5 * surface.area()]
}

/// Those on the surface, and then those inside.
pub fn place(
    surface: &Surface,
    patches: &Patches,
    tree: &Bvh,
    meshing: &Meshing,
    unit: UnitBox,
    watch: Watch,
) -> Result<Sampling, Failure> {
    let is_plain =
        surface.edges().by_facet().all(|uses| uses.len() == 2) && surface.labels.iter().all(|label| !label.is_shared);
    let outer =
        (0..).zip(&surface.labels).filter(|(_, label)| !label.is_shared).map(|(face, _)| surface.triangle(face));
    let outer = Bvh::new(&outer.collect::<Vec<_>>()).closed(is_plain);
    let sample = |size: Size| {
        watch.at(0.5)?;
        let mut sampling = Sampling::new(surface, patches, Some(tree), size);
        let sound = |point: DVec3| {
            let foot = tree.nearest(point);
            let lengths =
                sides(surface.faces[foot.face as usize]).map(|ends| surface.at(ends)).map(|[a, b]| a.distance(b));
            size.sounding(point, foot.distance, DVec3::from(lengths).max_element())
        };
        let inner = graded_lattice(BODY_CENTRED, size.spacing, tree.bounds(), sound, |point| outer.contains(point));
        let count = PER_FACE * sampling.triangle_count() as f64 + PER_POINT * inner.len() as f64;
        inner.into_iter().for_each(|point| _ = sampling.add(point, Freedom::Free));
        Ok((count as usize, (size.spacing, sampling)))
    };
    let expected = expected_count(surface);
    let most = MOST_STRETCH * spacing_for(expected, meshing.budget as f64);
    let uniform = |spacing: f64| sample(Size { spacing, limit: &|_| f64::INFINITY });
    let (_, (spacing, sampling)) = search_spacing(expected, meshing.budget, most, uniform)?;
    let Some(field) = meshing.size else { return Ok(sampling) };
    Ok(sample(Size { spacing, limit: &|point| unit.length_to_unit(field(unit.to_world(point))) })?.1.1)
}
