//! Click rows in the binary format of `COPY`.

use chrono::{DateTime, Utc};
use sqlx::PgConnection;

use crate::{
    clicks::{Click, Dimension},
    error::Result,
};

const SIGNATURE: &[u8] = b"PGCOPY\n\xFF\r\n\0\0\0\0\0\0\0\0\0";
/// PostgreSQL counts from 2000.
const EPOCH_MICROS: i64 = 946_684_800_000_000;

/// Replaces what `rows` held.
pub fn encode<'a>(clicks: impl Iterator<Item = Click<'a>>, rows: &mut Vec<u8>) {
    rows.clear();
    rows.extend(SIGNATURE);
    for click in clicks {
        rows.extend((5 + Dimension::COUNT as i16).to_be_bytes());
        for number in [click.workspace.0, click.link.0, click.at - EPOCH_MICROS, click.visitor.cast_signed()] {
            field(rows, &number.to_be_bytes());
        }
        field(rows, &[click.is_bot.into()]);
        click.values.iter().for_each(|value| field(rows, value.as_bytes()));
    }
    rows.extend((-1_i16).to_be_bytes());
}

/// An empty value becomes null.
fn field(rows: &mut Vec<u8>, value: &[u8]) {
    rows.extend(if value.is_empty() { -1 } else { value.len() as i32 }.to_be_bytes());
    rows.extend(value);
}

/// Rows that are all of one `month` go straight to its partition, which spares routing each.
pub async fn send(connection: &mut PgConnection, month: Option<DateTime<Utc>>, rows: &[u8]) -> Result<()> {
    let table = month.map_or("clicks".into(), super::log::partition);
    let mut copy = connection.copy_in_raw(&format!("COPY {table} FROM STDIN (FORMAT binary)")).await?;
    copy.send(rows).await?;
    copy.finish().await?;
    Ok(())
}
