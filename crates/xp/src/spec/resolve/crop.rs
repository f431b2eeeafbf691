//! What is cut from an image for one view.

use anyhow::Result;
use perifuse::image::{Crop, Eyes, Framing, Region, Size};
use perifuse::parameters::meaning;

use super::Builder;
use crate::spec::choices::{self, CropKind};
use crate::spec::kind::parse_region;
use crate::spec::node::{Text, intern};
use crate::spec::views;

impl Builder<'_, '_> {
    /// The image is already cropped, so it is only brought to its size.
    pub(super) fn crop_of_own_image(&mut self, view: Text) -> Result<Crop> {
        // Beside a photo, `crop` is about the photo's regions. Without one, it can only be refused here.
        if !self.contents.photos {
            self.crop_kind()?;
        }
        Ok(self.sized(Framing::WHOLE, meaning(view, &Region::NAMED).unwrap_or(Region::Face)))
    }

    pub(super) fn crop_of_region(&mut self, view: Text) -> Result<Crop> {
        if !self.contents.photos {
            let message = format!(
                "the data set has no {view} images; set `{view}.features`, or `views` and a `method` that do not need them"
            );
            return Err(self.values.error(&["region", "method", "views", "dataset"], message));
        } else if !views::is_built_in(view) && self.values.choice("region").is_none() {
            let message = format!(
                "the view `{view}` has no source; set `{view}.region`, `{view}.features` or `{view}.scores`, or give a manifest a column `{view}` of images"
            );
            return Err(self.values.error(&["views", "method"], message));
        }
        let region = self.values.parsed("region", view, parse_region);
        let framing = self.framing(region)?;
        let mut crop = self.sized(framing, region);
        if framing.is_aligned() {
            self.set_eyes(&mut crop)?;
        }
        Ok(crop)
    }

    fn sized(&mut self, framing: Framing, region: Region) -> Crop {
        let size = self.values.parsed("size", intern(&region.size().to_string()), Size::parse);
        Crop { resize: self.values.chosen("resize", &choices::RESIZES), ..Crop::new(framing, size) }
    }

    fn set_eyes(&mut self, crop: &mut Crop) -> Result<()> {
        crop.eyes = self.values.chosen("eyes", &choices::EYES);
        if crop.eyes == Eyes::Corners && !self.contents.landmarks {
            return Err(self
                .values
                .error(&["eyes"], "`eyes = \"corners\"` needs landmarks, which the data set lacks; use `given`"));
        }
        Ok(())
    }

    /// The default is the first that the data allows.
    fn crop_kind(&mut self) -> Result<CropKind> {
        let default = match (self.contents.landmarks, self.contents.eyes) {
            (true, _) => "box",
            (false, true) => "aligned",
            (false, false) => "none",
        };
        let lacking = match self.values.chosen_or("crop", default, &choices::CROPS) {
            CropKind::Box if !self.contents.landmarks => "`crop = \"box\"` needs landmarks",
            CropKind::Aligned if !self.contents.eyes => "`crop = \"aligned\"` needs eye coordinates",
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
