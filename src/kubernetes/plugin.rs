//! A kubeconfig's credential plugin. kube would run it on a thread, where nothing can end it.

use std::io::{self, IsTerminal};
use std::process::Stdio;

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::config::{ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};

use super::cached::Cached;
use super::error::bad_credentials;
use crate::base::verdict::Verdict;
use crate::manifest;
use crate::system::children::{self, ProcessGroup};

const OUTPUT_LIMIT: usize = 1 << 20;
/// So that credentials do not expire on their way to the server.
const RENEW_BEFORE: SignedDuration = SignedDuration::from_secs(10);

pub struct Plugin {
    config: ExecConfig,
    credentials: Cached<Credentials>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Credentials {
    pub token: Option<String>,
    pub client_certificate_data: Option<String>,
    pub client_key_data: Option<String>,
    expiration_timestamp: Option<Timestamp>,
}

impl Plugin {
    pub fn new(config: ExecConfig) -> Self {
        Self { config, credentials: Cached::default() }
    }

    /// Runs the plugin if it has to. Dropping the future kills it.
    pub async fn credentials(&self) -> Result<Credentials, Verdict> {
        let is_current = |last: &Credentials, _| {
            last.expiration_timestamp.is_none_or(|ends| Timestamp::now().duration_until(ends) > RENEW_BEFORE)
        };
        self.credentials.get(is_current, self.run()).await
    }

    pub fn forget(&self) {
        self.credentials.forget();
    }

    /// No error quotes the output, which may hold a token.
    async fn run(&self) -> Result<Credentials, Verdict> {
        let cannot_run =
            |error| bad_credentials(format!("cannot run the kubeconfig's credential plugin: {error}"));
        let failed = |how| bad_credentials(format!("the kubeconfig's credential plugin {how}"));
        let (mut child, _group) = self.spawn().map_err(cannot_run)?;
        let mut output = Vec::new();
        if let Some(stdout) = child.stdout.take() {
            stdout.take(OUTPUT_LIMIT as u64 + 1).read_to_end(&mut output).await.map_err(cannot_run)?;
        }
        if output.len() > OUTPUT_LIMIT {
            return Err(failed(format!("printed more than {} MiB", OUTPUT_LIMIT >> 20)));
        }
        let status = child.wait().await.map_err(cannot_run)?;
        if !status.success() {
            return Err(failed(format!("failed ({status})")));
        }
        let documents = manifest::documents(&String::from_utf8_lossy(&output)).unwrap_or_default();
        let credentials =
            documents.into_iter().next().and_then(|mut json| Some(json.get_mut("status")?.take()));
        let credentials = credentials.and_then(|status| serde_json::from_value(status).ok());
        credentials.ok_or_else(|| failed("did not print an ExecCredential".into()))
    }

    fn spawn(&self) -> io::Result<(Child, Option<ProcessGroup>)> {
        let config = &self.config;
        let may_ask = config.interactive_mode != Some(ExecInteractiveMode::Never);
        let has_terminal = io::stdin().is_terminal();
        let mut spec = json!({"interactive": may_ask && has_terminal});
        if config.provide_cluster_info {
            spec["cluster"] = json!(config.cluster);
        }
        let request = json!({"apiVersion": config.api_version, "kind": "ExecCredential", "spec": spec});
        let variables = config
            .env
            .iter()
            .flatten()
            .filter_map(|variable| variable.get("name").zip(variable.get("value")));
        let inherited_if = |is_wanted| if is_wanted { Stdio::inherit() } else { Stdio::null() };

        let mut command = Command::new(config.command.as_deref().unwrap_or_default());
        command
            .args(config.args.iter().flatten())
            .envs(variables)
            .env("KUBERNETES_EXEC_INFO", request.to_string())
            .stdin(inherited_if(may_ask && has_terminal))
            .stdout(Stdio::piped())
            .stderr(inherited_if(may_ask))
            .kill_on_drop(true);
        // Only the foreground group may read from a terminal, so there it gets no group of its own.
        if has_terminal {
            children::restore_environment(command.as_std_mut());
            return Ok((command.spawn()?, None));
        }
        children::spawn(&mut command).map(|(child, group)| (child, Some(group)))
    }
}
