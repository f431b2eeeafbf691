//! Degrading a sample's images before they are cut.

use anyhow::Result;
use perifuse::image::{Degradation, Eyes, Framing, Landmarks, Picture, Point, Region, Size, grey_of};
use perifuse::parameters::meaning;
use perifuse::pipeline::Cut;

use super::crops::{ImageKey, Images, blank};
use super::{Sample, detector};
use crate::files;

/// What an image is degraded for. Each gets other random numbers, so nothing is trained on the occluder that it is scored on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    Probing,
    Enrolling,
    Training,
}

/// A degradation, with all else that it takes to apply it to any sample of a data set.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Degrader {
    pub degradation: Degradation,
    pub purpose: Purpose,
    pub seed: u64,
    /// In a cropped face without eyes, how far down they are taken to be, in thousandths of its height.
    pub eye_level: u32,
}

/// One sample's crops.
pub struct Cutout {
    pub crops: Vec<Picture>,
    pub is_faceless: bool,
}

fn size_of(picture: &Picture) -> Size {
    (picture.dim().1, picture.dim().2).into()
}

impl Degrader {
    /// Whether the detector has to find this sample's eyes anew. Enrolment is supervised, so only probes go through that.
    pub fn needs_detector(&self, sample: &Sample) -> bool {
        self.purpose == Purpose::Probing && self.degradation.changes_pixels() && sample.has_detected_eyes()
    }

    /// It goes by names, so a sample is degraded alike whichever others are selected.
    fn seed_for(&self, sample: &Sample) -> u64 {
        files::hash(format!("{} {} {} {}", self.seed, self.purpose as u8, sample.subject, sample.name).as_bytes())
            as u64
    }

    /// Where the eyes are in one of a sample's images, or failing that, where a crop usually has them.
    fn eyes_in(&self, key: &ImageKey, picture: &Picture, landmarks: &Landmarks) -> [Point; 2] {
        let size = size_of(picture);
        if let Some(view) = &key.own_image {
            return meaning(view, &Region::NAMED).unwrap_or(Region::Face).eyes_in(size);
        }
        let y = f64::from(self.eye_level) / 1000.0 * size.rows as f64;
        let assumed = Region::Face.eyes_in(size).map(|eye| Point { y, ..eye });
        landmarks.eyes(Eyes::Corners).or(landmarks.eyes(Eyes::Pupils)).unwrap_or(assumed)
    }

    /// One of the sample's whole images, degraded.
    pub fn picture(&self, sample: &Sample, key: &ImageKey, picture: &Picture) -> Result<Picture> {
        let eyes = self.eyes_in(key, picture, &sample.landmarks);
        Ok(self.degradation.apply(picture.view(), eyes, self.seed_for(sample))?)
    }

    /// `images` are whole.
    pub fn cut(&self, sample: &Sample, images: &Images, cuts: &[Cut]) -> Result<Cutout> {
        let degrade = |(key, picture): (&ImageKey, &Picture)| Ok((key.clone(), self.picture(sample, key, picture)?));
        let degraded: Images = images.iter().map(degrade).collect::<Result<_>>()?;
        let mut seen = sample.clone();
        if self.needs_detector(sample) {
            let photo = &degraded[&ImageKey { own_image: None, in_colour: false }];
            seen.take_eyes_again(detector::get()?.find(grey_of(photo.view()).view())?);
        }
        if seen.is_faceless() {
            return Ok(Cutout { crops: cuts.iter().map(blank).collect(), is_faceless: true });
        }
        let crops = cuts.iter().map(|cut| self.crop(&seen, cut, &degraded[&ImageKey::of(cut)]));
        Ok(Cutout { crops: crops.collect::<Result<_>>()?, is_faceless: false })
    }

    /// An error in the eyes moves the landmarks, or where a cut goes by none, the image.
    fn crop(&self, sample: &Sample, cut: &Cut, image: &Picture) -> Result<Picture> {
        let (landmarks, seed) = (&sample.landmarks, self.seed_for(sample));
        let eyes = self.eyes_in(&ImageKey::of(cut), image, landmarks);
        match cut.crop.framing {
            _ if self.degradation.eyes == 0.0 => sample.crop(cut, image, landmarks),
            Framing::Shares(_) => sample.crop(cut, &self.degradation.recrop(image, eyes, seed)?, landmarks),
            _ => sample.crop(cut, image, &self.degradation.misplace(landmarks, eyes, size_of(image), seed)?),
        }
    }
}
