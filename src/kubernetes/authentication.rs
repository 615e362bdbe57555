//! The credentials of a request.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use kube::config::AuthInfo;
use secrecy::{ExposeSecret, SecretString};

use super::plugin::{Plugin, PluginCredentials};
use super::settings::ClusterSettings;
use crate::base::invalid::Invalid;
use crate::base::source::read_file;
use crate::base::verdict::Verdict;
use crate::system::blocking;

/// Where the credentials come from. kube is not trusted with the first three.
pub(super) enum Authentication {
    /// kube would panic on a token that is not fit for a header.
    Token(SecretString),
    /// The file is read for each request. kube would go on using a replaced token for a minute.
    TokenFile(PathBuf),
    Plugin(Arc<Plugin>),
    /// A client certificate, a password, an `auth-provider`, or nothing.
    Other,
}

/// The credentials to send at this moment.
#[derive(Default)]
pub(super) struct CurrentCredentials {
    pub token: Option<String>,
    /// The plugin's whole answer, which may hold a client certificate.
    pub from_plugin: Option<Arc<PluginCredentials>>,
}

impl Authentication {
    /// Removes from the settings the credentials that kube is not to see. Blocks.
    pub fn take_from(settings: &mut ClusterSettings) -> Result<Self, Invalid> {
        let user = &mut settings.user;
        check_provider_tokens(user)?;
        let token_file = user.token_file.take();
        let token = user.token.take();
        // As in kubectl, a plugin runs only if there are no other credentials.
        let plugin = user.exec.take().filter(|_| !has_other_credentials(user));
        let authentication = if let Some(path) = token_file {
            Self::TokenFile(path.into())
        } else if let Some(token) = token {
            Self::Token(token)
        } else if let Some(plugin) = plugin {
            Self::Plugin(Plugin::shared(plugin, &settings.cluster)?)
        } else {
            return Ok(Self::Other);
        };
        user.auth_provider = None;
        user.username = None;
        user.password = None;
        Ok(authentication)
    }

    /// Reads the token file, or runs the plugin if that is due.
    pub async fn current(&self) -> Result<CurrentCredentials, Verdict> {
        let mut current = CurrentCredentials::default();
        match self {
            Self::Token(token) => current.token = Some(token.expose_secret().to_owned()),
            Self::TokenFile(path) => {
                let path = path.clone();
                current.token = Some(blocking(move || read_file(&path)).await?);
            }
            Self::Plugin(plugin) => {
                let credentials = plugin.credentials(Duration::MAX).await?;
                current.token = credentials.token.clone();
                current.from_plugin = Some(credentials);
            }
            Self::Other => {}
        }
        Ok(current)
    }
}

/// Keeps of a user only whom to impersonate.
pub(super) fn without_credentials(user: AuthInfo) -> AuthInfo {
    AuthInfo {
        impersonate: user.impersonate,
        impersonate_uid: user.impersonate_uid,
        impersonate_groups: user.impersonate_groups,
        impersonate_user_extra: user.impersonate_user_extra,
        ..AuthInfo::default()
    }
}

/// kube sends an `auth-provider`'s token itself, and would panic on one that is unfit for a header.
fn check_provider_tokens(user: &AuthInfo) -> Result<(), Invalid> {
    let Some(provider) = &user.auth_provider else {
        return Ok(());
    };
    for (name, value) in &provider.config {
        if name.ends_with("-token") && value.contains(char::is_control) {
            return Err(Invalid::new(
                "the kubeconfig's token has a line break or a control character",
            ));
        }
    }
    Ok(())
}

fn has_other_credentials(user: &AuthInfo) -> bool {
    let has_password = user.username.is_some() && user.password.is_some();
    has_password
        || user.client_certificate.is_some()
        || user.client_certificate_data.is_some()
        || user.auth_provider.is_some()
}
