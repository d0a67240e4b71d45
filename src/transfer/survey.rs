//! A first look at a file: how it is laid out, where its table begins and how its dates are written.

use std::{cmp::Reverse, ops::ControlFlow};

use super::{
    Field,
    columns::{self, Mapping},
    quoted,
    read::{Layout, Row, Source},
    short_link::split_host,
    times::Evidence,
    unreadable,
};
use crate::{error::Result, links::looks_like_address};

/// The header is looked for in this many rows.
const HEAD_ROWS: usize = 50;

pub struct Survey {
    pub layout: Layout,
    pub names: Vec<String>,
    /// The line of the header, or 0.
    pub header_line: u64,
    pub first_rows: Vec<Row>,
    pub rows: u64,
    /// For each column.
    pub dates: Vec<Evidence>,
    pub notes: Vec<String>,
}

impl Survey {
    pub fn of(source: &Source) -> Result<Self> {
        let layouts = source.layouts()?;
        let mut best: Option<Self> = None;
        for layout in &layouts {
            let candidate = Self::of_head(source, layout)?;
            if best.as_ref().is_none_or(|best| candidate.likelihood() > best.likelihood()) {
                best = Some(candidate);
            }
        }
        let mut survey = best.ok_or_else(|| unreadable("This file is empty."))?;
        if let (Layout::Sheet(name), 2..) = (&survey.layout, layouts.len()) {
            survey
                .notes
                .push(format!("Only the sheet {} was read. Save any other as a file of its own.", quoted(name)));
        }
        if let Some(line) = survey.json_after_text() {
            return Err(unreadable(format!("JSON begins on line {line}. Remove the text around it.")));
        }
        if let Some(line) = survey.comma_that_may_be_part_of_an_address() {
            return Err(unreadable(format!(
                "Line {line}: a comma may end the address or be part of it. Add a first line that names the columns, such as “url”."
            )));
        }
        survey.read_through(source)?;
        Ok(survey)
    }

    fn of_head(source: &Source, layout: &Layout) -> Result<Self> {
        let mut head = Vec::new();
        let outline = source.read(layout, &mut |row| {
            head.push(row);
            if head.len() < HEAD_ROWS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        let (mut names, mut header_line) = (outline.keys, 0);
        if *layout != Layout::Json {
            let header = header_in(&head);
            names = header.and_then(|row| row.cells.clone().ok()).unwrap_or_default();
            header_line = header.map_or(0, |row| row.line);
            head.retain(|row| row.line > header_line);
            if header_line == 0 || matches!(layout, Layout::Sheet(_)) {
                names.resize(head.iter().map(|row| cells(row).len()).fold(names.len(), usize::max), String::new());
            }
            for (index, name) in names.iter_mut().enumerate().filter(|(_, name)| name.is_empty()) {
                *name = format!("Column {}", index + 1);
            }
        }
        let (layout, dates, notes) = (layout.clone(), Vec::new(), Vec::new());
        Ok(Self { layout, names, header_line, first_rows: head, rows: 0, dates, notes })
    }

    /// Higher for the layout that makes more sense of the file.
    fn likelihood(&self) -> impl Ord + use<> {
        let mapping = Mapping::by_name(&self.names);
        let count = |holds: &dyn Fn(&[String]) -> bool| self.first_rows.iter().filter(|row| holds(cells(row))).count();
        let with_url = count(&|cells| cells.iter().any(|cell| is_url(cell)));
        let uneven = count(&|cells| cells.len() != self.names.len());
        let is_usable = with_url > 0 || mapping.has(Field::Url) || mapping.has(Field::ClickTime);
        (is_usable, mapping.count(), with_url, Reverse(uneven), self.names.len())
    }

    /// Without a header, nothing tells `…/@48.85,2.29` from an address and a number.
    fn comma_that_may_be_part_of_an_address(&self) -> Option<u64> {
        let is_unclear = |row: &&Row| matches!(cells(row), [first, rest @ ..] if is_url(first) && rest.iter().any(|cell| !cell.is_empty()) && !rest.concat().contains(' '));
        let has_plain_columns =
            self.first_rows.iter().any(|row| cells(row).iter().skip(1).any(|cell| cell.contains(' ')));
        let is_open = self.header_line == 0 && self.layout == Layout::Delimited(b',') && !has_plain_columns;
        self.first_rows.iter().find(is_unclear).filter(|_| is_open).map(|row| row.line)
    }

    /// The line on which JSON begins, in a file that makes no sense as a table.
    fn json_after_text(&self) -> Option<u64> {
        let first = self.first_rows.first().filter(|_| self.layout != Layout::Json)?;
        let is_json = cells(first).first().is_some_and(|cell| cell.starts_with(['{', '[']));
        (is_json && !self.mapping().has(Field::Url)).then_some(first.line)
    }

    fn read_through(&mut self, source: &Source) -> Result<()> {
        let outline = source.read(&self.layout, &mut |row| {
            if row.line > self.header_line {
                self.rows += 1;
                self.dates.resize(self.dates.len().max(cells(&row).len()), Evidence::default());
                self.dates.iter_mut().zip(cells(&row)).for_each(|(evidence, cell)| evidence.consider(cell));
            }
            ControlFlow::Continue(())
        })?;
        if self.layout == Layout::Json {
            self.names = outline.keys;
        }
        if let Some(total) = outline.total.filter(|total| *total > self.rows) {
            self.notes.push(format!("The file holds only {} of {total} links. Import the other pages too.", self.rows));
        }
        match self.first_rows.first() {
            None if self.names.is_empty() && self.layout != Layout::Json => Err(unreadable("This file is empty.")),
            Some(Row { line, cells: Err(reason) }) if self.header_line == 0 && self.layout != Layout::Json => {
                Err(unreadable(format!("Line {line}: {reason}")))
            }
            _ => Ok(()),
        }
    }

    /// By the columns' names. Where none names the destination, it is the only column that holds addresses.
    pub fn mapping(&self) -> Mapping {
        let mut mapping = Mapping::by_name(&self.names);
        if !mapping.has(Field::Url) && !mapping.has(Field::ClickTime) {
            let is_open =
                |column: &usize| mapping.field(*column).is_none() || columns::plain(&self.names[*column]) == "link";
            let holds_urls = |column: &usize| {
                self.first_rows.iter().any(|row| cells(row).get(*column).is_some_and(|cell| is_url(cell)))
            };
            let candidates: Vec<usize> = (0..self.names.len()).filter(is_open).filter(holds_urls).collect();
            // Beside a custom link, “Link” is a short link whose destination is missing.
            if let [only] = candidates[..]
                && !(mapping.field(only).is_some() && mapping.has(Field::CustomLink))
            {
                mapping.set(only, Some(Field::Url));
            }
        }
        mapping
    }

    /// The first value of a column.
    pub fn example(&self, column: usize) -> &str {
        let values = self.first_rows.iter().filter_map(|row| cells(row).get(column));
        values.map(String::as_str).find(|value| !value.is_empty()).unwrap_or_default()
    }
}

/// The row with the most known names, or else the one above the first address.
fn header_in(head: &[Row]) -> Option<&Row> {
    let has_url = |row: &Row| cells(row).iter().any(|cell| is_url(cell));
    let mut best = None;
    for (index, row) in head.iter().enumerate().filter(|(_, row)| !has_url(row)) {
        let mapping = Mapping::by_name(cells(row));
        let names_table = mapping.has(Field::Url) || mapping.has(Field::ClickTime) || mapping.count() > 1;
        if names_table && best.is_none_or(|(count, _)| mapping.count() > count) {
            best = Some((mapping.count(), index));
        }
    }
    let above_first_url = || match head.iter().position(has_url) {
        Some(first) => {
            first.checked_sub(1).filter(|above| !cells(&head[*above]).iter().any(|cell| may_be_destination(cell)))
        }
        None => Some(0),
    };
    head.get(best.map(|(_, index)| index).or_else(above_first_url)?).filter(|row| row.cells.is_ok())
}

fn cells(row: &Row) -> &[String] {
    row.cells.as_deref().unwrap_or_default()
}

/// Whether a cell plainly holds a web address and nothing else.
fn is_url(cell: &str) -> bool {
    let starts_with = |start: &str| cell.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start));
    (["http://", "https://", "www."].into_iter().any(starts_with) || split_host(cell).is_some())
        && !cell.contains(char::is_whitespace)
}

/// That is never a column's name.
fn may_be_destination(cell: &str) -> bool {
    cell.contains("://") || looks_like_address(cell)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{jumble, seeded};

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn any_file_is_surveyed_or_refused_as_unreadable(text in prop_oneof![
            jumble("url¦code¦\"¦,¦;¦\t¦\n¦\r¦https://a.example/¦1/2/24¦\u{FEFF}¦PK\u{3}\u{4}").prop_map(String::into_bytes),
            jumble(r#"{"url":"a"},¦{"meta":{"a":1}},¦{"meta":1},¦"a",¦[],¦null,¦{¦]"#).prop_map(|items| format!("[{items}0]").into_bytes()),
            any::<Vec<u8>>().prop_map(|bytes| [vec![0xFF, 0xFE], bytes].concat()),
        ]) {
            let mut file = tempfile::tempfile().unwrap();
            std::io::Write::write_all(&mut file, &text).unwrap();
            match Survey::of(&Source::new(file).unwrap()) {
                Err(error) => prop_assert_eq!(error.code, "unreadable_file"),
                Ok(survey) => {
                    prop_assert!(survey.first_rows.len() as u64 <= survey.rows);
                    prop_assert!(survey.first_rows.iter().all(|row| row.line > survey.header_line));
                    prop_assert!(Field::ALL.iter().all(|field| survey.mapping().column(*field) < Some(survey.names.len())));
                }
            }
        }
    }
}
