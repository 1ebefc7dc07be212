//! Rigid poses, and motions keyed in time.

use super::Bounds;
use crate::notation::Vector;
use glam::{DMat3, DQuat, DVec3};
use nalgebra::Matrix3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A turn about a pivot, then a shift.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pose {
    /// Metres.
    pub translate: DVec3,
    /// Axis times angle in degrees. It keeps count of whole turns, which a matrix would lose.
    pub rotate: DVec3,
}

impl Pose {
    pub fn rotation(self) -> DQuat {
        DQuat::from_scaled_axis(self.rotate * 1f64.to_radians())
    }

    pub fn matrix(self) -> DMat3 {
        DMat3::from_quat(self.rotation())
    }

    /// The displacement of any rest point: (R - I)(rest - pivot) + translate.
    pub fn displacement(self, pivot: DVec3) -> impl Fn(DVec3) -> DVec3 {
        let turn = self.matrix() - DMat3::IDENTITY;
        move |rest| turn * (rest - pivot) + self.translate
    }

    pub fn lerp(self, other: Self, share: f64) -> Self {
        Self { translate: self.translate.lerp(other.translate, share), rotate: self.rotate.lerp(other.rotate, share) }
    }

    /// Itself, plus this share of the change from one pose to another.
    pub fn shifted(self, share: f64, [from, to]: [Self; 2]) -> Self {
        Self {
            translate: self.translate + share * (to.translate - from.translate),
            rotate: self.rotate + share * (to.rotate - from.rotate),
        }
    }

    /// Rounded for a scene file, for a body of this size, and kept in its plane if it has one.
    pub fn tidied(self, size: f64, planar: bool) -> Self {
        let translate = tidy(self.translate, size);
        let rotate = tidy(self.rotate, 100.0);
        if planar {
            Self { translate: translate.with_z(0.0), rotate: DVec3::ZERO.with_z(rotate.z) }
        } else {
            Self { translate, rotate }
        }
    }

    /// This pose with `turn` after it, written with the rotation vector nearest to the present one.
    pub fn turned(self, turn: DQuat) -> Self {
        let vector = (turn * self.rotation()).normalize().to_scaled_axis() / 1f64.to_radians();
        let axis = vector.try_normalize().unwrap_or(self.rotate.normalize_or_zero());
        let whole_turns = ((self.rotate - vector).dot(axis) / 360.0).round();
        Self { rotate: vector + axis * 360.0 * whole_turns, ..self }
    }

    /// The pose, about the mean of `rest`, that best gives these displacements (Kabsch's method).
    pub fn fit(rest: &[DVec3], displacements: &[DVec3]) -> Self {
        let mean = |vectors: &[DVec3]| vectors.iter().sum::<DVec3>() / vectors.len() as f64;
        let pivot = mean(rest);
        let translate = mean(displacements);
        let mut covariance = Matrix3::zeros();
        for (&point, &moved) in rest.iter().zip(displacements) {
            let arm = point - pivot;
            covariance += Matrix3::from_fn(|i, j| (arm + moved - translate)[i] * arm[j]);
        }
        // Where points in a line or a plane leave the turn open, this picks the smallest.
        covariance += Matrix3::identity() * (1e-9 * covariance.norm()).max(f64::MIN_POSITIVE.sqrt());
        let svd = covariance.normalize().svd(true, true);
        let (Some(mut u), Some(v_t)) = (svd.u, svd.v_t) else { unreachable!("both factors were asked for") };
        if (u * v_t).determinant() < 0.0 {
            u.column_mut(2).neg_mut();
        }
        let turn = DQuat::from_mat3(&DMat3::from_cols_slice((u * v_t).as_slice()));
        Self { translate, rotate: DVec3::ZERO }.turned(turn)
    }
}

/// A pose at a time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Key {
    /// Seconds.
    pub time: f64,
    #[serde(default)]
    #[schemars(with = "Vector")]
    pub translate: DVec3,
    #[serde(default)]
    #[schemars(with = "Vector")]
    pub rotate: DVec3,
}

impl Key {
    /// The only key of a hold that stays in one pose.
    pub fn still(Pose { translate, rotate }: Pose) -> Self {
        Self { time: 0.0, translate, rotate }
    }

    pub fn pose(&self) -> Pose {
        Pose { translate: self.translate, rotate: self.rotate }
    }
}

/// Poses about one pivot: linear in time between keys, constant outside them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Motion {
    pub pivot: DVec3,
    /// In order of time.
    pub keys: Vec<Key>,
}

impl Motion {
    /// The box around `bounds` in the pose of every key.
    pub fn sweep(&self, bounds: Bounds) -> Bounds {
        let at_key = |key: &Key| {
            let moved = key.pose().displacement(self.pivot);
            Bounds::of(bounds.corners().map(|corner| corner + moved(corner)))
        };
        self.keys.iter().map(at_key).reduce(Bounds::union).unwrap_or(bounds)
    }

    pub fn pose(&self, time: f64) -> Pose {
        interpolate(&self.keys, time, |key| (key.time, key.pose()), Pose::lerp).unwrap_or_default()
    }
}

/// The value at `time` of keys sorted by time, each read as (time, value). `None` if there are no keys.
pub fn interpolate<K, V>(
    keys: &[K],
    time: f64,
    read: impl Fn(&K) -> (f64, V),
    lerp: impl Fn(V, V, f64) -> V,
) -> Option<V> {
    let next = keys.partition_point(|key| read(key).0 <= time);
    match (keys[..next].last().map(&read), keys.get(next).map(&read)) {
        (Some((start, from)), Some((end, to))) => Some(lerp(from, to, (time - start) / (end - start))),
        (before, after) => before.or(after).map(|(_, value)| value),
    }
}

/// Rounds to about a millionth of `size`, so that a file shows no more digits than mean something.
pub fn tidy(vector: DVec3, size: f64) -> DVec3 {
    let exponent = size.log10().floor() - 5.0;
    vector.map(|x| format!("{}e{exponent}", (x / 10f64.powf(exponent)).round() + 0.0).parse().unwrap_or(x))
}
