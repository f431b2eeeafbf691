//! Files of features: which row is whose, and which columns count.

use itertools::Itertools;
use ndarray::{Array2, Axis, concatenate};
use ndarray_npy::write_npy;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::Lab;

/// Twelve subjects of four samples, so that a plain sort puts `s10` before `s2`.
pub const ROWS: usize = 48;

fn subject(row: usize) -> String {
    format!("s{}", row / 4 + 1)
}

fn name(row: usize) -> String {
    format!("{}_{}.png", subject(row), row % 4)
}

/// Values that short decimals hold exactly.
pub fn values(seed: u64, width: usize) -> Array2<f64> {
    let mut random = Pcg64Mcg::seed_from_u64(seed);
    let centres = Array2::from_shape_simple_fn((ROWS / 4, width), || random.random_range(-200..200));
    Array2::from_shape_fn((ROWS, width), |(row, column)| {
        f64::from(centres[[row / 4, column]] + random.random_range(-150..150)) / 64.0
    })
}

/// A manifest with subjects and names, and a matrix for each view.
pub fn two_views() -> Lab {
    let lab = Lab::with_spec(
        "[base]\ndataset = \"m.csv\"\ntrain = 2\nface.features = \"a.npy\"\nperiocular.features = \"b.npy\"\n",
    );
    lab.write(
        "m.csv",
        format!("subject,name\n{}", (0..ROWS).map(|row| format!("{},{}\n", subject(row), name(row))).join("")),
    );
    write_npy(lab.path("a.npy"), &values(0, 6)).unwrap();
    write_npy(lab.path("b.npy"), &values(1, 6)).unwrap();
    lab
}

/// `line` gets each row's number and its features, which are joined by commas.
fn text(header: &str, rows: impl IntoIterator<Item = usize>, line: impl Fn(usize, String) -> String) -> String {
    let values = values(0, 6);
    header.to_owned() + &rows.into_iter().map(|row| line(row, values.row(row).iter().join(",")) + "\n").join("")
}

fn shuffled() -> impl Iterator<Item = usize> {
    (0..ROWS).map(|place| place * 29 % ROWS)
}

fn plainly_sorted() -> impl Iterator<Item = usize> {
    (0..ROWS).sorted_by_key(|&row| subject(row))
}

const FROM_TEXT: &str = "s.toml --set face.features=a.csv";

#[track_caller]
fn assert_all_give_the_clean_result(lab: &Lab, files: &[String]) {
    let clean = lab.matches("s.toml");
    for file in files {
        lab.write("a.csv", file);
        println!("{}", file.lines().take(4).join("\n"));
        assert_eq!(lab.matches(FROM_TEXT), clean);
    }
}

#[test]
fn rows_that_carry_names_are_joined_by_them() {
    let lab = two_views();
    let files = [
        text("name,a,b,c,d,e,f\n", shuffled(), |row, x| format!("{},{x}", name(row))),
        text("", plainly_sorted(), |row, x| format!("{x},{},{}", subject(row), name(row))),
        text(",0,1,2,3,4,5\n", shuffled(), |row, x| format!("{},{x}", name(row).replace(".png", ""))),
        text("", shuffled(), |row, x| format!("{row},C:\\crops\\{},{x}", name(row).to_uppercase())),
        text("other.png,1,2,3,4,5,6.5\n", shuffled(), |row, x| format!("{},{x}", name(row))),
    ];
    assert_all_give_the_clean_result(&lab, &files);

    // Only the selected samples need rows.
    lab.write("a.csv", text("", shuffled().filter(|&row| row >= 8), |row, x| format!("{},{x}", name(row))));
    let some = " --set subjects=s3-s12";
    assert_eq!(lab.matches(&format!("{FROM_TEXT}{some}")), lab.matches(&format!("s.toml{some}")));
    lab.xp(&format!("run {FROM_TEXT}")).exits(1).says(&["a.csv has no row for `s1_0.png`"]);
}

#[test]
fn names_that_repeat_are_joined_together_with_their_subjects_or_folders() {
    let lab = two_views();
    let manifest =
        |line: &dyn Fn(usize) -> String| (0..ROWS).map(|row| format!("{},{}\n", subject(row), line(row))).join("");
    lab.write("m.csv", format!("subject,name\n{}", manifest(&|row| format!("{}.png", row % 4))));
    assert_all_give_the_clean_result(
        &lab,
        &[text("", shuffled(), |row, x| format!("{},{}.png,{x}", subject(row), row % 4))],
    );
    lab.write("m.csv", format!("subject,shot\n{}", manifest(&|row| (row % 4).to_string())));
    assert_all_give_the_clean_result(
        &lab,
        &[text("Shot,who,a,b,c,d,e,f\n", shuffled(), |row, x| format!("{},{},{x}", row % 4, subject(row)))],
    );
    lab.write(
        "m.csv",
        format!("subject,path\n{}", manifest(&|row| format!("photos/{}/{}.jpg", subject(row), row % 4))),
    );
    assert_all_give_the_clean_result(
        &lab,
        &[text("", shuffled(), |row, x| format!("/crops/{}/{}.png,{x}", subject(row), row % 4))],
    );
    lab.write("a.csv", text("", 0..ROWS, |row, x| format!("t{}/{}.png,{x}", row / 4, row % 4)));
    lab.xp(&format!("run {FROM_TEXT}")).exits(1).says(&["names other files"]);
}

#[test]
fn rows_are_joined_on_numbers_that_are_the_manifests_own() {
    let lab = two_views();
    let write_manifest = |header: &str, line: &dyn Fn(usize) -> String| {
        lab.write(
            "m.csv",
            header.to_owned() + &(0..ROWS).map(|row| format!("{},{}\n", line(row), subject(row))).join(""),
        );
    };
    for first in [1000, 1_700_000_000_000_000_001] {
        write_manifest("name,subject\n", &|row| (first + 3 * row).to_string());
        assert_all_give_the_clean_result(&lab, &[text("", shuffled(), |row, x| format!("{},{x}", first + 3 * row))]);
    }
    // One shuffled frame was saved as two files.
    write_manifest(",subject\n", &|row| (row * 7 % ROWS).to_string());
    assert_all_give_the_clean_result(
        &lab,
        &[text(",0,1,2,3,4,5\n", shuffled(), |row, x| format!("{},{x}", row * 7 % ROWS))],
    );
    write_manifest("quality,subject\n", &|row| format!("0.{}", row * 7 % 10));
    assert_all_give_the_clean_result(
        &lab,
        &[text("quality,a,b,c,d,e,f\n", 0..ROWS, |row, x| format!("0.{},{x}", row * 7 % 10))],
    );
}

#[test]
fn rows_that_show_another_order_or_other_people_are_refused() {
    let lab = two_views();
    for (file, cause) in [
        (text("", plainly_sorted(), |row, x| format!("{},{x}", subject(row))), "row 5 has `s10`"),
        (text("subject,a,b,c,d,e,f\n", 0..ROWS, |row, x| format!("p{},{x}", row / 4)), "row 1 has `p0`"),
        (text("", 0..ROWS, |row, x| format!("p{},{x}", row / 4)), "names that the data set does not have"),
        (text("", 0..ROWS, |row, x| format!("img{row}.jpg,{x}")), "names that the data set does not have"),
        (text("", plainly_sorted(), |row, x| format!("{x},{}", row / 4 + 1)), "in another order"),
        (text("", plainly_sorted(), |row, x| format!("{x},{}", row / 4)), "in another order"),
        (text("", shuffled(), |row, x| format!("{x},{}", row / 4)), "in another order"),
        (text(",0,1,2,3,4,5\n", shuffled(), |row, x| format!("{row},{x}")), "out of that order"),
        (text("", shuffled(), |row, x| format!("{},{x}", name(row.max(1)))), "an earlier row with other values"),
        (text(",0,1,2,3,4,5\n", shuffled(), |row, x| format!("{},{x}", 3 * row)), "out of that order"),
        (text("", 0..ROWS, |row, x| format!("{x},{}", if row == 17 { 2 } else { row / 4 })), "row 18 disagrees"),
        (
            text("", shuffled(), |row, x| format!("{}/img{row}.jpg,{x}", subject(row))),
            "a.csv:2: `s8/img29.jpg` stands where",
        ),
        (
            text("", (0..ROWS).map(|row| row ^ 1), |row, x| format!("{},{},{x}", subject(row), row % 4)),
            "out of that order",
        ),
        (text("0,1,2,3,4,5\n", 1..ROWS, |_, x| x), "has 47 rows"),
    ] {
        lab.write("a.csv", &file);
        lab.xp(&format!("run {FROM_TEXT}")).exits(1).says(&["a.csv", cause]);
    }
}

#[test]
fn a_matrix_without_keys_belongs_to_the_whole_data_set() {
    let lab = two_views();
    write_npy(lab.path("some.npy"), &values(0, 6).slice(ndarray::s![..16, ..])).unwrap();
    lab.xp("run s.toml --set face.features=some.npy --set subjects=4").exits(1).says(&["whatever `subjects`"]);
    lab.xp("run s.toml --set dataset=synthetic --set subjects=12 --set images=4").exits(1).says(&["no fixed list"]);
    (0..ROWS).for_each(|row| lab.write(&format!("faces/{}/{}.png", subject(row), row % 4), ""));
    lab.xp("run s.toml --set dataset=faces").exits(1).says(&["in two ways", "`s1/0.png`"]);
}

#[test]
fn what_other_programs_write_by_default_is_read() {
    let all = || 0..ROWS;
    let octave = "# Created by Octave 8.4.0, face id features\n# name: x\n# type: matrix\n# rows: 48\n# columns: 6\n";
    let files = [
        text("0,1,2,3,4,5\n", all(), |_, x| x),
        text("0,1,2,0,1,2\n", all(), |_, x| x),
        text("subject,0,1,2,3,4,5\n", all(), |row, x| format!("{},{x}", subject(row))),
        text("\"\",\"V1\",\"V2\",\"V3\",\"V4\",\"V5\",\"V6\"\n", all(), |row, x| format!("\"{}\",{x}", row + 1)),
        text("\"V1\" \"V2\" \"V3\" \"V4\" \"V5\" \"V6\"\n", all(), |row, x| {
            format!("\"{}\" {}", row + 1, x.replace(',', " "))
        }),
        text("\"\";\"a\";\"b\";\"c\";\"d\";\"e\";\"f\"\n", all(), |row, x| {
            format!("\"{row}\";{}", x.replace(',', ";").replace('.', ","))
        }),
        text(octave, all(), |_, x| format!(" {}", x.replace(',', " "))) + "\n\n",
        text("% saved\n", all(), |_, x| format!("   {}\t", x.replace(',', "   "))),
        text("Embeddings,2024,,,,\n\n", all(), |_, x| x),
        text("subject,class,id,label,index\n", all(), |_, x| x),
        text("Run 3 of March\nid,name,class,label,path,file\n", all(), |_, x| x + ","),
    ];
    assert_all_give_the_clean_result(&two_views(), &files);
}

#[test]
fn counters_and_labels_are_no_features_under_any_heading_or_in_npy() {
    let lab = two_views();
    let clean = lab.matches("s.toml");
    type OfRow = fn(usize) -> f64;
    let extras: [(OfRow, &str); 10] = [
        (|row| row as f64, "numbers the rows"),
        (|row| (1000 + 3 * row + row % 2) as f64, "numbers the rows"),
        (|row| (row % 4) as f64, "numbers the rows"),
        (|row| (row * row * 7919 % 100_003) as f64, "numbers the rows"),
        (|row| row as f64 / 47.0, "numbers the rows"),
        (|row| (row / 3) as f64 * 0.7, "numbers the rows"),
        (|row| (row / 4 * 100 + row % 2 * 5) as f64, "labels the subjects"),
        (|row| (20 + row / 4 * 7 % 5) as f64, "labels the subjects"),
        (|row| (row / 4 + 1) as f64, "labels the subjects"),
        (|row| (row / 4) as f64 / 10.0, "labels the subjects"),
    ];
    for (extra, what) in extras {
        let (all, column) = (values(0, 6), Array2::from_shape_fn((ROWS, 1), |(row, _)| extra(row)));
        let (left, right) = all.view().split_at(Axis(1), 2);
        write_npy(lab.path("more.npy"), &concatenate![Axis(1), left, column, right]).unwrap();
        assert_eq!(lab.matches("s.toml --set face.features=more.npy"), clean, "{what}");
        lab.write("a.csv", text("No.,a,b,c,d,e,f\n", 0..ROWS, |row, x| format!("{},{x}", extra(row))));
        assert_eq!(lab.matches(FROM_TEXT), clean, "{what}");
        lab.ok(&format!("run {FROM_TEXT} --dry-run")).says(&[&format!("column 1 {what}, so the features are 2-7")]);
    }
    let one_hot = |row: usize| (0..12).map(|label| if label == row / 4 { "True" } else { "False" }).join(",");
    assert_all_give_the_clean_result(&lab, &[text("", 0..ROWS, |row, x| format!("{x},{}", one_hot(row)))]);
}

#[test]
fn the_spec_can_name_the_columns() {
    let lab = two_views();
    let clean = lab.matches("s.toml");
    // A trait that half of the subjects share is a feature like any other.
    lab.write("a.csv", text("", 0..ROWS, |row, x| format!("{},{x},{}", row / 24, row / 4)));
    assert_ne!(lab.matches(FROM_TEXT), clean);
    lab.ok(&format!("run {FROM_TEXT} --dry-run")).says(&["never vary within a subject (1)"]);
    assert_eq!(lab.matches(&format!("{FROM_TEXT} --set face.columns=2-4,5,6-7")), clean);
    lab.ok(&format!("run {FROM_TEXT} --set face.columns=2-8")).says(&["column 8 labels the subjects; used because"]);
    lab.xp(&format!("run {FROM_TEXT} --set face.columns=2-9")).exits(1).says(&["has 8 columns"]);
    lab.xp(&format!("run {FROM_TEXT} --set face.columns=0-3")).exits(2).says(&["2-129"]);
}

#[test]
fn a_cell_that_is_no_number_never_drops_its_column() {
    let lab = two_views();
    for (bad, cause) in
        [("NA", "`NA` is not"), ("", "empty"), ("1.2.3", "`1.2.3` is not"), ("#DIV/0!", "`#DIV/0!` is not")]
    {
        for spoilt in [0, 7] {
            let line =
                |row, x: String| if row == spoilt { format!("{bad},{}", x.split_once(',').unwrap().1) } else { x };
            lab.write("a.csv", text("", 0..ROWS, line));
            lab.xp(&format!("run {FROM_TEXT}")).exits(1).says(&[&format!("a.csv:{}: column 1", spoilt + 1), cause]);
        }
    }
}
