//! Ways to lessen the effect of lighting on a crop.

use multiversion::multiversion;
use ndarray::{Array2, ArrayView2};

use super::{Image, filter::Separable};

/// What is done to a crop before features are taken from it.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Illumination {
    /// Nothing, as in the paper.
    #[default]
    None,
    /// See [`equalise`].
    Equalise,
    /// See [`tan_triggs`].
    TanTriggs,
    /// The same, with the contrast equalised around each pixel, so that a mask does not rescale the whole crop.
    LocalContrast,
}

/// Histogram equalisation: the darkest level present becomes 0 and the brightest 255.
pub fn equalise(image: ArrayView2<u8>) -> Image {
    let mut at_most = [0usize; 256];
    image.for_each(|&level| at_most[usize::from(level)] += 1);
    let darkest = at_most.iter().copied().find(|&count| count > 0).unwrap_or(0);
    for level in 1..256 {
        at_most[level] += at_most[level - 1];
    }
    let scale = 255.0 / (image.len() - darkest).max(1) as f64;
    let levels = at_most.map(|count| (count.saturating_sub(darkest) as f64 * scale).round() as u8);
    image.mapv(|level| levels[usize::from(level)])
}

/// Tan and Triggs's chain: gamma 0.2, a difference of Gaussians of sigma 1 and 2, and contrast
/// equalisation with alpha 0.1 and tau 10. A flat image gives zeros.
pub fn tan_triggs(image: ArrayView2<u8>) -> Array2<f32> {
    if image.is_empty() { Array2::zeros(image.dim()) } else { TanTriggs::new(image.dim()).apply(image) }
}

/// The same, ready for many images of one shape.
pub(crate) struct TanTriggs {
    blurs: [Separable<f32>; 2],
    /// What the contrast is measured over, if that is not the whole image.
    neighbourhood: Option<Separable<f32>>,
}

impl TanTriggs {
    pub fn new(shape: (usize, usize)) -> Self {
        Self { blurs: [1.0, 2.0].map(|sigma| Separable::gaussian(shape, sigma)), neighbourhood: None }
    }

    pub fn local(shape: (usize, usize)) -> Self {
        Self { neighbourhood: Some(Separable::gaussian(shape, 6.0)), ..Self::new(shape) }
    }

    pub fn apply(&self, image: ArrayView2<u8>) -> Array2<f32> {
        // Measured from one of its own levels, a flat image is exactly zero and not rounding noise.
        let gammas: [f32; 256] = std::array::from_fn(|level| (level as f32).powf(0.2));
        let corrected = image.mapv(|level| gammas[usize::from(level)] - gammas[usize::from(image[[0, 0]])]);
        let mut band = self.blurs[0].apply(corrected.view()) - self.blurs[1].apply(corrected.view());
        let contrast = self.neighbourhood.as_ref().map(|around| around.apply(band.abs().view()));
        let values = band.as_slice_mut().expect("standard layout");
        match &contrast {
            Some(contrast) => divide_by_contrast(values, contrast.as_slice().expect("standard layout")),
            None => equalise_contrast(values),
        }
        band
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn equalise_contrast(band: &mut [f32]) {
    const TAU: f32 = 10.0;
    let mut powers = band.to_vec();
    // The root would make much of the rounding noise in flat areas.
    powers.iter_mut().for_each(|x| *x = if x.abs() > 1e-6 { tenth_root(x.abs()) } else { 0.0 });
    let mean_under = |cap: f32| {
        let mut sums = [0.0; 16];
        powers
            .chunks(16)
            .for_each(|powers| sums.iter_mut().zip(powers).for_each(|(sum, power)| *sum += f64::from(power.min(cap))));
        (sums.iter().sum::<f64>() / powers.len() as f64) as f32
    };
    let scale = mean_under(tenth_root(TAU) * mean_under(f32::MAX)).powi(10) * TAU;
    if scale > 0.0 {
        band.iter_mut().for_each(|x| *x = TAU * tanh(*x / scale));
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn divide_by_contrast(band: &mut [f32], contrast: &[f32]) {
    // About the contrast of smooth skin. It keeps the noise of a flat area from being raised to full strength.
    const FLOOR: f32 = 0.002;
    band.iter_mut().zip(contrast).for_each(|(x, contrast)| *x = 10.0 * tanh(*x / (3.0 * (contrast + FLOOR))));
}

// The standard library's `powf` and `tanh` take one value at a time, and ten times as long.

/// By Newton's method, from a guess that divides the exponent's bits.
#[inline(always)]
fn tenth_root(x: f32) -> f32 {
    let mut root = f32::from_bits(x.to_bits() / 10 + 1f32.to_bits() / 10 * 9);
    for _ in 0..4 {
        let fifth = root * root * root * root * root;
        root *= 0.9 + 0.1 * x / (fifth * fifth);
    }
    root
}

/// Lambert's continued fraction at half the argument, then the doubling formula.
#[inline(always)]
fn tanh(x: f32) -> f32 {
    let half = (0.5 * x).clamp(-4.5, 4.5);
    let square = half * half;
    let tangent = half * (135_135.0 + square * (17_325.0 + square * (378.0 + square)))
        / (135_135.0 + square * (62_370.0 + square * (3_150.0 + square * 28.0)));
    2.0 * tangent / (1.0 + tangent * tangent)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_fast_functions_match_the_standard_ones() {
        for x in (-2800..400).map(|power| 10f32.powf(power as f32 / 100.0)) {
            assert!((super::tenth_root(x) / x.powf(0.1) - 1.0).abs() < 1e-6, "{x}");
            assert!((super::tanh(-x) + x.tanh()).abs() < 1e-6, "{x}");
        }
    }
}
