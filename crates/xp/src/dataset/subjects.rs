//! The `subjects` parameter.

use std::collections::HashSet;

use anyhow::Result;

use crate::problem::usage;
use perifuse::wording::suggest;

pub enum Subjects<'a> {
    All,
    First(usize),
    /// Ids and ranges.
    Listed(Vec<&'a str>),
}

/// The count that a canonical `subjects` value stands for, if it is one.
pub fn count_of(subjects: &str) -> Option<usize> {
    subjects.parse().ok().filter(|count: &usize| count.to_string() == subjects)
}

/// `s12` as `("s", 12)`.
pub fn numbered(id: &str) -> Option<(&str, usize)> {
    let prefix = id.trim_end_matches(|c: char| c.is_ascii_digit());
    Some((prefix, id[prefix.len()..].parse().ok()?))
}

/// `s1-s10` as its prefix and its two ends.
pub fn range(term: &str) -> Option<(&str, usize, usize)> {
    term.match_indices('-').find_map(|(dash, _)| {
        let ((prefix, first), (repeated, last)) = (numbered(term[..dash].trim())?, numbered(term[dash + 1..].trim())?);
        (prefix == repeated).then_some((prefix, first, last))
    })
}

impl<'a> Subjects<'a> {
    pub fn parse(canonical: &'a str) -> Self {
        match count_of(canonical) {
            Some(count) => Self::First(count),
            None if canonical == "all" => Self::All,
            None => Self::Listed(canonical.split_terminator(',').collect()),
        }
    }

    /// The chosen ones, in their own order. Ids are text, so `7` is not `007`. `setting` is for messages.
    pub fn pick<'b>(&self, setting: &str, everyone: &'b [String]) -> Result<Vec<&'b str>> {
        let ids = || everyone.iter().map(String::as_str);
        let terms = match self {
            Self::All => return Ok(ids().collect()),
            Self::First(count) if *count <= everyone.len() => return Ok(ids().take(*count).collect()),
            Self::First(count) => {
                return Err(usage!("`{setting}` is {count}, but there are only {} subjects", everyone.len()));
            }
            Self::Listed(terms) => terms,
        };
        let (known, mut chosen): (HashSet<_>, HashSet<&str>) = (ids().collect(), HashSet::new());
        for term in terms {
            let within = |(prefix, first, last), id: &str| {
                numbered(id).is_some_and(|(own, n)| own == prefix && (first..=last).contains(&n))
            };
            let found: Vec<_> = match (known.get(term), range(term)) {
                (Some(id), _) => vec![*id],
                (None, range) => ids().filter(|id| range.is_some_and(|range| within(range, id))).collect(),
            };
            if found.is_empty() {
                let ends = everyone
                    .first()
                    .zip(everyone.last())
                    .map_or(String::new(), |(first, last)| format!(" from {first} to {last}"));
                return Err(usage!("`{setting}`: `{term}` matches none of the subjects{ends}{}", suggest(term, ids())));
            }
            chosen.extend(found);
        }
        Ok(ids().filter(|id| chosen.contains(id)).collect())
    }
}
