//! A small picture of the system matrix.

use super::lu::Matrix;
use super::reference::Layout;
use super::solver::Equilibrium;
use crate::frame::{ColumnKind, MatrixPicture, MatrixView};
use std::ops::Range;
use std::sync::Arc;

/// The most pixels along a side.
const SIZE: usize = 128;

/// The sites that a pixel covers, where there are no more pixels than sites.
fn span(pixel: usize, pixels: usize, sites: usize) -> Range<usize> {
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
        let scale = if layout.pinned[site] { layout.spreads[site].area.sqrt() as f32 } else { 1.0 };
        (largest * scale).log10().max(MatrixPicture::FLOOR)
    };
    MatrixPicture { size, log_magnitudes: (0..size * size).map(pixel).collect(), unknowns: layout.piece.unknowns() }
}

/// The matrices of all pieces along one diagonal.
pub fn of_pieces(pieces: &[Equilibrium]) -> Arc<MatrixPicture> {
    let place = |solved: &'_ Equilibrium, site: usize| site * solved.picture.size / solved.layout.pinned.len();
    if let [only] = pieces {
        return only.picture.clone();
    }
    let of_piece =
        |piece: usize| (0..pieces[piece].layout.pinned.len()).map(move |site| (piece, place(&pieces[piece], site)));
    let places: Vec<(usize, usize)> = (0..pieces.len()).flat_map(of_piece).collect();
    let size = places.len().min(SIZE);
    let pixel = |index: usize| {
        let [(piece, row), (other, column)] =
            [index / size, index % size].map(|k| places[span(k, size, places.len()).start]);
        let picture = &pieces[piece].picture;
        if piece == other { picture.log_magnitudes[row * picture.size + column] } else { MatrixPicture::FLOOR }
    };
    let unknowns = pieces.iter().map(|solved| solved.picture.unknowns).sum();
    Arc::new(MatrixPicture { size, log_magnitudes: (0..size * size).map(pixel).collect(), unknowns })
}

pub fn view(picture: Arc<MatrixPicture>, pieces: &[Equilibrium]) -> MatrixView {
    let kinds: Vec<ColumnKind> = pieces.iter().flat_map(Equilibrium::site_kinds).collect();
    let column = |pixel| kinds[span(pixel, picture.size, kinds.len())].iter().copied().fold(ColumnKind::Free, Ord::max);
    let swapped = pieces.iter().map(|solved| solved.grips.swapped.len() + solved.touching.pushed().count()).sum();
    MatrixView { columns: (0..picture.size).map(column).collect(), picture, swapped }
}
