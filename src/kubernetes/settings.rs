//! Which server, and as whom: one context of the kubeconfig, or the Pod's service account, and then the flags.

use std::path::Path;

use kube::config::{AuthInfo, Cluster, Context, Kubeconfig};

use super::args::{ClusterArgs, KubeconfigOverrides, given};
use super::kubeconfig;
use crate::base::invalid::Invalid;
use crate::base::source::read_file;
use crate::base::variable::variable;

const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

#[derive(Default)]
pub struct Settings {
    pub cluster: Cluster,
    pub user: AuthInfo,
    pub namespace: Option<String>,
    pub is_service_account: bool,
}

impl Settings {
    /// Blocks.
    pub fn load(args: &ClusterArgs, overrides: &KubeconfigOverrides) -> Result<Self, Invalid> {
        let names_entry = given(&args.context)
            .or(given(&overrides.cluster))
            .or(overrides.user()?)
            .is_some();
        let mut settings = match (
            kubeconfig::find(args.kubeconfig.as_deref())?,
            variable("KUBERNETES_SERVICE_HOST"),
        ) {
            (Some(file), _) => Self::select(&file, args, overrides)?,
            (None, _) if names_entry => return Err(no_kubeconfig("there is no kubeconfig")),
            // The Pod's token is not for another server.
            (None, _) if given(&overrides.server).is_some() => Self::default(),
            (None, Some(host)) => Self::of_pod(&host).map_err(|problem| {
                problem
                    .about("cannot use the Pod's service account")
                    .hint("set automountServiceAccountToken: true")
            })?,
            (None, None) => {
                return Err(no_kubeconfig(
                    "there is no kubeconfig, and this is not a Pod",
                ));
            }
        };
        overrides.apply(&mut settings.cluster, &mut settings.user);
        Ok(settings)
    }

    fn select(
        file: &Kubeconfig,
        args: &ClusterArgs,
        overrides: &KubeconfigOverrides,
    ) -> Result<Self, Invalid> {
        let lacks = |what, name| Invalid::new(format!("the kubeconfig has no {what} named {name}"));
        let context = match given(&args.context).or(file.current_context.clone()) {
            Some(name) => {
                let found = file.contexts.iter().find(|named| named.name == name);
                found
                    .ok_or_else(|| lacks("context", name))?
                    .context
                    .clone()
                    .unwrap_or_default()
            }
            None if given(&overrides.server)
                .or(given(&overrides.cluster))
                .is_some() =>
            {
                Context::default()
            }
            None => {
                return Err(Invalid::new(
                    "the kubeconfig has no current context; give --context",
                ));
            }
        };
        let name = given(&overrides.cluster).unwrap_or(context.cluster);
        let cluster = match file.clusters.iter().find(|named| named.name == name) {
            Some(named) => named.cluster.clone().unwrap_or_default(),
            None if given(&overrides.server).is_some() && given(&overrides.cluster).is_none() => {
                Cluster::default()
            }
            None => return Err(lacks("cluster", name)),
        };
        let name = overrides.user()?.or(context.user).unwrap_or_default();
        let user = match file.auth_infos.iter().find(|named| named.name == name) {
            Some(named) => named.auth_info.clone().unwrap_or_default(),
            None if overrides.user()?.is_none() => AuthInfo::default(),
            None => return Err(lacks("user", name)),
        };
        Ok(Self {
            cluster,
            user,
            namespace: context.namespace,
            is_service_account: false,
        })
    }

    fn of_pod(host: &str) -> Result<Self, Invalid> {
        let mounted = |name| format!("{SERVICE_ACCOUNT}/{name}");
        let port = variable("KUBERNETES_SERVICE_PORT").unwrap_or("443".into());
        let host = if host.contains(':') {
            format!("[{host}]")
        } else {
            host.to_owned()
        };
        let namespace = read_file(Path::new(&mounted("namespace")))?;
        Ok(Self {
            cluster: Cluster {
                server: Some(format!("https://{host}:{port}")),
                certificate_authority: Some(mounted("ca.crt")),
                ..Cluster::default()
            },
            user: AuthInfo {
                token_file: Some(mounted("token")),
                ..AuthInfo::default()
            },
            namespace: variable("POD_NAMESPACE").or(Some(namespace)),
            is_service_account: true,
        })
    }
}

fn no_kubeconfig(problem: &str) -> Invalid {
    Invalid::new(problem).hint("give --kubeconfig, or set KUBECONFIG")
}
