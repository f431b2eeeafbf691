//! Ways to lessen the effect of lighting on a crop.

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
    const ALPHA: f32 = 0.1;
    const TAU: f32 = 10.0;
    let Some(&first) = image.first() else { return Array2::zeros(image.dim()) };
    // Measured from one of its own levels, a flat image is exactly zero and not rounding noise.
    let gamma = |level: f32| level.powf(0.2);
    let levels: [f32; 256] = std::array::from_fn(|level| gamma(level as f32) - gamma(first.into()));
    let corrected = image.mapv(|level| levels[usize::from(level)]);
    let [narrow, wide] = [1.0, 2.0].map(|sigma| Separable::<f32>::gaussian(image.dim(), sigma).apply(corrected.view()));
    let band = narrow - wide;

    let powers = band.mapv(|x| x.abs().powf(ALPHA));
    let mean =
        |of: &dyn Fn(f32) -> f32| (powers.fold(0.0, |sum, &p| sum + f64::from(of(p))) / image.len() as f64) as f32;
    let rough = mean(&|power| power);
    if rough == 0.0 {
        return band;
    }
    let cap = TAU.powf(ALPHA) * rough;
    let scale = mean(&|power| power.min(cap)).powf(1.0 / ALPHA) * TAU;
    band.mapv_into(|x| TAU * (x / scale).tanh())
}
