//! Parallel work whose errors do not depend on the number of threads.

use rayon::prelude::*;

use crate::Result;

/// Maps a few large items, each as a task of its own, and keeps the first error in their order.
pub(crate) fn try_map<I, T: Send>(items: I, map: impl Fn(I::Item) -> Result<T> + Send + Sync) -> Result<Vec<T>>
where
    I: IntoParallelIterator<Iter: IndexedParallelIterator>,
{
    items.into_par_iter().with_max_len(1).map(map).collect::<Vec<_>>().into_iter().collect()
}
