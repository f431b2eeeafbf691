//! From one combination of values to a run: its samples, its protocol and its recipe.

mod crop;
mod degrading;
mod protocol;
mod recipe;
mod view;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use perifuse::features::Descriptor;

use super::resolver::Resolver;
use super::run::{Division, Run, Sources};
use crate::dataset::{Contents, Layout, Look, Selection, Source, bob};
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
    /// Whether photos may be looked at. The plan of stored results must go by what was seen then.
    pub may_look: bool,
}

/// A run while its recipe is being put together.
struct Builder<'a, 'b> {
    values: &'a mut Resolver<'b>,
    contents: &'a mut Contents,
    selection: Selection,
    division: Division,
    may_look: bool,
    /// What the photos turned out to be, if this run has asked.
    look: Option<Look>,
    descriptors: &'a mut HashSet<Descriptor>,
    sources: Sources,
}

pub fn run(values: &mut Resolver, Shared { catalogue, descriptors, may_look }: &mut Shared) -> Result<Run> {
    let source = match values.text("dataset") {
        "muct" => Source::Muct,
        "orl" => Source::Orl,
        "synthetic" => Source::Synthetic(values.value("synthetic.seed")),
        name => Source::Path { name, path: values.origin(&["dataset"]).locate(name) },
    };
    // A protocol folder has no pattern, so the catalogue has it under its plain name.
    let is_bob_protocol = match &source {
        Source::Path { path, .. } if *may_look => bob::is_protocol(path),
        _ => catalogue.get(source.name()).is_some_and(|contents| contents.is_bob_protocol),
    };
    let layout = layout(values, &source, is_bob_protocol);
    let entry = match catalogue.entry(catalogue_key(&source, &layout)) {
        Entry::Occupied(entry) => entry.into_mut(),
        Entry::Vacant(entry) => entry.insert(source.contents(&layout, values.origin(&["dataset"]))?),
    };
    let is_listed = matches!(source, Source::Orl | Source::Path { .. });
    let min_images = if is_listed { values.value("min_images") } else { 1 };
    let (subjects, images) = (values.text("subjects"), values.optional("images"));
    let selection = Selection { min_images, subjects, images, ..Selection::whole(source, layout) };
    let (division, criterion) = protocol::division(values, entry)?;
    let protocol = protocol::protocol(values, entry, &division)?;
    let mut builder = Builder {
        values,
        contents: entry,
        descriptors,
        selection,
        division,
        may_look: *may_look,
        look: None,
        sources: Sources::default(),
    };
    let recipe = builder.recipe()?;
    let degrading::Degraders { degrader, degrades_gallery, augmentation } = builder.degraders(&recipe)?;
    let Builder { selection, division, sources, look, .. } = builder;
    let mut run = Run {
        id: String::new(),
        selection,
        protocol,
        division,
        criterion,
        degrader,
        degrades_gallery,
        augmentation,
        is_beside_degraded: false,
        breakdowns: Default::default(),
        recipe,
        sources,
        look,
        states_split: values.states("split"),
        states_crop: values.states("crop") || values.states("eyes"),
        used: values.used.clone(),
    };
    run.id = format!("r{}", files::digest(run.describe(), 12));
    Ok(run)
}

/// Which of the `files.` parameters apply is told by the name, since stored results are redrawn without the data.
fn layout(values: &mut Resolver, source: &Source, is_bob_protocol: bool) -> Layout {
    let is_a_list = |name: &str| {
        let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending).to_lowercase();
        ["csv", "tsv", "txt", "lst", "npy"].contains(&ending.as_str()) || ending.contains(':')
    };
    let mut layout = Layout::default();
    match source {
        Source::Muct | Source::Synthetic(_) => return layout,
        Source::Path { name, .. } if is_bob_protocol || is_a_list(name) => {
            let root = Some(values.text("files.root")).filter(|&root| root != "none");
            layout.root = root.map(|root| values.origin(&["files.root"]).locate(root));
        }
        Source::Path { .. } => layout.pattern = values.text("files.pattern"),
        Source::Orl => {}
    }
    Layout { exclude: Some(values.text("files.exclude")).filter(|&globs| globs != "none"), ..layout }
}

/// Under another pattern, a folder holds other things.
fn catalogue_key(source: &Source, layout: &Layout) -> String {
    let name = source.name();
    if layout.pattern == Layout::default().pattern { name.into() } else { format!("{name} as {}", layout.pattern) }
}
