//! Steering the compiler's use of vector instructions.

use ndarray::NdFloat;

/// Stops the compiler from vectorising the loop that calls this, which it would do with slow
/// gathers, and so leaves it the short loops inside.
#[inline(always)]
pub(crate) fn keep_loop() {
    std::hint::black_box(());
}

/// Adds `weight` times `values` to `sum`, lane by lane. `FUSED` says that the processor multiplies and
/// adds in one instruction; without one, `mul_add` would be a slow call.
#[inline(always)]
pub(crate) fn add_scaled<const FUSED: bool, T: NdFloat, const LANES: usize>(
    sum: &mut [T; LANES],
    weight: T,
    values: &[T; LANES],
) {
    for lane in 0..LANES {
        sum[lane] = if FUSED { weight.mul_add(values[lane], sum[lane]) } else { sum[lane] + weight * values[lane] };
    }
}

/// How many of a kernel's lanes to work on at a time, so that its sums stay in the registers.
/// With AVX-512 all of them fit. Other processors have fewer or narrower registers, and take half.
pub(crate) const fn lanes_at_once(lanes: usize, has_avx512: bool) -> usize {
    if has_avx512 { lanes } else { lanes / 2 }
}
