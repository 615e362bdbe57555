//! Requests: get, list and create.

use std::fmt::Display;

use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use http::{Request, Response};
use http_body_util::{BodyExt, Limited};
use kube::client::Body;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use super::cluster::Cluster;
use super::collection::Collection;
use super::error::{ApiError, classify_client, classify_transport};
use crate::base::verdict::{Reason, Verdict};
use crate::net::http::{USER_AGENT as OUR_AGENT, retry_after};

const ANSWER_LIMIT: usize = 128 << 20;
/// Only one page of objects is in memory at a time.
const PAGE_SIZE: &str = "250";

pub struct Api<'a> {
    cluster: &'a Cluster,
    client: kube::Client,
}

#[derive(Deserialize)]
struct Page {
    metadata: PageMetadata,
    #[serde(deserialize_with = "null_as_empty")]
    items: Vec<Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageMetadata {
    #[serde(default)]
    resource_version: String,
    /// Empty on the last page.
    #[serde(default, rename = "continue")]
    next: String,
}

pub fn null_as_empty<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Vec<T>, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

impl<'a> Api<'a> {
    /// It has no connection yet, so each attempt resolves and connects afresh.
    pub async fn new(cluster: &'a Cluster) -> Result<Self, Verdict> {
        Ok(Self { cluster, client: cluster.client().await? })
    }

    /// `None` if the type exists and the object does not.
    pub async fn get(&self, collection: &Collection, name: &str) -> Result<Option<Value>, ApiError> {
        match self
            .read::<Value>(&collection.object_path(name), "application/json", format!("get {collection}"))
            .await
        {
            Ok(object) if object["metadata"]["name"] == name => Ok(Some(object)),
            Ok(_) => Err(not_understood().into()),
            Err(error) if error.names_missing_object => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub async fn config_map(&self, namespace: &str, name: &str) -> Result<Value, Verdict> {
        let missing = || {
            Verdict::misconfigured(
                Reason::Config,
                format!("there is no ConfigMap {name} in namespace {namespace}"),
            )
        };
        self.get(&Collection::core("configmaps", namespace), name).await?.ok_or_else(missing)
    }

    /// Hands over the objects a page at a time, and returns the version to watch from.
    pub async fn list_all(
        &self,
        collection: &Collection,
        mut take: impl AsyncFnMut(Vec<Box<RawValue>>) -> Result<(), Verdict>,
    ) -> Result<String, ApiError> {
        let mut from = String::new();
        loop {
            let page = self.page(collection, &from).await?;
            take(page.items).await?;
            if page.metadata.next.is_empty() {
                return Ok(page.metadata.resource_version);
            }
            from = page.metadata.next;
        }
    }

    /// The first page only.
    pub async fn list_some(&self, collection: &Collection) -> Result<Vec<Value>, ApiError> {
        let items = self.page(collection, "").await?.items;
        Ok(items.iter().filter_map(|item| serde_json::from_str(item.get()).ok()).collect())
    }

    async fn page(&self, collection: &Collection, from: &str) -> Result<Page, ApiError> {
        let path = collection.query_path(&[("limit", PAGE_SIZE), ("continue", from)]);
        self.read(&path, "application/json", format!("list {collection}")).await
    }

    pub async fn create(&self, collection: &Collection, object: &Value) -> Result<(), ApiError> {
        let request = Request::post(collection.path()).header(CONTENT_TYPE, "application/json");
        self.send(request, object.to_string().into_bytes(), format!("create {collection}")).await.map(drop)
    }

    pub(super) async fn read<T: DeserializeOwned>(
        &self,
        path: &str,
        accept: &str,
        action: impl Display,
    ) -> Result<T, ApiError> {
        let response = self.send(Request::get(path).header(ACCEPT, accept), Vec::new(), action).await?;
        Ok(serde_json::from_slice(&whole_body(response).await?).map_err(|_| not_understood())?)
    }

    /// `action` completes "not allowed to …".
    pub(super) async fn send(
        &self,
        request: http::request::Builder,
        body: Vec<u8>,
        action: impl Display,
    ) -> Result<Response<Body>, ApiError> {
        let mut request = request.header(USER_AGENT, OUR_AGENT);
        if let Some(token) = self.cluster.token_from_file().await? {
            request = request.header(AUTHORIZATION, token);
        }
        let request = request.body(Body::from(body)).map_err(|_| not_understood())?;
        let response = self.client.send(request).await.map_err(|error| classify_client(&error))?;
        let (code, pause) = (response.status().as_u16(), retry_after(response.headers()));
        if response.status().is_success() {
            return Ok(response);
        }
        if code == 401 {
            self.cluster.forget_credentials();
        }
        // A 429 or a 503 may be plain text.
        let status = serde_json::from_slice(&whole_body(response).await?).unwrap_or_default();
        Err(ApiError::new(code, &status, pause, action))
    }
}

async fn whole_body(response: Response<Body>) -> Result<bytes::Bytes, Verdict> {
    match Limited::new(response.into_body(), ANSWER_LIMIT).collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) => Err(classify_transport(&*error)),
    }
}

pub fn not_understood() -> Verdict {
    Verdict::not_yet(Reason::Protocol, "the API server's answer is not what Kubernetes sends")
}
