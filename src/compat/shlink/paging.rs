//! Shlink's numbered pages and sort orders.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::{Error, Result};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Paging {
    page: Option<u32>,
    /// -1 asks for everything.
    items_per_page: Option<i32>,
    order_by: Option<String>,
    #[serde(default)]
    pub search_term: String,
}

pub struct Page {
    number: u64,
    pub size: u64,
    total: u64,
}

impl Paging {
    /// Without `usual_size`, a page holds everything unless the caller says otherwise.
    pub fn page(&self, total: u64, usual_size: Option<i32>) -> Page {
        let size = self.items_per_page.or(usual_size).filter(|size| *size > 0);
        Page { number: self.page.unwrap_or(1).max(1).into(), size: size.map_or(total, |size| size as u64), total }
    }

    /// Which of `known` to sort by, and whether downwards.
    pub fn order<T: Copy>(&self, known: &[(&str, T)]) -> Result<Option<(T, bool)>> {
        let Some(order) = self.order_by.as_deref().filter(|order| !order.is_empty()) else { return Ok(None) };
        let (name, direction) = order.split_once('-').unwrap_or((order, "ASC"));
        match known.iter().find(|(known, _)| *known == name) {
            Some((_, key)) if matches!(direction, "ASC" | "DESC") => Ok(Some((*key, direction == "DESC"))),
            _ => Err(Error::invalid("orderBy", format!("Write an order such as {}-DESC.", known[0].0))),
        }
    }
}

impl Page {
    pub fn offset(&self) -> u64 {
        (self.number - 1).saturating_mul(self.size)
    }

    pub fn holding(&self, data: Vec<Value>) -> Value {
        let pagination = json!({
            "currentPage": self.number, "pagesCount": self.total.div_ceil(self.size.max(1)).max(1),
            "itemsPerPage": self.size, "itemsInCurrentPage": data.len(), "totalItems": self.total,
        });
        json!({"data": data, "pagination": pagination})
    }
}

pub fn visits_summary(clicks: i64, bots: i64) -> Value {
    json!({"total": clicks + bots, "nonBots": clicks, "bots": bots})
}
