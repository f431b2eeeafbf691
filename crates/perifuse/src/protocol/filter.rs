//! Conditions on the samples' metadata.

use std::fmt;

use itertools::Itertools;

use super::findings::UnknownValue;
use super::{Caveat, Problem, Roster, Set};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Condition {
    column: String,
    is_negated: bool,
    values: Vec<String>,
}

impl Condition {
    fn parse(text: &str) -> Option<Self> {
        let (left, right) = text.split_once('=')?;
        let column = left.trim_end_matches('!').trim().to_owned();
        let values = right.split('+').map(|value| value.trim().to_owned()).collect_vec();
        let is_whole = !column.is_empty() && values.iter().all(|value| !value.is_empty());
        is_whole.then_some(Self { column, is_negated: left.ends_with('!'), values })
    }
}

/// Conditions that must all hold, whatever the letter case. The default passes every sample.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Filter(Vec<Condition>);

impl Filter {
    /// From `all`, or from text such as `camera=b+c,glasses!=yes`.
    pub fn parse(text: &str) -> Option<Self> {
        match text.to_lowercase().as_str() {
            "all" => Some(Self::default()),
            text => text.split(',').map(Condition::parse).collect::<Option<_>>().map(Self),
        }
    }

    /// Whether any condition looks at this column.
    pub fn mentions(&self, column: &str) -> bool {
        self.0.iter().any(|condition| condition.column == column)
    }

    /// Whether each sample passes. A value that no sample has is a caveat, or if it leaves none, a problem.
    pub(super) fn apply(&self, set: Set, roster: &Roster, caveats: &mut Vec<Caveat>) -> Result<Vec<bool>, Problem> {
        let mut passes = vec![true; roster.entries.len()];
        for Condition { column, is_negated, values } in &self.0 {
            let found =
                roster.column(&format!("{set}.where"), column)?.into_iter().map(str::to_lowercase).collect_vec();
            let unknown = values.iter().filter(|value| !found.contains(value)).collect_vec();
            if let Some(&value) = unknown.first() {
                let known = found.iter().unique().cloned().collect();
                let finding = UnknownValue { set, column: column.clone(), value: value.clone(), known };
                if unknown.len() == values.len() && !is_negated {
                    return Err(Problem::UnknownValue(finding));
                }
                caveats.push(Caveat::UnknownValue(finding));
            }
            for (passes, found) in passes.iter_mut().zip(&found) {
                *passes &= values.contains(found) != *is_negated;
            }
        }
        Ok(passes)
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let condition = |Condition { column, is_negated, values }: &Condition| {
            format!("{column}{}={}", if *is_negated { "!" } else { "" }, values.join("+"))
        };
        f.write_str(&if self.0.is_empty() { "all".into() } else { self.0.iter().map(condition).join(",") })
    }
}
