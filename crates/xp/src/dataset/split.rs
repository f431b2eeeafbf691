//! Who trains, who is enrolled and who probes.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use itertools::Itertools;

use super::filter::Filter;
use super::{Dataset, Role, number};
use crate::problem::{list, notice, refuse, usage};
use crate::spec::node::Text;

/// Which of a subject's images are its `train` images.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Order {
    First,
    Alternate,
    Random(u64),
    /// As the manifest's `role` column says.
    Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Protocol {
    pub order: Order,
    pub train: usize,
    pub unseen: bool,
    pub enrol: Option<usize>,
    pub strangers: usize,
    pub training_filter: Text,
    pub gallery_filter: Text,
    pub probe_filter: Text,
    pub across: Option<Text>,
    /// Off for a recognizer, which may enrol every image.
    pub needs_probes: bool,
}

/// Samples, by their places in the data set.
#[derive(Debug, Clone, Default)]
pub struct Split {
    pub training: Vec<usize>,
    pub gallery: Vec<usize>,
    pub probes: Vec<usize>,
    /// With `match.across`, each sample's value in that column, as a number.
    groups: Option<Vec<usize>>,
    /// Probes whose instant the gallery shows too.
    pub leaked: Vec<usize>,
}

impl Protocol {
    /// The same for protocols that train on the same samples.
    pub fn training(self) -> Self {
        Self { enrol: None, gallery_filter: "all", probe_filter: "all", across: None, ..self }
    }

    /// One subject's samples with their roles, those that enrol in the order of their choosing.
    fn roles(&self, dataset: &Dataset, samples: &[usize]) -> Vec<(usize, Role)> {
        let mut places = Vec::from_iter(0..samples.len());
        match self.order {
            Order::Role => return samples.iter().map(|&sample| (sample, dataset.samples[sample].role)).collect(),
            Order::First => {}
            Order::Alternate => places.sort_by_key(|place| place % 2),
            // A hash, so that a subject's split depends on no other subject and on no library's version.
            Order::Random(seed) => places.sort_by_cached_key(|place| {
                crate::files::hash(format!("{seed} {place} {}", dataset.samples[samples[0]].subject).as_bytes())
            }),
        }
        let role = |known| Role { trains: known, enrols: known, probes: !known };
        places.into_iter().enumerate().map(|(turn, place)| (samples[place], role(turn < self.train))).collect()
    }

    pub fn split(&self, dataset: &Dataset) -> Result<Split> {
        let filter = |parameter, text| {
            Filter::parse(text).expect("the parameter's kind has checked it").apply(parameter, dataset)
        };
        let may_train = filter("training.where", self.training_filter)?;
        let (may_enrol, may_probe) =
            (filter("gallery.where", self.gallery_filter)?, filter("probe.where", self.probe_filter)?);
        let subjects = dataset.by_subject();
        let probing = (0..subjects.len()).filter(|index| !self.unseen || index % 2 == 1).collect_vec();
        if self.strangers >= probing.len() {
            return Err(usage!(
                "`subjects`, `unseen` and `strangers` leave nobody to enrol, out of {} subjects",
                subjects.len()
            ));
        }
        let first_stranger = probing.get(probing.len() - self.strangers).copied().unwrap_or(usize::MAX);

        let (mut split, mut problems) = (Split::default(), Vec::new());
        for (index, samples) in subjects.iter().enumerate() {
            let roles = self.roles(dataset, samples);
            let with = |wanted: fn(Role) -> bool| {
                roles.iter().filter(move |(_, role)| wanted(*role)).map(|(sample, _)| *sample)
            };
            if self.unseen && index % 2 == 0 {
                split.training.extend(samples.iter().filter(|&&sample| may_train[sample]));
                continue;
            }
            let first = &dataset.samples[samples[0]];
            if self.needs_probes && self.order != Order::Role && samples.len() <= self.train {
                problems.push(format!(
                    "{}subject {} has {} images, and `train` = {} leaves none to probe",
                    first.place,
                    first.subject,
                    samples.len(),
                    self.train
                ));
            }
            split.probes.extend(with(|role| role.probes).filter(|&sample| may_probe[sample]));
            if index < first_stranger {
                split.training.extend(with(|role| role.trains).filter(|&sample| !self.unseen && may_train[sample]));
                split.gallery.extend(
                    with(|role| role.enrols).filter(|&sample| may_enrol[sample]).take(self.enrol.unwrap_or(usize::MAX)),
                );
            }
        }
        if let Some(enrol) = self.enrol.filter(|&enrol| self.order != Order::Role && enrol > self.train) {
            problems.push(format!(
                "`enrol` is {enrol}, but `train` gives each subject only {} images to enrol",
                self.train
            ));
        }
        for (samples, parameter) in
            [(&mut split.training, "training"), (&mut split.gallery, "gallery"), (&mut split.probes, "probe")]
        {
            samples.sort_unstable();
            if samples.is_empty() && problems.is_empty() && (self.needs_probes || parameter != "probe") {
                problems.push(format!(
                    "the {parameter} set is empty: the `split` of these `images` puts nothing there that passes `{parameter}.where`"
                ));
            }
        }
        if !problems.is_empty() {
            return Err(usage!("{}", list(&dataset.name, &problems)));
        }
        if !self.needs_probes {
            return Ok(Split { probes: Vec::new(), ..split });
        }
        split.groups = self.across.map(|column| dataset.column("match.across", column).map(number)).transpose()?;
        split.find_leaks(dataset);
        split.check_strangers(dataset, self)?;
        Ok(split)
    }
}

impl Split {
    /// Whether a probe may be compared with a gallery image, each by its place in its own list.
    pub fn allows(&self, probe: usize, image: usize) -> bool {
        self.groups.as_ref().is_none_or(|groups| groups[self.probes[probe]] != groups[self.gallery[image]])
    }

    fn find_leaks(&mut self, dataset: &Dataset) {
        let Some(column) = dataset.instant else { return };
        let instant = |&sample: &usize| (&dataset.samples[sample].subject, &dataset.samples[sample].metadata[column]);
        let shown_by = |samples: &[usize]| {
            let shown: HashSet<_> = samples.iter().map(instant).filter(|(_, value)| !value.is_empty()).collect();
            self.probes.iter().copied().filter(|probe| shown.contains(&instant(probe))).collect_vec()
        };
        let (in_gallery, in_training) = (shown_by(&self.gallery), shown_by(&self.training));
        let same = format!("the same instant (subject and {})", dataset.columns[column]);
        if !in_gallery.is_empty() {
            notice(format!(
                "a split leaks: {same} is in both gallery and probes, which inflates rates; see `leaked_probes`"
            ));
        } else if !in_training.is_empty() {
            notice(format!("a split leaks: {same} is in both training images and probes, which inflates rates"));
        }
        self.leaked = in_gallery;
    }

    fn check_strangers(&self, dataset: &Dataset, protocol: &Protocol) -> Result<()> {
        let enrolled = self
            .gallery
            .iter()
            .enumerate()
            .map(|(image, &sample)| (&dataset.samples[sample].subject, image))
            .into_group_map();
        let subject = |probe: usize| &dataset.samples[self.probes[probe]].subject;
        let unmated = |&probe: &usize| {
            enrolled.get(subject(probe)).is_none_or(|images| images.iter().all(|&image| !self.allows(probe, image)))
        };
        let strangers = (0..self.probes.len()).filter(unmated).collect_vec();
        if strangers.len() == self.probes.len() {
            return Err(usage!(
                "no probe has a gallery image of its own subject; check `gallery.where`, `probe.where` and `match.across`"
            ));
        } else if strangers.iter().map(|&probe| subject(probe)).unique().count() > protocol.strangers {
            notice("some probes have no gallery image of their own subject; they count in `stranger_probes`, not in `probes`".into());
        }
        Ok(())
    }

    /// Refuses probes whose content, by any of each sample's hashes, was trained on or enrolled.
    pub fn check_distinct(&self, dataset: &Dataset, hashes: &[Vec<u128>]) -> Result<()> {
        refuse(&dataset.name, &self.repeats(dataset, hashes))
    }

    pub fn repeats(&self, dataset: &Dataset, hashes: &[Vec<u128>]) -> Vec<String> {
        let known = self
            .training
            .iter()
            .chain(&self.gallery)
            .flat_map(|&sample| hashes[sample].iter().map(move |hash| (hash, sample)));
        let known: HashMap<_, _> = known.collect();
        let repeat = |&probe: &usize| {
            let (twin, probe) =
                (&dataset.samples[*hashes[probe].iter().find_map(|hash| known.get(hash))?], &dataset.samples[probe]);
            Some(format!(
                "{}the probe {} has the same content as {}, which is in the gallery or trains",
                probe.place, probe.name, twin.name
            ))
        };
        self.probes.iter().filter_map(repeat).collect()
    }
}
