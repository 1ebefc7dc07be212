//! What both back ends are given for a step, and what they give back. All of it is in the grid's axes and units, and
//! forces are divided by the model's point mass.
//!
//! A step is Verlet's, written for the velocity v = (x - x_prev) / dt and the displacement u:
//! v += kick a(u, v), then u += dt v. `kick` is the mean of this step and the last, and so half a step at the start.

use crate::contact::{Contact, MeshReach, Solid, Touch};
use glam::{DAffine3, DVec3};

/// The most colliders that a lattice can meet: a point names the one that it is inside in six bits.
pub const MAX_COLLIDERS: usize = 63;

/// A distance at which nothing is met, and whose square an `f32` still holds.
const FAR: f32 = 1e15;

#[derive(Clone, Debug)]
pub struct Step {
    pub dt: f64,
    pub kick: f64,
    /// The time over which points are swept against the colliders: the step before, or under `hard` contact this one.
    pub sweep: f64,
    /// ks / m.
    pub stiffness: f64,
    /// kd / ks.
    pub damping: f64,
    /// Whether extensions come from |d|^2 - L^2 = du.(d + D), which keeps every digit of the smallest strain. The
    /// plain |d| - L takes fewer operations, and is good to a strain of about 1e-7.
    pub fine: bool,
    pub gravity: DVec3,
    pub contact: Contact,
    /// Takes the place of `ks` and `kd`. The colliders are then given at the end of the step.
    pub hard: Option<HardContact>,
    /// A skin point of a greater mobility than this gets less of `ks` and `kd`, in proportion.
    pub full_mobility: f64,
    pub mesh_reach: MeshReach,
    /// Taken off every displacement after the step, to keep them small.
    pub shift: DVec3,
    /// Whether the sides that points remember refer to colliders that are gone.
    pub forget_sides: bool,
    pub step_colliders: Vec<StepCollider>,
    pub cull_test: CullTest,
    /// One for each hold.
    pub hold_targets: Vec<Target>,
    /// What turns each load's newtons into a force in these units.
    pub load_scales: Vec<f64>,
}

/// The law's limit for an endlessly stiff damper: a point gets the impulse that stops it at the surface. It needs no
/// shorter step, and since it acts on velocities, the rounding of places adds no energy.
#[derive(Clone, Copy, Debug)]
pub struct HardContact {
    /// A point is stopped half this deep, and eased out while it is deeper than all of it.
    pub slop: f64,
    /// The most that it is eased out by in this step.
    pub recovery: f64,
}

/// A collider during one step.
#[derive(Clone, Debug)]
pub struct StepCollider {
    pub solid: Solid,
    pub solid_from_grid: DAffine3,
    /// The collider's velocity at any place.
    pub velocity: DAffine3,
    /// A resting point further than this from the solid's inner box was not swept in the last step.
    pub reach: f64,
}

impl Step {
    /// The contact with one collider of a point that has moved at `velocity`, with its normal in the solid's frame.
    #[inline]
    pub fn touch(&self, collider: usize, position: DVec3, velocity: DVec3, side: Option<DVec3>) -> Option<Touch> {
        let StepCollider { solid, solid_from_grid, velocity: carried, .. } = &self.step_colliders[collider];
        let previous = position - (velocity - carried.transform_point3(position)) * self.sweep;
        let [point, previous] = [position, previous].map(|at| solid_from_grid.transform_point3(at));
        solid.touch_within(point, previous, side, self.mesh_reach)
    }
}

/// A culling test that rules out contact for most points, at a cost that does not depend on the number of colliders.
#[derive(Clone, Copy, Debug)]
pub struct CullTest {
    /// A clear point has a height of zero or more over both of these.
    pub planes: [[f32; 4]; 2],
    /// It is also outside this ball, a centre and a radius, by more than it moved in the last step.
    pub ball: [f32; 4],
}

impl CullTest {
    /// It rules out contact for every point.
    pub const CLEAR: Self = Self { planes: [[0.0, 0.0, 0.0, FAR]; 2], ball: [FAR, FAR, FAR, 0.0] };

    pub fn of(step_colliders: &[StepCollider]) -> Self {
        let mut floors = Vec::new();
        let mut ball = None::<(DVec3, f64)>;
        for step_collider in step_colliders {
            let Some((half_size, _)) = step_collider.solid.rounded_box() else {
                floors.push(rows(step_collider.solid_from_grid)[1]);
                continue;
            };
            let center = step_collider.solid_from_grid.inverse().translation;
            let radius = half_size.length() + step_collider.reach;
            let (middle, most) = ball.unwrap_or((center, radius));
            ball = Some((middle, most.max(middle.distance(center) + radius)));
        }
        let (always, never) = (Self::CLEAR.planes[0], [0.0, 0.0, 0.0, -1.0]);
        let planes = if floors.len() > 2 { [never; 2] } else { [0, 1].map(|k| *floors.get(k).unwrap_or(&always)) };
        Self { planes, ball: ball.map_or(Self::CLEAR.ball, |(center, radius)| center.extend(radius).as_vec4().into()) }
    }
}

/// An affine map by rows, each with its constant last.
pub type Rows = [[f32; 4]; 3];

pub fn rows(map: DAffine3) -> Rows {
    [0, 1, 2].map(|row| map.matrix3.row(row).extend(map.translation[row]).as_vec4().to_array())
}

/// The target displacement of a hold's points after the step: `target(rest) + keep u`, along the world's axes.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub target: DAffine3,
    /// The share of the gap to the target that is left for later steps.
    pub keep: f64,
    /// m / (K kick dt), and 0 for an exact hold. A point goes 1 / (1 + slack) of the way there, which is the penalty
    /// taken at the end of the step: stable at any stiffness.
    pub compliance: f64,
}

/// Sums over a state, with relative masses and stiffnesses.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    /// The sum of m u.
    pub moment: DVec3,
    /// The sum of m v^2.
    pub kinetic: f64,
    /// Twice the energy of the springs and cells.
    pub elastic: f64,
    /// How many cells are inside out.
    pub inverted: usize,
    /// The greatest squared speed of a point relative to the next along an axis.
    pub relative_speed_squared: f64,
    /// The force from each collider in the last step.
    pub collider_forces: Vec<DVec3>,
    /// For each hold, then each gauge.
    pub groups: Vec<GroupTotals>,
}

/// Sums over the points of a hold or gauge.
#[derive(Clone, Copy, Debug, Default)]
pub struct GroupTotals {
    pub displacement: DVec3,
    /// The hold's force in the last step, along the world's axes.
    pub force: DVec3,
    /// The torque of that force about the grid's origin, along the world's axes.
    pub torque: DVec3,
    /// Von Mises stress times the volume of a cell, for a gauge.
    pub stress: f64,
}

/// The side by which a point entered a collider, as a whole number that an `f32` holds exactly; 0 is none.
/// Mirrored by `pack_side` in `shaders/spring_contact.wgsl`.
pub fn pack_side(collider: usize, normal: DVec3) -> f32 {
    let digits = (normal * 31.0 + 32.0).round().as_uvec3();
    ((collider as u32 + 1) << 18 | digits.x << 12 | digits.y << 6 | digits.z) as f32
}

/// The remembered normal, if it belongs to this collider.
pub fn unpack_side(side: f32, collider: usize) -> Option<DVec3> {
    let side = side as u32;
    let digit = |shift: u32| f64::from(side >> shift & 63) - 32.0;
    (side >> 18 == collider as u32 + 1).then(|| DVec3::new(digit(12), digit(6), digit(0)).normalize())
}
