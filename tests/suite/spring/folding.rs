//! Lattices that are crushed.

use super::*;
use pliant::body::Gauge;
use pliant::mesh::{Key, moulds};

const YOUNG: f64 = 3e4;

fn has_folded(body: &SpringBody) -> bool {
    let status = body.frame().status;
    let says_so = status.notes.iter().any(|note| note.contains("folded"));
    assert_eq!(says_so, status.convergence.is_some_and(|convergence| convergence.inverted > 0));
    says_so
}

fn energy(body: &SpringBody) -> f64 {
    number(body, "kinetic_energy") + number(body, "elastic_energy") + number(body, "potential_energy")
}

/// One inverted cell of these lattices, with the springs around it, stores ten times the bound.
#[track_caller]
fn assert_unfolded(body: &SpringBody) {
    let stored = number(body, "elastic_energy") / (YOUNG * body.lattice().volume());
    assert!(!has_folded(body) && stored < 2e-4, "{stored}: {:?}", body.frame().status.notes);
}

fn cube(rotate: DVec3) -> Lattice {
    block([6; 3], 0.01, DVec3::Y * if rotate == DVec3::ZERO { 0.03 } else { 0.055 }, rotate)
}

fn moves(keys: &[(f64, f64)]) -> Vec<Key> {
    keys.iter().map(|&(time, down)| Key { time, translate: DVec3::NEG_Y * down, ..Key::default() }).collect()
}

#[test]
fn a_material_springs_back_from_any_landing_and_gains_no_energy() {
    let oblong = Lattice::from_box(DVec3::splat(0.06), [4, 9, 6], DVec3::ONE, Pose::default()).unwrap();
    let jelly = Lattice::filling(&moulds::jelly(0.04, 0.06), 500).unwrap();
    for lattice in [cube(DVec3::ZERO), cube(DVec3::new(30.0, 10.0, 40.0)), oblong, jelly] {
        // Sound travels at 6 m/s in it.
        for (speed, damping) in [(3.0, None), (10.0, None), (30.0, None), (5.0, Some(1e-4))] {
            let floor = collider(Solid::Plane, DVec3::Y * lattice.mesh().bounds().low.y);
            let parameters = Parameters { velocity: DVec3::NEG_Y * speed, ..material(YOUNG, damping) };
            let mut body =
                body(&lattice, parameters, &Conditions { colliders: vec![floor], ..Conditions::default() }, None);
            let start = energy(&body);
            for frame in 1..=100 {
                body.advance(f64::from(frame) * 5e-4, &()).unwrap();
                assert!(energy(&body) < 1.02 * start, "{speed} m/s, frame {frame}: {} of {start}", energy(&body));
            }
            body.set_parameters(material(YOUNG, Some(2e-3))).unwrap();
            play(&mut body, 4..=30);
            // It may spin, and that stretches it.
            let stored = number(&body, "elastic_energy");
            assert!(!has_folded(&body) && stored < 0.03 * number(&body, "kinetic_energy"), "{speed} m/s: {stored}");
        }
    }
}

#[test]
fn a_material_springs_back_from_a_handle_that_turns_it_inside_out() {
    let lattice = cube(DVec3::ZERO);
    for gpu in back_ends() {
        let mut handle = Hold { active: [0.0, 0.1], ..hold(&lattice, 1, "top", side(&lattice, Side::HighY)) };
        handle.motion.keys = moves(&[(0.0, 0.0), (0.08, 0.09)]);
        let holds = vec![hold(&lattice, 0, "base", side(&lattice, Side::LowY)), handle];
        let mut body = body(&lattice, material(YOUNG, Some(1e-3)), &Conditions { holds, ..Conditions::default() }, gpu);
        play(&mut body, 1..=5);
        assert!(has_folded(&body));
        play(&mut body, 6..=50);
        assert_unfolded(&body);
    }
}

#[test]
fn a_material_springs_back_from_a_plate_that_flattens_it() {
    let (lattice, mut plate) = (cube(DVec3::ZERO), collider(Solid::Plane, DVec3::Y * 0.06));
    plate.rest.world_from_own = DQuat::from_rotation_x(std::f64::consts::PI);
    plate.motion.keys = moves(&[(0.0, 0.0), (0.2, 0.06), (0.4, -0.1)]);
    let mut body = body(&lattice, material(YOUNG, None), &falling([collider(Solid::Plane, DVec3::ZERO), plate]), None);
    play(&mut body, 1..=12);
    assert!(number(&body, "center.y") < 0.005);
    play(&mut body, 13..=90);
    assert_unfolded(&body);
}

/// One cell between two handles, squeezed to `share` of its height and at rest there.
fn squeezed(share: f64, gpu: Option<Gpu>) -> SpringBody {
    let lattice = Lattice::from_box(DVec3::new(0.012, 0.01, 0.011), [1; 3], DVec3::ONE, Pose::default()).unwrap();
    let mut top = hold(&lattice, 1, "top", side(&lattice, Side::HighY));
    top.motion.keys = moves(&[(0.0, 0.0), (0.01, 0.01 * (1.0 - share))]);
    let gauges = vec![Gauge { name: "all".into(), nodes: (0..8).collect() }];
    let holds = vec![hold(&lattice, 0, "base", side(&lattice, Side::LowY)), top];
    let mut body = body(&lattice, material(YOUNG, None), &Conditions { holds, gauges, ..Conditions::default() }, gpu);
    play(&mut body, 1..=1);
    body
}

#[test]
fn a_crushed_cells_force_is_the_slope_of_its_energy() {
    for (share, gpu) in [0.9, 0.5, 0.2, -0.4].into_iter().flat_map(|share| back_ends().map(move |gpu| (share, gpu))) {
        let [less, here, more] = [0.01, 0.0, -0.01].map(|change| squeezed(share + change, gpu.clone()));
        let slope = (number(&more, "elastic_energy") - number(&less, "elastic_energy")) / 2e-4;
        assert!(slope > 0.0);
        assert_near(-number(&here, "top.force.y"), slope, 2e-3);
        assert_near(number(&here, "all.von_mises"), number(&squeezed(share, None), "all.von_mises"), 1e-3);
    }
}

#[test]
fn the_gpu_crushes_a_material_as_the_cpu_does() {
    let Some(gpu) = gpu() else { return };
    // With gravity the kernels take the plain form of the extensions, and without it the fine one.
    for gravity in [GRAVITY, DVec3::ZERO] {
        let lattice = block([40, 6, 35], 0.01, DVec3::Y * 0.035, DVec3::new(1.0, 0.0, 1.0));
        let parameters = Parameters { velocity: DVec3::NEG_Y * 12.0, ..material(YOUNG, Some(2e-4)) };
        let parameters = Parameters {
            contact: pliant::contact::ContactSettings { ks: Some(3e3), kd: None, mu: None },
            ..parameters
        };
        let [on_cpu, on_gpu] = [None, Some(gpu.clone())].map(|gpu| {
            let mut body = body(&lattice, parameters, &Conditions { gravity, ..on_ground() }, gpu);
            body.advance(2e-3, &()).unwrap();
            body
        });
        let strain = on_cpu.frame().state.field(2).unwrap().into_iter().fold(0.0, f64::max);
        assert!(on_gpu.is_on_gpu() && strain > 0.5, "{strain}");
        assert!(gap(&positions(&on_cpu), &positions(&on_gpu)) < 1e-5);
        assert_near(number(&on_gpu, "elastic_energy"), number(&on_cpu, "elastic_energy"), 1e-3);
    }
}

#[test]
fn the_number_of_threads_changes_no_bit_of_a_crush() {
    let lattice = block([30, 9, 30], 0.01, DVec3::Y * 0.05, DVec3::new(1.0, 0.0, 1.0));
    let results = [1, 3].map(|threads| {
        let parameters = Parameters { velocity: DVec3::NEG_Y * 12.0, ..material(YOUNG, Some(2e-4)) };
        let mut body = body(&lattice, parameters, &on_ground(), None);
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| body.advance(4e-3, &()).unwrap());
        positions(&body)
    });
    assert!(results[0] == results[1]);
}

#[test]
fn plain_springs_stay_folded_and_say_so() {
    for gpu in back_ends() {
        let parameters = Parameters { velocity: DVec3::NEG_Y * 8.0, ..springs(100.0, 0.05, 0.3) };
        let mut body = body(&cube(DVec3::ZERO), parameters, &on_ground(), gpu);
        assert!(!has_folded(&body));
        play(&mut body, 1..=20);
        assert!(has_folded(&body));
    }
}
