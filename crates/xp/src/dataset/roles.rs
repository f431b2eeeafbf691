//! The roles that a manifest or a path gives samples.

use itertools::Itertools;
use perifuse::protocol::Role;
use perifuse::wording::suggest;

use super::Sample;

pub fn parse(cell: &str) -> Result<Role, String> {
    let mut role = Role::default();
    for word in cell.to_lowercase().split('+').map(str::trim) {
        match word {
            "train" | "training" => role.trains = true,
            "enrol" | "enroll" | "gallery" => role.enrols = true,
            "probe" | "probes" | "test" | "testing" => role.probes = true,
            "unused" => {}
            _ => {
                return Err(format!(
                    "`role` cannot be `{word}`{}",
                    suggest(word, ["train", "enrol", "train+enrol", "probe", "unused"])
                ));
            }
        }
    }
    if role.probes && (role.trains || role.enrols) {
        return Err("`role`: a probe cannot also train or enrol".into());
    }
    Ok(role)
}

/// The cell that [`parse`] reads as this role.
pub fn spell(role: Role) -> String {
    let words = [(role.trains, "train"), (role.enrols, "enrol"), (role.probes, "probe")];
    let cell = words.into_iter().filter_map(|(applies, word)| applies.then_some(word)).join("+");
    if cell.is_empty() { "unused".into() } else { cell }
}

/// With only one of training and enrolling named, the same images do both, as in the paper.
pub fn complete(samples: &mut [Sample]) {
    let named = |has: fn(&Role) -> bool| samples.iter().any(|sample| has(&sample.role));
    if !(named(|role| role.trains) && named(|role| role.enrols)) {
        for Sample { role, .. } in samples {
            (role.trains, role.enrols) = (role.trains || role.enrols, role.trains || role.enrols);
        }
    }
}
