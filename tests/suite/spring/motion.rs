//! Springs and stepping, against a plain reference and closed forms.

use super::*;
use pliant::body::{Observer, SolveError};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The textbook lattice in f64: the positions after `steps` steps, and the springs' energy there.
fn reference(rest: &[DVec3], spacing: f64, parameters: Parameters, pinned: &[u32], steps: usize) -> (Vec<DVec3>, f64) {
    let (Substance::Springs { ks, kd, mass }, Some(dt)) = (parameters.substance, parameters.dt) else { unreachable!() };
    let all = || 0..rest.len();
    let pairs = all().flat_map(|i| (0..i).map(move |j| (i, j, rest[i].distance(rest[j]))));
    let pairs: Vec<_> = pairs.filter(|pair| pair.2 < 1.8 * spacing).collect();
    let free: Vec<f64> = all().map(|i| f64::from(!pinned.contains(&(i as u32)))).collect();
    let acceleration = |x: &[DVec3], v: &[DVec3]| {
        let mut a = vec![GRAVITY; x.len()];
        for &(i, j, length) in &pairs {
            let (n, distance) = (x[j] - x[i]).normalize_and_length();
            let pull = (ks * (distance - length) + kd * (v[j] - v[i]).dot(n)) * n * x.len() as f64 / mass;
            a[i] += pull;
            a[j] -= pull;
        }
        all().map(|i| a[i] * free[i]).collect::<Vec<_>>()
    };
    let center = rest.iter().sum::<DVec3>() / rest.len() as f64;
    let v: Vec<_> =
        all().map(|i| (parameters.velocity + parameters.angular_velocity.cross(rest[i] - center)) * free[i]).collect();
    let (mut x, a) = (rest.to_vec(), acceleration(rest, &v));
    let mut previous: Vec<_> = all().map(|i| x[i] - v[i] * dt + a[i] * dt * dt / 2.0).collect();
    for _ in 0..steps {
        let a = acceleration(&x, &all().map(|i| (x[i] - previous[i]) / dt).collect::<Vec<_>>());
        (x, previous) = (all().map(|i| 2.0 * x[i] - previous[i] + a[i] * dt * dt).collect(), x);
    }
    let energy = pairs.iter().map(|&(i, j, length)| ks / 2.0 * (x[i].distance(x[j]) - length).powi(2)).sum();
    (x, energy)
}

fn check_against_reference(lattice: &Lattice, pinned: Arc<[u32]>, ks: f64, spin: DVec3, gpu: Option<Gpu>) {
    let mass = 0.01 * lattice.point_count() as f64;
    let velocity = DVec3::new(0.15, -0.1, 0.2);
    let parameters = Parameters { dt: Some(2e-4), velocity, angular_velocity: spin, ..springs(ks, 0.1, mass) };
    let conditions = Conditions { holds: vec![hold(lattice, 0, "pin", pinned.clone())], ..falling([]) };
    let mut body = body(lattice, parameters, &conditions, gpu);
    (1..=5).for_each(|frame| body.advance(f64::from(frame) / 50.0, &()).unwrap());
    let (expected, energy) = reference(&lattice.mesh().points, 0.02, parameters, &pinned, 500);
    assert!(gap(&positions(&body), &expected) < 2e-5 * lattice.mesh().bounds().diagonal());
    assert_near(number(&body, "elastic_energy"), energy, 2e-3);
    assert_near(number(&body, "dt"), 2e-4, 1e-9);
}

#[test]
fn a_swinging_block_matches_the_reference() {
    for (cells, gpu) in
        [[12, 3, 18], [1, 1, 1], [2, 37, 4], [6, 5, 7]].into_iter().flat_map(|c| back_ends().map(move |g| (c, g)))
    {
        let lattice = centred(cells, 0.02);
        check_against_reference(&lattice, side(&lattice, Side::LowX), 600.0, DVec3::ZERO, gpu);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn any_turned_and_spinning_block_matches_the_reference(
        cells in prop::array::uniform3(1..9u32),
        rotate in prop::array::uniform3(-90.0..90.0f64),
        spin in prop::array::uniform3(-3.0..3.0f64),
        ks in 300.0..900.0f64,
    ) {
        let lattice = block(cells, 0.02, DVec3::Y, rotate.into());
        check_against_reference(&lattice, (0..=cells[2]).collect(), ks, spin.into(), None);
    }
}

#[test]
fn a_stiff_block_sags_in_inverse_proportion_however_little() {
    let lattice = centred([3, 5, 4], 0.1);
    let conditions = Conditions { holds: vec![hold(&lattice, 0, "pin", side(&lattice, Side::LowY))], ..falling([]) };
    let sag = |young: f64, gpu| {
        let pace = (1e7 / young).sqrt();
        let mut body = body(&lattice, material(young, Some(3e-3 * pace)), &conditions, gpu);
        body.advance(0.05 * pace, &()).unwrap();
        young * body.frame().state.displacements(&[119]).unwrap()[0].y
    };
    for gpu in back_ends() {
        assert_near(sag(1e13, gpu), sag(1e7, None), 3e-3);
    }
}

#[test]
fn small_steps_far_from_the_origin_lose_nothing() {
    let lattice = block([3; 3], 0.1, DVec3::new(30.0, 2.5, 0.0), DVec3::ZERO);
    let parameters = Parameters { dt: Some(1e-4), velocity: DVec3::X * 1e-3, ..springs(100.0, 0.01, 1.0) };
    for gpu in back_ends() {
        let mut body = body(&lattice, parameters, &falling([]), gpu);
        play(&mut body, 1..=60);
        assert_near(2.5 - number(&body, "center.y"), G / 2.0, 4e-4);
        assert_near(number(&body, "center.x") - 30.0, 1e-3, 0.01);
    }
}

#[test]
fn the_limit_is_the_textbook_one_and_a_longer_step_is_explained() {
    let lattice = centred([6; 3], 0.05);
    let conditions = Conditions { holds: vec![hold(&lattice, 0, "pin", side(&lattice, Side::HighY))], ..falling([]) };
    for (gpu, dt) in back_ends().flat_map(|gpu| [(gpu.clone(), 0.01), (gpu, 2.2e-4)]) {
        let parameters = Parameters { dt: Some(dt), ..springs(1e5, 0.5, 3.0) };
        let mut body = body(&lattice, parameters, &conditions, gpu);
        let limit = body.constants().limit;
        assert_near((limit * limit * 1e5 + 2.0 * limit * 0.5) * 52.0 / (3.0 * 3.0 / 343.0), 4.0, 1e-9);
        let before = positions(&body);
        let Err(SolveError::Diverged(cause)) = body.advance(1.0 / 60.0, &()) else { panic!("{dt} held") };
        assert_eq!(positions(&body), before);
        let advised = cause.split("`dt` to ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
        body.set_parameters(Parameters { dt: Some(advised), ..parameters }).unwrap();
        play(&mut body, 1..=5);
    }
}

#[test]
fn an_edit_keeps_the_motion() {
    let parameters = Parameters { velocity: DVec3::X, ..springs(100.0, 0.1, 1.0) };
    for gpu in back_ends() {
        let mut body = body(&centred([3; 3], 0.1), parameters, &falling([]), gpu);
        play(&mut body, 1..=10);
        body.set_parameters(material(1e6, None)).unwrap();
        assert!(body.set_parameters(springs(-1.0, 0.0, 1.0)).unwrap_err().to_string().contains("springs.ks"));
        assert_near(body.constants().mass, 27.0, 1e-6);
        play(&mut body, 11..=15);
        assert!(vector(&body, "center").distance(DVec3::X / 4.0 + GRAVITY / 32.0) < 1e-4);
    }
}

#[test]
fn a_long_advance_can_be_stopped_and_taken_up_again() {
    struct Stop;
    impl Observer for Stop {
        fn wants_stop(&self) -> bool {
            true
        }
    }
    let parameters = Parameters { dt: Some(1e-3), ..springs(100.0, 0.1, 1.0) };
    let mut body = body(&centred([2; 3], 0.1), parameters, &falling([]), None);
    assert_eq!(body.advance(1.0, &Stop), Err(SolveError::Interrupted));
    body.advance(1.0, &()).unwrap();
    assert_near(number(&body, "center.y"), -G / 2.0, 1e-4);
}
