//! Reading all of a workspace's links, as they stood at one moment.

use futures_util::TryStreamExt;

pub use super::store::export::Exported;
use super::{Catalog, code::Address, store};
use crate::{accounts::Actor, error::Result};

const AT_ONCE: usize = 500;

pub trait Sink: Send {
    fn take(&mut self, links: &[Whole]) -> impl Future<Output = Result<()>> + Send;
}

/// A link with all its addresses.
pub struct Whole {
    pub link: Exported,
    /// Whether the code that it shows is a generated one.
    pub generated: bool,
    pub other_addresses: Vec<Address>,
}

/// Hands over the links that are not deleted, a few at a time, in the order in which they were stored.
pub async fn all(catalog: &Catalog, actor: &Actor, sink: &mut impl Sink) -> Result<()> {
    // A connection of its own, since a slow reader would keep one of the pool's.
    let pool = catalog.db.separate_pool(1);
    // Whoever may edit a link could also remove its password.
    let mut rows = store::export::by_address(&pool, actor.workspace, actor.must_edit().is_ok());
    let mut links: Vec<Whole> = Vec::with_capacity(AT_ONCE);
    while let Some(mut link) = rows.try_next().await? {
        let (id, generated) = (link.id, link.generated);
        let other = link.other_code.take().map(|code| Address { domain: link.address_domain, code, generated });
        if links.last().is_none_or(|last| last.link.id != id) {
            if links.len() == AT_ONCE {
                sink.take(&links).await?;
                links.clear();
            }
            links.push(Whole { link, generated: false, other_addresses: Vec::new() });
        }
        let whole = links.last_mut().expect("it holds this link");
        match other {
            Some(address) => whole.other_addresses.push(address),
            None => whole.generated = generated,
        }
    }
    sink.take(&links).await
}
