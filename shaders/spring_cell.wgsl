// The resistance of a cell to compression. Mirrors `src/spring/cpu/cells.rs`, and `src/spring/compression.rs` has the
// formula. The host gives ONSET, CRUSHED_AREA and CELL_STIFFNESS.

// What the sum of a cell's four edges along each axis counts in F.
const SLOPES = 0.25 / SPACING;

struct Cell {
    // The mean deformation gradient F.
    gradient: mat3x3f,
    cofactor: mat3x3f,
    // det F, and |cof F|^2.
    volume: f32,
    square: f32,
}

// From the displacements of the corners, in order. `included` is what they already hold of the identity's diagonal.
fn cell_of(u: array<vec3f, 8>, included: vec3f) -> Cell {
    let rising = (u[6] + u[7]) - (u[0] + u[1]);
    let falling = (u[4] + u[5]) - (u[2] + u[3]);
    let along_c = ((u[1] - u[0]) + (u[3] - u[2])) + ((u[5] - u[4]) + (u[7] - u[6]));
    let a = (rising + falling) * SLOPES.x + vec3f(1.0 - included.x, 0.0, 0.0);
    let b = (rising - falling) * SLOPES.y + vec3f(0.0, 1.0 - included.y, 0.0);
    let c = along_c * SLOPES.z + vec3f(0.0, 0.0, 1.0 - included.z);
    let cofactor = mat3x3f(cross(b, c), cross(c, a), cross(a, b));
    let square = dot(cofactor[0], cofactor[0]) + dot(cofactor[1], cofactor[1]) + dot(cofactor[2], cofactor[2]);
    return Cell(mat3x3f(a, b, c), cofactor, dot(a, cofactor[0]), square + CRUSHED_AREA);
}

// ONSET - s, or 0 where that is negative.
fn shortfall(cell: Cell) -> f32 {
    return max(ONSET - cell.volume * inverseSqrt(cell.square), 0.0);
}

// The force on a corner is this times its signs along a, b and c.
fn cell_pushes(cell: Cell, weight: f32) -> mat3x3f {
    let f = cell.gradient;
    let c = cell.cofactor;
    let size = SLOPES * (weight * CELL_STIFFNESS * shortfall(cell) * inverseSqrt(cell.square));
    let ratio = cell.volume / cell.square;
    return mat3x3f(
        size.x * (c[0] - ratio * (cross(c[1], f[2]) + cross(f[1], c[2]))),
        size.y * (c[1] - ratio * (cross(c[2], f[0]) + cross(f[2], c[0]))),
        size.z * (c[2] - ratio * (cross(c[0], f[1]) + cross(f[0], c[1]))),
    );
}
