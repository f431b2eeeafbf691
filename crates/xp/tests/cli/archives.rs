//! Matrices in `.mat` and `.npz` files. `scripts/array_fixtures.py` writes those.

use std::fs;

use crate::{Lab, repository};

fn lab() -> Lab {
    let lab =
        Lab::with_spec("[base]\ndataset = \"plain.mat:gnd\"\ntrain = 2\nviews = \"x\"\nx.features = \"values.csv\"\n");
    for entry in fs::read_dir(repository().join("crates/xp/tests/arrays")).unwrap().flatten() {
        fs::copy(entry.path(), lab.path(entry.file_name().to_str().unwrap())).unwrap();
    }
    lab
}

#[test]
fn every_kind_of_array_gives_the_result_of_the_same_numbers_as_text() {
    let lab = lab();
    let expected = lab.matches("s.toml");
    assert_eq!(expected.len(), 8);
    for file in ["plain.mat", "compressed.mat", "compressed.npz"] {
        for array in ["float64", "float32", "int8", "int32", "int64"] {
            assert_eq!(
                lab.matches(&format!("s.toml --set x.features={file}:{array} --set dataset={file}:gnd")),
                expected
            );
        }
    }
    assert_eq!(lab.matches("s.toml --set x.features=single.npz"), expected);
}

#[test]
fn what_cannot_be_read_says_how_to_go_on() {
    let lab = lab();
    let mut hdf5 = b"MATLAB 7.3 MAT-file".to_vec();
    hdf5.resize(124, b' ');
    lab.write("new.mat", [&hdf5[..], b"\0\x02IM", &[0; 384], b"\x89HDF"].concat());
    for (path, words) in [
        ("new.mat:fea", "'-v7'"),
        ("plain.mat", "\"plain.mat:"),
        ("compressed.npz:flaot32", "did you mean `float32`?"),
        ("compressed.mat:sparse", "full(sparse)"),
        ("compressed.mat:complex", "is complex"),
        ("plain.mat:cells", "a cell"),
    ] {
        lab.xp(&format!("run s.toml --set x.features={path}")).exits(1).says(&[words]);
    }
    lab.xp("run s.toml --set dataset=plain.mat:int8").exits(1).says(&["single row or column"]);
}

#[test]
fn no_damage_to_an_archive_makes_it_panic() {
    let lab = lab();
    for file in ["plain.mat", "compressed.mat", "compressed.npz"] {
        let (whole, bad) = (fs::read(lab.path(file)).unwrap(), format!("bad-{file}"));
        for place in (120..whole.len()).step_by(whole.len() / 25) {
            let mut flipped = whole.clone();
            flipped[place] ^= 0xf7;
            for bytes in [&whole[..place], &flipped] {
                lab.write(&bad, bytes);
                let outcome = lab.xp(&format!("run s.toml --dry-run --set x.features={bad}:int64"));
                assert!(
                    outcome.code == Some(0) && bytes.len() == whole.len()
                        || outcome.code == Some(1) && outcome.stderr.contains(&bad),
                    "{}",
                    outcome.stderr
                );
            }
        }
    }
}
