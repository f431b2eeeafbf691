//! The settings of a whole recognizer.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::error::within;
use crate::features::Descriptor;
use crate::fusion::{Cohort, Combination, Linking, Method};
use crate::image::{Crop, Region};
use crate::matching::{Matching, Metric};
use crate::subspace::{Basis, Components, Reduction};
use crate::{Conflict, Lack, Result};

/// How features are taken from an image.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Imaging {
    /// What is cut from it.
    pub crop: Crop,
    /// What is measured in that.
    pub descriptor: Descriptor,
}

impl Imaging {
    /// Whether the features are the crop's pixels.
    pub fn gives_pixels(&self) -> bool {
        let blank = self.descriptor.width(self.crop.size).map(ndarray::Array1::zeros);
        blank.is_ok_and(|blank| self.descriptor.as_image(blank.view(), self.crop.size).is_some())
    }
}

/// Where a view's evidence comes from.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Source {
    /// A region of each sample's photo.
    Region(Imaging),
    /// An image that each sample has for this view alone.
    OwnImage(Imaging),
    /// The features that the inputs hold under this key.
    Features(String),
    /// The imported scores that the inputs hold under this key.
    Scores(String),
}

/// Everything that decides a view's pixels. Views with equal cuts share their crops.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Cut {
    /// The view whose own image is read, if that is not the photo.
    pub own_image: Option<String>,
    /// What is cut from that.
    pub crop: Crop,
    /// Whether the extractor asks for colour.
    pub in_colour: bool,
}

impl Source {
    /// How its features are taken, if that is from an image.
    pub fn imaging(&self) -> Option<&Imaging> {
        match self {
            Self::Region(imaging) | Self::OwnImage(imaging) => Some(imaging),
            Self::Features(_) | Self::Scores(_) => None,
        }
    }

    pub(super) fn cut(&self, view: &str) -> Option<Cut> {
        let Imaging { crop, descriptor } = self.imaging()?;
        let own_image = matches!(self, Self::OwnImage(_)).then(|| view.to_owned());
        Some(Cut { own_image, crop: *crop, in_colour: descriptor.definition().in_colour })
    }
}

/// One source of evidence about a sample.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct View {
    /// Such as `face`. A region that goes through several extractors is several views of one name.
    pub name: String,
    /// Where its evidence comes from.
    pub source: Source,
    /// `None` matches the features as they are, unless a link or a projection follows.
    pub pca: Option<Reduction>,
    /// Views of one channel are linked and combined with each other. Several channels are then each
    /// brought to unit length and concatenated. Score-level fusion ignores it.
    pub channel: usize,
    /// In score-level fusion, its own matching in place of the recipe's.
    pub matching: Option<Matching>,
    /// In score-level fusion, the factor on its scaled distances.
    pub weight: f64,
}

impl View {
    /// In the first channel, with a weight of 1, and all principal components of any features.
    pub fn new(name: &str, source: Source) -> Self {
        let pca = (!matches!(source, Source::Scores(_))).then(Reduction::default);
        Self { name: name.into(), source, pca, channel: 0, matching: None, weight: 1.0 }
    }

    /// A region of the photo.
    pub fn of_region(name: &str, crop: Crop, descriptor: Descriptor) -> Self {
        Self::new(name, Source::Region(Imaging { crop, descriptor }))
    }

    /// The features that the inputs hold under the view's name.
    pub fn of_features(name: &str) -> Self {
        Self::new(name, Source::Features(name.into()))
    }

    /// The imported scores that the inputs hold under the view's name.
    pub fn of_scores(name: &str) -> Self {
        Self::new(name, Source::Scores(name.into()))
    }

    /// What it reads of a sample's images, if anything.
    pub fn cut(&self) -> Option<Cut> {
        self.source.cut(&self.name)
    }

    /// Whether its evidence is another matcher's scores.
    pub fn is_imported(&self) -> bool {
        matches!(self.source, Source::Scores(_))
    }
}

/// What a [`Recognizer`](super::Recognizer) does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// There is at least one.
    pub views: Vec<View>,
    /// How they are brought into one space.
    pub linking: Linking,
    /// How they make one distance.
    pub combination: Combination,
    /// How the fused vectors are matched, or in score-level fusion each view that has no way of its own.
    pub matching: Matching,
    /// Whether the axes are to be looked at. Otherwise any basis that gives the same distances may
    /// stand in for the principal one, which is several times quicker to fit.
    pub keeps_axes: bool,
    /// Whether a subject is enrolled as the mean of its images. Otherwise its nearest image counts.
    #[serde(default)]
    pub averages: bool,
}

impl Recipe {
    /// Refuses a view whose features are pixels, since a saved recognizer must hold no face.
    pub fn check_for_saving(&self) -> Result<()> {
        let has_pixels = self.views.iter().filter_map(|view| view.source.imaging()).any(Imaging::gives_pixels);
        if has_pixels { Err(Conflict::SavedPixels.into()) } else { Ok(()) }
    }

    /// These views under a method's defaults. One view alone is [`Method::Concat`]. Imported scores
    /// are scaled over the gallery.
    pub fn new(views: Vec<View>, method: Method) -> Self {
        let mut combination = method.combination();
        if let Combination::Scores(scaling) = &mut combination
            && views.iter().any(View::is_imported)
        {
            scaling.cohort = Cohort::Gallery;
        }
        Self {
            views,
            linking: method.linking(),
            combination,
            matching: Matching::default(),
            keeps_axes: false,
            averages: false,
        }
    }

    /// The paper's face and periocular strip, through any extractor and method.
    pub fn paper(descriptor: Descriptor, method: Method) -> Self {
        let view = |name, region| View::of_region(name, Crop::paper(region), descriptor.clone());
        Self::new(vec![view("face", Region::Face), view("periocular", Region::Periocular)], method)
    }

    /// Refuses settings that do not go together, or that would have no effect.
    pub fn check(&self) -> Result<()> {
        if self.views.is_empty() {
            return Err(Lack::Views.into());
        } else if self.linking != Linking::None && self.channels().iter().any(|channel| channel.len() < 2) {
            return Err(Lack::SecondView.into());
        } else if self.combination == Combination::Sum && self.linking == Linking::None {
            return Err(Conflict::SumWithoutLink.into());
        }
        let fuses_scores = matches!(self.combination, Combination::Scores(_));
        for view in &self.views {
            within("a view's weight", view.weight, 0.0..=1e12)?;
            if !fuses_scores && (view.matching.is_some() || view.weight != 1.0) {
                return Err(Conflict::OwnMatching.into());
            } else if self.averages && self.matching_of(view).metric == Metric::ChiSquare {
                return Err(Conflict::MeanOfCounts.into());
            } else if view.is_imported() && (self.reduction_of(view).is_some() || !fuses_scores && self.views.len() > 1)
            {
                return Err(Conflict::ImportedScores.into());
            }
        }
        if self.views.iter().all(|view| view.weight == 0.0) { Err(Lack::Weight.into()) } else { Ok(()) }
    }

    /// Whether its distances depend on the training samples.
    pub fn learns(&self) -> bool {
        let scales_scores = matches!(self.combination, Combination::Scores(_));
        self.views.iter().any(|view| self.reduction_of(view).is_some() || scales_scores && !view.is_imported())
    }

    /// Whether any view goes through a projection.
    pub fn projects(&self) -> bool {
        self.views.iter().any(|view| self.matching_of(view).projection.is_some())
    }

    /// The places of each channel's views.
    pub(super) fn channels(&self) -> Vec<Vec<usize>> {
        let places = |channel| self.views.iter().positions(|view| view.channel == channel).collect();
        self.views.iter().map(|view| view.channel).sorted().dedup().map(places).collect()
    }

    /// The projection and the metric that one of the views goes through.
    pub fn matching_of(&self, view: &View) -> Matching {
        view.matching.unwrap_or(self.matching)
    }

    /// The PCA that one of the views really gets. Fitted maps lie in the span of the training samples,
    /// so where one follows, no PCA is the same as keeping every component.
    pub fn reduction_of(&self, view: &View) -> Option<Reduction> {
        let is_linked = self.linking != Linking::None;
        let is_projected = self.matching_of(view).projection.is_some() && !view.is_imported();
        let reduction = view.pca.or_else(|| (is_linked || is_projected).then(Reduction::default))?;
        // CCA would whiten it anyway, and coordinates in any basis are uncorrelated only then.
        let whiten = reduction.whiten || is_linked && self.basis_for(reduction) == Basis::Any;
        Some(Reduction { whiten, ..reduction })
    }

    pub(super) fn basis_for(&self, reduction: Reduction) -> Basis {
        let any_will_do = match self.linking {
            Linking::None => true,
            Linking::Cca(settings) => settings.ignores_basis(),
            Linking::Dca => false,
        };
        if any_will_do && reduction.components == Components::All && !self.keeps_axes {
            Basis::Any
        } else {
            Basis::Principal
        }
    }

    /// Whether a view with this reduction ends up whitened in all its components.
    pub(super) fn whitens_whole(&self, reduction: Reduction) -> bool {
        let is_whitened = match self.linking {
            Linking::None => reduction.whiten,
            Linking::Cca(settings) => settings.ignores_basis(),
            // It keeps only the directions between subjects.
            Linking::Dca => false,
        };
        is_whitened && reduction.components == Components::All
    }
}

impl Default for Recipe {
    /// The paper's best system: WD-LBP with 9 divisions, fused by FFO2.
    fn default() -> Self {
        Self::paper(Descriptor::new("wd-lbp", &[]).expect("a built-in extractor"), Method::Ffo2)
    }
}
