//! `xp identify`: who is in an image, by a saved recognizer or by one run of a spec.

use std::path::PathBuf;

use anyhow::{Context, Result};
use itertools::Itertools;
use perifuse::matching::Candidate;
use perifuse::pipeline::SavedRecognizer;

use super::kept::Kept;
use super::one_run::{OneRun, RunChoice};
use super::options::Options;
use super::queries::{ImageOptions, Origin, UNKNOWN, inputs_for};
use crate::dataset::Dataset;
use crate::problem::{notice, say, tell, usage};
use crate::report::sheet::SYNTHETIC;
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

const NO_CALIBRATION: &str = "cannot calibrate a threshold; --threshold none names the nearest subject";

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

    fn rule(&self, saved: &SavedRecognizer) -> Result<Accepts> {
        Ok(match self.threshold {
            Rule::None => Box::new(|_| true),
            Rule::Paper => {
                let theta = saved.gallery()?.theta()?.context("the paper's threshold needs a subject with two gallery images, and distances that are not scaled over the gallery")?;
                tell(format_args!("threshold: the paper's; a match is nearer than {theta}"));
                Box::new(move |candidates| candidates.iter().any(|candidate| candidate.distance < theta))
            }
            Rule::Calibrated => {
                let rate = self.false_match_rate.unwrap_or(1.0);
                let threshold = saved.threshold(rate / 100.0).context(NO_CALIBRATION)?;
                let (limit, searches) = (fixed(threshold.limit, 3), threshold.searches);
                let unit = if threshold.is_relative {
                    "of the other subjects' mean distance"
                } else if threshold.usual_variance > 0.0 {
                    "deviations from the other subjects' mean distance"
                } else {
                    "on the scale of the gallery's distances"
                };
                tell(format_args!(
                    "threshold: for {rate}% false matches in {searches} held-out searches; a match is nearer than {limit} {unit}"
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

    /// Prints who is in each image, and gives the rule that decided it.
    fn answer(&self, kept: &Kept, queries: &Dataset) -> Result<Accepts> {
        let (saved, accepts) = (&kept.saved, self.rule(&kept.saved)?);
        if kept.is_synthetic() {
            say!("The gallery is {SYNTHETIC}.");
        }
        let ranked = if queries.samples.is_empty() {
            Vec::new()
        } else {
            saved.identify(&inputs_for(queries, &kept.cuts())?)?
        };
        let enrolled = |candidate: &Candidate| &saved.enrolments()[candidate.image];
        for (query, candidates) in queries.samples.iter().zip(ranked) {
            if query.is_faceless() {
                say!("{}: no face was found", one_line(&query.name));
                continue;
            }
            let answer = if accepts(&candidates) { &enrolled(&candidates[0]).subject } else { UNKNOWN };
            say!("{}", one_line(&format!("{}: {answer}", query.name)));
            for (candidate, place) in candidates.iter().take(self.top).zip(1..) {
                let (subject, image) = (one_line(&enrolled(candidate).subject), one_line(&enrolled(candidate).image));
                say!("  {place}. {subject}  distance {:.4}  {image}", candidate.distance);
            }
        }
        Ok(accepts)
    }

    pub fn run(self, options: &Options) -> Result<()> {
        self.check()?;
        if !Kept::is_in(&self.choice.spec) {
            return self.run_spec(options);
        } else if self.evaluate || self.choice.narrows() {
            return Err(usage!("--evaluate, --set, --run and --label need a spec, and not a saved recognizer"));
        }
        let kept = Kept::open(&self.choice.spec)?;
        self.answer(&kept, &self.image_options.queries(&self.images, &kept.cuts(), None)?).map(drop)
    }

    fn run_spec(&self, options: &Options) -> Result<()> {
        let (plan, mut run) = self.choice.pick(false)?;
        if !self.images.is_empty() {
            run.check_takes_images()?;
        }
        run.protocol.needs_probes = self.evaluate;
        let one = OneRun::load(run, options)?;
        let origin = Origin { one: &one, data: &options.data() };
        let queries = self.image_options.queries(&self.images, &one.run.cuts(), Some(origin))?;
        let mut kept = Kept::fit(&one, plan.is_synthetic())?;
        if matches!(self.threshold, Rule::Calibrated) {
            kept.saved.calibration = Some(one.calibrate().context(NO_CALIBRATION)?);
        }
        let accepts = self.answer(&kept, &queries)?;
        if self.evaluate { evaluate(&one, &kept.saved, &accepts) } else { Ok(()) }
    }
}

/// Prints the rule's errors on the run's own probes.
fn evaluate(one: &OneRun, saved: &SavedRecognizer, accepts: &Accepts) -> Result<()> {
    let (mut of_enrolled, mut of_strangers) = (Vec::new(), Vec::new());
    one.probe(saved.recognizer(), |sample, candidates| {
        let is_own = |candidate: &Candidate| candidate.subject == one.data.labels[sample];
        let compared =
            candidates.iter().copied().filter(|candidate| candidate.distance < Candidate::FAILED).collect_vec();
        let answer = match compared.iter().min_by(|a, b| a.order(b)).filter(|_| accepts(&compared)) {
            Some(nearest) if is_own(nearest) => Answer::Right,
            Some(_) => Answer::Wrong,
            None => Answer::Unknown,
        };
        if candidates.iter().any(is_own) { &mut of_enrolled } else { &mut of_strangers }.push(answer);
    })?;
    print_shares("probes of enrolled subjects", &of_enrolled, &[Answer::Right, Answer::Wrong, Answer::Unknown]);
    print_shares("probes of strangers", &of_strangers, &[Answer::Wrong, Answer::Unknown]);
    Ok(())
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
