//! What qualifies the numbers of a result folder. It goes into the README, and to the terminal.

use itertools::Itertools;

use super::measures::Measured;
use crate::spec::measure::Measure;
use crate::spec::plan::Plan;
use crate::spec::run::Run;
use perifuse::protocol::Caveat;
use perifuse::wording::examples;

const FORMAT_1: &str = "the results were stored by an earlier version, which kept too little to resample thresholds: \
    the FNMR and `rank1_theta` have no intervals, the EER's are too narrow, and rates that rest on too little data are \
    not withheld; `xp run` computes them anew";

const FACELESS_ONCE_DEGRADED: &str = "the detector found no face in some degraded probes, and they count as misses \
    whatever the matcher; `failed_probes` in runs.csv says how many";

/// One notice, and the runs that it holds for.
pub struct Notice {
    pub text: String,
    runs: Vec<usize>,
}

#[derive(Default)]
pub struct Notices(Vec<Notice>);

impl Notices {
    pub fn add(&mut self, run: usize, texts: &[String]) {
        for text in texts {
            match self.0.iter_mut().find(|notice| notice.text == *text) {
                Some(notice) => notice.runs.push(run),
                None => self.0.push(Notice { text: text.clone(), runs: vec![run] }),
            }
        }
    }

    /// Those about the spec come first.
    pub fn with_those_of(mut self, plan: &Plan) -> Vec<Notice> {
        let texts = plan.findings.iter().map(|finding| finding.message.clone()).unique();
        self.0.splice(..0, texts.map(|text| Notice { text, runs: Vec::new() }));
        self.0
    }
}

impl Notice {
    /// With the runs that it holds for, unless that is all of them.
    pub fn in_full(&self, plan: &Plan) -> String {
        if [0, plan.runs.len()].contains(&self.runs.len()) {
            return self.text.clone();
        }
        let ids = self.runs.iter().map(|&run| &plan.runs[run].id).collect_vec();
        format!("{} ({} of {} runs: {})", self.text, ids.len(), plan.runs.len(), examples(&ids))
    }
}

/// What was stored with a run, and what its results themselves show.
pub fn of_run(planned: &Run, run: &Measured) -> Vec<String> {
    let mut notices = run.record.notices.clone();
    if run.record.is_format_1() {
        notices.push(FORMAT_1.into());
        notices.extend((!run.record.leaked.is_empty()).then(|| Caveat::LeakIntoGallery.to_string()));
    }
    if planned.degrader.is_some() && run.value(Measure::FailedProbes).is_some_and(|count| count > 0.0) {
        notices.push(FACELESS_ONCE_DEGRADED.into());
    }
    for measure in Measure::COLUMNS {
        notices.extend(
            run.lack_of_data(measure).map(|cause| format!("`{measure}` is not given, for too little data: {cause}")),
        );
    }
    notices.extend(run.summary().magnet().map(|nearest| {
        // In a record's summary, a candidate's image is its place in the listing.
        let subject = run.listing.subject(nearest.image);
        format!(
            "subject {subject} is wrongly the nearest for over a quarter of all probes (see `match` in predictions.csv); \
            a blank image or row can do that, and so can whitening nearly all components"
        )
    }));
    notices
}
