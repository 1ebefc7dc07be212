//! The same motion on any back end, with any number of threads, and after a rewind.

use super::*;
use crate::support::limited_gpu;
use pliant::body::{Firmness, Gauge, Load, LoadSize};
use pliant::frame::Nodes;
use pliant::mesh::{Figure, Key, moulds};

/// A spinning jelly that is held, pulled and measured, and meets every kind of collider.
fn busy(resolution: usize, gpu: Option<Gpu>) -> SpringBody {
    let lattice = Lattice::filling(&moulds::jelly(0.1, 0.12), resolution).unwrap();
    let (mesh, left) = (lattice.mesh(), side(&lattice, Side::LowX));
    let mut handle = Hold { firmness: Firmness::Grip(3.0), ..hold(&lattice, 0, "top", side(&lattice, Side::HighY)) };
    handle.motion.keys = vec![Key::default(), Key { time: 0.1, translate: DVec3::X * 0.01, rotate: DVec3::Y * 20.0 }];
    let colliders = [
        collider(Solid::Plane, DVec3::Y * -0.0601),
        collider(Solid::Sphere { radius: 0.03 }, DVec3::new(0.131, -0.05, 0.0)),
        collider(Solid::Capsule { radius: 0.02, half_length: 0.1 }, DVec3::new(0.0, 0.0, 0.121)),
        collider(Solid::Box { half_size: DVec3::new(0.2, 0.2, 1e-6) }, DVec3::Z * -0.1001),
    ];
    let conditions = Conditions {
        holds: vec![handle],
        loads: Load::spread(LoadSize::Force(DVec3::X * 0.3), &left, &mesh.points, &mesh.boundary())
            .into_iter()
            .collect(),
        gauges: vec![Gauge { name: "left".into(), nodes: left }],
        ..falling(colliders)
    };
    body(&lattice, Parameters { angular_velocity: DVec3::Y, ..material(4e3, None) }, &conditions, gpu)
}

#[test]
fn the_gpu_gives_what_the_cpu_does() {
    let Some(gpu) = gpu() else { return };
    let [on_cpu, on_gpu] = [None, Some(gpu)].map(|gpu| {
        let mut body = busy(1500, gpu);
        play(&mut body, 1..=5);
        body
    });
    assert!(gap(&positions(&on_cpu), &positions(&on_gpu)) < 3e-6);
    let (expected, found) = (on_cpu.frame(), on_gpu.frame());
    for ((name, a), (other, b)) in expected.measurements.0.iter().zip(&found.measurements.0) {
        let whole = name.rsplit_once('.').and_then(|(stem, _)| expected.measurements.vector(stem));
        assert!(name == other && (a - b).abs() <= 5e-3 * whole.map_or(a.abs(), DVec3::length), "{name}: {a}, {b}");
    }
    assert!(expected.collider_forces.iter().filter(|force| force.length() > 0.0).count() > 1);
    assert!(gap(&expected.collider_forces, &found.collider_forces) < 5e-3 * G * on_cpu.constants().mass);
    let picked = [&expected, &found].map(|frame| frame.state.displacements(&[700, 3, 700]).unwrap());
    assert!(gap(&picked[0], &picked[1]) < 3e-6 && found.state.displacements(&[]).unwrap().is_empty());
    for channel in expected.state.fields().iter().flat_map(|field| field.channels()) {
        let [host, device] = [&expected, &found].map(|frame| frame.state.paint(Some(&channel)).unwrap());
        let ([low, high], range) = (host.range.unwrap(), device.range.unwrap());
        assert!((range[0] - low).abs() + (range[1] - high).abs() < 1e-2 * (high - low), "{}", channel.name());
        assert!(
            matches!(device.nodes, Nodes::Device(_)) && gap(&host.bounds.corners(), &device.bounds.corners()) < 3e-6
        );
    }
}

#[test]
fn the_gpu_gives_what_the_cpu_does_across_many_tiles() {
    let Some(gpu) = gpu() else { return };
    let lattice = block([170, 9, 300], 0.01, DVec3::Y * 0.045, DVec3::Y * 30.0);
    let parameters =
        Parameters { dt: Some(2e-4), angular_velocity: DVec3::new(0.3, 0.5, 0.2), ..material(1e4, Some(1e-4)) };
    let parameters = Parameters {
        contact: pliant::contact::ContactSettings { ks: Some(100.0), kd: Some(0.0), mu: None },
        ..parameters
    };
    let [on_cpu, on_gpu] = [None, Some(gpu)].map(|gpu| {
        let mut body = body(&lattice, parameters, &on_ground(), gpu);
        body.advance(2e-3, &()).unwrap();
        body
    });
    assert!(on_gpu.is_on_gpu() && gap(&positions(&on_cpu), &positions(&on_gpu)) < 1e-6);
    assert_near(number(&on_gpu, "contact_force.y"), number(&on_cpu, "contact_force.y"), 1e-3);
}

#[test]
fn the_cpu_skips_empty_slots_and_no_spring() {
    let Some(gpu) = gpu() else { return };
    let lattice = Lattice::filling(&Figure::Octopus.surface(0.3), 6000).unwrap();
    let parameters = Parameters { angular_velocity: DVec3::new(30.0, 50.0, 20.0), ..material(1e4, Some(1e-4)) };
    let [on_cpu, on_gpu] = [None, Some(gpu)].map(|gpu| {
        let mut body = body(&lattice, parameters, &Conditions::default(), gpu);
        body.advance(0.01, &()).unwrap();
        body
    });
    assert!(gap(&positions(&on_cpu), &positions(&on_gpu)) < 3e-6);
    assert_near(number(&on_cpu, "elastic_energy"), number(&on_gpu, "elastic_energy"), 1e-3);
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let results = [1, 2, 5].map(|threads| {
        let mut body = busy(6000, None);
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| play(&mut body, 1..=2));
        (positions(&body), body.frame().measurements.0)
    });
    assert!(results[0] == results[1] && results[0] == results[2]);
}

#[test]
fn a_checkpoint_replays_exactly_and_frames_stay_as_they_were() {
    for gpu in back_ends() {
        let mut body = busy(300, gpu);
        play(&mut body, 1..=2);
        let (checkpoint, frame) = (body.checkpoint(), body.frame());
        let shown = frame.state.field(0).unwrap();
        play(&mut body, 3..=10);
        let expected = (positions(&body), body.frame().measurements.0);
        body.restore(&checkpoint);
        assert_eq!(body.frame().measurements.0, frame.measurements.0);
        play(&mut body, 2..=10);
        assert!(expected == (positions(&body), body.frame().measurements.0) && shown == frame.state.field(0).unwrap());
    }
}

#[test]
fn a_run_survives_a_change_of_back_end_and_a_lost_device() {
    let Some(gpu) = fresh_gpu() else { return };
    let (mut plain, mut switched) = (busy(300, None), busy(300, None));
    for (frame, device) in [(1, Some(&gpu)), (2, None), (3, Some(&gpu)), (4, Some(&gpu))] {
        switched.set_gpu(device.cloned()).unwrap();
        play(&mut switched, frame..=frame);
    }
    let stranded = switched.frame();
    gpu.device.destroy();
    assert!(stranded.state.field(0).is_err() && stranded.state.paint(None).is_err());
    switched.advance(5.0 / 60.0, &()).unwrap();
    play(&mut plain, 1..=5);
    assert!(!switched.is_on_gpu() && switched.frame().status.notes.iter().any(|note| note.contains("CPU")));
    assert!(gap(&positions(&plain), &positions(&switched)) < 3e-6 && switched.set_gpu(Some(gpu)).is_err());
}

#[test]
fn a_lattice_too_large_for_the_device_is_told_so() {
    let Some(gpu) = limited_gpu(|limits| limits.max_storage_buffer_binding_size = 4096) else { return };
    let mut body = busy(300, None);
    assert!(body.set_gpu(Some(gpu)).unwrap_err().message().contains("too large"));
    play(&mut body, 1..=1);
}

#[test]
fn a_kernel_that_does_not_compile_leaves_the_device_usable() {
    let Some(gpu) = limited_gpu(|limits| limits.max_compute_invocations_per_workgroup = 128) else { return };
    let mut body = busy(300, None);
    let cause = body.set_gpu(Some(gpu.clone())).unwrap_err();
    assert!(cause.message().contains("128") && gpu.check().is_ok(), "{cause}");
    play(&mut body, 1..=1);
}

#[test]
fn a_step_that_the_device_refuses_is_taken_on_the_cpu() {
    let Some(gpu) = limited_gpu(|limits| limits.max_uniform_buffer_binding_size = 512) else { return };
    let (mut plain, mut refused) = (busy(300, None), busy(300, Some(gpu.clone())));
    assert!(refused.is_on_gpu());
    refused.advance(1.0 / 60.0, &()).unwrap();
    play(&mut plain, 1..=1);
    assert!(gpu.check().is_ok() && refused.frame().status.notes.iter().any(|note| note.contains("CPU")));
    assert!(positions(&plain) == positions(&refused));
}
