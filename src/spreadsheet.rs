//! CSV in which no cell can run as a formula.

use std::borrow::Cow;

/// Tells Excel that the file is UTF-8.
const BYTE_ORDER_MARK: &str = "\u{FEFF}";

pub struct Sheet(csv::Writer<Vec<u8>>);

impl Default for Sheet {
    /// Further rows for a sheet that has been begun.
    fn default() -> Self {
        Self(csv::Writer::from_writer(Vec::new()))
    }
}

impl Sheet {
    pub fn with_header<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut sheet = Self(csv::Writer::from_writer(BYTE_ORDER_MARK.into()));
        sheet.row(names);
        sheet
    }

    pub fn row<'a>(&mut self, cells: impl IntoIterator<Item = &'a str>) {
        for cell in cells {
            self.0.write_field(guarded(cell).as_bytes()).expect("writing to memory cannot fail");
        }
        self.0.write_record(None::<&[u8]>).expect("rows are equally long");
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.0.into_inner().expect("writing to memory cannot fail")
    }
}

/// A cell that could pass for a formula, with or without apostrophes before it, gets one more.
fn guarded(cell: &str) -> Cow<'_, str> {
    if needs_guard(cell) { format!("'{cell}").into() } else { cell.into() }
}

/// The cell as it was before [`guarded`].
pub fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(cell)
}

fn needs_guard(cell: &str) -> bool {
    cell.trim_start_matches(['\'', ' ']).starts_with(['=', '+', '-', '@', '\t', '\r', '＝', '＋', '－', '＠'])
}
