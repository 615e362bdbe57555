//! Listing a collection, page by page.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::api::{Api, JSON};
use super::collection::Collection;
use super::digest::Digest;
use super::error::{ApiError, not_understood};
use super::object_stream::ObjectStream;
use crate::base::verdict::Verdict;

const PAGE_SIZE: usize = 250;

/// A page of a list, without its objects.
#[derive(Deserialize)]
struct PageEnvelope {
    metadata: PageMetadata,
    /// An answer without this member is no list, and must not pass for an empty one.
    #[serde(rename = "items", deserialize_with = "Option::deserialize")]
    _items: Option<Vec<IgnoredAny>>,
}

/// What a page says about the list that it is part of.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PageMetadata {
    /// The version to watch from.
    #[serde(default)]
    pub resource_version: String,
    /// The token that asks for the next page. It is empty on the last one.
    #[serde(default, rename = "continue")]
    pub next_page: String,
    /// The server gives this only for a list without selectors.
    pub remaining_item_count: Option<usize>,
}

impl PageMetadata {
    /// `envelope` is what is left of a page when its objects have been read.
    pub fn parse(envelope: &[u8]) -> Result<Self, Verdict> {
        let page: PageEnvelope = serde_json::from_slice(envelope).map_err(|_| not_understood())?;
        Ok(page.metadata)
    }
}

impl Api<'_> {
    /// Gives `take` what `digest` makes of each object, and returns the version to watch from.
    pub async fn list_all<T: 'static>(
        &self,
        collection: &Collection,
        digest: &Digest<T>,
        mut take: impl FnMut(T),
    ) -> Result<String, ApiError> {
        let mut token = String::new();
        loop {
            let objects = self.open_page(collection, PAGE_SIZE, &token).await?;
            let page = PageMetadata::parse(&objects.read(digest, &mut take).await?)?;
            if page.next_page.is_empty() {
                return Ok(page.resource_version);
            }
            token = page.next_page;
        }
    }

    /// Reads only the first page of what [`Self::list_all`] would.
    pub async fn list_some<T: 'static>(
        &self,
        collection: &Collection,
        digest: &Digest<T>,
        take: impl FnMut(T),
    ) -> Result<(), ApiError> {
        let objects = self.open_page(collection, PAGE_SIZE, "").await?;
        PageMetadata::parse(&objects.read(digest, take).await?)?;
        Ok(())
    }

    /// Asks for a page of at most `size` objects. `token` is empty for the first page.
    pub(super) async fn open_page(
        &self,
        collection: &Collection,
        size: usize,
        token: &str,
    ) -> Result<ObjectStream, ApiError> {
        let path = collection.query_path(&[("limit", &size.to_string()), ("continue", token)]);
        let action = format!("list {collection}");
        let response = self.fetch(&path, JSON, &action).await?;
        Ok(ObjectStream::new(response, &["items"]))
    }
}
