//! Kelvin's kernels, summed over the quadrature points of a flat face for one source in each lane.
//!
//! With r = y - x from the source, R = |r|, h = r.n and a shear modulus of 1:
//!
//! - U = [(3 - 4 nu) I / R + r r^T / R^3] / (16 pi (1 - nu))
//! - T = -[(1 - 2 nu)(h I + n r^T - r n^T) + 3 h r r^T / R^2] / (8 pi (1 - nu) R^3)
//! - W = [h I - n r^T / (2 (1 - nu))] / (8 pi R), whose surface integral is the volume integral of U.
//!
//! What is called from dispatched code is inlined by force and has no closures, or it would lose its instruction set.

use fearless_simd::prelude::*;
use std::f64::consts::PI;

#[derive(Clone, Copy, PartialEq)]
pub enum Kernel {
    /// U, which makes G.
    Displacement,
    /// T, which makes H. A site's own block is meaningless until the row sum is taken from it.
    Traction,
    /// W, for a uniform body force.
    Weight,
}

/// The constants of the kernels, in the precision that they are summed in.
#[derive(Clone, Copy, Debug)]
pub struct Kelvin<E> {
    /// Added to R^2, so that a source on a quadrature point gives no infinity.
    tiny: E,
    /// The factors of r r^T and of I in U, of 3 h r r^T and of h I in T, and of n r^T and of h I in W.
    displacement: [E; 2],
    traction: [E; 2],
    weight: [E; 2],
}

impl<E> Kelvin<E> {
    pub fn new(poisson: f64, round: impl Fn(f64) -> E) -> Self {
        let unit = 1.0 / (16.0 * PI * (1.0 - poisson));
        Self {
            tiny: round(1e-24),
            displacement: [unit, (3.0 - 4.0 * poisson) * unit].map(&round),
            traction: [-6.0 * unit, -2.0 * (1.0 - 2.0 * poisson) * unit].map(&round),
            weight: [-unit, 1.0 / (8.0 * PI)].map(&round),
        }
    }
}

/// Sums of a r and b r r^T over the points of one face. Each kernel has its own a and b.
pub struct Moments<V, E> {
    kernel: Kernel,
    kelvin: Kelvin<E>,
    normal: [E; 3],
    first: [V; 3],
    /// The upper triangle.
    second: [[V; 3]; 3],
}

impl<V: Copy, E: Copy> Moments<V, E> {
    #[inline(always)]
    pub fn new(kernel: Kernel, kelvin: Kelvin<E>, normal: [E; 3], zero: V) -> Self {
        Self { kernel, kelvin, normal, first: [zero; 3], second: [[zero; 3]; 3] }
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, r: [V; 3], weight: V)
    where
        V: SimdFloat<S, Element = E>,
    {
        let tiny = V::splat(weight.token(), self.kelvin.tiny);
        let inverse = r[0].mul_add(r[0], r[1].mul_add(r[1], r[2].mul_add(r[2], tiny))).sqrt().recip();
        let over_distance = weight * inverse;
        let inverse_square = inverse * inverse;
        let over_cube = over_distance * inverse_square;
        let (a, b) = match self.kernel {
            Kernel::Displacement | Kernel::Weight => (over_distance, over_cube),
            Kernel::Traction => (over_cube, over_cube * (dot(r, self.normal) * inverse_square)),
        };
        for i in 0..3 {
            self.first[i] = a.mul_add(r[i], self.first[i]);
            let scaled = b * r[i];
            for (sum, &along) in self.second[i][i..].iter_mut().zip(&r[i..]) {
                *sum = scaled.mul_add(along, *sum);
            }
        }
    }

    /// The integral of the kernel, by columns.
    #[inline(always)]
    pub fn block<S: Simd>(&self) -> [[V; 3]; 3]
    where
        V: SimdFloat<S, Element = E>,
    {
        let Self { kernel, kelvin: Kelvin { displacement, traction, weight, .. }, normal, first, second } = *self;
        let trace = second[0][0] + second[1][1] + second[2][2];
        let diagonal = match kernel {
            Kernel::Displacement => trace * displacement[1],
            Kernel::Traction => trace * traction[1],
            Kernel::Weight => dot(first, normal) * weight[1],
        };
        let mut block = second;
        for (j, column) in block.iter_mut().enumerate() {
            for (i, entry) in column.iter_mut().enumerate() {
                let symmetric = second[i.min(j)][i.max(j)];
                *entry = match kernel {
                    Kernel::Displacement => symmetric * displacement[0],
                    Kernel::Traction if i == j => symmetric * traction[0],
                    Kernel::Traction => {
                        let skew = first[j].mul_sub(V::splat(trace.token(), normal[i]), first[i] * normal[j]);
                        skew.mul_add(V::splat(trace.token(), traction[1]), symmetric * traction[0])
                    }
                    Kernel::Weight => first[j] * weight[0] * normal[i],
                };
            }
            column[j] += diagonal;
        }
        block
    }
}

#[inline(always)]
fn dot<S: Simd, V: SimdFloat<S>>(a: [V; 3], b: [V::Element; 3]) -> V {
    let simd = a[0].token();
    a[0].mul_add(V::splat(simd, b[0]), a[1].mul_add(V::splat(simd, b[1]), a[2] * b[2]))
}
