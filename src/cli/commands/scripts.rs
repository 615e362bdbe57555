//! The Lua checks of `health` and `lint`, from files or from the cluster.

use std::time::Duration;

use crate::base::invalid::Invalid;
use crate::base::verdict::Verdict;
use crate::health::{ScriptArgs, Scripts};
use crate::kubernetes::{Api, Cluster, ClusterArgs};

const CLUSTER_LIMIT: Duration = Duration::from_secs(10);

pub async fn load(args: &ScriptArgs, cluster: &ClusterArgs) -> Result<Scripts, Invalid> {
    let scripts = args.load()?;
    let Some((namespace, name)) = &args.argocd_cm else {
        return Ok(scripts);
    };
    let cluster = Cluster::load(cluster)?;
    let read = move |config_map| scripts.with_config_map(&config_map);
    let fetch = async {
        Api::new(&cluster)
            .await?
            .config_map(namespace, name, read)
            .await
    };
    let fetched = tokio::time::timeout(CLUSTER_LIMIT, fetch).await;
    let fetched =
        fetched.unwrap_or_else(|_| Err(Verdict::no_answer(CLUSTER_LIMIT).about("API server")));
    fetched.map_err(|failure| Invalid::new(failure.to_string()))?
}
