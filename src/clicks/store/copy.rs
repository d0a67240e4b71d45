//! Click rows in the binary format of `COPY`.

use sqlx::PgConnection;

use crate::{
    clicks::{Click, Dimension},
    error::Result,
};

const SIGNATURE: &[u8] = b"PGCOPY\n\xFF\r\n\0\0\0\0\0\0\0\0\0";
/// PostgreSQL counts from 2000.
const EPOCH_MICROS: i64 = 946_684_800_000_000;

pub fn encode<'a>(clicks: impl Iterator<Item = Click<'a>>) -> Vec<u8> {
    let mut rows = Vec::with_capacity(3 << 19);
    rows.extend(SIGNATURE);
    for click in clicks {
        rows.extend((5 + Dimension::COUNT as i16).to_be_bytes());
        for number in [click.workspace.0, click.link.0, click.at - EPOCH_MICROS, click.visitor.cast_signed()] {
            field(&mut rows, &number.to_be_bytes());
        }
        field(&mut rows, &[click.is_bot.into()]);
        click.values.iter().for_each(|value| field(&mut rows, value.as_bytes()));
    }
    rows.extend((-1_i16).to_be_bytes());
    rows
}

/// An empty value becomes null.
fn field(rows: &mut Vec<u8>, value: &[u8]) {
    rows.extend(if value.is_empty() { -1 } else { value.len() as i32 }.to_be_bytes());
    rows.extend(value);
}

pub async fn send(connection: &mut PgConnection, rows: Vec<u8>) -> Result<()> {
    let mut copy = connection.copy_in_raw("COPY clicks FROM STDIN (FORMAT binary)").await?;
    copy.send(rows).await?;
    copy.finish().await?;
    Ok(())
}
