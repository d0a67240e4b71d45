//! Reads a CSV file, an Excel workbook or a JSON list as rows of text, one at a time.

mod delimited;
mod json;
mod workbook;

use std::{
    fs::File,
    io::{self, Read, Seek},
    ops::ControlFlow,
};

use bytesize::ByteSize;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::unreadable;
use crate::error::{Error, Kind, Result};

const MOST_FILE_BYTES: u64 = 2_000_000_000;
const MOST_ROW_BYTES: usize = 1 << 20;
pub const MOST_COLUMNS: usize = 200;
const NOT_UTF8: &str = "This is not UTF-8 text. Save the file as “CSV UTF-8” or as an Excel workbook.";

#[derive(Clone, Debug)]
pub struct Row {
    /// The line, the sheet's row or the list's item, from 1.
    pub line: u64,
    /// Trimmed. An error says why the row cannot be read.
    pub cells: Result<Vec<String>, &'static str>,
}

/// Takes each row that is not empty.
pub type Visit<'a> = &'a mut dyn FnMut(Row) -> ControlFlow<()>;

/// One way to read a file.
#[derive(Clone, Debug, PartialEq)]
pub enum Layout {
    Delimited(u8),
    Sheet(String),
    Json,
}

impl Layout {
    /// What a row's number counts.
    pub fn unit(&self) -> &'static str {
        match self {
            Self::Delimited(_) => "line",
            Self::Sheet(_) => "row",
            Self::Json => "item",
        }
    }
}

/// What a JSON file says beside its rows.
#[derive(Default)]
pub struct Outline {
    /// The name of each column.
    pub keys: Vec<String>,
    /// How many items the source claims to have.
    pub total: Option<u64>,
}

pub struct Source(File);

impl Source {
    pub fn new(file: File) -> Result<Self> {
        let metadata = file.metadata().map_err(failed)?;
        if !metadata.is_file() {
            return Err(unreadable("An import reads its file twice, so it cannot be a folder or a pipe."));
        }
        within(metadata.len(), MOST_FILE_BYTES, "A file").map(|()| Self(file))
    }

    /// The ways in which this file might be meant, the likeliest first.
    pub(super) fn layouts(&self) -> Result<Vec<Layout>> {
        let mut start = Vec::new();
        self.text()?.take(4096).read_to_end(&mut start).map_err(failed)?;
        match start.trim_ascii_start() {
            [b'P', b'K', 3, 4, ..] => Ok(workbook::sheets(self.bytes()?)?.into_iter().map(Layout::Sheet).collect()),
            [0xD0, 0xCF, 0x11, 0xE0, ..] => Err(workbook::unsupported()),
            [0x1F, 0x8B, ..] => Err(unreadable("This file is compressed. Unpack it first.")),
            [b'{', ..] => Ok(vec![Layout::Json]),
            [b'[', rest @ ..] if !rest.first().is_some_and(u8::is_ascii_alphanumeric) => Ok(vec![Layout::Json]),
            _ => Ok(b",;\t|".map(Layout::Delimited).into()),
        }
    }

    pub(super) fn read(&self, layout: &Layout, visit: Visit<'_>) -> Result<Outline> {
        let visit: Visit<'_> = &mut |row| match &row.cells {
            Ok(cells) if cells.iter().all(String::is_empty) && *layout != Layout::Json => ControlFlow::Continue(()),
            _ => visit(row),
        };
        match layout {
            Layout::Delimited(separator) => delimited::read(self.text()?, *separator, visit).map_err(failed)?,
            Layout::Sheet(name) => workbook::read(self.bytes()?, name, visit)?,
            Layout::Json => return json::read(self.text()?, visit),
        }
        Ok(Outline::default())
    }

    fn bytes(&self) -> Result<&File> {
        (&self.0).rewind().map(|()| &self.0).map_err(failed)
    }

    /// UTF-8, unless a byte-order mark says UTF-16. Other bytes pass unchanged, to be refused where they stand.
    fn text(&self) -> Result<impl Read> {
        Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(self.bytes()?))
    }
}

pub fn within(bytes: u64, most: u64, what: &str) -> Result<()> {
    if bytes > most {
        let most = ByteSize(most).display().si();
        let message = format!("{what} can have at most {most:.0}. Split it, and import each part.");
        return Err(Error::new(Kind::TooLarge, "file_too_large", message).at("file"));
    }
    Ok(())
}

fn failed(cause: io::Error) -> Error {
    unreadable(format!("The file cannot be read: {cause}."))
}
