//! Every parameter, declared once. Parsing, `--set`, the CSV column, the run id and the reference
//! page all follow from these tables and from the extractors' own; `resolve` hands the values to the stages.

use std::sync::LazyLock;

use itertools::Itertools;
use perifuse::features::registry;
use perifuse::parameters::Kind::{Choice, File, Flag, Real, Whole};
use perifuse::parameters::words;

use super::choices;
use super::kind::Kind::{self, *};
use crate::dataset::DATASETS;
use crate::dataset::pattern::BY_SUBJECT;
use crate::limits::SAMPLES;

/// Which prefixes a parameter takes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scope {
    /// None.
    Run,
    /// It needs a view's name, as `face.size` does.
    Own,
    /// A view's name, if it is not to hold for all.
    View,
    /// A view's name, an extractor's, both or neither.
    Extractor,
}

#[derive(Debug, Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    /// Empty where the data set or the view decides.
    pub default: &'static str,
    pub kind: Kind,
    pub scope: Scope,
    pub help: &'static str,
}

impl PartialEq for Parameter {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

const fn run(name: &'static str, default: &'static str, kind: Kind, help: &'static str) -> Parameter {
    Parameter { name, default, kind, scope: Scope::Run, help }
}

const fn own(name: &'static str, default: &'static str, kind: Kind, help: &'static str) -> Parameter {
    Parameter { name, default, kind, scope: Scope::Own, help }
}

const fn view(name: &'static str, default: &'static str, kind: Kind, help: &'static str) -> Parameter {
    Parameter { name, default, kind, scope: Scope::View, help }
}

const fn extractor(name: &'static str, default: &'static str, kind: Kind, help: &'static str) -> Parameter {
    Parameter { name, default, kind, scope: Scope::Extractor, help }
}

const MANY: i64 = SAMPLES as i64;

// The amounts of each degradation, which `degrade.` and `augment.` share.
const MASK: Kind = Plain(Real(0.0, 1.0));
const SUNGLASSES: Kind = Plain(Real(0.0, 1.0));
const BLUR: Kind = Plain(Real(0.0, 1.0));
const RESOLUTION: Kind = Plain(Real(0.0, 1e4));
const NOISE: Kind = Plain(Real(0.0, 255.0));
const JPEG: Kind = Plain(Whole(0, 100));
const EYE_ERROR: Kind = Plain(Real(0.0, 0.5));

#[rustfmt::skip]
static UP_TO_EXTRACTION: &[Parameter] = &[
    run("dataset", "muct", Path(DATASETS), "A named data set, a CSV manifest, a folder of images, a protocol folder of Bob, or an array of labels such as `\"faces.mat:gnd\"`"),
    run("files.pattern", BY_SUBJECT, Pattern, "What the paths in a folder mean. `{subject}`, `{role}` and `{view}` are what they say, and any other field is metadata"),
    run("files.exclude", "none", Globs, "Files and folders to leave out"),
    run("files.root", "none", Path(&["none"]), "Where the paths of a manifest or of a protocol folder start, if not beside it or in it"),
    run("min_images", "1", Plain(Whole(1, MANY)), "Subjects with fewer images are left out"),
    run("subjects", "all", Subjects, "The first N subjects, or ids and ranges such as `\"000-049,200-249\"`"),
    run("images", "all", WholeOrAll(MANY), "The first N images of each subject"),
    run("synthetic.seed", "0", Plain(Whole(0, i64::MAX)), "Which synthetic people are drawn"),

    run("split", "", Plain(Choice(&words(&choices::SPLITS))), "Which images train. The default is `role` if a manifest has that column, else `first`"),
    run("train", "5", Plain(Whole(1, MANY)), "Images of each subject that train and enrol; the rest probe"),
    run("seed", "0", Plain(Whole(0, i64::MAX)), "The seed of a random split and of degradations. Tables and charts average over it"),
    run("unseen", "false", Plain(Flag), "The 1st, 3rd, 5th... subjects train, with all their images; only the others enrol and probe"),
    run("enrol", "all", WholeOrAll(MANY), "Only the first N of a subject's `train` images that pass `gallery.where` are enrolled"),
    run("strangers", "0", Plain(Whole(0, MANY)), "The last N probing subjects neither train nor enrol: an open set"),
    run("training.where", "all", Filter, "Keeps the training images whose metadata matches, as in `\"camera=a+b,glasses!=yes\"`"),
    run("training.max", "all", WholeOrAll(MANY), "At most this many samples train, drawn by subject. The time then grows in step with the data"),
    run("training.seed", "0", Plain(Whole(0, i64::MAX)), "Which samples those are"),
    run("gallery.where", "all", Filter, "The same for the gallery"),
    run("probe.where", "all", Filter, "The same for the probes"),
    run("match.across", "none", Column, "A probe is not compared with gallery images that share its value in this metadata column"),
    run("templates", "nearest", Plain(Choice(&words(&choices::TEMPLATES))), "A subject's nearest gallery image counts, or the mean of them all; with a `template_id` column, the mean of each template"),
    run("dev", "", Development, "The development subjects: the first N who probe, or ids and ranges. Every measure is then on the others, and `dev_eer`, `dev_rank1` and so on are on these. `given` takes those of a protocol folder, or those with `dev` in a manifest's column `group`. It is the default for a protocol folder with both groups, and else that is `none`"),
    run("folds", "none", Folds, "Cross-validation: each Kth subject is evaluated in turn, and the others are the development subjects"),
    run("pairs", "none", Path(&["none"]), "A file of pairs in LFW's format, to compare in place of a gallery and probes"),
    run("threshold", "", Threshold, "What the threshold is set for on the development subjects. The measures `fmr`, `fnmr`, `hter` and `accuracy` use it. The default is `accuracy` with `pairs`, else `eer`"),

    run("degrade.mask", "0", MASK, "The share of a probe's face that a drawn mask hides, from the chin. A surgical mask is about 0.47. Every degradation is off at 0"),
    run("degrade.sunglasses", "0", SUNGLASSES, "The opacity of drawn sunglasses"),
    run("degrade.blur", "0", BLUR, "The deviation of a Gaussian blur, in eye units"),
    run("degrade.resolution", "0", RESOLUTION, "The pixels that are left between the eyes"),
    run("degrade.noise", "0", NOISE, "The deviation of Gaussian noise, in grey levels"),
    run("degrade.jpeg", "0", JPEG, "The quality of a JPEG compression"),
    run("degrade.eyes", "0", EYE_ERROR, "The deviation of an error in each eye's position, in eye units"),
    run("degrade.gallery", "false", Plain(Flag), "Degrades the gallery too. Training stays clean"),
    run("augment.mask", "0", MASK, "Adds a copy of each training image with this `degrade.mask`. Each `augment.` parameter adds one copy, and copies teach only the `projection`"),
    run("augment.sunglasses", "0", SUNGLASSES, "The same for `degrade.sunglasses`"),
    run("augment.blur", "0", BLUR, "The same for `degrade.blur`"),
    run("augment.resolution", "0", RESOLUTION, "The same for `degrade.resolution`"),
    run("augment.noise", "0", NOISE, "The same for `degrade.noise`"),
    run("augment.jpeg", "0", JPEG, "The same for `degrade.jpeg`"),
    run("augment.eyes", "0", EYE_ERROR, "The same for `degrade.eyes`"),

    run("views", "face+periocular", Views, "The views that a `method` fuses. Each name is then a prefix"),
    own("features", "none", Path(&["none"]), "A matrix to use in place of images: CSV, `.npy`, or an array such as `\"file.mat:fea\"` or `\"file.npz:x\"`"),
    own("columns", "auto", ColumnRanges, "Which of its columns are features, counting from 1. `auto` leaves out keys, counters and labels"),
    own("scores", "none", Path(&["none"]), "Another matcher's scores, in Bob's CSV format, to use in place of features"),
    own("region", "", Region, "The part of the photo that the view shows. The default is the region of the view's name, or for `onnx`, the model's crop"),
    own("size", "", Size, "Rows by columns. The default is the region's own, or the model's"),
    view("crop", "", Plain(Choice(&words(&choices::CROPS))), "By landmarks, by the eyes, or not at all. The default is the first that the data allows, or `aligned` where `eyes` is set"),
    run("eyes", "", Plain(Choice(&words(&choices::EYES))), "What an aligned crop takes for the eyes: a manifest's columns or MUCT's pupils; the points midway between MUCT's eye corners; or what the detector finds. The default is `given`, or for photos without eyes, `detect`"),
    view("resize", "bicubic", Plain(Choice(&words(&choices::RESIZES))), "The filter that brings a region to its size"),
    run("box.forehead", "0.15", Plain(Real(-0.9, 2.0)), "The face box's top is raised by this share of its height"),
    run("box.side", "0.12", Plain(Real(-0.4, 2.0)), "The strip's margin beyond each outer eye corner, as a share of their span"),
    run("box.above", "0.28", Plain(Real(0.01, 2.0)), "Its margin over the eye corners"),
    run("box.below", "0.2", Plain(Real(0.01, 2.0)), "Its margin under them"),
    run("band.top", "0.3", Plain(Real(0.0, 1.0)), "With `crop = \"none\"`, where the strip starts, as a share of the photo's height. The strip places the other regions"),
    run("band.bottom", "0.6", Plain(Real(0.0, 1.0)), "Where it ends"),

    view("extractor", "wd-lbp", Extractors, "Several are each fused alone, brought to unit length and concatenated"),
];

#[rustfmt::skip]
static AFTER_EXTRACTION: &[Parameter] = &[
    extractor("pca.components", "all", Components, "A count, or a share of the variance. Before CCA, DCA or a projection, `none` acts as `all`"),
    extractor("pca.whiten", "false", Plain(Flag), "Gives every component unit variance"),
    run("method", "ffo2", Method, "CCA summed or concatenated; plain concatenation; DCA concatenated or summed; score-level fusion; or one view alone, which is the default if `views` has only one"),
    run("cca.ridge", "0", Plain(Real(0.0, 1e6)), "Added to each view's covariance, in units of its mean eigenvalue"),
    run("cca.components", "all", WholeOrAll(MANY), "Canonical axes of each view that are kept"),
    run("cca.scaling", "unit-variance", Plain(Choice(&words(&choices::SCALINGS))), "Variates of unit variance, or axes of unit length"),
    run("score.rule", "sum", Plain(Choice(&words(&choices::RULES))), "Score-level fusion adds the views, learns their weights, or lets each probe lean on those that tell it most"),
    run("score.norm", "z-score", Plain(Choice(&words(&choices::NORMALISATIONS))), "How score-level fusion measures the spread of each view's distances"),
    run("score.cohort", "", Plain(Choice(&words(&choices::COHORTS))), "On which distances: those to the training samples, or each probe's own to the gallery. The default is `gallery` with imported scores, else `training`"),
    own("weight", "1", Plain(Real(0.0, 1e6)), "The factor on a view's scaled distances in score-level fusion"),
    view("projection", "none", Plain(Choice(&words(&choices::PROJECTIONS))), "Within-class whitening or LDA, after fusion. A prefix applies in score-level fusion and to a view alone"),
    view("wccn.ridge", "0.3", Plain(Real(0.0, 1e6)), "Added to the within-class covariance, in units of its mean eigenvalue"),
    view("lda.ridge", "0.3", Plain(Real(0.0, 1e6)), "The same for LDA"),
    view("metric", "euclidean", Plain(Choice(&words(&choices::METRICS))), "Chi-square needs raw LBP or LPQ counts and `pca.components = \"none\"`. A prefix applies as for `projection`"),
];

/// All of them, in the order of the stages. Extractors must be registered before this is first called.
pub fn all() -> &'static [Parameter] {
    static ALL: LazyLock<Vec<Parameter>> = LazyLock::new(|| {
        let of_extractors = registry().into_iter().flat_map(|definition| definition.all_parameters()).map(|own| {
            let kind = if own.kind == File { Path(&[]) } else { Plain(own.kind) };
            extractor(own.name, own.default, kind, own.help)
        });
        let of_extractors = of_extractors.unique_by(|parameter| parameter.name).collect_vec();
        [UP_TO_EXTRACTION, &of_extractors, AFTER_EXTRACTION].concat()
    });
    &ALL
}

pub fn find(name: &str) -> Option<&'static Parameter> {
    all().iter().find(|parameter| parameter.name == name)
}

pub fn extractors() -> Vec<&'static str> {
    registry().iter().map(|definition| definition.name).collect()
}

/// The name of a registered extractor or of one of its parameters that already means something else.
pub fn clash() -> Option<&'static str> {
    let own = || UP_TO_EXTRACTION.iter().chain(AFTER_EXTRACTION);
    let prefixes = own().filter_map(|parameter| parameter.name.split('.').next()).collect_vec();
    let taken = extractors().into_iter().find(|name| prefixes.contains(name) || super::views::is_built_in(name));
    taken.or(all().iter().map(|parameter| parameter.name).duplicates().next())
}
