//! The colours that the renderer and the panels share.

use crate::frame::HoldId;

pub const TWIN_COLOR: [u8; 4] = [255, 196, 0, 165];
pub const PIN_COLOR: [u8; 4] = [232, 72, 104, 255];
pub const HANDLE_COLOR: [u8; 4] = [255, 146, 28, 255];

pub fn hold_color(id: HoldId) -> [u8; 4] {
    if matches!(id, HoldId::Pin(_)) { PIN_COLOR } else { HANDLE_COLOR }
}

/// The colour of a line or an overlaid pane. They are Okabe and Ito's, which colour-blind viewers tell apart.
pub fn series_color(index: usize) -> [u8; 3] {
    const COLORS: [[u8; 3]; 6] =
        [[0, 114, 178], [213, 94, 0], [0, 158, 115], [204, 121, 167], [230, 159, 0], [86, 180, 233]];
    // Later rounds are darker, then lighter.
    COLORS[index % 6].map(|channel| [channel, channel / 2 + 20, channel / 2 + 110][index / 6 % 3])
}

/// The colour of a body's region of this index.
pub fn region_color(index: usize) -> [u8; 3] {
    const COLORS: [[u8; 3]; 6] =
        [[240, 170, 60], [214, 110, 170], [70, 175, 130], [150, 120, 220], [225, 105, 70], [170, 170, 175]];
    COLORS[index % COLORS.len()]
}

/// The colour of the principal direction of this index.
pub fn direction_color(index: usize) -> [u8; 4] {
    // Bright, so that they stand out on both colour maps.
    [[255, 196, 0, 255], [235, 60, 220, 255], [0, 205, 235, 255]][index]
}
