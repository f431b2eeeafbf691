//! `xp identify`: one run of a spec as a recognizer.

use std::path::PathBuf;

use anyhow::{Context, Result};
use itertools::Itertools;
use perifuse::matching::{Candidate, Gallery};
use perifuse::pipeline::Threshold;

use super::one_run::{OneRun, RunChoice};
use super::options::Options;
use super::queries::ImageOptions;
use crate::problem::{notice, say, tell, usage};
use crate::report::sheet::SYNTHETIC;
use crate::sweep::data::inputs_of;
use crate::text::{fixed, one_line};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Rule {
    /// Set to --false-match-rate, by refitting with subjects held out
    Calibrated,
    /// Half the largest distance between two gallery images of one subject
    Paper,
    /// Always name the nearest subject
    None,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    choice: RunChoice,
    /// Images, or CSV manifests of images with their eye coordinates or crops
    #[arg(value_name = "IMAGE", required_unless_present = "evaluate")]
    images: Vec<PathBuf>,
    #[command(flatten)]
    image_options: ImageOptions,
    /// When to say "unknown"
    #[arg(long, value_name = "RULE", default_value = "calibrated")]
    threshold: Rule,
    /// The percentage of strangers that the calibrated threshold may take for someone [default: 1]
    #[arg(long, value_name = "PERCENT")]
    false_match_rate: Option<f64>,
    /// Matches to list for each image
    #[arg(long, value_name = "N", default_value_t = 3)]
    top: usize,
    /// Measure the threshold's errors on the spec's own probes
    #[arg(long)]
    evaluate: bool,
}

type Accepts = Box<dyn Fn(&[Candidate]) -> bool>;

impl Args {
    fn check(&self) -> Result<()> {
        if self.false_match_rate.is_some() && !matches!(self.threshold, Rule::Calibrated) {
            return Err(usage!("--false-match-rate applies only to the calibrated --threshold"));
        } else if self.false_match_rate.is_some_and(|rate| !(rate > 0.0 && rate < 100.0)) {
            return Err(usage!("--false-match-rate is a percentage above 0 and under 100"));
        }
        self.image_options.check(self.images.len())
    }

    fn rule(&self, one: &OneRun, gallery: &Gallery) -> Result<Accepts> {
        Ok(match self.threshold {
            Rule::None => Box::new(|_| true),
            Rule::Paper => {
                let theta = gallery.theta()?.context("the paper's threshold needs a subject with two gallery images, and distances that are not scaled over the gallery")?;
                tell(format_args!("threshold: the paper's; a match is nearer than {theta}"));
                Box::new(move |candidates| candidates.iter().any(|candidate| candidate.distance < theta))
            }
            Rule::Calibrated => {
                let rate = self.false_match_rate.unwrap_or(1.0);
                let threshold =
                    Threshold::calibrate(&one.run.recipe, one.data.known(&one.split, &one.cache), rate / 100.0);
                let threshold =
                    threshold.context("cannot calibrate a threshold; --threshold none names the nearest subject")?;
                let (limit, searches) = (fixed(threshold.limit, 3), threshold.searches);
                let unit = if threshold.is_relative { " of the other subjects' mean distance" } else { "" };
                tell(format_args!(
                    "threshold: for {rate}% false matches in {searches} held-out searches; a match is nearer than {limit}{unit}"
                ));
                if rate / 100.0 * (searches as f64) < 1.0 {
                    notice(format!(
                        "{searches} searches cannot resolve a rate under {}%, so expect about that",
                        fixed(100.0 / searches as f64, 1)
                    ));
                }
                Box::new(move |candidates| threshold.accepts(candidates))
            }
        })
    }

    pub fn run(self, options: &Options) -> Result<()> {
        self.check()?;
        let (plan, mut run) = self.choice.pick(false)?;
        if !self.images.is_empty() && !run.sources.is_empty() {
            return Err(usage!("the spec takes `features` or `scores` from a file, so it cannot describe a new image"));
        }
        run.protocol.needs_probes = self.evaluate;
        let one = OneRun::load(run, options)?;
        let queries = self.image_options.queries(&self.images, &one, &options.data())?;
        let crops = queries.cut(&one.run.cuts(), &[], &indicatif::ProgressBar::hidden())?;
        let (recognizer, gallery) = one.enrol()?;
        let accepts = self.rule(&one, &gallery)?;
        if plan.is_synthetic() {
            say!("The gallery is {SYNTHETIC}.");
        }

        let enrolled = |candidate: &Candidate| &one.data.dataset.samples[one.split.gallery[candidate.image]];
        let ranked =
            if queries.samples.is_empty() { Vec::new() } else { recognizer.identify(&gallery, &inputs_of(&crops)?)? };
        for (query, candidates) in queries.samples.iter().zip(ranked) {
            let answer = if accepts(&candidates) { &enrolled(&candidates[0]).subject } else { "unknown" };
            say!("{}", one_line(&format!("{}: {answer}", query.name)));
            for (candidate, place) in candidates.iter().take(self.top).zip(1..) {
                let (subject, image) = (one_line(&enrolled(candidate).subject), one_line(&enrolled(candidate).name));
                say!("  {place}. {subject}  distance {:.4}  {image}", candidate.distance);
            }
        }
        if self.evaluate {
            let (mut of_enrolled, mut of_strangers) = (Vec::new(), Vec::new());
            one.probe(&recognizer, &gallery, |sample, candidates| {
                let is_own = |candidate: &Candidate| candidate.subject == one.data.labels[sample];
                let answer = match candidates.iter().min_by(|a, b| a.order(b)).filter(|_| accepts(candidates)) {
                    Some(nearest) if is_own(nearest) => Answer::Right,
                    Some(_) => Answer::Wrong,
                    None => Answer::Unknown,
                };
                if candidates.iter().any(is_own) { &mut of_enrolled } else { &mut of_strangers }.push(answer);
            })?;
            print_shares("probes of enrolled subjects", &of_enrolled, &[Answer::Right, Answer::Wrong, Answer::Unknown]);
            print_shares("probes of strangers", &of_strangers, &[Answer::Wrong, Answer::Unknown]);
        }
        Ok(())
    }
}

/// What was said of a probe.
#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Right,
    Wrong,
    Unknown,
}

fn print_shares(who: &str, answers: &[Answer], possible: &[Answer]) {
    let share = |answer: &Answer| {
        let words = match answer {
            Answer::Right => "named rightly",
            Answer::Wrong => "named wrongly",
            Answer::Unknown => "unknown",
        };
        let count = answers.iter().filter(|own| *own == answer).count();
        format!("{count} {words} ({}%)", fixed(100.0 * count as f64 / answers.len() as f64, 1))
    };
    if answers.is_empty() {
        say!("no {who}; --set strangers=N keeps N subjects out of the gallery");
    } else {
        say!("{} {who}: {}", answers.len(), possible.iter().map(share).join(", "));
    }
}
