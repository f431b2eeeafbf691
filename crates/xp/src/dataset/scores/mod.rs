//! Another matcher's scores, as a table over the selected samples.

mod comparisons;
mod names;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use itertools::Itertools;
use ndarray::Array2;
use perifuse::matching::{Candidate, ImportedScores};
use perifuse::protocol::Split;

use super::{Dataset, Sample};
use crate::limits::MATRIX_VALUES;
use crate::problem::refuse;
use comparisons::{Comparison, Comparisons};
use names::{Names, Party, subject_spelling};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ScoreFile {
    pub path: PathBuf,
    pub view: &'static str,
}

impl ScoreFile {
    /// What a recipe calls it.
    pub fn key(&self) -> String {
        format!("{} {}", self.view, self.path.display())
    }
}

pub struct Scores {
    pub table: ImportedScores,
    pub hash: u128,
    pub notices: Vec<String>,
    file: String,
    /// Where each score is for a whole subject: how many templates each subject has.
    templates: Option<HashMap<String, usize>>,
}

/// One side of the table: a place for each of the file's parties and for each selected sample, where they meet.
struct Side {
    of_party: Vec<Option<usize>>,
    of_sample: Vec<Option<usize>>,
    length: usize,
}

impl Side {
    /// A party and a sample meet if they have the same key.
    fn new<K: std::hash::Hash + Eq + Clone>(of_parties: Vec<Option<K>>, of_samples: Vec<K>) -> Self {
        let in_file: std::collections::HashSet<_> = of_parties.iter().flatten().collect();
        let places: HashMap<_, _> = of_samples.iter().filter(|key| in_file.contains(key)).unique().zip(0..).collect();
        Self {
            of_party: of_parties.iter().map(|key| places.get(key.as_ref()?).copied()).collect(),
            of_sample: of_samples.iter().map(|key| places.get(key).copied()).collect(),
            length: places.len(),
        }
    }

    fn by_sample(named: &[Option<&Sample>], dataset: &Dataset) -> Self {
        let rows = named.iter().map(|sample| sample.map(|sample| sample.row));
        Self::new(rows.collect(), dataset.samples.iter().map(|sample| sample.row).collect())
    }

    fn by_subject(parties: &[Party], dataset: &Dataset) -> Self {
        let subjects = parties.iter().map(|party| Some(subject_spelling(&party.subject)));
        Self::new(subjects.collect(), dataset.samples.iter().map(|sample| subject_spelling(&sample.subject)).collect())
    }
}

/// The best score in each cell, and NaN where there is none.
fn tabulate(all: &Comparisons, probes: &Side, templates: &Side, file: &str) -> Result<Array2<f64>> {
    if probes.length * templates.length > MATRIX_VALUES {
        bail!(
            "{file}: {} probes by {} templates are over the limit of {MATRIX_VALUES} scores",
            probes.length,
            templates.length
        );
    }
    let parties = |row: &Comparison| (row.probe, row.template);
    let by_parties = all.rows.iter().sorted_by_key(|row| parties(row));
    if let Some((first, second)) =
        by_parties.tuple_windows().find(|(a, b)| parties(a) == parties(b) && a.score != b.score)
    {
        bail!("{file}:{}: line {} has another score for this comparison; keep one of them", second.line, first.line);
    }
    let mut table = Array2::from_elem((probes.length, templates.length), f64::NAN);
    for row in &all.rows {
        if let Some(cell) = probes.of_party[row.probe].zip(templates.of_party[row.template]) {
            table[cell] = row.score.max(table[cell]);
        }
    }
    Ok(table)
}

/// Distances have seven digits, so scores that agree in their first five would tie at random.
fn check_precision(table: &Array2<f64>, file: &str) -> Result<()> {
    let scores = table.iter().copied().filter(|score| !score.is_nan());
    match scores.minmax().into_option() {
        Some((low, high)) if table.len() > 1 && high - low <= 1e-5 * high.abs() => {
            bail!(
                "{file}: the scores, from {low} to {high}, hardly differ; take their common offset off, or check the column"
            )
        }
        _ => Ok(()),
    }
}

/// Whether a probe's own subject scores lower than the others do, on average.
fn are_distances(all: &Comparisons) -> bool {
    let mean = |is_genuine: bool| {
        let made = all.rows.iter().filter(|row| row.score as f32 != -Candidate::FAILED);
        let rows =
            made.filter(|row| (all.probes[row.probe].subject == all.templates[row.template].subject) == is_genuine);
        let (sum, count) = rows.fold((0.0, 0.0), |(sum, count), row| (sum + row.score, count + 1.0));
        sum / count
    };
    mean(true) < mean(false)
}

impl Scores {
    pub fn read(ScoreFile { path, view }: &ScoreFile, dataset: &Dataset) -> Result<Self> {
        let (all, names, file) = (Comparisons::read(path)?, Names::of(dataset), path.display().to_string());
        let samples_of = |parties| names.samples_of(parties).map_err(|cause| anyhow!("{file}: {cause}"));
        let probes = Side::by_sample(&samples_of(&all.probes)?, dataset);
        if probes.length == 0 {
            let (theirs, ours) = (all.probes.first().map_or("", |probe| &probe.name), &dataset.samples[0].name);
            bail!("{file}: none of its probes, such as `{theirs}`, is among the selected samples, such as `{ours}`");
        }
        // The template `1` of subject `1` is not that subject's `1.png`.
        let is_subjects_own = |template: &Party| template.name == template.subject;
        let named = if all.templates.iter().all(is_subjects_own) { Vec::new() } else { samples_of(&all.templates)? };
        let by_subject = named.iter().all(Option::is_none);
        let templates =
            if by_subject { Side::by_subject(&all.templates, dataset) } else { Side::by_sample(&named, dataset) };
        let table = tabulate(&all, &probes, &templates, &file)?;
        check_precision(&table, &file)?;

        let mut notices = Vec::new();
        if by_subject {
            notices.push(format!(
                "`{view}.scores` has scores for whole subjects, which hold only if the matcher enrolled this split's gallery; `train`, `enrol` and the like do not change them"
            ));
        }
        if are_distances(&all) {
            notices.push(format!("`{view}.scores` are lower for a probe's own subject than for others; higher must mean more alike, so negate distances"));
        }
        Ok(Self {
            table: ImportedScores::new(table, probes.of_sample, templates.of_sample).with_context(|| file.clone())?,
            templates: by_subject
                .then(|| all.templates.iter().map(|template| subject_spelling(&template.subject)).counts()),
            hash: all.hash,
            notices,
            file,
        })
    }

    /// Refuses a split that the file does not fit.
    pub fn check(&self, split: &Split, dataset: &Dataset) -> Result<()> {
        self.check_templates(split, dataset)?;
        let samples = &dataset.samples;
        let mut problems = Vec::new();
        for (turn, &probe) in split.probes.iter().enumerate() {
            let needed = split.gallery.iter().enumerate().filter(|&(image, _)| split.allows(turn, image));
            let Some((_, &missing)) = needed.into_iter().find(|&(_, &image)| self.table.get(probe, image).is_none())
            else {
                continue;
            };
            let against = match self.templates {
                Some(_) => format!("subject {}", samples[missing].subject),
                None => samples[missing].name.clone(),
            };
            problems
                .push(format!("{} has no score for the probe {} against {against}", self.file, samples[probe].name));
        }
        if self.templates.is_none() && problems.len() == split.probes.len() {
            bail!(
                "{}, and lacks some for every probe; if each score is for a whole subject, put the subject's id in `bio_ref_template_id`",
                problems[0]
            );
        }
        refuse(&self.file, &problems)
    }

    /// More templates than gallery images must include probes, which would then be matched with themselves.
    fn check_templates(&self, split: &Split, dataset: &Dataset) -> Result<()> {
        let Some(templates) = &self.templates else { return Ok(()) };
        let enrolled = split.gallery.iter().map(|&image| &dataset.samples[image].subject).counts();
        for (subject, images) in enrolled.into_iter().sorted() {
            if let Some(count) = templates.get(&subject_spelling(subject)).filter(|&&count| count > images) {
                bail!(
                    "{}: subject {subject} has {count} templates, and only {images} images in the gallery; name each template's sample in `bio_ref_template_id`, such as `{}`",
                    self.file,
                    dataset.samples[split.gallery[0]].name
                );
            }
        }
        Ok(())
    }
}
