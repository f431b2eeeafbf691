//! Any number of named views.

use itertools::Itertools;

use crate::files::with_matrix;
use crate::{FOLDER, Lab, SMALL, everyone, face, repository};

#[test]
fn a_views_name_does_not_matter_and_a_rectangle_is_the_region_that_it_spells() {
    let lab = Lab::with_spec(&format!("{SMALL}views = \"face+periocular+left-eye\"\nleft-eye.divisions = 3\n"));
    lab.write(
        "named.toml",
        format!(
            "{SMALL}views = \"Face + periocular + mine\"\nmine.region = \"-1, -0.5, 0, 0.30\"\nmine.divisions = 3\n"
        ),
    );
    let expected = lab.matches("s.toml");
    assert_eq!(lab.matches("named.toml"), expected);
    assert_eq!(lab.matches("named.toml --set mine.region=left-eye"), expected);
    for other in ["mine.region=right-eye", "mine.size=40x40", "views=face+periocular"] {
        assert_ne!(lab.matches(&format!("named.toml --set {other}")), expected, "{other}");
    }
    assert_eq!(lab.matches("named.toml --set views=mine"), lab.matches("s.toml --set method=left-eye"));
}

#[test]
fn the_eye_corners_move_aligned_crops_and_nothing_else() {
    let lab = Lab::with_spec(&format!("{SMALL}crop = \"aligned\"\n")).faces();
    assert_ne!(lab.matches("s.toml --set eyes=corners"), lab.matches("s.toml"));
    lab.xp("run s.toml --set eyes=corners --set crop=box").exits(2).says(&["`eyes` applies to none"]);
    crate::files::with_manifest().xp("run s.toml --set eyes=corners").exits(2).says(&["needs landmarks"]);
}

#[test]
fn a_photo_own_images_and_a_matrix_are_fused_and_exported() {
    let lab = with_matrix().faces();
    let row = |(subject, shot)| {
        face(subject + 10, shot).save(lab.path(&format!("ears/{subject}-{shot}.png"))).unwrap();
        format!("{subject},faces/s{subject}/{shot}.png,ears/{subject}-{shot}.png")
    };
    lab.write("m.csv", format!("subject,path,Left Ear\n{}", everyone().map(row).join("\n")));
    lab.write("ears.csv", lab.read("m.csv").replace("path,Left Ear", "other,path"));
    let base = FOLDER.replace("\"faces\"", "\"m.csv\"");
    lab.write(
        "s.toml",
        format!("{base}views = \"forehead+left-ear+deep\"\nleft-ear.size = \"48x40\"\ndeep.features = \"a.npy\"\n"),
    );
    assert_eq!(
        lab.matches("s.toml --set method=left-ear"),
        lab.matches("s.toml --set method=face --set dataset=ears.csv")
    );
    for (what, options) in
        [("features", ""), ("features", "--set method=deep"), ("crops", "--set views=forehead+left-ear")]
    {
        lab.ok(&format!("export s.toml {what} --out o {options}"));
        assert_eq!(lab.matches(&format!("o/s/export/{what}/{what}.toml")), lab.matches(&format!("s.toml {options}")));
    }
    face(3, 9).save(lab.path("new.png")).unwrap();
    face(13, 9).save(lab.path("ear.png")).unwrap();
    let identify = "identify s.toml new.png --set views=forehead+left-ear --threshold none";
    lab.xp(identify).exits(1).says(&["--view left-ear=IMAGE"]);
    lab.ok(&format!("{identify} --view left-ear=ear.png")).prints(&["new.png: 3"]);
    lab.ok("init m.csv");
    lab.ok("run m.toml").says(&["13 computed"]);
    lab.ok("inspect s.toml");
}

#[test]
fn under_score_fusion_each_view_has_its_own_matching_and_weight() {
    let lab =
        Lab::with_spec(&format!("{SMALL}method = \"score\"\nface.metric = \"cosine\"\nface.projection = \"wccn\"\n"));
    let predicted =
        |options: &str| lab.matches(&format!("s.toml {options}")).into_iter().map(|(subject, _)| subject).collect_vec();
    assert_eq!(predicted("--set periocular.weight=0"), predicted("--set method=face"));
    assert_eq!(predicted("--set face.weight=0"), predicted("--set method=periocular"));
    assert_ne!(predicted("--set face.weight=0"), predicted("--set periocular.weight=0"));
    lab.ok("run s.toml --set face.weight=[0.5,1,2] --out o").says(&["3 computed"]);
    assert_eq!(lab.column("o/s/summary.csv", "face.weight"), ["0.5", "1", "2"]);
    lab.xp("run s.toml --set face.weight=2 --set method=ffo2").exits(2).says(&["`face.weight` applies to none"]);
    lab.xp("run s.toml --set face.weight=0 --set periocular.weight=0").exits(2).says(&["every view"]);
}

#[test]
fn a_view_that_is_misnamed_or_has_no_source_is_refused() {
    for (lines, words) in [
        ("views = \"face+pca\"", "already a parameter or a prefix"),
        ("views = \"face+lbp\"", "already a parameter or a prefix"),
        ("views = \"face+probe\"", "already a parameter or a prefix"),
        ("views = \"face+score\"", "cannot have `score`"),
        ("views = \"face+../x\"", "starts with a letter"),
        ("views = \"face+face\"", "different names"),
        ("views = \"face+ear\"", "`ear.region`"),
        ("fcae.divisions = 3", "did you mean `face`?"),
        ("deep.features = \"a.npy\"", "`deep` is not in `views`"),
        ("gabr.scales = 3", "did you mean `gabor.scales`?"),
        ("method = \"lefteye\"", "did you mean `left-eye`?"),
        ("weight = 2", "`face.weight`"),
        ("face.region = \"10,20,90,60\"", "eye units"),
        ("views = \"face\"\nmethod = \"ffo2\"", "at least two"),
        ("[[table]]\nname = \"t\"\nrows = \"fcae.size\"", "`fcae` is not in `views`"),
    ] {
        Lab::with_spec(&format!("{SMALL}{lines}\n")).xp("run s.toml").exits(2).says(&["s.toml:", words]);
    }
}

#[test]
fn inspect_draws_the_axes_only_where_they_are_pixels() {
    let lab = Lab::with_spec(&format!(
        "{SMALL}views = \"face+left-eye+forehead\"\nextractor = \"hog\"\nforehead.extractor = \"lpq\"\n"
    ));
    lab.ok("inspect s.toml --set face.extractor=pixels --out o");
    assert!(image::open(lab.path("o/s/inspect/axes.png")).is_ok());
    lab.ok("inspect s.toml --out o");
    assert!(!lab.has("o/s/inspect/axes.png"));
}

#[test]
fn the_first_example_of_the_page_on_views_runs() {
    let page = std::fs::read_to_string(repository().join("docs/views.md")).unwrap();
    let spec = page.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    Lab::with_spec(spec).ok("run s.toml --set dataset=synthetic --set subjects=4").says(&["7 computed"]);
}
