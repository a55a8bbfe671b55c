//! Lists that AWS gives a page at a time.
//!
//! The SDK's paginators end at the first failed page and have no bound, and each page has to go
//! through our pace and deadline.

use std::collections::HashSet;

use crate::auth::aws::settings::Service;
use crate::error::{Error, Kind, Result};

/// A page holds up to 100 items. Without a bound, a faulty endpoint could keep us paging forever.
const MAX_PAGES: usize = 500;

/// `fetch` is given the token for a page, and gives its items and the token for the next.
/// A token that has been given before ends the list, so the last page may come twice.
pub fn all_pages<T>(
    service: Service,
    mut fetch: impl FnMut(Option<String>) -> Result<(Option<Vec<T>>, Option<String>)>,
) -> Result<Vec<T>> {
    let (mut items, mut token, mut seen) = (Vec::new(), None, HashSet::new());
    for _ in 0..MAX_PAGES {
        let (page, next) = fetch(token)?;
        items.extend(page.unwrap_or_default());
        token = next.filter(|next| !next.is_empty() && seen.insert(next.clone()));
        if token.is_none() {
            return Ok(items);
        }
    }
    let message = format!("{} sent a list of more than {MAX_PAGES} pages", service.title());
    Err(Error::new(Kind::Network, message).remedy("Check for a wrong endpoint override."))
}
