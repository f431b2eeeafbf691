//! What is stored of a finished run. Every measure and chart follows from it.

use perifuse::metrics::{Evaluation, Outcome, Verification};
use serde::{Deserialize, Serialize, Serializer};

use crate::dataset::{Dataset, split::Split};
use crate::spec::measure::Measure;

/// The names and metadata of a data set's samples, which records refer to by their places.
#[derive(Debug, Serialize, Deserialize)]
pub struct Listing {
    pub columns: Vec<String>,
    /// Name, subject and metadata.
    pub samples: Vec<(String, String, Vec<String>)>,
}

impl Listing {
    pub fn of(dataset: &Dataset) -> Self {
        let samples =
            dataset.samples.iter().map(|sample| (sample.name.clone(), sample.subject.clone(), sample.metadata.clone()));
        Self { columns: dataset.columns.clone(), samples: samples.collect() }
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

#[derive(Debug, Clone, Copy, Deserialize)]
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
}

/// As a plain list, which is a quarter of the size.
impl Serialize for Probe {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.sample, self.matched, self.distance, self.rank, self.own_distance, self.placement, self.ties_won)
            .serialize(serializer)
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
    pub span: [f32; 2],
    pub histogram: Vec<u64>,
}

impl Impostors {
    fn new(verification: &Verification) -> Option<Self> {
        const BINS: usize = 40;
        let [genuine, impostor] = verification.scores();
        let span = [
            genuine.nth(0)?.min(impostor.nth(0)?),
            genuine.nth(genuine.count() - 1)?.max(impostor.nth(impostor.count() - 1)?),
        ];
        let [loose, strict] = Measure::FALSE_MATCH_RATES.map(|rate| impostor.threshold_for(rate));
        let mut this = Self {
            count: impostor.count(),
            eer: verification.eer(),
            thresholds: [loose?, strict?],
            span,
            histogram: vec![0; BINS],
        };
        let before = |bin| impostor.count_while(|distance| this.bin(distance) < bin);
        this.histogram = (0..BINS).map(|bin| before(bin + 1) - before(bin)).collect();
        Some(this)
    }

    pub fn bin(&self, distance: f32) -> usize {
        (((distance - self.span[0]) / (self.span[1] - self.span[0]) * self.histogram.len() as f32) as usize)
            .min(self.histogram.len() - 1)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    /// The fingerprint that names the [`Listing`].
    pub listing: String,
    pub probes: Vec<Probe>,
    /// The probes, as samples, whose instant the gallery shows too.
    pub leaked: Vec<usize>,
    pub theta: Option<f32>,
    /// There are none if only one subject is enrolled and nobody else probes.
    pub impostors: Option<Impostors>,
}

impl Record {
    pub fn new(listing: &str, split: &Split, evaluation: &Evaluation, theta: Option<f32>) -> Self {
        let verification = evaluation.verification.as_ref();
        let probe = |(&sample, outcome): (&usize, &Outcome)| {
            let (rank, own_distance) = outcome.own.unwrap_or_default();
            let placement = verification
                .map_or(0, |verification| verification.scores()[1].count_while(|distance| distance <= own_distance));
            let Outcome { nearest, ties_won, .. } = *outcome;
            Probe {
                sample,
                matched: split.gallery[nearest.image],
                distance: nearest.distance,
                rank,
                own_distance,
                placement,
                ties_won,
            }
        };
        Self {
            listing: listing.into(),
            probes: split.probes.iter().zip(&evaluation.outcomes).map(probe).collect(),
            leaked: split.leaked.clone(),
            theta,
            impostors: verification.and_then(Impostors::new),
        }
    }
}
