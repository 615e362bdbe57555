//! Requests: get, list and create.

use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use http::{Request, Response};
use http_body_util::{BodyExt, Limited};
use kube::client::Body;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::answer::Answer;
use super::cluster::Cluster;
use super::collection::Collection;
use super::digest::{Digest, Output, Untyped, typed};
use super::error::{ApiError, classify_client, not_understood};
use crate::base::verdict::{Reason, Verdict};
use crate::manifest::Fields;
use crate::net::http::{USER_AGENT as OUR_AGENT, retry_after};

const PAGE_SIZE: &str = "250";
/// Of a longer error, only the HTTP status is told.
const STATUS_LIMIT: usize = 32 << 10;
pub(super) const JSON: &str = "application/json";

pub struct Api<'a> {
    cluster: &'a Cluster,
}

#[derive(Deserialize)]
struct Page {
    metadata: PageMetadata,
    /// An answer without this member is no list, and must not pass for an empty one.
    #[serde(rename = "items", deserialize_with = "Option::deserialize")]
    _items: Option<Vec<IgnoredAny>>,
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

impl<'a> Api<'a> {
    /// Runs the credential plugin, if it is due.
    pub async fn new(cluster: &'a Cluster) -> Result<Self, Verdict> {
        cluster.access().await.map(|_| Self { cluster })
    }

    /// For a verdict that suggests the wrong server, unless it has a hint.
    pub(super) fn with_address(&self, verdict: Verdict) -> Verdict {
        let address = || Some(format!("it was looked for at {}", self.cluster.address()));
        Verdict {
            hint: verdict.hint.or_else(address),
            ..verdict
        }
    }

    /// `None` if the type exists and the object does not.
    pub async fn get<T: 'static>(
        &self,
        collection: &Collection,
        name: &str,
        digest: &Digest<T>,
    ) -> Result<Option<T>, ApiError> {
        Ok(self
            .get_untyped(collection, name, digest.untyped.clone())
            .await?
            .map(typed))
    }

    async fn get_untyped(
        &self,
        collection: &Collection,
        name: &str,
        Untyped {
            mut fields,
            memory,
            run,
        }: Untyped,
    ) -> Result<Option<Output>, ApiError> {
        let response = match self
            .ask(
                &collection.object_path(name),
                JSON,
                &format!("get {collection}"),
            )
            .await
        {
            Err(error) if error.names_missing_object => return Ok(None),
            response => response?,
        };
        fields.add(["metadata", "name"]);
        let name = name.to_owned();
        let if_named =
            move |object: Value| (object["metadata"]["name"] == name).then(|| run(object));
        let (digest, mut found) = (
            Digest::new(fields, if_named).needing(memory),
            None::<Output>,
        );
        Answer::new(response, &[])
            .read(&digest.untyped, &mut |object| found = typed(object))
            .await?;
        Ok(Some(found.ok_or_else(not_understood)?))
    }

    /// What `read` makes of a ConfigMap's `data`.
    pub async fn config_map<T: Send + 'static>(
        &self,
        namespace: &str,
        name: &str,
        read: impl Fn(Value) -> T + Send + Sync + 'static,
    ) -> Result<T, Verdict> {
        let missing = || {
            Verdict::misconfigured(
                Reason::Config,
                format!("there is no ConfigMap {name} in namespace {namespace}"),
            )
        };
        let digest = Digest::new(Fields::of(["data"]), read);
        self.get(&Collection::core("configmaps", namespace), name, &digest)
            .await?
            .ok_or_else(missing)
    }

    /// Returns the version to watch from.
    pub async fn list_all<T: 'static>(
        &self,
        collection: &Collection,
        digest: &Digest<T>,
        mut take: impl FnMut(T),
    ) -> Result<String, ApiError> {
        self.list(collection, true, &digest.untyped, &mut |output| {
            take(typed(output))
        })
        .await
    }

    /// The first page only.
    pub async fn list_some<T: 'static>(
        &self,
        collection: &Collection,
        digest: &Digest<T>,
        mut take: impl FnMut(T),
    ) -> Result<(), ApiError> {
        self.list(collection, false, &digest.untyped, &mut |output| {
            take(typed(output))
        })
        .await
        .map(drop)
    }

    async fn list(
        &self,
        collection: &Collection,
        every_page: bool,
        digest: &Untyped,
        take: &mut dyn FnMut(Output),
    ) -> Result<String, ApiError> {
        let mut from = String::new();
        loop {
            let path = collection.query_path(&[("limit", PAGE_SIZE), ("continue", &from)]);
            let response = self.ask(&path, JSON, &format!("list {collection}")).await?;
            let envelope = Answer::new(response, &["items"]).read(digest, take).await?;
            let Page { metadata, .. } =
                serde_json::from_slice(&envelope).map_err(|_| not_understood())?;
            if metadata.next.is_empty() || !every_page {
                return Ok(metadata.resource_version);
            }
            from = metadata.next;
        }
    }

    pub async fn create(&self, collection: &Collection, object: &Value) -> Result<(), ApiError> {
        let request = Request::post(collection.path()).header(CONTENT_TYPE, JSON);
        self.send(
            request,
            object.to_string().into_bytes(),
            &format!("create {collection}"),
        )
        .await
        .map(drop)
    }

    /// A GET. `action` completes "not allowed to …".
    pub(super) async fn ask(
        &self,
        path: &str,
        accept: &str,
        action: &str,
    ) -> Result<Response<Body>, ApiError> {
        self.send(
            Request::get(path).header(ACCEPT, accept),
            Vec::new(),
            action,
        )
        .await
    }

    async fn send(
        &self,
        request: http::request::Builder,
        body: Vec<u8>,
        action: &str,
    ) -> Result<Response<Body>, ApiError> {
        let mut request = request.header(USER_AGENT, OUR_AGENT);
        let access = self.cluster.access().await?;
        if let Some(token) = &access.authorization {
            request = request.header(AUTHORIZATION, token);
        }
        let request = request
            .body(Body::from(body))
            .map_err(|_| not_understood())?;
        let response = access
            .client
            .send(request)
            .await
            .map_err(|error| self.with_address(classify_client(&error)))?;
        let (code, pause) = (response.status().as_u16(), retry_after(response.headers()));
        if response.status().is_success() {
            return Ok(response);
        }
        if code == 401 {
            self.cluster.note_rejection(&access);
        }
        // A 429 or a 503 may be plain text.
        let body = Limited::new(response.into_body(), STATUS_LIMIT)
            .collect()
            .await;
        let status = body
            .ok()
            .and_then(|body| serde_json::from_slice(&body.to_bytes()).ok());
        Err(ApiError::new(
            code,
            &status.unwrap_or_default(),
            pause,
            action,
        ))
    }
}
