//! Steering the compiler's use of vector instructions.

/// Stops the compiler from vectorising the loop that calls this, which it would do with slow
/// gathers, and so leaves it the short loops inside.
#[inline(always)]
pub(crate) fn keep_loop() {
    std::hint::black_box(());
}

/// How many of a kernel's lanes to work on at a time, so that its sums stay in the registers.
/// With AVX-512 all of them fit. Other processors have fewer or narrower registers, and take half.
pub(crate) const fn lanes_at_once(lanes: usize, has_avx512: bool) -> usize {
    if has_avx512 { lanes } else { lanes / 2 }
}
