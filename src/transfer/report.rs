//! What an import did, and what it assumed.

use indicatif::HumanCount;
use serde::{Deserialize, Serialize};

/// Beyond this, notes that differ only in a value are left out.
const MOST_NOTES: usize = 50;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub is_dry_run: bool,
    pub is_click_log: bool,
    /// What a refusal's number counts: `line`, `row` or `item`.
    pub unit: String,
    pub rows: u64,
    pub done: u64,
    pub added: u64,
    pub present: u64,
    pub refused: u64,
    pub notes: Notes,
}

impl Report {
    /// Whether there is no reason to run the file again.
    pub fn is_complete(&self) -> bool {
        !self.is_dry_run && self.refused == 0
    }

    pub fn summary(&self) -> String {
        let verb = if self.is_dry_run { "Would import" } else { "Imported" };
        let added = counted(self.added, if self.is_click_log { "click" } else { "link" });
        format!("{verb} {added}. Already here: {}. Refused: {}.", HumanCount(self.present), HumanCount(self.refused))
    }
}

pub struct Refusal {
    pub line: u64,
    pub reason: String,
}

/// Sentences, each with the number of rows that it is about. One about the whole file has none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Notes(Vec<(String, u64)>);

impl Notes {
    pub fn add(&mut self, note: &str, rows: u64) {
        match self.0.iter().position(|(known, _)| known == note) {
            Some(index) => self.0[index].1 += rows,
            None if self.0.len() < MOST_NOTES => self.0.push((note.to_owned(), rows)),
            None => {}
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(note, rows)| self.add(note, *rows));
    }

    pub fn sentences(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(note, rows)| match rows {
            0 => note.clone(),
            _ => format!("{}: {note}", counted(*rows, "row")),
        })
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}
