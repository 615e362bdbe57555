//! Which cluster, and as whom.

use std::path::PathBuf;
use std::sync::Mutex;

use futures_util::FutureExt;
use http::header::{AUTHORIZATION, HeaderValue};
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};

use super::client;
use super::error::classify_client;
use crate::base::invalid::Invalid;
use crate::base::source::read_file;
use crate::base::variable::variable;
use crate::base::verdict::Verdict;
use crate::net::http::secret_header;
use crate::system::blocking;

#[derive(clap::Args, Default)]
pub struct ClusterArgs {
    /// The kubeconfig [default: $KUBECONFIG, ~/.kube/config, else the Pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// The kubeconfig's context
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

pub struct Cluster {
    config: Config,
    /// Read for each request: kube would go on using a replaced token for a minute.
    token_file: Option<PathBuf>,
    /// Kept only if a plugin gives the credentials, which can take a second each time.
    kept_client: Mutex<Option<Client>>,
}

impl Cluster {
    /// Blocks.
    pub fn load(args: &ClusterArgs) -> Result<Self, Invalid> {
        let mut config = match (kubeconfig(args).map_err(describe)?, &args.context) {
            (Some(file), context) => {
                let options = KubeConfigOptions { context: context.clone(), ..KubeConfigOptions::default() };
                let loaded = Config::from_custom_kubeconfig(file, &options).now_or_never();
                loaded.ok_or_else(|| Invalid::new("cannot load the kubeconfig"))?.map_err(describe)?
            }
            (None, None) if variable("KUBERNETES_SERVICE_HOST").is_some() => {
                Config::incluster().map_err(|error| {
                    Invalid::new(format!("cannot use the Pod's service account: {error}"))
                        .hint("set automountServiceAccountToken: true")
                })?
            }
            (None, _) => {
                return Err(Invalid::new("there is no kubeconfig, and this is not a Pod")
                    .hint("give --kubeconfig, or set KUBECONFIG"));
            }
        };
        // It would retry 15 times within one call.
        config.default_retry = false;
        let token_file = config.auth_info.token_file.take().map(PathBuf::from);
        if token_file.is_some() {
            config.auth_info.token = None;
        }
        Ok(Self { config, token_file, kept_client: Mutex::default() })
    }

    pub fn namespace(&self) -> &str {
        self.config.default_namespace.trim()
    }

    pub(super) async fn client(&self) -> Result<Client, Verdict> {
        if let Some(client) = self.kept_client.lock().ok().and_then(|kept| kept.clone()) {
            return Ok(client);
        }
        let config = self.config.clone();
        let client = blocking(move || client::build(config).map_err(|error| classify_client(&error))).await?;
        if self.config.auth_info.exec.is_some() {
            self.keep(Some(client.clone()));
        }
        Ok(client)
    }

    pub(super) async fn token_from_file(&self) -> Result<Option<HeaderValue>, Verdict> {
        let Some(path) = self.token_file.clone() else { return Ok(None) };
        let token = blocking(move || read_file(&path)).await?;
        Ok(Some(secret_header(&AUTHORIZATION, &format!("Bearer {}", token.trim()))?))
    }

    pub(super) fn forget_credentials(&self) {
        self.keep(None);
    }

    fn keep(&self, client: Option<Client>) {
        if let Ok(mut kept) = self.kept_client.lock() {
            *kept = client;
        }
    }
}

fn kubeconfig(args: &ClusterArgs) -> Result<Option<Kubeconfig>, KubeconfigError> {
    let exists = |path: &PathBuf| path.exists();
    let paths: Vec<PathBuf> = match (&args.kubeconfig, variable("KUBECONFIG")) {
        (Some(path), _) => vec![path.clone()],
        // kubectl skips the files of the list that are missing.
        (None, Some(list)) if std::env::split_paths(&list).any(|path| exists(&path)) => {
            std::env::split_paths(&list).filter(exists).collect()
        }
        (None, Some(list)) => vec![list.into()],
        (None, None) => variable("HOME")
            .map(|home| PathBuf::from(home).join(".kube/config"))
            .into_iter()
            .filter(exists)
            .collect(),
    };
    paths.iter().map(Kubeconfig::read_from).reduce(|first, next| first?.merge(next?)).transpose()
}

fn describe(error: KubeconfigError) -> Invalid {
    Invalid::new(match error {
        // The parser's message quotes the file, credentials and all.
        KubeconfigError::Parse(error) => match error.location() {
            Some(place) => format!("the kubeconfig is not valid, at line {}", place.line()),
            None => "the kubeconfig is not valid".into(),
        },
        KubeconfigError::ReadConfig(_, path) if path.to_string_lossy().contains('\n') => {
            "the kubeconfig must be given as a file's path".into()
        }
        KubeconfigError::ReadConfig(error, path) => {
            format!("cannot read the kubeconfig {}: {error}", path.display())
        }
        KubeconfigError::LoadContext(name) => format!("the kubeconfig has no context named {name}"),
        KubeconfigError::CurrentContextNotSet => {
            "the kubeconfig has no current context; give --context".into()
        }
        other => format!("cannot use the kubeconfig: {other}"),
    })
}
