//! What is cut from an image for one view.

use anyhow::Result;
use perifuse::image::{Crop, Eyes, Framing, Region, Size};
use perifuse::parameters::meaning;

use super::Builder;
use crate::dataset::{Dataset, Look, Selection, Source};
use crate::spec::choices::{self, CropKind, EyesKind};
use crate::spec::kind::parse_region;
use crate::spec::node::{Text, intern};
use crate::spec::views;

/// What results show for a region or a size that the model decides. A run's id must not depend on reading its file.
const OF_MODEL: Text = "model";

/// The network that a crop is for.
#[derive(Clone, Copy)]
pub(super) struct Model {
    /// The size of its input, if that is fixed.
    pub size: Option<Size>,
}

impl Model {
    fn region(self) -> Region {
        if self.size == Some(Region::Dlib.size()) { Region::Dlib } else { Region::ArcFace }
    }
}

impl Builder<'_, '_> {
    /// The image is already cropped, so it is only brought to its size.
    pub(super) fn crop_of_own_image(&mut self, view: Text, model: Option<Model>) -> Result<Crop> {
        // Beside a photo, `crop` is about the photo's regions. Without one, it can only be refused here.
        if !self.contents.photos {
            self.crop_kind()?;
        }
        Ok(self.sized(Framing::WHOLE, meaning(view, &Region::NAMED).unwrap_or(Region::Face), model))
    }

    pub(super) fn crop_of_region(&mut self, view: Text, model: Option<Model>) -> Result<Crop> {
        if !self.contents.photos {
            let message = format!(
                "the data set has no {view} images; set `{view}.features`, or `views` and a `method` that do not need them"
            );
            return Err(self.values.error(&["region", "method", "views", "dataset"], message));
        } else if model.is_none() && !views::is_built_in(view) && self.values.choice("region").is_none() {
            let message = format!(
                "the view `{view}` has no source; set `{view}.region`, `{view}.features` or `{view}.scores`, or give a manifest a column `{view}` of images"
            );
            return Err(self.values.error(&["views", "method"], message));
        }
        let region = match model.filter(|_| view == "face" || !views::is_built_in(view)) {
            Some(model) => parse_region(self.values.text_or("region", OF_MODEL)).unwrap_or(model.region()),
            None => self.values.parsed("region", view, parse_region),
        };
        let framing = self.framing(region)?;
        let mut crop = self.sized(framing, region, model);
        if framing.is_aligned() {
            self.set_eyes(&mut crop)?;
        }
        Ok(crop)
    }

    fn sized(&mut self, framing: Framing, region: Region, model: Option<Model>) -> Crop {
        let size = match model {
            Some(Model { size }) => {
                Size::parse(self.values.text_or("size", OF_MODEL)).or(size).unwrap_or(region.size())
            }
            None => self.values.parsed("size", intern(&region.size().to_string()), Size::parse),
        };
        Crop { resize: self.values.chosen("resize", &choices::RESIZES), ..Crop::new(framing, size) }
    }

    fn set_eyes(&mut self, crop: &mut Crop) -> Result<()> {
        let implied = (!self.contents.eyes).then_some("detect");
        let lacking = match self.values.chosen_if_implied("eyes", implied, "given", &choices::EYES) {
            EyesKind::Given if !self.contents.eyes => {
                "`eyes = \"given\"` needs eye coordinates, which the data set lacks; use `detect`"
            }
            EyesKind::Corners if !self.contents.landmarks => {
                "`eyes = \"corners\"` needs landmarks, which the data set lacks; use `given` or `detect`"
            }
            kind => {
                self.selection.detects = kind == EyesKind::Detect || self.contents.some_eyes_are_missing;
                crop.eyes = if kind == EyesKind::Corners { Eyes::Corners } else { Eyes::Pupils };
                return Ok(());
            }
        };
        Err(self.values.error(&["eyes"], lacking))
    }

    /// Looks at the images, if nothing else says whether they are photos or crops.
    fn finds_photos(&mut self) -> Result<bool> {
        let is_open = self.contents.photos && !self.contents.eyes && self.values.choice("crop").is_none();
        if !is_open || !matches!(self.selection.source, Source::Path { .. }) {
            return Ok(false);
        }
        if self.may_look && self.contents.look.is_none() {
            let whole = Selection::whole(self.selection.source.clone(), self.selection.layout.clone());
            self.contents.look = Some(Dataset::load(&whole, &[], "".as_ref())?.look()?);
        }
        self.look = self.contents.look;
        Ok(self.look == Some(Look::Photos))
    }

    /// The default is the first that the data allows. Eyes that are set, or that are to be detected, imply `aligned`.
    fn crop_kind(&mut self) -> Result<CropKind> {
        let default = match (self.contents.landmarks, self.contents.eyes) {
            (true, _) => "box",
            (false, true) => "aligned",
            (false, false) => "none",
        };
        let wants_eyes = self.contents.photos && (self.values.choice("eyes").is_some() || self.finds_photos()?);
        let lacking =
            match self.values.chosen_if_implied("crop", wants_eyes.then_some("aligned"), default, &choices::CROPS) {
                CropKind::Box if !self.contents.landmarks => "`crop = \"box\"` needs landmarks",
                CropKind::Aligned if !self.contents.photos => "`crop = \"aligned\"` needs photos",
                kind => return Ok(kind),
            };
        Err(self.values.error(&["crop"], format_args!("{lacking}, which the data set lacks; use `{default}`")))
    }

    fn framing(&mut self, region: Region) -> Result<Framing> {
        let (kind, values) = (self.crop_kind()?, &mut *self.values);
        Ok(match (kind, region) {
            (CropKind::Box, Region::Face) => Framing::Outline { forehead: values.value("box.forehead") },
            (CropKind::Box, Region::Periocular) => Framing::EyeCorners {
                side: values.value("box.side"),
                above: values.value("box.above"),
                below: values.value("box.below"),
            },
            // The paper has boxes for its own two regions only. The others are defined by the eyes.
            (CropKind::Box | CropKind::Aligned, _) => region.aligned(),
            (CropKind::None, _) if region.is_whole_face() => Framing::WHOLE,
            (CropKind::None, _) => {
                let (top, bottom) = (values.value("band.top"), values.value("band.bottom"));
                if top >= bottom {
                    return Err(
                        values.error(&["band.top", "band.bottom"], "`band.top` must be less than `band.bottom`")
                    );
                }
                region.in_cropped_face(top, bottom)
            }
        })
    }
}
