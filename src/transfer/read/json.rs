//! A JSON list of objects, bare or wrapped in an object. Each key is a column.

use std::{
    cell::Cell,
    fmt,
    io::{self, BufReader, Read},
};

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::{MOST_COLUMNS, MOST_ROW_BYTES, Outline, Row, Visit};
use crate::{error::Result, transfer::unreadable};

/// The keys below which the list is looked for.
const WRAPPERS: &[&str] = &["data", "links", "shortUrls", "items", "results"];
/// The objects in an item whose keys are columns too, such as `meta.validUntil`.
const GROUPS: &[&str] = &["meta", "visitsSummary"];

pub fn read(text: impl Read, visit: Visit<'_>) -> Result<Outline> {
    let since_item = Cell::new(0);
    let mut list = List { visit, since_item: &since_item, outline: Outline::default(), items: 0, is_stopped: false };
    let mut json = serde_json::Deserializer::from_reader(BufReader::new(Metered(text, &since_item)));
    match (&mut list).deserialize(&mut json).and_then(|()| json.end()) {
        Err(fault) if !list.is_stopped => Err(unreadable(format!("This JSON cannot be read: {fault}."))),
        _ => Ok(list.outline),
    }
}

/// Fails when one item grows too large to hold in memory.
struct Metered<'a, R>(R, &'a Cell<usize>);

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.get() > MOST_ROW_BYTES {
            return Err(io::Error::other("an item is longer than 1 MB"));
        }
        self.0.read(buffer).inspect(|count| self.1.update(|before| before + count))
    }
}

struct List<'a, 'v> {
    visit: Visit<'v>,
    since_item: &'a Cell<usize>,
    outline: Outline,
    items: u64,
    is_stopped: bool,
}

impl List<'_, '_> {
    fn cells(&mut self, item: Value) -> Result<Vec<String>, &'static str> {
        let mut pairs = match item {
            Value::Object(pairs) => pairs,
            Value::String(_) => [("url".to_owned(), item)].into_iter().collect(),
            _ => return Err("This is not an object that describes a link."),
        };
        for group in GROUPS {
            if let Some(Value::Object(members)) = pairs.remove(*group) {
                pairs.extend(members.into_iter().map(|(key, value)| (format!("{group}.{key}"), value)));
            }
        }
        let keys = &mut self.outline.keys;
        let mut cells = vec![String::new(); keys.len()];
        for (key, value) in pairs {
            match keys.iter().position(|known| *known == key) {
                Some(column) => cells[column] = text(value),
                None if keys.len() < MOST_COLUMNS => {
                    keys.push(key);
                    cells.push(text(value));
                }
                None => {}
            }
        }
        Ok(cells)
    }
}

/// A list of texts is joined by commas. Other lists and objects stay JSON.
fn text(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_owned(),
        Value::Array(items) if items.iter().all(Value::is_string) => {
            items.into_iter().map(text).collect::<Vec<_>>().join(",")
        }
        other => other.to_string(),
    }
}

impl<'de> DeserializeSeed<'de> for &mut List<'_, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut List<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list of links")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            self.since_item.set(0);
            self.items += 1;
            let row = Row { line: self.items, cells: self.cells(item) };
            self.is_stopped = (self.visit)(row).is_break();
            if self.is_stopped {
                return Err(de::Error::custom("stopped"));
            }
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut pairs: A) -> Result<(), A::Error> {
        while let Some(key) = pairs.next_key::<String>()? {
            if WRAPPERS.contains(&key.as_str()) {
                pairs.next_value_seed(&mut *self)?;
            } else if key == "total" {
                self.outline.total = text(pairs.next_value()?).parse().ok();
            } else if key == "pagination" {
                self.outline.total = pairs.next_value::<Value>()?["totalItems"].as_u64();
            } else {
                pairs.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}
