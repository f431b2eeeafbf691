//! Listing the bins of a histogram that are not empty.

/// Appends `count << shift | (first + bin)` for each of them, and leaves zeros in `tally`.
pub(super) fn take_nonzero(tally: &mut [u32; 256], shift: u32, first: u32, out: &mut Vec<u32>) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") {
        // SAFETY: the processor has the feature.
        return unsafe { by_compress(tally, shift, first, out) };
    } else if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has the feature.
        return unsafe { by_table(tally, shift, first, out) };
    }
    by_mask(tally, shift, first, out);
}

fn by_mask(tally: &mut [u32; 256], shift: u32, first: u32, out: &mut Vec<u32>) {
    for (counts, first) in tally.as_chunks::<32>().0.iter().zip((first..).step_by(32)) {
        let mut mask = counts.iter().enumerate().fold(0u32, |mask, (bin, &count)| mask | u32::from(count != 0) << bin);
        while mask != 0 {
            let bin = mask.trailing_zeros();
            out.push(counts[bin as usize] << shift | (first + bin));
            mask &= mask - 1;
        }
    }
    *tally = [0; 256];
}

/// AVX-512 has an instruction for this, which no compiler chooses by itself.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,popcnt")]
fn by_compress(tally: &mut [u32; 256], shift: u32, first: u32, out: &mut Vec<u32>) {
    use std::arch::x86_64::*;
    out.reserve(tally.len());
    let mut bins = _mm512_add_epi32(
        _mm512_set1_epi32(first as i32),
        _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15),
    );
    let (start, mut length) = (out.as_mut_ptr(), out.len());
    for counts in tally.as_chunks_mut::<16>().0 {
        // SAFETY: both types are 64 bytes of plain integers.
        let counts = unsafe { std::mem::transmute::<[u32; 16], __m512i>(std::mem::take(counts)) };
        let filled = _mm512_test_epi32_mask(counts, counts);
        let entries = _mm512_or_si512(_mm512_sllv_epi32(counts, _mm512_set1_epi32(shift as i32)), bins);
        // SAFETY: each earlier turn added at most 16 to the length, so these 16 are within what was reserved.
        unsafe { _mm512_storeu_si512(start.add(length).cast(), _mm512_maskz_compress_epi32(filled, entries)) };
        length += filled.count_ones() as usize;
        bins = _mm512_add_epi32(bins, _mm512_set1_epi32(16));
    }
    // SAFETY: everything below this length has been written.
    unsafe { out.set_len(length) };
}

/// For each byte, the places of its bits that are set, packed into a byte each from the lowest on.
#[cfg(target_arch = "x86_64")]
static PLACES_OF_BITS: [i64; 256] = {
    let (mut places, mut mask) = ([0; 256], 1usize);
    while mask < 256 {
        places[mask] = places[mask & (mask - 1)] << 8 | mask.trailing_zeros() as i64;
        mask += 1;
    }
    places
};

/// Takes eight bins at a time. AVX2 has no instruction that moves the filled ones to the front, so
/// [`PLACES_OF_BITS`] gives the shuffle that does.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,popcnt")]
fn by_table(tally: &mut [u32; 256], shift: u32, first: u32, out: &mut Vec<u32>) {
    use std::arch::x86_64::*;
    out.reserve(tally.len());
    let mut bins = _mm256_add_epi32(_mm256_set1_epi32(first as i32), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    let (start, mut length) = (out.as_mut_ptr(), out.len());
    for counts in tally.as_chunks_mut::<8>().0 {
        // SAFETY: both types are 32 bytes of plain integers.
        let counts = unsafe { std::mem::transmute::<[u32; 8], __m256i>(std::mem::take(counts)) };
        let empty = _mm256_cmpeq_epi32(counts, _mm256_setzero_si256());
        let filled = !_mm256_movemask_ps(_mm256_castsi256_ps(empty)) as u8;
        let entries = _mm256_or_si256(_mm256_sllv_epi32(counts, _mm256_set1_epi32(shift as i32)), bins);
        let places = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(PLACES_OF_BITS[usize::from(filled)]));
        // SAFETY: each earlier turn added at most 8 to the length, so these 8 are within what was reserved.
        unsafe { _mm256_storeu_si256(start.add(length).cast(), _mm256_permutevar8x32_epi32(entries, places)) };
        length += filled.count_ones() as usize;
        bins = _mm256_add_epi32(bins, _mm256_set1_epi32(8));
    }
    // SAFETY: everything below this length has been written.
    unsafe { out.set_len(length) };
}

#[cfg(test)]
mod tests {
    type Take = fn(&mut [u32; 256], u32, u32, &mut Vec<u32>);

    /// Every way that this processor can run, and not only the one that it would choose.
    fn ways() -> Vec<Take> {
        let mut ways: Vec<Take> = vec![super::take_nonzero, super::by_mask];
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has the feature.
            ways.push(|tally, shift, first, out| unsafe { super::by_table(tally, shift, first, out) });
        }
        ways
    }

    fn check_every_way(is_filled: impl Fn(u32) -> bool) {
        let counts: [u32; 256] = std::array::from_fn(|bin| if is_filled(bin as u32) { bin as u32 + 1 } else { 0 });
        let listed = (0..256).filter(|&bin| is_filled(bin)).map(|bin| (bin + 1) * 1024 + 59 + bin);
        let expected = Vec::from_iter([9].into_iter().chain(listed));
        for take in ways() {
            let (mut tally, mut out) = (counts, vec![9]);
            take(&mut tally, 10, 59, &mut out);
            assert_eq!((out, tally), (expected.clone(), [0; 256]));
        }
    }

    #[test]
    fn every_processor_lists_the_same_bins() {
        for modulus in [1, 2, 7, 300] {
            check_every_way(|bin| bin % modulus == 0);
        }
        // Every pattern of eight filled and empty bins, all along the histogram.
        for pattern in 0..256 {
            check_every_way(|bin| pattern >> (bin % 8) & 1 == 1);
        }
    }
}
