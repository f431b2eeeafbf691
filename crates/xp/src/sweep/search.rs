//! Fitting, enrolling and searching, with what the data set knows of its samples.

use std::collections::HashSet;

use anyhow::{Result, anyhow};
use itertools::Itertools;
use perifuse::matching::{Candidate, Gallery, Templates};
use perifuse::pipeline::KnownSamples;
use perifuse::protocol::{Split, number};
use perifuse::{Recipe, Recognizer};

use super::data::Data;
use crate::dataset::bob;

/// The templates of some samples.
#[derive(Clone)]
pub struct Described {
    pub samples: Vec<usize>,
    pub templates: Templates,
    /// Those of them that show no face, so that their templates mean nothing.
    pub faceless: HashSet<usize>,
}

/// Gives the templates of any samples, so many at a time.
#[derive(Clone, Copy)]
pub struct Describer<'a> {
    pub describe: &'a dyn Fn(&[usize]) -> Result<Described>,
    pub block_size: usize,
}

impl Describer<'_> {
    pub fn all(self, samples: &[usize]) -> Result<Described> {
        let (first, rest) = samples.split_at(self.block_size.min(samples.len()));
        let Described { mut templates, mut faceless, .. } = (self.describe)(first)?;
        if !rest.is_empty() {
            templates.reserve(rest.len());
        }
        for block in rest.chunks(self.block_size) {
            let described = (self.describe)(block)?;
            templates = templates.followed_by(described.templates)?;
            faceless.extend(described.faceless);
        }
        Ok(Described { samples: samples.to_vec(), templates, faceless })
    }
}

/// Some of a split's probes, which follow each other there.
#[derive(Clone, Copy)]
pub struct ProbeBlock<'a> {
    /// The place of the first among the split's probes.
    pub first: usize,
    pub probes: &'a Described,
}

impl<'a> ProbeBlock<'a> {
    pub fn whole(probes: &'a Described) -> Self {
        Self { first: 0, probes }
    }
}

impl Described {
    /// Some of the samples, which must be in rising order here.
    pub fn select(&self, samples: &[usize]) -> Self {
        let place = |sample| self.samples.binary_search(sample).expect("every sample of the folds is described");
        let templates = self.templates.select(&samples.iter().map(place).collect_vec());
        Self { samples: samples.to_vec(), templates, faceless: self.faceless.clone() }
    }
}

impl Data {
    pub fn labels_of(&self, samples: &[usize]) -> Vec<usize> {
        samples.iter().map(|&sample| self.labels[sample]).collect()
    }

    pub fn faceless_among(&self, samples: &[usize]) -> HashSet<usize> {
        samples.iter().copied().filter(|&sample| self.dataset.samples[sample].is_faceless()).collect()
    }

    /// `training` has the samples that the known ones' training rows are.
    pub fn fit(&self, recipe: &Recipe, known: KnownSamples, training: &[usize]) -> Result<Recognizer> {
        known.fit(recipe).map_err(|error| {
            let perifuse::Error::NearlyEqual { first, second } = error else { return error.into() };
            let [first, second] = [first, second].map(|row| &self.dataset.samples[training[row]].name);
            anyhow!(
                "the training samples {first} and {second} have nearly the same features, and after whitening they would draw most probes; remove one, or set `pca.components` well below the number of training samples"
            )
        })
    }

    /// If the recipe averages, a column `template_id` divides a subject's images into several templates.
    pub fn gallery(&self, recipe: &Recipe, Described { samples, mut templates, .. }: Described) -> Result<Gallery> {
        if recipe.averages {
            let template = |&sample: &usize| (self.labels[sample], self.metadata(sample, bob::TEMPLATE));
            templates = templates.averaged(&number(samples.iter().map(template)))?;
        }
        Ok(Gallery::new(templates, &self.labels_of(&samples))?)
    }

    /// Searches for some of the split's probes. `visit` gets each sample, and
    /// candidates whose images are samples too. A comparison that a missing face prevents is there, as one that failed.
    pub fn probe(
        &self,
        split: &Split,
        gallery: &Gallery,
        ProbeBlock { first, probes }: ProbeBlock,
        mut visit: impl FnMut(usize, &[Candidate]) -> Result<()>,
    ) -> Result<()> {
        let lost: HashSet<_> = split.unenrolled.iter().map(|&sample| self.labels[sample]).collect();
        let mut found = Vec::new();
        let search = |probe: usize, candidates: &[Candidate]| {
            let (sample, own) = (probes.samples[probe], self.labels[probes.samples[probe]]);
            found.clear();
            found.extend(candidates.iter().map(|&one| Candidate { image: split.gallery[one.image], ..one }));
            let is_half_a_pair = split.is_paired() && self.dataset.samples[split.gallery[first + probe]].is_faceless();
            if is_half_a_pair || probes.faceless.contains(&sample) {
                found.iter_mut().for_each(|one| one.distance = Candidate::FAILED);
            }
            if lost.contains(&own) && found.iter().all(|one| one.subject != own) {
                found.push(Candidate { subject: own, image: sample, distance: Candidate::FAILED });
            }
            visit(sample, &found)
        };
        gallery.search(&probes.templates, |probe, image| split.allows(first + probe, image), search)
    }
}
