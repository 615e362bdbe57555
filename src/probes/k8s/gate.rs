//! What the targets of one gate share.

use std::sync::Arc;

use super::criteria::Criteria;
use super::scripts::GateScripts;
use crate::kubernetes::{Cluster, Discovery};

pub struct GateContext {
    pub cluster: Cluster,
    pub discovery: Discovery,
    /// `None` for all.
    pub namespace: Option<String>,
    pub labels: Option<String>,
    pub fields: Option<String>,
    pub criteria: Arc<Criteria>,
    pub scripts: GateScripts,
    pub min: usize,
    pub allow_missing: bool,
    /// For `--for delete`: a new object of the same name proves that the old one is gone.
    pub accepts_replacement: bool,
    pub is_inverted: bool,
}
