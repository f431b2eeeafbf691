//! Who trains, enrols and probes, and who is set aside to make choices on.

use anyhow::Result;
use perifuse::metrics::Criterion;
use perifuse::protocol::{Filter, Order, Protocol, TrainingLimit};

use crate::dataset::Contents;
use crate::spec::choices::{self, SplitKind};
use crate::spec::kind::parse_criterion;
use crate::spec::resolver::Resolver;
use crate::spec::run::Division;

pub(super) fn division(values: &mut Resolver, contents: &Contents) -> Result<(Division, Criterion)> {
    let dev = values.text_or("dev", if contents.has_dev_and_eval { "given" } else { "none" });
    let division = match (dev, values.optional("folds"), values.text("pairs")) {
        ("none", None, "none") => return Ok((Division::None, Criterion::default())),
        ("given", None, "none") => Division::Given,
        (subjects, None, "none") => Division::Subjects(subjects),
        ("none", Some(count), "none") => Division::Folds(count),
        ("none", None, path) => Division::Pairs(values.origin(&["pairs"]).locate(path)),
        _ => {
            let message =
                "`dev`, `folds` and `pairs` each say who the development subjects are; set all but one to `none`";
            return Err(values.error(&["folds", "pairs", "dev"], message));
        }
    };
    let default = if matches!(division, Division::Pairs(_)) { "accuracy" } else { "eer" };
    Ok((division, values.parsed("threshold", default, parse_criterion)))
}

pub(super) fn protocol(values: &mut Resolver, contents: &Contents, division: &Division) -> Result<Protocol> {
    let training = Protocol {
        training_filter: values.parsed("training.where", "all", Filter::parse),
        training_limit: values
            .optional("training.max")
            .map(|samples| TrainingLimit { samples, seed: values.value("training.seed") }),
        ..Protocol::default()
    };
    if matches!(division, Division::Pairs(_)) {
        return Ok(training);
    }
    let order = match values.chosen_or("split", if contents.roles { "role" } else { "first" }, &choices::SPLITS) {
        SplitKind::Role if !contents.roles => {
            return Err(values.error(&["split"], "`split = \"role\"` needs a manifest with a `role` column"));
        }
        SplitKind::Role => Order::Role,
        SplitKind::Alternate => Order::Alternate,
        SplitKind::Random => Order::Random(values.value("seed")),
        SplitKind::First => Order::First,
    };
    if *division == Division::Given && contents.roles && order != Order::Role {
        let message = "another `split` would evaluate the protocol's training subjects too; leave it out, or set `dev` to \"none\" to use only the protocol's images";
        return Err(values.error(&["split", "dev"], message));
    }
    Ok(Protocol {
        order,
        train: if order == Order::Role { 0 } else { values.value("train") },
        unseen: values.value("unseen"),
        enrol: values.optional("enrol"),
        strangers: values.value("strangers"),
        gallery_filter: values.parsed("gallery.where", "all", Filter::parse),
        probe_filter: values.parsed("probe.where", "all", Filter::parse),
        across: Some(values.text("match.across")).filter(|&column| column != "none").map(String::from),
        ..training
    })
}
