//! Excel workbooks.

use std::{
    fmt::Display,
    fs::File,
    io::{self, BufReader, Read},
};

use calamine::{DataRef, Reader, SheetVisible, Xlsx};
use quick_xml::events::Event;

use super::{MOST_COLUMNS, MOST_ROW_BYTES, Row, Visit, within};
use crate::{
    error::{Error, Result},
    transfer::unreadable,
};

const MOST_BYTES: u64 = 50_000_000;
const MOST_UNPACKED_BYTES: u64 = 300_000_000;
/// A workbook's shared texts are held in memory.
const MOST_TEXT_BYTES: u64 = 100_000_000;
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
        let name = part.name().map_err(damaged)?.to_ascii_lowercase();
        let mut part = part.take(MOST_UNPACKED_BYTES + 1);
        if name.ends_with(".xml") {
            check_cells(&mut part)?;
        }
        io::copy(&mut part, &mut io::sink()).map_err(damaged)?;
        let bytes = MOST_UNPACKED_BYTES + 1 - part.limit();
        if name.ends_with("sharedstrings.xml") {
            within(bytes, MOST_TEXT_BYTES, "The text of a workbook")?;
        }
        unpacked += bytes;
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

/// A cell or a shared text is held whole before its length is known. Other faults are left to whoever needs the part.
fn check_cells(part: impl Read) -> Result<()> {
    let mut xml = quick_xml::Reader::from_reader(BufReader::new(part).take(MOST_ROW_BYTES as u64));
    (xml.config_mut().check_end_names, xml.config_mut().allow_unmatched_ends) = (false, true);
    let (mut event, mut content) = (Vec::new(), Vec::new());
    loop {
        let has_more = match xml.read_event_into(&mut event) {
            Ok(Event::Start(tag)) if matches!(tag.local_name().as_ref(), "c" | "si") => {
                xml.read_to_end_into(tag.name(), &mut content).is_ok()
            }
            Ok(Event::Eof) | Err(_) => false,
            Ok(_) => true,
        };
        match xml.get_ref().limit() {
            0 => return Err(unreadable("A cell of this workbook is longer than 1 MB.")),
            _ if !has_more => return Ok(()),
            _ => xml.get_mut().set_limit(MOST_ROW_BYTES as u64),
        }
        event.clear();
    }
}

pub fn read(file: &File, sheet: &str, visit: Visit<'_>) -> Result<()> {
    let mut workbook = Xlsx::new(BufReader::new(file)).map_err(damaged)?;
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let (mut line, mut cells, mut bytes) = (0, Ok(Vec::new()), 0);
    while let Some(cell) = reader.next_cell().map_err(damaged)? {
        let (row, column) = (u64::from(cell.get_position().0) + 1, cell.get_position().1 as usize);
        if row > line {
            if visit(Row { line, cells: std::mem::replace(&mut cells, Ok(Vec::new())) }).is_break() {
                return Ok(());
            }
            (line, bytes) = (row, 0);
        }
        if let (Ok(cells), ..MOST_COLUMNS) = (&mut cells, column) {
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = text(cell.get_value());
            bytes += cells[column].len();
        }
        if bytes > MOST_ROW_BYTES {
            cells = Err("This row is longer than 1 MB.");
        }
    }
    _ = visit(Row { line, cells });
    Ok(())
}

fn text(value: &DataRef<'_>) -> String {
    match value {
        DataRef::SharedString(text) => text.trim().to_owned(),
        DataRef::DateTime(time) => time.as_datetime().map_or_else(|| time.to_string(), |time| time.to_string()),
        other => calamine::Data::from(other.clone()).to_string().trim().to_owned(),
    }
}
