//! CSV. It is read field by field, so that a stray quote costs one line rather than the rest of the file.

use std::io::{self, Read};

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::{MOST_COLUMNS, MOST_ROW_BYTES, NOT_UTF8, Row, Visit};
use crate::links::looks_like_address;

const STRAY_QUOTE: &str = "A quotation mark is not closed. Inside a quoted value, write each one twice.";
const SWALLOWS_ROWS: &str = "A quotation mark is not closed before what looks like further rows. Close it, or remove the line breaks from this value.";
const TOO_LONG: &str = "This row is longer than 1 MB, or a quotation mark in it is not closed.";

pub fn read(mut text: impl Read, separator: u8, visit: Visit<'_>) -> io::Result<()> {
    let mut splitter = Splitter {
        parser: ReaderBuilder::new().delimiter(separator).build(),
        separator,
        field: vec![0; MOST_ROW_BYTES + 1],
    };
    let (mut buffer, mut start, mut line) = (Vec::new(), 0, 1);
    let (mut has_more, mut is_skipping_line) = (true, false);
    loop {
        if has_more && buffer.len() - start <= MOST_ROW_BYTES {
            buffer.drain(..std::mem::take(&mut start));
            has_more = text.by_ref().take(2 * MOST_ROW_BYTES as u64).read_to_end(&mut buffer)? > 0;
        }
        let rest = &buffer[start..];
        let length = match rest {
            [] => return Ok(()),
            [b'\r' | b'\n', ..] => {
                (line, is_skipping_line) = (line + 1, false);
                if rest.starts_with(b"\r\n") { 2 } else { 1 }
            }
            _ if is_skipping_line => rest.iter().take(MOST_ROW_BYTES).take_while(|byte| !is_line_end(byte)).count(),
            _ => {
                let (length, cells) = splitter.split(&rest[..rest.len().min(MOST_ROW_BYTES)]).unwrap_or_else(|fault| {
                    is_skipping_line = true;
                    (0, Err(fault))
                });
                if visit(Row { line, cells }).is_break() {
                    return Ok(());
                }
                line += line_breaks(&rest[..length]);
                length
            }
        };
        start += length;
    }
}

struct Splitter {
    parser: Reader,
    separator: u8,
    field: Vec<u8>,
}

type Cells = Result<Vec<String>, &'static str>;

impl Splitter {
    /// The first row of `text`, after its length without the line end. An error means that its end is unknown.
    fn split(&mut self, text: &[u8]) -> Result<(usize, Cells), &'static str> {
        self.parser.reset();
        let (mut cells, mut at, mut column) = (Ok(Vec::new()), 0, 0);
        loop {
            // After a space, the parser would take an opening quote for text.
            at += text[at..].iter().take_while(|byte| **byte == b' ').count();
            let (result, read, written) = match text.get(at) {
                // At the start of a row, the parser would skip this and read the next line.
                Some(byte) if is_line_end(byte) => (ReadFieldResult::Field { record_end: true }, 1, 0),
                _ => self.parser.read_field(&text[at..], &mut self.field),
            };
            let (length, is_last) = match result {
                ReadFieldResult::Field { record_end } => (read.saturating_sub(1), record_end),
                _ if text.len() == MOST_ROW_BYTES => return Err(TOO_LONG),
                _ => (read, true),
            };
            let (raw, value) = (text[at..at + length].trim_ascii_end(), &self.field[..written]);
            let before = cells.as_deref().unwrap_or_default();
            let value = if raw.starts_with(b"\"") { self.quoted(raw, value, column, before)? } else { value };
            match (&mut cells, str::from_utf8(value)) {
                (Ok(cells), Ok(value)) if cells.len() < MOST_COLUMNS => cells.push(value.trim().to_owned()),
                (Ok(_), Err(_)) => cells = Err(NOT_UTF8),
                _ => {}
            }
            if is_last {
                return Ok((at + length, cells));
            }
            (at, column) = (at + read, column + 1);
        }
    }

    /// What a field means that begins with a quotation mark. `value` is how the parser read it.
    fn quoted<'a>(
        &self,
        raw: &'a [u8],
        value: &'a [u8],
        column: usize,
        before: &[String],
    ) -> Result<&'a [u8], &'static str> {
        let quotes = |bytes: &[u8]| bytes.iter().filter(|byte| **byte == b'"').count();
        let has_lines = raw.iter().any(is_line_end);
        if raw.ends_with(b"\"") && quotes(raw) == 2 + 2 * quotes(value) {
            return if has_lines && self.holds_rows(value, column, before) { Err(SWALLOWS_ROWS) } else { Ok(value) };
        }
        // Such as `"Quoted" title`, from a program that quotes nothing.
        let is_text = quotes(raw) % 2 == 0
            && !has_lines
            && !raw.contains(&self.separator)
            && !raw.windows(2).any(|pair| pair == b"\\\"");
        if is_text { Ok(raw) } else { Err(STRAY_QUOTE) }
    }

    /// Whether a value of several lines is rather a stray quotation mark, which one in a later row happens to close.
    /// Then its last line begins another row, or its first line ends this one.
    fn holds_rows(&self, value: &[u8], column: usize, before: &[String]) -> bool {
        // Prose has a space after its commas, and prices and mail addresses are no links.
        let is_link =
            |cell: &str| looks_like_address(cell) && cell.contains(char::is_alphabetic) && !cell.contains('@');
        let text = str::from_utf8(value).unwrap_or_default();
        let mut lines = text.split(['\r', '\n']).map(|line| line.split(char::from(self.separator)).collect::<Vec<_>>());
        let (first, last) = (lines.next().unwrap_or_default(), lines.next_back().unwrap_or_default());
        let has_link_at = |index: usize| last.get(index).is_some_and(|cell| is_link(cell));
        column >= MOST_COLUMNS
            || match (before.iter().position(|cell| is_link(cell)), first.iter().position(|cell| is_link(cell))) {
                (Some(index), _) => last.len() > column && has_link_at(index) && !last[column].starts_with(' '),
                (None, Some(index)) => index > 0 || has_link_at(column),
                (None, None) => false,
            }
    }
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

fn line_breaks(text: &[u8]) -> u64 {
    let is_break = |(at, byte): &(usize, &u8)| is_line_end(byte) && !text[*at..].starts_with(b"\r\n");
    text.iter().enumerate().filter(is_break).count() as u64
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;

    use proptest::prelude::*;

    use super::*;
    use crate::testing::{jumble, seeded};

    fn rows(text: impl AsRef<[u8]>) -> Vec<(u64, String)> {
        let mut rows = Vec::new();
        let mut keep = |row: Row| {
            rows.push((row.line, row.cells.map_or_else(str::to_owned, |cells| cells.join("|"))));
            ControlFlow::Continue(())
        };
        read(text.as_ref(), b',', &mut keep).unwrap();
        rows
    }

    #[test]
    fn lines_are_counted_as_an_editor_counts_them() {
        for end in ["\n", "\r\n", "\r"] {
            let found = rows(["a, \"b,c\"", "", "\"d", "e\",", "  ", "f,"].join(end));
            assert_eq!(found, [(1, "a|b,c".into()), (3, format!("d{end}e|")), (5, String::new()), (6, "f|".into())]);
        }
    }

    #[test]
    fn a_broken_row_costs_only_itself() {
        let long = "x".repeat(3 * MOST_ROW_BYTES);
        for (broken, reason) in [(&b"\"a,b"[..], STRAY_QUOTE), (b"caf\xE9,b", NOT_UTF8), (long.as_bytes(), TOO_LONG)] {
            let found = rows([broken, b"\nc,d\n\"e\",f\n"].concat());
            assert_eq!(found, [(1, reason.into()), (2, "c|d".into()), (3, "e|f".into())]);
        }
    }

    #[test]
    fn a_stray_quote_that_a_later_row_closes_swallows_nothing() {
        for (first, second) in [
            ("a,a.example,\"Big", "b,b.example,27\""),
            ("\"a.example", "b.example\""),
            ("\"Big,a.example", "27\",b.example"),
            ("a.example,\"", "b.example,\"x"),
        ] {
            let found = rows(format!("{first}\nc.example\n{second}"));
            assert!(found[0].1.starts_with("A quotation mark is not closed") && found.len() == 3, "{found:?}");
        }
    }

    #[test]
    fn a_note_of_several_lines_is_one_value() {
        for note in [
            "See, for one:\nhttps://b.example/\nThanks, all.",
            "Ask us, help@example.com\nthanks",
            "Flyer\nprice, 4.50",
            "Replaces these:\nhttps://b.example/old, until May\nask first",
            "Replaces:\nhttps://b.example/old, until May",
        ] {
            assert_eq!(rows(format!("a.example,\"{note}\"")), [(1, format!("a.example|{note}"))]);
            assert_eq!(rows(format!("\"{note}\",a.example")), [(1, format!("{note}|a.example"))]);
        }
    }

    #[test]
    fn quotes_within_a_value_are_text() {
        assert_eq!(rows("\"Quoted\" title,\"A\" or \"B\""), [(1, "\"Quoted\" title|\"A\" or \"B\"".into())]);
        assert_eq!(rows("\"a, b\" title"), [(1, STRAY_QUOTE.into())]);
    }

    #[test]
    fn a_row_is_not_followed_through_endless_quoted_lines() {
        assert_eq!(rows("a\",\"b\n".repeat(300))[0].1, SWALLOWS_ROWS);
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn whatever_a_csv_writer_wrote_is_read_back(table in prop::collection::vec(["[a\",\r\n é]{0,5}"; 2], 1..5)) {
            let mut writer = csv::Writer::from_writer(Vec::new());
            table.iter().for_each(|row| writer.write_record(row).unwrap());
            let found: Vec<String> = rows(writer.into_inner().unwrap()).into_iter().map(|(_, row)| row).collect();
            prop_assert_eq!(found, table.iter().map(|[a, b]| format!("{}|{}", a.trim(), b.trim())).collect::<Vec<_>>());
        }

        #[test]
        fn no_line_is_passed_over(text in jumble("\"¦\"¦,¦\n¦\r\n¦\r¦ ¦a.example¦x¦\\¦\u{FEFF}")) {
            let found = rows(&text);
            prop_assert!(found.is_sorted_by(|row, next| row.0 < next.0));
            let marks = found.iter().map(|(_, row)| row.matches("a.example").count()).sum::<usize>();
            let is_refused = |line: u64| found.contains(&(line, STRAY_QUOTE.into())) || found.contains(&(line, SWALLOWS_ROWS.into()));
            let text = text.replace("\r\n", "\n");
            let lines = text.split(['\n', '\r']).zip(1..).filter(|(_, line)| !is_refused(*line));
            prop_assert_eq!(marks, lines.map(|(line, _)| line.matches("a.example").count()).sum::<usize>());
        }
    }
}
