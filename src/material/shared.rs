//! Any material as one energy. A kernel is compiled for each instruction set and each energy that it is given, so
//! most energies share one copy of it and are called from there, eight elements at a time.

use super::{Energy, ForEnergy, Material, Modes};
use crate::linalg::mat3::Mat3;
use crate::linalg::simd::Lanes;

pub struct Shared<'a>(pub &'a Material);

impl Energy for Shared<'_> {
    #[inline(always)]
    fn evaluate<R: Lanes>(&self, g: &Mat3<R>, planar: bool) -> (R, Mat3<R>) {
        struct Work<'a, R>(&'a Mat3<R>, bool);
        impl<R: Lanes> ForEnergy for Work<'_, R> {
            type Output = (R, Mat3<R>);
            #[inline(never)]
            fn run<E: Energy>(self, energy: &E) -> Self::Output {
                self.0[0][0].vectorized(
                    #[inline(always)]
                    || energy.evaluate(self.0, self.1),
                )
            }
        }
        self.0.run_on_own_energy(Work(g, planar))
    }

    #[inline(always)]
    fn modes<R: Lanes>(&self, stretches: [R; 3]) -> Modes<R> {
        struct Work<R>([R; 3]);
        impl<R: Lanes> ForEnergy for Work<R> {
            type Output = Modes<R>;
            #[inline(never)]
            fn run<E: Energy>(self, energy: &E) -> Self::Output {
                self.0[0].vectorized(
                    #[inline(always)]
                    || energy.modes(self.0),
                )
            }
        }
        self.0.run_on_own_energy(Work(stretches))
    }
}
