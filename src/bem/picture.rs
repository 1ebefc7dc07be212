//! A small picture of the system matrix.

use super::layout::Layout;
use super::lu::Matrix;
use crate::frame::MatrixPicture;
use std::ops::Range;
use std::sync::Arc;

/// The most pixels along a side.
const SIZE: usize = 128;

/// The sites that a pixel covers, where there are no more pixels than sites.
pub fn span(pixel: usize, pixels: usize, sites: usize) -> Range<usize> {
    pixel * sites / pixels..(pixel + 1) * sites / pixels
}

/// Each pixel shows the largest entry that its rows have in the columns of its first site.
pub fn of_matrix(matrix: &Matrix, layout: &Layout) -> MatrixPicture {
    let sites = layout.pinned.len();
    let size = sites.min(SIZE);
    let pixel = |index: usize| {
        let (rows, site) = (span(index / size, size, sites), span(index % size, size, sites).start);
        let column = |axis: usize| &matrix.entries()[(3 * site + axis) * matrix.stride..][3 * rows.start..3 * rows.end];
        let largest = (0..3).flat_map(column).fold(0f32, |largest, entry| largest.max(entry.abs()));
        // A column for a unit of force grows as its face shrinks. This scale makes it comparable with the others.
        let scale = if layout.pinned[site] { layout.distributions[site].area.sqrt() as f32 } else { 1.0 };
        (largest * scale).log10().max(MatrixPicture::FLOOR)
    };
    MatrixPicture { size, log_magnitudes: (0..size * size).map(pixel).collect(), unknowns: layout.component.unknowns() }
}

/// The matrices of all components along one diagonal. Each picture comes with its number of sites.
pub fn of_components(components: &[(&Arc<MatrixPicture>, usize)]) -> Arc<MatrixPicture> {
    if let [(only, _)] = components {
        return Arc::clone(only);
    }
    let of_component = |component: usize| {
        let (picture, sites) = components[component];
        (0..sites).map(move |site| (component, site * picture.size / sites))
    };
    let places: Vec<(usize, usize)> = (0..components.len()).flat_map(of_component).collect();
    let size = places.len().min(SIZE);
    let pixel = |index: usize| {
        let [(component, row), (other, column)] =
            [index / size, index % size].map(|k| places[span(k, size, places.len()).start]);
        let picture = components[component].0;
        if component == other { picture.log_magnitudes[row * picture.size + column] } else { MatrixPicture::FLOOR }
    };
    let unknowns = components.iter().map(|(picture, _)| picture.unknowns).sum();
    Arc::new(MatrixPicture { size, log_magnitudes: (0..size * size).map(pixel).collect(), unknowns })
}
