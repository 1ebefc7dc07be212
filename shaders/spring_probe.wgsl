// What the kernels that only read a lattice share: a point's springs, and sums over a workgroup.

const GROUP = 256u;

struct Probe {
    // The greatest |length / rest length - 1| among the point's springs.
    strain: f32,
    // Von Mises stress times the volume of a cell.
    stress: f32,
}

// |d| - L for a spring whose ends have moved apart by `du`.
fn extension(du: vec3f, rest: vec3f) -> f32 {
    let q = dot(du, du + 2.0 * rest);
    return q / (sqrt(length_squared(q, rest)) + length(rest));
}

fn cell_at(slot: u32) -> Cell {
    var corners: array<vec3f, 8>;
    for (var corner = 0u; corner < 8u; corner++) {
        corners[corner] = point(slot + corner_offset(corner)).u;
    }
    return cell_of(corners, vec3f(0.0));
}

// Mirrors `stress` in `src/spring/compression.rs`.
fn cell_stress(cell: Cell) -> mat3x3f {
    let s = cell.volume * inverseSqrt(cell.square);
    return cell.cofactor * transpose(cell.cofactor) * (-shortfall(cell) * s / cell.square);
}

// Mirrors `Points::probe` in `src/spring/points.rs`.
fn probe(slot: u32) -> Probe {
    let here = point(slot).u;
    var found: Probe;
    var diagonal = vec3f(0.0);
    var off_diagonal = vec3f(0.0);
    // Each digit of the neighbour's number in base 3 is its step along an axis, plus 1.
    for (var neighbour = 0u; neighbour < 27u; neighbour++) {
        let digits = vec3u(neighbour / 9u, neighbour / 3u % 3u, neighbour % 3u);
        let near = dot(vec3u(digits == vec3u(0u)), vec3u(4u, 2u, 1u));
        let far = dot(vec3u(digits == vec3u(2u)), vec3u(4u, 2u, 1u));
        let axes = near | far;
        if axes == 0u || slot < corner_offset(near) {
            continue;
        }
        let cell = slot - corner_offset(near);
        let weight = weights[kinds[cell]][axes >> 2u][axes & 3u];
        if weight > 0.0 {
            let rest = corner_place(far) - corner_place(near);
            let du = point(cell + corner_offset(far)).u - here;
            let d = du + rest;
            let longer = extension(du, rest);
            found.strain = max(found.strain, abs(longer) / length(rest));
            let half_force = d * (weight * longer / (2.0 * max(length(d), 1e-3)));
            diagonal += half_force * d;
            off_diagonal += half_force * d.yzx;
        }
    }
    for (var corner = 0u; corner < 8u && CELL_STIFFNESS > 0.0; corner++) {
        if slot >= corner_offset(corner) {
            let cell = slot - corner_offset(corner);
            let stress = cell_stress(cell_at(cell)) * (weights[kinds[cell]][1].w * CELL_STIFFNESS / 8.0);
            diagonal += vec3f(stress[0].x, stress[1].y, stress[2].z);
            off_diagonal += vec3f(stress[0].y, stress[1].z, stress[2].x);
        }
    }
    let differences = diagonal - diagonal.yzx;
    let von_mises = sqrt(dot(differences, differences) / 2.0 + 3.0 * dot(off_diagonal, off_diagonal));
    found.stress = von_mises * weights[kinds[slot]][0].x;
    return found;
}

var<workgroup> gathered: array<vec4f, GROUP>;

// The workgroup's values joined in a fixed order: their greatest in the components marked, and their sum in the rest.
fn reduce(lane: u32, value: vec4f, greatest: vec4<bool>) -> vec4f {
    workgroupBarrier();
    gathered[lane] = value;
    for (var reach = GROUP / 2u; reach > 0u; reach /= 2u) {
        workgroupBarrier();
        if lane < reach {
            let other = gathered[lane + reach];
            gathered[lane] = select(gathered[lane] + other, max(gathered[lane], other), greatest);
        }
    }
    workgroupBarrier();
    return gathered[0];
}
