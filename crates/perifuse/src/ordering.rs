//! Distances as whole numbers that sort as they do, which is quicker.

const SIGN: u32 = 1 << 31;

/// Both zeros get the same one.
pub(crate) fn sort_key(distance: f32) -> u32 {
    let bits = (distance + 0.0).to_bits();
    if bits & SIGN == 0 { bits | SIGN } else { !bits }
}

pub(crate) fn from_sort_key(key: u32) -> f32 {
    f32::from_bits(if key & SIGN == 0 { !key } else { key & !SIGN })
}
