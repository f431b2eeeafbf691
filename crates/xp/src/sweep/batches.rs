//! Dividing runs into batches that share a stage's results, in bounded memory.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use perifuse::protocol::number;

/// Groups in the order of their first items.
pub fn group_by<T, K: Hash + Eq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let (items, mut groups): (Vec<T>, Vec<Vec<T>>) = (items.into_iter().collect(), Vec::new());
    for (group, item) in number(items.iter().map(key)).into_iter().zip(items) {
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(item);
    }
    groups
}

/// Some runs, and the results of one stage that they need.
#[derive(Debug)]
pub struct Batch<K> {
    pub runs: Vec<usize>,
    pub keys: Vec<K>,
}

/// A run, with its keys as numbers. Sorting these brings runs with the same keys together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Waiting {
    keys: BTreeSet<usize>,
    run: usize,
}

/// A batch's keys cost no more than `budget`, or than those of the one run that needs most. Keys that
/// are met earlier in `runs` come in earlier batches.
pub fn batches<K: Hash + Eq + Clone>(
    runs: &[usize],
    needs: impl Fn(usize) -> Vec<K>,
    cost: impl Fn(&K) -> usize,
    budget: usize,
) -> Vec<Batch<K>> {
    let (mut numbers, mut keys, mut costs, mut queue) = (HashMap::new(), Vec::new(), Vec::new(), Vec::new());
    for &run in runs {
        let mut own = BTreeSet::new();
        for key in needs(run) {
            own.insert(*numbers.entry(key).or_insert_with_key(|key| {
                keys.push(key.clone());
                costs.push(cost(key));
                keys.len() - 1
            }));
        }
        queue.push(Waiting { keys: own, run });
    }
    queue.sort();
    let cost_beyond =
        |held: &BTreeSet<usize>, own: &Waiting| own.keys.difference(held).map(|&key| costs[key]).sum::<usize>();
    let budget = queue.iter().map(|own| cost_beyond(&BTreeSet::new(), own)).fold(budget, usize::max);

    let (mut batches, mut queue) = (Vec::new(), queue.into_iter().peekable());
    while queue.peek().is_some() {
        let (mut runs, mut held, mut spent) = (Vec::new(), BTreeSet::new(), 0);
        while let Some(next) = queue.next_if(|next| spent + cost_beyond(&held, next) <= budget) {
            spent += cost_beyond(&held, &next);
            held.extend(next.keys);
            runs.push(next.run);
        }
        batches.push(Batch { runs, keys: held.into_iter().map(|key| keys[key].clone()).collect() });
    }
    batches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_key_is_made_once_and_few_are_held() {
        // Face, periocular and two fusions, for each of ten extractors.
        let needs = |run: usize| -> Vec<usize> {
            [&[0][..], &[1], &[0, 1], &[0, 1]][run % 4].iter().map(|view| run / 4 * 2 + view).collect()
        };
        for budget in [0, 3, 4] {
            let (mut made, mut held, mut done) = (Vec::new(), Vec::new(), 0);
            for batch in batches(&Vec::from_iter(0..40), needs, |_| 1, budget) {
                assert!(batch.keys.len() <= budget.max(2));
                assert!(batch.runs.iter().flat_map(|&run| needs(run)).all(|key| batch.keys.contains(&key)));
                made.extend(batch.keys.iter().copied().filter(|key| !held.contains(key)));
                (held, done) = (batch.keys, done + batch.runs.len());
            }
            assert_eq!((made, done), (Vec::from_iter(0..20), 40));
        }
    }
}
