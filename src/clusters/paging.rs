//! Collects every page of a paginated AWS list.
//!
//! The SDK's paginators are not used, because they stop at the first failed page and have no page
//! limit, and because each request has to go through our own rate limit and deadline.

use std::collections::HashSet;

use crate::auth::aws::settings::Service;
use crate::error::{Error, Kind, Result};

/// A page holds up to 100 items. Without a bound, a faulty endpoint could keep us paging forever.
const MAX_PAGES: usize = 500;

/// Returns the items of all pages. `fetch` receives a page's pagination token, and returns that
/// page's items and the token for the next page.
///
/// A token that has been seen before ends the list, so the items of the last page may appear twice.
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
