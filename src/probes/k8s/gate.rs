//! What the targets of one gate share.

use std::sync::Arc;

use super::criteria::Criteria;
use crate::health::Scripts;
use crate::kubernetes::{Cluster, Discovery};

pub struct GateContext {
    pub cluster: Cluster,
    pub discovery: Discovery,
    /// `None` for all.
    pub namespace: Option<String>,
    pub labels: Option<String>,
    pub fields: Option<String>,
    pub criteria: Arc<Criteria>,
    pub scripts: Arc<Scripts>,
    pub argocd_cm: Option<(String, String)>,
    pub min: usize,
    pub allow_missing: bool,
    /// Under `--invert`, a deleted Job must count as absent.
    pub keeps_completed_jobs: bool,
}
