//! Quadrature rules on triangles, and the cutting of a face that is near the source point.

use glam::{DVec3, DVec4, Vec4};

/// Distances from the source to a triangle's centroid, in longest edges.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// A triangle is cut until it is this far.
    pub near: f64,
    /// Beyond this, three points do as well as seven.
    pub far: f64,
}

impl Reach {
    pub const PLAIN: Self = Self { near: 1.0, far: 4.0 };
    /// Quadratic elements serve walls so thin that the error of the quadrature would ripple them.
    pub const FINE: Self = Self { near: 1.5, far: f64::INFINITY };
}

/// Bounds the cutting where a surface passes through its own source points.
const MAX_DEPTH: u32 = 30;

/// For each point, the weights of the three corners and then its share of the area.
pub type Rule<const POINTS: usize> = [[f32; POINTS]; 4];

/// Exact to degree 2.
pub const THREE_POINTS: Rule<3> = {
    let (near, far) = (2.0 / 3.0, 1.0 / 6.0);
    [[near, far, far], [far, near, far], [far, far, near], [1.0 / 3.0; 3]]
};

/// Radon's rule, exact to degree 5: barycentric coordinates, and shares of the area.
pub const RADON: [(DVec3, f64); 7] = {
    const ROOT_15: f64 = 3.872_983_346_207_417;
    let (a, b) = ((6.0 - ROOT_15) / 21.0, (6.0 + ROOT_15) / 21.0);
    let (p, q) = ((155.0 - ROOT_15) / 1200.0, (155.0 + ROOT_15) / 1200.0);
    let (c, d) = (1.0 - 2.0 * a, 1.0 - 2.0 * b);
    [
        (DVec3::splat(1.0 / 3.0), 9.0 / 40.0),
        (DVec3::new(c, a, a), p),
        (DVec3::new(a, c, a), p),
        (DVec3::new(a, a, c), p),
        (DVec3::new(d, b, b), q),
        (DVec3::new(b, d, b), q),
        (DVec3::new(b, b, d), q),
    ]
};

/// The same, with an eighth point of no weight that fills the vector.
pub const SEVEN_POINTS: Rule<8> = {
    let mut rule = [[1.0 / 3.0; 8], [1.0 / 3.0; 8], [1.0 / 3.0; 8], [0.0; 8]];
    let mut point = 0;
    while point < RADON.len() {
        let (place, share) = RADON[point];
        rule[0][point] = place.x as f32;
        rule[1][point] = place.y as f32;
        rule[2][point] = place.z as f32;
        rule[3][point] = share as f32;
        point += 1;
    }
    rule
};

/// For a source at the first corner: y = (1 - s) x + s ((1 - t) b + t c), whose Jacobian 2 s cancels the pole.
/// Gauss's two points are exact in s, and his four serve in t.
pub const POLAR: Rule<8> = {
    const S: [f32; 2] = [0.211_324_87, 0.788_675_1];
    const T: [f32; 4] = [0.069_431_84, 0.330_009_5, 0.669_990_5, 0.930_568_16];
    const T_WEIGHTS: [f32; 4] = [0.173_927_42, 0.326_072_58, 0.326_072_58, 0.173_927_42];
    let mut rule = [[0.0; 8]; 4];
    let mut point = 0;
    while point < 8 {
        let (s, t) = (S[point / 4], T[point % 4]);
        rule[0][point] = 1.0 - s;
        rule[1][point] = s * (1.0 - t);
        rule[2][point] = s * t;
        rule[3][point] = s * T_WEIGHTS[point % 4];
        point += 1;
    }
    rule
};

/// A part of a face that one rule integrates well.
#[derive(Clone, Copy, Debug)]
pub struct Subtriangle {
    /// Each corner's offset from the source, and the shape's value there times the cut's area.
    pub corners: [Vec4; 3],
}

impl Subtriangle {
    fn new(corners: [DVec4; 3], area: f64) -> Self {
        Self { corners: corners.map(|corner| (corner * DVec3::ONE.extend(area)).as_vec4()) }
    }
}

/// Halves a triangle across its longest edge until [`SEVEN_POINTS`] suits each part. The source is at the origin,
/// and the fourth coordinate is the shape's value.
pub fn subdivide_near(corners: [DVec4; 3], area: f64, near: f64, subtriangles: &mut Vec<Subtriangle>) {
    fn halve([a, b, c]: [DVec4; 3], area: f64, near: f64, depth: u32, subtriangles: &mut Vec<Subtriangle>) {
        let [ab, bc, ca] = [b - a, c - b, a - c].map(|edge| edge.truncate().length_squared());
        let longest = ab.max(bc).max(ca);
        if (a + b + c).truncate().length_squared() >= 9.0 * near * near * longest || depth == MAX_DEPTH {
            return subtriangles.push(Subtriangle::new([a, b, c], area));
        }
        let [start, end, apex] = if longest == ab {
            [a, b, c]
        } else if longest == bc {
            [b, c, a]
        } else {
            [c, a, b]
        };
        let middle = start.midpoint(end);
        halve([start, middle, apex], area / 2.0, near, depth + 1, subtriangles);
        halve([middle, end, apex], area / 2.0, near, depth + 1, subtriangles);
    }
    halve(corners, area, near, 0, subtriangles);
}

/// Cuts a triangle whose first corner is the source into a fan that [`POLAR`] suits.
pub fn subdivide_fan(corners: [DVec4; 3], area: f64, subtriangles: &mut Vec<Subtriangle>) {
    fn halve([apex, start, end]: [DVec4; 3], area: f64, depth: u32, subtriangles: &mut Vec<Subtriangle>) {
        let middle = start.midpoint(end);
        if (end - start).truncate().length_squared() <= middle.truncate().length_squared() || depth == MAX_DEPTH {
            return subtriangles.push(Subtriangle::new([apex, start, end], area));
        }
        halve([apex, start, middle], area / 2.0, depth + 1, subtriangles);
        halve([apex, middle, end], area / 2.0, depth + 1, subtriangles);
    }
    halve(corners, area, 0, subtriangles);
}
