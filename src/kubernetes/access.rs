//! Asking the API server what the user may do, as `kubectl auth can-i` does.

use http::Request;
use http::header::CONTENT_TYPE;
use serde_json::json;

use super::api::{Api, JSON};
use super::collection::Collection;
use super::digest::Digest;
use super::error::{ApiError, not_understood};
use super::object_stream::ObjectStream;
use crate::manifest::Fields;

/// Every user who is logged in may post a review here. The server stores nothing of it.
const REVIEWS: &str = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";

impl Api<'_> {
    /// Whether the user may watch the object of this name. Unlike a try, this causes no 403.
    pub(super) async fn may_watch(
        &self,
        collection: &Collection,
        name: &str,
    ) -> Result<bool, ApiError> {
        let review = json!({"spec": {"resourceAttributes": {
            "verb": "watch",
            "group": collection.group(),
            "resource": collection.plural,
            "namespace": collection.namespace,
            "name": name,
        }}});
        let request = Request::post(REVIEWS).header(CONTENT_TYPE, JSON);
        let body = review.to_string().into_bytes();
        let response = self.send(request, body, "review its own rights").await?;
        let digest = Digest::new(Fields::of(["status.allowed"]), |review| {
            review["status"]["allowed"].as_bool()
        });
        let mut is_allowed = None;
        ObjectStream::new(response, &[])
            .read(&digest, |answer| is_allowed = answer)
            .await?;
        Ok(is_allowed.ok_or_else(not_understood)?)
    }
}
