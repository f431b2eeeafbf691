//! From one combination of values to a run: its samples, its protocol and its recipe.

mod crop;
mod recipe;
mod view;

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use perifuse::features::Descriptor;
use perifuse::protocol::{Filter, Order, Protocol};

use super::choices::{self, SplitKind};
use super::resolver::Resolver;
use super::run::{Run, Sources};
use crate::dataset::{Contents, Selection, Source};
use crate::files;

/// What the data sets hold, by their names in the spec.
pub type Catalogue = BTreeMap<String, Contents>;

/// What the runs of a plan share.
#[derive(Default)]
pub struct Shared {
    /// A data set that is not in it yet is looked at.
    pub catalogue: Catalogue,
    /// One of each, so that an extractor that reads a file does so once.
    pub descriptors: HashSet<Descriptor>,
}

/// A run while its recipe is being put together.
struct Builder<'a, 'b> {
    values: &'a mut Resolver<'b>,
    contents: &'a Contents,
    descriptors: &'a mut HashSet<Descriptor>,
    sources: Sources,
}

pub fn run(values: &mut Resolver, Shared { catalogue, descriptors }: &mut Shared) -> Result<Run> {
    let source = match values.text("dataset") {
        "muct" => Source::Muct,
        "orl" => Source::Orl,
        "synthetic" => Source::Synthetic(values.value("synthetic.seed")),
        name => Source::Path { name, path: values.origin(&["dataset"]).locate(name) },
    };
    if !catalogue.contains_key(source.name()) {
        catalogue.insert(source.name().into(), source.contents(values.origin(&["dataset"]))?);
    }
    let contents = &catalogue[source.name()];
    let selection = Selection { source, subjects: values.text("subjects"), images: values.optional("images") };
    let protocol = protocol(values, contents)?;
    let mut builder = Builder { values, contents, descriptors, sources: Sources::default() };
    let recipe = builder.recipe()?;
    let mut run = Run {
        id: String::new(),
        selection,
        protocol,
        recipe,
        sources: builder.sources,
        states_split: values.states("split"),
        states_crop: values.states("crop"),
        used: values.used.clone(),
    };
    run.id = format!("r{}", files::digest(run.describe(), 12));
    Ok(run)
}

fn protocol(values: &mut Resolver, contents: &Contents) -> Result<Protocol> {
    let order = match values.chosen_or("split", if contents.roles { "role" } else { "first" }, &choices::SPLITS) {
        SplitKind::Role if !contents.roles => {
            return Err(values.error(&["split"], "`split = \"role\"` needs a manifest with a `role` column"));
        }
        SplitKind::Role => Order::Role,
        SplitKind::Alternate => Order::Alternate,
        SplitKind::Random => Order::Random(values.value("seed")),
        SplitKind::First => Order::First,
    };
    Ok(Protocol {
        order,
        train: if order == Order::Role { 0 } else { values.value("train") },
        unseen: values.value("unseen"),
        enrol: values.optional("enrol"),
        strangers: values.value("strangers"),
        training_filter: values.parsed("training.where", "all", Filter::parse),
        gallery_filter: values.parsed("gallery.where", "all", Filter::parse),
        probe_filter: values.parsed("probe.where", "all", Filter::parse),
        across: Some(values.text("match.across")).filter(|&column| column != "none").map(String::from),
        needs_probes: true,
    })
}
