//! Drops a soft body on the ground in Rapier, for `benches/peers/drop_peer.py`.
//!
//! The first line of input is a `Job` in JSON. Each further line asks for a frame, and is answered by a line of JSON:
//! the seconds that its steps took, and the points.

use cpu_time::ProcessTime;
use rapier3d::prelude::*;
use serde::Deserialize;
use std::error::Error;
use std::time::Instant;

#[derive(Deserialize)]
struct Job {
    points: Vec<[Real; 3]>,
    tets: Vec<[u32; 4]>,
    masses: Vec<Real>,
    young: Real,
    poisson: Real,
    friction: Real,
    gravity: Real,
    /// The thickness of the body's surface. The ground is lower by as much.
    skin: Real,
    fps: Real,
    threads: usize,
    settings: Settings,
}

/// `RapierSettings` in drop_peer.py says what these mean.
#[derive(Deserialize)]
struct Settings {
    fem: bool,
    neo_hookean: bool,
    steps: usize,
    substeps: usize,
    iterations: usize,
    relaxations: usize,
    factorized: bool,
    length_unit: Real,
    damping_ratio: Real,
    settling: Real,
}

fn world(job: &Job) -> (PhysicsWorld, SoftBodyHandle) {
    let settings = &job.settings;
    let mut world = PhysicsWorld::new();
    world.gravity = Vector::NEG_Y * job.gravity;
    let parameters = &mut world.integration_parameters;
    parameters.dt = 1.0 / (job.fps * settings.steps as Real);
    parameters.num_solver_iterations = settings.substeps;
    parameters.num_internal_stabilization_iterations = settings.relaxations;
    parameters.length_unit = settings.length_unit;
    let soft = &mut parameters.soft_bodies;
    soft.max_extra_substeps = 0;
    soft.fem.max_linear_iterations = settings.iterations;
    soft.fem.max_dense_dofs = if settings.factorized { usize::MAX } else { 0 };
    // One convex body cannot tangle.
    soft.recovery.inverted_cell_detection = false;
    soft.recovery.self_crossing_detection = false;
    soft.recovery.cross_body_detection = false;
    soft.recovery.overlap_constraints = false;

    let ground = ColliderBuilder::new(SharedShape::halfspace(Vector::Y)).translation(Vector::NEG_Y * job.skin);
    world.insert_collider(ground.friction(job.friction), None);
    let body = SoftBodyBuilder::new(job.points.iter().copied().map(Vector::from).collect())
        .cells(job.tets.clone())
        .masses(job.masses.clone())
        .material(SoftBodyMaterial {
            young_modulus: job.young,
            poisson_ratio: job.poisson,
            elastic_damping_ratio: settings.damping_ratio,
            deformation_damping: settings.settling,
            ..Default::default()
        })
        .cell_model(if settings.neo_hookean { SoftBodyCellModel::NeoHookean } else { SoftBodyCellModel::Corotational })
        .solver(if settings.fem { SoftBodySolver::Fem } else { SoftBodySolver::Constraints })
        .additional_pgs_iterations(if settings.fem { 0 } else { settings.iterations - 1 })
        .particle_radius(job.skin)
        .surface_collider(ColliderBuilder::ball(job.skin).friction(job.friction));
    let handle = world.insert_soft_body(body);
    (world, handle)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut lines = std::io::stdin().lines();
    let job: Job = serde_json::from_str(&lines.next().ok_or("expected a job")??)?;
    // This thread is in the pool, so that a run on one thread hands nothing over.
    rayon::ThreadPoolBuilder::new().num_threads(job.threads).use_current_thread().build_global()?;
    let (mut world, handle) = world(&job);
    for _ in lines {
        let (processor, wall) = (ProcessTime::now(), Instant::now());
        for _ in 0..job.settings.steps {
            world.step();
        }
        let time = if job.threads == 1 { processor.elapsed() } else { wall.elapsed() };
        let points: Vec<_> = world.soft_bodies[handle].particle_positions().map(|point| point.to_array()).collect();
        println!("{}", serde_json::to_string(&(time.as_secs_f64(), points))?);
    }
    Ok(())
}
