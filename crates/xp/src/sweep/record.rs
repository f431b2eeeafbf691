//! What is stored of a finished run. Every measure and chart follows from it.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use perifuse::matching::{Candidate, Theta};
use perifuse::metrics::{
    self, Decision, Distribution, Evaluation, ImpostorShare, OperatingPoint, Outcome, OwnSubject, Summary, Verification,
};
use perifuse::protocol::number;
use serde::{Deserialize, Serialize, Serializer};

use super::data::Data;
use super::store::FORMAT;
use crate::dataset::Dataset;
use crate::spec::measure::Measure;

/// The names and metadata of a data set's samples, which records refer to by their places.
#[derive(Debug, Serialize, Deserialize)]
pub struct Listing {
    pub columns: Vec<String>,
    /// Name, subject and metadata.
    pub samples: Vec<(String, String, Vec<String>)>,
    #[serde(skip)]
    subjects: OnceLock<Subjects>,
}

/// Records label subjects by number, in the order in which the listing first has them.
#[derive(Debug)]
struct Subjects {
    /// The label of each sample's subject.
    labels: Vec<usize>,
    /// The labels, in the order of the subjects' names.
    by_name: Vec<usize>,
}

impl Listing {
    pub fn of(dataset: &Dataset) -> Self {
        let samples =
            dataset.samples.iter().map(|sample| (sample.name.clone(), sample.subject.clone(), sample.metadata.clone()));
        Self { columns: dataset.columns.clone(), samples: samples.collect(), subjects: OnceLock::new() }
    }

    fn subjects(&self) -> &Subjects {
        self.subjects.get_or_init(|| {
            let labels = number((0..self.samples.len()).map(|sample| self.subject(sample)));
            let firsts = (0..labels.len()).unique_by(|&sample| labels[sample]);
            let by_name = firsts.sorted_by_key(|&sample| self.subject(sample)).map(|sample| labels[sample]).collect();
            Subjects { labels, by_name }
        })
    }

    pub fn subject_count(&self) -> usize {
        self.subjects().by_name.len()
    }

    pub fn name(&self, sample: usize) -> &str {
        &self.samples[sample].0
    }

    pub fn subject(&self, sample: usize) -> &str {
        &self.samples[sample].1
    }

    pub fn metadata(&self, sample: usize, column: &str) -> Option<&str> {
        let index = self.columns.iter().position(|own| own == column);
        index
            .map(|index| self.samples[sample].2[index].as_str())
            .or((column == "subject").then(|| self.subject(sample)))
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Probe {
    pub sample: usize,
    /// The nearest gallery sample, and its distance.
    pub matched: usize,
    pub distance: f32,
    /// The place of its own subject, from 1; 0 for a stranger.
    pub rank: usize,
    pub own_distance: f32,
    /// The number of impostor distances that are at most `own_distance`.
    pub placement: u64,
    pub ties_won: usize,
    /// The labels of subjects that were ranked before its own. Format 1 has none.
    #[serde(default)]
    pub rivals: Vec<usize>,
    /// Its errors at the threshold of the development subjects, if there are any.
    #[serde(default)]
    pub decision: Option<Decision>,
}

impl Probe {
    /// Whether it was compared with nobody.
    pub fn is_faceless(&self) -> bool {
        self.distance == Candidate::FAILED
    }

    /// Whether it could not be compared with its own subject, or as a stranger's, with anybody.
    pub fn has_failed(&self) -> bool {
        self.is_faceless() || self.rank == OwnSubject::NO_RANK
    }
}

/// As a plain list, which is a quarter of the size.
impl Serialize for Probe {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { sample, matched, distance, rank, own_distance, placement, ties_won, rivals, decision } = self;
        (sample, matched, distance, rank, own_distance, placement, ties_won, rivals, decision).serialize(serializer)
    }
}

/// What is kept of the impostor distances.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Impostors {
    pub count: u64,
    pub eer: f64,
    /// For each of [`Measure::FALSE_MATCH_RATES`].
    pub thresholds: [f32; 2],
    /// The span of all genuine and impostor distances, and the impostors in equal bins across it.
    span: [f32; 2],
    histogram: Vec<u64>,
    /// For each subject: its label, its comparisons, and its false matches at the EER and at each
    /// of the thresholds. Format 1 has none.
    #[serde(default)]
    shares: Vec<[u64; 5]>,
}

impl Impostors {
    fn new(kept: &metrics::Impostors, verification: &Verification) -> Self {
        const BINS: usize = 40;
        let Distribution { span, counts: histogram } = verification.impostor_distribution(BINS);
        let share = |share: &ImpostorShare| {
            let ImpostorShare { subject, comparisons, matches_at_eer, matches_at_points } = share;
            [*subject as u64, *comparisons, *matches_at_eer, matches_at_points[0], matches_at_points[1]]
        };
        Self {
            count: kept.count,
            eer: kept.eer,
            thresholds: [0, 1].map(|at| kept.points[at].threshold),
            shares: kept.shares.iter().map(share).collect(),
            span,
            histogram,
        }
    }

    /// `numbers` has the number that each label is resampled under.
    fn for_summary(&self, numbers: &[usize]) -> metrics::Impostors {
        let point = |(false_match_rate, threshold)| OperatingPoint { false_match_rate, threshold };
        let share = |&[label, comparisons, matches_at_eer, loose, strict]: &[u64; 5]| ImpostorShare {
            subject: numbers[label as usize],
            comparisons,
            matches_at_eer,
            matches_at_points: vec![loose, strict],
        };
        metrics::Impostors {
            count: self.count,
            eer: self.eer,
            points: Measure::FALSE_MATCH_RATES.into_iter().zip(self.thresholds).map(point).collect(),
            shares: self.shares.iter().map(share).collect(),
        }
    }

    pub fn distribution(&self) -> Option<Distribution> {
        (!self.histogram.is_empty()).then(|| Distribution { span: self.span, counts: self.histogram.clone() })
    }
}

/// What a group of probes needs for an EER of its own.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GroupRecord {
    /// For each of its mated probes, among its own impostor distances.
    placements: Vec<u64>,
    impostors: Option<Impostors>,
}

impl GroupRecord {
    pub fn new(Evaluation { summary, verification }: Evaluation) -> Self {
        let impostors =
            summary.impostors.as_ref().zip(verification.as_ref()).map(|(kept, all)| Impostors::new(kept, all));
        Self { placements: summary.mated().map(|(_, own)| own.placement).collect(), impostors }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Record {
    /// Records of format 1 do not state it.
    format: Option<u32>,
    /// The fingerprint that names the [`Listing`].
    pub listing: String,
    pub probes: Vec<Probe>,
    /// The probes, as samples, that were compared with a gallery image of their own instant.
    pub leaked: Vec<usize>,
    pub theta: Option<f32>,
    /// The label of the subject who sets theta.
    #[serde(default)]
    theta_subject: usize,
    /// See [`Theta::spread`].
    #[serde(default)]
    theta_spread: f32,
    /// There are none if only one subject is enrolled and nobody else probes.
    pub impostors: Option<Arc<Impostors>>,
    /// What qualifies its numbers.
    #[serde(default)]
    pub notices: Vec<String>,
    /// For each fold, the record of its development subjects, and the threshold that they gave.
    #[serde(default)]
    pub development: Vec<Record>,
    #[serde(default)]
    pub thresholds: Vec<f32>,
    /// By the names that a [`Breakdown`](crate::spec::breakdown::Breakdown) gives them.
    #[serde(default)]
    pub groups: BTreeMap<String, GroupRecord>,
    /// Whether each probe is the second image of a pair.
    #[serde(default)]
    pub is_paired: bool,
    /// Whether it is [made of several runs](Self::of_folds), whose distances cannot be compared.
    #[serde(skip)]
    pub is_mixed: bool,
}

impl Record {
    /// `evaluation` has the operating points of [`Measure::FALSE_MATCH_RATES`].
    pub fn new(data: &Data, samples: &[usize], evaluation: Evaluation) -> Self {
        let Evaluation { summary: Summary { outcomes, impostors, theta }, verification } = evaluation;
        let probe = |(&sample, Outcome { nearest, own, rivals, ties_won, decision, .. }): (&usize, Outcome)| {
            let own = own.unwrap_or(OwnSubject { rank: 0, distance: 0.0, placement: 0 });
            Probe {
                sample,
                matched: nearest.image,
                distance: nearest.distance,
                rank: own.rank,
                own_distance: own.distance,
                placement: own.placement,
                ties_won,
                rivals,
                decision,
            }
        };
        Self {
            format: Some(FORMAT),
            listing: data.fingerprint.clone(),
            probes: samples.iter().zip(outcomes).map(probe).collect(),
            theta: theta.map(|theta| theta.value),
            theta_subject: theta.map_or(0, |theta| theta.subject),
            theta_spread: theta.map_or(0.0, |theta| theta.spread),
            impostors: impostors
                .zip(verification)
                .map(|(kept, verification)| Impostors::new(&kept, &verification).into()),
            ..Self::default()
        }
    }

    /// Each fold from the record at its place. They are of runs that differ only in their recipes.
    ///
    /// A probe keeps its place among the impostors of its own run, which is all that the EER and the ROC need. Its
    /// own distance becomes the number of that run's thresholds that reject it, so that the FNMRs come out right.
    pub fn of_folds(records: &[&Self], listing: &Listing) -> Self {
        let mut mixed = Self { is_mixed: true, ..records[0].part(&[]) };
        for (fold, record) in records.iter().enumerate() {
            let thresholds = record.impostors.iter().flat_map(|impostors| impostors.thresholds);
            for probe in
                record.probes.iter().filter(|probe| probe.decision.as_ref().is_some_and(|own| own.fold == fold))
            {
                let own_distance =
                    thresholds.clone().filter(|&threshold| probe.own_distance > threshold).count() as f32;
                mixed.probes.push(Probe { own_distance, ..probe.clone() });
            }
        }
        mixed.leaked = records[0].leaked.clone();
        if let (Ok(roc), Some(first)) = (mixed.summary(listing).roc(), mixed.impostors.as_deref()) {
            let impostors =
                Impostors { eer: roc.crossing(), thresholds: [1.0, 0.0], histogram: Vec::new(), ..first.clone() };
            mixed.impostors = Some(impostors.into());
        }
        mixed
    }

    /// The probes at these places. It cannot give a [summary](Self::summary) that is resampled as the whole is.
    pub fn part(&self, places: &[usize]) -> Self {
        let probes = places.iter().map(|&place| self.probes[place].clone()).collect_vec();
        Self {
            format: self.format,
            listing: self.listing.clone(),
            leaked: probes
                .iter()
                .map(|probe| probe.sample)
                .filter(|sample| self.leaked.binary_search(sample).is_ok())
                .collect(),
            probes,
            impostors: self.impostors.clone(),
            is_paired: self.is_paired,
            is_mixed: self.is_mixed,
            ..Self::default()
        }
    }

    /// Gives the summary of one of its groups that group's own impostors.
    pub fn give_own_impostors(&self, group: &GroupRecord, summary: &mut Summary, listing: &Listing) {
        let numbers = self.resampling_numbers(listing.subjects());
        summary.impostors = group.impostors.as_ref().map(|impostors| impostors.for_summary(&numbers));
        let mated = summary.outcomes.iter_mut().filter_map(|outcome| outcome.own.as_mut());
        mated.zip(&group.placements).for_each(|(own, &placement)| own.placement = placement);
    }

    pub fn is_format_1(&self) -> bool {
        self.format.is_none()
    }

    /// Whether every sample and subject that it refers to is in the listing.
    pub fn fits(&self, listing: &Listing) -> bool {
        let impostors = self.groups.values().flat_map(|group| &group.impostors).chain(self.impostors.as_deref());
        let compared = impostors.flat_map(|impostors| &impostors.shares).map(|share| share[0] as usize);
        let matched = self.probes.iter().flat_map(|probe| &probe.decision).flat_map(|decision| &decision.matched);
        let rivals = self.probes.iter().flat_map(|probe| &probe.rivals).chain(matched).copied();
        self.development.iter().all(|record| record.fits(listing))
            && self.probes.iter().all(|probe| probe.sample.max(probe.matched) < listing.samples.len())
            && compared.chain(rivals).chain([self.theta_subject]).all(|label| label < listing.subject_count())
    }

    /// For each label, the number that its subject is resampled under. Enrolled probers come first,
    /// then strangers, each by name, so that any two runs on the same subjects are resampled alike.
    fn resampling_numbers(&self, subjects: &Subjects) -> Vec<usize> {
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        enum Group {
            Enrolled,
            Stranger,
            WithoutProbes,
        }
        let mut groups = vec![Group::WithoutProbes; subjects.by_name.len()];
        for probe in &self.probes {
            let group = &mut groups[subjects.labels[probe.sample]];
            *group = if probe.rank > 0 { Group::Enrolled } else { Group::Stranger.min(*group) };
        }
        let mut numbers = vec![0; groups.len()];
        for (number, &label) in subjects.by_name.iter().sorted_by_key(|&&label| groups[label]).enumerate() {
            numbers[label] = number;
        }
        numbers
    }

    /// What the library's measures need.
    pub fn summary(&self, listing: &Listing) -> Summary {
        let subjects = listing.subjects();
        let numbers = self.resampling_numbers(subjects);
        let outcome = |probe: &Probe| {
            let Probe { rank, own_distance, placement, ties_won, .. } = *probe;
            let subject = numbers[subjects.labels[probe.matched]];
            let mut rivals = probe.rivals.iter().map(|&label| numbers[label]).collect_vec();
            // Format 1 kept no rivals, but the nearest subject is known to be one.
            if self.is_format_1() && rank > 1 {
                rivals.push(subject);
            }
            Outcome {
                subject: numbers[subjects.labels[probe.sample]],
                nearest: Candidate { subject, image: probe.matched, distance: probe.distance },
                own: (rank > 0).then_some(OwnSubject { rank, distance: own_distance, placement }),
                rivals,
                ties_won,
                decision: probe.decision.clone().map(|decision| Decision {
                    matched: decision.matched.iter().map(|&label| numbers[label]).collect(),
                    ..decision
                }),
            }
        };
        Summary {
            outcomes: self.probes.iter().map(outcome).collect(),
            impostors: self.impostors.as_ref().map(|impostors| impostors.for_summary(&numbers)),
            theta: self.theta.map(|value| Theta {
                value,
                subject: numbers[self.theta_subject],
                spread: self.theta_spread,
            }),
        }
    }
}
