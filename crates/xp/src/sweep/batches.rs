//! Sharing a stage's results between runs, in bounded memory.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;

use anyhow::Result;

use crate::dataset::number;

/// Groups in the order of their first items.
pub fn group_by<T, K: Hash + Eq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let (items, mut groups): (Vec<T>, Vec<Vec<T>>) = (items.into_iter().collect(), Vec::new());
    for (group, item) in number(items.iter().map(key)).into_iter().zip(items) {
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(item);
    }
    groups
}

/// Takes runs a batch at a time. `make` gets the keys that the batch needs and the last did not
/// have, and `consume` then gets the batch with a value for each of its keys.
///
/// A batch's keys cost no more than `budget`, or than the one run that needs most. Since stages
/// never wait for each other, no thread blocks and none can deadlock.
pub fn share<K: Ord + Copy, V>(
    runs: &[usize],
    needs: impl Fn(usize) -> Vec<K>,
    (cost, budget): (impl Fn(K) -> usize, usize),
    make: impl Fn(&[K]) -> Result<Vec<V>>,
    consume: impl Fn(&[usize], &BTreeMap<K, V>) -> Result<()>,
) -> Result<()> {
    let mut queue: Vec<(BTreeSet<K>, usize)> =
        runs.iter().map(|&run| (needs(run).into_iter().collect(), run)).collect();
    queue.sort();
    let budget = queue.iter().map(|(keys, _)| keys.iter().map(|&key| cost(key)).sum()).fold(budget, usize::max);
    let (mut queue, mut held) = (queue.into_iter().peekable(), BTreeMap::new());
    while queue.peek().is_some() {
        let (mut batch, mut keys, mut spent) = (Vec::new(), BTreeSet::new(), 0);
        let extra = |own: &BTreeSet<K>, keys: &BTreeSet<K>| own.difference(keys).map(|&key| cost(key)).sum::<usize>();
        while let Some((own, run)) = queue.next_if(|(own, _)| spent + extra(own, &keys) <= budget) {
            spent += extra(&own, &keys);
            keys.extend(own);
            batch.push(run);
        }
        held.retain(|key, _| keys.contains(key));
        let missing: Vec<K> = keys.into_iter().filter(|key| !held.contains_key(key)).collect();
        if !missing.is_empty() {
            held.extend(missing.iter().copied().zip(make(&missing)?));
        }
        consume(&batch, &held)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[test]
    fn each_key_is_made_once_and_few_are_held() {
        // Face, periocular and two fusions, for each of ten extractors.
        let needs =
            |run: usize| [&[0][..], &[1], &[0, 1], &[0, 1]][run % 4].iter().map(|view| run / 4 * 2 + view).collect();
        for budget in [0, 3, 4] {
            let (made, done) = (RefCell::new(Vec::new()), RefCell::new(0));
            let make = |keys: &[usize]| {
                made.borrow_mut().extend_from_slice(keys);
                Ok(keys.to_vec())
            };
            let consume = |batch: &[usize], held: &BTreeMap<usize, usize>| {
                assert!(held.len() <= budget.max(2));
                assert!(batch.iter().flat_map(|&run| -> Vec<usize> { needs(run) }).all(|key| held[&key] == key));
                *done.borrow_mut() += batch.len();
                Ok(())
            };
            share(&Vec::from_iter(0..40), needs, (|_| 1, budget), make, consume).unwrap();
            assert_eq!((made.into_inner(), done.into_inner()), (Vec::from_iter(0..20), 40));
        }
    }
}
