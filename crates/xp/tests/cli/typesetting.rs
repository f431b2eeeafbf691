//! Tables and charts that need no edits by hand. `make check-latex` compiles the tables.

use crate::development::lab;

const SWEEP: &str = "method = [\"face\", \"periocular\"]\nmetric = [\"euclidean\", \"cosine\"]\n";

#[test]
fn columns_are_grouped_in_their_order_and_the_best_of_each_is_bold() {
    let table = |name: &str, rest: &str| {
        format!("[[table]]\nname = \"{name}\"\nrows = \"method\"\nvalue = [\"rank1\", \"eer\"]\n{rest}\n")
    };
    let tables = table("a", "columns = [\"measure\", \"metric\"]\nbold = true")
        + &table(
            "b",
            "columns = [\"metric\", \"measure\"]\nwhere = { metric = [\"cosine\", \"euclidean\"] }\ncaption = \"Mine & no more\"",
        );
    let lab = lab(&format!("{SWEEP}{tables}"));
    lab.ok("run s.toml");
    assert!(lab.read("results/s/a.csv").starts_with("method,rank1 euclidean,rank1 cosine,eer euclidean,eer cosine"));
    assert!(lab.read("results/s/b.csv").starts_with("method,cosine rank1,cosine eer,euclidean rank1,euclidean eer"));
    let tex = lab.read("results/s/a.tex");
    let bold_in = |start: &str| tex.lines().find(|line| line.starts_with(start)).unwrap().matches("\\textbf").count();
    assert_eq!([bold_in("face &"), bold_in("periocular &")], [4, 0]);
    assert!(tex.contains("\\multicolumn{2}{c}{EER (\\%)}") && tex.contains("\\label{tab:s:a}"), "{tex}");
    assert!(lab.read("results/s/b.tex").contains("\\caption{Mine \\& no more (SYNTHETIC DATA, not real faces)}"));
}

#[test]
fn a_chart_has_its_height_its_exact_caption_and_numeric_metadata() {
    let chart = "[[chart]]\nname = \"c\"\nx = \"probe.angle\"\nintervals = true\nheight = 2.5\ncaption = \"\"\n";
    let lab = lab(&format!("method = \"periocular\"\n{chart}"));
    lab.ok("run s.toml");
    let svg = lab.read("results/s/c.svg");
    assert!(svg.contains("height=\"180pt\"") && svg.contains("SYNTHETIC") && !svg.contains("intervals"));
    let line = svg.lines().find(|line| {
        line.starts_with("<polyline")
            && line.contains("#0072b2")
            && line.split('"').nth(1).unwrap().split(' ').count() == 3
    });
    let xs: Vec<f64> =
        line.unwrap().split('"').nth(1).unwrap().split([' ', ',']).step_by(2).map(|x| x.parse().unwrap()).collect();
    assert!(((xs[1] - xs[0]) / (xs[2] - xs[0]) - 0.25).abs() < 1e-2, "{xs:?}");
    lab.write("s.toml", lab.read("s.toml").replace("2.5", "1"));
    lab.xp("report s.toml").exits(1).says(&["`height` leaves the panels no room"]);
}
