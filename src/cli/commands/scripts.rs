//! The Lua checks of `health` and `lint`, from files or from the cluster.

use std::time::Duration;

use crate::base::invalid::Invalid;
use crate::base::verdict::Verdict;
use crate::health::{ScriptArgs, Scripts};
use crate::kubernetes::{Api, Cluster, ClusterArgs};

/// How long the API server may take, since these commands have no `--timeout`.
const CLUSTER_LIMIT: Duration = Duration::from_secs(10);

/// The scripts of the files, and those of `--argocd-cm` if that is given.
pub async fn load(args: &ScriptArgs, cluster: &ClusterArgs) -> Result<Scripts, Invalid> {
    let scripts = args.load()?;
    let Some((namespace, name)) = &args.argocd_cm else {
        return Ok(scripts);
    };
    let cluster = Cluster::load(cluster)?;
    let add_scripts = move |config_map| scripts.with_config_map(&config_map);
    let fetch = async {
        let api = Api::new(&cluster).await?;
        api.config_map(namespace, name, add_scripts).await
    };
    let fetched = match tokio::time::timeout(CLUSTER_LIMIT, fetch).await {
        Ok(fetched) => fetched,
        Err(_elapsed) => Err(Verdict::no_answer(CLUSTER_LIMIT).about("API server")),
    };
    fetched.map_err(|failure| Invalid::new(failure.to_string()))?
}
