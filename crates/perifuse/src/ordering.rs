//! Putting things in order: distances as whole numbers that sort as they do, which is quicker, and numbered values.

const SIGN: u32 = 1 << 31;

/// Both zeros get the same one.
pub(crate) fn sort_key(distance: f32) -> u32 {
    let bits = (distance + 0.0).to_bits();
    if bits & SIGN == 0 { bits | SIGN } else { !bits }
}

pub(crate) fn from_sort_key(key: u32) -> f32 {
    f32::from_bits(if key & SIGN == 0 { !key } else { key & !SIGN })
}

/// Numbers the distinct values from 0, in the order in which they first appear.
pub fn number<T: std::hash::Hash + Eq>(values: impl IntoIterator<Item = T>) -> Vec<usize> {
    let mut seen = std::collections::HashMap::new();
    let number = |value| {
        let next = seen.len();
        *seen.entry(value).or_insert(next)
    };
    values.into_iter().map(number).collect()
}

/// At most `most` of the places under `count`, evenly spaced.
pub(crate) fn evenly_spaced(count: usize, most: usize) -> Vec<usize> {
    let kept = count.min(most);
    (0..kept).map(|turn| turn * count / kept).collect()
}
