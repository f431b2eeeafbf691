//! Dividing a run's probes into groups by their metadata.

use anyhow::Result;
use itertools::Itertools;
use perifuse::protocol::Roster;
use perifuse::wording::suggest;

use super::node::Text;
use crate::problem::usage;

/// That a probe has one of these values in a metadata column, whatever the letter case.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ProbeFilter {
    pub column: Text,
    pub values: Vec<Text>,
}

impl ProbeFilter {
    /// TOML drops the zeros of `1.50`, so numbers are compared as numbers. Ids are not.
    pub fn passes(&self, found: &str) -> bool {
        let number = |text: &str| text.parse::<f64>().ok().filter(|_| self.column != "subject");
        let is_same = |value: &&str| {
            value.to_lowercase() == found.to_lowercase() || number(value).is_some_and(|own| number(found) == Some(own))
        };
        self.values.iter().any(is_same)
    }
}

/// The probes that pass some filters, grouped by their values in some columns. The default is all probes as one group.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Breakdown {
    pub filters: Vec<ProbeFilter>,
    pub columns: Vec<Text>,
}

/// A value for each of a breakdown's columns.
pub type Group = Vec<String>;

impl Breakdown {
    pub fn is_whole(&self) -> bool {
        self.filters.is_empty() && self.columns.is_empty()
    }

    /// Refuses a column that the data lacks, and a value that no sample has.
    pub fn check(&self, roster: &Roster) -> Result<()> {
        let values_in =
            |column: Text| roster.column(&format!("probe.{column}"), column).map_err(|problem| usage!("{problem}"));
        self.columns.iter().try_for_each(|&column| values_in(column).map(drop))?;
        for &ProbeFilter { column, ref values } in &self.filters {
            let known = values_in(column)?.into_iter().unique().collect_vec();
            let occurs =
                |value: Text| known.iter().any(|found| ProbeFilter { column, values: vec![value] }.passes(found));
            if let Some(value) = values.iter().find(|value| !occurs(value)) {
                return Err(usage!("`probe.{column}`: no selected sample has `{value}`{}", suggest(value, &known)));
            }
        }
        Ok(())
    }

    /// A probe's group, if it is in any. `metadata` gives its value in a column.
    pub fn group_of<'a>(&self, metadata: impl Fn(&str) -> Option<&'a str>) -> Option<Group> {
        let passes =
            self.filters.iter().all(|filter| metadata(filter.column).is_some_and(|found| filter.passes(found)));
        passes.then(|| self.columns.iter().map(|column| metadata(column).map(String::from)).collect())?
    }

    /// What a group is stored under.
    pub fn name_of(&self, group: &[String]) -> String {
        let filters = self.filters.iter().map(|filter| format!("{} in {}", filter.column, filter.values.join("+")));
        filters.chain(self.columns.iter().zip(group).map(|(column, value)| format!("{column}={value}"))).join("\n")
    }
}
