//! What the targets of one gate share.

use std::sync::Arc;
use std::time::Duration;

use super::criteria::Criteria;
use super::scripts::GateScripts;
use crate::kubernetes::{Api, Cached, Cluster, Collection, Digest};
use crate::manifest::Fields;

/// Each error is a line in the cluster's audit log, so a denied verb is not asked for at once again.
pub const RETRY_DENIED_AFTER: Duration = Duration::from_secs(30);

pub struct GateContext {
    pub cluster: Cluster,
    /// `None` for all.
    pub namespace: Option<String>,
    pub namespace_is_missing: Cached<bool>,
    pub labels: Option<String>,
    pub fields: Option<String>,
    pub criteria: Arc<Criteria>,
    pub scripts: GateScripts,
    pub min: usize,
    pub quorum: Option<usize>,
    pub only_latest: bool,
    pub allow_missing: bool,
    /// For `--for delete`: a new object of the same name proves that the old one is gone.
    pub accepts_replacement: bool,
    pub is_inverted: bool,
}

impl GateContext {
    /// False if it may not know. A list in a namespace that does not exist is just empty.
    pub async fn lacks_namespace(&self, api: &Api<'_>) -> bool {
        let Some(name) = self
            .namespace
            .as_ref()
            .filter(|name| !self.cluster.runs_in(name))
        else {
            return false;
        };
        let ask = async {
            let namespaces = Collection {
                namespace: None,
                ..Collection::core("namespaces", "")
            };
            Ok(matches!(
                api.get(&namespaces, name, &Digest::new(Fields::of([]), drop))
                    .await,
                Ok(None)
            ))
        };
        let is_current = |is_missing: &bool, age| !is_missing && age < RETRY_DENIED_AFTER;
        self.namespace_is_missing.get(is_current, ask).await == Ok(true)
    }
}
