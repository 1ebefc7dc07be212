//! Measured curves, as machines and spreadsheets save them.

use crate::support::{assert_near, seeded};
use pliant::error::InputError;
use pliant::material::bench::Stress;
use pliant::study::lab::{Curve, Specimen};
use proptest::prelude::*;

const SPECIMEN: Specimen = Specimen { length: Some(0.02), area: Some(4e-6) };

#[track_caller]
fn assert_is_the_curve(curve: Result<Curve, InputError>, text: &str) {
    let points = curve.unwrap_or_else(|cause| panic!("{cause} in {text:?}")).points;
    assert_eq!(points.len(), 3, "{text:?}");
    for (found, expected) in points.as_flattened().iter().zip([1.0, 0.0, 1.25, 312_500.0, 2.5, 1_250_000.0]) {
        assert_near(*found, expected, 1e-6);
    }
}

#[test]
fn every_way_of_saving_one_curve_gives_that_curve() {
    for text in [
        "stretch,stress\n1,0\n1.25,312500\n2.5,1.25e6\n",
        "1 0\n1.25   312500\n 2.5 1250000",
        "# stretch stress [kPa]\n1 0\n1.25 312.5\n2.5 1250",
        "Stress against strain, run 4\r\r\"STRESS (MPa)\",Strain\r1.25,1.5\r0.3125,0.25\r0,0\r",
        "sep=;\nZugversuch;;\n;;\nZeit;Dehnung;Spannung\ns;%;N/mm²\n0;0;0\n1;25,0;0,3125\n;;\n2;150;1,25\n",
        "Strain;Stress (Pa)\n0,000;0\n0,250;312.500\n1,500;1.250.000\n",
        "Strain\tStress/kPa\n0%\t0\n25 %\t312,5\n150%\t1\u{a0}250\n",
        "strain_pct,stress_kpa\n0,0\n10,NA\n25,312.5\n150,\"1,250.0\"\nMean,520.8\n",
        "Specimen,Strain at break (%),Max stress (MPa)\n1,150,1.25\n\nTime,Extension,Load,Tensile strain,Tensile stress,\
         True stress\n(s),(mm),(N),(mm/mm),(MPa),(MPa)\n0,0,0,0,0,0\n1,5,1.25,0.25,0.3125,0.39\n6,30,5,1.5,1.25,3.1\nMax,30,5,1.5,1.25,3.1",
        "Time,Strain,Stress (K Pa)\n#DIV/0!,0,0\n# paused\n1,0.25,312.5\n2,1.5,1250",
        "Displacement (mm),Force (kN)\n0,0\n5,0.00125\n30,0.005\n",
        "True strain,Stress (psi)\n0,0\n0.22314355,45.324293\n0.91629073,181.29717\n",
        "Elongation (%),Stress (MPa)\n0,0\n25,0.3125\n150,1.25\n151,0.3\n152,0.001\n",
    ] {
        assert_is_the_curve(Curve::parse(text, SPECIMEN), text);
    }
    assert_eq!(Curve::parse("λ;Cauchy stress\n1;0\n2;5", SPECIMEN).unwrap().stress, Stress::True);
}

#[test]
fn the_bytes_may_be_utf_16_or_a_windows_code_page() {
    let (folder, text) =
        (tempfile::tempdir().unwrap(), "Dehnung (%)\tSpannung (N/mm²)\r\n0\t0\r\n25\t0,3125\r\n150\t1,25");
    let marked = format!("\u{feff}{text}");
    let wide = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [marked.into_bytes(), wide, text.chars().map(|letter| letter as u8).collect()] {
        std::fs::write(folder.path().join("c.csv"), bytes).unwrap();
        assert_is_the_curve(Curve::read(&folder.path().join("c.csv"), SPECIMEN), text);
    }
}

#[test]
fn what_is_ambiguous_or_broken_is_refused_with_its_cause() {
    for (text, cause) in [
        ("", "headings"),
        ("a,b\n1,0\n2,5\n", "headings"),
        ("0,0\n0.5,10\n", "`Strain`"),
        ("0.1,1\n0.5,10\n", "no stretch"),
        ("strain,stress\n0,0\n\n250,3\n", "line 4: a strain of 250"),
        ("strain,stress\n0,0\n0,5,1,2\n", "decimal commas"),
        ("strain;stress\n0;0\n1;1.234\n", "line 3: `1.234` may have"),
        ("strain;stress\n0,5;1\n0.7;2\n", "line 3: `0.7` has another"),
        ("strain,stress\n0,0\n0.1,oops\n0.2,3\n", "line 3: `oops` is not"),
        ("strain,stress (atm)\n0,0\n1,2\n", "`atm`"),
        ("Weg (mm);Spannung (MPa)\n0;0\n1;2\n", "`length`"),
        ("Strain,Load (N)\n0,0\n1,2\n", "`area`"),
        ("strain,stress A,stress B\n0,0,0\n1,2,3\n", "either"),
        ("strain,stress\n0,0\n1,2\nstrain,stress\n0,0\n1,3\n", "lines 1 and 4"),
        ("strain,stress\n0,0\n-0.2,5\n", "negative in compression"),
        ("strain,stress\n1,1\n", "two points"),
    ] {
        let refusal = Curve::parse(text, Specimen::default()).expect_err(text);
        assert!(refusal.message().contains(cause), "{text:?}: {refusal}");
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn no_file_panics(text in "(strain[,; ]stress\n)?([,;\t \n\"%#(.-]|[0-9][,;][0-9]\n|1e308|λ|stress|strain|NA){0,24}") {
        if let Ok(curve) = Curve::parse(&text, SPECIMEN) {
            prop_assert!(curve.points.as_flattened().iter().all(|value| value.is_finite()));
        }
    }
}
