//! Samples that show the same thing twice.
//!
//! A *copy* is the same in every view. It counts once: between gallery and probes it would be a free
//! match, and twice in training it draws every probe to itself once the features are whitened.
//! *Twins* are the same in only some views. They stay, and the split deals with them.

use itertools::Itertools;
use ndarray::{ArrayView1, ArrayView2};
use perifuse::protocol::Twins;
use rayon::prelude::*;

use super::{Dataset, Sample};
use crate::files;
use perifuse::wording::examples;

/// What one view shows of each sample.
pub struct ViewHashes {
    /// Equal where two samples are the same in this view.
    hashes: Vec<u128>,
    /// If the view is a matrix, its width.
    features: Option<usize>,
    /// The logarithm of the probability that two samples are the same by chance.
    log_chance: f64,
}

impl ViewHashes {
    /// `pixels` has a hash of each sample's image. A photo of several people shows another thing
    /// for each of them, and their eyes tell them apart.
    pub fn of_images(mut pixels: Vec<u128>, samples: &[Sample]) -> Self {
        for group in groups_of(&pixels) {
            let mut faces: Vec<&Sample> = Vec::new();
            for place in group {
                let face = faces.iter().position(|face| is_same_face(face, &samples[place])).unwrap_or(faces.len());
                if face == faces.len() {
                    faces.push(&samples[place]);
                }
                pixels[place] ^= face as u128;
            }
        }
        Self { hashes: pixels, features: None, log_chance: f64::NEG_INFINITY }
    }

    /// `labels` has the subject of each row.
    pub fn of_matrix(values: ArrayView2<f64>, labels: &[usize]) -> Self {
        let hash = |row: usize| {
            // Zeros are what a failed extraction leaves of any sample, so they show nothing twice.
            if is_blank(values.row(row)) {
                return row as u128;
            }
            // Adding zero makes the two zeros one.
            files::hash(values.row(row).iter().map(|value| (value + 0.0).to_le_bytes()).collect_vec().as_flattened())
        };
        let hashes: Vec<_> = (0..values.nrows()).into_par_iter().map(hash).collect();
        // Chance matters only if some rows agree, and takes a pass over the matrix to estimate.
        let log_chance =
            if hashes.iter().all_unique() { 0.0 } else { log_chance_of_equal_rows(values, &hashes, labels) };
        Self { hashes, features: Some(values.ncols()), log_chance }
    }

    /// Of the whole view.
    pub fn fingerprint(&self) -> u128 {
        files::hash(self.hashes.iter().map(|hash| hash.to_le_bytes()).collect_vec().as_flattened())
    }
}

/// Whether a row is all zeros, and too long for that to be a measurement.
pub fn is_blank(row: ArrayView1<f64>) -> bool {
    row.len() >= 8 && row.iter().all(|&value| value == 0.0)
}

fn is_same_face(a: &Sample, b: &Sample) -> bool {
    let (Some([left, right]), Some([other_left, _])) = (a.landmarks.pupils, b.landmarks.pupils) else { return true };
    (left.x - other_left.x).hypot(left.y - other_left.y) <= (left.x - right.x).hypot(left.y - right.y)
}

/// Two rows agree by chance as often as the product of how often each column does. That is counted
/// between neighbouring rows that are not wholly equal, of one subject wherever there are such rows.
fn log_chance_of_equal_rows(values: ArrayView2<f64>, hashes: &[u128], labels: &[usize]) -> f64 {
    let by_subject = (0..labels.len()).sorted_by_key(|&row| labels[row]);
    let mut pairs = by_subject.tuple_windows().filter(|&(a, b)| hashes[a] != hashes[b]).collect_vec();
    if pairs.iter().filter(|&&(a, b)| labels[a] == labels[b]).count() >= 5 {
        pairs.retain(|&(a, b)| labels[a] == labels[b]);
    }
    // One agreement is added to each count, since never having seen one does not make it impossible.
    let mut agreements = vec![1.0; values.ncols()];
    for &(a, b) in &pairs {
        for (count, (a, b)) in agreements.iter_mut().zip(values.row(a).iter().zip(values.row(b))) {
            *count += f64::from(a == b);
        }
    }
    agreements.iter().map(|count| (count / (pairs.len() + 1) as f64).ln()).sum()
}

/// Whether chance would make two of these samples equal in fewer than one data set in a thousand.
fn is_beyond_chance(log_chance: f64, samples: usize) -> bool {
    log_chance.exp() * (samples as f64).powi(2) / 2.0 < 1e-3
}

/// The places of the values that occur more than once, grouped, in order.
pub fn groups_of<T: std::hash::Hash + Eq>(values: impl IntoIterator<Item = T>) -> Vec<Vec<usize>> {
    let groups = values.into_iter().zip(0..).into_group_map().into_values();
    groups.filter(|group: &Vec<usize>| group.len() > 1).sorted().collect()
}

/// The groups of samples that are the same in every view.
pub fn find_copies(views: &[ViewHashes], samples: usize) -> Vec<Vec<usize>> {
    if !is_beyond_chance(views.iter().map(|view| view.log_chance).sum(), samples) {
        return Vec::new();
    }
    groups_of((0..samples).map(|sample| views.iter().map(|view| view.hashes[sample]).collect_vec()))
}

pub fn find_twins(views: &[ViewHashes]) -> Vec<Twins> {
    let telling = views.iter().filter(|view| is_beyond_chance(view.log_chance, view.hashes.len()));
    let twins = |view: &ViewHashes| {
        let features = view.features;
        groups_of(&view.hashes).into_iter().map(move |samples| Twins { samples, features })
    };
    telling.flat_map(twins).collect()
}

impl Dataset {
    /// Keeps one sample of each group of copies, and says whether any was left out. A group with
    /// two subjects is a problem. With `by_role`, samples whose role is `unused` do not count.
    pub fn merge_copies(&mut self, groups: Vec<Vec<usize>>, by_role: bool) -> bool {
        let mut left_out = Vec::new();
        for mut group in groups {
            group.retain(|&place| !by_role || self.samples[place].role.is_used());
            // A copy of an enrolled image must not stay as a probe.
            let Some(&kept) = group.iter().min_by_key(|&&place| by_role && self.samples[place].role.probes) else {
                continue;
            };
            for place in group.into_iter().filter(|&place| place != kept) {
                let [original, copy] = self.samples.get_disjoint_mut([kept, place]).expect("two places");
                if copy.subject != original.subject {
                    self.problems.push(format!(
                        "{}{} of subject {} has the same content as {} of subject {}; remove the wrong one",
                        copy.place, copy.name, copy.subject, original.name, original.subject
                    ));
                    continue;
                }
                if by_role {
                    original.role.trains |= copy.role.trains;
                    original.role.enrols |= copy.role.enrols;
                }
                original.copies.push(copy.name.clone());
                left_out.push(copy.row);
            }
        }
        self.leave_out(&left_out);
        !left_out.is_empty()
    }

    /// What the results say of the copies that were merged.
    pub fn notice_of_copies(&self) -> Option<String> {
        let pairs =
            self.samples.iter().flat_map(|kept| kept.copies.iter().map(|copy| format!("{copy} = {}", kept.name)));
        let pairs = pairs.collect_vec();
        (!pairs.is_empty()).then(|| {
            format!("identical copies of a sample count once, which leaves out {}: {}", pairs.len(), examples(&pairs))
        })
    }
}
