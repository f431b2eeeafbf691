use crate::{Lab, SMALL};

const SWEEP: &str = "[[sweep]]\ndivisions = [2, 3, 4]\nmethod = [\"face\", \"ffo1\", \"ffo2\"]\n";

#[test]
fn every_kind_of_chart_is_drawn_in_three_formats_and_marked_synthetic() {
    let kinds = [
        ("line", "x = \"divisions\"\nseries = \"method\"", "FFO1 and FFO2 coincide."),
        ("bar", "x = \"divisions\"\nseries = \"method\"\ny = \"eer\"", "EER (%)"),
        ("heatmap", "x = \"divisions\"\ny = \"method\"", "Shading"),
        ("cmc", "panels = \"divisions\"\nseries = \"method\"\nx_title = \"My axis\"", "My axis"),
        ("roc", "panels = \"divisions\"\nseries = \"method\"\nnames = { face = \"My name\" }", "My name"),
        ("det", "panels = \"divisions\"\nseries = \"method\"\nwidth = \"single\"", "width=\"244.8pt\""),
        ("scores", "panels = [\"divisions\", \"method\"]", "impostor"),
    ];
    let charts = kinds.map(|(kind, keys, _)| format!("[[chart]]\nname = \"{kind}\"\nkind = \"{kind}\"\n{keys}\n"));
    let lab = Lab::with_spec(&format!("{SMALL}{SWEEP}{}", charts.concat()));
    lab.ok("run s.toml");
    for (kind, _, words) in kinds {
        let svg = lab.read(&format!("results/s/{kind}.svg"));
        assert!(svg.contains(words) && svg.contains("SYNTHETIC") && !svg.contains("NaN"), "{kind}");
        let png = image::open(lab.path(&format!("results/s/{kind}.png"))).unwrap().into_rgb8();
        assert!(
            png.width() >= 1020 && png.pixels().filter(|pixel| pixel[2] > pixel[0].saturating_add(50)).count() > 1000,
            "{kind}"
        );
        let pdf = std::fs::read(lab.path(&format!("results/s/{kind}.pdf"))).unwrap();
        assert!(pdf.starts_with(b"%PDF") && String::from_utf8_lossy(&pdf).contains("/FontFile2"), "{kind}");
    }
}

#[test]
fn a_line_is_drawn_where_its_values_are() {
    let lab = Lab::with_spec(&format!(
        "{SMALL}method = \"face\"\npca.components = [1, 2, 9]\n[[chart]]\nname = \"c\"\nx = \"pca.components\"\nintervals = false\n"
    ));
    lab.ok("run s.toml");
    let rates: Vec<f64> = lab.column("results/s/runs.csv", "rank1").iter().map(|rate| rate.parse().unwrap()).collect();
    let svg = lab.read("results/s/c.svg");
    let line = svg.lines().find(|line| line.starts_with("<polyline") && line.contains("#0072b2")).unwrap();
    let points: Vec<f64> =
        line.split('"').nth(1).unwrap().split([' ', ',']).map(|number| number.parse().unwrap()).collect();
    let share = |[first, middle, last]: [f64; 3]| (middle - first) / (last - first);
    assert!((share([points[0], points[2], points[4]]) - 1.0 / 8.0).abs() < 1e-3);
    assert!(
        (share([points[1], points[3], points[5]]) - share(rates[..].try_into().unwrap())).abs() < 1e-3
            && points[5] < points[1]
    );
}

#[test]
fn users_text_stays_text() {
    let outputs =
        "[[table]]\nname = \"t\"\nrows = \"label\"\n[[chart]]\nname = \"c\"\nkind = \"cmc\"\nseries = \"label\"\n";
    let lab = Lab::with_spec(&format!("{SMALL}[[sweep]]\nlabel = '=A1 <b> & a|b \\input{{x}} 5%'\n{outputs}"));
    lab.ok("run s.toml");
    for (file, escaped) in [
        ("t.csv", "\n'=A1 <b>"),
        ("runs.csv", ",'=A1 <b>"),
        ("t.md", "&lt;b&gt; &amp; a\\|b"),
        ("t.tex", "\\& a\\textbar{}b \\textbackslash{}input\\{x\\} 5\\%"),
        ("c.svg", "&lt;b&gt; &amp; a|b"),
    ] {
        assert!(lab.read(&format!("results/s/{file}")).contains(escaped), "{file}");
    }
}
