//! Dividing the samples.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_128;

use super::{Caveat, Comparisons, Filter, Problem, Problems, Role, Roster, Set, TrainingLimit, number};

/// Which of a subject's images are its `train` images.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Order {
    /// The first ones.
    First,
    /// The first, third, fifth and so on.
    Alternate,
    /// Random ones, from this seed.
    Random(u64),
    /// Each sample's own [`Role`] says what it is for.
    Role,
}

/// How samples are divided. The default is the paper's: each subject's first five train and enrol, and the rest probe.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Protocol {
    /// Which images train.
    pub order: Order,
    /// How many of each subject train and enrol.
    pub train: usize,
    /// The first, third, fifth... subjects train with all their images, and only the others enrol and probe.
    pub unseen: bool,
    /// How many of a subject's `train` images are enrolled, if not all.
    pub enrol: Option<usize>,
    /// So many of the last probing subjects neither train nor enrol.
    pub strangers: usize,
    /// Which samples may train.
    pub training_filter: Filter,
    /// The most that do, if there is a limit.
    pub training_limit: Option<TrainingLimit>,
    /// Which may enrol.
    pub gallery_filter: Filter,
    /// Which may probe.
    pub probe_filter: Filter,
    /// A probe is not compared with gallery images that share its value in this metadata column.
    pub across: Option<String>,
    /// Off for a recognizer that is to be used and not measured, which may enrol every image.
    pub needs_probes: bool,
}

impl Default for Protocol {
    fn default() -> Self {
        Self {
            order: Order::First,
            train: 5,
            unseen: false,
            enrol: None,
            strangers: 0,
            training_filter: Filter::default(),
            training_limit: None,
            gallery_filter: Filter::default(),
            probe_filter: Filter::default(),
            across: None,
            needs_probes: true,
        }
    }
}

/// Samples, by their places in the roster. They are in rising order, unless they are [pairs](super::Pair).
#[derive(Debug, Clone, Default)]
pub struct Split {
    /// What is fitted on.
    pub training: Vec<usize>,
    /// What is enrolled.
    pub gallery: Vec<usize>,
    /// What is searched for.
    pub probes: Vec<usize>,
    /// With [`Protocol::across`], each sample's value in that column, as a number.
    pub(super) groups: Option<Arc<[usize]>>,
    pub(super) comparisons: Option<Arc<Comparisons>>,
    /// Whether each probe is compared only with the gallery image at its own place.
    pub(super) is_paired: bool,
    /// The probes that are compared with a gallery image of their own instant.
    pub leaked: Vec<usize>,
    /// What would have been enrolled, had it not been [left out](Self::leave_out).
    pub unenrolled: Vec<usize>,
    /// What qualifies any result on this split.
    pub caveats: Vec<Caveat>,
}

impl Split {
    /// Keeps samples that could not be acquired from training and from the gallery. Probes stay, to count as failures.
    pub fn leave_out(&mut self, has_failed: impl Fn(usize) -> bool) {
        self.training.retain(|&sample| !has_failed(sample));
        if !self.is_paired {
            self.unenrolled.extend(self.gallery.extract_if(.., |sample| has_failed(*sample)));
        }
    }

    /// Whether the gallery and the probes are the first and the second images of [pairs](super::Pair).
    pub fn is_paired(&self) -> bool {
        self.is_paired
    }

    /// Whether a probe may be compared with a gallery image, each by its place in its own list.
    pub fn allows(&self, probe: usize, image: usize) -> bool {
        if self.is_paired {
            return probe == image;
        }
        let is_listed = |Comparisons { templates, listed }: &Comparisons| {
            listed.contains(&[templates[self.gallery[image]], templates[self.probes[probe]]])
        };
        self.groups.as_ref().is_none_or(|groups| groups[self.probes[probe]] != groups[self.gallery[image]])
            && self.comparisons.as_deref().is_none_or(is_listed)
    }

    /// Keeps to the comparisons that a data set lists. A sample that is in none does not probe.
    fn keep_to(&mut self, comparisons: Arc<Comparisons>) {
        let Comparisons { templates, listed } = &*comparisons;
        let enrolled = HashSet::<_>::from_iter(self.gallery.iter().map(|&sample| templates[sample]));
        let probing: HashSet<_> =
            listed.iter().filter(|[own, _]| enrolled.contains(own)).map(|&[_, probe]| probe).collect();
        self.probes.retain(|&sample| probing.contains(&templates[sample]));
        self.comparisons = Some(comparisons);
    }
}

/// A sample, and what the protocol's order makes it.
#[derive(Clone, Copy)]
struct Cast {
    sample: usize,
    role: Role,
}

/// Whether each sample passes each of the three filters.
struct Admitted {
    training: Vec<bool>,
    gallery: Vec<bool>,
    probes: Vec<bool>,
}

impl Protocol {
    /// The same for protocols that train on the same samples.
    pub fn training(&self) -> Self {
        Self {
            enrol: None,
            gallery_filter: Filter::default(),
            probe_filter: Filter::default(),
            across: None,
            ..self.clone()
        }
    }

    /// Whether any of its filters looks at a metadata column.
    pub fn filters_by(&self, column: &str) -> bool {
        [&self.training_filter, &self.gallery_filter, &self.probe_filter].iter().any(|filter| filter.mentions(column))
    }

    /// Divides the samples, and checks the result for leaks.
    pub fn split(&self, roster: &Roster) -> Result<Split, Problems> {
        let mut split = Split::default();
        let admitted = Admitted {
            training: self.training_filter.apply(Set::Training, roster, &mut split.caveats)?,
            gallery: self.gallery_filter.apply(Set::Gallery, roster, &mut split.caveats)?,
            probes: self.probe_filter.apply(Set::Probes, roster, &mut split.caveats)?,
        };
        let subjects = roster.by_subject();
        let (only_training, probing): (Vec<_>, Vec<_>) =
            subjects.iter().enumerate().partition(|(index, _)| self.unseen && index % 2 == 0);
        let mut probing = probing.into_iter().map(|(_, samples)| &samples[..]).collect_vec();
        if self.order == Order::Role && self.strangers > 0 {
            // Strangers are taken from the end, and a subject without a probe is of no use as one.
            probing.sort_by_key(|samples| samples.iter().any(|&sample| roster.entries[sample].role.probes));
        }
        if self.strangers >= probing.len() {
            return Err(Problem::NobodyToEnrol(subjects.len()).into());
        }
        let (enrolled, strangers) = probing.split_at(probing.len() - self.strangers);

        for (_, samples) in only_training {
            split.training.extend(chosen(&self.cast(roster, samples), Role::is_used, &admitted.training));
        }
        for (index, samples) in probing.iter().enumerate() {
            let cast = self.cast(roster, samples);
            split.probes.extend(chosen(&cast, |role| role.probes, &admitted.probes));
            if index < enrolled.len() {
                let gallery = chosen(&cast, |role| role.enrols, &admitted.gallery);
                split.gallery.extend(gallery.take(self.enrol.unwrap_or(usize::MAX)));
                split.training.extend(chosen(&cast, |role| role.trains, &admitted.training).filter(|_| !self.unseen));
            }
        }
        [&mut split.training, &mut split.gallery, &mut split.probes].into_iter().for_each(|set| set.sort_unstable());
        self.check_counts(roster, &probing, &mut split)?;

        self.limit_training(roster, &mut split);
        if !self.needs_probes {
            return Ok(Split { probes: Vec::new(), ..split });
        }
        if let Some(column) = &self.across {
            split.groups = Some(number(roster.column("match.across", column)?).into());
        }
        if let Some(comparisons) = &roster.comparisons {
            split.keep_to(comparisons.clone());
        }
        split.check_twins_among_probes(roster)?;
        split.find_leaks(roster);
        split.check_strangers(roster, strangers)?;
        Ok(split)
    }

    pub(super) fn limit_training(&self, roster: &Roster, split: &mut Split) {
        if let Some(limit) = self.training_limit {
            limit.apply(roster, &mut split.training);
        }
        split.train_on_one_of_twins(roster);
    }

    /// One subject's samples with their roles, those that enrol in the order of their choosing.
    fn cast(&self, roster: &Roster, samples: &[usize]) -> Vec<Cast> {
        let mut places = Vec::from_iter(0..samples.len());
        match self.order {
            Order::Role => {
                return samples.iter().map(|&sample| Cast { sample, role: roster.entries[sample].role }).collect();
            }
            Order::First => {}
            Order::Alternate => places.sort_by_key(|place| place % 2),
            Order::Random(seed) => {
                // A hash, so that a subject's split depends on no other subject and on no library's version.
                let subject = &roster.entries[samples[0]].subject;
                places.sort_by_cached_key(|place| xxh3_128(format!("{seed} {place} {subject}").as_bytes()));
            }
        }
        let role = |is_known| Role { trains: is_known, enrols: is_known, probes: !is_known };
        places
            .into_iter()
            .enumerate()
            .map(|(turn, place)| Cast { sample: samples[place], role: role(turn < self.train) })
            .collect()
    }

    /// Refuses subjects and sets that have too few samples.
    fn check_counts(&self, roster: &Roster, probing: &[&[usize]], split: &mut Split) -> Result<(), Problems> {
        let (mut problems, mut only_copies, train) = (Vec::new(), Vec::new(), self.train);
        let goes_by_count = self.order != Order::Role;
        for samples in probing.iter().filter(|samples| self.needs_probes && goes_by_count && samples.len() <= train) {
            let subject = roster.entries[samples[0]].subject.clone();
            let copies: usize = samples.iter().map(|&sample| roster.entries[sample].copies).sum();
            if samples.len() + copies > train {
                only_copies.push(subject);
            } else {
                problems.push(Problem::NoImageToProbe { sample: samples[0], subject, images: samples.len(), train });
            }
        }
        if let Some(enrol) = self.enrol.filter(|&enrol| goes_by_count && enrol > train) {
            problems.push(Problem::TooManyToEnrol { enrol, train });
        }
        Problems::refuse(problems)?;
        for (set, samples) in
            [(Set::Training, &split.training), (Set::Gallery, &split.gallery), (Set::Probes, &split.probes)]
        {
            if samples.is_empty() && (self.needs_probes || set != Set::Probes) {
                return Err(Problem::EmptySet(set).into());
            }
        }
        if !only_copies.is_empty() {
            split.caveats.push(Caveat::OnlyCopiesToProbe(only_copies));
        }
        Ok(())
    }
}

/// The samples that have a role, and pass its filter.
fn chosen(cast: &[Cast], has_role: fn(Role) -> bool, admitted: &[bool]) -> impl Iterator<Item = usize> {
    cast.iter().filter(move |cast| has_role(cast.role) && admitted[cast.sample]).map(|cast| cast.sample)
}
