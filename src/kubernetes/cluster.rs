//! Which cluster, and as whom.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::FutureExt;
use http::Uri;
use http::header::{AUTHORIZATION, HeaderValue};
use kube::config::{AuthInfo, KubeConfigOptions};
use kube::{Client, Config};
use secrecy::{ExposeSecret, SecretString};

use super::client;
use super::error::classify_client;
use super::kubeconfig::{self, describe};
use super::plugin::{Credentials, Plugin};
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
    login: Login,
}

/// The credentials that are taken out of kube's hands.
enum Login {
    /// kube panics on one that is not fit for a header.
    Token(SecretString),
    /// Read for each request: kube would go on using a replaced token for a minute.
    TokenFile(PathBuf),
    Plugin(Box<Plugin>),
    Other,
}

impl Cluster {
    /// Blocks.
    pub fn load(args: &ClusterArgs) -> Result<Self, Invalid> {
        let mut config = match (kubeconfig::find(args.kubeconfig.as_deref())?, &args.context) {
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
        config.cluster_url = server_url(&config)?;
        let login = Login::take_from(&mut config.auth_info)?;
        Ok(Self { config, login })
    }

    pub fn namespace(&self) -> &str {
        self.config.default_namespace.trim()
    }

    pub fn has_plugin(&self) -> bool {
        matches!(self.login, Login::Plugin(_))
    }

    pub(super) async fn client(&self) -> Result<Client, Verdict> {
        let mut config = self.config.clone();
        if let Login::Plugin(plugin) = &self.login
            && let Credentials {
                client_certificate_data: Some(certificate), client_key_data: Some(key), ..
            } = plugin.credentials().await?
        {
            config.auth_info.client_certificate_data = Some(BASE64_STANDARD.encode(certificate));
            config.auth_info.client_key_data = Some(BASE64_STANDARD.encode(key + "\n").into());
        }
        blocking(move || client::build(config).map_err(|error| classify_client(&error))).await
    }

    pub(super) async fn authorization(&self) -> Result<Option<HeaderValue>, Verdict> {
        let token = match &self.login {
            Login::Token(token) => Some(token.expose_secret().to_owned()),
            Login::TokenFile(path) => {
                let path = path.clone();
                Some(blocking(move || read_file(&path)).await?)
            }
            Login::Plugin(plugin) => plugin.credentials().await?.token,
            Login::Other => None,
        };
        let header = |token: String| secret_header(&AUTHORIZATION, &format!("Bearer {}", token.trim()));
        Ok(token.map(header).transpose()?)
    }

    pub(super) fn forget_credentials(&self) {
        if let Login::Plugin(plugin) = &self.login {
            plugin.forget();
        }
    }
}

impl Login {
    fn take_from(user: &mut AuthInfo) -> Result<Self, Invalid> {
        let mut settings = user.auth_provider.iter().flat_map(|provider| &provider.config);
        if settings.any(|(name, value)| name.ends_with("-token") && value.contains(char::is_control)) {
            return Err(Invalid::new("the kubeconfig's token has a line break or a control character"));
        }
        let has_other = user.auth_provider.is_some() || user.username.is_some() && user.password.is_some();
        Ok(match (user.token_file.take(), user.token.take(), user.exec.take()) {
            (Some(path), ..) => Self::TokenFile(path.into()),
            _ if has_other => Self::Other,
            (_, Some(token), _) => Self::Token(token),
            (.., Some(plugin)) => Self::Plugin(Box::new(Plugin::new(plugin))),
            _ => Self::Other,
        })
    }
}

/// A server with no scheme gets TLS, unless there is nothing to verify or protect, as with `kubectl proxy`.
fn server_url(config: &Config) -> Result<Uri, Invalid> {
    let (url, user) = (&config.cluster_url, &config.auth_info);
    let needs_tls = config.root_cert.is_some()
        || config.accept_invalid_certs
        || [&user.token, &user.password, &user.client_key_data].iter().any(|secret| secret.is_some())
        || user.token_file.is_some()
        || user.client_key.is_some()
        || user.exec.is_some()
        || user.auth_provider.is_some();
    let whole = match (url.scheme(), url.authority()) {
        (Some(_), _) => Some(url.clone()),
        (None, Some(host)) => format!("{}://{host}", if needs_tls { "https" } else { "http" }).parse().ok(),
        (None, None) => None,
    };
    whole.ok_or_else(|| Invalid::new("the kubeconfig's server is not a URL, or a host and a port"))
}
