//! 3 x 3 algebra on several elements at once, one to a SIMD lane.

use super::simd::{Lanes, Real};
use std::ops::{Index, IndexMut};

/// The array of an expression's values at 0, 1 and 2.
macro_rules! three {
    ($index:ident => $value:expr) => {
        [
            {
                let $index = 0usize;
                $value
            },
            {
                let $index = 1usize;
                $value
            },
            {
                let $index = 2usize;
                $value
            },
        ]
    };
}

/// The matrix of an expression's values at each row and column.
macro_rules! matrix {
    ($row:ident, $column:ident => $value:expr) => {
        $crate::linalg::mat3::Mat3($crate::linalg::mat3::three!($row => {
            $crate::linalg::mat3::three!($column => $value)
        }))
    };
}
pub(crate) use {matrix, three};

/// The two axes across `axis`, in cyclic order.
#[inline(always)]
pub const fn across(axis: usize) -> (usize, usize) {
    ((axis + 1) % 3, (axis + 2) % 3)
}

#[inline(always)]
pub fn dot<R: Real>(a: &[R; 3], b: &[R; 3]) -> R {
    a[0].mul_add(b[0], a[1].mul_add(b[1], a[2] * b[2]))
}

/// A 3 x 3 matrix, stored by rows.
#[derive(Clone, Copy, Debug)]
pub struct Mat3<R>(pub [[R; 3]; 3]);

impl<R> Index<usize> for Mat3<R> {
    type Output = [R; 3];
    #[inline(always)]
    fn index(&self, row: usize) -> &[R; 3] {
        &self.0[row]
    }
}

impl<R> IndexMut<usize> for Mat3<R> {
    #[inline(always)]
    fn index_mut(&mut self, row: usize) -> &mut [R; 3] {
        &mut self.0[row]
    }
}

impl<R: Lanes> Mat3<R> {
    #[inline(always)]
    pub fn diagonal(value: R) -> Self {
        matrix!(i, j => if i == j { value } else { value.constant(0.0) })
    }

    #[inline(always)]
    pub fn plus_diagonal(&self, value: R) -> Self {
        matrix!(i, j => if i == j { self[i][j] + value } else { self[i][j] })
    }

    #[inline(always)]
    pub fn plus_identity(&self) -> Self {
        self.plus_diagonal(self[0][0].constant(1.0))
    }

    #[inline(always)]
    pub fn transpose(&self) -> Self {
        matrix!(i, j => self[j][i])
    }

    #[inline(always)]
    pub fn trace(&self) -> R {
        self[0][0] + self[1][1] + self[2][2]
    }

    #[inline(always)]
    pub fn norm_squared(&self) -> R {
        dot(&self[0], &self[0]) + dot(&self[1], &self[1]) + dot(&self[2], &self[2])
    }

    /// self * other^T
    #[inline(always)]
    pub fn times_transposed(&self, other: &Self) -> Self {
        matrix!(i, j => dot(&self[i], &other[j]))
    }

    /// The derivative of the determinant.
    #[inline(always)]
    pub fn cofactor(&self) -> Self {
        matrix!(i, j => {
            let ((a, b), (c, d)) = (across(i), across(j));
            self[a][c].mul_add(self[b][d], -(self[a][d] * self[b][c]))
        })
    }

    /// det(I + self) - 1, with no cancellation when self is small.
    #[inline(always)]
    pub fn volume_change(&self) -> R {
        let cofactor = self.cofactor();
        self.trace() + cofactor.trace() + dot(&self[0], &cofactor[0])
    }
}
