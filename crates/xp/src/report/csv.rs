//! Writing tables of text as CSV.

use std::collections::HashSet;
use std::io::Write;

use anyhow::Result;

use crate::text::inert;

/// A CSV file whose header has been written. An empty cell stands for a value that does not apply.
pub struct CsvFile<'a>(csv::Writer<&'a mut dyn Write>);

impl<'a> CsvFile<'a> {
    pub fn start<'n>(file: &'a mut dyn Write, header: impl IntoIterator<Item = &'n str>) -> Result<Self> {
        // Two values may be spelt alike, but programs that read a table need the names of its columns to differ.
        let mut taken = HashSet::new();
        let free_name = |name: &str| {
            let mut name = inert(name).into_owned();
            while !taken.insert(name.clone()) {
                name.push('_');
            }
            name
        };
        let mut writer = csv::Writer::from_writer(file);
        writer.write_record(header.into_iter().map(free_name))?;
        Ok(Self(writer))
    }

    pub fn push<'c>(&mut self, cells: impl IntoIterator<Item = &'c str>) -> Result<()> {
        Ok(self.0.write_record(cells.into_iter().map(|cell| inert(cell).into_owned()))?)
    }

    pub fn finish(mut self) -> Result<()> {
        Ok(self.0.flush()?)
    }
}
