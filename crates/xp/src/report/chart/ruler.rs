//! An axis as it is drawn: its range, its ticks and their labels.

use std::ops::Range;

use itertools::Itertools;
use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};
use plotters::coord::types::RangedCoordf64;

use super::figure::{Axis, Scale};
use super::font;

pub const TICK_TEXT: i32 = 70;

/// The normal deviate of a share, within 0.0005 (Abramowitz and Stegun, 26.2.23).
fn probit(share: f64) -> f64 {
    let t = (-2.0 * share.min(1.0 - share).max(1e-12).ln()).sqrt();
    let tail = t
        - (2.515517 + 0.802853 * t + 0.010328 * t * t) / (1.0 + 1.432788 * t + 0.189269 * t * t + 0.001308 * t.powi(3));
    tail.abs().copysign(share - 0.5)
}

impl Scale {
    /// Where a value lies on an evenly divided line.
    pub fn place(&self, value: f64) -> f64 {
        match self {
            Self::Log => value.max(1e-300).log10(),
            Self::Probit => probit(value / 100.0),
            Self::Linear | Self::Names(_) => value,
        }
    }
}

/// Without the noise of binary fractions.
fn rounded(value: f64) -> f64 {
    format!("{value:.9e}").parse::<f64>().unwrap_or(value) + 0.0
}

fn number(value: f64) -> String {
    let value = rounded(value);
    if value != 0.0 && !(1e-5..1e7).contains(&value.abs()) { format!("{value:e}") } else { value.to_string() }
}

/// Round values at even steps over a range. Rounding can cost plotters its last one, so one more step is added,
/// which may lie beyond the range.
fn even_ticks(range: Range<f64>, most: usize) -> Vec<f64> {
    let mut ticks = RangedCoordf64::from(range).key_points(most);
    if let [.., before, last] = ticks[..] {
        ticks.push(last + (last - before));
    }
    ticks
}

/// Positions are [placed](Scale::place) values.
#[derive(Debug, Clone)]
pub struct Ruler {
    pub range: Range<f64>,
    pub ticks: Vec<(f64, String)>,
    /// Whether the labels read upwards.
    pub turned: bool,
}

impl Ruler {
    /// Along an axis of `length`, over these values. `headroom` is a share of the range to add at the high end.
    pub fn numeric(axis: &Axis, values: impl Iterator<Item = f64>, headroom: f64, length: i32, upright: bool) -> Self {
        let place = |value| axis.scale.place(value);
        let [low, high] = axis.limits.map(|limits| limits.map(place)).unwrap_or_else(|| {
            let (low, high) = values.map(place).minmax().into_option().unwrap_or((0.0, 1.0));
            // A flat line gets a range around it, which stops at the bounds.
            let (low, high) = if high > low {
                (low, high)
            } else {
                ((low - 1.0).max(axis.bounds[0]), (high + 1.0).min(axis.bounds[1]))
            };
            let margin = 0.05 * (high - low).max(1e-9);
            // Bars and distributions stand on zero.
            [if low == 0.0 && headroom > 0.0 { 0.0 } else { low - margin }, high + margin.max(headroom * (high - low))]
        });
        let within = |value: &f64| {
            (low - 1e-9..=high + 1e-9).contains(&place(*value))
                && (axis.bounds[0]..=axis.bounds[1]).contains(&rounded(*value))
        };
        let labelled = |values: &mut dyn Iterator<Item = f64>| {
            values.filter(within).map(|value| (place(value), number(value))).collect_vec()
        };
        let apart = |a: &(f64, String), b: &(f64, String)| {
            let needed = if upright {
                TICK_TEXT * 3 / 2
            } else {
                (font::width(&a.1, TICK_TEXT) + font::width(&b.1, TICK_TEXT)) / 2 + TICK_TEXT / 2
            };
            (a.0 - b.0).abs() / (high - low) * f64::from(length) >= f64::from(needed)
        };
        let decades = |step: f64| (-12..=12).map(move |power| step * 10f64.powi(power));
        let asked = labelled(&mut axis.ticks.iter().copied());
        let preferred = match axis.scale {
            _ if (2..=14).contains(&asked.len()) && asked.iter().tuple_windows().all(|(a, b)| apart(a, b)) => asked,
            Scale::Log if high - low > 1.5 => labelled(&mut decades(1.0)),
            Scale::Log => labelled(&mut decades(1.0).chain(decades(2.0)).chain(decades(5.0))),
            Scale::Probit => labelled(
                &mut [1.0, 0.1, 10.0, 50.0, 0.01, 0.001, 5.0, 20.0, 90.0, 99.0, 2.0, 0.5, 0.2, 80.0].into_iter(),
            ),
            _ => {
                let whole = !axis.ticks.is_empty() && axis.ticks.iter().all(|tick| tick.fract() == 0.0);
                let even = even_ticks(low..high, (length / 170).clamp(4, 10) as usize);
                labelled(
                    &mut even
                        .into_iter()
                        .map(|tick| if tick.abs() < 1e-9 * (high - low) { 0.0 } else { tick })
                        .filter(|tick| !whole || tick.fract() == 0.0),
                )
            }
        };
        let mut ticks: Vec<(f64, String)> = Vec::new();
        for tick in preferred {
            if ticks.iter().all(|kept| apart(kept, &tick)) {
                ticks.push(tick);
            }
        }
        Self { range: low..high, ticks, turned: false }
    }

    /// Names from the top down, wrapped to `room`.
    pub fn rows(names: &[String], room: i32) -> Self {
        let ticks =
            names.iter().enumerate().map(|(index, name)| (index as f64, font::wrap(name, TICK_TEXT, room))).collect();
        Self { range: names.len().max(1) as f64 - 0.5..-0.5, ticks, turned: false }
    }

    /// Names from left to right. They are turned if they do not fit, and thinned if they still do not.
    pub fn columns(names: &[String], length: i32) -> Self {
        let slot = (length / names.len().max(1) as i32).max(1);
        let fits = |name: &String| {
            name.split(' ').all(|word| font::width(word, TICK_TEXT) <= slot - 20)
                && font::wrap(name, TICK_TEXT, slot - 20).lines().count() <= 4
        };
        let turned = !names.iter().all(fits);
        let mut ticks = Self::rows(names, if turned { 1300 } else { slot - 20 }).ticks;
        if turned {
            let thickest = ticks.iter().map(|tick| font::height(&tick.1, TICK_TEXT)).max().unwrap_or(1);
            if thickest > slot {
                ticks = Self::rows(names, 3000).ticks;
            }
            let thickest = ticks.iter().map(|tick| font::height(&tick.1, TICK_TEXT)).max().unwrap_or(1).max(1);
            ticks = ticks.into_iter().step_by((thickest as usize).div_ceil(slot as usize)).collect();
        }
        Self { range: -0.5..names.len().max(1) as f64 - 0.5, ticks, turned }
    }

    pub fn label(&self, place: f64) -> String {
        self.ticks.iter().find(|tick| tick.0 == place).map_or(String::new(), |tick| tick.1.clone())
    }

    /// The width and the height of the largest labels.
    pub fn extent(&self) -> (i32, i32) {
        let largest =
            |of: fn(&str, i32) -> i32| self.ticks.iter().map(|tick| of(&tick.1, TICK_TEXT)).max().unwrap_or(0);
        if self.turned {
            (largest(font::height), largest(font::width))
        } else {
            (largest(font::width), largest(font::height))
        }
    }

    /// 0 at the start of the range, and 1 at its end.
    pub fn share(&self, place: f64) -> f64 {
        (place - self.range.start) / (self.range.end - self.range.start)
    }
}

impl Ranged for Ruler {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, place: &f64, (from, to): (i32, i32)) -> i32 {
        from + (self.share(*place).clamp(0.0, 1.0) * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        self.ticks.iter().filter(|_| !hint.weight().allow_light_points()).map(|tick| tick.0).collect()
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::{Axis, Ruler};

    #[test]
    fn rates_that_reach_100_have_a_tick_there() {
        for lowest in [100.0, 99.9, 99.0, 97.3, 80.0] {
            let ruler = Ruler::numeric(&Axis::percent("rate"), [lowest, 100.0].into_iter(), 0.0, 1500, true);
            assert_eq!(ruler.ticks.last().unwrap().1, "100", "from {lowest}");
        }
    }

    #[test]
    fn probit_matches_the_normal_table() {
        for (share, deviate) in [(0.5, 0.0), (0.975, 1.95996), (0.001, -3.09023), (0.2, -0.84162)] {
            assert!((super::probit(share) - deviate).abs() < 5e-4);
        }
    }
}
