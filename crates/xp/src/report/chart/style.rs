//! How series are told apart. Colour is never the only cue, so charts survive printing in grey.

use perifuse::metrics::Verdict;

pub type Colour = [u8; 3];

pub const BLACK: Colour = [0, 0, 0];
pub const WHITE: Colour = [255, 255, 255];
pub const GREY: Colour = [110, 110, 110];
pub const VERMILION: Colour = [213, 94, 0];

/// Okabe and Ito's colour-blind-safe palette, without its yellow, which is too faint on white.
const PALETTE: [Colour; 7] =
    [[0, 114, 178], VERMILION, [230, 159, 0], BLACK, [0, 158, 115], [204, 121, 167], [86, 180, 233]];
/// Lengths of dash and gap, in tenths of a point.
const DASHES: [Option<(i32, i32)>; 4] = [None, Some((55, 28)), None, Some((16, 22))];

/// Outlines of unit size. The empty one is a circle.
const MARKERS: [&[(f32, f32)]; 8] = [
    &[],
    &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
    &[(0.0, -1.25), (1.25, 0.0), (0.0, 1.25), (-1.25, 0.0)],
    &[(0.0, -1.25), (1.1, 0.7), (-1.1, 0.7)],
    &[(0.0, 1.25), (1.1, -0.7), (-1.1, -0.7)],
    &[(0.0, -1.4), (0.4, -0.4), (1.4, 0.0), (0.4, 0.4), (0.0, 1.4), (-0.4, 0.4), (-1.4, 0.0), (-0.4, -0.4)],
    &[(1.25, 0.0), (-0.7, 1.1), (-0.7, -1.1)],
    &[(-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0), (1.0, 1.0)],
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Style {
    pub colour: Colour,
    pub line: bool,
    pub dash: Option<(i32, i32)>,
    pub marker: Option<&'static [(f32, f32)]>,
    pub filled: bool,
    /// Drawn wider and larger, so that it shows beneath a series that coincides with it.
    pub wide: bool,
    /// The colour of an area, if this is one.
    pub area: Option<Colour>,
}

pub fn blend(from: Colour, to: Colour, share: f64) -> Colour {
    [0, 1, 2].map(|channel| (f64::from(from[channel]) * (1.0 - share) + f64::from(to[channel]) * share).round() as u8)
}

/// Black or white, whichever reads better on a colour.
pub fn ink_on(background: Colour) -> Colour {
    if perifuse::image::luma(background) < 135 { WHITE } else { BLACK }
}

impl Style {
    pub fn series(index: usize) -> Self {
        let (dash, marker) = (DASHES[(index + index / 56) % DASHES.len()], Some(MARKERS[index % MARKERS.len()]));
        Self {
            colour: PALETTE[index % PALETTE.len()],
            line: true,
            dash,
            marker,
            filled: false,
            wide: false,
            area: None,
        }
    }

    pub fn rule(colour: Colour) -> Self {
        Self { colour, marker: None, ..Self::series(0) }
    }

    pub fn area(colour: Colour) -> Self {
        Self { area: Some(colour), line: false, ..Self::rule(colour) }
    }

    pub fn bar(index: usize, marked: bool) -> Self {
        let Self { colour, marker, .. } = Self::series(index);
        Self { colour, marker: marker.filter(|_| marked), ..Self::area(blend(colour, WHITE, 0.55)) }
    }

    /// From 0 to 1, ever darker.
    pub fn heat(share: f64) -> Self {
        const STOPS: [Colour; 4] = [[255, 250, 215], [140, 208, 185], [35, 135, 188], [12, 35, 100]];
        let place = share.clamp(0.0, 1.0) * 3.0;
        let stop = (place as usize).min(2);
        Self::area(blend(STOPS[stop], STOPS[stop + 1], place - stop as f64))
    }

    /// Each has its own shade of grey.
    pub fn verdict(verdict: Verdict) -> Self {
        Self::area(match verdict {
            Verdict::Supported => [0, 70, 125],
            Verdict::Undecided => [226, 226, 226],
            Verdict::Identical => [150, 195, 225],
            Verdict::Contradicted => VERMILION,
        })
    }

    pub fn without_line(self) -> Self {
        Self { line: false, area: None, ..self }
    }

    pub fn published(self) -> Self {
        Self { filled: true, wide: false, marker: self.marker.or(Some(MARKERS[0])), ..self.without_line() }
    }
}
