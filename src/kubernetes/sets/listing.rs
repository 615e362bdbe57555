//! One list for many names, which is given up if it costs more than asking for each name.

use std::collections::{HashMap, HashSet};

use tokio::time::timeout;

use super::messages::SetDefinition;
use crate::base::verdict::Reason;
use crate::kubernetes::api::Api;
use crate::kubernetes::error::ApiError;
use crate::kubernetes::limits::turn_to_list;
use crate::kubernetes::list::PageMetadata;

/// This much of a list is taken to cost as much as one request by name.
const BYTES_PER_NAME: usize = 256 << 10;
/// In a list of several pages, this many small objects cost about as much as one request by name.
const OBJECTS_PER_REQUEST: usize = 10;
/// However small the objects are, a set is not drawn from more than this many for each name.
const OBJECTS_PER_NAME: usize = 50;
/// The size of kubectl's pages.
const MAX_PAGE_SIZE: usize = 500;

/// How large a collection is, with the objects that nobody asked for.
#[derive(Clone, Copy, Default)]
pub(super) struct ListSize {
    objects: usize,
    bytes: usize,
}

impl ListSize {
    /// Whether such a list is cheaper than a request for each of this many names.
    pub fn pays_off_for(self, names: usize) -> bool {
        let max_objects = names.saturating_mul(OBJECTS_PER_REQUEST).max(MAX_PAGE_SIZE);
        self.objects <= max_objects && !self.has_too_many_bytes_for(names)
    }

    /// Whether a set of this many names had better leave the collection alone.
    fn is_too_large_for(self, set_size: usize) -> bool {
        self.has_too_many_bytes_for(set_size)
            || self.objects > set_size.saturating_mul(OBJECTS_PER_NAME)
    }

    fn has_too_many_bytes_for(self, names: usize) -> bool {
        self.bytes > names.saturating_mul(BYTES_PER_NAME)
    }
}

/// What a shared list has found.
pub(super) struct SharedList<T> {
    /// The objects of each name that was asked for and exists.
    pub objects: HashMap<String, Vec<T>>,
    pub version: String,
    pub size: ListSize,
}

/// Why a shared list or watch has failed.
pub(super) enum SetFailure {
    /// Requests by name may well succeed.
    Unshareable,
    /// Requests by name would meet the same trouble.
    Server(ApiError),
}

impl From<ApiError> for SetFailure {
    fn from(error: ApiError) -> Self {
        let is_about_server = match error.code {
            // The others include a 403 from a Role with `resourceNames`, and a 500 for one object
            // that the server cannot convert.
            Some(code) => matches!(code, 401 | 404 | 410 | 429 | 503),
            None => !matches!(
                error.verdict.reason,
                Some(Reason::TooLarge | Reason::Protocol)
            ),
        };
        if is_about_server {
            Self::Server(error)
        } else {
            Self::Unshareable
        }
    }
}

/// Lists the collection, and keeps the objects of the names in `asked`. `set_size` is the number of
/// names in the whole set, which decides how large the collection may be.
pub(super) async fn list<T: Send + 'static>(
    api: Api<'_>,
    set: &SetDefinition<T>,
    asked: HashSet<String>,
    set_size: usize,
) -> Result<SharedList<T>, SetFailure> {
    // If the list is too slow, the readers still have half of their time to ask by name.
    let listed = timeout(set.limit / 2, list_pages(api, set, asked, set_size)).await;
    match listed {
        Ok(Ok(Some(list))) => Ok(list),
        Ok(Ok(None)) | Err(_) => Err(SetFailure::Unshareable),
        Ok(Err(error)) => Err(error.into()),
    }
}

/// Returns `None` as soon as the collection proves too large for the set.
async fn list_pages<T: Send + 'static>(
    api: Api<'_>,
    set: &SetDefinition<T>,
    asked: HashSet<String>,
    set_size: usize,
) -> Result<Option<SharedList<T>>, ApiError> {
    let _turn = turn_to_list().await;
    let digest = set
        .naming
        .filter(&set.digest, move |name| asked.contains(name));
    let page_size = set_size.saturating_mul(OBJECTS_PER_NAME).min(MAX_PAGE_SIZE);
    let mut objects: HashMap<String, Vec<T>> = HashMap::new();
    let mut size = ListSize::default();
    let mut token = String::new();
    loop {
        let mut body = api.open_page(&set.collection, page_size, &token).await?;
        let earlier_bytes = size.bytes;
        while let Some(batch) = body.next_batch().await? {
            let outputs = batch.digest(&digest).await?;
            size.objects += outputs.len();
            size.bytes = earlier_bytes + body.bytes_read();
            if size.is_too_large_for(set_size) {
                return Ok(None);
            }
            for found in outputs.into_iter().flatten() {
                objects.entry(found.name).or_default().push(found.output);
            }
        }
        let page = PageMetadata::parse(&body.finish()?)?;
        if page.next_page.is_empty() {
            return Ok(Some(SharedList {
                objects,
                version: page.resource_version,
                size,
            }));
        }
        let remaining = page.remaining_item_count.unwrap_or(1);
        let least_size = ListSize {
            objects: size.objects.saturating_add(remaining),
            ..size
        };
        if least_size.is_too_large_for(set_size) {
            return Ok(None);
        }
        token = page.next_page;
    }
}

#[cfg(test)]
mod tests {
    use super::ListSize;

    fn small_objects(objects: usize) -> ListSize {
        ListSize {
            objects,
            bytes: objects * 800,
        }
    }

    #[test]
    fn a_long_list_serves_the_watch_but_is_not_repeated_for_each_batch() {
        let list = small_objects(10_000);
        assert!(!list.is_too_large_for(1_000));
        assert!(!list.pays_off_for(256));
    }

    #[test]
    fn a_batch_shares_a_list_of_one_page_or_of_few_other_objects() {
        assert!(small_objects(300).pays_off_for(1));
        assert!(small_objects(2_000).pays_off_for(256));
    }
}
