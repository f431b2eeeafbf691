//! The kinds of value that parameters take. Each value has one canonical spelling, which is what
//! results show and run ids hash.

use itertools::Itertools;
use perifuse::fusion::Method;
use perifuse::image::{Crop, Rectangle, Region, Size};
use perifuse::metrics::Criterion;
use perifuse::parameters::{Kind as Plain, meaning, words};
use perifuse::protocol::Filter;
use perifuse::wording::suggest;

use super::node::{Item, Node};
use super::{parameters, views};
use crate::dataset::count_of;
use crate::dataset::layout::Exclusions;
use crate::dataset::matrix::ColumnRanges;
use crate::dataset::pattern::Pattern;
use crate::limits::{FOLDS, SAMPLES, VIEWS};

#[derive(Debug, Clone, Copy)]
pub enum Kind {
    /// One of the kinds that extractors use too.
    Plain(Plain),
    WholeOrAll(i64),
    /// One of these words, or a path.
    Path(&'static [&'static str]),
    Extractors,
    Views,
    Method,
    Region,
    Size,
    Components,
    Subjects,
    Development,
    Folds,
    Threshold,
    Pattern,
    Globs,
    Filter,
    Column,
    ColumnRanges,
}

/// A region's name, or `left,top,right,bottom` in eye units.
pub fn parse_region(text: &str) -> Option<Region> {
    // No part of a head lies further from the eyes, so larger numbers are most likely pixels.
    const REACH: f64 = 10.0;
    meaning(text, &Region::NAMED).or_else(|| {
        let number = |part: &str| part.trim().parse::<f64>().ok().filter(|x| x.abs() <= REACH).map(|x| x + 0.0);
        let [left, top, right, bottom] = text.split(',').map(number).collect::<Option<Vec<_>>>()?[..] else {
            return None;
        };
        let area = Rectangle { left, top, right, bottom };
        (area.width().min(area.height()) >= 0.01).then_some(Region::Rectangle(area))
    })
}

fn false_match_percent(text: &str) -> Option<f64> {
    let (name, rate) = text.split_once('=')?;
    rate.trim_end_matches('%').trim().parse().ok().filter(|&rate| name.trim() == "fmr" && rate > 0.0 && rate < 100.0)
}

pub fn parse_criterion(text: &str) -> Option<Criterion> {
    let named = meaning(text, &[("eer", Criterion::EqualError), ("accuracy", Criterion::Accuracy)]);
    named.or(false_match_percent(text).map(|rate| Criterion::FalseMatchRate(rate / 100.0)))
}

impl Kind {
    pub fn describe(&self) -> String {
        let quoted = |names: &[&str]| names.iter().map(|name| format!("`{name}`")).join(", ");
        match self {
            Self::Plain(kind) => kind.describe(),
            Self::WholeOrAll(max) => format!("`all`, or a whole number from 1 to {max}"),
            Self::Path([]) => "a path".into(),
            Self::Path(names) => format!("{}, or a path", quoted(names)),
            Self::Extractors => format!("one of {}, or several joined by `+`", quoted(&parameters::extractors())),
            Self::Views => format!("up to {VIEWS} different names, joined by `+`"),
            Self::Method => format!("one of {}, or a view's name", quoted(&words(&Method::NAMED))),
            Self::Region => format!(
                "one of {}, or `\"left,top,right,bottom\"` in eye units, each from -10 to 10, around at least 0.01 x 0.01",
                quoted(&words(&Region::NAMED))
            ),
            Self::Size => format!("a size such as `\"150x130\"`, up to the limit of {} a side", Crop::MAX_SIDE),
            Self::Components => "`all`, `none`, a count, or a fraction between 0 and 1".into(),
            Self::Subjects => format!("`all`, a count up to {SAMPLES}, or ids and ranges"),
            Self::Development => "`none`, `given`, a count, or ids and ranges".into(),
            Self::Folds => format!("`none`, or a whole number from 2 to {FOLDS}"),
            Self::Threshold => "`eer`, `accuracy`, or a false-match rate in percent such as `\"fmr=0.1\"`".into(),
            Self::Pattern => "a pattern such as `\"{role}/{subject}_*.jpg\"`".into(),
            Self::Globs => "`none`, or globs joined by commas, such as `\"*Ambient*,*.bak\"`".into(),
            Self::Filter => "`all`, or conditions such as `\"camera=b+c\"`".into(),
            Self::Column => "`none`, or a metadata column".into(),
            Self::ColumnRanges => "`auto`, or columns such as `\"2-129\"` or `\"1,3-5\"`".into(),
        }
    }

    /// The canonical spelling of a scalar, or the end of a message on why it is not one.
    pub fn canonical(&self, node: &Node) -> Result<String, String> {
        let typed = node.written().ok_or_else(|| format!("must be {}, not a list or table", self.describe()))?;
        let typed = typed.trim();
        let (text, with_slashes) = (typed.to_lowercase(), typed.replace('\\', "/"));
        let count = |max: i64| Plain::Whole(1, max).canonical(typed);
        let word = |words: &[&str]| words.contains(&text.as_str()).then(|| text.clone());
        let canonical = match *self {
            Self::Plain(kind) => return kind.canonical(typed).ok_or_else(|| kind.objection(typed)),
            Self::WholeOrAll(max) => word(&["all"]).or(count(max)),
            Self::Path(names) => word(names).or((!typed.is_empty()).then_some(with_slashes)),
            Self::Extractors => joined_names(&text, unknown_extractor)?,
            Self::Views => {
                joined_names(&text, |name| Some(format!("cannot have `{name}`: {}", views::objection(name)?)))?
            }
            Self::Method | Self::Column => (!text.is_empty()).then(|| text.clone()),
            Self::Region => parse_region(&text).map(|region| match region {
                Region::Rectangle(Rectangle { left, top, right, bottom }) => format!("{left},{top},{right},{bottom}"),
                _ => text.clone(),
            }),
            Self::Size => {
                let size = Size::parse(&text).filter(|size| size.fits(Crop::MAX_SIDE) && text.contains(['x', '×']));
                size.map(|size| size.to_string())
            }
            // All of the variance, where the whole number 1 would be one component.
            Self::Components if matches!(node.item, Item::Real(1.0)) => Some("all".into()),
            Self::Components => {
                let share = text.parse().ok().filter(|&share: &f64| share > 0.0 && share < 1.0);
                word(&["all", "none"]).or(count(i64::MAX)).or(share.map(|share| share.to_string()))
            }
            Self::Subjects if matches!(node.item, Item::Text(_)) => word(&["all"]).or_else(|| subject_ids(typed)),
            Self::Subjects => count(SAMPLES as i64),
            Self::Development if matches!(node.item, Item::Text(_)) => {
                word(&["none", "given"]).or_else(|| subject_ids(typed))
            }
            Self::Development => count(SAMPLES as i64),
            Self::Folds => word(&["none"]).or(Plain::Whole(2, FOLDS as i64).canonical(typed)),
            Self::Threshold => {
                word(&["eer", "accuracy"]).or(false_match_percent(&text).map(|rate| format!("fmr={rate}")))
            }
            Self::Pattern => Pattern::parse(&with_slashes).map(|_| Some(with_slashes))?,
            Self::Globs => word(&["none"])
                .or(Exclusions::parse(&with_slashes).map(|_| (!typed.is_empty()).then_some(with_slashes))?),
            Self::Filter => Filter::parse(&text).map(|filter| filter.to_string()),
            Self::ColumnRanges => word(&["auto"]).or(ColumnRanges::parse(&text).map(|ranges| ranges.to_string())),
        };
        canonical.ok_or_else(|| format!("must be {}, not `{typed}`", self.describe()))
    }
}

fn unknown_extractor(name: &str) -> Option<String> {
    let known = parameters::extractors();
    (!known.contains(&name)).then(|| format!("cannot be `{name}`{}", suggest(name, known)))
}

/// Names joined by `+`. It fails with the first `objection` to one, and gives nothing if any is repeated.
fn joined_names(text: &str, objection: impl Fn(&str) -> Option<String>) -> Result<Option<String>, String> {
    let names = text.split('+').map(str::trim).collect_vec();
    match names.iter().find_map(|name| objection(name)) {
        Some(objection) => Err(objection),
        None => Ok((names.iter().all_unique() && names.len() <= VIEWS).then(|| names.join("+"))),
    }
}

fn subject_ids(typed: &str) -> Option<String> {
    let ids = typed.split(',').map(str::trim).filter(|id| !id.is_empty()).join(",");
    // A trailing comma keeps the id "50" apart from the count 50.
    (!ids.is_empty()).then(|| if count_of(&ids).is_some() { ids + "," } else { ids })
}
