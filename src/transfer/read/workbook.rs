//! Excel workbooks.

use std::{
    fmt::Display,
    fs::File,
    io::{self, BufReader, Read},
};

use calamine::{DataRef, Reader, SheetVisible, Xlsx};

use super::{MOST_COLUMNS, Row, Visit, within};
use crate::{
    error::{Error, Result},
    transfer::unreadable,
};

const MOST_BYTES: u64 = 50_000_000;
/// A workbook's texts are held in memory, so a small file must not unpack into a huge one.
const MOST_UNPACKED_BYTES: u64 = 300_000_000;
const MOST_SHEETS: usize = 20;

pub fn unsupported() -> Error {
    unreadable("This is not a workbook that can be read. Save it as .xlsx without a password, or as “CSV UTF-8”.")
}

fn damaged(cause: impl Display) -> Error {
    unreadable(format!("This workbook is damaged: {cause}."))
}

/// The names of the visible sheets.
pub fn sheets(file: &File) -> Result<Vec<String>> {
    within(file.metadata().map_err(damaged)?.len(), MOST_BYTES, "A workbook")?;
    let (mut archive, mut unpacked) = (zip::ZipArchive::new(BufReader::new(file)).map_err(damaged)?, 0);
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        unpacked += io::copy(&mut part.take(MOST_UNPACKED_BYTES + 1), &mut io::sink()).map_err(damaged)?;
        within(unpacked, MOST_UNPACKED_BYTES, "Unpacked, a workbook")?;
    }
    let workbook = Xlsx::new(archive.into_inner()).map_err(|_| unsupported())?;
    let visible = workbook
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == calamine::SheetType::WorkSheet);
    let names: Vec<String> = visible.take(MOST_SHEETS).map(|sheet| sheet.name.clone()).collect();
    if names.is_empty() { Err(unsupported()) } else { Ok(names) }
}

pub fn read(file: &File, sheet: &str, visit: Visit<'_>) -> Result<()> {
    let mut workbook = Xlsx::new(BufReader::new(file)).map_err(damaged)?;
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let (mut line, mut cells) = (0, Vec::new());
    while let Some(cell) = reader.next_cell().map_err(damaged)? {
        let (row, column) = (u64::from(cell.get_position().0) + 1, cell.get_position().1 as usize);
        if row > line {
            if visit(Row { line, cells: Ok(std::mem::take(&mut cells)) }).is_break() {
                return Ok(());
            }
            line = row;
        }
        if column < MOST_COLUMNS {
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = text(cell.get_value());
        }
    }
    _ = visit(Row { line, cells: Ok(cells) });
    Ok(())
}

fn text(value: &DataRef<'_>) -> String {
    match value {
        DataRef::SharedString(text) => text.trim().to_owned(),
        DataRef::DateTime(time) => time.as_datetime().map_or_else(|| time.to_string(), |time| time.to_string()),
        other => calamine::Data::from(other.clone()).to_string().trim().to_owned(),
    }
}
