//! Reading a file in batches, each bounded in rows, bytes and codes.

use std::{ops::ControlFlow, sync::Arc};

use tokio::{
    sync::mpsc,
    task::{JoinHandle, spawn_blocking},
};

use super::{Plan, Refusal, columns, read::Row, reading::Reading, report::Notes, values};
use crate::error::Result;

const MOST_BATCH_BYTES: usize = 4 << 20;
const MOST_BATCH_CODES: usize = 10_000;

/// The rows that were read since the last batch.
pub struct Batch<T> {
    pub lines: Vec<u64>,
    pub items: Vec<T>,
    pub notes: Notes,
    pub refusals: Vec<Refusal>,
    pub rows: usize,
    bytes: usize,
    codes: usize,
}

impl<T> Default for Batch<T> {
    fn default() -> Self {
        Self {
            lines: Vec::new(),
            items: Vec::new(),
            notes: Notes::default(),
            refusals: Vec::new(),
            rows: 0,
            bytes: 0,
            codes: 0,
        }
    }
}

/// Reads on a thread of its own, which stays one batch ahead and stops when nobody listens.
pub fn read<T: Send + 'static>(
    plan: Arc<Plan>,
    at_once: usize,
    meaning: impl Fn(&mut Reading<'_>) -> Result<T, String> + Send + 'static,
) -> (mpsc::Receiver<Batch<T>>, JoinHandle<Result<()>>) {
    let (sender, batches) = mpsc::channel(1);
    let reader = spawn_blocking(move || {
        let mut batch = Batch::default();
        plan.source.read(&plan.survey.layout, &mut |row| {
            if row.line <= plan.survey.header_line {
                return ControlFlow::Continue(());
            }
            batch.rows += 1;
            batch.bytes += row.cells.iter().flatten().map(String::len).sum::<usize>();
            match Reading::of(&plan, &row).and_then(|mut reading| Ok((meaning(&mut reading)?, reading))) {
                Ok((item, Reading { notes, codes, .. })) => {
                    batch.codes += codes;
                    notes.iter().for_each(|note| batch.notes.add(note, 1));
                    batch.lines.push(row.line);
                    batch.items.push(item);
                }
                // Files that were joined repeat their header.
                Err(_) if row.cells.as_ref() == Ok(&plan.survey.names) => {}
                Err(_) if is_sum(&row) => batch.notes.add("A row of totals is skipped.", 1),
                Err(reason) => batch.refusals.push(Refusal { line: row.line, reason }),
            }
            let is_full = batch.rows == at_once || batch.bytes > MOST_BATCH_BYTES || batch.codes > MOST_BATCH_CODES;
            let is_unheard = is_full && sender.blocking_send(std::mem::take(&mut batch)).is_err();
            if is_unheard { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        _ = sender.blocking_send(batch);
        Ok(())
    });
    (batches, reader)
}

fn is_sum(row: &Row) -> bool {
    let mut values = row.cells.iter().flatten().filter(|cell| !cell.is_empty());
    values.next().is_some_and(|label| ["total", "totals", "sum"].contains(&columns::plain(label).as_str()))
        && values.map(|cell| values::count(cell).is_ok()).reduce(|all, is_count| all && is_count) == Some(true)
}
