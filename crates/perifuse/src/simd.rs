//! Steering the compiler's use of vector instructions.

/// Stops the compiler from vectorising the loop that calls this, which it would do with slow
/// gathers, and so leaves it the short loops inside.
#[inline(always)]
pub(crate) fn keep_loop() {
    std::hint::black_box(());
}
