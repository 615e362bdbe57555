//! A cluster as one user sees it. All the gates and reports that mean the same one share its client.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use http::Uri;
use http::header::{AUTHORIZATION, HeaderValue};
use kube::config::AuthInfo;
use kube::{Client, Config};
use secrecy::{ExposeSecret, SecretString};
use serde_json::json;

use super::args::{ClusterArgs, KubeconfigOverrides};
use super::cached::Cached;
use super::discovery::Discovery;
use super::error::classify_client;
use super::plugin::{Credentials, Plugin};
use super::settings::Settings;
use super::shared::Shared;
use super::transport::Transport;
use crate::base::invalid::Invalid;
use crate::base::source::read_file;
use crate::base::verdict::Verdict;
use crate::net::http::secret_header;
use crate::system::blocking;

pub struct Cluster {
    namespace: String,
    is_service_account: bool,
    session: Arc<Session>,
}

struct Session {
    config: Config,
    transport: Transport,
    login: Login,
    /// With the plugin's answer that it was built for, which may hold a certificate.
    client: Cached<(Client, Option<Arc<Credentials>>)>,
    discovery: Discovery,
}

/// The credentials that are taken out of kube's hands.
enum Login {
    /// kube panics on one that is not fit for a header.
    Token(SecretString),
    /// Read for each request: kube would go on using a replaced token for a minute.
    TokenFile(PathBuf),
    Plugin(Arc<Plugin>),
    Other,
}

/// What one request is sent with.
pub(super) struct Access {
    pub client: Client,
    pub authorization: Option<HeaderValue>,
    from_plugin: Option<Arc<Credentials>>,
}

impl Cluster {
    /// Blocks.
    pub fn load(args: &ClusterArgs) -> Result<Self, Invalid> {
        Self::load_with(args, &KubeconfigOverrides::default())
    }

    /// Blocks.
    pub fn load_with(args: &ClusterArgs, overrides: &KubeconfigOverrides) -> Result<Self, Invalid> {
        static SESSIONS: Shared<Session> = Shared::new();
        let settings = Settings::load(args, overrides)?;
        Ok(Self {
            namespace: settings
                .namespace
                .as_deref()
                .unwrap_or("default")
                .trim()
                .into(),
            is_service_account: settings.is_service_account,
            session: SESSIONS.get(json!([settings.cluster, settings.user]).to_string(), || {
                Session::new(settings)
            })?,
        })
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// Whether this process runs in that namespace, which must then exist.
    pub fn runs_in(&self, namespace: &str) -> bool {
        self.is_service_account && self.namespace == namespace
    }

    /// `host:port`.
    pub fn address(&self) -> String {
        self.session.transport.address()
    }

    pub fn plugin(&self) -> Option<&Plugin> {
        if let Login::Plugin(plugin) = &self.session.login {
            Some(plugin)
        } else {
            None
        }
    }

    pub fn discovery(&self) -> &Discovery {
        &self.session.discovery
    }

    pub(super) async fn access(&self) -> Result<Access, Verdict> {
        let session = &self.session;
        let (token, from_plugin) = match &session.login {
            Login::Token(token) => (Some(token.expose_secret().to_owned()), None),
            Login::TokenFile(path) => {
                let path = path.clone();
                (Some(blocking(move || read_file(&path)).await?), None)
            }
            Login::Plugin(plugin) => {
                let credentials = plugin.credentials(Duration::MAX).await?;
                (credentials.token.clone(), Some(credentials))
            }
            Login::Other => (None, None),
        };
        let header =
            |token: String| secret_header(&AUTHORIZATION, &format!("Bearer {}", token.trim()));
        let build = async {
            let (session, credentials) = (session.clone(), from_plugin.clone());
            let client = blocking(move || {
                let transport = session.transport.with_identity_of(credentials.as_deref());
                transport
                    .client(&session.config)
                    .map_err(|error| classify_client(&error))
            });
            Ok((client.await?, from_plugin.clone()))
        };
        let is_current = |(_, built_for): &(_, Option<Arc<_>>), _| {
            built_for.as_ref().map(Arc::as_ptr) == from_plugin.as_ref().map(Arc::as_ptr)
        };
        let (client, _) = session.client.get(is_current, build).await?;
        Ok(Access {
            client,
            authorization: token.map(header).transpose()?,
            from_plugin,
        })
    }

    /// After a 401. Open connections are given up too, since a certificate may have been renewed.
    pub(super) fn note_rejection(&self, access: &Access) {
        access
            .from_plugin
            .iter()
            .for_each(|credentials| credentials.reject());
        self.session.client.forget();
    }
}

impl Session {
    fn new(mut settings: Settings) -> Result<Self, Invalid> {
        let mut config = Config::new(server_url(&settings)?);
        // As in kubectl, no credential is sent in the clear.
        if config.cluster_url.scheme_str() == Some("http") {
            let AuthInfo {
                impersonate,
                impersonate_uid,
                impersonate_groups,
                impersonate_user_extra,
                ..
            } = settings.user;
            settings.user = AuthInfo {
                impersonate,
                impersonate_uid,
                impersonate_groups,
                impersonate_user_extra,
                ..AuthInfo::default()
            };
        }
        let transport = Transport::new(&config.cluster_url, &settings)?;
        let login = Login::take_from(&mut settings)?;
        config.auth_info = settings.user;
        Ok(Self {
            config,
            transport,
            login,
            client: Cached::default(),
            discovery: Discovery::default(),
        })
    }
}

impl Login {
    fn take_from(Settings { cluster, user, .. }: &mut Settings) -> Result<Self, Invalid> {
        let mut settings = user
            .auth_provider
            .iter()
            .flat_map(|provider| &provider.config);
        if settings
            .any(|(name, value)| name.ends_with("-token") && value.contains(char::is_control))
        {
            return Err(Invalid::new(
                "the kubeconfig's token has a line break or a control character",
            ));
        }
        let has_other = user.username.is_some() && user.password.is_some()
            || user.client_certificate.is_some()
            || user.client_certificate_data.is_some();
        let login = match (user.token_file.take(), user.token.take(), user.exec.take()) {
            (Some(path), ..) => Self::TokenFile(path.into()),
            (_, Some(token), _) => Self::Token(token),
            (.., Some(plugin)) if !has_other && user.auth_provider.is_none() => {
                Self::Plugin(Plugin::shared(plugin, cluster)?)
            }
            _ => return Ok(Self::Other),
        };
        (user.auth_provider, user.username, user.password) = (None, None, None);
        Ok(login)
    }
}

/// A server with no scheme gets TLS, unless there is nothing to verify or protect, as with `kubectl proxy`.
fn server_url(Settings { cluster, user, .. }: &Settings) -> Result<Uri, Invalid> {
    let server = cluster
        .server
        .as_deref()
        .ok_or_else(|| Invalid::new("the kubeconfig's cluster has no server"))?;
    let needs_tls = cluster.insecure_skip_tls_verify == Some(true)
        || [
            &cluster.certificate_authority,
            &cluster.certificate_authority_data,
            &user.token_file,
            &user.client_key,
        ]
        .iter()
        .any(|setting| setting.is_some())
        || [&user.token, &user.password, &user.client_key_data]
            .iter()
            .any(|secret| secret.is_some())
        || user.exec.is_some()
        || user.auth_provider.is_some();
    let scheme = match needs_tls {
        _ if server.contains("://") => "",
        true => "https://",
        false => "http://",
    };
    let is_usable = |url: &Uri| {
        let port = url.authority().and_then(|authority| {
            authority
                .as_str()
                .rsplit([']', '@'])
                .next()?
                .split_once(':')
        });
        matches!(url.scheme_str(), Some("http" | "https"))
            && url.host().is_some_and(|host| !host.is_empty())
            && port.is_none_or(|(_, port)| port.parse::<u16>().is_ok())
    };
    let url = format!("{scheme}{}", server.trim())
        .parse()
        .ok()
        .filter(is_usable);
    url.ok_or_else(|| Invalid::new("the API server's address is not a URL, or a host and a port"))
}
