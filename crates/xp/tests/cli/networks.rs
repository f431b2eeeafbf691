//! ONNX models as extractors. `scripts/onnx_fixtures.py` writes the models and onnxruntime's answers.

use itertools::Itertools;
use ndarray::Array2;

use crate::{Lab, repository};

const SPEC: &str = "[base]\ndataset = \"faces\"\ntrain = 2\nmethod = \"face\"\nface.extractor = \"onnx\"\n\
    onnx.model = \"tiny.onnx\"\nonnx.channels = \"bgr\"\nonnx.mean = \"100,110,120\"\nonnx.scale = 0.0078125\n";

fn lab() -> Lab {
    let lab = Lab::with_spec(SPEC);
    for entry in std::fs::read_dir(repository().join("crates/xp/tests/models")).unwrap().flatten() {
        std::fs::copy(entry.path(), lab.path(&format!("data/models/{}", entry.file_name().display()))).unwrap();
    }
    for image in 0..16 {
        let level =
            |x: u32, y: u32, plane: u32| ((image / 4 + 1) * (7 * x + 13 * y + 29 * plane + x * y) + image * x) as u8;
        let picture = image::RgbImage::from_fn(8, 12, |x, y| [0, 1, 2].map(|plane| level(x, y, plane)).into());
        picture.save(lab.path(&format!("faces/s{}/{}.png", image / 4, image % 4))).unwrap();
    }
    lab
}

#[test]
fn features_are_onnxruntimes_in_either_layout() {
    let lab = lab();
    let expected =
        lab.read("data/models/expected.txt").split_whitespace().map(|word| word.parse().unwrap()).collect_vec();
    for model in ["tiny", "channels-last"] {
        lab.ok(&format!("export s.toml features --set onnx.model={model}.onnx --out {model}"));
        let ours: Array2<f32> =
            ndarray_npy::read_npy(lab.path(&format!("{model}/s/export/features/face.npy"))).unwrap();
        assert!(
            ours.iter().zip_eq(&expected).all(|(ours, theirs): (&f32, &f32)| (ours - theirs).abs() < 1e-4),
            "{ours}"
        );
    }
}

#[test]
fn another_fusion_embeds_nothing_again_and_another_model_does() {
    let lab = lab();
    lab.ok("run s.toml").says(&["embedded 16 crops"]);
    let fused = "run s.toml --set method=[\"score\",\"ffo2\",\"concat\"] --set periocular.extractor=lbp";
    assert!(!lab.ok(fused).says(&["3 computed"]).stderr.contains("embedded"));
    std::fs::copy(lab.path("data/models/channels-last.onnx"), lab.path("data/models/tiny.onnx")).unwrap();
    lab.ok("run s.toml").says(&["embedded 16 crops", "1 computed"]);
}

#[test]
fn a_model_that_cannot_serve_is_refused_by_its_operator_or_shape() {
    let lab = lab();
    lab.xp("run s.toml --set onnx.model=unknown-operator.onnx").exits(1).says(&["Sparkle"]);
    lab.xp("run s.toml --set onnx.model=no-images.onnx").exits(1).says(&["[any, 288]"]);
    lab.xp("run s.toml --set face.size=20x20").exits(1).says(&["12x8, not 20x20"]);
    lab.xp("run s.toml --set onnx.model=expected.txt").exits(1).says(&["cannot load the model", "expected.txt"]);
}

#[test]
fn a_model_is_found_from_an_extending_spec_and_a_recognizer_notices_another() {
    let lab = lab();
    lab.write("elsewhere/child.toml", "extends = \"../s.toml\"\n");
    lab.ok("fit elsewhere/child.toml -o r");
    lab.ok("identify r faces/s2/3.png --threshold none").prints(&["faces/s2/3.png: s2"]);
    std::fs::copy(lab.path("data/models/channels-last.onnx"), lab.path("data/models/tiny.onnx")).unwrap();
    lab.xp("identify r faces/s2/3.png").exits(1).says(&["is not the model that r was fitted with"]);
}
